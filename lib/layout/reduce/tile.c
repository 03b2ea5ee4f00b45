#include "layout/reduce/tile.h"

#include "base/arithmetic.h"
#include "layout/loops/loops.h"
#include "layout/reduce/result.h"

enum {
    LANE_BYTES = 16 << 10, /* a tile's lanes stay in the nearest cache */
    ROWS_AT_ONCE = 8,      /* the processor prefetches only so many streams */
    SHORT_RUN = 32,        /* elements; setting up a run takes longer than adding fewer */
    NARROW_ROW = 16,       /* the same for a row */
    PACKED_RUN = 512,      /* bytes; copying a run this short takes less time than setting it up */
    PACKED_PIECE = 32,     /* bytes; shorter ones are quicker taken along the next axis */
    RUN_RESULTS = 64,      /* in a tile that is walked by runs */
    FIRST_LOOK = 256       /* elements in a first run that may settle the result */
};

void fy_cursor_seek(fy_reduce_cursor *self, const fy_reduce_axes *list, int64_t position)
{
    self->offset = 0;
    self->number = list->first;
    self->indices[0] = 0; /* the list may have no axes */
    for (int i = 0; i < list->rank; i++) {
        const fy_reduce_axis *axis = &list->axes[i];
        self->indices[i] = position > 0 ? position % axis->extent : 0;
        position = position > 0 ? position / axis->extent : 0;
        self->offset += self->indices[i] * axis->stride;
        self->number += self->indices[i] * axis->step;
    }
}

void fy_cursor_advance(fy_reduce_cursor *self, const fy_reduce_axes *list, int64_t count)
{
    for (int i = 0; i < list->rank; i++, count = 1) {
        const fy_reduce_axis *axis = &list->axes[i];
        const bool wraps = self->indices[i] + count == axis->extent;
        const int64_t move = wraps ? -self->indices[i] : count;
        self->indices[i] += move;
        self->offset += move * axis->stride;
        self->number += move * axis->step;
        if (!wraps)
            return;
    }
}

/* The innermost axis that is long enough, or else the longest. */
static int long_axis(const fy_reduce_axes *list, int64_t enough)
{
    int longest = 0;
    for (int i = 1; i < list->rank && list->axes[longest].extent < enough; i++)
        longest = list->axes[i].extent > list->axes[longest].extent ? i : longest;
    return longest;
}

static bool prefers_rows(const fy_reduce_axis *kept, const fy_reduce_axis *reduced)
{
    if (kept->extent >= NARROW_ROW && reduced->extent >= SHORT_RUN)
        return fy_reduce_axis_lies_inside(kept, reduced);
    return kept->extent * SHORT_RUN > reduced->extent * NARROW_ROW && kept->extent > 1;
}

/* An element's index could not be told from its place in a packed run. */
static bool is_worth_packing(const fy_reduction *plan, int run_axis)
{
    const fy_reduce_form form = plan->recipe.form;
    const fy_reduce_axis *first = plan->reduced.axes;
    const int64_t bytes = first->extent * form.size;
    if (fy_form_has_index(form) || bytes > PACKED_RUN)
        return false;
    return run_axis == 0 || (run_axis == 1 && first->stride == form.size && bytes >= PACKED_PIECE);
}

static void take_axes(fy_reduce_axes *out, const fy_reduce_axes *list, int begin, int end)
{
    out->rank = end - begin;
    out->size = 1;
    out->first = end == list->rank ? list->first : 0;
    for (int i = 0; i < out->rank; i++) {
        out->axes[i] = list->axes[begin + i];
        out->size *= out->axes[i].extent;
    }
}

static int64_t widest_tile(const fy_reduce_walk *self, const fy_reduction *plan)
{
    const fy_reduce_form form = plan->recipe.form;
    if (!self->by_rows) { /* results that share their memory are read together, as are small ones */
        bool shared = fy_reduce_axis_lies_inside(&self->columns, self->along.axes);
        return shared || plan->reduced.size * form.size <= FY_RUN_BYTES ? RUN_RESULTS : 1;
    }
    const int64_t lanes =
        LANE_BYTES / (fy_form_words(form) * FY_STRIP_BYTES) * fy_strip_lanes(form);
    if (self->columns.stride == form.size && self->columns.step == 1)
        return lanes;
    return FY_MIN(lanes, FY_MIN(FY_RUN_BYTES / ROWS_AT_ONCE / form.size,
                                FY_RUN_BYTES / plan->recipe.result_size));
}

