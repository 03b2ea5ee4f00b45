#include "base/arithmetic.h"
#include "tests/array/support.h"

static ferry_array *device_counting(int ndim, const int64_t *shape)
{
    return uploaded(counting(ferry_int64, ndim, shape));
}

static ferry_array *in_f_order(const ferry_array *array)
{
    return ARRAY(ferry_array_copy, array, FERRY_ORDER_F, NULL);
}

static const struct {
    const char *index, *layout, *text;
} indices[] = {
    {"1", "(4,) (8,)", "[4, 5, 6, 7]"},
    {"-1, -2", "() ()", "10"},
    {":, 1", "(3,) (32,)", "[1, 5, 9]"},
    {"1:, 2:", "(2, 2) (32, 8)", "[[6, 7], [10, 11]]"},
    {"::2, ::-3", "(2, 2) (64, -24)", "[[3, 0], [11, 8]]"},
    {"0, -3:-1", "(2,) (8,)", "[1, 2]"},
    {"0, -99:99", "(4,) (8,)", "[0, 1, 2, 3]"},
    {"0, 99:-99:-2", "(2,) (-16,)", "[3, 1]"},
    {"0, None:None:None", "(4,) (8,)", "[0, 1, 2, 3]"},
    {"0, ::99999999999999999999", "(1,) (8,)", "[0]"},
    {"2:1", "(0, 4) (32, 8)", "[]"},
    {":, 1:2:-1", "(3, 0) (32, 8)", "[]"},
    {"None, ..., 3, None,", "(1, 3, 1) (0, 32, 0)", "[[[3], [7], [11]]]"},
    {"2, ..., 0", "() ()", "8"},
    {"()", "(3, 4) (32, 8)", "[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]"},
};

KEEPING_TEST(indices_select_what_numpy_selects)
{
    ferry_array *grid = device_counting(FERRY_SHAPE(3, 4));
    for (size_t i = 0; i < FY_COUNT(indices); i++) {
        CK_LAYOUT(sliced(grid, indices[i].index), indices[i].layout);
        CK_TEXT(sliced(grid, indices[i].index), indices[i].text);
    }
}

KEEPING_TEST(keys_say_what_text_says)
{
    ferry_array *cube = device_counting(FERRY_SHAPE(2, 3, 4));
    ferry_array *view = ARRAY(ferry_array_getitem, cube,
                              FERRY_KEY(FERRY_INDEX(-1), FERRY_NEWAXIS, FERRY_RANGE(1, FERRY_NONE),
                                        FERRY_ELLIPSIS, FERRY_STEP(-2)));
    CK_LAYOUT(view, "(1, 2, 2) (0, 32, -16)");
    CK_TEXT(view, "[[[19, 17], [23, 21]]]");
}

KEEPING_TEST(bad_indices_are_refused)
{
    ferry_array *grid = device_counting(FERRY_SHAPE(3, 4)), *out = NULL;
    CK_FAILS(ferry_array_index(grid, "3", &out), FERRY_INDEX_ERROR, "3 is out of range for axis 0");
    CK_FAILS(ferry_array_index(grid, ":, -5", &out), FERRY_INDEX_ERROR, "of length 4");
    CK_FAILS(ferry_array_index(grid, "-99999999999999999999", &out), FERRY_INDEX_ERROR, "range");
    CK_FAILS(ferry_array_index(grid, "0, 0, 0", &out), FERRY_INDEX_ERROR, "too many");
    CK_FAILS(ferry_array_index(grid, "..., ...", &out), FERRY_INDEX_ERROR, "one ellipsis");
    CK_FAILS(ferry_array_index(grid, "::0", &out), FERRY_VALUE_ERROR, "step of 0");
    CK_FAILS(ferry_array_index(grid, "1,,2", &out), FERRY_VALUE_ERROR, "byte 2");
    CK_FAILS(ferry_array_index(grid, "1.5", &out), FERRY_VALUE_ERROR, ".5");
    CK_FAILS(ferry_array_index(grid, "1:2:3:4", &out), FERRY_VALUE_ERROR, ":4");
    CK_FAILS(ferry_array_index(grid, NULL, &out), FERRY_TYPE_ERROR, "expression");
    CK_FAILS(ferry_array_getitem(grid, FERRY_KEY({0}), &out), FERRY_TYPE_ERROR, "unknown tag");
    char many[FERRY_MAX_NDIM * 15 + 1], *end = many;
    for (int i = 1; i <= 3 * FERRY_MAX_NDIM; i++) {
        end = stpcpy(end, "None,");
        if (i > FERRY_MAX_NDIM - 2)
            CK_FAILS(ferry_array_index(grid, many, &out), FERRY_INDEX_ERROR, "32 axes");
    }
    ck_assert_ptr_null(out);
}

