#include "array/file/input.h"

#include <sys/stat.h>
#include <unistd.h>

#include "array/array.h"
#include "base/arithmetic.h"
#include "base/file.h"

static ferry_status read_file(const fy_input *self, char *buffer, size_t size, size_t *count)
{
    ssize_t result;
    do
        result = read(self->file, buffer, size);
    while (result < 0 && errno == EINTR);
    if (result < 0)
        return fy_fail_errno(errno);
    *count = (size_t)result;
    return FERRY_OK;
}

ferry_status fy_input_from_file(int file, fy_input *out)
{
    struct stat facts;
    if (file < 0 || fstat(file, &facts) != 0)
        return fy_fail_errno(errno);
    *out = (fy_input){read_file, NULL, file, S_ISREG(facts.st_mode) ? facts.st_size : FY_UNSIZED};
    return FERRY_OK;
}

ferry_status fy_input_require_regular(const fy_input *self)
{
    if (fy_input_is_regular(self))
        return FERRY_OK;
    return FY_FAIL(FERRY_OS_ERROR, "it is a directory, a pipe or a device, not a regular file");
}

static ferry_status refuse_cut_off(const char *part, uint64_t present, uint64_t wanted)
{
    return FY_FAIL(FERRY_VALUE_ERROR, "the file is cut off: its %s has %ju of %ju bytes", part,
                   (uintmax_t)present, (uintmax_t)wanted);
}

/* Reads until `*filled` reaches `size` or the input ends. */
static ferry_status read_into(const fy_input *self, char *buffer, size_t size, size_t *filled)
{
    for (size_t count = 1; *filled < size && count > 0; *filled += count)
        FERRY_TRY(self->read(self, buffer + *filled, size - *filled, &count));
    return FERRY_OK;
}

/* Grows `bytes` only as the input delivers, so that a false size costs no memory. */
static ferry_status read_growing(const fy_input *self, size_t size, fy_text *bytes)
{
    while (bytes->length < size) {
        size_t goal = FY_MIN(size, 2 * bytes->length + 64 * FY_KIB);
        FERRY_TRY(fy_reserve(&bytes->data, &bytes->capacity, goal, 1));
        FERRY_TRY(read_into(self, bytes->data, goal, &bytes->length));
        if (bytes->length < goal)
            break;
    }
    return FERRY_OK;
}

ferry_status fy_input_read_header(const fy_input *self, fy_npy_header *out)
{
    FY_AUTO_TEXT fy_text bytes = {0};
    size_t start;
    FERRY_TRY(read_growing(self, FY_NPY_PREFIX, &bytes));
    FERRY_TRY(fy_npy_measure((const unsigned char *)bytes.data, bytes.length, &start));
    FERRY_TRY(read_growing(self, start, &bytes));
    if (bytes.length < start)
        return refuse_cut_off("header", bytes.length, start);
    FERRY_TRY(fy_npy_parse(bytes.data, start, out));
    if (self->size != FY_UNSIZED && !fy_range_fits(start, out->size, (uint64_t)self->size))
        return refuse_cut_off("data", (uint64_t)FY_MAX(self->size - (int64_t)start, 0), out->size);
    return FERRY_OK;
}

static void swap_piece(const void *foreign, char *piece, size_t size)
{
    const ferry_dtype *dtype = foreign;
    fy_swap_bytes(dtype, piece, size / dtype->itemsize);
}

ferry_status fy_input_read_data(const fy_input *self, const fy_npy_header *header, size_t done,
                                char *buffer, size_t size)
{
    size_t filled = 0;
    FERRY_TRY(read_into(self, buffer, size, &filled));
    if (filled < size)
        return refuse_cut_off("data", done + filled, header->size);
    if (header->foreign)
        swap_piece(header->foreign, buffer, size);
    return FERRY_OK;
}

fy_file_part fy_input_data_part(const fy_input *self, const fy_npy_header *header)
{
    return (fy_file_part){self->file, (int64_t)header->start, header->foreign ? swap_piece : NULL,
                          header->foreign, (int64_t)fy_npy_grain(header)};
}

static ferry_status read_unsized(const fy_input *self, const fy_npy_header *header,
                                 ferry_memory **out)
{
    FY_AUTO_TEXT fy_text bytes = {0};
    FERRY_TRY(read_growing(self, header->size, &bytes));
    if (bytes.length < header->size)
        return refuse_cut_off("data", bytes.length, header->size);
    if (header->foreign)
        swap_piece(header->foreign, bytes.data, bytes.length);
    FERRY_TRY(ferry_memory_from_host_pointer(bytes.data, bytes.length, free, bytes.data, out));
    bytes.data = NULL;
    return FERRY_OK;
}

/* `*out` is the caller's to release, even after a failure. */
static ferry_status read_all_data(const fy_input *self, const fy_npy_header *header,
                                  ferry_memory **out)
{
    if (self->size == FY_UNSIZED)
        return read_unsized(self, header, out);
    FERRY_TRY(fy_memory_allocate_pageable(header->size, out));
    if (!fy_input_is_regular(self))
        return fy_input_read_data(self, header, 0, fy_memory_host(*out), header->size);
    fy_file_part part = fy_input_data_part(self, header);
    return fy_transfer_read(*out, &part);
}

ferry_status fy_input_read_array(const fy_input *self, ferry_array **out)
{
    FY_AUTO_HEADER fy_npy_header header = {0};
    FERRY_AUTO ferry_memory *memory = NULL;
    FERRY_TRY(fy_input_read_header(self, &header));
    FERRY_TRY(read_all_data(self, &header, &memory));
    return fy_array_new(&(fy_storage){.dtype = header.dtype, .memory = memory}, &header.layout,
                        out);
}
