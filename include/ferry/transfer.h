/**
 * Copies and fills of raw memory, under the stream rule of <ferry/stream.h>.
 *
 * A ferry_memory operand must be device, mapped or managed memory (TypeError) of at least `size`
 * bytes (ValueError); to start inside it, take a view. Size 0 does nothing. Queued work keeps its
 * operands, a host address in ferry's pinned memory included.
 */
#ifndef FERRY_TRANSFER_H
#define FERRY_TRANSFER_H

#include <ferry/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Uploads. Large pageable sources are staged by several threads; pinned ones go directly. */
FERRY_API FERRY_CHECKED ferry_status ferry_host_to_device(ferry_memory *dst, const void *src,
                                                          size_t size, ferry_stream *stream);

/** Downloads. A pageable destination is filled on return, even with a stream. */
FERRY_API FERRY_CHECKED ferry_status ferry_device_to_host(void *dst, const ferry_memory *src,
                                                          size_t size, ferry_stream *stream);

/**
 * Copies within a device, or between two with a stream of either. Overlapping operands behave as if
 * the source were read first.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_device_to_device(ferry_memory *dst,
                                                            const ferry_memory *src, size_t size,
                                                            ferry_stream *stream);

/** Sets each byte to `value`, which must be from -128 to 255 (ValueError). */
FERRY_API FERRY_CHECKED ferry_status ferry_device_memset(ferry_memory *dst, int value, size_t size,
                                                         ferry_stream *stream);

/**
 * Caps the threads that a transfer or a kernel on the CPU uses, the caller included, ahead of the
 * FERRY_THREADS environment variable. 0 lifts the cap; a negative count is a ValueError. The
 * process's CPU affinity and quota always apply.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_set_num_threads(int count);

/** How many threads that leaves. */
FERRY_API int ferry_get_num_threads(void);

#ifdef __cplusplus
}
#endif

#endif
