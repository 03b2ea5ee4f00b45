/* Memory that is shared with other code: pinned in place, wrapped, or lent. */
#include "driver/context/resolve.h"
#include "driver/memory/block.h"
#include "driver/memory/registry.h"
#include "driver/order/reclaim.h"

static ferry_status drain_all_contexts(void)
{
    for (int id = 0; id < fy_platform.device_count; id++) {
        FERRY_AUTO ferry_context *context = fy_context_find(id, false);
        if (context)
            FERRY_TRY(fy_context_drain(context, FY_FOR_CLEANUP));
    }
    return FERRY_OK;
}

static ferry_status check_unpinned(void *pointer, size_t size)
{
    if (!fy_registry_overlaps(pointer, size))
        return FERRY_OK;
    FERRY_AUTO ferry_memory *held = fy_memory_find_host(pointer, size);
    if (!held) /* an earlier pin has been released, and ends when its work does */
        FERRY_TRY(drain_all_contexts());
    if (fy_registry_overlaps(pointer, size))
        return FY_FAIL(FERRY_CUDA_API_ERROR, "some of the %zu bytes at %p are already pinned", size,
                       pointer);
    return FERRY_OK;
}

ferry_status ferry_mempin(ferry_context *context, void *pointer, size_t size, unsigned flags,
                          ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_HOST_MAPPED | FERRY_HOST_PORTABLE | FERRY_HOST_READ_ONLY);
    FY_REQUIRE(out);
    FERRY_TRY(fy_check_address_range(pointer, size));
    FERRY_AUTO ferry_context *resolved = NULL;
    FERRY_TRY(fy_context_resolve(context, &resolved));
    FERRY_TRY(check_unpinned(pointer, size));
    fy_range range = {.origin = FY_ORIGIN_REGISTERED,
                      .flags = flags & FERRY_HOST_READ_ONLY,
                      .size = size,
                      .host = pointer};
    ferry_memory_kind kind = flags & FERRY_HOST_MAPPED ? FERRY_MEMORY_MAPPED : FERRY_MEMORY_PINNED;
    return fy_block_create(resolved, &fy_borrowed_block, kind, &range, out);
}

ferry_status ferry_memunpin(ferry_memory *self)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_memory_class);
    fy_block *block = self->block;
    if (block->range.origin != FY_ORIGIN_REGISTERED)
        return FY_FAIL(FERRY_VALUE_ERROR, "the memory did not come from ferry_mempin()");
    FERRY_TRY(fy_driver_enter());
    if (atomic_exchange(&block->resource.dead, true))
        return FY_FAIL(FERRY_DEAD_MEMORY_ERROR, "the memory has already been unpinned");

    /* The caller is about to free the memory, so it is unpinned whatever happens. */
    ferry_status status = fy_resource_wait(&block->resource);
    if (status != FERRY_OK)
        status = fy_context_wait(block->context, FY_FOR_CLEANUP);
    fy_block_relinquish(block, block->context);
    return status;
}

ferry_status ferry_memory_from_pointer(ferry_context *context, void *pointer, size_t size,
                                       ferry_finalizer *finalizer, void *owner, ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    FERRY_TRY(fy_check_address_range(pointer, size));
    FERRY_AUTO ferry_context *resolved = NULL;
    FERRY_TRY(fy_context_resolve(context, &resolved));

    fy_whereabouts where = {0};
    if (size > 0)
        FERRY_TRY(resolved->backend->locate(resolved->native, pointer, &where));
    if (!context && where.kind == FERRY_MEMORY_DEVICE && where.device != resolved->device->id) {
        ferry_device *device;
        FERRY_TRY(ferry_get_device(where.device, &device));
        ferry_clear(&resolved);
        FERRY_TRY(ferry_device_get_primary_context(device, &resolved));
    }
    ferry_memory_kind kind = where.kind == FERRY_MEMORY_PAGEABLE ? FERRY_MEMORY_DEVICE : where.kind;
    fy_range range = {.origin = FY_ORIGIN_FOREIGN,
                      .size = size,
                      .address = (uintptr_t)pointer,
                      .host = where.host};
    FERRY_TRY(fy_block_create(resolved, &fy_borrowed_block, kind, &range, out));
    (*out)->block->finalizer = finalizer;
    (*out)->block->owner = owner;
    return FERRY_OK;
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
    fy_resource_declare(resource, work.timeline);
    return FERRY_OK;
}
