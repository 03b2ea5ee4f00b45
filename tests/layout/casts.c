/* Casts of one value, and of dense rows against those. */
#include <math.h>

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"
#include "layout/loops/loops.h"
#include "tests/support/harness.h"

#define CAST(dst_c, dst_type, src_c, src_type, value)              \
    __extension__({                                                \
        dst_c result_;                                             \
        fy_convert(&result_, dst_type, &(src_c){value}, src_type); \
        result_;                                                   \
    })

#define FROM_DOUBLE(dst_c, dst_type, value) CAST(dst_c, dst_type, double, FY_FLOAT64, value)

TEST(integers_wrap)
{
    ck_assert_int_eq(CAST(int8_t, FY_INT8, int32_t, FY_INT32, 200), -56);
    ck_assert_uint_eq(CAST(uint64_t, FY_UINT64, int8_t, FY_INT8, -1), UINT64_MAX);
    ck_assert_int_eq(CAST(int64_t, FY_INT64, uint32_t, FY_UINT32, UINT32_MAX), UINT32_MAX);
}

TEST(floats_drop_their_fraction_and_then_wrap)
{
    ck_assert_int_eq(FROM_DOUBLE(int32_t, FY_INT32, -2.9), -2);
    ck_assert_uint_eq(FROM_DOUBLE(uint8_t, FY_UINT8, -1.5), 255);
    ck_assert_uint_eq(FROM_DOUBLE(uint8_t, FY_UINT8, 300.0), 44);
    ck_assert_uint_eq(FROM_DOUBLE(uint64_t, FY_UINT64, 0x1.8p63), UINT64_C(3) << 62);
    ck_assert_int_eq(FROM_DOUBLE(int64_t, FY_INT64, -0x1p63), INT64_MIN);
}

TEST(floats_beyond_every_integer_saturate_and_nan_is_zero)
{
    ck_assert_int_eq(FROM_DOUBLE(int16_t, FY_INT16, INFINITY), INT16_MAX);
    ck_assert_int_eq(FROM_DOUBLE(int32_t, FY_INT32, -1e30), INT32_MIN);
    ck_assert_uint_eq(FROM_DOUBLE(uint64_t, FY_UINT64, 0x1p64), UINT64_MAX);
    ck_assert_uint_eq(FROM_DOUBLE(uint32_t, FY_UINT32, -INFINITY), 0);
    ck_assert_int_eq(FROM_DOUBLE(int64_t, FY_INT64, NAN), 0);
}

TEST(a_long_integer_is_rounded_once)
{
    const int64_t just_over_a_tie = (INT64_C(1) << 60) + (INT64_C(1) << 36) + 1;
    ck_assert(CAST(float, FY_FLOAT32, int64_t, FY_INT64, just_over_a_tie) == 0x1.000002p60F);
    ck_assert(CAST(double, FY_FLOAT64, uint64_t, FY_UINT64, UINT64_MAX) == 0x1p64);
}

TEST(anything_but_zero_is_true)
{
    ck_assert_uint_eq(FROM_DOUBLE(uint8_t, FY_BOOL, NAN), 1);
    ck_assert_uint_eq(FROM_DOUBLE(uint8_t, FY_BOOL, -0.0), 0);
    ck_assert_uint_eq(CAST(uint8_t, FY_BOOL, int32_t, FY_INT32, 256), 1);
    ck_assert_int_eq(CAST(int32_t, FY_INT32, uint8_t, FY_BOOL, 7), 1);
    uint8_t truth;
    fy_convert(&truth, FY_BOOL, (float[]){0, 2}, FY_COMPLEX64);
    ck_assert_uint_eq(truth, 1);
}

TEST(complex_numbers_keep_or_drop_their_imaginary_part)
{
    float narrow[2];
    fy_convert(narrow, FY_COMPLEX64, (double[]){1.5, -2.5}, FY_COMPLEX128);
    ck_assert(narrow[0] == 1.5F && narrow[1] == -2.5F);
    int16_t real;
    fy_convert(&real, FY_INT16, narrow, FY_COMPLEX64);
    ck_assert_int_eq(real, 1);
    fy_convert(narrow, FY_COMPLEX64, &real, FY_INT16);
    ck_assert(narrow[0] == 1 && narrow[1] == 0);
}

static double widen(int bits, bool half)
{
    return half ? fy_half_to_float((uint16_t)bits) : fy_bfloat_to_float((uint16_t)bits);
}

static int narrow(double value, bool half)
{
    return half ? fy_half_from_double(value) : fy_bfloat_from_double(value);
}

TEST_LOOP(every_16_bit_float_round_trips_and_ties_go_to_even, 2)
{
    const bool half = _i;
    const int infinity = half ? 0x7c00 : 0x7f80;
    for (int bits = 0; bits < infinity; bits++) {
        double value = widen(bits, half);
        double next = bits + 1 < infinity ? widen(bits + 1, half) : half ? 0x1p16 : 0x1p128;
        double tie = (value + next) / 2;
        if (narrow(value, half) != bits || narrow(-value, half) != (bits | 0x8000) ||
            narrow(tie, half) != bits + bits % 2 || narrow(nextafter(tie, 0), half) != bits ||
            narrow(nextafter(tie, INFINITY), half) != bits + 1)
            ck_abort_msg("wrong at 0x%04x", bits);
    }
    ck_assert(widen(half ? 0x3c00 : 0x3f80, half) == 1);
    ck_assert(widen(1, half) == (half ? 0x1p-24 : 0x1p-133));
    ck_assert(isinf(widen(infinity, half)));
    ck_assert_int_eq(narrow(1e300, half), infinity);
    ck_assert_int_eq(narrow(1e-300, half), 0);
    ck_assert(isnan(widen(narrow(NAN, half), half)));
}

/* A vector path looks at a whole batch, so each edge gets a row of ordinary values to itself. */
TEST_LOOP(dense_rows_cast_as_their_items_do, FY_SCALAR_COUNT)
{
    enum {
        ITEMS = 300
    };
    static const double edges[] = {-0.0,       -0.9,   255.5,     -129,   65536,
                                   0x1p31 - 1, 0x1p31, -0x1p31,   0x1p32, -0x1p31 - 1,
                                   0x1p40 + 3, 1e30,   -INFINITY, NAN};
    const fy_scalar from = (fy_scalar)_i;
    const int64_t src_size = fy_scalar_size(from);
    char src[ITEMS * 16], got[ITEMS * 16], expected[ITEMS * 16];
    for (size_t edge = 0; edge < FY_COUNT(edges); edge++) {
        for (int64_t i = 0; i < ITEMS; i++) {
            double value = i == 19 * (int64_t)edge ? edges[edge] : 7.75 * (double)(i - 100);
            fy_convert(src + i * src_size, from, &value, FY_FLOAT64);
        }
        for (fy_scalar to = 0; to < FY_SCALAR_COUNT; to++) {
            const int64_t dst_size = fy_scalar_size(to);
            for (int64_t i = 0; i < ITEMS; i++)
                fy_convert(expected + i * dst_size, to, src + i * src_size, from);
            fy_plan plan;
            fy_plan_make(&plan, FY_TO_CAST, 1, &(int64_t){ITEMS}, &dst_size, &src_size, dst_size);
            fy_loop_convert(got, to, src, from, &plan);
            ck_assert_msg(memcmp(got, expected, (size_t)(ITEMS * dst_size)) == 0,
                          "type %d to %d differs, with %g in the row", from, to, edges[edge]);
        }
    }
}
