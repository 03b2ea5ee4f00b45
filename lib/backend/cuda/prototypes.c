#include "backend/cuda/prototypes.h"

#include <string.h>

#include "base/alloc.h"

typedef struct token {
    const char *text;
    size_t length; /* 0 at the end */
} token;

ferry_status fy_prototypes_add(fy_prototypes *self, const char *name, size_t length)
{
    FERRY_TRY(fy_reserve(&self->items, &self->capacity, self->count + 1, sizeof *self->items));
    char *copy = fy_strndup(name, length);
    if (!copy)
        return FERRY_MEMORY_ERROR;
    self->items[self->count++] = (fy_prototype){.name = copy};
    return FERRY_OK;
}

ferry_status fy_prototype_add_parameter(fy_prototype *self, size_t size)
{
    FERRY_TRY(fy_reserve(&self->sizes, &self->capacity, self->count + 1, sizeof *self->sizes));
    self->sizes[self->count++] = (uint32_t)size;
    return FERRY_OK;
}

static void drop_last(fy_prototypes *self)
{
    fy_prototype *last = &self->items[--self->count];
    free(last->name);
    free(last->sizes);
}

void fy_prototypes_clear(fy_prototypes *self)
{
    while (self->count > 0)
        drop_last(self);
    free(self->items);
    *self = (fy_prototypes){0};
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
            return at;
        const char *closer = at[1] == '/' ? "\n" : "*/";
        const char *end = strstr(at + 2, closer);
        at = end ? end + strlen(closer) : at + strlen(at);
    }
}

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$';
}

/* A word or directive, a string, or else a single character. */
static token next(token previous)
{
    const char *start = skip_blanks(previous.text + previous.length);
    const char *end = start + (*start != '\0');
    if (*start == '"') {
        end += strcspn(end, "\"\n");
        end += *end == '"';
    } else if (*start == '.' || *start == '%' || is_letter(*start)) {
        while (is_letter(*end))
            end++;
    }
    return (token){start, (size_t)(end - start)};
}

static bool is(token word, const char *text)
{
    return word.length == strlen(text) && memcmp(word.text, text, word.length) == 0;
}

/* The size of a type such as .u32 or .f16x2, or 0 for another word. */
static size_t type_size(token word)
{
    if (is(word, ".texref") || is(word, ".samplerref") || is(word, ".surfref"))
        return sizeof(uint64_t);
    if (word.text[0] != '.' || word.length < 3 || !strchr("bsuf", word.text[1]))
        return 0;
    char *end = NULL;
    size_t size = strtoul(word.text + 2, &end, 10) / 8;
    return *end == 'x' ? 2 * size : size;
}

/* Reads from the opening parenthesis to the closing one. */
static ferry_status read_parameters(fy_prototype *prototype, token *at)
{
    size_t size = 0;
    do {
        *at = next(*at);
        if (size == 0) {
            size = type_size(*at);
        } else if (is(*at, "[")) {
            size *= strtoul(next(*at).text, NULL, 0);
        } else if (is(*at, ",") || is(*at, ")")) {
            FERRY_TRY(fy_prototype_add_parameter(prototype, size));
            size = 0;
        }
    } while (at->length > 0 && !is(*at, ")"));
    return FERRY_OK;
}

static ferry_status read_entry(fy_prototypes *self, token *at)
{
    *at = next(*at);
    FERRY_TRY(fy_prototypes_add(self, at->text, at->length));
    *at = next(*at);
    if (is(*at, "("))
        FERRY_TRY(read_parameters(&self->items[self->count - 1], at));

    /* A declaration has no body. A pragma before the body has a semicolon of its own. */
    for (bool in_pragma = false; at->length > 0 && !is(*at, "{"); *at = next(*at)) {
        if (is(*at, ";") && !in_pragma) {
            drop_last(self);
            break;
        }
        in_pragma = is(*at, ".pragma") || (in_pragma && !is(*at, ";"));
    }
    return FERRY_OK;
}

ferry_status fy_prototypes_read(fy_prototypes *self, const char *ptx)
{
    for (token at = next((token){ptx, 0}); at.length > 0; at = next(at))
        if (is(at, ".entry"))
            FERRY_TRY(read_entry(self, &at));
    return FERRY_OK;
}
