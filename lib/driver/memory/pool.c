#include "driver/memory/pool.h"

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "driver/memory/block.h"
#include "driver/order/reclaim.h"

enum {
    DEVICE_SHARE = 5 /* a fifth of the device may lie unused, as in Numba */
};

#define PINNED_LIMIT FY_GIB
#define UNPOOLED_LIMIT (256 * FY_MIB)
#define SMALL_CACHE (16 * FY_MIB) /* what a miss leaves in the cache of device memory */
#define SLIGHT_RESULT FY_MIB      /* its kernel takes less time than a marker does */
#define RUN_AHEAD (256 * FY_MIB)

static ferry_status issue(ferry_context *context, const fy_block *block, size_t size,
                          fy_queue *queue)
{
    const fy_backend *backend = context->backend;
    return backend->issue ? backend->issue(context->native, &block->range, size, queue) : FERRY_OK;
}

static void shelve(fy_block *block, ferry_context *context, unsigned events)
{
    fy_resource_reset(&block->resource);
    (void)issue(context, block, 0, NULL); /* only queueing can fail */
    fy_shelf_count(context, block, events | FY_CACHED);
}

static void dispose(fy_resource *resource, ferry_context *context)
{
    shelve(fy_block_of(resource), context, 0);
}

static void release(fy_block *block, ferry_context *context)
{
    if (fy_resource_is_unused(&block->resource, context)) {
        shelve(block, context, FY_RELEASED);
    } else {
        fy_shelf_count(context, block, FY_RELEASED);
        fy_resource_join_line(&block->resource, context);
    }
}

static const fy_block_class pooled_block = {{.dispose = dispose}, release};

bool fy_pool_owns(const fy_block *block)
{
    return block->resource.type == &pooled_block.resource;
}

/* Giving memory back */

static void shrink_cache(ferry_context *context, fy_shelf *shelf, fy_room room)
{
    while (fy_cache_overflows(&shelf->cache, room)) {
        pthread_mutex_lock(&shelf->lock);
        fy_block *block = fy_cache_evict(&shelf->cache, room);
        pthread_mutex_unlock(&shelf->lock);
        if (block)
            fy_block_discard(block, context);
    }
}

/* Leaves at most `keep` free bytes in the back end's pool, if its ranges allow. */
static void trim_backend_pool(ferry_context *context, size_t keep)
{
    fy_shelf *shelf = &fy_pool_of(context)->device;
    if (!context->backend->pool_trim)
        return;
    pthread_mutex_lock(&shelf->lock);
    size_t size = shelf->pooled + keep;
    pthread_mutex_unlock(&shelf->lock);
    context->backend->pool_trim(context->native, size);

    size_t spare = fy_shelf_usage(context, shelf).spare;
    pthread_mutex_lock(&shelf->lock);
    shelf->returned = FY_MIN(shelf->returned, spare);
    pthread_mutex_unlock(&shelf->lock);
}

static void relieve(fy_attachment *attachment)
{
    fy_pool *self = (fy_pool *)attachment;
    /* Freeing pinned memory stalls, so it goes far enough not to be needed again soon. */
    size_t limit = self->pinned.limit;
    if (fy_cache_size(&self->pinned.cache) > limit)
        shrink_cache(self->context, &self->pinned, fy_room_of(limit / 2));

    fy_shelf *device = &self->device;
    limit = device->limit;
    if (fy_cache_size(&device->cache) + device->returned <= limit)
        return;
    shrink_cache(self->context, device, fy_room_of(limit));
    size_t cached = fy_cache_size(&device->cache);
    trim_backend_pool(self->context, limit - FY_MIN(cached, limit));
}

static void trim(fy_attachment *attachment)
{
    fy_pool *self = (fy_pool *)attachment;
    shrink_cache(self->context, &self->pinned, fy_room_of(0));
    shrink_cache(self->context, &self->device, fy_room_of(0));
    trim_backend_pool(self->context, 0);
    pthread_mutex_lock(&self->device.lock);
    self->device.returned = 0; /* what is left lies between live blocks, and cannot go */
    pthread_mutex_unlock(&self->device.lock);
}

