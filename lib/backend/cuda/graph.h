/* What a queue does with its work while it builds a graph: `graph` in fy_cuda_queue is not NULL. */
#ifndef FY_CUDA_GRAPH_H
#define FY_CUDA_GRAPH_H

#include "backend/cuda/context.h"
#include "backend/graphs.h"

ferry_status fy_cuda_graph_add_kernel(struct fy_cuda_graph *self, CUfunction function,
                                      const fy_launch *launch);

/* Only the operands of `copy` are set. */
ferry_status fy_cuda_graph_add_copy(struct fy_cuda_graph *self, CUDA_MEMCPY3D copy, size_t size);

ferry_status fy_cuda_graph_add_set(struct fy_cuda_graph *self, fy_address dst, unsigned char value,
                                   size_t size);

ferry_status fy_cuda_graph_add_call(struct fy_cuda_graph *self,
                                    void (*function)(void *, ferry_status), void *argument);

#endif
