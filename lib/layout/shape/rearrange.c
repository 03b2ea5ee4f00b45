#include "layout/shape/rearrange.h"

#include <inttypes.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/error.h"

/* Makes an axis non-negative, and notes it in the set `seen`. */
static ferry_status take_axis(int ndim, int *axis, uint64_t *seen)
{
    if (*axis < -ndim || *axis >= ndim)
        return FY_FAIL(FERRY_VALUE_ERROR, "axis %d is out of range for %d axes", *axis, ndim);
    *axis += *axis < 0 ? ndim : 0;
    if (*seen >> *axis & 1)
        return FY_FAIL(FERRY_VALUE_ERROR, "axis %d is repeated", *axis);
    *seen |= (uint64_t)1 << *axis;
    return FERRY_OK;
}

ferry_status fy_axis_set(int ndim, int count, const int *named, uint64_t *out)
{
    FERRY_TRY(fy_check_ndim(count, named, "axes"));
    *out = count > 0 ? 0 : UINT64_MAX;
    for (int i = 0; i < count; i++)
        FERRY_TRY(take_axis(ndim, &(int){named[i]}, out));
    return FERRY_OK;
}

ferry_status fy_layout_transpose(fy_axes axes, int count, const int *order, fy_layout *out)
{
    FERRY_TRY(fy_check_ndim(count, order, "axes"));
    if (count != 0 && count != axes.ndim)
        return FY_FAIL(FERRY_VALUE_ERROR, "a transpose of shape %s takes %d axes, not %d",
                       FY_SHAPE_OF(axes), axes.ndim, count);
    uint64_t seen = 0;
    fy_layout_start(out);
    for (int i = 0; i < axes.ndim; i++) {
        int axis = count > 0 ? order[i] : axes.ndim - 1 - i;
        FERRY_TRY(take_axis(axes.ndim, &axis, &seen));
        fy_layout_push(out, axes.shape[axis], axes.strides[axis]);
    }
    return FERRY_OK;
}

static void drop_unit_axes(fy_axes axes, uint64_t candidates, fy_layout *out)
{
    fy_layout_start(out);
    for (int i = 0; i < axes.ndim; i++)
        if (axes.shape[i] != 1 || !(candidates >> i & 1))
            fy_layout_push(out, axes.shape[i], axes.strides[i]);
}

void fy_layout_squeeze_all(fy_axes axes, fy_layout *out)
{
    drop_unit_axes(axes, UINT64_MAX, out);
}

ferry_status fy_layout_squeeze(fy_axes axes, int count, const int *named, fy_layout *out)
{
    FERRY_TRY(fy_check_ndim(count, named, "axes"));
    uint64_t seen = 0;
    for (int i = 0; i < count; i++) {
        int axis = named[i];
        FERRY_TRY(take_axis(axes.ndim, &axis, &seen));
        if (axes.shape[axis] != 1)
            return FY_FAIL(FERRY_VALUE_ERROR, "axis %d of shape %s does not have length 1", axis,
                           FY_SHAPE_OF(axes));
    }
    drop_unit_axes(axes, count > 0 ? seen : UINT64_MAX, out);
    return FERRY_OK;
}

/* The length of `axis` once `axes` is padded on the left to `ndim`. */
static int64_t padded_length(fy_axes axes, int ndim, int axis)
{
    return axis < ndim - axes.ndim ? 1 : axes.shape[axis - (ndim - axes.ndim)];
}

bool fy_layout_broadcast(fy_axes axes, int ndim, const int64_t *shape, fy_layout *out)
{
    if (axes.ndim > ndim)
        return false;
    fy_layout_start(out);
    for (int i = 0; i < ndim; i++) {
        int64_t length = padded_length(axes, ndim, i);
        if (length != 1 && length != shape[i])
            return false;
        fy_layout_push(out, shape[i], length == 1 ? 0 : axes.strides[i - (ndim - axes.ndim)]);
    }
    return true;
}

ferry_status fy_layout_common(fy_axes a, fy_axes b, fy_layout *out)
{
    int ndim = FY_MAX(a.ndim, b.ndim);
    fy_layout_start(out);
    for (int i = 0; i < ndim; i++) {
        int64_t length_a = padded_length(a, ndim, i), length_b = padded_length(b, ndim, i);
        if (length_a != length_b && length_a != 1 && length_b != 1)
            return FY_FAIL(FERRY_VALUE_ERROR, "shapes %s and %s do not broadcast", FY_SHAPE_OF(a),
                           FY_SHAPE_OF(b));
        fy_layout_push(out, length_a == 1 ? length_b : length_a, 0);
    }
    return fy_check_shape(out->ndim, out->shape, 1);
}

