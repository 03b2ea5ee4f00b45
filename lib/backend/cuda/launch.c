/* Launches of a user's kernel. They are short enough that the form of the driver call matters. */
#include "backend/cuda/program.h"

static CUresult launch_here(CUstream stream, const fy_kernel *kernel, const fy_launch *launch)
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
    size_t size = kernel->packed_size;
    void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, launch->packed, CU_LAUNCH_PARAM_BUFFER_SIZE,
                      &size, CU_LAUNCH_PARAM_END};
    return fy_cuda.LaunchKernelEx(&config, kernel->handle, size ? NULL : launch->values,
                                  size ? packed : NULL);
}

/*
 * A push and a pop would be a large part of what ferry adds to a launch. They are not needed if the
 * context is current already. Nor are they if none is, with a driver that takes the context from
 * the stream; that is not promised for a CUfunction, so the first refusal ends the attempts.
 */
static bool launches_without_push(const fy_cuda_queue *on, const fy_kernel *kernel,
                                  const fy_launch *launch, CUresult *result)
{
    static atomic_bool refused;
    CUcontext current = NULL;
    if (on->engine->fault != CUDA_SUCCESS || fy_cuda.CtxGetCurrent(&current) != CUDA_SUCCESS)
        return false;
    bool is_default = on->kind == FY_QUEUE_LEGACY || on->kind == FY_QUEUE_PER_THREAD;
    if (current ? current != on->engine->context : is_default || refused)
        return false;
    *result = launch_here(on->stream, kernel, launch);
    if (current || (*result != CUDA_ERROR_INVALID_CONTEXT && *result != CUDA_ERROR_INVALID_HANDLE))
        return true;
    refused = true;
    return false;
}

ferry_status fy_cuda_launch(fy_queue *queue, const fy_kernel *kernel, const fy_launch *launch)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    const char *call = "cuLaunchKernelEx";
    CUresult result = CUDA_SUCCESS;
    if (launches_without_push(on, kernel, launch, &result))
        return fy_cuda_report(on->engine, call, result);
    if (!fy_cuda_enter(on->engine))
        return FERRY_CUDA_API_ERROR;
    return fy_cuda_leave(on->engine, call, launch_here(on->stream, kernel, launch));
}
