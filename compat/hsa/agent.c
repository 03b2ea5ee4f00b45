#include "compat/hsa/agent.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

/* A stream has no limit of its own. This is a size that programs written for AMD's GPUs expect. */
enum {
    QUEUE_MAX_SIZE = 1 << 17
};

const fy_class fy_hsa_agent_class = {"an HSA agent", NULL};
const fy_class fy_hsa_context_class = {"an HSA context", NULL};
const fy_class fy_hsa_mempool_class = {"an HSA memory pool", NULL};

/* The CPU, then each device. Made once, and never freed. */
static _Atomic(ferry_hsa_agent *) all_agents;

static void init_agent(ferry_hsa_agent *self, ferry_device *device)
{
    const unsigned fine = FERRY_HSA_FINE_GRAINED | FERRY_HSA_HOST_ACCESSIBLE;
    *self = (ferry_hsa_agent){
        .object = FY_CONSTANT_OBJECT(&fy_hsa_agent_class),
        .device = device,
        .context = {FY_CONSTANT_OBJECT(&fy_hsa_context_class), self},
        .pools = {{FY_CONSTANT_OBJECT(&fy_hsa_mempool_class), self,
                   device ? FERRY_MEMORY_DEVICE : FERRY_MEMORY_MAPPED,
                   FERRY_HSA_COARSE_GRAINED | (device ? 0 : FERRY_HSA_HOST_ACCESSIBLE)},
                  {FY_CONSTANT_OBJECT(&fy_hsa_mempool_class), self,
                   device ? FERRY_MEMORY_MANAGED : FERRY_MEMORY_MAPPED,
                   fine | (device ? 0 : FERRY_HSA_KERNARG)}},
    };
}

static ferry_status make_agents(int devices)
{
    FY_AUTO_FREE ferry_hsa_agent *agents = fy_calloc((size_t)devices + 1, sizeof *agents);
    if (!agents)
        return FERRY_MEMORY_ERROR;
    init_agent(&agents[0], NULL);
    for (int id = 0; id < devices; id++) {
        ferry_device *device = NULL;
        FERRY_TRY(ferry_get_device(id, &device));
        init_agent(&agents[id + 1], device);
    }
    ferry_hsa_agent *none = NULL;
    if (atomic_compare_exchange_strong(&all_agents, &none, agents))
        agents = NULL;
    return FERRY_OK;
}

ferry_status ferry_hsa_dgpu_count(int *out)
{
    FY_PUBLIC_CALL();
    return ferry_get_device_count(out);
}

ferry_status ferry_hsa_agents(int index, ferry_hsa_agent **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    int devices = 0;
    FERRY_TRY(ferry_get_device_count(&devices));
    if (index < 0 || index > devices)
        return FY_FAIL(FERRY_INDEX_ERROR, "there is no agent %d among %d", index, devices + 1);
    if (!atomic_load(&all_agents))
        FERRY_TRY(make_agents(devices));
    *out = atomic_load(&all_agents) + index;
    return FERRY_OK;
}

ferry_device *ferry_hsa_agent_device(const ferry_hsa_agent *self)
{
    return fy_object_is(self, &fy_hsa_agent_class) ? self->device : NULL;
}

bool ferry_hsa_agent_is_component(const ferry_hsa_agent *self)
{
    return ferry_hsa_agent_device(self) != NULL;
}

const char *ferry_hsa_agent_name(const ferry_hsa_agent *self)
{
    if (!fy_object_is(self, &fy_hsa_agent_class))
        return NULL;
    return self->device ? ferry_device_name(self->device) : "CPU";
}

