#include "backend/cpu/scheduler.h"

#include <stdlib.h>

#include "backend/cpu/moments.h"
#include "base/thread.h"

#define LONGEST_HOLD FY_SECOND
#define LINGER (FY_SECOND / 10) /* with nothing to run for this long, a runner ends */

fy_cpu_scheduler_state fy_cpu_scheduler = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pthread_cond_t task_ended, task_ready;
static int runners, idle_runners;

void fy_cpu_scheduler_start(void)
{
    fy_condition_init(&task_ended);
    fy_condition_init(&task_ready);
}

void fy_cpu_fence_release(fy_cpu_fence *fence)
{
    if (!fence || --fence->references > 0)
        return;
    fy_cpu_fault_hold(&fence->fault, NULL);
    fy_ptx_clock_set(&fence->clock, NULL);
    free(fence);
}

bool fy_cpu_are_ordered(const fy_cpu_queue *queue, const fy_cpu_queue *other)
{
    return queue->native == other->native &&
           (queue->kind == FY_QUEUE_LEGACY || other->kind == FY_QUEUE_LEGACY) &&
           queue->kind != FY_QUEUE_NON_BLOCKING && other->kind != FY_QUEUE_NON_BLOCKING;
}

fy_cpu_fault *fy_cpu_fault_of(const fy_cpu_queue *queue)
{
    return queue->kind == FY_QUEUE_LEGACY ? fy_cpu_first_fault(queue->native, true)
                                          : fy_cpu_unreported(queue->fault);
}

static void set_fault(fy_cpu_queue *queue, fy_cpu_fault *fault)
{
    fault->precedes_legacy |= queue->kind != FY_QUEUE_NON_BLOCKING;
    fy_cpu_fault_hold(&queue->fault, fault);
}

/* Before the head starts: a fault in what it has waited for is now this queue's too. */
static void inherit_fault(fy_cpu_queue *queue)
{
    const fy_cpu_queue *legacy = queue->native->legacy;
    const fy_cpu_fence *awaited = queue->head->awaits;
    fy_cpu_fault *fault = fy_cpu_fault_of(queue);
    if (!fault && awaited)
        fault = fy_cpu_unreported(awaited->fault);
    if (!fault && legacy && fy_cpu_are_ordered(queue, legacy))
        fault = fy_cpu_unreported(legacy->fault);
    if (fault && fault->native == queue->native)
        set_fault(queue, fault);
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
    if (queue != legacy)
        return legacy && has_task_up_to(legacy, *serial) && fy_cpu_are_ordered(queue, legacy)
                   ? legacy
                   : NULL;
    FY_CPU_EACH_BUSY_QUEUE (other)
        if (has_task_up_to(other, *serial) && fy_cpu_are_ordered(queue, other))
            return other;
    return NULL;
}

static bool is_ready(const fy_cpu_queue *queue)
{
    uint64_t serial;
    return !queue->running && !find_blocker(queue, &serial);
}

static void free_if_finished(fy_cpu_queue *queue)
{
    if (!queue->closed || queue->head)
        return;
    if (queue->native->legacy == queue)
        queue->native->legacy = NULL;
    fy_cpu_fault_hold(&queue->fault, NULL);
    fy_ptx_clock_set(&queue->latest.clock, NULL);
    free(queue);
}

void fy_cpu_close(fy_cpu_queue *queue)
{
    queue->closed = true;
    free_if_finished(queue);
}

static void append(fy_cpu_queue *queue, fy_cpu_task *task)
{
    task->serial = ++fy_cpu_scheduler.serial;
    fy_cpu_note_queued(queue, task);
    task->held_until = fy_cpu.checking ? fy_now() + LONGEST_HOLD : 0;
    if (!queue->head)
        fy_list_append(&fy_cpu_scheduler.busy, &queue->in_busy);
    *(queue->head ? &queue->tail->next : &queue->head) = task;
    queue->tail = task;
}

/* It may free the queue. */
static void remove_head(fy_cpu_queue *queue)
{
    fy_cpu_task *task = queue->head;
    fy_cpu_note_end(queue);
    queue->head = task->next;
    if (task->signals) {
        task->signals->queue = NULL;
        task->signals->reached_at = fy_now();
        fy_cpu_fault_hold(&task->signals->fault, fy_cpu_fault_of(queue));
    }
    fy_cpu_fence_release(task->signals);
    fy_cpu_fence_release(task->awaits);
    free(task);
    if (!queue->head)
        fy_list_remove(&fy_cpu_scheduler.busy, &queue->in_busy);
    free_if_finished(queue);
}

/* Takes one step that needs no thread, if there is one. It may free the queue. */
static bool step(fy_cpu_queue *queue)
{
    if (queue->running)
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
    if (queue->head->run)
        return false;
    inherit_fault(queue);
    fy_cpu_note_start(queue);
    remove_head(queue);
    return true;
}

