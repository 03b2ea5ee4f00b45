#include <stdio.h>

#include "tests/array/support.h"

struct label {
    char text[4];
    int32_t after;
};

struct body {
    double mass;
    int16_t grid[2][2];
    struct label label;
};

static const ferry_dtype *body_dtype(void)
{
    const ferry_dtype *label =
        DTYPE(ferry_dtype_struct, sizeof(struct label),
              FERRY_FIELDS(FERRY_FIELD(struct label, text), FERRY_FIELD(struct label, after)));
    return DTYPE(ferry_dtype_struct, sizeof(struct body),
                 FERRY_FIELDS(FERRY_FIELD(struct body, mass),
                              FERRY_SUBARRAY(struct body, grid, ferry_int16, 2, 2),
                              FERRY_FIELD_AS(struct body, label, label)));
}

static ferry_array *bodies(void)
{
    static const struct body items[] = {{1.5, {{1, 2}, {3, 4}}, {"abc", 5}},
                                        {2.5, {{6, 7}, {8, 9}}, {"xy", 10}}};
    return ARRAY(ferry_upload, items, body_dtype(), FERRY_SHAPE(2), NULL);
}

KEEPING_TEST_LOOP(each_element_can_be_read_and_written, MEMORY_KINDS)
{
    ferry_array *cube = placed(counting(ferry_int16, FERRY_SHAPE(2, 3, 4)), _i);
    ferry_array *view = sliced(transposed(cube), "::-2");
    for (int n = 0; n < 12; n++) {
        int i = n / 6, j = n / 2 % 3, k = n % 2;
        double value;
        CK_OK(ferry_array_get(view, FERRY_AT(i, j - 3, k), NULL, FERRY_INTO(value)));
        ck_assert_double_eq(value, 12 * k + 4 * j + 3 - 2 * i);
        CK_OK(ferry_array_set(view, FERRY_AT(i, j, k), FERRY_VALUE(-value), NULL));
    }
    CK_TEXT(sliced(cube, "1"), "[[12, -13, 14, -15], [16, -17, 18, -19], [20, -21, 22, -23]]");
}

KEEPING_TEST(a_bad_read_leaves_the_variable_alone)
{
    ferry_array *grid = uploaded(counting(ferry_int32, FERRY_SHAPE(20, 20)));
    uint8_t byte = 7;
    CK_FAILS(ferry_array_get(grid, FERRY_AT(20, 0), NULL, FERRY_INTO(byte)), FERRY_INDEX_ERROR,
             "20");
    CK_FAILS(ferry_array_get(grid, FERRY_AT(1), NULL, FERRY_INTO(byte)), FERRY_INDEX_ERROR,
             "2 indices");
    CK_FAILS(ferry_array_get(grid, FERRY_AT(-1, -1), NULL, FERRY_INTO(byte)), FERRY_OVERFLOW_ERROR,
             "399");
    CK_FAILS(ferry_array_get(grid, FERRY_AT(0, 0), NULL, NULL, 1, &byte), FERRY_VALUE_ERROR,
             "1 x int32");
    CK_FAILS(ferry_array_set(grid, FERRY_AT(0, -21), FERRY_VALUE(1), NULL), FERRY_INDEX_ERROR,
             "-21");
    ck_assert_uint_eq(byte, 7);
}

KEEPING_TEST(a_pointer_is_not_taken_for_the_variable_that_it_points_to)
{
    ferry_array *numbers = counting(ferry_int64, FERRY_SHAPE(4));
    double real = -1, *const target = &real, *to_real = target;
    struct body *to_body = NULL;
    char *to_text = NULL;
    CK_FAILS(ferry_array_get(numbers, FERRY_AT(2), NULL, FERRY_INTO(to_real)), FERRY_TYPE_ERROR,
             "given a pointer");
    CK_FAILS(ferry_array_get(numbers, FERRY_AT(2), NULL, FERRY_INTO(to_text)), FERRY_TYPE_ERROR,
             "given a pointer");
    CK_FAILS(ferry_record_get(sliced(bodies(), "0"), "label", NULL, FERRY_INTO(to_body)),
             FERRY_TYPE_ERROR, "given a pointer");
    ck_assert(to_real == target && !to_text && !to_body && real == -1);
    /* NOLINTNEXTLINE(bugprone-macro-repeated-side-effects): it is evaluated once */
    CK_OK(ferry_array_get(numbers, FERRY_AT(2), NULL, FERRY_INTO(*to_real++)));
    ck_assert(to_real == target + 1 && real == 2);

    void *address = NULL;
    CK_OK(ferry_array_get(numbers, FERRY_AT(3), NULL, FERRY_INTO(address)));
    ck_assert_uint_eq((uintptr_t)address, 3);
}