void fy_reduce_walk_plan(fy_reduce_walk *self, const fy_reduction *plan)
{
    const fy_reduce_axes *kept = &plan->kept, *reduced = &plan->reduced;
    const int row_axis = long_axis(kept, NARROW_ROW), run_axis = long_axis(reduced, SHORT_RUN);
    self->recipe = &plan->recipe;
    self->loops = fy_strip_loops_at(&plan->recipe, FY_WIDEST_VECTORS);
    self->by_rows = prefers_rows(&kept->axes[row_axis], &reduced->axes[run_axis]);
    self->packs_runs = !self->by_rows && is_worth_packing(plan, run_axis);
    take_axes(&self->inside, reduced, 0, self->by_rows || self->packs_runs ? 0 : run_axis);
    take_axes(&self->along, reduced, self->inside.rank, reduced->rank);

    self->tile_axis = self->by_rows ? row_axis : 0;
    self->columns = kept->axes[self->tile_axis];
    const int64_t extent = self->columns.extent;
    self->tile_width = fy_divide_up(extent, fy_divide_up(extent, widest_tile(self, plan)));
    const int64_t tiles = fy_divide_up(extent, self->tile_width);
    const int64_t distance = tiles > 1 ? self->tile_width : 0;
    take_axes(&self->tiles, kept, 0, kept->rank);
    self->tiles.size = kept->size / extent * tiles;
    self->tiles.axes[self->tile_axis] =
        (fy_reduce_axis){tiles, distance * self->columns.stride, distance * self->columns.step};
}

bool fy_partial_is_final(const fy_reduce_walk *walk, fy_partial partial)
{
    const fy_recipe *recipe = walk->recipe;
    const fy_reduce_form form = recipe->form;
    const bool in_order =
        walk->along.rank == 1 && walk->inside.rank == 0 && walk->along.axes[0].step > 0;
    if (form.method != FY_BEST && !(form.method == FY_FIRST_BEST && in_order))
        return false;
    const bool seeks_true = fy_recipe_is_logical(recipe) && !recipe->flip;
    return partial.words[0] >= (seeks_true ? 1 : UINT64_MAX >> (64 - 8 * form.size));
}

/* Packs a run of rows into `buffer`, with `pitch` bytes from each to the next. */
static void gather(char *buffer, int64_t pitch, fy_run *rows, int64_t width, int64_t stride,
                   int size)
{
    fy_plan plan;
    fy_plan_make(&plan, FY_TO_COPY, 2, (int64_t[]){rows->count, width}, (int64_t[]){pitch, size},
                 (int64_t[]){rows->stride, stride}, size);
    fy_loop_copy_piece(buffer, rows->start, &plan, FY_THROUGH_CACHE);
    rows->start = buffer;
    rows->stride = pitch;
}

/* The next run of at most `most`, on which the cursor then moves. */
static fy_run next_run(const fy_reduce_walk *walk, const fy_reduce_tile *tile,
                       fy_reduce_cursor *cursor, int64_t most)
{
    const fy_reduce_axis *axis = walk->along.axes;
    fy_run run = {tile->src + cursor->offset, FY_MIN(most, axis->extent - cursor->indices[0]),
                  axis->stride, cursor->number, axis->step};
    fy_cursor_advance(cursor, &walk->along, run.count);
    return run;
}

static void deliver(const fy_reduce_walk *walk, const fy_reduce_tile *tile, int64_t column,
                    fy_partial partial)
{
    const fy_recipe *recipe = walk->recipe;
    const int64_t place = column * walk->columns.step, words = fy_form_words(recipe->form);
    if (!tile->result) {
        memcpy(tile->words + place * words, &partial, (size_t)words * sizeof *partial.words);
        return;
    }
    fy_item item = fy_partial_finish(recipe->form, recipe, partial);
    memcpy(tile->result + place * recipe->result_size, &item, (size_t)recipe->result_size);
}

/* Results that are not neighbours, or fewer than a strip, go by way of `buffer`. */
static void finish_rows(const fy_reduce_walk *walk, const fy_reduce_tile *tile, const char *lanes,
                        char *buffer)
{
    const int64_t size = walk->recipe->result_size;
    if (walk->columns.step == 1 && tile->width >= fy_strip_lanes(walk->recipe->form)) {
        walk->loops->finish(walk->recipe, lanes, tile->width, tile->result);
        return;
    }
    walk->loops->finish(walk->recipe, lanes, tile->width, buffer);
    fy_plan plan;
    fy_plan_make(&plan, FY_TO_COPY, 1, &tile->width, (int64_t[]){walk->columns.step * size}, &size,
                 size);
    fy_loop_copy_piece(tile->result, buffer, &plan, FY_THROUGH_CACHE);
}

