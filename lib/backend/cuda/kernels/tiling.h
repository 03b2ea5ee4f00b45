/* Lays a box out in shared memory. */
#ifndef FY_TILING_H
#define FY_TILING_H

#include "backend/cuda/kernels/box.h"

/* Describes a tile kernel for the box as it is shaped, to which it may add a seam. Returns the
 * shared memory that it needs, or 0 if the rows on either side are too short for vectors to pay. */
int64_t fy_tile_box(fy_box *box, fy_tiling *tiling);

#endif
