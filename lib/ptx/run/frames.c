/* The stack: registers for each call, and local memory for each lane. */
#include <string.h>

#include "ptx/check/check.h"

static bool make_room(fy_ptx_warp *warp, uint32_t lanes, uint64_t end)
{
    if (end <= warp->local_stride && warp->local)
        return true;
    if (end > FY_PTX_MAX_LOCAL) {
        fy_ptx_fault(warp, fy_ptx_first_lane(lanes),
                     "stack overflow: over %d bytes of local memory", FY_PTX_MAX_LOCAL);
        return false;
    }
    size_t stride = fy_round_up(FY_MAX(end + 1, warp->local_stride * 2), 16);
    unsigned char *local = fy_calloc(FY_PTX_LANES, stride);
    if (!local) {
        fy_ptx_fail_for_memory(warp->block->worker);
        warp->interrupted = true;
        return false;
    }
    for (size_t lane = 0; warp->local && lane < FY_PTX_LANES; lane++)
        memcpy(local + lane * stride, warp->local + lane * warp->local_stride, warp->local_stride);
    free(warp->local);
    warp->local = local;
    warp->local_stride = stride;
    return true;
}

bool fy_ptx_reserve_local(fy_ptx_warp *warp, uint32_t lanes, uint64_t start, uint64_t end)
{
    if (!make_room(warp, lanes, end))
        return false;
    if (!warp->block->grid->launch->checks)
        return true;
    FY_PTX_EACH_LANE (lane, start < end ? lanes : 0)
        memset(warp->local + lane * warp->local_stride + start, FY_PTX_POISON, end - start);
    return !warp->block->watch || fy_ptx_watch_local(warp, lanes, start, end);
}

void fy_ptx_frame_free(fy_ptx_frame *frame)
{
    if (!frame)
        return;
    free(frame->state.allocation);
    free(frame->watch);
    free(frame);
}

/* A spare frame that is too small makes way for a larger one, so the spares soon fit every call. */
static fy_ptx_frame *take_frame(fy_ptx_worker *worker, uint32_t registers)
{
    fy_ptx_frame *frame = worker->spare_frames;
    if (frame)
        worker->spare_frames = frame->caller;
    if (frame && frame->capacity >= registers)
        return frame;
    fy_ptx_frame_free(frame);
    frame = fy_calloc(1, sizeof *frame + registers * sizeof(fy_ptx_lanes));
    if (frame)
        frame->capacity = registers;
    else
        fy_ptx_fail_for_memory(worker);
    return frame;
}

fy_ptx_frame *fy_ptx_push_frame(fy_ptx_warp *warp, fy_ptx_frame *caller,
                                const fy_ptx_function *function, uint32_t lanes)
{
    uint32_t depth = caller ? caller->depth + 1 : 0;
    uint32_t stacked = function->register_count + (caller ? caller->stacked_registers : 0);
    uint32_t base =
        caller ? (uint32_t)fy_round_up(caller->local_end, function->local_alignment) : 0;
    warp->interrupted = true;
    if (depth > FY_PTX_MAX_CALL_DEPTH || stacked > FY_PTX_MAX_REGISTERS) {
        fy_ptx_fault(warp, fy_ptx_first_lane(lanes), "stack overflow: calls nest %u deep", depth);
        return NULL;
    }
    if (!fy_ptx_reserve_local(warp, lanes, base, base + function->local_bytes))
        return NULL;
    fy_ptx_frame *frame = take_frame(warp->block->worker, function->register_count);
    if (!frame)
        return NULL;
    frame->caller = caller;
    frame->call = warp->instruction;
    frame->function = function;
    frame->lanes = lanes;
    frame->depth = depth;
    frame->local_base = base;
    frame->local_end = base + function->local_bytes;
    frame->stacked_registers = stacked;
    frame->state.lanes = 0;
    frame->state.lent_to = NULL;
    if (warp->block->watch && !fy_ptx_watch_frame(warp, frame)) {
        fy_ptx_frame_free(frame);
        return NULL;
    }
    return frame;
}

void fy_ptx_leave_frames(fy_ptx_warp *warp, fy_ptx_frame *frame, const fy_ptx_frame *kept,
                         uint32_t lanes)
{
    fy_ptx_worker *worker = warp->block->worker;
    while (lanes && frame != kept) {
        fy_ptx_frame *caller = frame->caller;
        frame->lanes &= ~lanes;
        if (!frame->lanes) {
            frame->caller = worker->spare_frames;
            worker->spare_frames = frame;
        }
        frame = caller;
    }
}
