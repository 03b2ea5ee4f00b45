#include <stdio.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "tests/array/support.h"

static const struct {
    const char *spec, *name, *typestr;
    size_t itemsize, alignment;
} words[] = {
    {"bool", "bool", "|b1", 1, 1},
    {"?", "bool", "|b1", 1, 1},
    {">i1", "int8", "|i1", 1, 1},
    {"=u2", "uint16", "<u2", 2, 2},
    {"i8", "int64", "<i8", 8, 8},
    {"float16", "float16", "<f2", 2, 2},
    {"bfloat16", "bfloat16", "<V2", 2, 2},
    {"<V2", "bfloat16", "<V2", 2, 2},
    {"|V2", "V2", "|V2", 2, 1},
    {"'<f4'", "float32", "<f4", 4, 4},
    {"double", "float64", "<f8", 8, 8},
    {"intc", "int32", "<i4", 4, 4},
    {"uintp", "uint64", "<u8", 8, 8},
    {"<c8", "complex64", "<c8", 8, 4},
    {"complex128", "complex128", "<c16", 16, 8},
    {"S5", "S5", "|S5", 5, 1},
    {"<U3", "U3", "<U3", 12, 4},
    {"datetime64[ms]", "datetime64[ms]", "<M8[ms]", 8, 8},
    {"<m8[15m]", "timedelta64[15m]", "<m8[15m]", 8, 8},
    {"M8[1D]", "datetime64[D]", "<M8[D]", 8, 8},
    {"M8", "datetime64", "<M8", 8, 8},
};

KEEPING_TEST_LOOP(a_word_names_a_dtype, FY_COUNT(words))
{
    const ferry_dtype *dtype = parsed(words[_i].spec);
    ck_assert_str_eq(ferry_dtype_name(dtype), words[_i].name);
    ck_assert_str_eq(ferry_dtype_typestr(dtype), words[_i].typestr);
    ck_assert_uint_eq(ferry_dtype_itemsize(dtype), words[_i].itemsize);
    ck_assert_uint_eq(ferry_dtype_alignment(dtype), words[_i].alignment);
    ck_assert(ferry_dtype_equal(dtype, parsed(words[_i].name)));
    ck_assert(ferry_dtype_equal(dtype, parsed(words[_i].typestr)));
}

static const struct {
    const char *spec;
    ferry_status status;
    const char *message;
} refused[] = {
    {"", FERRY_TYPE_ERROR, "not a dtype"},
    {"float33", FERRY_TYPE_ERROR, "float33"},
    {"<f3", FERRY_TYPE_ERROR, "<f3"},
    {"f16", FERRY_TYPE_ERROR, "f16"},
    {"i-4", FERRY_TYPE_ERROR, "i-4"},
    {">f4", FERRY_TYPE_ERROR, "byte order"},
    {"|O", FERRY_TYPE_ERROR, "object"},
    {"M8[xs]", FERRY_TYPE_ERROR, "unit of time"},
    {"M8[0s]", FERRY_TYPE_ERROR, "unit of time"},
    {"M8[s", FERRY_TYPE_ERROR, "M8[s"},
    {"S0", FERRY_VALUE_ERROR, "S0"},
    {"U99999999999999999999", FERRY_VALUE_ERROR, "impossible"},
    {"[]", FERRY_VALUE_ERROR, "impossible"},
    {"[('a', '<f4')", FERRY_TYPE_ERROR, "ends where ']'"},
    {"[('a', '<f4')] x", FERRY_TYPE_ERROR, "byte 15"},
    {"[('a\\x00', 'f4')]", FERRY_TYPE_ERROR, "valid character"},
    {"[('\xff', 'f4')]", FERRY_TYPE_ERROR, "valid character"},
    {"[('a', 'f4'), ('a', 'f4')]", FERRY_VALUE_ERROR, "'a' is repeated"},
    {"[('', 'f4')]", FERRY_VALUE_ERROR, "empty"},
    {"[('a', 'f4', (-1,))]", FERRY_VALUE_ERROR, "negative"},
    {"[('a', 'f4', (65536, 65536))]", FERRY_VALUE_ERROR, "limit"},
    {"{'names': ['a']}", FERRY_VALUE_ERROR, "formats"},
    {"{'names': ['a'], 'names': ['b']}", FERRY_TYPE_ERROR, "repeated key"},
    {"{'names': ['a', 'b'], 'formats': ['f4']}", FERRY_VALUE_ERROR, "as long as"},
    {"{'names': ['a'], 'formats': ['f4'], 'itemsize': 3}", FERRY_VALUE_ERROR, "past"},
    {"{'names': ['a', 'b'], 'formats': ['f4', 'u1'], 'offsets': [0, 3]}", FERRY_VALUE_ERROR,
     "overlaps"},
};

TEST(text_that_is_no_dtype_is_refused)
{
    ferry_dtype *dtype = NULL;
    for (size_t i = 0; i < FY_COUNT(refused); i++)
        CK_FAILS(ferry_dtype_parse(refused[i].spec, &dtype), refused[i].status, refused[i].message);
    ck_assert_ptr_null(dtype);
}

struct inner {
    int16_t id;
    double weight;
};

struct outer {
    uint8_t flag;
    struct inner part;
    float grid[2][3];
    char name[5];
};

