/**
 * HSA's arrays, and its stricter copies. Include <ferry/hsa.h>.
 *
 * These arrays have no bound stream, and a device array asked for with no axes has the shape (1,).
 * A copy with no stream first calls ferry_hsa_implicit_sync(), and returns when it is complete.
 * With a stream it waits only for pageable memory, until that is finished with.
 */
#ifndef FERRY_HSA_ARRAY_H
#define FERRY_HSA_ARRAY_H

#include <ferry/array.h>
#include <ferry/hsa_agent.h>

#ifdef __cplusplus
extern "C" {
#endif

/** An array on the current dGPU, as by ferry_device_array(). */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_device_array(int ndim, const int64_t *shape,
                                                            const ferry_dtype *dtype,
                                                            const int64_t *strides, unsigned flags,
                                                            ferry_array **out);

/** An array on the current dGPU with the dtype, the shape and exactly the strides of `model`. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_device_array_like(const ferry_array *model,
                                                                 ferry_array **out);

/** A host array that kernels use in place, and that copies never wait for. Flags: FERRY_ORDER_F. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_coarsegrain_array(int ndim, const int64_t *shape,
                                                                 const ferry_dtype *dtype,
                                                                 const int64_t *strides,
                                                                 unsigned flags, ferry_array **out);

/** The same, and the host and a running kernel see each other's writes. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_finegrain_array(int ndim, const int64_t *shape,
                                                               const ferry_dtype *dtype,
                                                               const int64_t *strides,
                                                               unsigned flags, ferry_array **out);

/** True for an array in one of a dGPU's pools. */
FERRY_API bool ferry_hsa_is_hsa_ndarray(const void *object);

/**
 * A device array with the values and exactly the strides of `src`, in `context`, or else the
 * stream's, or else the current one. A device array comes back as it is. Flags: FERRY_NO_UPLOAD.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_to_device(const ferry_array *src,
                                                         ferry_stream *stream,
                                                         const ferry_hsa_context *context,
                                                         unsigned flags, ferry_array **out);

/** ferry_copy_to_device(), with its checks of dtype and shape. `context` is NULL or `self`'s. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_copy_to_device(ferry_array *self,
                                                              const ferry_array *src,
                                                              ferry_stream *stream,
                                                              const ferry_hsa_context *context);

/**
 * Downloads into the host array `dst`. The dtypes, the shapes and the strides must be equal, and
 * each difference is a TypeError. The shapes () and (1,) match, and empty arrays' strides do.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_copy_to_host(const ferry_array *self,
                                                            ferry_array *dst, ferry_stream *stream);

/** The same into a new, dense host array. It waits. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_to_host(const ferry_array *self,
                                                       ferry_stream *stream, ferry_array **out);

/**
 * Page-locks a host array (TypeError otherwise), and keeps it until ferry_hsa_deregister(). It is a
 * hint, so memory that cannot be locked, or already is, is no error. Calls nest.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_register(const ferry_array *array);

/** Undoes one ferry_hsa_register(), after the work that uses the array. ValueError without one. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_deregister(const ferry_array *array);

#ifdef __cplusplus
}
#endif

#endif
