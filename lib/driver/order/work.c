#include "driver/order/work.h"

#include <stdlib.h>

#include "base/thread.h"
#include "driver/order/retired.h"

enum {
    CALLS_PER_SWEEP = 16 /* a sweep asks the driver, which costs a third of a launch */
};

static void destroy_stream(void *object)
{
    ferry_stream *self = object;
    if (fy_driver_is_forked())
        return;
    if (self->timeline && self->timeline != self->context->default_timeline)
        fy_timeline_close(self->timeline);
    ferry_release(self->timeline);
    ferry_release(self->context);
    free(self);
}

const fy_class fy_stream_class = {"a stream", destroy_stream};

static ferry_status find_queue(fy_work *work, ferry_context *context, const ferry_stream *stream)
{
    fy_timeline *timeline = stream ? stream->timeline : context->default_timeline;
    if (!timeline)
        FERRY_TRY(fy_timeline_of_this_thread(context, &timeline));
    const fy_recorder *recorder = fy_timeline_recorder(timeline);
    if (recorder) {
        *work =
            (fy_work){context, timeline, recorder->backend, (fy_queue *)timeline, recorder, false};
        return FERRY_OK;
    }
    /* The legacy stream itself cannot be captured. */
    bool captured = timeline->kind != FY_QUEUE_LEGACY && fy_timeline_is_captured(timeline);
    *work = (fy_work){context, timeline, context->backend, timeline->queue, NULL, captured};
    return FERRY_OK;
}

ferry_status fy_work_begin_replayable(fy_work *work, ferry_context *context, ferry_stream *stream)
{
    FY_OPTIONAL_OBJECT(stream, &fy_stream_class);
    FERRY_TRY(fy_driver_enter());
    if (stream && stream->context != context)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "the stream belongs to device %d, but the work to device %d",
                       stream->context->device->id, context->device->id);
    static _Thread_local unsigned calls;
    if (context->pressing > 0 && ++calls % CALLS_PER_SWEEP == 0)
        fy_retired_sweep(context);
    return find_queue(work, context, stream);
}

ferry_status fy_work_begin(fy_work *work, ferry_context *context, ferry_stream *stream)
{
    FERRY_TRY(fy_work_begin_replayable(work, context, stream));
    return fy_work_refuse_graph(work, "this call");
}

ferry_status fy_work_refuse_capture(const fy_work *work, const char *what)
{
    if (!work->captured)
        return FERRY_OK;
    return FY_FAIL(FERRY_RUNTIME_ERROR,
                   "%s cannot be captured, and other code is capturing the stream into a CUDA "
                   "graph; only launches, device copies and fills can",
                   what);
}

ferry_status fy_work_refuse_graph(const fy_work *work, const char *what)
{
    if (!work->recorder)
        return fy_work_refuse_capture(work, what);
    return FY_FAIL(FERRY_RUNTIME_ERROR,
                   "%s cannot be replayed, and the stream is recording a graph", what);
}

static ferry_status follow_allocation(const fy_work *work, const fy_resource *resource)
{
    fy_timeline *timeline = resource->allocated_on;
    if (timeline == work->timeline || fy_timeline_has_passed(timeline, resource->allocated_at))
        return FERRY_OK;
    /* A graph cannot depend on work outside it. */
    if (work->captured)
        return fy_timeline_wait(timeline, resource->allocated_at, FY_NEVER);
    return fy_timeline_hold_back(timeline, resource->allocated_at, work->queue);
}

ferry_status fy_work_admit(const fy_work *work, fy_resource *const *resources, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fy_resource *resource = resources[i];
        if (!resource)
            continue;
        if (resource->dead)
            return FY_FAIL(FERRY_DEAD_MEMORY_ERROR, "the memory has been unpinned");
        if (work->recorder)
            continue;
        if (resource->allocated_on)
            FERRY_TRY(follow_allocation(work, resource));
        if (!fy_resource_find_use(resource, work->timeline))
            FERRY_TRY(fy_resource_admit(resource, work->timeline));
    }
    return work->recorder ? work->recorder->keep(work, resources, count) : FERRY_OK;
}

/* Keeps a producer from writing to its memory again while this work is using it. */
static ferry_status hold_producer_back(const fy_work *work, uint64_t ticket,
                                       const ferry_stream *stream)
{
    fy_work producer;
    FERRY_TRY(find_queue(&producer, stream->context, stream));
    if (producer.timeline == work->timeline || producer.captured)
        return FERRY_OK;
    return fy_timeline_hold_back(work->timeline, ticket, producer.timeline->queue);
}

