/* The agents, each with its context and its pools, and the checks of what belongs to which. */
#ifndef FY_HSA_AGENT_H
#define FY_HSA_AGENT_H

#include <ferry/hsa.h>

#include "base/object.h"

enum {
    FY_HSA_POOLS = 2
};

struct ferry_hsa_context {
    fy_object object;
    ferry_hsa_agent *agent;
};

struct ferry_hsa_mempool {
    fy_object object;
    ferry_hsa_agent *agent;
    ferry_memory_kind kind;
    unsigned flags;
};

struct ferry_hsa_agent {
    fy_object object;
    ferry_device *device; /* NULL for the CPU */
    ferry_hsa_context context;
    ferry_hsa_mempool pools[FY_HSA_POOLS];
};

extern const fy_class fy_hsa_agent_class;
extern const fy_class fy_hsa_context_class;
extern const fy_class fy_hsa_mempool_class;

/* The ferry context of a dGPU; the current one for the CPU and for NULL. */
FERRY_CHECKED ferry_status fy_hsa_ferry_context(const ferry_hsa_agent *agent, ferry_context **out);

/* The device that holds memory; NULL for memory on the host, mapped memory among it. */
ferry_device *fy_hsa_holder(const ferry_memory *memory);

/* A mismatch unless `context` is NULL or that of `device`, which is NULL for the CPU. `what` names
 * the thing that is there. */
FERRY_CHECKED ferry_status fy_hsa_check_context(const ferry_hsa_context *context,
                                                const ferry_device *device, const char *what);

/* A mismatch unless `stream` is NULL or on the device of one of the two blocks. */
FERRY_CHECKED ferry_status fy_hsa_check_stream(const ferry_stream *stream, const ferry_memory *one,
                                               const ferry_memory *other);

/* NULL for no stream. */
static inline ferry_device *fy_hsa_stream_device(const ferry_stream *stream)
{
    ferry_context *context = ferry_stream_context(stream);
    return context ? ferry_context_device(context) : NULL;
}

#endif
