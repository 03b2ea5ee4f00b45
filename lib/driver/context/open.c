#include "driver/context/open.h"

#include "base/alloc.h"
#include "base/leaks.h"
#include "base/thread.h"
#include "driver/memory/manager.h"
#include "driver/memory/pool.h"
#include "driver/order/reclaim.h"

enum {
    UNLOADED_MODULES = 32 /* how many released ones may wait for the device to be idle */
};

static struct {
    ferry_context *context;
    bool held; /* by ferry itself, until ferry_close() */
} slots[FY_MAX_DEVICES];
static pthread_mutex_t slots_lock = PTHREAD_MUTEX_INITIALIZER;

/* The device has been drained, or has had no work. */
static void dismantle(ferry_context *self)
{
    FY_UNCANCELLABLE();
    for (int i = 0; i < FY_ATTACHMENTS; i++) {
        fy_attachment *attachment = self->attachments[i];
        if (attachment)
            attachment->close(attachment);
    }
    if (self->untraced)
        fy_resource_reset(self->untraced);
    free(self->untraced);
    fy_timelines_prune(self, UINT64_MAX);
    ferry_release(self->default_timeline);
    if (self->native)
        self->backend->close(self->native);
    free(self);
}

/* False if the device may still be at work. A dead one is closed like any other. */
static bool drain(ferry_context *self)
{
    int deferrals = atomic_exchange(&self->deferrals, 0);
    bool idle = false;
    for (int tries = 0; tries < 2 && !idle; tries++)
        idle = fy_context_drain(self, FY_FOR_CLEANUP) == FERRY_OK ||
               self->backend->is_lost(self->native);
    self->deferrals = idle ? 0 : deferrals;
    return idle;
}

/* A release must not wait, so work queued since ferry_close() has ferry hold the context again. */
static bool reopen(ferry_context *self)
{
    int id = self->device->id;
    pthread_mutex_lock(&slots_lock);
    bool listed = slots[id].context == self;
    if (listed) {
        fy_object_revive(&self->object);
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
    if (fy_context_is_busy(self) && reopen(self))
        return;
    if (!drain(self)) {
        (void)reopen(self); /* or else it is left to leak, since its memory may be in use */
        return;
    }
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

static ferry_status equip(ferry_context *self)
{
    self->backlogs[FY_MODULE_BACKLOG].limit = UNLOADED_MODULES;
    self->untraced = fy_calloc(1, sizeof *self->untraced);
    if (!self->untraced)
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(self->backend->open(self->device->id, &self->native));
    FERRY_TRY(fy_pool_attach(self));
    FERRY_TRY(fy_manager_attach(self));
    return fy_timeline_open(self, FY_QUEUE_LEGACY, NULL, &self->default_timeline);
}

static ferry_status open_context(int id, ferry_context **out)
{
    ferry_context *self = fy_object_new(&fy_context_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    fy_note_death(self); /* the library keeps it open */
    self->backend = fy_platform.backend;
    self->device = &fy_platform.devices[id];
    ferry_status status = equip(self);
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
ferry_status fy_context_open(int id, ferry_context **out)
{
    static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
    ferry_status status = FERRY_OK;
    ferry_context *self = find(id);
    if (!self) {
        FY_UNCANCELLABLE();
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

ferry_context *fy_context_find(int id, bool let_go)
{
    pthread_mutex_lock(&slots_lock);
    ferry_context *self = slots[id].context;
    if (self && let_go && slots[id].held)
        slots[id].held = false; /* ferry's own reference becomes the caller's */
    else if (self && !fy_object_try_retain(self))
        self = NULL;
    pthread_mutex_unlock(&slots_lock);
    return self;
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
