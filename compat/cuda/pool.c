/* Stream-ordered pools. An allocation can be used only once its stream has reached it, and until
 * its stream has reached its release. */
#include "compat/cuda/regions.h"
#include "compat/cuda/schedule.h"

#define STEP (32 * FY_MIB) /* in which a pool grows and shrinks, as an H100's does */

static CUresult reserve(CUmemoryPool self, size_t size)
{
    size = fy_round_up(size, STEP);
    if (size > self->reserved &&
        size - self->reserved > DEVICE_MEMORY - device_bytes_in_use(self->device))
        return CUDA_ERROR_OUT_OF_MEMORY;
    device_bytes_add(self->device, size - self->reserved);
    self->reserved = size;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolCreate(CUmemoryPool *out, const CUmemPoolProps *properties)
{
    ENTER(IN_CONTEXT);
    if (!driver.pools)
        return CUDA_ERROR_NOT_SUPPORTED;
    *out = allocate(sizeof **out);
    (*out)->device = properties->location.id;
    driver.live_objects++;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool self)
{
    ENTER(RELEASING);
    if (self->used > 0 && current_context()->fault == CUDA_SUCCESS)
        misuse("a pool was destroyed with memory in use");
    while (self->releases > 0)
        (void)drain(current_context());
    (void)reserve(self, 0);
    free(self);
    driver.live_objects--;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool self, CUmemPool_attribute attribute, void *value)
{
    ENTER(PLAIN);
    (void)self;
    bool keeps_all =
        attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD && *(cuuint64_t *)value == UINT64_MAX;
    bool never_waits =
        attribute == CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES && *(int *)value == 0;
    if (!keeps_all && !never_waits)
        misuse("that setting of a pool is not here");
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool self, CUmemPool_attribute attribute, void *value)
{
    ENTER(SWITCHING);
    if (attribute != CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)
        misuse("that attribute of a pool is not here");
    *(cuuint64_t *)value = self->reserved;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAccess(CUmemoryPool self, const CUmemAccessDesc *access, size_t count)
{
    ENTER(IN_CONTEXT);
    if (!driver.peers)
        return CUDA_ERROR_INVALID_DEVICE;
    for (size_t i = 0; i < count; i++)
        self->users |= 1U << access[i].location.id;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool self, size_t size)
{
    ENTER(RELEASING);
    return reserve(self, FY_MAX(self->used, FY_MIN(size, self->reserved)));
}

static CUresult run_allocation(void *payload, CUresult fault)
{
    region_make_usable(*(CUdeviceptr *)payload);
    return fault;
}

static CUresult run_release(void *payload, CUresult fault)
{
    region self = region_withdraw(*(CUdeviceptr *)payload);
    if (!self.usable && fault == CUDA_SUCCESS)
        misuse("pooled memory was released before its allocation");
    region_close(&self);
    return fault;
}

/* With nothing ahead, it takes effect at once. */
static void queue_step(CUstream stream, task_body *body, CUdeviceptr address, _Atomic int *counter)
{
    CUdeviceptr *payload = allocate(sizeof *payload);
    *payload = address;
    if (!stream->blocking && !stream->last) {
        (void)body(payload, stream->context->fault);
        free(payload);
    } else {
        task_count(task_queue(stream, body, payload, NULL), counter);
    }
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream handle)
{
    ENTER(IN_CONTEXT);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    TRY(reserve(pool, FY_MAX(pool->reserved, pool->used + size)));
    region self = {.kind = POOLED, .device = pool->device, .size = size, .pool = pool};
    TRY(region_open(&self, true));
    pool->used += size;
    *out = self.address;
    queue_step(stream, run_allocation, self.address, NULL);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle)
{
    ENTER(RELEASING);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    region self;
    if (!region_bytes(address, 1, &self) || self.kind != POOLED)
        misuse("memory was given back with the wrong call");
    self.pool->used -= self.size;
    queue_step(stream, run_release, address, &self.pool->releases);
    return CUDA_SUCCESS;
}
