#include "layout/dtype/describe.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"
#include "layout/dtype/value.h"
#include "layout/shape/shape.h"

enum {
    MAX_DIGITS = 17
};

static bool reads_back(const char *digits, double value, fy_scalar type)
{
    double read = strtod(digits, NULL);
    char narrow[sizeof(fy_wide)];
    fy_convert(narrow, type, &read, FY_FLOAT64);
    return fy_scalar_load(narrow, type).real == value;
}

/* Adds digits from snprintf() with a full stop, whatever the locale has in its place. */
static void add_digits(fy_text *text, const char *digits)
{
    size_t whole = strspn(digits, "0123456789");
    size_t point = strcspn(digits + whole, "0123456789e");
    fy_text_append(text, digits, whole);
    fy_text_add(text, point > 0 ? "." : "");
    fy_text_add(text, digits + whole + point);
}

/* The fewest digits that a float of this type reads back from. */
static void add_real(fy_text *text, double value, fy_scalar type)
{
    if (signbit(value) && !isnan(value)) {
        fy_text_add(text, "-");
        value = -value;
    }
    if (!isfinite(value)) {
        fy_text_add(text, isnan(value) ? "nan" : "inf");
        return;
    }
    char digits[64];
    int decimals = -1;
    do
        snprintf(digits, sizeof digits, "%.*e", ++decimals, value);
    while (decimals < MAX_DIGITS - 1 && !reads_back(digits, value, type));
    int exponent = (int)strtol(strchr(digits, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 16)
        snprintf(digits, sizeof digits, "%.*f", FY_MAX(decimals - exponent, 1),
                 strtod(digits, NULL));
    add_digits(text, digits);
}

static void add_complex(fy_text *text, const double *parts, fy_scalar type)
{
    fy_text_add(text, "(");
    add_real(text, parts[0], type);
    fy_text_add(text, signbit(parts[1]) && !isnan(parts[1]) ? "" : "+");
    add_real(text, parts[1], type);
    fy_text_add(text, "j)");
}

static void add_number(fy_text *text, const ferry_dtype *dtype, ferry_value value)
{
    char digits[24];
    switch (value.tag) {
    case FERRY_BOOL_VALUE:
        fy_text_add(text, value.as.integer ? "True" : "False");
        break;
    case FERRY_UINT_VALUE:
        snprintf(digits, sizeof digits, "%" PRIu64, value.as.unsigned_integer);
        fy_text_add(text, digits);
        break;
    case FERRY_FLOAT_VALUE:
        add_real(text, value.as.real, dtype->scalar);
        break;
    case FERRY_COMPLEX_VALUE:
        add_complex(text, value.as.parts, dtype->scalar == FY_COMPLEX64 ? FY_FLOAT32 : FY_FLOAT64);
        break;
    default:
        if (fy_dtype_is_time(dtype) && value.as.integer == FY_NAT)
            fy_text_add(text, "NaT");
        else
            fy_text_add_integer(text, value.as.integer);
    }
}

static void add_bytes(fy_text *text, const char *bytes, size_t size)
{
    fy_text_add(text, "b'");
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte < 0x80)
            fy_text_add_escaped(text, byte);
        else
            fy_text_add_hex_escape(text, byte);
    }
    fy_text_add(text, "'");
}

static void add_unicode(fy_text *text, const ferry_dtype *dtype, const char *item)
{
    fy_text_add(text, "'");
    for (size_t i = 0, length = fy_string_length(dtype, item); i < length; i++)
        fy_text_add_escaped(text, fy_string_character(dtype, item, i));
    fy_text_add(text, "'");
}

/* The `size` bytes of a field that start at `items`, from `axis` of its shape on. */
static void add_subarray(fy_text *text, const ferry_field *field, int axis, const char *items,
                         size_t size)
{
    if (axis == field->ndim) {
        fy_describe_item(text, field->dtype, items);
        return;
    }
    fy_text_add(text, "[");
    for (size_t at = 0; at < size; at += size / (size_t)field->shape[axis]) {
        fy_text_add(text, at > 0 ? ", " : "");
        add_subarray(text, field, axis + 1, items + at, size / (size_t)field->shape[axis]);
    }
    fy_text_add(text, "]");
}

static void add_record(fy_text *text, const ferry_dtype *dtype, const char *item)
{
    fy_text_add(text, "(");
    for (int i = 0; i < dtype->nfields; i++) {
        const ferry_field *field = &dtype->fields[i];
        fy_text_add(text, i > 0 ? ", " : "");
        add_subarray(text, field, 0, item + field->offset, field->size);
    }
    fy_text_add(text, dtype->nfields == 1 ? ",)" : ")");
}

void fy_describe_item(fy_text *text, const ferry_dtype *dtype, const char *item)
{
    if (dtype->nfields > 0)
        add_record(text, dtype, item);
    else if (dtype->kind == FERRY_KIND_RECORD)
        add_bytes(text, item, dtype->itemsize);
    else if (dtype->kind == FERRY_KIND_BYTES)
        add_bytes(text, item, fy_string_length(dtype, item));
    else if (dtype->kind == FERRY_KIND_UNICODE)
        add_unicode(text, dtype, item);
    else
        add_number(text, dtype, fy_value_load(dtype, item));
}
