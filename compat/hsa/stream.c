#include "compat/hsa/agent.h"
#include "driver/order/reclaim.h"

static ferry_status drain_device(int id, fy_asker asker)
{
    ferry_device *device = NULL;
    FERRY_TRY(ferry_get_device(id, &device));
    if (!ferry_device_is_open(device))
        return FERRY_OK;
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(ferry_device_get_primary_context(device, &context));
    return fy_context_wait(context, asker);
}

ferry_status ferry_hsa_implicit_sync(void)
{
    FY_PUBLIC_CALL();
    int devices = 0;
    FERRY_TRY(ferry_get_device_count(&devices));
    ferry_status status = FERRY_OK;
    for (int id = 0; id < devices; id++) {
        if (status == FERRY_OK) {
            status = drain_device(id, FY_FOR_USER);
        } else {
            FY_QUIETLY();
            drain_device(id, FY_FOR_CLEANUP);
        }
    }
    return status;
}

static ferry_status create_stream(const ferry_hsa_agent *agent, ferry_stream **out)
{
    FY_REQUIRE(out);
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(fy_hsa_ferry_context(agent, &context));
    return ferry_stream_create(context, 0, out);
}

ferry_status ferry_hsa_stream(const ferry_hsa_context *context, ferry_stream **out)
{
    FY_PUBLIC_CALL();
    FY_OPTIONAL_OBJECT(context, &fy_hsa_context_class);
    return create_stream(ferry_hsa_context_agent(context), out);
}

ferry_status ferry_hsa_agent_create_queue(const ferry_hsa_agent *self, int size, ferry_stream **out)
{
    FY_PUBLIC_CALL();
    int limit = 0;
    FERRY_TRY(ferry_hsa_agent_property(self, "queue_max_size", &limit));
    if (!self->device)
        return FY_FAIL(FERRY_HSA_DRIVER_ERROR, "the CPU agent runs no kernels, and has no queues");
    if (size < 1 || size > limit)
        return FY_FAIL(FERRY_VALUE_ERROR, "the size %d is not between 1 and %d", size, limit);
    return create_stream(self, out);
}
