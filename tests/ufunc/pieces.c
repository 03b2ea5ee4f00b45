/* Chunks, tiles and launches in parts. With small limits, small arrays reach every one of them. */
#include <sys/mman.h>

#include "base/pages.h"
#include "compat/numba/ufunc/application.h"
#include "tests/ufunc/support.h"

static void restore(const fy_ufunc_tuning *saved)
{
    fy_ufunc_limits = *saved;
}

#define KEEP_LIMITS() \
    const fy_ufunc_tuning saved __attribute__((cleanup(restore), unused)) = fy_ufunc_limits

static int64_t below(uint64_t *seed, int64_t limit)
{
    return (int64_t)(test_random(seed) % (uint64_t)limit);
}

static void draw_limits(uint64_t *seed)
{
    fy_ufunc_limits = (fy_ufunc_tuning){.chunk_bytes = 256 << below(seed, 8),
                                        .spread_until = below(seed, 5) ? 0 : INT32_MAX,
                                        .most_positions = below(seed, 4) ? INT32_MAX : 300};
}

/* Anywhere, perhaps of a dtype that must be cast, and with its axes rotated,
 * turned or of length 1. */
static ferry_array *draw_view(uint64_t *seed, int ndim, const int64_t *shape, bool may_broadcast)
{
    int64_t stored[FERRY_MAX_NDIM];
    int order[FERRY_MAX_NDIM], turn = (int)below(seed, ndim);
    for (int axis = 0; axis < ndim; axis++) {
        order[axis] = (axis + turn) % ndim;
        stored[order[axis]] = may_broadcast && below(seed, 5) == 0 ? 1 : shape[axis];
    }
    place where = below(seed, 2) ? ON_DEVICE : (place)below(seed, PLACES);
    const ferry_dtype *dtype = below(seed, 4)  ? ferry_int32
                               : may_broadcast ? ferry_int16
                                               : ferry_int64;
    ferry_array *array = counting(where, dtype, (int)below(seed, 100), ndim, stored);
    CK_OK(FERRY_REPLACE(array, ferry_array_transpose, array, ndim, order));
    if (below(seed, 3) == 0)
        CK_OK(FERRY_REPLACE(array, ferry_array_index, array, "::-1"));
    return array;
}

static ferry_array *stretch(const ferry_array *array, int ndim, const int64_t *shape)
{
    ferry_array *dense = NULL;
    CK_OK(ferry_host_array(ndim, shape, ferry_int64, NULL, 0, &dense));
    CK_OK(ferry_array_assign(dense, array, NULL));
    return dense;
}

TEST(every_division_of_an_elementwise_call_gives_the_same_result)
{
    KEEP_LIMITS();
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int32, int32");
    uint64_t seed = test_seed();
    for (int round = 0; round < 100; round++) {
        draw_limits(&seed);
        const int64_t whole[] = {1 + below(&seed, 3), 1 + below(&seed, 70), 1 + below(&seed, 70)};
        const int ndim = 2 + (int)below(&seed, 2);
        const int64_t *shape = whole + 3 - ndim;
        FERRY_AUTO ferry_array *a = draw_view(&seed, ndim, shape, true);
        FERRY_AUTO ferry_array *b = draw_view(&seed, ndim, shape, true);
        FERRY_AUTO ferry_array *result = draw_view(&seed, ndim, shape, false);
        CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(a, b), NULL, 1, &result));

        FERRY_AUTO ferry_array *left = stretch(a, ndim, shape);
        FERRY_AUTO ferry_array *right = stretch(b, ndim, shape);
        int64_t *expected = ferry_array_data(left);
        for (int64_t i = 0; i < ferry_array_size(left); i++)
            expected[i] -= ((const int64_t *)ferry_array_data(right))[i];
        expect_integers(result, (int)ferry_array_size(left), expected);
    }
}

/* From two chunks to more than there are lanes, each large enough for several threads. */
TEST_LOOP(threads_share_the_copies_of_pageable_chunks, 3)
{
    KEEP_LIMITS();
    fy_ufunc_limits.chunk_bytes = 2 << 20;
    const int64_t count = 140001 + 230000 * _i;
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "float64, float64");
    FERRY_AUTO ferry_array *array = counting(PAGEABLE, ferry_float64, 0, 1, &count);
    FERRY_AUTO ferry_array *other = counting(PAGEABLE, ferry_int32, 0, 1, &count);
    CK_OK(FERRY_REPLACE(other, ferry_array_index, other, "::-1"));
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(array, other), NULL, 1, &array));
    FERRY_AUTO ferry_array *expected = counting(PAGEABLE, ferry_int64, 0, 1, &count);
    int64_t *values = ferry_array_data(expected);
    for (int64_t i = 0; i < count; i++)
        values[i] -= count - 1 - i;
    expect_integers(array, (int)count, values);
}

