#include "driver/code/code.h"

#include <elf.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/file.h"

#define MAX_TEXT (256 * FY_MIB)
#define MAX_BINARY (2 * FY_GIB)
#define FATBIN_MAGIC "\x50\xed\x55\xba"

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t body_size;
} fatbin_header;

static const struct {
    const char *extension;
    ferry_code_kind kind;
} extensions[] = {{".ptx", FERRY_CODE_PTX},     {".cu", FERRY_CODE_CU},
                  {".cubin", FERRY_CODE_CUBIN}, {".fatbin", FERRY_CODE_FATBIN},
                  {".o", FERRY_CODE_OBJECT},    {".a", FERRY_CODE_LIBRARY},
                  {".lib", FERRY_CODE_LIBRARY}, {".ltoir", FERRY_CODE_LTOIR}};

static bool is_text(ferry_code_kind kind)
{
    return kind == FERRY_CODE_PTX || kind == FERRY_CODE_CU;
}

bool fy_code_kind_of_path(const char *path, ferry_code_kind *out)
{
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < FY_COUNT(extensions); i++) {
        if (strcasecmp(dot, extensions[i].extension) == 0) {
            *out = extensions[i].kind;
            return true;
        }
    }
    return false;
}

ferry_code_kind fy_code_kind_of_image(const void *data, size_t size)
{
    if (size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0)
        return FERRY_CODE_CUBIN;
    if (size >= strlen(FATBIN_MAGIC) && memcmp(data, FATBIN_MAGIC, strlen(FATBIN_MAGIC)) == 0)
        return FERRY_CODE_FATBIN;
    return FERRY_CODE_PTX;
}

/* The driver is not told the size of an image, and reads as far as its headers say. */
static bool cubin_is_whole(const char *data, size_t size)
{
    Elf64_Ehdr header;
    if (size < sizeof header)
        return false;
    memcpy(&header, data, sizeof header);
    if (header.e_shentsize != sizeof(Elf64_Shdr) ||
        !fy_range_fits(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), size) ||
        !fy_range_fits(header.e_phoff, (size_t)header.e_phnum * header.e_phentsize, size))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, data + header.e_shoff + i * sizeof section, sizeof section);
        if (section.sh_type == SHT_PROGBITS &&
            !fy_range_fits(section.sh_offset, section.sh_size, size))
            return false;
    }
    return true;
}

static bool fatbin_is_whole(const char *data, size_t size)
{
    fatbin_header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, data, sizeof header);
    return fy_range_fits(header.header_size, header.body_size, size);
}

static ferry_status check_image(const char *data, size_t size, ferry_code_kind kind,
                                const char *name)
{
    bool cubin = kind == FERRY_CODE_CUBIN;
    if (fy_code_kind_of_image(data, size) == kind &&
        (cubin ? cubin_is_whole(data, size) : fatbin_is_whole(data, size)))
        return FERRY_OK;
    return FY_FAIL(FERRY_LINKER_ERROR, "the %zu bytes of %s are not a whole %s", size, name,
                   cubin ? "cubin" : "fatbin");
}

static ferry_status check(const char *data, size_t size, ferry_code_kind kind, const char *name)
{
    if (size == 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "%s is empty", name);
    switch (kind) {
    case FERRY_CODE_PTX:
    case FERRY_CODE_CU:
        if (size > MAX_TEXT)
            return FY_FAIL(FERRY_VALUE_ERROR, "%s has %zu bytes of text; the limit is 256 MiB",
                           name, size);
        return FERRY_OK;
    case FERRY_CODE_CUBIN:
    case FERRY_CODE_FATBIN:
        return check_image(data, size, kind, name);
    case FERRY_CODE_OBJECT:
    case FERRY_CODE_LIBRARY:
        return FERRY_OK;
    case FERRY_CODE_LTOIR:
        return FY_FAIL(FERRY_NOT_IMPLEMENTED_ERROR,
                       "%s is LTO IR, which the driver cannot link; give PTX or a cubin", name);
    }
    return FY_FAIL(FERRY_VALUE_ERROR, "unknown kind of code %d", (int)kind);
}

ferry_status fy_code_copy(const void *data, size_t size, ferry_code_kind kind, const char *name,
                          fy_code *out)
{
    name = name ? name : "<input>";
    const char *bytes = data;
    if (is_text(kind)) {
        size = strnlen(bytes, size);
        FERRY_TRY(fy_skip_byte_order_mark(name, &bytes, &size));
    }
    FERRY_TRY(check(bytes, size, kind, name));

    fy_code code = {kind, fy_strdup(name), fy_strndup(bytes, size), size};
    if (!code.name || !code.data) {
        fy_code_clear(&code);
        return FERRY_MEMORY_ERROR;
    }
    *out = code;
    return FERRY_OK;
}

void fy_code_clear(fy_code *self)
{
    free(self->name);
    free(self->data);
    *self = (fy_code){0};
}

ferry_status fy_code_read(const char *path, ferry_code_kind kind, char **data, size_t *size)
{
    return fy_read_file(path, is_text(kind) ? MAX_TEXT : MAX_BINARY, data, size);
}
