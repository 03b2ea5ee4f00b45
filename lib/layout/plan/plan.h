/* Copy plans: two layouts of one shape, reduced to the fewest and longest loops. Pure code. */
#ifndef FY_PLAN_H
#define FY_PLAN_H

#include <stdbool.h>
#include <stdint.h>

enum {
    FY_PLAN_MAX_RANK = 33 /* an array's axes, and one more for an item cut into pieces */
};

typedef struct fy_axis {
    int64_t extent;     /* at least 2 */
    int64_t dst_stride; /* bytes, positive */
    int64_t src_stride; /* bytes, of any sign or zero */
} fy_axis;

/*
 * For each index of the axes, `run` bytes go from src + src_offset + the sum of index * src_stride
 * to the like place in dst. The axes are sorted by falling dst_stride, and none can be merged with
 * its neighbour. Nothing is promised about alignment. A plan is never empty; rank 0 is a single
 * run.
 *
 * In a copy, `run` is all that is dense on both sides. In a fill it is a whole number of patterns
 * and the source's strides are 0. In a cast it is one destination element.
 */
typedef struct fy_plan {
    int64_t dst_offset, src_offset;
    int64_t run;
    int rank;
    fy_axis axes[FY_PLAN_MAX_RANK];
} fy_plan;

/* What a plan is for, which decides whether neighbouring items join into one run. */
typedef enum fy_purpose {
    FY_TO_COPY,
    FY_TO_FILL,
    FY_TO_CAST
} fy_purpose;

/* The bytes from `start` up to `stop`, counted from an operand's first element. */
typedef struct fy_stretch {
    int64_t start, stop;
} fy_stretch;

/* False if the shape is empty. `src_strides` is NULL for a fill; `item_size` is the destination's.
 * An axis along which the destination is broadcast is dropped. */
bool fy_plan_make(fy_plan *plan, fy_purpose purpose, int ndim, const int64_t *shape,
                  const int64_t *dst_strides, const int64_t *src_strides, int64_t item_size);

/* Makes a plan of one whose axes are in any order, of any sign, and of any extent but 0. */
void fy_plan_reduce(fy_plan *plan, fy_purpose purpose);

/* False where the destination's axes interleave, so that it may hold a byte twice. */
bool fy_plan_is_nested(const fy_plan *plan);

/* The bytes that the plan writes. */
int64_t fy_plan_bytes(const fy_plan *plan);

fy_stretch fy_plan_dst_span(const fy_plan *plan);

/* `src_run` is the plan's run, or in a cast the size of a source element. */
fy_stretch fy_plan_src_span(const fy_plan *plan, int64_t src_run);

/* Whether a byte may be both read and written, when the source's first element lies `distance`
 * bytes after the destination's. Exact, except that a search which grows long answers yes. */
bool fy_plan_overlaps(const fy_plan *plan, int64_t src_run, int64_t distance);

/* Starts a plan with no axes. An initialiser would clear them all, which small copies notice. */
static inline void fy_plan_start(fy_plan *plan, int64_t run)
{
    plan->dst_offset = plan->src_offset = 0;
    plan->run = run;
    plan->rank = 0;
}

#endif
