/**
 * Arrays shared with other libraries without a copy: DLPack and the CUDA array interface.
 *
 * ferry cannot see what another library queues on shared memory. An exported block is therefore
 * reused only after a wait for its whole context, unless ferry_memory_record_stream() has named
 * the streams that use it.
 */
#ifndef FERRY_INTEROP_H
#define FERRY_INTEROP_H

#include <ferry/array.h>
#include <ferry/memory.h>

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/** Flags of the calls below. */
enum {
    FERRY_NO_SYNC = 1 << 24,  /* orders nothing: the caller sees to that */
    FERRY_AS_HOST = 1 << 25,  /* exports pinned, mapped or managed memory as kDLCPU */
    FERRY_AS_DEVICE = 1 << 26 /* exports mapped or managed memory as kDLCUDA */
};

/**
 * A DLPack tensor that keeps `self` until its deleter is called, from any thread.
 *
 * `stream` is the consumer's. It is made to wait for the array's bound stream, or else for the
 * default one, and for ferry's work on the memory on other streams. The host does not wait. With no
 * stream the host waits instead.
 *
 * TypeError for a dtype that DLPack lacks, such as a record. ValueError for a stride that is not a
 * whole number of elements, or memory that is not what FERRY_AS_HOST or FERRY_AS_DEVICE needs.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_to_dlpack(const ferry_array *self, unsigned flags,
                                                     ferry_stream *stream,
                                                     struct DLManagedTensorVersioned **out);

/** The same for consumers before DLPack 1.0, who cannot be told of read-only data: ValueError. */
FERRY_API FERRY_CHECKED ferry_status ferry_to_dlpack_legacy(const ferry_array *self, unsigned flags,
                                                            ferry_stream *stream,
                                                            struct DLManagedTensor **out);

/**
 * An array over a DLPack tensor. It does not wait: `stream` is the one on which the producer made
 * the data ready, and is bound to the result. Flags: FERRY_READ_ONLY.
 *
 * On success ferry owns the tensor, and calls its deleter once, as it would a ferry_finalizer. On
 * failure the tensor is still the caller's. TypeError for a dtype that ferry lacks; ValueError for
 * another major version, another kind of device, or an impossible layout.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_from_dlpack(struct DLManagedTensorVersioned *tensor,
                                                       unsigned flags, ferry_stream *stream,
                                                       ferry_array **out);

/** The same for producers before DLPack 1.0. */
FERRY_API FERRY_CHECKED ferry_status ferry_from_dlpack_legacy(struct DLManagedTensor *tensor,
                                                              unsigned flags, ferry_stream *stream,
                                                              ferry_array **out);

/** The entries of Python's `__cuda_array_interface__`. It owns nothing. */
typedef struct ferry_cuda_array_interface {
    int version; /* of the protocol, from 0 to 3; it says which members there are */
    int ndim;
    const int64_t *shape;
    const int64_t *strides; /* in bytes; NULL for C order */
    const char *typestr;    /* such as "<f4" */
    const char *descr;      /* a record's fields, as ferry_dtype_parse() reads them; or NULL */
    void *data;             /* the first element's device address; NULL if there is none */
    bool read_only;
    const struct ferry_cuda_array_interface *mask; /* NULL */
    void *stream; /* since version 3: the CUstream with work on the data, or NULL for none */
} ferry_cuda_array_interface;

/**
 * Describes a device array (TypeError otherwise) in version 3. The pointers last as long as `self`.
 * It does not wait. The description names the array's bound stream. If there is none and work on
 * the memory is pending, it names the default stream. The named stream is made to wait for ferry's
 * work on the memory on other streams.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_to_cuda_array_interface(const ferry_array *self,
                                                                   ferry_cuda_array_interface *out);

/**
 * An array over the described memory, whose extent is trusted. `finalizer`, unless it is NULL, gets
 * `owner` back when ferry has finished with it. Flags: FERRY_READ_ONLY, FERRY_NO_SYNC.
 *
 * With no `stream` the host waits for the producer's stream, which is bound to the result, as in
 * Numba. A given stream waits for it instead, and is bound. Without FERRY_NO_SYNC, the producer's
 * stream in turn waits for each use of the array on another stream, so it must last as long as the
 * array. NotImplementedError for a mask; ValueError for an unknown version or an impossible layout.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_from_cuda_array_interface(
    const ferry_cuda_array_interface *description, unsigned flags, ferry_finalizer *finalizer,
    void *owner, ferry_stream *stream, ferry_array **out);

#ifdef __cplusplus
}
#endif

#endif
