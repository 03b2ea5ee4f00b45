/* Cuts a plan into boxes, and writes the loops with which a kernel finds its way in them. */
#ifndef FY_BOX_H
#define FY_BOX_H

#include "backend/cuda/kernels/kernels.h"

enum {
    FY_BOX_MAX_RANK = FY_PLAN_MAX_RANK + 1 /* the run is an axis too */
};

typedef struct fy_box_axis {
    int64_t extent, dst_stride, src_stride;
    int64_t side; /* the box's extent */
    int64_t seam; /* how much of that the next box has too */
} fy_box_axis;

typedef struct fy_box {
    uint64_t dst, src;          /* of the first unit */
    int64_t dst_unit, src_unit; /* bytes; they differ only in a cast */
    int rank;
    fy_box_axis axes[FY_BOX_MAX_RANK]; /* by rising dst_stride */
    int by_dst[FY_BOX_MAX_RANK];       /* indices of the axes */
    int by_src[FY_BOX_MAX_RANK];       /* the same by rising source stride, broadcast ones last */
} fy_box;

/* A kernel's list of loops, while it is written. */
typedef struct fy_loop_list {
    fy_loop *loops;
    uint16_t count;
} fy_loop_list;

fy_divisor fy_divisor_of(int64_t value);

/* The greatest power of two, up to `limit`, that divides `bits`. */
static inline int64_t fy_alignment_of(uint64_t bits, int64_t limit)
{
    bits |= (uint64_t)limit;
    return (int64_t)(bits & -bits);
}

/* The widest access that is aligned in every run, on both sides. */
int64_t fy_widest_unit(uint64_t dst, uint64_t src, const fy_plan *plan);

/* The plan in units, with a box of one. Each of its runs takes the units that cover `run` bytes. */
void fy_box_start(fy_box *box, uint64_t dst, uint64_t src, const fy_plan *plan, int64_t unit,
                  int64_t run);

/* Shapes the box to hold at most `volume` units, in rows that are long on both sides: about
 * `favor` times as many units in the destination as in the source. */
void fy_box_shape(fy_box *box, int64_t volume, int64_t favor);

/* The longest side, up to `limit`, that covers `extent` with little overlap. Where it costs little,
 * that many strides are whole cache sectors. */
int64_t fy_even_side(int64_t extent, int64_t limit, uint64_t stride);

/* The first axis in `order` that has more than one box, or -1. */
int fy_first_cut(const fy_box *box, const int *order);

fy_nest fy_nest_open(const fy_loop_list *list);

/* Adds an outer loop, which covers `extent` in pieces of `step`, to the list's last nest. */
void fy_nest_add(fy_nest *nest, fy_loop_list *list, int64_t extent, int64_t step, int64_t to_stride,
                 int64_t from_stride);

/* The nest that visits every box, with the destination's first cut innermost. False if there
 * are too many. */
bool fy_nest_boxes(const fy_box *box, fy_loop_list *list, fy_nest *out);

#endif
