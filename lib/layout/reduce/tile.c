#include "layout/reduce/tile.h"

#include "base/arithmetic.h"
#include "layout/loops/copy.h"

enum {
    FIRST_LOOK = 32,  /* elements in a first run that may settle the result */
    LOOK_GROWTH = 32, /* from each such run to the next */
    SEARCHED_RUN = 4 * FY_RUN_BYTES
};

/* Copies rows of `columns` items. They are too few to be worth a plan. */
static void copy_rows(char *dst, const char *src, fy_axis rows, fy_axis columns, int64_t size)
{
    const fy_axis single = {1, 0, 0};
    fy_tile tile = {dst, src, size, rows, columns, false};
    if (columns.extent == 1 || (columns.dst_stride == size && columns.src_stride == size)) {
        tile = (fy_tile){dst, src, columns.extent * size, single, rows, false};
    } else if (rows.dst_stride == columns.extent * columns.dst_stride &&
               rows.src_stride == columns.extent * columns.src_stride) {
        tile.columns.extent *= rows.extent;
        tile.rows = single;
    } else {
        tile.crossed = rows.extent > 1 && rows.src_stride > 0 &&
                       rows.src_stride < FY_MIN(columns.src_stride, FY_CACHE_LINE);
    }
    fy_copy_tile(&tile, FY_THROUGH_CACHE);
}

/* Packs a run of rows into `buffer`, with `pitch` bytes from each to the next. */
static void gather(char *buffer, int64_t pitch, fy_run *rows, int64_t width, int64_t stride,
                   int size)
{
    copy_rows(buffer, rows->start, (fy_axis){rows->count, pitch, rows->stride},
              (fy_axis){width, size, stride}, size);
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
    copy_rows(tile->result, buffer, (fy_axis){1, 0, 0},
              (fy_axis){tile->width, walk->columns.step * size, size}, size);
}

static void walk_by_rows(const fy_reduce_walk *walk, const fy_reduce_tile *tile)
{
    _Alignas(64) char lanes[FY_LANE_BYTES], buffer[FY_RUN_BYTES];
    const fy_reduce_form form = walk->recipe->form;
    const int64_t width = tile->width, pitch = fy_row_pitch(form, width);
    const bool padded = pitch > width * form.size;
    const bool in_place = walk->columns.stride == form.size && !padded;
    const int64_t most = in_place ? walk->rows_at_once : FY_RUN_BYTES / pitch;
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
        fy_lanes_save(form, lanes, width, tile->words, walk->columns.step * fy_form_words(form));
}

/* Takes a run, and the `more` that follow it along the second axis, into each of the tile's
 * results. False once they are all final. */
static bool add_runs(const fy_reduce_walk *walk, int64_t width, fy_run run, int64_t more,
                     fy_partial *partials)
{
    _Alignas(64) char buffer[FY_RUN_BYTES];
    const fy_reduce_form form = walk->recipe->form;
    const int size = form.size;
    const uint64_t earliest = (uint64_t)fy_run_earliest(&run);
    bool open = false;
    for (int64_t column = 0; column < width; column++) {
        const fy_partial *so_far = &partials[column];
        /* Once the best value is known, only an equal element with an earlier index could matter.
         */
        if (fy_partial_is_top(walk, so_far) && (walk->in_order || so_far->words[1] < earliest)) {
            open |= !walk->in_order;
            continue;
        }
        fy_run items = run;
        items.start += column * walk->columns.stride;
        if (more > 0) {
            fy_run rows = {items.start, 1 + more, walk->along.axes[1].stride, 0, 0};
            gather(buffer, run.count * size, &rows, run.count, run.stride, size);
            items = (fy_run){buffer, rows.count * run.count, size, 0, 0};
        } else if (!fy_run_suits(form, &items)) {
            gather(buffer, size, &items, 1, 0, size);
        }
        walk->loops->add_run(walk->recipe, &partials[column], &items);
        open |= !fy_partial_is_final(walk, so_far);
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

static void deliver(const fy_reduce_walk *walk, const fy_reduce_tile *tile,
                    const fy_partial *partials)
{
    const int64_t step = walk->columns.step, words = fy_form_words(walk->recipe->form);
    if (tile->result)
        walk->loops->conclude(
            walk->recipe,
            &(fy_slices){(const uint64_t *)partials, 1, tile->width, FY_PARTIAL_WORDS},
            tile->result, step);
    else
        for (int64_t column = 0; column < tile->width; column++)
            memcpy(tile->words + column * step * words, &partials[column],
                   (size_t)words * sizeof *tile->words);
}

/* A dense run that is searched for its best needs no buffer. It is longer than others, because the
 * search takes little more time than starting and ending the run. */
static int64_t longest_run(const fy_reduce_walk *walk)
{
    const fy_reduce_form form = walk->recipe->form;
    const bool searches = form.method == FY_BEST || form.method == FY_FIRST_BEST;
    const bool dense = walk->along.axes[0].stride == form.size && !walk->packs_runs;
    return (searches && dense ? SEARCHED_RUN : FY_RUN_BYTES) / form.size;
}

static void walk_by_runs(const fy_reduce_walk *walk, const fy_reduce_tile *tile)
{
    const fy_recipe *recipe = walk->recipe;
    const fy_partial start = fy_partial_start(recipe->form);
    fy_partial partials[FY_RUN_RESULTS];
    for (int64_t column = 0; column < tile->width; column++)
        partials[column] = start;

    fy_reduce_cursor cursor, inside;
    fy_cursor_seek(&cursor, &walk->along, tile->start);
    fy_cursor_seek(&inside, &walk->inside, 0);
    const int64_t longest = longest_run(walk);
    const bool one_short_run = walk->along.rank == 1 && walk->along.size <= 8 * FIRST_LOOK;
    int64_t most = fy_recipe_is_logical(recipe) && !one_short_run ? FIRST_LOOK : longest;
    bool open = true;
    for (int64_t left = tile->stop - tile->start; left > 0 && open;
         most = FY_MIN(LOOK_GROWTH * most, longest)) {
        const bool is_first_look = most == FIRST_LOOK;
        const int64_t more = is_first_look ? 0 : count_more_runs(walk, &cursor, FY_MIN(most, left));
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
    deliver(walk, tile, partials);
}

void fy_reduce_tile_run(const fy_reduce_walk *walk, const fy_reduce_tile *tile)
{
    if (walk->by_rows)
        walk_by_rows(walk, tile);
    else
        walk_by_runs(walk, tile);
}
