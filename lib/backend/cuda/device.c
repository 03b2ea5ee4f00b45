#include <string.h>

#include "backend/cuda/operations.h"
#include "base/arithmetic.h"

#define ATTRIBUTE(name) {#name, CU_DEVICE_ATTRIBUTE_##name},

static const struct {
    const char *name;
    CUdevice_attribute value;
} attributes[] = {
#include "cuda-attributes.inc"
};

ferry_status fy_cuda_describe(int device, fy_device_info *out)
{
    CUdevice handle = 0;
    CUuuid uuid;
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGet, &handle, device));
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGetName, out->name, sizeof out->name, handle));
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGetUuid, &uuid, handle));
    memcpy(out->uuid, uuid.bytes, sizeof out->uuid);
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGetAttribute, &out->major,
                            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle));
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGetAttribute, &out->minor,
                            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle));
    return FY_CUDA_PLAIN(DeviceTotalMem, &out->total_memory, handle);
}

ferry_status fy_cuda_attribute(int device, const char *name, int *out)
{
    size_t i = 0;
    while (i < FY_COUNT(attributes) && strcmp(attributes[i].name, name) != 0)
        i++;
    if (i == FY_COUNT(attributes))
        return FY_FAIL(FERRY_ATTRIBUTE_ERROR, "a device has no attribute '%s'", name);

    CUdevice handle = 0;
    int value = 0;
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGet, &handle, device));
    CUresult result = fy_cuda.DeviceGetAttribute(&value, attributes[i].value, handle);
    if (result == CUDA_ERROR_INVALID_VALUE)
        return FY_FAIL(FERRY_ATTRIBUTE_ERROR, "this driver has no attribute '%s'", name);
    FERRY_TRY(fy_cuda_check("cuDeviceGetAttribute", result));
    *out = value;
    return FERRY_OK;
}

ferry_status fy_cuda_can_access_peer(int device, int peer, bool *out)
{
    CUdevice handle = 0;
    CUdevice peer_handle = 0;
    int can = 0;
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGet, &handle, device));
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGet, &peer_handle, peer));
    FERRY_TRY(FY_CUDA_PLAIN(DeviceCanAccessPeer, &can, handle, peer_handle));
    *out = can;
    return FERRY_OK;
}
