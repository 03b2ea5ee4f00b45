/* cuGetProcAddress. The versions here are the driver's, not a copy of those that ferry asks for. */
#include <stdatomic.h>

#include "compat/cuda/driver.h"

/* A function has this form from version `first`, until that of its next row. A version before its
 * first row gets that row: programs ask for such, and only 32-bit ones would see a difference. */
#define SINCE(name, first)                    \
    {                                         \
#name, (entry_point *)(name), (first) \
    }
#define FORM(name, suffix, first)                   \
    {                                               \
#name, (entry_point *)name##suffix, (first) \
    }

static const struct {
    const char *name;
    entry_point *function;
    int first;
} symbols[] = {
    FORM(cuCtxCreate, _v2, 3020),
    {"cuCtxCreate", NULL, 11040},
    FORM(cuCtxCreate, _v4, 12050),
    SINCE(cuCtxDestroy, 4000),
    SINCE(cuCtxEnablePeerAccess, 4000),
    SINCE(cuCtxGetCurrent, 4000),
    SINCE(cuCtxGetDevice, 2000),
    FORM(cuCtxGetDevice, _v2, 13000),
    SINCE(cuCtxGetFlags, 7000),
    SINCE(cuCtxGetStreamPriorityRange, 5050),
    SINCE(cuCtxPopCurrent, 4000),
    SINCE(cuCtxPushCurrent, 4000),
    SINCE(cuCtxSetCurrent, 4000),
    SINCE(cuCtxSynchronize, 2000),
    FORM(cuCtxSynchronize, _v2, 13000),
    SINCE(cuDeviceCanAccessPeer, 4000),
    SINCE(cuDeviceGet, 2000),
    SINCE(cuDeviceGetAttribute, 2000),
    SINCE(cuDeviceGetCount, 2000),
    SINCE(cuDeviceGetDefaultMemPool, 11020),
    SINCE(cuDeviceGetMemPool, 11020),
    SINCE(cuDeviceGetName, 2000),
    SINCE(cuDeviceGetPCIBusId, 4010),
    SINCE(cuDeviceGetUuid, 11040),
    SINCE(cuDevicePrimaryCtxGetState, 7000),
    SINCE(cuDevicePrimaryCtxRelease, 11000),
    SINCE(cuDevicePrimaryCtxReset, 11000),
    SINCE(cuDevicePrimaryCtxRetain, 7000),
    SINCE(cuDevicePrimaryCtxSetFlags, 11000),
    SINCE(cuDeviceTotalMem, 3020),
    SINCE(cuDriverGetVersion, 2020),
    SINCE(cuEventCreate, 2000),
    SINCE(cuEventDestroy, 4000),
    SINCE(cuEventElapsedTime, 2000),
    SINCE(cuEventQuery, 2000),
    SINCE(cuEventRecord, 2000),
    SINCE(cuEventSynchronize, 2000),
    SINCE(cuFuncGetAttribute, 2020),
    SINCE(cuFuncGetModule, 11000),
    SINCE(cuFuncGetName, 12030),
    SINCE(cuFuncGetParamInfo, 12040),
    SINCE(cuFuncSetAttribute, 9000),
    SINCE(cuFuncSetCacheConfig, 3000),
    SINCE(cuGetErrorName, 6000),
    SINCE(cuGetErrorString, 6000),
    SINCE(cuGetExportTable, 3000),
    {"cuGetProcAddress", NULL, 11030},
    SINCE(cuGetProcAddress, 12000),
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
    SINCE(cuInit, 2000),
    SINCE(cuIpcCloseMemHandle, 4010),
    SINCE(cuIpcGetMemHandle, 4010),
    SINCE(cuIpcOpenMemHandle, 11000),
    SINCE(cuKernelGetAttribute, 12000),
    SINCE(cuKernelGetFunction, 12000),
    SINCE(cuKernelGetLibrary, 12050),
    SINCE(cuKernelGetName, 12030),
    SINCE(cuKernelGetParamInfo, 12040),
    SINCE(cuKernelSetAttribute, 12000),
    SINCE(cuKernelSetCacheConfig, 12000),
    SINCE(cuLaunchCooperativeKernel, 9000),
    SINCE(cuLaunchHostFunc, 10000),
    SINCE(cuLaunchKernel, 4000),
    SINCE(cuLaunchKernelEx, 11060),
    SINCE(cuLibraryEnumerateKernels, 12040),
    SINCE(cuLibraryGetGlobal, 12000),
    SINCE(cuLibraryGetKernel, 12000),
    SINCE(cuLibraryGetKernelCount, 12040),
    SINCE(cuLibraryGetModule, 12000),
    SINCE(cuLibraryLoadData, 12000),
    SINCE(cuLibraryLoadFromFile, 12000),
    SINCE(cuLibraryUnload, 12000),
    SINCE(cuLinkAddData, 6050),
    SINCE(cuLinkAddFile, 6050),
    SINCE(cuLinkComplete, 5050),
    SINCE(cuLinkCreate, 6050),
    SINCE(cuLinkDestroy, 5050),
    SINCE(cuMemAlloc, 3020),
    SINCE(cuMemAllocAsync, 11020),
    SINCE(cuMemAllocFromPoolAsync, 11020),
    SINCE(cuMemAllocHost, 3020),
    SINCE(cuMemAllocManaged, 6000),
    SINCE(cuMemFree, 3020),
    SINCE(cuMemFreeAsync, 11020),
    SINCE(cuMemFreeHost, 2000),
    SINCE(cuMemGetAddressRange, 3020),
    SINCE(cuMemGetDefaultMemPool, 13000),
    SINCE(cuMemGetInfo, 3020),
    SINCE(cuMemGetMemPool, 13000),
    SINCE(cuMemHostAlloc, 2020),
    SINCE(cuMemHostGetDevicePointer, 3020),
    SINCE(cuMemHostRegister, 6050),
    SINCE(cuMemHostUnregister, 4000),
    SINCE(cuMemPoolCreate, 11020),
    SINCE(cuMemPoolDestroy, 11020),
    SINCE(cuMemPoolGetAccess, 11020),
    SINCE(cuMemPoolGetAttribute, 11020),
    SINCE(cuMemPoolSetAccess, 11020),
    SINCE(cuMemPoolSetAttribute, 11020),
    SINCE(cuMemPoolTrimTo, 11020),
    SINCE(cuMemcpy, 4000),
    SINCE(cuMemcpyAsync, 4000),
    SINCE(cuMemcpyDtoD, 3020),
    SINCE(cuMemcpyDtoDAsync, 3020),
    SINCE(cuMemcpyDtoH, 3020),
    SINCE(cuMemcpyDtoHAsync, 3020),
    SINCE(cuMemcpyHtoD, 3020),
    SINCE(cuMemcpyHtoDAsync, 3020),
    SINCE(cuMemcpyPeerAsync, 4000),
    SINCE(cuMemsetD16, 3020),
    SINCE(cuMemsetD16Async, 3020),
    SINCE(cuMemsetD32, 3020),
    SINCE(cuMemsetD32Async, 3020),
    SINCE(cuMemsetD8, 3020),
    SINCE(cuMemsetD8Async, 3020),
    SINCE(cuModuleEnumerateFunctions, 12040),
    SINCE(cuModuleGetFunction, 2000),
    SINCE(cuModuleGetFunctionCount, 12040),
    SINCE(cuModuleGetGlobal, 3020),
    SINCE(cuModuleLoad, 2000),
    SINCE(cuModuleLoadData, 2000),
    SINCE(cuModuleLoadDataEx, 2010),
    SINCE(cuModuleLoadFatBinary, 2000),
    SINCE(cuModuleUnload, 2000),
    SINCE(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050),
    SINCE(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 7000),
    SINCE(cuOccupancyMaxPotentialBlockSize, 6050),
    SINCE(cuOccupancyMaxPotentialBlockSizeWithFlags, 7000),
    SINCE(cuPointerGetAttribute, 4000),
    SINCE(cuPointerGetAttributes, 7000),
    SINCE(cuProfilerStart, 4000),
    SINCE(cuProfilerStop, 4000),
    SINCE(cuStreamAddCallback, 5000),
    {"cuStreamBeginCapture", NULL, 10000},
    SINCE(cuStreamBeginCapture, 10010),
    SINCE(cuStreamCreate, 2000),
    SINCE(cuStreamCreateWithPriority, 5050),
    SINCE(cuStreamDestroy, 4000),
    SINCE(cuStreamEndCapture, 10000),
    {"cuStreamGetCaptureInfo", NULL, 10010},
    FORM(cuStreamGetCaptureInfo, _v3, 12030),
    SINCE(cuStreamGetCtx, 9020),
    FORM(cuStreamGetCtx, _v2, 12050),
    SINCE(cuStreamGetDevice, 12080),
    SINCE(cuStreamGetFlags, 5050),
    SINCE(cuStreamGetId, 12000),
    SINCE(cuStreamGetPriority, 5050),
    SINCE(cuStreamIsCapturing, 10000),
    SINCE(cuStreamQuery, 2000),
    SINCE(cuStreamSynchronize, 2000),
    SINCE(cuStreamWaitEvent, 3020),
    SINCE(cuThreadExchangeStreamCaptureMode, 10010),
};

