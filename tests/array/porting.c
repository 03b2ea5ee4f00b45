/* What keeps a port short: filled arrays, indices as text, variables, errors and static fields. */
#include <unistd.h>

#include "base/arithmetic.h"
#include "tests/array/support.h"

KEEPING_TEST(host_arrays_start_with_ones_or_any_value)
{
    CK_TEXT(ARRAY(ferry_ones, FERRY_SHAPE(2, 2), ferry_int8), "[[1, 1], [1, 1]]");
    CK_TEXT(ARRAY(ferry_full, 0, NULL, FERRY_VALUE(2.5), ferry_float16), "2.5");
    ferry_array *row = uploaded(counting(ferry_float32, FERRY_SHAPE(3)));
    ferry_array *rows = ARRAY(ferry_full, FERRY_SHAPE(2, 3), FERRY_VALUE(row), ferry_int32);
    CK_TEXT(rows, "[[0, 1, 2], [0, 1, 2]]");
    ck_assert(!ferry_is_cuda_ndarray(rows));
}

KEEPING_TEST_LOOP(device_arrays_start_filled_and_bound, 2)
{
    ferry_stream *stream = _i ? new_stream(0) : NULL;
    ferry_array *earlier = NULL; /* so that the pool hands out memory which is not zero */
    CK_OK(ferry_device_full(FERRY_SHAPE(3), FERRY_VALUE(-7), ferry_int16, stream, &earlier));
    CK_TEXT(earlier, "[-7, -7, -7]");
    ferry_release(earlier);
    ferry_array *zeros = ARRAY(ferry_device_zeros, FERRY_SHAPE(3), ferry_int16, stream);
    CK_TEXT(zeros, "[0, 0, 0]");
    ck_assert(ferry_is_cuda_ndarray(zeros) && ferry_array_stream(zeros) == stream);
    CK_TEXT(ARRAY(ferry_device_ones, FERRY_SHAPE(2), ferry_float64, stream), "[1.0, 1.0]");
    CK_TEXT(ARRAY(ferry_device_zeros, FERRY_SHAPE(0), ferry_float64, stream), "[]");
    CK_TEXT(ARRAY(ferry_device_zeros, FERRY_SHAPE(1), parsed("U2"), stream), "['']");
}

KEEPING_TEST(a_filled_array_is_not_made_from_bad_input)
{
    ferry_array *out = NULL;
    CK_FAILS(ferry_full(FERRY_SHAPE(2), FERRY_VALUE(300), ferry_int8, &out), FERRY_OVERFLOW_ERROR,
             "300");
    CK_FAILS(ferry_device_full(FERRY_SHAPE(2), FERRY_VALUE("x"), ferry_int8, NULL, &out),
             FERRY_TYPE_ERROR, "ferry_device_full");
    CK_FAILS(ferry_device_ones(FERRY_SHAPE(-1), ferry_int8, NULL, &out), FERRY_VALUE_ERROR, "-1");
    CK_FAILS(ferry_device_zeros(FERRY_SHAPE(1), NULL, NULL, &out), FERRY_TYPE_ERROR, "dtype");
    CK_FAILS(ferry_ones(FERRY_SHAPE(1), ferry_int8, NULL), FERRY_TYPE_ERROR, "out");
    ck_assert_ptr_null(out);
}

KEEPING_TEST(linspace_ends_where_it_is_told)
{
    CK_TEXT(ARRAY(ferry_linspace, 0, 1, 3, ferry_float32, 0), "[0.0, 0.5, 1.0]");
    CK_TEXT(ARRAY(ferry_linspace, 0, 1, 2, ferry_float32, FERRY_NO_ENDPOINT), "[0.0, 0.5]");
    CK_TEXT(ARRAY(ferry_linspace, -1, 1, 5, ferry_int8, 0), "[-1, -1, 0, 0, 1]");
    CK_TEXT(ARRAY(ferry_linspace, 4, 9, 1, ferry_int8, 0), "[4]");
    CK_TEXT(ARRAY(ferry_linspace, 4, 9, 0, ferry_int8, 0), "[]");
    ferry_array *out;
    CK_FAILS(ferry_linspace(0, 1, -2, ferry_int8, 0, &out), FERRY_VALUE_ERROR, "-2 samples");
    CK_FAILS(ferry_linspace(0, 1, 2, ferry_char, 0, &out), FERRY_TYPE_ERROR, "S1");
    CK_FAILS(ferry_linspace(0, 1, 2, ferry_int8, 1, &out), FERRY_VALUE_ERROR, "flags");
}

