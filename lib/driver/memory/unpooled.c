#include "driver/memory/unpooled.h"

#include "base/arithmetic.h"
#include "driver/memory/block.h"
#include "driver/memory/pool.h"

static void dispose(fy_resource *resource, ferry_context *context)
{
    fy_block_discard(fy_block_of(resource), context);
}

static const fy_block_class unpooled_block = {{dispose, .stalls = true}, fy_block_release_counted};

ferry_status fy_unpooled_allocate(ferry_context *context, ferry_memory_kind kind, unsigned flags,
                                  size_t size, ferry_memory **out)
{
    bool managed = kind == FERRY_MEMORY_MANAGED;
    int concurrent = 1;
    if (flags & FERRY_ATTACH_HOST)
        FERRY_TRY(context->backend->attribute(context->device->id, "CONCURRENT_MANAGED_ACCESS",
                                              &concurrent));

    fy_backlog *backlog = &context->backlogs[managed ? FY_MANAGED_BACKLOG : FY_SHAREABLE_BACKLOG];
    fy_range range = {
        .origin = managed ? FY_ORIGIN_MANAGED : FY_ORIGIN_DEVICE, .flags = flags, .size = size};
    fy_pool_throttle(context, kind, backlog);
    FERRY_TRY(fy_block_create_counted(context, &unpooled_block, backlog, kind, &range, out));
    (*out)->block->host_only = !concurrent;
    /* Even the smallest takes pages of its own, and on the CPU back end a file. */
    (*out)->block->resource.weight = FY_MAX(size, FY_MIB);
    return FERRY_OK;
}
