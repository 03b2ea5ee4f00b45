/*
 * A timeline is a queue that numbers its work, so that one can ask whether a piece of it is over.
 *
 * A ticket is taken after the work has been queued. It is known to have passed after a wait for the
 * queue, or once a marker behind it is complete. Markers are recorded only when something that is
 * still in use is released, except on queues where ferry cannot add one later without harm: the
 * legacy one, where it would be a barrier, and those of another thread or library.
 */
#ifndef FY_TIMELINE_H
#define FY_TIMELINE_H

#include "driver/platform/context.h"

typedef struct fy_checkpoint fy_checkpoint;

struct fy_timeline {
    fy_object object;
    const ferry_context *context; /* not held, and only compared */
    const fy_backend *backend;
    fy_native_context *native;
    fy_queue_kind kind;
    fy_queue *queue;
    _Atomic uint64_t issued, passed;
    atomic_bool declared; /* other code has said that it uses a resource here */

    pthread_mutex_t lock; /* never held over a wait */
    bool closed;
    fy_checkpoint *oldest, *newest; /* recorded, in the order of their tickets */
    fy_checkpoint *running;         /* recorded again after each piece of work */
    fy_checkpoint *spare;

    fy_timeline *next; /* under the ledger's lock */
};

/* Guards every resource's uses, and each context's lists. It is taken before a timeline's own. */
extern pthread_mutex_t fy_ledger;

FERRY_CHECKED ferry_status fy_timeline_open(ferry_context *context, fy_queue_kind kind,
                                            void *handle, fy_timeline **out);

/* Closes the queue without waiting. Its tickets can still be asked about. */
void fy_timeline_close(fy_timeline *self);

static inline bool fy_timeline_has_passed(const fy_timeline *self, uint64_t ticket)
{
    return ticket <= self->passed;
}

/* True once it is closed and all its work is over, for good. */
static inline bool fy_timeline_is_finished(const fy_timeline *self)
{
    return fy_timeline_has_passed(self, UINT64_MAX);
}

/* A ticket for all that has been queued so far. Fails only if the device has faulted. */
FERRY_CHECKED ferry_status fy_timeline_take_ticket(fy_timeline *self, uint64_t *ticket);

/* The same from any thread, for work that other code has queued; false if that cannot be had. */
bool fy_timeline_take_late_ticket(fy_timeline *self, uint64_t *ticket);

/* Arranges to learn when the ticket passes, unless the queue turns out to be idle. */
void fy_timeline_watch(fy_timeline *self, uint64_t ticket);

/* Learns, without waiting, which watched tickets have passed. */
void fy_timeline_poll(fy_timeline *self);

/* Waits for one ticket. */
FERRY_CHECKED ferry_status fy_timeline_wait(fy_timeline *self, uint64_t ticket);

/* The same for clean-up, which counts a dead device's work as over. False if it cannot tell. */
bool fy_timeline_outwait(fy_timeline *self, uint64_t ticket);

/* Makes another queue wait for a ticket. */
FERRY_CHECKED ferry_status fy_timeline_hold_back(fy_timeline *self, uint64_t ticket,
                                                 fy_queue *queue);

/* Waits for the queue. Its work is over on return, even after a failure. */
FERRY_CHECKED ferry_status fy_timeline_synchronize(fy_timeline *self);

FERRY_CHECKED ferry_status fy_timeline_query(fy_timeline *self, bool *done);

/* Whether all the work that ferry has queued in a context is over, or has died with it. */
bool fy_timelines_are_idle(ferry_context *context);

/* Drops the closed timelines whose work is over. Opening new ones does so too, now and then. */
void fy_timelines_prune(ferry_context *context);

/* Ends every timeline of a context whose device is idle. */
void fy_timelines_finish(ferry_context *context);

#endif
