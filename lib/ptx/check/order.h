/*
 * What orders two accesses.
 *
 * Each block has a time, which advances whenever some of its threads synchronise. An access is
 * stamped with its thread and that time. A thread knows of an access if something orders that
 * before what it does now. Barriers and whole warps need only a time for this; the rest needs
 * clocks.
 *
 * A fence flushes what its lanes know. A strong access is an atomic, a volatile or a relaxed one: a
 * strong write leaves what has been flushed at its address, and a strong read picks that up. This
 * asks less than PTX's memory model in two ways, since NVIDIA's own samples rely on both: a reader
 * needs no fence, and a fence counts for the rest of its warp, and after a barrier for its block.
 */
#ifndef FY_PTX_ORDER_H
#define FY_PTX_ORDER_H

#include "ptx/check/clock.h"
#include "ptx/run/machine.h"

enum {
    FY_PTX_SITE_BITS = 20,
    FY_PTX_LAST_SITE = (1 << FY_PTX_SITE_BITS) - 1, /* stands for all those after it too */
    FY_PTX_STORE_CLASSES = 64
};

/* All zeros is no access, of which everyone knows. */
typedef struct fy_ptx_stamp {
    uint32_t block;
    uint32_t time;
    unsigned thread : 10;
    unsigned narrow : 1; /* a strong access whose scope is its block */
    unsigned swaps : 1;  /* a compare-and-swap, or a load that may fetch the first guess for one */
    unsigned site : FY_PTX_SITE_BITS;
} fy_ptx_stamp;

/* What has been flushed, by a warp or to an address. */
typedef struct fy_ptx_signal {
    fy_ptx_clock *wide;
    fy_ptx_clock *narrow; /* by fences whose scope is the block */
    uint32_t block;       /* of those */
} fy_ptx_signal;

/* What a warp's lanes know. Each time is one before which all is known. */
typedef struct fy_ptx_knowledge {
    uint32_t block;
    unsigned warp;
    uint32_t block_time;
    uint32_t warp_time;
    bool has_lane_times;
    uint32_t acquirers; /* the lanes that have a clock */
    fy_ptx_signal flushed;
    fy_ptx_clock *acquired[FY_PTX_LANES];
    /* Each lane's latest shuffle or vote, and who took part. Their reads were complete by then. */
    uint32_t met_time[FY_PTX_LANES];
    uint32_t met_lanes[FY_PTX_LANES];
    /* By site, modulo their number: the lanes that know that a store has run. */
    uint32_t stored[FY_PTX_STORE_CLASSES];
    uint32_t lane_times[FY_PTX_LANES][FY_PTX_LANES]; /* what each lane knows of each */
} fy_ptx_knowledge;

bool fy_ptx_has_acquired(const fy_ptx_clock *clock, const fy_ptx_stamp *stamp);

static inline bool fy_ptx_knows(const fy_ptx_knowledge *self, unsigned lane,
                                const fy_ptx_stamp *stamp)
{
    if (stamp->block == self->block) {
        const unsigned other = stamp->thread % FY_PTX_LANES;
        if (stamp->time < self->block_time)
            return true;
        if (stamp->thread / FY_PTX_LANES == self->warp &&
            (other == lane || stamp->time < self->warp_time ||
             (self->has_lane_times && stamp->time < self->lane_times[lane][other])))
            return true;
    }
    return !stamp->time ||
           (self->acquirers >> lane & 1 && fy_ptx_has_acquired(self->acquired[lane], stamp));
}

/* Lets go of the clocks, and makes it that of a warp that has just started. */
void fy_ptx_forget(fy_ptx_knowledge *self, uint32_t block, unsigned warp);
void fy_ptx_signal_clear(fy_ptx_signal *self);

/* bar.warp.sync, and the other instructions that gather lanes. */
void fy_ptx_order_lanes(fy_ptx_warp *warp, uint32_t lanes);
void fy_ptx_meet_lanes(fy_ptx_warp *warp, uint32_t lanes);

void fy_ptx_flush_lanes(fy_ptx_warp *warp, uint32_t lanes, bool narrow);
void fy_ptx_release(fy_ptx_warp *warp, fy_ptx_signal *signal);
void fy_ptx_acquire(fy_ptx_warp *warp, unsigned lane, const fy_ptx_signal *signal);

#endif
