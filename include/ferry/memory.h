/**
 * Raw memory: device, pinned, mapped and managed blocks, views of them, and the pools behind them.
 *
 * New memory is not initialised. Size 0 is fine, and has null addresses. When memory runs out the
 * pools are trimmed and the allocation is tried once more, before it fails with a MemoryError.
 * Released memory is reused only when its last queued use is over. Apart from that retry, an
 * allocation waits only if queued work still uses over 256 MiB of memory that has been released.
 */
#ifndef FERRY_MEMORY_H
#define FERRY_MEMORY_H

#include <ferry/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Where memory lives. */
typedef enum ferry_memory_kind {
    FERRY_MEMORY_PAGEABLE = 0, /* ordinary host memory */
    FERRY_MEMORY_PINNED = 1,   /* page-locked host memory, which is not device memory */
    FERRY_MEMORY_MAPPED = 2,   /* page-locked host memory that is device memory too */
    FERRY_MEMORY_MANAGED = 3,  /* migrates between host and device */
    FERRY_MEMORY_DEVICE = 4
} ferry_memory_kind;

/**
 * Flags of allocations. Each call says which it takes; any other is a ValueError. An array's
 * FERRY_READ_ONLY has the same bit as FERRY_HOST_MAPPED, so here it would mean mapped.
 */
enum {
    FERRY_HOST_MAPPED = 1,         /* usable as device memory too */
    FERRY_HOST_PORTABLE = 2,       /* pinned for every device; ferry's pinned memory always is */
    FERRY_HOST_WRITE_COMBINED = 4, /* quick for the device to read, very slow for the host */
    FERRY_HOST_READ_ONLY = 8,      /* pins pages that cannot be written; writing is a ValueError */
    FERRY_SHAREABLE = 16,          /* outside the pool, so that other processes can open it */
    FERRY_ATTACH_HOST = 32         /* managed memory that starts attached to the host alone */
};

/**
 * Called exactly once when ferry has finished with borrowed memory: after the last release and the
 * last queued use, on a thread that is calling ferry, with no lock held. Not called if the call
 * that took it failed.
 */
typedef void ferry_finalizer(void *owner);

/** Device memory from the pool, usable on any stream on return. */
FERRY_API FERRY_CHECKED ferry_status ferry_memalloc(ferry_context *context, size_t size,
                                                    ferry_memory **out);

/**
 * Device memory in stream order, which may be a released block that this stream is still using.
 * ferry makes other streams wait for it where need be. With no stream it is usable anywhere on
 * return. Takes FERRY_SHAREABLE.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_memalloc_async(ferry_context *context, size_t size,
                                                          unsigned flags, ferry_stream *stream,
                                                          ferry_memory **out);

/** Pinned memory from the pool. Takes FERRY_HOST_MAPPED, _PORTABLE and _WRITE_COMBINED. */
FERRY_API FERRY_CHECKED ferry_status ferry_memhostalloc(ferry_context *context, size_t size,
                                                        unsigned flags, ferry_memory **out);

/** Managed memory. Takes FERRY_ATTACH_HOST. */
FERRY_API FERRY_CHECKED ferry_status ferry_memallocmanaged(ferry_context *context, size_t size,
                                                           unsigned flags, ferry_memory **out);

/**
 * Pins the caller's memory, which must stay valid until it is unpinned. Takes FERRY_HOST_MAPPED,
 * _PORTABLE and _READ_ONLY. CudaAPIError if any of it is pinned already. The last release unpins it
 * too, but only once queued work is over: call ferry_memunpin() before you free it. Either way
 * the CUDA driver waits for the whole device as it unpins.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_mempin(ferry_context *context, void *pointer,
                                                  size_t size, unsigned flags, ferry_memory **out);

/**
 * Waits for the work that uses the range and unpins it at once. The object and its views must still
 * be released, and using them is a DeadMemoryError. ValueError unless it came from ferry_mempin().
 */
FERRY_API FERRY_CHECKED ferry_status ferry_memunpin(ferry_memory *self);

/**
 * Borrows other code's device, mapped or managed memory, whose size is trusted. With a NULL context
 * it belongs to the device that holds it. `finalizer` may be NULL.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_memory_from_pointer(ferry_context *context,
                                                               void *pointer, size_t size,
                                                               ferry_finalizer *finalizer,
                                                               void *owner, ferry_memory **out);

/** Borrows host memory as pageable memory, to lay arrays over. Needs no device. */
FERRY_API FERRY_CHECKED ferry_status ferry_memory_from_host_pointer(void *pointer, size_t size,
                                                                    ferry_finalizer *finalizer,
                                                                    void *owner,
                                                                    ferry_memory **out);