/* Passes every fence that can be passed, and wakes the threads that wait. */
static void settle(void)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (fy_node *node = fy_cpu_scheduler.busy.first, *next; node; node = next) {
            next = node->next;
            moved |= step(FY_ITEM(node, fy_cpu_queue, in_busy));
        }
    }
    pthread_cond_broadcast(&task_ended);
}

/* The ready queue whose head may start soonest, and when; or NULL. */
static fy_cpu_queue *find_next(int64_t *due)
{
    fy_cpu_queue *next = NULL;
    *due = FY_NEVER;
    FY_CPU_EACH_BUSY_QUEUE (queue) {
        int64_t start = queue->head->serial <= queue->wanted ? 0 : queue->head->held_until;
        if (start < *due && is_ready(queue)) {
            next = queue;
            *due = start;
        }
        if (*due == 0)
            break;
    }
    return next;
}

static void *serve(void *unused);

static ferry_status start_runner(void)
{
    FERRY_TRY(fy_thread_start(serve, NULL));
    runners++;
    idle_runners++;
    return FERRY_OK;
}

/* Sees that a runner looks at the ready queues. The busy ones may be in host functions that never
 * return, so it does not count on them. If no thread can be started, a wait tries again. */
static void summon(void)
{
    FY_QUIETLY();
    if (!find_next(&(int64_t){0}))
        return;
    if (idle_runners > 0)
        pthread_cond_signal(&task_ready);
    else
        (void)start_runner();
}

static void run_head(fy_cpu_queue *queue)
{
    fy_cpu_task *task = queue->head;
    inherit_fault(queue);
    fy_cpu_note_start(queue);
    const fy_cpu_fault *earlier = fy_cpu_fault_of(queue);
    task->earlier_fault = earlier ? earlier->status : FERRY_OK;
    queue->running = true;
    summon();
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    ferry_status status = task->run(task);
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    queue->running = false;

    /* Later faults of the same queue are usually the first one's consequences. */
    earlier = fy_cpu_unreported(queue->fault);
    if (status != FERRY_OK && !(earlier && earlier->origin == queue))
        set_fault(queue, fy_cpu_fault_add(queue->native, queue, status));
    remove_head(queue);
    settle();
}

static void *serve(void *unused)
{
    pthread_setname_np(pthread_self(), "ferry-stream");
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    for (int64_t end = fy_now() + LINGER, due;;) {
        fy_cpu_queue *queue = find_next(&due);
        int64_t now = fy_now();
        if (queue && due <= now) {
            idle_runners--;
            run_head(queue);
            idle_runners++;
            end = fy_now() + LINGER;
        } else if (queue || now < end) {
            fy_condition_wait(&task_ready, &fy_cpu_scheduler.lock, queue ? due : end);
        } else if (runners == 1 && fy_cpu_scheduler.busy.first) {
            end = now + LINGER; /* queued work must not depend on starting a thread */
        } else {
            break;
        }
    }
    runners--;
    idle_runners--;
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    return unused;
}

static bool has_nothing_ahead(const fy_cpu_queue *queue)
{
    if (queue->head)
        return false;
    FY_CPU_EACH_BUSY_QUEUE (other)
        if (fy_cpu_are_ordered(queue, other))
            return false;
    return true;
}

ferry_status fy_cpu_submit(fy_queue *queue, fy_cpu_task *task)
{
    fy_cpu_queue *self = (fy_cpu_queue *)queue;
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    bool at_once = task->brief && !fy_cpu.checking && has_nothing_ahead(self);
    ferry_status status = at_once || runners > 0 ? FERRY_OK : start_runner();
    if (status == FERRY_OK) {
        append(self, task);
        if (at_once)
            run_head(self);
        if (at_once || self->head == task)
            summon();
    } else {
        free(task);
    }
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    return status;
}

void fy_cpu_append_fence_task(fy_cpu_queue *queue, fy_cpu_task *task)
{
    append(queue, task);
    if (task->signals)
        task->signals->serial = task->serial;
    if (queue->head == task)
        (void)step(queue);
}

bool fy_cpu_is_pending(fy_cpu_queue *queue, uint64_t serial, bool ask)
{
    if (!has_task_up_to(queue, serial))
        return false;
    if (ask && fy_cpu.checking && queue->wanted < serial) {
        queue->wanted = serial;
        settle(); /* no task ends here: fences are passed as soon as they can be */
        summon();
    }
    return true;
}

void fy_cpu_await_progress(void)
{
    if (idle_runners == 0)
        summon();
    fy_condition_wait(&task_ended, &fy_cpu_scheduler.lock, fy_now() + LINGER);
}
