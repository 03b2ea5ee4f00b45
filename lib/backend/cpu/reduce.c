/* A reduction as a task. */
#include "backend/cpu/operations.h"
#include "base/alloc.h"

enum {
    BRIEF_ELEMENTS = 4096
};

typedef struct reduce_task {
    fy_cpu_task task;
    fy_reduce_job job;
} reduce_task;

static ferry_status run(fy_cpu_task *task)
{
    const fy_reduce_job *job = &((reduce_task *)task)->job;
    fy_loop_reduce(fy_cpu_pointer(job->dst), fy_cpu_pointer(job->src), fy_cpu_pointer(job->scratch),
                   &job->plan);
    return FERRY_OK;
}

ferry_status fy_cpu_reduce(fy_queue *queue, const fy_reduce_job *job)
{
    reduce_task *self = fy_malloc(sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    bool brief = job->plan.kept.size * job->plan.reduced.size <= BRIEF_ELEMENTS;
    *self = (reduce_task){{.run = run, .brief = brief}, *job};
    return fy_cpu_submit(queue, &self->task);
}