KEEPING_TEST(a_reversed_view_can_be_indexed_again)
{
    ferry_array *reversed = sliced(device_counting(FERRY_SHAPE(4)), "::-1");
    CK_LAYOUT(reversed, "(4,) (-8,)");
    ck_assert_uint_eq(ferry_array_offset(reversed), 24);
    CK_TEXT(reversed, "[3, 2, 1, 0]");
    CK_TEXT(sliced(reversed, "0"), "3");
    CK_TEXT(sliced(reversed, "2:5"), "[1, 0]");
    CK_TEXT(sliced(reversed, "::-1"), "[0, 1, 2, 3]");
}

KEEPING_TEST(an_integer_index_keeps_the_strides_of_f_order)
{
    ferry_array *plane = sliced(in_f_order(device_counting(FERRY_SHAPE(2, 3, 2))), ":, :, 1");
    CK_LAYOUT(plane, "(2, 3) (8, 16)");
    CK_TEXT(plane, "[[1, 3, 5], [7, 9, 11]]");
}

KEEPING_TEST(a_broadcast_axis_is_sliced_like_any_other)
{
    ferry_array *rows = ARRAY(ferry_array_broadcast_to, device_counting(FERRY_SHAPE(2)),
                              FERRY_SHAPE(4, 2)),
                *out;
    ck_assert_uint_eq(ferry_array_flags(rows), FERRY_READ_ONLY | FERRY_ALIGNED);
    CK_LAYOUT(sliced(rows, "1:"), "(3, 2) (0, 8)");
    CK_FAILS(ferry_array_index(rows, "99", &out), FERRY_INDEX_ERROR, "99");
    CK_FAILS(ferry_array_broadcast_to(rows, FERRY_SHAPE(4, 3), &out), FERRY_VALUE_ERROR,
             "(4, 2) to (4, 3)");
    CK_FAILS(ferry_array_broadcast_to(rows, FERRY_SHAPE(2), &out), FERRY_VALUE_ERROR, "(2,)");
}

static unsigned contiguity(const ferry_array *array)
{
    return ferry_array_flags(array) & (FERRY_C_CONTIGUOUS | FERRY_F_CONTIGUOUS);
}

KEEPING_TEST_LOOP(contiguity_follows_the_order_at_any_rank, 3)
{
    ferry_array *array = device_counting(_i + 2, (const int64_t[]){2, 3, 4, 5});
    ck_assert_uint_eq(contiguity(array), FERRY_C_CONTIGUOUS);
    ck_assert_uint_eq(contiguity(in_f_order(array)), FERRY_F_CONTIGUOUS);
    ck_assert_uint_eq(contiguity(transposed(array)), FERRY_F_CONTIGUOUS);
    ck_assert_uint_eq(contiguity(sliced(array, "..., 1:")), 0);
    ck_assert(contiguity(sliced(array, "1:")) & FERRY_C_CONTIGUOUS);
    ck_assert(contiguity(sliced(in_f_order(array), "..., 1:")) & FERRY_F_CONTIGUOUS);
}

KEEPING_TEST(axes_of_length_1_do_not_spoil_contiguity)
{
    ferry_array *row = sliced(device_counting(FERRY_SHAPE(3)), "None, :");
    ck_assert_uint_eq(contiguity(row), FERRY_C_CONTIGUOUS | FERRY_F_CONTIGUOUS);
    CK_LAYOUT(ARRAY(ferry_array_ravel, row, 0), "(3,) (8,)");
}

