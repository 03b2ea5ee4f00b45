#include "compat/numba/ufunc/division.h"

#include "base/arithmetic.h"

enum {
    /* A core has one thread, so chunks of large cores grow toward this many,
     * by a limited factor. */
    WANTED_CORES = 1 << 14,
    MOST_GROWTH = 10,
    DEVICE_SHARE = 16 /* a chunk takes no more than this part of a small device */
};

static bool is_usable(const fy_application *self, int operand)
{
    const ferry_array *array = self->operands[operand].array;
    const fy_slot *slot = &self->loop->slots[operand];
    if (!fy_array_is_on_device(array) || !(fy_array_flags(array) & FERRY_ALIGNED) ||
        array->storage.dtype->scalar != slot->dtype->scalar)
        return false;
    const fy_joint_plan *plan = &self->whole.plan;
    int64_t unit = fy_operand_unit(self, operand);
    for (const fy_joint_axis *axis = plan->axes; axis < plan->axes + plan->rank; axis++)
        if (axis->strides[operand] != unit && axis->strides[operand] % unit)
            return false;
    fy_axes core = fy_operand_core(self, operand);
    for (int i = 0; i < core.ndim; i++)
        if (core.shape[i] > 1 && core.strides[i] % (int64_t)slot->dtype->itemsize)
            return false;
    return !(slot->place->needs & FERRY_C_CONTIGUOUS) ||
           fy_is_contiguous(core, slot->dtype->itemsize, FERRY_ORDER_C);
}

/* What the buffers need for each index of `axis`. A double cannot overflow, and is near enough. */
static double bytes_per_index(const fy_application *self, int axis)
{
    const fy_joint_plan *plan = &self->whole.plan;
    double total = 0;
    for (int i = 0; i < self->noperands; i++) {
        if (!self->operands[i].buffered || plan->axes[axis].strides[i] == 0)
            continue;
        fy_axes core = fy_operand_core(self, i);
        double bytes = (double)self->loop->slots[i].dtype->itemsize *
                       (double)fy_shape_size(core.ndim, core.shape);
        for (int inner = axis + 1; inner < plan->rank; inner++)
            bytes *= plan->axes[inner].strides[i] ? (double)plan->axes[inner].extent : 1;
        total += bytes;
    }
    return total;
}

static bool uses_pageable_memory(const fy_application *self)
{
    for (int i = 0; i < self->noperands; i++)
        if (self->operands[i].array && fy_array_is_pageable(self->operands[i].array))
            return true;
    return false;
}

/* From the innermost axis outward, each is taken whole for as long as the buffers
 * stay in bounds. */
fy_division fy_division_make(const fy_application *self, int shrinking)
{
    const fy_joint_plan *plan = &self->whole.plan;
    double room = (double)fy_ufunc_limits.chunk_bytes;
    /* Smaller chunks are more likely to be in the shared cache when the host comes to copy them. */
    if (self->ufunc->sort == FY_ELEMENTWISE && uses_pageable_memory(self))
        room /= 2;
    if (self->ufunc->sort == FY_GENERALIZED && plan->rank > 0) {
        double wanted = WANTED_CORES * bytes_per_index(self, plan->rank - 1);
        room = FY_MIN(FY_MAX(wanted, room), MOST_GROWTH * room);
    }
    room =
        FY_MIN(room, (double)self->context->device->info.total_memory / DEVICE_SHARE) / shrinking;
    for (int axis = plan->rank - 1; axis >= 0; axis--) {
        int64_t extent = plan->axes[axis].extent;
        double bytes = bytes_per_index(self, axis);
        if (bytes * (double)extent <= room)
            continue;
        fy_division made = {.axis = axis, .length = FY_MAX((int64_t)(room / bytes), 1)};
        made.count = made.per_axis = fy_divide_up(extent, made.length);
        for (int outer = 0; outer < axis; outer++)
            made.count *= plan->axes[outer].extent;
        return made;
    }
    return (fy_division){.axis = -1, .count = 1};
}

int64_t fy_ufunc_divide(fy_application *self)
{
    fy_joint_plan_reduce(&self->whole.plan, self->noperands > self->ninputs ? self->ninputs : 0);
    bool any = false;
    for (int i = 0; i < self->noperands; i++)
        any |= self->operands[i].buffered = self->operands[i].array && !is_usable(self, i);
    return any ? fy_division_make(self, 1).count : 1;
}

void fy_division_select(const fy_division *self, int64_t chunk, fy_joint_plan *plan)
{
    for (int axis = self->axis; axis >= 0; axis--) {
        int64_t extent = plan->axes[axis].extent;
        int64_t length = axis == self->axis ? self->length : 1;
        int64_t count = axis == self->axis ? self->per_axis : extent;
        int64_t start = chunk % count * length;
        fy_joint_plan_advance(plan, axis, start);
        plan->axes[axis].extent = FY_MIN(length, extent - start);
        chunk /= count;
    }
}
