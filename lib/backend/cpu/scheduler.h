/*
 * Runs the tasks of all queues in CUDA's order. Every task has a serial number, and stays at the
 * head of its queue until it is over. It may start once no queue that it is ordered against has an
 * older one. Each queue has a thread of its own, from the first task that needs one.
 */
#ifndef FY_CPU_SCHEDULER_H
#define FY_CPU_SCHEDULER_H

#include <pthread.h>

#include "backend/cpu/cpu.h"

typedef struct fy_cpu_queue fy_cpu_queue;
struct fy_cpu_queue {
    fy_cpu_context *native;
    fy_queue_kind kind;
    int openings; /* more than one if it has been borrowed by its handle */
    fy_cpu_task *head, *tail;
    uint64_t wanted; /* tasks up to this serial have been asked for */
    bool running, has_thread, gone;
    pthread_cond_t wake;
    fy_cpu_queue *next;
};

/* A point in a queue. */
typedef struct fy_cpu_fence {
    int references;
    fy_cpu_queue *queue; /* NULL once it has been reached */
    uint64_t serial;
    int64_t reached_at; /* in nanoseconds */
} fy_cpu_fence;

typedef struct fy_cpu_scheduler_state {
    pthread_mutex_t lock; /* over all of the above, and needed by all of the below */
    pthread_cond_t progress;
    fy_cpu_queue *queues;
    uint64_t serial; /* the newest task's */
} fy_cpu_scheduler_state;

extern fy_cpu_scheduler_state fy_cpu_scheduler;

/* Appends a task. One with no `run` only awaits or signals a fence. */
void fy_cpu_append(fy_cpu_queue *queue, fy_cpu_task *task);

/* Passes the fences that can be passed, wakes whoever can go on, and drops closed, empty queues. */
void fy_cpu_settle(void);

/* Whether the queue still has a task up to `serial`. With `ask`, such tasks are no longer held. */
bool fy_cpu_is_pending(fy_cpu_queue *queue, uint64_t serial, bool ask);

/* Whether work on one queue is ordered against the other's, by way of the legacy stream. */
bool fy_cpu_are_ordered(const fy_cpu_queue *queue, const fy_cpu_queue *other);

/* Reports the context's fault, if there is one and the wait is the user's. */
ferry_status fy_cpu_take_fault(fy_cpu_context *native);

void fy_cpu_fence_release(fy_cpu_fence *fence);

#endif
