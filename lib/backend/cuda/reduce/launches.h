/* The launches that make up a reduction. Nothing here needs a driver. */
#ifndef FY_REDUCE_LAUNCHES_H
#define FY_REDUCE_LAUNCHES_H

#include "backend/backend.h"
#include "backend/cuda/reduce/arrange.h"

/* A kernel for each form, by its number, and then the one that merges slices. */
enum {
    FY_MERGE_KERNEL = FY_FORM_COUNT,
    FY_REDUCE_KERNELS
};

extern const char *const fy_reduce_names[FY_REDUCE_KERNELS];

/* Blocks have FY_REDUCE_THREADS. The kernel's only argument is at `&parameters`. */
typedef struct fy_reduce_launch {
    int kernel;
    unsigned grid_x, grid_y;
    union {
        fy_reduce_parameters reduce;
        fy_merge_parameters merge;
    } parameters;
} fy_reduce_launch;

typedef struct fy_reduce_launcher {
    ferry_status (*launch)(void *state, fy_reduce_launch *launch);
    void *state;
    /* The rest is for tests to vary. */
    fy_arrangement (*arrange)(const fy_reduction *plan, uint64_t src);
    int64_t most; /* results in a launch, and elements of each */
} fy_reduce_launcher;

/* Kernels count in 32 bits, with room to step past the end. */
enum {
    FY_MOST_IN_A_LAUNCH = 1 << 30
};

/* Hands over each launch in turn. ValueError, before any, if the job needs more launches for each
 * result than it has slices: that takes more than 2^43 elements. */
FERRY_CHECKED ferry_status fy_reduce_launches(const fy_reduce_job *job,
                                              const fy_reduce_launcher *launcher);

#endif
