#include "driver/graph/recording.h"

#include <search.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/lock.h"

pthread_mutex_t fy_recordings_lock = PTHREAD_MUTEX_INITIALIZER;

static const fy_class recording_class = {"a recording", free};

static ferry_status join(fy_recording *self, fy_timeline *timeline)
{
    if (timeline->lane)
        return FY_FAIL(FERRY_RUNTIME_ERROR, "the stream is already recording a graph");
    if (self->graph->lane_count == FY_MAX_LANES)
        return FY_FAIL(FERRY_RUNTIME_ERROR, "a graph takes no more than %d streams", FY_MAX_LANES);
    int index = self->graph->lane_count++;
    self->lanes[index] =
        (fy_lane){.recording = self, .index = index, .timeline = ferry_retain(timeline)};
    timeline->lane = &self->lanes[index];
    timeline->recording_thread = timeline->kind == FY_QUEUE_LEGACY ? &fy_call : NULL;
    timeline->recorder = self->recorder;
    return FERRY_OK;
}

static void detach(fy_lane *lane)
{
    if (!lane->timeline)
        return;
    lane->timeline->recorder = NULL;
    lane->timeline->lane = NULL;
    ferry_clear(&lane->timeline);
}

ferry_status fy_recording_begin(const fy_work *work, const fy_recorder *recorder)
{
    FERRY_AUTO ferry_graph *graph = NULL;
    FERRY_TRY(fy_graph_create(work->context, &graph));
    FERRY_AUTO fy_recording *self = fy_object_new(&recording_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->graph = graph;
    self->recorder = recorder;
    FY_LOCKED(&fy_recordings_lock);
    FERRY_TRY(join(self, work->timeline));
    ferry_retain(graph);
    ferry_retain(self);
    return FERRY_OK;
}

void fy_recording_end(fy_recording *self)
{
    for (int i = 0; i < self->graph->lane_count; i++)
        detach(&self->lanes[i]);
    tdestroy(self->operands, free);
    ferry_clear(&self->graph);
    ferry_release(self);
}

void fy_recording_leave(fy_timeline *timeline)
{
    FY_LOCKED(&fy_recordings_lock);
    fy_lane *lane = timeline->lane;
    if (lane && lane->index == 0)
        fy_recording_end(lane->recording);
    else if (lane)
        detach(lane);
}

ferry_status fy_lane_of(const fy_timeline *timeline, fy_lane **out)
{
    *out = timeline->lane;
    return *out ? FERRY_OK
                : FY_FAIL(FERRY_RUNTIME_ERROR, "the stream's recording ended during this call");
}

ferry_status fy_lane_add(fy_lane *self, fy_step *step)
{
    ferry_graph *graph = self->recording->graph;
    step->after = fy_calloc((size_t)graph->lane_count, sizeof *step->after);
    if (!step->after || fy_reserve((void *)&graph->steps, &graph->step_capacity,
                                   graph->step_count + 1, sizeof(fy_step *)) != FERRY_OK) {
        fy_step_free(step);
        return FERRY_MEMORY_ERROR;
    }
    for (int lane = 0; lane < graph->lane_count; lane++) {
        if (self->frontier.steps[lane] > 0)
            step->after[step->after_count++] = self->frontier.steps[lane] - 1;
        self->frontier.steps[lane] = 0;
    }
    step->graph = graph;
    step->lane = self->index;
    step->index = graph->step_count++;
    graph->steps[step->index] = step;
    self->frontier.steps[self->index] = step->index + 1;
    return FERRY_OK;
}

typedef struct point {
    fy_graph_point base;
    fy_recording *recording; /* held */
    fy_frontier frontier;
} point;

static void destroy_point(void *object)
{
    ferry_release(((point *)object)->recording);
    free(object);
}

static const fy_class point_class = {"a point in a graph", destroy_point};

static ferry_status follow(const fy_graph_point *base, const fy_work *work)
{
    const point *self = (const point *)base;
    FY_LOCKED(&fy_recordings_lock);
    const ferry_graph *graph = self->recording->graph;
    /* A loop that is recorded again starts by waiting for the last events of the time before. */
    if (!graph && work->recorder)
        return FERRY_OK;
    if (!graph)
        return FY_FAIL(FERRY_RUNTIME_ERROR,
                       "the event was last recorded in a graph, and no replay sets it");
    if (work->context != graph->context)
        return FY_FAIL(FERRY_VALUE_ERROR, "a stream of device %d cannot join a graph of device %d",
                       work->context->device->id, graph->context->device->id);
    fy_timeline *timeline = work->timeline;
    if (!work->recorder && timeline->kind == FY_QUEUE_LEGACY)
        return FY_FAIL(FERRY_RUNTIME_ERROR, "the default stream cannot join another's recording");
    if (!timeline->lane || timeline->lane->recording != self->recording)
        FERRY_TRY(join(self->recording, timeline));
    size_t *steps = timeline->lane->frontier.steps;
    for (int lane = 0; lane < graph->lane_count; lane++)
        steps[lane] = FY_MAX(steps[lane], self->frontier.steps[lane]);
    return FERRY_OK;
}

ferry_status fy_recording_mark(const fy_work *work, fy_graph_point **out)
{
    FY_LOCKED(&fy_recordings_lock);
    fy_lane *lane;
    FERRY_TRY(fy_lane_of(work->timeline, &lane));
    point *self = fy_object_new(&point_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->base.follow = follow;
    self->recording = ferry_retain(lane->recording);
    self->frontier = lane->frontier;
    *out = &self->base;
    return FERRY_OK;
}
