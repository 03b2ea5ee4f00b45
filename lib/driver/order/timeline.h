/*
 * A timeline is a queue that numbers its work, so that one can ask whether a piece of it is over.
 *
 * Work takes a ticket after it has been queued. A ticket is known to have passed after a wait for
 * the queue, or once a checkpoint behind it is complete; a checkpoint is a marker and the last
 * ticket before it. The number goes up only at a wait, a query or a checkpoint, so a run of
 * launches shares one ticket and writes to no shared memory.
 *
 * Checkpoints are recorded on demand, mostly when something that is still in use is released. The
 * exception is a queue of another thread or library: ferry may not be able to reach that later, so
 * it records one after each piece of work.
 */
#ifndef FY_TIMELINE_H
#define FY_TIMELINE_H

#include "driver/platform/context.h"

typedef struct fy_checkpoint {
    fy_marker *marker;
    uint64_t ticket;
} fy_checkpoint;

struct fy_timeline {
    fy_object object;
    ferry_context *context; /* not held, and gone once the timeline is finished */
    const fy_backend *backend;
    fy_queue_kind kind;
    fy_queue *queue;
    size_t serial;
    _Atomic uint64_t current;    /* the ticket that work gets now */
    _Atomic uint64_t issued;     /* the latest that any has got */
    _Atomic uint64_t passed;     /* the latest that is known to be over */
    _Atomic uint64_t given_back; /* behind the memory that was last relinquished on the queue */
    atomic_bool declared;        /* other code has said that it uses a resource here */
    atomic_bool lent;            /* other code can reach the queue, and may capture it */

    /* While it records a graph. The legacy queue records the work of only one thread. */
    _Atomic(const struct fy_recorder *) recorder;
    _Atomic(const fy_call_state *) recording_thread;
    struct fy_lane *lane; /* under the recordings' lock */

    pthread_mutex_t lock;       /* over this group; never held over a wait */
    uint64_t closed;            /* the context's stamp at that moment, or 0 */
    uint64_t watched;           /* the latest ticket that is to have a checkpoint */
    fy_checkpoint *checkpoints; /* from `first` up to `count` are pending, oldest first */
    size_t first, count, capacity;
    fy_checkpoint running; /* recorded again after each piece of work, where that is done */
    fy_marker *spares[16];
    size_t spare_count;
    fy_queue *shadow; /* takes the legacy queue's markers */

    /* Under the ledger's lock. */
    int openings; /* a stream of ferry's may be wrapped again by its handle */
    fy_node in_context;
    fy_list retired; /* the line of resources that wait for it, oldest first */
    fy_node in_awaited;
};

FERRY_CHECKED ferry_status fy_timeline_create(ferry_context *context, fy_queue_kind kind,
                                              void *handle, fy_timeline **out);

/* Closes the queue without waiting. Its tickets can still be asked about. */
void fy_timeline_close_queue(fy_timeline *self);

/* Frees the markers of a timeline that is closed and idle, or that was closed by the stamp
 * `drained`. With UINT64_MAX it need not be closed. It does not wait. */
void fy_timeline_try_to_finish(fy_timeline *self, uint64_t drained);

static inline bool fy_timeline_has_passed(const fy_timeline *self, uint64_t ticket)
{
    return ticket <= self->passed;
}

/* True once it is closed and all its work is over, for good. */
static inline bool fy_timeline_is_finished(const fy_timeline *self)
{
    return fy_timeline_has_passed(self, UINT64_MAX);
}

static inline bool fy_timeline_is_captured(const fy_timeline *self)
{
    return self->lent && self->backend->queue_is_captured &&
           self->backend->queue_is_captured(self->queue);
}

/* What takes this thread's work in place of the queue, or NULL. */
static inline const struct fy_recorder *fy_timeline_recorder(const fy_timeline *self)
{
    const struct fy_recorder *recorder = self->recorder;
    if (!recorder || self->kind != FY_QUEUE_LEGACY)
        return recorder;
    return self->recording_thread == &fy_call ? recorder : NULL;
}

static inline void fy_ticket_raise(_Atomic uint64_t *ticket, uint64_t value)
{
    uint64_t seen = *ticket;
    while (seen < value && !atomic_compare_exchange_weak(ticket, &seen, value))
        continue;
}

/* A ticket for all that has been queued so far. There is one after a failure too. */
FERRY_CHECKED ferry_status fy_timeline_take_ticket(fy_timeline *self, uint64_t *ticket);

/* The same from any thread, for work that other code has queued; false if that cannot be had. */
bool fy_timeline_take_late_ticket(fy_timeline *self, uint64_t *ticket);

/* Arranges to learn when the ticket passes, unless the queue turns out to be idle. */
void fy_timeline_watch(fy_timeline *self, uint64_t ticket);

/* Leaves that to the next poll, whose checkpoint may come after more work. It calls no driver. */
void fy_timeline_watch_later(fy_timeline *self, uint64_t ticket);

/* Learns, without waiting, which watched tickets have passed. */
void fy_timeline_poll(fy_timeline *self);

/* Whether all the work that ferry has queued on it is known to be over. It does not wait. */
bool fy_timeline_is_idle(fy_timeline *self);

/* Waits until the ticket has passed, or until `deadline`, a time of fy_now(), has come. */
FERRY_CHECKED ferry_status fy_timeline_wait(fy_timeline *self, uint64_t ticket, int64_t deadline);

/* Makes another queue wait for a ticket. */
FERRY_CHECKED ferry_status fy_timeline_hold_back(fy_timeline *self, uint64_t ticket,
                                                 fy_queue *queue);

/* Waits for the queue. After a failure its tickets have passed only if its work is known to be
 * over.
 */
FERRY_CHECKED ferry_status fy_timeline_synchronize(fy_timeline *self, fy_asker asker);

/* The user's query. */
FERRY_CHECKED ferry_status fy_timeline_query(fy_timeline *self, bool *done);

#endif
