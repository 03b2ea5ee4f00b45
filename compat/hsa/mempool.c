#include <unistd.h>

#include "compat/hsa/agent.h"

enum {
    ALL_POOL_FLAGS = FERRY_HSA_KERNARG | FERRY_HSA_FINE_GRAINED | FERRY_HSA_COARSE_GRAINED |
                     FERRY_HSA_HOST_ACCESSIBLE
};

ferry_hsa_mempool *ferry_hsa_agent_mempool(const ferry_hsa_agent *self, int index)
{
    if (!fy_object_is(self, &fy_hsa_agent_class) || index < 0 || index >= FY_HSA_POOLS)
        return NULL;
    return ferry_retain(&self->pools[index]);
}

bool ferry_hsa_mempool_supports(const ferry_hsa_mempool *self, unsigned flags)
{
    return fy_object_is(self, &fy_hsa_mempool_class) && (self->flags & flags) == flags;
}

ferry_status ferry_hsa_mempool_size(const ferry_hsa_mempool *self, size_t *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_hsa_mempool_class);
    FY_REQUIRE(out);
    if (!self->agent->device) {
        *out = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
        return FERRY_OK;
    }
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(fy_hsa_ferry_context(self->agent, &context));
    size_t free_bytes = 0;
    return ferry_get_memory_info(context, &free_bytes, out);
}

ferry_status ferry_hsa_mempool_allocate(const ferry_hsa_mempool *self, size_t size,
                                        ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_hsa_mempool_class);
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(fy_hsa_ferry_context(self->agent, &context));
    if (self->kind == FERRY_MEMORY_DEVICE)
        return ferry_memalloc(context, size, out);
    if (self->kind == FERRY_MEMORY_MANAGED)
        return ferry_memallocmanaged(context, size, 0, out);
    return ferry_memhostalloc(context, size, FERRY_HOST_MAPPED | FERRY_HOST_PORTABLE, out);
}

ferry_status ferry_hsa_memalloc(const ferry_hsa_context *context, size_t size, unsigned flags,
                                ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_OPTIONAL_OBJECT(context, &fy_hsa_context_class);
    FY_REQUIRE_FLAGS(flags, ALL_POOL_FLAGS);
    ferry_hsa_context *current = NULL;
    if (!context)
        FERRY_TRY(ferry_hsa_get_context(&current));

    const ferry_hsa_agent *agent = (context ? context : current)->agent;
    for (int i = 0; i < FY_HSA_POOLS; i++)
        if (ferry_hsa_mempool_supports(&agent->pools[i], flags))
            return ferry_hsa_mempool_allocate(&agent->pools[i], size, out);
    return FY_FAIL(FERRY_VALUE_ERROR, "no pool of %s has all of the flags 0x%x",
                   ferry_hsa_agent_name(agent), flags);
}

ferry_status ferry_hsa_mempoolalloc(const ferry_hsa_context *context, size_t size, unsigned flags,
                                    ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_HSA_FINE_GRAINED | FERRY_HSA_COARSE_GRAINED);
    return ferry_hsa_memalloc(context, size, flags ? flags : FERRY_HSA_COARSE_GRAINED, out);
}

ferry_status ferry_hsa_memhostalloc(size_t size, unsigned flags, ferry_memory **out)
{
    FY_PUBLIC_CALL();
    ferry_hsa_context *cpu = NULL;
    FERRY_TRY(ferry_hsa_get_cpu_context(&cpu));
    return ferry_hsa_mempoolalloc(cpu, size, flags, out);
}

ferry_status ferry_hsa_allow_access_to(const ferry_memory *memory, const ferry_hsa_agent *agent)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(agent, &fy_hsa_agent_class);
    if (!ferry_memory_base(memory, NULL))
        return FY_FAIL(FERRY_TYPE_ERROR, "memory is not memory");
    bool device_only = ferry_memory_get_kind(memory) == FERRY_MEMORY_DEVICE;
    if (!agent->device && device_only)
        return FY_FAIL(FERRY_HSA_DRIVER_ERROR, "the CPU cannot reach a dGPU's coarse-grained pool");
    if (agent->device && !ferry_is_device_memory(memory))
        return FY_FAIL(FERRY_HSA_DRIVER_ERROR,
                       "a dGPU cannot reach host memory that is not mapped");
    if (!device_only || fy_hsa_holder(memory) == agent->device)
        return FERRY_OK;

    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(fy_hsa_ferry_context(agent, &context));
    return ferry_context_enable_peer_access(context, ferry_memory_context(memory), 0);
}
