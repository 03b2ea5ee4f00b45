/* Free blocks, kept whole and found again by their size. Its user provides the lock. */
#ifndef FY_CACHE_H
#define FY_CACHE_H

#include "driver/memory/memory.h"

enum {
    FY_SMALLEST_BLOCK = 512,
    FY_CACHE_BINS = 8 * 56
};

/* Starts zeroed. */
typedef struct fy_cache {
    fy_list bins[FY_CACHE_BINS];
    fy_list by_age[2];     /* the small blocks and the large, oldest first */
    atomic_size_t size[2]; /* of each; they may be read without the lock */
} fy_cache;

/* Which blocks will do. */
typedef struct fy_fit {
    size_t size;     /* at least */
    size_t capacity; /* at most; in the same class */
    unsigned flags;
} fy_fit;

static inline bool fy_block_fits(const fy_block *block, const fy_fit *fit)
{
    return block->range.size >= fit->size && block->range.size <= fit->capacity &&
           block->range.flags == fit->flags;
}

/* The largest size in a size's class: at most an eighth more, and at most 2 MiB more. */
size_t fy_size_class(size_t size);

static inline size_t fy_cache_size(const fy_cache *self)
{
    return self->size[0] + self->size[1];
}

void fy_cache_put(fy_cache *self, fy_block *block);

/* A block that fits, of those put in last; or NULL. */
fy_block *fy_cache_take(fy_cache *self, const fy_fit *fit);

/* How many bytes a cache may hold: in all, and in large blocks. */
typedef struct fy_room {
    size_t all, large;
} fy_room;

static inline fy_room fy_room_of(size_t size)
{
    return (fy_room){size, size};
}

static inline bool fy_cache_overflows(const fy_cache *self, fy_room room)
{
    return fy_cache_size(self) > room.all || self->size[true] > room.large;
}

/* If it overflows, the block that it can best do without. Otherwise NULL. */
fy_block *fy_cache_evict(fy_cache *self, fy_room room);

#endif
