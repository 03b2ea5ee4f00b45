/* Scenarios of HSA's agents, pools and signals. */
#include <math.h>

#include "tests/faults/sweep.h"

SCENARIO(hsa_agents_and_pools)
{
    ferry_hsa_agent *agent = NULL;
    ferry_hsa_context *context = NULL;
    FERRY_AUTO ferry_memory *from_pool = NULL;
    FERRY_AUTO ferry_memory *fine = NULL;
    FERRY_AUTO ferry_memory *host = NULL;
    int number = 0;
    size_t size = 0;
    STEP(ferry_hsa_dgpu_count(&number));
    STEP(ferry_hsa_agents(1, &agent));
    STEP(ferry_hsa_agent_property(agent, "wavefront_size", &number));
    STEP(ferry_hsa_agent_create_context(agent, &context));
    STEP(ferry_hsa_get_gpu(1, &context));
    STEP(ferry_hsa_mempool_size(ferry_hsa_agent_mempool(agent, 0), &size));
    STEP(ferry_hsa_mempool_allocate(ferry_hsa_agent_mempool(agent, 0), 8, &from_pool));
    STEP(ferry_hsa_memalloc(NULL, 8, FERRY_HSA_FINE_GRAINED, &fine));
    STEP(ferry_hsa_memhostalloc(8, 0, &host));
    STEP(ferry_hsa_allow_access_to(from_pool, ferry_hsa_context_agent(context)));
    EXPECT(number == 32 && size > 0);
    return FERRY_OK;
}

SCENARIO(hsa_copies)
{
    ferry_hsa_context *gpu = NULL;
    ferry_hsa_context *cpu = NULL;
    FERRY_AUTO ferry_stream *queue = NULL;
    FERRY_AUTO ferry_memory *first = NULL;
    FERRY_AUTO ferry_memory *second = NULL;
    char got[4] = "";
    STEP(ferry_hsa_get_context(&gpu));
    STEP(ferry_hsa_get_cpu_context(&cpu));
    STEP(ferry_hsa_agent_create_queue(ferry_hsa_context_agent(gpu), 16, &queue));
    STEP(ferry_hsa_mempoolalloc(gpu, 4, 0, &first));
    STEP(ferry_hsa_mempoolalloc(gpu, 4, 0, &second));
    STEP(ferry_hsa_host_to_dGPU(gpu, first, "abc", 4));
    STEP(ferry_hsa_dGPU_to_dGPU(gpu, second, first, 4));
    STEP(ferry_hsa_dGPU_to_host(gpu, got, second, 4));
    STEP(ferry_hsa_async_host_to_dGPU(gpu, cpu, first, "x", 1, queue));
    STEP(ferry_hsa_async_dGPU_to_dGPU(gpu, gpu, second, first, 1, queue));
    STEP(ferry_hsa_async_dGPU_to_host(cpu, gpu, got, second, 1, queue));
    STEP(ferry_hsa_implicit_sync());
    EXPECT(strcmp(got, "xbc") == 0);
    return FERRY_OK;
}

/* A signal takes a failure to read it for a fault of its work, so each attempt has its own. */
static ferry_status signal_and_wait(ferry_stream *stream)
{
    FERRY_AUTO ferry_hsa_signal *signal = NULL;
    FERRY_AUTO ferry_hsa_signal *last = NULL;
    int64_t value = -1;
    FERRY_TRY(ferry_hsa_create_signal(5, &signal));
    FERRY_TRY(ferry_hsa_signal_store(signal, 1));
    FERRY_TRY(ferry_hsa_stream_add_signal(stream, signal));
    FERRY_TRY(ferry_hsa_insert_barrier(stream, signal));
    FERRY_TRY(ferry_hsa_stream_last_signal(stream, &last));
    FERRY_TRY(ferry_hsa_signal_wait_until_ne_one(last, INFINITY, NULL));
    FERRY_TRY(ferry_hsa_signal_load(signal, &value));
    EXPECT(value == 0);
    return FERRY_OK;
}

SCENARIO(hsa_signals)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    STEP(ferry_hsa_stream(NULL, &stream));
    STEP(signal_and_wait(stream));
    return FERRY_OK;
}
