/*
 * The driver's stream-ordered pool. Each context has its own, so that a neighbour's settings
 * and ferry's do not meet. Memory that is to be usable on any stream is taken and given back on a
 * private stream, which has no other work and so is never behind.
 */
#include "backend/cuda/operations.h"

/* Small blocks stay long in ferry's cache. Among the large ones they would split
 * the free ranges. */
static CUmemoryPool pool_for(const fy_cuda_context *self, size_t size)
{
    return self->pools[size >= FY_LARGE_BLOCK];
}

static CUresult create_pool(const fy_cuda_context *self, CUmemoryPool *out)
{
    const CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = self->id}};
    CUmemoryPool pool = NULL;
    CUresult result = fy_cuda.MemPoolCreate(&pool, &properties);
    if (result == CUDA_SUCCESS)
        *out = pool;
    return result == CUDA_ERROR_NOT_SUPPORTED ? CUDA_SUCCESS : result;
}

ferry_status fy_cuda_open_pool(fy_cuda_context *self)
{
    int supported = 0;
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGetAttribute, &supported,
                            CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, self->device));
    for (CUmemoryPool *pool = self->pools; pool < self->pools + FY_CUDA_POOLS; pool++) {
        if (supported)
            FERRY_TRY(FY_CUDA_IN(self, MemPoolCreate, create_pool(self, pool)));
        if (!*pool)
            return FERRY_OK;
        /* ferry says when memory goes back to the system. And one stream must never be made to wait
         * for another in order to reuse its memory. */
        FERRY_TRY(FY_CUDA_CALL(self, MemPoolSetAttribute, *pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                               &(cuuint64_t){UINT64_MAX}));
        FERRY_TRY(FY_CUDA_CALL(self, MemPoolSetAttribute, *pool,
                               CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &(int){0}));
    }
    CUstream stream = NULL;
    FERRY_TRY(FY_CUDA_CALL(self, StreamCreate, &stream, CU_STREAM_NON_BLOCKING));
    self->pool_stream = stream;
    return FERRY_OK;
}

void fy_cuda_close_pool(fy_cuda_context *self)
{
    if (self->pool_stream)
        FY_CUDA_UNDO(self, StreamDestroy, self->pool_stream);
    for (int i = 0; i < FY_CUDA_POOLS && self->pools[i]; i++)
        FY_CUDA_UNDO(self, MemPoolDestroy, self->pools[i]);
}

bool fy_cuda_has_pool(fy_native_context *native)
{
    return fy_cuda_context_of(native)->pool_stream != NULL;
}

static CUresult allocate_and_wait(const fy_cuda_context *self, CUdeviceptr *address, size_t size)
{
    CUresult result =
        fy_cuda.MemAllocFromPoolAsync(address, size, pool_for(self, size), self->pool_stream);
    if (result != CUDA_SUCCESS)
        return result;
    result = fy_cuda.StreamSynchronize(self->pool_stream);
    if (result != CUDA_SUCCESS)
        fy_cuda.MemFreeAsync(*address, self->pool_stream);
    return result;
}

ferry_status fy_cuda_acquire_pooled(fy_cuda_context *self, fy_range *range)
{
    CUdeviceptr address = 0;
    FERRY_TRY(
        FY_CUDA_IN(self, MemAllocFromPoolAsync, allocate_and_wait(self, &address, range->size)));
    range->address = address;
    return FERRY_OK;
}

ferry_status fy_cuda_acquire_on(fy_queue *queue, fy_range *range)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    CUdeviceptr address = 0;
    FERRY_TRY(FY_CUDA_CALL(on->native, MemAllocFromPoolAsync, &address, range->size,
                           pool_for(on->native, range->size), on->stream));
    range->address = address;
    return FERRY_OK;
}

ferry_status fy_cuda_relinquish_on(fy_queue *queue, const fy_range *range)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(on->native, MemFreeAsync, range->address, on->stream);
}

static size_t size_of(CUmemoryPool pool)
{
    cuuint64_t size = 0;
    fy_cuda.MemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &size);
    return size;
}

size_t fy_cuda_pool_size(fy_native_context *native)
{
    const fy_cuda_context *self = fy_cuda_context_of(native);
    size_t size = 0;
    fy_cuda_guard();
    for (int i = 0; i < FY_CUDA_POOLS && self->pool_stream; i++)
        size += size_of(self->pools[i]);
    fy_cuda_unguard();
    return size;
}

void fy_cuda_pool_trim(fy_native_context *native, size_t size)
{
    const fy_cuda_context *self = fy_cuda_context_of(native);
    if (!self->pool_stream)
        return;
    fy_cuda_guard();
    /* A pool keeps memory whose release the host has not seen complete. */
    FY_CUDA_UNDO(self, StreamSynchronize, self->pool_stream);
    for (int i = FY_CUDA_POOLS; i-- > 0;) {
        size_t other = size_of(self->pools[!i]);
        FY_CUDA_UNDO(self, MemPoolTrimTo, self->pools[i], size > other ? size - other : 0);
    }
    fy_cuda_unguard();
}

/* Peer access between two contexts does not extend to a pool. */
ferry_status fy_cuda_share_pool(fy_cuda_context *self, const fy_cuda_context *user)
{
    const CUmemAccessDesc access = {
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = user->id},
        .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    for (int i = 0; i < FY_CUDA_POOLS && self->pool_stream; i++)
        FERRY_TRY(FY_CUDA_CALL(self, MemPoolSetAccess, self->pools[i], &access, 1));
    return FERRY_OK;
}
