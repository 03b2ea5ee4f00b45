#include "base/scanner.h"

#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"

ferry_status fy_scan_fail(const fy_scanner *self, const char *expected)
{
    char found[25];
    size_t length = FY_MIN((size_t)(self->end - self->at), sizeof found - 1);
    for (size_t i = 0; i < length; i++)
        found[i] = (char)(self->at[i] >= ' ' && self->at[i] <= '~' ? self->at[i] : '?');
    found[length] = '\0';
    if (length == 0)
        return FY_FAIL(self->error, "%s ends where %s should follow", self->subject, expected);
    return FY_FAIL(self->error, "%s has \"%s\" at byte %td, where %s should be", self->subject,
                   found, self->at - self->start, expected);
}

ferry_status fy_scan_fail_for(const fy_scanner *self, const char *token)
{
    char quoted[16];
    snprintf(quoted, sizeof quoted, "'%s'", token);
    return fy_scan_fail(self, quoted);
}

ferry_status fy_scan_expect_end(fy_scanner *self)
{
    return fy_scan_peek(self) < 0 ? FERRY_OK : fy_scan_fail(self, "the end");
}

ferry_status fy_scan_size(fy_scanner *self, size_t *out)
{
    int64_t value;
    if (fy_scan_peek(self) == '-' || !fy_scan_accept_integer(self, &value))
        return fy_scan_fail(self, "a size");
    *out = (size_t)value;
    return FERRY_OK;
}

ferry_status fy_scan_bool(fy_scanner *self, bool *out)
{
    *out = fy_scan_accept(self, "True");
    return *out || fy_scan_accept(self, "False") ? FERRY_OK : fy_scan_fail(self, "True or False");
}

static bool scan_hex(fy_scanner *self, int digits, uint32_t *code)
{
    for (*code = 0; digits > 0 && self->at < self->end; digits--) {
        int digit = (unsigned char)*self->at++, letter = digit | 0x20;
        if (!fy_is_digit(digit) && (letter < 'a' || letter > 'f'))
            return false;
        *code = *code << 4 | (uint32_t)(fy_is_digit(digit) ? digit - '0' : letter - 'a' + 10);
    }
    return digits == 0;
}

/* The escapes that Python's repr() writes. */
static bool scan_escape(fy_scanner *self, uint32_t *code)
{
    static const char letters[] = "\\'\"nrt", meanings[] = "\\'\"\n\r\t";
    if (self->at == self->end)
        return false;
    char letter = *self->at++;
    const char *simple = memchr(letters, letter, sizeof letters - 1);
    if (simple) {
        *code = (uint32_t)meanings[simple - letters];
        return true;
    }
    int digits = 2 * (letter == 'x') + 4 * (letter == 'u') + 8 * (letter == 'U');
    return digits > 0 && scan_hex(self, digits, code) && fy_is_code_point(*code);
}

static bool scan_character(fy_scanner *self, uint32_t *code)
{
    if (*self->at != '\\' && !self->latin1)
        return fy_utf8_next(&self->at, self->end, code);
    *code = (unsigned char)*self->at++;
    return *code != '\\' || scan_escape(self, code);
}

ferry_status fy_scan_string(fy_scanner *self, fy_text *out)
{
    fy_scan_accept(self, "u"); /* as Python 2 wrote it */
    int quote = fy_scan_peek(self);
    if (quote != '\'' && quote != '"')
        return fy_scan_fail(self, "a quoted string");
    out->length = 0;
    fy_text_add(out, "");
    for (self->at++; self->at < self->end && *self->at != quote;) {
        fy_scanner before = *self;
        uint32_t code;
        if (!scan_character(self, &code) || code == 0)
            return fy_scan_fail(&before, "a valid character");
        fy_text_add_code_point(out, code);
    }
    if (self->at == self->end)
        return fy_scan_fail(self, "a closing quote");
    self->at++;
    return out->status;
}

ferry_status fy_scan_sequence(fy_scanner *self, const char *brackets,
                              ferry_status (*item)(void *state), void *state)
{
    const char open[] = {brackets[0], '\0'}, *close = &brackets[1];
    FERRY_TRY(fy_scan_expect(self, open));
    while (!fy_scan_accept(self, close)) {
        FERRY_TRY(item(state));
        if (!fy_scan_accept(self, ","))
            return fy_scan_expect(self, close);
    }
    return FERRY_OK;
}

typedef struct shape_reader {
    fy_scanner *scanner;
    int *ndim;
    int64_t *shape;
} shape_reader;

static ferry_status scan_length(void *state)
{
    shape_reader *reader = state;
    if (*reader->ndim == FERRY_MAX_NDIM)
        return FY_FAIL(FERRY_VALUE_ERROR, "%s has a shape of more than %d axes",
                       reader->scanner->subject, FERRY_MAX_NDIM);
    if (!fy_scan_accept_integer(reader->scanner, &reader->shape[(*reader->ndim)++]))
        return fy_scan_fail(reader->scanner, "a length");
    fy_scan_accept(reader->scanner, "L"); /* as Python 2 wrote it */
    return FERRY_OK;
}

ferry_status fy_scan_shape(fy_scanner *self, int *ndim, int64_t *shape)
{
    *ndim = 0;
    return fy_scan_sequence(self, "()", scan_length, &(shape_reader){self, ndim, shape});
}

ferry_status fy_scan_key(fy_scanner *self, const char *const *keys, int count, unsigned *seen,
                         int *out)
{
    FY_AUTO_TEXT fy_text key = {0};
    FERRY_TRY(fy_scan_string(self, &key));
    for (*out = 0; *out < count; ++*out) {
        if (key.length > 0 && strcmp(key.data, keys[*out]) == 0 && !(*seen & 1U << *out)) {
            *seen |= 1U << *out;
            return fy_scan_expect(self, ":");
        }
    }
    return FY_FAIL(self->error, "%s has an unknown or repeated key, '%.40s'", self->subject,
                   key.data);
}
