#include "array/file/npy_header.h"

#include <string.h>

#include "base/arithmetic.h"
#include "layout/dtype/parse.h"

static const char magic[] = "\x93NUMPY";

enum {
    MAJOR_AT = sizeof magic - 1,
    LENGTH_AT = MAJOR_AT + 2,
    DATA_ALIGNMENT = 64,
    MAX_HEADER = 1 << 20
};

static size_t text_start(int major)
{
    return LENGTH_AT + (major == 1 ? 2 : 4);
}

static ferry_status check_length(size_t length)
{
    if (length > MAX_HEADER)
        return FY_FAIL(FERRY_VALUE_ERROR, "the header has %zu bytes, over the limit of 1 MiB",
                       length);
    return FERRY_OK;
}

bool fy_starts_as_npy(const void *start, size_t size)
{
    return memcmp(start, magic, FY_MIN(size, (size_t)MAJOR_AT)) == 0;
}

bool fy_starts_as_npz(const void *start, size_t size)
{
    return size >= 4 && (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "PK\5\6", 4) == 0);
}

ferry_status fy_npy_measure(const unsigned char *prefix, size_t size, size_t *out)
{
    if (fy_starts_as_npz(prefix, size))
        return FY_FAIL(FERRY_VALUE_ERROR, "it is an .npz archive, which ferry_npz_load() reads");
    if (!fy_starts_as_npy(prefix, size))
        return FY_FAIL(FERRY_VALUE_ERROR, "it is not a .npy file: the magic string is missing");
    if (size < FY_NPY_PREFIX)
        return FY_FAIL(FERRY_VALUE_ERROR, "the file is cut off after %zu bytes", size);
    int major = prefix[MAJOR_AT], minor = prefix[MAJOR_AT + 1];
    if (major < 1 || major > 3 || minor != 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "the format is %d.%d, not 1.0, 2.0 or 3.0", major, minor);
    size_t length = 0;
    for (size_t i = text_start(major); i-- > LENGTH_AT;)
        length = length << 8 | prefix[i];
    FERRY_TRY(check_length(length));
    if (text_start(major) + length < FY_NPY_PREFIX)
        return FY_FAIL(FERRY_VALUE_ERROR, "the header has only %zu bytes", length);
    *out = text_start(major) + length;
    return FERRY_OK;
}

static const char *const keys[] = {"descr", "fortran_order", "shape"};

typedef struct header_reader {
    fy_scanner scanner;
    fy_npy_header *header;
    bool fortran_order;
    int ndim;
    int64_t shape[FERRY_MAX_NDIM];
    unsigned seen;
} header_reader;

static ferry_status scan_descr(fy_scanner *scanner, fy_npy_header *header)
{
    fy_scanner again = *scanner;
    fy_dtype_parser parser = {.scanner = scanner};
    FERRY_TRY(fy_scan_dtype(&parser, &header->dtype));
    if (!parser.saw_foreign)
        return FERRY_OK;
    return fy_scan_dtype(&(fy_dtype_parser){&again, .foreign_only = true}, &header->foreign);
}

static ferry_status scan_entry(void *state)
{
    header_reader *reader = state;
    int key;
    FERRY_TRY(fy_scan_key(&reader->scanner, keys, FY_COUNT(keys), &reader->seen, &key));
    if (key == 0) {
        /* It is the file that is wrong, not the type of an argument. */
        ferry_status status = scan_descr(&reader->scanner, reader->header);
        return status == FERRY_TYPE_ERROR ? FERRY_VALUE_ERROR : status;
    }
    if (key == 1)
        return fy_scan_bool(&reader->scanner, &reader->fortran_order);
    return fy_scan_shape(&reader->scanner, &reader->ndim, reader->shape);
}

