#include "compat/numba/span.h"

#include "base/arithmetic.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool fy_span_take(fy_span *rest, const char *prefix)
{
    size_t size = strlen(prefix);
    if (rest->size < size || memcmp(rest->data, prefix, size) != 0)
        return false;
    fy_span_cut(rest, size);
    return true;
}

bool fy_span_take_number(fy_span *rest, int *out)
{
    int number = 0;
    size_t size = 0;
    for (; size < rest->size && is_digit(rest->data[size]); size++)
        if (!FY_MUL_FITS(number, 10, &number) ||
            !FY_ADD_FITS(number, rest->data[size] - '0', &number))
            return false;
    if (size == 0)
        return false;
    fy_span_cut(rest, size);
    *out = number;
    return true;
}

fy_span fy_span_take_word(fy_span *rest)
{
    size_t size = 0;
    for (; size < rest->size; size++) {
        char c = rest->data[size];
        if (!is_digit(c) && c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z'))
            break;
    }
    return fy_span_cut(rest, size);
}

fy_span fy_span_find(fy_span span, const char *text)
{
    const char *found = memmem(span.data, span.size, text, strlen(text));
    fy_span_cut(&span, found ? (size_t)(found - span.data) : span.size);
    return span;
}
