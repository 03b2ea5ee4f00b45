/* The header of a .npy file, and the byte order of what follows it. */
#ifndef FY_NPY_HEADER_H
#define FY_NPY_HEADER_H

#include "layout/dtype/dtype.h"
#include "layout/shape/shape.h"

/* Every .npy file is at least this long, and that much of it tells where its header ends. */
enum {
    FY_NPY_PREFIX = 12
};

typedef struct fy_npy_header {
    ferry_dtype *dtype;
    ferry_dtype *foreign; /* the parts of an item that have the other byte order, or NULL */
    fy_layout layout;
    unsigned order;     /* FERRY_ORDER_C or FERRY_ORDER_F */
    size_t start, size; /* of the data, in the file */
} fy_npy_header;

/* The data may be cut at any multiple of this, and its parts swapped apart. */
static inline size_t fy_npy_grain(const fy_npy_header *self)
{
    return self->foreign ? self->dtype->itemsize : 1;
}

/* Whether a file whose first `size` bytes are these could be a .npy file, or is a zip archive. */
bool fy_starts_as_npy(const void *start, size_t size);
bool fy_starts_as_npz(const void *start, size_t size);

/* Checks the first `size` bytes, at most FY_NPY_PREFIX, and finds where the data starts. */
FERRY_CHECKED ferry_status fy_npy_measure(const unsigned char *prefix, size_t size, size_t *out);

/* Reads all the bytes before the data. `out` starts zeroed, and is cleared even after a failure. */
FERRY_CHECKED ferry_status fy_npy_parse(const char *bytes, size_t size, fy_npy_header *out);

void fy_npy_header_clear(fy_npy_header *self);

#define FY_AUTO_HEADER __attribute__((cleanup(fy_npy_header_clear)))

/* Writes the bytes before the data, in the oldest format that can hold them. */
FERRY_CHECKED ferry_status fy_npy_describe(const ferry_dtype *dtype, fy_axes axes, unsigned order,
                                           fy_text *out);

/* Reverses the bytes of every number and character in `count` dense items. */
void fy_swap_bytes(const ferry_dtype *dtype, char *items, size_t count);

#endif
