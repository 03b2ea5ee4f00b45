#include <stdio.h>

#include "base/arithmetic.h"
#include "tests/launch/common.h"
#include "tests/support/gate.h"

TEST_LOOP(a_kernel_writes_its_thread_index_into_100_ints, 2)
{
    FERRY_AUTO ferry_function *function = test_function("thread_index");
    FERRY_AUTO ferry_memory *out = zeroed(100 * sizeof(int));
    FERRY_AUTO ferry_stream *stream = NULL;
    if (_i)
        CK_OK(ferry_stream_create(NULL, 0, &stream));
    int got[100];
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(1, 100, .stream = stream), out));
    CK_OK(ferry_device_to_host(got, out, sizeof got, stream));
    for (int i = 0; i < 100; i++)
        ck_assert_int_eq(got[i], i);
}

static void check_extents(const ferry_function *extents, ferry_launch_config config,
                          const int expected[6])
{
    FERRY_AUTO ferry_memory *out = zeroed(6 * sizeof(int));
    CK_OK(FERRY_LAUNCH(extents, config, out));
    for (size_t i = 0; i < 6; i++)
        ck_assert_int_eq(int_at(out, i), expected[i]);
}

TEST(extents_are_padded_with_ones_and_forall_rounds_up)
{
    FERRY_AUTO ferry_function *extents = test_function("extents");
    check_extents(extents, FERRY_GRID((size_t)2, FERRY_DIM(3, 4)), (int[]){2, 1, 1, 3, 4, 1});
    check_extents(extents, ferry_grid(FERRY_DIM(2, 3, 4), FERRY_DIM(5, 6, 7)),
                  (int[]){2, 3, 4, 5, 6, 7});
    check_extents(extents, ferry_forall(1025), (int[]){2, 1, 1, 1024, 1, 1});
    check_extents(extents, FERRY_FORALL(96, .block.x = 32), (int[]){3, 1, 1, 32, 1, 1});
    check_extents(extents, FERRY_FORALL(0), (int[6]){0});
}

typedef struct echoed {
    uint8_t a;
    int16_t b;
    float c;
    double d;
    uint64_t pointer;
    int32_t last;
} echoed;

static echoed echo_with(const ferry_function *echo, ferry_arg pointer)
{
    FERRY_AUTO ferry_memory *out = zeroed(sizeof(echoed));
    int32_t triple[] = {1, 2, 3};
    echoed got;
    CK_OK(FERRY_LAUNCH(echo, FERRY_GRID(1, 1), out, (uint8_t)200, (int16_t)-300, 1.5F, -0.25,
                       ferry_arg_bytes(triple, sizeof triple), pointer));
    CK_OK(ferry_device_to_host(&got, out, sizeof got, NULL));
    return got;
}

TEST(arguments_arrive_at_their_own_width)
{
    FERRY_AUTO ferry_function *echo = test_function("echo");
    echoed got = echo_with(echo, FERRY_ARG(-5LL));
    ck_assert_int_eq(got.a, 200);
    ck_assert_int_eq(got.b, -300);
    ck_assert_float_eq(got.c, 1.5F);
    ck_assert_double_eq(got.d, -0.25);
    ck_assert_int_eq((int64_t)got.pointer, -5);
    ck_assert_int_eq(got.last, 3);
}

TEST(memory_arrays_and_nothing_arrive_as_pointers)
{
    FERRY_AUTO ferry_function *echo = test_function("echo");
    FERRY_AUTO ferry_memory *memory = zeroed(64);
    FERRY_AUTO ferry_memory *empty = zeroed(0);
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_AUTO ferry_array *no_elements = NULL;
    CK_OK(
        ferry_array_from_memory(memory, 24, ferry_int32, 1, (int64_t[]){4}, NULL, 0, NULL, &array));
    CK_OK(ferry_array_index(array, "0:0", &no_elements));
    uint64_t address = (uintptr_t)ferry_device_pointer(memory);
    ck_assert_uint_eq(echo_with(echo, FERRY_ARG(memory)).pointer, address);
    ck_assert_uint_eq(echo_with(echo, ferry_arg_memory(memory, 64)).pointer, address + 64);
    ck_assert_uint_eq(echo_with(echo, FERRY_ARG(array)).pointer, address + 24);
    ck_assert_uint_eq(echo_with(echo, FERRY_ARG(no_elements)).pointer, address);
    ck_assert_uint_eq(echo_with(echo, FERRY_ARG(ferry_device_pointer(memory))).pointer, address);
    ck_assert_uint_eq(echo_with(echo, FERRY_ARG(NULL)).pointer, 0);
    ck_assert_uint_eq(echo_with(echo, ferry_arg_memory(NULL, 0)).pointer, 0);
    ck_assert_uint_eq(echo_with(echo, FERRY_ARG(empty)).pointer, 0);
}