static CUresult check_strictly(const char *name, int version, cuuint64_t flags)
{
    TRY(call_enter("cuGetProcAddress", PLAIN));
    call_leave(&(CUresult){CUDA_SUCCESS});
    REQUIRE(version <= driver.version);
    if (flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        return unsupported("a form with a default stream for each thread");
    for (size_t i = 0; i < FY_COUNT(symbols); i++)
        if (strcmp(symbols[i].name, name) == 0)
            return version >= symbols[i].first ? CUDA_SUCCESS : unsupported("so old a form");
    return CUDA_SUCCESS;
}

/* Unless the driver is strict this works before cuInit and for any version. A caller that wants a
 * default stream for each thread gets the legacy one, which waits for all that the other would. */
CUresult cuGetProcAddress(const char *name, void **out, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status)
{
    REQUIRE(name && out);
    if (flavour.strict)
        TRY(check_strictly(name, version, flags));
    entry_point *found = NULL;
    bool known = false;
    for (size_t i = 0; i < FY_COUNT(symbols); i++)
        if (strcmp(symbols[i].name, name) == 0 && (version >= symbols[i].first || !known)) {
            found = symbols[i].function;
            known = true;
        }
    *out = (void *)flavour.offer(name, found);
    if (status)
        *status = *out ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

/*
 * The tables of NVIDIA's own libraries, whose contents are not published. NVRTC and nvJitLink ask
 * for theirs and do without. The CUDA runtime cannot, and gives its caller an error.
 */
CUresult cuGetExportTable(const void **out, const CUuuid *id)
{
    static const CUuuid runtime = {
        "\x6b\xd5\xfb\x6c\x5b\xf4\xe7\x4a\x89\x87\xd9\x39\x12\xfd\x9d\xf9"};
    static atomic_flag said = ATOMIC_FLAG_INIT;
    REQUIRE(out && id);
    if (memcmp(id, &runtime, sizeof runtime) == 0 && !atomic_flag_test_and_set(&said))
        say("this program uses the CUDA runtime, as CuPy, PyTorch, cuBLAS and nvcc's <<<>>> do. "
            "That needs a GPU: only the driver's interface runs on the CPU");
    *out = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}
