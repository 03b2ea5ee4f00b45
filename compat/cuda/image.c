#include "compat/cuda/image.h"

#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define HEADING "\n// ferry links: "

enum {
    PTX_ENTRY = 1
};

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, size;
    uint64_t body_size;
} fatbin_header;

typedef struct fatbin_entry {
    uint16_t kind, version;
    uint32_t size;
    uint64_t body_size;
    uint32_t compressed_size;
} fatbin_entry;

const char without_ptx[] = "has no plain PTX, and the CPU runs nothing else: build it with nvcc "
                           "-ptx, or as a fatbin with --no-compress";

static bool starts_with(const void *code, size_t size, const char *start)
{
    return size >= strlen(start) && strncmp(code, start, strlen(start)) == 0;
}

bool is_fatbin(const void *code, size_t size)
{
    return size >= sizeof(fatbin_header) && starts_with(code, size, "\x50\xed\x55\xba");
}

static bool find_in_fatbin(const char *code, size_t size, fy_span *out)
{
    fatbin_header header;
    memcpy(&header, code, sizeof header);
    if (header.size > size || header.body_size > size - header.size)
        return false;
    fy_span rest = {code + header.size, header.body_size};
    for (fatbin_entry entry; rest.size >= sizeof entry;) {
        memcpy(&entry, rest.data, sizeof entry);
        if (entry.size < sizeof entry || entry.size > rest.size ||
            entry.body_size > rest.size - entry.size)
            return false;
        fy_span_cut(&rest, entry.size);
        fy_span body = fy_span_cut(&rest, entry.body_size);
        if (entry.kind == PTX_ENTRY && entry.compressed_size == 0) {
            *out = (fy_span){body.data, strnlen(body.data, body.size)};
            return true;
        }
    }
    return false;
}

bool find_ptx(const void *code, size_t size, fy_span *out)
{
    if (is_fatbin(code, size))
        return find_in_fatbin(code, size, out);
    *out = (fy_span){code, strnlen(code, size)};
    return !starts_with(code, size, ELFMAG) && !starts_with(code, size, "!<arch>");
}

bool image_add(image *self, const char *name, fy_span ptx)
{
    char heading[256] = "";
    if (!starts_with(ptx.data, ptx.size, HEADING)) {
        name = name ? name : "";
        size_t length = strcspn(name, "\r\n");
        snprintf(heading, sizeof heading, HEADING "%.*s\n", (int)(length < 200 ? length : 200),
                 name);
    }
    size_t start = self->size + strlen(heading);
    char *grown = realloc(self->text, start + ptx.size + 1);
    if (!grown)
        return false;
    memcpy(grown + self->size, heading, start - self->size);
    memcpy(grown + start, ptx.data, ptx.size);
    grown[start + ptx.size] = '\0';
    *self = (image){grown, start + ptx.size};
    return true;
}

static fy_span cut_before(fy_span *rest, const char *text)
{
    const char *found = memmem(rest->data, rest->size, text, strlen(text));
    return fy_span_cut(rest, found ? (size_t)(found - rest->data) : rest->size);
}

fy_span image_take(fy_span *rest, fy_span *name)
{
    *name = (fy_span){rest->data, 0};
    if (starts_with(rest->data, rest->size, HEADING)) {
        fy_span_cut(rest, strlen(HEADING));
        *name = cut_before(rest, "\n");
        fy_span_cut(rest, rest->size > 0);
    }
    return cut_before(rest, HEADING);
}