KEEPING_TEST(a_transpose_is_a_view_at_any_rank)
{
    ferry_array *cube = device_counting(FERRY_SHAPE(2, 3, 4)), *out;
    CK_LAYOUT(ARRAY(ferry_array_transpose, cube, FERRY_AXES(-1, 0, 1)), "(4, 2, 3) (8, 96, 32)");
    CK_LAYOUT(ARRAY(ferry_array_transpose, cube, FERRY_AXES(0, 1, 2)), "(2, 3, 4) (96, 32, 8)");
    CK_LAYOUT(transposed(sliced(cube, "0, 0")), "(4,) (8,)");
    CK_OK(ferry_array_set(transposed(cube), FERRY_AT(3, 0, 0), FERRY_VALUE(-1), NULL));
    CK_TEXT(sliced(cube, "0, 0"), "[0, 1, 2, -1]");
    CK_FAILS(ferry_array_transpose(cube, FERRY_AXES(0, 1), &out), FERRY_VALUE_ERROR, "3 axes");
    CK_FAILS(ferry_array_transpose(cube, FERRY_AXES(0, 2, -1), &out), FERRY_VALUE_ERROR,
             "repeated");
    CK_FAILS(ferry_array_transpose(cube, FERRY_AXES(0, 1, 3), &out), FERRY_VALUE_ERROR, "axis 3");
}

KEEPING_TEST(a_reshape_across_orders_needs_a_copy)
{
    ferry_array *c = device_counting(FERRY_SHAPE(2, 3)), *f = in_f_order(c), *out;
    CK_FAILS(ferry_array_reshape(f, FERRY_SHAPE(6), 0, &out), FERRY_NOT_IMPLEMENTED_ERROR,
             "needs a copy");
    CK_TEXT(ARRAY(ferry_array_reshape, f, FERRY_SHAPE(6), FERRY_ALLOW_COPY), "[0, 1, 2, 3, 4, 5]");
    CK_TEXT(ARRAY(ferry_array_reshape, f, FERRY_SHAPE(-1), FERRY_ORDER_A), "[0, 3, 1, 4, 2, 5]");
    CK_TEXT(ARRAY(ferry_array_reshape, c, FERRY_SHAPE(3, 2), FERRY_ORDER_F | FERRY_ALLOW_COPY),
            "[[0, 4], [3, 2], [1, 5]]");
}

KEEPING_TEST(a_reshape_of_a_strided_view_is_a_view_where_it_can_be)
{
    ferry_array *even = sliced(device_counting(FERRY_SHAPE(4, 6)), ":, ::2"), *out;
    ferry_array *view = ARRAY(ferry_array_reshape, even, FERRY_SHAPE(2, -1), FERRY_ALLOW_COPY);
    CK_LAYOUT(view, "(2, 6) (96, 16)");
    ck_assert_ptr_eq(ferry_array_memory(view), ferry_array_memory(even));
    CK_FAILS(ferry_array_reshape(even, FERRY_SHAPE(5, -1), 0, &out), FERRY_VALUE_ERROR,
             "12 elements");
    CK_FAILS(ferry_array_reshape(even, FERRY_SHAPE(-1, -1), 0, &out), FERRY_VALUE_ERROR, "unknown");
    CK_FAILS(ferry_array_reshape(even, FERRY_SHAPE(0, -1), 0, &out), FERRY_VALUE_ERROR, "(0, -1)");
    CK_FAILS(ferry_array_reshape(even, FERRY_SHAPE(-3, -4), 0, &out), FERRY_VALUE_ERROR,
             "negative");
}

KEEPING_TEST(ravel_is_a_view_only_in_the_order_of_the_array)
{
    ferry_array *c = device_counting(FERRY_SHAPE(2, 3)), *f = in_f_order(c), *out;
    CK_TEXT(ARRAY(ferry_array_ravel, c, FERRY_ORDER_A), "[0, 1, 2, 3, 4, 5]");
    CK_TEXT(ARRAY(ferry_array_ravel, f, FERRY_ORDER_F), "[0, 3, 1, 4, 2, 5]");
    CK_FAILS(ferry_array_ravel(f, 0, &out), FERRY_NOT_IMPLEMENTED_ERROR, "copy");
    CK_FAILS(ferry_array_ravel(sliced(c, "0, ::2"), 0, &out), FERRY_NOT_IMPLEMENTED_ERROR, "copy");
    CK_FAILS(ferry_array_ravel(c, FERRY_ORDER_K, &out), FERRY_VALUE_ERROR, "not K");
    CK_TEXT(ARRAY(ferry_array_ravel, sliced(c, ":, ::2"), FERRY_ALLOW_COPY), "[0, 2, 3, 5]");
    CK_TEXT(ARRAY(ferry_array_ravel, sliced(f, ":, ::2"), FERRY_ORDER_F | FERRY_ALLOW_COPY),
            "[0, 3, 2, 5]");
}

