#include "driver/order/timeline.h"

#include <time.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

struct fy_checkpoint {
    fy_marker *marker;
    uint64_t ticket;
    fy_checkpoint *next;
};

pthread_mutex_t fy_ledger = PTHREAD_MUTEX_INITIALIZER;

static void destroy(void *object)
{
    fy_timeline *self = object;
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static const fy_class timeline_class = {"a timeline", destroy};

static bool marks_all_work(const fy_timeline *self)
{
    return self->kind != FY_QUEUE_ORDINARY && self->kind != FY_QUEUE_NON_BLOCKING;
}

static void pass(fy_timeline *self, uint64_t ticket)
{
    uint64_t seen = self->passed;
    while (seen < ticket && !atomic_compare_exchange_weak(&self->passed, &seen, ticket))
        continue;
}

/* The functions from here to fy_timeline_open() need the timeline's lock. */

static ferry_status add_spare(fy_timeline *self)
{
    fy_checkpoint *checkpoint = fy_calloc(1, sizeof *checkpoint);
    if (!checkpoint)
        return FERRY_MEMORY_ERROR;
    ferry_status status = self->backend->marker_open(self->native, false, &checkpoint->marker);
    if (status == FERRY_OK)
        self->spare = checkpoint;
    else
        free(checkpoint);
    return status;
}

static ferry_status record_running_checkpoint(fy_timeline *self)
{
    if (!self->running) {
        if (!self->spare)
            FERRY_TRY(add_spare(self));
        self->running = self->spare;
        self->spare = self->spare->next;
        self->running->next = NULL;
        self->running->ticket = 0;
    }
    uint64_t ticket = self->issued;
    FERRY_TRY(self->backend->marker_record(self->running->marker, self->queue));
    self->running->ticket = ticket;
    return FERRY_OK;
}

/* The oldest checkpoint behind a ticket, which stays where it is from now on; NULL if it has
 * passed. */
static ferry_status fix_checkpoint(fy_timeline *self, uint64_t ticket, fy_checkpoint **out)
{
    *out = NULL;
    if (fy_timeline_has_passed(self, ticket))
        return FERRY_OK;
    if (self->newest && self->newest->ticket >= ticket) {
        for (*out = self->oldest; (*out)->ticket < ticket;)
            *out = (*out)->next;
        return FERRY_OK;
    }
    if (!self->running || self->running->ticket < ticket) {
        if (self->closed || marks_all_work(self))
            return FY_FAIL(FERRY_CUDA_API_ERROR, "lost track of a stream's work after a failure");
        FERRY_TRY(record_running_checkpoint(self));
    }
    *(self->newest ? &self->newest->next : &self->oldest) = self->running;
    *out = self->newest = self->running;
    self->running = NULL;
    return FERRY_OK;
}

static ferry_status advance(fy_timeline *self)
{
    for (fy_checkpoint *checkpoint; (checkpoint = self->oldest);) {
        bool done = fy_timeline_has_passed(self, checkpoint->ticket);
        if (!done)
            FERRY_TRY(self->backend->marker_query(checkpoint->marker, &done));
        if (!done)
            break;
        pass(self, checkpoint->ticket);
        self->oldest = checkpoint->next;
        if (!self->oldest)
            self->newest = NULL;
        checkpoint->next = self->spare;
        self->spare = checkpoint;
    }
    return FERRY_OK;
}

/* Finds out whether all the work so far is over. */
static ferry_status catch_up(fy_timeline *self, bool *idle)
{
    uint64_t ticket = self->issued;
    bool done = false;
    *idle = false;
    FERRY_TRY(advance(self));
    if (fy_timeline_has_passed(self, ticket))
        done = true;
    else if (self->running && self->running->ticket >= ticket)
        FERRY_TRY(self->backend->marker_query(self->running->marker, &done));
    else if (!self->closed && !marks_all_work(self))
        FERRY_TRY(self->backend->queue_query(self->queue, &done));
    if (done)
        pass(self, ticket);
    *idle = done;
    return FERRY_OK;
}

static bool is_idle(fy_timeline *self)
{
    bool idle;
    return catch_up(self, &idle) == FERRY_OK && idle;
}

static void close_checkpoints(const fy_timeline *self, fy_checkpoint *checkpoint)
{
    for (fy_checkpoint *next; checkpoint; checkpoint = next) {
        next = checkpoint->next;
        self->backend->marker_close(checkpoint->marker);
        free(checkpoint);
    }
}

static void finish(fy_timeline *self)
{
    if (!self->closed)
        self->backend->queue_close(self->queue);
    self->closed = true;
    close_checkpoints(self, self->oldest);
    close_checkpoints(self, self->running);
    close_checkpoints(self, self->spare);
    self->oldest = self->newest = self->running = self->spare = NULL;
    pass(self, UINT64_MAX);
}

ferry_status fy_timeline_open(ferry_context *context, fy_queue_kind kind, void *handle,
                              fy_timeline **out)
{
    fy_timeline *self = fy_object_new(&timeline_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    pthread_mutex_init(&self->lock, NULL);
    self->context = context;
    self->backend = context->backend;
    self->native = context->native;
    self->kind = kind;
    ferry_status status = self->backend->queue_open(self->native, kind, handle, &self->queue);
    if (status != FERRY_OK) {
        ferry_release(self);
        return status;
    }
    pthread_mutex_lock(&fy_ledger);
    self->next = context->timelines;
    context->timelines = ferry_retain(self);
    bool crowded = context->timeline_credit == 0;
    context->timeline_credit -= !crowded;
    pthread_mutex_unlock(&fy_ledger);
    if (crowded)
        fy_timelines_prune(context);
    *out = self;
    return FERRY_OK;
}

void fy_timeline_close(fy_timeline *self)
{
    FY_QUIETLY();
    pthread_mutex_lock(&self->lock);
    if (!self->closed) {
        /* A last ticket covers what other code has declared. Without that, a borrowed queue is left
         * alone: if a host function held the last reference, its owner may have destroyed it. */
        self->issued += self->declared;
        fy_checkpoint *checkpoint;
        if ((self->declared && record_running_checkpoint(self) != FERRY_OK) ||
            fix_checkpoint(self, self->issued, &checkpoint) != FERRY_OK) {
            (void)self->backend->queue_synchronize(self->queue);
            pass(self, self->issued);
        }
        self->backend->queue_close(self->queue);
        self->closed = true;
    }
    pthread_mutex_unlock(&self->lock);
}

ferry_status fy_timeline_take_ticket(fy_timeline *self, uint64_t *ticket)
{
    if (!marks_all_work(self)) {
        *ticket = ++self->issued;
        return FERRY_OK;
    }
    pthread_mutex_lock(&self->lock);
    *ticket = ++self->issued;
    ferry_status status = record_running_checkpoint(self);
    pthread_mutex_unlock(&self->lock);
    /* The work is queued by now, so the only other way to protect its operands is to wait. */
    return status == FERRY_OK ? FERRY_OK : fy_timeline_synchronize(self);
}

bool fy_timeline_take_late_ticket(fy_timeline *self, uint64_t *ticket)
{
    pthread_mutex_lock(&self->lock);
    bool taken = self->closed;
    if (!taken && self->kind != FY_QUEUE_PER_THREAD) {
        self->issued++;
        taken = record_running_checkpoint(self) == FERRY_OK;
    }
    *ticket = self->issued;
    pthread_mutex_unlock(&self->lock);
    return taken;
}

void fy_timeline_watch(fy_timeline *self, uint64_t ticket)
{
    FY_QUIETLY();
    pthread_mutex_lock(&self->lock);
    fy_checkpoint *checkpoint;
    if (!is_idle(self) && !(self->newest && self->newest->ticket >= ticket))
        (void)fix_checkpoint(self, ticket, &checkpoint); /* or else the next wait will tell */
    pthread_mutex_unlock(&self->lock);
}

void fy_timeline_poll(fy_timeline *self)
{
    FY_QUIETLY();
    if (pthread_mutex_trylock(&self->lock) != 0)
        return;
    (void)advance(self);
    pthread_mutex_unlock(&self->lock);
}

/* It polls, since another thread may end the timeline meanwhile. Few calls wait this way. */
ferry_status fy_timeline_wait(fy_timeline *self, uint64_t ticket)
{
    const long longest_pause = 500000;
    for (long pause = 10000;; pause = FY_MIN(2 * pause, longest_pause)) {
        pthread_mutex_lock(&self->lock);
        fy_checkpoint *checkpoint;
        ferry_status status = fix_checkpoint(self, ticket, &checkpoint);
        if (status == FERRY_OK)
            status = advance(self);
        pthread_mutex_unlock(&self->lock);
        if (status != FERRY_OK || fy_timeline_has_passed(self, ticket))
            return status;
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    }
}

bool fy_timeline_outwait(fy_timeline *self, uint64_t ticket)
{
    FY_QUIETLY();
    ferry_status status = fy_timeline_wait(self, ticket);
    if (status != FERRY_OK)
        status = fy_timeline_wait(self, ticket);
    if (status == FERRY_MEMORY_ERROR)
        return false;
    pass(self, ticket); /* after two failures the device is dead, and its work with it */
    return true;
}

ferry_status fy_timeline_hold_back(fy_timeline *self, uint64_t ticket, fy_queue *queue)
{
    pthread_mutex_lock(&self->lock);
    fy_checkpoint *checkpoint;
    ferry_status status = fix_checkpoint(self, ticket, &checkpoint);
    if (checkpoint)
        status = self->backend->queue_wait(queue, checkpoint->marker);
    pthread_mutex_unlock(&self->lock);
    return status;
}

ferry_status fy_timeline_synchronize(fy_timeline *self)
{
    uint64_t ticket = self->issued;
    ferry_status status = self->backend->queue_synchronize(self->queue);
    if (status != FERRY_OK) {
        /* If a second wait fails too, the device is dead, and its work with it. */
        FY_QUIETLY();
        (void)self->backend->queue_synchronize(self->queue);
    }
    pass(self, ticket);
    return status;
}

ferry_status fy_timeline_query(fy_timeline *self, bool *done)
{
    uint64_t ticket = self->issued;
    FERRY_TRY(self->backend->queue_query(self->queue, done));
    if (*done)
        pass(self, ticket);
    return FERRY_OK;
}

bool fy_timelines_are_idle(ferry_context *context)
{
    FY_QUIETLY();
    bool idle = true;
    pthread_mutex_lock(&fy_ledger);
    for (fy_timeline *each = context->timelines; each && idle; each = each->next) {
        if (fy_timeline_has_passed(each, each->issued))
            continue;
        idle = pthread_mutex_trylock(&each->lock) == 0;
        if (!idle)
            break;
        if (catch_up(each, &idle) != FERRY_OK)
            idle = true; /* nobody waits for a dead device */
        pthread_mutex_unlock(&each->lock);
    }
    pthread_mutex_unlock(&fy_ledger);
    return idle;
}

/* Finishes the timelines that are closed and idle, or if `ending` all, and unlinks them. */
static void survey(ferry_context *context, bool ending)
{
    FY_QUIETLY();
    pthread_mutex_lock(&fy_ledger);
    context->timeline_credit = 0;
    for (fy_timeline **link = &context->timelines, *timeline; (timeline = *link);) {
        if ((ending ? pthread_mutex_lock : pthread_mutex_trylock)(&timeline->lock) == 0) {
            if (ending || (is_idle(timeline) && timeline->closed))
                finish(timeline);
            pthread_mutex_unlock(&timeline->lock);
        }
        if (fy_timeline_is_finished(timeline)) {
            *link = timeline->next;
            ferry_release(timeline);
        } else {
            link = &timeline->next;
            context->timeline_credit++;
        }
    }
    pthread_mutex_unlock(&fy_ledger);
}

void fy_timelines_prune(ferry_context *context)
{
    survey(context, false);
}

void fy_timelines_finish(ferry_context *context)
{
    survey(context, true);
}
