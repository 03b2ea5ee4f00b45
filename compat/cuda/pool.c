/* Stream-ordered pools. An allocation can be used only once its stream has reached it, and until
 * its stream has reached its release. */
#include "compat/cuda/regions.h"
#include "compat/cuda/schedule.h"

#define STEP (32 * FY_MIB) /* in which a pool grows and shrinks, as an H100's does */

static CUresult reserve(CUmemoryPool self, size_t size)
{
    size = fy_round_up(size, STEP);
    if (size > self->reserved &&
        size - self->reserved > driver.memory - device_bytes_in_use(self->device))
        return CUDA_ERROR_OUT_OF_MEMORY;
    device_bytes_add(self->device, size - self->reserved);
    self->reserved = size;
    self->most_reserved = FY_MAX(self->most_reserved, size);
    return CUDA_SUCCESS;
}

static CUresult pool_new(region_kind kind, CUdevice device, CUmemoryPool *out)
{
    TRY(check_device(device));
    if (!attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
        return CUDA_ERROR_NOT_SUPPORTED;
    *out = handle_new(POOL, sizeof **out);
    REQUIRE_MEMORY(*out);
    (*out)->kind = kind;
    (*out)->device = device;
    return CUDA_SUCCESS;
}

static CUresult default_pool(region_kind kind, CUdevice device, CUmemoryPool *out)
{
    static CUmemoryPool defaults[MAX_DEVICES][PINNED + 1];
    REQUIRE(out);
    TRY(check_device(device));
    if (!defaults[device][kind])
        TRY(pool_new(kind, device, &defaults[device][kind]));
    *out = defaults[device][kind];
    (*out)->is_default = true;
    return CUDA_SUCCESS;
}

/* The one other type is that of managed memory, which older toolkits lack. */
static region_kind kind_at(const CUmemLocation *location, CUmemAllocationType type)
{
    if (type != CU_MEM_ALLOCATION_TYPE_PINNED)
        return MANAGED;
    return location->type == CU_MEM_LOCATION_TYPE_DEVICE ? POOLED : PINNED;
}

static CUdevice device_at(const CUmemLocation *location)
{
    return location->type == CU_MEM_LOCATION_TYPE_DEVICE ? location->id : 0;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *out, CUdevice device)
{
    ENTER(PLAIN);
    return default_pool(POOLED, device, out);
}

CUresult cuMemGetDefaultMemPool(CUmemoryPool *out, CUmemLocation *location,
                                CUmemAllocationType type)
{
    ENTER(PLAIN);
    REQUIRE(location && type != CU_MEM_ALLOCATION_TYPE_INVALID);
    return default_pool(kind_at(location, type), device_at(location), out);
}

/* No call here makes another pool the current one. */
CUresult cuDeviceGetMemPool(CUmemoryPool *out, CUdevice device)
{
    return cuDeviceGetDefaultMemPool(out, device);
}

CUresult cuMemGetMemPool(CUmemoryPool *out, CUmemLocation *location, CUmemAllocationType type)
{
    return cuMemGetDefaultMemPool(out, location, type);
}

CUresult cuMemPoolCreate(CUmemoryPool *out, const CUmemPoolProps *properties)
{
    ENTER(ON_OBJECT);
    REQUIRE(out && properties && properties->allocType != CU_MEM_ALLOCATION_TYPE_INVALID);
    const CUmemLocation *location = &properties->location;
    TRY(pool_new(kind_at(location, properties->allocType), device_at(location), out));
    driver.live_objects++;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool)
{
    ENTER(RELEASING);
    REQUIRE_HANDLE(pool, POOL);
    REQUIRE(!pool->is_default);
    if (pool->used > 0 && flavour.strict && fatal_fault(current_context()) == CUDA_SUCCESS)
        return misuse(CUDA_ERROR_INVALID_VALUE, "a pool was destroyed with memory in use");
    handle_forget(pool);
    while (pool->releases > 0)
        drain(pool->context);
    driver.live_objects--;
    /* Memory that is still in use refers to it, and may be freed later. */
    if (pool->used > 0 && !flavour.strict)
        return CUDA_SUCCESS;
    (void)reserve(pool, 0);
    free(pool);
    return CUDA_SUCCESS;
}

/* A pool keeps what it has reserved until it is trimmed, and never makes one stream wait for
 * another. A strict driver has no other settings, and to any other they are hints. */
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void *value)
{
    ENTER(PLAIN);
    REQUIRE_HANDLE(pool, POOL);
    REQUIRE(value);
    if (which == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        pool->threshold = *(cuuint64_t *)value;
    bool keeps_all = which == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD && pool->threshold == UINT64_MAX;
    bool never_waits =
        which == CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES && *(int *)value == 0;
    return keeps_all || never_waits || !flavour.strict ? CUDA_SUCCESS
                                                       : unsupported("that setting of a pool");
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void *value)
{
    ENTER(SWITCHING);
    REQUIRE_HANDLE(pool, POOL);
    REQUIRE(value);
    if (which == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)
        *(cuuint64_t *)value = pool->reserved;
    else if (which == CU_MEMPOOL_ATTR_USED_MEM_CURRENT)
        *(cuuint64_t *)value = pool->used;
    else if (which == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH)
        *(cuuint64_t *)value = pool->most_reserved;
    else if (which == CU_MEMPOOL_ATTR_USED_MEM_HIGH)
        *(cuuint64_t *)value = pool->most_used;
    else if (which == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        *(cuuint64_t *)value = pool->threshold;
    else
        return unsupported("that attribute of a pool");
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags *out, CUmemoryPool pool, CUmemLocation *location)
{
    ENTER(PLAIN);
    REQUIRE_HANDLE(pool, POOL);
    REQUIRE(out && location);
    TRY(check_device(location->id));
    bool allowed =
        pool->kind != POOLED || location->id == pool->device || pool->users & 1U << location->id;
    *out = allowed ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *access, size_t count)
{
    ENTER(ON_OBJECT);
    REQUIRE_HANDLE(pool, POOL);
    REQUIRE(access);
    if (!driver.peers)
        return CUDA_ERROR_INVALID_DEVICE;
    for (size_t i = 0; i < count; i++) {
        TRY(check_device(access[i].location.id));
        if (access[i].flags == CU_MEM_ACCESS_FLAGS_PROT_NONE)
            pool->users &= ~(1U << access[i].location.id);
        else
            pool->users |= 1U << access[i].location.id;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t size)
{
    ENTER(RELEASING);
    REQUIRE_HANDLE(pool, POOL);
    return reserve(pool, FY_MAX(pool->used, FY_MIN(size, pool->reserved)));
}

static CUresult run_allocation(void *payload, CUresult fault)
{
    region_make_usable(*(CUdeviceptr *)payload);
    return fault;
}

static CUresult run_release(void *payload, CUresult fault)
{
    region self;
    if (!region_withdraw(*(CUdeviceptr *)payload, &self))
        return misuse(CUDA_ERROR_ILLEGAL_ADDRESS, "pooled memory was released twice");
    region_close(&self);
    if (!self.usable && fault == CUDA_SUCCESS)
        return misuse(CUDA_ERROR_ILLEGAL_ADDRESS,
                      "pooled memory was released before its allocation");
    return fault;
}

/* With nothing ahead, it takes effect at once. */
static CUresult queue_step(CUstream stream, task_body *body, CUdeviceptr address,
                           _Atomic int *counter)
{
    if (!stream->blocking && !stream->last) {
        (void)body(&address, fatal_fault(stream->context));
        return CUDA_SUCCESS;
    }
    CUdeviceptr *payload = malloc(sizeof *payload);
    REQUIRE_MEMORY(payload);
    *payload = address;
    return task_queue(stream, (work){.body = body, .payload = payload, .counter = counter}, NULL);
}

static CUresult allocate(CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream)
{
    REQUIRE(out);
    if (size == 0 && !flavour.strict) {
        *out = 0;
        return CUDA_SUCCESS;
    }
    if (size > driver.memory)
        return CUDA_ERROR_OUT_OF_MEMORY;
    TRY(reserve(pool, FY_MAX(pool->reserved, pool->used + size)));
    region self = {.kind = pool->kind,
                   .device = pool->device,
                   .context = stream->context,
                   .size = size,
                   .pool = pool};
    TRY(region_open(&self, pool->kind == POOLED));
    CUresult result = queue_step(stream, run_allocation, self.address, NULL);
    if (result == CUDA_SUCCESS) {
        pool->used += size;
        pool->most_used = FY_MAX(pool->most_used, pool->used);
        *out = self.address;
    } else if (region_withdraw(self.address, &self)) {
        region_close(&self);
    }
    return result;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream handle)
{
    ENTER(ON_OBJECT);
    REQUIRE_HANDLE(pool, POOL);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    return allocate(out, size, pool, stream);
}

CUresult cuMemAllocAsync(CUdeviceptr *out, size_t size, CUstream handle)
{
    ENTER(ON_OBJECT);
    CUstream stream = NULL;
    CUmemoryPool pool = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    TRY(default_pool(POOLED, stream->context->device, &pool));
    return allocate(out, size, pool, stream);
}

CUresult pool_give_back(CUdeviceptr address)
{
    region self;
    REQUIRE(region_bytes(address, 1, &self));
    TRY(memory_give_back(address, self.kind, self.kind));
    self.pool->used -= self.size;
    return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle)
{
    ENTER(RELEASING);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    region self;
    if (!region_bytes(address, 1, &self) || !self.pool || self.address != address) {
        if (flavour.strict)
            return misuse(CUDA_ERROR_INVALID_VALUE, "memory was given back with the wrong call");
        return address ? memory_give_back(address, ALLOCATED, MANAGED) : CUDA_SUCCESS;
    }
    TRY(queue_step(stream, run_release, address, &self.pool->releases));
    self.pool->context = stream->context;
    self.pool->used -= self.size;
    return CUDA_SUCCESS;
}
