/**
 * Arrays: making them, and asking about them.
 *
 * One type serves host, pinned, mapped, managed and device memory. An array is a dtype, a shape and
 * signed byte strides over memory that it holds, and none of these ever changes. A record is a 0-d
 * array of a record dtype. New arrays are uninitialised, and belong to their stream's device, or
 * with no stream to the current one. A `stream` given here is bound to the result: its copies,
 * fills and reductions use that stream when they are given none. Launches and ufuncs do not.
 *
 * A negative or overflowing shape, or more than 32 axes, is a ValueError. NULL strides mean dense,
 * in the order that the flags name; given strides may be negative, zero or unaligned.
 *
 * A call that allocates takes the shape and then the dtype, as Numba's does. One that describes
 * existing memory takes the address, its dtype and then the shape.
 */
#ifndef FERRY_ARRAY_H
#define FERRY_ARRAY_H

#include <ferry/dtype.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * What ferry_array_flags() reports, together with FERRY_ALIGNED. They follow NumPy's flags.
 * FERRY_READ_ONLY is also for the calls that name it: to an allocation its bit is
 * FERRY_HOST_MAPPED.
 */
enum {
    FERRY_READ_ONLY = 1,
    FERRY_C_CONTIGUOUS = 1 << 9,
    FERRY_F_CONTIGUOUS = 1 << 10
};

/** NumPy's `order` argument, as flags. They can be combined with the flags of memory. */
enum {
    FERRY_ORDER_C = 0,
    FERRY_ORDER_F = 1 << 16,
    FERRY_ORDER_A = 2 << 16, /* F if the source is F-contiguous and not C-contiguous, else C */
    FERRY_ORDER_K = 3 << 16  /* the source's own order of axes */
};

/** An array in device memory. Flags: FERRY_ORDER_F, FERRY_SHAREABLE. It does not wait. */
FERRY_API FERRY_CHECKED ferry_status ferry_device_array(int ndim, const int64_t *shape,
                                                        const ferry_dtype *dtype,
                                                        const int64_t *strides, unsigned flags,
                                                        ferry_stream *stream, ferry_array **out);

/** A plain host array, NumPy's `empty`. It needs no device. Flags: FERRY_ORDER_F. */
FERRY_API FERRY_CHECKED ferry_status ferry_host_array(int ndim, const int64_t *shape,
                                                      const ferry_dtype *dtype,
                                                      const int64_t *strides, unsigned flags,
                                                      ferry_array **out);

/**
 * A host array in page-locked memory. Flags: FERRY_ORDER_F, and those of ferry_memhostalloc().
 * FERRY_READ_ONLY is not one: its bit is FERRY_HOST_MAPPED's, and gives a writable mapped array.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_pinned_array(int ndim, const int64_t *shape,
                                                        const ferry_dtype *dtype,
                                                        const int64_t *strides, unsigned flags,
                                                        ferry_array **out);

/** A pinned array that kernels use in place. Flags as for ferry_pinned_array(). */
FERRY_API FERRY_CHECKED ferry_status ferry_mapped_array(int ndim, const int64_t *shape,
                                                        const ferry_dtype *dtype,
                                                        const int64_t *strides, unsigned flags,
                                                        ferry_stream *stream, ferry_array **out);

/** An array in managed memory. Flags: FERRY_ORDER_F, and those of ferry_memallocmanaged(). */
FERRY_API FERRY_CHECKED ferry_status ferry_managed_array(int ndim, const int64_t *shape,
                                                         const ferry_dtype *dtype,
                                                         const int64_t *strides, unsigned flags,
                                                         ferry_stream *stream, ferry_array **out);

/** A dense device array with the dtype, shape and order of axes of `model`. */
FERRY_API FERRY_CHECKED ferry_status ferry_device_array_like(const ferry_array *model,
                                                             ferry_stream *stream,
                                                             ferry_array **out);

/** The same in plain host memory. */
FERRY_API FERRY_CHECKED ferry_status ferry_host_array_like(const ferry_array *model,
                                                           ferry_array **out);

/** The same in page-locked memory. */
FERRY_API FERRY_CHECKED ferry_status ferry_pinned_array_like(const ferry_array *model,
                                                             ferry_array **out);

/** The same in mapped memory, with the flags of ferry_memhostalloc(). */
FERRY_API FERRY_CHECKED ferry_status ferry_mapped_array_like(const ferry_array *model,
                                                             unsigned flags, ferry_stream *stream,
                                                             ferry_array **out);

/** The same in managed memory, with the flags of ferry_memallocmanaged(). */
FERRY_API FERRY_CHECKED ferry_status ferry_managed_array_like(const ferry_array *model,
                                                              unsigned flags, ferry_stream *stream,
                                                              ferry_array **out);

/**
 * A device array with exactly the strides of `model`, gaps included, and none of its data: over
 * `memory` if that is given (ValueError if it is too small), or else newly allocated.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_from_array_like(const ferry_array *model,
                                                           ferry_stream *stream,
                                                           const ferry_memory *memory,
                                                           ferry_array **out);

/**
 * An array over `memory`, which it keeps, with its first element `offset` bytes in. ValueError if
 * any element would lie outside. Flags: FERRY_READ_ONLY, FERRY_ORDER_F.
 */
