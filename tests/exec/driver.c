/* A C program on the driver's interface, as `ferry exec` supplies it. Mistakes get errors. */
#include <cuda.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compat/cuda/unlisted.h"
#include "tests/support/harness.h"

#define GIVES(result, call) ck_assert_int_eq(call, CUDA_##result)
#define WORKS(call) GIVES(SUCCESS, call)

/* add(x, index, amount) adds to x[index]. */
static const char ptx[] = ".version 9.9\n.target sm_75\n.address_size 64\n"
                          ".visible .entry add(.param .u64 x, .param .u32 index, .param .u32 n) {\n"
                          "  .reg .b64 %at; .reg .b32 %i, %n;\n"
                          "  ld.param.u64 %at, [x];\n"
                          "  ld.param.u32 %i, [index];\n"
                          "  ld.param.u32 %n, [n];\n"
                          "  mad.wide.u32 %at, %i, 4, %at;\n"
                          "  red.global.add.u32 [%at], %n;\n"
                          "  ret;\n"
                          "}\n";

static CUcontext context;
static CUmodule module;
static CUfunction add;
static CUdeviceptr numbers; /* four, each 5 at the start */
static FILE *messages;
static int real_stderr;

static void start(void)
{
    unsetenv("CUDA_VISIBLE_DEVICES");
    WORKS(cuInit(0));
    WORKS(cuDevicePrimaryCtxRetain(&context, 0));
    WORKS(cuCtxSetCurrent(context));
    WORKS(cuModuleLoadData(&module, ptx));
    WORKS(cuModuleGetFunction(&add, module, "add"));
    WORKS(cuMemAlloc(&numbers, 16));
    WORKS(cuMemsetD32(numbers, 5, 4));
}

static void start_listening(void)
{
    messages = tmpfile();
    real_stderr = dup(STDERR_FILENO);
    ck_assert(messages && real_stderr >= 0 && dup2(fileno(messages), STDERR_FILENO) >= 0);
}

/* How often the text has been printed since start_listening(). */
static int times_said(const char *text)
{
    static char all[8192];
    dup2(real_stderr, STDERR_FILENO);
    ssize_t size = pread(fileno(messages), all, sizeof all - 1, 0);
    ck_assert_int_ge(size, 0);
    all[size] = '\0';
    int count = 0;
    for (const char *at = all; (at = strstr(at, text)); at++)
        count++;
    return count;
}

static CUresult launch(CUfunction function, unsigned index, CUstream stream)
{
    return cuLaunchKernel(function, 2, 1, 1, 3, 1, 1, 0, stream,
                          (void *[]){&numbers, &index, &(unsigned){1}}, NULL);
}

static unsigned number(unsigned index)
{
    unsigned value = 0;
    WORKS(cuMemcpyDtoH(&value, numbers + index * sizeof value, sizeof value));
    return value;
}

TEST_ALONE(parameters_come_one_by_one_or_as_a_block)
{
    start();
    WORKS(launch(add, 1, NULL));
    struct {
        CUdeviceptr x;
        unsigned index, amount;
    } block = {numbers, 2, 100};
    size_t size = sizeof block;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &block, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    WORKS(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra));
    size--;
    GIVES(ERROR_INVALID_VALUE, cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra));
    GIVES(ERROR_INVALID_VALUE, cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    ck_assert_uint_eq(number(1), 11);
    ck_assert_uint_eq(number(2), 105);
    ck_assert_uint_eq(number(3), 5);
}

TEST_ALONE(a_fault_is_reported_once_at_a_wait_and_spoils_no_other_work)
{
    start();
    CUdeviceptr other = 0;
    WORKS(cuMemAlloc(&other, 1));
    start_listening();
    WORKS(launch(add, 4, NULL));
    WORKS(launch(add, 0, NULL));
    WORKS(cuMemFree(other));
    GIVES(ERROR_ILLEGAL_ADDRESS, cuCtxSynchronize());
    ck_assert_int_eq(times_said("ferry exec: kernel 'add', thread"), 1);
    ck_assert_uint_eq(number(0), 11);
}

static void pause_briefly(void *argument)
{
    (void)argument;
    usleep(20000);
}

