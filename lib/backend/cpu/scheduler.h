/*
 * Runs the tasks of all queues in CUDA's order. Every task has a serial number, and stays at the
 * head of its queue until it is over. It may start once no queue that it is ordered against has an
 * older one. Runner threads are started as tasks become ready, and end when there are none.
 */
#ifndef FY_CPU_SCHEDULER_H
#define FY_CPU_SCHEDULER_H

#include <pthread.h>

#include "backend/cpu/faults.h"

typedef struct fy_cpu_queue fy_cpu_queue;
struct fy_cpu_queue {
    fy_cpu_context *native;
    fy_queue_kind kind;
    fy_cpu_task *head, *tail;
    uint64_t wanted; /* tasks up to this serial have been asked for */
    bool running, closed;
    fy_cpu_fault *fault; /* held: one that happened here, or in work that this queue followed */
    fy_node in_busy;
    fy_moment latest; /* the count of the newest task, and the clock of the latest to end */
};

/* A point in a queue. */
typedef struct fy_cpu_fence {
    int references;
    fy_cpu_queue *queue; /* NULL once it has been reached */
    uint64_t serial;
    int64_t reached_at;  /* in nanoseconds */
    fy_cpu_fault *fault; /* held: the queue's, when it was reached */
    fy_ptx_clock *clock; /* held: likewise */
} fy_cpu_fence;

typedef struct fy_cpu_scheduler_state {
    pthread_mutex_t lock; /* over all of the above, and needed by all of the below */
    fy_list busy;         /* the queues that have tasks */
    uint64_t serial;      /* the newest task's */
} fy_cpu_scheduler_state;

extern fy_cpu_scheduler_state fy_cpu_scheduler;

#define FY_CPU_EACH_BUSY_QUEUE(each)                                                             \
    for (fy_cpu_queue *each = FY_ITEM(fy_cpu_scheduler.busy.first, fy_cpu_queue, in_busy); each; \
         each = FY_ITEM(each->in_busy.next, fy_cpu_queue, in_busy))

/* Once, before any other call. It needs no lock. */
void fy_cpu_scheduler_start(void);

/* Appends a task that only awaits or signals a fence. */
void fy_cpu_append_fence_task(fy_cpu_queue *queue, fy_cpu_task *task);

/* Frees the queue once it has no tasks. */
void fy_cpu_close(fy_cpu_queue *queue);

/* Whether the queue still has a task up to `serial`. With `ask`, such tasks are no longer held. */
bool fy_cpu_is_pending(fy_cpu_queue *queue, uint64_t serial, bool ask);

/* Gives up the lock until a task has ended, or for a while. */
void fy_cpu_await_progress(void);

/* Whether work on one queue is ordered against the other's, by way of the legacy stream. */
bool fy_cpu_are_ordered(const fy_cpu_queue *queue, const fy_cpu_queue *other);

/* The fault that a wait for the queue would report, or NULL. */
fy_cpu_fault *fy_cpu_fault_of(const fy_cpu_queue *queue);

void fy_cpu_fence_release(fy_cpu_fence *fence);

#endif
