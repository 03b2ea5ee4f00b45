#include "driver/graph/replay.h"

static ferry_status build_native(ferry_graph *graph)
{
    const fy_backend *backend = graph->context->backend;
    FERRY_TRY(backend->graphs->open(graph->context->native, graph->step_count, &graph->native));
    for (size_t i = 0; i < graph->step_count; i++) {
        const fy_step *step = graph->steps[i];
        fy_queue *queue;
        FERRY_TRY(
            backend->graphs->begin_step(graph->native, step->after, step->after_count, &queue));
        FERRY_TRY(step->queue(step, backend, queue));
    }
    return backend->graphs->finish(graph->native);
}

/* Lanes stay apart, so that a missing wait between two streams shows as it would on a GPU. */
static ferry_status open_lanes(ferry_graph *graph)
{
    const fy_backend *backend = graph->context->backend;
    fy_native_context *native = graph->context->native;
    for (int lane = 0; lane < graph->lane_count && graph->lane_count > 1; lane++) {
        FERRY_TRY(backend->marker_open(native, false, &graph->lanes[lane].marker));
        if (lane > 0)
            FERRY_TRY(backend->queue_open(native, FY_QUEUE_NON_BLOCKING, NULL,
                                          &graph->lanes[lane].queue));
    }
    for (size_t i = 0; i < graph->step_count; i++) {
        const fy_step *step = graph->steps[i];
        for (size_t k = 0; k < step->after_count; k++) {
            fy_step *earlier = graph->steps[step->after[k]];
            if (earlier->lane != step->lane && !earlier->marker)
                FERRY_TRY(backend->marker_open(native, false, &earlier->marker));
        }
    }
    return FERRY_OK;
}

ferry_status fy_replay_prepare(ferry_graph *graph)
{
    const fy_backend *backend = graph->context->backend;
    ferry_status status = backend->graphs ? build_native(graph) : open_lanes(graph);
    if (status != FERRY_OK)
        fy_replay_unprepare(graph, backend);
    return status;
}

static void close_marker(const fy_backend *backend, fy_marker **marker)
{
    if (*marker)
        backend->marker_close(*marker);
    *marker = NULL;
}

void fy_replay_unprepare(ferry_graph *graph, const fy_backend *backend)
{
    if (backend->graphs && graph->native)
        backend->graphs->close(graph->native);
    graph->native = NULL;
    for (size_t i = 0; i < graph->step_count; i++)
        close_marker(backend, &graph->steps[i]->marker);
    for (int lane = 0; lane < graph->lane_count; lane++) {
        close_marker(backend, &graph->lanes[lane].marker);
        if (graph->lanes[lane].queue)
            backend->queue_close(graph->lanes[lane].queue);
        graph->lanes[lane].queue = NULL;
    }
}

static ferry_status queue_step(const ferry_graph *graph, const fy_step *step, const fy_work *work)
{
    const fy_backend *backend = work->backend;
    fy_queue *queue = step->lane > 0 ? graph->lanes[step->lane].queue : work->queue;
    for (size_t k = 0; k < step->after_count; k++) {
        const fy_step *earlier = graph->steps[step->after[k]];
        if (earlier->lane != step->lane)
            FERRY_TRY(backend->queue_wait(queue, earlier->marker));
    }
    FERRY_TRY(step->queue(step, backend, queue));
    return step->marker ? backend->marker_record(step->marker, queue) : FERRY_OK;
}

static ferry_status queue_steps(const ferry_graph *graph, const fy_work *work)
{
    const fy_backend *backend = work->backend;
    if (graph->lane_count > 1)
        FERRY_TRY(backend->marker_record(graph->lanes[0].marker, work->queue));
    for (int lane = 1; lane < graph->lane_count; lane++)
        FERRY_TRY(backend->queue_wait(graph->lanes[lane].queue, graph->lanes[0].marker));
    for (size_t i = 0; i < graph->step_count; i++)
        FERRY_TRY(queue_step(graph, graph->steps[i], work));
    for (int lane = 1; lane < graph->lane_count; lane++) {
        FERRY_TRY(backend->marker_record(graph->lanes[lane].marker, graph->lanes[lane].queue));
        FERRY_TRY(backend->queue_wait(work->queue, graph->lanes[lane].marker));
    }
    return FERRY_OK;
}

ferry_status fy_replay(const ferry_graph *graph, const fy_work *work)
{
    if (graph->native)
        return work->backend->graphs->launch(work->queue, graph->native);
    ferry_status status = queue_steps(graph, work);
    /* The caller's ticket would not cover a lane that was never joined. */
    for (int lane = 1; status != FERRY_OK && lane < graph->lane_count; lane++)
        (void)work->backend->queue_synchronize(graph->lanes[lane].queue, FY_FOR_CLEANUP);
    return status;
}
