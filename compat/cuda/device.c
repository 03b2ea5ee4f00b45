/* Devices. */
#include <stdio.h>

#include "backend/cpu/operations.h"
#include "compat/cuda/driver.h"

/* A program that sizes its grids by the device then launches what its port does. */
void adopt_cpu_attributes(void)
{
    static const struct {
        const char *name;
        CUdevice_attribute which;
    } all[] = {
#define ATTRIBUTE(name) {#name, CU_DEVICE_ATTRIBUTE_##name},
#include "cuda-attributes.inc"
    };
    for (size_t i = 0; i < FY_COUNT(all); i++) {
        int value = 0;
        if (fy_cpu_attribute(0, all[i].name, &value) == FERRY_OK)
            driver.attributes[all[i].which] = value;
    }
    driver.attributes[CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = 1;
#if CUDA_VERSION >= 13000
    driver.attributes[CU_DEVICE_ATTRIBUTE_HOST_MEMORY_POOLS_SUPPORTED] = 1;
#endif
}

CUresult check_device(CUdevice device)
{
    return device >= 0 && device < driver.device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *out)
{
    ENTER(PLAIN);
    REQUIRE(out);
    *out = driver.device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *out, int ordinal)
{
    ENTER(PLAIN);
    REQUIRE(out);
    *out = ordinal;
    return check_device(ordinal);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    ENTER(PLAIN);
    REQUIRE(name && size > 0);
    snprintf(name, (size_t)size, "%s", driver.device_name);
    return check_device(device);
}

CUresult cuDeviceGetPCIBusId(char *text, int size, CUdevice device)
{
    ENTER(PLAIN);
    REQUIRE(text && size > 0);
    snprintf(text, (size_t)size, "0000:%02X:00.0", (unsigned)device);
    return check_device(device);
}

CUresult cuDeviceGetUuid(CUuuid *out, CUdevice device)
{
    ENTER(PLAIN);
    REQUIRE(out);
    *out = (CUuuid){"ferry-driver"};
    out->bytes[sizeof out->bytes - 1] = (char)device;
    return check_device(device);
}

CUresult cuDeviceTotalMem(size_t *out, CUdevice device)
{
    ENTER(PLAIN);
    REQUIRE(out);
    *out = driver.memory;
    return check_device(device);
}

CUresult cuDeviceGetAttribute(int *out, CUdevice_attribute which, CUdevice device)
{
    ENTER(PLAIN);
    REQUIRE(out && which >= 1 && which < CU_DEVICE_ATTRIBUTE_MAX);
    *out = which == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ? device : attribute(which);
    return check_device(device);
}

CUresult cuDeviceCanAccessPeer(int *out, CUdevice device, CUdevice peer)
{
    ENTER(PLAIN);
    REQUIRE(out);
    TRY(check_device(peer));
    *out = driver.peers && device != peer;
    return check_device(device);
}

CUresult cuProfilerStart(void)
{
    ENTER(IN_CONTEXT);
    return CUDA_SUCCESS;
}

CUresult cuProfilerStop(void)
{
    ENTER(IN_CONTEXT);
    return CUDA_SUCCESS;
}
