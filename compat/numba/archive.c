#include "compat/numba/archive.h"

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/error.h"

enum {
    LATEST_FORMAT = 2
};

static const struct {
    const char *word;
    const char *fields; /* t for text, n for a number */
    int format;         /* the first that has it */
} grammar[] = {
    [FY_KERNEL_LINE] = {"kernel", "ttt", 1},
    [FY_ARGUMENT_LINE] = {"argument", "t", 1},
    [FY_COOPERATIVE_LINE] = {"cooperative", "", 1},
    [FY_MAX_REGISTERS_LINE] = {"max_registers", "n", 1},
    [FY_CARVEOUT_LINE] = {"carveout", "n", 1},
    [FY_RAISE_LINE] = {"raise", "nttttn", 1},
    [FY_PTX_LINE] = {"ptx", "t", 1},
    [FY_COMPILER_LINE] = {"compiler", "t", 2},
    [FY_DEBUG_LINE] = {"debug", "", 2},
    [FY_CAPTURED_LINE] = {"captured", "tt", 2},
    [FY_UFUNC_LINE] = {"ufunc", "tttt", 2},
    [FY_END_LINE] = {"end", "", 1},
};

static bool take_text(fy_span *rest, fy_span *out)
{
    int size = 0;
    if (!fy_span_take_number(rest, &size) || !fy_span_take(rest, ":") || (size_t)size > rest->size)
        return false;
    *out = fy_span_cut(rest, (size_t)size);
    return true;
}

static bool take_line(fy_span *rest, fy_keyword *keyword, fy_line *out)
{
    fy_span word = fy_span_take_word(rest);
    size_t index = 0;
    while (index < FY_COUNT(grammar) && !fy_span_is(word, grammar[index].word))
        index++;
    if (index == FY_COUNT(grammar))
        return false;
    *keyword = (fy_keyword)index;
    fy_span *text = out->texts;
    int *number = out->numbers;
    for (const char *field = grammar[index].fields; *field; field++)
        if (!fy_span_take(rest, " ") ||
            !(*field == 't' ? take_text(rest, text++) : fy_span_take_number(rest, number++)))
            return false;
    /* Editors add and drop line feeds at the end of a file. */
    if (*keyword != FY_END_LINE)
        return fy_span_take(rest, "\n");
    while (fy_span_take(rest, "\n"))
        continue;
    return true;
}

bool fy_is_archive(fy_span image)
{
    return fy_span_take(&image, FY_ARCHIVE_MAGIC);
}

static ferry_status damaged(fy_span image, const char *where, const char *how)
{
    return FY_FAIL(FERRY_VALUE_ERROR, "the export is damaged at byte %td of %zu: %s",
                   where - image.data, image.size, how);
}

static ferry_status take_version(fy_span image, fy_span *rest, int *version)
{
    if (!fy_span_take(rest, FY_ARCHIVE_MAGIC) || !fy_span_take_number(rest, version))
        return damaged(image, rest->data, "it has no version");
    if (*version < 1 || *version > LATEST_FORMAT)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "the export is in format %d, and ferry %s reads formats 1 to %d", *version,
                       ferry_version(), LATEST_FORMAT);
    if (fy_span_take(rest, "\n"))
        return FERRY_OK;
    return damaged(image, rest->data, "the version does not end its line");
}

ferry_status fy_archive_restore_line_ends(fy_span *image, char **copy)
{
    const char *first = memchr(image->data, '\n', image->size);
    if (!first || first == image->data || first[-1] != '\r')
        return FERRY_OK;
    char *text = fy_malloc(image->size);
    if (!text)
        return FERRY_MEMORY_ERROR;
    size_t size = 0;
    for (size_t i = 0; i < image->size; i++)
        if (image->data[i] != '\r' || i + 1 == image->size || image->data[i + 1] != '\n')
            text[size++] = image->data[i];
    *copy = text;
    *image = (fy_span){text, size};
    return FERRY_OK;
}

ferry_status fy_archive_open(fy_span image, fy_span *lines)
{
    const char *nul = memchr(image.data, 0, image.size);
    if (nul)
        return damaged(image, nul, "it holds a NUL");
    fy_span rest = image;
    int version = 0;
    FERRY_TRY(take_version(image, &rest, &version));
    const char *first = rest.data;
    for (;;) {
        const char *start = rest.data;
        fy_keyword keyword = FY_END_LINE;
        fy_line line;
        if (!take_line(&rest, &keyword, &line))
            return damaged(image, start, "a line is malformed, or the file is cut short");
        if (grammar[keyword].format > version)
            return damaged(image, start, "a line belongs to a later format");
        if (keyword == FY_END_LINE) {
            *lines = (fy_span){first, (size_t)(start - first)};
            return rest.size ? damaged(image, rest.data, "something follows its end") : FERRY_OK;
        }
        if (start == first && keyword != FY_KERNEL_LINE)
            return damaged(image, start, "a line belongs to no kernel");
    }
}

bool fy_archive_take_kernel(fy_span *lines, fy_span *kernel, fy_line *heading)
{
    fy_span rest = *lines;
    if (!fy_archive_take(&rest, FY_KERNEL_LINE, heading))
        return false;
    fy_keyword keyword = FY_END_LINE;
    fy_line line;
    for (fy_span next = rest; take_line(&next, &keyword, &line) && keyword != FY_KERNEL_LINE;)
        rest = next;
    *kernel = fy_span_cut(lines, lines->size - rest.size);
    return true;
}

bool fy_archive_take(fy_span *lines, fy_keyword keyword, fy_line *out)
{
    fy_keyword found = FY_END_LINE;
    while (lines->size && take_line(lines, &found, out))
        if (found == keyword)
            return true;
    return false;
}
