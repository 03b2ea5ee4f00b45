/* The driver library, opened at run time, and its errors. */
#ifndef FY_CUDA_DRIVER_H
#define FY_CUDA_DRIVER_H

#include <cuda.h>
#include <cudaTypedefs.h>

#include "backend/cuda/symbols.h"
#include "base/error.h"

/* Not every installation has the profiler's headers. */
typedef CUresult (*PFN_cuProfilerStart_v4000)(void);
typedef CUresult (*PFN_cuProfilerStop_v4000)(void);

/* An early toolkit can build for a driver that has these. */
#if CUDA_VERSION < 12030
typedef CUresult (*PFN_cuFuncGetName_v12030)(const char **, CUfunction);
#endif
#if CUDA_VERSION < 12040
typedef CUresult (*PFN_cuFuncGetParamInfo_v12040)(CUfunction, size_t, size_t *, size_t *);
typedef CUresult (*PFN_cuModuleEnumerateFunctions_v12040)(CUfunction *, unsigned, CUmodule);
typedef CUresult (*PFN_cuModuleGetFunctionCount_v12040)(unsigned *, CUmodule);
#endif

#define FY_CUDA_MEMBER(name, version) PFN_cu##name##_v##version name;

typedef struct fy_cuda_driver {
    int version;
    FY_CUDA_REQUIRED_SYMBOLS(FY_CUDA_MEMBER)
    FY_CUDA_OPTIONAL_SYMBOLS(FY_CUDA_MEMBER)
} fy_cuda_driver;

/* Constant once fy_cuda_start() has succeeded. */
extern fy_cuda_driver fy_cuda;

ferry_status fy_cuda_start(int *device_count, int *version, bool *absent);

/* Sets the message: `what`, then the vendor's name and text for `result`. Gives the class. */
ferry_status fy_cuda_fail(const char *what, CUresult result) __attribute__((cold));

static inline ferry_status fy_cuda_check(const char *call, CUresult result)
{
    return result == CUDA_SUCCESS ? FERRY_OK : fy_cuda_fail(call, result);
}

/* A call that needs no context, as a ferry_status: FY_CUDA_PLAIN(DeviceGet, &device, 0). */
#define FY_CUDA_PLAIN(name, ...) fy_cuda_check("cu" #name, fy_cuda.name(__VA_ARGS__))

#endif
