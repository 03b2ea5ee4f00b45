#include "layout/reduce/walk.h"

enum {
    ROWS_AT_ONCE = 8, /* of long rows: the processor prefetches only so many streams */
    SHORT_RUN = 32,   /* elements; setting up a run takes longer than adding fewer */
    NARROW_ROW = 16,  /* the same for a row */
    PACKED_RUN = 512, /* bytes; copying a run this short takes less time than setting it up */
    PACKED_PIECE = 32 /* bytes; shorter ones are quicker taken along the next axis */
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
        return shared || plan->reduced.size * form.size <= FY_RUN_BYTES ? FY_RUN_RESULTS : 1;
    }
    const int64_t lanes =
        FY_LANE_BYTES / (fy_form_words(form) * FY_STRIP_BYTES) * fy_strip_lanes(form);
    if (self->columns.stride == form.size && self->columns.step == 1)
        return lanes;
    return FY_MIN(lanes, FY_MIN(FY_RUN_BYTES / ROWS_AT_ONCE / form.size,
                                FY_RUN_BYTES / plan->recipe.result_size));
}

/* The lanes are loaded and stored once for all of these rows, so the rows have at least twice the
 * lanes' bytes. */
static int64_t count_rows_at_once(const fy_reduce_walk *self)
{
    const fy_reduce_form form = self->recipe->form;
    const int64_t lane = fy_form_words(form) * FY_STRIP_BYTES / fy_strip_lanes(form);
    const int64_t pitch = fy_row_pitch(form, self->tile_width),
                  stride = FY_MAX(self->along.axes[0].stride, pitch);
    const int64_t rows = FY_MAX(2 * lane / form.size, 2 * FY_SHORT_ROW / stride);
    return fy_rows_are_close(stride, pitch) ? rows : FY_MAX(rows, ROWS_AT_ONCE);
}

static uint64_t find_top_key(const fy_recipe *recipe)
{
    const fy_reduce_form form = recipe->form;
    if (form.method != FY_BEST && form.method != FY_FIRST_BEST)
        return 0;
    return fy_recipe_is_logical(recipe) && !recipe->flip ? 1 : UINT64_MAX >> (64 - 8 * form.size);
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

    self->top_key = find_top_key(self->recipe);
    self->in_order =
        !fy_form_has_index(self->recipe->form) || (reduced->rank == 1 && reduced->axes[0].step > 0);

    self->tile_axis = self->by_rows ? row_axis : 0;
    self->columns = kept->axes[self->tile_axis];
    const int64_t extent = self->columns.extent;
    self->tile_width = fy_divide_up(extent, fy_divide_up(extent, widest_tile(self, plan)));
    self->rows_at_once = self->by_rows ? count_rows_at_once(self) : 0;
    const int64_t tiles = fy_divide_up(extent, self->tile_width);
    const int64_t distance = tiles > 1 ? self->tile_width : 0;
    take_axes(&self->tiles, kept, 0, kept->rank);
    self->tiles.size = kept->size / extent * tiles;
    self->tiles.axes[self->tile_axis] =
        (fy_reduce_axis){tiles, distance * self->columns.stride, distance * self->columns.step};
}
