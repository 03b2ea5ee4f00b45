/* Copies and fills on the host. */
#include "layout/loops/copy.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/workers.h"
#include "layout/loops/gather.h"
#include "layout/loops/vector.h"

enum {
    SHORT_RUN = 64,      /* moved inline, because a call would cost more */
    UNCACHED_RUN = 1024, /* long enough to bypass the cache */
    WHOLE_RUN = 1 << 20, /* long enough to be worth counting the threads for */
    GATHER_BYTES = 1024, /* collected at a time */
    FILL_BLOCK = 4096
};

/* Two moves of `width` bytes, which may overlap, cover any run of up to twice that. */
FY_SPECIALISED void move_row(char *dst, const char *src, fy_axis axis, size_t width, int64_t tail)
{
#pragma GCC unroll 8
    for (int64_t i = 0; i < axis.extent; i++) {
        memcpy(dst + i * axis.dst_stride, src + i * axis.src_stride, width);
        if (tail > 0)
            memcpy(dst + i * axis.dst_stride + tail, src + i * axis.src_stride + tail, width);
    }
}

/* A side that is dense gets a loop of its own, in which its offsets are constants. */
FY_SPECIALISED void move_short_runs(const fy_tile *tile, size_t width, bool exact)
{
    const fy_axis rows = tile->rows, axis = tile->columns;
    const int64_t dense = (int64_t)width, tail = tile->run - dense;
    for (int64_t row = 0; row < rows.extent; row++) {
        char *dst = tile->dst + row * rows.dst_stride;
        const char *src = tile->src + row * rows.src_stride;
        if (!exact)
            move_row(dst, src, axis, width, tail);
        else if (axis.dst_stride == dense && axis.src_stride == -dense)
            move_row(dst, src, (fy_axis){axis.extent, dense, -dense}, width, 0);
        else if (axis.dst_stride == dense)
            move_row(dst, src, (fy_axis){axis.extent, dense, axis.src_stride}, width, 0);
        else if (axis.src_stride == dense)
            move_row(dst, src, (fy_axis){axis.extent, axis.dst_stride, dense}, width, 0);
        else
            move_row(dst, src, axis, width, 0);
    }
}

static void copy_short_runs(const fy_tile *given)
{
    const fy_tile tile = fy_tile_lengthwise(given);
    if (tile.run == 1)
        move_short_runs(&tile, 1, true);
    else if (tile.run == 2)
        move_short_runs(&tile, 2, true);
    else if (tile.run == 4)
        move_short_runs(&tile, 4, true);
    else if (tile.run == 8)
        move_short_runs(&tile, 8, true);
    else if (tile.run == 16)
        move_short_runs(&tile, 16, true);
    else if (tile.run < 4)
        move_short_runs(&tile, 2, false);
    else if (tile.run < 8)
        move_short_runs(&tile, 4, false);
    else if (tile.run < 16)
        move_short_runs(&tile, 8, false);
    else if (tile.run <= 32)
        move_short_runs(&tile, 16, false);
    else
        move_short_runs(&tile, 32, false);
}

static void copy_long_runs(const fy_tile *tile, fy_caching caching)
{
    const size_t size = (size_t)tile->run;
    const bool uncached = caching != FY_THROUGH_CACHE && size >= UNCACHED_RUN;
    for (int64_t row = 0; row < tile->rows.extent; row++)
        for (int64_t i = 0; i < tile->columns.extent; i++)
            if (!uncached)
                memcpy(fy_tile_dst(tile, row, i), fy_tile_src(tile, row, i), size);
            else if (caching == FY_INTO_SHARED_CACHE)
                fy_share_bytes(fy_tile_dst(tile, row, i), fy_tile_src(tile, row, i), size);
            else
                fy_copy_uncached(fy_tile_dst(tile, row, i), fy_tile_src(tile, row, i), size,
                                 caching == FY_BYPASS_AND_DEMOTE);
}