KEEPING_TEST(a_text_index_takes_variables_of_any_integer_type)
{
    ferry_array *d = uploaded(counting(ferry_int32, FERRY_SHAPE(3, 4)));
    int row = 0;
    size_t end = 3;
    CK_TEXT(ARRAY(ferry_array_getslice, d, FERRY_TEXT_KEY("{}:{}, {}", ++row, end, -1)), "[7, 11]");
    ck_assert_int_eq(row, 1);
    CK_TEXT(ARRAY(ferry_array_getslice, d, FERRY_TEXT_KEY("0, {}:-{}", FERRY_NONE, 2)), "[0, 1]");
    CK_TEXT(ARRAY(ferry_array_getslice, d, FERRY_TEXT_KEY("1, 1")), "5");
    CK_LAYOUT(ARRAY(ferry_array_getslice, d, FERRY_TEXT_KEY("")), "(3, 4) (16, 4)");
}

KEEPING_TEST(a_text_index_is_assigned_to)
{
    ferry_array *d = ARRAY(ferry_device_zeros, FERRY_SHAPE(2, 3), ferry_int32, NULL);
    ferry_array *pair = counting(ferry_float64, FERRY_SHAPE(2));
    CK_OK(ferry_array_setslice(d, FERRY_TEXT_KEY("{}, ::2", 0), FERRY_VALUE(9), NULL));
    CK_OK(ferry_array_setslice(d, FERRY_TEXT_KEY(":, 1"), FERRY_VALUE(pair), NULL));
    CK_TEXT(d, "[[9, 0, 9], [0, 1, 0]]");
}

KEEPING_TEST(a_bad_text_index_changes_nothing)
{
    ferry_array *d = ARRAY(ferry_device_zeros, FERRY_SHAPE(2), ferry_int32, NULL), *out;
    const ferry_value one = FERRY_VALUE(1);
    CK_FAILS(ferry_array_setslice(d, FERRY_TEXT_KEY("{}:{}", 0), one, NULL), FERRY_VALUE_ERROR,
             "\"{}:{}\" takes 2 values, not 1");
    CK_FAILS(ferry_array_setslice(d, FERRY_TEXT_KEY("%d", 0), one, NULL), FERRY_VALUE_ERROR,
             "takes 0 values, not 1");
    CK_FAILS(ferry_array_setslice(d, FERRY_TEXT_KEY("{}", 2), one, NULL), FERRY_INDEX_ERROR,
             "index 2");
    CK_FAILS(ferry_array_getslice(d, FERRY_TEXT_KEY("{i}"), &out), FERRY_VALUE_ERROR, "{i}");
    CK_FAILS(ferry_array_getslice(d, ":", -1, NULL, &out), FERRY_VALUE_ERROR, "not -1");
    CK_FAILS(ferry_array_getslice(d, "{}", 1, NULL, &out), FERRY_TYPE_ERROR, "values");
    CK_FAILS(ferry_array_getslice(d, NULL, 0, NULL, &out), FERRY_TYPE_ERROR, "expression");
    CK_TEXT(d, "[0, 0]");
}

static void count_release(void *count)
{
    ++*(int *)count;
}

TEST(replacing_releases_the_old_object_once_the_new_one_exists)
{
    static int32_t numbers[] = {1, 2, 3};
    int released = 0;
    ferry_memory *memory;
    FERRY_AUTO ferry_array *d = NULL;
    CK_OK(
        ferry_memory_from_host_pointer(numbers, sizeof numbers, count_release, &released, &memory));
    CK_OK(FERRY_REPLACE(d, ferry_array_from_memory, memory, 0, ferry_int32, FERRY_SHAPE(3), NULL, 0,
                        NULL));
    ferry_release(memory);

    CK_OK(FERRY_REPLACE(d, ferry_array_index, d, "1:"));
    CK_FAILS(FERRY_REPLACE(d, ferry_array_index, d, "5"), FERRY_INDEX_ERROR, "5");
    ferry_replace(&d, d);
    ferry_replace(NULL, d);
    CK_TEXT(d, "[2, 3]");
    ck_assert_int_eq(released, 0);
    CK_OK(FERRY_REPLACE(d, ferry_array_copy, d, 0, NULL));
    ck_assert_int_eq(released, 1);
    ferry_replace(&d, NULL);
    ck_assert_ptr_null(d);
}

TEST(a_program_sets_its_own_error)
{
    ck_assert_int_eq(ferry_set_error(FERRY_KEY_ERROR, "no %s", "100%s"), FERRY_KEY_ERROR);
    CK_FAILS(ferry_set_error(FERRY_OS_ERROR, "step %d: %s", 2, ferry_last_error()), FERRY_OS_ERROR,
             "step 2");
    ck_assert_str_eq(ferry_last_error(), "step 2: no 100%s");
    CK_FAILS(ferry_set_error(FERRY_OS_ERROR, "%9000d", 1), FERRY_OS_ERROR, " ...");
}