TEST(a_kernel_may_have_hundreds_of_parameters)
{
    enum {
        COUNT = 300
    };
    static char ptx[16384] = PTX_HEADER ".visible .entry last(.param .u64 out";
    static ferry_arg args[COUNT];
    FERRY_AUTO ferry_memory *out = zeroed(4);
    args[0] = FERRY_ARG(out);
    for (int i = 1; i < COUNT; i++) {
        sprintf(strchr(ptx, '\0'), ", .param .u32 p%d", i);
        args[i] = FERRY_ARG(3 * i);
    }
    sprintf(strchr(ptx, '\0'), ") { .reg .u32 r; .reg .u64 at; ld.param.u64 at, [out];"
                               "ld.param.u32 r, [p299]; st.u32 [at], r; ret; }");
    FERRY_AUTO ferry_module *module = NULL;
    CK_OK(ferry_create_module_ptx(NULL, ptx, &module));
    FERRY_AUTO ferry_function *last = function_of(module, "last");
    CK_OK(ferry_launch_kernel(last, FERRY_GRID(1, 1), COUNT, args));
    ck_assert_int_eq(int_at(out, 0), 3 * 299);
}

/* The second size makes the parameters 4 KiB, which was the limit before CUDA 12.1. */
TEST_LOOP(a_struct_arrives_whole_between_narrow_scalars, 4)
{
    static unsigned char bytes[5000];
    const size_t size = (size_t[]){3, 4086, 4087, sizeof bytes}[_i];
    int major = 0, minor = 0;
    CK_OK(ferry_driver_get_version(&major, &minor));
    if (major == 12 && minor == 0)
        test_skip("parameters of over 4 KiB need CUDA 12.1");
    char ptx[1024];
    snprintf(ptx, sizeof ptx,
             ".version 8.1\n.target sm_75\n.address_size 64\n"
             ".visible .entry ends(.param .u64 out, .param .u8 a, .param .align 1 .b8 s[%zu],"
             ".param .u8 b) { .reg .u32 r<4>; .reg .u64 at; ld.param.u64 at, [out];"
             "ld.param.u8 r0, [a]; ld.param.u8 r1, [s]; ld.param.u8 r2, [s+%zu];"
             "ld.param.u8 r3, [b]; st.v4.u32 [at], {r0, r1, r2, r3}; ret; }",
             size, size - 1);
    FERRY_AUTO ferry_module *module = NULL;
    CK_OK(ferry_create_module_ptx(NULL, ptx, &module));
    FERRY_AUTO ferry_function *ends = function_of(module, "ends");
    FERRY_AUTO ferry_memory *out = zeroed(16);
    memset(bytes, 0, sizeof bytes);
    bytes[0] = 2;
    bytes[size - 1] = 3;
    CK_OK(FERRY_LAUNCH(ends, FERRY_GRID(1, 1), out, (uint8_t)1, ferry_arg_bytes(bytes, size),
                       (uint8_t)4));
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(int_at(out, i), i + 1);
}

TEST(a_wrong_argument_is_named_and_nothing_is_launched)
{
    FERRY_AUTO ferry_function *increment = test_function("increment");
    FERRY_AUTO ferry_memory *out = zeroed(4);
    FERRY_AUTO ferry_memory *pinned = NULL;
    FERRY_AUTO ferry_array *host = NULL;
    CK_OK(ferry_memhostalloc(NULL, 4, 0, &pinned));
    CK_OK(ferry_array_wrap(&(int){0}, ferry_int32, 0, NULL, NULL, 0, &host));
    ferry_launch_config one = FERRY_GRID(1, 1);
    CK_FAILS(FERRY_LAUNCH(increment, one, out), FERRY_TYPE_ERROR,
             "increment takes 2 arguments, but got 1");
    CK_FAILS(FERRY_LAUNCH(increment, one, out, 1, 1), FERRY_TYPE_ERROR, "but got 3");
    CK_FAILS(FERRY_LAUNCH(increment, one, out, 1.0), FERRY_TYPE_ERROR,
             "argument 1 of increment: expected 4 bytes, but got a value of 8");
    CK_FAILS(FERRY_LAUNCH(increment, one, out, out), FERRY_TYPE_ERROR, "got a pointer of 8");
    CK_FAILS(FERRY_LAUNCH(increment, one, pinned, 1), FERRY_TYPE_ERROR,
             "argument 0 of increment: expected device memory, but got unmapped pinned");
    CK_FAILS(FERRY_LAUNCH(increment, one, host, 1), FERRY_TYPE_ERROR, "expected device memory");
    CK_FAILS(FERRY_LAUNCH(increment, one, ferry_arg_memory(out, 5), 1), FERRY_VALUE_ERROR,
             "the offset 5 is outside memory of 4 bytes");
    CK_FAILS(FERRY_LAUNCH(increment, one, out, ferry_arg_bytes(NULL, 4)), FERRY_TYPE_ERROR, "NULL");
    CK_FAILS(FERRY_LAUNCH(increment, one, out, ferry_arg_integer(1, 16)), FERRY_TYPE_ERROR,
             "at most 8 bytes");
    CK_FAILS(FERRY_LAUNCH(increment, one, out, (ferry_arg){0}), FERRY_TYPE_ERROR, "unknown tag 0");
    CK_FAILS(ferry_launch_kernel(increment, one, 2, NULL), FERRY_TYPE_ERROR, "args is NULL");
    CK_FAILS(FERRY_LAUNCH(NULL, one), FERRY_TYPE_ERROR, "function");
    ck_assert_int_eq(int_at(out, 0), 0);
}

