/* Functions and launches. */
#include <stdio.h>

#include "compat/cuda/graph.h"
#include "compat/cuda/module.h"
#include "compat/cuda/unlisted.h"

typedef struct queued_launch {
    CUfunction function;
    fy_ptx_launch launch;
    _Alignas(16) unsigned char parameters[];
} queued_launch;

CUresult cuFuncGetName(const char **out, CUfunction function)
{
    ENTER(IN_CONTEXT);
    *out = function->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    ENTER(IN_CONTEXT);
    TRY(function_prepare(function));
    if (index >= function->kernel->parameter_count)
        return CUDA_ERROR_INVALID_VALUE;
    *offset = function->kernel->parameters[index].offset;
    *size = function->kernel->parameters[index].size;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *out, CUfunction_attribute attribute, CUfunction function)
{
    ENTER(IN_CONTEXT);
    TRY(function_prepare(function));
    const fy_ptx_kernel *kernel = function->kernel;
    const size_t values[] = {[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = kernel->max_threads,
                             [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = kernel->shared_bytes,
                             [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = kernel->const_bytes,
                             [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = kernel->local_bytes,
                             [CU_FUNC_ATTRIBUTE_NUM_REGS] = 32};
    if ((size_t)attribute >= FY_COUNT(values))
        return CUDA_ERROR_INVALID_VALUE;
    *out = (int)values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    ENTER(IN_CONTEXT);
    TRY(function_prepare(function));
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
        return value >= -1 && value <= 100 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value < 0 ||
        (size_t)value + function->kernel->shared_bytes > FY_PTX_MAX_SHARED)
        return CUDA_ERROR_INVALID_VALUE;
    function->max_dynamic_shared = value;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache choice)
{
    ENTER(IN_CONTEXT);
    return choice <= CU_FUNC_CACHE_PREFER_EQUAL ? function_prepare(function)
                                                : CUDA_ERROR_INVALID_VALUE;
}

/* More than 48 KiB has to be asked for first. */
static bool allows_shared(CUfunction function, size_t shared)
{
    if (function->max_dynamic_shared >= 0)
        return shared <= (size_t)function->max_dynamic_shared;
    return shared + function->kernel->shared_bytes <= FY_PTX_MAX_STATIC_SHARED;
}

static size_t resident_blocks(CUfunction function, size_t threads, size_t shared)
{
    if (threads == 0 || threads > function->kernel->max_threads || !allows_shared(function, shared))
        return 0;
    size_t by_threads = THREADS_PER_MULTIPROCESSOR / fy_round_up(threads, 32);
    size_t by_shared =
        SHARED_PER_MULTIPROCESSOR / (shared + function->kernel->shared_bytes + RESERVED_SHARED);
    return FY_MIN(FY_MIN(by_threads, by_shared), BLOCKS_PER_MULTIPROCESSOR);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *out, CUfunction function, int threads,
                                                     size_t shared)
{
    ENTER(IN_CONTEXT);
    TRY(threads > 0 ? function_prepare(function) : CUDA_ERROR_INVALID_VALUE);
    *out = (int)resident_blocks(function, (size_t)threads, shared);
    return CUDA_SUCCESS;
}

static CUresult run_kernel(void *payload, CUresult fault)
{
    const queued_launch *self = payload;
    if (fault == CUDA_SUCCESS && fy_ptx_run(self->function->kernel, &self->launch) != FERRY_OK) {
        const char *message = ferry_last_error();
        fprintf(stderr, "stand-in driver: %s\n", message);
        fault = strstr(message, "trap") ? CUDA_ERROR_LAUNCH_FAILED : CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    return fault;
}

static size_t volume(const unsigned extent[3])
{
    return (size_t)extent[0] * extent[1] * extent[2];
}

static CUresult describe(CUfunction function, fy_ptx_launch launch, void **values, void **extra,
                         queued_launch **out)
{
    TRY(function_prepare(function));
    const fy_ptx_kernel *kernel = function->kernel;
    size_t resident = resident_blocks(function, volume(launch.block), launch.dynamic_shared);
    if (resident == 0 || volume(launch.grid) == 0 ||
        fy_ptx_check_launch(kernel, &launch) != FERRY_OK)
        return CUDA_ERROR_INVALID_VALUE;
    if (launch.cooperative && volume(launch.grid) > resident * MULTIPROCESSORS)
        return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    if (extra)
        misuse("a block of packed parameters is not here");

    queued_launch *self = *out = allocate(sizeof *self + kernel->parameter_bytes);
    launch.parameters = self->parameters;
    *self = (queued_launch){function, launch};
    for (size_t i = 0; i < kernel->parameter_count; i++)
        memcpy(self->parameters + kernel->parameters[i].offset, values[i],
               kernel->parameters[i].size);
    return CUDA_SUCCESS;
}

static CUresult queue_launch(CUfunction function, fy_ptx_launch launch, CUstream handle,
                             void **values, void **extra)
{
    CUstream stream = NULL;
    queued_launch *self = NULL;
    TRY(stream_find(handle, &stream));
    TRY(describe(function, launch, values, extra, &self));
    task_count(task_queue(stream, run_kernel, self, NULL), &function->module->launches);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **values, void **extra)
{
    ENTER(IN_CONTEXT);
    fy_ptx_launch launch = {.grid = {grid_x, grid_y, grid_z},
                            .block = {block_x, block_y, block_z},
                            .dynamic_shared = shared};
    return queue_launch(function, launch, stream, values, extra);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **values,
                          void **extra)
{
    ENTER(IN_CONTEXT);
    fy_ptx_launch launch = {.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                            .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                            .dynamic_shared = config->sharedMemBytes};
    for (unsigned i = 0; i < config->numAttrs; i++) {
        if (config->attrs[i].id != CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            misuse("only the cooperative attribute of a launch is here");
        launch.cooperative = config->attrs[i].value.cooperative;
    }
    return queue_launch(function, launch, config->hStream, values, extra);
}

static CUresult describe_node(const CUDA_KERNEL_NODE_PARAMS *node, queued_launch **out)
{
    fy_ptx_launch launch = {.grid = {node->gridDimX, node->gridDimY, node->gridDimZ},
                            .block = {node->blockDimX, node->blockDimY, node->blockDimZ},
                            .dynamic_shared = node->sharedMemBytes};
    return describe(node->func, launch, node->kernelParams, node->extra, out);
}

CUresult cuGraphAddKernelNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    ENTER(IN_CONTEXT);
    queued_launch *self = NULL;
    TRY(describe_node(parameters, &self));
    graph_add_node(graph, after, count, run_kernel, self, out)->counter =
        &parameters->func->module->launches;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                       const CUkernelNodeAttrValue *value)
{
    ENTER(IN_CONTEXT);
    if (id != CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE)
        misuse("only the cooperative attribute of a node is here");
    ((queued_launch *)task_of(node)->payload)->launch.cooperative = value->cooperative;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    ENTER(IN_CONTEXT);
    if (task_of(node)->body != run_kernel)
        return CUDA_ERROR_INVALID_VALUE;
    queued_launch *self = NULL;
    TRY(describe_node(parameters, &self));
    self->launch.cooperative = ((queued_launch *)task_of(node)->payload)->launch.cooperative;
    graph_replace_payload(executable, node, self);
    return CUDA_SUCCESS;
}
