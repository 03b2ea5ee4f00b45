/* cuGetProcAddress. The versions here are the driver's, not a copy of those that ferry asks for. */
#include <limits.h>
#include <stdio.h>

#include "compat/cuda/driver.h"
#include "compat/cuda/unlisted.h"

/* The form that the stand-in has is the one from version `first`, until `replaced`. */
#define UNTIL(name, first, replaced)                       \
    {                                                      \
#name, (void (*)(void))(name), (first), (replaced) \
    }
#define SINCE(name, first)                              \
    {                                                   \
#name, (void (*)(void))(name), (first), INT_MAX \
    }

static const struct {
    const char *name;
    void (*function)(void);
    int first, replaced;
} symbols[] = {
    SINCE(cuCtxEnablePeerAccess, 4000),
    SINCE(cuCtxGetCurrent, 4000),
    UNTIL(cuCtxGetDevice, 2000, 13000),
    SINCE(cuCtxPopCurrent, 4000),
    SINCE(cuCtxPushCurrent, 4000),
    UNTIL(cuCtxSynchronize, 2000, 13000),
    SINCE(cuDeviceCanAccessPeer, 4000),
    SINCE(cuDeviceGet, 2000),
    SINCE(cuDeviceGetAttribute, 2000),
    SINCE(cuDeviceGetCount, 2000),
    SINCE(cuDeviceGetName, 2000),
    SINCE(cuDeviceGetUuid, 11040),
    SINCE(cuDevicePrimaryCtxGetState, 7000),
    SINCE(cuDevicePrimaryCtxRelease, 11000),
    SINCE(cuDevicePrimaryCtxRetain, 7000),
    SINCE(cuDeviceTotalMem, 3020),
    SINCE(cuEventCreate, 2000),
    SINCE(cuEventDestroy, 4000),
    UNTIL(cuEventElapsedTime, 2000, 12080),
    SINCE(cuEventQuery, 2000),
    SINCE(cuEventRecord, 2000),
    SINCE(cuEventSynchronize, 2000),
    SINCE(cuFuncGetAttribute, 2020),
    SINCE(cuFuncGetName, 12030),
    SINCE(cuFuncGetParamInfo, 12040),
    SINCE(cuFuncSetAttribute, 9000),
    SINCE(cuFuncSetCacheConfig, 3000),
    SINCE(cuGetErrorName, 6000),
    SINCE(cuGetErrorString, 6000),
    SINCE(cuGraphAddHostNode, 10000),
    SINCE(cuGraphAddKernelNode, 12000),
    SINCE(cuGraphAddMemcpyNode, 10000),
    SINCE(cuGraphAddMemsetNode, 10000),
    SINCE(cuGraphCreate, 10000),
    SINCE(cuGraphDestroy, 10000),
    SINCE(cuGraphExecDestroy, 10000),
    SINCE(cuGraphExecKernelNodeSetParams, 12000),
    SINCE(cuGraphInstantiateWithFlags, 11040),
    SINCE(cuGraphKernelNodeSetAttribute, 11000),
    SINCE(cuGraphLaunch, 10000),
    SINCE(cuIpcCloseMemHandle, 4010),
    SINCE(cuIpcGetMemHandle, 4010),
    SINCE(cuIpcOpenMemHandle, 11000),
    SINCE(cuLaunchKernel, 4000),
    SINCE(cuLaunchKernelEx, 11060),
    SINCE(cuLinkAddData, 6050),
    SINCE(cuLinkComplete, 5050),
    SINCE(cuLinkCreate, 6050),
    SINCE(cuLinkDestroy, 5050),
    SINCE(cuMemAlloc, 3020),
    SINCE(cuMemAllocFromPoolAsync, 11020),
    SINCE(cuMemAllocManaged, 6000),
    SINCE(cuMemFree, 3020),
    SINCE(cuMemFreeAsync, 11020),
    SINCE(cuMemFreeHost, 2000),
    SINCE(cuMemGetAddressRange, 3020),
    SINCE(cuMemGetInfo, 3020),
    SINCE(cuMemHostAlloc, 2020),
    SINCE(cuMemHostGetDevicePointer, 3020),
    SINCE(cuMemHostRegister, 6050),
    SINCE(cuMemHostUnregister, 4000),
    SINCE(cuMemPoolCreate, 11020),
    SINCE(cuMemPoolDestroy, 11020),
    SINCE(cuMemPoolGetAttribute, 11020),
    SINCE(cuMemPoolSetAccess, 11020),
    SINCE(cuMemPoolSetAttribute, 11020),
    SINCE(cuMemPoolTrimTo, 11020),
    SINCE(cuMemcpyDtoDAsync, 3020),
    SINCE(cuMemcpyDtoHAsync, 3020),
    SINCE(cuMemcpyHtoDAsync, 3020),
    SINCE(cuMemcpyPeerAsync, 4000),
    SINCE(cuMemsetD8Async, 3020),
    SINCE(cuModuleEnumerateFunctions, 12040),
    SINCE(cuModuleGetFunction, 2000),
    SINCE(cuModuleGetFunctionCount, 12040),
    SINCE(cuModuleGetGlobal, 3020),
    SINCE(cuModuleLoadDataEx, 2010),
    SINCE(cuModuleUnload, 2000),
    SINCE(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050),
    SINCE(cuPointerGetAttributes, 7000),
    SINCE(cuProfilerStart, 4000),
    SINCE(cuProfilerStop, 4000),
    SINCE(cuStreamAddCallback, 5000),
    SINCE(cuStreamBeginCapture, 10010),
    SINCE(cuStreamCreate, 2000),
    SINCE(cuStreamDestroy, 4000),
    SINCE(cuStreamEndCapture, 10000),
    UNTIL(cuStreamGetCtx, 9020, 12050),
    SINCE(cuStreamIsCapturing, 10000),
    SINCE(cuStreamQuery, 2000),
    SINCE(cuStreamSynchronize, 2000),
    SINCE(cuStreamWaitEvent, 3020),
    SINCE(cuThreadExchangeStreamCaptureMode, 10010),
};

static bool is_withheld(const char *name)
{
    char entry[128];
    snprintf(entry, sizeof entry, "%s,", name);
    const char *missing = getenv("STANDIN_MISSING");
    return missing && strstr(missing, entry);
}

CUresult cuGetProcAddress(const char *name, void **out, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status)
{
    ENTER(PLAIN);
    if (version > driver.version)
        return CUDA_ERROR_INVALID_VALUE;
    if (flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        misuse("only the forms with the legacy default stream are here");
    *out = NULL;
    for (size_t i = 0; i < FY_COUNT(symbols); i++) {
        if (strcmp(symbols[i].name, name) != 0 || is_withheld(name))
            continue;
        if (version < symbols[i].first || version >= symbols[i].replaced)
            misuse("that version of the function has other parameters");
        *out = (void *)symbols[i].function;
    }
    if (status)
        *status = *out ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

/* NVRTC finds the loaded driver by its soname, and calls this without looking whether it is there.
 */
CUresult cuGetExportTable(const void **out, const CUuuid *id)
{
    (void)id;
    *out = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}