ferry_status fy_layout_reshaped(fy_axes axes, size_t itemsize, int ndim, const int64_t *shape,
                                unsigned order, fy_layout *out)
{
    FERRY_TRY(fy_check_ndim(ndim, shape, "shape"));
    int unknown = -1;
    fy_layout_start(out);
    for (int i = 0; i < ndim; i++) {
        if (shape[i] == -1 && unknown >= 0)
            return FY_FAIL(FERRY_VALUE_ERROR, "shape %s has more than one unknown length",
                           FY_TUPLE(ndim, shape));
        unknown = shape[i] == -1 ? i : unknown;
        fy_layout_push(out, shape[i] == -1 ? 1 : shape[i], 0);
    }
    FERRY_TRY(fy_check_shape(ndim, out->shape, itemsize));
    int64_t size = fy_shape_size(axes.ndim, axes.shape), known = fy_shape_size(ndim, out->shape);
    if (unknown < 0 ? known != size : known == 0 || size % known != 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "cannot reshape %s, of %" PRId64 " elements, into %s",
                       FY_SHAPE_OF(axes), size, FY_TUPLE(ndim, shape));
    if (unknown >= 0)
        out->shape[unknown] = size / known;
    fy_layout_make_dense(out, itemsize, order);
    return FERRY_OK;
}

/* Merges each run of axes that steps evenly into one axis. The fastest run comes first. */
static void find_runs(fy_axes axes, unsigned order, fy_layout *runs)
{
    fy_layout_start(runs);
    for (int rank = 0; rank < axes.ndim; rank++) {
        int axis = fy_inner_axis(axes.ndim, order, rank), last = runs->ndim - 1;
        int64_t next;
        if (axes.shape[axis] == 1)
            continue;
        if (last >= 0 && FY_MUL_FITS(runs->strides[last], runs->shape[last], &next) &&
            next == axes.strides[axis])
            runs->shape[last] *= axes.shape[axis];
        else
            fy_layout_push(runs, axes.shape[axis], axes.strides[axis]);
    }
}

/* A view exists if the new axes, fastest first, cut up the runs without straddling two. */
static bool cut_runs(const fy_layout *runs, unsigned order, const fy_layout *layout,
                     int64_t *strides)
{
    int run = 0;
    int64_t left = runs->shape[0], stride = runs->strides[0];
    for (int rank = 0; rank < layout->ndim; rank++) {
        int axis = fy_inner_axis(layout->ndim, order, rank);
        int64_t length = layout->shape[axis];
        /* As in NumPy, an axis of length 1 between two runs goes with the one on its right. */
        if (left == 1 && (length != 1 || order == FERRY_ORDER_F) && ++run < runs->ndim) {
            left = runs->shape[run];
            stride = runs->strides[run];
        }
        if (left % length != 0)
            return false;
        strides[axis] = stride;
        left /= length;
        /* Only past the end of a run can this overflow, where axes of length 1 alone take it. */
        if (!FY_MUL_FITS(stride, length, &stride) || stride == INT64_MIN)
            stride = 0;
    }
    return true;
}

bool fy_layout_restride(fy_axes axes, size_t itemsize, unsigned order, fy_layout *layout)
{
    if (fy_is_contiguous(axes, itemsize, order))
        return true;
    fy_layout runs;
    int64_t strides[FERRY_MAX_NDIM];
    find_runs(axes, order, &runs);
    if (runs.ndim == 0 || !cut_runs(&runs, order, layout, strides))
        return false;
    memcpy(layout->strides, strides, (size_t)layout->ndim * sizeof *strides);
    return true;
}

ferry_status fy_layout_reinterpret(fy_axes axes, size_t itemsize, size_t new_itemsize,
                                   fy_layout *out)
{
    fy_layout_set(out, axes);
    if (new_itemsize == itemsize)
        return FERRY_OK;
    int last = axes.ndim - 1;
    if (last < 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "a 0-d array cannot change from %zu to %zu bytes an item",
                       itemsize, new_itemsize);
    if (axes.shape[last] != 1 && axes.strides[last] != (int64_t)itemsize &&
        !fy_axes_are_empty(axes))
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "to change the item size from %zu to %zu the last axis must be contiguous, "
                       "but the strides are %s",
                       itemsize, new_itemsize, FY_STRIDES_OF(axes));
    int64_t bytes = axes.shape[last] * (int64_t)itemsize;
    if (bytes % (int64_t)new_itemsize != 0)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "the %" PRId64 " bytes of the last axis do not divide into items of %zu",
                       bytes, new_itemsize);
    out->shape[last] = bytes / (int64_t)new_itemsize;
    out->strides[last] = (int64_t)new_itemsize;
    return fy_check_shape(out->ndim, out->shape, new_itemsize);
}
