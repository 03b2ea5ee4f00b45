/* Opening, closing and waiting for queues. */
#include "backend/cpu/moments.h"
#include "backend/cpu/operations.h"
#include "base/alloc.h"

ferry_status fy_cpu_queue_open(fy_native_context *native, fy_queue_kind kind, void *handle,
                               fy_queue **out)
{
    fy_cpu_context *owner = (fy_cpu_context *)native;
    if (kind == FY_QUEUE_EXTERNAL)
        return FY_FAIL(FERRY_VALUE_ERROR, "%p is not the handle of a stream of CPU device %d",
                       handle, owner->device);
    fy_cpu_queue *queue = fy_malloc(sizeof *queue);
    if (!queue)
        return FERRY_MEMORY_ERROR;
    *queue = (fy_cpu_queue){.native = owner, .kind = kind};
    if (kind == FY_QUEUE_LEGACY)
        owner->legacy = queue; /* the context has no other queue yet */
    *out = (fy_queue *)queue;
    return FERRY_OK;
}

void fy_cpu_queue_close(fy_queue *queue)
{
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    fy_cpu_close((fy_cpu_queue *)queue);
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
    FY_CPU_EACH_BUSY_QUEUE (each) {
        bool covered = !queue || fy_cpu_are_ordered(queue, each);
        if (each->native == native && covered && fy_cpu_is_pending(each, serial, ask))
            busy = true;
    }
    return busy;
}

static ferry_status wait_for(fy_cpu_context *native, fy_cpu_queue *queue, fy_asker asker)
{
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    uint64_t serial = fy_cpu_scheduler.serial;
    while (is_busy(native, queue, serial, true))
        fy_cpu_await_progress();
    fy_cpu_note_wait(native, queue);
    ferry_status status = FERRY_OK;
    if (asker == FY_FOR_USER) {
        status =
            fy_cpu_fault_report(queue ? fy_cpu_fault_of(queue) : fy_cpu_first_fault(native, false));
        if (!queue)
            fy_cpu_faults_forget(native);
    }
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    return status;
}

ferry_status fy_cpu_synchronize(fy_native_context *native, fy_asker asker)
{
    return wait_for((fy_cpu_context *)native, NULL, asker);
}

ferry_status fy_cpu_queue_synchronize(fy_queue *queue, fy_asker asker)
{
    fy_cpu_queue *self = (fy_cpu_queue *)queue;
    return wait_for(self->native, self, asker);
}

ferry_status fy_cpu_queue_query(fy_queue *queue, fy_asker asker, bool *done)
{
    fy_cpu_queue *self = (fy_cpu_queue *)queue;
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    *done = !is_busy(self->native, self, fy_cpu_scheduler.serial, asker == FY_FOR_USER);
    if (*done)
        fy_cpu_note_wait(self->native, self);
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    return FERRY_OK;
}
