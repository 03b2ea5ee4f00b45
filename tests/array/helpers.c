/* zeros, arange, comparing and showing arrays; and Numba's own checks. */
#include <math.h>
#include <stdlib.h>

#include "tests/array/support.h"

#define DOUBLES(...) ARRAY(ferry_upload, FERRY_C_ARRAY(((const double[]){__VA_ARGS__})), NULL)

static bool close_to(const ferry_array *a, const ferry_array *b, double rtol, double atol)
{
    bool verdict;
    CK_OK(ferry_allclose(a, b, rtol, atol, &verdict));
    return verdict;
}

static bool equal(const ferry_array *a, const ferry_array *b)
{
    bool verdict;
    CK_OK(ferry_array_equal(a, b, &verdict));
    return verdict;
}

static ferry_array *scalar(const char *spec, ferry_value value)
{
    ferry_array *array = ARRAY(ferry_zeros, 0, NULL, parsed(spec));
    CK_OK(ferry_array_fill(array, value, NULL));
    return array;
}

KEEPING_TEST(arange_stops_short_of_its_end)
{
    CK_TEXT(ARRAY(ferry_arange, 0, 1, 0.25, ferry_float16), "[0.0, 0.25, 0.5, 0.75]");
    CK_TEXT(ARRAY(ferry_arange, 5, 0, -2, ferry_uint8), "[5, 3, 1]");
    CK_TEXT(ARRAY(ferry_arange, 5, 0, 1, ferry_uint8), "[]");
    ferry_array *out;
    CK_FAILS(ferry_arange(0, 1, 0, ferry_int8, &out), FERRY_VALUE_ERROR, "steps of 0");
    CK_FAILS(ferry_arange(0, 1e300, 1, ferry_int8, &out), FERRY_VALUE_ERROR, "1e+300");
    CK_FAILS(ferry_arange(0, 1, 1, ferry_char, &out), FERRY_TYPE_ERROR, "S1");
}

KEEPING_TEST(allclose_measures_against_its_second_array)
{
    ck_assert(close_to(DOUBLES(9, INFINITY), DOUBLES(10, INFINITY), 0.1, 0));
    ck_assert(!close_to(DOUBLES(10), DOUBLES(9), 0.1, 0));
    ck_assert(!close_to(DOUBLES(NAN), DOUBLES(NAN), 1, 1));
    ck_assert(!close_to(DOUBLES(1), DOUBLES(INFINITY), 1, 1));
    ck_assert(close_to(counting(ferry_int8, FERRY_SHAPE(2, 1)), DOUBLES(0.4, 0.6), 0, 0.6));
    ferry_array *point = scalar("c8", ferry_value_complex(3, -4));
    ck_assert(close_to(point, DOUBLES(0), 0, 5.000001) &&
              !close_to(point, DOUBLES(0), 0, 4.999999));
    bool verdict;
    CK_FAILS(ferry_allclose(DOUBLES(1, 2), DOUBLES(1, 2, 3), 0, 0, &verdict), FERRY_VALUE_ERROR,
             "(2,) and (3,)");
    CK_FAILS(ferry_allclose(point, scalar("S1", FERRY_VALUE("a")), 0, 0, &verdict),
             FERRY_TYPE_ERROR, "S1");
}

KEEPING_TEST(array_equal_compares_values_and_not_bytes)
{
    ck_assert(equal(DOUBLES(-0.0, 1), counting(ferry_uint8, FERRY_SHAPE(2))));
    ck_assert(!equal(DOUBLES(0, 1), counting(ferry_uint8, FERRY_SHAPE(1, 2))));
    ck_assert(!equal(DOUBLES(NAN), DOUBLES(NAN)));
    ck_assert(!equal(scalar("i8", FERRY_VALUE(-1)), scalar("u8", FERRY_VALUE(UINT64_MAX))));
    ck_assert(
        !equal(scalar("i8", FERRY_VALUE(INT64_MAX)), scalar("u8", FERRY_VALUE(INT64_MAX - 1))));
    const char *padded = "[('a', 'u1'), ('', 'V1'), ('b', 'i2')]";
    ferry_array *record = scalar(padded, FERRY_VALUE(1));
    ((char *)ferry_array_data(record))[1] = 9;
    ck_assert(equal(record, scalar(padded, FERRY_VALUE(1))));
    ((char *)ferry_array_data(record))[3] = 9;
    ck_assert(!equal(record, scalar(padded, FERRY_VALUE(1))));
}

KEEPING_TEST(a_comparison_reaches_the_last_piece_of_a_large_array)
{
    ferry_array *host = counting(ferry_int64, FERRY_SHAPE(2, 2100, 1000)), *device = uploaded(host);
    ck_assert(equal(sliced(host, ":, ::-1"), sliced(device, ":, ::-1")));
    CK_OK(ferry_array_set(device, FERRY_AT(-1, 0, -1), FERRY_VALUE(0), NULL));
    ck_assert(!equal(sliced(host, ":, ::-1"), sliced(device, ":, ::-1")));
}

