/**
 * HSA's memory pools, and its copies of raw memory. Include <ferry/hsa.h>.
 *
 * Each agent has a coarse-grained pool and then a fine-grained one, which are its regions as well.
 * A dGPU's are device and managed memory. Both of the CPU's are mapped memory.
 *
 * A NULL context means the current dGPU's when allocating, and the operand's own when copying. The
 * copies check their operands as those of <ferry/transfer.h> do.
 */
#ifndef FERRY_HSA_MEMORY_H
#define FERRY_HSA_MEMORY_H

#include <ferry/hsa_agent.h>
#include <ferry/memory.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_hsa_mempool ferry_hsa_mempool;

/** What a pool offers, or an allocation asks for. */
enum {
    FERRY_HSA_KERNARG = 1 << 12,
    FERRY_HSA_FINE_GRAINED = 1 << 13,   /* coherent with the host while kernels run */
    FERRY_HSA_COARSE_GRAINED = 1 << 14, /* coherent at least at each wait */
    FERRY_HSA_HOST_ACCESSIBLE = 1 << 15
};

/** One of an agent's pools, counted from 0; NULL past the last. They last for ever. */
FERRY_API ferry_hsa_mempool *ferry_hsa_agent_mempool(const ferry_hsa_agent *self, int index);

/** True if the pool has all of `flags`. */
FERRY_API bool ferry_hsa_mempool_supports(const ferry_hsa_mempool *self, unsigned flags);

/** The total size of the pool in bytes. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_mempool_size(const ferry_hsa_mempool *self,
                                                            size_t *out);

/** Uninitialised memory from that pool, or a MemoryError. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_mempool_allocate(const ferry_hsa_mempool *self,
                                                                size_t size, ferry_memory **out);

/** Memory from the context's first pool with all of `flags`. ValueError if there is none. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_memalloc(const ferry_hsa_context *context,
                                                        size_t size, unsigned flags,
                                                        ferry_memory **out);

/** Memory from the context's coarse-grained pool, or with FERRY_HSA_FINE_GRAINED its other one. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_mempoolalloc(const ferry_hsa_context *context,
                                                            size_t size, unsigned flags,
                                                            ferry_memory **out);

/** Host memory that every dGPU can use: ferry_hsa_mempoolalloc() in the CPU's context. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_memhostalloc(size_t size, unsigned flags,
                                                            ferry_memory **out);

/**
 * Lets an agent use `memory`. A dGPU gets peer access to the whole device that holds it.
 * HsaDriverError for the CPU and device memory, and for a dGPU and plain host memory.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_allow_access_to(const ferry_memory *memory,
                                                               const ferry_hsa_agent *agent);

/** Uploads, and waits for the copy. It does not drain non-blocking streams. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_host_to_dGPU(const ferry_hsa_context *context,
                                                            ferry_memory *dst, const void *src,
                                                            size_t size);

/** Downloads in the same way. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_dGPU_to_host(const ferry_hsa_context *context,
                                                            void *dst, const ferry_memory *src,
                                                            size_t size);

/** Copies in the same way between any two dGPUs. `context` is that of either operand. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_dGPU_to_dGPU(const ferry_hsa_context *context,
                                                            ferry_memory *dst,
                                                            const ferry_memory *src, size_t size);

/**
 * Queues an upload on `stream`, which is required; `src_context` is the CPU's. It waits only for
 * pageable memory, until that is finished with.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_async_host_to_dGPU(
    const ferry_hsa_context *dst_context, const ferry_hsa_context *src_context, ferry_memory *dst,
    const void *src, size_t size, ferry_stream *stream);

/** Queues a download in the same way; `dst_context` is the CPU's. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_async_dGPU_to_host(
    const ferry_hsa_context *dst_context, const ferry_hsa_context *src_context, void *dst,
    const ferry_memory *src, size_t size, ferry_stream *stream);

/** Queues a copy between any two pools, on a stream of either operand's device. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_async_dGPU_to_dGPU(
    const ferry_hsa_context *dst_context, const ferry_hsa_context *src_context, ferry_memory *dst,
    const ferry_memory *src, size_t size, ferry_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
