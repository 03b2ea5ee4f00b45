/* The loops of a cast, for each pair of types that has no 16-bit float in it. */
#ifndef FY_PAIRS_H
#define FY_PAIRS_H

#include "layout/dtype/scalar.h"
#include "layout/loops/tiles.h"

/* Signed and unsigned destinations share their loops, so `dst_type` says where floats saturate. */
typedef struct fy_pair_loops {
    void (*strided)(const fy_tile *tile, fy_scalar dst_type, bool prefetches);

    /* Needs fy_has_wide_vectors(), and fy_batch_items() at least. */
    void (*dense)(char *dst, const char *src, int64_t count, fy_scalar dst_type);
} fy_pair_loops;

const fy_pair_loops *fy_loops_for_pair(fy_scalar dst_type, fy_scalar src_type);

/* For any types, and slowly: one fy_convert() for each item along the axis. */
void fy_cast_plainly(char *dst, fy_scalar dst_type, const char *src, fy_scalar src_type,
                     fy_axis axis);

#endif
