/* Graphs. A replay runs the nodes one at a time, in the order of the list. */
#include "compat/cuda/graph.h"

CUgraph graph_new(void)
{
    CUgraph self = allocate(sizeof *self);
    self->references = 1;
    driver.live_objects++;
    return self;
}

static void free_nodes(task *node)
{
    for (task *next; node; node = next) {
        next = node->next;
        free(node->payload);
        free(node);
    }
}

void graph_release(CUgraph self)
{
    if (--self->references > 0)
        return;
    while (self->runs > 0)
        (void)drain(current_context());
    free_nodes(self->first);
    free_nodes(self->replaced);
    free(self);
    driver.live_objects--;
}

task *graph_add(CUgraph self, task_body *body, void *payload)
{
    task *node = allocate(sizeof *node);
    *node = (task){.body = body, .payload = payload};
    *(self->last ? &self->last->next : &self->first) = node;
    return self->last = node;
}

task *graph_add_node(CUgraph self, const CUgraphNode *after, size_t count, task_body *body,
                     void *payload, CUgraphNode *out)
{
    task **link = &self->first;
    if (count == 1) {
        link = &task_of(after[0])->next;
    } else {
        for (size_t passed = 0; passed < count; link = &(*link)->next) {
            if (!*link)
                misuse("a node depends on one twice, or on one of another graph");
            size_t i = 0;
            while (i < count && task_of(after[i]) != *link)
                i++;
            passed += i < count;
        }
    }
    task *node = allocate(sizeof *node);
    *node = (task){.body = body, .payload = payload, .next = *link};
    *out = (CUgraphNode)node;
    return *link = node;
}

void graph_replace_payload(CUgraphExec executable, CUgraphNode node, void *payload)
{
    CUgraph self = (CUgraph)executable;
    task *old = allocate(sizeof *old);
    *old = (task){.payload = task_of(node)->payload, .next = self->replaced};
    self->replaced = old;
    task_of(node)->payload = payload;
}

static CUresult run_host_node(void *payload, CUresult fault)
{
    const CUDA_HOST_NODE_PARAMS *call = payload;
    if (fault == CUDA_SUCCESS)
        call->fn(call->userData);
    return fault;
}

CUresult cuGraphAddHostNode(CUgraphNode *out, CUgraph self, const CUgraphNode *after, size_t count,
                            const CUDA_HOST_NODE_PARAMS *parameters)
{
    ENTER(IN_CONTEXT);
    CUDA_HOST_NODE_PARAMS *call = allocate(sizeof *call);
    *call = *parameters;
    graph_add_node(self, after, count, run_host_node, call, out)->on_host = true;
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *out, unsigned flags)
{
    ENTER(IN_CONTEXT);
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    *out = graph_new();
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph graph, unsigned long long flags)
{
    ENTER(IN_CONTEXT);
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    graph->references++;
    *out = (CUgraphExec)graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph self)
{
    ENTER(RELEASING);
    graph_release(self);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec self)
{
    ENTER(RELEASING);
    graph_release((CUgraph)self);
    return CUDA_SUCCESS;
}

static CUresult run_node(void *payload, CUresult fault)
{
    const task *node = payload;
    fault = node->body(node->payload, fault);
    if (node->counter)
        --*node->counter;
    return fault;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream handle)
{
    ENTER(IN_CONTEXT);
    CUgraph self = (CUgraph)executable;
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    for (task *node = self->first; node; node = node->next) {
        task *payload = allocate(sizeof *payload);
        *payload = *node;
        if (node->counter)
            ++*node->counter;
        task *run = task_queue(stream, run_node, payload, NULL);
        run->on_host = node->on_host;
        task_count(run, &self->runs);
    }
    return CUDA_SUCCESS;
}
