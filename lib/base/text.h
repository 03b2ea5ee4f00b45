/* Building text, and UTF-8. */
#ifndef FY_TEXT_H
#define FY_TEXT_H

#include <ferry/core.h>

/*
 * Text under construction. Started as {0} it grows on the heap. Once memory has run out it ignores
 * additions, so one check of `status` at the end suffices.
 */
typedef struct fy_text {
    char *data; /* ends with a NUL after any addition */
    size_t length, capacity;
    ferry_status status;
    bool fixed;
} fy_text;

/* Starts text for a message, on the stack until the end of the block. It cannot fail: what does not
 * fit is replaced by "...". */
#define FY_FIXED_TEXT() ((fy_text){.data = (char[1024]){0}, .capacity = 1024, .fixed = true})

void fy_text_append(fy_text *self, const char *data, size_t length);
void fy_text_add(fy_text *self, const char *string);
void fy_text_format(fy_text *self, const char *format, ...) __attribute__((format(printf, 2, 3)));
void fy_text_add_integer(fy_text *self, int64_t value);
void fy_text_add_code_point(fy_text *self, uint32_t code);
void fy_text_add_hex_escape(fy_text *self, unsigned char byte);

/* One character of a single-quoted Python string, escaped if need be. */
void fy_text_add_escaped(fy_text *self, uint32_t code);

/* A Python tuple: "()", "(3,)", "(3, 4)". Returns the whole text. */
const char *fy_text_add_tuple(fy_text *self, int count, const int64_t *items);

/* A tuple for a message, which lasts until the end of the block. */
#define FY_TUPLE(count, items) fy_text_add_tuple(&FY_FIXED_TEXT(), (count), (items))

void fy_text_free(fy_text *self);

#define FY_AUTO_TEXT __attribute__((cleanup(fy_text_free)))

/* Reads the character at `*cursor`, which is before `end`, and moves on. False if it is invalid. */
bool fy_utf8_next(const char **cursor, const char *end, uint32_t *code);

bool fy_utf8_is_valid(const char *text, size_t length);

static inline bool fy_is_code_point(uint32_t code)
{
    return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

#endif
