/* The kernel's format never reaches the C library: each conversion is parsed,
 * bounded and rebuilt. */
#include "ptx/instructions/print.h"

#include <stdarg.h>
#include <stdio.h>

#include "ptx/meanings/numbers.h"

enum {
    MAX_TEXT = 1 << 20, /* of one call; the GPU's whole buffer is no larger */
    MAX_FIELD = 1 << 12 /* of a width or a precision */
};

typedef struct printer {
    fy_ptx_warp *warp;
    unsigned lane;
    uint64_t values;
    int count;
    FY_PTX_LIST(char) text;
} printer;

typedef struct conversion {
    char flags[8];
    int width;
    int precision; /* negative if there is none */
    unsigned bits;
    char letter;
} conversion;

static bool run_out_of_memory(fy_ptx_warp *warp)
{
    fy_ptx_fail_for_memory(warp->block->worker);
    warp->interrupted = true;
    return false;
}

char *fy_ptx_read_string(fy_ptx_warp *warp, unsigned lane, uint64_t address, size_t limit)
{
    if (!address)
        limit = 0;
    size_t length = 0;
    for (uint64_t byte; length < limit; length++) {
        if (!fy_ptx_peek(warp, lane, address + length, 1, &byte))
            return NULL;
        if (!byte)
            break;
    }
    char *copy = address ? fy_calloc(length + 1, 1) : fy_strdup("(null)");
    if (!copy) {
        run_out_of_memory(warp);
        return NULL;
    }
    uint64_t byte;
    for (size_t i = 0; i < length && fy_ptx_peek(warp, lane, address + i, 1, &byte); i++)
        copy[i] = (char)byte;
    return copy;
}

static bool take_value(printer *self, unsigned size, uint64_t *out)
{
    uint64_t address = (self->values + size - 1) & ~(uint64_t)(size - 1);
    self->values = address + size;
    self->count++;
    return fy_ptx_peek(self->warp, self->lane, address, size, out);
}

static __attribute__((format(printf, 2, 3))) bool append(printer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int needed = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t length = needed > 0 ? (size_t)needed : 0;
    if (fy_reserve(&self->text.items, &self->text.capacity, self->text.count + length + 1, 1))
        return run_out_of_memory(self->warp);
    va_start(arguments, format);
    (void)vsnprintf(self->text.items + self->text.count, length + 1, format, arguments);
    va_end(arguments);
    self->text.count += length;
    return true;
}

static bool parse_field(printer *self, const char **at, int *out)
{
    int64_t number = 0;
    if (**at == '*') {
        uint64_t value;
        if (!take_value(self, 4, &value))
            return false;
        number = (int32_t)value;
        ++*at;
    }
    for (; **at >= '0' && **at <= '9'; ++*at)
        number = fy_ptx_clamp(number * 10 + (**at - '0'), 0, MAX_FIELD);
    *out = (int)fy_ptx_clamp(number, -MAX_FIELD, MAX_FIELD);
    return true;
}

/* From after the percent sign to the letter. */
static bool parse_conversion(printer *self, const char **at, conversion *out)
{
    *out = (conversion){.precision = -1, .bits = 32};
    for (size_t count = 0; **at && strchr("-+ #0", **at); ++*at)
        if (!strchr(out->flags, **at))
            out->flags[count++] = **at;
    if (!parse_field(self, at, &out->width))
        return false;
    if (**at == '.') {
        ++*at;
        if (!parse_field(self, at, &out->precision))
            return false;
    }
    for (; **at && strchr("hlzjt", **at); ++*at)
        out->bits = **at == 'h' ? FY_MAX(out->bits / 2, 8U) : 64;
    out->letter = **at;
    return true;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static bool append_number(printer *self, const conversion *how)
{
    bool is_integer = strchr("diouxX", how->letter);
    uint64_t value;
    if (!take_value(self, is_integer && how->bits <= 32 ? 4 : 8, &value))
        return false;
    char format[24];
    (void)snprintf(format, sizeof format, "%%%s*.*%s%c", how->flags, is_integer ? "ll" : "",
                   how->letter);
    if (!is_integer)
        return append(self, format, how->width, how->precision, fy_ptx_double(value));
    fy_ptx_type type = {.mask = UINT64_MAX >> (64 - how->bits)};
    type.sign = strchr("di", how->letter) ? type.mask / 2 + 1 : 0;
    return append(self, format, how->width, how->precision,
                  (unsigned long long)fy_ptx_extend(value, &type));
}

#pragma GCC diagnostic pop

static bool append_other(printer *self, const conversion *how)
{
    int width = strchr(how->flags, '-') ? -abs(how->width) : how->width;
    uint64_t value;
    if (!take_value(self, how->letter == 'c' ? 4 : 8, &value))
        return false;
    if (how->letter == 'c')
        return append(self, "%*c", width, (int)(value & UINT8_MAX));
    if (how->letter == 'p')
        return value ? append(self, "%#*llx", width, (unsigned long long)value)
                     : append(self, "%*s", width, "(nil)");
    size_t limit = how->precision < 0 ? MAX_TEXT : (size_t)how->precision;
    FY_AUTO_FREE char *string = fy_ptx_read_string(self->warp, self->lane, value, limit);
    return string && append(self, "%*s", width, string);
}

/* A conversion that is not known is written as it stands. */
static bool append_conversion(printer *self, const char **at)
{
    const char *start = (*at)++;
    conversion how;
    if (!parse_conversion(self, at, &how))
        return false;
    if (!how.letter || !strchr("%cpsdiouxXeEfFgGaA", how.letter))
        return append(self, "%.*s", (int)(*at - start), start);
    ++*at;
    if (how.letter == '%')
        return append(self, "%%");
    return strchr("cps", how.letter) ? append_other(self, &how) : append_number(self, &how);
}

bool fy_ptx_print(fy_ptx_warp *warp, unsigned lane, uint64_t format, uint64_t values, int *count)
{
    *count = -1;
    if (!format)
        return true;
    FY_AUTO_FREE char *copy = fy_ptx_read_string(warp, lane, format, MAX_TEXT);
    printer self = {.warp = warp, .lane = lane, .values = values};
    bool succeeded = copy != NULL;
    for (const char *at = copy; succeeded && *at && self.text.count < MAX_TEXT;) {
        size_t plain = strcspn(at, "%");
        succeeded = plain ? append(&self, "%.*s", (int)plain, at) : append_conversion(&self, &at);
        at += plain;
    }
    if (succeeded && self.text.count) {
        (void)fwrite(self.text.items, 1, self.text.count, stdout);
        (void)fflush(stdout);
    }
    free(self.text.items);
    *count = self.count;
    return succeeded;
}
