#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

/* How many of `length` more bytes there is room for, after growing the text if it can grow. */
static size_t make_room(fy_text *self, size_t length)
{
    if (self->status == FERRY_OK && !self->fixed)
        self->status = fy_reserve(&self->data, &self->capacity, self->length + length + 1, 1);
    return self->status == FERRY_OK ? FY_MIN(length, self->capacity - 1 - self->length) : 0;
}

static void end_addition(fy_text *self, size_t added, size_t wanted)
{
    self->length += added;
    self->data[self->length] = '\0';
    if (added < wanted)
        memcpy(self->data + self->capacity - sizeof "...", "...", sizeof "...");
}

void fy_text_append(fy_text *self, const char *data, size_t length)
{
    size_t room = make_room(self, length);
    if (self->status != FERRY_OK)
        return;
    memcpy(self->data + self->length, data, room);
    end_addition(self, room, length);
}

void fy_text_add(fy_text *self, const char *string)
{
    fy_text_append(self, string, strlen(string));
}

void fy_text_format(fy_text *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int measured = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t length = (size_t)FY_MAX(measured, 0), room = make_room(self, length);
    if (self->status != FERRY_OK)
        return;
    va_start(arguments, format);
    (void)vsnprintf(self->data + self->length, room + 1, format, arguments);
    va_end(arguments);
    end_addition(self, room, length);
}

void fy_text_add_integer(fy_text *self, int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    fy_text_add(self, digits);
}

void fy_text_add_code_point(fy_text *self, uint32_t code)
{
    static const unsigned char lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    if (!fy_is_code_point(code))
        code = 0xfffd;
    int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    unsigned char bytes[4];
    for (int i = extra; i > 0; i--, code >>= 6)
        bytes[i] = 0x80 | (code & 0x3f);
    bytes[0] = (unsigned char)(lead[extra] | code);
    fy_text_append(self, (const char *)bytes, (size_t)extra + 1);
}

void fy_text_add_hex_escape(fy_text *self, unsigned char byte)
{
    fy_text_format(self, "\\x%02x", byte);
}

void fy_text_add_escaped(fy_text *self, uint32_t code)
{
    if (code < 0x20 || (code >= 0x7f && code < 0xa0)) {
        fy_text_add_hex_escape(self, (unsigned char)code);
        return;
    }
    if (code == '\'' || code == '\\')
        fy_text_add(self, "\\");
    fy_text_add_code_point(self, code);
}

const char *fy_text_add_tuple(fy_text *self, int count, const int64_t *items)
{
    fy_text_add(self, "(");
    for (int i = 0; i < count; i++) {
        fy_text_add(self, i > 0 ? ", " : "");
        fy_text_add_integer(self, items[i]);
    }
    fy_text_add(self, count == 1 ? ",)" : ")");
    return self->data;
}

void fy_text_free(fy_text *self)
{
    if (!self->fixed)
        free(self->data);
    *self = (fy_text){0};
}

bool fy_utf8_next(const char **cursor, const char *end, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t first = (unsigned char)*(*cursor)++;
    int extra = (first >= 0xc0) + (first >= 0xe0) + (first >= 0xf0);
    *code = first;
    if (extra == 0 || first >= 0xf8 || end - *cursor < extra)
        return first < 0x80;
    *code &= 0x3fU >> extra;
    for (int i = 0; i < extra; i++) {
        uint32_t next = (unsigned char)*(*cursor)++;
        if ((next & 0xc0) != 0x80)
            return false;
        *code = *code << 6 | (next & 0x3f);
    }
    return *code >= smallest[extra] && fy_is_code_point(*code);
}

bool fy_utf8_is_valid(const char *text, size_t length)
{
    uint32_t code;
    for (const char *cursor = text; cursor < text + length;)
        if (!fy_utf8_next(&cursor, text + length, &code))
            return false;
    return true;
}
