/* Opening, closing and waiting for queues. */
#include <time.h>

#include "backend/cpu/operations.h"
#include "backend/cpu/scheduler.h"
#include "base/alloc.h"

static ferry_status borrow(const fy_cpu_context *native, void *handle, fy_queue **out)
{
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    fy_cpu_queue *queue = fy_cpu_scheduler.queues;
    while (queue && (queue != handle || queue->native != native))
        queue = queue->next;
    if (queue)
        queue->openings++;
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    if (!queue)
        return FY_FAIL(FERRY_VALUE_ERROR, "%p is not the handle of a stream of CPU device %d",
                       handle, native->device);
    *out = (fy_queue *)queue;
    return FERRY_OK;
}

ferry_status fy_cpu_queue_open(fy_native_context *native, fy_queue_kind kind, void *handle,
                               fy_queue **out)
{
    fy_cpu_context *owner = (fy_cpu_context *)native;
    if (kind == FY_QUEUE_EXTERNAL)
        return borrow(owner, handle, out);
    fy_cpu_queue *queue = fy_malloc(sizeof *queue);
    if (!queue)
        return FERRY_MEMORY_ERROR;
    *queue = (fy_cpu_queue){.native = owner, .kind = kind, .openings = 1};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);

    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    queue->next = fy_cpu_scheduler.queues;
    fy_cpu_scheduler.queues = queue;
    if (kind == FY_QUEUE_LEGACY)
        owner->legacy = queue;
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    *out = (fy_queue *)queue;
    return FERRY_OK;
}

void fy_cpu_queue_close(fy_queue *queue)
{
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    ((fy_cpu_queue *)queue)->openings--;
    fy_cpu_settle();
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
}

void *fy_cpu_queue_handle(const fy_queue *queue)
{
    return (void *)queue;
}

/* Whether a wait for `queue`, or with NULL for the whole context, has anything left to wait for. As
 * in CUDA, a wait for the legacy stream covers the ordinary ones. */
static bool is_busy(const fy_cpu_context *native, fy_cpu_queue *queue, uint64_t serial, bool ask)
{
    if (queue && queue != native->legacy)
        return fy_cpu_is_pending(queue, serial, ask);
    bool busy = false;
    for (fy_cpu_queue *each = fy_cpu_scheduler.queues; each; each = each->next) {
        bool covered = !queue || fy_cpu_are_ordered(queue, each);
        if (each->native == native && covered && fy_cpu_is_pending(each, serial, ask))
            busy = true;
    }
    return busy;
}

static ferry_status wait_for(fy_cpu_context *native, fy_cpu_queue *queue)
{
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    uint64_t serial = fy_cpu_scheduler.serial;
    while (is_busy(native, queue, serial, true))
        pthread_cond_wait(&fy_cpu_scheduler.progress, &fy_cpu_scheduler.lock);
    ferry_status status = fy_cpu_take_fault(native);
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    return status;
}

ferry_status fy_cpu_synchronize(fy_native_context *native)
{
    return wait_for((fy_cpu_context *)native, NULL);
}

ferry_status fy_cpu_queue_synchronize(fy_queue *queue)
{
    fy_cpu_queue *self = (fy_cpu_queue *)queue;
    return wait_for(self->native, self);
}

ferry_status fy_cpu_queue_query(fy_queue *queue, bool *done)
{
    fy_cpu_queue *self = (fy_cpu_queue *)queue;
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    *done = !is_busy(self->native, self, fy_cpu_scheduler.serial, !fy_call.quiet);
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    return FERRY_OK;
}
