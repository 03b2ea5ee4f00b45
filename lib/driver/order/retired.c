#include "driver/order/retired.h"

#include "base/thread.h"

enum {
    SEARCH_DEPTH = 64 /* how many of a line's newest are searched for one that fits */
};

static fy_resource *resource_at(const fy_node *node)
{
    return FY_ITEM(node, fy_resource, in_line);
}

/* The functions from here to dispose_of() need the ledger's lock. */

static bool is_over(const fy_resource *self, const ferry_context *context, const fy_use *use)
{
    const fy_timeline *timeline = use->timeline;
    return fy_use_is_over(use) || (self->stamp <= context->drained && timeline->context == context);
}

/* A use that may not be over, on a timeline other than `except`; or NULL. */
static const fy_use *find_pending_use(fy_resource *self, const ferry_context *context,
                                      const fy_timeline *except)
{
    FY_EACH_USE (use, self)
        if (use->timeline != except && !is_over(self, context, use))
            return use;
    return NULL;
}

static void tally(const fy_resource *self, ferry_context *context, size_t change)
{
    if (self->line == &context->unaccounted)
        return;
    context->sweepable += change;
    if (!self->slight)
        context->pressing += change;
}

static void join(fy_resource *self, ferry_context *context, fy_list *line)
{
    self->line = line;
    fy_list_append(line, &self->in_line);
    tally(self, context, 1);
}

static fy_resource *leave(fy_resource *self, ferry_context *context)
{
    fy_list_remove(self->line, &self->in_line);
    tally(self, context, (size_t)-1);
    fy_timeline *timeline = self->cause ? self->cause->timeline : NULL;
    if (timeline && self->line == &timeline->retired && !timeline->retired.first)
        fy_list_remove(&context->awaited, &timeline->in_awaited);
    return self;
}

static void leave_backlog(fy_resource *self)
{
    if (!self->backlog)
        return;
    fy_list_remove(&self->backlog->resources, &self->in_backlog);
    self->backlog->in_use -= self->weight;
}

/* Puts a resource in line for what it has to wait for next, or else in `done`. */
static void place(fy_resource *self, ferry_context *context, fy_list *done)
{
    bool unaccounted = self->exposed && self->stamp > context->drained;
    self->cause = unaccounted ? NULL : find_pending_use(self, context, NULL);
    fy_timeline *timeline = self->cause ? self->cause->timeline : NULL;
    if (unaccounted) {
        join(self, context, &context->unaccounted);
    } else if (timeline && timeline->context != context) {
        join(self, context, &context->elsewhere);
    } else if (timeline) {
        if (!timeline->retired.first)
            fy_list_append(&context->awaited, &timeline->in_awaited);
        join(self, context, &timeline->retired);
    } else if (self->type->stalls) {
        leave_backlog(self);
        self->backlog->unfreed += self->weight;
        join(self, context, &context->stalling);
    } else {
        leave_backlog(self);
        fy_list_append(done, &self->in_line);
    }
}

static void advance_line(fy_list *line, ferry_context *context, fy_list *done)
{
    const fy_timeline *polled = NULL;
    for (fy_resource *first; (first = resource_at(line->first));) {
        if (first->cause->timeline != polled && !is_over(first, context, first->cause)) {
            polled = first->cause->timeline;
            fy_timeline_poll(first->cause->timeline);
        }
        if (!is_over(first, context, first->cause))
            return;
        place(leave(first, context), context, done);
    }
}

static void advance_lines(ferry_context *context, fy_list *done)
{
    for (fy_resource *first;
         (first = resource_at(context->unaccounted.first)) && first->stamp <= context->drained;)
        place(leave(first, context), context, done);
    for (fy_node *node = context->awaited.first, *next; node; node = next) {
        next = node->next;
        advance_line(&FY_ITEM(node, fy_timeline, in_awaited)->retired, context, done);
    }
    advance_line(&context->elsewhere, context, done);
}

static void dispose_of(fy_list *done, ferry_context *context)
{
    if (!done->first)
        return;
    FY_QUIETLY();
    FY_UNCANCELLABLE();
    for (fy_resource *self; (self = resource_at(fy_list_take(done)));)
        self->type->dispose(self, context);
}

static ferry_status adopt_use(fy_timeline *timeline, uint64_t ticket, void *resource)
{
    FERRY_TRY(fy_resource_admit(resource, timeline));
    fy_ticket_raise(&fy_resource_find_use(resource, timeline)->ticket, ticket);
    return FERRY_OK;
}

/* Gives tickets to the uses that ferry has not seen. Returns false if some cannot have one. */
static bool account_for_unseen_uses(fy_resource *self, ferry_context *context)
{
    bool accounted = self->declared || self->type->borrowed || !self->exposed;
    if (self->declared) {
        FY_EACH_USE (use, self) {
            uint64_t ticket = 0;
            if (use->declared && !fy_timeline_take_late_ticket(use->timeline, &ticket))
                accounted = false;
            fy_ticket_raise(&use->ticket, ticket);
        }
    }
    /* The caller knows a borrowed block's address, and may have given it to any kernel. */
    if (self->type->borrowed && context->untraced->first_uses[0].timeline)
        accounted &= fy_resource_visit_uses(context->untraced, adopt_use, self) == FERRY_OK;
    return accounted;
}