static void walk_by_rows(const fy_reduce_walk *walk, const fy_reduce_tile *tile)
{
    _Alignas(64) char lanes[LANE_BYTES], buffer[FY_RUN_BYTES];
    const fy_reduce_form form = walk->recipe->form;
    const int64_t width = tile->width, pitch = FY_MAX(width, fy_strip_lanes(form)) * form.size;
    const bool padded = pitch > width * form.size;
    const bool in_place = walk->columns.stride == form.size && !padded;
    const int64_t most =
        in_place
            ? FY_MAX(ROWS_AT_ONCE, FY_RUN_BYTES / 4 / FY_MAX(walk->along.axes[0].stride, pitch))
            : FY_RUN_BYTES / pitch;
    if (padded) /* the spare lanes are ignored, but stray bits might be slow to compute with */
        memset(buffer, 0, (size_t)(FY_MIN(most, tile->stop - tile->start) * pitch));
    fy_lanes_start(form, lanes, width);

    fy_reduce_cursor cursor;
    fy_cursor_seek(&cursor, &walk->along, tile->start);
    for (int64_t left = tile->stop - tile->start; left > 0;) {
        fy_run rows = next_run(walk, tile, &cursor, FY_MIN(most, left));
        if (!in_place)
            gather(buffer, pitch, &rows, width, walk->columns.stride, form.size);
        walk->loops->add_rows(walk->recipe, lanes, width, &rows);
        left -= rows.count;
    }
    if (tile->result)
        finish_rows(walk, tile, lanes, buffer);
    else
        for (int64_t column = 0; column < width; column++)
            deliver(walk, tile, column, fy_lanes_get(form, lanes, width, column));
}

/* Takes a run, and the `more` that follow it along the second axis, into each of the tile's
 * results. False once they are all final. */
static bool add_runs(const fy_reduce_walk *walk, int64_t width, fy_run run, int64_t more,
                     fy_partial *partials)
{
    _Alignas(64) char buffer[FY_RUN_BYTES];
    const fy_reduce_form form = walk->recipe->form;
    const int size = form.size;
    bool open = false;
    for (int64_t column = 0; column < width; column++) {
        if (fy_partial_is_final(walk, partials[column]))
            continue;
        fy_run items = run;
        items.start += column * walk->columns.stride;
        if (more > 0) {
            fy_run rows = {items.start, 1 + more, walk->along.axes[1].stride, 0, 0};
            gather(buffer, run.count * size, &rows, run.count, run.stride, size);
            items = (fy_run){buffer, rows.count * run.count, size, 0, 0};
        } else if (items.stride != size && !FY_TAKES_GAPS(form.method, form.reading, size)) {
            gather(buffer, size, &items, 1, 0, size);
        }
        walk->loops->add_run(walk->recipe, &partials[column], &items);
        open = true;
    }
    return open;
}

/* How many more runs are packed with the one at the cursor, within `most` elements in all. */
static int64_t count_more_runs(const fy_reduce_walk *walk, const fy_reduce_cursor *cursor,
                               int64_t most)
{
    const fy_reduce_axis *axes = walk->along.axes;
    if (!walk->packs_runs || walk->along.rank < 2 || cursor->indices[0] > 0 ||
        most < axes[0].extent)
        return 0;
    return FY_MIN(most / axes[0].extent, axes[1].extent - cursor->indices[1]) - 1;
}

static void walk_by_runs(const fy_reduce_walk *walk, const fy_reduce_tile *tile)
{
    const fy_recipe *recipe = walk->recipe;
    const fy_partial start = fy_partial_start(recipe->form);
    fy_partial partials[RUN_RESULTS];
    for (int64_t column = 0; column < tile->width; column++)
        partials[column] = start;

    fy_reduce_cursor cursor, inside;
    fy_cursor_seek(&cursor, &walk->along, tile->start);
    fy_cursor_seek(&inside, &walk->inside, 0);
    const int64_t longest = FY_RUN_BYTES / recipe->form.size;
    int64_t most = fy_recipe_is_logical(recipe) ? FIRST_LOOK : longest;
    bool open = true;
    for (int64_t left = tile->stop - tile->start; left > 0 && open; most = longest) {
        const int64_t more =
            most < longest ? 0 : count_more_runs(walk, &cursor, FY_MIN(most, left));
        const fy_run run = next_run(walk, tile, &cursor, FY_MIN(most, left));
        for (int64_t i = 0; i < walk->inside.size && open; i++) {
            fy_run shifted = run;
            shifted.start += inside.offset;
            shifted.index += inside.number;
            open = add_runs(walk, tile->width, shifted, more, partials);
            fy_cursor_advance(&inside, &walk->inside, 1);
        }
        left -= (1 + more) * run.count;
        if (more > 0)
            fy_cursor_seek(&cursor, &walk->along, tile->stop - left);
    }
    for (int64_t column = 0; column < tile->width; column++)
        deliver(walk, tile, column, partials[column]);
}

void fy_reduce_tile_run(const fy_reduce_walk *walk, const fy_reduce_tile *tile)
{
    if (walk->by_rows)
        walk_by_rows(walk, tile);
    else
        walk_by_runs(walk, tile);
}