ferry_status ferry_hsa_agent_property(const ferry_hsa_agent *self, const char *name, int *out)
{
    static const struct {
        const char *name;
        const char *attribute; /* NULL for QUEUE_MAX_SIZE */
        bool logarithm;
    } properties[] = {
        {"wavefront_size", "WARP_SIZE", false},
        {"wavebits", "WARP_SIZE", true},
        {"workgroup_max_size", "MAX_THREADS_PER_BLOCK", false},
        {"compute_unit_count", "MULTIPROCESSOR_COUNT", false},
        {"queue_max_size", NULL, false},
    };
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_hsa_agent_class);
    FY_REQUIRE(name);
    FY_REQUIRE(out);
    for (size_t i = 0; i < FY_COUNT(properties); i++) {
        if (strcmp(properties[i].name, name) != 0)
            continue;
        int value = self->device ? QUEUE_MAX_SIZE : 0;
        if (self->device && properties[i].attribute)
            FERRY_TRY(ferry_device_attribute(self->device, properties[i].attribute, &value));
        *out = properties[i].logarithm && value > 0 ? __builtin_ctz((unsigned)value) : value;
        return FERRY_OK;
    }
    return FY_FAIL(FERRY_ATTRIBUTE_ERROR, "an agent has no property '%s'", name);
}

ferry_status ferry_hsa_agent_create_context(const ferry_hsa_agent *self, ferry_hsa_context **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_hsa_agent_class);
    FY_REQUIRE(out);
    *out = ferry_retain(&self->context);
    return FERRY_OK;
}

static ferry_status context_of(const ferry_device *device, ferry_hsa_context **out)
{
    ferry_hsa_agent *agent = NULL;
    FERRY_TRY(ferry_hsa_agents(device ? ferry_device_id(device) + 1 : 0, &agent));
    return ferry_hsa_agent_create_context(agent, out);
}

ferry_status ferry_hsa_get_context(ferry_hsa_context **out)
{
    FY_PUBLIC_CALL();
    ferry_device *device = NULL;
    FERRY_TRY(ferry_get_current_device(&device));
    return context_of(device, out);
}

ferry_status ferry_hsa_get_gpu(int id, ferry_hsa_context **out)
{
    FY_PUBLIC_CALL();
    ferry_device *device = NULL;
    FERRY_TRY(ferry_get_device(id, &device));
    return context_of(device, out);
}

ferry_status ferry_hsa_get_cpu_context(ferry_hsa_context **out)
{
    FY_PUBLIC_CALL();
    return context_of(NULL, out);
}

ferry_hsa_agent *ferry_hsa_context_agent(const ferry_hsa_context *self)
{
    return fy_object_is(self, &fy_hsa_context_class) ? self->agent : NULL;
}

ferry_status fy_hsa_ferry_context(const ferry_hsa_agent *agent, ferry_context **out)
{
    if (!agent || !agent->device)
        return ferry_current_context(out);
    return ferry_device_get_primary_context(agent->device, out);
}

ferry_device *fy_hsa_holder(const ferry_memory *memory)
{
    ferry_memory_kind kind = ferry_memory_get_kind(memory);
    bool on_device = kind == FERRY_MEMORY_DEVICE || kind == FERRY_MEMORY_MANAGED;
    return on_device ? ferry_context_device(ferry_memory_context(memory)) : NULL;
}

typedef struct agent_label {
    char text[24];
} agent_label;

static agent_label label(const ferry_device *device)
{
    agent_label result = {"the CPU"};
    if (device)
        snprintf(result.text, sizeof result.text, "dGPU %d", ferry_device_id(device));
    return result;
}

ferry_status fy_hsa_check_context(const ferry_hsa_context *context, const ferry_device *device,
                                  const char *what)
{
    FY_OPTIONAL_OBJECT(context, &fy_hsa_context_class);
    if (!context || context->agent->device == device)
        return FERRY_OK;
    return FY_FAIL(FERRY_HSA_CONTEXT_MISMATCH_ERROR, "%s belongs to %s, but the context is of %s",
                   what, label(device).text, label(context->agent->device).text);
}

ferry_status fy_hsa_check_stream(const ferry_stream *stream, const ferry_memory *one,
                                 const ferry_memory *other)
{
    const ferry_device *device = fy_hsa_stream_device(stream);
    const ferry_device *holder = fy_hsa_holder(one) ? fy_hsa_holder(one) : fy_hsa_holder(other);
    if (!device || !holder || device == holder || device == fy_hsa_holder(other))
        return FERRY_OK;
    return FY_FAIL(FERRY_HSA_CONTEXT_MISMATCH_ERROR, "the stream belongs to %s, the memory to %s",
                   label(device).text, label(holder).text);
}
