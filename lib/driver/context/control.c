/* Calls on a context as a whole: waits, clean-up, peers and the profiler. */
#include "driver/memory/manager.h"
#include "driver/memory/pool.h"
#include "driver/order/timeline.h"

ferry_status fy_context_wait(ferry_context *self)
{
    uint64_t retirements = self->retirements;
    ferry_status status = self->backend->synchronize(self->native);
    if (status != FERRY_OK) {
        /* If a second wait fails too, the device is dead, and its work with it. */
        FY_QUIETLY();
        (void)self->backend->synchronize(self->native);
    }
    fy_timelines_prune(self);
    fy_resources_sweep_drained(self, retirements);
    return status;
}

ferry_status fy_context_drain(ferry_context *self)
{
    ferry_status status = fy_context_wait(self);
    fy_resources_outwait_other_devices(self, self->retirements);
    return status;
}

void fy_context_purge(ferry_context *self)
{
    if (self->deferrals > 0)
        return;
    FY_QUIETLY();
    fy_attachment *staging = self->staging;
    if (staging)
        staging->trim(staging);
    fy_pool_purge(self);
    fy_manager_trim(self);
}

ferry_status ferry_context_synchronize(ferry_context *self)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(fy_context_resolve(self, &context));
    return fy_context_wait(context);
}

ferry_status ferry_synchronize(void)
{
    FY_PUBLIC_CALL();
    return ferry_context_synchronize(NULL);
}

ferry_status ferry_trim(ferry_context *context)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_context *self = NULL;
    FERRY_TRY(fy_context_resolve(context, &self));
    ferry_status status = fy_context_drain(self);
    fy_context_purge(self);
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
    if (self->manager.get_memory_info)
        return fy_manager_memory_info(self, free_bytes, total_bytes);
    return self->backend->memory_info(self->native, free_bytes, total_bytes);
}

ferry_status ferry_get_pool_info(ferry_context *context, size_t *device_bytes, size_t *pinned_bytes)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(device_bytes);
    FY_REQUIRE(pinned_bytes);
    FERRY_AUTO ferry_context *self = NULL;
    FERRY_TRY(fy_context_resolve(context, &self));
    *device_bytes = fy_pool_unused_bytes(self, FY_ORIGIN_DEVICE);
    *pinned_bytes = fy_pool_unused_bytes(self, FY_ORIGIN_PINNED);
    return FERRY_OK;
}

ferry_status ferry_context_can_access_peer(ferry_context *self, const ferry_device *peer, bool *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(peer, &fy_device_class);
    FY_REQUIRE(out);
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(fy_context_resolve(self, &context));
    if (peer == context->device) {
        *out = false; /* as in CUDA, a device is not its own peer */
        return FERRY_OK;
    }
    return context->backend->can_access_peer(context->device->id, peer->id, out);
}

ferry_status ferry_context_enable_peer_access(ferry_context *self, ferry_context *peer,
                                              unsigned flags)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(peer, &fy_context_class);
    FY_REQUIRE_FLAGS(flags, 0);
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(fy_context_resolve(self, &context));
    bool possible;
    FERRY_TRY(ferry_context_can_access_peer(context, peer->device, &possible));
    if (!possible)
        return FY_FAIL(FERRY_CUDA_API_ERROR, "device %d cannot have device %d as a peer",
                       context->device->id, peer->device->id);
    FERRY_TRY(context->backend->enable_peer(context->native, peer->native));
    context->peers |= (uint64_t)1 << peer->device->id;
    return FERRY_OK;
}

static ferry_status switch_profiler(bool on)
{
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(fy_context_resolve(NULL, &context));
    return context->backend->profile(context->native, on);
}

ferry_status ferry_profile_start(void)
{
    FY_PUBLIC_CALL();
    return switch_profiler(true);
}

ferry_status ferry_profile_stop(void)
{
    FY_PUBLIC_CALL();
    return switch_profiler(false);
}
