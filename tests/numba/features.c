/* Kernels that link other code, use the device's resources, or were written for ROC. */
#include <stdlib.h>

#include "tests/numba/fixtures.h"

static int attribute(const ferry_kernel *kernel, ferry_function_attr which)
{
    FERRY_AUTO ferry_function *function = NULL;
    int value = -1;
    CK_OK(ferry_kernel_get_function(kernel, 0, &function));
    CK_OK(ferry_function_attribute(function, which, &value));
    return value;
}

TEST_LOOP(grid_sync_holds_with_early_returns_and_inside_branches, 6)
{
    enum {
        BLOCKS = 3,
        THREADS = 96,
        WIDTH = BLOCKS * THREADS,
        ROWS = 8
    };
    /* Everyone; all but a tail; and all but thread 0 and more than a warp after it. */
    static const int ranges[][2] = {{0, WIDTH}, {0, WIDTH - 70}, {37, WIDTH - 95}};
    int first = ranges[_i / 2][0];
    int stop = ranges[_i / 2][1];
    FERRY_AUTO ferry_kernel *relay = either(_i % 2, "features", "relay");
    int32_t rows[ROWS][WIDTH] = {{0}};
    for (int i = 0; i < WIDTH; i++)
        rows[0][i] = 100 * i;
    FERRY_AUTO ferry_array *array = wrapped(rows, ferry_int32, FERRY_SHAPE(ROWS, WIDTH));
    CK_OK(FERRY_CALL(relay, FERRY_GRID(BLOCKS, THREADS), array, first, stop));
    for (int i = 0; i < WIDTH; i++) {
        int expected = i >= first && i < stop ? 100 * (first + stop - 1 - i) + ROWS - 1 : 0;
        ck_assert_int_eq(rows[ROWS - 1][i], expected);
    }
}

TEST(grid_sync_fills_the_device_and_refuses_more)
{
    FERRY_AUTO ferry_kernel *relay = exported("features", "relay");
    FERRY_AUTO ferry_function *function = NULL;
    int blocks = 0;
    CK_OK(ferry_kernel_get_function(relay, 0, &function));
    CK_OK(ferry_max_cooperative_grid_blocks(function, 64, 0, &blocks));
    int64_t width = (int64_t)blocks * 64;
    FERRY_AUTO ferry_array *rows = NULL;
    CK_OK(ferry_host_array(FERRY_SHAPE(6, width), ferry_int32, NULL, 0, &rows));
    CK_OK(ferry_array_fill(rows, FERRY_VALUE(0), NULL));
    CK_FAILS(FERRY_CALL(relay, FERRY_GRID(blocks + 1, 64), rows, 0, width), FERRY_CUDA_API_ERROR,
             "cooperative");
    CK_OK(FERRY_CALL(relay, FERRY_GRID(blocks, 64), rows, 0, width));
    const int32_t *last = (int32_t *)ferry_array_data(rows) + 5 * width;
    int64_t right = 0;
    for (int64_t i = 0; i < width; i++)
        right += last[i] == 5;
    ck_assert_int_eq(right, width);
}

/* The expected states and draws are those of numba.cuda.random. */
TEST_LOOP(random_states_are_numbas, 3)
{
    static const struct {
        int64_t count;
        uint64_t seed, start, last[2];
    } cases[] = {
        {3, 1, 0, {0x0B3D0CD6DDFA7A4C, 0xD3C2C33E9B8E707A}},
        {1, UINT64_MAX, 1000, {0xF29BB09BE3995BE0, 0x1A2AB527048EE407}},
        {1000, 42, 5, {0x34ECF24FB883E59A, 0x91BC59C8C745BA95}},
    };
    FERRY_AUTO ferry_array *states = NULL;
    CK_OK(ferry_create_xoroshiro128p_states(cases[_i].count, cases[_i].seed, cases[_i].start, NULL,
                                            &states));
    FERRY_AUTO ferry_array *last = indexed(states, "-1");
    CK_HOLDS(last, uint64_t, cases[_i].last[0], cases[_i].last[1]);
}

