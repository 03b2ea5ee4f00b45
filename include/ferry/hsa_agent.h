/**
 * HSA's agents and their contexts. Include <ferry/hsa.h>.
 *
 * Agent 0 is the host's CPU, and each of ferry's devices follows as a dGPU. Agents and contexts
 * last for ever, so releasing one is optional. No call here waits.
 */
#ifndef FERRY_HSA_AGENT_H
#define FERRY_HSA_AGENT_H

#include <ferry/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_hsa_agent ferry_hsa_agent;
typedef struct ferry_hsa_context ferry_hsa_context;

/** The number of dGPUs. There is one agent more. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_dgpu_count(int *out);

/** `agents[index]`, or an IndexError. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_agents(int index, ferry_hsa_agent **out);

/** "CPU", or the device's name. */
FERRY_API const char *ferry_hsa_agent_name(const ferry_hsa_agent *self);

/** The device behind a dGPU; NULL for the CPU. */
FERRY_API ferry_device *ferry_hsa_agent_device(const ferry_hsa_agent *self);

/** True if the agent runs kernels, as every dGPU does. */
FERRY_API bool ferry_hsa_agent_is_component(const ferry_hsa_agent *self);

/**
 * One of "wavefront_size", "wavebits", "workgroup_max_size", "compute_unit_count" and
 * "queue_max_size", all 0 for the CPU. AttributeError for another name.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_agent_property(const ferry_hsa_agent *self,
                                                              const char *name, int *out);

/** The agent's one context. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_agent_create_context(const ferry_hsa_agent *self,
                                                                    ferry_hsa_context **out);

/** The context of this thread's current device, which ferry_select_device() chooses. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_get_context(ferry_hsa_context **out);

/** The context of the dGPU with that device id, or an IndexError. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_get_gpu(int id, ferry_hsa_context **out);

/** The CPU's context, which stands for host memory in an asynchronous copy. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_get_cpu_context(ferry_hsa_context **out);

/** The context's agent. */
FERRY_API ferry_hsa_agent *ferry_hsa_context_agent(const ferry_hsa_context *self);

#ifdef __cplusplus
}
#endif

#endif
