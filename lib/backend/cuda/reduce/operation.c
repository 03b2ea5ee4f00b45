/* The table's `reduce`: one launch, and a second where there are slices to merge. */
#include "backend/cuda/image.h"
#include "backend/cuda/operations.h"
#include "backend/cuda/reduce/launches.h"

extern const unsigned char fy_reduce_image[];

ferry_status fy_cuda_load_reductions(fy_cuda_context *native)
{
    return fy_cuda_image_load(native, fy_reduce_image, fy_reduce_names, FY_REDUCE_KERNELS,
                              &native->reductions);
}

static ferry_status run(void *queue, fy_reduce_launch *launch)
{
    return fy_cuda_image_run(fy_cuda_queue_of(queue)->native->reductions, queue,
                             (fy_cuda_image_launch){launch->kernel, launch->grid_x, launch->grid_y,
                                                    FY_REDUCE_THREADS, 0, &launch->parameters});
}

ferry_status fy_cuda_reduce(fy_queue *queue, const fy_reduce_job *job)
{
    return fy_reduce_launches(job,
                              &(fy_reduce_launcher){run, queue, fy_arrange, FY_MOST_IN_A_LAUNCH});
}
