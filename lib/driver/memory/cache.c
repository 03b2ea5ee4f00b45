#include "driver/memory/cache.h"

#include "base/arithmetic.h"

enum {
    STEP_BITS = 3, /* eight classes, and eight bins, to a doubling */
    LARGEST_STEP = 2 << 20,
    SEARCH_DEPTH = 32
};

static int magnitude(size_t size)
{
    return 63 - __builtin_clzll(size);
}

size_t fy_size_class(size_t size)
{
    size_t step = ((size_t)1 << magnitude(size)) >> STEP_BITS;
    step = FY_MIN(FY_MAX(step, (size_t)FY_SMALLEST_BLOCK), (size_t)LARGEST_STEP);
    return (size + step - 1) & ~(step - 1);
}

static fy_list *bin_of(fy_cache *self, size_t size)
{
    size_t top = fy_size_class(size);
    int doublings = magnitude(top) - magnitude(FY_SMALLEST_BLOCK);
    size_t step = top >> (magnitude(top) - STEP_BITS) & ((1 << STEP_BITS) - 1);
    return &self->bins[(size_t)(doublings << STEP_BITS) + step];
}

static bool is_large(const fy_block *block)
{
    return block->range.size >= FY_LARGE_BLOCK;
}

/* The lock keeps other writers out, so this need not be an atomic addition. */
static void add_size(fy_cache *self, const fy_block *block, size_t change)
{
    atomic_size_t *size = &self->size[is_large(block)];
    atomic_store_explicit(size, *size + change, memory_order_relaxed);
}

void fy_cache_put(fy_cache *self, fy_block *block)
{
    fy_list_append(bin_of(self, block->range.size), &block->in_bin);
    fy_list_append(&self->by_age[is_large(block)], &block->in_age);
    add_size(self, block, block->range.size);
}

static fy_block *remove_block(fy_cache *self, fy_list *bin, fy_block *block)
{
    fy_list_remove(bin, &block->in_bin);
    fy_list_remove(&self->by_age[is_large(block)], &block->in_age);
    add_size(self, block, -block->range.size);
    return block;
}

fy_block *fy_cache_take(fy_cache *self, const fy_fit *fit)
{
    fy_list *bin = bin_of(self, fit->size);
    fy_node *node = bin->last;
    for (int depth = 0; node && depth < SEARCH_DEPTH; depth++, node = node->previous)
        if (fy_block_fits(FY_ITEM(node, fy_block, in_bin), fit))
            return remove_block(self, bin, FY_ITEM(node, fy_block, in_bin));
    return NULL;
}

/* Small blocks save the most calls for their bytes, so they may keep half of the room. */
fy_block *fy_cache_evict(fy_cache *self, fy_room room)
{
    if (!fy_cache_overflows(self, room))
        return NULL;
    bool large = self->size[true] > room.large || self->size[false] <= room.all / 2;
    fy_block *block = FY_ITEM(self->by_age[large].first, fy_block, in_age);
    return remove_block(self, bin_of(self, block->range.size), block);
}
