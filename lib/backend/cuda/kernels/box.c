#include "backend/cuda/kernels/box.h"

#include <stdlib.h>

#include "base/arithmetic.h"

enum {
    OVERLAP_PART = 12 /* boxes may cover an axis by this part more than its extent */
};

fy_divisor fy_divisor_of(int64_t value)
{
    uint32_t shift = 0;
    while ((INT64_C(1) << shift) < value)
        shift++;
    uint64_t excess = (uint64_t)((INT64_C(1) << shift) - value);
    uint64_t multiplier = excess ? (excess << 32) / (uint64_t)value + 1 : 0;
    return (fy_divisor){(uint32_t)value, (uint32_t)multiplier, shift};
}

int64_t fy_widest_unit(uint64_t dst, uint64_t src, const fy_plan *plan)
{
    uint64_t bits = (dst + (uint64_t)plan->dst_offset) | (src + (uint64_t)plan->src_offset) |
                    (uint64_t)plan->run;
    for (int i = 0; i < plan->rank; i++)
        bits |= (uint64_t)(plan->axes[i].dst_stride | plan->axes[i].src_stride);
    return fy_alignment_of(bits, FY_VECTOR);
}

/* A stride of 0 comes out greatest. */
static uint64_t source_rank(const fy_box_axis *axis)
{
    return (uint64_t)llabs(axis->src_stride) - 1;
}

static void append_axis(fy_box *box, int64_t extent, int64_t dst_stride, int64_t src_stride)
{
    int index = box->rank++, place = index;
    box->axes[index] = (fy_box_axis){extent, dst_stride, src_stride, 1, 0};
    box->by_dst[index] = index;
    uint64_t rank = source_rank(&box->axes[index]);
    for (; place > 0 && source_rank(&box->axes[box->by_src[place - 1]]) > rank; place--)
        box->by_src[place] = box->by_src[place - 1];
    box->by_src[place] = index;
}

void fy_box_start(fy_box *box, uint64_t dst, uint64_t src, const fy_plan *plan, int64_t unit,
                  int64_t run)
{
    box->dst = dst + (uint64_t)plan->dst_offset;
    box->src = src + (uint64_t)plan->src_offset;
    box->dst_unit = box->src_unit = unit;
    box->rank = 0;
    if (run > unit)
        append_axis(box, fy_divide_up(run, unit), unit, unit);
    for (int i = plan->rank - 1; i >= 0; i--)
        append_axis(box, plan->axes[i].extent, plan->axes[i].dst_stride, plan->axes[i].src_stride);
}

static bool overlaps_little(int64_t extent, int64_t side)
{
    return (side - extent % side) % side <= extent / OVERLAP_PART;
}

int64_t fy_even_side(int64_t extent, int64_t limit, uint64_t stride)
{
    if (extent <= limit)
        return extent;
    int64_t quantum = FY_SECTOR / fy_alignment_of(stride, FY_SECTOR);
    if (limit >= 4 * quantum)
        limit -= limit % quantum;
    for (int64_t pieces = fy_divide_up(extent, limit);; pieces++) {
        int64_t side = fy_divide_up(extent, pieces);
        int64_t rounded = fy_divide_up(side, quantum) * quantum;
        if (rounded <= limit && overlaps_little(extent, rounded))
            return rounded;
        if (overlaps_little(extent, side))
            return side;
    }
}

/* One side of the copy, as the box grows along its axes from the fastest on. */
typedef struct frontier {
    const int *order;
    int place;     /* in `order`, of the first axis that the box does not hold whole */
    int64_t reach; /* the units of the box up to and including that axis */
    bool stuck;
} frontier;

static void advance(frontier *front, const fy_box *box)
{
    front->reach = 1;
    for (front->place = 0; front->place < box->rank; front->place++) {
        const fy_box_axis *axis = &box->axes[front->order[front->place]];
        front->reach *= axis->side;
        if (axis->side < axis->extent)
            return;
    }
    front->stuck = true;
}

/* About doubles the axis's side, but multiplies it by `room` / `side` at most. */
static bool lengthen(fy_box_axis *axis, int64_t room)
{
    uint64_t strides = (uint64_t)(axis->dst_stride | axis->src_stride);
    for (int64_t limit = 2 * axis->side;; limit *= 2) {
        int64_t side = fy_even_side(axis->extent, FY_MIN(limit, room), strides);
        if (side > axis->side) {
            axis->side = side;
            return true;
        }
        if (limit >= room)
            return false;
    }
}

void fy_box_shape(fy_box *box, int64_t volume, int64_t favor)
{
    frontier dst = {.order = box->by_dst}, src = {.order = box->by_src};
    for (int i = 0; i < box->rank; i++) {
        box->axes[i].side = 1;
        box->axes[i].seam = 0;
    }

    for (int64_t held = 1;;) {
        advance(&dst, box);
        advance(&src, box);
        if (dst.stuck && src.stuck)
            return;
        frontier *shorter =
            src.stuck || (!dst.stuck && dst.reach <= favor * src.reach) ? &dst : &src;
        fy_box_axis *axis = &box->axes[shorter->order[shorter->place]];
        held /= axis->side;
        shorter->stuck = !lengthen(axis, volume / held);
        held *= axis->side;
    }
}

fy_nest fy_nest_open(const fy_loop_list *list)
{
    return (fy_nest){1, list->count, list->count};
}

void fy_nest_add(fy_nest *nest, fy_loop_list *list, int64_t extent, int64_t step, int64_t to_stride,
                 int64_t from_stride)
{
    if (extent == step)
        return;
    int64_t turns = fy_divide_up(extent, step);
    list->loops[list->count++] =
        (fy_loop){fy_divisor_of(turns), (uint32_t)step, extent - step, to_stride, from_stride};
    nest->turns *= (uint32_t)turns;
    nest->end = list->count;
}

int fy_first_cut(const fy_box *box, const int *order)
{
    for (int i = 0; i < box->rank; i++)
        if (box->axes[order[i]].side < box->axes[order[i]].extent)
            return order[i];
    return -1;
}

static bool add_boxes(fy_nest *nest, fy_loop_list *list, const fy_box_axis *axis)
{
    int64_t extent = axis->extent - axis->seam, step = axis->side - axis->seam;
    int32_t count;
    if (!FY_MUL_FITS(nest->turns, fy_divide_up(extent, step), &count))
        return false;
    fy_nest_add(nest, list, extent, step, axis->dst_stride, axis->src_stride);
    return true;
}

bool fy_nest_boxes(const fy_box *box, fy_loop_list *list, fy_nest *out)
{
    *out = fy_nest_open(list);
    int first = fy_first_cut(box, box->by_dst), second = fy_first_cut(box, box->by_src);
    if (first < 0 || second < 0)
        return true;

    /* Boxes whose rows meet share cache lines, so they run close together in time. */
    bool fits = add_boxes(out, list, &box->axes[first]) &&
                (second == first || add_boxes(out, list, &box->axes[second]));
    for (int i = 0; fits && i < box->rank; i++)
        fits = i == first || i == second || add_boxes(out, list, &box->axes[i]);
    return fits;
}