TEST_ALONE(freeing_and_unloading_wait_for_queued_work)
{
    start();
    WORKS(cuLaunchHostFunc(NULL, pause_briefly, NULL));
    WORKS(launch(add, 0, NULL));
    WORKS(cuMemFree(numbers));
    WORKS(cuMemAlloc(&numbers, 16));
    WORKS(cuMemsetD32(numbers, 0, 4));
    WORKS(cuLaunchHostFunc(NULL, pause_briefly, NULL));
    WORKS(launch(add, 0, NULL));
    WORKS(cuModuleUnload(module));
    ck_assert_uint_eq(number(0), 6);
}

static void call_the_driver(void *result)
{
    *(CUresult *)result = cuCtxSynchronize();
}

TEST_ALONE(stale_handles_and_other_mistakes_are_errors)
{
    start();
    CUstream stream = NULL;
    CUevent event = NULL;
    WORKS(cuEventCreate(&event, 0));
    WORKS(cuStreamCreate(&stream, 0));
    CUresult from_callback = CUDA_SUCCESS;
    start_listening();
    WORKS(cuLaunchHostFunc(stream, call_the_driver, &from_callback));
    WORKS(cuStreamSynchronize(stream));
    GIVES(ERROR_NOT_PERMITTED, from_callback);
    WORKS(cuStreamDestroy(stream));
    WORKS(cuEventDestroy(event));
    GIVES(ERROR_INVALID_HANDLE, launch(add, 0, stream));
    GIVES(ERROR_INVALID_HANDLE, cuEventRecord(event, NULL));
    WORKS(cuModuleUnload(module));
    GIVES(ERROR_INVALID_HANDLE, launch(add, 0, NULL));
    GIVES(ERROR_INVALID_VALUE, cuMemFree(numbers + 4));
    GIVES(ERROR_INVALID_VALUE, cuMemcpyHtoD(numbers, NULL, 4));
    GIVES(ERROR_INVALID_VALUE, cuMemsetD32(numbers, 0, 5));
    GIVES(ERROR_INVALID_VALUE, cuMemAlloc(NULL, 4));
    GIVES(ERROR_OUT_OF_MEMORY, cuMemAlloc(&(CUdeviceptr){0}, SIZE_MAX));
    WORKS(cuMemFree(numbers));
    GIVES(ERROR_INVALID_VALUE, cuMemFree(numbers));
    WORKS(cuCtxPopCurrent(NULL));
    GIVES(ERROR_INVALID_CONTEXT, cuCtxPopCurrent(NULL));
    ck_assert_int_eq(times_said("cuLaunchKernel: stream does not exist"), 1);
}

TEST_ALONE(what_cannot_run_is_named)
{
    start();
    CUresult (*found)(CUarray) = NULL;
    start_listening();
    GIVES(ERROR_NOT_SUPPORTED, cuArrayDestroy(NULL));
    WORKS(cuGetProcAddress("cuArrayDestroy", (void **)&found, 99000, 0, NULL));
    GIVES(ERROR_NOT_SUPPORTED, found(NULL));
    WORKS(cuGetProcAddress("cuOfALaterToolkit", (void **)&found, 99000, 0, NULL));
    GIVES(ERROR_NOT_SUPPORTED, found(NULL));
    GIVES(ERROR_NO_BINARY_FOR_GPU, cuModuleLoadData(&module, "\177ELF"));
    GIVES(ERROR_INVALID_PTX, cuModuleLoadData(&module, ".version 8.0\n.target sm_75\nnonsense"));
    GIVES(ERROR_INVALID_PTX, cuModuleLoadData(&module, ""));
    ck_assert_int_eq(times_said("cuArrayDestroy is not supported"), 1);
    ck_assert_int_eq(times_said("cuOfALaterToolkit is not supported"), 1);
    ck_assert_int_eq(times_said("the module has no plain PTX"), 1);
    ck_assert_int_eq(times_said("line 3"), 1);
}

