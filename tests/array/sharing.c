/* Arrays shared with a second process, forked before ferry starts. */
#include <sys/wait.h>
#include <unistd.h>

#include "tests/array/support.h"

static const char record[] = "[('id', '<i4'), ('mass', '<f8')]";

typedef struct parcel {
    ferry_ipc_array_handle array;
    ferry_ipc_handle memory;
} parcel;

/* Writes through both handles, if the view arrives as it was sent. */
static ferry_status receive(int channel)
{
    parcel got;
    for (size_t filled = 0; filled < sizeof got;) {
        ssize_t count = read(channel, (char *)&got + filled, sizeof got - filled);
        if (count <= 0)
            return FERRY_OS_ERROR;
        filled += (size_t)count;
    }
    {
        FERRY_AUTO ferry_array *view = NULL;
        FERRY_AUTO ferry_array *ids = NULL;
        FERRY_TRY(ferry_ipc_array_handle_open(&got.array, NULL, &view));
        FERRY_TRY(ferry_array_field(view, "id", &ids));
        FERRY_TRY(ferry_array_set(ids, FERRY_AT(0), FERRY_VALUE(7), NULL));
        FERRY_TRY(ferry_array_set(ids, FERRY_AT(1), FERRY_VALUE(8), NULL));
    }
    FERRY_AUTO ferry_array *masses = NULL;
    FERRY_TRY(ferry_open_ipc_array(&got.memory, FERRY_SHAPE(2), ferry_float64, FERRY_STRIDES(12), 4,
                                   &masses));
    return ferry_array_fill(masses, FERRY_VALUE(0.5), NULL);
}

static ferry_array *shareable(void)
{
    ferry_array *array;
    CK_OK(ferry_auto_device(ARRAY(ferry_zeros, FERRY_SHAPE(4), parsed(record)), NULL,
                            FERRY_SHAREABLE, &array, NULL));
    return keep(array);
}

TEST_ALONE(another_process_writes_through_a_view_of_records)
{
    int channel[2], status;
    ck_assert_int_eq(pipe(channel), 0);
    pid_t child = fork();
    if (child == 0) {
        close(channel[1]);
        _exit((int)receive(channel[0]));
    }
    ferry_array *array = shareable();
    parcel sent;
    CK_OK(ferry_array_get_ipc_handle(sliced(array, "::-2"), &sent.array));
    CK_OK(ferry_get_ipc_handle(ferry_array_memory(array), &sent.memory));
    ck_assert_int_eq(write(channel[1], &sent, sizeof sent), sizeof sent);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(status == 0, "the other process ended with 0x%x, %s", (unsigned)status,
                  ferry_status_name((ferry_status)WEXITSTATUS(status)));
    CK_TEXT(array, "[(0, 0.5), (8, 0.5), (0, 0.0), (7, 0.0)]");
    release_kept();
}

KEEPING_TEST(only_shareable_arrays_and_whole_handles_are_taken)
{
    ferry_ipc_array_handle handle = {{0}};
    ferry_array *host = counting(ferry_int8, FERRY_SHAPE(4)), *out;
    CK_FAILS(ferry_ipc_array_handle_open(&handle, NULL, &out), FERRY_VALUE_ERROR, "damaged");
    CK_FAILS(ferry_array_get_ipc_handle(host, &handle), FERRY_VALUE_ERROR, "host array");
    CK_FAILS(ferry_array_get_ipc_handle(uploaded(host), &handle), FERRY_VALUE_ERROR,
             "FERRY_SHAREABLE");
    CK_OK(ferry_array_get_ipc_handle(shareable(), &handle));
    CK_FAILS(ferry_ipc_array_handle_open(&handle, NULL, &out), FERRY_VALUE_ERROR, "process");
}
