/* Reads the pieces of Python's literals, in which dtypes, .npy headers and indices are written. */
#ifndef FY_SCANNER_H
#define FY_SCANNER_H

#include <ferry/dtype.h>

#include "base/error.h"
#include "layout/text.h"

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

/* Each of these first skips white space. */

/* The next character, or -1 at the end. */
int fy_scan_peek(fy_scanner *self);

/* Passes `token` if it comes next. */
bool fy_scan_accept(fy_scanner *self, const char *token);

/* Passes an integer if one comes next. One that does not fit becomes INT64_MAX or its negative. */
bool fy_scan_accept_integer(fy_scanner *self, int64_t *out);

FERRY_CHECKED ferry_status fy_scan_expect(fy_scanner *self, const char *token);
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

/* Sets the message for a syntax error here, and returns its class. */
FERRY_CHECKED ferry_status fy_scan_fail(const fy_scanner *self, const char *expected);

#endif