TEST(a_distant_subsequence_is_reached_at_once)
{
    FERRY_AUTO ferry_array *three = NULL;
    FERRY_AUTO ferry_array *third = NULL;
    CK_OK(ferry_create_xoroshiro128p_states(3, 9, (uint64_t)INT64_MAX - 1, NULL, &three));
    CK_OK(ferry_create_xoroshiro128p_states(1, 9, (uint64_t)INT64_MAX + 1, NULL, &third));
    uint64_t words[6];
    CK_OK(ferry_download(three, words, sizeof words, NULL));
    CK_HOLDS(third, uint64_t, words[4], words[5]);
}

TEST_LOOP(a_random_kernel_draws_numbas_numbers, 2)
{
    FERRY_AUTO ferry_kernel *draw = either(_i, "features", "draw");
    FERRY_AUTO ferry_array *states = NULL;
    CK_OK(ferry_create_xoroshiro128p_states(4, 0, 0, NULL, &states));
    CK_OK(ferry_init_xoroshiro128p_states(states, 7, 0, NULL));
    float drawn[8] = {0};
    FERRY_AUTO ferry_array *out = wrapped(drawn, ferry_float32, FERRY_SHAPE(4, 2));
    CK_OK(FERRY_CALL(draw, FERRY_GRID(2, 2), states, out));
    CK_SAME(drawn, 0x1.8f2f88p-1F, 0x1.d763ccp-1F, 0x1.8a8166p-4F, 0x1.bdb7bcp-5F, 0x1.f13822p-1F,
            0x1.91dfe8p-1F, 0x1.10e2cep-1F, 0x1.4fe95ep-2F);
}

TEST(only_a_vector_of_states_can_be_seeded)
{
    FERRY_AUTO ferry_array *states = NULL;
    CK_FAILS(ferry_create_xoroshiro128p_states(-1, 0, 0, NULL, &states), FERRY_VALUE_ERROR, "-1");
    CK_OK(ferry_create_xoroshiro128p_states(0, 0, 0, NULL, &states));
    FERRY_AUTO ferry_array *table = indexed(states, "None");
    FERRY_AUTO ferry_array *words = uploaded((uint64_t[2]){0}, ferry_uint64, FERRY_SHAPE(2));
    CK_FAILS(ferry_init_xoroshiro128p_states(table, 0, 0, NULL), FERRY_VALUE_ERROR, "1 axis");
    CK_FAILS(ferry_init_xoroshiro128p_states(words, 0, 0, NULL), FERRY_TYPE_ERROR, "not uint64");
    CK_FAILS(ferry_init_xoroshiro128p_states(NULL, 0, 0, NULL), FERRY_TYPE_ERROR, "not an array");
}

