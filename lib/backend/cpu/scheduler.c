#include "backend/cpu/scheduler.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/thread.h"

#define SECOND INT64_C(1000000000)
#define LONGEST_HOLD SECOND

fy_cpu_scheduler_state fy_cpu_scheduler = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                           .progress = PTHREAD_COND_INITIALIZER};

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

void fy_cpu_fence_release(fy_cpu_fence *fence)
{
    if (fence && --fence->references == 0)
        free(fence);
}

bool fy_cpu_are_ordered(const fy_cpu_queue *queue, const fy_cpu_queue *other)
{
    const fy_cpu_queue *legacy = queue->native->legacy;
    return queue->native == other->native && (queue == legacy || other == legacy) &&
           queue->kind != FY_QUEUE_NON_BLOCKING && other->kind != FY_QUEUE_NON_BLOCKING;
}

static bool has_task_up_to(const fy_cpu_queue *queue, uint64_t serial)
{
    return queue->head && queue->head->serial <= serial;
}

/* A queue that must first get as far as `*serial` before this one's head can start, or NULL. */
static fy_cpu_queue *find_blocker(const fy_cpu_queue *queue, uint64_t *serial)
{
    const fy_cpu_task *task = queue->head;
    if (task->awaits && task->awaits->queue) {
        *serial = task->awaits->serial;
        return task->awaits->queue;
    }
    *serial = task->serial - 1;
    fy_cpu_queue *legacy = queue->native->legacy;
    bool is_legacy = queue == legacy;
    for (fy_cpu_queue *other = is_legacy ? fy_cpu_scheduler.queues : legacy; other;
         other = is_legacy ? other->next : NULL)
        if (has_task_up_to(other, *serial) && fy_cpu_are_ordered(queue, other))
            return other;
    return NULL;
}

static bool is_ready(const fy_cpu_queue *queue)
{
    uint64_t serial;
    return queue->head && !queue->running && !find_blocker(queue, &serial);
}

static void remove_head(fy_cpu_queue *queue)
{
    fy_cpu_task *task = queue->head;
    queue->head = task->next;
    if (task->signals) {
        task->signals->queue = NULL;
        task->signals->reached_at = now();
    }
    fy_cpu_fence_release(task->signals);
    fy_cpu_fence_release(task->awaits);
    free(task);
}

/* Takes one step that needs no thread, if there is one. */
static bool step(fy_cpu_queue *queue)
{
    if (!queue->head || queue->running)
        return false;
    uint64_t serial;
    fy_cpu_queue *blocker = find_blocker(queue, &serial);
    if (blocker) {
        /* Asking for a task is asking for all that it waits for. */
        if (queue->wanted < queue->head->serial || blocker->wanted >= serial)
            return false;
        blocker->wanted = serial;
        return true;
    }
    if (queue->head->run) {
        pthread_cond_signal(&queue->wake);
        return false;
    }
    remove_head(queue);
    return true;
}

static void free_queue(fy_cpu_queue *queue)
{
    pthread_cond_destroy(&queue->wake);
    free(queue);
}

static void drop_finished_queues(void)
{
    for (fy_cpu_queue **link = &fy_cpu_scheduler.queues, *queue; (queue = *link);) {
        if (queue->openings > 0 || queue->head) {
            link = &queue->next;
            continue;
        }
        *link = queue->next;
        if (queue->native->legacy == queue)
            queue->native->legacy = NULL;
        queue->gone = true;
        if (queue->has_thread)
            pthread_cond_signal(&queue->wake);
        else
            free_queue(queue);
    }
}

void fy_cpu_settle(void)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (fy_cpu_queue *queue = fy_cpu_scheduler.queues; queue; queue = queue->next)
            while (step(queue))
                moved = true;
    }
    drop_finished_queues();
    pthread_cond_broadcast(&fy_cpu_scheduler.progress);
}

static void run_head(fy_cpu_queue *queue)
{
    fy_cpu_context *native = queue->native;
    fy_cpu_task *task = queue->head;
    task->earlier_fault = native->fault;
    queue->running = true;
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    ferry_status status = task->run(task);
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    queue->running = false;
    if (status != FERRY_OK && native->fault == FERRY_OK) {
        native->fault = status;
        (void)snprintf(native->fault_text, sizeof native->fault_text, "%s", fy_cause());
    }
    remove_head(queue);
    fy_cpu_settle();
}

static void *serve(void *argument)
{
    fy_cpu_queue *queue = argument;
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    while (!queue->gone) {
        if (!is_ready(queue)) {
            pthread_cond_wait(&queue->wake, &fy_cpu_scheduler.lock);
            continue;
        }
        int64_t due = queue->head->held_until;
        if (queue->head->serial <= queue->wanted || due <= now())
            run_head(queue);
        else
            pthread_cond_timedwait(&queue->wake, &fy_cpu_scheduler.lock,
                                   &(struct timespec){due / SECOND, due % SECOND});
    }
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    free_queue(queue);
    return NULL;
}

void fy_cpu_append(fy_cpu_queue *queue, fy_cpu_task *task)
{
    task->serial = ++fy_cpu_scheduler.serial;
    task->held_until = fy_cpu.checking ? now() + LONGEST_HOLD : 0;
    *(queue->head ? &queue->tail->next : &queue->head) = task;
    queue->tail = task;
}

ferry_status fy_cpu_submit(fy_queue *queue, fy_cpu_task *task)
{
    fy_cpu_queue *self = (fy_cpu_queue *)queue;
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    ferry_status status = self->has_thread ? FERRY_OK : fy_thread_start(serve, self);
    if (status == FERRY_OK) {
        self->has_thread = true;
        fy_cpu_append(self, task);
        if (task->brief && !fy_cpu.checking && self->head == task && is_ready(self))
            run_head(self);
        else
            (void)step(self);
    } else {
        free(task);
    }
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    return status;
}

bool fy_cpu_is_pending(fy_cpu_queue *queue, uint64_t serial, bool ask)
{
    if (!has_task_up_to(queue, serial))
        return false;
    if (ask && fy_cpu.checking && queue->wanted < serial) {
        queue->wanted = serial;
        fy_cpu_settle(); /* no task ends here: fences are passed as soon as they can be */
    }
    return true;
}

ferry_status fy_cpu_take_fault(fy_cpu_context *native)
{
    ferry_status status = native->fault;
    if (status == FERRY_OK || fy_call.quiet)
        return FERRY_OK;
    native->fault = FERRY_OK;
    return FY_FAIL(status, "%s", native->fault_text);
}
