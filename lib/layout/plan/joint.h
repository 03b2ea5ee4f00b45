/* Joint plans: many layouts of one shape, reduced to the fewest and longest loops. Pure code. */
#ifndef FY_JOINT_H
#define FY_JOINT_H

#include "layout/plan/plan.h"

enum {
    FY_MOST_LAYOUTS = 30
};

typedef struct fy_joint_axis {
    int64_t extent;
    int64_t strides[FY_MOST_LAYOUTS]; /* bytes, of any sign or zero */
} fy_joint_axis;

/* For each index of the axes, a layout's item lies at its offset + the sum of index * stride. */
typedef struct fy_joint_plan {
    int count; /* of layouts */
    int rank;
    int64_t offsets[FY_MOST_LAYOUTS];
    fy_joint_axis axes[FY_PLAN_MAX_RANK];
} fy_joint_plan;

/* Drops the axes of extent 1, turns and sorts the rest so that the layout `leader` ascends, and
 * merges the neighbours that every layout allows. No extent may be 0. */
void fy_joint_plan_reduce(fy_joint_plan *plan, int leader);

/* Moves every offset by `count` steps along an axis. */
static inline void fy_joint_plan_advance(fy_joint_plan *plan, int axis, int64_t count)
{
    for (int i = 0; i < plan->count; i++)
        plan->offsets[i] += count * plan->axes[axis].strides[i];
}

/* How many indices it has. */
static inline int64_t fy_joint_plan_size(const fy_joint_plan *plan)
{
    int64_t size = 1;
    for (int i = 0; i < plan->rank; i++)
        size *= plan->axes[i].extent;
    return size;
}

#endif
