/* The choices that decide a reduction's speed. */
#include "backend/cuda/reduce/arrange.h"

#include "base/arithmetic.h"

/* These were fitted to 1,700 random reductions on an H100, each timed in many arrangements. They
 * are the same on every GPU, and so therefore are the results' bits. */
enum {
    WARP = 32,
    SECTOR = 32,          /* bytes that the caches move at once */
    WANTED_BLOCKS = 1024, /* about twice what such a card runs at a time */
    TURNS_PER_LANE = 4,   /* make up for merging a thread's lanes at the end */
    LEAST_TURNS = 2 * FY_REDUCE_BATCH,
    UNSLICED_BATCHES = 4, /* a thread takes about as long for these as a second launch does */
    RAGGED_GROUPS = 16    /* in the shortest row whose ends are worth handling apart */
};

static const fy_reduce_axes *axes_of(const fy_reduction *plan, bool kept)
{
    return kept ? &plan->kept : &plan->reduced;
}

int fy_power_for(int64_t count, int limit)
{
    int power = 1;
    while (power < count && power < limit)
        power *= 2;
    return power;
}

/* All strides but that of `except`, in one word whose low bits tell their alignment. */
static uint64_t stride_bits(const fy_reduction *plan, const fy_reduce_axis *except)
{
    uint64_t bits = 0;
    for (int kept = 0; kept < 2; kept++) {
        const fy_reduce_axes *list = axes_of(plan, kept);
        for (int i = 0; i < list->rank; i++)
            bits |= &list->axes[i] == except ? 0 : (uint64_t)list->axes[i].stride;
    }
    return bits;
}

fy_loading fy_widest_loading(const fy_reduction *plan, uint64_t src, bool lanes_are_kept)
{
    const int size = plan->recipe.form.size, lanes = FY_LANES(size);
    const fy_reduce_axis *row = axes_of(plan, lanes_are_kept)->axes;
    const uint64_t element_bits = src | stride_bits(plan, NULL);
    if (element_bits % FY_MIN(size, 8) != 0)
        return FY_LOAD_BYTES;
    if (lanes == 1)
        return element_bits % size == 0 ? FY_LOAD_VECTORS : FY_LOAD_ITEMS;
    if (row->stride != size)
        return FY_LOAD_ITEMS;
    if (row->extent % lanes == 0 && (src | stride_bits(plan, row)) % (lanes * size) == 0)
        return FY_LOAD_VECTORS;
    bool one_long_row =
        !lanes_are_kept && plan->reduced.rank == 1 && row->extent >= RAGGED_GROUPS * lanes;
    return one_long_row ? FY_LOAD_RAGGED : FY_LOAD_ITEMS;
}

int64_t fy_groups_along(const fy_reduction *plan, const fy_arrangement *how, bool kept)
{
    int64_t extent = axes_of(plan, kept)->axes[0].extent;
    if (kept != how->lanes_are_kept || how->loading == FY_LOAD_BYTES)
        return extent;
    int lanes = FY_LANES(plan->recipe.form.size);
    return how->loading == FY_LOAD_ITEMS ? fy_divide_up(extent, lanes) : extent / lanes;
}

int64_t fy_turns_of(const fy_reduction *plan, const fy_arrangement *how, bool kept)
{
    const fy_reduce_axes *list = axes_of(plan, kept);
    return list->size / list->axes[0].extent * fy_groups_along(plan, how, kept);
}

/* Lanes go along the innermost axis, unless that is short and the other kind has a longer one. */
static bool keeps_lanes(const fy_reduction *plan, uint64_t src)
{
    const int64_t lanes = FY_LANES(plan->recipe.form.size);
    const fy_reduce_axis *kept = plan->kept.axes, *reduced = plan->reduced.axes;
    if (fy_reduction_keeps_innermost(plan))
        return fy_widest_loading(plan, src, true) == FY_LOAD_VECTORS ||
               kept->extent * kept->stride >= SECTOR || kept->extent >= reduced->extent / 2;
    if (fy_widest_loading(plan, src, false) == FY_LOAD_VECTORS && plan->reduced.size > 2 * lanes)
        return false;
    return reduced->extent < 4 * lanes && kept->extent > reduced->extent;
}

/* Only with lanes that lie far apart do neighbouring threads store neighbouring results. That
 * matters more than wide loads where there is nearly as much to write as to read. */
static fy_loading choose_loading(const fy_reduction *plan, uint64_t src, bool lanes_are_kept)
{
    const fy_recipe *recipe = &plan->recipe;
    const fy_loading widest = fy_widest_loading(plan, src, lanes_are_kept);
    const bool writes_much = plan->reduced.size * recipe->form.size <= 4 * recipe->result_size;
    return widest == FY_LOAD_VECTORS && lanes_are_kept && writes_much ? FY_LOAD_ITEMS : widest;
}

/* The turns of one nest that pass before the memory goes on along an axis of the other. */
static int64_t leading_turns(const fy_reduction *plan, const fy_arrangement *how, bool kept)
{
    const fy_reduce_axes *list = axes_of(plan, kept);
    const uint64_t limit = (uint64_t)axes_of(plan, !kept)->axes[0].stride - 1;
    int64_t turns = fy_groups_along(plan, how, kept);
    for (int i = 1; i < list->rank && (uint64_t)list->axes[i].stride <= limit; i++)
        turns *= list->axes[i].extent;
    return turns;
}

/* Fewer members have less to merge, but adjacent threads should read adjacent memory. */
static int choose_members(const fy_reduction *plan, const fy_arrangement *how, int64_t columns,
                          int64_t turns)
{
    const int64_t leading = leading_turns(plan, how, !how->members_are_adjacent);
    const int64_t share = FY_MAX(LEAST_TURNS, TURNS_PER_LANE * FY_LANES(plan->recipe.form.size));
    int members = fy_power_for(turns / share, FY_REDUCE_THREADS);
    if (how->members_are_adjacent) {
        const int least = how->loading == FY_LOAD_ITEMS ? FY_MAX(fy_power_for(leading / 8, WARP),
                                                                 fy_power_for(leading / 2, 4))
                                                        : fy_power_for(leading / 8, 4);
        members = FY_MAX(least, FY_MIN(members, fy_power_for(leading, FY_REDUCE_THREADS)));
    } else {
        const int64_t to_fill = fy_divide_up(WANTED_BLOCKS * FY_REDUCE_THREADS, columns);
        members =
            FY_MIN(members, fy_power_for(to_fill, FY_REDUCE_THREADS / fy_power_for(leading, WARP)));
    }
    const int spare = FY_REDUCE_THREADS / fy_power_for(columns, FY_REDUCE_THREADS);
    return FY_MAX(members, fy_power_for(turns, spare));
}

fy_arrangement fy_arrange(const fy_reduction *plan, uint64_t src)
{
    fy_arrangement how = {.lanes_are_kept = keeps_lanes(plan, src),
                          .members_are_adjacent = !fy_reduction_keeps_innermost(plan)};
    how.loading = choose_loading(plan, src, how.lanes_are_kept);
    const int64_t columns = fy_turns_of(plan, &how, true), turns = fy_turns_of(plan, &how, false);
    how.members = choose_members(plan, &how, columns, turns);
    const int64_t tiles = fy_divide_up(columns, FY_REDUCE_THREADS / how.members);
    const int64_t batches = turns / (how.members * FY_REDUCE_BATCH);
    how.columns = (int)fy_divide_up(columns, tiles);
    how.slices = batches > UNSLICED_BATCHES ? FY_MAX(1, FY_MIN(WANTED_BLOCKS / tiles, batches)) : 1;
    return how;
}
