/* Casts on the host: the choice of loops for each tile. */
#include "layout/loops/loops.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"
#include "layout/loops/copy.h"
#include "layout/loops/gather.h"
#include "layout/loops/halves.h"
#include "layout/loops/pairs.h"
#include "layout/loops/vector.h"

enum {
    BUFFER_BYTES = 8192,
    UNCACHED_PART = 1024,   /* bytes that are cast, and then written past the cache, at a time */
    CORE_CACHE = 1 << 20,   /* bytes, roughly */
    TRANSPOSED_ROWS = 16,   /* enough for a square of any item size */
    SHORTEST_PACKED_ROW = 8 /* items */
};

typedef struct cast {
    fy_scalar dst_type, src_type;
    int64_t dst_size, src_size;
    const fy_pair_loops *loops; /* NULL if a type is a 16-bit float */
    int64_t batch;              /* the fewest items that the dense loops take */
    bool has_dense_loops, prefetches, bypasses_cache;
    bool waits_for_memory; /* it is too large for the cache, and its loops do not prefetch */
} cast;

static void cast_dense(char *dst, const char *src, int64_t count, const cast *self)
{
    if (count < self->batch)
        fy_cast_plainly(dst, self->dst_type, src, self->src_type,
                        (fy_axis){count, self->dst_size, self->src_size});
    else if (self->loops)
        self->loops->dense(dst, src, count, self->dst_type);
    else
        fy_cast_halves(dst, self->dst_type, src, self->src_type, count);
}

/* Casts the row a part at a time into a buffer, and writes whole lines from there. */
static void cast_past_cache(char *dst, const char *src, int64_t count, const cast *self)
{
    _Alignas(FY_CACHE_LINE) char buffer[2 * UNCACHED_PART];
    const int64_t part = UNCACHED_PART / self->dst_size;
    int64_t length = part - (int64_t)((uintptr_t)dst % FY_CACHE_LINE) / self->dst_size;
    for (int64_t done = 0; done < count; done += length, length = part) {
        if (count - done < length + part)
            length = count - done;
        cast_dense(buffer, src + done * self->src_size, length, self);
        fy_copy_uncached(dst + done * self->dst_size, buffer, (size_t)(length * self->dst_size),
                         false);
    }
}

/* For a tile whose rows are dense on both sides. */
static void cast_dense_rows(const fy_tile *tile, const cast *self, bool bypass_cache)
{
    fy_axis rows = tile->rows;
    int64_t count = tile->columns.extent;
    if (rows.dst_stride == count * self->dst_size && rows.src_stride == count * self->src_size) {
        count *= rows.extent;
        rows.extent = 1;
    }
    for (int64_t row = 0; row < rows.extent; row++) {
        if (bypass_cache && count * self->dst_size >= UNCACHED_PART)
            cast_past_cache(fy_tile_dst(tile, row, 0), fy_tile_src(tile, row, 0), count, self);
        else
            cast_dense(fy_tile_dst(tile, row, 0), fy_tile_src(tile, row, 0), count, self);
    }
}

static void cast_strided_rows(const fy_tile *given, const cast *self)
{
    const fy_tile tile = fy_tile_lengthwise(given);
    if (self->loops) {
        self->loops->strided(&tile, self->dst_type, self->prefetches);
        return;
    }
    for (int64_t row = 0; row < tile.rows.extent; row++)
        fy_cast_plainly(fy_tile_dst(&tile, row, 0), self->dst_type, fy_tile_src(&tile, row, 0),
                        self->src_type, tile.columns);
}

/* Rows that are dense on both sides go as one run each. */
static void copy_items(const fy_tile *tile)
{
    const fy_tile runs = {.dst = tile->dst,
                          .src = tile->src,
                          .run = tile->run * tile->columns.extent,
                          .rows = {1, 0, 0},
                          .columns = tile->rows};
    bool dense = tile->columns.dst_stride == tile->run && tile->columns.src_stride == tile->run;
    fy_copy_tile(dense ? &runs : tile, FY_THROUGH_CACHE);
}

/* Casts a part of a tile with the dense loops. A side whose rows have gaps, or are too short, is
 * copied through a buffer. */
static void cast_buffered_part(const fy_tile *part, const cast *self)
{
    _Alignas(FY_CACHE_LINE) char before[BUFFER_BYTES], after[BUFFER_BYTES];
    const int64_t width = part->columns.extent;
    const bool is_short = width < self->batch;
    fy_tile dense = *part;
    if (is_short || part->columns.src_stride != self->src_size) {
        fy_tile in = *part;
        in.run = in.columns.dst_stride = dense.columns.src_stride = self->src_size;
        in.rows.dst_stride = dense.rows.src_stride = width * self->src_size;
        dense.src = in.dst = before;
        copy_items(&in);
    }
    if (part->columns.dst_stride == self->dst_size &&
        (!is_short || part->rows.dst_stride == width * self->dst_size)) {
        cast_dense_rows(&dense, self, self->bypasses_cache);
        return;
    }
    fy_tile out = *part;
    out.crossed = false;
    out.run = out.columns.src_stride = dense.columns.dst_stride = self->dst_size;
    out.rows.src_stride = dense.rows.dst_stride = width * self->dst_size;
    out.src = dense.dst = after;
    cast_dense_rows(&dense, self, false);
    copy_items(&out);
}

