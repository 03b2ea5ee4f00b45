/* Entry points that not every toolkit's cuda.h declares. */
#ifndef STANDIN_UNLISTED_H
#define STANDIN_UNLISTED_H

#include <cuda.h>

CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);
CUresult cuCtxCreate_v2(CUcontext *out, unsigned flags, CUdevice device);
#if CUDA_VERSION < 12030
CUresult cuFuncGetName(const char **out, CUfunction function);
#endif
#if CUDA_VERSION < 12040
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size);
CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module);
CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule module);
#endif

#endif