/* The result is two rows. They are neighbours and start in the middle of a page, or lie far apart.
 */
TEST_LOOP(a_fresh_result_gains_no_page_that_is_not_written, 2)
{
    KEEP_LIMITS();
    fy_ufunc_limits.chunk_bytes = 4 << 20;
    const int64_t row = FY_HUGE_PAGE + 4000, size = 8 * (int64_t)FY_HUGE_PAGE;
    const int64_t shape[] = {2, row / 8}, strides[] = {_i ? 3 * row : row, 8};
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(pages != MAP_FAILED);
    (void)madvise(pages, size, MADV_NOHUGEPAGE);
    char *start = pages + FY_HUGE_PAGE + 808, *stop = start + strides[0] + row;
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "float64, float64");
    FERRY_AUTO ferry_array *input = counting(PAGEABLE, ferry_float64, 5, 2, shape);
    FERRY_AUTO ferry_array *expected = counting(PAGEABLE, ferry_int64, 0, 2, shape);
    FERRY_AUTO ferry_array *result = NULL;
    CK_OK(ferry_array_wrap(start, ferry_float64, 2, shape, strides, 0, &result));
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(input, 5), NULL, 1, &result));

    const int64_t largest_page = 64 << 10;
    ck_assert(fy_page_is_absent(start - largest_page));
    ck_assert(fy_page_is_absent(stop + largest_page));
    ck_assert_int_eq(fy_page_is_absent(start + row + row / 2), _i);
    expect_integers(result, (int)ferry_array_size(expected), ferry_array_data(expected));
    munmap(pages, size);
}

TEST(chunks_hold_whole_cores)
{
    KEEP_LIMITS();
    FERRY_AUTO ferry_kernel *running = load_function("running", NULL);
    uint64_t seed = test_seed();
    for (int round = 0; round < 30; round++) {
        draw_limits(&seed);
        fy_ufunc_limits.chunk_bytes /= 32;
        const int64_t shape[] = {1 + below(&seed, 4), 1 + below(&seed, 20), 1 + below(&seed, 9)};
        FERRY_AUTO ferry_array *rows = draw_view(&seed, 3, shape, false);
        FERRY_AUTO ferry_array *starts = draw_view(&seed, 2, shape, true);
        if (ferry_array_dtype(rows) == ferry_int64)
            CK_OK(FERRY_REPLACE(rows, ferry_array_astype, rows, ferry_int16, FERRY_ORDER_K, NULL));
        FERRY_AUTO ferry_array *sums = draw_view(&seed, 3, shape, false);
        ferry_array *results[] = {sums, NULL};
        CK_OK(ferry_kernel_apply(running, FERRY_VALUES(rows, starts), NULL, 2, results));
        FERRY_AUTO ferry_array *totals = results[1];

        FERRY_AUTO ferry_array *items = stretch(rows, 3, shape);
        FERRY_AUTO ferry_array *so_far = stretch(starts, 2, shape);
        int64_t *item = ferry_array_data(items), *total = ferry_array_data(so_far);
        for (int64_t i = 0; i < ferry_array_size(items); i++)
            item[i] = total[i / shape[2]] += item[i];
        expect_integers(sums, (int)ferry_array_size(items), item);
        expect_integers(totals, (int)ferry_array_size(so_far), total);
    }
}

TEST_LOOP(a_reducer_takes_every_chunk_and_its_initial_value_once, PLACES)
{
    KEEP_LIMITS();
    fy_ufunc_limits.chunk_bytes = 40000;
    FERRY_AUTO ferry_kernel *total = load_function("total", "int64");
    const int64_t counts[] = {5000, 5001, 23457};
    for (int i = 0; i < 6; i++) {
        int64_t count = counts[i / 2], sum = 0;
        FERRY_AUTO ferry_array *vector =
            counting((place)_i, i % 2 ? ferry_int32 : ferry_int64, 1, 1, &count);
        CK_OK(ferry_kernel_reduce(total, FERRY_VALUES(vector, 7), NULL, FERRY_INTO(sum)));
        ck_assert_int_eq(sum, 7 + count * (count + 1) / 2);
    }
}

TEST_ALONE(host_arrays_may_be_larger_than_the_device_or_than_what_is_free_on_it)
{
    ck_assert_int_eq(setenv("FERRY_CPU_MEMORY", "1M", 1), 0);
    test_use_cpu_devices(1);
    const int64_t count = 140000;
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "float64, float64");
    FERRY_AUTO ferry_kernel *total = load_function("total", "int64");
    FERRY_AUTO ferry_array *vector = counting(PAGEABLE, ferry_int64, 1, 1, &count);
    FERRY_AUTO ferry_array *result = NULL;
    FERRY_AUTO ferry_memory *ballast = NULL;
    int64_t sum = 0;
    CK_OK(ferry_kernel_reduce(total, FERRY_VALUES(vector), NULL, FERRY_INTO(sum)));
    ck_assert_int_eq(sum, count * (count + 1) / 2);

    CK_OK(ferry_memalloc(NULL, 960 << 10, &ballast));
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(vector, 1), NULL, 1, &result));
    FERRY_AUTO ferry_array *expected = counting(PAGEABLE, ferry_int64, 0, 1, &count);
    expect_integers(result, (int)count, ferry_array_data(expected));
}

