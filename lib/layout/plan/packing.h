/*
 * A copy made in two halves: the source is gathered into dense "packed bytes", and those are
 * scattered into the destination, any stretch of them at a time.
 *
 * The packed bytes have the order and the type of one operand, the "near" one, which is thus read
 * or written in rising order by plain copies. The half that touches the other, "far" operand does
 * any permuting and casting. If the near operand is a broadcast source, each element is packed
 * once.
 */
#ifndef FY_PACKING_H
#define FY_PACKING_H

#include "layout/plan/plan.h"

typedef enum fy_end {
    FY_NEAR,
    FY_FAR
} fy_end;

typedef struct fy_packing {
    int64_t size; /* of the packed bytes */
    bool near_is_src;
    fy_purpose purpose;
    int64_t dst_item; /* in a cast */
    fy_plan order;    /* with the near operand in the destination's place */
    int repeat_count;
    fy_axis repeats[FY_PLAN_MAX_RANK]; /* the axes that the packed bytes leave out */
} fy_packing;

/* `src_run` is as in fy_plan_src_span(). */
void fy_packing_make(fy_packing *self, const fy_plan *plan, fy_purpose purpose, int64_t src_run,
                     bool near_is_src);

/*
 * Plans the move between one operand and the packed bytes from `start`, which are at offset 0.
 * Returns how many it covers: the most, up to `stop`, that one plan can. In a cast both bounds lie
 * between elements.
 */
int64_t fy_packing_plan(const fy_packing *self, fy_end end, int64_t start, int64_t stop,
                        fy_plan *out);

/* Whether an operand is laid out just as the packed bytes are, and if so at which offset. */
bool fy_packing_is_dense(const fy_packing *self, fy_end end, int64_t *offset);

/* A length of over half of `limit`, and at most all, whose multiples cut the packed bytes between
 * whole rows where rows are shorter than that. `limit` is at least an element. */
int64_t fy_packing_stretch(const fy_packing *self, int64_t limit);

#endif
