/* Each thread's stack of contexts, and the context of a call. */
#include "driver/context/resolve.h"

#include "base/thread.h"
#include "driver/order/reclaim.h"

enum {
    MAX_DEPTH = 32
};

static _Thread_local struct {
    int depth;
    ferry_context *stack[MAX_DEPTH];
} own;

static void empty_stack(void)
{
    while (own.depth > 0 && !fy_driver_is_forked())
        ferry_release(own.stack[--own.depth]);
}

static ferry_context *current_context(void)
{
    return own.depth > 0 ? own.stack[own.depth - 1] : NULL;
}

ferry_status fy_context_resolve(ferry_context *context, ferry_context **out)
{
    FY_OPTIONAL_OBJECT(context, &fy_context_class);
    FERRY_TRY(fy_driver_enter());
    if (!context)
        context = current_context();
    if (context) {
        *out = ferry_retain(context);
        return FERRY_OK;
    }
    int id;
    FERRY_TRY(fy_platform.backend->active_device(&id));
    return fy_context_open(id >= 0 && id < fy_platform.device_count ? id : 0, out);
}

ferry_status fy_context_resolve_with(ferry_context *context, ferry_stream *stream,
                                     ferry_context **out)
{
    FY_OPTIONAL_OBJECT(stream, &fy_stream_class);
    return fy_context_resolve(!context && stream ? stream->context : context, out);
}

ferry_status fy_stream_begin(ferry_stream *stream, ferry_context **context, fy_work *work)
{
    FERRY_TRY(fy_context_resolve_with(NULL, stream, context));
    return fy_work_begin(work, *context, stream);
}

ferry_status fy_stream_begin_recordable(ferry_stream *stream, ferry_context **context,
                                        fy_work *work)
{
    FERRY_TRY(fy_context_resolve_with(NULL, stream, context));
    FERRY_TRY(fy_work_begin_replayable(work, *context, stream));
    return fy_work_refuse_capture(work, "this call");
}

ferry_status ferry_current_context(ferry_context **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    return fy_context_resolve(NULL, out);
}

ferry_status ferry_device_get_primary_context(const ferry_device *self, ferry_context **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_device_class);
    FY_REQUIRE(out);
    FERRY_TRY(fy_driver_enter());
    return fy_context_open(self->id, out);
}

ferry_status ferry_get_current_device(ferry_device **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(fy_context_resolve(NULL, &context));
    *out = context->device;
    return FERRY_OK;
}

ferry_device *ferry_context_device(const ferry_context *self)
{
    ferry_device *device = NULL;
    if (!self)
        return ferry_get_current_device(&device) == FERRY_OK ? device : NULL;
    return fy_object_is(self, &fy_context_class) ? self->device : NULL;
}

ferry_status ferry_context_push(ferry_context *self)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_context_class);
    FERRY_TRY(fy_driver_enter());
    if (own.depth == MAX_DEPTH)
        return FY_FAIL(FERRY_RUNTIME_ERROR, "this thread has already pushed %d contexts",
                       MAX_DEPTH);
    static _Thread_local fy_exit_hook hook = {.run = empty_stack};
    FERRY_TRY(fy_at_thread_exit(&hook));
    own.stack[own.depth++] = ferry_retain(self);
    return FERRY_OK;
}

ferry_status ferry_context_pop(ferry_context *self)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_context_class);
    FERRY_TRY(fy_driver_enter());
    if (current_context() != self)
        return FY_FAIL(FERRY_RUNTIME_ERROR,
                       "the context of device %d is not on top of this thread's stack",
                       self->device->id);
    ferry_release(own.stack[--own.depth]);
    return FERRY_OK;
}

ferry_status ferry_select_device(int id)
{
    FY_PUBLIC_CALL();
    ferry_device *device;
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(ferry_get_device(id, &device));
    FERRY_TRY(ferry_device_get_primary_context(device, &context));
    if (own.depth > 0)
        ferry_release(own.stack[--own.depth]);
    return ferry_context_push(context);
}

ferry_status ferry_close(void)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(fy_driver_enter());
    empty_stack();
    ferry_status first = FERRY_OK;
    for (int id = 0; id < fy_platform.device_count; id++) {
        FERRY_AUTO ferry_context *self = fy_context_find(id, true);
        if (!self)
            continue;
        ferry_status status = fy_context_drain(self, FY_FOR_USER);
        fy_context_purge(self);
        first = first == FERRY_OK ? status : first;
    }
    return first;
}
