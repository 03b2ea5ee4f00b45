/* The calls as a program makes them, and their refusals. test_numpy.py has the random cases. */
#include "tests/ufunc/support.h"

TEST(a_result_is_made_once_and_then_written_again)
{
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", NULL);
    FERRY_AUTO ferry_array *matrix = counting(ON_DEVICE, ferry_int32, 10, FERRY_SHAPE(2, 3));
    FERRY_AUTO ferry_array *row = counting(PAGEABLE, ferry_int8, 0, FERRY_SHAPE(3));
    FERRY_AUTO ferry_array *result = NULL;
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(matrix, row), NULL, 1, &result));
    ck_assert(ferry_array_dtype(result) == ferry_int32 && ferry_is_cuda_ndarray(result));
    EXPECT_INTEGERS(result, 10, 10, 10, 13, 13, 13);

    const ferry_array *first = result;
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(100, result), NULL, 1, &result));
    ck_assert_ptr_eq(result, first);
    EXPECT_INTEGERS(result, 90, 90, 90, 87, 87, 87);
}

static const ferry_dtype *dtype_for(const ferry_kernel *kernel, size_t count,
                                    const ferry_value *inputs)
{
    FERRY_AUTO ferry_array *result = NULL;
    CK_OK(ferry_kernel_apply(kernel, count, inputs, NULL, 1, &result));
    return ferry_array_dtype(result);
}

