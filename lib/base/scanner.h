/* Reads the pieces of Python's literals, in which dtypes, .npy headers and indices are written. */
#ifndef FY_SCANNER_H
#define FY_SCANNER_H

#include <string.h>

#include <ferry/dtype.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"

typedef struct fy_scanner {
    const char *start, *at, *end;
    const char *subject; /* for messages: "the index" */
    ferry_status error;  /* the class of a syntax error */
    bool latin1;         /* the encoding of strings, which is otherwise UTF-8 */
} fy_scanner;

static inline fy_scanner fy_scanner_over(const char *text, size_t length, const char *subject,
                                         ferry_status error)
{
    return (fy_scanner){text, text, text + length, subject, error, false};
}

/* Set the message for a syntax error here, given words or a token, and return its class. */
FERRY_CHECKED ferry_status fy_scan_fail(const fy_scanner *self, const char *expected);
FERRY_CHECKED ferry_status fy_scan_fail_for(const fy_scanner *self, const char *token);

static inline bool fy_is_digit(int character)
{
    return character >= '0' && character <= '9';
}

/* All that follow first skip white space. Those that an index needs are inline, for its speed. */

/* The next character, or -1 at the end. */
static inline int fy_scan_peek(fy_scanner *self)
{
    for (; self->at < self->end; self->at++) {
        int next = (unsigned char)*self->at;
        if (next > ' ' || (next != ' ' && (next < '\t' || next > '\r')))
            return next;
    }
    return -1;
}

/* Passes `token` if it comes next. */
static inline bool fy_scan_accept(fy_scanner *self, const char *token)
{
    size_t length = strlen(token);
    if (fy_scan_peek(self) != token[0] || (size_t)(self->end - self->at) < length ||
        memcmp(self->at, token, length) != 0)
        return false;
    self->at += length;
    return true;
}

FERRY_CHECKED static inline ferry_status fy_scan_expect(fy_scanner *self, const char *token)
{
    return fy_scan_accept(self, token) ? FERRY_OK : fy_scan_fail_for(self, token);
}

/* Passes an integer if one comes next. One that does not fit becomes INT64_MAX or its negative. */
static inline bool fy_scan_accept_integer(fy_scanner *self, int64_t *out)
{
    int first = fy_scan_peek(self);
    const char *at = self->at + (first == '-' || first == '+');
    if (at == self->end || !fy_is_digit(*at))
        return false;
    int64_t value = 0;
    for (; at < self->end && fy_is_digit(*at); at++)
        if (!FY_MUL_FITS(value, 10, &value) || !FY_ADD_FITS(value, *at - '0', &value))
            value = INT64_MAX;
    self->at = at;
    *out = first == '-' ? -value : value;
    return true;
}

FERRY_CHECKED ferry_status fy_scan_expect_end(fy_scanner *self);
FERRY_CHECKED ferry_status fy_scan_size(fy_scanner *self, size_t *out);
FERRY_CHECKED ferry_status fy_scan_bool(fy_scanner *self, bool *out);

/* Replaces `out` with a quoted string's value: valid UTF-8 with no NUL inside. */
FERRY_CHECKED ferry_status fy_scan_string(fy_scanner *self, fy_text *out);

/* A tuple of at most FERRY_MAX_NDIM integers. */
FERRY_CHECKED ferry_status fy_scan_shape(fy_scanner *self, int *ndim, int64_t *shape);

/* Calls `item` for each entry between the two `brackets`, such as "[]". */
FERRY_CHECKED ferry_status fy_scan_sequence(fy_scanner *self, const char *brackets,
                                            ferry_status (*item)(void *state), void *state);

/* A dictionary's key and its colon. It must be one of `keys`, and not yet a bit of `*seen`. */
FERRY_CHECKED ferry_status fy_scan_key(fy_scanner *self, const char *const *keys, int count,
                                       unsigned *seen, int *out);

#endif
