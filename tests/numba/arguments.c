/* Every sort of argument reaches a kernel as Numba would pass it, or is refused. */
#include <complex.h>

#include "tests/numba/fixtures.h"

typedef struct particle {
    int32_t id;
    double mass;
    float position[3];
} particle;

static ferry_dtype *particle_dtype(void)
{
    ferry_dtype *dtype = NULL;
    CK_OK(ferry_dtype_struct(sizeof(particle),
                             FERRY_FIELDS(FERRY_FIELD(particle, id), FERRY_FIELD(particle, mass),
                                          FERRY_SUBARRAY(particle, position, ferry_float32, 3)),
                             &dtype));
    return dtype;
}

TEST_LOOP(integers_take_their_declared_widths, 2)
{
    FERRY_AUTO ferry_kernel *integers = either(_i, "arguments", "integers");
    int64_t got[9] = {0};
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(got));
    CK_OK(FERRY_CALL(integers, ONE_THREAD, out, true, -128, -32768, (long long)INT32_MIN,
                     (signed char)-5, 255, 65535U, UINT32_MAX, (uint64_t)INT64_MAX));
    CK_SAME(got, 1, -128, -32768, INT32_MIN, -5, 255, 65535, UINT32_MAX, INT64_MAX);
}

TEST_LOOP(reals_and_complex_numbers_are_converted, 2)
{
    FERRY_AUTO ferry_kernel *reals = either(_i, "arguments", "reals");
    double complex got[5] = {0};
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(got));
    CK_OK(FERRY_CALL(reals, ONE_THREAD, out, 0.1, 0.1, 7, 0.1 + 2.0 * I, 3.0F + 4.0F * I));
    CK_SAME(got, 0x1.998p-4, (double)0.1F, 7, (double)0.1F + 2.0 * I, 3.0 + 4.0 * I);

    uint16_t half = 0x3E00;
    CK_OK(FERRY_CALL(reals, ONE_THREAD, out, ferry_value_item(ferry_float16, &half), (bool)true,
                     2.5F, 6, ferry_value_complex(8, 9)));
    CK_SAME(got, 1.5, 1, 2.5, 6, 8.0 + 9.0 * I);
}

TEST(a_number_that_would_lose_its_meaning_is_refused)
{
    FERRY_AUTO ferry_kernel *integers = exported("arguments", "integers");
    FERRY_AUTO ferry_kernel *reals = exported("arguments", "reals");
    int64_t got[9] = {0};
    double complex parts[5] = {0};
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(got));
    FERRY_AUTO ferry_array *other = wrapped(FERRY_C_ARRAY(parts));
    CK_FAILS(FERRY_CALL(integers, ONE_THREAD, out, 1, 128, 1, 1, 1, 1, 1, 1, 1),
             FERRY_OVERFLOW_ERROR,
             "argument 2 (i8) of integers: the integer 128 is out of range for int8");
    CK_FAILS(FERRY_CALL(integers, ONE_THREAD, out, 1, 1, 1, 1, 1, 1, 1, 1, -1),
             FERRY_OVERFLOW_ERROR, "argument 9 (u64)");
    CK_FAILS(FERRY_CALL(integers, ONE_THREAD, out, 1, 1, 1, 2.0, 1, 1, 1, 1, 1), FERRY_TYPE_ERROR,
             "argument 4 (i32) of integers: expected int32, got the real number 2");
    CK_FAILS(FERRY_CALL(reals, ONE_THREAD, other, 1, 1.0 * I, 1, 1, 1), FERRY_TYPE_ERROR,
             "expected float32, got a complex number");
    CK_FAILS(FERRY_CALL(reals, ONE_THREAD, other, 1, out, 1, 1, 1), FERRY_TYPE_ERROR,
             "expected float32, got a host array, int64[::1]");
    CK_FAILS(FERRY_CALL(reals, ONE_THREAD, other, FERRY_VALUE("1"), 1, 1, 1, 1), FERRY_TYPE_ERROR,
             "got a string");
    CK_SAME(got, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

TEST(tuples_and_enums_are_flattened)
{
    FERRY_AUTO ferry_kernel *tuples = exported("arguments", "tuples");
    double got[6] = {0};
    float inner[] = {1, 2};
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(got));
    FERRY_AUTO ferry_array *array = wrapped(FERRY_C_ARRAY(inner));
    ferry_kernel_arg empty = ferry_kernel_arg_tuple(0, NULL);
    CK_OK(FERRY_CALL(tuples, ONE_THREAD, out, FERRY_TUPLE(-3, FERRY_TUPLE(array, 4.5), empty),
                     FERRY_TUPLE(5, 6.5), 7));
    CK_SAME(got, -3, 2, 4.5, 5, 6.5, 7);
    CK_SAME(inner, -1, 2);

    CK_FAILS(FERRY_CALL(tuples, ONE_THREAD, out, FERRY_TUPLE(-3, FERRY_TUPLE(out, 4.5), empty),
                        FERRY_TUPLE(5, 6.5), 7),
             FERRY_TYPE_ERROR, "argument 1[1][0] (nested) of tuples: expected float32[:], got");
    CK_FAILS(FERRY_CALL(tuples, ONE_THREAD, out, FERRY_TUPLE(-3, FERRY_TUPLE(array, 4.5), empty),
                        FERRY_TUPLE(5), 7),
             FERRY_TYPE_ERROR, "expected Tuple((int64, float64)), got a tuple of 1");
}