ferry_status fy_work_queued(const fy_work *work, fy_resource *const *resources, size_t count)
{
    if (work->recorder)
        return FERRY_OK;
    if (work->captured) {
        for (size_t i = 0; i < count; i++)
            if (resources[i])
                resources[i]->exposed = true;
        return FERRY_OK;
    }
    uint64_t ticket;
    ferry_status status = fy_timeline_take_ticket(work->timeline, &ticket);
    for (size_t i = 0; i < count; i++) {
        fy_use *use = resources[i] ? fy_resource_find_use(resources[i], work->timeline) : NULL;
        if (!use)
            continue;
        fy_ticket_raise(&use->ticket, ticket);
        if (resources[i]->producer && status == FERRY_OK)
            status = hold_producer_back(work, ticket, resources[i]->producer);
    }
    return status;
}

ferry_status fy_work_wait(const fy_work *work)
{
    FERRY_TRY(fy_work_refuse_graph(work, "a call that waits"));
    ferry_status status = fy_timeline_synchronize(work->timeline, FY_FOR_USER);
    fy_retired_sweep(work->context);
    return status;
}

/* A kernel may have been given the bare address of memory that other code knows. */
static bool may_be_in_use(fy_resource *resource, fy_timeline *timeline)
{
    const fy_use *use = fy_resource_find_use(resource, timeline);
    bool suspect = (use && !fy_use_is_over(use)) || resource->exposed || resource->type->borrowed;
    return suspect && !fy_timeline_is_idle(timeline);
}

/* A marker waits for whatever the queue's next work would. The driver need not put it in an idle
 * queue to do so, and so a wait for the queue is not enough. */
static ferry_status wait_for_marker(const fy_work *work)
{
    fy_marker *marker;
    FERRY_TRY(work->backend->marker_open(work->context->native, false, &marker));
    ferry_status status = work->backend->marker_record(marker, work->queue);
    if (status == FERRY_OK)
        status = work->backend->marker_synchronize(marker);
    work->backend->marker_close(marker);
    return status;
}

ferry_status fy_work_wait_for_turn(const fy_work *work, fy_resource *const *resources, size_t count)
{
    FERRY_TRY(fy_work_refuse_graph(work, "a call that waits"));
    const fy_queue_kind kind = work->timeline->kind;
    for (size_t i = 0; i < count && kind != FY_QUEUE_LEGACY && kind != FY_QUEUE_NON_BLOCKING; i++) {
        if (resources[i] && may_be_in_use(resources[i], work->context->default_timeline)) {
            FERRY_TRY(wait_for_marker(work));
            break;
        }
    }
    return fy_work_wait(work);
}

bool fy_work_settle(const fy_work *work)
{
    FY_QUIETLY();
    return !work->captured && !work->recorder &&
           fy_timeline_synchronize(work->timeline, FY_FOR_CLEANUP) == FERRY_OK;
}

ferry_status fy_finish_work(const fy_work *work, fy_resource *const *resources, size_t count,
                            bool wait, ferry_status status)
{
    if (work->recorder)
        return status;
    if (status == FERRY_OK && !wait)
        return fy_work_queued(work, resources, count);
    if (status == FERRY_OK)
        status = fy_work_wait(work);
    if (status == FERRY_OK)
        return FERRY_OK;

    /* A part may be under way. A call that waits must not leave it running; if it has to, or if the
     * call does not wait, the operands must outlive that part. */
    FY_QUIETLY();
    if (!wait || !fy_work_settle(work)) {
        ferry_status ignored = fy_work_queued(work, resources, count);
        (void)ignored;
    }
    return status;
}

ferry_status fy_work_follow(const fy_work *work, const fy_work *other)
{
    if (work->timeline == other->timeline)
        return FERRY_OK;
    if (other->recorder) {
        FERRY_AUTO fy_graph_point *point = NULL;
        FERRY_TRY(other->recorder->mark(other, &point));
        return point->follow(point, work);
    }
    if (work->recorder)
        return fy_timeline_is_idle(other->timeline)
                   ? FERRY_OK
                   : fy_work_refuse_graph(work, "a wait for work outside the graph");
    const fy_backend *backend = other->backend;
    fy_marker *marker;
    FERRY_TRY(backend->marker_open(other->context->native, false, &marker));
    ferry_status status = backend->marker_record(marker, other->queue);
    if (status == FERRY_OK)
        status = backend->queue_wait(work->queue, marker);
    backend->marker_close(marker);
    return status;
}

static ferry_status follow_use(fy_timeline *timeline, uint64_t ticket, void *state)
{
    const fy_work *work = state;
    return timeline == work->timeline || fy_timeline_is_idle(timeline)
               ? FERRY_OK
               : fy_timeline_hold_back(timeline, ticket, work->queue);
}

ferry_status fy_work_follow_uses(const fy_work *work, fy_resource *resource)
{
    FERRY_TRY(fy_resource_visit_uses(resource, follow_use, (void *)work));
    return fy_work_queued(work, NULL, 0);
}
