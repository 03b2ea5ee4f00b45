/* Small arrays, indexed and assigned in every way, against arithmetic on their positions. */
#include "base/arithmetic.h"
#include "tests/array/support.h"

#define COUNTING(...) counting(ferry_int64, FERRY_SHAPE(__VA_ARGS__))

static const unsigned orders[] = {FERRY_ORDER_C, FERRY_ORDER_F};
static const int64_t lengths[] = {4, 3, 5};

static ferry_array *on_device_in(unsigned order, const ferry_array *host)
{
    return ARRAY(ferry_array_copy, uploaded(host), order, NULL);
}

static void expect_values(const ferry_array *array, const int64_t *expected, int64_t count)
{
    int64_t found[60];
    ck_assert_int_eq(ferry_array_size(array), count);
    CK_OK(ferry_download(array, found, (size_t)count * sizeof *found, NULL));
    for (int64_t i = 0; i < count; i++)
        ck_assert_int_eq(found[i], expected[i]);
}

KEEPING_TEST_LOOP(every_element_is_read_at_any_rank_and_step, 6)
{
    int ndim = 1 + _i / 2;
    int64_t step = 1 + _i % 2, value = -1, at[3];
    const ferry_key keys[] = {FERRY_STEP(step), FERRY_STEP(step), FERRY_STEP(step)};
    ferry_array *whole = uploaded(counting(ferry_int64, ndim, lengths));
    ferry_array *view = ARRAY(ferry_array_getitem, whole, ndim, keys);
    const int64_t *shape = ferry_array_shape(view);
    for (int64_t n = 0; n < ferry_array_size(view); n++) {
        int64_t rest = n, expected = 0;
        for (int axis = 0; axis < ndim; axis++) {
            at[axis] = rest % shape[axis];
            rest /= shape[axis];
            expected = expected * lengths[axis] + at[axis] * step;
        }
        CK_OK(ferry_array_get(view, ndim, at, NULL, FERRY_INTO(value)));
        ck_assert_int_eq(value, expected);
    }
    at[ndim - 1]++;
    CK_FAILS(ferry_array_get(view, ndim, at, NULL, FERRY_INTO(value)), FERRY_INDEX_ERROR, "range");
}

/* The positions of `start:stop:step`, found by walking and not by clamping. */
static int64_t positions(int64_t length, int64_t start, int64_t stop, int64_t step, int64_t *out)
{
    start += start < 0 ? length : 0;
    stop += stop < 0 ? length : 0;
    int64_t count = 0, passed = 0;
    for (int64_t i = start; step > 0 ? i < stop : i > stop; i += step > 0 ? 1 : -1)
        if (i >= 0 && i < length && passed++ % step == 0)
            out[count++] = i;
    return count;
}

KEEPING_TEST_LOOP(every_short_slice_selects_what_python_selects, 4)
{
    const int64_t step = (const int64_t[]){1, 2, -1, -3}[_i];
    ferry_array *row = uploaded(COUNTING(4));
    for (int64_t start = -6; start <= 6; start++) {
        for (int64_t stop = -6; stop <= 6; stop++) {
            FERRY_AUTO ferry_array *view = NULL;
            int64_t expected[4];
            CK_OK(ferry_array_getitem(row, FERRY_KEY(FERRY_SLICE(start, stop, step)), &view));
            expect_values(view, expected, positions(4, start, stop, step, expected));
        }
    }
}

KEEPING_TEST(slices_of_two_axes_are_independent)
{
    static const int64_t bounds[] = {-5, -2, 0, 1, 3};
    ferry_array *grid = uploaded(COUNTING(4, 3));
    for (int n = 0; n < 5 * 5 * 5 * 5; n++) {
        int64_t top = bounds[n % 5], bottom = bounds[n / 5 % 5];
        int64_t left = bounds[n / 25 % 5], right = bounds[n / 125];
        int64_t rows[4], columns[3], expected[12];
        int64_t height = positions(4, top, bottom, 1, rows);
        int64_t width = positions(3, left, right, 1, columns);
        for (int64_t i = 0; i < height * width; i++)
            expected[i] = 3 * rows[i / width] + columns[i % width];
        FERRY_AUTO ferry_array *view = NULL;
        CK_OK(ferry_array_getitem(
            grid, FERRY_KEY(FERRY_RANGE(top, bottom), FERRY_RANGE(left, right)), &view));
        ck_assert_int_eq(ferry_array_shape(view)[0], height);
        ck_assert_int_eq(ferry_array_shape(view)[1], width);
        expect_values(view, expected, height * width);
    }
}

