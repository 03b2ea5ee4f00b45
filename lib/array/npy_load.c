#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ferry/npy.h>

#include "array/array.h"
#include "array/npy_header.h"
#include "base/alloc.h"
#include "base/arithmetic.h"

static ferry_status fail_to_read(void)
{
    return FY_FAIL(FERRY_OS_ERROR, "%s", strerror(errno));
}

static ferry_status refuse_cut_off(const char *part, uint64_t present, uint64_t wanted)
{
    return FY_FAIL(FERRY_VALUE_ERROR, "the file is cut off: its %s has %ju of %ju bytes", part,
                   (uintmax_t)present, (uintmax_t)wanted);
}

/* Reads until `*filled` reaches `size` or the file ends. */
static ferry_status read_into(int file, char *buffer, size_t size, size_t *filled)
{
    while (*filled < size) {
        ssize_t count = read(file, buffer + *filled, FY_MIN(size - *filled, FY_GIB));
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return fail_to_read();
        *filled += count > 0 ? (size_t)count : 0;
    }
    return FERRY_OK;
}

/* Grows `bytes` only as the file delivers, so that a false size costs no memory. */
static ferry_status read_growing(int file, size_t size, fy_text *bytes)
{
    while (bytes->length < size) {
        size_t goal = FY_MIN(size, 2 * bytes->length + 64 * FY_KIB);
        FERRY_TRY(fy_reserve(&bytes->data, &bytes->capacity, goal, 1));
        FERRY_TRY(read_into(file, bytes->data, goal, &bytes->length));
        if (bytes->length < goal)
            break;
    }
    return FERRY_OK;
}

static ferry_status read_header(int file, fy_npy_header *header, size_t *size)
{
    FY_AUTO_TEXT fy_text bytes = {0};
    FERRY_TRY(read_growing(file, FY_NPY_PREFIX, &bytes));
    FERRY_TRY(fy_npy_measure((const unsigned char *)bytes.data, bytes.length, size));
    FERRY_TRY(read_growing(file, *size, &bytes));
    if (bytes.length < *size)
        return refuse_cut_off("header", bytes.length, *size);
    return fy_npy_parse(bytes.data, *size, header);
}

/* A pipe does not tell its size. */
static ferry_status read_unsized(int file, size_t size, ferry_memory **out)
{
    FY_AUTO_TEXT fy_text bytes = {0};
    FERRY_TRY(read_growing(file, size, &bytes));
    if (bytes.length < size)
        return refuse_cut_off("data", bytes.length, size);
    FERRY_TRY(ferry_memory_from_host_pointer(bytes.data, size, free, bytes.data, out));
    bytes.data = NULL;
    return FERRY_OK;
}

/* `*out` is the caller's to release, even after a failure. */
static ferry_status read_data(int file, size_t start, size_t size, ferry_memory **out)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return fail_to_read();
    if (!S_ISREG(status.st_mode))
        return read_unsized(file, size, out);
    if (!fy_range_fits(start, size, (uint64_t)status.st_size))
        return refuse_cut_off("data", (uint64_t)FY_MAX(status.st_size - (off_t)start, 0), size);
    FERRY_TRY(fy_memory_allocate_pageable(size, out));
    size_t filled = 0;
    FERRY_TRY(read_into(file, fy_memory_host(*out), size, &filled));
    return filled == size ? FERRY_OK : refuse_cut_off("data", filled, size);
}

static ferry_status load(int file, ferry_array **out)
{
    __attribute__((cleanup(fy_npy_header_clear))) fy_npy_header header = {0};
    size_t start;
    FERRY_TRY(read_header(file, &header, &start));
    size_t count = (size_t)fy_shape_size(header.layout.ndim, header.layout.shape);
    FERRY_AUTO ferry_memory *memory = NULL;
    FERRY_TRY(read_data(file, start, count * header.dtype->itemsize, &memory));
    if (header.foreign)
        fy_swap_bytes(header.foreign, fy_memory_host(memory), count);
    return fy_array_new(&(fy_storage){.dtype = header.dtype, .memory = memory}, &header.layout,
                        out);
}

ferry_status ferry_npy_load(const char *path, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(path);
    FY_REQUIRE(out);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ferry_status status = file < 0 ? fail_to_read() : load(file, out);
    if (file >= 0)
        close(file);
    return status == FERRY_OK ? status
                              : FY_FAIL(status, "cannot load %.1000s: %s", path, fy_cause());
}
