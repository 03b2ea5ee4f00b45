#include "ptx/check/order.h"

#include <string.h>

#include "ptx/check/watch.h"

/* A block has a group in a clock for each warp, and after those one for its barriers' time. */
static uint64_t group_of(uint32_t block, unsigned warp)
{
    return (uint64_t)block * 2 * FY_PTX_LANES + warp;
}

bool fy_ptx_has_acquired(const fy_ptx_clock *clock, const fy_ptx_stamp *stamp)
{
    return stamp->time < fy_ptx_clock_read(clock, group_of(stamp->block, FY_PTX_LANES), 0) ||
           stamp->time < fy_ptx_clock_read(clock,
                                           group_of(stamp->block, stamp->thread / FY_PTX_LANES),
                                           stamp->thread % FY_PTX_LANES);
}

void fy_ptx_signal_clear(fy_ptx_signal *self)
{
    fy_ptx_clock_set(&self->wide, NULL);
    fy_ptx_clock_set(&self->narrow, NULL);
}

void fy_ptx_forget(fy_ptx_knowledge *self, uint32_t block, unsigned warp)
{
    FY_PTX_EACH_LANE (lane, self->acquirers)
        fy_ptx_clock_set(&self->acquired[lane], NULL);
    fy_ptx_signal_clear(&self->flushed);
    memset(self, 0, offsetof(fy_ptx_knowledge, lane_times));
    self->block = block;
    self->warp = warp;
}

/* Neighbouring lanes mostly join the same two clocks, so the latest join is remembered. */
static void join(fy_ptx_warp *warp, fy_ptx_clock **self, fy_ptx_clock *other)
{
    fy_ptx_clock **latest = warp->block->worker->watch->latest_join;
    if (!other || *self == other)
        return;
    if (!*self) {
        fy_ptx_clock_set(self, other);
        return;
    }
    if (latest[0] != *self || latest[1] != other) {
        fy_ptx_clock_set(&latest[0], *self);
        fy_ptx_clock_set(&latest[1], other);
        fy_ptx_clock_set(&latest[2], *self);
        if (!fy_ptx_clock_join(&latest[2], other))
            fy_ptx_give_up(warp);
    }
    fy_ptx_clock_set(self, latest[2]);
}

static void learn(fy_ptx_warp *warp, uint32_t lanes, fy_ptx_clock *clock)
{
    fy_ptx_knowledge *known = fy_ptx_known_by(warp);
    if (!clock)
        return;
    known->acquirers |= lanes;
    FY_PTX_EACH_LANE (lane, lanes)
        join(warp, &known->acquired[lane], clock);
}

static void add_acquired(fy_ptx_warp *warp, uint32_t lanes, fy_ptx_clock **clock)
{
    const fy_ptx_knowledge *known = fy_ptx_known_by(warp);
    const fy_ptx_clock *previous = NULL;
    FY_PTX_EACH_LANE (lane, lanes & known->acquirers) {
        if (known->acquired[lane] != previous)
            join(warp, clock, known->acquired[lane]);
        previous = known->acquired[lane];
    }
}

/* What the lanes know together of each lane of their warp, with their own accesses until now. */
static void pool_times(fy_ptx_warp *warp, uint32_t lanes, uint32_t *times)
{
    const fy_ptx_knowledge *known = fy_ptx_known_by(warp);
    const uint32_t now = ++warp->block->watch->time;
    for (unsigned other = 0; other < FY_PTX_LANES; other++)
        times[other] = lanes >> other & 1 ? now : known->warp_time;
    FY_PTX_EACH_LANE (lane, known->has_lane_times ? lanes : 0)
        for (unsigned other = 0; other < FY_PTX_LANES; other++)
            times[other] = FY_MAX(times[other], known->lane_times[lane][other]);
}

static void add_all_known(fy_ptx_warp *warp, uint32_t lanes, fy_ptx_clock **clock)
{
    const fy_ptx_knowledge *known = fy_ptx_known_by(warp);
    uint32_t times[FY_PTX_LANES];
    pool_times(warp, lanes, times);
    add_acquired(warp, lanes, clock);
    if (!fy_ptx_clock_raise(clock, group_of(known->block, known->warp), times) ||
        (known->block_time && !fy_ptx_clock_raise(clock, group_of(known->block, FY_PTX_LANES),
                                                  (uint32_t[FY_PTX_LANES]){known->block_time})))
        fy_ptx_give_up(warp);
}

