#include "ptx/run/compiled.h"

/* Lanes that do not fit the compiled code are interpreted for this many instructions before the
 * next try, since a try costs as much as several of them. */
enum {
    INSTRUCTIONS_BETWEEN_TRIES = 200
};

/* Moving a warp's registers to the interpreter and back costs about as many instructions. */
enum {
    COST_OF_RETREAT = 20
};

/* The kernel's walk has found every function that a call can reach, short of a forged pointer. */
static const fy_ptx_plan *plan_for(const fy_ptx_build *build, const fy_ptx_function *function)
{
    const fy_ptx_translation *translation = &build->translation;
    for (const fy_ptx_plan *plan = translation->plans;
         plan < translation->plans + translation->plan_count; plan++)
        if (plan->function == function)
            return plan;
    return NULL;
}

static void doubt(const fy_ptx_worker *worker, const fy_ptx_plan *plan, uint32_t number)
{
    atomic_store_explicit(&worker->grid->variant->doubted_registers[plan->first_doubt + number],
                          true, memory_order_relaxed);
}

static uint32_t ready_lanes(const fy_ptx_warp *warp, const fy_ptx_frame *frame)
{
    uint32_t lanes = 0;
    for (const fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        lanes |= path->state == FY_PTX_READY && path->frame == frame ? path->lanes : 0;
    return lanes;
}

/* The basic block that starts where the path is, or FY_PTX_NONE. */
static uint32_t block_at(const fy_ptx_plan *plan, const fy_ptx_path *path)
{
    const uint32_t index = fy_ptx_index_of(plan, path->next);
    return plan->blocks[plan->block_of[index]].first == index ? plan->block_of[index] : FY_PTX_NONE;
}

/* Whether the lanes are where the translator expected any to be while the chosen path runs. */
static bool are_in_place(const fy_ptx_warp *warp, const fy_ptx_plan *plan,
                         const fy_ptx_path *chosen, uint32_t lanes)
{
    const uint32_t running = block_at(plan, chosen);
    for (const fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        const uint32_t block = path->lanes & lanes ? block_at(plan, path) : running;
        if (running == FY_PTX_NONE || block == FY_PTX_NONE ||
            (block != running && !fy_ptx_set_has(plan->blocks[running].waiting, block)))
            return false;
    }
    return true;
}

/* Tries to give the frame's ready lanes to compiled code. Once some lanes have overtaken others
 * they need not meet again, so the chosen ones may go alone. */
static bool take_lanes(fy_ptx_warp *warp, const fy_ptx_plan *plan, const fy_ptx_path *chosen,
                       uint32_t ready)
{
    fy_ptx_worker *worker = warp->block->worker;
    if (!fy_ptx_prepare_state(worker, chosen->frame, plan))
        return false;
    const uint32_t tries[] = {ready, warp->has_overtaken ? chosen->lanes : ready};
    uint32_t misfit = FY_PTX_NONE;
    for (size_t i = 0; i < (tries[0] == tries[1] ? 1U : 2U); i++)
        if (are_in_place(warp, plan, chosen, tries[i]) &&
            (misfit = fy_ptx_move_to_state(warp, chosen->frame, tries[i])) == FY_PTX_NONE)
            return true;
    if (misfit != FY_PTX_NONE)
        doubt(worker, plan, misfit);
    return false;
}

/* Interprets at least `count` instructions, unless the paths change, and then to a block's start.
 * Returns how many it was. */
static unsigned interpret(fy_ptx_warp *warp, const fy_ptx_plan *plan, fy_ptx_path *path,
                          unsigned count)
{
    const uint32_t stop = fy_ptx_join_paths(warp, path);
    for (unsigned done = 1;; done++) {
        fy_ptx_step(warp, path);
        warp->block->worker->interpreted++;
        if (warp->interrupted || path->next->rank >= stop ||
            (plan && done >= count && block_at(plan, path) != FY_PTX_NONE))
            return done;
    }
}

/* Makes paths of the lanes that compiled code has left waiting. */
static void give_back_waiting(fy_ptx_warp *warp, fy_ptx_path *running, uint32_t lanes)
{
    const fy_ptx_plan *plan = running->frame->state.plan;
    uint32_t *waiting = fy_ptx_array_in(&running->frame->state, FY_PTX_WAITING);
    const uint64_t *places =
        plan->blocks[plan->block_of[fy_ptx_index_of(plan, running->next)]].waiting;
    running->lanes |= lanes;
    FY_PTX_EACH_MEMBER (block, places, plan->block_count) {
        if (waiting[block])
            fy_ptx_split(warp, running, waiting[block])->next =
                &plan->function->code.items[plan->blocks[block].first];
        waiting[block] = 0;
    }
}

static inline fy_ptx_stop call(fy_ptx_warp *warp, const fy_ptx_frame *frame, uint32_t first)
{
    const fy_ptx_block *block = warp->block;
    fy_ptx_context *context = block->worker->context;
    context->owner = warp;
    context->live = warp->live;
    context->warp = warp->index;
    context->local_base = frame->local_base;
    context->share = &warp->share;
    context->thread = warp->thread;
    context->block = block->position;
    context->shared.bytes = block->shared;
    return frame->state.plan->run(context, frame->state.bytes, first);
}

/* Does what compiled code has returned for. `path` becomes the lanes that were running. */
static inline void go_on(fy_ptx_warp *warp, fy_ptx_path *path, fy_ptx_stop stop)
{
    fy_ptx_frame *frame = path->frame;
    fy_ptx_worker *worker = warp->block->worker;
    const uint32_t lanes = frame->state.lanes & frame->lanes;
    path->next = &frame->function->code.items[stop.instruction];
    path->lanes = worker->context->mask;
    if (path->lanes != lanes)
        give_back_waiting(warp, path, lanes);
    warp->interrupted = false;
    if (stop.cause == FY_PTX_ENDED) {
        fy_ptx_exit_lanes(warp, path->lanes);
    } else if (stop.cause == FY_PTX_HANDED_OVER) {
        fy_ptx_lend_operands(frame, path->next, path->lanes);
        fy_ptx_step(warp, path);
    } else if (stop.cause == FY_PTX_HANDED_OVER_BARE || stop.cause == FY_PTX_AT_BARRIER) {
        fy_ptx_step(warp, path);
    } else {
        if (stop.cause >= FY_PTX_MISJUDGED)
            doubt(worker, frame->state.plan, stop.cause - FY_PTX_MISJUDGED);
        else if (stop.cause == FY_PTX_MET_NAN)
            atomic_store_explicit(&worker->grid->variant->has_met_nans, true, memory_order_relaxed);
        worker->interpreted += COST_OF_RETREAT;
        fy_ptx_move_to_rows(warp, frame);
        interpret(warp, frame->state.plan, path, 1);
    }
}

/* Runs the lanes of the frame's state, of which `path` is the furthest behind. */
static inline void run(fy_ptx_warp *warp, fy_ptx_path *path)
{
    const fy_ptx_frame *frame = path->frame;
    const fy_ptx_plan *plan = frame->state.plan;
    const uint32_t others = frame->state.lanes & frame->lanes & ~path->lanes;
    const uint32_t first = plan->block_of[fy_ptx_index_of(plan, path->next)];
    uint32_t *waiting = fy_ptx_array_in(&frame->state, FY_PTX_WAITING);
    waiting[first] = path->lanes;
    for (fy_ptx_path *other = warp->paths; others && other < warp->paths + warp->path_count;
         other++) {
        if (other->lanes & others) {
            waiting[plan->block_of[fy_ptx_index_of(plan, other->next)]] |= other->lanes;
            other->lanes = 0;
        }
    }
    go_on(warp, path, call(warp, frame, first));
}

void fy_ptx_run_compiled(fy_ptx_warp *warp, fy_ptx_path *path)
{
    fy_ptx_worker *worker = warp->block->worker;
    fy_ptx_frame *frame = path->frame;
    const fy_ptx_plan *plan = plan_for(worker->build, frame->function);
    if (!plan) {
        interpret(warp, NULL, path, 1);
        return;
    }
    const uint32_t ready = path->lanes == frame->lanes ? path->lanes : ready_lanes(warp, frame);
    if (frame->state.plan == plan && (frame->state.lanes & frame->lanes) == ready) {
        if (frame->state.lent_to)
            fy_ptx_take_back_results(frame);
    } else {
        fy_ptx_move_to_rows(warp, frame);
        /* What some lanes do while the others wait for them is seldom long enough
         * to repay a move. */
        if (ready != frame->lanes && warp->interpreted_apart < INSTRUCTIONS_BETWEEN_TRIES) {
            warp->interpreted_apart += interpret(warp, plan, path, 1);
            return;
        }
        warp->interpreted_apart = 0;
        if (!take_lanes(warp, plan, path, ready)) {
            if (!worker->failed)
                interpret(warp, plan, path,
                          block_at(plan, path) == FY_PTX_NONE ? 1 : INSTRUCTIONS_BETWEEN_TRIES);
            return;
        }
    }
    run(warp, path);
}

/* Whether the path has all the warp's lanes, and compiled code can take them as they are. */
static inline bool is_whole(const fy_ptx_warp *warp, const fy_ptx_path *path,
                            const fy_ptx_plan *plan)
{
    const fy_ptx_state *state = &path->frame->state;
    return path->lanes == warp->live && path->state == FY_PTX_READY && state->plan == plan &&
           !(path->lanes & ~state->lanes) && !state->lent_to;
}

bool fy_ptx_run_to_barrier(fy_ptx_warp *warp)
{
    fy_ptx_block *block = warp->block;
    const fy_ptx_worker *worker = block->worker;
    const fy_ptx_plan *plan = worker->build->translation.plans;
    fy_ptx_path *path = &warp->paths[warp->path_count - 1];
    while (is_whole(warp, path, plan)) {
        const fy_ptx_frame *frame = warp->frame = path->frame;
        const uint32_t first = plan->block_of[fy_ptx_index_of(plan, path->next)];
        ((uint32_t *)fy_ptx_array_in(&frame->state, FY_PTX_WAITING))[first] = path->lanes;
        const fy_ptx_stop stop = call(warp, frame, first);
        const bool has_arrived =
            stop.cause == FY_PTX_AT_BARRIER && worker->context->mask == warp->live;
        if (has_arrived && block->barriers->arrived + 1 < block->live_warps) {
            *path = (fy_ptx_path){path->frame, &plan->function->code.items[stop.instruction + 1],
                                  path->lanes, FY_PTX_HELD,
                                  0,           0};
            block->barriers->arrived++;
            block->barriers->expected = 0;
            block->barriers_in_use |= 1;
            block->events |= FY_PTX_WORKED;
            return true;
        }
        warp->path = path;
        go_on(warp, path, stop);
        if (warp->interrupted && path->state != FY_PTX_YIELDED)
            block->events |= FY_PTX_WORKED;
        if (!has_arrived)
            break;
    }
    return false;
}

/* No register has a value yet, so there is nothing to move. */
static bool start(fy_ptx_warp *warp, const fy_ptx_plan *plan)
{
    if (!fy_ptx_start_warp(warp) ||
        !fy_ptx_prepare_state(warp->block->worker, warp->paths->frame, plan))
        return false;
    warp->paths->frame->state.lanes = warp->live;
    return true;
}

/* Most warps of a simple kernel go straight to their ends, in less time than it takes to give them
 * a frame and a path. So a warp borrows the frame that the last one left, and takes it only if it
 * stops. */
void fy_ptx_start_compiled(fy_ptx_warp *warp)
{
    fy_ptx_block *block = warp->block;
    fy_ptx_frame *spare = block->worker->spare_frames;
    const fy_ptx_plan *plan = block->worker->build->translation.plans;
    if (!spare || spare->state.plan != plan || spare->function != plan->function || !warp->local ||
        (block->grid->launch->checks && plan->function->local_bytes)) {
        start(warp, plan);
        return;
    }
    spare->local_end = plan->function->local_bytes;
    warp->frame = spare;
    warp->share = FY_PTX_FRESH_SHARE;
    *(uint32_t *)fy_ptx_array_in(&spare->state, FY_PTX_WAITING) = warp->live;
    const fy_ptx_stop stop = call(warp, spare, 0);
    block->events |= FY_PTX_WORKED;
    if (stop.cause == FY_PTX_ENDED && block->worker->context->mask == warp->live) {
        warp->started = true;
        warp->live = 0;
        block->live_warps--;
        if (block->barriers_in_use)
            fy_ptx_settle_barriers(warp);
        return;
    }
    const fy_ptx_share spent = warp->share;
    if (start(warp, plan)) {
        warp->share = spent;
        warp->path = warp->paths;
        go_on(warp, warp->path, stop);
    }
}
