/* Dense copies and fills. Only the Async calls are used: the others promise less than they seem to.
 */
#include "backend/cuda/operations.h"

ferry_status fy_cuda_upload(fy_queue *queue, fy_address dst, const void *src, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(on->engine, MemcpyHtoDAsync, dst, src, size, on->stream);
}

ferry_status fy_cuda_download(fy_queue *queue, void *dst, fy_address src, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(on->engine, MemcpyDtoHAsync, dst, src, size, on->stream);
}

ferry_status fy_cuda_copy(fy_queue *queue, fy_address dst, fy_address src, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(on->engine, MemcpyDtoDAsync, dst, src, size, on->stream);
}

ferry_status fy_cuda_copy_peer(fy_queue *queue, fy_engine *dst_engine, fy_address dst,
                               fy_engine *src_engine, fy_address src, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(on->engine, MemcpyPeerAsync, dst, fy_cuda_engine_of(dst_engine)->context,
                        src, fy_cuda_engine_of(src_engine)->context, size, on->stream);
}

ferry_status fy_cuda_set(fy_queue *queue, fy_address dst, unsigned char value, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(on->engine, MemsetD8Async, dst, value, size, on->stream);
}
