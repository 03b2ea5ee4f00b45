/* The dtypes that are one word: "float32", "<f4", "S8", "datetime64[ms]". */
#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "layout/dtype/parse.h"

/* NumPy's other names and its letters for C's types, where they mean the same on every platform. */
static const char *const aliases[][2] = {
    {"?", "bool"},
    {"b", "int8"},
    {"B", "uint8"},
    {"h", "int16"},
    {"H", "uint16"},
    {"i", "int32"},
    {"I", "uint32"},
    {"q", "int64"},
    {"Q", "uint64"},
    {"e", "float16"},
    {"f", "float32"},
    {"d", "float64"},
    {"F", "complex64"},
    {"D", "complex128"},
    {"bool_", "bool"},
    {"int", "int64"},
    {"uint", "uint64"},
    {"half", "float16"},
    {"single", "float32"},
    {"double", "float64"},
    {"float", "float64"},
    {"complex", "complex128"},
    {"byte", "int8"},
    {"ubyte", "uint8"},
    {"short", "int16"},
    {"ushort", "uint16"},
    {"intc", "int32"},
    {"uintc", "uint32"},
    {"int_", "int64"},
    {"intp", "int64"},
    {"uintp", "uint64"},
    {"longlong", "int64"},
    {"ulonglong", "uint64"},
    {"csingle", "complex64"},
    {"cdouble", "complex128"},
};

static const ferry_dtype *find_constant(const char *name)
{
    for (size_t i = 0; i < FY_COUNT(aliases); i++)
        if (strcmp(name, aliases[i][0]) == 0)
            return fy_dtype_named(aliases[i][1]);
    return fy_dtype_named(name);
}

static ferry_status refuse(const char *word)
{
    return FY_FAIL(FERRY_TYPE_ERROR, "'%.60s' is not a dtype that ferry knows", word);
}

static bool accept_digits(fy_scanner *rest, int64_t *out)
{
    return fy_is_digit(*rest->at) && fy_scan_accept_integer(rest, out);
}

/* What follows "M8": nothing, or a unit in brackets. */
static ferry_status time_from(const char *word, ferry_kind kind, fy_scanner *rest,
                              ferry_dtype **out)
{
    int64_t multiple = 1;
    char unit[3] = "";
    if (rest->at == rest->end)
        return fy_dtype_time(kind, multiple, unit, out);
    if (!fy_scan_accept(rest, "["))
        return refuse(word);
    accept_digits(rest, &multiple);
    ptrdiff_t length = rest->end - rest->at - 1;
    if (length < 1 || length >= (ptrdiff_t)sizeof unit || rest->end[-1] != ']')
        return refuse(word);
    memcpy(unit, rest->at, (size_t)length);
    return fy_dtype_time(kind, multiple, unit, out);
}

/* A letter and a size. */
static ferry_status sized_from(const char *word, bool has_order, fy_scanner *rest,
                               ferry_dtype **out)
{
    int64_t size;
    if (rest->at == rest->end)
        return refuse(word);
    ferry_kind kind = (ferry_kind)(unsigned char)*rest->at++;
    if (!accept_digits(rest, &size) || rest->at != rest->end || kind == FERRY_KIND_BFLOAT)
        return refuse(word);
    /* NumPy has no bfloat16. Its extensions write it as two opaque bytes that have an order. */
    if (kind == FERRY_KIND_RECORD && size == 2 && has_order)
        kind = FERRY_KIND_BFLOAT;
    if (kind == FERRY_KIND_BYTES || kind == FERRY_KIND_UNICODE || kind == FERRY_KIND_RECORD)
        return fy_dtype_sized(kind, (size_t)size, out);
    *out = ferry_retain(ferry_dtype_number(kind, (size_t)size));
    return *out ? FERRY_OK : refuse(word);
}

ferry_status fy_dtype_from_word(const char *word, bool *foreign, ferry_dtype **out)
{
    bool has_order = *word == '<' || *word == '>';
    const char *body = word + (has_order || *word == '|' || *word == '=');
    fy_scanner rest = fy_scanner_over(body, strlen(body), "the dtype", FERRY_TYPE_ERROR);
    if (*body == 'O' || strcmp(body, "object") == 0)
        return FY_FAIL(FERRY_TYPE_ERROR, "object arrays hold Python objects, which C cannot read");

    ferry_dtype *dtype = ferry_retain(find_constant(body));
    if (fy_scan_accept(&rest, "M8") || fy_scan_accept(&rest, "datetime64"))
        FERRY_TRY(time_from(word, FERRY_KIND_DATETIME, &rest, &dtype));
    else if (fy_scan_accept(&rest, "m8") || fy_scan_accept(&rest, "timedelta64"))
        FERRY_TRY(time_from(word, FERRY_KIND_TIMEDELTA, &rest, &dtype));
    else if (!dtype)
        FERRY_TRY(sized_from(word, has_order, &rest, &dtype));
    *foreign = has_order && dtype->typestr[0] != '|' && dtype->typestr[0] != *word;
    *out = dtype;
    return FERRY_OK;
}
