/* Shapes and strides: checking them, making them, and what follows from them. */
#ifndef FY_SHAPE_H
#define FY_SHAPE_H

#include <ferry/array.h>

#include "base/text.h"

/* Someone else's shape and strides. Unless a function checks them, they have been checked. */
typedef struct fy_axes {
    int ndim;
    const int64_t *shape, *strides;
} fy_axes;

/* Room for any shape and strides, and the distance in bytes from the first element
 * of the source. */
typedef struct fy_layout {
    int ndim;
    int64_t offset;
    int64_t shape[FERRY_MAX_NDIM], strides[FERRY_MAX_NDIM];
} fy_layout;

/* The bytes that the elements reach, from the first one: low <= 0 <= high.
 * Both 0 if it is empty. */
typedef struct fy_reach {
    int64_t low, high;
} fy_reach;

enum {
    FY_ORDER_MASK = FERRY_ORDER_F | FERRY_ORDER_A | FERRY_ORDER_K
};

static inline fy_axes fy_layout_axes(const fy_layout *self)
{
    return (fy_axes){self->ndim, self->shape, self->strides};
}

static inline void fy_layout_start(fy_layout *self)
{
    self->ndim = 0;
    self->offset = 0;
}

static inline void fy_layout_push(fy_layout *self, int64_t length, int64_t stride)
{
    self->shape[self->ndim] = length;
    self->strides[self->ndim++] = stride;
}

/* Starts a layout as a copy of `axes`. */
void fy_layout_set(fy_layout *self, fy_axes axes);

static inline int64_t fy_shape_size(int ndim, const int64_t *shape)
{
    int64_t size = 1;
    for (int i = 0; i < ndim; i++)
        size *= shape[i];
    return size;
}

static inline bool fy_axes_are_empty(fy_axes axes)
{
    return fy_shape_size(axes.ndim, axes.shape) == 0;
}

/* The axis that varies `rank`th fastest, in FERRY_ORDER_C or FERRY_ORDER_F. */
static inline int fy_inner_axis(int ndim, unsigned order, int rank)
{
    return order == FERRY_ORDER_F ? rank : ndim - 1 - rank;
}

static inline bool fy_is_contiguous(fy_axes axes, size_t itemsize, unsigned order)
{
    int64_t stride = (int64_t)itemsize;
    for (int rank = 0; rank < axes.ndim; rank++) {
        int axis = fy_inner_axis(axes.ndim, order, rank);
        if (axes.shape[axis] != 1 && axes.strides[axis] != stride)
            return fy_axes_are_empty(axes);
        stride *= axes.shape[axis];
    }
    return true;
}

static inline bool fy_shapes_equal(fy_axes a, fy_axes b)
{
    bool equal = a.ndim == b.ndim;
    for (int i = 0; equal && i < a.ndim; i++)
        equal = a.shape[i] == b.shape[i];
    return equal;
}

/* Refuses a bad count of axes or entries, or a NULL list of them. */
FERRY_CHECKED ferry_status fy_check_ndim(int ndim, const void *list, const char *name);

/* Refuses negative lengths, and those whose bytes overflow even if the zeros are left out. */
FERRY_CHECKED ferry_status fy_check_shape(int ndim, const int64_t *shape, size_t itemsize);

/* Checks a user's shape and strides. NULL strides are dense, in FERRY_ORDER_C or FERRY_ORDER_F. */
FERRY_CHECKED ferry_status fy_layout_checked(int ndim, const int64_t *shape, const int64_t *strides,
                                             size_t itemsize, unsigned order, fy_layout *out);

/* Gives a layout's shape dense strides, in FERRY_ORDER_C or FERRY_ORDER_F. */
void fy_layout_make_dense(fy_layout *self, size_t itemsize, unsigned order);

/* Turns FERRY_ORDER_A into C or F, and FERRY_ORDER_K too where `model` is contiguous. */
unsigned fy_resolve_order(fy_axes model, size_t itemsize, unsigned order);

/* The dense layout with the shape of `model`, in any order, for items of `new_itemsize` bytes. */
void fy_layout_like(fy_axes model, size_t itemsize, size_t new_itemsize, unsigned order,
                    fy_layout *out);

/* The same axes, with those of stride 0 cut to a length of 1. */
void fy_layout_core(fy_axes axes, fy_layout *out);

static inline fy_reach fy_axes_reach(fy_axes axes, size_t itemsize)
{
    fy_reach reach = {0, (int64_t)itemsize};
    for (int i = 0; i < axes.ndim; i++) {
        if (axes.shape[i] == 0)
            return (fy_reach){0, 0};
        int64_t step = axes.strides[i] * (axes.shape[i] - 1);
        *(step < 0 ? &reach.low : &reach.high) += step;
    }
    return reach;
}

/* For messages, as FY_TUPLE is. */
#define FY_SHAPE_OF(axes) FY_TUPLE((axes).ndim, (axes).shape)
#define FY_STRIDES_OF(axes) FY_TUPLE((axes).ndim, (axes).strides)

#endif
