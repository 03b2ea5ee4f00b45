/*
 * What the host tells the reduction kernels. Both C and CUDA include this.
 *
 * A thread has a few lanes, each with a partial result of its own. They lie along one axis, kept or
 * reduced, which is thereby cut into groups of one element for each lane. Its position on the kept
 * axes is the thread's column. The threads of a block that share a column are its members: they
 * take turns along the reduced axes, and then merge what they have.
 */
#ifndef FY_REDUCE_PARAMETERS_H
#define FY_REDUCE_PARAMETERS_H

#include "layout/reduce/recipe.h"

#define FY_LANES(size) ((size) == 1 ? 8 : 16 / (size))

enum {
    FY_REDUCE_THREADS = 256,
    FY_REDUCE_BATCH = 4, /* vectors that a thread loads before it uses one */
    FY_MERGE_BATCH = 4,  /* the same for partial results */
    FY_REDUCE_LOOPS = 32
};

/* How a thread loads a group. */
typedef enum fy_loading {
    FY_LOAD_VECTORS, /* its elements are neighbours, and it is aligned */
    FY_LOAD_RAGGED,  /* the same, between the ends of the one reduced row, which is dense */
    FY_LOAD_ITEMS, /* lane by lane, from far apart, so that neighbouring threads read neighbours */
    FY_LOAD_BYTES  /* elements are unaligned; there is only one lane */
} fy_loading;

/* One loop around those before it. Its carries are what a turn adds beyond running them on. */
typedef struct fy_reduce_loop {
    int64_t stride_carry;
    uint32_t step_carry;
    uint32_t multiplier; /* n / inner extent is (n + (n * multiplier >> 32)) >> shift */
} fy_reduce_loop;

/* A fy_reduce_axes, in groups if it has the lanes. Its numbers wrap at 32 bits. */
typedef struct fy_reduce_nest {
    int64_t stride;        /* of the innermost loop */
    uint32_t extent, step; /* the same */
    uint32_t turns, first;
    int32_t begin, end; /* the other loops, in the kernel's list */
} fy_reduce_nest;

/* How a block's threads divide into columns and members. Either takes the low bits of a thread's
 * number, and the other takes the rest. */
typedef struct fy_block_shape {
    uint32_t members, member_shift;
    uint32_t column_mask, column_shift;
    uint32_t columns; /* that are in use */
} fy_block_shape;

/* Where results go. With several slices, word w of the partial result of slice s for result r is at
 * partials[(w * slices + s) * count + r], and a second kernel merges them. */
typedef struct fy_reduce_output {
    uint64_t results, partials;
    uint32_t count, slices;
} fy_reduce_output;

/* One launch, with tiles of columns along x and slices along y. It has at most 2^30 results, and as
 * many elements in each. */
typedef struct fy_reduce_parameters {
    fy_recipe recipe;
    fy_reduce_output output;
    fy_block_shape block;
    uint64_t src;
    fy_reduce_nest kept, reduced;
    uint32_t elements;   /* of each result */
    int64_t least_index; /* of them, from which the reduced nest counts */
    uint32_t first_slice, slice_turns;
    fy_loading loading;
    bool lanes_are_kept;
    int32_t lanes;        /* that every group has */
    uint32_t long_groups; /* the first so many of a row have one more */
    uint32_t lane_step;   /* from one lane to the next */
    int64_t lane_stride;
    fy_reduce_loop loops[FY_REDUCE_LOOPS];
    uint8_t shifts[FY_REDUCE_LOOPS];
} fy_reduce_parameters;

typedef struct fy_merge_parameters {
    fy_recipe recipe;
    fy_reduce_output output;
    fy_block_shape block;
} fy_merge_parameters;

#endif