TEST_LOOP(a_record_is_passed_by_its_address, 2)
{
    FERRY_AUTO ferry_kernel *move = either(_i, "arguments", "move");
    FERRY_AUTO ferry_dtype *dtype = particle_dtype();
    particle all[] = {{1, 2, {0, 0, 0}}, {5, 4, {1, 2, 3}}};
    FERRY_AUTO ferry_array *host = wrapped(&all[0], dtype, 0, NULL);
    CK_OK(FERRY_CALL(move, ONE_THREAD, host, 0.5));
    CK_OK(FERRY_CALL(move, ONE_THREAD, ferry_value_item(dtype, &all[0]), 0.5));
    ck_assert_int_eq(all[0].id, 2);
    CK_SAME(all[0].position, 1, 1, 1);

    FERRY_AUTO ferry_array *device = uploaded(all, dtype, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *second = indexed(device, "1");
    CK_OK(FERRY_CALL(move, ONE_THREAD, second, 0.5));
    CK_OK(ferry_download(device, all, sizeof all, NULL));
    ck_assert_int_eq(all[0].id, 2);
    CK_SAME(all[1].position, 3, 4, 5);
    CK_FAILS(FERRY_CALL(move, ONE_THREAD, device, 0.5), FERRY_TYPE_ERROR, "argument 0");
}

TEST_LOOP(each_thread_writes_the_fields_of_its_record, 2)
{
    FERRY_AUTO ferry_kernel *number_pairs = either(_i, "arguments", "number_pairs");
    FERRY_AUTO ferry_dtype *dtype = NULL;
    CK_OK(ferry_dtype_parse("[('value', '<f4'), ('index', '<i4')]", &dtype));
    struct {
        float value;
        int32_t index;
    } pairs[32] = {{0}};
    FERRY_AUTO ferry_array *array = wrapped(pairs, dtype, FERRY_SHAPE(32));
    CK_OK(FERRY_CALL(number_pairs, FERRY_GRID(1, 32), array));
    for (int i = 0; i < 32; i++)
        ck_assert(pairs[i].value == 3 && pairs[i].index == i);
}

TEST(an_export_checks_the_layout_of_records)
{
    FERRY_AUTO ferry_kernel *number_pairs = exported("arguments", "number_pairs");
    FERRY_AUTO ferry_dtype *swapped = NULL;
    CK_OK(ferry_dtype_parse("[('index', '<i4'), ('value', '<f4')]", &swapped));
    FERRY_AUTO ferry_array *array = NULL;
    CK_OK(ferry_device_array(FERRY_SHAPE(1), swapped, NULL, 0, NULL, &array));
    CK_FAILS(FERRY_CALL(number_pairs, ONE_THREAD, array), FERRY_TYPE_ERROR,
             "expected dtype([('value', '<f4'), ('index', '<i4')])[::1], got");
}

TEST_LOOP(packed_records_may_lie_anywhere, 2)
{
    FERRY_AUTO ferry_kernel *double_packed = either(_i, "arguments", "double_packed");
    FERRY_AUTO ferry_dtype *dtype = NULL;
    CK_OK(ferry_dtype_parse("[('value', '<f8'), ('tag', '|u1')]", &dtype));
    FERRY_AUTO ferry_array *records = NULL;
    FERRY_AUTO ferry_array *values = NULL;
    CK_OK(ferry_device_array(FERRY_SHAPE(3), dtype, NULL, 0, NULL, &records));
    CK_OK(ferry_array_field(records, "value", &values));
    CK_OK(ferry_array_fill(values, FERRY_VALUE(1.5), NULL));
    FERRY_AUTO ferry_array *later = indexed(records, "1:");
    CK_OK(FERRY_CALL(double_packed, FERRY_GRID(1, 2), later));
    CK_HOLDS(values, double, 1.5, 3, 3);
}

TEST_LOOP(misaligned_elements_never_reach_a_kernel_that_would_fault, 2)
{
    FERRY_AUTO ferry_kernel *kernel = exported("arguments", _i ? "number_pairs" : "with_default");
    FERRY_AUTO ferry_dtype *dtype = NULL;
    CK_OK(ferry_dtype_parse(_i ? "[('value', '<f4'), ('index', '<i4')]" : "int32", &dtype));
    FERRY_AUTO ferry_memory *memory = NULL;
    FERRY_AUTO ferry_array *array = NULL;
    CK_OK(ferry_memalloc(NULL, 64, &memory));
    CK_OK(ferry_array_from_memory(memory, 2, dtype, FERRY_SHAPE(4), NULL, 0, NULL, &array));
    CK_FAILS(FERRY_CALL(kernel, ONE_THREAD, array), FERRY_TYPE_ERROR, "not aligned");
}

TEST(a_records_alignment_is_that_of_its_address)
{
    FERRY_AUTO ferry_kernel *kernel = exported("arguments", "number_pairs");
    FERRY_AUTO ferry_dtype *dtype = NULL;
    CK_OK(ferry_dtype_parse("[('value', '<f4'), ('index', '<i4')]", &dtype));
    FERRY_AUTO ferry_memory *block = NULL;
    FERRY_AUTO ferry_memory *borrowed = NULL;
    FERRY_AUTO ferry_array *odd = NULL;
    FERRY_AUTO ferry_array *even = NULL;
    CK_OK(ferry_memalloc(NULL, 64, &block));
    CK_OK(ferry_memory_from_pointer(NULL, (char *)ferry_device_pointer(block) + 1, 63, NULL, NULL,
                                    &borrowed));
    CK_OK(ferry_array_from_memory(borrowed, 0, dtype, FERRY_SHAPE(4), NULL, 0, NULL, &odd));
    CK_OK(ferry_array_from_memory(borrowed, 7, dtype, FERRY_SHAPE(4), NULL, 0, NULL, &even));
    CK_FAILS(FERRY_CALL(kernel, ONE_THREAD, odd), FERRY_TYPE_ERROR, "not aligned");
    CK_OK(FERRY_CALL(kernel, ONE_THREAD, even));
    CK_OK(ferry_synchronize());
}

TEST_LOOP(a_pointer_takes_memory_or_a_dense_array, 2)
{
    FERRY_AUTO ferry_kernel *kernel = either(_i, "arguments", "through_pointer");
    int32_t data[4] = {0};
    FERRY_AUTO ferry_array *array = uploaded(FERRY_C_ARRAY(data));
    FERRY_AUTO ferry_array *tail = indexed(array, "2:");
    FERRY_AUTO ferry_array *gaps = indexed(array, "::2");
    CK_OK(FERRY_CALL(kernel, FERRY_GRID(1, 4), ferry_array_memory(array), 1));
    CK_OK(FERRY_CALL(kernel, FERRY_GRID(1, 2), tail, 2));
    CK_FAILS(FERRY_CALL(kernel, ONE_THREAD, gaps, 3), FERRY_TYPE_ERROR, "expected CPointer(int32)");
    CK_HOLDS(array, int32_t, 1, 1, 2, 2);
}

TEST_LOOP(times_are_counts_of_their_units, 2)
{
    FERRY_AUTO ferry_kernel *postpone = either(_i, "arguments", "postpone");
    FERRY_AUTO ferry_dtype *seconds = NULL;
    FERRY_AUTO ferry_dtype *days = NULL;
    FERRY_AUTO ferry_dtype *delay = NULL;
    FERRY_AUTO ferry_dtype *long_delay = NULL;
    CK_OK(ferry_dtype_parse("datetime64[s]", &seconds));
    CK_OK(ferry_dtype_parse("datetime64[D]", &days));
    CK_OK(ferry_dtype_parse("timedelta64[s]", &delay));
    CK_OK(ferry_dtype_parse("timedelta64[D]", &long_delay));
    int64_t data[] = {100, 200};
    int64_t five = 5;
    FERRY_AUTO ferry_array *times = wrapped(data, seconds, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *dates = wrapped(data, days, FERRY_SHAPE(2));
    CK_OK(FERRY_CALL(postpone, FERRY_GRID(1, 2), times, 60));
    CK_OK(FERRY_CALL(postpone, FERRY_GRID(1, 2), times, ferry_value_item(delay, &five)));
    CK_FAILS(FERRY_CALL(postpone, ONE_THREAD, dates, 1), FERRY_TYPE_ERROR, "datetime64[D]");
    CK_FAILS(FERRY_CALL(postpone, ONE_THREAD, times, ferry_value_item(long_delay, &five)),
             FERRY_TYPE_ERROR, "timedelta64[D]");
    CK_SAME(data, 165, 265);
}

TEST_LOOP(an_omitted_default_takes_no_argument, 2)
{
    FERRY_AUTO ferry_kernel *with_default = either(_i, "arguments", "with_default");
    FERRY_AUTO ferry_kernel *nothing = either(_i, "arguments", "nothing");
    int32_t got[1] = {0};
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(got));
    CK_OK(FERRY_CALL(with_default, ONE_THREAD, out));
    CK_SAME(got, 42);
    CK_OK(FERRY_CALL(nothing, ONE_THREAD));
    CK_FAILS(FERRY_CALL(with_default, ONE_THREAD, out, 1), FERRY_TYPE_ERROR,
             "with_default(int32[::1]) takes 1 argument, not 2");
}

TEST_LOOP(a_device_view_reaches_only_a_kernel_of_its_layout, 2)
{
    FERRY_AUTO ferry_kernel *add = either(_i, "arguments", "add");
    FERRY_AUTO ferry_kernel *add_to_any = either(_i, "arguments", "add_to_any");
    FERRY_AUTO ferry_kernel *number_fortran = either(_i, "arguments", "number_fortran");
    float reals[] = {1, 2, 3, 4};
    FERRY_AUTO ferry_array *x = uploaded(FERRY_C_ARRAY(reals));
    FERRY_AUTO ferry_array *gaps = indexed(x, "::2");
    CK_FAILS(FERRY_CALL(add, FERRY_GRID(1, 4), x, gaps, x), FERRY_TYPE_ERROR,
             "expected float32[::1], got a device array, float32[:] with strides (8)");
    CK_HOLDS(x, float, 1, 2, 3, 4);

    FERRY_AUTO ferry_array *grid = uploaded((int32_t[6]){0}, ferry_int32, FERRY_SHAPE(2, 3));
    FERRY_AUTO ferry_array *corners = indexed(grid, "::-1, 2::-2");
    FERRY_AUTO ferry_array *turned = NULL;
    CK_OK(ferry_array_transpose(grid, 0, NULL, &turned));
    ferry_launch_config square = FERRY_GRID(1, FERRY_DIM(4, 4));
    CK_FAILS(FERRY_CALL(number_fortran, square, grid), FERRY_TYPE_ERROR,
             "expected int32[::1, :], got a device array, int32[:, ::1]");
    CK_OK(FERRY_CALL(number_fortran, square, turned));
    CK_OK(FERRY_CALL(add_to_any, square, corners, 100));
    CK_HOLDS(grid, int32_t, 100, 10, 120, 101, 11, 121);
}

TEST(the_arrays_choose_the_overload)
{
    FERRY_AUTO ferry_kernel *describe = exported("arguments", "describe");
    FERRY_AUTO ferry_array *out = uploaded((int32_t[5]){0}, ferry_int32, FERRY_SHAPE(5));
    FERRY_AUTO ferry_array *doubles = uploaded((double[3]){0}, ferry_float64, FERRY_SHAPE(3));
    FERRY_AUTO ferry_array *table = uploaded((float[6]){0}, ferry_float32, FERRY_SHAPE(2, 3));
    FERRY_AUTO ferry_array *column = indexed(table, "::-1, 0");
    FERRY_AUTO ferry_array *empty = indexed(doubles, "0:0");
    FERRY_AUTO ferry_array *gaps = indexed(doubles, "::2");
    FERRY_AUTO ferry_array *turned = NULL;
    CK_OK(ferry_array_transpose(table, 0, NULL, &turned));
    CK_OK(FERRY_CALL(describe, ONE_THREAD, out, doubles));
    CK_HOLDS(out, int32_t, 1, 8, 3, 3, 8);
    CK_OK(FERRY_CALL(describe, ONE_THREAD, out, column));
    CK_HOLDS(out, int32_t, 1, 4, 2, 2, -12);
    CK_OK(FERRY_CALL(describe, ONE_THREAD, out, table));
    CK_HOLDS(out, int32_t, 2, 4, 6, 2, 12);
    CK_OK(FERRY_CALL(describe, ONE_THREAD, out, turned));
    CK_HOLDS(out, int32_t, 2, 4, 6, 3, 4);
    CK_OK(FERRY_CALL(describe, ONE_THREAD, out, empty));
    CK_HOLDS(out, int32_t, 1, 8, 0, 0, 8);
    CK_FAILS(FERRY_CALL(describe, ONE_THREAD, out, gaps), FERRY_TYPE_ERROR,
             "none of its signatures fits: (int32[::1], float32[:]), (int32[::1], float32[::1])");
}

TEST(the_numbers_choose_the_overload)
{
    FERRY_AUTO ferry_kernel *store = exported("arguments", "store");
    double got[2] = {0}; /* the value, and the size of its type, negative for an integer */
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(got));
    CK_OK(FERRY_CALL(store, ONE_THREAD, out, 0.1));
    CK_SAME(got, 0.1, 8);
    CK_OK(FERRY_CALL(store, ONE_THREAD, out, 0.1F));
    CK_SAME(got, 0.1F, 4);
    CK_OK(FERRY_CALL(store, ONE_THREAD, out, (int8_t)3));
    CK_SAME(got, 3, -1);
    CK_OK(FERRY_CALL(store, ONE_THREAD, out, 3));
    CK_SAME(got, 3, -8);
    CK_OK(FERRY_CALL(store, ONE_THREAD, out, UINT64_MAX));
    CK_SAME(got, 0x1p64, 8);
}