KEEPING_TEST(floats_are_shown_with_the_fewest_digits_that_read_back)
{
    CK_TEXT(DOUBLES(100, 0.1, 1.0 / 3, -0.0, 1e16, 2.5e-5, NAN, -INFINITY),
            "[100.0, 0.1, 0.3333333333333333, -0.0, 1e+16, 2.5e-05, nan, -inf]");
}

KEEPING_TEST(a_large_array_is_shown_by_its_edges)
{
    CK_TEXT(uploaded(counting(ferry_int32, FERRY_SHAPE(2, 501))),
            "[[0, 1, 2, ..., 498, 499, 500], [501, 502, 503, ..., 999, 1000, 1001]]");
}

KEEPING_TEST(text_is_cut_like_snprintf_and_printed_whole)
{
    const char *expected = "[[[0],\n  [1]],\n\n [[2],\n  [3]]]\n";
    ferry_array *cube = counting(ferry_int8, FERRY_SHAPE(2, 2, 1));
    char cut[5], *printed;
    size_t length, printed_length;
    CK_OK(ferry_array_format(cube, cut, sizeof cut, &length));
    ck_assert_str_eq(cut, "[[[0");
    ck_assert_uint_eq(length, strlen(expected) - 1);
    FILE *file = open_memstream(&printed, &printed_length);
    CK_OK(ferry_array_print(cube, file));
    fclose(file);
    ck_assert_str_eq(printed, expected);
    free(printed);
}

KEEPING_TEST(numba_looks_at_the_core_of_a_broadcast_array)
{
    ferry_array *grid = uploaded(counting(ferry_int32, FERRY_SHAPE(2, 3)));
    ferry_array *wide =
        ARRAY(ferry_array_broadcast_to, sliced(grid, ":, None"), FERRY_SHAPE(5, 2, 4, 3));
    CK_LAYOUT(ARRAY(ferry_array_core, wide), "(2, 3) (12, 4)");
    CK_LAYOUT(ARRAY(ferry_array_core, sliced(wide, ":, 0, :, 0")), "() ()");
    CK_LAYOUT(ARRAY(ferry_array_core, sliced(wide, ":0, 0, 0")), "(0, 3) (0, 4)");
    CK_OK(ferry_sentry_contiguous(wide));
    CK_OK(ferry_sentry_contiguous(transposed(wide)));
    CK_FAILS(ferry_sentry_contiguous(sliced(grid, ":, ::2")), FERRY_VALUE_ERROR, "(12, 8)");
    CK_FAILS(ferry_sentry_contiguous(sliced(grid, "::-1")), FERRY_VALUE_ERROR, "not contiguous");
    CK_FAILS(ferry_sentry_contiguous(NULL), FERRY_TYPE_ERROR, "an array");
    ck_assert(ferry_is_contiguous(wide) && !ferry_array_is_c_contiguous(wide));
    ck_assert(!ferry_is_contiguous(transposed(grid)) && !ferry_is_contiguous(NULL));
}

KEEPING_TEST(numba_checks_dtypes_then_shapes_then_strides)
{
    ferry_array *square = counting(ferry_int32, FERRY_SHAPE(2, 2));
    CK_OK(ferry_check_array_compatibility(uploaded(square), sliced(square, ":, None")));
    CK_OK(ferry_check_array_compatibility(sliced(square, ":0"), sliced(square, ":0, ::-1")));
    CK_FAILS(ferry_check_array_compatibility(square, counting(ferry_int8, FERRY_SHAPE(3))),
             FERRY_TYPE_ERROR, "int32 and int8");
    CK_FAILS(ferry_check_array_compatibility(square, counting(ferry_int32, FERRY_SHAPE(4))),
             FERRY_VALUE_ERROR, "shapes differ: (2, 2) and (4,)");
    CK_FAILS(ferry_check_array_compatibility(square, transposed(square)), FERRY_VALUE_ERROR,
             "strides differ: (8, 4) and (4, 8)");
    CK_OK(ferry_require_cuda_ndarray(uploaded(square)));
    CK_FAILS(ferry_require_cuda_ndarray(square), FERRY_VALUE_ERROR, "not a device array");
}

KEEPING_TEST(alloc_size_counts_the_gaps)
{
    ferry_array *grid = counting(ferry_int32, FERRY_SHAPE(3, 4));
    ck_assert_uint_eq(ferry_array_alloc_size(sliced(grid, "::-1, 1")), 36);
    ck_assert_uint_eq(ferry_array_alloc_size(sliced(grid, "0, 0")), 4);
    ck_assert_uint_eq(ferry_array_alloc_size(sliced(grid, ":0")), 0);
}
