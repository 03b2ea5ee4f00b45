/**
 * Copies and assignments between arrays of any two layouts, in any two kinds of memory.
 *
 * They write exactly the selected elements, and overlapping operands behave as if the source were
 * read first. A read-only destination is a ValueError. So is a broadcast one, unless the source is
 * broadcast along the same axes.
 *
 * With a NULL stream a call uses the stream bound to `self`, after waiting for the other operand's,
 * or else the other's. With no stream at all it returns when the work is complete. With one it only
 * queues the work, which keeps its operands; but it returns only when it has finished with pageable
 * host memory.
 */
#ifndef FERRY_COPY_H
#define FERRY_COPY_H

#include <ferry/value.h>
#include <ferry/view.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The flag of ferry_auto_device() that allocates without uploading: Numba's `copy=False`. */
enum {
    FERRY_NO_UPLOAD = 1 << 19
};

/**
 * A new device array with the values of `src`, dense in its order of axes and bound to `stream`. Of
 * a broadcast array only the core is stored. A device array comes back as it is.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_to_device(const ferry_array *src, ferry_stream *stream,
                                                     ferry_array **out);

/**
 * The same, and `allocated`, unless it is NULL, tells whether the result is a new array. Flags:
 * FERRY_NO_UPLOAD, FERRY_SHAREABLE.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_auto_device(const ferry_array *src, ferry_stream *stream,
                                                       unsigned flags, ferry_array **out,
                                                       bool *allocated);

/** A new plain host array with the values of `self`, dense in its order of axes. It waits. */
FERRY_API FERRY_CHECKED ferry_status ferry_to_host(const ferry_array *self, ferry_stream *stream,
                                                   ferry_array **out);

/**
 * Copies `src`, a host or device array, into `self`. The dtypes must be equal (TypeError), and so
 * must the shapes once axes of length 1 are dropped (ValueError). A download is a TypeError.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_copy_to_device(ferry_array *self, const ferry_array *src,
                                                          ferry_stream *stream);

/** Copies `self` into `dst`, under the same conditions. An upload is a TypeError. */
FERRY_API FERRY_CHECKED ferry_status ferry_copy_to_host(const ferry_array *self, ferry_array *dst,
                                                        ferry_stream *stream);

/**
 * ferry_to_device() for plain C data in C order:
 *
 *     float x[] = {1, 2, 3};
 *     ferry_upload(FERRY_C_ARRAY(x), NULL, &d);
 */
FERRY_API FERRY_CHECKED ferry_status ferry_upload(const void *data, const ferry_dtype *dtype,
                                                  int ndim, const int64_t *shape,
                                                  ferry_stream *stream, ferry_array **out);

/** ferry_copy_to_host() into plain C data in C order. ValueError unless `size` is its nbytes. */
FERRY_API FERRY_CHECKED ferry_status ferry_download(const ferry_array *self, void *data,
                                                    size_t size, ferry_stream *stream);

/**
 * A dense copy in the order that the flags name, bound to the stream that made it. That of a device
 * array is in device memory, and that of a host array in plain host memory.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_copy(const ferry_array *self, unsigned flags,
                                                      ferry_stream *stream, ferry_array **out);

/** The same in another dtype, cast as by ferry_array_assign(). */
FERRY_API FERRY_CHECKED ferry_status ferry_array_astype(const ferry_array *self,
                                                        const ferry_dtype *dtype, unsigned flags,
                                                        ferry_stream *stream, ferry_array **out);

/**
 * `self[...] = src`: a copy in any direction that also broadcasts (ValueError if it cannot) and
 * casts between numbers as NumPy's `astype` does. Other dtypes must be equal (TypeError).
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_assign(ferry_array *self, const ferry_array *src,
                                                        ferry_stream *stream);

/** `self[...] = value`, converted as by ferry_value_convert(). An array value is assigned. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_fill(ferry_array *self, ferry_value value,
                                                      ferry_stream *stream);

/**
 * `self[key] = value`: ferry_array_getitem(), then ferry_array_fill().
 *
 *     ferry_array_setitem(d, FERRY_KEY(FERRY_ALL, FERRY_INDEX(5)), FERRY_VALUE(1.5), NULL);
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_setitem(ferry_array *self, int nkeys,
                                                         const ferry_key *keys, ferry_value value,
                                                         ferry_stream *stream);

/**
 * The same with Python's text for the key, as ferry_array_getslice() takes it.
 *
 *     ferry_array_setslice(d, FERRY_TEXT_KEY(":, {}", column), FERRY_VALUE(1.5), NULL);
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_setslice(ferry_array *self, const char *expression,
                                                          int nvalues, const int64_t *values,
                                                          ferry_value value, ferry_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
