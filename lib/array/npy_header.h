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
} fy_npy_header;

/* Checks the first `size` bytes, at most FY_NPY_PREFIX, and finds where the data starts. */
FERRY_CHECKED ferry_status fy_npy_measure(const unsigned char *prefix, size_t size, size_t *out);

/* Reads all the bytes before the data. `out` starts zeroed, and is cleared even after a failure. */
FERRY_CHECKED ferry_status fy_npy_parse(const char *bytes, size_t size, fy_npy_header *out);

void fy_npy_header_clear(fy_npy_header *self);

/* Writes the bytes before the data, in the oldest format that can hold them. */
FERRY_CHECKED ferry_status fy_npy_describe(const ferry_dtype *dtype, fy_axes axes, unsigned order,
                                           fy_text *out);

/* Reverses the bytes of every number and character in `count` dense items. */
void fy_swap_bytes(const ferry_dtype *dtype, char *items, size_t count);

#endif
