/* Copy plans: two layouts of one shape, reduced to the fewest and longest loops. Pure code. */
#ifndef FY_PLAN_H
#define FY_PLAN_H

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

#endif
