#include "driver/resource.h"

#include "base/alloc.h"
#include "driver/timeline.h"

static bool is_over(const fy_use *use)
{
    return fy_timeline_has_passed(use->timeline, use->ticket);
}

ferry_status fy_resource_add_use(fy_resource *self, fy_timeline *timeline)
{
    for (size_t i = 0; i < self->use_count; i++) {
        fy_use *use = &self->uses[i];
        if (fy_timeline_is_finished(use->timeline)) {
            /* Streams come and go, so their entries are reused. */
            ferry_release(use->timeline);
            *use = (fy_use){.timeline = ferry_retain(timeline)};
            return FERRY_OK;
        }
    }
    FERRY_TRY(
        fy_reserve(&self->uses, &self->use_capacity, self->use_count + 1, sizeof *self->uses));
    self->uses[self->use_count++] = (fy_use){.timeline = ferry_retain(timeline)};
    return FERRY_OK;
}

void fy_resource_reset(fy_resource *self)
{
    while (self->use_count > 0)
        ferry_release(self->uses[--self->use_count].timeline);
    ferry_release(self->allocation.timeline);
    self->allocation = (fy_use){0};
    self->declared = false;
    atomic_store_explicit(&self->exposed, false, memory_order_relaxed);
}

void fy_resource_finish(fy_resource *self)
{
    fy_resource_reset(self);
    free(self->uses);
}

ferry_status fy_resource_wait(fy_resource *self)
{
    for (size_t i = 0;; i++) {
        pthread_mutex_lock(&fy_ledger);
        fy_use use = i < self->use_count ? self->uses[i] : (fy_use){0};
        FERRY_AUTO fy_timeline *timeline = ferry_retain(use.timeline);
        pthread_mutex_unlock(&fy_ledger);
        if (!timeline)
            return FERRY_OK;
        if (use.declared)
            (void)fy_timeline_take_late_ticket(timeline, &use.ticket);
        FERRY_TRY(fy_timeline_wait(timeline, use.ticket));
    }
}

static bool may_stall(ferry_context *context)
{
    return context->deferrals == 0 && fy_timelines_are_idle(context);
}

/* Gives the declared uses their tickets. The resource stays exposed only if a use is unaccounted.
 */
static void settle_declarations(fy_resource *self)
{
    if (!self->declared)
        return;
    bool accounted = true;
    for (size_t i = 0; i < self->use_count; i++) {
        fy_use *use = &self->uses[i];
        if (use->declared && !fy_timeline_take_late_ticket(use->timeline, &use->ticket))
            accounted = false;
    }
    self->exposed = !accounted;
}

void fy_resource_retire(fy_resource *self, ferry_context *context)
{
    /* Nobody else can reach the uses now. */
    settle_declarations(self);
    bool in_use = self->exposed;
    for (size_t i = 0; i < self->use_count; i++) {
        const fy_use *use = &self->uses[i];
        if (!is_over(use))
            fy_timeline_watch(use->timeline, use->ticket);
        in_use = in_use || !is_over(use);
    }
    if (!in_use && (!self->type->stalls || may_stall(context))) {
        self->type->dispose(self, context);
        return;
    }
    pthread_mutex_lock(&fy_ledger);
    self->retirement = ++context->retirements;
    self->next_retired = context->retired;
    context->retired = self;
    context->retired_count++;
    pthread_mutex_unlock(&fy_ledger);
}

/* Whether a retired resource is still in use anywhere but on `except`. */
static bool is_in_use(const fy_resource *self, const ferry_context *context,
                      const fy_timeline *except, uint64_t sweep)
{
    bool drained = self->retirement <= context->drained;
    if (self->exposed && !drained)
        return true;
    for (size_t i = 0; i < self->use_count; i++) {
        const fy_use *use = &self->uses[i];
        fy_timeline *timeline = use->timeline;
        if (timeline == except || is_over(use) || (drained && timeline->context == context))
            continue;
        if (timeline->polled_in < sweep) {
            timeline->polled_in = sweep;
            fy_timeline_poll(timeline);
        }
        if (!is_over(use))
            return true;
    }
    return false;
}

static fy_resource *unlink_retired(ferry_context *context, fy_resource **link)
{
    fy_resource *self = *link;
    *link = self->next_retired;
    context->retired_count--;
    return self;
}

/* Returns true if one that would stall has been left. */
static bool sweep(ferry_context *context, bool stalling)
{
    static uint64_t sweeps;
    fy_resource *done = NULL;
    bool left = false;
    pthread_mutex_lock(&fy_ledger);
    sweeps++;
    for (fy_resource **link = &context->retired; *link;) {
        bool keep = is_in_use(*link, context, NULL, sweeps);
        if (!keep && (*link)->type->stalls && !stalling)
            keep = left = true;
        if (keep) {
            link = &(*link)->next_retired;
        } else {
            fy_resource *self = unlink_retired(context, link);
            self->next_retired = done;
            done = self;
        }
    }
    pthread_mutex_unlock(&fy_ledger);

    FY_QUIETLY();
    for (fy_resource *next; done; done = next) {
        next = done->next_retired;
        done->type->dispose(done, context);
    }
    return left;
}

void fy_resources_sweep(ferry_context *context)
{
    fy_destroy_deferred();
    if (context->retired_count > 0 && sweep(context, false) && may_stall(context))
        (void)sweep(context, true);
}

void fy_resources_sweep_drained(ferry_context *context, uint64_t retirements)
{
    pthread_mutex_lock(&fy_ledger);
    if (retirements > context->drained)
        context->drained = retirements;
    pthread_mutex_unlock(&fy_ledger);
    (void)fy_timelines_are_idle(context);
    fy_destroy_deferred();
    (void)sweep(context, context->deferrals == 0);
}

fy_resource *fy_resources_reclaim(ferry_context *context, const fy_timeline *timeline,
                                  bool (*fits)(const fy_resource *resource, const void *wanted),
                                  const void *wanted)
{
    if (context->retired_count == 0)
        return NULL;
    pthread_mutex_lock(&fy_ledger);
    fy_resource **link = &context->retired;
    while (*link && (!fits(*link, wanted) || is_in_use(*link, context, timeline, 0)))
        link = &(*link)->next_retired;
    fy_resource *self = *link ? unlink_retired(context, link) : NULL;
    pthread_mutex_unlock(&fy_ledger);
    return self;
}
