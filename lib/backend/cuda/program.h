/* Loaded modules, and their kernels. */
#ifndef FY_CUDA_PROGRAM_H
#define FY_CUDA_PROGRAM_H

#include "backend/cuda/context.h"
#include "backend/cuda/prototypes.h"
#include "backend/modules.h"

typedef struct fy_cuda_program {
    fy_cuda_context *native;
    CUmodule module;
    fy_prototypes kernels;
} fy_cuda_program;

/* Whether the driver lists a module's kernels and their parameters. */
static inline bool fy_cuda_describes_kernels(void)
{
    return fy_cuda.FuncGetName && fy_cuda.FuncGetParamInfo && fy_cuda.ModuleEnumerateFunctions &&
           fy_cuda.ModuleGetFunctionCount;
}

/* Compiles, links and loads the inputs. */
ferry_status fy_cuda_link(fy_cuda_context *native, const fy_link *link, CUmodule *out);

ferry_status fy_cuda_find_kernel(fy_program *program, const char *name, fy_kernel *out);
ferry_status fy_cuda_set_cache(const fy_kernel *kernel, ferry_cache_preference preference);
ferry_status fy_cuda_set_carveout(const fy_kernel *kernel, int percent);
ferry_status fy_cuda_occupancy(const fy_kernel *kernel, int threads, size_t shared, int *out);

/* Every launch goes through here, those of the library's own kernels too. */
ferry_status fy_cuda_launch_function(fy_queue *queue, CUfunction function, const fy_launch *launch);
ferry_status fy_cuda_launch(fy_queue *queue, const fy_kernel *kernel, const fy_launch *launch);

#endif
