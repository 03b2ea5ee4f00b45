#include "layout/plan/joint.h"

#include "base/arithmetic.h"

static void turn(fy_joint_plan *plan, int axis)
{
    fy_joint_plan_advance(plan, axis, plan->axes[axis].extent - 1);
    for (int i = 0; i < plan->count; i++)
        plan->axes[axis].strides[i] = -plan->axes[axis].strides[i];
}

static bool all_continue(const fy_joint_axis *outer, const fy_joint_axis *inner, int count)
{
    for (int i = 0; i < count; i++) {
        int64_t length;
        if (!FY_MUL_FITS(inner->extent, inner->strides[i], &length) || outer->strides[i] != length)
            return false;
    }
    return true;
}

void fy_joint_plan_reduce(fy_joint_plan *plan, int leader)
{
    fy_joint_axis *axes = plan->axes;
    int sorted = 0;
    for (int i = 0; i < plan->rank; i++) {
        if (axes[i].extent == 1)
            continue;
        if (axes[i].strides[leader] < 0)
            turn(plan, i);
        const fy_joint_axis axis = axes[i];
        int place = sorted++;
        for (; place > 0 && axes[place - 1].strides[leader] < axis.strides[leader]; place--)
            axes[place] = axes[place - 1];
        axes[place] = axis;
    }
    plan->rank = FY_MIN(sorted, 1);
    for (int i = 1; i < sorted; i++) {
        if (all_continue(&axes[plan->rank - 1], &axes[i], plan->count))
            axes[i].extent *= axes[--plan->rank].extent;
        axes[plan->rank++] = axes[i];
    }
}