static void close_pool(fy_attachment *attachment)
{
    fy_pool *self = (fy_pool *)attachment;
    trim(attachment);
    pthread_mutex_destroy(&self->device.lock);
    pthread_mutex_destroy(&self->pinned.lock);
    pthread_mutex_destroy(&self->managed.lock);
    free(self);
}

void fy_pool_set_limit(ferry_context *context, ferry_memory_kind kind, size_t limit)
{
    fy_shelf_of(context, kind)->limit = limit;
    if (kind == FERRY_MEMORY_MANAGED)
        context->backlogs[FY_MANAGED_BACKLOG].limit = limit;
    if (kind == FERRY_MEMORY_DEVICE)
        context->backlogs[FY_SHAREABLE_BACKLOG].limit = FY_MIN(limit, UNPOOLED_LIMIT);
}

ferry_status fy_pool_attach(ferry_context *context)
{
    fy_pool *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->attachment = (fy_attachment){relieve, trim, close_pool};
    self->context = context;
    self->backend_has_pool = context->backend->has_pool(context->native);
    pthread_mutex_init(&self->device.lock, NULL);
    pthread_mutex_init(&self->pinned.lock, NULL);
    pthread_mutex_init(&self->managed.lock, NULL);
    context->attachments[FY_POOL_ATTACHMENT] = &self->attachment;
    fy_pool_set_limit(context, FERRY_MEMORY_DEVICE,
                      context->device->info.total_memory / DEVICE_SHARE);
    fy_pool_set_limit(context, FERRY_MEMORY_PINNED, PINNED_LIMIT);
    fy_pool_set_limit(context, FERRY_MEMORY_MANAGED, UNPOOLED_LIMIT);
    return FERRY_OK;
}

/* Releasing all that it holds at once never makes a program wait. Only doing so again and again,
 * ahead of the device, does. */
void fy_pool_throttle(ferry_context *context, ferry_memory_kind kind, fy_backlog *backlog)
{
    fy_shelf *shelf = fy_shelf_of(context, kind);
    pthread_mutex_lock(&shelf->lock);
    size_t allowance = RUN_AHEAD + FY_MIN(shelf->peak_live, shelf->limit);
    pthread_mutex_unlock(&shelf->lock);
    fy_context_throttle(context, backlog, allowance);
}

/* Allocating */

typedef struct request {
    ferry_context *context;
    ferry_memory_kind kind;
    fy_shelf *shelf;
    fy_backlog *backlog;
    fy_fit fit;
    const fy_work *work; /* in whose order the memory may come, or NULL */
    bool slight;         /* a small result of that work */
} request;

static bool take_free(request *self, ferry_memory **out)
{
    fy_block *block = fy_shelf_take(self->shelf, self->kind != FERRY_MEMORY_DEVICE, &self->fit);
    if (!block)
        return false;
    (void)issue(self->context, block, self->fit.size, NULL);
    *out = fy_block_publish(block, self->context, self->kind, self->fit.size);
    return true;
}

static void note_allocation(fy_resource *resource, const fy_work *work)
{
    resource->allocated_on = ferry_retain(work->timeline);
    resource->allocated_at = fy_resource_find_use(resource, work->timeline)->ticket;
    fy_timeline_watch(work->timeline, resource->allocated_at);
}

static bool fits_on_device(const fy_resource *resource, const void *fit)
{
    const fy_block *block = fy_block_of(resource);
    return resource->type == &pooled_block.resource && block->kind == FERRY_MEMORY_DEVICE &&
           fy_block_fits(block, fit);
}

