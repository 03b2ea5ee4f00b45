/* Dense copies and fills. Only the Async calls are used:
 * the others promise less than they seem to. */
#include "backend/cuda/graph.h"
#include "backend/cuda/operations.h"

#define FROM_HOST(address) .srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = (address)
#define FROM_DEVICE(address) .srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = (address)
#define TO_HOST(address) .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = (address)
#define TO_DEVICE(address) .dstMemoryType = CU_MEMORYTYPE_UNIFIED, .dstDevice = (address)

ferry_status fy_cuda_upload(fy_queue *queue, fy_address dst, const void *src, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    if (on->graph)
        return fy_cuda_graph_add_copy(on->graph, (CUDA_MEMCPY3D){TO_DEVICE(dst), FROM_HOST(src)},
                                      size);
    return FY_CUDA_CALL(on->native, MemcpyHtoDAsync, dst, src, size, on->stream);
}

ferry_status fy_cuda_download(fy_queue *queue, void *dst, fy_address src, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    if (on->graph)
        return fy_cuda_graph_add_copy(on->graph, (CUDA_MEMCPY3D){TO_HOST(dst), FROM_DEVICE(src)},
                                      size);
    return FY_CUDA_CALL(on->native, MemcpyDtoHAsync, dst, src, size, on->stream);
}

ferry_status fy_cuda_copy(fy_queue *queue, fy_address dst, fy_address src, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    if (on->graph)
        return fy_cuda_graph_add_copy(on->graph, (CUDA_MEMCPY3D){TO_DEVICE(dst), FROM_DEVICE(src)},
                                      size);
    return FY_CUDA_CALL(on->native, MemcpyDtoDAsync, dst, src, size, on->stream);
}

ferry_status fy_cuda_copy_peer(fy_queue *queue, fy_native_context *dst_native, fy_address dst,
                               fy_native_context *src_native, fy_address src, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(on->native, MemcpyPeerAsync, dst, fy_cuda_context_of(dst_native)->context,
                        src, fy_cuda_context_of(src_native)->context, size, on->stream);
}

ferry_status fy_cuda_set(fy_queue *queue, fy_address dst, unsigned char value, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    if (on->graph)
        return fy_cuda_graph_add_set(on->graph, dst, value, size);
    return FY_CUDA_CALL(on->native, MemsetD8Async, dst, value, size, on->stream);
}
