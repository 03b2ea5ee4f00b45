/**
 * What Numba's `vectorize`, `guvectorize` and `cuda.reduce` make: ufuncs and reducers.
 *
 *     FERRY_AUTO ferry_kernel *add = NULL;
 *     FERRY_AUTO ferry_array *sum = NULL;
 *     FERRY_TRY(ferry_kernel_load("functions.ferry", "add", NULL, &add));
 *     FERRY_TRY(ferry_kernel_apply(add, FERRY_VALUES(matrix, 2.5), stream, 1, &sum));
 *
 * They are exported and loaded as kernels are, and their signatures list the types of their inputs.
 * They are applied to arrays, with no grid: ferry_kernel_call() of one is a TypeError.
 */
#ifndef FERRY_UFUNC_H
#define FERRY_UFUNC_H

#include <ferry/element.h>
#include <ferry/numba.h>

#ifdef __cplusplus
extern "C" {
#endif

/** How many results a ufunc has. It is 1 for a reducer, and 0 for a kernel that needs a grid. */
FERRY_API size_t ferry_kernel_result_count(const ferry_kernel *self);

/**
 * Applies a ufunc to arrays and numbers, by NumPy's rules for broadcasting, core dimensions and the
 * choice of a signature. A reducer takes a vector, and perhaps an initial value in place of 0.
 *
 * `results` has a variable for each result. One that holds an array is written to, and may overlap
 * an input; a reducer writes its first element. One that holds NULL gets a new array, which is on
 * the device, and bound to `stream`, if any other array of the call is on the device, and otherwise
 * in plain host memory. The caller releases it.
 *
 * With device arrays the call only queues, even with no stream, and keeps them until it has run.
 * Host arrays of any size go through the device in chunks; then the call waits, unless there is a
 * stream and they are pinned. The arrays' bound streams play no part. A function with index checks
 * always waits, and reports a bad index as a KernelRuntimeError.
 *
 * Nothing is written after one of these, whose messages count inputs and results from 0:
 *
 * - TypeError: the wrong number of inputs or results; dtypes that no signature takes by safe casts;
 *   a result of a lower kind, such as integers for reals; a reducer's array that is not a vector.
 * - ValueError: shapes that do not broadcast; core dimensions that are missing or disagree; a
 *   result that is read-only or broadcast; a captured array that has not been bound.
 * - OverflowError: an integer outside the range of its type.
 * - RuntimeError: pageable memory or index checks, while the stream records a graph.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_kernel_apply(const ferry_kernel *self, size_t count,
                                                        const ferry_value *inputs,
                                                        ferry_stream *stream, size_t nresults,
                                                        ferry_array **results);

/**
 * Applies a reducer, and waits to put its result in a C variable, which FERRY_INTO() names. It
 * converts as ferry_array_get() does. TypeError for anything but a reducer.
 *
 *     ferry_kernel_reduce(largest, FERRY_VALUES(heights, -1), NULL, FERRY_INTO(tallest));
 */
FERRY_API FERRY_CHECKED ferry_status ferry_kernel_reduce(const ferry_kernel *self, size_t count,
                                                         const ferry_value *inputs,
                                                         ferry_stream *stream,
                                                         const ferry_dtype *dtype, size_t size,
                                                         void *out);

#ifdef __cplusplus
}
#else

/** The `count` and `inputs` arguments, from 1 to 31 FERRY_VALUE()s: FERRY_VALUES(x, 2.5). */
#define FERRY_VALUES(...) FERRY_REST_(ferry_value, FERRY_VALUE, 0, __VA_ARGS__)

#endif

#endif
