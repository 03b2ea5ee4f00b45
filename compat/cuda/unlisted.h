/* Entry points that not every toolkit's cuda.h declares. */
#ifndef CUDA_UNLISTED_H
#define CUDA_UNLISTED_H

#include <cuda.h>

CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);
CUresult cuCtxCreate_v2(CUcontext *out, unsigned flags, CUdevice device);
#if CUDA_VERSION < 12030
typedef struct CUgraphEdgeData_st CUgraphEdgeData;
CUresult cuFuncGetName(const char **out, CUfunction function);
CUresult cuKernelGetName(const char **out, CUkernel kernel);
#endif
#if CUDA_VERSION < 12040
typedef struct CUgreenCtx_st *CUgreenCtx;
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size);
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size);
CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module);
CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule module);
CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary library);
CUresult cuLibraryEnumerateKernels(CUkernel *kernels, unsigned count, CUlibrary library);
#endif
#if CUDA_VERSION < 12050
typedef struct CUctxCreateParams_st CUctxCreateParams;
CUresult cuCtxCreate_v4(CUcontext *out, CUctxCreateParams *parameters, unsigned flags,
                        CUdevice device);
CUresult cuStreamGetCtx_v2(CUstream handle, CUcontext *out, CUgreenCtx *green);
CUresult cuKernelGetLibrary(CUlibrary *out, CUkernel kernel);
#endif
#if CUDA_VERSION < 12080
CUresult cuStreamGetDevice(CUstream handle, CUdevice *out);
#endif
#if CUDA_VERSION < 13000
CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **after,
                                   const CUgraphEdgeData **edges, size_t *count);
CUresult cuCtxGetDevice_v2(CUdevice *out, CUcontext context);
CUresult cuCtxSynchronize_v2(CUcontext context);
CUresult cuMemGetDefaultMemPool(CUmemoryPool *out, CUmemLocation *location,
                                CUmemAllocationType type);
CUresult cuMemGetMemPool(CUmemoryPool *out, CUmemLocation *location, CUmemAllocationType type);
#endif

#endif
