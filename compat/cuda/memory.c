/* Allocation and registration, and what an address is. */
#include <stdio.h>

#include "compat/cuda/regions.h"
#include "compat/cuda/schedule.h"

CUresult memory_open(region *self, region_kind kind, size_t size, bool two_addresses)
{
    self->kind = kind;
    self->size = size;
    self->context = current_context();
    self->device = self->context->device;
    return region_open(self, two_addresses);
}

/* It stalls, as the real driver does. A strict one yet does not protect work that is queued. */
CUresult memory_give_back(CUdeviceptr address, region_kind kind, region_kind other_kind)
{
    region self;
    bool known = region_find(address, 1, &self, &(CUdeviceptr){0});
    if (known && self.kind != kind && self.kind != other_kind)
        return misuse(CUDA_ERROR_INVALID_VALUE, "memory was given back with the wrong call");
    if (known && !flavour.strict)
        drain(self.context);
    if (!region_withdraw(address, &self))
        return misuse(CUDA_ERROR_INVALID_VALUE, "memory was given back that does not start there");
    CUcontext context = flavour.strict ? current_context() : self.context;
    drain(context);
    region_close(&self);
    return fatal_fault(context);
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    ENTER(IN_CONTEXT);
    REQUIRE(free_bytes && total_bytes);
    *total_bytes = driver.memory;
    *free_bytes = driver.memory - device_bytes_in_use(current_context()->device);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *out, size_t size)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out);
    region self = {0};
    TRY(memory_open(&self, ALLOCATED, size, true));
    *out = self.address;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr *out, size_t size, unsigned flags)
{
    ENTER(IN_CONTEXT);
    if (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST)
        return CUDA_ERROR_INVALID_VALUE;
    REQUIRE(out);
    region self = {0};
    TRY(memory_open(&self, MANAGED, size, false));
    *out = self.address;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
    ENTER(RELEASING);
    region self;
    if (!flavour.strict && address == 0)
        return CUDA_SUCCESS;
    if (!flavour.strict && region_bytes(address, 1, &self) && self.pool)
        return pool_give_back(address);
    return memory_give_back(address, ALLOCATED, MANAGED);
}

CUresult cuMemHostAlloc(void **out, size_t size, unsigned flags)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out);
    region self = {0};
    TRY(memory_open(&self, PINNED, size, flags & CU_MEMHOSTALLOC_WRITECOMBINED));
    *out = self.bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void **out, size_t size)
{
    return cuMemHostAlloc(out, size, 0);
}

CUresult cuMemFreeHost(void *pointer)
{
    ENTER(RELEASING);
    return memory_give_back((uintptr_t)pointer, PINNED, PINNED);
}

static bool pages_allow(uintptr_t start, size_t size, bool writing)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return true;
    uintptr_t covered = start;
    char *line = NULL;
    for (size_t capacity = 0; covered - start < size && getline(&line, &capacity, maps) > 0;) {
        char *rest = NULL;
        uintptr_t low = strtoull(line, &rest, 16);
        uintptr_t high = strtoull(rest + 1, &rest, 16);
        if (low <= covered && covered < high && rest[1] == 'r' && (rest[2] == 'w' || !writing))
            covered = high;
    }
    free(line);
    fclose(maps);
    return covered - start >= size;
}

CUresult cuMemHostRegister(void *pointer, size_t size, unsigned flags)
{
    ENTER(IN_CONTEXT);
    region self = {.bytes = pointer, .read_only = flags & CU_MEMHOSTREGISTER_READ_ONLY};
    if (size == 0 || !pages_allow((uintptr_t)pointer, size, !self.read_only))
        return CUDA_ERROR_INVALID_VALUE;
    region known;
    if (region_find((uintptr_t)pointer, size, &known, &(CUdeviceptr){0}))
        return known.kind == REGISTERED ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                        : CUDA_ERROR_INVALID_VALUE;
    return memory_open(&self, REGISTERED, size, false);
}

CUresult cuMemHostUnregister(void *pointer)
{
    ENTER(RELEASING);
    return memory_give_back((uintptr_t)pointer, REGISTERED, REGISTERED);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *out, void *pointer, unsigned flags)
{
    ENTER(IN_CONTEXT);
    region self;
    const unsigned char *bytes = region_bytes((uintptr_t)pointer, 1, &self);
    if (!out || flags != 0 || !bytes || self.kind < PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    *out = self.address + (size_t)(bytes - self.bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    ENTER(IN_CONTEXT);
    region self;
    if (!region_find(address, 1, &self, base ? base : &(CUdeviceptr){0}))
        return CUDA_ERROR_NOT_FOUND;
    if (size)
        *size = self.size;
    return CUDA_SUCCESS;
}

/* `self` is zeroed for an unknown pointer. */
static CUresult describe(const region *self, size_t offset, CUpointer_attribute which, void *out)
{
    REQUIRE(out);
    unsigned type = self->kind >= PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    switch (which) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)out = self->context;
        break;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        *(CUmemoryPool *)out = self->pool;
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)out = self->size > 0 ? type : 0;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)out = self->kind == MANAGED;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)out = self->size > 0 ? self->device : CU_DEVICE_INVALID;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)out = self->address;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)out = self->size;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(CUdeviceptr *)out = self->address + offset;
        break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(void **)out = is_host_visible(self) ? self->bytes + offset : NULL;
        break;
    default:
        return unsupported("that attribute of a pointer");
    }
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *out, CUpointer_attribute which, CUdeviceptr address)
{
    ENTER(PLAIN);
    region self;
    CUdeviceptr start = 0;
    REQUIRE(region_find(address, 1, &self, &start));
    return describe(&self, address - start, which, out);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    ENTER(PLAIN);
    REQUIRE(attributes && values);
    region self = {0};
    CUdeviceptr start = address;
    (void)region_find(address, 1, &self, &start);
    for (unsigned i = 0; i < count; i++)
        TRY(describe(&self, address - start, attributes[i], values[i]));
    return CUDA_SUCCESS;
}