static void cast_buffered(const fy_tile *tile, const cast *self)
{
    /* Long, dense rows are cast straight into the destination, so only the source has to fit. */
    const bool is_direct = !tile->crossed && tile->columns.dst_stride == self->dst_size &&
                           tile->columns.extent >= self->batch;
    const int64_t room = BUFFER_BYTES / FY_MAX(is_direct ? 1 : self->dst_size, self->src_size);
    const int64_t least_height = tile->crossed ? FY_MIN(tile->rows.extent, TRANSPOSED_ROWS) : 1;
    const int64_t width = FY_MIN(tile->columns.extent, room / least_height), height = room / width;
    fy_tile part = *tile;
    for (int64_t row = 0; row < tile->rows.extent; row += height) {
        for (int64_t column = 0; column < tile->columns.extent; column += width) {
            part.dst = fy_tile_dst(tile, row, column);
            part.src = fy_tile_src(tile, row, column);
            part.rows.extent = FY_MIN(height, tile->rows.extent - row);
            part.columns.extent = FY_MIN(width, tile->columns.extent - column);
            cast_buffered_part(&part, self);
        }
    }
}

/* The second pass pays where vectors make the first: a loop of items is about as quick at casting
 * as at copying. The 16-bit floats have no such loop. */
static bool is_worth_buffering(const fy_tile *tile, const cast *self)
{
    const fy_axis rows = tile->rows, columns = tile->columns;
    if (!self->loops)
        return true;
    if (columns.dst_stride != self->dst_size)
        return false;
    if (columns.src_stride == self->src_size)
        return columns.extent >= SHORTEST_PACKED_ROW &&
               rows.dst_stride == columns.extent * self->dst_size;
    if (columns.src_stride == 0)
        return true;
    /* Two passes would each wait in turn, which only narrower items make up for. */
    if (self->waits_for_memory && self->src_size == 4 && self->dst_size > 4)
        return false;

    fy_tile copy = *tile;
    copy.run = copy.columns.dst_stride = self->src_size;
    bool is_near = llabs(columns.src_stride) <= 4 * self->src_size;
    return self->src_size <= 4 &&
           ((self->dst_size <= 4 && fy_can_transpose(&copy)) || (is_near && fy_can_gather(&copy)));
}

static void cast_tile(const fy_tile *tile, const void *argument)
{
    const cast *self = argument;
    const fy_axis columns = tile->columns;
    bool has_batch = self->has_dense_loops && tile->rows.extent * columns.extent >= self->batch;
    if (has_batch && columns.dst_stride == self->dst_size && columns.src_stride == self->src_size &&
        columns.extent >= self->batch)
        cast_dense_rows(tile, self, self->bypasses_cache);
    else if (has_batch && is_worth_buffering(tile, self))
        cast_buffered(tile, self);
    else
        cast_strided_rows(tile, self);
    if (self->bypasses_cache)
        fy_uncached_fence();
}

/* Whether the innermost axis meets every cache line of both operands, as a dense one does. */
static bool skips_no_line(const fy_plan *plan)
{
    if (plan->rank == 0)
        return true;
    const fy_axis *axis = &plan->axes[plan->rank - 1];
    return axis->dst_stride < FY_CACHE_LINE && llabs(axis->src_stride) < FY_CACHE_LINE;
}

static void convert(void *dst, fy_scalar dst_type, const void *src, fy_scalar src_type,
                    const fy_plan *plan, fy_progress *progress)
{
    const int64_t dst_size = fy_scalar_size(dst_type), src_size = fy_scalar_size(src_type);
    const int64_t bytes = fy_plan_bytes(plan);
    const bool has_half = fy_is_half(dst_type) || fy_is_half(src_type);
    const cast self = {.dst_type = dst_type,
                       .src_type = src_type,
                       .dst_size = dst_size,
                       .src_size = src_size,
                       .loops = has_half ? NULL : fy_loops_for_pair(dst_type, src_type),
                       .batch = has_half ? FY_LONGEST_BATCH : fy_batch_items(dst_size, src_size),
                       .has_dense_loops = fy_has_wide_vectors(),
                       .prefetches = bytes / dst_size > CORE_CACHE / (dst_size + src_size) &&
                                     (fy_dense_prefetch_pays() || !skips_no_line(plan)),
                       .bypasses_cache = bytes > FY_CACHED_BYTES && fy_bypasses_cache_quickly(),
                       .waits_for_memory = bytes > 4 * CORE_CACHE && !fy_dense_prefetch_pays()};
    fy_visit_tiles(dst, src, plan,
                   &(fy_visitor){.visit = cast_tile,
                                 .argument = &self,
                                 .grain = plan->run,
                                 .src_item = src_size,
                                 .progress = progress});
}

void fy_loop_convert(void *dst, fy_scalar dst_type, const void *src, fy_scalar src_type,
                     const fy_plan *plan)
{
    convert(dst, dst_type, src, src_type, plan, NULL);
}

void fy_loop_convert_together(void *dst, fy_scalar dst_type, const void *src, fy_scalar src_type,
                              const fy_plan *plan, fy_progress *progress)
{
    convert(dst, dst_type, src, src_type, plan, progress);
}
