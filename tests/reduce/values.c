/* Results at the edges: empty arrays, NaNs, ties, wrapping,
 * and sums that a plain loop gets wrong. */
#include <fenv.h>
#include <math.h>

#include "base/arithmetic.h"
#include "layout/dtype/dtype.h"
#include "tests/reduce/cases.h"

/* Each test runs on the host (_i is 0) and on the device. */
#define BOTH_PLACES(name) KEEPING_TEST_LOOP(name, 2)
#define HERE(array) (_i ? uploaded(array) : (array))
#define OF(type, ...) copy_of(_i, FERRY_C_ARRAY(((type[]){__VA_ARGS__})))
#define WHOLE(name, array) reduced(ferry_array_##name, array, 0, NULL)
#define ALONG(name, array, ...) reduced(ferry_array_##name, array, FERRY_AXES(__VA_ARGS__))

static ferry_array *copy_of(bool on_device, void *data, const ferry_dtype *dtype, int ndim,
                            const int64_t *shape)
{
    return placed(ARRAY(ferry_array_wrap, data, dtype, ndim, shape, NULL, 0),
                  on_device ? FERRY_MEMORY_DEVICE : FERRY_MEMORY_PAGEABLE);
}

static ferry_array *reduced(reduction_call *call, const ferry_array *array, int naxes,
                            const int *axes)
{
    return ARRAY(call, array, naxes, axes, 0, NULL);
}

static ferry_array *as(const ferry_dtype *dtype, const ferry_array *array)
{
    return ARRAY(ferry_array_astype, array, dtype, 0, NULL);
}

static ferry_array *repeated(const ferry_array *array, int64_t times)
{
    return ARRAY(ferry_array_broadcast_to, array, FERRY_SHAPE(times, ferry_array_size(array)));
}

BOTH_PLACES(no_elements_give_the_identity)
{
    ferry_array *none = HERE(ARRAY(ferry_zeros, FERRY_SHAPE(0, 2), ferry_float32));
    CK_TEXT(ALONG(sum, none, 0), "[0.0, 0.0]");
    CK_TEXT(ALONG(prod, none, 0), "[1.0, 1.0]");
    CK_TEXT(WHOLE(mean, none), "nan");
    CK_TEXT(WHOLE(mean, as(ferry_int8, none)), "nan");
    CK_TEXT(WHOLE(any, none), "False");
    CK_TEXT(WHOLE(all, none), "True");
    CK_TEXT(WHOLE(prod, as(ferry_bool, none)), "1");
    CK_TEXT(WHOLE(count_nonzero, none), "0");
    CK_TEXT(ALONG(max, none, 1), "[]");
    double value;
    CK_OK(ferry_array_reduce(none, FERRY_REDUCE_PROD, NULL, FERRY_INTO(value)));
    ck_assert_double_eq(value, 1);
    CK_FAILS(ferry_array_reduce(none, FERRY_REDUCE_MIN, NULL, FERRY_INTO(value)), FERRY_VALUE_ERROR,
             "axis 0 of shape (0, 2) is empty");
}

BOTH_PLACES(a_nan_wins_and_the_first_one_has_the_index)
{
    for (int type = FY_FLOAT16; type < FY_SCALAR_COUNT; type++) {
        ferry_array *values =
            as(fy_dtype_of_scalar(type), OF(double, INFINITY, -NAN, -INFINITY, NAN));
        CK_TEXT(WHOLE(argmax, values), "1");
        CK_TEXT(WHOLE(argmin, values), "1");
        CK_TEXT(WHOLE(argmin, sliced(values, "::-1")), "0");
        CK_TEXT(as(ferry_float32, WHOLE(min, values)), "nan");
        CK_TEXT(as(ferry_float32, WHOLE(max, values)), "nan");
        CK_TEXT(as(ferry_float32, WHOLE(max, sliced(values, "2:3"))), "-inf");
        CK_TEXT(WHOLE(all, values), "True");
    }
}

