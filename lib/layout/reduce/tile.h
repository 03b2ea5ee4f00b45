/* One thread's piece of a reduction on the host: a slice of the elements of some results. */
#ifndef FY_REDUCE_TILE_H
#define FY_REDUCE_TILE_H

#include "layout/reduce/walk.h"

typedef struct fy_reduce_tile {
    const char *src; /* the lowest element of the first result */
    int64_t width;
    int64_t start, stop; /* positions of `along` */
    /* Where the first result goes; or if that is NULL, the words of its partial result. The others
     * follow by the columns' step. */
    char *result;
    uint64_t *words;
} fy_reduce_tile;

void fy_reduce_tile_run(const fy_reduce_walk *walk, const fy_reduce_tile *tile);

#endif
