/* Dense copies and fills. Only the Async calls are used: the others promise less than they seem to.
 */
#include "backend/cuda/operations.h"

ferry_status fy_cuda_upload(fy_queue *queue, fy_address dst, const void *src, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(on->native, MemcpyHtoDAsync, dst, src, size, on->stream);
}

ferry_status fy_cuda_download(fy_queue *queue, void *dst, fy_address src, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(on->native, MemcpyDtoHAsync, dst, src, size, on->stream);
}

ferry_status fy_cuda_copy(fy_queue *queue, fy_address dst, fy_address src, size_t size)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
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
    return FY_CUDA_CALL(on->native, MemsetD8Async, dst, value, size, on->stream);
}