TEST(float16_arithmetic_is_linked_in)
{
    FERRY_AUTO ferry_kernel *half_axpy = exported("features", "half_axpy");
    uint16_t xs[] = {0x3C00, 0x4000}; /* 1, 2 */
    uint16_t ys[] = {0x3800, 0xC400}; /* 0.5, -4 */
    FERRY_AUTO ferry_array *x = wrapped(xs, ferry_float16, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *y = wrapped(ys, ferry_float16, FERRY_SHAPE(2));
    CK_OK(FERRY_CALL(half_axpy, FERRY_GRID(1, 2), 1.5, x, y));
    CK_SAME(ys, 0x4000, 0xBC00); /* 2, -1 */
}

TEST(a_cuda_c_function_is_linked_in)
{
    FERRY_AUTO ferry_kernel *linked = exported("features", "linked");
    FERRY_AUTO ferry_array *x = uploaded((float[]){1, 2, 3}, ferry_float32, FERRY_SHAPE(3));
    CK_OK(FERRY_CALL(linked, FERRY_GRID(1, 3), x, 2.5));
    CK_HOLDS(x, float, 2.5F, 5, 7.5F);
}

TEST(constant_memory_is_reported_and_read)
{
    FERRY_AUTO ferry_kernel *kernel = exported("features", "from_constants");
    ck_assert_int_ge(attribute(kernel, FERRY_FUNCTION_CONST), 800);
    ck_assert_int_eq(attribute(kernel, FERRY_FUNCTION_SHARED), 0);
    FERRY_AUTO ferry_array *out = uploaded((double[3]){0}, ferry_float64, FERRY_SHAPE(3));
    CK_OK(FERRY_CALL(kernel, FERRY_GRID(1, 3), out));
    CK_HOLDS(out, double, 0, 1, 2);
}

TEST(local_memory_and_the_register_limit_are_reported)
{
    FERRY_AUTO ferry_kernel *kernel = exported("features", "through_local");
    ck_assert_int_ge(attribute(kernel, FERRY_FUNCTION_LOCAL), 1000);
    ck_assert_int_le(attribute(kernel, FERRY_FUNCTION_REGS), 32);
    FERRY_AUTO ferry_array *x = uploaded((int32_t[]){2, 0, 1}, ferry_int32, FERRY_SHAPE(3));
    CK_OK(FERRY_CALL(kernel, ONE_THREAD, x));
    CK_HOLDS(x, int32_t, 4, 0, 1);
    FERRY_AUTO ferry_function *function = NULL;
    CK_FAILS(ferry_kernel_get_function(kernel, 1, &function), FERRY_INDEX_ERROR, "it has 1");
}

TEST(launch_bounds_limit_the_block)
{
    FERRY_AUTO ferry_kernel *reverse = exported("features", "reverse");
    ck_assert_int_eq(attribute(reverse, FERRY_FUNCTION_SHARED), 256);
    ck_assert_int_eq(attribute(reverse, FERRY_FUNCTION_MAX_THREADS), 64);
    FERRY_AUTO ferry_array *x = uploaded((int32_t[]){1, 2, 3}, ferry_int32, FERRY_SHAPE(3));
    CK_FAILS(FERRY_CALL(reverse, FERRY_GRID(1, 65), x), FERRY_CUDA_API_ERROR, "64");
    CK_OK(FERRY_CALL(reverse, FERRY_GRID(1, 3), x));
    CK_HOLDS(x, int32_t, 3, 2, 1);
}

TEST(dynamic_shared_memory_goes_past_48_kib)
{
    FERRY_AUTO ferry_kernel *kernel = exported("features", "through_dynamic_shared");
    FERRY_AUTO ferry_array *x = uploaded((int32_t[]){1, 2, 3}, ferry_int32, FERRY_SHAPE(3));
    CK_OK(FERRY_CALL(kernel, FERRY_GRID(1, 3, .shared = 60000), x, 14997));
    CK_HOLDS(x, int32_t, 3, 2, 1);
}

TEST(forall_rounds_the_grid_up)
{
    FERRY_AUTO ferry_kernel *geometry = exported("arguments", "geometry");
    int64_t got[3] = {0}; /* threads that ran, blocks, and threads in each */
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(got));
    CK_OK(FERRY_CALL(geometry, FERRY_FORALL(100, .block.x = 48), out));
    CK_SAME(got, 144, 3, 48);
    int most = attribute(geometry, FERRY_FUNCTION_MAX_THREADS);
    CK_OK(FERRY_CALL(geometry, FERRY_FORALL(most + 1), out));
    CK_SAME(got, 144 + 2 * most, 2, most);
}

TEST(the_thread_index_goes_past_32_bits)
{
    if (!test_on_real_gpu())
        test_skip("5.7 billion threads are too many to interpret");
    FERRY_AUTO ferry_kernel *count_from = exported("arguments", "count_from");
    int64_t got[2] = {0};
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(got));
    CK_OK(FERRY_CALL(count_from, FERRY_GRID(22121216, 256), out, 5663031000));
    CK_SAME(got, 296, 5663031295);
}

