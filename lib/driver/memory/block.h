/* The life of a block: from a range of the back end's to an object, and back. */
#ifndef FY_BLOCK_H
#define FY_BLOCK_H

#include "driver/memory/memory.h"

/* What happens to a block once it has been released and its uses are over. */
typedef struct fy_block_class {
    fy_resource_class resource;
    bool recycled; /* its memory is handed out again, with no wait for the device in between */
} fy_block_class;

extern const fy_block_class fy_owned_block;    /* freed when the device is idle */
extern const fy_block_class fy_borrowed_block; /* given back at once */

static inline fy_block *fy_block_of(const fy_resource *resource)
{
    return (fy_block *)((char *)resource - offsetof(fy_block, resource));
}

static inline const fy_block_class *fy_block_type(const fy_block *self)
{
    return (const fy_block_class *)self->resource.type;
}

static inline void *fy_address_pointer(fy_address address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

/* A block with no reference yet, that will hold `range`; or NULL with a MemoryError's message. */
fy_block *fy_block_new(const fy_block_class *type, const fy_range *range);

/* Acquires the block's range, unless it is empty, and lists its host address. */
FERRY_CHECKED ferry_status fy_block_acquire(fy_block *self, ferry_context *context);

/* Gives the block its first reference. It holds `context`, which is NULL for pageable memory. */
ferry_memory *fy_block_publish(fy_block *self, ferry_context *context, ferry_memory_kind kind,
                               size_t size);

/* All three of these. */
FERRY_CHECKED ferry_status fy_block_create(ferry_context *context, const fy_block_class *type,
                                           ferry_memory_kind kind, const fy_range *range,
                                           ferry_memory **out);

/* Undoes fy_block_acquire(). */
void fy_block_relinquish(fy_block *self, ferry_context *context);

/* Relinquishes the range if need be, frees the block and calls its finalizer. */
void fy_block_free(fy_block *self, ferry_context *context);

/* Waits for the device and frees all that can be freed, because memory has run out. */
void fy_block_make_room(ferry_context *context);

#endif
