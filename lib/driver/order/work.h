/*
 * The steps of every call that puts work on a stream:
 *
 *     fy_work work;
 *     FERRY_TRY(fy_work_begin(&work, context, stream));
 *     FERRY_TRY(fy_work_admit(&work, resources, count));
 *     FERRY_TRY(context->backend->copy(work.queue, ...));
 *     return stream ? fy_work_queued(&work, resources, count) : fy_work_wait(&work);
 *
 * The caller holds the context, the stream and the resources throughout. There is nothing to undo.
 */
#ifndef FY_WORK_H
#define FY_WORK_H

#include "driver/order/resource.h"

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
    fy_queue *queue;
} fy_work;

/* Checks that the driver may be called and that `stream` is NULL or a stream of this context's
 * device, and finds the queue. It may run finalizers, so no lock may be held. */
FERRY_CHECKED ferry_status fy_work_begin(fy_work *work, ferry_context *context,
                                         ferry_stream *stream);

/* The same for a call that has only a stream. The caller releases `*context`, even after a failure.
 */
FERRY_CHECKED ferry_status fy_stream_begin(ferry_stream *stream, ferry_context **context,
                                           fy_work *work);

/* Before queueing: refuses dead memory, orders the queue after stream-ordered allocations, and
 * makes room for the tickets. NULL entries and repeats are fine, here and below. */
FERRY_CHECKED ferry_status fy_work_admit(const fy_work *work, fy_resource *const *resources,
                                         size_t count);

/* After queueing, even if only a part was queued: the resources now outlive the work. */
FERRY_CHECKED ferry_status fy_work_queued(const fy_work *work, fy_resource *const *resources,
                                          size_t count);

/* Waits for all that is on the queue, in place of fy_work_queued(). It may run finalizers. */
FERRY_CHECKED ferry_status fy_work_wait(const fy_work *work);

/* Makes the queue wait for what `other`, of any context, has queued so far. */
FERRY_CHECKED ferry_status fy_work_follow(const fy_work *work, const fy_work *other);

#endif
