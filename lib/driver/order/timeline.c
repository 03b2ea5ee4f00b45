#include "driver/order/timeline.h"

#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/leaks.h"
#include "base/thread.h"

static void destroy(void *object)
{
    fy_timeline *self = object;
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static const fy_class timeline_class = {"a timeline", destroy};

ferry_status fy_timeline_create(ferry_context *context, fy_queue_kind kind, void *handle,
                                fy_timeline **out)
{
    static atomic_size_t serials;
    FERRY_AUTO fy_timeline *self = fy_object_new(&timeline_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    fy_note_death(self); /* no program holds one */
    pthread_mutex_init(&self->lock, NULL);
    self->context = context;
    self->backend = context->backend;
    self->kind = kind;
    self->serial = serials++;
    self->current = 1;
    self->lent = kind != FY_QUEUE_ORDINARY && kind != FY_QUEUE_NON_BLOCKING;
    FERRY_TRY(self->backend->queue_open(context->native, kind, handle, &self->queue));
    *out = ferry_retain(self);
    return FERRY_OK;
}

static bool marks_all_work(const fy_timeline *self)
{
    return self->kind == FY_QUEUE_PER_THREAD || self->kind == FY_QUEUE_EXTERNAL;
}

/* Ends the current ticket, and returns it. All work that has it was queued before this call, so a
 * wait, a query or a marker that follows covers that work. */
static uint64_t seal(fy_timeline *self)
{
    return self->current++;
}

/* A failed wait proves nothing, unless the failure has ended all work. */
static bool is_lost(const fy_timeline *self)
{
    return self->backend->is_lost(self->context->native);
}

ferry_status fy_timeline_synchronize(fy_timeline *self, fy_asker asker)
{
    uint64_t ticket = seal(self);
    ferry_status status = self->backend->queue_synchronize(self->queue, asker);
    bool over = status == FERRY_OK;
    if (!over) {
        FY_QUIETLY();
        over = self->backend->queue_synchronize(self->queue, FY_FOR_CLEANUP) == FERRY_OK ||
               is_lost(self);
    }
    if (over)
        fy_ticket_raise(&self->passed, ticket);
    return status;
}

static ferry_status query_queue(fy_timeline *self, fy_asker asker, bool *done)
{
    uint64_t ticket = seal(self);
    FERRY_TRY(self->backend->queue_query(self->queue, asker, done));
    if (*done)
        fy_ticket_raise(&self->passed, ticket);
    return FERRY_OK;
}

ferry_status fy_timeline_query(fy_timeline *self, bool *done)
{
    return query_queue(self, FY_FOR_USER, done);
}

/* The functions from here to catch_up() need the timeline's lock. */

/* A marker on the legacy queue would also wait for every ordinary queue, and hold each back. One on
 * an ordinary queue that has no other work waits for the legacy queue alone. */
static ferry_status find_marker_queue(fy_timeline *self, fy_queue **out)
{
    if (self->kind == FY_QUEUE_LEGACY && !self->shadow)
        FERRY_TRY(self->backend->queue_open(self->context->native, FY_QUEUE_ORDINARY, NULL,
                                            &self->shadow));
    *out = self->shadow ? self->shadow : self->queue;
    return FERRY_OK;
}

static ferry_status record_running(fy_timeline *self)
{
    fy_checkpoint *running = &self->running;
    fy_queue *queue;
    FERRY_TRY(find_marker_queue(self, &queue));
    if (!running->marker && self->spare_count > 0)
        running->marker = self->spares[--self->spare_count];
    if (!running->marker)
        FERRY_TRY(self->backend->marker_open(self->context->native, false, &running->marker));
    uint64_t ticket = seal(self);
    FERRY_TRY(self->backend->marker_record(running->marker, queue));
    running->ticket = ticket;
    return FERRY_OK;
}

static bool has_checkpoint(const fy_timeline *self, uint64_t ticket)
{
    return fy_timeline_has_passed(self, ticket) ||
           (self->count > 0 && self->checkpoints[self->count - 1].ticket >= ticket);
}

/* Sees that a ticket has passed, or has a checkpoint that will stay where it is. */
static ferry_status ensure_checkpoint(fy_timeline *self, uint64_t ticket)
{
    if (has_checkpoint(self, ticket))
        return FERRY_OK;
    FERRY_TRY(fy_reserve(&self->checkpoints, &self->capacity, self->count + 1,
                         sizeof *self->checkpoints));
    if (self->running.ticket < ticket) {
        if (self->closed || marks_all_work(self))
            return FY_FAIL(FERRY_CUDA_API_ERROR, "lost track of a stream's work after a failure");
        if (fy_timeline_is_captured(self))
            return FY_FAIL(FERRY_RUNTIME_ERROR, "the memory has work pending on a stream that "
                                                "other code is capturing into a CUDA graph");
        FERRY_TRY(record_running(self));
    }
    self->checkpoints[self->count++] = self->running;
    self->running = (fy_checkpoint){0};
    return FERRY_OK;
}

static void drop_oldest_checkpoint(fy_timeline *self)
{
    fy_marker *marker = self->checkpoints[self->first++].marker;
    if (self->spare_count < FY_COUNT(self->spares))
        self->spares[self->spare_count++] = marker;
    else
        self->backend->marker_close(marker);
    if (2 * self->first >= self->count) {
        self->count -= self->first;
        memmove(self->checkpoints, self->checkpoints + self->first,
                self->count * sizeof *self->checkpoints);
        self->first = 0;
    }
}

static ferry_status query_checkpoint(fy_timeline *self, const fy_checkpoint *checkpoint,
                                     fy_asker asker, bool *done)
{
    *done = fy_timeline_has_passed(self, checkpoint->ticket);
    if (!*done)
        FERRY_TRY(self->backend->marker_query(checkpoint->marker, asker, done));
    if (*done)
        fy_ticket_raise(&self->passed, checkpoint->ticket);
    return FERRY_OK;
}

static ferry_status advance(fy_timeline *self, fy_asker asker)
{
    for (bool done = true; done && self->count > 0;) {
        FERRY_TRY(query_checkpoint(self, &self->checkpoints[self->first], asker, &done));
        if (done)
            drop_oldest_checkpoint(self);
    }
    return FERRY_OK;
}

/* Finds out, if it can, whether all the work so far is over. */
static bool catch_up(fy_timeline *self)
{
    FY_QUIETLY();
    uint64_t ticket = self->issued;
    bool done;
    if (advance(self, FY_FOR_CLEANUP) != FERRY_OK || self->count > 0 ||
        fy_timeline_has_passed(self, ticket))
        return fy_timeline_has_passed(self, ticket);
    if (self->running.ticket >= ticket)
        (void)query_checkpoint(self, &self->running, FY_FOR_CLEANUP, &done);
    else if (!self->closed && !marks_all_work(self) && !fy_timeline_is_captured(self))
        (void)query_queue(self, FY_FOR_CLEANUP, &done);
    return fy_timeline_has_passed(self, ticket);
}

ferry_status fy_timeline_take_ticket(fy_timeline *self, uint64_t *ticket)
{
    *ticket = self->current;
    fy_ticket_raise(&self->issued, *ticket);
    if (!marks_all_work(self))
        return FERRY_OK;
    pthread_mutex_lock(&self->lock);
    ferry_status status = record_running(self);
    pthread_mutex_unlock(&self->lock);
    /* The work is queued by now, so the only other way to protect its operands is to wait. */
    return status == FERRY_OK ? FERRY_OK : fy_timeline_synchronize(self, FY_FOR_CLEANUP);
}

bool fy_timeline_take_late_ticket(fy_timeline *self, uint64_t *ticket)
{
    FY_QUIETLY();
    pthread_mutex_lock(&self->lock);
    /* A queue that ferry has closed takes no more work, but a borrowed one goes on unseen. */
    bool taken = self->closed ? self->kind != FY_QUEUE_EXTERNAL : self->kind != FY_QUEUE_PER_THREAD;
    if (taken && !self->closed) {
        uint64_t current = self->current;
        if (marks_all_work(self))
            taken = !fy_timeline_is_captured(self) && record_running(self) == FERRY_OK;
        if (taken)
            fy_ticket_raise(&self->issued, current);
    }
    *ticket = self->issued;
    pthread_mutex_unlock(&self->lock);
    return taken;
}

void fy_timeline_watch(fy_timeline *self, uint64_t ticket)
{
    FY_QUIETLY();
    pthread_mutex_lock(&self->lock);
    self->watched = FY_MAX(self->watched, ticket);
    if (!catch_up(self))
        (void)ensure_checkpoint(self, ticket); /* or else the next poll tries again */
    pthread_mutex_unlock(&self->lock);
}

void fy_timeline_watch_later(fy_timeline *self, uint64_t ticket)
{
    pthread_mutex_lock(&self->lock);
    self->watched = FY_MAX(self->watched, ticket);
    pthread_mutex_unlock(&self->lock);
}

void fy_timeline_poll(fy_timeline *self)
{
    FY_QUIETLY();
    if (pthread_mutex_trylock(&self->lock) != 0)
        return;
    (void)ensure_checkpoint(self, self->watched);
    (void)advance(self, FY_FOR_CLEANUP);
    pthread_mutex_unlock(&self->lock);
}

bool fy_timeline_is_idle(fy_timeline *self)
{
    if (fy_timeline_has_passed(self, self->issued))
        return true;
    if (pthread_mutex_trylock(&self->lock) != 0)
        return false;
    bool idle = catch_up(self);
    pthread_mutex_unlock(&self->lock);
    return idle;
}

/* It polls, since another thread may close the markers meanwhile. Few calls wait this way. */
ferry_status fy_timeline_wait(fy_timeline *self, uint64_t ticket, int64_t deadline)
{
    FY_UNCANCELLABLE();
    const long longest_pause = 200000;
    for (long pause = 10000;; pause = FY_MIN(2 * pause, longest_pause)) {
        pthread_mutex_lock(&self->lock);
        ferry_status status = ensure_checkpoint(self, ticket);
        if (status == FERRY_OK)
            status = advance(self, FY_FOR_USER);
        if (status != FERRY_OK && is_lost(self))
            fy_ticket_raise(&self->passed, ticket);
        pthread_mutex_unlock(&self->lock);
        if (status != FERRY_OK || fy_timeline_has_passed(self, ticket) || fy_now() >= deadline)
            return status;
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    }
}

/* The oldest checkpoint behind a ticket that has one. */
static fy_marker *find_marker(const fy_timeline *self, uint64_t ticket)
{
    size_t low = self->first, high = self->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (self->checkpoints[middle].ticket < ticket)
            low = middle + 1;
        else
            high = middle;
    }
    return self->checkpoints[low].marker;
}

ferry_status fy_timeline_hold_back(fy_timeline *self, uint64_t ticket, fy_queue *queue)
{
    pthread_mutex_lock(&self->lock);
    ferry_status status = advance(self, FY_FOR_CLEANUP);
    if (status == FERRY_OK)
        status = ensure_checkpoint(self, ticket);
    if (status == FERRY_OK && !fy_timeline_has_passed(self, ticket))
        status = self->backend->queue_wait(queue, find_marker(self, ticket));
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* A borrowed queue is left alone: if a host function held the last reference, its owner may have
 * destroyed it by now. */
static void mark_the_end(fy_timeline *self)
{
    if (self->kind == FY_QUEUE_EXTERNAL)
        return;
    if (self->declared)
        fy_ticket_raise(&self->issued, self->current);
    uint64_t ticket = self->issued;
    if (has_checkpoint(self, ticket) || self->running.ticket >= ticket ||
        fy_timeline_is_captured(self))
        return;
    if (record_running(self) != FERRY_OK) {
        ferry_status ignored = fy_timeline_synchronize(self, FY_FOR_CLEANUP);
        (void)ignored; /* then only a wait for the whole device will tell */
    }
}

static void close_queue(fy_timeline *self)
{
    self->backend->queue_close(self->queue);
    self->closed = ++self->context->stamps;
}

void fy_timeline_close_queue(fy_timeline *self)
{
    FY_QUIETLY();
    pthread_mutex_lock(&self->lock);
    if (!self->closed) {
        mark_the_end(self);
        close_queue(self);
    }
    pthread_mutex_unlock(&self->lock);
}

static void finish(fy_timeline *self)
{
    if (!self->closed)
        close_queue(self);
    if (self->shadow)
        self->backend->queue_close(self->shadow);
    if (self->running.marker)
        self->backend->marker_close(self->running.marker);
    while (self->count > self->first)
        self->backend->marker_close(self->checkpoints[--self->count].marker);
    while (self->spare_count > 0)
        self->backend->marker_close(self->spares[--self->spare_count]);
    free(self->checkpoints);
    self->first = self->count = 0;
    self->passed = UINT64_MAX;
}

void fy_timeline_try_to_finish(fy_timeline *self, uint64_t drained)
{
    bool ending = drained == UINT64_MAX;
    if ((ending ? pthread_mutex_lock : pthread_mutex_trylock)(&self->lock) != 0)
        return;
    if (ending || (self->closed && (self->closed <= drained || catch_up(self))))
        finish(self);
    pthread_mutex_unlock(&self->lock);
}
