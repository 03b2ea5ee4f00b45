/* The timelines of a context. */
#ifndef FY_TIMELINES_H
#define FY_TIMELINES_H

#include "driver/order/timeline.h"

/* Guards each context's lists, and new entries in a resource's uses. It is taken before a
 * timeline's own lock. */
extern pthread_mutex_t fy_ledger;

/* A new reference. The handle of one of ferry's own streams gives that stream's timeline. */
FERRY_CHECKED ferry_status fy_timeline_open(ferry_context *context, fy_queue_kind kind,
                                            void *handle, fy_timeline **out);

/* Undoes fy_timeline_open(), but for the reference. It does not wait. */
void fy_timeline_close(fy_timeline *self);

/* The timeline of this thread's default stream, borrowed. */
FERRY_CHECKED ferry_status fy_timeline_of_this_thread(ferry_context *context, fy_timeline **out);

/* Whether all the work that ferry has queued in a context is over, or has died with it. */
bool fy_timelines_are_idle(ferry_context *context);

/* Whether new work on this timeline might have to wait for another stream. The legacy queue and
 * the ordinary ones wait for each other, so that wait would pass on to unrelated streams. */
bool fy_timeline_would_link_streams(const fy_timeline *self);

/* Waits for the legacy stream and for ferry's own busy streams, but for any that is captured. */
void fy_timelines_settle(ferry_context *context);

/* Drops the closed timelines whose work is over, as it is if they were closed by the stamp
 * `drained`. UINT64_MAX ends them all. Opening new ones prunes too, now and then. */
void fy_timelines_prune(ferry_context *context, uint64_t drained);

#endif