BOTH_PLACES(zeros_of_either_sign_tie_and_are_false)
{
    ferry_array *zeros = OF(float, -0.0F, 0.0F, -0.0F);
    CK_TEXT(WHOLE(argmax, zeros), "0");
    CK_TEXT(WHOLE(argmin, sliced(zeros, "1:")), "0");
    CK_TEXT(WHOLE(max, sliced(zeros, "::2")), "-0.0");
    CK_TEXT(WHOLE(any, zeros), "False");
    CK_TEXT(WHOLE(count_nonzero, as(ferry_complex64, zeros)), "0");
}

BOTH_PLACES(any_byte_but_zero_is_just_true)
{
    ferry_array *truths = ARRAY(ferry_array_view, OF(uint8_t, 2, 255, 1), ferry_bool);
    CK_TEXT(WHOLE(sum, truths), "3");
    CK_TEXT(WHOLE(argmax, truths), "0");
    CK_TEXT(WHOLE(argmin, truths), "0");
    CK_TEXT(ARRAY(ferry_array_view, WHOLE(max, truths), ferry_uint8), "1");
}

BOTH_PLACES(an_index_over_several_axes_counts_in_c_order)
{
    ferry_array *cube = ARRAY(ferry_zeros, FERRY_SHAPE(2, 2, 3), ferry_int16);
    CK_OK(ferry_array_set(cube, FERRY_AT(1, 0, 1), FERRY_VALUE(5), NULL));
    CK_TEXT(ALONG(argmax, HERE(cube), 2, 0), "[4, 0]");
    CK_TEXT(WHOLE(argmax, transposed(HERE(cube))), "5");
}

BOTH_PLACES(whole_sums_wrap_but_their_means_do_not)
{
    ferry_array *large = OF(int64_t, INT64_MAX, INT64_MAX);
    CK_TEXT(WHOLE(sum, large), "-2");
    CK_TEXT(WHOLE(mean, large), "9.223372036854776e+18");
    CK_TEXT(WHOLE(mean, OF(uint64_t, UINT64_MAX)), "1.8446744073709552e+19");
    CK_TEXT(WHOLE(sum, OF(int8_t, -128, -128)), "-256");
}

BOTH_PLACES(a_sum_keeps_what_a_plain_loop_would_round_away)
{
    CK_TEXT(WHOLE(sum, OF(float, 1e8F, 1, -1e8F)), "1.0");
    CK_TEXT(WHOLE(sum, OF(double, 1e20, 1, -1e20)), "1.0");
    ferry_array *halves = repeated(as(ferry_float16, OF(float, 1, 2)), 4096);
    CK_TEXT(as(ferry_float32, ALONG(sum, halves, 0)), "[4096.0, 8192.0]");
    CK_TEXT(WHOLE(sum, repeated(OF(double, 0.1), 10000)), "1000.0");
    CK_TEXT(WHOLE(sum, OF(double, 1e308, 1e308, 1)), "inf");
}

BOTH_PLACES(a_product_does_not_overflow_in_one_lane_and_vanish_in_the_next)
{
    ferry_array *factors =
        ARRAY(ferry_array_copy, repeated(OF(float, 0x1p100F, 0x1p-100F), 3000), 0, NULL);
    CK_TEXT(WHOLE(prod, factors), "1.0");
    CK_TEXT(WHOLE(prod, as(ferry_float64, factors)), "1.0");
    CK_TEXT(as(ferry_float32, WHOLE(prod, as(ferry_complex64, factors))), "1.0");
    CK_TEXT(ALONG(prod, factors, 0), "[inf, 0.0]");
    CK_TEXT(WHOLE(prod, OF(double, 0x1p-1000, 0x1p-74)), "5e-324");
    CK_TEXT(WHOLE(prod, OF(double, 0x1p1023, 1.5)), "1.348269851146737e+308");
    CK_TEXT(WHOLE(prod, OF(double, 0, INFINITY)), "nan");
}

/* With many threads, slices after the one that settles the answer may or may not have been read. */
KEEPING_TEST(an_early_answer_is_still_the_first)
{
    ferry_array *truths = ARRAY(ferry_zeros, FERRY_SHAPE(8 << 20), ferry_bool);
    CK_TEXT(WHOLE(any, truths), "False");
    CK_OK(ferry_array_setslice(truths, FERRY_TEXT_KEY("3000001::1000"), FERRY_VALUE(true), NULL));
    CK_TEXT(WHOLE(argmax, truths), "3000001");
    CK_TEXT(WHOLE(argmax, sliced(truths, "::-1")), "606");
    CK_TEXT(WHOLE(argmax, sliced(truths, "2999999:")), "2");
    CK_TEXT(WHOLE(any, truths), "True");
}

