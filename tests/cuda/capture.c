/* Beside a neighbour that captures a CUDA graph in global mode, as PyTorch does. */
#include <dlfcn.h>

#include "backend/cuda/driver.h"
#include "driver/memory/memory.h"
#include "tests/driver/stamps.h"
#include "tests/support/standin.h"

#define SUCCEEDS(...) ck_assert_int_eq(__VA_ARGS__, CUDA_SUCCESS)

/* A call of the driver's that ferry itself has no use for. */
#define NEIGHBOUR(name, version) ((PFN_##name##_v##version)neighbour_symbol(#name, version))

static void *neighbour_symbol(const char *name, int version)
{
    const char *path = getenv("FERRY_CUDA_DRIVER");
    void *library = dlopen(path ? path : "libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), *symbol = NULL;
    PFN_cuGetProcAddress_v12000 find = dlsym(library, "cuGetProcAddress_v2");
    SUCCEEDS(find(name, &symbol, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL));
    return symbol;
}

static CUstream start_neighbour(unsigned flags)
{
    if (!test_on_real_gpu())
        test_use_standin();
    CK_OK(ferry_select_backend("cuda"));
    CUcontext context;
    CUstream stream;
    SUCCEEDS(fy_cuda.DevicePrimaryCtxRetain(&context, 0));
    SUCCEEDS(fy_cuda.CtxPushCurrent(context));
    SUCCEEDS(fy_cuda.StreamCreate(&stream, flags));
    return stream;
}

static void begin_capture(CUstream stream)
{
    SUCCEEDS(NEIGHBOUR(cuStreamBeginCapture, 10010)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

static CUresult end_capture_and_replay(CUstream stream, int times)
{
    CUgraph graph;
    CUgraphExec executable;
    CUresult result = NEIGHBOUR(cuStreamEndCapture, 10000)(stream, &graph);
    if (result != CUDA_SUCCESS)
        return result;
    SUCCEEDS(NEIGHBOUR(cuGraphInstantiateWithFlags, 11040)(&executable, graph, 0));
    for (int i = 0; i < times; i++)
        SUCCEEDS(NEIGHBOUR(cuGraphLaunch, 10000)(executable, stream));
    SUCCEEDS(fy_cuda.StreamSynchronize(stream));
    SUCCEEDS(NEIGHBOUR(cuGraphExecDestroy, 10000)(executable));
    return NEIGHBOUR(cuGraphDestroy, 10000)(graph);
}

TEST_ALONE_LOOP(the_driver_s_unguarded_calls_ruin_a_capture, 2)
{
    CUstream captured = start_neighbour(CU_STREAM_NON_BLOCKING);
    begin_capture(captured);
    ck_assert_int_eq(_i ? fy_cuda.CtxSynchronize() : fy_cuda.MemAlloc(&(CUdeviceptr){0}, 256),
                     CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    ck_assert_int_eq(end_capture_and_replay(captured, 0), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

static void check_capture(CUstream captured, const char *call)
{
    CUstreamCaptureStatus status;
    SUCCEEDS(fy_cuda.StreamIsCapturing(captured, &status));
    ck_assert_msg(status == CU_STREAM_CAPTURE_STATUS_ACTIVE, "ruined by %s", call);
}

#define HARMLESS(...)                          \
    do {                                       \
        CK_OK(__VA_ARGS__);                    \
        check_capture(captured, #__VA_ARGS__); \
    } while (0)

static void *use_all_of_ferry(void *captured)
{
    static char bytes[2 * MIB];
    FERRY_AUTO ferry_function *mover = new_byte_mover();
    check_capture(captured, "loading a module");
    FERRY_AUTO ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_event *event = NULL;
    HARMLESS(ferry_event_create(NULL, 0, &event));
    for (size_t i = 0; i < 40; i++) {
        FERRY_AUTO ferry_memory *memory = NULL;
        HARMLESS(ferry_memalloc_async(NULL, i % 8 ? 256 : (20 + i) * MIB, 0, stream, &memory));
        HARMLESS(FERRY_LAUNCH(mover, FERRY_GRID(1, 1, .stream = stream), memory, (void *)NULL, 1));
    }
    FERRY_AUTO ferry_memory *memory = NULL, *other = NULL;
    HARMLESS(ferry_memalloc(NULL, sizeof bytes, &memory));
    HARMLESS(ferry_memhostalloc(NULL, 64, FERRY_HOST_MAPPED, &other));
    HARMLESS(ferry_device_memset(memory, 9, sizeof bytes, stream));
    HARMLESS(ferry_device_to_host(bytes, memory, sizeof bytes, stream));
    ck_assert_int_eq(bytes[MIB], 9);
    ferry_clear(&other);
    HARMLESS(ferry_memallocmanaged(NULL, 64, 0, &other));
    ferry_clear(&other);
    HARMLESS(ferry_mempin(NULL, bytes, 4096, 0, &other));
    HARMLESS(ferry_memunpin(other));
    HARMLESS(ferry_event_record(event, stream));
    HARMLESS(ferry_event_synchronize(event));

    test_delay(stream);
    HARMLESS(ferry_synchronize());
    ck_assert(is_done(stream));
    HARMLESS(ferry_trim(NULL));
    return NULL;
}

/* From another thread and from the capturing one;
 * beside a non-blocking stream and a blocking one. */
TEST_ALONE_LOOP(work_on_ferry_s_own_streams_leaves_a_capture_valid, 4)
{
    test_skip_under_memcheck("with the tool, the capture does not stay valid");
    CUstream captured = start_neighbour(_i < 2 ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT);
    FERRY_AUTO ferry_memory *target = new_device_memory(16);
    CK_OK(ferry_device_memset(target, 0, 16, NULL));
    begin_capture(captured);
    SUCCEEDS(fy_cuda.MemsetD8Async(fy_memory_address(target), 4, 16, captured));
    pthread_t thread;
    if (_i % 2) {
        use_all_of_ferry(captured);
    } else {
        ck_assert_int_eq(pthread_create(&thread, NULL, use_all_of_ferry, captured), 0);
        pthread_join(thread, NULL);
    }
    SUCCEEDS(end_capture_and_replay(captured, 1));
    ck_assert_int_eq(first_byte(target), 4);
}

TEST_ALONE(a_wait_for_the_device_covers_a_neighbour_s_stream)
{
    CUstream foreign = start_neighbour(CU_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_stream *wrapper = NULL;
    CK_OK(ferry_external_stream(NULL, foreign, &wrapper));
    test_gate_open_soon(test_gate_close(wrapper));
    CK_OK(ferry_synchronize());
    SUCCEEDS(fy_cuda.StreamQuery(foreign));
}

TEST_ALONE(a_declaration_on_a_neighbour_s_stream_outlasts_its_wrapper)
{
    CUstream foreign = start_neighbour(CU_STREAM_NON_BLOCKING);
    ferry_stream *wrapper;
    ferry_memory *memory = new_device_memory(4096);
    fy_address address = (uintptr_t)ferry_device_pointer(memory);
    CK_OK(ferry_external_stream(NULL, foreign, &wrapper));
    CK_OK(ferry_memory_record_stream(memory, wrapper));
    ferry_release(wrapper);
    CK_OK(ferry_synchronize());
    ferry_release(memory);
    for (int waited = 0; waited < 2; waited++) {
        ferry_memory *next = new_device_memory(4096);
        ck_assert_int_eq(fy_memory_address(next) == address, waited);
        ferry_release(next);
        CK_OK(ferry_synchronize());
    }
}

static void do_nothing(ferry_stream *stream, ferry_status status, void *unused)
{
    (void)stream;
    (void)status;
    (void)unused;
}

#define REFUSED(...) CK_FAILS(__VA_ARGS__, FERRY_RUNTIME_ERROR, "capturing the stream")

static void check_refusals(ferry_stream *stream, ferry_array *array, ferry_array *reversed)
{
    char bytes[8];
    bool done;
    ferry_memory *memory = ferry_array_memory(array), *fresh;
    FERRY_AUTO ferry_event *event = NULL;
    FERRY_AUTO ferry_array *pinned = NULL;
    CK_OK(ferry_event_create(NULL, 0, &event));
    CK_OK(ferry_pinned_array(FERRY_SHAPE(8), ferry_uint8, NULL, 0, &pinned));
    REFUSED(ferry_stream_synchronize(stream));
    REFUSED(ferry_stream_query(stream, &done));
    REFUSED(ferry_stream_wait(stream, NULL));
    REFUSED(ferry_stream_wait(NULL, stream));
    REFUSED(ferry_stream_add_callback(stream, do_nothing, NULL));
    REFUSED(ferry_event_record(event, stream));
    REFUSED(ferry_event_wait(event, stream));
    REFUSED(ferry_memalloc_async(NULL, 64, 0, stream, &fresh));
    REFUSED(ferry_memory_record_stream(memory, stream));
    REFUSED(ferry_host_to_device(memory, "1234567", 8, stream));
    REFUSED(ferry_device_to_host(bytes, memory, 8, stream));
    REFUSED(ferry_host_to_host(bytes, "1234567", 8, stream));
    REFUSED(ferry_copy_to_host(array, pinned, stream));
    REFUSED(ferry_array_fill(pinned, FERRY_VALUE(1), stream));
    REFUSED(ferry_array_assign(array, reversed, stream));
}

/* The neighbour's own stream, and one of ferry's whose handle it was given. */
TEST_ALONE_LOOP(launches_copies_and_fills_are_captured_and_the_rest_is_refused, 2)
{
    CUstream captured = start_neighbour(CU_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_stream *stream = _i ? new_stream(FERRY_STREAM_NON_BLOCKING) : NULL;
    if (stream)
        captured = ferry_stream_handle(stream);
    else
        CK_OK(ferry_external_stream(NULL, captured, &stream));
    FERRY_AUTO ferry_function *mover = new_byte_mover();
    FERRY_AUTO ferry_array *array = NULL, *reversed = NULL, *copy = NULL, *odd = NULL;
    CK_OK(ferry_upload("abcdefg", ferry_uint8, FERRY_SHAPE(8), NULL, &array));
    CK_OK(ferry_upload("-------", ferry_uint8, FERRY_SHAPE(8), NULL, &copy));
    CK_OK(ferry_array_index(array, "::-1", &reversed));
    CK_OK(ferry_array_index(array, "1::2", &odd));
    ferry_memory *earlier = new_device_memory(64);
    test_delay(stream);
    CK_OK(ferry_device_memset(earlier, 1, 64, stream));

    begin_capture(captured);
    ferry_release(earlier);
    CK_OK(ferry_array_fill(odd, FERRY_VALUE('.'), stream));
    CK_OK(FERRY_LAUNCH(mover, FERRY_GRID(1, 1, .stream = stream), array, (void *)NULL, (int)'A'));
    check_refusals(stream, array, reversed);
    CK_OK(ferry_array_assign(copy, reversed, stream));
    char bytes[9] = "";
    CK_OK(ferry_download(copy, bytes, 8, NULL));
    ck_assert_str_eq(bytes, "-------");
    SUCCEEDS(end_capture_and_replay(captured, 2));
    CK_OK(ferry_download(copy, bytes, 8, stream));
    ck_assert_str_eq(bytes, ".g.e.c.A");
}