/* The rows from `row` up to `row_stop`, from `column` to their end. */
static void copy_margin(const fy_tile *tile, int64_t row, int64_t row_stop, int64_t column)
{
    if (row == row_stop || column == tile->columns.extent)
        return;
    fy_tile margin = *tile;
    margin.dst = fy_tile_dst(tile, row, column);
    margin.src = fy_tile_src(tile, row, column);
    margin.rows.extent = row_stop - row;
    margin.columns.extent -= column;
    copy_short_runs(&margin);
}

FY_SPECIALISED void splat(char *dst, size_t size, const char *pattern, size_t pattern_size)
{
    char vector[16];
#pragma GCC unroll 8
    for (size_t i = 0; i < sizeof vector; i += pattern_size)
        memcpy(vector + i, pattern, pattern_size);
#pragma GCC unroll 8
    for (size_t i = 0; i < size - sizeof vector; i += sizeof vector)
        memcpy(dst + i, vector, sizeof vector);
    memcpy(dst + size - sizeof vector, vector, sizeof vector);
}

/* Doubles what is there until that is a block long, and then repeats the block. */
static void repeat_by_doubling(char *dst, size_t size, const char *pattern, size_t pattern_size)
{
    memcpy(dst, pattern, pattern_size);
    for (size_t done = pattern_size, block = done; done < size;) {
        size_t length = FY_MIN(block, size - done);
        memcpy(dst + done, dst, length);
        done += length;
        if (block < FILL_BLOCK)
            block = done;
    }
}

static void repeat(char *dst, size_t size, const char *pattern, size_t pattern_size)
{
    if (pattern_size == 1)
        memset(dst, *pattern, size);
    else if (size < 16 || 16 % pattern_size != 0)
        repeat_by_doubling(dst, size, pattern, pattern_size);
    else if (pattern_size == 2)
        splat(dst, size, pattern, 2);
    else if (pattern_size == 4)
        splat(dst, size, pattern, 4);
    else if (pattern_size == 8)
        splat(dst, size, pattern, 8);
    else
        splat(dst, size, pattern, 16);
}

static bool repeats_along_rows(const fy_tile *tile)
{
    return tile->columns.src_stride == 0 && tile->columns.dst_stride == tile->run &&
           tile->columns.extent >= 64;
}

/* A reversal is left out: it has no gaps, and its plain loop is quicker. */
static bool gathers_along_rows(const fy_tile *tile)
{
    return !tile->crossed && tile->columns.dst_stride == tile->run &&
           tile->columns.src_stride != -tile->run &&
           tile->columns.extent * tile->run >= UNCACHED_RUN;
}

/* Collects short runs in a buffer that stays in the cache, and writes whole lines from there. */
static void gather_row(const fy_tile *tile, int64_t row)
{
    _Alignas(FY_CACHE_LINE) char buffer[FY_CACHE_LINE * SHORT_RUN];
    const int64_t extent = tile->columns.extent, stride = llabs(tile->columns.src_stride);
    const int64_t per_line = FY_MAX(1, FY_CACHE_LINE / FY_MAX(stride, 1));
    const int64_t step = FY_CACHE_LINE * FY_MAX(1, GATHER_BYTES / FY_CACHE_LINE / tile->run);
    fy_tile part = {.dst = buffer, .run = tile->run, .rows = {1, 0, 0}, .columns = tile->columns};
    for (int64_t done = 0; done < extent; done += step) {
        for (int64_t i = done + step; i < FY_MIN(done + 2 * step, extent); i += per_line)
            __builtin_prefetch(fy_tile_src(tile, row, i), 0, 2);
        part.src = fy_tile_src(tile, row, done);
        part.columns.extent = FY_MIN(step, extent - done);
        copy_short_runs(&part);
        fy_copy_uncached(fy_tile_dst(tile, row, done), buffer,
                         (size_t)(part.columns.extent * tile->run), false);
    }
}