KEEPING_TEST_LOOP(any_axes_can_be_fixed_in_either_order, 2)
{
    ferry_array *cube = on_device_in(orders[_i], COUNTING(4, 3, 5));
    for (int n = 0; n < 5 * 4 * 6; n++) {
        const int64_t fixed[] = {n % 5 - 1, n / 5 % 4 - 1, n / 20 - 1}; /* -1 keeps the axis */
        ferry_key keys[3];
        for (int axis = 0; axis < 3; axis++)
            keys[axis] =
                fixed[axis] < 0 ? (ferry_key)FERRY_ALL : (ferry_key)FERRY_INDEX(fixed[axis]);
        int64_t expected[60], count = 0;
        for (int64_t i = 0; i < 60; i++)
            if ((fixed[0] < 0 || fixed[0] == i / 15) && (fixed[1] < 0 || fixed[1] == i / 5 % 3) &&
                (fixed[2] < 0 || fixed[2] == i % 5))
                expected[count++] = i;
        FERRY_AUTO ferry_array *view = NULL;
        CK_OK(ferry_array_getitem(cube, 3, keys, &view));
        expect_values(view, expected, count);
    }
}

/* Each selects from a 2 x 2 x 3 array of zeros, and from [[1, 2, 3], [4, 5, 6]]. */
static const struct {
    const char *target, *source;
    int64_t expected[12];
} assignments[] = {
    {"1, 0, 2", "1, 1", {0, 0, 0, 0, 0, 0, 0, 0, 5, 0, 0, 0}},
    {"1", "0, 1", {0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 2}},
    {":, 1", "0, 2", {0, 0, 0, 3, 3, 3, 0, 0, 0, 3, 3, 3}},
    {"0, :, 1", ":, 2", {0, 3, 0, 0, 6, 0, 0, 0, 0, 0, 0, 0}},
    {"0, 1", "1", {0, 0, 0, 4, 5, 6, 0, 0, 0, 0, 0, 0}},
    {"1", ":", {0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6}},
    {":, 0, 1:", ":, :2", {0, 1, 2, 0, 0, 0, 0, 4, 5, 0, 0, 0}},
    {":", ":", {1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6}},
    {"..., ::2", ":, :1", {1, 0, 1, 4, 0, 4, 1, 0, 1, 4, 0, 4}},
    {"-1, -1, -1", "0, 0", {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}},
};

KEEPING_TEST_LOOP(assignment_writes_its_selection_and_nothing_else, MEMORY_KINDS)
{
    ferry_array *values = placed(
        ARRAY(ferry_array_reshape, ARRAY(ferry_arange, 1, 7, 1, ferry_int64), FERRY_SHAPE(2, 3), 0),
        _i);
    ferry_array *cube = uploaded(COUNTING(2, 2, 3));
    for (size_t i = 0; i < FY_COUNT(assignments); i++) {
        CK_OK(ferry_array_fill(cube, FERRY_VALUE(0), NULL));
        CK_OK(ferry_array_assign(sliced(cube, assignments[i].target),
                                 sliced(values, assignments[i].source), NULL));
        expect_values(cube, assignments[i].expected, 12);
    }
}

static void expect_equal(const ferry_array *a, const ferry_array *b)
{
    bool equal = false;
    CK_OK(ferry_array_equal(a, b, &equal));
    ck_assert_msg(equal, "%s differs", text_of(a));
}

KEEPING_TEST_LOOP(a_dense_array_ravels_in_place_in_its_own_order, 6)
{
    unsigned order = orders[_i % 2];
    ferry_array *host = counting(ferry_int64, 1 + _i / 2, lengths);
    ferry_array *array = on_device_in(order, order == FERRY_ORDER_F ? transposed(host) : host);
    ferry_array *flat = ARRAY(ferry_array_ravel, array, order);
    ck_assert_ptr_eq(ferry_array_memory(flat), ferry_array_memory(array));
    expect_equal(flat, COUNTING(ferry_array_size(host)));
    expect_equal(ARRAY(ferry_array_ravel, array, FERRY_ORDER_A), flat);
}