/** The bytes from `start` up to `stop`. It keeps the whole block. ValueError outside `memory`. */
FERRY_API FERRY_CHECKED ferry_status ferry_memory_view(const ferry_memory *memory, size_t start,
                                                       size_t stop, ferry_memory **out);

/** The whole block that a view is part of, and, unless `offset` is NULL, where the view starts. */
FERRY_API ferry_memory *ferry_memory_base(const ferry_memory *self, size_t *offset);

/** The size in bytes. */
FERRY_API size_t ferry_memory_size(const ferry_memory *self);

/** Where it lives. */
FERRY_API ferry_memory_kind ferry_memory_get_kind(const ferry_memory *self);

/** Its context; NULL for pageable memory. */
FERRY_API ferry_context *ferry_memory_context(const ferry_memory *self);

/** True for device, mapped and managed memory. */
FERRY_API bool ferry_is_device_memory(const ferry_memory *memory);

/**
 * The address on the host; NULL for memory that is on the device alone, or was unpinned. If other
 * code queues work on it, name the stream with ferry_memory_record_stream().
 */
FERRY_API void *ferry_host_pointer(const ferry_memory *memory);

/**
 * The address on the device, for other libraries; NULL unless it is device memory. ferry cannot see
 * what they do with it, so once released the block is reused only after a wait for the whole
 * context. ferry_memory_record_stream() lifts that.
 */
FERRY_API void *ferry_device_pointer(const ferry_memory *memory);

/**
 * Declares that other code uses this block on a stream (NULL: the default one), and on no
 * undeclared one. The block then outlives whatever that stream has queued at its last release. Does
 * not wait.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_memory_record_stream(const ferry_memory *self,
                                                                ferry_stream *stream);

/** The device's free and total bytes. What the pool holds counts as used. */
FERRY_API FERRY_CHECKED ferry_status ferry_get_memory_info(ferry_context *context,
                                                           size_t *free_bytes, size_t *total_bytes);

/** The bytes of device and of pinned memory that have been released but not yet returned. */
FERRY_API FERRY_CHECKED ferry_status ferry_get_pool_info(ferry_context *context,
                                                         size_t *device_bytes,
                                                         size_t *pinned_bytes);

/**
 * What can be asked of a pool, in bytes. A peak is the most since the context opened, or since its
 * last ferry_trim(). Later releases may add more.
 */
typedef enum ferry_pool_attr {
    FERRY_POOL_LIVE = 0,      /* allocated by the program, and not yet released */
    FERRY_POOL_HELD = 1,      /* taken from the system: live, released and spare memory */
    FERRY_POOL_PEAK_LIVE = 2, /* the peak of FERRY_POOL_LIVE */
    FERRY_POOL_PEAK_HELD = 3, /* the peak of FERRY_POOL_HELD */
    FERRY_POOL_LIMIT = 4      /* see ferry_pool_set_limit() */
} ferry_pool_attr;

/**
 * A figure of the context's device, pinned or managed memory. Mapped memory counts as pinned, and
 * borrowed and staging memory do not count. ValueError for FERRY_MEMORY_PAGEABLE.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_pool_attribute(ferry_context *context,
                                                          ferry_memory_kind kind,
                                                          ferry_pool_attr attribute, size_t *out);

/**
 * Sets how many bytes of a kind the context keeps once they are released and out of use. At first
 * that is a fifth of the device, 1 GiB of pinned memory and 256 MiB of managed memory. The excess
 * goes back to the system now, at later waits, and when a pool has to grow. For pinned and managed
 * memory the driver then waits for the whole device. ValueError for FERRY_MEMORY_PAGEABLE.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_pool_set_limit(ferry_context *context,
                                                          ferry_memory_kind kind, size_t limit);

/** Waits for the context, and returns all released memory and idle staging memory to the system. */
FERRY_API FERRY_CHECKED ferry_status ferry_trim(ferry_context *context);

/**
 * Until ferry_resume_cleanup(), ferry returns no released memory to the system, which could stall:
 * not at a trim, and not when memory runs out. The pools still reuse it. Calls nest.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_defer_cleanup(ferry_context *context);

/** Undoes one ferry_defer_cleanup(), and frees nothing itself. RuntimeError if there is none. */
FERRY_API FERRY_CHECKED ferry_status ferry_resume_cleanup(ferry_context *context);

#ifdef __cplusplus
}
#endif

#endif