/* Hands out a released block that the queue is still using: what comes later on it may reuse it. */
static ferry_status reuse_in_order(const request *self, fy_block *block, ferry_memory **out)
{
    fy_resource *resource = &block->resource;
    fy_resource_renew(resource);
    FERRY_AUTO ferry_memory *memory =
        fy_block_publish(block, self->context, self->kind, self->fit.size);
    fy_shelf_count(self->context, block, FY_LENT);
    if (self->context->backend->issue) {
        FERRY_TRY(issue(self->context, block, memory->size, self->work->queue));
        FERRY_TRY(fy_work_queued(self->work, &resource, 1));
    }
    /* Whatever uses a result follows the work that writes it, and so the block's earlier uses. */
    if (!self->slight)
        note_allocation(resource, self->work);
    *out = ferry_retain(memory);
    return FERRY_OK;
}

static bool is_from_backend_pool(const fy_resource *resource, const void *unused)
{
    (void)unused;
    return resource->type == &pooled_block.resource &&
           fy_block_of(resource)->range.origin == FY_ORIGIN_POOLED;
}

/* Relinquishes, in the queue's order, the released blocks that it alone still uses. The back end
 * can then make a block of any size out of them for the same queue. */
static ferry_status give_back_in_order(const fy_work *work)
{
    ferry_context *context = work->context;
    ferry_status status = FERRY_OK;
    bool any = false;
    for (fy_resource *resource;
         status == FERRY_OK &&
         (resource = fy_retired_take_back(work->timeline, is_from_backend_pool, NULL));) {
        fy_block *block = fy_block_of(resource);
        status = context->backend->relinquish_on(work->queue, &block->range);
        if (status != FERRY_OK) {
            fy_resource_join_line(resource, context);
        } else {
            fy_shelf_count(context, block, FY_RELINQUISHED);
            fy_block_free(block, NULL);
            any = true;
        }
    }
    if (!any)
        return status;
    uint64_t ticket;
    ferry_status taken = fy_timeline_take_ticket(work->timeline, &ticket);
    fy_ticket_raise(&work->timeline->given_back, ticket);
    return status != FERRY_OK ? status : taken;
}

/* How much may stay in the cache beside a new block. */
static fy_room room_for_cache(const request *self)
{
    ferry_context *context = self->context;
    bool has_pool = self->kind == FERRY_MEMORY_DEVICE && fy_pool_of(context)->backend_has_pool;
    if (has_pool && context->backend->pool_size)
        return (fy_room){SMALL_CACHE, 0}; /* in that pool, the large ones serve any size */
    if (context->deferrals > 0 || self->kind != FERRY_MEMORY_DEVICE ||
        !(has_pool || fy_timelines_are_idle(context)))
        return fy_room_of(SIZE_MAX); /* freeing would stall, and so waits for the limit */

    /* The memory goes back to the system, so keep what does not raise the peak. */
    pthread_mutex_lock(&self->shelf->lock);
    size_t peak = self->shelf->peak_live, live = self->shelf->live + self->fit.size;
    pthread_mutex_unlock(&self->shelf->lock);
    return fy_room_of(SMALL_CACHE + (peak - FY_MIN(peak, live)));
}

static ferry_status acquire(const request *self, fy_block *block, bool in_order)
{
    const fy_backend *backend = self->context->backend;
    return in_order ? backend->acquire_on(self->work->queue, &block->range)
                    : backend->acquire(self->context->native, &block->range);
}

/* When memory runs out, it tries with the exact size, then after giving back all that it can, and
 * then outside the back end's pool, which grows in large steps. */
static ferry_status acquire_insistently(const request *self, fy_block *block, bool *in_order)
{
    ferry_context *context = self->context;
    ferry_status status = acquire(self, block, *in_order);
    if (status == FERRY_MEMORY_ERROR && block->range.size > self->fit.size) {
        block->range.size = self->fit.size;
        status = acquire(self, block, *in_order);
    }
    if (status != FERRY_MEMORY_ERROR)
        return status;

    *in_order = false;
    if (block->range.origin == FY_ORIGIN_POOLED && context->deferrals == 0) {
        shrink_cache(context, self->shelf, fy_room_of(0));
        status = acquire(self, block, false);
    }
    if (status == FERRY_MEMORY_ERROR)
        status = fy_memory_acquire(context, &block->range);
    if (status == FERRY_MEMORY_ERROR && block->range.origin == FY_ORIGIN_POOLED) {
        block->range.origin = FY_ORIGIN_DEVICE;
        status = acquire(self, block, false);
    }
    return status;
}