ferry_status fy_npy_parse(const char *bytes, size_t size, fy_npy_header *out)
{
    size_t start = text_start(bytes[MAJOR_AT]);
    header_reader reader = {
        .scanner = fy_scanner_over(bytes + start, size - start, "the header", FERRY_VALUE_ERROR),
        .header = out};
    reader.scanner.latin1 = bytes[MAJOR_AT] < 3;
    FERRY_TRY(fy_scan_sequence(&reader.scanner, "{}", scan_entry, &reader));
    FERRY_TRY(fy_scan_expect_end(&reader.scanner));
    for (size_t i = 0; i < FY_COUNT(keys); i++)
        if (!(reader.seen & 1U << i))
            return FY_FAIL(FERRY_VALUE_ERROR, "the header lacks '%s'", keys[i]);
    out->order = reader.fortran_order ? FERRY_ORDER_F : FERRY_ORDER_C;
    FERRY_TRY(fy_layout_checked(reader.ndim, reader.shape, NULL, out->dtype->itemsize, out->order,
                                &out->layout));
    out->start = size;
    out->size = (size_t)fy_shape_size(reader.ndim, reader.shape) * out->dtype->itemsize;
    return FERRY_OK;
}

void fy_npy_header_clear(fy_npy_header *self)
{
    ferry_clear(&self->dtype);
    ferry_clear(&self->foreign);
}

static int oldest_format(const fy_text *text)
{
    for (size_t i = 0; i < text->length; i++)
        if ((unsigned char)text->data[i] >= 0x80)
            return 3;
    return text->length + DATA_ALIGNMENT <= UINT16_MAX ? 1 : 2;
}

ferry_status fy_npy_describe(const ferry_dtype *dtype, fy_axes axes, unsigned order, fy_text *out)
{
    FY_AUTO_TEXT fy_text text = {0};
    fy_text_add(&text, "{'descr': ");
    fy_dtype_describe(dtype, &text);
    fy_text_add(&text, ", 'fortran_order': ");
    fy_text_add(&text, order == FERRY_ORDER_F ? "True" : "False");
    fy_text_add(&text, ", 'shape': ");
    fy_text_add_tuple(&text, axes.ndim, axes.shape);
    fy_text_add(&text, ", }");
    FERRY_TRY(text.status);

    int major = oldest_format(&text);
    size_t start = text_start(major);
    size_t length = fy_round_up(start + text.length + 1, DATA_ALIGNMENT) - start;
    FERRY_TRY(check_length(length));
    const unsigned char fixed[] = {(unsigned char)major, 0, length & 0xff, length >> 8 & 0xff,
                                   length >> 16 & 0xff,  0};
    fy_text_add(out, magic);
    fy_text_append(out, (const char *)fixed, start - MAJOR_AT);
    fy_text_append(out, text.data, text.length);
    for (size_t i = text.length + 1; i < length; i++)
        fy_text_add(out, " ");
    fy_text_add(out, "\n");
    return out->status;
}

#define SWAP_WORDS(bits, bytes, size)                    \
    for (size_t at = 0; at < (size); at += (bits) / 8) { \
        uint##bits##_t word;                             \
        memcpy(&word, (bytes) + at, sizeof word);        \
        word = __builtin_bswap##bits(word);              \
        memcpy((bytes) + at, &word, sizeof word);        \
    }

static void swap_fields(const ferry_dtype *dtype, char *item)
{
    for (int i = 0; i < dtype->nfields; i++) {
        const ferry_field *field = &dtype->fields[i];
        fy_swap_bytes(field->dtype, item + field->offset, field->size / field->dtype->itemsize);
    }
}

void fy_swap_bytes(const ferry_dtype *dtype, char *items, size_t count)
{
    size_t size = count * dtype->itemsize;
    if (dtype->kind == FERRY_KIND_RECORD) {
        for (size_t at = 0; at < size; at += dtype->itemsize)
            swap_fields(dtype, items + at);
    } else if (dtype->alignment == 2) { /* which is the size of its words */
        SWAP_WORDS(16, items, size)
    } else if (dtype->alignment == 4) {
        SWAP_WORDS(32, items, size)
    } else if (dtype->alignment == 8) {
        SWAP_WORDS(64, items, size)
    }
}
