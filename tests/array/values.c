#include <complex.h>
#include <math.h>

#include "tests/array/support.h"

static const char *converted(ferry_value value, const char *spec)
{
    ferry_array *item = ARRAY(ferry_host_array, 0, NULL, parsed(spec), NULL, 0);
    CK_OK(ferry_value_convert(value, ferry_array_dtype(item), ferry_array_data(item)));
    return text_of(item);
}

#define CK_CONVERTS(x, spec, expected) ck_assert_str_eq(converted(FERRY_VALUE(x), spec), expected)

#define CK_REFUSES(x, spec, status, message)                                                \
    do {                                                                                    \
        char item[32] = "untouched";                                                        \
        CK_FAILS(ferry_value_convert(FERRY_VALUE(x), parsed(spec), item), status, message); \
        ck_assert_str_eq(item, "untouched");                                                \
    } while (0)

KEEPING_TEST(a_number_takes_the_type_of_its_destination)
{
    CK_CONVERTS(3, "f4", "3.0");
    CK_CONVERTS(-2.9, "i2", "-2");
    CK_CONVERTS(-0.5, "u1", "0");
    CK_CONVERTS(0.1F, "f4", "0.1");
    CK_CONVERTS(0.1, "f2", "0.1");
    CK_CONVERTS(1e6, "f2", "inf");
    CK_CONVERTS(257, "bfloat16", "256.0");
    CK_CONVERTS(0.25, "bool", "True");
    CK_CONVERTS((bool)true, "c8", "(1.0+0.0j)");
    CK_CONVERTS(1.5 - 2.0 * I, "c16", "(1.5-2.0j)");
    CK_CONVERTS(UINT64_MAX, "u8", "18446744073709551615");
    CK_CONVERTS(-0x1p63, "i8", "-9223372036854775808");
    CK_CONVERTS(86400, "M8[s]", "86400");
    CK_CONVERTS(INT64_MIN, "m8[s]", "NaT");
}

KEEPING_TEST(a_number_that_does_not_fit_is_refused)
{
    CK_REFUSES(256, "u1", FERRY_OVERFLOW_ERROR, "256 is out of range for uint8");
    CK_REFUSES(-1, "u8", FERRY_OVERFLOW_ERROR, "-1 is out of range");
    CK_REFUSES(-129, "i1", FERRY_OVERFLOW_ERROR, "-129");
    CK_REFUSES(128.0, "i1", FERRY_OVERFLOW_ERROR, "128");
    CK_REFUSES(0x1p63, "i8", FERRY_OVERFLOW_ERROR, "int64");
    CK_REFUSES(UINT64_MAX, "i8", FERRY_OVERFLOW_ERROR, "18446744073709551615");
    CK_REFUSES(INFINITY, "i4", FERRY_OVERFLOW_ERROR, "inf");
    CK_REFUSES(NAN, "i4", FERRY_VALUE_ERROR, "nan");
}

KEEPING_TEST(kinds_do_not_mix)
{
    const int64_t seconds = 5;
    CK_REFUSES(1.0 * I, "f8", FERRY_TYPE_ERROR, "a complex number to float64");
    CK_REFUSES("1", "i4", FERRY_TYPE_ERROR, "a string to int32");
    CK_REFUSES(1, "S4", FERRY_TYPE_ERROR, "an integer to S4");
    CK_REFUSES(1.5, "M8[s]", FERRY_TYPE_ERROR, "datetime64[s]");
    CK_REFUSES(ferry_value_item(parsed("m8[s]"), &seconds), "m8[ms]", FERRY_TYPE_ERROR, "[s] to");
    CK_REFUSES(counting(ferry_int8, FERRY_SHAPE(1)), "i1", FERRY_TYPE_ERROR, "an array");
    CK_REFUSES((const char *)NULL, "S4", FERRY_TYPE_ERROR, "NULL");
    CK_REFUSES((ferry_value){0}, "i4", FERRY_TYPE_ERROR, "unknown tag");
}

KEEPING_TEST(a_string_is_padded_or_cut)
{
    CK_CONVERTS("ab", "S4", "b'ab'");
    CK_CONVERTS("abcdef", "S4", "b'abcd'");
    CK_CONVERTS(ferry_value_bytes("a\0\xff", 3), "S4", "b'a\\x00\\xff'");
    CK_CONVERTS("añ€😀!", "U4", "'añ€😀'");
    CK_CONVERTS("", "U2", "''");
    CK_CONVERTS(ferry_value_item(parsed("S3"), "ab"), "U4", "'ab'");
    CK_REFUSES("\xc0\x80", "U2", FERRY_VALUE_ERROR, "not UTF-8");
}

KEEPING_TEST(a_record_takes_a_value_in_every_field_or_in_none)
{
    CK_CONVERTS(7, "[('a', 'u1'), ('b', [('c', 'f4')], (2,))]", "(7, [(7.0,), (7.0,)])");
    CK_REFUSES(300, "[('a', 'i4'), ('b', 'u1')]", FERRY_OVERFLOW_ERROR, "300");
}
