/* The graph object, and its replays. */
#include "driver/graph/graph.h"

#include "base/alloc.h"
#include "base/lock.h"
#include "driver/graph/replay.h"
#include "driver/order/retired.h"

fy_step *fy_step_new(ferry_status (*queue)(const fy_step *, const fy_backend *, fy_queue *),
                     size_t size)
{
    fy_step *self = fy_calloc(1, sizeof *self + size);
    if (self)
        self->queue = queue;
    return self;
}

void fy_step_free(fy_step *self)
{
    if (!self)
        return;
    ferry_release(self->owner);
    free(self->after);
    free(self);
}

static void dispose(fy_resource *resource, ferry_context *context)
{
    ferry_graph *self = FY_ITEM(resource, ferry_graph, resource);
    fy_replay_unprepare(self, context->backend);
    for (size_t i = 0; i < self->step_count; i++)
        fy_step_free(self->steps[i]);
    ferry_release(self->stream);
    fy_resource_reset(resource);
    pthread_mutex_destroy(&self->lock);
    free((void *)self->steps);
    free((void *)self->kernels);
    free((void *)self->operands);
    free(self);
}

/* Each operand has the replays' tickets too, so only the steps need to stay. */
static void destroy(void *object)
{
    ferry_graph *self = object;
    if (fy_driver_is_forked())
        return;
    ferry_context *context = self->context;
    for (size_t i = 1; i < self->operand_count; i++)
        ferry_release(self->operands[i]->object);
    for (size_t i = 0; i < self->step_count; i++)
        ferry_clear((void *)&self->steps[i]->owner);
    fy_resource_retire(&self->resource, context);
    ferry_release(context);
}

static const fy_resource_class resource_class = {.dispose = dispose};
const fy_class fy_graph_class = {"a graph", destroy};

ferry_status fy_graph_create(ferry_context *context, ferry_graph **out)
{
    FERRY_AUTO ferry_graph *self = fy_object_new(&fy_graph_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->resource.type = &resource_class;
    self->context = ferry_retain(context);
    pthread_mutex_init(&self->lock, NULL);
    FERRY_TRY(
        fy_reserve((void *)&self->operands, &self->operand_capacity, 1, sizeof(fy_resource *)));
    self->operands[self->operand_count++] = &self->resource;
    *out = ferry_retain(self);
    return FERRY_OK;
}

ferry_status ferry_graph_launch(const ferry_graph *self, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_graph_class);
    ferry_graph *graph = (ferry_graph *)self;
    fy_work work;
    FERRY_TRY(fy_work_begin(&work, graph->context, stream));
    FY_LOCKED(&graph->lock);
    FERRY_TRY(fy_work_admit(&work, graph->operands, graph->operand_count));
    FERRY_TRY(fy_work_follow_uses(&work, &graph->resource));
    return fy_finish_work(&work, graph->operands, graph->operand_count, false,
                          fy_replay(graph, &work));
}

size_t ferry_graph_kernel_count(const ferry_graph *self)
{
    return fy_object_is(self, &fy_graph_class) ? self->kernel_count : 0;
}
