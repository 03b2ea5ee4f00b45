/*
 * Retired resources. Each stands in the line of one timeline that still uses it, oldest first, and
 * a sweep looks only at the front of each line: so no call costs more for a long backlog. The line
 * of no timeline has those that only a wait for the whole device can clear.
 */
#include "driver/order/resource.h"

#include "driver/order/timeline.h"

enum {
    RECLAIM_DEPTH = 256 /* how many of a line's newest are searched for one that fits */
};

static bool is_over(const fy_use *use)
{
    return fy_timeline_has_passed(use->timeline, use->ticket);
}

/* The functions from here to dispose_of() need the ledger's lock. */

static fy_resource **find_line(ferry_context *context, const fy_timeline *timeline)
{
    fy_resource **line = &context->lines;
    while (*line && (*line)->awaited != timeline)
        line = &(*line)->next_line;
    return line;
}

static void join(fy_resource **line, fy_resource *self)
{
    fy_resource *first = *line;
    if (!first) {
        self->next_line = NULL;
        *line = self->older = self->newer = self;
        return;
    }
    self->newer = first;
    self->older = first->older;
    self->older->newer = first->older = self;
}

static fy_resource *leave(fy_resource **line, fy_resource *self)
{
    self->older->newer = self->newer;
    self->newer->older = self->older;
    if (self->newer == self) {
        *line = self->next_line;
    } else if (*line == self) {
        self->newer->next_line = self->next_line;
        *line = self->newer;
    }
    return self;
}

/* A timeline other than `except` that may still use the resource, or NULL. */
static fy_timeline *find_user(const fy_resource *self, const ferry_context *context,
                              const fy_timeline *except)
{
    bool drained = self->retirement <= context->drained;
    for (size_t i = 0; i < self->use_count; i++) {
        const fy_use *use = &self->uses[i];
        if (use->timeline != except && !is_over(use) &&
            !(drained && use->timeline->context == context))
            return use->timeline;
    }
    return NULL;
}

/* Puts a resource in line for what it has to wait for next, or else in `done`. */
static void place(fy_resource *self, ferry_context *context, fy_resource **done)
{
    bool unaccounted = self->exposed && self->retirement > context->drained;
    self->awaited = unaccounted ? NULL : find_user(self, context, NULL);
    if (unaccounted || self->awaited) {
        join(find_line(context, self->awaited), self);
    } else if (self->type->stalls) {
        join(&context->stalling, self);
    } else {
        context->retired_count--;
        join(done, self);
    }
}

static void advance_lines(ferry_context *context, fy_resource **done)
{
    const fy_timeline *polled = NULL;
    for (fy_resource **line = &context->lines, *first; (first = *line);) {
        if (first->awaited && first->awaited != polled)
            fy_timeline_poll(first->awaited);
        polled = first->awaited;
        if (polled && is_over(fy_resource_find_use(first, polled)))
            place(leave(line, first), context, done);
        else
            line = &first->next_line;
    }
}

static void dispose_of(fy_resource *done, ferry_context *context)
{
    FY_QUIETLY();
    while (done) {
        fy_resource *self = leave(&done, done);
        self->type->dispose(self, context);
    }
}

static bool may_stall(ferry_context *context)
{
    return context->deferrals == 0 && fy_timelines_are_idle(context);
}

static void dispose_of_stalling(ferry_context *context)
{
    fy_resource *done = NULL;
    pthread_mutex_lock(&fy_ledger);
    for (; context->stalling; context->retired_count--)
        join(&done, leave(&context->stalling, context->stalling));
    pthread_mutex_unlock(&fy_ledger);
    dispose_of(done, context);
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
    fy_resource *done = NULL;
    pthread_mutex_lock(&fy_ledger);
    self->retirement = ++context->retirements;
    context->retired_count++;
    place(self, context, &done);
    pthread_mutex_unlock(&fy_ledger);
    dispose_of(done, context);
}

/* Returns true if some that would stall are left. */
static bool sweep(ferry_context *context)
{
    fy_resource *done = NULL;
    pthread_mutex_lock(&fy_ledger);
    advance_lines(context, &done);
    bool left = context->stalling != NULL;
    pthread_mutex_unlock(&fy_ledger);
    dispose_of(done, context);
    return left;
}

void fy_resources_sweep(ferry_context *context)
{
    fy_destroy_deferred();
    if (context->retired_count > 0 && sweep(context) && may_stall(context))
        dispose_of_stalling(context);
}

void fy_resources_sweep_drained(ferry_context *context, uint64_t retirements)
{
    fy_resource *done = NULL;
    pthread_mutex_lock(&fy_ledger);
    if (retirements > context->drained)
        context->drained = retirements;
    fy_resource *lines = context->lines;
    context->lines = NULL;
    while (lines)
        place(leave(&lines, lines), context, &done);
    pthread_mutex_unlock(&fy_ledger);
    dispose_of(done, context);
    fy_destroy_deferred();
    if (sweep(context) && context->deferrals == 0)
        dispose_of_stalling(context);
}

/* A use on another device that heads a line, and was retired among the first `retirements`. Its
 * timeline is a new reference, or NULL if there is none. */
static fy_use find_distant_use(ferry_context *context, uint64_t retirements)
{
    fy_use use = {0};
    pthread_mutex_lock(&fy_ledger);
    for (fy_resource *first = context->lines; first && !use.timeline; first = first->next_line)
        if (first->awaited && first->awaited->context != context &&
            first->retirement <= retirements)
            use = *fy_resource_find_use(first, first->awaited);
    ferry_retain(use.timeline);
    pthread_mutex_unlock(&fy_ledger);
    return use;
}

bool fy_resources_are_used_elsewhere(ferry_context *context)
{
    FERRY_AUTO fy_timeline *timeline = find_distant_use(context, UINT64_MAX).timeline;
    return timeline != NULL;
}

void fy_resources_outwait_other_devices(ferry_context *context, uint64_t retirements)
{
    for (fy_use use; (use = find_distant_use(context, retirements)).timeline;) {
        FERRY_AUTO fy_timeline *timeline = use.timeline;
        if (!fy_timeline_outwait(timeline, use.ticket))
            return;
        if (sweep(context) && context->deferrals == 0)
            dispose_of_stalling(context);
    }
}

fy_resource *fy_resources_reclaim(ferry_context *context, const fy_timeline *timeline,
                                  bool (*fits)(const fy_resource *resource, const void *wanted),
                                  const void *wanted)
{
    if (context->retired_count == 0)
        return NULL;
    fy_resource *found = NULL;
    pthread_mutex_lock(&fy_ledger);
    fy_resource **line = find_line(context, timeline);
    fy_resource *each = *line;
    for (int depth = 0; each && !found && depth < RECLAIM_DEPTH; depth++) {
        each = each->older;
        if (fits(each, wanted) && !find_user(each, context, timeline))
            found = leave(line, each);
        else if (each == *line)
            break;
    }
    context->retired_count -= found != NULL;
    pthread_mutex_unlock(&fy_ledger);
    return found;
}
