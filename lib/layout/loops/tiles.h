/* Cuts a plan into tiles that suit the cache, and visits them on one thread or several. */
#ifndef FY_TILES_H
#define FY_TILES_H

#include "layout/loops/loops.h"

enum {
    FY_CACHE_LINE = 64,
    FY_CACHED_BYTES = 32 << 20, /* a larger destination would only flush the cache */
    FY_CROSSED_TILE_BYTES = 32768
};

/* Rows of columns of runs. Either extent may be 1. The destination is densest along `columns`. */
typedef struct fy_tile {
    char *dst;
    const char *src;
    int64_t run;
    fy_axis rows, columns;
    bool crossed; /* the source is densest along `rows`; at most FY_CROSSED_TILE_BYTES */
} fy_tile;

typedef struct fy_visitor {
    void (*visit)(const fy_tile *tile, const void *argument);
    const void *argument;
    int64_t grain;         /* a run may be cut at multiples of this */
    bool alone;            /* leave the workers out */
    int64_t src_item;      /* in a cast, its size */
    fy_progress *progress; /* shared by threads that all make this call; otherwise NULL */
} fy_visitor;

void fy_visit_tiles(void *dst, const void *src, const fy_plan *plan, const fy_visitor *visitor);

static inline char *fy_tile_dst(const fy_tile *tile, int64_t row, int64_t column)
{
    return tile->dst + row * tile->rows.dst_stride + column * tile->columns.dst_stride;
}

static inline const char *fy_tile_src(const fy_tile *tile, int64_t row, int64_t column)
{
    return tile->src + row * tile->rows.src_stride + column * tile->columns.src_stride;
}

/* Makes the longer axis the inner one where the columns are too few to be worth a loop. */
static inline fy_tile fy_tile_lengthwise(const fy_tile *tile)
{
    fy_tile turned = *tile;
    if (tile->columns.extent < 8 && tile->rows.extent > tile->columns.extent) {
        turned.rows = tile->columns;
        turned.columns = tile->rows;
    }
    return turned;
}

#endif
