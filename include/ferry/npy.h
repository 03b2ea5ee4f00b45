/** NumPy's .npy files. */
#ifndef FERRY_NPY_H
#define FERRY_NPY_H

#include <ferry/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Loads a file of format 1, 2 or 3 into a plain host array, in the file's order of axes and this
 * machine's byte order. It needs no device. OSError if it cannot be read; ValueError for an .npz
 * archive, an object array, a damaged or cut-off file or a header over 1 MiB.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_npy_load(const char *path, ferry_array **out);

/**
 * Saves an array in any memory and layout under exactly that name, waiting for its bound stream.
 * OSError if it cannot be written, and then an existing file is left whole.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_npy_save(const char *path, const ferry_array *self);

#ifdef __cplusplus
}
#endif

#endif
