/* Views of memory, and what can be asked of it. */
#include "driver/memory/memory.h"

#include "driver/memory/block.h"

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

ferry_status fy_check_kernel_access(const ferry_memory *self)
{
    if (!self || !self->block->host_only)
        return FERRY_OK;
    return FY_FAIL(FERRY_VALUE_ERROR,
                   "the memory was allocated with FERRY_ATTACH_HOST, and device %d cannot run "
                   "kernels on that, since it lacks concurrent managed access",
                   self->block->context->device->id);
}

void *ferry_host_pointer(const ferry_memory *memory)
{
    return is_memory(memory) && !memory->block->resource.dead ? fy_memory_host(memory) : NULL;
}

void *ferry_device_pointer(const ferry_memory *memory)
{
    if (!ferry_is_device_memory(memory) || memory->block->resource.dead)
        return NULL;
    fy_memory_expose(memory);
    return fy_address_pointer(fy_memory_address(memory));
}

ferry_status fy_check_address_range(const void *pointer, size_t size)
{
    if (size > 0)
        FY_REQUIRE(pointer);
    if (size > PTRDIFF_MAX || size > UINTPTR_MAX - (uintptr_t)pointer)
        return FY_FAIL(FERRY_VALUE_ERROR, "%zu bytes from %p do not fit in the address space", size,
                       pointer);
    return FERRY_OK;
}

ferry_status ferry_memory_from_host_pointer(void *pointer, size_t size, ferry_finalizer *finalizer,
                                            void *owner, ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    FERRY_TRY(fy_check_address_range(pointer, size));
    fy_range range = {.origin = FY_ORIGIN_FOREIGN, .size = size, .host = size > 0 ? pointer : NULL};
    fy_block *block = fy_block_new(&fy_borrowed_block, &range);
    if (!block)
        return FERRY_MEMORY_ERROR;
    block->finalizer = finalizer;
    block->owner = owner;
    *out = fy_block_publish(block, NULL, FERRY_MEMORY_PAGEABLE, size);
    return FERRY_OK;
}
