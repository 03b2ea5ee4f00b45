/* Streams: handles on timelines. */
#include <ferry/stream.h>

#include "driver/context/resolve.h"
#include "driver/order/reclaim.h"
#include "driver/stream/settle.h"

/* CUDA's own handles for the default streams. */
enum {
    DEFAULT_HANDLE,
    LEGACY_HANDLE,
    PER_THREAD_HANDLE
};

static ferry_status create(ferry_context *context, fy_queue_kind kind, void *handle,
                           ferry_stream **out)
{
    FY_REQUIRE(out);
    FERRY_AUTO ferry_context *resolved = NULL;
    FERRY_TRY(fy_context_resolve(context, &resolved));
    FERRY_AUTO ferry_stream *self = fy_object_new(&fy_stream_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->context = ferry_retain(resolved);
    self->handle = handle;
    if (kind == FY_QUEUE_LEGACY) {
        self->timeline = ferry_retain(resolved->default_timeline);
    } else if (kind != FY_QUEUE_PER_THREAD) {
        FERRY_TRY(fy_timeline_open(resolved, kind, handle, &self->timeline));
        self->handle = resolved->backend->queue_handle(self->timeline->queue);
    }
    *out = ferry_retain(self);
    return FERRY_OK;
}

ferry_status ferry_stream_create(ferry_context *context, unsigned flags, ferry_stream **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_STREAM_NON_BLOCKING);
    return create(context, flags ? FY_QUEUE_NON_BLOCKING : FY_QUEUE_ORDINARY, NULL, out);
}

ferry_status ferry_external_stream(ferry_context *context, void *handle, ferry_stream **out)
{
    FY_PUBLIC_CALL();
    if ((uintptr_t)handle <= LEGACY_HANDLE)
        return create(context, FY_QUEUE_LEGACY, handle, out);
    return create(context,
                  (uintptr_t)handle == PER_THREAD_HANDLE ? FY_QUEUE_PER_THREAD : FY_QUEUE_EXTERNAL,
                  handle, out);
}

ferry_status ferry_default_stream(ferry_context *context, ferry_stream **out)
{
    FY_PUBLIC_CALL();
    return ferry_external_stream(context, (void *)DEFAULT_HANDLE, out);
}

ferry_status ferry_legacy_default_stream(ferry_context *context, ferry_stream **out)
{
    FY_PUBLIC_CALL();
    return ferry_external_stream(context, (void *)LEGACY_HANDLE, out);
}

ferry_status ferry_per_thread_default_stream(ferry_context *context, ferry_stream **out)
{
    FY_PUBLIC_CALL();
    return ferry_external_stream(context, (void *)PER_THREAD_HANDLE, out);
}

void *ferry_stream_handle(const ferry_stream *self)
{
    if (!fy_object_is(self, &fy_stream_class))
        return NULL;
    if (self->timeline && !self->timeline->lent)
        self->timeline->lent = true;
    return self->handle;
}

ferry_context *ferry_stream_context(const ferry_stream *self)
{
    return fy_object_is(self, &fy_stream_class) ? self->context : NULL;
}

ferry_status ferry_stream_synchronize(ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_context *context = NULL;
    fy_work work;
    FERRY_TRY(fy_stream_begin_recordable(stream, &context, &work));
    FERRY_TRY(fy_work_wait(&work));
    fy_context_relieve(context);
    return FERRY_OK;
}

void fy_stream_settle(ferry_stream *stream)
{
    FY_QUIETLY();
    FERRY_AUTO ferry_context *context = NULL;
    fy_work work;
    if (fy_stream_begin(stream, &context, &work) == FERRY_OK)
        (void)fy_work_settle(&work);
}

ferry_status ferry_stream_query(ferry_stream *stream, bool *done)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(done);
    FERRY_AUTO ferry_context *context = NULL;
    fy_work work;
    FERRY_TRY(fy_stream_begin(stream, &context, &work));
    FERRY_TRY(fy_timeline_query(work.timeline, done));
    if (*done)
        fy_retired_sweep(context);
    return FERRY_OK;
}

ferry_status ferry_stream_wait(ferry_stream *self, ferry_stream *other)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_AUTO ferry_context *other_context = NULL;
    fy_work work;
    fy_work other_work;
    FERRY_TRY(fy_stream_begin_recordable(self, &context, &work));
    FERRY_TRY(fy_stream_begin_recordable(other, &other_context, &other_work));
    FERRY_TRY(fy_work_follow(&work, &other_work));
    return other_work.recorder ? FERRY_OK : fy_work_queued(&work, NULL, 0);
}

void ferry_stream_scope_end(ferry_stream_scope *scope)
{
    if (!scope)
        return;
    if (scope->status && *scope->status == FERRY_OK)
        *scope->status = ferry_stream_synchronize(scope->stream);
    else
        fy_stream_settle(scope->stream);
    ferry_clear(&scope->stream);
}
