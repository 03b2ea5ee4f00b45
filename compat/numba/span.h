/* Text that need not end with a NUL, read from the front. */
#ifndef FY_NUMBA_SPAN_H
#define FY_NUMBA_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct fy_span {
    const char *data;
    size_t size;
} fy_span;

/* The arguments of "%.*s" for a span that came from a file, and so may be of any length. */
#define FY_SPAN_EXCERPT(span) (int)((span).size < 200 ? (span).size : 200), (span).data

static inline fy_span fy_span_of(const char *text)
{
    return (fy_span){text, strlen(text)};
}

static inline bool fy_span_equal(fy_span a, fy_span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool fy_span_is(fy_span span, const char *text)
{
    return fy_span_equal(span, fy_span_of(text));
}

/* Removes and returns the first `size` bytes, which must be there. */
static inline fy_span fy_span_cut(fy_span *rest, size_t size)
{
    fy_span front = {rest->data, size};
    rest->data += size;
    rest->size -= size;
    return front;
}

/* The first byte, or NUL at the end. */
static inline char fy_span_peek(fy_span rest)
{
    return (char)(rest.size ? rest.data[0] : 0);
}

/* These remove what they match, and leave `rest` alone if they give false. */
bool fy_span_take(fy_span *rest, const char *prefix);
bool fy_span_take_number(fy_span *rest, int *out); /* decimal, from 0 to INT_MAX */

/* Removes and returns the ASCII letters, digits and underscores at the front. */
fy_span fy_span_take_word(fy_span *rest);

/* The part from the first `text` on, which is empty if there is none. */
fy_span fy_span_find(fy_span span, const char *text);

#endif
