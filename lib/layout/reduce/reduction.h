/* The plan of a reduction: what it computes, and over which of the fewest and longest loops. */
#ifndef FY_REDUCTION_H
#define FY_REDUCTION_H

#include <ferry/reduce.h>

#include "layout/plan/plan.h"
#include "layout/reduce/recipe.h"
#include "layout/shape/shape.h"

typedef struct fy_reduce_axis {
    int64_t extent;
    int64_t stride; /* in the source, in bytes; never negative */
    int64_t step;   /* of the axes' number, of any sign */
} fy_reduce_axis;

/* A broadcast axis brings no new memory, so it counts as the outermost. */
static inline bool fy_reduce_axis_lies_inside(const fy_reduce_axis *a, const fy_reduce_axis *b)
{
    return (uint64_t)a->stride - 1 < (uint64_t)b->stride - 1;
}

/*
 * Either the kept axes or the reduced ones. They rise by stride, with strides of 0 last, and none
 * can be merged with its neighbour. There is always one; an extent is 1 only if it stands alone.
 *
 * Each position has a number, which is `first` plus the sum of index * step. Along the kept axes
 * that is the place of its result. Along the reduced ones it is the index that argmax would give,
 * or 0 if the recipe has no use for one.
 */
typedef struct fy_reduce_axes {
    int64_t size; /* the product of the extents */
    int64_t first;
    int rank;
    fy_reduce_axis axes[FERRY_MAX_NDIM];
} fy_reduce_axes;

/* Plain data. Nothing is promised about the source's alignment;
 * the results are dense and aligned. */
typedef struct fy_reduction {
    fy_recipe recipe;
    int64_t offset; /* of the lowest element, in bytes from the first */
    fy_reduce_axes kept, reduced;
} fy_reduction;

/* recipe.c */

/* NumPy's dtype for the result. */
fy_scalar fy_result_type(ferry_reduction operation, fy_scalar type);

/* For `count` elements of `type` in each result. */
fy_recipe fy_recipe_for(ferry_reduction operation, fy_scalar type, int64_t count);

/* The result of no elements, for an operation that has one. */
fy_item fy_recipe_identity(const fy_recipe *recipe);

/* plan.c */

/* Plans the reduction of the axes whose bits are set in `reduced`. The source is not empty.
 * `results` gives the byte strides of the dense result, with an axis for each of the source's. */
void fy_reduction_plan(fy_reduction *self, const fy_recipe *recipe, fy_axes source,
                       uint64_t reduced, const int64_t *results);

fy_stretch fy_reduction_span(const fy_reduction *self);

/* Whether the innermost axis of all is a kept one. */
bool fy_reduction_keeps_innermost(const fy_reduction *self);

/* Where there are too few results to share out, each one's elements are cut into slices, whose
 * partial results go through scratch memory. These are the most slices worth having, at least 1,
 * and the bytes that they take: 0 for a single slice, and never more than FY_REDUCE_SCRATCH. */
enum {
    FY_REDUCE_SCRATCH = 8 << 20
};
int64_t fy_reduction_most_slices(const fy_reduction *self);
size_t fy_reduction_scratch(const fy_reduction *self, int64_t slices);

/* host.c */

/* Runs a plan on the host, with the transfer workers if it is large. It cannot fail. The bits of
 * the results do not depend on the number of threads. `scratch` has room for fy_loop_slices(). */
void fy_loop_reduce(void *dst, const void *src, void *scratch, const fy_reduction *plan);
int64_t fy_loop_slices(const fy_reduction *plan);

#endif
