/* Copies, fills, casts and host calls as tasks. */
#include <string.h>

#include "backend/cpu/operations.h"
#include "backend/cpu/uses.h"
#include "base/alloc.h"
#include "layout/dtype/convert.h"
#include "layout/loops/loops.h"

enum {
    BRIEF_BYTES = 16384
};

typedef struct call_task {
    fy_cpu_task task;
    void (*function)(void *argument, ferry_status status);
    void *argument;
} call_task;

typedef struct loop_task {
    fy_cpu_task task;
    void *dst;
    const void *src;
    fy_scalar dst_type, src_type;
    unsigned char pattern[FY_MAX_PATTERN];
    size_t pattern_size;
    fy_plan plan;
} loop_task;

static ferry_status run_call(fy_cpu_task *task)
{
    const call_task *self = (call_task *)task;
    self->function(self->argument, task->earlier_fault);
    return FERRY_OK;
}

ferry_status fy_cpu_queue_call(fy_queue *queue,
                               void (*function)(void *argument, ferry_status status),
                               void *argument)
{
    call_task *self = fy_malloc(sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    *self = (call_task){{.run = run_call, .calls_host = true}, function, argument};
    return fy_cpu_submit(queue, &self->task);
}

/* `src_run` is 0 if there is no source. */
static ferry_status note_uses(const loop_task *self, const char *what, int64_t src_run)
{
    if (fy_cpu.checks < FY_CHECK_ALL)
        return FERRY_OK;
    const fy_cpu_operand dst = fy_cpu_destination(self->dst, &self->plan);
    const fy_cpu_operand src = fy_cpu_source(self->src, &self->plan, src_run);
    return fy_cpu_note_uses(&self->task, what, &dst, src_run ? &src : NULL);
}

static ferry_status run_copy(fy_cpu_task *task)
{
    const loop_task *self = (loop_task *)task;
    fy_loop_copy(self->dst, self->src, &self->plan);
    ferry_status status = note_uses(self, "a copy", self->plan.run);
    if (fy_cpu.checks >= FY_CHECK_ALL)
        fy_cpu_copy_marks(self->dst, self->src, &self->plan);
    return status;
}

static ferry_status run_fill(fy_cpu_task *task)
{
    const loop_task *self = (loop_task *)task;
    fy_loop_fill(self->dst, self->pattern, self->pattern_size, &self->plan);
    return note_uses(self, "a fill", 0);
}

static ferry_status run_convert(fy_cpu_task *task)
{
    const loop_task *self = (loop_task *)task;
    fy_loop_convert(self->dst, self->dst_type, self->src, self->src_type, &self->plan);
    return note_uses(self, "a cast", fy_scalar_size(self->src_type));
}

static ferry_status submit_loop(fy_queue *queue, const loop_task *model)
{
    loop_task *self = fy_malloc(sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    *self = *model;
    int64_t bytes = self->plan.run;
    for (int axis = 0; axis < self->plan.rank; axis++)
        bytes *= self->plan.axes[axis].extent;
    self->task.brief = bytes <= BRIEF_BYTES;
    return fy_cpu_submit(queue, &self->task);
}

ferry_status fy_cpu_copy_strided(fy_queue *queue, fy_address dst, fy_address src,
                                 const fy_plan *plan)
{
    return submit_loop(queue, &(loop_task){.task.run = run_copy,
                                           .dst = fy_cpu_pointer(dst),
                                           .src = fy_cpu_pointer(src),
                                           .plan = *plan});
}

ferry_status fy_cpu_fill_strided(fy_queue *queue, fy_address dst, const void *pattern,
                                 size_t pattern_size, const fy_plan *plan)
{
    loop_task model = {.task.run = run_fill,
                       .dst = fy_cpu_pointer(dst),
                       .pattern_size = pattern_size,
                       .plan = *plan};
    memcpy(model.pattern, pattern, pattern_size);
    return submit_loop(queue, &model);
}

ferry_status fy_cpu_convert(fy_queue *queue, fy_address dst, fy_scalar dst_type, fy_address src,
                            fy_scalar src_type, const fy_plan *plan)
{
    return submit_loop(queue, &(loop_task){.task.run = run_convert,
                                           .dst = fy_cpu_pointer(dst),
                                           .src = fy_cpu_pointer(src),
                                           .dst_type = dst_type,
                                           .src_type = src_type,
                                           .plan = *plan});
}

ferry_status fy_cpu_copy(fy_queue *queue, fy_address dst, fy_address src, size_t size)
{
    return fy_cpu_copy_strided(queue, dst, src, &(fy_plan){.run = (int64_t)size});
}

ferry_status fy_cpu_upload(fy_queue *queue, fy_address dst, const void *src, size_t size)
{
    return fy_cpu_copy(queue, dst, (uintptr_t)src, size);
}

ferry_status fy_cpu_download(fy_queue *queue, void *dst, fy_address src, size_t size)
{
    return fy_cpu_copy(queue, (uintptr_t)dst, src, size);
}

ferry_status fy_cpu_copy_peer(fy_queue *queue, fy_native_context *dst_native, fy_address dst,
                              fy_native_context *src_native, fy_address src, size_t size)
{
    (void)dst_native;
    (void)src_native;
    return fy_cpu_copy(queue, dst, src, size);
}

ferry_status fy_cpu_set(fy_queue *queue, fy_address dst, unsigned char value, size_t size)
{
    return fy_cpu_fill_strided(queue, dst, &value, 1, &(fy_plan){.run = (int64_t)size});
}
