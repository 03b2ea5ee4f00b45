/* NumPy's rules for core dimensions, broadcasting, the order of a new result, and overlap. */
#include "base/arithmetic.h"
#include "compat/numba/ufunc/application.h"

/* A number has none. */
static fy_axes axes_of(const fy_application *self, int operand)
{
    const ferry_array *array = self->operands[operand].array;
    return array ? fy_array_axes(array) : (fy_axes){0};
}

static fy_axes outer_axes(const fy_application *self, int operand)
{
    fy_axes axes = axes_of(self, operand);
    if (self->operands[operand].array)
        axes.ndim -= fy_operand_core(self, operand).ndim;
    return axes;
}

static bool is_yet_to_be_made(const fy_application *self, int operand)
{
    return operand >= self->ninputs && !self->operands[operand].array;
}

static const char *name_operand(const fy_application *self, int operand, fy_text *text)
{
    bool is_input = operand < self->ninputs;
    fy_text_format(text, "%s %d, of shape %s,", is_input ? "input" : "result",
                   is_input ? operand : operand - self->ninputs,
                   FY_SHAPE_OF(axes_of(self, operand)));
    return text->data;
}

#define OPERAND(operand) name_operand(self, operand, &FY_FIXED_TEXT())

static int64_t core_length(const fy_application *self, const fy_core_axis *axis)
{
    return fy_operand_core(self, axis->operand).shape[axis->axis];
}

static ferry_status check_core(const fy_application *self, int operand)
{
    const fy_ufunc *ufunc = self->ufunc;
    int ndim = fy_core_ndim(ufunc, operand);
    if (axes_of(self, operand).ndim < ndim)
        return FY_FAIL(FERRY_VALUE_ERROR, "%s has too few axes for the core of %d in %s %.*s",
                       OPERAND(operand), ndim, self->kernel->name, FY_SPAN_EXCERPT(ufunc->layout));
    for (int i = 0; i < ndim; i++) {
        const fy_core_axis *axis = &ufunc->core_axes[ufunc->core_starts[operand] + i];
        long long length = fy_operand_core(self, operand).shape[i];
        if (length != core_length(self, axis))
            return FY_FAIL(
                FERRY_VALUE_ERROR,
                "the core dimension %.*s of %s %.*s differs: %s has %lld, and %s has %lld",
                FY_SPAN_EXCERPT(axis->name), self->kernel->name, FY_SPAN_EXCERPT(ufunc->layout),
                OPERAND(axis->operand), (long long)core_length(self, axis), OPERAND(operand),
                length);
    }
    return FERRY_OK;
}

static ferry_status refuse_shapes(const fy_application *self)
{
    fy_text shapes = FY_FIXED_TEXT();
    for (int i = 0; i < self->noperands; i++)
        if (!is_yet_to_be_made(self, i))
            fy_text_format(&shapes, " %s", FY_SHAPE_OF(axes_of(self, i)));
    if (self->ufunc->sort == FY_GENERALIZED)
        fy_text_format(&shapes, ", outside the cores %.*s", FY_SPAN_EXCERPT(self->ufunc->layout));
    return FY_FAIL(FERRY_VALUE_ERROR, "the operands of %s do not broadcast together: shapes%s",
                   self->kernel->name, shapes.data);
}

ferry_status fy_ufunc_broadcast(const fy_application *self, fy_layout *outer)
{
    fy_layout_start(outer);
    for (int i = 0; i < self->noperands; i++) {
        if (!is_yet_to_be_made(self, i))
            FERRY_TRY(check_core(self, i));
        while (outer->ndim < outer_axes(self, i).ndim)
            fy_layout_push(outer, 1, 0);
    }
    for (int i = 0; i < self->noperands; i++) {
        fy_axes axes = outer_axes(self, i);
        int64_t *common = outer->shape + outer->ndim - axes.ndim;
        for (int axis = 0; axis < axes.ndim; axis++) {
            if (common[axis] == 1)
                common[axis] = axes.shape[axis];
            else if (axes.shape[axis] != 1 && axes.shape[axis] != common[axis])
                return refuse_shapes(self);
        }
    }
    for (int i = self->ninputs; i < self->noperands; i++)
        if (self->operands[i].given && !fy_shapes_equal(outer_axes(self, i), fy_layout_axes(outer)))
            return FY_FAIL(FERRY_VALUE_ERROR, "%s does not match the broadcast shape %s of %s",
                           OPERAND(i), FY_SHAPE_OF(*outer), self->kernel->name);
    return fy_check_shape(outer->ndim, outer->shape, 1);
}

void fy_ufunc_plan(fy_application *self, const fy_layout *outer)
{
    fy_piece *whole = &self->whole;
    fy_joint_plan *plan = &whole->plan;
    whole->stream = self->stream;
    plan->count = self->noperands;
    plan->rank = outer->ndim;
    for (int i = 0; i < self->noperands; i++) {
        const ferry_array *array = self->operands[i].array;
        whole->storages[i] = array ? &array->storage : NULL;
        whole->core_strides[i] = array ? fy_operand_core(self, i).strides : NULL;
        plan->offsets[i] = 0;
        fy_axes axes = outer_axes(self, i);
        /* An empty core is never reached, and its strides have not been checked. */
        bool moves = array && !fy_axes_are_empty(fy_array_axes(array));
        for (int axis = 0, own = axes.ndim - outer->ndim; axis < outer->ndim; axis++, own++) {
            plan->axes[axis].extent = outer->shape[axis];
            plan->axes[axis].strides[i] =
                moves && own >= 0 && axes.shape[own] != 1 ? axes.strides[own] : 0;
        }
    }
}