TEST(what_is_no_argument_is_refused)
{
    FERRY_AUTO ferry_kernel *kernel = exported("arguments", "with_default");
    const ferry_kernel_arg blank = {0};
    CK_FAILS(FERRY_CALL(kernel, ONE_THREAD, (ferry_array *)NULL), FERRY_TYPE_ERROR, "got NULL");
    CK_FAILS(FERRY_CALL(kernel, ONE_THREAD, (ferry_array *)kernel), FERRY_TYPE_ERROR,
             "not an array");
    CK_FAILS(FERRY_CALL(kernel, ONE_THREAD, blank), FERRY_TYPE_ERROR, "unknown tag 0");
    CK_FAILS(ferry_kernel_call(kernel, ONE_THREAD, 1, NULL), FERRY_TYPE_ERROR, "args is NULL");
    CK_FAILS(FERRY_CALL(NULL, ONE_THREAD), FERRY_TYPE_ERROR, "self");
    ck_assert_ptr_null(ferry_kernel_name(NULL));
    ck_assert_ptr_null(ferry_kernel_signature(NULL, 0));
}

/* Whether kernels for C and for F order take a view of a 4 x 6 array, or of its transpose. */
static const struct {
    bool transposed;
    const char *index;
    bool c, f;
} views[] = {
    {false, "1", true, true},    {true, ":, 1", true, true},    {false, ":", true, false},
    {true, ":", false, true},    {false, ":, 1", false, false}, {true, "1", false, false},
    {false, "1:3", true, false}, {true, ":, 1:3", false, true}, {false, ":, 1:3", false, false},
    {true, "1:3", false, false},
};