KEEPING_TEST(squeeze_drops_all_or_the_named_axes)
{
    ferry_array *array = device_counting(FERRY_SHAPE(1, 3, 1)), *out;
    CK_LAYOUT(ARRAY(ferry_array_squeeze, array, 0, NULL), "(3,) (8,)");
    CK_LAYOUT(ARRAY(ferry_array_squeeze, array, FERRY_AXES(-1)), "(1, 3) (24, 8)");
    CK_FAILS(ferry_array_squeeze(array, FERRY_AXES(1), &out), FERRY_VALUE_ERROR, "length 1");
}

KEEPING_TEST(split_gives_pieces_of_a_length)
{
    ferry_array *array = device_counting(FERRY_SHAPE(5)), *out;
    CK_OK(ferry_copy_to_device(ARRAY(ferry_array_split, array, 2, 1),
                               ARRAY(ferry_array_split, array, 2, 0), NULL));
    CK_TEXT(array, "[0, 1, 0, 1, 4]");
    CK_TEXT(ARRAY(ferry_array_split, array, 2, -1), "[4]");
    CK_LAYOUT(ARRAY(ferry_array_split, array, INT64_MAX, 0), "(5,) (8,)");
    CK_FAILS(ferry_array_split(array, 2, 3, &out), FERRY_INDEX_ERROR, "among 3");
    CK_FAILS(ferry_array_split(array, 0, 0, &out), FERRY_VALUE_ERROR, "length 0");
}

KEEPING_TEST(another_item_size_needs_only_a_dense_last_axis)
{
    ferry_array *grid = uploaded(counting(ferry_int16, FERRY_SHAPE(3, 4))), *out;
    CK_LAYOUT(ARRAY(ferry_array_view, sliced(grid, ":, ::2"), ferry_uint16), "(3, 2) (8, 4)");
    CK_TEXT(ARRAY(ferry_array_view, sliced(grid, "::2, 2:"), ferry_int32), "[[196610], [720906]]");
    CK_TEXT(ARRAY(ferry_array_view, sliced(grid, "1, :2"), ferry_int8), "[4, 0, 5, 0]");
    CK_FAILS(ferry_array_view(sliced(grid, ":, ::2"), ferry_int32, &out), FERRY_VALUE_ERROR,
             "contiguous");
    CK_FAILS(ferry_array_view(sliced(grid, ":, 1:"), ferry_int32, &out), FERRY_VALUE_ERROR,
             "6 bytes");
    CK_FAILS(ferry_array_view(sliced(grid, "0, 0"), ferry_int8, &out), FERRY_VALUE_ERROR, "0-d");
}

KEEPING_TEST(a_view_costs_the_same_whatever_it_spans)
{
    const int64_t side = INT64_C(1) << 29;
    ferry_array *vast = ARRAY(ferry_array_broadcast_to, device_counting(FERRY_SHAPE(2)),
                              FERRY_SHAPE(side, side, 2));
    CK_TEXT(sliced(sliced(vast, "::3, 1::2"), "-1, -2:"), "[[0, 1], [0, 1]]");
}

KEEPING_TEST(a_view_keeps_its_memory_and_inherits_read_only)
{
    ferry_array *whole, *out;
    CK_OK(ferry_to_device(counting(ferry_int8, FERRY_SHAPE(4)), NULL, &whole));
    ferry_array *tail = sliced(ARRAY(ferry_array_read_only, whole), "2:");
    ferry_release(whole);
    CK_OK(ferry_to_device(ARRAY(ferry_zeros, FERRY_SHAPE(4), ferry_int8), NULL, &out));
    keep(out);
    CK_TEXT(tail, "[2, 3]");
    CK_FAILS(ferry_array_fill(tail, FERRY_VALUE(0), NULL), FERRY_VALUE_ERROR, "read-only");
}
