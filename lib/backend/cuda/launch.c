/* Launches. They are short enough that the form of the driver call matters. */
#include "backend/cuda/graph.h"
#include "backend/cuda/program.h"

static CUresult launch_here(CUstream stream, CUfunction function, const fy_launch *launch)
{
    static const CUlaunchAttribute cooperative = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                                  .value.cooperative = 1};
    const CUlaunchConfig config = {.gridDimX = launch->grid[0],
                                   .gridDimY = launch->grid[1],
                                   .gridDimZ = launch->grid[2],
                                   .blockDimX = launch->block[0],
                                   .blockDimY = launch->block[1],
                                   .blockDimZ = launch->block[2],
                                   .sharedMemBytes = launch->shared,
                                   .hStream = stream,
                                   .attrs = (CUlaunchAttribute *)&cooperative,
                                   .numAttrs = launch->cooperative};
    return fy_cuda.LaunchKernelEx(&config, function, launch->values, NULL);
}

/* A launch can harm no capture and never sleeps, so it does without fy_cuda_enter()'s guard. */
static ferry_status launch_in_context(const fy_cuda_queue *on, CUfunction function,
                                      const fy_launch *launch)
{
    CUresult result = fy_cuda.CtxPushCurrent(on->native->context);
    if (result != CUDA_SUCCESS)
        return fy_cuda_report(on->native, "cuCtxPushCurrent", result);
    result = launch_here(on->stream, function, launch);
    fy_cuda.CtxPopCurrent(&(CUcontext){NULL});
    return fy_cuda_report(on->native, "cuLaunchKernelEx", result);
}

static bool is_current(const fy_cuda_context *native)
{
    CUcontext current = NULL;
    return fy_cuda.CtxGetCurrent(&current) == CUDA_SUCCESS && current == native->context;
}

/*
 * Pushing the context would be a large part of what ferry adds to a launch. A driver may take the
 * context from the stream, unless that is a default one. This is not promised for a CUfunction, so
 * a launch that fails outside its context is made again inside, and if that helps, the attempts
 * end.
 */
ferry_status fy_cuda_launch_function(fy_queue *queue, CUfunction function, const fy_launch *launch)
{
    static atomic_bool driver_needs_context;
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    if (on->graph)
        return fy_cuda_graph_add_kernel(on->graph, function, launch);
    FERRY_TRY(fy_cuda_check("the context was lost to an earlier fault", on->native->fault));
    if (on->kind == FY_QUEUE_LEGACY || on->kind == FY_QUEUE_PER_THREAD || driver_needs_context)
        return launch_in_context(on, function, launch);

    CUresult result = launch_here(on->stream, function, launch);
    if (result == CUDA_SUCCESS || is_current(on->native))
        return fy_cuda_report(on->native, "cuLaunchKernelEx", result);
    FERRY_TRY(launch_in_context(on, function, launch));
    driver_needs_context = true;
    return FERRY_OK;
}

ferry_status fy_cuda_launch(fy_queue *queue, const fy_kernel *kernel, const fy_launch *launch)
{
    return fy_cuda_launch_function(queue, kernel->handle, launch);
}
