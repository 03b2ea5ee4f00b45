#include "driver/memory/allocate.h"

#include <stdlib.h>

#include "base/bulk.h"
#include "driver/memory/block.h"
#include "driver/memory/manager.h"
#include "driver/memory/pool.h"
#include "driver/memory/unpooled.h"

enum {
    CACHE_LINE = 64
};

ferry_status fy_memory_allocate(ferry_context *context, ferry_memory_kind kind, unsigned flags,
                                size_t size, const fy_work *work, ferry_memory **out)
{
    const ferry_device *device = context->device;
    bool on_device = kind == FERRY_MEMORY_DEVICE;
    if (on_device && size > device->info.total_memory)
        return FY_FAIL(FERRY_MEMORY_ERROR, "cannot allocate %zu bytes: device %d has %zu in all",
                       size, device->id, device->info.total_memory);
    if (size > PTRDIFF_MAX / 2)
        return FY_FAIL(FERRY_MEMORY_ERROR, "cannot allocate %zu bytes: no host has that many",
                       size);
    if (size == 0)
        return fy_block_create(context, &fy_borrowed_block, kind,
                               &(fy_range){.origin = FY_ORIGIN_FOREIGN}, out);
    if (kind == FERRY_MEMORY_MANAGED || flags & FERRY_SHAREABLE)
        return fy_unpooled_allocate(context, kind, flags, size, out);
    if (work && work->recorder)
        return work->recorder->allocate(work, size, out);
    if (on_device && fy_has_manager(context))
        return fy_manager_allocate(context, size, out);
    return fy_pool_allocate(context, kind, flags, size, on_device ? work : NULL, out);
}

ferry_status fy_memory_allocate_for(const fy_work *work, size_t size, ferry_memory **out)
{
    FERRY_TRY(fy_work_refuse_capture(work, "work that needs scratch memory"));
    return fy_memory_allocate(work->context, FERRY_MEMORY_DEVICE, 0, size, work, out);
}

ferry_status fy_memory_allocate_result(const fy_work *work, size_t size, ferry_memory **out)
{
    FERRY_TRY(fy_work_refuse_capture(work, "a new result"));
    return fy_memory_allocate(work->context, FERRY_MEMORY_DEVICE, FY_FOR_RESULT, size, work, out);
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
