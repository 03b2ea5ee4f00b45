#include "layout/plan/plan.h"

#include "base/arithmetic.h"

bool fy_plan_make(fy_plan *plan, fy_purpose purpose, int ndim, const int64_t *shape,
                  const int64_t *dst_strides, const int64_t *src_strides, int64_t item_size)
{
    fy_plan_start(plan, item_size);
    for (int i = 0; i < ndim; i++) {
        if (shape[i] == 0)
            return false;
        plan->axes[plan->rank++] =
            (fy_axis){shape[i], dst_strides[i], src_strides ? src_strides[i] : 0};
    }
    if (item_size == 0)
        return false;
    fy_plan_reduce(plan, purpose);
    return true;
}

/* Drops the axes that move nothing, turns the rest so that the destination ascends, and sorts. */
static void sort_axes(fy_plan *plan)
{
    int kept = 0;
    for (int i = 0; i < plan->rank; i++) {
        fy_axis axis = plan->axes[i];
        if (axis.extent == 1 || axis.dst_stride == 0)
            continue;
        if (axis.dst_stride < 0) {
            plan->dst_offset += (axis.extent - 1) * axis.dst_stride;
            plan->src_offset += (axis.extent - 1) * axis.src_stride;
            axis = (fy_axis){axis.extent, -axis.dst_stride, -axis.src_stride};
        }
        int place = kept++;
        for (; place > 0 && plan->axes[place - 1].dst_stride < axis.dst_stride; place--)
            plan->axes[place] = plan->axes[place - 1];
        plan->axes[place] = axis;
    }
    plan->rank = kept;
}

static bool continues(const fy_axis *outer, const fy_axis *inner)
{
    int64_t dst_length, src_length;
    return FY_MUL_FITS(inner->extent, inner->dst_stride, &dst_length) &&
           FY_MUL_FITS(inner->extent, inner->src_stride, &src_length) &&
           outer->dst_stride == dst_length && outer->src_stride == src_length;
}

static void merge_axes(fy_plan *plan)
{
    int kept = 0;
    for (int i = 0; i < plan->rank; i++) {
        fy_axis axis = plan->axes[i];
        if (kept > 0 && continues(&plan->axes[kept - 1], &axis))
            axis.extent *= plan->axes[--kept].extent;
        plan->axes[kept++] = axis;
    }
    plan->rank = kept;
}

void fy_plan_reduce(fy_plan *plan, fy_purpose purpose)
{
    sort_axes(plan);
    merge_axes(plan);
    if (purpose == FY_TO_CAST || plan->rank == 0)
        return;
    const fy_axis *last = &plan->axes[plan->rank - 1];
    if (last->dst_stride == plan->run && (purpose == FY_TO_FILL || last->src_stride == plan->run)) {
        plan->run *= last->extent;
        plan->rank--;
    }
}

bool fy_plan_is_nested(const fy_plan *plan)
{
    int64_t span = plan->run;
    for (int i = plan->rank - 1; i >= 0; i--) {
        if (plan->axes[i].dst_stride < span)
            return false;
        span += (plan->axes[i].extent - 1) * plan->axes[i].dst_stride;
    }
    return true;
}

int64_t fy_plan_bytes(const fy_plan *plan)
{
    int64_t bytes = plan->run;
    for (int i = 0; i < plan->rank; i++)
        bytes *= plan->axes[i].extent;
    return bytes;
}

fy_stretch fy_plan_dst_span(const fy_plan *plan)
{
    fy_stretch span = {plan->dst_offset, plan->dst_offset + plan->run};
    for (int i = 0; i < plan->rank; i++)
        span.stop += (plan->axes[i].extent - 1) * plan->axes[i].dst_stride;
    return span;
}

fy_stretch fy_plan_src_span(const fy_plan *plan, int64_t src_run)
{
    fy_stretch span = {plan->src_offset, plan->src_offset + src_run};
    for (int i = 0; i < plan->rank; i++) {
        int64_t reach = (plan->axes[i].extent - 1) * plan->axes[i].src_stride;
        *(reach < 0 ? &span.start : &span.stop) += reach;
    }
    return span;
}
