/* Memory shared between two processes. */
#include <sys/wait.h>
#include <unistd.h>

#include "tests/driver/common.h"

/* Expects 100 bytes of 1, and makes the first 10 of them 2. */
static ferry_status visit(const ferry_ipc_handle *handle, int device)
{
    FERRY_AUTO ferry_memory *memory = NULL;
    unsigned char bytes[100];
    FERRY_TRY(ferry_select_device(device));
    FERRY_TRY(ferry_ipc_handle_open(handle, NULL, &memory));
    FERRY_TRY(ferry_device_to_host(bytes, memory, sizeof bytes, NULL));
    if (ferry_memory_size(memory) != sizeof bytes || bytes[0] != 1 || bytes[99] != 1)
        return FERRY_VALUE_ERROR;
    return ferry_device_memset(memory, 2, 10, NULL);
}

typedef struct visitor {
    pid_t process;
    int pipe;
} visitor;

/* It is forked before ferry starts, and waits for a handle. */
static visitor start_visitor(int device)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    pid_t process = fork();
    if (process == 0) {
        ferry_ipc_handle handle;
        close(ends[1]);
        _exit(read(ends[0], &handle, sizeof handle) == sizeof handle ? (int)visit(&handle, device)
                                                                     : 99);
    }
    close(ends[0]);
    return (visitor){process, ends[1]};
}

static ferry_status send_handle(visitor other, const ferry_ipc_handle *handle)
{
    int status;
    ck_assert_int_eq(write(other.pipe, handle, sizeof *handle), sizeof *handle);
    close(other.pipe);
    ck_assert_int_eq(waitpid(other.process, &status, 0), other.process);
    ck_assert(WIFEXITED(status));
    return (ferry_status)WEXITSTATUS(status);
}

static ferry_memory *share(ferry_ipc_handle *handle)
{
    ferry_memory *memory;
    FERRY_AUTO ferry_memory *view = NULL;
    CK_OK(ferry_memalloc_async(NULL, 1000, FERRY_SHAREABLE, NULL, &memory));
    CK_OK(ferry_memory_view(memory, 300, 400, &view));
    CK_OK(ferry_device_memset(memory, 0, 1000, NULL));
    CK_OK(ferry_device_memset(view, 1, 100, NULL));
    CK_OK(ferry_get_ipc_handle(view, handle));
    return memory;
}

TEST_ALONE_LOOP(another_process_reads_and_writes_a_view, 2)
{
    if (_i == 1)
        use_cpu_with("FERRY_CPU_DEVICES", "2");
    visitor other = start_visitor(_i);
    ferry_ipc_handle handle;
    FERRY_AUTO ferry_memory *memory = share(&handle);
    ck_assert_int_eq(send_handle(other, &handle), FERRY_OK);
    unsigned char bytes[1000];
    CK_OK(ferry_device_to_host(bytes, memory, sizeof bytes, NULL));
    ck_assert_mem_eq(bytes + 299, "\0\2\2\2\2\2\2\2\2\2\2\1", 12);
}

TEST_ALONE(a_handle_of_freed_memory_does_not_open)
{
    use_cpu_with("FERRY_CPU_DEVICES", "1");
    visitor other = start_visitor(0);
    ferry_ipc_handle handle;
    ferry_release(share(&handle));
    ck_assert_int_eq(send_handle(other, &handle), FERRY_CUDA_API_ERROR);
}

TEST(pool_memory_own_handles_and_damaged_ones_are_refused)
{
    ferry_ipc_handle handle;
    FERRY_AUTO ferry_memory *pooled = new_device_memory(64);
    FERRY_AUTO ferry_memory *mapped = new_mapped_memory(64);
    CK_FAILS(ferry_get_ipc_handle(pooled, &handle), FERRY_VALUE_ERROR, "FERRY_SHAREABLE");
    CK_FAILS(ferry_get_ipc_handle(mapped, &handle), FERRY_VALUE_ERROR, "on a device");

    FERRY_AUTO ferry_memory *memory = share(&handle);
    ferry_memory *opened;
    CK_FAILS(ferry_ipc_handle_open(&handle, NULL, &opened), FERRY_VALUE_ERROR,
             "process that made it");
    handle.bytes[120] ^= 1;
    CK_FAILS(ferry_ipc_handle_open(&handle, NULL, &opened), FERRY_VALUE_ERROR, "damaged");
}
