#include "driver/context/current.h"

#include "driver/order/timeline.h"

enum {
    MAX_DEPTH = 32
};

static _Thread_local struct {
    int depth;
    ferry_context *stack[MAX_DEPTH];
    fy_timeline *timelines[FY_MAX_DEVICES];
} own;

static pthread_key_t exit_key;
static int exit_key_error;

void fy_current_clear(void)
{
    while (own.depth > 0)
        ferry_release(own.stack[--own.depth]);
}

static void end_thread(void *unused)
{
    (void)unused;
    if (fy_driver_is_forked())
        return;
    for (int id = 0; id < FY_MAX_DEVICES; id++) {
        if (own.timelines[id])
            fy_timeline_close(own.timelines[id]);
        ferry_clear(&own.timelines[id]);
    }
    fy_current_clear();
}

static void create_exit_key(void)
{
    exit_key_error = pthread_key_create(&exit_key, end_thread);
}

static ferry_status watch_exit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    if (exit_key_error != 0 || pthread_setspecific(exit_key, &own) != 0)
        return FY_FAIL(FERRY_MEMORY_ERROR, "out of thread-specific storage");
    return FERRY_OK;
}

ferry_context *fy_current_context(void)
{
    return own.depth > 0 ? own.stack[own.depth - 1] : NULL;
}

ferry_status fy_current_timeline(ferry_context *context, fy_timeline **out)
{
    fy_timeline **slot = &own.timelines[context->device->id];
    if (*slot && ((*slot)->context != context || fy_timeline_is_finished(*slot)))
        ferry_clear(slot); /* its context has closed */
    if (!*slot) {
        FERRY_TRY(watch_exit());
        FERRY_TRY(fy_timeline_open(context, FY_QUEUE_PER_THREAD, NULL, slot));
    }
    *out = *slot;
    return FERRY_OK;
}

ferry_status ferry_context_push(ferry_context *self)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_context_class);
    FERRY_TRY(fy_driver_enter());
    if (own.depth == MAX_DEPTH)
        return FY_FAIL(FERRY_RUNTIME_ERROR, "this thread has already pushed %d contexts",
                       MAX_DEPTH);
    FERRY_TRY(watch_exit());
    own.stack[own.depth++] = ferry_retain(self);
    return FERRY_OK;
}

ferry_status ferry_context_pop(ferry_context *self)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_context_class);
    FERRY_TRY(fy_driver_enter());
    if (fy_current_context() != self)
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
