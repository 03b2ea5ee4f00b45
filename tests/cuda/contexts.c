/* Living beside other users of the driver, and outliving a context that a fault has killed. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "backend/cuda/driver.h"
#include "tests/launch/common.h"
#include "tests/support/gate.h"
#include "tests/support/standin.h"

static void start(void)
{
    test_use_standin();
    CK_OK(ferry_select_backend("cuda"));
}

static CUcontext current(void)
{
    CUcontext context = NULL;
    ck_assert_int_eq(fy_cuda.CtxGetCurrent(&context), CUDA_SUCCESS);
    return context;
}

static CUcontext push_primary(int device)
{
    CUcontext context = NULL;
    ck_assert_int_eq(fy_cuda.DevicePrimaryCtxRetain(&context, device), CUDA_SUCCESS);
    ck_assert_int_eq(fy_cuda.CtxPushCurrent(context), CUDA_SUCCESS);
    return context;
}

static CUcontext push_non_primary(void)
{
    const char *path = getenv("FERRY_CUDA_DRIVER");
    void *driver = dlopen(path ? path : "libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    ck_assert_ptr_nonnull(driver);
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = dlsym(driver, "cuCtxCreate_v2");
    CUcontext context = NULL;
    ck_assert_int_eq(create(&context, 0, 0), CUDA_SUCCESS);
    return context;
}

static void work_on(ferry_context *context)
{
    CK_OK(ferry_context_push(context));
    {
        FERRY_AUTO ferry_module *module = test_module();
        ferry_function *none = NULL;
        ck_assert_int_eq(result_of(module, "extents"), 1);
        CK_FAILS(ferry_module_get_function(module, "none", &none), FERRY_CUDA_API_ERROR, "none");
    }
    CK_OK(ferry_context_pop(context));
}

static ferry_context *context_of(int id)
{
    ferry_device *device = NULL;
    ferry_context *context = NULL;
    CK_OK(ferry_get_device(id, &device));
    CK_OK(ferry_device_get_primary_context(device, &context));
    return context;
}

TEST_ALONE_LOOP(the_caller_s_context_is_left_as_found, 3)
{
    start();
    CUcontext before = _i < 2 ? push_primary(_i) : NULL;
    ferry_context *context = context_of(0);
    work_on(context);
    ck_assert_ptr_eq(current(), before);
    ferry_release(context);
    CK_OK(ferry_close());
    ck_assert_ptr_eq(current(), before);
}

TEST_ALONE(another_library_s_primary_context_is_current_and_survives_a_close)
{
    start();
    push_primary(1);
    CUdeviceptr theirs = 0;
    ck_assert_int_eq(fy_cuda.MemAlloc(&theirs, 8), CUDA_SUCCESS);
    for (int opened = 0; opened < 2; opened++) {
        FERRY_AUTO ferry_context *context = NULL;
        CK_OK(ferry_current_context(&context));
        ck_assert_int_eq(ferry_device_id(ferry_context_device(context)), 1);
    }
    CK_OK(ferry_close());
    ck_assert_int_eq(fy_cuda.MemsetD8Async(theirs, 0, 8, NULL), CUDA_SUCCESS);
    ck_assert_int_eq(fy_cuda.CtxSynchronize(), CUDA_SUCCESS);
}

TEST_ALONE_LOOP(a_non_primary_context_is_not_adopted, 2)
{
    start();
    FERRY_AUTO ferry_context *own = _i ? context_of(0) : NULL;
    CUcontext foreign = push_non_primary();
    CUstream theirs = NULL;
    ck_assert_int_eq(fy_cuda.StreamCreate(&theirs, 0), CUDA_SUCCESS);
    CK_FAILS(ferry_synchronize(), FERRY_RUNTIME_ERROR, "non-primary context of device 0");

    FERRY_AUTO ferry_context *named = context_of(0);
    ferry_stream *stream = NULL;
    work_on(named);
    CK_FAILS(ferry_external_stream(named, theirs, &stream), FERRY_VALUE_ERROR,
             "not of the primary context");
    ck_assert_ptr_eq(current(), foreign);
}

/* On the real driver if there is one, since it alone may take the context from the stream. */
TEST_ALONE_LOOP(a_launch_on_a_stream_runs_once_whatever_context_is_current, 3)
{
    if (!test_on_real_gpu())
        start();
    FERRY_AUTO ferry_module *module = NULL;
    CK_OK(ferry_create_module_ptx(NULL,
                                  PTX_HEADER ".visible .entry count(.param .u64 total) {\n"
                                             ".reg .b64 %p; ld.param.u64 %p, [total];\n"
                                             "red.add.u32 [%p], 1; ret; }\n",
                                  &module));
    FERRY_AUTO ferry_function *count = function_of(module, "count");
    FERRY_AUTO ferry_memory *total = zeroed(sizeof(int));
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, 0, &stream));

    CUcontext theirs = _i == 1 ? push_primary(0) : _i == 2 ? push_non_primary() : NULL;
    for (int i = 0; i < 3; i++) {
        CK_OK(FERRY_LAUNCH(count, FERRY_GRID(1, 1, .stream = stream), total));
        ck_assert_ptr_eq(current(), theirs);
    }
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_int_eq(int_at(total, 0), 3);
}

TEST_ALONE(a_context_that_cannot_be_pushed_is_not_popped)
{
    const standin_control_table *standin = test_use_standin();
    CK_OK(ferry_synchronize());
    CUcontext before = push_primary(0);
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    standin->fail_call("cuCtxPushCurrent", 1, CUDA_ERROR_UNKNOWN);
    CK_FAILS(ferry_get_memory_info(NULL, &free_bytes, &total_bytes), FERRY_CUDA_API_ERROR,
             "cuCtxPushCurrent: CUDA_ERROR_UNKNOWN");
    ck_assert_ptr_eq(current(), before);
}