TEST_ALONE_LOOP(a_host_input_that_overlaps_its_result_may_be_larger_than_the_device, 2)
{
    ck_assert_int_eq(setenv("FERRY_CPU_MEMORY", "1M", 1), 0);
    test_use_cpu_devices(1);
    const int64_t count = 300000;
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int32, int32");
    FERRY_AUTO ferry_array *vector = counting(_i ? PINNED : PAGEABLE, ferry_int32, 5, 1, &count);
    FERRY_AUTO ferry_array *head = NULL, *tail = NULL;
    CK_OK(ferry_array_index(vector, ":-1", &head));
    CK_OK(ferry_array_index(vector, "1:", &tail));
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(tail, head), NULL, 1, &tail));
    const int32_t *values = ferry_array_data(vector);
    int64_t ones = 0;
    for (int64_t i = 1; i < count; i++)
        ones += values[i] == 1;
    ck_assert_int_eq(values[0], 5);
    ck_assert_int_eq(ones, count - 1);
}

TEST_ALONE(views_and_broadcasting_take_no_memory)
{
    ck_assert_int_eq(setenv("FERRY_CPU_MEMORY", "1M", 1), 0);
    test_use_cpu_devices(1);
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int32, int32");
    FERRY_AUTO ferry_array *matrix = counting(ON_DEVICE, ferry_int32, 0, FERRY_SHAPE(32, 32));
    FERRY_AUTO ferry_array *row = counting(ON_DEVICE, ferry_int32, 0, FERRY_SHAPE(32));
    FERRY_AUTO ferry_array *turned = NULL;
    FERRY_AUTO ferry_memory *ballast = NULL;
    CK_OK(ferry_array_index(matrix, "::-1, ::-1", &turned));
    size_t free_bytes = 0, all_bytes = 0;
    CK_OK(ferry_trim(NULL));
    CK_OK(ferry_get_memory_info(NULL, &free_bytes, &all_bytes));
    CK_OK(ferry_memalloc(NULL, free_bytes, &ballast));
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(turned, row), NULL, 1, &turned));
    int corner = 0;
    CK_OK(ferry_array_get(matrix, FERRY_AT(31, 0), NULL, FERRY_INTO(corner)));
    ck_assert_int_eq(corner, 31 * 32 - 31);
}

TEST(more_than_four_billion_elements)
{
    if (!test_on_real_gpu())
        test_skip("it needs a GPU");
    const int64_t side = 66000;
    size_t free_bytes = 0, all_bytes = 0;
    CK_OK(ferry_get_memory_info(NULL, &free_bytes, &all_bytes));
    if (free_bytes < (size_t)(side * side) * 3 / 2)
        test_skip("it needs 7 GB on the GPU");
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int8, int8");
    FERRY_AUTO ferry_kernel *total = load_function("total", "int64");
    FERRY_AUTO ferry_kernel *least = load_function("least.reduce", NULL);
    FERRY_AUTO ferry_array *row = counting(ON_DEVICE, ferry_int8, 0, FERRY_SHAPE(side));
    FERRY_AUTO ferry_array *column = counting(ON_DEVICE, ferry_int8, 0, FERRY_SHAPE(side, 1));
    FERRY_AUTO ferry_array *table = NULL;
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(row, column), NULL, 1, &table));
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(table, 1), NULL, 1, &table));
    int64_t expected = 0, got = 0;
    for (int64_t distance = 1 - side; distance < side; distance++)
        expected += (int8_t)(distance - 1) * (side - llabs(distance));
    CK_OK(FERRY_REPLACE(table, ferry_array_reshape, table, FERRY_SHAPE(-1), 0));
    CK_OK(ferry_kernel_reduce(total, FERRY_VALUES(table), NULL, FERRY_INTO(got)));
    ck_assert_int_eq(got, expected);

    CK_OK(FERRY_REPLACE(table, ferry_array_view, table, ferry_uint8));
    CK_OK(ferry_array_fill(table, FERRY_VALUE(9), NULL));
    CK_OK(ferry_array_set(table, FERRY_AT(-2), FERRY_VALUE(4), NULL));
    CK_OK(ferry_kernel_reduce(least, FERRY_VALUES(table), NULL, FERRY_INTO(got)));
    ck_assert_int_eq(got, 4);
}
