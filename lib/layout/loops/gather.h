/* Copies of reversed rows and of every second to eighth item, by shuffling whole vectors. */
#ifndef FY_GATHER_H
#define FY_GATHER_H

#include "layout/loops/tiles.h"

/* Whether this processor can, and the tile's rows are long and dense in the destination. */
bool fy_can_gather(const fy_tile *tile);

/* It reads the gaps between the items of a source row too, but nothing beyond the row's ends. */
void fy_gather_tile(const fy_tile *tile, bool bypass_cache);

#endif
