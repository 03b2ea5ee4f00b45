/* Opening, finding and closing contexts. */
#include "driver/platform/context.h"

#include <stdlib.h>

#include "driver/context/current.h"
#include "driver/memory/manager.h"
#include "driver/memory/pool.h"
#include "driver/order/resource.h"
#include "driver/order/timeline.h"
#include "driver/platform/platform.h"

/* A device's context stays listed for as long as anything holds it, so there is only ever one. */
static struct {
    ferry_context *context;
    bool held; /* by ferry itself, until ferry_close() */
} slots[FY_MAX_DEVICES];
static pthread_mutex_t slots_lock = PTHREAD_MUTEX_INITIALIZER;

static void dismantle(ferry_context *self)
{
    FY_QUIETLY();
    if (self->default_timeline) {
        self->deferrals = 0;
        ferry_status ignored = fy_context_drain(self);
        (void)ignored; /* a dead device is closed like any other */
        fy_attachment *staging = self->staging;
        if (staging)
            staging->close(staging);
        fy_pool_purge(self);
        fy_manager_reset(self);
        fy_timelines_finish(self);
        ferry_release(self->default_timeline);
    }
    if (self->native)
        self->backend->close(self->native);
    fy_pool_destroy(self->pool);
    free(self);
}

static bool is_busy(ferry_context *self)
{
    fy_resources_sweep(self);
    return !fy_timelines_are_idle(self) || fy_resources_are_used_elsewhere(self);
}

/* A release must not wait, so work queued since ferry_close() has ferry hold the context again. */
static bool reopen(ferry_context *self)
{
    int id = self->device->id;
    pthread_mutex_lock(&slots_lock);
    bool listed = slots[id].context == self;
    if (listed) {
        self->object.references = 1;
        slots[id].held = true;
    }
    pthread_mutex_unlock(&slots_lock);
    return listed;
}

static void destroy(void *object)
{
    ferry_context *self = object;
    if (fy_driver_is_forked())
        return;
    if (is_busy(self) && reopen(self))
        return;
    int id = self->device->id;
    pthread_mutex_lock(&slots_lock);
    if (slots[id].context == self)
        slots[id].context = NULL;
    for (int other = 0; other < fy_platform.device_count; other++)
        if (slots[other].context)
            slots[other].context->peers &= ~((uint64_t)1 << id);
    pthread_mutex_unlock(&slots_lock);
    dismantle(self);
}

const fy_class fy_context_class = {"a context", destroy};

static ferry_status open_context(int id, ferry_context **out)
{
    ferry_context *self = fy_object_new(&fy_context_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->backend = fy_platform.backend;
    self->device = &fy_platform.devices[id];
    self->manager = fy_manager_current();
    ferry_status status = fy_pool_create(&self->pool);
    if (status == FERRY_OK)
        status = self->backend->open(id, &self->native);
    if (status == FERRY_OK)
        status = fy_timeline_open(self, FY_QUEUE_LEGACY, NULL, &self->default_timeline);
    if (status != FERRY_OK) {
        dismantle(self);
        return status;
    }
    pthread_mutex_lock(&slots_lock);
    *out = slots[id].context = ferry_retain(self);
    slots[id].held = true;
    pthread_mutex_unlock(&slots_lock);
    return FERRY_OK;
}

/* A new reference to the device's context, which ferry now holds too; or NULL if it has none. */
static ferry_context *find(int id)
{
    pthread_mutex_lock(&slots_lock);
    ferry_context *self = slots[id].context;
    if (self && !fy_object_try_retain(self))
        self = slots[id].context = NULL; /* it is closing, and cannot come back beside a new one */
    if (self && !slots[id].held) {
        ferry_retain(self);
        slots[id].held = true;
    }
    pthread_mutex_unlock(&slots_lock);
    return self;
}

/* Opening loads code, which waits for the device, so it must not hold up the open contexts. */
static ferry_status find_or_open(int id, ferry_context **out)
{
    static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
    ferry_status status = FERRY_OK;
    ferry_context *self = find(id);
    if (!self) {
        pthread_mutex_lock(&opening);
        self = find(id);
        if (!self)
            status = open_context(id, &self);
        pthread_mutex_unlock(&opening);
    }
    if (status == FERRY_OK)
        *out = self;
    return status;
}

ferry_status fy_context_resolve(ferry_context *context, ferry_context **out)
{
    FY_OPTIONAL_OBJECT(context, &fy_context_class);
    FERRY_TRY(fy_driver_enter());
    if (!context)
        context = fy_current_context();
    if (context) {
        *out = ferry_retain(context);
        return FERRY_OK;
    }
    int id;
    FERRY_TRY(fy_platform.backend->active_device(&id));
    return find_or_open(id >= 0 && id < fy_platform.device_count ? id : 0, out);
}

ferry_status fy_context_resolve_with(ferry_context *context, ferry_stream *stream,
                                     ferry_context **out)
{
    FY_OPTIONAL_OBJECT(stream, &fy_stream_class);
    return fy_context_resolve(!context && stream ? stream->context : context, out);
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
    return find_or_open(self->id, out);
}

bool ferry_device_is_open(const ferry_device *self)
{
    if (!fy_object_is(self, &fy_device_class) || fy_driver_is_forked())
        return false;
    pthread_mutex_lock(&slots_lock);
    bool open = slots[self->id].context != NULL;
    pthread_mutex_unlock(&slots_lock);
    return open;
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

ferry_status fy_contexts_drain(void)
{
    for (int id = 0; id < fy_platform.device_count; id++) {
        pthread_mutex_lock(&slots_lock);
        ferry_context *listed = slots[id].context;
        FERRY_AUTO ferry_context *self = listed && fy_object_try_retain(listed) ? listed : NULL;
        pthread_mutex_unlock(&slots_lock);
        if (self)
            FERRY_TRY(fy_context_drain(self));
    }
    return FERRY_OK;
}

ferry_status ferry_close(void)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(fy_driver_enter());
    fy_current_clear();
    ferry_status first = FERRY_OK;
    for (int id = 0; id < fy_platform.device_count; id++) {
        pthread_mutex_lock(&slots_lock);
        ferry_context *self = slots[id].context;
        if (self && !slots[id].held && !fy_object_try_retain(self))
            self = NULL;
        slots[id].held = false;
        pthread_mutex_unlock(&slots_lock);

        ferry_status status = self ? ferry_trim(self) : FERRY_OK;
        first = first == FERRY_OK ? status : first;
        ferry_release(self);
    }
    return first;
}
