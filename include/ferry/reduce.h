/**
 * Reductions: NumPy's sum, prod, min, max, mean, any, all, count_nonzero, argmin and argmax.
 *
 * They take any view of numbers (TypeError for other dtypes) in any memory, and never copy it.
 * Values, result dtypes, NaNs and ties are NumPy's. The same call gives the same bits each time.
 *
 * `axes` lists the axes to reduce, and `0, NULL` means all of them. One that is repeated or out of
 * range is a ValueError. Flags: FERRY_KEEPDIMS.
 *
 * The result is a new dense array, bound to the stream that made it: the one given, or else the one
 * bound to `self`. A device, mapped or managed array gives a result in device memory. With a stream
 * the work is then only queued, and keeps `self`; with none it is complete on return. A host array
 * gives a result in plain host memory: the call waits for the stream, and then computes it.
 *
 *     ferry_array_sum(matrix, FERRY_AXES(0), 0, stream, &column_sums);
 */
#ifndef FERRY_REDUCE_H
#define FERRY_REDUCE_H

#include <ferry/element.h>
#include <ferry/view.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The flag that leaves each reduced axis in the result, with a length of 1. */
enum {
    FERRY_KEEPDIMS = 1 << 20
};

/** The operations by name, for ferry_array_reduce(). Later releases may add more. */
typedef enum ferry_reduction {
    FERRY_REDUCE_SUM = 1,
    FERRY_REDUCE_PROD = 2,
    FERRY_REDUCE_MIN = 3,
    FERRY_REDUCE_MAX = 4,
    FERRY_REDUCE_MEAN = 5,
    FERRY_REDUCE_ANY = 6,
    FERRY_REDUCE_ALL = 7,
    FERRY_REDUCE_COUNT_NONZERO = 8,
    FERRY_REDUCE_ARGMIN = 9,
    FERRY_REDUCE_ARGMAX = 10
} ferry_reduction;

/**
 * The sum: an int64 for truth values and signed integers and a uint64 for unsigned ones, which
 * wrap. Floats keep their dtype, and are added with about twice its digits. The sum of no elements
 * is 0.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_sum(const ferry_array *self, int naxes,
                                                     const int *axes, unsigned flags,
                                                     ferry_stream *stream, ferry_array **out);

/** The product, with the dtypes of a sum. The product of no elements is 1. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_prod(const ferry_array *self, int naxes,
                                                      const int *axes, unsigned flags,
                                                      ferry_stream *stream, ferry_array **out);

/**
 * The least element, or a NaN if there is one. Complex numbers compare by their real parts first.
 * ValueError if a reduced axis is empty.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_min(const ferry_array *self, int naxes,
                                                     const int *axes, unsigned flags,
                                                     ferry_stream *stream, ferry_array **out);

/** The greatest element, in the same way. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_max(const ferry_array *self, int naxes,
                                                     const int *axes, unsigned flags,
                                                     ferry_stream *stream, ferry_array **out);

/** The mean: a float64 for truth values and integers. The mean of no elements is NaN. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_mean(const ferry_array *self, int naxes,
                                                      const int *axes, unsigned flags,
                                                      ferry_stream *stream, ferry_array **out);

/** Whether any element is not zero, as a bool. A NaN is not zero. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_any(const ferry_array *self, int naxes,
                                                     const int *axes, unsigned flags,
                                                     ferry_stream *stream, ferry_array **out);

/** Whether no element is zero, as a bool. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_all(const ferry_array *self, int naxes,
                                                     const int *axes, unsigned flags,
                                                     ferry_stream *stream, ferry_array **out);

/** How many elements are not zero, as an int64. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_count_nonzero(const ferry_array *self, int naxes,
                                                               const int *axes, unsigned flags,
                                                               ferry_stream *stream,
                                                               ferry_array **out);

/**
 * The index of the first least element, or of the first NaN, as an int64. Over several axes it
 * counts their elements in C order. ValueError if a reduced axis is empty.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_argmin(const ferry_array *self, int naxes,
                                                        const int *axes, unsigned flags,
                                                        ferry_stream *stream, ferry_array **out);

/** The index of the first greatest element, in the same way. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_argmax(const ferry_array *self, int naxes,
                                                        const int *axes, unsigned flags,
                                                        ferry_stream *stream, ferry_array **out);

/**
 * Reduces the whole array into a C variable, which FERRY_INTO() names. It waits for the value,
 * fails as the operation's own function does, and converts as ferry_array_get() does.
 *
 *     double total;
 *     ferry_array_reduce(d, FERRY_REDUCE_SUM, NULL, FERRY_INTO(total));
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_reduce(const ferry_array *self,
                                                        ferry_reduction operation,
                                                        ferry_stream *stream,
                                                        const ferry_dtype *dtype, size_t size,
                                                        void *out);

#ifdef __cplusplus
}
#endif

#endif
