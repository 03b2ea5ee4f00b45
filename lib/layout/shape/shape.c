#include "layout/shape/shape.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/error.h"

void fy_layout_set(fy_layout *self, fy_axes axes)
{
    fy_layout_start(self);
    for (int i = 0; i < axes.ndim; i++)
        fy_layout_push(self, axes.shape[i], axes.strides[i]);
}

ferry_status fy_check_ndim(int ndim, const void *list, const char *name)
{
    if (ndim < 0 || ndim > FERRY_MAX_NDIM)
        return FY_FAIL(FERRY_VALUE_ERROR, "%s has %d entries, but an array has 0 to %d axes", name,
                       ndim, FERRY_MAX_NDIM);
    if (ndim > 0 && !list)
        return FY_FAIL(FERRY_TYPE_ERROR, "%s is NULL", name);
    return FERRY_OK;
}

ferry_status fy_check_shape(int ndim, const int64_t *shape, size_t itemsize)
{
    FERRY_TRY(fy_check_ndim(ndim, shape, "shape"));
    ptrdiff_t bytes = (ptrdiff_t)itemsize;
    for (int i = 0; i < ndim; i++) {
        if (shape[i] < 0)
            return FY_FAIL(FERRY_VALUE_ERROR, "shape %s has a negative length",
                           FY_TUPLE(ndim, shape));
        if (shape[i] > 0 && !FY_MUL_FITS(bytes, shape[i], &bytes))
            return FY_FAIL(FERRY_VALUE_ERROR,
                           "shape %s is too big: with %zu-byte items it overflows",
                           FY_TUPLE(ndim, shape), itemsize);
    }
    return FERRY_OK;
}

/* Once this holds, no offset that a view can compute overflows, even within an empty array. */
static bool span_fits(fy_axes axes, size_t itemsize)
{
    ptrdiff_t span = (ptrdiff_t)itemsize, step;
    for (int i = 0; i < axes.ndim; i++)
        if (axes.strides[i] == INT64_MIN ||
            !FY_MUL_FITS(llabs(axes.strides[i]), FY_MAX(axes.shape[i] - 1, 0), &step) ||
            !FY_ADD_FITS(span, step, &span))
            return false;
    return true;
}

ferry_status fy_layout_checked(int ndim, const int64_t *shape, const int64_t *strides,
                               size_t itemsize, unsigned order, fy_layout *out)
{
    FERRY_TRY(fy_check_shape(ndim, shape, itemsize));
    fy_layout_start(out);
    for (int i = 0; i < ndim; i++)
        fy_layout_push(out, shape[i], strides ? strides[i] : 0);
    if (!strides)
        fy_layout_make_dense(out, itemsize, order);
    else if (!span_fits(fy_layout_axes(out), itemsize))
        return FY_FAIL(FERRY_VALUE_ERROR, "strides %s are too big: with shape %s they overflow",
                       FY_STRIDES_OF(*out), FY_SHAPE_OF(*out));
    return FERRY_OK;
}

void fy_layout_make_dense(fy_layout *self, size_t itemsize, unsigned order)
{
    int64_t stride = (int64_t)itemsize;
    for (int rank = 0; rank < self->ndim; rank++) {
        int axis = fy_inner_axis(self->ndim, order, rank);
        self->strides[axis] = stride;
        stride *= FY_MAX(self->shape[axis], 1);
    }
}

unsigned fy_resolve_order(fy_axes model, size_t itemsize, unsigned order)
{
    if (order == FERRY_ORDER_C || order == FERRY_ORDER_F)
        return order;
    if (fy_is_contiguous(model, itemsize, FERRY_ORDER_C))
        return FERRY_ORDER_C;
    if (fy_is_contiguous(model, itemsize, FERRY_ORDER_F))
        return FERRY_ORDER_F;
    return order == FERRY_ORDER_K ? FERRY_ORDER_K : FERRY_ORDER_C;
}

/* True if axis `a` steps by less than axis `b`. Of two equal ones the later is the inner. */
static bool lies_inside(fy_axes axes, int a, int b)
{
    int64_t step_a = llabs(axes.strides[a]), step_b = llabs(axes.strides[b]);
    return step_a < step_b || (step_a == step_b && a > b);
}

void fy_layout_like(fy_axes model, size_t itemsize, size_t new_itemsize, unsigned order,
                    fy_layout *out)
{
    fy_layout_set(out, model);
    order = fy_resolve_order(model, itemsize, order);
    if (order != FERRY_ORDER_K) {
        fy_layout_make_dense(out, new_itemsize, order);
        return;
    }
    for (int axis = 0; axis < model.ndim; axis++) {
        out->strides[axis] = (int64_t)new_itemsize;
        for (int other = 0; other < model.ndim; other++)
            if (lies_inside(model, other, axis))
                out->strides[axis] *= model.shape[other];
    }
}

void fy_layout_core(fy_axes axes, fy_layout *out)
{
    fy_layout_set(out, axes);
    if (fy_axes_are_empty(axes))
        return;
    for (int i = 0; i < axes.ndim; i++)
        if (axes.strides[i] == 0)
            out->shape[i] = 1;
}
