/*
 * Vector clocks. A clock says, for each of many actors, up to which of its own times its actions
 * are known to have happened. Actors come in groups of 32, such as the lanes of a warp.
 *
 * Clocks never change, and share their parts, so handing one on costs nothing and joining two costs
 * as much as they differ. NULL is the clock that knows nothing. Any thread may hold one.
 */
#ifndef FY_PTX_CLOCK_H
#define FY_PTX_CLOCK_H

#include <ferry/core.h>

enum {
    FY_PTX_CLOCK_GROUP = 32
};

typedef struct fy_ptx_clock fy_ptx_clock;

/* Makes a variable hold `clock` in place of what it held. */
void fy_ptx_clock_set(fy_ptx_clock **self, fy_ptx_clock *clock);

/* These two give the variable a clock that also knows the rest. If memory runs out they return
 * false, and leave it as it was. */
bool fy_ptx_clock_join(fy_ptx_clock **self, fy_ptx_clock *other);
bool fy_ptx_clock_raise(fy_ptx_clock **self, uint64_t group, const uint32_t *times);

/* 0 for an actor of which nothing is known. */
uint32_t fy_ptx_clock_read(const fy_ptx_clock *self, uint64_t group, unsigned member);

#endif
