/* An instruction that uses memory, while it is checked. */
#ifndef FY_PTX_CHECK_ACCESSES_H
#define FY_PTX_CHECK_ACCESSES_H

#include "ptx/check/runs.h"

typedef struct fy_ptx_checked {
    fy_ptx_warp *warp;
    const fy_ptx_form *form;
    const fy_ptx_site_facts *facts;
    const fy_ptx_operand *operands;
    const fy_ptx_operand *address;
    unsigned element_size;
    fy_ptx_use use;
    uint32_t discarding; /* the lanes of a load that will throw its value away */
    fy_ptx_lanes_left left;
    fy_ptx_run_of_lanes run;
} fy_ptx_checked;

/* Of a lane's bytes in the run's area, and in its marks. */
static inline uint64_t fy_ptx_offset_of(const fy_ptx_checked *self, unsigned lane)
{
    return self->left.addresses[lane] - self->run.area.region.base;
}

static inline size_t fy_ptx_mark_of(const fy_ptx_checked *self, unsigned lane)
{
    return fy_ptx_offset_of(self, lane) + lane * self->run.area.lane_stride;
}

/* What the run's lanes read and write, in shadows and marks (contents.c). */

/* The `size` bytes that lie `at` bytes into a lane's access. */
fy_ptx_value fy_ptx_read_value(const fy_ptx_checked *self, unsigned lane, unsigned at,
                               unsigned size);

void fy_ptx_load_values(const fy_ptx_checked *self);
void fy_ptx_store_values(const fy_ptx_checked *self);
void fy_ptx_update_values(const fy_ptx_checked *self);

#endif
