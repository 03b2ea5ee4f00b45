/* Running a warp: choosing among its paths, joining them again, and sharing time fairly. */
#include "ptx/check/check.h"
#include "ptx/run/compiled.h"

/* How many instructions a worker interprets before it sees whether compiling is due, or done. */
enum {
    INSTRUCTIONS_BETWEEN_REPORTS = 20000
};

static bool is_ready(const fy_ptx_path *path)
{
    return path->lanes && path->state == FY_PTX_READY;
}

const fy_ptx_path *fy_ptx_first_path(const fy_ptx_warp *warp, fy_ptx_path_state state)
{
    const fy_ptx_path *first = NULL;
    for (const fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->lanes && path->state == state &&
            (!first || fy_ptx_first_lane(path->lanes) < fy_ptx_first_lane(first->lanes)))
            first = path;
    return first;
}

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

/* Lanes that go on now would run past the place where they were to join the loop's. So those that
 * have had their turns wait too, unless the loop seems to be waiting for them. */
static void give_way(fy_ptx_warp *warp, fy_ptx_path *path)
{
    path->state = FY_PTX_YIELDED;
    for (fy_ptx_path *other = warp->paths; other < warp->paths + warp->path_count; other++) {
        if (is_ready(other) && !warp->share.polled && !(other->lanes & ~warp->share.looped))
            other->state = FY_PTX_YIELDED;
        warp->has_overtaken |= is_ready(other);
    }
}

void fy_ptx_spend_patience(fy_ptx_warp *warp, fy_ptx_path *path)
{
    fy_ptx_share *share = &warp->share;
    share->looped |= path->lanes;
    if (--share->patience > 0)
        return;
    fy_ptx_grid *grid = warp->block->grid;
    give_way(warp, path);
    warp->block->events |=
        FY_PTX_YIELD | (share->polled ? FY_PTX_SPUN : 0) | (share->polled_grid ? 0 : FY_PTX_WORKED);
    *share = FY_PTX_FRESH_SHARE;
    warp->interrupted = true;
    if (grid->launch->max_turns && atomic_fetch_add(&grid->turns, 1) >= grid->launch->max_turns)
        fy_ptx_fault(warp, fy_ptx_first_lane(path->lanes), "the launch has run for too long");
}

void fy_ptx_note_poll(fy_ptx_warp *warp, const void *location)
{
    fy_ptx_count_poll(&warp->share);
    warp->share.polled_grid |= location == &warp->block->grid->workspace.barrier;
    if (warp->share.polled_grid)
        warp->share.patience = 0;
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

/* Between calls of the same depth the lanes decide, since the order of `paths` is an accident. */
static bool is_behind(const fy_ptx_path *path, const fy_ptx_path *other)
{
    if (path->frame == other->frame)
        return path->next->rank < other->next->rank;
    if (path->frame->depth != other->frame->depth)
        return path->frame->depth > other->frame->depth;
    return fy_ptx_first_lane(path->frame->lanes) < fy_ptx_first_lane(other->frame->lanes);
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
        if (!best || is_behind(path, best))
            best = path;
    }
    return best;
}

uint32_t fy_ptx_join_paths(fy_ptx_warp *warp, fy_ptx_path *chosen)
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

static void interpret(fy_ptx_warp *warp, fy_ptx_path *path)
{
    const uint32_t stop = fy_ptx_join_paths(warp, path);
    uint64_t count = 0;
    do {
        fy_ptx_step(warp, path);
        count++;
    } while (!warp->interrupted && path->next->rank < stop);
    warp->block->worker->interpreted += count;
}

static void interpret_under_watch(fy_ptx_warp *warp, fy_ptx_path *path)
{
    const uint32_t stop = fy_ptx_join_paths(warp, path);
    do
        fy_ptx_watch_step(warp, path);
    while (!warp->interrupted && path->next->rank < stop);
}

bool fy_ptx_start_warp(fy_ptx_warp *warp)
{
    const fy_ptx_function *kernel = warp->block->grid->entry->function;
    warp->started = true;
    warp->has_overtaken = false;
    warp->share = FY_PTX_FRESH_SHARE;
    fy_ptx_frame *frame = fy_ptx_push_frame(warp, NULL, kernel, warp->live);
    if (frame)
        warp->paths[warp->path_count++] =
            (fy_ptx_path){.frame = frame, .next = kernel->code.items, .lanes = warp->live};
    return frame;
}

void fy_ptx_warp_turn(fy_ptx_warp *warp)
{
    if (!warp->started)
        fy_ptx_start_warp(warp);
    for (unsigned i = 0; i < warp->path_count; i++)
        if (warp->paths[i].state == FY_PTX_YIELDED)
            warp->paths[i].state = FY_PTX_READY;
    fy_ptx_worker *worker = warp->block->worker;
    if (worker->build && !worker->failed && fy_ptx_run_to_barrier(warp))
        return;
    for (fy_ptx_path *path; !worker->failed && (path = choose_path(warp));) {
        warp->path = path;
        warp->frame = path->frame;
        warp->interrupted = false;
        if (worker->build)
            fy_ptx_run_compiled(warp, path);
        else if (worker->watch)
            interpret_under_watch(warp, path);
        else
            interpret(warp, path);
        if (warp->interrupted && path->state != FY_PTX_YIELDED)
            warp->block->events |= FY_PTX_WORKED;
        if (worker->interpreted >= INSTRUCTIONS_BETWEEN_REPORTS)
            fy_ptx_catch_up(worker);
    }
}