TEST_ALONE(a_capture_tells_its_graph_and_its_latest_node)
{
    start();
    CUstream stream = NULL;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUgraph during = NULL;
    CUgraph finished = NULL;
    const CUgraphNode *after = NULL;
    cuuint64_t id = 0;
    size_t count = 9;
    WORKS(cuStreamCreate(&stream, 0));
    WORKS(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    WORKS(cuStreamGetCaptureInfo_v3(stream, &status, &id, &during, NULL, NULL, &count));
    ck_assert(status == CU_STREAM_CAPTURE_STATUS_ACTIVE && id != 0 && count == 0);
    WORKS(launch(add, 0, stream));
    WORKS(cuStreamGetCaptureInfo_v3(stream, &status, NULL, NULL, &after, NULL, &count));
    ck_assert(count == 1 && after[0]);
    WORKS(cuStreamEndCapture(stream, &finished));
    ck_assert_ptr_eq(during, finished);
    WORKS(cuGraphDestroy(finished));
    WORKS(cuStreamGetCaptureInfo_v3(stream, &status, NULL, &during, NULL, NULL, NULL));
    ck_assert(status == CU_STREAM_CAPTURE_STATUS_NONE && !during);
    GIVES(ERROR_INVALID_VALUE,
          cuStreamGetCaptureInfo_v3(stream, NULL, NULL, NULL, NULL, NULL, NULL));
}

TEST_ALONE(a_fatbin_that_is_cut_short_is_refused)
{
    start();
    const uint32_t words[] = {0xba55ed50, 16 << 16 | 1, 1 << 30, 0};
    CUlinkState link = NULL;
    char log[256] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    WORKS(cuLinkCreate(2, options, (void *[]){log, (void *)sizeof log}, &link));
    GIVES(ERROR_NO_BINARY_FOR_GPU, cuLinkAddData(link, CU_JIT_INPUT_FATBINARY, (void *)words,
                                                 sizeof words, "short", 0, NULL, NULL));
    ck_assert_ptr_nonnull(strstr(log, "short has no plain PTX"));
    WORKS(cuLinkDestroy(link));
}

TEST_ALONE(a_library_s_kernel_runs_on_each_device)
{
    setenv("FERRY_CPU_DEVICES", "2", 1);
    start();
    CUlibrary library = NULL;
    CUkernel kernel = NULL;
    WORKS(cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0));
    GIVES(ERROR_NOT_FOUND, cuLibraryGetKernel(&kernel, library, "ad"));
    WORKS(cuLibraryGetKernel(&kernel, library, "add"));
    WORKS(launch((CUfunction)kernel, 0, NULL));
    ck_assert_uint_eq(number(0), 11);

    WORKS(cuDevicePrimaryCtxRetain(&context, 1));
    WORKS(cuCtxPushCurrent(context));
    GIVES(ERROR_INVALID_HANDLE, launch(add, 0, NULL));
    WORKS(cuMemAlloc(&numbers, 4));
    WORKS(cuMemsetD16(numbers, 1, 2));
    WORKS(launch((CUfunction)kernel, 0, NULL));
    WORKS(cuLibraryUnload(library));
    ck_assert_uint_eq(number(0), 0x10007);
}

TEST_ALONE(a_reset_frees_the_memory_and_leaves_a_context_that_works)
{
    setenv("FERRY_CPU_MEMORY", "1K", 1);
    start();
    CUdeviceptr all = 0;
    GIVES(ERROR_OUT_OF_MEMORY, cuMemAlloc(&all, 1024));
    WORKS(cuDevicePrimaryCtxReset(0));
    WORKS(cuMemAlloc(&all, 1024));
}

TEST_ALONE(there_can_be_more_allocations_than_a_process_has_mappings)
{
#ifdef __SANITIZE_THREAD__
    test_skip("ThreadSanitizer chooses all addresses");
#endif
    start();
    int count = 0;
    while (count < 70000 && cuMemAlloc(&numbers, 8) == CUDA_SUCCESS)
        count++;
    ck_assert_int_eq(count, 70000);
}

static CUstream faulty, innocent;
static CUevent before_fault, after_fault;

/* A kernel on `faulty` has had a fault, which no wait has taken. */
static void start_with_a_fault(unsigned stream_flags)
{
    start();
    start_listening();
    WORKS(cuStreamCreate(&faulty, stream_flags));
    WORKS(cuStreamCreate(&innocent, stream_flags));
    WORKS(cuEventCreate(&before_fault, 0));
    WORKS(cuEventCreate(&after_fault, 0));
    WORKS(cuEventRecord(before_fault, faulty));
    WORKS(launch(add, 4, faulty));
    WORKS(cuEventRecord(after_fault, faulty));
    while (cuEventQuery(after_fault) == CUDA_ERROR_NOT_READY)
        usleep(100);
    ck_assert_int_eq(times_said("is outside"), 1);
}

