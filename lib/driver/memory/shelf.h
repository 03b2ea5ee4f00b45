/* A shelf is a context's stock of one kind of memory: its free blocks, and the counts of all. */
#ifndef FY_SHELF_H
#define FY_SHELF_H

#include "driver/memory/cache.h"

typedef struct fy_shelf {
    pthread_mutex_t lock; /* no other is taken under it. What is atomic may be read without it */
    fy_cache cache;
    size_t live;            /* what the program asked for, in the blocks that it holds */
    size_t lent;            /* the capacity of those blocks */
    size_t stock;           /* that of all blocks: those, the retired and the free */
    size_t pooled;          /* the part of `stock` that came from the back end's pool */
    atomic_size_t returned; /* what has gone back to that pool, and may still lie in it */
    size_t peak_live, peak_held;
    atomic_size_t limit; /* of the free bytes that are kept */
} fy_shelf;

/* The attachment that has a context's shelves. */
typedef struct fy_pool {
    fy_attachment attachment;
    ferry_context *context; /* not held */
    bool backend_has_pool;
    fy_shelf device, pinned, managed;
} fy_pool;

static inline fy_pool *fy_pool_of(const ferry_context *context)
{
    return (fy_pool *)context->attachments[FY_POOL_ATTACHMENT];
}

/* The kind is not PAGEABLE. */
static inline fy_shelf *fy_shelf_of(const ferry_context *context, ferry_memory_kind kind)
{
    fy_pool *pool = fy_pool_of(context);
    if (kind == FERRY_MEMORY_DEVICE)
        return &pool->device;
    return kind == FERRY_MEMORY_MANAGED ? &pool->managed : &pool->pinned;
}

/* What happens to a block. Several may happen at once. */
enum {
    FY_ACQUIRED = 1,
    FY_LENT = 2,
    FY_RELEASED = 4,
    FY_CACHED = 8, /* this also puts it in the cache */
    FY_RELINQUISHED = 16
};

/* Counts that, on the shelf of the block's kind. */
void fy_shelf_count(ferry_context *context, fy_block *block, unsigned events);

/* A free block for `size` bytes, counted as lent; or NULL. Either way `fit` is completed. */
fy_block *fy_shelf_take(fy_shelf *self, bool rounds_freely, fy_fit *fit);

typedef struct fy_usage {
    size_t live, held, peak_live, peak_held;
    size_t released; /* and not yet returned to the system */
    size_t spare;    /* in the back end's pool, and in no block */
} fy_usage;

fy_usage fy_shelf_usage(ferry_context *context, fy_shelf *self);

/* Starts the peaks again from the present. */
void fy_shelf_reset_peaks(ferry_context *context, fy_shelf *self);

#endif
