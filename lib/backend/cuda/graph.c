/* Graphs are built node by node. Capturing a stream would be shorter, but meanwhile any other
 * thread that waited for the device would fail, and ruin the capture too. */
#include "backend/cuda/graph.h"

#include "base/alloc.h"

typedef struct host_node {
    void (*function)(void *argument, ferry_status status);
    void *argument;
    struct host_node *next;
} host_node;

typedef struct fy_cuda_graph {
    fy_cuda_queue queue;
    CUgraph graph;
    CUgraphExec executable;
    host_node *host_nodes;
    CUgraphNode *after; /* what the next node follows */
    size_t after_count, after_capacity;
    size_t steps;
    CUgraphNode last_nodes[]; /* of each step */
} fy_cuda_graph;

static fy_cuda_graph *graph_of(fy_native_graph *graph)
{
    return (fy_cuda_graph *)graph;
}

static void close_graph(fy_native_graph *graph)
{
    fy_cuda_graph *self = graph_of(graph);
    if (self->executable)
        FY_CUDA_UNDO(self->queue.native, GraphExecDestroy, self->executable);
    if (self->graph)
        FY_CUDA_UNDO(self->queue.native, GraphDestroy, self->graph);
    for (host_node *node = self->host_nodes, *next; node; node = next) {
        next = node->next;
        free(node);
    }
    free((void *)self->after);
    free(self);
}

static ferry_status open_graph(fy_native_context *native, size_t steps, fy_native_graph **out)
{
    fy_cuda_graph *self = fy_calloc(1, sizeof *self + steps * sizeof(CUgraphNode));
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->queue = (fy_cuda_queue){.native = fy_cuda_context_of(native), .graph = self};
    ferry_status status = FY_CUDA_CALL(self->queue.native, GraphCreate, &self->graph, 0);
    if (status == FERRY_OK)
        *out = (fy_native_graph *)self;
    else
        free(self);
    return status;
}

static ferry_status begin_step(fy_native_graph *graph, const size_t *after, size_t count,
                               fy_queue **out)
{
    fy_cuda_graph *self = graph_of(graph);
    FERRY_TRY(
        fy_reserve((void *)&self->after, &self->after_capacity, count + 1, sizeof(CUgraphNode)));
    for (size_t i = 0; i < count; i++)
        self->after[i] = self->last_nodes[after[i]];
    self->after_count = count;
    self->steps++;
    *out = (fy_queue *)&self->queue;
    return FERRY_OK;
}

/* The nodes of one step run in order. */
static ferry_status chain(fy_cuda_graph *self, ferry_status status, const CUgraphNode *node)
{
    FERRY_TRY(status);
    self->after[0] = self->last_nodes[self->steps - 1] = *node;
    self->after_count = 1;
    return FERRY_OK;
}

#define ADD_NODE(self, node, kind, ...)                                                   \
    chain((self),                                                                         \
          FY_CUDA_CALL((self)->queue.native, GraphAdd##kind##Node, (node), (self)->graph, \
                       (self)->after_count ? (self)->after : NULL, (self)->after_count,   \
                       __VA_ARGS__),                                                      \
          (node))

static CUDA_KERNEL_NODE_PARAMS describe_launch(CUfunction function, const fy_launch *launch)
{
    return (CUDA_KERNEL_NODE_PARAMS){.func = function,
                                     .gridDimX = launch->grid[0],
                                     .gridDimY = launch->grid[1],
                                     .gridDimZ = launch->grid[2],
                                     .blockDimX = launch->block[0],
                                     .blockDimY = launch->block[1],
                                     .blockDimZ = launch->block[2],
                                     .sharedMemBytes = launch->shared,
                                     .kernelParams = launch->values};
}

ferry_status fy_cuda_graph_add_kernel(fy_cuda_graph *self, CUfunction function,
                                      const fy_launch *launch)
{
    const CUDA_KERNEL_NODE_PARAMS parameters = describe_launch(function, launch);
    CUgraphNode node = NULL;
    FERRY_TRY(ADD_NODE(self, &node, Kernel, &parameters));
    if (!launch->cooperative)
        return FERRY_OK;
    return FY_CUDA_CALL(self->queue.native, GraphKernelNodeSetAttribute, node,
                        CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE,
                        &(CUkernelNodeAttrValue){.cooperative = 1});
}

ferry_status fy_cuda_graph_add_copy(fy_cuda_graph *self, CUDA_MEMCPY3D copy, size_t size)
{
    copy.WidthInBytes = size;
    copy.Height = copy.Depth = 1;
    CUgraphNode node = NULL;
    return ADD_NODE(self, &node, Memcpy, &copy, self->queue.native->context);
}

ferry_status fy_cuda_graph_add_set(fy_cuda_graph *self, fy_address dst, unsigned char value,
                                   size_t size)
{
    const CUDA_MEMSET_NODE_PARAMS parameters = {
        .dst = dst, .value = value, .elementSize = 1, .width = size, .height = 1};
    CUgraphNode node = NULL;
    return ADD_NODE(self, &node, Memset, &parameters, self->queue.native->context);
}

static void run_host_node(void *argument)
{
    const host_node *self = argument;
    self->function(self->argument, FERRY_OK);
}

ferry_status fy_cuda_graph_add_call(fy_cuda_graph *self, void (*function)(void *, ferry_status),
                                    void *argument)
{
    host_node *call = fy_malloc(sizeof *call);
    if (!call)
        return FERRY_MEMORY_ERROR;
    *call = (host_node){function, argument, self->host_nodes};
    self->host_nodes = call;
    const CUDA_HOST_NODE_PARAMS parameters = {run_host_node, call};
    CUgraphNode node = NULL;
    return ADD_NODE(self, &node, Host, &parameters);
}

static ferry_status finish(fy_native_graph *graph)
{
    fy_cuda_graph *self = graph_of(graph);
    CUgraphExec executable = NULL;
    FERRY_TRY(
        FY_CUDA_CALL(self->queue.native, GraphInstantiateWithFlags, &executable, self->graph, 0));
    self->executable = executable;
    return FERRY_OK;
}

static ferry_status update(fy_native_graph *graph, size_t step, const fy_kernel *kernel,
                           const fy_launch *launch)
{
    const fy_cuda_graph *self = graph_of(graph);
    const CUDA_KERNEL_NODE_PARAMS parameters = describe_launch(kernel->handle, launch);
    return FY_CUDA_CALL(self->queue.native, GraphExecKernelNodeSetParams, self->executable,
                        self->last_nodes[step], &parameters);
}

static ferry_status launch_graph(fy_queue *queue, fy_native_graph *graph)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(on->native, GraphLaunch, graph_of(graph)->executable, on->stream);
}

const struct fy_graph_operations fy_cuda_graphs = {
    .open = open_graph,
    .begin_step = begin_step,
    .finish = finish,
    .update = update,
    .launch = launch_graph,
    .close = close_graph,
};