TEST_ALONE_LOOP(a_fault_goes_only_to_a_wait_that_covers_its_stream, 6)
{
    start_with_a_fault(CU_STREAM_DEFAULT);
    WORKS(cuStreamQuery(innocent));
    WORKS(cuStreamWaitEvent(innocent, before_fault, 0));
    WORKS(launch(add, 0, innocent));
    WORKS(cuStreamSynchronize(innocent));
    WORKS(cuEventSynchronize(before_fault));
    GIVES(ERROR_ILLEGAL_ADDRESS, _i == 0   ? cuStreamSynchronize(faulty)
                                 : _i == 1 ? cuStreamQuery(faulty)
                                 : _i == 2 ? cuEventSynchronize(after_fault)
                                 : _i == 3 ? cuStreamSynchronize(NULL)
                                 : _i == 4 ? cuMemcpyDtoH(&(unsigned){0}, numbers, 4)
                                           : cuCtxSynchronize());
    WORKS(cuStreamSynchronize(faulty));
    WORKS(cuCtxSynchronize());
}

TEST_ALONE(the_default_stream_does_not_cover_a_non_blocking_one_but_the_context_does)
{
    start_with_a_fault(CU_STREAM_NON_BLOCKING);
    WORKS(cuStreamDestroy(faulty));
    ck_assert_uint_eq(number(0), 5);
    WORKS(cuStreamSynchronize(NULL));
    GIVES(ERROR_ILLEGAL_ADDRESS, cuCtxSynchronize());
}

TEST_ALONE_LOOP(a_wait_covers_the_work_that_its_stream_is_ordered_after, 2)
{
    start_with_a_fault(CU_STREAM_DEFAULT);
    WORKS(_i == 0 ? cuStreamWaitEvent(innocent, after_fault, 0) : launch(add, 0, NULL));
    WORKS(launch(add, 0, innocent));
    GIVES(ERROR_ILLEGAL_ADDRESS, cuStreamSynchronize(innocent));
    WORKS(cuCtxSynchronize());
}

TEST_ALONE(each_stream_keeps_its_own_fault)
{
    start_with_a_fault(CU_STREAM_DEFAULT);
    start_listening();
    numbers++;
    WORKS(launch(add, 0, innocent));
    GIVES(ERROR_MISALIGNED_ADDRESS, cuStreamSynchronize(innocent));
    GIVES(ERROR_ILLEGAL_ADDRESS, cuStreamSynchronize(faulty));
    ck_assert_int_eq(times_said("is misaligned"), 1);
}

static void say_goodbye(void)
{
    fputs("goodbye\n", stderr);
}

/* FERRY_CHECK holds work back, so the kernel is still queued at the exit. */
static const struct {
    const char *check, *go_on;
    bool waits, resets;
    int given, status;
} exits[] = {
    {.check = "1", .go_on = "0"},
    {.check = "all", .go_on = "0", .status = 1},
    {.check = "all", .go_on = "0", .resets = true, .status = 1},
    {.check = "all", .go_on = "0", .given = 7, .status = 7},
    {.check = "all", .go_on = "0", .waits = true},
    {.check = "all", .go_on = "1"},
};

TEST_ALONE_LOOP(a_fault_that_no_wait_takes_is_printed_and_fails_a_checked_program, 6)
{
    start_listening();
    if (fork() == 0) {
        setenv("FERRY_CHECK", exits[_i].check, 1);
        setenv("FERRY_CHECK_CONTINUE", exits[_i].go_on, 1);
        atexit(say_goodbye);
        start();
        WORKS(launch(add, 4, NULL));
        if (exits[_i].waits)
            ck_assert_int_ne(cuCtxSynchronize(), CUDA_SUCCESS);
        if (exits[_i].resets) {
            WORKS(cuDevicePrimaryCtxReset(0));
            WORKS(cuCtxSynchronize());
        }
        exit(exits[_i].given);
    }
    int status = -1;
    wait(&status);
    ck_assert_int_eq(times_said("is outside"), 1);
    ck_assert_int_eq(times_said("never waited"), exits[_i].status == 1);
    ck_assert_int_eq(times_said("goodbye"), 1);
    ck_assert(WIFEXITED(status));
    ck_assert_int_eq(WEXITSTATUS(status), exits[_i].status);
}
