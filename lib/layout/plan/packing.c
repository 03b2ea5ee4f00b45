#include "layout/plan/packing.h"

#include "base/arithmetic.h"

static fy_axis swapped(fy_axis axis)
{
    return (fy_axis){axis.extent, axis.src_stride, axis.dst_stride};
}

void fy_packing_make(fy_packing *self, const fy_plan *plan, fy_purpose purpose, int64_t src_run,
                     bool near_is_src)
{
    self->near_is_src = near_is_src;
    self->purpose = purpose;
    self->dst_item = plan->run;
    self->repeat_count = 0;

    fy_plan *order = &self->order;
    fy_plan_start(order, near_is_src ? src_run : plan->run);
    order->dst_offset = near_is_src ? plan->src_offset : plan->dst_offset;
    order->src_offset = near_is_src ? plan->dst_offset : plan->src_offset;
    for (int i = 0; i < plan->rank; i++) {
        if (near_is_src && plan->axes[i].src_stride == 0)
            self->repeats[self->repeat_count++] = plan->axes[i];
        else
            order->axes[order->rank++] = near_is_src ? swapped(plan->axes[i]) : plan->axes[i];
    }
    fy_plan_reduce(order, purpose);
    self->size = fy_plan_bytes(order);
}

/* Selects the largest box that starts at `start`. Its axes come innermost first, with one operand
 * as the destination and the packed bytes as the source. */
static int64_t select_box(const fy_plan *order, fy_end end, int64_t start, int64_t limit,
                          fy_plan *box)
{
    int64_t into_run = start % order->run, rest = start / order->run;
    fy_plan_start(box, FY_MIN(order->run - into_run, limit));
    box->dst_offset = (end == FY_NEAR ? order->dst_offset : order->src_offset) + into_run;

    int64_t size = box->run;
    bool whole = size == order->run;
    for (int i = order->rank - 1; i >= 0; i--) {
        const fy_axis *axis = &order->axes[i];
        int64_t stride = end == FY_NEAR ? axis->dst_stride : axis->src_stride;
        int64_t index = rest % axis->extent;
        rest /= axis->extent;
        box->dst_offset += index * stride;
        if (!whole)
            continue;
        int64_t extent = FY_MIN(axis->extent - index, limit / size);
        box->axes[box->rank++] = (fy_axis){extent, stride, size};
        size *= extent;
        whole = extent == axis->extent;
    }
    return size;
}

int64_t fy_packing_plan(const fy_packing *self, fy_end end, int64_t start, int64_t stop,
                        fy_plan *out)
{
    int64_t size = select_box(&self->order, end, start, stop - start, out);
    if ((end == FY_NEAR) == self->near_is_src) {
        out->src_offset = out->dst_offset;
        out->dst_offset = 0;
        for (int i = 0; i < out->rank; i++)
            out->axes[i] = swapped(out->axes[i]);
    }
    if (end == FY_FAR) {
        for (int i = 0; i < self->repeat_count; i++)
            out->axes[out->rank++] = self->repeats[i];
        if (self->purpose == FY_TO_CAST)
            out->run = self->dst_item;
    }
    fy_plan_reduce(out, end == FY_FAR ? self->purpose : FY_TO_COPY);
    return size;
}

bool fy_packing_is_dense(const fy_packing *self, fy_end end, int64_t *offset)
{
    if (end == FY_FAR && (self->purpose == FY_TO_CAST || self->repeat_count > 0))
        return false;
    int64_t size = self->order.run;
    for (int i = self->order.rank - 1; i >= 0; i--) {
        const fy_axis *axis = &self->order.axes[i];
        if ((end == FY_NEAR ? axis->dst_stride : axis->src_stride) != size)
            return false;
        size *= axis->extent;
    }
    *offset = end == FY_NEAR ? self->order.dst_offset : self->order.src_offset;
    return true;
}

int64_t fy_packing_stretch(const fy_packing *self, int64_t limit)
{
    int64_t block = self->order.run;
    if (block > limit)
        return limit;
    for (int i = self->order.rank - 1; i >= 0 && self->order.axes[i].extent <= limit / block; i--)
        block *= self->order.axes[i].extent;

    /* A multiple of 256 bytes, if there is room, keeps every stretch aligned for wide moves. */
    int64_t aligned = block * (256 / FY_MIN(block & -block, 256));
    if (aligned <= limit)
        block = aligned;
    return limit / block * block;
}