KEEPING_TEST(a_struct_and_its_texts_give_one_record)
{
    const ferry_dtype *inner =
        DTYPE(ferry_dtype_struct, sizeof(struct inner),
              FERRY_FIELDS(FERRY_FIELD(struct inner, weight), FERRY_FIELD(struct inner, id)));
    const ferry_dtype *outer = DTYPE(
        ferry_dtype_struct, sizeof(struct outer),
        FERRY_FIELDS(FERRY_FIELD(struct outer, flag), FERRY_FIELD_AS(struct outer, part, inner),
                     FERRY_SUBARRAY(struct outer, grid, ferry_float32, 2, 3),
                     FERRY_FIELD(struct outer, name)));
    ck_assert_str_eq(ferry_dtype_name(outer),
                     "[('flag', '|u1'), ('', '|V7'), "
                     "('part', [('id', '<i2'), ('', '|V6'), ('weight', '<f8')]), "
                     "('grid', '<f4', (2, 3)), ('name', '|S5'), ('', '|V3')]");
    ck_assert_uint_eq(ferry_dtype_alignment(outer), _Alignof(struct outer));
    ck_assert_str_eq(ferry_dtype_typestr(outer), "|V56");
    ck_assert(ferry_dtype_equal(outer, parsed(ferry_dtype_name(outer))));
    ck_assert(ferry_dtype_equal(
        inner, parsed("{'names': ['id', 'weight'], 'formats': ['i2', 'f8'], 'aligned': True}")));
    ck_assert(ferry_dtype_equal(inner, parsed("{'offsets': [8, 0], 'names': ['weight', 'id'], "
                                              "'formats': ['f8', 'i2'], 'itemsize': 16}")));
    ck_assert(!ferry_dtype_equal(inner, parsed("[('id', 'i2'), ('weight', 'f8')]")));

    const ferry_field *grid = ferry_dtype_find_field(outer, "grid");
    ck_assert_ptr_eq(grid, ferry_dtype_field(outer, 2));
    ck_assert_uint_eq(grid->offset, offsetof(struct outer, grid));
    ck_assert_uint_eq(grid->size, 24);
    ck_assert_int_eq(ferry_dtype_nfields(outer), 4);
    ck_assert_ptr_null(ferry_dtype_field(outer, 4));
}

KEEPING_TEST(fields_in_turn_are_packed_or_padded)
{
    const ferry_field fields[] = {{.name = "a", .dtype = ferry_uint8},
                                  {.name = "b", .dtype = ferry_int32},
                                  {.name = "it's", .dtype = ferry_char, .size = 2}};
    ck_assert_str_eq(ferry_dtype_name(DTYPE(ferry_dtype_record, 3, fields, 0)),
                     "[('a', '|u1'), ('b', '<i4'), ('it\\'s', '|S2')]");
    ck_assert_str_eq(ferry_dtype_name(DTYPE(ferry_dtype_record, 3, fields, FERRY_ALIGNED)),
                     "[('a', '|u1'), ('', '|V3'), ('b', '<i4'), ('it\\'s', '|S2'), ('', '|V2')]");
}

TEST(a_member_declared_with_the_wrong_dtype_is_refused)
{
    ferry_dtype *dtype;
    CK_FAILS(ferry_dtype_struct(sizeof(struct inner),
                                FERRY_FIELDS(FERRY_FIELD_AS(struct inner, weight, ferry_float32)),
                                &dtype),
             FERRY_VALUE_ERROR, "'weight' has 8 bytes");
    CK_FAILS(ferry_dtype_struct(sizeof(struct outer), FERRY_FIELDS(FERRY_FIELD(struct outer, part)),
                                &dtype),
             FERRY_TYPE_ERROR, "'part' has no dtype");
}

static const char *nested(int depth)
{
    static char text[1024];
    char *end = text;
    for (int i = 0; i < depth; i++)
        end = stpcpy(end, "[('a', ");
    end = stpcpy(end, "'u1'");
    for (int i = 0; i < depth; i++)
        end = stpcpy(end, ")]");
    return text;
}

KEEPING_TEST(records_nest_32_deep)
{
    const ferry_field deepest = {.name = "a", .dtype = parsed(nested(32))};
    ferry_dtype *dtype;
    CK_FAILS(ferry_dtype_parse(nested(33), &dtype), FERRY_VALUE_ERROR, "more than 32 deep");
    CK_FAILS(ferry_dtype_record(1, &deepest, 0, &dtype), FERRY_VALUE_ERROR, "more than 32 deep");
}

KEEPING_TEST(a_record_may_have_as_many_fields_as_fit_in_a_mebibyte)
{
    char *text = malloc(2 * FY_MIB), *end = stpcpy(text, "[");
    for (int i = 0; i < 50000; i++)
        end += sprintf(end, "('f%d', '|u1'), ", i);
    stpcpy(end, "]");
    ck_assert_int_eq(ferry_dtype_nfields(parsed(text)), 50000);
    memset(text + 1, ' ', FY_MIB);
    text[FY_MIB + 1] = '\0';
    ferry_dtype *dtype;
    CK_FAILS(ferry_dtype_parse(text, &dtype), FERRY_VALUE_ERROR, "1 MiB");
    free(text);
}

KEEPING_TEST(accessors_give_nothing_for_what_is_no_dtype)
{
    const void *array = counting(ferry_int8, FERRY_SHAPE(1));
    ck_assert_int_eq(ferry_dtype_kind(array), FERRY_KIND_NONE);
    ck_assert_uint_eq(ferry_dtype_itemsize(NULL), 0);
    ck_assert_ptr_null(ferry_dtype_name(array));
    ck_assert_ptr_null(ferry_dtype_unit(NULL));
    ck_assert_ptr_null(ferry_dtype_find_field(NULL, "a"));
    ck_assert(!ferry_dtype_equal(NULL, NULL));
    ck_assert_str_eq(ferry_dtype_unit(parsed("m8[15m]")), "15m");
}
