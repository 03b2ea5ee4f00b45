/* Strided work, which is one launch of one of the library's own kernels. */
#include "backend/cuda/image.h"
#include "backend/cuda/kernels/kernels.h"
#include "backend/cuda/operations.h"
#include "base/alloc.h"

typedef struct fy_cuda_kernels {
    fy_cuda_image *image;
    int multiprocessors;
} fy_cuda_kernels;

ferry_status fy_cuda_load_kernels(fy_cuda_context *native)
{
    fy_cuda_kernels *self = native->kernels = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGetAttribute, &self->multiprocessors,
                            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, native->device));
    return fy_cuda_image_load(native, fy_strided_image, fy_strided_names, FY_STRIDED_KERNELS,
                              &self->image);
}

void fy_cuda_unload_kernels(fy_cuda_context *native)
{
    if (native->kernels)
        fy_cuda_image_unload(native, native->kernels->image);
    free(native->kernels);
}

static ferry_status run(fy_queue *queue, fy_strided_launch *launch)
{
    return fy_cuda_image_run(fy_cuda_queue_of(queue)->native->kernels->image, queue,
                             (fy_cuda_image_launch){launch->kernel, launch->grid, 1, launch->block,
                                                    launch->shared_bytes, &launch->parameters});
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
