#include "layout/dtype/value.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"

ferry_value ferry_value_bool(bool value)
{
    return (ferry_value){FERRY_BOOL_VALUE, {.integer = value}};
}

ferry_value ferry_value_int(int64_t value)
{
    return (ferry_value){FERRY_INT_VALUE, {.integer = value}};
}

ferry_value ferry_value_uint(uint64_t value)
{
    return (ferry_value){FERRY_UINT_VALUE, {.unsigned_integer = value}};
}

ferry_value ferry_value_float(double value)
{
    return (ferry_value){FERRY_FLOAT_VALUE, {.real = value}};
}

ferry_value ferry_value_complex(double real, double imaginary)
{
    return (ferry_value){FERRY_COMPLEX_VALUE, {.parts = {real, imaginary}}};
}

ferry_value ferry_value_text(const char *text)
{
    /* A size without data is refused when the value is used. */
    return ferry_value_bytes(text, text ? strlen(text) : 1);
}

ferry_value ferry_value_bytes(const void *data, size_t size)
{
    return (ferry_value){FERRY_TEXT_VALUE, {.text = {data, size}}};
}

ferry_value ferry_value_item(const ferry_dtype *dtype, const void *data)
{
    return (ferry_value){FERRY_ITEM_VALUE, {.item = {dtype, data}}};
}

ferry_value ferry_value_array(const ferry_array *array)
{
    return (ferry_value){FERRY_ARRAY_VALUE, {.array = array}};
}

static fy_scalar scalar_of(const ferry_dtype *dtype)
{
    return fy_dtype_is_time(dtype) ? FY_INT64 : dtype->scalar;
}

ferry_value fy_value_load(const ferry_dtype *dtype, const void *item)
{
    fy_wide wide = fy_scalar_load(item, scalar_of(dtype));
    switch (dtype->kind) {
    case FERRY_KIND_BOOL:
        return ferry_value_bool(wide.integer);
    case FERRY_KIND_UINT:
        return ferry_value_uint(wide.integer);
    case FERRY_KIND_FLOAT:
    case FERRY_KIND_BFLOAT:
        return ferry_value_float(wide.real);
    case FERRY_KIND_COMPLEX:
        return ferry_value_complex(wide.real, wide.imaginary);
    default:
        return ferry_value_int((int64_t)wide.integer);
    }
}

/* The type of the member that holds a number. */
static fy_scalar held_type(ferry_value value)
{
    switch (value.tag) {
    case FERRY_UINT_VALUE:
        return FY_UINT64;
    case FERRY_FLOAT_VALUE:
        return FY_FLOAT64;
    case FERRY_COMPLEX_VALUE:
        return FY_COMPLEX128;
    default:
        return FY_INT64;
    }
}

void fy_value_parts(ferry_value value, double *real, double *imaginary)
{
    double parts[2];
    fy_convert(parts, FY_COMPLEX128, &value.as, held_type(value));
    *real = parts[0];
    *imaginary = parts[1];
}

uint32_t fy_string_character(const ferry_dtype *dtype, const char *item, size_t index)
{
    if (dtype->kind == FERRY_KIND_BYTES)
        return (unsigned char)item[index];
    uint32_t code;
    memcpy(&code, item + index * sizeof code, sizeof code);
    return code;
}

size_t fy_string_length(const ferry_dtype *dtype, const char *item)
{
    size_t length = dtype->itemsize / (dtype->kind == FERRY_KIND_BYTES ? 1 : sizeof(uint32_t));
    while (length > 0 && fy_string_character(dtype, item, length - 1) == 0)
        length--;
    return length;
}

static ferry_status refuse_kind(ferry_value value, const ferry_dtype *dtype)
{
    static const char *const names[] = {[FERRY_BOOL_VALUE] = "a bool",
                                        [FERRY_INT_VALUE] = "an integer",
                                        [FERRY_UINT_VALUE] = "an integer",
                                        [FERRY_FLOAT_VALUE] = "a real number",
                                        [FERRY_COMPLEX_VALUE] = "a complex number",
                                        [FERRY_TEXT_VALUE] = "a string",
                                        [FERRY_ARRAY_VALUE] = "an array"};
    return FY_FAIL(FERRY_TYPE_ERROR, "cannot convert %.2000s to %.2000s",
                   value.tag == FERRY_ITEM_VALUE ? value.as.item.dtype->name : names[value.tag],
                   dtype->name);
}

static ferry_status check_range(ferry_value value, const ferry_dtype *dtype)
{
    bool is_signed = dtype->kind != FERRY_KIND_UINT;
    uint64_t most = UINT64_MAX >> (64 - 8 * dtype->itemsize + is_signed);
    int64_t least = is_signed ? -(int64_t)most - 1 : 0;
    if (value.tag == FERRY_FLOAT_VALUE) {
        double real = value.as.real;
        if (real > -0x1p64 && real < 0x1p64 &&
            (real >= 0 ? (uint64_t)real <= most : (uint64_t)-real <= 0 - (uint64_t)least))
            return FERRY_OK;
        return FY_FAIL(isnan(real) ? FERRY_VALUE_ERROR : FERRY_OVERFLOW_ERROR,
                       "%g is out of range for %s", real, dtype->name);
    }
    bool negative = value.tag != FERRY_UINT_VALUE && value.as.integer < 0;
    uint64_t bits = value.as.unsigned_integer;
    if (negative ? value.as.integer >= least : bits <= most)
        return FERRY_OK;
    return FY_FAIL(FERRY_OVERFLOW_ERROR, "%s%" PRIu64 " is out of range for %s",
                   negative ? "-" : "", negative ? 0 - bits : bits, dtype->name);
}

