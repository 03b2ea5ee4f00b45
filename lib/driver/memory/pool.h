/*
 * A context's pool of device and pinned blocks, kept whole and found again by their capacity. It is
 * ferry's own, since the driver's costs several times as much for each block, has no pinned half on
 * older drivers, and cannot serve the CPU back end.
 */
#ifndef FY_POOL_H
#define FY_POOL_H

#include "driver/memory/memory.h"

typedef struct fy_pool fy_pool;

FERRY_CHECKED ferry_status fy_pool_create(fy_pool **out);
void fy_pool_destroy(fy_pool *self); /* NULL, or purged */

/* Device, pinned or mapped memory of a size that is not 0. With `work` it is in that queue's order.
 */
FERRY_CHECKED ferry_status fy_pool_allocate(ferry_context *context, ferry_memory_kind kind,
                                            unsigned flags, size_t size, const fy_work *work,
                                            ferry_memory **out);

bool fy_pool_owns(const fy_block *block);

/* Call this when the last reference to any block goes. */
void fy_pool_count_release(const fy_block *block);

/* Returns the free blocks to the system, which may wait for the device. */
void fy_pool_purge(ferry_context *context);

/* The capacity of the device or pinned blocks that have been released, free or not. */
size_t fy_pool_unused_bytes(ferry_context *context, fy_origin origin);

#endif
