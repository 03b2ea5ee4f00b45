/* Launches, on streams and as the nodes of graphs. */
#include <stdio.h>

#include "compat/cuda/graph.h"
#include "compat/cuda/history.h"
#include "compat/cuda/module.h"
#include "compat/cuda/regions.h"
#include "compat/numba/observed.h"
#include "observer/observer.h"

typedef struct queued_launch {
    CUfunction function;
    fy_ptx_launch launch;
    _Alignas(16) unsigned char parameters[];
} queued_launch;

/* The error that a GPU gives for the fault that the PTX machine describes. */
static CUresult result_of(ferry_status status, const char *message)
{
    if (status == FERRY_MEMORY_ERROR)
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    if (strstr(message, "): assertion `"))
        return CUDA_ERROR_ASSERT;
    if (strstr(message, " is misaligned"))
        return CUDA_ERROR_MISALIGNED_ADDRESS;
    return strstr(message, " address 0x") ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_ERROR_LAUNCH_FAILED;
}

static CUresult run_kernel(void *payload, CUresult fault)
{
    const queued_launch *self = payload;
    TRY(fault);
    const fy_ptx_kernel *kernel = self->function->kernel;
    fy_ptx_memory memory = kernel_memory(self->function->module->context);
    ferry_status status = fy_show_entry(kernel->name, kernel->parameter_count);
    if (status == FERRY_OK)
        status = history_run(kernel, self->launch, &memory);
    /* What the kernel printed must be out by the next wait: Python does not share this buffer. */
    fflush(stdout);
    if (status == FERRY_OK)
        return CUDA_SUCCESS;
    say("%s", ferry_last_error());
    return result_of(status, ferry_last_error());
}

static size_t volume(const unsigned extent[3])
{
    size_t all = 0;
    return FY_MUL_FITS((size_t)extent[0] * extent[1], (size_t)extent[2], &all) ? all : SIZE_MAX;
}

static CUresult check_shape(CUfunction function, const fy_ptx_launch *launch)
{
    if (fy_ptx_check_launch(function->kernel, launch) != FERRY_OK) {
        say("%s", ferry_last_error());
        return CUDA_ERROR_INVALID_VALUE;
    }
    size_t resident = resident_blocks(function, volume(launch->block), launch->dynamic_shared) *
                      (size_t)attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    REQUIRE(resident > 0 && volume(launch->grid) > 0);
    return launch->cooperative && volume(launch->grid) > resident
               ? CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
               : CUDA_SUCCESS;
}

/* `extra` is a list of keys and values, which gives all the parameters as one block. */
static CUresult find_block(const fy_ptx_kernel *kernel, void **extra, const char **out)
{
    const size_t *size = NULL;
    for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            *out = extra[1];
        else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = extra[1];
        else
            return CUDA_ERROR_INVALID_VALUE;
    }
    REQUIRE(kernel->parameter_count == 0 || (*out && size && *size >= kernel->parameter_bytes));
    return CUDA_SUCCESS;
}

static CUresult describe(CUfunction function, CUcontext context, fy_ptx_launch launch,
                         void **values, void **extra, work *out)
{
    TRY(function_find(function, context, &function));
    TRY(check_shape(function, &launch));
    const fy_ptx_kernel *kernel = function->kernel;
    const char *block = NULL;
    if (extra)
        TRY(values ? CUDA_ERROR_INVALID_VALUE : find_block(kernel, extra, &block));
    for (size_t i = 0; i < kernel->parameter_count; i++)
        REQUIRE(block || (values && values[i]));

    queued_launch *self = calloc(1, sizeof *self + kernel->parameter_bytes);
    REQUIRE_MEMORY(self);
    launch.parameters = self->parameters;
    launch.shared_fill = driver.shared_fill;
    launch.checks = driver.checks;
    launch.way = driver.way;
    *self = (queued_launch){function, launch};
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        fy_ptx_parameter each = kernel->parameters[i];
        memcpy(self->parameters + each.offset, block ? block + each.offset : values[i], each.size);
    }
    *out = (work){.body = run_kernel, .payload = self, .counter = &function->module->launches};
    return CUDA_SUCCESS;
}

static CUresult queue_launch(CUfunction function, fy_ptx_launch launch, CUstream handle,
                             void **values, void **extra)
{
    CUstream stream = NULL;
    work kernel;
    if (current_context())
        wait_for_room(current_context());
    TRY(stream_find(handle, &stream));
    TRY(describe(function, stream->context, launch, values, extra, &kernel));
    TRY(task_queue(stream, kernel, NULL));
    return wait_if_observed(stream);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **values, void **extra)
{
    ENTER(ON_OBJECT);
    fy_ptx_launch launch = {.grid = {grid_x, grid_y, grid_z},
                            .block = {block_x, block_y, block_z},
                            .dynamic_shared = shared};
    return queue_launch(function, launch, stream, values, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared, CUstream stream,
                                   void **values)
{
    ENTER(ON_OBJECT);
    fy_ptx_launch launch = {.grid = {grid_x, grid_y, grid_z},
                            .block = {block_x, block_y, block_z},
                            .dynamic_shared = shared,
                            .cooperative = true};
    return queue_launch(function, launch, stream, values, NULL);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **values,
                          void **extra)
{
    ENTER(ON_OBJECT);
    REQUIRE(config && (config->attrs || config->numAttrs == 0));
    fy_ptx_launch launch = {.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                            .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                            .dynamic_shared = config->sharedMemBytes};
    for (unsigned i = 0; i < config->numAttrs; i++) {
        CUlaunchAttributeID id = config->attrs[i].id;
        if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            launch.cooperative = config->attrs[i].value.cooperative;
        else if (id != CU_LAUNCH_ATTRIBUTE_IGNORE && id != CU_LAUNCH_ATTRIBUTE_PRIORITY)
            return unsupported("an attribute other than 'cooperative'");
    }
    return queue_launch(function, launch, config->hStream, values, extra);
}

static CUresult describe_node(const CUDA_KERNEL_NODE_PARAMS *node, work *out)
{
    REQUIRE(node);
    fy_ptx_launch launch = {.grid = {node->gridDimX, node->gridDimY, node->gridDimZ},
                            .block = {node->blockDimX, node->blockDimY, node->blockDimZ},
                            .dynamic_shared = node->sharedMemBytes};
    return describe(node->func ? node->func : (CUfunction)node->kern, current_context(), launch,
                    node->kernelParams, node->extra, out);
}

CUresult cuGraphAddKernelNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    ENTER(IN_CONTEXT);
    work kernel;
    TRY(describe_node(parameters, &kernel));
    return graph_add_node(graph, after, count, kernel, out);
}

/* NULL for any other node. */
static queued_launch *launch_of(CUgraphNode node)
{
    return node && task_of(node)->work.body == run_kernel ? task_of(node)->work.payload : NULL;
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                       const CUkernelNodeAttrValue *value)
{
    ENTER(IN_CONTEXT);
    queued_launch *self = launch_of(node);
    REQUIRE(self && value);
    if (id != CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE)
        return unsupported("an attribute other than 'cooperative'");
    self->launch.cooperative = value->cooperative;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    ENTER(IN_CONTEXT);
    REQUIRE_HANDLE(executable, GRAPH);
    const queued_launch *old = launch_of(node);
    REQUIRE(old);
    work kernel;
    TRY(describe_node(parameters, &kernel));
    ((queued_launch *)kernel.payload)->launch.cooperative = old->launch.cooperative;
    return graph_replace_payload(executable, node, kernel.payload);
}