TEST_ALONE(a_report_names_the_class_and_gives_an_exit_status)
{
    FILE *file = fopen(test_temp_path("stderr"), "w+");
    int saved = dup(STDERR_FILENO);
    dup2(fileno(file), STDERR_FILENO);
    int fine = ferry_report(FERRY_OK), bare = ferry_report(FERRY_OS_ERROR);
    int failed = ferry_report(ferry_set_error(FERRY_VALUE_ERROR, "too few"));
    dup2(saved, STDERR_FILENO);
    close(saved);
    char text[64] = "";
    rewind(file);
    ck_assert_uint_gt(fread(text, 1, sizeof text - 1, file), 0);
    fclose(file);
    ck_assert(fine == 0 && bare == 1 && failed == 1);
    ck_assert_str_eq(text, "OSError\nValueError: too few\n");
}

static ferry_status refuse(void *state, const ferry_device *device, size_t size, void **pointer)
{
    (void)state, (void)device, (void)pointer;
    return size == 1 ? FERRY_OS_ERROR : ferry_set_error(FERRY_OS_ERROR, "%zu is over quota", size);
}

static void never_called(void *state, const ferry_device *device, void *pointer, size_t size)
{
    (void)state, (void)device, (void)pointer, (void)size;
}

TEST_ALONE(a_callback_s_message_reaches_the_caller_and_an_old_one_does_not)
{
    ferry_memory *memory;
    CK_OK(ferry_set_memory_manager(&(ferry_memory_manager){
        FERRY_MEMORY_MANAGER_VERSION, .memalloc = refuse, .memfree = never_called}));
    CK_FAILS(ferry_memalloc(NULL, 80, &memory), FERRY_OS_ERROR, "OSError: 80 is over quota");
    CK_FAILS(ferry_memalloc(NULL, 1, &memory), FERRY_OS_ERROR, "memalloc failed");
    ck_assert_ptr_null(strstr(ferry_last_error(), "quota"));
}

KEEPING_TEST_LOOP(an_array_gives_the_device_address_of_its_first_element, MEMORY_KINDS)
{
    ferry_array *whole = placed(counting(ferry_int32, FERRY_SHAPE(5)), _i);
    char *base = ferry_device_pointer(ferry_array_memory(whole));
    ck_assert(!base == (_i < FERRY_MEMORY_MAPPED));
    ck_assert_ptr_eq(ferry_array_device_pointer(sliced(whole, "::-1")), base ? base + 16 : NULL);
    ck_assert_ptr_null(ferry_array_device_pointer(NULL));
}

typedef struct sample {
    long id;
    uint16_t half;
    char name[5];
    double position[3];
} sample;

static const ferry_field sample_fields[] = {
    FERRY_FIELD(sample, id), FERRY_FIELD_AS(sample, half, ferry_float16), FERRY_FIELD(sample, name),
    FERRY_SUBARRAY(sample, position, ferry_float64, 3)};

KEEPING_TEST(a_static_table_of_fields_makes_a_record)
{
    const ferry_dtype *dtype = DTYPE(ferry_dtype_struct, sizeof(sample), 4, sample_fields);
    ck_assert_str_eq(ferry_dtype_name(dtype), "[('id', '<i8'), ('half', '<f2'), ('name', '|S5'), "
                                              "('', '|V1'), ('position', '<f8', (3,))]");
}

TEST(every_constant_dtype_can_be_named_in_a_static_table)
{
#define ROW(dtype)                                \
    {                                             \
        FERRY_FIELD_AS(sample, id, dtype), &dtype \
    }
    static const struct {
        ferry_field field;
        const ferry_dtype *const *expected;
    } rows[] = {
        ROW(ferry_bool),    ROW(ferry_char),    ROW(ferry_int8),      ROW(ferry_uint8),
        ROW(ferry_int16),   ROW(ferry_uint16),  ROW(ferry_int32),     ROW(ferry_uint32),
        ROW(ferry_int64),   ROW(ferry_uint64),  ROW(ferry_float16),   ROW(ferry_bfloat16),
        ROW(ferry_float32), ROW(ferry_float64), ROW(ferry_complex64), ROW(ferry_complex128)};
    for (size_t i = 0; i < FY_COUNT(rows); i++)
        ck_assert_ptr_eq(rows[i].field.dtype, *rows[i].expected);
}
