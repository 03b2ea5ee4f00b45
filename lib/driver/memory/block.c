#include "driver/memory/block.h"

#include "base/alloc.h"
#include "base/leaks.h"
#include "base/thread.h"
#include "driver/memory/registry.h"
#include "driver/memory/shelf.h"
#include "driver/order/reclaim.h"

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
        if (block->resource.producer)
            ferry_clear(&block->resource.producer);
        ((const fy_block_class *)block->resource.type)->release(block, context);
        ferry_release(context);
    }
}

const fy_class fy_memory_class = {"memory", destroy};

static void dispose(fy_resource *resource, ferry_context *context)
{
    fy_block_free(fy_block_of(resource), context);
}

static void retire(fy_block *self, ferry_context *context)
{
    fy_resource_retire(&self->resource, context);
}

const fy_block_class fy_borrowed_block = {{dispose, .borrowed = true}, retire};
const fy_block_class fy_imported_block = {{.dispose = dispose}, retire};

fy_block *fy_block_new(const fy_block_class *type, const fy_range *range)
{
    fy_block *self = fy_object_new(&fy_memory_class, sizeof *self);
    if (self) {
        self->whole.object.magic = FY_RELEASED_MAGIC;
        self->whole.object.references = 0;
        fy_note_death(&self->whole);
        self->whole.block = self;
        self->resource.type = &type->resource;
        self->resource.object = &self->whole;
        self->range = *range;
    }
    return self;
}

ferry_status fy_memory_acquire(ferry_context *context, fy_range *range)
{
    ferry_status status = context->backend->acquire(context->native, range);
    if (status != FERRY_MEMORY_ERROR || context->deferrals > 0)
        return status;
    fy_context_make_room(context);
    return context->backend->acquire(context->native, range);
}

static bool is_listed(const fy_range *range)
{
    return range->origin == FY_ORIGIN_PINNED || range->origin == FY_ORIGIN_MANAGED ||
           range->origin == FY_ORIGIN_REGISTERED;
}

ferry_status fy_block_register(fy_block *self, ferry_context *context)
{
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
    fy_object_revive(&self->whole.object);
    fy_note_birth(&self->whole.object, size);
    return &self->whole;
}

ferry_status fy_block_create(ferry_context *context, const fy_block_class *type,
                             ferry_memory_kind kind, const fy_range *range, ferry_memory **out)
{
    fy_block *self = fy_block_new(range->size > 0 ? type : &fy_borrowed_block, range);
    if (!self)
        return FERRY_MEMORY_ERROR;
    ferry_status status = FERRY_OK;
    if (range->size == 0)
        self->range = (fy_range){.origin = range->origin, .flags = range->flags};
    else if ((status = fy_memory_acquire(context, &self->range)) == FERRY_OK)
        status = fy_block_register(self, context);
    if (status == FERRY_OK)
        *out = fy_block_publish(self, context, kind, range->size);
    else
        free(self);
    return status;
}

ferry_status fy_block_create_counted(ferry_context *context, const fy_block_class *type,
                                     fy_backlog *backlog, ferry_memory_kind kind,
                                     const fy_range *range, ferry_memory **out)
{
    FERRY_TRY(fy_block_create(context, type, kind, range, out));
    fy_block *self = (*out)->block;
    self->resource.backlog = backlog;
    self->resource.weight = range->size;
    fy_shelf_count(context, self, FY_ACQUIRED | FY_LENT);
    return FERRY_OK;
}

void fy_block_release_counted(fy_block *self, ferry_context *context)
{
    fy_shelf_count(context, self, FY_RELEASED);
    retire(self, context);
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
    fy_resource_reset(&self->resource);
    free(self);
    if (finalizer) {
        FY_UNCANCELLABLE();
        FY_USER_CALLBACK();
        finalizer(owner);
    }
}

void fy_block_discard(fy_block *self, ferry_context *context)
{
    fy_shelf_count(context, self, FY_RELINQUISHED);
    fy_block_free(self, context);
}
