/*
 * The steps of every call that puts work on a stream:
 *
 *     fy_work work;
 *     FERRY_TRY(fy_work_begin(&work, context, stream));
 *     FERRY_TRY(fy_work_admit(&work, resources, count));
 *     ferry_status status = work.backend->copy(work.queue, ...);
 *     return fy_finish_work(&work, resources, count, !stream, status);
 *
 * The caller holds the context, the stream and the resources throughout. There is nothing to undo.
 */
#ifndef FY_WORK_H
#define FY_WORK_H

#include "driver/order/recorder.h"
#include "driver/order/resource.h"
#include "driver/platform/platform.h"

struct ferry_stream {
    fy_object object;
    ferry_context *context;
    fy_timeline *timeline; /* NULL for the per-thread default stream */
    void *handle;
};

extern const fy_class fy_stream_class;

typedef struct fy_work {
    ferry_context *context;
    fy_timeline *timeline;
    const fy_backend *backend; /* takes the work, with `queue` */
    fy_queue *queue;
    const fy_recorder *recorder; /* if it goes into one of ferry's graphs, and does not run now */
    bool captured;               /* if it goes into a graph that other code is capturing */
} fy_work;

/* Checks that the driver may be called and that `stream` is NULL or a stream of this context's
 * device, and finds the queue. It refuses one that is recording or captured. It may run finalizers.
 */
FERRY_CHECKED ferry_status fy_work_begin(fy_work *work, ferry_context *context,
                                         ferry_stream *stream);

/* The same for work that may go into a graph of either kind. The next two refuse what cannot. */
FERRY_CHECKED ferry_status fy_work_begin_replayable(fy_work *work, ferry_context *context,
                                                    ferry_stream *stream);

/* For other code's capture. `what` describes the work, as in "a copy between devices". */
FERRY_CHECKED ferry_status fy_work_refuse_capture(const fy_work *work, const char *what);

/* For that, and for ferry's own recording. */
FERRY_CHECKED ferry_status fy_work_refuse_graph(const fy_work *work, const char *what);

/* Before queueing: refuses dead memory, orders the queue after stream-ordered allocations, and
 * makes room for the tickets. NULL entries and repeats are fine, here and below. */
FERRY_CHECKED ferry_status fy_work_admit(const fy_work *work, fy_resource *const *resources,
                                         size_t count);

/* After queueing, even if only a part was queued: the resources now outlive the work. */
FERRY_CHECKED ferry_status fy_work_queued(const fy_work *work, fy_resource *const *resources,
                                          size_t count);

/* Waits for all that is on the queue, and reports a kernel's fault. It may run finalizers. */
FERRY_CHECKED ferry_status fy_work_wait(const fy_work *work);

/* The same, before the host or another queue does the work in this queue's place. Work on an
 * ordinary queue would follow the legacy one, so this waits for that too if it uses an operand. */
FERRY_CHECKED ferry_status fy_work_wait_for_turn(const fy_work *work, fy_resource *const *resources,
                                                 size_t count);

/* The same after a failure, whose message it keeps. A kernel's fault is left for a later wait. */
bool fy_work_settle(const fy_work *work);

/* Ends work, of which `status` says whether all was queued: waits for it, or leaves tickets.
 * Recorded work is never waited for. */
FERRY_CHECKED ferry_status fy_finish_work(const fy_work *work, fy_resource *const *resources,
                                          size_t count, bool wait, ferry_status status);

/* Makes the queue wait for what `other`, of any context, has queued so far. If `other` is
 * recording, the stream joins that recording. */
FERRY_CHECKED ferry_status fy_work_follow(const fy_work *work, const fy_work *other);

/* Makes it wait for every use of a resource on other streams. */
FERRY_CHECKED ferry_status fy_work_follow_uses(const fy_work *work, fy_resource *resource);

#endif
