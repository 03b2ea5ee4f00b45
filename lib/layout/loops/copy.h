/* The copy of one tile, which casts use too. */
#ifndef FY_COPY_H
#define FY_COPY_H

#include "layout/loops/loops.h"
#include "layout/loops/tiles.h"

void fy_copy_tile(const fy_tile *tile, fy_caching caching);

#endif
