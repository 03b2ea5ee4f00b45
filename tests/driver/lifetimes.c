/* The plainest uses of a device, and the order in which a program may let go of it. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/driver/common.h"

TEST(free_memory_is_part_of_the_total)
{
    FERRY_AUTO ferry_memory *held = new_device_memory(4 * MIB);
    size_t available = 0;
    size_t total = 0;
    CK_OK(ferry_get_memory_info(NULL, &available, &total));
    ck_assert_uint_gt(available, 0);
    ck_assert_uint_le(available + 4 * MIB, total);
}

/* Never on a GPU, which this can hang. */
TEST_ALONE(managed_memory_may_exceed_the_cpu_device_s_own)
{
    use_cpu_with("FERRY_CPU_MEMORY", "4194304");
    FERRY_AUTO ferry_memory *memory = NULL;
    CK_FAILS(ferry_memalloc(NULL, 8 * MIB, &memory), FERRY_MEMORY_ERROR, "8388608");
    CK_OK(ferry_memallocmanaged(NULL, 8 * MIB, 0, &memory));
    CK_OK(ferry_device_memset(memory, 9, 8 * MIB, NULL));
    ck_assert_int_eq(((char *)ferry_host_pointer(memory))[8 * MIB - 1], 9);
}

TEST(events_need_no_stream)
{
    FERRY_AUTO ferry_event *start = NULL;
    FERRY_AUTO ferry_event *end = NULL;
    FERRY_AUTO ferry_memory *memory = new_device_memory(MIB);
    CK_OK(ferry_event_create(NULL, 0, &start));
    CK_OK(ferry_event_create(NULL, 0, &end));
    CK_OK(ferry_event_record(start, NULL));
    CK_OK(ferry_device_memset(memory, 1, MIB, NULL));
    CK_OK(ferry_event_record(end, NULL));
    CK_OK(ferry_event_wait(end, NULL));
    CK_OK(ferry_event_synchronize(end));
    float milliseconds = -1;
    CK_OK(ferry_event_elapsed_time(start, end, &milliseconds));
    ck_assert_float_ge(milliseconds, 0);
}

static void *received = &received;

static void receive(ferry_stream *stream, ferry_status status, void *argument)
{
    if (stream && status == FERRY_OK)
        received = argument;
}

TEST(a_host_function_needs_no_argument)
{
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    CK_OK(ferry_stream_add_callback(stream, receive, NULL));
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_ptr_null(received);
}

TEST_LOOP(a_range_can_be_pinned_or_mapped_again_while_clean_up_is_deferred, 2)
{
    static _Alignas(4096) char page[4096];
    CK_OK(ferry_defer_cleanup(NULL));
    for (int round = 0; round < 2; round++) {
        FERRY_AUTO ferry_memory *pin = NULL;
        CK_OK(ferry_mempin(NULL, page, sizeof page, _i ? FERRY_HOST_MAPPED : 0, &pin));
        ck_assert_int_eq(ferry_is_device_memory(pin), _i);
        CK_OK(ferry_memunpin(pin));
    }
    CK_OK(ferry_resume_cleanup(NULL));
}

static bool first_device_is_open(void)
{
    ferry_device *device = NULL;
    CK_OK(ferry_get_device(0, &device));
    return ferry_device_is_open(device);
}

TEST_ALONE(any_object_may_be_released_after_a_close)
{
    ferry_event *event = NULL;
    ferry_memory *pinned = NULL;
    ferry_memory *managed = NULL;
    CK_OK(ferry_event_create(NULL, 0, &event));
    CK_OK(ferry_memhostalloc(NULL, 32, 0, &pinned));
    CK_OK(ferry_memallocmanaged(NULL, 32, 0, &managed));
    void *objects[] = {new_stream(0),         event,  pinned, new_mapped_memory(32),
                       new_device_memory(32), managed};
    CK_OK(ferry_close());
    for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) {
        ck_assert(first_device_is_open());
        ferry_release(objects[i]);
    }
    ck_assert(!first_device_is_open());
}

static void *use_and_close(void *byte)
{
    CK_OK(ferry_select_device(0));
    ferry_memory *memory = new_device_memory(8);
    CK_OK(ferry_device_memset(memory, *(int *)byte + 1, 8, NULL));
    *(int *)byte = first_byte(memory);
    ferry_release(memory);
    CK_OK(ferry_close());
    return NULL;
}

TEST_ALONE(threads_select_use_and_close_the_device_in_turn)
{
    int byte = 0;
    for (int round = 1; round <= 2; round++) {
        pthread_t thread;
        ck_assert_int_eq(pthread_create(&thread, NULL, use_and_close, &byte), 0);
        pthread_join(thread, NULL);
        ck_assert_int_eq(byte, round);
        ck_assert(!first_device_is_open());
    }
}

TEST_ALONE(counting_the_devices_is_enough_to_refuse_a_forked_child)
{
    int count = 0;
    CK_OK(ferry_get_device_count(&count));
    pid_t child = fork();
    if (child == 0) {
        ferry_device *device = NULL;
        bool refused = ferry_get_device(0, &device) == FERRY_CUDA_DRIVER_ERROR;
        _exit(refused && strstr(ferry_last_error(), "fork") ? 0 : 1);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}