static void *wait_for_event(void *event)
{
    return ferry_event_synchronize(event) == FERRY_CUDA_API_ERROR &&
                   strstr(ferry_last_error(), "CUDA_ERROR_ILLEGAL_ADDRESS")
               ? event
               : NULL;
}

static void note_status(ferry_stream *stream, ferry_status status, void *seen)
{
    (void)stream;
    *(_Atomic ferry_status *)seen = status;
}

static void suffer_a_fault(void)
{
    FERRY_AUTO ferry_function *function = test_function("thread_index");
    FERRY_AUTO ferry_memory *memory = zeroed(64);
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_event *event = NULL;
    static _Atomic ferry_status seen;
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    CK_OK(ferry_event_create(NULL, 0, &event));

    test_gate *gate = test_gate_close(stream);
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(1, 1, .stream = stream), NULL));
    CK_OK(ferry_device_memset(memory, 1, 64, stream));
    CK_OK(ferry_stream_add_callback(stream, note_status, (void *)&seen));
    CK_OK(ferry_event_record(event, stream));
    pthread_t waiter;
    void *woken = NULL;
    ck_assert_int_eq(pthread_create(&waiter, NULL, wait_for_event, event), 0);
    test_gate_open_soon(gate);
    pthread_join(waiter, &woken);
    ck_assert_ptr_nonnull(woken);
    ck_assert_int_eq(seen, FERRY_CUDA_API_ERROR);

    CK_FAILS(ferry_device_memset(memory, 0, 64, NULL), FERRY_CUDA_API_ERROR,
             "lost to an earlier fault: CUDA_ERROR_ILLEGAL_ADDRESS");
    CK_FAILS(ferry_stream_synchronize(stream), FERRY_CUDA_API_ERROR, "ILLEGAL_ADDRESS");
}

TEST_ALONE(a_sticky_fault_wakes_waiters_spares_the_other_device_and_leaks_nothing)
{
    const standin_control_table *standin = test_use_standin();
    suffer_a_fault();
    ferry_context *other = context_of(1);
    work_on(other);
    ferry_release(other);
    CK_FAILS(ferry_close(), FERRY_CUDA_API_ERROR, "ILLEGAL_ADDRESS");
    ck_assert_int_eq(standin->live_objects(), 0);
    CK_FAILS(ferry_synchronize(), FERRY_CUDA_API_ERROR, "ILLEGAL_ADDRESS");
}

static void note_status_slowly(ferry_stream *stream, ferry_status status, void *seen)
{
    usleep(50000);
    note_status(stream, status, seen);
}

TEST_ALONE_LOOP(a_wait_that_reports_a_fault_still_comes_after_host_functions, 3)
{
    const standin_control_table *standin = test_use_standin();
    FERRY_AUTO ferry_stream *stream = NULL;
    static _Atomic ferry_status seen = FERRY_KEY_ERROR;
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    CK_OK(ferry_stream_add_callback(stream, note_status_slowly, (void *)&seen));
    standin->fail_call(_i == 2 ? "cuCtxSynchronize" : "cuStreamSynchronize", 1,
                       CUDA_ERROR_LAUNCH_FAILED);
    CK_FAILS(_i == 2 ? ferry_synchronize() : ferry_stream_synchronize(_i ? stream : NULL),
             FERRY_CUDA_API_ERROR, "LAUNCH_FAILED");
    ck_assert_int_ne(seen, FERRY_KEY_ERROR);
}

TEST_ALONE_LOOP(copies_cross_devices_whether_or_not_they_are_peers, 2)
{
    test_use_standin();
    setenv("STANDIN_PEERS", _i ? "1" : "0", 1);
    FERRY_AUTO ferry_memory *near = zeroed(16);
    CK_OK(ferry_select_device(1));
    FERRY_AUTO ferry_memory *far = zeroed(16);
    CK_OK(ferry_host_to_device(near, (int[]){1, 2, 3, 4}, 16, NULL));
    CK_OK(ferry_device_to_device(far, near, 16, NULL));
    ck_assert_int_eq(int_at(far, 3), 4);

    bool can = false;
    ferry_context *peer = ferry_memory_context(near);
    CK_OK(ferry_context_can_access_peer(NULL, ferry_context_device(peer), &can));
    ck_assert_int_eq(can, _i);
    for (int times = 0; times < 2; times++)
        ck_assert_int_eq(ferry_context_enable_peer_access(NULL, peer, 0),
                         can ? FERRY_OK : FERRY_CUDA_API_ERROR);
}

/* This one runs on whatever the suite does, a real driver too. */
TEST_ALONE(the_first_strided_copy_does_not_wait_for_a_gated_stream)
{
    FERRY_AUTO ferry_memory *memory = zeroed(64);
    FERRY_AUTO ferry_array *dense = NULL;
    FERRY_AUTO ferry_array *strided = NULL;
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_host_to_device(memory, (int[]){1, 2, 3, 4}, 16, NULL));
    CK_OK(
        ferry_array_from_memory(memory, 0, ferry_int32, 1, (int64_t[]){4}, NULL, 0, NULL, &dense));
    CK_OK(ferry_array_from_memory(memory, 32, ferry_int32, 1, (int64_t[]){4}, (int64_t[]){8}, 0,
                                  NULL, &strided));
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_copy_to_device(strided, dense, stream));
    test_gate_open(gate);
    ck_assert_int_eq(int_at(memory, 14), 4);
}
