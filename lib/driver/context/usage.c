/* The public calls on how much memory a context has, and how much it keeps. */
#include "base/arithmetic.h"
#include "driver/context/resolve.h"
#include "driver/memory/manager.h"
#include "driver/memory/pool.h"
#include "driver/order/reclaim.h"

ferry_status ferry_trim(ferry_context *context)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_context *self = NULL;
    FERRY_TRY(fy_context_resolve(context, &self));
    ferry_status status = fy_context_drain(self, FY_FOR_USER);
    fy_context_purge(self);
    for (ferry_memory_kind kind = FERRY_MEMORY_PINNED; kind <= FERRY_MEMORY_DEVICE; kind++)
        fy_shelf_reset_peaks(self, fy_shelf_of(self, kind));
    return status;
}

ferry_status ferry_defer_cleanup(ferry_context *context)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_context *self = NULL;
    FERRY_TRY(fy_context_resolve(context, &self));
    self->deferrals++;
    return FERRY_OK;
}

ferry_status ferry_resume_cleanup(ferry_context *context)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_context *self = NULL;
    FERRY_TRY(fy_context_resolve(context, &self));
    int depth = self->deferrals;
    while (depth > 0 && !atomic_compare_exchange_weak(&self->deferrals, &depth, depth - 1))
        continue;
    return depth > 0 ? FERRY_OK : FY_FAIL(FERRY_RUNTIME_ERROR, "clean-up is not deferred");
}

ferry_status ferry_get_memory_info(ferry_context *context, size_t *free_bytes, size_t *total_bytes)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(free_bytes);
    FY_REQUIRE(total_bytes);
    FERRY_AUTO ferry_context *self = NULL;
    FERRY_TRY(fy_context_resolve(context, &self));
    return fy_memory_info(self, free_bytes, total_bytes);
}

ferry_status ferry_get_pool_info(ferry_context *context, size_t *device_bytes, size_t *pinned_bytes)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(device_bytes);
    FY_REQUIRE(pinned_bytes);
    FERRY_AUTO ferry_context *self = NULL;
    FERRY_TRY(fy_context_resolve(context, &self));
    *device_bytes = fy_shelf_usage(self, &fy_pool_of(self)->device).released;
    *pinned_bytes = fy_shelf_usage(self, &fy_pool_of(self)->pinned).released;
    return FERRY_OK;
}

static ferry_status check_kind(ferry_memory_kind kind)
{
    if (kind == FERRY_MEMORY_PAGEABLE)
        return FY_FAIL(FERRY_VALUE_ERROR, "pageable memory has no pool");
    if ((unsigned)kind > FERRY_MEMORY_DEVICE)
        return FY_FAIL(FERRY_VALUE_ERROR, "unknown kind of memory %d", (int)kind);
    return FERRY_OK;
}

ferry_status ferry_pool_attribute(ferry_context *context, ferry_memory_kind kind,
                                  ferry_pool_attr attribute, size_t *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    FERRY_TRY(check_kind(kind));
    FERRY_AUTO ferry_context *self = NULL;
    FERRY_TRY(fy_context_resolve(context, &self));
    fy_shelf *shelf = fy_shelf_of(self, kind);
    const fy_usage usage = fy_shelf_usage(self, shelf);
    const size_t values[] = {[FERRY_POOL_LIVE] = usage.live,
                             [FERRY_POOL_HELD] = usage.held,
                             [FERRY_POOL_PEAK_LIVE] = usage.peak_live,
                             [FERRY_POOL_PEAK_HELD] = usage.peak_held,
                             [FERRY_POOL_LIMIT] = shelf->limit};
    if ((unsigned)attribute >= FY_COUNT(values))
        return FY_FAIL(FERRY_VALUE_ERROR, "unknown attribute %d", (int)attribute);
    *out = values[attribute];
    return FERRY_OK;
}

ferry_status ferry_pool_set_limit(ferry_context *context, ferry_memory_kind kind, size_t limit)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_kind(kind));
    FERRY_AUTO ferry_context *self = NULL;
    FERRY_TRY(fy_context_resolve(context, &self));
    fy_pool_set_limit(self, kind, limit);
    fy_retired_sweep(self);
    fy_context_relieve(self);
    return FERRY_OK;
}