KEEPING_TEST(a_qualified_number_is_still_a_number)
{
    _Atomic double shared = 0;
    const volatile short fixed = 0;
    CK_OK(ferry_array_get(counting(ferry_int64, FERRY_SHAPE(4)), FERRY_AT(2), NULL,
                          FERRY_INTO(shared)));
    ck_assert(shared == 2);
    ck_assert_ptr_eq(FERRY_DTYPE_OF(fixed), ferry_int16);
}

KEEPING_TEST(each_of_many_fields_is_found_by_name)
{
    enum {
        COUNT = 1000
    };
    static char names[COUNT][8];
    static ferry_field fields[COUNT];
    for (int i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "f%d", i * 7 % COUNT);
        fields[i] = (ferry_field){.name = names[i], .dtype = ferry_int8};
    }
    const ferry_dtype *record = DTYPE(ferry_dtype_record, COUNT, fields, 0);
    for (int i = 0; i < COUNT; i++)
        ck_assert(ferry_dtype_find_field(record, names[i]) == ferry_dtype_field(record, i));
    ck_assert(!ferry_dtype_find_field(record, "f") && !ferry_dtype_find_field(record, "g"));
}

KEEPING_TEST(a_whole_record_moves_as_a_struct)
{
    ferry_array *array = bodies();
    struct body body;
    CK_OK(ferry_array_get(array, FERRY_AT(1), NULL, FERRY_INTO(body)));
    ck_assert_int_eq(body.grid[1][0], 8);
    body.mass = -1;
    CK_OK(ferry_array_set(array, FERRY_AT(0), ferry_value_item(body_dtype(), &body), NULL));
    CK_TEXT(sliced(array, "0"), "(-1.0, [[6, 7], [8, 9]], (b'xy', 10))");
}

KEEPING_TEST(a_record_is_a_0d_array_with_the_same_copies)
{
    ferry_array *host = ARRAY(ferry_to_host, sliced(bodies(), "1"), NULL), *record = uploaded(host);
    ferry_array *twin = ARRAY(ferry_from_array_like, host, NULL, NULL);
    CK_LAYOUT(twin, "() ()");
    ck_assert_uint_eq(ferry_array_alloc_size(twin), sizeof(struct body));
    CK_OK(ferry_copy_to_device(twin, record, NULL));
    CK_OK(ferry_record_set(twin, "mass", FERRY_VALUE(3), NULL));
    CK_OK(ferry_copy_to_host(twin, host, NULL));
    CK_TEXT(host, "(3.0, [[6, 7], [8, 9]], (b'xy', 10))");
}

KEEPING_TEST(a_field_of_an_array_of_records_is_a_strided_view)
{
    ferry_array *array = bodies(), *out;
    ferry_array *grids = ARRAY(ferry_array_field, array, "grid");
    CK_LAYOUT(grids, "(2, 2, 2) (24, 4, 2)");
    CK_TEXT(sliced(grids, ":, 1, 0"), "[3, 8]");
    ferry_array *after =
        ARRAY(ferry_array_field, ARRAY(ferry_array_field, array, "label"), "after");
    CK_OK(ferry_array_assign(after, counting(ferry_int8, FERRY_SHAPE(2)), NULL));
    CK_TEXT(array, "[(1.5, [[1, 2], [3, 4]], (b'abc', 0)), (2.5, [[6, 7], [8, 9]], (b'xy', 1))]");
    CK_FAILS(ferry_array_field(array, "speed", &out), FERRY_KEY_ERROR, "'speed' in [('mass'");
    CK_FAILS(ferry_array_field(after, "x", &out), FERRY_KEY_ERROR, "int32");
}