/* From here on a NULL `out` asks only whether the value converts. */

static ferry_status store_number(ferry_value value, const ferry_dtype *dtype, char *out)
{
    bool is_time = fy_dtype_is_time(dtype);
    bool takes_complex = dtype->kind == FERRY_KIND_COMPLEX || dtype->kind == FERRY_KIND_BOOL;
    if (value.tag > FERRY_COMPLEX_VALUE || (value.tag == FERRY_COMPLEX_VALUE && !takes_complex) ||
        (value.tag == FERRY_FLOAT_VALUE && is_time))
        return refuse_kind(value, dtype);
    if (dtype->kind == FERRY_KIND_INT || dtype->kind == FERRY_KIND_UINT || is_time)
        FERRY_TRY(check_range(value, dtype));
    if (out)
        fy_convert(out, scalar_of(dtype), &value.as, held_type(value));
    return FERRY_OK;
}

static ferry_status store_bytes(const void *data, size_t size, const ferry_dtype *dtype, char *out)
{
    size = FY_MIN(size, dtype->itemsize);
    if (out && size > 0)
        memmove(out, data, size);
    if (out)
        memset(out + size, 0, dtype->itemsize - size);
    return FERRY_OK;
}

static ferry_status store_text(const char *text, size_t size, const ferry_dtype *dtype, char *out)
{
    if (dtype->kind == FERRY_KIND_BYTES || size == 0)
        return store_bytes(text, size, dtype, out);
    if (!fy_utf8_is_valid(text, size))
        return FY_FAIL(FERRY_VALUE_ERROR, "the text for %s is not UTF-8", dtype->name);
    const char *cursor = text, *end = text + size;
    for (size_t at = 0; out && at < dtype->itemsize; at += sizeof(uint32_t)) {
        uint32_t code = 0;
        if (cursor < end)
            fy_utf8_next(&cursor, end, &code);
        memcpy(out + at, &code, sizeof code);
    }
    return FERRY_OK;
}

static ferry_status store(ferry_value value, const ferry_dtype *dtype, char *out);

static ferry_status store_in_fields(ferry_value value, const ferry_dtype *dtype, char *out)
{
    if (out)
        memset(out, 0, dtype->itemsize);
    for (int i = 0; i < dtype->nfields; i++) {
        const ferry_field *field = &dtype->fields[i];
        char *first = out && field->size > 0 ? out + field->offset : NULL;
        size_t step = field->dtype->itemsize;
        FERRY_TRY(store(value, field->dtype, first));
        for (size_t at = step; first && at < field->size; at += step)
            memcpy(first + at, first, step);
    }
    return FERRY_OK;
}

static ferry_status store_item(ferry_value value, const ferry_dtype *dtype, char *out)
{
    const ferry_dtype *from = value.as.item.dtype;
    const char *item = value.as.item.data;
    if (ferry_dtype_equal(from, dtype) || (fy_dtype_is_string(from) && from->kind == dtype->kind))
        return store_bytes(item, from->itemsize, dtype, out);
    if (from->kind == FERRY_KIND_BYTES)
        return store(ferry_value_bytes(item, fy_string_length(from, item)), dtype, out);
    if (fy_dtype_is_number(from) || (fy_dtype_is_time(from) && fy_dtype_is_number(dtype)))
        return store(fy_value_load(from, item), dtype, out);
    return refuse_kind(value, dtype);
}

static ferry_status store(ferry_value value, const ferry_dtype *dtype, char *out)
{
    if (value.tag == FERRY_ITEM_VALUE)
        return store_item(value, dtype, out);
    if (fy_dtype_is_number(dtype) || fy_dtype_is_time(dtype))
        return store_number(value, dtype, out);
    if (dtype->nfields > 0)
        return store_in_fields(value, dtype, out);
    if (value.tag != FERRY_TEXT_VALUE)
        return refuse_kind(value, dtype);
    if (dtype->kind == FERRY_KIND_RECORD)
        return store_bytes(value.as.text.data, value.as.text.size, dtype, out);
    return store_text(value.as.text.data, value.as.text.size, dtype, out);
}

static ferry_status check_value(ferry_value value)
{
    if (value.tag < FERRY_BOOL_VALUE || value.tag > FERRY_ARRAY_VALUE)
        return FY_FAIL(FERRY_TYPE_ERROR, "the value has the unknown tag %d", (int)value.tag);
    if (value.tag == FERRY_TEXT_VALUE && value.as.text.size > 0)
        FY_REQUIRE(value.as.text.data);
    if (value.tag == FERRY_ITEM_VALUE) {
        FY_REQUIRE_OBJECT(value.as.item.dtype, &fy_dtype_class);
        FY_REQUIRE(value.as.item.data);
    }
    return FERRY_OK;
}

ferry_status ferry_value_convert(ferry_value value, const ferry_dtype *dtype, void *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(dtype, &fy_dtype_class);
    FY_REQUIRE(out);
    FERRY_TRY(check_value(value));
    if (dtype->nfields > 0)
        FERRY_TRY(store(value, dtype, NULL));
    return store(value, dtype, out);
}
