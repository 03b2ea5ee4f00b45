#include "driver/memory/block.h"

#include "base/alloc.h"
#include "driver/memory/pool.h"
#include "driver/memory/registry.h"

static void destroy(void *object)
{
    ferry_memory *self = object;
    fy_block *block = self->block;
    if (self != &block->whole) {
        free(self);
        ferry_release(block);
    } else if (!block->context) {
        fy_block_free(block, NULL);
    } else if (!fy_driver_is_forked()) {
        ferry_context *context = block->context;
        fy_pool_count_release(block);
        fy_resource_retire(&block->resource, context);
        ferry_release(context);
    }
}

const fy_class fy_memory_class = {"memory", destroy};

static void dispose(fy_resource *resource, ferry_context *context)
{
    fy_block_free(fy_block_of(resource), context);
}

const fy_block_class fy_owned_block = {.resource = {dispose, .stalls = true}};
const fy_block_class fy_borrowed_block = {.resource = {dispose, .stalls = false}};

fy_block *fy_block_new(const fy_block_class *type, const fy_range *range)
{
    fy_block *self = fy_object_new(&fy_memory_class, sizeof *self);
    if (self) {
        self->whole.object.references = 0;
        self->whole.block = self;
        self->resource.type = &type->resource;
        self->range = *range;
    }
    return self;
}

void fy_block_make_room(ferry_context *context)
{
    FY_QUIETLY();
    ferry_status ignored = fy_context_drain(context);
    (void)ignored; /* a fault is reported by the allocation, or at the user's next wait */
    fy_context_purge(context);
}

ferry_status fy_memory_acquire(ferry_context *context, fy_range *range)
{
    ferry_status status = context->backend->acquire(context->native, range);
    if (status != FERRY_MEMORY_ERROR || context->deferrals > 0)
        return status;
    fy_block_make_room(context);
    return context->backend->acquire(context->native, range);
}

static bool is_listed(const fy_range *range)
{
    return range->origin == FY_ORIGIN_PINNED || range->origin == FY_ORIGIN_MANAGED ||
           range->origin == FY_ORIGIN_REGISTERED;
}

ferry_status fy_block_acquire(fy_block *self, ferry_context *context)
{
    if (self->range.size == 0) {
        self->range.address = 0;
        self->range.host = NULL;
        return FERRY_OK;
    }
    FERRY_TRY(fy_memory_acquire(context, &self->range));
    ferry_status status = is_listed(&self->range) ? fy_registry_add(self) : FERRY_OK;
    if (status != FERRY_OK)
        context->backend->relinquish(context->native, &self->range);
    return status;
}

ferry_memory *fy_block_publish(fy_block *self, ferry_context *context, ferry_memory_kind kind,
                               size_t size)
{
    self->context = ferry_retain(context);
    self->kind = kind;
    self->whole.size = size;
    /* Last, since the registry lets other threads find the block. */
    atomic_store_explicit(&self->whole.object.references, 1, memory_order_release);
    return &self->whole;
}

ferry_status fy_block_create(ferry_context *context, const fy_block_class *type,
                             ferry_memory_kind kind, const fy_range *range, ferry_memory **out)
{
    fy_block *self = fy_block_new(range->size > 0 ? type : &fy_borrowed_block, range);
    if (!self)
        return FERRY_MEMORY_ERROR;
    ferry_status status = fy_block_acquire(self, context);
    if (status == FERRY_OK)
        *out = fy_block_publish(self, context, kind, range->size);
    else
        free(self);
    return status;
}

void fy_block_relinquish(fy_block *self, ferry_context *context)
{
    if (self->range.size == 0)
        return;
    if (is_listed(&self->range))
        fy_registry_remove(self);
    context->backend->relinquish(context->native, &self->range);
}

void fy_block_free(fy_block *self, ferry_context *context)
{
    ferry_finalizer *finalizer = self->finalizer;
    void *owner = self->owner;
    if (context && !self->resource.dead)
        fy_block_relinquish(self, context);
    fy_resource_finish(&self->resource);
    free(self);
    if (finalizer) {
        FY_USER_CALLBACK();
        finalizer(owner);
    }
}