bool fy_resource_is_unused(fy_resource *self, ferry_context *context)
{
    bool unused = account_for_unseen_uses(self, context);
    atomic_store_explicit(&self->exposed, !unused, memory_order_relaxed);
    if (!self->first_uses[0].timeline)
        return unused;
    FY_EACH_USE (use, self) {
        if (!fy_use_is_over(use))
            (self->slight ? fy_timeline_watch_later : fy_timeline_watch)(use->timeline,
                                                                         use->ticket);
        unused = unused && fy_use_is_over(use);
    }
    return unused;
}

void fy_resource_join_line(fy_resource *self, ferry_context *context)
{
    fy_list done = {0};
    pthread_mutex_lock(&fy_ledger);
    self->stamp = ++context->stamps;
    if (self->backlog) {
        fy_list_append(&self->backlog->resources, &self->in_backlog);
        self->backlog->in_use += self->weight;
    }
    place(self, context, &done);
    pthread_mutex_unlock(&fy_ledger);
    dispose_of(&done, context);
}

static bool may_stall(ferry_context *context)
{
    return context->deferrals == 0 && fy_timelines_are_idle(context);
}

void fy_resource_retire(fy_resource *self, ferry_context *context)
{
    if (fy_resource_is_unused(self, context) && (!self->type->stalls || may_stall(context))) {
        FY_UNCANCELLABLE();
        self->type->dispose(self, context);
    } else {
        fy_resource_join_line(self, context);
    }
}

void fy_retired_accept_stall(ferry_context *context)
{
    if (context->deferrals > 0 || !fy_may_dispose())
        return;
    fy_list done = {0};
    pthread_mutex_lock(&fy_ledger);
    for (fy_resource *self; (self = resource_at(context->stalling.first));) {
        self->backlog->unfreed -= self->weight;
        fy_list_append(&done, &leave(self, context)->in_line);
    }
    pthread_mutex_unlock(&fy_ledger);
    dispose_of(&done, context);
}

/* Returns true if some that would stall are left. */
static bool sweep(ferry_context *context, uint64_t drained)
{
    fy_destroy_deferred();
    if ((context->sweepable == 0 && drained == 0) || !fy_may_dispose())
        return false;
    fy_list done = {0};
    pthread_mutex_lock(&fy_ledger);
    if (drained > context->drained)
        context->drained = drained;
    advance_lines(context, &done);
    bool left = context->stalling.first != NULL;
    pthread_mutex_unlock(&fy_ledger);
    dispose_of(&done, context);
    return left;
}

void fy_retired_sweep(ferry_context *context)
{
    if (sweep(context, 0) && may_stall(context))
        fy_retired_accept_stall(context);
}

void fy_retired_sweep_drained(ferry_context *context, uint64_t stamp)
{
    if (sweep(context, stamp))
        fy_retired_accept_stall(context);
}

/* Needs the ledger's lock. */
static fy_obstacle obstacle_of(const fy_resource *self, uint64_t stamp)
{
    if (!self || self->stamp > stamp)
        return (fy_obstacle){.found = false};
    const fy_use *use = resource_at(self->line->first)->cause;
    return (fy_obstacle){true, use ? ferry_retain(use->timeline) : NULL, use ? use->ticket : 0};
}

fy_obstacle fy_retired_find_obstacle(const fy_backlog *backlog, uint64_t stamp)
{
    pthread_mutex_lock(&fy_ledger);
    fy_obstacle obstacle =
        obstacle_of(FY_ITEM(backlog->resources.first, fy_resource, in_backlog), stamp);
    pthread_mutex_unlock(&fy_ledger);
    return obstacle;
}

fy_obstacle fy_retired_find_distant_obstacle(ferry_context *context, uint64_t stamp)
{
    pthread_mutex_lock(&fy_ledger);
    fy_obstacle obstacle = obstacle_of(resource_at(context->elsewhere.first), stamp);
    pthread_mutex_unlock(&fy_ledger);
    return obstacle;
}

fy_resource *fy_retired_take_back(fy_timeline *timeline,
                                  bool (*fits)(const fy_resource *resource, const void *wanted),
                                  const void *wanted)
{
    ferry_context *context = timeline->context;
    if (context->sweepable == 0)
        return NULL;
    fy_resource *found = NULL;
    pthread_mutex_lock(&fy_ledger);
    fy_node *node = timeline->retired.last;
    for (int depth = 0; node && !found && depth < SEARCH_DEPTH; depth++, node = node->previous) {
        fy_resource *each = resource_at(node);
        if (fits(each, wanted) && !find_pending_use(each, context, timeline))
            found = each;
    }
    if (found)
        leave_backlog(leave(found, context));
    pthread_mutex_unlock(&fy_ledger);
    return found;
}