/* Positive if every layout that moves along both has `axis` inside `other`; 0 if none moves. */
static int lies_inside(const fy_joint_plan *plan, int axis, int other)
{
    int verdict = 0;
    for (int i = 0; i < plan->count; i++) {
        int64_t own = llabs(plan->axes[axis].strides[i]),
                others = llabs(plan->axes[other].strides[i]);
        if (own && others && own >= others)
            return -1;
        verdict |= own && others;
    }
    return verdict;
}

/* The innermost first. Where the layouts disagree or do not care, C order stands. */
static void order_axes(const fy_joint_plan *plan, int *order)
{
    for (int sorted = 0; sorted < plan->rank; sorted++) {
        int axis = plan->rank - 1 - sorted, place = sorted;
        for (int i = sorted - 1; i >= 0 && lies_inside(plan, axis, order[i]) >= 0; i--)
            if (lies_inside(plan, axis, order[i]))
                place = i;
        memmove(order + place + 1, order + place, (size_t)(sorted - place) * sizeof *order);
        order[place] = axis;
    }
}

ferry_status fy_ufunc_lay_out_result(const fy_application *self, int operand, fy_layout *out)
{
    const fy_ufunc *ufunc = self->ufunc;
    const fy_joint_plan *plan = &self->whole.plan;
    int ndim = plan->rank + fy_core_ndim(ufunc, operand);
    if (ndim > FERRY_MAX_NDIM)
        return FY_FAIL(FERRY_VALUE_ERROR, "a result of %s would have %d axes, and the limit is %d",
                       self->kernel->name, ndim, FERRY_MAX_NDIM);
    fy_layout_start(out);
    for (int axis = 0; axis < plan->rank; axis++)
        fy_layout_push(out, plan->axes[axis].extent, 0);
    for (int i = ufunc->core_starts[operand]; i < ufunc->core_starts[operand + 1]; i++)
        fy_layout_push(out, core_length(self, &ufunc->core_axes[i]), 0);
    int64_t stride = (int64_t)self->loop->slots[operand].dtype->itemsize;
    FERRY_TRY(fy_check_shape(ndim, out->shape, (size_t)stride));
    if (fy_axes_are_empty(fy_layout_axes(out)))
        return FERRY_OK;

    int order[FERRY_MAX_NDIM] = {0};
    for (int axis = ndim - 1; axis >= plan->rank; axis--)
        order[ndim - 1 - axis] = axis;
    order_axes(plan, order + ndim - plan->rank);
    for (int i = 0; i < ndim; i++) {
        out->strides[order[i]] = stride;
        stride *= out->shape[order[i]];
    }
    return FERRY_OK;
}

/* How far the input's first element lies after the result's. False if they cannot meet. */
static bool find_distance(const ferry_array *result, const ferry_array *input, int64_t *out)
{
    uint64_t from = (uintptr_t)fy_array_host(result), to = (uintptr_t)fy_array_host(input);
    if (fy_axes_are_empty(fy_array_axes(result)) || fy_axes_are_empty(fy_array_axes(input)) ||
        !from != !to)
        return false;
    if (!from) {
        from = fy_memory_address(result->storage.memory) + (uint64_t)result->storage.offset;
        to = fy_memory_address(input->storage.memory) + (uint64_t)input->storage.offset;
    }
    *out = (int64_t)(to - from);
    fy_reach written = fy_axes_reach(fy_array_axes(result), fy_array_itemsize(result));
    fy_reach read = fy_axes_reach(fy_array_axes(input), fy_array_itemsize(input));
    return *out + read.low < written.high && written.low < *out + read.high;
}

bool fy_ufunc_clobbers(const fy_application *self, int result, int input)
{
    const ferry_array *written = self->operands[result].array, *read = self->operands[input].array;
    int64_t distance;
    if (!find_distance(written, read, &distance))
        return false;
    if (self->ufunc->sort != FY_ELEMENTWISE)
        return true;

    /* An element that is its own source is read before it is written. */
    const fy_joint_plan *joint = &self->whole.plan;
    bool in_place = distance == 0 && fy_array_itemsize(written) == fy_array_itemsize(read);
    fy_plan plan;
    fy_plan_start(&plan, (int64_t)fy_array_itemsize(written));
    for (const fy_joint_axis *axis = joint->axes; axis < joint->axes + joint->rank; axis++) {
        plan.axes[plan.rank++] =
            (fy_axis){axis->extent, axis->strides[result], axis->strides[input]};
        in_place &= axis->strides[result] == axis->strides[input];
    }
    fy_plan_reduce(&plan, FY_TO_CAST);
    return !in_place && fy_plan_overlaps(&plan, (int64_t)fy_array_itemsize(read), distance);
}
