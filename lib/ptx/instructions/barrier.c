/* The barriers of a block. As on the GPU, they count warps: a warp arrives when all of its lanes
 * that have not ended are there, and one that has ended is no longer expected. */
#include "ptx/check/check.h"

static bool is_at(const fy_ptx_path *path, fy_ptx_path_state state, unsigned barrier)
{
    return path->lanes && path->state == state && path->barrier == barrier;
}

static void release_if_complete(fy_ptx_block *block, unsigned number)
{
    fy_ptx_barrier *barrier = &block->barriers[number];
    if (!barrier->arrived ||
        barrier->arrived < (barrier->expected ? barrier->expected : block->live_warps))
        return;
    if (block->watch)
        fy_ptx_watch_barrier(block, number);
    for (fy_ptx_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        for (fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
            if (is_at(path, FY_PTX_HELD, number)) {
                warp->path = path;
                fy_ptx_resume(warp, path);
            }
        }
    }
    *barrier = (fy_ptx_barrier){0};
    block->barriers_in_use &= ~(1U << number);
}

static uint32_t read_in_lane(const fy_ptx_warp *warp, const fy_ptx_operand *operand, unsigned lane)
{
    fy_ptx_lanes scratch;
    if (operand->kind == FY_PTX_IMMEDIATE || operand->kind == FY_PTX_ABSENT)
        return (uint32_t)operand->value;
    return (uint32_t)fy_ptx_read(warp, operand, scratch)[lane];
}

static void arrive(fy_ptx_warp *warp, const fy_ptx_operand *operands, uint32_t mask)
{
    unsigned first = fy_ptx_first_lane(mask);
    uint32_t number = read_in_lane(warp, &operands[0], first);
    uint32_t threads = read_in_lane(warp, &operands[1], first);
    if (number >= FY_PTX_BARRIERS) {
        fy_ptx_fault(warp, first, "there is no barrier %u", number);
    } else if (threads % FY_PTX_LANES) {
        fy_ptx_fault(warp, first, "a barrier for %u threads is not for whole warps", threads);
    } else {
        fy_ptx_path *path = fy_ptx_split(warp, warp->path, mask);
        path->state = FY_PTX_APPROACHING;
        path->barrier = number;
        path->barrier_warps = threads / FY_PTX_LANES;
        fy_ptx_settle_barriers(warp);
    }
}

static void synchronize(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                        uint32_t mask)
{
    (void)form;
    arrive(warp, operands, mask);
}

/* The same, but known by its address as the one that does not wait for other warps. */
static void pass_through(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                         uint32_t mask)
{
    synchronize(warp, form, operands, mask);
}

static void vote(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                 uint32_t mask)
{
    (void)form;
    fy_ptx_lanes scratch;
    const uint64_t *votes = fy_ptx_read(warp, &operands[3], scratch);
    FY_PTX_EACH_LANE (lane, mask)
        warp->offered[lane] = votes[lane];
    arrive(warp, operands + 1, mask);
}

static void announce(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                     uint32_t mask)
{
    const fy_ptx_barrier *barrier = &warp->block->barriers[warp->path->barrier];
    uint64_t result = barrier->votes;
    if (form->operation)
        result =
            form->operation == FY_PTX_AND ? barrier->votes == barrier->voters : barrier->votes > 0;
    fy_ptx_broadcast(fy_ptx_written(warp, operands), result, mask);
}

static void count_warp(fy_ptx_warp *warp, unsigned number)
{
    fy_ptx_barrier *barrier = &warp->block->barriers[number];
    barrier->arrived++;
    warp->block->barriers_in_use |= 1U << number;
    for (fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (!is_at(path, FY_PTX_APPROACHING, number))
            continue;
        fy_ptx_execute *kind = path->next[-1].form->row->execute;
        path->state = kind == pass_through ? FY_PTX_READY : FY_PTX_HELD;
        barrier->expected = path->barrier_warps;
        if (kind == vote) {
            barrier->voters += (unsigned)__builtin_popcount(path->lanes);
            barrier->votes +=
                (unsigned)__builtin_popcount(fy_ptx_ballot(warp->offered) & path->lanes);
        }
    }
    if (warp->block->watch)
        fy_ptx_watch_arrival(warp, number);
    release_if_complete(warp->block, number);
}

void fy_ptx_settle_barriers(fy_ptx_warp *warp)
{
    if (!warp->live) {
        FY_PTX_EACH_LANE (number, warp->block->barriers_in_use)
            release_if_complete(warp->block, number);
        return;
    }
    const fy_ptx_path *first = NULL;
    for (const fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (!path->lanes)
            continue;
        first = first ? first : path;
        if (!is_at(path, FY_PTX_APPROACHING, first->barrier))
            return;
    }
    if (first)
        count_warp(warp, first->barrier);
}

#define BOTH(modifiers, ...)                               \
    {"bar", "cta? " modifiers, __VA_ARGS__},               \
    {                                                      \
        "barrier", "cta? aligned? " modifiers, __VA_ARGS__ \
    }

const fy_ptx_row fy_ptx_barrier_rows[] = {
    BOTH("sync", "u?u", .execute = synchronize, .role = FY_PTX_SYNCHRONIZES),
    BOTH("arrive", "uu", .execute = pass_through),
    BOTH("red popc u32", "du?up", .execute = vote, .resume = announce),
    BOTH("red and|or pred", "du?up", .execute = vote, .resume = announce),
    {0},
};
