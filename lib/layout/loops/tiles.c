#include "layout/loops/tiles.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/workers.h"

enum {
    CROSSED_ROW_BYTES = 512,   /* of the destination, in a crossed tile */
    NARROW_TILE_BYTES = 32768, /* spanned by a tile that is gone over once for each column */
    FEW_CHANNELS = 8,
    SHARE_BYTES = 256 * 1024,      /* what a thread takes at a time, and the largest tile */
    JOINT_SHARE_BYTES = 64 * 1024, /* with a `progress`, whose short jobs must end evenly */
    THREAD_BYTES = 512 * 1024      /* the least work that pays for another thread */
};

/* The tiles form a grid, whose last three levels are the rows, the columns and the run. */
typedef struct level {
    fy_axis axis;
    int64_t step, count; /* a tile's extent, and how many tiles that makes */
} level;

typedef struct walk {
    char *dst;
    const char *src;
    const fy_visitor *visitor;
    bool crossed;
    int depth;
    level levels[FY_PLAN_MAX_RANK + 3];
    int64_t share_bytes, tiles, tiles_per_share;
    fy_progress *next_tile;
} walk;

/* The outer axis along which the source is densest, if following it saves cache lines, or -1. */
static int find_crossing_axis(const fy_plan *plan)
{
    if (plan->rank < 2 || plan->run >= FY_CACHE_LINE)
        return -1;
    int found = -1;
    int64_t least = llabs(plan->axes[plan->rank - 1].src_stride);
    for (int i = plan->rank - 2; i >= 0; i--) {
        int64_t stride = llabs(plan->axes[i].src_stride);
        if (stride != 0 && stride < least && stride < FY_CACHE_LINE) {
            least = stride;
            found = i;
        }
    }
    return found;
}

static void add_level(walk *self, fy_axis axis, int64_t step)
{
    step = FY_MAX(1, FY_MIN(step, axis.extent));
    int64_t count = step == axis.extent ? 1 : fy_divide_up(axis.extent, step);
    self->levels[self->depth++] = (level){axis, step, count};
    self->tiles *= count;
}

static int64_t choose_width(int64_t share, int64_t run, fy_axis rows, fy_axis columns, bool crossed)
{
    int64_t width = share / run;
    if (crossed) {
        /* Few rows leave room for longer ones. */
        int64_t room = FY_CROSSED_TILE_BYTES / run / rows.extent / 16 * 16;
        width = FY_MAX(CROSSED_ROW_BYTES / run, room);
    }
    return FY_MAX(1, FY_MIN(width, columns.extent));
}

static void lay_out(walk *self, const fy_plan *plan)
{
    const fy_axis single = {1, 0, 0};
    const int64_t share = self->share_bytes;
    int crossing = find_crossing_axis(plan);
    int row_axis = crossing >= 0 ? crossing : plan->rank - 2;
    fy_axis rows = row_axis >= 0 ? plan->axes[row_axis] : single;
    fy_axis columns = plan->rank > 0 ? plan->axes[plan->rank - 1] : single;

    int64_t grain = self->visitor->grain, run = plan->run;
    if (run > share && !self->visitor->alone)
        run = FY_MAX(share / grain, 1) * grain;
    int64_t wider = FY_MAX(run, self->visitor->src_item);
    int64_t width = choose_width(share, wider, rows, columns, crossing >= 0);
    int64_t height = (crossing >= 0 ? FY_CROSSED_TILE_BYTES : share) / (width * wider);
    if (crossing < 0 && row_axis >= 0 && columns.extent < 8)
        height = NARROW_TILE_BYTES / (rows.dst_stride + llabs(rows.src_stride));

    self->crossed = crossing >= 0;
    /* A few channels that are cast to a wider type: writing sets the pace, and wants long rows. */
    if (self->crossed && llabs(columns.src_stride) < 2 * run && rows.extent <= FEW_CHANNELS) {
        self->crossed = false;
        height = rows.extent;
        width = share / run / height;
    }
    self->depth = 0;
    self->tiles = 1;
    for (int i = 0; i < plan->rank - 1; i++)
        if (i != row_axis)
            add_level(self, plan->axes[i], 1);
    add_level(self, rows, height);
    add_level(self, columns, width);
    add_level(self, (fy_axis){plan->run, 1, 1}, run);
}

static fy_axis clip(const level *self, int64_t index)
{
    fy_axis axis = self->axis;
    axis.extent = FY_MIN(self->step, axis.extent - index * self->step);
    return axis;
}

static void visit_tiles(const walk *self, int64_t first, int64_t count)
{
    int64_t index[FY_PLAN_MAX_RANK + 3] = {0}, dst = 0, src = 0;
    for (int i = self->depth - 1; first > 0; i--) {
        const level *each = &self->levels[i];
        index[i] = first % each->count;
        first /= each->count;
        dst += index[i] * each->step * each->axis.dst_stride;
        src += index[i] * each->step * each->axis.src_stride;
    }
    const int rows = self->depth - 3, columns = rows + 1, run = rows + 2;
    for (;;) {
        fy_tile tile = {self->dst + dst,
                        self->src + src,
                        clip(&self->levels[run], index[run]).extent,
                        clip(&self->levels[rows], index[rows]),
                        clip(&self->levels[columns], index[columns]),
                        self->crossed};
        self->visitor->visit(&tile, self->visitor->argument);
        if (--count == 0)
            return;
        for (int i = run;; i--) {
            const level *each = &self->levels[i];
            int64_t move = index[i] + 1 < each->count ? 1 : -index[i];
            index[i] += move;
            dst += move * each->step * each->axis.dst_stride;
            src += move * each->step * each->axis.src_stride;
            if (move > 0)
                break;
        }
    }
}

static void take_shares(void *job, int lane)
{
    (void)lane;
    walk *self = job;
    int64_t first;
    while ((first = atomic_fetch_add(self->next_tile, self->tiles_per_share)) < self->tiles)
        visit_tiles(self, first, FY_MIN(self->tiles_per_share, self->tiles - first));
}

void fy_visit_tiles(void *dst, const void *src, const fy_plan *plan, const fy_visitor *visitor)
{
    walk self;
    self.dst = (char *)dst + plan->dst_offset;
    self.src = (const char *)src + plan->src_offset;
    self.visitor = visitor;
    self.share_bytes = visitor->progress ? JOINT_SHARE_BYTES : SHARE_BYTES;
    lay_out(&self, plan);

    /* A short run costs about as much as a longer one would. */
    int64_t bytes = fy_plan_bytes(plan), weight = plan->run < 8 ? 8 / plan->run : 1;
    int64_t width = visitor->alone ? 1 : bytes / (THREAD_BYTES / weight);
    /* If the destination overlaps itself, one thread writes all of it, in order. */
    if ((width < 2 && !visitor->progress) || !fy_plan_is_nested(plan)) {
        if (!visitor->progress || atomic_exchange(visitor->progress, self.tiles) == 0)
            visit_tiles(&self, 0, self.tiles);
        return;
    }
    self.tiles_per_share = FY_MAX(1, self.share_bytes / weight / (bytes / self.tiles));
    fy_progress own = 0;
    self.next_tile = visitor->progress ? visitor->progress : &own;
    if (visitor->progress)
        take_shares(&self, 0);
    else
        fy_workers_run(FY_TRANSFER_CREW, (int)FY_MIN(width, 32), take_shares, &self);
}
