/* Events. */
#include <ferry/stream.h>

#include <stdlib.h>

#include "driver/context/resolve.h"
#include "driver/order/reclaim.h"

struct ferry_event {
    fy_object object;
    ferry_context *context;
    fy_marker *marker;
    bool timing;
    atomic_bool recorded;
    _Atomic(fy_graph_point *) point; /* held, if its latest record was made in a graph */
};

static void destroy(void *object)
{
    ferry_event *self = object;
    if (fy_driver_is_forked())
        return;
    if (self->marker)
        self->context->backend->marker_close(self->marker);
    ferry_release(self->point);
    ferry_release(self->context);
    free(self);
}

static const fy_class event_class = {"an event", destroy};

ferry_status ferry_event_create(ferry_context *context, unsigned flags, ferry_event **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_EVENT_NO_TIMING);
    FY_REQUIRE(out);
    FERRY_AUTO ferry_context *resolved = NULL;
    FERRY_TRY(fy_context_resolve(context, &resolved));
    FERRY_AUTO ferry_event *self = fy_object_new(&event_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->context = ferry_retain(resolved);
    self->timing = !(flags & FERRY_EVENT_NO_TIMING);
    FERRY_TRY(resolved->backend->marker_open(resolved->native, self->timing, &self->marker));
    *out = ferry_retain(self);
    return FERRY_OK;
}

/* Keeps a point from being released between its reading and its retaining. */
static pthread_mutex_t points_lock = PTHREAD_MUTEX_INITIALIZER;

static void set_point(ferry_event *self, fy_graph_point *point)
{
    if (!point && !self->point)
        return;
    pthread_mutex_lock(&points_lock);
    fy_graph_point *earlier = atomic_exchange(&self->point, point);
    pthread_mutex_unlock(&points_lock);
    ferry_release(earlier);
}

static fy_graph_point *hold_point(ferry_event *self)
{
    if (!self->point)
        return NULL;
    pthread_mutex_lock(&points_lock);
    fy_graph_point *point = ferry_retain(self->point);
    pthread_mutex_unlock(&points_lock);
    return point;
}

static ferry_status enter_on_host(const ferry_event *self)
{
    FERRY_TRY(fy_driver_enter());
    if (self->point)
        return FY_FAIL(FERRY_RUNTIME_ERROR,
                       "the event was last recorded in a graph, where it only orders the streams");
    return FERRY_OK;
}

ferry_status ferry_event_record(ferry_event *self, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &event_class);
    fy_work work;
    FERRY_TRY(fy_work_begin_replayable(&work, self->context, stream));
    FERRY_TRY(fy_work_refuse_capture(&work, "an event"));
    fy_graph_point *point = NULL;
    FERRY_TRY(work.recorder ? work.recorder->mark(&work, &point)
                            : work.backend->marker_record(self->marker, work.queue));
    set_point(self, point);
    self->recorded = true;
    return FERRY_OK;
}

ferry_status ferry_event_wait(ferry_event *self, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &event_class);
    FERRY_AUTO ferry_context *context = NULL;
    fy_work work;
    FERRY_TRY(fy_stream_begin_recordable(stream, &context, &work));
    FERRY_AUTO fy_graph_point *point = hold_point(self);
    if (point)
        return point->follow(point, &work);
    if (work.recorder) {
        bool done;
        FERRY_TRY(ferry_event_query(self, &done));
        return done ? FERRY_OK : fy_work_refuse_graph(&work, "a wait for work outside the graph");
    }
    FERRY_TRY(context->backend->queue_wait(work.queue, self->marker));
    return fy_work_queued(&work, NULL, 0);
}

ferry_status ferry_event_synchronize(ferry_event *self)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &event_class);
    FERRY_TRY(enter_on_host(self));
    ferry_status status = self->context->backend->marker_synchronize(self->marker);
    fy_retired_sweep(self->context);
    fy_context_relieve(self->context);
    return status;
}

ferry_status ferry_event_query(ferry_event *self, bool *done)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &event_class);
    FY_REQUIRE(done);
    FERRY_TRY(enter_on_host(self));
    return self->context->backend->marker_query(self->marker, FY_FOR_USER, done);
}

static ferry_status check_timed(ferry_event *self, const char *which)
{
    if (!self->timing)
        return FY_FAIL(FERRY_CUDA_API_ERROR, "the %s event was made without timing", which);
    if (!self->recorded)
        return FY_FAIL(FERRY_CUDA_API_ERROR, "the %s event has not been recorded", which);
    bool done;
    FERRY_TRY(ferry_event_query(self, &done));
    if (!done)
        return FY_FAIL(FERRY_CUDA_API_ERROR, "the %s event is not complete; wait for it", which);
    return FERRY_OK;
}

ferry_status ferry_event_elapsed_time(ferry_event *self, ferry_event *end, float *milliseconds)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &event_class);
    FY_REQUIRE_OBJECT(end, &event_class);
    FY_REQUIRE(milliseconds);
    if (self->context != end->context)
        return FY_FAIL(FERRY_VALUE_ERROR, "the events belong to devices %d and %d",
                       self->context->device->id, end->context->device->id);
    FERRY_TRY(check_timed(self, "first"));
    FERRY_TRY(check_timed(end, "second"));
    return self->context->backend->marker_elapsed(self->marker, end->marker, milliseconds);
}

void *ferry_event_handle(const ferry_event *self)
{
    return fy_object_is(self, &event_class) ? self->context->backend->marker_handle(self->marker)
                                            : NULL;
}
