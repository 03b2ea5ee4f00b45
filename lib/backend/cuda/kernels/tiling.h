/* Lays a box out in shared memory. */
#ifndef FY_TILING_H
#define FY_TILING_H

#include "backend/cuda/kernels/box.h"

/*
 * Describes a tile kernel for the box as it is shaped, to which it may add a seam, and gives the
 * shared memory that it needs. That is 0 if the rows on either side are too short for vectors to
 * pay.
 */
FERRY_CHECKED ferry_status fy_tile_box(fy_box *box, fy_tiling *tiling, int64_t *shared_bytes);

#endif
