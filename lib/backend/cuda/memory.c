#include <string.h>

#include "backend/cuda/operations.h"
#include "base/arithmetic.h"

_Static_assert(sizeof(CUipcMemHandle) == FY_IPC_KEY_SIZE, "a key is the driver's handle");

static ferry_status allocate_device(fy_cuda_context *native, fy_range *range)
{
    CUdeviceptr address = 0;
    FERRY_TRY(FY_CUDA_CALL(native, MemAlloc, &address, range->size));
    range->address = address;
    return FERRY_OK;
}

static ferry_status allocate_managed(fy_cuda_context *native, fy_range *range)
{
    CUdeviceptr address = 0;
    unsigned flags = range->flags & FERRY_ATTACH_HOST ? CU_MEM_ATTACH_HOST : CU_MEM_ATTACH_GLOBAL;
    FERRY_TRY(FY_CUDA_CALL(native, MemAllocManaged, &address, range->size, flags));
    range->address = address;
    range->host = (char *)(uintptr_t)address;
    return FERRY_OK;
}

/* The device's address of page-locked memory can differ from the host's. */
static ferry_status map_host(fy_cuda_context *native, fy_range *range)
{
    CUdeviceptr address = 0;
    ferry_status status = FY_CUDA_CALL(native, MemHostGetDevicePointer, &address, range->host, 0);
    if (status != FERRY_OK)
        fy_cuda_relinquish((fy_native_context *)native, range);
    range->address = address;
    return status;
}

static ferry_status allocate_pinned(fy_cuda_context *native, fy_range *range)
{
    void *host = NULL;
    unsigned flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
    if (range->flags & FERRY_HOST_WRITE_COMBINED)
        flags |= CU_MEMHOSTALLOC_WRITECOMBINED;
    FERRY_TRY(FY_CUDA_CALL(native, MemHostAlloc, &host, range->size, flags));
    range->host = host;
    return map_host(native, range);
}

static ferry_status register_host(fy_cuda_context *native, fy_range *range)
{
    unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
    if (range->flags & FERRY_HOST_READ_ONLY)
        flags |= CU_MEMHOSTREGISTER_READ_ONLY;
    FERRY_TRY(FY_CUDA_CALL(native, MemHostRegister, range->host, range->size, flags));
    return map_host(native, range);
}

ferry_status fy_cuda_acquire(fy_native_context *native, fy_range *range)
{
    fy_cuda_context *self = fy_cuda_context_of(native);
    switch (range->origin) {
    case FY_ORIGIN_DEVICE:
        return allocate_device(self, range);
    case FY_ORIGIN_POOLED:
        return fy_cuda_acquire_pooled(self, range);
    case FY_ORIGIN_PINNED:
        return allocate_pinned(self, range);
    case FY_ORIGIN_MANAGED:
        return allocate_managed(self, range);
    case FY_ORIGIN_REGISTERED:
        return register_host(self, range);
    case FY_ORIGIN_FOREIGN:
    case FY_ORIGIN_IMPORTED:
        break;
    }
    return FERRY_OK;
}

void fy_cuda_relinquish(fy_native_context *native, const fy_range *range)
{
    const fy_cuda_context *self = fy_cuda_context_of(native);
    switch (range->origin) {
    case FY_ORIGIN_DEVICE:
    case FY_ORIGIN_MANAGED:
        FY_CUDA_UNDO(self, MemFree, range->address);
        break;
    case FY_ORIGIN_POOLED:
        FY_CUDA_UNDO(self, MemFreeAsync, range->address, self->pool_stream);
        break;
    case FY_ORIGIN_PINNED:
        FY_CUDA_UNDO(self, MemFreeHost, range->host);
        break;
    case FY_ORIGIN_REGISTERED:
        FY_CUDA_UNDO(self, MemHostUnregister, range->host);
        break;
    case FY_ORIGIN_IMPORTED:
        FY_CUDA_UNDO(self, IpcCloseMemHandle, range->address);
        break;
    case FY_ORIGIN_FOREIGN:
        break;
    }
}

/* This is all that pageable memory needs, and it takes a fifth of the time of the full question. It
 * needs no context, harms no capture and never sleeps, so it does without fy_cuda_enter(). */
static bool is_unknown(CUdeviceptr address)
{
    unsigned type = 0;
    CUpointer_attribute name = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    return fy_cuda.PointerGetAttributes(1, &name, &(void *){&type}, address) == CUDA_SUCCESS &&
           type == 0;
}

/* Unlike its singular, cuPointerGetAttributes takes an unknown pointer, and leaves zeros. */
ferry_status fy_cuda_locate(fy_native_context *native, const void *pointer, fy_whereabouts *out)
{
    CUdeviceptr address = (uintptr_t)pointer;
    *out = (fy_whereabouts){.kind = FERRY_MEMORY_PAGEABLE};
    if (is_unknown(address))
        return FERRY_OK;

    unsigned type = 0;
    unsigned managed = 0;
    int device = 0;
    CUdeviceptr start = 0;
    CUdeviceptr on_device = 0;
    size_t size = 0;
    void *host = NULL;
    CUpointer_attribute names[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        CU_POINTER_ATTRIBUTE_HOST_POINTER};
    void *values[] = {&type, &managed, &device, &start, &on_device, &size, (void *)&host};
    FERRY_TRY(FY_CUDA_CALL(fy_cuda_context_of(native), PointerGetAttributes, FY_COUNT(names), names,
                           values, address));
    if (type == 0)
        return FERRY_OK;
    /* Where host memory has two addresses, the range may be given by the other one. */
    if (address - start >= size)
        start += address - (on_device - start < size ? on_device : (uintptr_t)host);
    *out = (fy_whereabouts){
        .kind = FERRY_MEMORY_DEVICE, .device = device, .start = start, .size = size};
    if (managed || type == CU_MEMORYTYPE_HOST) {
        out->kind = managed ? FERRY_MEMORY_MANAGED : FERRY_MEMORY_MAPPED;
        out->host = host;
    }
    return FERRY_OK;
}

ferry_status fy_cuda_export_range(fy_native_context *native, fy_address address, unsigned char *key,
                                  size_t *offset)
{
    fy_cuda_context *self = fy_cuda_context_of(native);
    CUdeviceptr base = 0;
    size_t size = 0;
    CUipcMemHandle handle;
    FERRY_TRY(FY_CUDA_CALL(self, MemGetAddressRange, &base, &size, address));
    FERRY_TRY(FY_CUDA_CALL(self, IpcGetMemHandle, &handle, base));
    memcpy(key, &handle, sizeof handle);
    *offset = address - base;
    return FERRY_OK;
}

ferry_status fy_cuda_import_range(fy_native_context *native, const unsigned char *key,
                                  fy_range *out)
{
    fy_cuda_context *self = fy_cuda_context_of(native);
    CUipcMemHandle handle;
    CUdeviceptr address = 0;
    memcpy(&handle, key, sizeof handle);
    FERRY_TRY(
        FY_CUDA_CALL(self, IpcOpenMemHandle, &address, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));

    fy_range range = {.origin = FY_ORIGIN_IMPORTED, .address = address};
    CUdeviceptr base = 0;
    ferry_status status = FY_CUDA_CALL(self, MemGetAddressRange, &base, &range.size, address);
    if (status != FERRY_OK) {
        fy_cuda_relinquish(native, &range);
        return status;
    }
    range.size -= address - base;
    *out = range;
    return FERRY_OK;
}
