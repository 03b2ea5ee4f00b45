/* The stand-in refuses what a real driver may. If it did not,
 * the suite's passing would mean less. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/cuda/driver.h"
#include "tests/support/harness.h"
#include "tests/support/standin.h"

#define GIVES(result, name, ...) ck_assert_int_eq(fy_cuda.name(__VA_ARGS__), CUDA_##result)

static CUdeviceptr start(void)
{
    CUcontext context = NULL;
    CUdeviceptr device = 0;
    test_use_standin();
    CK_OK(ferry_select_backend("cuda"));
    GIVES(SUCCESS, DevicePrimaryCtxRetain, &context, 0);
    GIVES(ERROR_INVALID_CONTEXT, MemAlloc, &device, 4096);
    GIVES(SUCCESS, CtxPushCurrent, context);
    GIVES(ERROR_INVALID_VALUE, MemAlloc, &device, 0);
    GIVES(SUCCESS, MemAlloc, &device, 4096);
    return device;
}

TEST_ALONE(the_host_cannot_read_device_memory_and_copies_keep_within_it)
{
    CUdeviceptr device = start();
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(syscall(SYS_write, ends[1], device, 1), -1);
    GIVES(ERROR_INVALID_VALUE, MemsetD8Async, device + 1, 0, 4096, NULL);
    GIVES(ERROR_INVALID_VALUE, MemcpyDtoDAsync, device, (uintptr_t)ends, 4, NULL);
}

TEST_ALONE(registrations_may_not_overlap_and_copies_may_not_straddle_them)
{
    CUdeviceptr device = start();
    static char host[300];
    GIVES(SUCCESS, MemHostRegister, host + 100, 100, 0);
    GIVES(ERROR_HOST_MEMORY_ALREADY_REGISTERED, MemHostRegister, host, 101, 0);
    GIVES(ERROR_INVALID_VALUE, MemcpyHtoDAsync, device, host, 101, NULL);
    GIVES(ERROR_INVALID_VALUE, MemcpyDtoHAsync, host + 100, device, 101, NULL);
    GIVES(SUCCESS, MemHostRegister, host, 100, 0);

    void *constant = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    GIVES(ERROR_INVALID_VALUE, MemHostRegister, constant, 4096, 0);
    GIVES(SUCCESS, MemHostRegister, constant, 4096, CU_MEMHOSTREGISTER_READ_ONLY);
    GIVES(ERROR_INVALID_VALUE, MemcpyDtoHAsync, constant, device, 1, NULL);
}

static void wait_for_byte(CUstream stream, CUresult result, void *end)
{
    (void)stream;
    (void)result;
    if (read(*(int *)end, &(char){0}, 1) != 1)
        _exit(1);
}

TEST_ALONE(work_completes_late_and_freeing_does_not_protect_it)
{
    CUdeviceptr device = start();
    static int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    GIVES(SUCCESS, StreamAddCallback, NULL, wait_for_byte, ends, 0);
    GIVES(SUCCESS, MemcpyHtoDAsync, device, "early", 5, NULL);
    GIVES(ERROR_NOT_READY, StreamQuery, NULL);
    if (fork() == 0) {
        bool refused = fy_cuda.MemAlloc(&device, 1) == CUDA_ERROR_NOT_INITIALIZED;
        usleep(300000);
        _exit(write(ends[1], "", 1) == 1 && refused ? 0 : 1);
    }
    GIVES(ERROR_ILLEGAL_ADDRESS, MemFree, device);
    GIVES(ERROR_ILLEGAL_ADDRESS, MemAlloc, &device, 1);
    int status = -1;
    wait(&status);
    ck_assert_int_eq(status, 0);
}
