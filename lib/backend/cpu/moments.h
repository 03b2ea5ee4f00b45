/*
 * The moments of tasks, for the history. A task follows all that its queue has waited for, and all
 * that the host had seen the end of when it was queued. These need the scheduler's lock, and do
 * nothing without FERRY_CHECK=all.
 */
#ifndef FY_CPU_MOMENTS_H
#define FY_CPU_MOMENTS_H

#include "backend/cpu/scheduler.h"

void fy_cpu_note_queued(fy_cpu_queue *queue, fy_cpu_task *task);

/* The queue's head is about to start, and has ended. */
void fy_cpu_note_start(fy_cpu_queue *queue);
void fy_cpu_note_end(fy_cpu_queue *queue);

/* The host has seen the end of all that a clock knows. */
void fy_cpu_note_seen(fy_ptx_clock *clock);

/* The same, after a wait for a queue, or with NULL for the whole context. */
void fy_cpu_note_wait(const fy_cpu_context *native, const fy_cpu_queue *queue);

void fy_cpu_forget_moments(fy_cpu_context *native);

#endif