TEST(a_c_number_has_a_kind_and_an_item_has_a_dtype)
{
    FERRY_AUTO ferry_kernel *all = load_function("subtract", NULL);
    FERRY_AUTO ferry_kernel *single = load_function("subtract", "float32, float32");
    FERRY_AUTO ferry_array *bytes = counting(ON_DEVICE, ferry_int8, 0, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *reals = counting(ON_DEVICE, ferry_float32, 0, FERRY_SHAPE(2));
    const ferry_value item = ferry_value_item(ferry_float64, &(double){2});
    ck_assert(dtype_for(all, FERRY_VALUES(bytes, 3U)) == ferry_int8);
    ck_assert(dtype_for(all, FERRY_VALUES(bytes, 0.5F)) == ferry_float64);
    ck_assert(dtype_for(single, FERRY_VALUES(bytes, 0.5)) == ferry_float32);
    ck_assert(dtype_for(all, FERRY_VALUES(reals, 0.5)) == ferry_float32);
    ck_assert(dtype_for(all, FERRY_VALUES(reals, item)) == ferry_float64);
    ck_assert(dtype_for(all, FERRY_VALUES(reals, ferry_value_complex(0, 1))) == ferry_complex128);

    FERRY_AUTO ferry_array *result = NULL;
    CK_OK(ferry_kernel_apply(all, FERRY_VALUES(7, 2), NULL, 1, &result));
    ck_assert(ferry_array_ndim(result) == 0 && !ferry_is_cuda_ndarray(result));
    EXPECT_INTEGERS(result, 5);
}

TEST(refusals_name_the_values_and_write_nothing)
{
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int8, int8");
    FERRY_AUTO ferry_array *matrix = counting(ON_DEVICE, ferry_int8, 0, FERRY_SHAPE(2, 3));
    FERRY_AUTO ferry_array *pair = counting(ON_DEVICE, ferry_int8, 1, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *reals = counting(ON_DEVICE, ferry_float32, 0, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *bytes = counting(ON_DEVICE, ferry_uint8, 0, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *fixed = NULL;
    FERRY_AUTO ferry_array *stretched = NULL;
    int8_t cells[2] = {0};
    CK_OK(ferry_array_wrap(cells, ferry_int8, FERRY_SHAPE(2), NULL, FERRY_READ_ONLY, &fixed));
    CK_OK(ferry_array_wrap(cells, ferry_int8, FERRY_SHAPE(2), (int64_t[]){0}, 0, &stretched));
    ferry_array *none = NULL;
#define REFUSES(result, status, text, ...) \
    CK_FAILS(ferry_kernel_apply(subtract, FERRY_VALUES(__VA_ARGS__), NULL, 1, result), status, text)
    REFUSES(&none, FERRY_VALUE_ERROR, "do not broadcast together: shapes (2, 3) (2,)", matrix,
            pair);
    REFUSES(&pair, FERRY_VALUE_ERROR, "shapes (2, 3) () (2,)", matrix, 1);
    REFUSES(&pair, FERRY_TYPE_ERROR,
            "takes (float32, an integer) by safe casts; it has (int8, int8)", reals, 1);
    REFUSES(&pair, FERRY_OVERFLOW_ERROR, "input 1 of subtract", pair, 128);
    REFUSES(&pair, FERRY_TYPE_ERROR, "takes 2 inputs, but got 1", pair);
    REFUSES(&pair, FERRY_TYPE_ERROR, "input 1 of subtract is neither", pair, "1");
    REFUSES(&pair, FERRY_TYPE_ERROR, "input 0 of subtract is NULL", none, 1);
    REFUSES(&bytes, FERRY_TYPE_ERROR, "from int8 to uint8", pair, 1);
    REFUSES(&fixed, FERRY_VALUE_ERROR, "read-only", pair, 1);
    REFUSES(&stretched, FERRY_VALUE_ERROR, "is broadcast", pair, 1);
    REFUSES(NULL, FERRY_TYPE_ERROR, "results is NULL", pair, 1);
    CK_FAILS(ferry_kernel_apply(subtract, FERRY_VALUES(pair, 1), NULL, 2, &pair), FERRY_TYPE_ERROR,
             "has 1 result, but got variables for 2");
    CK_FAILS(FERRY_CALL(subtract, FERRY_GRID(1, 1), pair, pair), FERRY_TYPE_ERROR, "takes no grid");
    CK_FAILS(ferry_kernel_reduce(subtract, FERRY_VALUES(pair), NULL, FERRY_INTO(cells[0])),
             FERRY_TYPE_ERROR, "subtract is not a reducer");
    ck_assert(!none && cells[0] == 0 && cells[1] == 0);
    EXPECT_INTEGERS(pair, 1, 2);
}

TEST(core_dimensions_must_be_there_and_agree)
{
    FERRY_AUTO ferry_kernel *matmul = load_function("matmul", NULL);
    FERRY_AUTO ferry_array *wide = counting(ON_DEVICE, ferry_float64, 0, FERRY_SHAPE(2, 3));
    FERRY_AUTO ferry_array *square = counting(ON_DEVICE, ferry_float64, 0, FERRY_SHAPE(2, 2));
    FERRY_AUTO ferry_array *stack = counting(ON_DEVICE, ferry_float64, 0, FERRY_SHAPE(4, 2, 2));
    ferry_array *none = NULL;
    CK_FAILS(
        ferry_kernel_apply(matmul, FERRY_VALUES(wide, square), NULL, 1, &none), FERRY_VALUE_ERROR,
        "n of matmul (m,n),(n,p)->(m,p) differs: input 0, of shape (2, 3), has 3, and input 1, "
        "of shape (2, 2), has 2");
    CK_FAILS(ferry_kernel_apply(matmul, FERRY_VALUES(square, wide), NULL, 1, &square),
             FERRY_VALUE_ERROR, "and result 0, of shape (2, 2), has 2");
    CK_FAILS(ferry_kernel_apply(matmul, FERRY_VALUES(square, 2), NULL, 1, &none), FERRY_VALUE_ERROR,
             "input 1, of shape (), has too few axes");
    CK_FAILS(ferry_kernel_apply(matmul, FERRY_VALUES(stack, square), NULL, 1, &square),
             FERRY_VALUE_ERROR, "does not match the broadcast shape (4,)");
    EXPECT_INTEGERS(square, 0, 1, 2, 3);
    CK_OK(ferry_kernel_apply(matmul, FERRY_VALUES(square, square), NULL, 1, &square));
    EXPECT_INTEGERS(square, 2, 3, 6, 11);
}

TEST(a_broadcast_whose_size_overflows_is_refused)
{
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int8, int8");
    FERRY_AUTO ferry_array *row = NULL;
    FERRY_AUTO ferry_array *column = NULL;
    int8_t cell = 0;
    const int64_t still[] = {0, 0}, length = INT64_C(1) << 40;
    CK_OK(ferry_array_wrap(&cell, ferry_int8, FERRY_SHAPE(1, length), still, 0, &row));
    CK_OK(ferry_array_wrap(&cell, ferry_int8, FERRY_SHAPE(length, 1), still, 0, &column));
    ferry_array *none = NULL;
    CK_FAILS(ferry_kernel_apply(subtract, FERRY_VALUES(row, column), NULL, 1, &none),
             FERRY_VALUE_ERROR, "1099511627776");
}

TEST_LOOP(a_reducer_starts_from_0_or_from_its_initial_value, PLACES)
{
    FERRY_AUTO ferry_kernel *largest = load_function("largest", NULL);
    FERRY_AUTO ferry_array *negative = counting((place)_i, ferry_int32, -900, FERRY_SHAPE(700));
    FERRY_AUTO ferry_array *empty = counting((place)_i, ferry_int32, 0, FERRY_SHAPE(0));
    FERRY_AUTO ferry_array *cells = counting(ON_DEVICE, ferry_int32, 5, FERRY_SHAPE(2));
    double value = 1;
    CK_OK(ferry_kernel_reduce(largest, FERRY_VALUES(negative), NULL, FERRY_INTO(value)));
    ck_assert(value == 0);
    CK_OK(ferry_kernel_reduce(largest, FERRY_VALUES(negative, INT32_MIN), NULL, FERRY_INTO(value)));
    ck_assert(value == -201);
    CK_OK(ferry_kernel_reduce(largest, FERRY_VALUES(empty, 42), NULL, FERRY_INTO(value)));
    ck_assert(value == 42);
    CK_OK(ferry_kernel_apply(largest, FERRY_VALUES(negative, -1000), NULL, 1, &cells));
    CK_FAILS(ferry_kernel_apply(largest, FERRY_VALUES(negative, INT64_MAX), NULL, 1, &cells),
             FERRY_OVERFLOW_ERROR, "the initial value of largest");
    CK_FAILS(ferry_kernel_apply(largest, FERRY_VALUES(3), NULL, 1, &cells), FERRY_TYPE_ERROR,
             "reduces a vector, not shape ()");
    CK_FAILS(ferry_kernel_apply(largest, FERRY_VALUES(negative), NULL, 1, &empty),
             FERRY_VALUE_ERROR, "no first element");
    EXPECT_INTEGERS(cells, -201, 6);
}

TEST(a_captured_device_array_is_bound_as_a_kernel_s_is)
{
    FERRY_AUTO ferry_kernel *look_up = load_function("look_up", NULL);
    FERRY_AUTO ferry_array *table = counting(ON_DEVICE, ferry_int32, 50, FERRY_SHAPE(9));
    FERRY_AUTO ferry_array *indices = counting(ON_DEVICE, ferry_int32, 6, FERRY_SHAPE(3));
    FERRY_AUTO ferry_array *result = NULL;
    CK_FAILS(ferry_kernel_apply(look_up, FERRY_VALUES(indices), NULL, 1, &result),
             FERRY_VALUE_ERROR, "TABLE");
    CK_OK(ferry_kernel_bind_array(look_up, "TABLE", table));
    CK_OK(ferry_kernel_apply(look_up, FERRY_VALUES(indices), NULL, 1, &result));
    EXPECT_INTEGERS(result, 56, 57, 58);
    CK_OK(FERRY_REPLACE(indices, ferry_array_index, indices, "::-1"));
    CK_OK(ferry_kernel_apply(look_up, FERRY_VALUES(indices), NULL, 1, &result));
    EXPECT_INTEGERS(result, 58, 57, 56);
}
