/* One of the library's own images of kernels, loaded into a context. */
#ifndef FY_CUDA_IMAGE_H
#define FY_CUDA_IMAGE_H

#include "backend/cuda/context.h"

typedef struct fy_cuda_image {
    CUmodule module;
    CUresult refusal; /* why this device cannot run its kernels, if it cannot */
    CUfunction functions[];
} fy_cuda_image;

/*
 * Loads a fat binary and the kernels that are named. `*out` is to be unloaded even after a failure.
 *
 * Loading code waits for the device. Left until a kernel is first needed, it would deadlock behind
 * a stream that the calling thread was going to release, so it is all done when the context opens.
 */
ferry_status fy_cuda_image_load(fy_cuda_context *native, const void *binary,
                                const char *const *names, int count, fy_cuda_image **out);
void fy_cuda_image_unload(fy_cuda_context *native, fy_cuda_image *self);

typedef struct fy_cuda_image_launch {
    int kernel; /* its place among the names */
    unsigned grid_x, grid_y, block, shared_bytes;
    void *parameters; /* the kernel's only argument */
} fy_cuda_image_launch;

ferry_status fy_cuda_image_run(const fy_cuda_image *self, fy_queue *queue,
                               fy_cuda_image_launch launch);

#endif
