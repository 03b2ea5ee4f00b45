#include "driver/memory/pool.h"

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "driver/memory/block.h"
#include "driver/order/timeline.h"

enum {
    BIN_BITS = 8,
    SMALLEST_STEP = 512,
    STEPS_PER_DOUBLING = 8,
    DEVICE_SHARE = 5 /* a fifth of the device may lie unused, as in Numba */
};

#define LARGEST_DEVICE_STEP (32 * FY_MIB)
#define LARGEST_PINNED_STEP (2 * FY_MIB)
#define PINNED_ALLOWANCE FY_GIB

struct fy_pool {
    pthread_mutex_t lock;
    fy_block *bins[1 << BIN_BITS];
    atomic_size_t unused_bytes[FY_ORIGIN_PINNED + 1]; /* released, whether free or still in use */
};

ferry_status fy_pool_create(fy_pool **out)
{
    fy_pool *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    pthread_mutex_init(&self->lock, NULL);
    *out = self;
    return FERRY_OK;
}

void fy_pool_destroy(fy_pool *self)
{
    if (self)
        pthread_mutex_destroy(&self->lock);
    free(self);
}

static size_t capacity_for(fy_origin origin, size_t size)
{
    size_t largest = origin == FY_ORIGIN_DEVICE ? LARGEST_DEVICE_STEP : LARGEST_PINNED_STEP;
    size_t step = ((size_t)1 << (63 - __builtin_clzll(size))) / STEPS_PER_DOUBLING;
    step = FY_MIN(FY_MAX(step, (size_t)SMALLEST_STEP), largest);
    return (size + step - 1) & ~(step - 1);
}

static fy_block **bin_for(fy_pool *self, const fy_range *range)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    uint64_t key = (range->size + range->flags + range->origin) * golden_ratio;
    return &self->bins[key >> (64 - BIN_BITS)];
}

static ferry_status issue(ferry_context *context, const fy_block *block, size_t size,
                          fy_queue *queue)
{
    const fy_backend *backend = context->backend;
    return backend->issue ? backend->issue(context->native, &block->range, size, queue) : FERRY_OK;
}

static void give_back(fy_resource *resource, ferry_context *context)
{
    fy_pool *self = context->pool;
    fy_block *block = fy_block_of(resource);
    fy_resource_reset(resource);
    (void)issue(context, block, 0, NULL);
    pthread_mutex_lock(&self->lock);
    fy_block **bin = bin_for(self, &block->range);
    block->next_free = *bin;
    *bin = block;
    pthread_mutex_unlock(&self->lock);
}

static const fy_block_class pooled_block = {{give_back, false}, .recycled = true};

bool fy_pool_owns(const fy_block *block)
{
    return fy_block_type(block) == &pooled_block;
}

void fy_pool_count_release(const fy_block *block)
{
    if (fy_pool_owns(block))
        block->context->pool->unused_bytes[block->range.origin] += block->range.size;
}

static fy_block *take_free(fy_pool *self, const fy_range *wanted)
{
    pthread_mutex_lock(&self->lock);
    fy_block **link = bin_for(self, wanted);
    fy_block *block;
    while ((block = *link) &&
           (block->range.size != wanted->size || block->range.origin != wanted->origin ||
            block->range.flags != wanted->flags))
        link = &block->next_free;
    if (block)
        *link = block->next_free;
    pthread_mutex_unlock(&self->lock);
    if (block)
        self->unused_bytes[wanted->origin] -= wanted->size;
    return block;
}

void fy_pool_purge(ferry_context *context)
{
    fy_pool *self = context->pool;
    for (size_t i = 0; i < FY_COUNT(self->bins); i++) {
        pthread_mutex_lock(&self->lock);
        fy_block *block = self->bins[i];
        self->bins[i] = NULL;
        pthread_mutex_unlock(&self->lock);
        for (fy_block *next; block; block = next) {
            next = block->next_free;
            self->unused_bytes[block->range.origin] -= block->range.size;
            fy_block_free(block, context);
        }
    }
}

