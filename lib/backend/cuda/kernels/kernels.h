/* The library's own kernels, and the choice of one launch for a plan.
 * Nothing here needs a driver. */
#ifndef FY_KERNELS_H
#define FY_KERNELS_H

#include <ferry/core.h>

#include "backend/cuda/kernels/parameters.h"
#include "layout/dtype/scalar.h"
#include "layout/plan/plan.h"

/* A family has one kernel for each unit of 1, 2, 4, 8 and 16 bytes, in that order. */
enum {
    FY_STRIDED_UNITS = 5,
    FY_STRIDED_WALK = 0,
    FY_STRIDED_TILE = FY_STRIDED_WALK + FY_STRIDED_UNITS,
    FY_STRIDED_FILL = FY_STRIDED_TILE + FY_STRIDED_UNITS,
    FY_STRIDED_FILL_RAGGED = FY_STRIDED_FILL + FY_STRIDED_UNITS,
    FY_STRIDED_CAST_WALK,
    FY_STRIDED_CAST_TILE,
    FY_STRIDED_CAST_DENSE,
    FY_STRIDED_KERNELS
};

/* An uncompressed fat binary, with machine code and PTX. */
extern const unsigned char fy_strided_image[];

extern const char *const fy_strided_names[FY_STRIDED_KERNELS];

/* A one-dimensional launch. The kernel's only argument is at `&parameters`. */
typedef struct fy_strided_launch {
    int kernel; /* an index of fy_strided_names */
    unsigned grid, block;
    unsigned shared_bytes; /* dynamic; at most 48 KiB */
    union {
        fy_walk walk;
        fy_tiling tiling;
        fy_fill fill;
        fy_walked_cast walked_cast;
        fy_tiled_cast tiled_cast;
        fy_dense_cast dense_cast;
    } parameters;
} fy_strided_launch;

/*
 * These take the arguments of the back end's copy_strided, fill_strided and convert, and add the
 * plan's offsets themselves. A plan that needs 2^31 blocks, some 2^40 elements, is a ValueError.
 */
FERRY_CHECKED ferry_status fy_strided_copy(uint64_t dst, uint64_t src, const fy_plan *plan,
                                           int multiprocessors, fy_strided_launch *out);
FERRY_CHECKED ferry_status fy_strided_fill(uint64_t dst, const void *pattern, size_t pattern_size,
                                           const fy_plan *plan, fy_strided_launch *out);
FERRY_CHECKED ferry_status fy_strided_cast(uint64_t dst, fy_scalar dst_type, uint64_t src,
                                           fy_scalar src_type, const fy_plan *plan,
                                           int multiprocessors, fy_strided_launch *out);

#endif
