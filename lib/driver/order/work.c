#include "driver/order/work.h"

#include "driver/context/current.h"
#include "driver/order/timeline.h"

enum {
    CALLS_PER_SWEEP = 16 /* a sweep asks the driver, which costs a third of a launch */
};

ferry_status fy_work_begin(fy_work *work, ferry_context *context, ferry_stream *stream)
{
    FY_OPTIONAL_OBJECT(stream, &fy_stream_class);
    FERRY_TRY(fy_driver_enter());
    if (stream && stream->context != context)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "the stream belongs to device %d, but the work to device %d",
                       stream->context->device->id, context->device->id);

    fy_timeline *timeline = stream ? stream->timeline : context->default_timeline;
    if (!timeline)
        FERRY_TRY(fy_current_timeline(context, &timeline));
    *work = (fy_work){context, timeline, timeline->queue};

    static _Thread_local unsigned calls;
    if (context->retired_count > 0 && ++calls % CALLS_PER_SWEEP == 0)
        fy_resources_sweep(context);
    return FERRY_OK;
}

static ferry_status follow_allocation(const fy_work *work, const fy_resource *resource)
{
    if (resource->dead)
        return FY_FAIL(FERRY_DEAD_MEMORY_ERROR, "the memory has been unpinned");
    const fy_use *use = &resource->allocation;
    if (!use->timeline || use->timeline == work->timeline ||
        fy_timeline_has_passed(use->timeline, use->ticket))
        return FERRY_OK;
    return fy_timeline_hold_back(use->timeline, use->ticket, work->queue);
}

ferry_status fy_work_admit(const fy_work *work, fy_resource *const *resources, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!resources[i])
            continue;
        FERRY_TRY(follow_allocation(work, resources[i]));
        if (resources[i]->admitted != work->timeline)
            FERRY_TRY(fy_resource_admit(resources[i], work->timeline));
    }
    return FERRY_OK;
}

ferry_status fy_work_queued(const fy_work *work, fy_resource *const *resources, size_t count)
{
    uint64_t ticket;
    ferry_status status = fy_timeline_take_ticket(work->timeline, &ticket);
    pthread_mutex_lock(&fy_ledger);
    for (size_t i = 0; i < count; i++) {
        fy_use *use = resources[i] ? fy_resource_find_use(resources[i], work->timeline) : NULL;
        if (use && use->ticket < ticket)
            use->ticket = ticket;
    }
    pthread_mutex_unlock(&fy_ledger);
    return status;
}

ferry_status fy_work_wait(const fy_work *work)
{
    ferry_status status = fy_timeline_synchronize(work->timeline);
    fy_resources_sweep(work->context);
    return status;
}

ferry_status fy_work_follow(const fy_work *work, const fy_work *other)
{
    if (work->timeline == other->timeline)
        return FERRY_OK;
    const fy_backend *backend = other->context->backend;
    fy_marker *marker;
    FERRY_TRY(backend->marker_open(other->context->native, false, &marker));
    ferry_status status = backend->marker_record(marker, other->queue);
    if (status == FERRY_OK)
        status = backend->queue_wait(work->queue, marker);
    backend->marker_close(marker);
    return status;
}