void fy_ptx_order_lanes(fy_ptx_warp *warp, uint32_t lanes)
{
    fy_ptx_knowledge *known = fy_ptx_known_by(warp);
    if (lanes == warp->live) {
        known->warp_time = ++warp->block->watch->time;
        known->has_lane_times = false;
    } else {
        uint32_t times[FY_PTX_LANES];
        pool_times(warp, lanes, times);
        if (!known->has_lane_times)
            memset(known->lane_times, 0, sizeof known->lane_times);
        known->has_lane_times = true;
        FY_PTX_EACH_LANE (lane, lanes)
            memcpy(known->lane_times[lane], times, sizeof times);
    }
    for (unsigned i = 0; i < FY_PTX_STORE_CLASSES; i++)
        known->stored[i] |= known->stored[i] & lanes ? lanes : 0;
    fy_ptx_clock *pooled = NULL;
    add_acquired(warp, lanes, &pooled);
    learn(warp, lanes, pooled);
    fy_ptx_clock_set(&pooled, NULL);
}

void fy_ptx_meet_lanes(fy_ptx_warp *warp, uint32_t lanes)
{
    fy_ptx_knowledge *known = fy_ptx_known_by(warp);
    const uint32_t now = ++warp->block->watch->time;
    FY_PTX_EACH_LANE (lane, lanes) {
        known->met_time[lane] = now;
        known->met_lanes[lane] = lanes;
    }
}

void fy_ptx_flush_lanes(fy_ptx_warp *warp, uint32_t lanes, bool narrow)
{
    fy_ptx_signal *flushed = &fy_ptx_known_by(warp)->flushed;
    add_all_known(warp, lanes, narrow ? &flushed->narrow : &flushed->wide);
    if (!narrow)
        atomic_store_explicit(&warp->block->grid->watch->has_fenced, true, memory_order_relaxed);
}

static void add_signal(fy_ptx_warp *warp, fy_ptx_signal *self, const fy_ptx_signal *other)
{
    join(warp, &self->wide, other->wide);
    join(warp, &self->narrow, other->narrow);
}

void fy_ptx_release(fy_ptx_warp *warp, fy_ptx_signal *signal)
{
    const fy_ptx_knowledge *known = fy_ptx_known_by(warp);
    /* There is room for one block's. The other's must still reach that block, so it reaches all. */
    if (known->flushed.narrow && signal->block != known->block) {
        join(warp, &signal->wide, signal->narrow);
        fy_ptx_clock_set(&signal->narrow, NULL);
        signal->block = known->block;
    }
    add_signal(warp, signal, &known->flushed);
}

void fy_ptx_acquire(fy_ptx_warp *warp, unsigned lane, const fy_ptx_signal *signal)
{
    learn(warp, 1U << lane, signal->wide);
    if (signal->block == fy_ptx_known_by(warp)->block)
        learn(warp, 1U << lane, signal->narrow);
}

static void arrive(fy_ptx_warp *warp, fy_ptx_meeting *meeting, bool is_for_all)
{
    const fy_ptx_knowledge *known = fy_ptx_known_by(warp);
    (is_for_all ? add_acquired : add_all_known)(warp, UINT32_MAX, &meeting->known);
    add_signal(warp, &meeting->flushed, &known->flushed);
    for (unsigned i = 0; i < FY_PTX_STORE_CLASSES; i++)
        meeting->stored[i] |= known->stored[i];
}

void fy_ptx_watch_arrival(fy_ptx_warp *warp, unsigned number)
{
    if (warp->block->barriers[number].expected)
        arrive(warp, &warp->block->watch->meetings[number], false);
}

static bool is_held_at(const fy_ptx_warp *warp, unsigned number)
{
    const fy_ptx_path *path = fy_ptx_first_path(warp, FY_PTX_HELD);
    return path && path->barrier == number;
}

void fy_ptx_meeting_clear(fy_ptx_meeting *self)
{
    fy_ptx_clock_set(&self->known, NULL);
    fy_ptx_signal_clear(&self->flushed);
    memset(self->stored, 0, sizeof self->stored);
}

/* Threads that have ended count as having come to a barrier of the whole block. */
void fy_ptx_watch_barrier(fy_ptx_block *block, unsigned number)
{
    fy_ptx_meeting *meeting = &block->watch->meetings[number];
    const bool is_for_all = !block->barriers[number].expected;
    const fy_ptx_warp *end = block->warps + block->warp_count;
    for (fy_ptx_warp *warp = block->warps; is_for_all && warp < end; warp++)
        arrive(warp, meeting, true);
    block->watch->time++;
    for (fy_ptx_warp *warp = block->warps; warp < end; warp++) {
        if (!is_held_at(warp, number))
            continue;
        fy_ptx_knowledge *known = fy_ptx_known_by(warp);
        if (is_for_all) {
            known->block_time = block->watch->time;
            known->has_lane_times = false;
        }
        learn(warp, warp->live, meeting->known);
        add_signal(warp, &known->flushed, &meeting->flushed);
        for (unsigned i = 0; i < FY_PTX_STORE_CLASSES; i++)
            known->stored[i] = meeting->stored[i] ? UINT32_MAX : 0;
    }
    fy_ptx_meeting_clear(meeting);
}
