/*
 * Every entry point of the driver that ferry calls, with the CUDA version whose form of it is
 * meant. That number picks both the typedef and what cuGetProcAddress returns, so the two cannot
 * differ.
 */
#ifndef FY_CUDA_SYMBOLS_H
#define FY_CUDA_SYMBOLS_H

#define FY_CUDA_REQUIRED_SYMBOLS(X)                    \
    X(CtxEnablePeerAccess, 4000)                       \
    X(CtxGetCurrent, 4000)                             \
    X(CtxGetDevice, 2000)                              \
    X(CtxPopCurrent, 4000)                             \
    X(CtxPushCurrent, 4000)                            \
    X(CtxSynchronize, 2000)                            \
    X(DeviceCanAccessPeer, 4000)                       \
    X(DeviceGet, 2000)                                 \
    X(DeviceGetAttribute, 2000)                        \
    X(DeviceGetCount, 2000)                            \
    X(DeviceGetName, 2000)                             \
    X(DeviceGetUuid, 11040)                            \
    X(DevicePrimaryCtxGetState, 7000)                  \
    X(DevicePrimaryCtxRelease, 11000)                  \
    X(DevicePrimaryCtxRetain, 7000)                    \
    X(DeviceTotalMem, 3020)                            \
    X(EventCreate, 2000)                               \
    X(EventDestroy, 4000)                              \
    X(EventElapsedTime, 2000)                          \
    X(EventQuery, 2000)                                \
    X(EventRecord, 2000)                               \
    X(EventSynchronize, 2000)                          \
    X(FuncGetAttribute, 2020)                          \
    X(FuncSetAttribute, 9000)                          \
    X(FuncSetCacheConfig, 3000)                        \
    X(GetErrorName, 6000)                              \
    X(GetErrorString, 6000)                            \
    X(GraphAddHostNode, 10000)                         \
    X(GraphAddKernelNode, 12000)                       \
    X(GraphAddMemcpyNode, 10000)                       \
    X(GraphAddMemsetNode, 10000)                       \
    X(GraphCreate, 10000)                              \
    X(GraphDestroy, 10000)                             \
    X(GraphExecDestroy, 10000)                         \
    X(GraphExecKernelNodeSetParams, 12000)             \
    X(GraphInstantiateWithFlags, 11040)                \
    X(GraphKernelNodeSetAttribute, 11000)              \
    X(GraphLaunch, 10000)                              \
    X(IpcCloseMemHandle, 4010)                         \
    X(IpcGetMemHandle, 4010)                           \
    X(IpcOpenMemHandle, 11000)                         \
    X(LaunchKernelEx, 11060)                           \
    X(LinkAddData, 6050)                               \
    X(LinkComplete, 5050)                              \
    X(LinkCreate, 6050)                                \
    X(LinkDestroy, 5050)                               \
    X(MemAlloc, 3020)                                  \
    X(MemAllocFromPoolAsync, 11020)                    \
    X(MemAllocManaged, 6000)                           \
    X(MemFree, 3020)                                   \
    X(MemFreeAsync, 11020)                             \
    X(MemFreeHost, 2000)                               \
    X(MemGetAddressRange, 3020)                        \
    X(MemGetInfo, 3020)                                \
    X(MemHostAlloc, 2020)                              \
    X(MemHostGetDevicePointer, 3020)                   \
    X(MemHostRegister, 6050)                           \
    X(MemHostUnregister, 4000)                         \
    X(MemPoolCreate, 11020)                            \
    X(MemPoolDestroy, 11020)                           \
    X(MemPoolGetAttribute, 11020)                      \
    X(MemPoolSetAccess, 11020)                         \
    X(MemPoolSetAttribute, 11020)                      \
    X(MemPoolTrimTo, 11020)                            \
    X(MemcpyDtoDAsync, 3020)                           \
    X(MemcpyDtoHAsync, 3020)                           \
    X(MemcpyHtoDAsync, 3020)                           \
    X(MemcpyPeerAsync, 4000)                           \
    X(MemsetD8Async, 3020)                             \
    X(ModuleGetFunction, 2000)                         \
    X(ModuleGetGlobal, 3020)                           \
    X(ModuleLoadDataEx, 2010)                          \
    X(ModuleUnload, 2000)                              \
    X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050) \
    X(PointerGetAttributes, 7000)                      \
    X(ProfilerStart, 4000)                             \
    X(ProfilerStop, 4000)                              \
    X(StreamAddCallback, 5000)                         \
    X(StreamCreate, 2000)                              \
    X(StreamDestroy, 4000)                             \
    X(StreamGetCtx, 9020)                              \
    X(StreamIsCapturing, 10000)                        \
    X(StreamQuery, 2000)                               \
    X(StreamSynchronize, 2000)                         \
    X(StreamWaitEvent, 3020)                           \
    X(ThreadExchangeStreamCaptureMode, 10010)

/* These tell what a module holds. They are NULL where the driver is older. */
#define FY_CUDA_OPTIONAL_SYMBOLS(X)    \
    X(FuncGetName, 12030)              \
    X(FuncGetParamInfo, 12040)         \
    X(ModuleEnumerateFunctions, 12040) \
    X(ModuleGetFunctionCount, 12040)

#endif
