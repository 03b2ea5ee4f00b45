/* The calls that allocate memory. */
#include <stdlib.h>

#include "base/bulk.h"
#include "driver/memory/block.h"
#include "driver/memory/manager.h"
#include "driver/memory/pool.h"

enum {
    CACHE_LINE = 64
};

static ferry_status allocate_device(ferry_context *context, size_t size, unsigned flags,
                                    const fy_work *work, ferry_memory **out)
{
    const ferry_device *device = context->device;
    if (size > device->info.total_memory)
        return FY_FAIL(FERRY_MEMORY_ERROR, "cannot allocate %zu bytes: device %d has %zu in all",
                       size, device->id, device->info.total_memory);
    if (size == 0 || flags & FERRY_SHAREABLE) {
        fy_range range = {.origin = FY_ORIGIN_DEVICE, .flags = flags, .size = size};
        return fy_block_create(context, &fy_owned_block, FERRY_MEMORY_DEVICE, &range, out);
    }
    if (context->manager.memalloc)
        return fy_manager_allocate(context, size, out);
    return fy_pool_allocate(context, FERRY_MEMORY_DEVICE, 0, size, work, out);
}

static ferry_status check_host_size(size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return FY_FAIL(FERRY_MEMORY_ERROR, "cannot allocate %zu bytes: no host has that many",
                       size);
    return FERRY_OK;
}

ferry_status fy_memory_allocate_for(const fy_work *work, size_t size, ferry_memory **out)
{
    return allocate_device(work->context, size, 0, work, out);
}

ferry_status ferry_memalloc(ferry_context *context, size_t size, ferry_memory **out)
{
    FY_PUBLIC_CALL();
    return ferry_memalloc_async(context, size, 0, NULL, out);
}

ferry_status ferry_memalloc_async(ferry_context *context, size_t size, unsigned flags,
                                  ferry_stream *stream, ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_SHAREABLE);
    FY_REQUIRE(out);
    FERRY_AUTO ferry_context *resolved = NULL;
    FERRY_TRY(fy_context_resolve_with(context, stream, &resolved));
    fy_work work;
    if (stream)
        FERRY_TRY(fy_work_begin(&work, resolved, stream));
    return allocate_device(resolved, size, flags, stream ? &work : NULL, out);
}

ferry_status ferry_memhostalloc(ferry_context *context, size_t size, unsigned flags,
                                ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_HOST_MAPPED | FERRY_HOST_PORTABLE | FERRY_HOST_WRITE_COMBINED);
    FY_REQUIRE(out);
    FERRY_TRY(check_host_size(size));
    FERRY_AUTO ferry_context *resolved = NULL;
    FERRY_TRY(fy_context_resolve(context, &resolved));
    ferry_memory_kind kind = flags & FERRY_HOST_MAPPED ? FERRY_MEMORY_MAPPED : FERRY_MEMORY_PINNED;
    if (size == 0)
        return fy_block_create(resolved, &fy_owned_block, kind,
                               &(fy_range){.origin = FY_ORIGIN_PINNED}, out);
    return fy_pool_allocate(resolved, kind, flags & FERRY_HOST_WRITE_COMBINED, size, NULL, out);
}

ferry_status ferry_memallocmanaged(ferry_context *context, size_t size, unsigned flags,
                                   ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_ATTACH_HOST);
    FY_REQUIRE(out);
    FERRY_TRY(check_host_size(size));
    FERRY_AUTO ferry_context *resolved = NULL;
    FERRY_TRY(fy_context_resolve(context, &resolved));
    fy_range range = {.origin = FY_ORIGIN_MANAGED, .flags = flags, .size = size};
    return fy_block_create(resolved, &fy_owned_block, FERRY_MEMORY_MANAGED, &range, out);
}

ferry_status fy_memory_allocate_pageable(size_t size, ferry_memory **out)
{
    void *data = size > 0 ? fy_allocate_bulk(size, CACHE_LINE) : NULL;
    if (size > 0 && !data)
        return FERRY_MEMORY_ERROR;
    ferry_status status = ferry_memory_from_host_pointer(data, size, free, data, out);
    if (status != FERRY_OK)
        free(data);
    return status;
}