TEST(a_configuration_beyond_a_limit_names_it)
{
    FERRY_AUTO ferry_function *count = test_function("count");
    FERRY_AUTO ferry_function *hoard = function_of(ferry_function_module(count), "hoard");
    CK_FAILS(FERRY_LAUNCH(hoard, FERRY_GRID(1, FERRY_DIM(43, 3)), NULL, 0), FERRY_CUDA_API_ERROR,
             "the block (43, 3, 1) has 129 threads; the limit for hoard is 128");
    CK_FAILS(FERRY_LAUNCH(count, FERRY_GRID(1, 1025)), FERRY_CUDA_API_ERROR,
             "limit (1024, 1024, 64)");
    CK_FAILS(FERRY_LAUNCH(count, FERRY_GRID(FERRY_DIM(1, 65536), 1)), FERRY_CUDA_API_ERROR,
             "limit (2147483647, 65535, 65535)");
    CK_FAILS(FERRY_LAUNCH(count, FERRY_FORALL(INT64_MAX)), FERRY_CUDA_API_ERROR, "the grid");
    CK_FAILS(FERRY_LAUNCH(count, FERRY_GRID(1, 1, .shared = 4 * FY_GIB)), FERRY_CUDA_API_ERROR,
             "4294967296 bytes of dynamic shared memory");
    CK_FAILS(FERRY_LAUNCH(count, FERRY_GRID(0, 1)), FERRY_VALUE_ERROR,
             "the grid (0, 1, 1) has an extent below 1");
    CK_FAILS(FERRY_LAUNCH(count, FERRY_FORALL(8, .block.x = -1)), FERRY_VALUE_ERROR,
             "the block (-1, 1, 1)");
    CK_FAILS(FERRY_LAUNCH(count, FERRY_FORALL(-1)), FERRY_VALUE_ERROR, "-1 tasks");
    CK_FAILS(FERRY_LAUNCH(count, FERRY_GRID(1, 1, .flags = 2)), FERRY_VALUE_ERROR, "unknown flags");
    CK_FAILS(FERRY_LAUNCH(count, FERRY_GRID(1, 1, .reserved = "")), FERRY_VALUE_ERROR, "reserved");
}

TEST(all_dynamic_shared_memory_is_there_for_the_asking)
{
    FERRY_AUTO ferry_function *function = test_function("through_shared");
    FERRY_AUTO ferry_memory *out = zeroed(4);
    int size = attribute_of(function, FERRY_FUNCTION_MAX_DYNAMIC_SHARED);
    ck_assert_int_gt(size, 48 * FY_KIB);
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(1, 1, .shared = (size_t)size), out, size - 4));
    ck_assert_int_eq(int_at(out, 0), size - 4);
}

TEST(cooperative_blocks_wait_for_each_other)
{
    FERRY_AUTO ferry_function *meet = test_function("meet");
    FERRY_AUTO ferry_memory *arrivals = zeroed(4);
    int blocks = 0;
    CK_OK(ferry_max_cooperative_grid_blocks(meet, 1, 0, &blocks));
    CK_FAILS(FERRY_LAUNCH(meet, FERRY_GRID(blocks + 1, 1, .flags = FERRY_COOPERATIVE), arrivals),
             FERRY_CUDA_API_ERROR, "blocks is too large; the limit for meet");
    CK_OK(FERRY_LAUNCH(meet, FERRY_GRID(blocks, 1, .flags = FERRY_COOPERATIVE), arrivals));
    ck_assert_int_eq(int_at(arrivals, 0), blocks);
}

