#include "backend/cuda/image.h"

#include "backend/cuda/program.h"
#include "base/alloc.h"

/* Dense work and the user's kernels still serve on a device that these were not built for. */
static CUresult load_module(fy_cuda_image *self, const void *binary)
{
    CUmodule module = NULL;
    CUresult result = fy_cuda.ModuleLoadDataEx(&module, binary, 0, NULL, NULL);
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

ferry_status fy_cuda_image_load(fy_cuda_context *native, const void *binary,
                                const char *const *names, int count, fy_cuda_image **out)
{
    fy_cuda_image *self = *out = fy_calloc(1, sizeof *self + (size_t)count * sizeof(CUfunction));
    if (!self)
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(FY_CUDA_IN(native, ModuleLoadDataEx, load_module(self, binary)));
    for (int i = 0; self->module && i < count; i++)
        FERRY_TRY(
            FY_CUDA_CALL(native, ModuleGetFunction, &self->functions[i], self->module, names[i]));
    return FERRY_OK;
}

void fy_cuda_image_unload(fy_cuda_context *native, fy_cuda_image *self)
{
    if (self && self->module)
        FY_CUDA_UNDO(native, ModuleUnload, self->module);
    free(self);
}

ferry_status fy_cuda_image_run(const fy_cuda_image *self, fy_queue *queue,
                               fy_cuda_image_launch launch)
{
    FERRY_TRY(fy_cuda_check("ferry's kernels do not run on this device and driver; build ferry "
                            "with its CUDA_ARCHITECTURES",
                            self->refusal));
    const fy_launch shape = {.grid = {launch.grid_x, launch.grid_y, 1},
                             .block = {launch.block, 1, 1},
                             .shared = launch.shared_bytes,
                             .values = &launch.parameters};
    return fy_cuda_launch_function(queue, self->functions[launch.kernel], &shape);
}
