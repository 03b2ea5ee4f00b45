/* Running a warp: choosing among its paths, joining them again, and sharing time fairly. */
#include "ptx/run/machine.h"

/* Giving way lets the other lanes run past the place where they would have joined the loop's. So
 * only a loop that seems to wait for another thread does so soon. */
enum {
    PATIENCE = 1 << 16,
    COST_OF_POLLING = PATIENCE / 16
};

fy_ptx_path *fy_ptx_split(fy_ptx_warp *warp, fy_ptx_path *path, uint32_t lanes)
{
    warp->interrupted = true;
    if (path->lanes == lanes)
        return path;
    fy_ptx_path *part = warp->paths;
    while (part < warp->paths + warp->path_count && part->lanes)
        part++;
    warp->path_count += part == warp->paths + warp->path_count;
    *part = *path;
    part->lanes = lanes;
    path->lanes &= ~lanes;
    return part;
}

void fy_ptx_spend_patience(fy_ptx_warp *warp, fy_ptx_path *path)
{
    if (--warp->patience > 0)
        return;
    fy_ptx_grid *grid = warp->block->grid;
    path->state = FY_PTX_YIELDED;
    warp->block->events |=
        FY_PTX_YIELD | (warp->polled ? FY_PTX_SPUN : 0) | (warp->polled_grid ? 0 : FY_PTX_WORKED);
    warp->patience = PATIENCE;
    warp->polled = warp->polled_grid = false;
    warp->interrupted = true;
    if (grid->launch->max_turns && atomic_fetch_add(&grid->turns, 1) >= grid->launch->max_turns)
        fy_ptx_fault(warp, fy_ptx_first_lane(path->lanes), "the launch has run for too long");
}

void fy_ptx_note_poll(fy_ptx_warp *warp, const void *location)
{
    warp->polled = true;
    warp->polled_grid |= location == &warp->block->grid->workspace.barrier;
    warp->patience = warp->polled_grid ? 0 : FY_MAX(warp->patience - COST_OF_POLLING, 0);
}

void fy_ptx_jump_to(fy_ptx_warp *warp, uint32_t lanes, uint64_t target)
{
    fy_ptx_path *path =
        lanes == warp->path->lanes ? warp->path : fy_ptx_split(warp, warp->path, lanes);
    path->next = warp->frame->function->code.items + target;
    if (path->next <= warp->instruction)
        fy_ptx_spend_patience(warp, path);
}

void fy_ptx_resume(fy_ptx_warp *warp, fy_ptx_path *path)
{
    const fy_ptx_instruction *instruction = path->next - 1;
    const fy_ptx_form *form = instruction->form;
    path->state = FY_PTX_READY;
    warp->frame = path->frame;
    if (form->row->resume)
        form->row->resume(warp, form, fy_ptx_operands(path->frame, instruction), path->lanes);
}

void fy_ptx_exit_lanes(fy_ptx_warp *warp, uint32_t lanes)
{
    fy_ptx_leave_frames(warp, warp->frame, NULL, lanes);
    warp->path->lanes &= ~lanes;
    warp->live &= ~lanes;
    warp->block->live_warps -= !warp->live;
    warp->interrupted = true;
    fy_ptx_settle_collectives(warp);
    fy_ptx_settle_barriers(warp);
}

static bool is_ready(const fy_ptx_path *path)
{
    return path->lanes && path->state == FY_PTX_READY;
}

/* The path that is furthest behind goes first, so that it catches up with the others. */
static fy_ptx_path *choose_path(fy_ptx_warp *warp)
{
    while (warp->path_count && !warp->paths[warp->path_count - 1].lanes)
        warp->path_count--;
    fy_ptx_path *best = NULL;
    for (fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (!is_ready(path))
            continue;
        if (!best || path->frame->depth > best->frame->depth ||
            (path->frame == best->frame && path->next->rank < best->next->rank))
            best = path;
    }
    return best;
}

/* Takes in the paths that are at the same place, and returns the rank of the nearest other one. */
static uint32_t join_paths(fy_ptx_warp *warp, fy_ptx_path *chosen)
{
    uint32_t stop = UINT32_MAX;
    for (fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path == chosen || !is_ready(path) || path->frame != chosen->frame)
            continue;
        if (path->next == chosen->next) {
            chosen->lanes |= path->lanes;
            path->lanes = 0;
        } else {
            stop = FY_MIN(stop, path->next->rank);
        }
    }
    return stop;
}

static void run_path(fy_ptx_warp *warp, fy_ptx_path *path, uint32_t stop)
{
    fy_ptx_frame *frame = path->frame;
    warp->path = path;
    warp->frame = frame;
    warp->interrupted = false;
    do {
        const fy_ptx_instruction *instruction = path->next++;
        uint32_t mask = path->lanes;
        if (instruction->guard) {
            uint32_t holds = fy_ptx_ballot(frame->registers[instruction->guard]);
            mask &= instruction->guard_negated ? ~holds : holds;
            if (!mask)
                continue;
        }
        const fy_ptx_form *form = instruction->form;
        const fy_ptx_operand *operands = fy_ptx_operands(frame, instruction);
        warp->instruction = instruction;
        if (form->row->execute)
            form->row->execute(warp, form, operands, mask);
        else
            fy_ptx_run_pure(warp, form, operands, mask);
    } while (!warp->interrupted && path->next->rank < stop);
}

/* Left until the warp's first turn, so that it can reuse the registers of one that has ended. */
static void start(fy_ptx_warp *warp)
{
    const fy_ptx_function *kernel = warp->block->grid->entry->function;
    warp->started = true;
    warp->patience = PATIENCE;
    warp->polled = warp->polled_grid = false;
    fy_ptx_frame *frame = fy_ptx_push_frame(warp, NULL, kernel, warp->live);
    if (frame)
        warp->paths[warp->path_count++] =
            (fy_ptx_path){.frame = frame, .next = kernel->code.items, .lanes = warp->live};
}

void fy_ptx_warp_turn(fy_ptx_warp *warp)
{
    if (!warp->started)
        start(warp);
    for (unsigned i = 0; i < warp->path_count; i++)
        if (warp->paths[i].state == FY_PTX_YIELDED)
            warp->paths[i].state = FY_PTX_READY;
    while (!warp->block->worker->failed) {
        fy_ptx_path *path = choose_path(warp);
        if (!path)
            return;
        run_path(warp, path, join_paths(warp, path));
        if (path->state != FY_PTX_YIELDED)
            warp->block->events |= FY_PTX_WORKED;
    }
}
