/* Markers, each of which points at the fence of its latest record. */
#include "backend/cpu/moments.h"
#include "backend/cpu/operations.h"
#include "base/alloc.h"

typedef struct cpu_marker {
    fy_cpu_fence *fence; /* held; NULL until it is recorded */
} cpu_marker;

ferry_status fy_cpu_marker_open(fy_native_context *native, bool timing, fy_marker **out)
{
    (void)native;
    (void)timing; /* reading the clock costs nothing worth saving */
    cpu_marker *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    *out = (fy_marker *)self;
    return FERRY_OK;
}

void fy_cpu_marker_close(fy_marker *marker)
{
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    fy_cpu_fence_release(((cpu_marker *)marker)->fence);
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    free(marker);
}

void *fy_cpu_marker_handle(const fy_marker *marker)
{
    return (void *)marker;
}

ferry_status fy_cpu_marker_record(fy_marker *marker, fy_queue *queue)
{
    cpu_marker *self = (cpu_marker *)marker;
    fy_cpu_task *task = fy_calloc(1, sizeof *task);
    fy_cpu_fence *fence = task ? fy_malloc(sizeof *fence) : NULL;
    if (!fence) {
        free(task);
        return FERRY_MEMORY_ERROR;
    }
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    fy_cpu_fence_release(self->fence);
    self->fence = task->signals = fence;
    *fence = (fy_cpu_fence){.references = 2, .queue = (fy_cpu_queue *)queue};
    fy_cpu_append_fence_task((fy_cpu_queue *)queue, task);
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    return FERRY_OK;
}

static fy_cpu_fence *hold_fence(const fy_marker *marker)
{
    fy_cpu_fence *fence = ((const cpu_marker *)marker)->fence;
    if (fence)
        fence->references++;
    return fence;
}

static bool is_pending(const fy_cpu_fence *fence, bool ask)
{
    if (fence)
        fy_cpu_note_seen(fence->clock); /* which it has only once it has been reached */
    return fence && fence->queue && fy_cpu_is_pending(fence->queue, fence->serial, ask);
}

ferry_status fy_cpu_queue_wait(fy_queue *queue, fy_marker *marker)
{
    fy_cpu_task *task = fy_calloc(1, sizeof *task);
    if (!task)
        return FERRY_MEMORY_ERROR;
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    task->awaits = hold_fence(marker);
    fy_cpu_append_fence_task((fy_cpu_queue *)queue, task);
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    return FERRY_OK;
}

ferry_status fy_cpu_marker_synchronize(fy_marker *marker)
{
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    fy_cpu_fence *fence = hold_fence(marker);
    while (is_pending(fence, true))
        fy_cpu_await_progress();
    ferry_status status = fy_cpu_fault_report(fence ? fence->fault : NULL);
    fy_cpu_fence_release(fence);
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    return status;
}

ferry_status fy_cpu_marker_query(fy_marker *marker, fy_asker asker, bool *done)
{
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    *done = !is_pending(((cpu_marker *)marker)->fence, asker == FY_FOR_USER);
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    return FERRY_OK;
}

ferry_status fy_cpu_marker_elapsed(fy_marker *start, fy_marker *end, float *milliseconds)
{
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    int64_t nanoseconds =
        ((cpu_marker *)end)->fence->reached_at - ((cpu_marker *)start)->fence->reached_at;
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    *milliseconds = (float)((double)nanoseconds / 1e6);
    return FERRY_OK;
}
