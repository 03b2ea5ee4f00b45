#include "driver/order/timelines.h"

#include "base/thread.h"
#include "driver/order/recorder.h"
#include "driver/platform/platform.h"

pthread_mutex_t fy_ledger = PTHREAD_MUTEX_INITIALIZER;

static bool is_own_stream(const fy_timeline *self)
{
    return self->kind == FY_QUEUE_ORDINARY || self->kind == FY_QUEUE_NON_BLOCKING;
}

static uintptr_t handle_of(const fy_timeline *self)
{
    return (uintptr_t)self->backend->queue_handle(self->queue);
}

static fy_timeline *open_again(ferry_context *context, void *handle)
{
    pthread_mutex_lock(&fy_ledger);
    const fy_interval *found = fy_intervals_find(&context->handles, (uintptr_t)handle, 1);
    fy_timeline *self = found ? ferry_retain(found->value) : NULL;
    if (self)
        self->openings++;
    pthread_mutex_unlock(&fy_ledger);
    return self;
}

ferry_status fy_timeline_open(ferry_context *context, fy_queue_kind kind, void *handle,
                              fy_timeline **out)
{
    FERRY_AUTO fy_timeline *self = kind == FY_QUEUE_EXTERNAL ? open_again(context, handle) : NULL;
    if (self) {
        *out = ferry_retain(self);
        return FERRY_OK;
    }

    FERRY_TRY(fy_timeline_create(context, kind, handle, &self));
    ferry_status status = FERRY_OK;
    pthread_mutex_lock(&fy_ledger);
    if (is_own_stream(self))
        status = fy_intervals_add(&context->handles, (fy_interval){handle_of(self), 1, self});
    self->openings = status == FERRY_OK;
    fy_list_append(&context->timelines, &self->in_context);
    ferry_retain(self);
    bool crowded = context->timeline_credit == 0;
    context->timeline_credit -= !crowded;
    pthread_mutex_unlock(&fy_ledger);

    if (status == FERRY_OK)
        *out = ferry_retain(self);
    else
        fy_timeline_close_queue(self);
    if (crowded)
        fy_timelines_prune(context, 0);
    return status;
}

void fy_timeline_close(fy_timeline *self)
{
    pthread_mutex_lock(&fy_ledger);
    bool last = --self->openings == 0;
    if (last && is_own_stream(self))
        fy_intervals_remove(&self->context->handles, handle_of(self));
    pthread_mutex_unlock(&fy_ledger);
    if (!last)
        return;
    const fy_recorder *recorder = self->recorder;
    if (recorder)
        recorder->leave(self);
    fy_timeline_close_queue(self);
}

static _Thread_local fy_timeline *of_this_thread[FY_MAX_DEVICES];

static void end_thread(void)
{
    for (int id = 0; id < FY_MAX_DEVICES && !fy_driver_is_forked(); id++) {
        if (of_this_thread[id])
            fy_timeline_close(of_this_thread[id]);
        ferry_clear(&of_this_thread[id]);
    }
}

ferry_status fy_timeline_of_this_thread(ferry_context *context, fy_timeline **out)
{
    static _Thread_local fy_exit_hook hook = {.run = end_thread};
    fy_timeline **slot = &of_this_thread[context->device->id];
    if (*slot && ((*slot)->context != context || fy_timeline_is_finished(*slot)))
        ferry_clear(slot); /* its context has closed */
    if (!*slot) {
        FERRY_TRY(fy_at_thread_exit(&hook));
        FERRY_TRY(fy_timeline_open(context, FY_QUEUE_PER_THREAD, NULL, slot));
    }
    *out = *slot;
    return FERRY_OK;
}

bool fy_timelines_are_idle(ferry_context *context)
{
    pthread_mutex_lock(&fy_ledger);
    fy_node *node = context->timelines.first;
    while (node && fy_timeline_is_idle(FY_ITEM(node, fy_timeline, in_context)))
        node = node->next;
    pthread_mutex_unlock(&fy_ledger);
    return !node || context->backend->is_lost(context->native);
}

static bool may_be_busy(const fy_timeline *self)
{
    return self->lent || !fy_timeline_has_passed(self, self->issued);
}

bool fy_timeline_would_link_streams(const fy_timeline *self)
{
    if (self->kind == FY_QUEUE_NON_BLOCKING)
        return false;
    if (self->backend->seems_alone && !self->backend->seems_alone())
        return true; /* a neighbour's work is out of sight */
    const fy_timeline *legacy = self->context->default_timeline;
    if (self != legacy)
        return !fy_timeline_has_passed(legacy, legacy->issued);
    bool found = false;
    pthread_mutex_lock(&fy_ledger);
    for (fy_node *node = self->context->timelines.first; node && !found; node = node->next) {
        const fy_timeline *each = FY_ITEM(node, fy_timeline, in_context);
        found = each != self && each->kind != FY_QUEUE_NON_BLOCKING && may_be_busy(each);
    }
    pthread_mutex_unlock(&fy_ledger);
    return found;
}

/* The next timeline of ferry's own after `previous` that may be busy. It is opened once more, so
 * that it keeps its queue and its place. */
static fy_timeline *open_next_busy(ferry_context *context, const fy_timeline *previous)
{
    fy_timeline *found = NULL;
    pthread_mutex_lock(&fy_ledger);
    for (fy_node *node = previous ? previous->in_context.next : context->timelines.first;
         node && !found; node = node->next) {
        fy_timeline *each = FY_ITEM(node, fy_timeline, in_context);
        if (each->openings > 0 && may_be_busy(each) &&
            (is_own_stream(each) || each->kind == FY_QUEUE_LEGACY))
            found = ferry_retain(each);
    }
    if (found)
        found->openings++;
    pthread_mutex_unlock(&fy_ledger);
    return found;
}

void fy_timelines_settle(ferry_context *context)
{
    FY_QUIETLY();
    for (fy_timeline *each = open_next_busy(context, NULL), *next; each; each = next) {
        if (!fy_timeline_is_captured(each)) {
            ferry_status ignored = fy_timeline_synchronize(each, FY_FOR_CLEANUP);
            (void)ignored; /* the wait for the device comes next */
        }
        next = open_next_busy(context, each);
        fy_timeline_close(each);
        ferry_release(each);
    }
}

void fy_timelines_prune(ferry_context *context, uint64_t drained)
{
    pthread_mutex_lock(&fy_ledger);
    context->timeline_credit = 0;
    for (fy_node *node = context->timelines.first, *next; node; node = next) {
        fy_timeline *timeline = FY_ITEM(node, fy_timeline, in_context);
        next = node->next;
        if (timeline->openings == 0 || drained == UINT64_MAX)
            fy_timeline_try_to_finish(timeline, drained);
        if (fy_timeline_is_finished(timeline)) {
            fy_list_remove(&context->timelines, node);
            ferry_release(timeline);
        } else {
            context->timeline_credit++;
        }
    }
    pthread_mutex_unlock(&fy_ledger);
}