KEEPING_TEST(a_sum_with_a_step_has_the_bits_of_its_dense_copy_s)
{
    static const char *const steps[] = {"::2", "::3", "5:100:7", "::50"};
    for (size_t i = 0; i < 2 * FY_COUNT(steps); i++) {
        const ferry_dtype *dtype = i % 2 ? ferry_float32 : ferry_float64;
        ferry_array *view = sliced(ARRAY(ferry_linspace, -0.7, 1e3, 30011, dtype, 0), steps[i / 2]);
        ferry_array *dense = ARRAY(ferry_array_copy, view, FERRY_ORDER_C, NULL);
        double sums[2];
        CK_OK(ferry_array_reduce(view, FERRY_REDUCE_SUM, NULL, FERRY_INTO(sums[0])));
        CK_OK(ferry_array_reduce(dense, FERRY_REDUCE_SUM, NULL, FERRY_INTO(sums[1])));
        ck_assert_double_eq(sums[0], sums[1]);
    }
}

TEST_ALONE(the_bits_do_not_depend_on_the_number_of_threads)
{
    ferry_array *values = ARRAY(ferry_linspace, 0.999, 1.001, 1 << 20, ferry_float64, 0);
    double products[2];
    for (int i = 0; i < 2; i++) {
        CK_OK(ferry_set_num_threads(i ? 1 : 8));
        CK_OK(ferry_array_reduce(values, FERRY_REDUCE_PROD, NULL, FERRY_INTO(products[i])));
    }
    ck_assert_mem_eq(&products[0], &products[1], sizeof *products);
    ck_assert_double_eq_tol(products[0], exp(-1e-6 / 6 * (1 << 20)), 1e-6);
    release_kept();
}

/* Some of these are cut into as many slices as the threads can use. */
TEST_ALONE_LOOP(the_columns_bits_do_not_depend_on_the_number_of_threads, OPERATIONS)
{
    ferry_array *values = ARRAY(ferry_linspace, 0.999, 1.001, 1 << 19, ferry_float64, 0);
    values = ARRAY(ferry_array_reshape, values, FERRY_SHAPE(1 << 13, 64), FERRY_ORDER_C);
    ferry_array *results[2];
    for (int i = 0; i < 2; i++) {
        CK_OK(ferry_set_num_threads(i ? 1 : 8));
        results[i] = ARRAY(call_of(FERRY_REDUCE_SUM + _i), values, FERRY_AXES(0), 0, NULL);
    }
    ck_assert_mem_eq(ferry_array_data(results[0]), ferry_array_data(results[1]),
                     ferry_array_nbytes(results[0]));
    release_kept();
}

/* The large array is shared with the workers, which start in the caller's mode. */
TEST_ALONE_LOOP(the_caller_s_floating_point_mode_is_neither_used_nor_changed, 2)
{
    const int64_t count = _i ? 1 << 20 : 1000, place = count - 700;
    ferry_array *values = ARRAY(ferry_ones, 1, &count, ferry_float32);
    ((float *)ferry_array_data(values))[place] = 0x1p-140F;
    ferry_array *pair = copy_of(false, FERRY_C_ARRAY(((float[]){1, 0x1p-30F})));
    ck_assert_int_eq(fesetround(FE_UPWARD), 0);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040); /* subnormals are taken for 0 */
#endif
    int64_t index;
    float sum;
    CK_OK(ferry_array_reduce(values, FERRY_REDUCE_ARGMIN, NULL, FERRY_INTO(index)));
    CK_OK(ferry_array_reduce(pair, FERRY_REDUCE_SUM, NULL, FERRY_INTO(sum)));
    ck_assert_int_eq(index, place);
    ck_assert(sum == 1);
    ck_assert_int_eq(fegetround(), FE_UPWARD);
    release_kept();
}
