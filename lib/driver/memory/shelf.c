#include "driver/memory/shelf.h"

#include "base/arithmetic.h"

/* Live blocks are rounded up by no more than this in all, which is less than the step in which the
 * driver's pool grows. So rounding is never what fills a device. */
#define MOST_SLACK (16 * FY_MIB)

static size_t backend_pool_size(const ferry_context *context, const fy_shelf *self)
{
    const fy_backend *backend = context->backend;
    bool has_one = backend->pool_size && self == &fy_pool_of(context)->device;
    return has_one ? backend->pool_size(context->native) : 0;
}

/* The functions from here to lend() need the lock. */

static size_t spare_bytes(const fy_shelf *self, size_t pool_size)
{
    return pool_size - FY_MIN(pool_size, self->pooled);
}

static void lend(fy_shelf *self, const fy_block *block, size_t size)
{
    self->live += size;
    self->lent += block->range.size;
    self->peak_live = FY_MAX(self->peak_live, self->live);
}

void fy_shelf_count(ferry_context *context, fy_block *block, unsigned events)
{
    fy_shelf *self = fy_shelf_of(context, block->kind);
    size_t capacity = block->range.size;
    size_t pooled = block->range.origin == FY_ORIGIN_POOLED ? capacity : 0;
    size_t pool_size = events & FY_ACQUIRED ? backend_pool_size(context, self) : 0;
    pthread_mutex_lock(&self->lock);
    if (events & FY_ACQUIRED) {
        self->stock += capacity;
        self->pooled += pooled;
        self->returned -= FY_MIN(self->returned, pooled);
        self->peak_held = FY_MAX(self->peak_held, self->stock + spare_bytes(self, pool_size));
    }
    if (events & FY_LENT)
        lend(self, block, block->whole.size);
    if (events & FY_RELEASED) {
        self->live -= block->whole.size;
        self->lent -= capacity;
    }
    if (events & FY_CACHED)
        fy_cache_put(&self->cache, block);
    if (events & FY_RELINQUISHED) {
        self->stock -= capacity;
        self->pooled -= pooled;
        self->returned += context->backend->pool_size ? pooled : 0;
    }
    pthread_mutex_unlock(&self->lock);
}

fy_block *fy_shelf_take(fy_shelf *self, bool rounds_freely, fy_fit *fit)
{
    fit->capacity = fy_size_class(fit->size);
    pthread_mutex_lock(&self->lock);
    if (!rounds_freely && self->lent - self->live + (fit->capacity - fit->size) > MOST_SLACK)
        fit->capacity = fy_round_up(fit->size, FY_SMALLEST_BLOCK);
    fy_block *block = fy_cache_take(&self->cache, fit);
    if (block)
        lend(self, block, fit->size);
    pthread_mutex_unlock(&self->lock);
    return block;
}

fy_usage fy_shelf_usage(ferry_context *context, fy_shelf *self)
{
    size_t pool_size = backend_pool_size(context, self);
    pthread_mutex_lock(&self->lock);
    size_t spare = spare_bytes(self, pool_size);
    fy_usage usage = {.live = self->live,
                      .held = self->stock + spare,
                      .peak_live = self->peak_live,
                      .peak_held = FY_MAX(self->peak_held, self->stock + spare),
                      .released = self->stock - self->lent + FY_MIN(self->returned, spare),
                      .spare = spare};
    pthread_mutex_unlock(&self->lock);
    return usage;
}

void fy_shelf_reset_peaks(ferry_context *context, fy_shelf *self)
{
    size_t pool_size = backend_pool_size(context, self);
    pthread_mutex_lock(&self->lock);
    self->peak_live = self->live;
    self->peak_held = self->stock + spare_bytes(self, pool_size);
    pthread_mutex_unlock(&self->lock);
}