TEST(roc_positions_are_those_of_the_grid)
{
    FERRY_AUTO ferry_kernel *positions = exported("work_items", "positions");
    int64_t got[6 * 8][4][6] = {{{0}}};
    FERRY_AUTO ferry_array *out = wrapped(got, ferry_int64, FERRY_SHAPE(48, 4, 6));
    CK_OK(FERRY_CALL(positions, FERRY_GRID(FERRY_DIM(3, 2), FERRY_DIM(2, 4)), out));
    /* For each axis the global, local and group ids, and then the three sizes. */
    CK_SAME(got[6 * 6 + 5][0], 5, 1, 2, 6, 2, 3);
    CK_SAME(got[6 * 6 + 5][1], 6, 2, 1, 8, 4, 2);
    CK_SAME(got[6 * 6 + 5][2], 0, 0, 0, 1, 1, 1);
    CK_SAME(got[6 * 6 + 5][3], 0, 0, 0, 1, 1, 1);
}

TEST(roc_barriers_shared_arrays_and_atomics_work)
{
    FERRY_AUTO ferry_kernel *reverse_groups = exported("work_items", "reverse_groups");
    int32_t values[128];
    int32_t sum[1] = {0};
    for (int i = 0; i < 128; i++)
        values[i] = i;
    FERRY_AUTO ferry_array *x = wrapped(FERRY_C_ARRAY(values));
    FERRY_AUTO ferry_array *total = wrapped(FERRY_C_ARRAY(sum));
    CK_OK(FERRY_CALL(reverse_groups, FERRY_GRID(2, 64), x, total));
    for (int i = 0; i < 128; i++)
        ck_assert_int_eq(values[i], i ^ 63);
    CK_SAME(sum, 127 * 64);
}

TEST(a_kernel_runs_in_a_context_that_the_caller_has_attached)
{
    FERRY_AUTO ferry_device *device = NULL;
    FERRY_AUTO ferry_context *primary = NULL;
    CK_OK(ferry_get_device(0, &device));
    CK_OK(ferry_device_get_primary_context(device, &primary));
    CK_OK(ferry_context_push(primary));
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    FERRY_AUTO ferry_array *x = uploaded((float[]){1}, ferry_float32, FERRY_SHAPE(1));
    CK_OK(FERRY_CALL(add, ONE_THREAD, x, x, x));
    CK_OK(ferry_context_pop(primary));
    CK_OK(FERRY_CALL(add, ONE_THREAD, x, x, x));
    CK_HOLDS(x, float, 4);
}

TEST_ALONE(a_kernel_outlives_closing_the_devices)
{
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    CK_OK(ferry_close());
    FERRY_AUTO ferry_array *x = uploaded((float[]){1}, ferry_float32, FERRY_SHAPE(1));
    CK_OK(FERRY_CALL(add, ONE_THREAD, x, x, x));
    CK_HOLDS(x, float, 2);
}

TEST_ALONE(a_kernel_follows_the_current_device_or_its_stream)
{
    setenv("FERRY_BACKEND", "cpu", 1);
    setenv("FERRY_CPU_DEVICES", "2", 1);
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    CK_OK(ferry_select_device(1));
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    FERRY_AUTO ferry_array *x = uploaded((float[]){1}, ferry_float32, FERRY_SHAPE(1));
    CK_OK(FERRY_CALL(add, ONE_THREAD, x, x, x));
    CK_OK(ferry_select_device(0));
    CK_FAILS(FERRY_CALL(add, ONE_THREAD, x, x, x), FERRY_VALUE_ERROR,
             "argument 0 of add: expected memory that device 0 can use");
    float one[] = {1};
    FERRY_AUTO ferry_array *host = wrapped(FERRY_C_ARRAY(one));
    CK_FAILS(FERRY_CALL(add, ONE_THREAD, host, host, x), FERRY_VALUE_ERROR, "argument 2 of add");
    CK_OK(FERRY_CALL(add, FERRY_GRID(1, 1, .stream = stream), x, host, x));
    CK_HOLDS(x, float, 3);
    CK_OK(ferry_close());
}
