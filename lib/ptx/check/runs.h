/* An access is checked in runs: neighbouring lanes whose bytes are in the same array, and in global
 * memory in the same page. */
#ifndef FY_PTX_RUNS_H
#define FY_PTX_RUNS_H

#include "ptx/check/watch.h"

/* The lanes of an access that have yet to be checked. */
typedef struct fy_ptx_lanes_left {
    fy_ptx_warp *warp;
    const fy_ptx_operand *operand;
    fy_ptx_access *access;
    uint32_t lanes;
    uint32_t strays;      /* that have been reported, and are to be left out */
    uint32_t home, homed; /* of the addresses, and the lanes that have it */
    uint64_t addresses[FY_PTX_LANES];
} fy_ptx_lanes_left;

typedef struct fy_ptx_run_of_lanes {
    uint32_t lanes;
    fy_ptx_space space; /* global, shared, local, or that of the kernel's parameters */
    fy_ptx_area area;
    uint64_t start;     /* the area's address in its space */
    fy_ptx_marks marks; /* from the area's start; none if all of it counts as written */
    fy_ptx_page *pages; /* those of the area in shared memory, or the one that is locked */
} fy_ptx_run_of_lanes;

/* Reads the addresses, and reports those that are undefined or have left their homes. The access
 * needs its space, size and direction. */
void fy_ptx_start_runs(fy_ptx_lanes_left *self, fy_ptx_warp *warp, const fy_ptx_operand *operand,
                       fy_ptx_access *access, uint32_t mask);

/* Ends the previous run, which is all zeros at first, and finds the next if the launch goes on. */
bool fy_ptx_next_run(fy_ptx_lanes_left *self, fy_ptx_run_of_lanes *run);

/* The page of a byte of the run's area, in global or shared memory, and the offset in that. */
static inline fy_ptx_page *fy_ptx_page_of(const fy_ptx_run_of_lanes *run, uint64_t offset,
                                          unsigned *in_page)
{
    if (run->space == FY_PTX_SHARED) {
        *in_page = offset % FY_PTX_PAGE_BYTES;
        return &run->pages[offset / FY_PTX_PAGE_BYTES];
    }
    *in_page = (run->area.region.base + offset) % FY_PTX_PAGE_BYTES;
    return run->pages;
}

#endif
