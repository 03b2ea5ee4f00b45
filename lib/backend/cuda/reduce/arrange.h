/* How a reduction is laid over threads and blocks. parameters.h explains the words. */
#ifndef FY_REDUCE_ARRANGE_H
#define FY_REDUCE_ARRANGE_H

#include "backend/cuda/reduce/parameters.h"
#include "layout/reduce/reduction.h"

/* Any choice gives the right result, so long as the loading is one that the memory allows. */
typedef struct fy_arrangement {
    bool lanes_are_kept; /* either way they lie along the innermost such axis */
    fy_loading loading;
    bool members_are_adjacent; /* or else the columns are */
    int members;               /* a power of 2 */
    int columns;               /* that a block uses */
    int64_t slices;            /* that are worth having */
} fy_arrangement;

/* `src` is the address of the plan's lowest element. */
fy_arrangement fy_arrange(const fy_reduction *plan, uint64_t src);

/* The widest loading that the memory allows for these lanes. */
fy_loading fy_widest_loading(const fy_reduction *plan, uint64_t src, bool lanes_are_kept);

/* The groups that the innermost of the kept or the reduced axes is cut into. */
int64_t fy_groups_along(const fy_reduction *plan, const fy_arrangement *how, bool kept);

/* The turns of the kept or the reduced nest. */
int64_t fy_turns_of(const fy_reduction *plan, const fy_arrangement *how, bool kept);

/* The least power of 2 that is not below `count`, or `limit` if that is less. */
int fy_power_for(int64_t count, int limit);

#endif
