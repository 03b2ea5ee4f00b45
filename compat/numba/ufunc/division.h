/* How a call whose operands need buffers is cut into chunks. */
#ifndef FY_UFUNC_DIVISION_H
#define FY_UFUNC_DIVISION_H

#include "compat/numba/ufunc/application.h"

/* A chunk has one index of each axis before `axis`, `length` of that, and all of the later ones. */
typedef struct fy_division {
    int axis;
    int64_t length, per_axis, count;
} fy_division;

/* The chunks' buffers take 1 / `shrinking` of the usual room. The first chunk is the largest. */
fy_division fy_division_make(const fy_application *self, int shrinking);

/* Narrows a copy of the whole's plan to that chunk. */
void fy_division_select(const fy_division *self, int64_t chunk, fy_joint_plan *plan);

#endif