static ferry_status grow(const request *self, ferry_memory **out)
{
    ferry_context *context = self->context;
    const fy_work *work = self->work;
    shrink_cache(context, self->shelf, room_for_cache(self));

    fy_range range = {.flags = self->fit.flags, .size = self->fit.capacity};
    if (self->kind != FERRY_MEMORY_DEVICE)
        range.origin = FY_ORIGIN_PINNED;
    else
        range.origin = fy_pool_of(context)->backend_has_pool ? FY_ORIGIN_POOLED : FY_ORIGIN_DEVICE;
    FY_AUTO_FREE fy_block *fresh = fy_block_new(&pooled_block, &range);
    if (!fresh)
        return FERRY_MEMORY_ERROR;

    /* Other streams have to wait for memory in a queue's order, so it needs a reason. */
    bool in_order = work && !fy_timeline_has_passed(work->timeline, work->timeline->given_back) &&
                    !fy_timeline_is_idle(work->timeline);
    FERRY_TRY(acquire_insistently(self, fresh, &in_order));
    FERRY_TRY(fy_block_register(fresh, context));
    fy_block *block = fresh;
    fresh = NULL;

    fy_resource *resource = &block->resource;
    resource->backlog = self->backlog;
    resource->weight = block->range.size;
    (void)issue(context, block, self->fit.size, NULL);
    FERRY_AUTO ferry_memory *memory = fy_block_publish(block, context, self->kind, self->fit.size);
    fy_shelf_count(context, block, FY_ACQUIRED | FY_LENT);
    if (work && in_order) {
        FERRY_TRY(fy_work_admit(work, &resource, 1)); /* its first use, which cannot fail */
        FERRY_TRY(fy_work_queued(work, &resource, 1));
        note_allocation(resource, work);
    }
    *out = ferry_retain(memory);
    return FERRY_OK;
}

static ferry_status allocate_after_miss(request *self, ferry_memory **out)
{
    ferry_context *context = self->context;
    const fy_work *work = self->work;
    fy_resource *busy =
        work ? fy_retired_take_back(work->timeline, fits_on_device, &self->fit) : NULL;
    if (busy)
        return reuse_in_order(self, fy_block_of(busy), out);

    if (context->sweepable > 0) {
        fy_retired_sweep(context);
        if (take_free(self, out))
            return FERRY_OK;
    }
    if (work && self->backlog->in_use > SMALL_CACHE && context->deferrals == 0)
        FERRY_TRY(give_back_in_order(work));
    bool behind = self->backlog->in_use > 0;
    fy_pool_throttle(context, self->kind, self->backlog);
    return behind && take_free(self, out) ? FERRY_OK : grow(self, out);
}

ferry_status fy_pool_allocate(ferry_context *context, ferry_memory_kind kind, unsigned flags,
                              size_t size, const fy_work *work, ferry_memory **out)
{
    bool on_device = kind == FERRY_MEMORY_DEVICE;
    request self = {.context = context,
                    .kind = kind,
                    .shelf = fy_shelf_of(context, kind),
                    .backlog =
                        &context->backlogs[on_device ? FY_DEVICE_BACKLOG : FY_PINNED_BACKLOG],
                    .fit = {.size = size, .flags = flags & ~FY_FOR_RESULT},
                    .work = work,
                    .slight = flags & FY_FOR_RESULT && size <= SLIGHT_RESULT};
    if (!take_free(&self, out))
        FERRY_TRY(allocate_after_miss(&self, out));
    (*out)->block->resource.slight = self.slight;
    return FERRY_OK;
}
