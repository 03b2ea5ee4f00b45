/* The layouts of the views that keep every element. The lists of axes and lengths are unchecked. */
#ifndef FY_REARRANGE_H
#define FY_REARRANGE_H

#include "layout/shape/shape.h"

/* A bit for each of the axes that are named, or all bits if none is. */
FERRY_CHECKED ferry_status fy_axis_set(int ndim, int count, const int *named, uint64_t *out);

FERRY_CHECKED ferry_status fy_layout_transpose(fy_axes axes, int count, const int *order,
                                               fy_layout *out);

FERRY_CHECKED ferry_status fy_layout_squeeze(fy_axes axes, int count, const int *named,
                                             fy_layout *out);

/* Drops every axis of length 1. */
void fy_layout_squeeze_all(fy_axes axes, fy_layout *out);

/* Stretches `axes` to a checked shape. False if it does not broadcast. */
bool fy_layout_broadcast(fy_axes axes, int ndim, const int64_t *shape, fy_layout *out);

/* The shape to which both broadcast, with strides of 0. */
FERRY_CHECKED ferry_status fy_layout_common(fy_axes a, fy_axes b, fy_layout *out);

/* The dense layout that a reshape asks for, with its -1 worked out. `order` is C or F. */
FERRY_CHECKED ferry_status fy_layout_reshaped(fy_axes axes, size_t itemsize, int ndim,
                                              const int64_t *shape, unsigned order, fy_layout *out);

/* Gives that layout the strides of a view of `axes`. False, and no change, if there are none. */
bool fy_layout_restride(fy_axes axes, size_t itemsize, unsigned order, fy_layout *layout);

/* The same bytes as items of another size. */
FERRY_CHECKED ferry_status fy_layout_reinterpret(fy_axes axes, size_t itemsize, size_t new_itemsize,
                                                 fy_layout *out);

#endif