KEEPING_TEST(fields_are_read_into_c_variables)
{
    ferry_array *record = sliced(bodies(), "0");
    float mass, grid[4];
    struct label label;
    CK_OK(ferry_record_get(record, "mass", NULL, FERRY_INTO(mass)));
    CK_OK(ferry_record_get(record, "grid", NULL, ferry_float32, sizeof grid, grid));
    CK_OK(ferry_record_get(record, "label", NULL, FERRY_INTO(label)));
    ck_assert_float_eq(mass, 1.5F);
    ck_assert_float_eq(grid[3], 4);
    ck_assert_int_eq(label.after, 5);
    CK_FAILS(ferry_record_get(record, "grid", NULL, FERRY_INTO(mass)), FERRY_VALUE_ERROR, "4 x");
    CK_FAILS(ferry_record_get(record, "", NULL, FERRY_INTO(mass)), FERRY_KEY_ERROR, "no field");
    CK_FAILS(ferry_record_get(bodies(), "mass", NULL, FERRY_INTO(mass)), FERRY_TYPE_ERROR,
             "one record");
}

KEEPING_TEST(a_string_field_is_padded_or_cut_and_never_spills)
{
    ferry_array *label = ARRAY(ferry_array_field, sliced(bodies(), "0"), "label");
    char text[5], tight[4];
    CK_OK(ferry_record_set(label, "text", FERRY_VALUE("far too long"), NULL));
    CK_TEXT(label, "(b'far ', 5)");
    CK_OK(ferry_record_get(label, "text", NULL, FERRY_INTO(text)));
    ck_assert_str_eq(text, "far ");
    CK_FAILS(ferry_record_get(label, "text", NULL, FERRY_INTO(tight)), FERRY_VALUE_ERROR,
             "5 bytes");
    CK_OK(ferry_record_set(label, "text", FERRY_VALUE("z"), NULL));
    CK_TEXT(label, "(b'z', 5)");
}

KEEPING_TEST(unicode_of_any_length_arrives_as_utf8)
{
    ferry_array *names = ARRAY(ferry_device_array, FERRY_SHAPE(3), parsed("U300"), NULL, 0, NULL);
    char name[16];
    CK_OK(ferry_array_fill(names, FERRY_VALUE("größe"), NULL));
    CK_OK(ferry_array_get(names, FERRY_AT(2), NULL, FERRY_INTO(name)));
    ck_assert_str_eq(name, "größe");
}

KEEPING_TEST(a_sub_array_field_takes_a_number_or_an_array)
{
    ferry_array *record = sliced(bodies(), "0");
    CK_OK(ferry_record_set(record, "grid", FERRY_VALUE(100), NULL));
    CK_TEXT(record, "(1.5, [[100, 100], [100, 100]], (b'abc', 5))");
    CK_OK(ferry_record_set(record, "grid", FERRY_VALUE(counting(ferry_float64, FERRY_SHAPE(2))),
                           NULL));
    CK_TEXT(record, "(1.5, [[0, 1], [0, 1]], (b'abc', 5))");
}

KEEPING_TEST(a_packed_record_is_written_at_any_alignment)
{
    ferry_array *array = uploaded(
        ARRAY(ferry_zeros, FERRY_SHAPE(2), parsed("[('a', 'u1'), ('t', 'M8[s]'), ('z', 'c8')]")));
    CK_OK(ferry_record_set(sliced(array, "1"), "t", FERRY_VALUE(60), NULL));
    CK_OK(ferry_array_fill(ARRAY(ferry_array_field, array, "z"), ferry_value_complex(1, 2), NULL));
    CK_TEXT(array, "[(0, 0, (1.0+2.0j)), (0, 60, (1.0+2.0j))]");
    ck_assert(!(ferry_array_flags(ARRAY(ferry_array_field, array, "t")) & FERRY_ALIGNED));
}
