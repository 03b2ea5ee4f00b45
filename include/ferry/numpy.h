/**
 * The little of NumPy that a port needs around its kernels: making, comparing and showing arrays.
 *
 * The calls that read an array take it in any memory and layout, and wait for its bound stream.
 */
#ifndef FERRY_NUMPY_H
#define FERRY_NUMPY_H

#include <stdio.h>

#include <ferry/array.h>
#include <ferry/value.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The flag of ferry_linspace() that leaves `stop` out: NumPy's `endpoint=False`. */
enum {
    FERRY_NO_ENDPOINT = 1 << 21
};

/** A plain host array of zeros, in C order. */
FERRY_API FERRY_CHECKED ferry_status ferry_zeros(int ndim, const int64_t *shape,
                                                 const ferry_dtype *dtype, ferry_array **out);

/** The same with ones. It fails as ferry_full() does. */
FERRY_API FERRY_CHECKED ferry_status ferry_ones(int ndim, const int64_t *shape,
                                                const ferry_dtype *dtype, ferry_array **out);

/** The same with `value`, which is converted or broadcast as by ferry_array_fill(). */
FERRY_API FERRY_CHECKED ferry_status ferry_full(int ndim, const int64_t *shape, ferry_value value,
                                                const ferry_dtype *dtype, ferry_array **out);

/**
 * A device array of zeros, in C order and bound to `stream`. With a stream the filling is only
 * queued; with none it is complete on return.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_device_zeros(int ndim, const int64_t *shape,
                                                        const ferry_dtype *dtype,
                                                        ferry_stream *stream, ferry_array **out);

/** The same with ones. It fails as ferry_device_full() does. */
FERRY_API FERRY_CHECKED ferry_status ferry_device_ones(int ndim, const int64_t *shape,
                                                       const ferry_dtype *dtype,
                                                       ferry_stream *stream, ferry_array **out);

/** The same with `value`, which is converted or broadcast as by ferry_array_fill(). */
FERRY_API FERRY_CHECKED ferry_status ferry_device_full(int ndim, const int64_t *shape,
                                                       ferry_value value, const ferry_dtype *dtype,
                                                       ferry_stream *stream, ferry_array **out);

/**
 * A plain host array of `start`, `start + step` and so on, short of `stop`, computed as doubles and
 * cast. ValueError for a step of 0 or an impossible length; TypeError unless `dtype` is a number.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_arange(double start, double stop, double step,
                                                  const ferry_dtype *dtype, ferry_array **out);

/**
 * A plain host array of `count` evenly spaced values from `start` to `stop`, computed as doubles
 * and cast; for an integer dtype they are rounded down. Flags: FERRY_NO_ENDPOINT. ValueError for a
 * negative count; TypeError unless `dtype` is a number.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_linspace(double start, double stop, int64_t count,
                                                    const ferry_dtype *dtype, unsigned flags,
                                                    ferry_array **out);

/**
 * Whether |a - b| <= atol + rtol * |b| everywhere, after broadcasting (ValueError if they do not).
 * NumPy's defaults are 1e-5 and 1e-8. A NaN is close to nothing. TypeError unless both are numbers.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_allclose(const ferry_array *a, const ferry_array *b,
                                                    double rtol, double atol, bool *out);

/**
 * Whether the shapes and all values are equal. Numbers of any two dtypes compare, and records do
 * field by field. TypeError for other dtypes that differ.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_equal(const ferry_array *a, const ferry_array *b,
                                                       bool *out);

/**
 * The array as nested lists, with the middle left out above 1,000 elements. Like snprintf(), it
 * writes at most `size` bytes with a NUL, and gives the full length unless `length` is NULL.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_format(const ferry_array *self, char *buffer,
                                                        size_t size, size_t *length);

/** Writes that text and a newline to `file`. OSError if it cannot. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_print(const ferry_array *self, FILE *file);

#ifdef __cplusplus
}
#endif

#endif
