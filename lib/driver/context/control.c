/* Calls on a context as a whole: waits, peers and the profiler. */
#include "driver/context/resolve.h"
#include "driver/order/reclaim.h"

ferry_status ferry_context_synchronize(ferry_context *self)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(fy_context_resolve(self, &context));
    FERRY_TRY(fy_context_wait(context, FY_FOR_USER));
    fy_context_relieve(context);
    return FERRY_OK;
}

ferry_status ferry_synchronize(void)
{
    FY_PUBLIC_CALL();
    return ferry_context_synchronize(NULL);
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
