/* What copies, fills and the like tell the deep checks about the memory that they use. */
#ifndef FY_CPU_USES_H
#define FY_CPU_USES_H

#include "backend/cpu/cpu.h"

/* For each index of the axes, `run` bytes at `address` plus the sum of index * stride. */
typedef struct fy_cpu_operand {
    fy_address address;
    int64_t run;
    int rank;
    struct fy_cpu_axis {
        int64_t extent, stride;
    } axes[2 * FY_PLAN_MAX_RANK];
} fy_cpu_operand;

fy_cpu_operand fy_cpu_destination(const void *dst, const fy_plan *plan);

/* `run` is the plan's, or in a cast the size of a source element. */
fy_cpu_operand fy_cpu_source(const void *src, const fy_plan *plan, int64_t run);

/* Enters both in the history, and marks the destination as written. `what` is such as "a copy", and
 * `src` may be NULL. A race with another stream is a CudaAPIError. */
FERRY_CHECKED ferry_status fy_cpu_note_uses(const fy_cpu_task *task, const char *what,
                                            const fy_cpu_operand *dst, const fy_cpu_operand *src);

/* After that, for a copy: what was never written in the source has not been in the destination. */
void fy_cpu_copy_marks(const void *dst, const void *src, const fy_plan *plan);

#endif
