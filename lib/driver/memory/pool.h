/*
 * A context's pools of device and pinned memory.
 *
 * Released blocks wait whole in a cache, where a hit costs one lock and no call of the driver.
 * Under the cache of device memory lies the back end's own pool, which splits and joins ranges, in
 * stream order too. Pinned memory, and that of a device without a pool, has the cache alone.
 */
#ifndef FY_POOL_H
#define FY_POOL_H

#include "driver/memory/shelf.h"

/* A flag for device memory that the work is about to write: see fy_memory_allocate_result(). */
enum {
    FY_FOR_RESULT = 1 << 30
};

FERRY_CHECKED ferry_status fy_pool_attach(ferry_context *context);

/* Device, pinned or mapped memory of a size that is not 0.
 * With `work` it is in that queue's order. */
FERRY_CHECKED ferry_status fy_pool_allocate(ferry_context *context, ferry_memory_kind kind,
                                            unsigned flags, size_t size, const fy_work *work,
                                            ferry_memory **out);

bool fy_pool_owns(const fy_block *block);

/* Sets how many free bytes of a kind are kept. It frees nothing itself. */
void fy_pool_set_limit(ferry_context *context, ferry_memory_kind kind, size_t limit);

/* Before memory of a kind is acquired: see fy_context_throttle(). */
void fy_pool_throttle(ferry_context *context, ferry_memory_kind kind, fy_backlog *backlog);

#endif
