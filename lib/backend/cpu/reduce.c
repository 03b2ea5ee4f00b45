/* A reduction as a task. */
#include "backend/cpu/operations.h"
#include "backend/cpu/uses.h"
#include "base/alloc.h"
#include "layout/dtype/convert.h"

enum {
    BRIEF_ELEMENTS = 4096
};

typedef struct reduce_task {
    fy_cpu_task task;
    fy_reduce_job job;
} reduce_task;

static ferry_status note_uses(const fy_cpu_task *task, const fy_reduce_job *job)
{
    const fy_reduction *plan = &job->plan;
    const fy_cpu_operand dst = {job->dst, .run = plan->kept.size * plan->recipe.result_size};
    fy_cpu_operand src = {job->src + plan->offset, .run = fy_scalar_size(plan->recipe.source_type)};
    const fy_reduce_axes *groups[] = {&plan->kept, &plan->reduced};
    for (int group = 0; group < 2; group++)
        for (int i = 0; i < groups[group]->rank; i++)
            src.axes[src.rank++] =
                (struct fy_cpu_axis){groups[group]->axes[i].extent, groups[group]->axes[i].stride};
    return fy_cpu_note_uses(task, "a reduction", &dst, &src);
}

static ferry_status run(fy_cpu_task *task)
{
    const fy_reduce_job *job = &((reduce_task *)task)->job;
    fy_loop_reduce(fy_cpu_pointer(job->dst), fy_cpu_pointer(job->src), fy_cpu_pointer(job->scratch),
                   &job->plan);
    return fy_cpu.checks >= FY_CHECK_ALL ? note_uses(task, job) : FERRY_OK;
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