FERRY_API FERRY_CHECKED ferry_status
ferry_array_from_memory(const ferry_memory *memory, size_t offset, const ferry_dtype *dtype,
                        int ndim, const int64_t *shape, const int64_t *strides, unsigned flags,
                        ferry_stream *stream, ferry_array **out);

/**
 * An array over host memory with its first element at `data`. The memory is borrowed and its extent
 * trusted, unless it lies in one of ferry's pinned or managed blocks, which the array then keeps.
 * Flags: FERRY_READ_ONLY, FERRY_ORDER_F.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_wrap(void *data, const ferry_dtype *dtype,
                                                      int ndim, const int64_t *shape,
                                                      const int64_t *strides, unsigned flags,
                                                      ferry_array **out);

/**
 * Page-locks the span of a host array until ferry_array_unpin(), and gives a view of it. Copies of
 * `self` are then direct as well. It fails as ferry_mempin() does.
 *
 *     FERRY_AUTO_UNPIN ferry_array *pinned = NULL;
 *     FERRY_TRY(ferry_pinned(host, &pinned));
 */
FERRY_API FERRY_CHECKED ferry_status ferry_pinned(const ferry_array *self, ferry_array **out);

/** The same, and the view is a device array that kernels use in place. */
FERRY_API FERRY_CHECKED ferry_status ferry_mapped(const ferry_array *self, ferry_stream *stream,
                                                  ferry_array **out);

/**
 * Ends ferry_pinned() or ferry_mapped(), given their result: waits for the work that uses it and
 * unlocks the pages at once. Further use of it, or of its views, is a DeadMemoryError.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_unpin(const ferry_array *self);

/** Unpins and releases the array in a variable, if there is one, and sets it to NULL. */
FERRY_API void ferry_array_unpin_clear(ferry_array **variable);

/** The dtype of the elements. */
FERRY_API const ferry_dtype *ferry_array_dtype(const ferry_array *self);

/** The number of axes. */
FERRY_API int ferry_array_ndim(const ferry_array *self);

/** The length of each axis. */
FERRY_API const int64_t *ferry_array_shape(const ferry_array *self);

/** The step of each axis, in bytes. */
FERRY_API const int64_t *ferry_array_strides(const ferry_array *self);

/** The number of elements. */
FERRY_API int64_t ferry_array_size(const ferry_array *self);

/** The number of elements times their size. */
FERRY_API size_t ferry_array_nbytes(const ferry_array *self);

/** Which of FERRY_READ_ONLY, FERRY_ALIGNED, FERRY_C_CONTIGUOUS and FERRY_F_CONTIGUOUS hold. */
FERRY_API unsigned ferry_array_flags(const ferry_array *self);

/** True if the elements are dense in C order. */
FERRY_API bool ferry_array_is_c_contiguous(const ferry_array *self);

/** True if the elements are dense in Fortran order. */
FERRY_API bool ferry_array_is_f_contiguous(const ferry_array *self);

/** True for an array that kernels can use: one in device, mapped or managed memory. */
FERRY_API bool ferry_is_cuda_ndarray(const void *object);

/** The bound stream, or NULL. */
FERRY_API ferry_stream *ferry_array_stream(const ferry_array *self);

/** The memory under the array (Numba's `gpu_data`), or NULL if it is borrowed host memory. */
FERRY_API ferry_memory *ferry_array_memory(const ferry_array *self);

/** How many bytes into that memory the first element lies. */
FERRY_API size_t ferry_array_offset(const ferry_array *self);

/** The first element's host address, or NULL if the host cannot reach it. It does not wait. */
FERRY_API void *ferry_array_data(const ferry_array *self);

/**
 * The first element's address on the device, for other libraries; NULL for a host array. It does
 * not wait. As after ferry_device_pointer(), the memory is reused only after a wait for the whole
 * context, unless you declare its streams with ferry_memory_record_stream().
 */
FERRY_API void *ferry_array_device_pointer(const ferry_array *self);

#ifdef __cplusplus
}
#endif

/** A `strides` argument: FERRY_STRIDES(64, -4). */
#define FERRY_STRIDES(...) ((const int64_t[]){__VA_ARGS__})

/**
 * The `data`, `dtype`, `ndim` and `shape` arguments for a one-dimensional C array of numbers, which
 * must be the array itself and not a pointer. Any other element makes the call a TypeError.
 */
#define FERRY_C_ARRAY(array) \
    (array), FERRY_ELEMENT_DTYPE_((array)[0]), FERRY_SHAPE(sizeof(array) / sizeof((array)[0]))
#define FERRY_ELEMENT_DTYPE_(element)                                                           \
    (ferry_dtype_itemsize(FERRY_DTYPE_OF(element)) == sizeof(element) ? FERRY_DTYPE_OF(element) \
                                                                      : NULL)

#ifdef __GNUC__
/** Like FERRY_AUTO, for the result of ferry_pinned() or ferry_mapped(): it unpins as well. */
#define FERRY_AUTO_UNPIN __attribute__((cleanup(ferry_array_unpin_clear), unused))
#endif

#endif
