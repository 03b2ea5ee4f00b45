/* Graphs. A replay runs the nodes one at a time, in the order of the list. */
#include "compat/cuda/graph.h"

CUgraph graph_new(void)
{
    CUgraph self = handle_new(GRAPH, sizeof *self);
    if (!self)
        return NULL;
    self->references = 1;
    driver.live_objects++;
    return self;
}

static void free_nodes(task *node)
{
    for (task *next; node; node = next) {
        next = node->next;
        free(node->work.payload);
        free(node);
    }
}

void graph_release(CUgraph self)
{
    if (--self->references > 0)
        return;
    handle_forget(self);
    while (self->runs > 0)
        drain(self->context);
    free_nodes(self->first);
    free_nodes(self->replaced);
    free(self);
    driver.live_objects--;
}

/* Puts a new node where `link` points. */
static CUresult insert(task **link, work todo)
{
    task *node = malloc(sizeof *node);
    if (!node) {
        free(todo.payload);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *node = (task){.work = todo, .next = *link};
    *link = node;
    return CUDA_SUCCESS;
}

CUresult graph_add(CUgraph self, work todo)
{
    task **link = self->last ? &self->last->next : &self->first;
    TRY(insert(link, todo));
    self->last = *link;
    return CUDA_SUCCESS;
}

static CUresult find_place(CUgraph self, const CUgraphNode *after, size_t count, task ***out)
{
    REQUIRE_HANDLE(self, GRAPH);
    REQUIRE(count == 0 || (after && after[0]));
    task **link = count == 1 ? &task_of(after[0])->next : &self->first;
    for (size_t passed = count == 1; passed < count; link = &(*link)->next) {
        if (!*link)
            return misuse(CUDA_ERROR_INVALID_VALUE,
                          "a node depends on one twice, or on one of another graph");
        size_t i = 0;
        while (i < count && task_of(after[i]) != *link)
            i++;
        passed += i < count;
    }
    *out = link;
    return CUDA_SUCCESS;
}

CUresult graph_add_node(CUgraph self, const CUgraphNode *after, size_t count, work todo,
                        CUgraphNode *out)
{
    task **link = NULL;
    CUresult result = out ? find_place(self, after, count, &link) : CUDA_ERROR_INVALID_VALUE;
    if (result != CUDA_SUCCESS) {
        free(todo.payload);
        return result;
    }
    TRY(insert(link, todo));
    *out = (CUgraphNode)*link;
    return CUDA_SUCCESS;
}

CUresult graph_replace_payload(CUgraphExec executable, CUgraphNode node, void *payload)
{
    CUgraph self = (CUgraph)executable;
    TRY(insert(&self->replaced, (work){.payload = payload}));
    self->replaced->work.payload = task_of(node)->work.payload;
    task_of(node)->work.payload = payload;
    return CUDA_SUCCESS;
}

static CUresult run_host_node(void *payload, CUresult fault)
{
    const CUDA_HOST_NODE_PARAMS *call = payload;
    if (fault == CUDA_SUCCESS)
        call->fn(call->userData);
    return fault;
}

static CUresult describe_call(CUDA_HOST_NODE_PARAMS parameters, work *out)
{
    REQUIRE(parameters.fn);
    CUDA_HOST_NODE_PARAMS *call = malloc(sizeof *call);
    REQUIRE_MEMORY(call);
    *call = parameters;
    *out = (work){.body = run_host_node, .payload = call, .on_host = true};
    return CUDA_SUCCESS;
}

CUresult cuGraphAddHostNode(CUgraphNode *out, CUgraph self, const CUgraphNode *after, size_t count,
                            const CUDA_HOST_NODE_PARAMS *parameters)
{
    ENTER(IN_CONTEXT);
    REQUIRE(parameters);
    work call;
    TRY(describe_call(*parameters, &call));
    return graph_add_node(self, after, count, call, out);
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void *argument)
{
    ENTER(IN_CONTEXT);
    CUstream stream = NULL;
    work call;
    TRY(stream_find(handle, &stream));
    TRY(describe_call((CUDA_HOST_NODE_PARAMS){function, argument}, &call));
    return task_queue(stream, call, NULL);
}

CUresult cuGraphCreate(CUgraph *out, unsigned flags)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out && flags == 0);
    *out = graph_new();
    REQUIRE_MEMORY(*out);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph graph, unsigned long long flags)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out && flags == 0);
    REQUIRE_HANDLE(graph, GRAPH);
    graph->references++;
    *out = (CUgraphExec)graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER(RELEASING);
    REQUIRE_HANDLE(graph, GRAPH);
    graph_release(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    ENTER(RELEASING);
    REQUIRE_HANDLE(executable, GRAPH);
    graph_release((CUgraph)executable);
    return CUDA_SUCCESS;
}

static CUresult run_node(void *payload, CUresult fault)
{
    const work *node = payload;
    fault = node->body(node->payload, fault);
    if (node->counter)
        --*node->counter;
    return fault;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream handle)
{
    ENTER(IN_CONTEXT);
    wait_for_room(current_context());
    REQUIRE_HANDLE(executable, GRAPH);
    CUgraph self = (CUgraph)executable;
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    self->context = stream->context;
    for (task *node = self->first; node; node = node->next) {
        work *payload = malloc(sizeof *payload);
        REQUIRE_MEMORY(payload);
        *payload = node->work;
        TRY(task_queue(stream, (work){run_node, payload, &self->runs, node->work.on_host}, NULL));
        if (node->work.counter)
            ++*node->work.counter;
    }
    return wait_if_observed(stream);
}
