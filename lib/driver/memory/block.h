/* The life of a block: from a range of the back end's to an object, and back. */
#ifndef FY_BLOCK_H
#define FY_BLOCK_H

#include "driver/memory/memory.h"

typedef struct fy_block_class {
    fy_resource_class resource; /* disposes of it once its uses are over */
    void (*release)(fy_block *self, ferry_context *context); /* retires it, at its last release */
} fy_block_class;

/* Other code's memory, or none. It is given back as soon as ferry's own work on it is over. */
extern const fy_block_class fy_borrowed_block;

/* Another process's. */
extern const fy_block_class fy_imported_block;

static inline fy_block *fy_block_of(const fy_resource *resource)
{
    return FY_ITEM(resource, fy_block, resource);
}

static inline void *fy_address_pointer(fy_address address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

/* A block with no reference yet, that will hold `range`; or NULL with a MemoryError's message. */
fy_block *fy_block_new(const fy_block_class *type, const fy_range *range);

/* Lists the host address of a range that has been acquired. If it cannot, it relinquishes that. */
FERRY_CHECKED ferry_status fy_block_register(fy_block *self, ferry_context *context);

/* Gives the block its first reference. It holds `context`, which is NULL for pageable memory. */
ferry_memory *fy_block_publish(fy_block *self, ferry_context *context, ferry_memory_kind kind,
                               size_t size);

/* All of these, with the acquiring. An empty block is a borrowed one, whatever the `type`. */
FERRY_CHECKED ferry_status fy_block_create(ferry_context *context, const fy_block_class *type,
                                           ferry_memory_kind kind, const fy_range *range,
                                           ferry_memory **out);

/* The same for memory of ferry's own outside the pools, which the shelves count. */
FERRY_CHECKED ferry_status fy_block_create_counted(ferry_context *context,
                                                   const fy_block_class *type, fy_backlog *backlog,
                                                   ferry_memory_kind kind, const fy_range *range,
                                                   ferry_memory **out);

/* The `release` of such a block. */
void fy_block_release_counted(fy_block *self, ferry_context *context);

/* Unlists the range, and gives it back to the back end. */
void fy_block_relinquish(fy_block *self, ferry_context *context);

/* Frees the block and calls its finalizer. With a context, it first relinquishes the range. */
void fy_block_free(fy_block *self, ferry_context *context);

/* The same for a block that the shelves count. */
void fy_block_discard(fy_block *self, ferry_context *context);

#endif