KEEPING_TEST_LOOP(a_strided_array_ravels_only_into_a_copy, 2)
{
    ferry_array *grid = on_device_in(orders[_i], COUNTING(3, 3)), *out = NULL;
    ferry_array *corners = sliced(grid, "::2, ::2");
    CK_FAILS(ferry_array_ravel(corners, orders[_i], &out), FERRY_NOT_IMPLEMENTED_ERROR, "copy");
    CK_FAILS(ferry_array_ravel(sliced(corners, "0"), orders[_i], &out), FERRY_NOT_IMPLEMENTED_ERROR,
             "copy");
    CK_TEXT(ARRAY(ferry_array_ravel, corners, orders[_i] | FERRY_ALLOW_COPY),
            _i ? "[0, 6, 2, 8]" : "[0, 2, 6, 8]");
}

KEEPING_TEST_LOOP(a_dense_array_reshapes_in_place_in_its_own_order, 2)
{
    ferry_array *row = uploaded(COUNTING(6));
    ferry_array *grid = ARRAY(ferry_array_reshape, row, FERRY_SHAPE(2, 3), orders[_i]);
    ck_assert_ptr_eq(ferry_array_memory(grid), ferry_array_memory(row));
    CK_TEXT(grid, _i ? "[[0, 2, 4], [1, 3, 5]]" : "[[0, 1, 2], [3, 4, 5]]");
    expect_equal(ARRAY(ferry_array_reshape, grid, FERRY_SHAPE(6), orders[_i]), row);
}

/* Ranks 0 to 3, in both orders. */
KEEPING_TEST_LOOP(a_dense_array_spans_exactly_its_bytes, 8)
{
    ferry_array *host = ARRAY(ferry_host_array, _i / 2, lengths, ferry_int16, NULL, orders[_i % 2]);
    for (int turned = 0; turned < 2; turned++, host = transposed(host)) {
        ck_assert_uint_eq(ferry_array_alloc_size(host), ferry_array_nbytes(host));
        ferry_array *like = ARRAY(ferry_device_array_like, host, NULL);
        ck_assert_uint_eq(ferry_memory_size(ferry_array_memory(like)), ferry_array_nbytes(host));
        for (int axis = 0; axis < _i / 2; axis++)
            ck_assert_int_eq(ferry_array_strides(like)[axis], ferry_array_strides(host)[axis]);
    }
}

KEEPING_TEST_LOOP(a_single_row_or_column_is_dense_in_both_orders, 4)
{
    const int64_t shape[] = {_i % 2 ? 1 : 4, _i % 2 ? 4 : 1};
    ferry_array *array =
        uploaded(ARRAY(ferry_host_array, 2, shape, ferry_int8, NULL, orders[_i / 2]));
    ck_assert(ferry_array_is_c_contiguous(array) && ferry_array_is_f_contiguous(array));
}

KEEPING_TEST_LOOP(an_upload_has_its_source_s_dtype_and_shape_and_values_of_its_own, 3)
{
    ferry_array *host = counting(ferry_uint16, 1 + _i, lengths), *device = uploaded(host);
    ck_assert_ptr_eq(ferry_array_dtype(device), ferry_uint16);
    ck_assert_int_eq(ferry_array_ndim(device), 1 + _i);
    ck_assert_mem_eq(ferry_array_shape(device), lengths, (size_t)(1 + _i) * sizeof *lengths);
    CK_OK(ferry_array_fill(host, FERRY_VALUE(0), NULL));
    CK_OK(ferry_copy_to_host(device, host, NULL));
    expect_equal(host, counting(ferry_uint16, 1 + _i, lengths));
}

/* From the host and from the device, into a whole array and into every other plane of one. */
KEEPING_TEST_LOOP(copies_keep_indices_between_any_two_orders, 16)
{
    ferry_array *source = ARRAY(ferry_array_copy, COUNTING(2, 3, 5), orders[_i % 2], NULL);
    ferry_array *block = on_device_in(
        orders[_i / 2 % 2], ARRAY(ferry_zeros, FERRY_SHAPE(_i < 8 ? 2 : 4, 3, 5), ferry_int64));
    ferry_array *target = sliced(block, _i < 8 ? ":" : "::2");
    CK_OK(ferry_copy_to_device(target, _i / 4 % 2 ? uploaded(source) : source, NULL));
    expect_equal(target, source);
    ferry_array *row = uploaded(COUNTING(5));
    CK_OK(ferry_copy_to_device(row, sliced(source, "1, 2"), NULL));
    CK_TEXT(row, "[25, 26, 27, 28, 29]");
}