size_t fy_pool_unused_bytes(ferry_context *context, fy_origin origin)
{
    return context->pool->unused_bytes[origin];
}

static bool has_device_size(const fy_resource *resource, const void *size)
{
    return resource->type == &pooled_block.resource &&
           fy_block_of(resource)->kind == FERRY_MEMORY_DEVICE &&
           fy_block_of(resource)->whole.size == *(const size_t *)size;
}

/* Hands out a released block that the queue is still using: what comes later on it may reuse it. */
static ferry_status reuse_in_order(const fy_work *work, fy_block *block, ferry_memory **out)
{
    fy_resource *resource = &block->resource;
    work->context->pool->unused_bytes[FY_ORIGIN_DEVICE] -= block->range.size;
    const fy_use *last = fy_resource_find_use(resource, work->timeline);
    ferry_release(resource->allocation.timeline);
    resource->allocation = (fy_use){ferry_retain(work->timeline), last ? last->ticket : 0, false};
    resource->declared = false;
    resource->exposed = false;
    for (size_t i = 0; i < resource->use_count; i++)
        resource->uses[i].declared = false;

    FERRY_AUTO ferry_memory *memory =
        fy_block_publish(block, work->context, FERRY_MEMORY_DEVICE, block->whole.size);
    if (work->context->backend->issue) {
        FERRY_TRY(fy_work_admit(work, &resource, 1));
        FERRY_TRY(issue(work->context, block, memory->size, work->queue));
        FERRY_TRY(fy_work_queued(work, &resource, 1));
        resource->allocation.ticket = fy_resource_find_use(resource, work->timeline)->ticket;
        fy_timeline_watch(work->timeline, resource->allocation.ticket);
    }
    *out = ferry_retain(memory);
    return FERRY_OK;
}

/* Keeps what lies unused within bounds, for the sake of neighbours, but never behind ferry's work.
 */
static void relieve_pressure(ferry_context *context, fy_origin origin)
{
    size_t allowance = origin == FY_ORIGIN_DEVICE
                           ? context->device->info.total_memory / DEVICE_SHARE
                           : PINNED_ALLOWANCE;
    if (context->deferrals == 0 && fy_pool_unused_bytes(context, origin) > allowance &&
        fy_timelines_are_idle(context) && !fy_resources_are_used_elsewhere(context))
        fy_block_make_room(context);
}

static ferry_status grow(ferry_context *context, const fy_range *wanted, size_t size,
                         fy_block **out)
{
    relieve_pressure(context, wanted->origin);
    fy_block *block = fy_block_new(&pooled_block, wanted);
    if (!block)
        return FERRY_MEMORY_ERROR;
    ferry_status status = fy_block_acquire(block, context);
    if (status == FERRY_MEMORY_ERROR && size < wanted->size) {
        block->range.size = size; /* rounding up must not be what does not fit */
        status = fy_block_acquire(block, context);
    }
    if (status == FERRY_OK)
        *out = block;
    else
        free(block);
    return status;
}

ferry_status fy_pool_allocate(ferry_context *context, ferry_memory_kind kind, unsigned flags,
                              size_t size, const fy_work *work, ferry_memory **out)
{
    fy_origin origin = kind == FERRY_MEMORY_DEVICE ? FY_ORIGIN_DEVICE : FY_ORIGIN_PINNED;
    fy_range wanted = {.origin = origin, .flags = flags, .size = capacity_for(origin, size)};
    fy_block *block = take_free(context->pool, &wanted);
    if (!block && work) {
        fy_resource *busy = fy_resources_reclaim(context, work->timeline, has_device_size, &size);
        if (busy)
            return reuse_in_order(work, fy_block_of(busy), out);
    }
    if (!block) {
        fy_resources_sweep(context);
        block = take_free(context->pool, &wanted);
    }
    if (!block)
        FERRY_TRY(grow(context, &wanted, size, &block));
    (void)issue(context, block, size, NULL); /* only queueing can fail */
    *out = fy_block_publish(block, context, kind, size);
    return FERRY_OK;
}
