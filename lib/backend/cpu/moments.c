#include "backend/cpu/moments.h"

/* All the host's threads count as one, since their own synchronisation cannot be seen. */
static fy_ptx_clock *seen;
static uint64_t streams;

void fy_cpu_note_queued(fy_cpu_queue *queue, fy_cpu_task *task)
{
    if (fy_cpu.checks < FY_CHECK_ALL)
        return;
    if (!queue->latest.stream)
        queue->latest.stream = ++streams;
    task->moment = (fy_moment){queue->latest.stream, ++queue->latest.count, NULL};
    task->call = fy_call.name;
    fy_ptx_clock_set(&task->moment.clock, seen);
}

void fy_cpu_note_start(fy_cpu_queue *queue)
{
    fy_cpu_task *task = queue->head;
    const fy_cpu_context *native = queue->native;
    if (fy_cpu.checks < FY_CHECK_ALL)
        return;
    fy_history_join(&task->moment.clock, queue->latest.clock);
    if (task->awaits)
        fy_history_join(&task->moment.clock, task->awaits->clock);
    if (queue->kind != FY_QUEUE_NON_BLOCKING)
        fy_history_join(&task->moment.clock, queue->kind == FY_QUEUE_LEGACY ? native->ended_blocking
                                                                            : native->ended_legacy);
    fy_moment_begin(&task->moment);
    if (task->calls_host)
        fy_cpu_note_seen(task->moment.clock);
}

void fy_cpu_note_end(fy_cpu_queue *queue)
{
    fy_cpu_task *task = queue->head;
    fy_cpu_context *native = queue->native;
    fy_ptx_clock *clock = task->moment.clock;
    if (!clock)
        return;
    fy_ptx_clock_set(&queue->latest.clock, clock);
    if (task->signals)
        fy_ptx_clock_set(&task->signals->clock, clock);
    fy_history_join(&native->ended, clock);
    if (queue->kind != FY_QUEUE_NON_BLOCKING)
        fy_history_join(&native->ended_blocking, clock);
    if (queue->kind == FY_QUEUE_LEGACY)
        fy_ptx_clock_set(&native->ended_legacy, clock);
    fy_ptx_clock_set(&task->moment.clock, NULL);
}

void fy_cpu_note_seen(fy_ptx_clock *clock)
{
    if (clock)
        fy_history_join(&seen, clock);
}

void fy_cpu_note_wait(const fy_cpu_context *native, const fy_cpu_queue *queue)
{
    fy_cpu_note_seen(!queue                    ? native->ended
                     : queue == native->legacy ? native->ended_blocking
                                               : queue->latest.clock);
}

void fy_cpu_forget_moments(fy_cpu_context *native)
{
    fy_cpu_note_seen(native->ended);
    fy_ptx_clock_set(&native->ended, NULL);
    fy_ptx_clock_set(&native->ended_blocking, NULL);
    fy_ptx_clock_set(&native->ended_legacy, NULL);
}
