/* Memory objects. A block is a whole allocation, and is its own first view. */
#ifndef FY_MEMORY_H
#define FY_MEMORY_H

#include <ferry/memory.h>

#include "driver/order/work.h"

typedef struct fy_block fy_block;

struct ferry_memory {
    fy_object object;
    fy_block *block; /* held, unless this is the block's own view */
    size_t offset, size;
};

struct fy_block {
    ferry_memory whole;
    fy_resource resource;
    ferry_context *context; /* held until the last release; NULL for pageable memory */
    ferry_memory_kind kind;
    fy_range range; /* pinned memory has a device address too; pageable memory has only `host` */
    ferry_finalizer *finalizer;
    void *owner;
    bool host_only;         /* managed, and kernels may not use it */
    atomic_bool vouched;    /* pageable, and the back end has said that it is not device memory */
    fy_node in_bin, in_age; /* while it lies in a cache */
};

extern const fy_class fy_memory_class;

/* The address on the device. Unlike ferry_device_pointer(), this is not other code's use. */
static inline fy_address fy_memory_address(const ferry_memory *self)
{
    return self->block->range.address + self->offset;
}

static inline char *fy_memory_host(const ferry_memory *self)
{
    return self->block->range.host ? self->block->range.host + self->offset : NULL;
}

/* NULL for pageable memory, which queued work never uses. */
static inline fy_resource *fy_memory_resource(const ferry_memory *self)
{
    return self->block->context ? &self->block->resource : NULL;
}

static inline bool fy_memory_is_read_only(const ferry_memory *self)
{
    return self->block->range.flags & FERRY_HOST_READ_ONLY;
}

static inline bool fy_memory_is_on_device(const ferry_memory *self)
{
    return self->block->kind != FERRY_MEMORY_PAGEABLE && self->block->kind != FERRY_MEMORY_PINNED;
}

/* Notes that other code is getting its address, and so may use it where ferry cannot see. */
static inline void fy_memory_expose(const ferry_memory *self)
{
    self->block->resource.exposed = true;
}

/* Refuses memory that no kernel may use, which a copy engine still can. NULL is fine. */
FERRY_CHECKED ferry_status fy_check_kernel_access(const ferry_memory *self);

/* Whether kernels of `context` can use it: its own, a peer's that is enabled, or the host's. */
bool fy_memory_is_reachable(const ferry_memory *self, const ferry_context *context);

/* Ordinary host memory, aligned to 64 bytes, on huge pages if it is large. Needs no device. */
FERRY_CHECKED ferry_status fy_memory_allocate_pageable(size_t size, ferry_memory **out);

/* Device memory from the pool, in the order of the work's queue: scratch. */
FERRY_CHECKED ferry_status fy_memory_allocate_for(const fy_work *work, size_t size,
                                                  ferry_memory **out);

/* The back end's `acquire`, tried again after a trim if memory has run out. No lock may be held. */
FERRY_CHECKED ferry_status fy_memory_acquire(ferry_context *context, fy_range *range);

/* A new reference to the whole pinned, mapped or managed block of ferry's that has the lowest host
 * address among those that overlap the range, or NULL. Cheap, and safe before any back end starts.
 */
ferry_memory *fy_memory_find_host(const void *pointer, size_t size);

/* Refuses a range that starts at NULL, or leaves the address space. Size 0 is fine. */
FERRY_CHECKED ferry_status fy_check_address_range(const void *pointer, size_t size);

/* Refuses NULL, and a range past the end of a block that ferry allocated. Size 0 is fine. */
FERRY_CHECKED ferry_status fy_check_host_range(const void *pointer, const char *name, size_t size);

#endif
