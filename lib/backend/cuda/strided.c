/* Strided work, which is one launch of one of the library's own kernels. */
#include "backend/cuda/kernels/kernels.h"
#include "backend/cuda/operations.h"
#include "backend/cuda/program.h"
#include "base/alloc.h"

typedef struct fy_cuda_kernels {
    CUmodule module;
    CUresult refusal; /* why this device cannot run them, if it cannot */
    int multiprocessors;
    CUfunction functions[FY_STRIDED_KERNELS];
} fy_cuda_kernels;

/* Dense work and the user's kernels still serve on a device that these were not built for. */
static CUresult load_image(fy_cuda_kernels *self)
{
    CUmodule module = NULL;
    CUresult result = fy_cuda.ModuleLoadDataEx(&module, fy_strided_image, 0, NULL, NULL);
    switch (result) {
    case CUDA_SUCCESS:
        self->module = module;
        return result;
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
        self->refusal = result;
        return CUDA_SUCCESS;
    default:
        return result;
    }
}

/* Loading code waits for the device. Left until the first strided copy, it would deadlock behind a
 * stream that the copying thread was going to release, so it is all done when the context opens. */
ferry_status fy_cuda_load_kernels(fy_cuda_context *native)
{
    fy_cuda_kernels *self = native->kernels = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGetAttribute, &self->multiprocessors,
                            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, native->device));
    FERRY_TRY(FY_CUDA_IN(native, ModuleLoadDataEx, load_image(self)));
    for (int i = 0; self->module && i < FY_STRIDED_KERNELS; i++)
        FERRY_TRY(FY_CUDA_CALL(native, ModuleGetFunction, &self->functions[i], self->module,
                               fy_strided_names[i]));
    return FERRY_OK;
}

void fy_cuda_unload_kernels(fy_cuda_context *native)
{
    if (native->kernels && native->kernels->module)
        FY_CUDA_UNDO(native, ModuleUnload, native->kernels->module);
    free(native->kernels);
}

static ferry_status run(fy_queue *queue, fy_strided_launch *launch)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    const fy_cuda_kernels *kernels = on->native->kernels;
    void *values[] = {&launch->parameters};
    FERRY_TRY(fy_cuda_check("ferry's kernels do not run on this device and driver; build ferry "
                            "with its CUDA_ARCHITECTURES",
                            kernels->refusal));
    const fy_launch shape = {.grid = {launch->grid, 1, 1},
                             .block = {launch->block, 1, 1},
                             .shared = launch->shared_bytes,
                             .values = values};
    return fy_cuda_launch_function(queue, kernels->functions[launch->kernel], &shape);
}

ferry_status fy_cuda_copy_strided(fy_queue *queue, fy_address dst, fy_address src,
                                  const fy_plan *plan)
{
    fy_strided_launch launch;
    int multiprocessors = fy_cuda_queue_of(queue)->native->kernels->multiprocessors;
    FERRY_TRY(fy_strided_copy(dst, src, plan, multiprocessors, &launch));
    return run(queue, &launch);
}

ferry_status fy_cuda_fill_strided(fy_queue *queue, fy_address dst, const void *pattern,
                                  size_t pattern_size, const fy_plan *plan)
{
    fy_strided_launch launch;
    FERRY_TRY(fy_strided_fill(dst, pattern, pattern_size, plan, &launch));
    return run(queue, &launch);
}

ferry_status fy_cuda_convert(fy_queue *queue, fy_address dst, fy_scalar dst_type, fy_address src,
                             fy_scalar src_type, const fy_plan *plan)
{
    fy_strided_launch launch;
    int multiprocessors = fy_cuda_queue_of(queue)->native->kernels->multiprocessors;
    FERRY_TRY(fy_strided_cast(dst, dst_type, src, src_type, plan, multiprocessors, &launch));
    return run(queue, &launch);
}
