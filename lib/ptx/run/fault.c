/* Ending a launch with a message that says who failed, and where. */
#include <stdarg.h>
#include <stdio.h>

#include "ptx/run/machine.h"
#include "ptx/source.h"

/* Whether this is the launch's first failure, whose message the caller then writes. */
static bool claim(fy_ptx_worker *worker, ferry_status status)
{
    worker->failed = true;
    if (atomic_exchange(&worker->grid->failed, true))
        return false;
    worker->grid->status = status;
    return true;
}

void fy_ptx_fail_for_memory(fy_ptx_worker *worker)
{
    if (claim(worker, FERRY_MEMORY_ERROR))
        (void)snprintf(worker->grid->message, FY_MESSAGE_SIZE,
                       "out of host memory while running kernel '%.1000s'",
                       worker->grid->entry->kernel.name);
}

static void describe(const fy_ptx_warp *warp, unsigned lane, const fy_ptx_frame *frame,
                     const fy_ptx_instruction *instruction, const char *cause, char *message)
{
    const fy_ptx_block *block = warp->block;
    for (; frame->function->unit->built_in; frame = frame->caller)
        instruction = frame->call;
    const fy_ptx_entry_point *entry = block->grid->entry;
    fy_text kernel = FY_FIXED_TEXT();
    fy_text source = FY_FIXED_TEXT();
    fy_ptx_add_plain_name(&kernel, entry->kernel.name);
    fy_ptx_add_source(&source, entry->program, frame->function, instruction);
    for (const fy_ptx_frame *callee = frame; callee->caller; callee = callee->caller)
        fy_ptx_add_source(&source, entry->program, callee->caller->function, callee->call);
    (void)snprintf(message, FY_MESSAGE_SIZE,
                   "kernel '%.1000s', thread (%u, %u, %u) of block (%u, %u, %u): %.4000s "
                   "(%.1000s%s%.500s, line %u: %.100s)",
                   kernel.data, warp->thread[0][lane], warp->thread[1][lane], warp->thread[2][lane],
                   block->position[0], block->position[1], block->position[2], cause, source.data,
                   source.length ? "; " : "", frame->function->unit->name, instruction->line,
                   instruction->form->mnemonic);
}

void fy_ptx_describe_fault(const fy_ptx_warp *warp, unsigned lane, const char *cause, char *message)
{
    describe(warp, lane, warp->frame, warp->instruction, cause, message);
}

static bool report(fy_ptx_warp *warp, unsigned lane, const fy_ptx_frame *frame,
                   const fy_ptx_instruction *instruction, const char *cause)
{
    warp->interrupted = true;
    if (!claim(warp->block->worker, FERRY_CUDA_API_ERROR))
        return false;
    describe(warp, lane, frame, instruction, cause, warp->block->grid->message);
    return true;
}

bool fy_ptx_fault(fy_ptx_warp *warp, unsigned lane, const char *format, ...)
{
    char cause[4000];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return report(warp, lane, warp->frame, warp->instruction, cause);
}

void fy_ptx_blame(fy_ptx_warp *warp, const fy_ptx_path *path, const char *cause)
{
    const fy_ptx_instruction *at = path->state == FY_PTX_YIELDED ? path->next : path->next - 1;
    report(warp, fy_ptx_first_lane(path->lanes), path->frame, at, cause);
}

static void explain_wait(fy_ptx_warp *warp, const fy_ptx_path *path)
{
    const fy_ptx_barrier *barrier = &warp->block->barriers[path->barrier];
    char cause[160];
    if (path->state == FY_PTX_COLLECTING)
        (void)snprintf(
            cause, sizeof cause,
            "a warp barrier can never complete: some lanes of the mask 0x%08x wait elsewhere",
            warp->members[fy_ptx_first_lane(path->lanes)]);
    else if (path->state == FY_PTX_APPROACHING)
        (void)snprintf(cause, sizeof cause,
                       "barrier %u can never complete: other lanes of the warp wait elsewhere",
                       path->barrier);
    else
        (void)snprintf(
            cause, sizeof cause,
            "barrier %u can never complete: %u of the %u warps that it needs have arrived",
            path->barrier, barrier->arrived,
            barrier->expected ? barrier->expected : warp->block->live_warps);
    fy_ptx_blame(warp, path, cause);
}

/* A wait within a warp is the likeliest cause of the waits between warps, so it is blamed first. */
void fy_ptx_report_deadlock(fy_ptx_block *block)
{
    const fy_ptx_path *path;
    for (fy_ptx_path_state state = FY_PTX_COLLECTING; state <= FY_PTX_HELD; state++)
        for (fy_ptx_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
            if ((path = fy_ptx_first_path(warp, state)))
                explain_wait(warp, path);
}