void fy_copy_tile(const fy_tile *tile, fy_caching caching)
{
    const bool bypass_cache = caching != FY_THROUGH_CACHE;
    if (tile->run > SHORT_RUN) {
        copy_long_runs(tile, caching);
    } else if (fy_can_transpose(tile)) {
        int64_t rows, columns;
        fy_transpose_tile(tile, bypass_cache, &rows, &columns);
        copy_margin(tile, 0, rows, columns);
        copy_margin(tile, rows, tile->rows.extent, 0);
    } else if (fy_can_gather(tile)) {
        fy_gather_tile(tile, bypass_cache && tile->columns.extent * tile->run >= UNCACHED_RUN);
    } else if (repeats_along_rows(tile)) {
        for (int64_t row = 0; row < tile->rows.extent; row++)
            repeat(fy_tile_dst(tile, row, 0), (size_t)(tile->columns.extent * tile->run),
                   fy_tile_src(tile, row, 0), (size_t)tile->run);
    } else if (bypass_cache && gathers_along_rows(tile)) {
        for (int64_t row = 0; row < tile->rows.extent; row++)
            gather_row(tile, row);
    } else {
        copy_short_runs(tile);
    }
    if (bypass_cache)
        fy_uncached_fence();
}

static void copy_tile(const fy_tile *tile, const void *caching)
{
    fy_copy_tile(tile, *(const fy_caching *)caching);
}

static void copy_large_tile(const fy_tile *tile, const void *unused)
{
    (void)unused;
    bool bypasses = fy_bypasses_cache_quickly() || tile->run > SHORT_RUN || fy_can_transpose(tile);
    fy_copy_tile(tile, bypasses ? FY_BYPASS_CACHE : FY_THROUGH_CACHE);
}

void fy_loop_copy(void *dst, const void *src, const fy_plan *plan)
{
    const fy_caching caching = FY_THROUGH_CACHE;
    fy_visitor visitor = {.visit = copy_tile, .argument = &caching, .grain = FY_CACHE_LINE};
    /* With no thread to share them with, long runs are not cut. Given the whole of a very long one,
     * memcpy() bypasses the cache best itself. */
    visitor.alone = plan->run >= WHOLE_RUN && fy_workers_available() == 1;
    if (fy_plan_bytes(plan) > FY_CACHED_BYTES && !(visitor.alone && plan->run > FY_CACHED_BYTES))
        visitor.visit = copy_large_tile;
    fy_visit_tiles(dst, src, plan, &visitor);
}

void fy_loop_copy_together(void *dst, const void *src, const fy_plan *plan, fy_caching caching,
                           fy_progress *progress)
{
    const fy_visitor visitor = {
        .visit = copy_tile, .argument = &caching, .grain = FY_CACHE_LINE, .progress = progress};
    fy_visit_tiles(dst, src, plan, &visitor);
}

void fy_loop_copy_piece(void *dst, const void *src, const fy_plan *plan, fy_caching caching)
{
    const fy_visitor visitor = {
        .visit = copy_tile, .argument = &caching, .grain = FY_CACHE_LINE, .alone = true};
    fy_visit_tiles(dst, src, plan, &visitor);
}

typedef struct filling {
    const char *pattern;
    size_t size;
} filling;

static void fill_tile(const fy_tile *tile, const void *argument)
{
    const filling *self = argument;
    if (tile->run <= SHORT_RUN) {
        char run[SHORT_RUN];
        repeat(run, (size_t)tile->run, self->pattern, self->size);
        fy_tile copy = *tile;
        copy.src = run;
        copy_short_runs(&copy);
        return;
    }
    for (int64_t row = 0; row < tile->rows.extent; row++)
        for (int64_t i = 0; i < tile->columns.extent; i++)
            repeat(fy_tile_dst(tile, row, i), (size_t)tile->run, self->pattern, self->size);
}

void fy_loop_fill(void *dst, const void *pattern, size_t pattern_size, const fy_plan *plan)
{
    filling self = {pattern, pattern_size};
    /* The walk moves its source along a run that it cuts, so it gets one that is long enough. */
    fy_visit_tiles(
        dst, (char *)dst + plan->dst_offset, plan,
        &(fy_visitor){.visit = fill_tile, .argument = &self, .grain = (int64_t)pattern_size});
}