static bool takes(const char *layout, const ferry_array *array)
{
    char signature[64];
    snprintf(signature, sizeof signature, "int32[::1], float32[%s]", layout);
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    FERRY_AUTO ferry_kernel *describe = NULL;
    FERRY_AUTO ferry_array *out = uploaded((int32_t[5]){0}, ferry_int32, FERRY_SHAPE(5));
    CK_OK(ferry_kernel_load(export_path("arguments"), "describe", signature, &describe));
    ferry_status status = ferry_array_ndim(array) == 1
                              ? FERRY_CALL(add, ONE_THREAD, array, array, array)
                              : FERRY_CALL(describe, ONE_THREAD, out, array);
    ck_assert(status == FERRY_OK || status == FERRY_TYPE_ERROR);
    return status == FERRY_OK;
}

TEST(a_view_s_layout_decides_which_signatures_take_it)
{
    FERRY_AUTO ferry_array *table = uploaded((float[24]){0}, ferry_float32, FERRY_SHAPE(4, 6));
    FERRY_AUTO ferry_array *turned = NULL;
    CK_OK(ferry_array_transpose(table, 0, NULL, &turned));
    for (size_t i = 0; i < sizeof views / sizeof *views; i++) {
        FERRY_AUTO ferry_array *view =
            indexed(views[i].transposed ? turned : table, views[i].index);
        ck_assert_int_eq(takes(":, ::1", view), views[i].c);
        ck_assert_int_eq(takes("::1, :", view), views[i].f);
    }
    FERRY_AUTO ferry_array *row = indexed(table, "0");
    FERRY_AUTO ferry_array *repeated = NULL;
    FERRY_AUTO ferry_array *writable = NULL;
    CK_OK(ferry_array_broadcast_to(row, FERRY_SHAPE(4, 6), &repeated));
    CK_OK(ferry_from_array_like(repeated, NULL, NULL, &writable));
    ck_assert(!takes(":, ::1", writable) && !takes("::1, :", writable));
}
