/**
 * Numba's own checks of array layouts, with its verdicts and its classes of error.
 *
 * ferry's copies need none of them. They are for ported code that calls them itself. None waits.
 */
#ifndef FERRY_NUMBA_CHECKS_H
#define FERRY_NUMBA_CHECKS_H

#include <ferry/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A view of index 0 on each axis whose stride is 0. An empty array comes back as it is. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_core(const ferry_array *self, ferry_array **out);

/** ValueError unless the array's core is contiguous in C or Fortran order. */
FERRY_API FERRY_CHECKED ferry_status ferry_sentry_contiguous(const ferry_array *self);

/**
 * TypeError if the dtypes differ. Then, without the axes of length 1: ValueError if the shapes
 * differ, or if the strides do and `first` is not empty.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_check_array_compatibility(const ferry_array *first,
                                                                     const ferry_array *second);

/** True for C order once the axes of length 1 and those of stride 0 are ignored. */
FERRY_API bool ferry_is_contiguous(const ferry_array *self);

/** The bytes from the lowest element to the end of the highest, gaps included; 0 if empty. */
FERRY_API size_t ferry_array_alloc_size(const ferry_array *self);

/** ValueError unless ferry_is_cuda_ndarray() holds. */
FERRY_API FERRY_CHECKED ferry_status ferry_require_cuda_ndarray(const void *object);

#ifdef __cplusplus
}
#endif

#endif