TEST(a_configured_function_keeps_its_kernel_and_stream)
{
    ferry_function *increment = test_function("increment");
    ferry_stream *stream = NULL;
    FERRY_AUTO ferry_configured_function *configured = NULL;
    FERRY_AUTO ferry_memory *out = zeroed(40 * sizeof(int));
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    CK_FAILS(ferry_function_configure(increment, FERRY_GRID(1, 0), &configured), FERRY_VALUE_ERROR,
             "below 1");
    CK_OK(ferry_function_configure(increment, FERRY_FORALL(40, .stream = stream), &configured));
    ferry_release(increment);
    ferry_release(stream);
    for (int n = 1; n <= 40; n++)
        CK_OK(FERRY_LAUNCH_CONFIGURED(configured, out, n));
    CK_FAILS(FERRY_LAUNCH_CONFIGURED(configured), FERRY_TYPE_ERROR, "takes 2 arguments, but got 0");
    ck_assert_int_eq(int_at(out, 0), 40);
    ck_assert_int_eq(int_at(out, 39), 1);
}

TEST(unloading_while_a_launch_is_queued_is_safe_and_does_not_wait)
{
    ferry_function *function = test_function("thread_index");
    FERRY_AUTO ferry_memory *out = zeroed(8 * sizeof(int));
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    test_gate *gate = test_gate_close(stream);
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(1, 8, .stream = stream), out));
    ferry_release(function);
    test_gate_open(gate);
    ck_assert_int_eq(int_at(out, 7), 7);
}

TEST_LOOP(memory_of_a_queued_launch_is_not_reused, 2)
{
    FERRY_AUTO ferry_function *function = test_function("thread_index");
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_memory *next = NULL;
    ferry_memory *mapped = NULL;
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    CK_OK(ferry_memhostalloc(NULL, 32, FERRY_HOST_MAPPED, &mapped));
    void *host = ferry_host_pointer(mapped);

    test_gate *gate = test_gate_close(stream);
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(1, 8, .stream = stream),
                       _i ? FERRY_ARG(host) : FERRY_ARG(mapped)));
    ferry_release(mapped);
    CK_OK(ferry_memhostalloc(NULL, 32, FERRY_HOST_MAPPED, &next));
    test_gate_open(gate);
    ck_assert_ptr_ne(ferry_host_pointer(next), host);
    CK_OK(ferry_stream_synchronize(stream));
}

TEST(unpinned_memory_is_no_argument)
{
    static int host[1024];
    FERRY_AUTO ferry_function *function = test_function("thread_index");
    FERRY_AUTO ferry_memory *pin = NULL;
    CK_OK(ferry_mempin(NULL, host, sizeof host, FERRY_HOST_MAPPED, &pin));
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(1, 8), pin));
    CK_OK(ferry_memunpin(pin));
    ck_assert_int_eq(host[7], 7);
    CK_FAILS(FERRY_LAUNCH(function, FERRY_GRID(1, 8), pin), FERRY_DEAD_MEMORY_ERROR, "unpinned");
}

TEST_ALONE(another_device_s_memory_needs_peer_access)
{
    test_use_cpu_devices(2);
    FERRY_AUTO ferry_function *function = test_function("thread_index");
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_select_device(1));
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    FERRY_AUTO ferry_memory *far = zeroed(32);
    CK_FAILS(FERRY_LAUNCH(function, FERRY_GRID(1, 8, .stream = stream), NULL), FERRY_VALUE_ERROR,
             "device 1");
    CK_FAILS(FERRY_LAUNCH(function, FERRY_GRID(1, 8), far), FERRY_VALUE_ERROR,
             "expected memory that device 0 can use, but got that of device 1");

    ferry_context *near = ferry_module_context(ferry_function_module(function));
    CK_OK(ferry_context_enable_peer_access(near, ferry_memory_context(far), 0));
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(1, 8), far));
    CK_OK(ferry_context_synchronize(near));
    ck_assert_int_eq(int_at(far, 7), 7);
}

TEST_ALONE(a_fault_comes_at_the_next_wait)
{
    test_skip_under_memcheck("the tool would report the fault");
    FERRY_AUTO ferry_function *function = test_function("thread_index");
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(1, 1, .stream = stream), NULL));
    CK_FAILS(ferry_stream_synchronize(stream), FERRY_CUDA_API_ERROR,
             test_on_gpu() ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "thread_index");
}
