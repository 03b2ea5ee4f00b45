/* Views of memory, and what can be asked of it. */
#include "driver/memory/memory.h"

#include "driver/memory/block.h"
#include "driver/order/timeline.h"

static bool is_memory(const ferry_memory *self)
{
    return fy_object_is(self, &fy_memory_class);
}

ferry_status ferry_memory_view(const ferry_memory *memory, size_t start, size_t stop,
                               ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(memory, &fy_memory_class);
    FY_REQUIRE(out);
    if (start > stop || stop > memory->size)
        return FY_FAIL(FERRY_VALUE_ERROR, "the bytes from %zu up to %zu are not a range within %zu",
                       start, stop, memory->size);
    if (memory->block->resource.dead)
        return FY_FAIL(FERRY_DEAD_MEMORY_ERROR, "the memory has been unpinned");
    ferry_memory *view = fy_object_new(&fy_memory_class, sizeof *view);
    if (!view)
        return FERRY_MEMORY_ERROR;
    view->block = ferry_retain(memory->block);
    view->offset = memory->offset + start;
    view->size = stop - start;
    *out = view;
    return FERRY_OK;
}

ferry_memory *ferry_memory_base(const ferry_memory *self, size_t *offset)
{
    if (!is_memory(self))
        return NULL;
    if (offset)
        *offset = self->offset;
    return &self->block->whole;
}

size_t ferry_memory_size(const ferry_memory *self)
{
    return is_memory(self) ? self->size : 0;
}

ferry_memory_kind ferry_memory_get_kind(const ferry_memory *self)
{
    return is_memory(self) ? self->block->kind : FERRY_MEMORY_PAGEABLE;
}

ferry_context *ferry_memory_context(const ferry_memory *self)
{
    return is_memory(self) ? self->block->context : NULL;
}

bool ferry_is_device_memory(const ferry_memory *memory)
{
    return is_memory(memory) && fy_memory_is_on_device(memory);
}

bool fy_memory_is_reachable(const ferry_memory *self, const ferry_context *context)
{
    const fy_block *block = self->block;
    if (block->kind != FERRY_MEMORY_DEVICE)
        return block->kind != FERRY_MEMORY_PAGEABLE;
    return block->context == context || context->peers >> block->context->device->id & 1;
}

void *ferry_host_pointer(const ferry_memory *memory)
{
    return is_memory(memory) && !memory->block->resource.dead ? fy_memory_host(memory) : NULL;
}

void *ferry_device_pointer(const ferry_memory *memory)
{
    if (!ferry_is_device_memory(memory) || memory->block->resource.dead)
        return NULL;
    if (fy_block_type(memory->block)->recycled)
        memory->block->resource.exposed = true;
    return fy_address_pointer(fy_memory_address(memory));
}

ferry_status ferry_memory_record_stream(const ferry_memory *self, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_memory_class);
    FY_OPTIONAL_OBJECT(stream, &fy_stream_class);
    fy_resource *resource = fy_memory_resource(self);
    if (!resource)
        return FY_FAIL(FERRY_TYPE_ERROR, "pageable memory cannot be in use on a stream");
    fy_work work;
    FERRY_TRY(fy_work_begin(&work, stream ? stream->context : self->block->context, stream));
    FERRY_TRY(fy_work_admit(&work, &resource, 1));
    pthread_mutex_lock(&fy_ledger);
    fy_resource_find_use(resource, work.timeline)->declared = true;
    resource->declared = true;
    work.timeline->declared = true;
    pthread_mutex_unlock(&fy_ledger);
    return FERRY_OK;
}
