/* The planner, the overlap test and packing, none of which needs a device. */
#include <stdlib.h>

#include "base/arithmetic.h"
#include "layout/loops/loops.h"
#include "layout/plan/packing.h"
#include "tests/layout/layouts.h"

#define LIST(...) ((const int64_t[]){__VA_ARGS__})

static fy_plan plan_of(fy_purpose purpose, int ndim, const int64_t *shape, const int64_t *dst,
                       const int64_t *src, int64_t item)
{
    fy_plan plan;
    ck_assert(fy_plan_make(&plan, purpose, ndim, shape, dst, src, item));
    return plan;
}

static void assert_axis(fy_axis axis, int64_t extent, int64_t dst_stride, int64_t src_stride)
{
    ck_assert_int_eq(axis.extent, extent);
    ck_assert_int_eq(axis.dst_stride, dst_stride);
    ck_assert_int_eq(axis.src_stride, src_stride);
}

TEST(equal_dense_layouts_are_one_run_in_any_order_or_direction)
{
    const int64_t strides[] = {4, 999, -48, 12};
    fy_plan plan = plan_of(FY_TO_COPY, 4, LIST(3, 1, 5, 4), strides, strides, 4);
    ck_assert_int_eq(plan.rank, 0);
    ck_assert_int_eq(plan.run, 240);
    ck_assert_int_eq(plan.dst_offset, -192);
    ck_assert_int_eq(plan.src_offset, -192);
}

TEST(rows_with_gaps_are_runs)
{
    fy_plan plan = plan_of(FY_TO_COPY, 3, LIST(2, 3, 5), LIST(60, 20, 4), LIST(96, 32, 4), 4);
    ck_assert_int_eq(plan.rank, 1);
    ck_assert_int_eq(plan.run, 20);
    assert_axis(plan.axes[0], 6, 20, 32);
}

TEST(axes_follow_an_ascending_destination)
{
    fy_plan plan = plan_of(FY_TO_COPY, 2, LIST(3, 4), LIST(-8, 24), LIST(32, 8), 8);
    ck_assert_int_eq(plan.rank, 2);
    assert_axis(plan.axes[0], 4, 24, 8);
    assert_axis(plan.axes[1], 3, 8, -32);
    ck_assert_int_eq(fy_plan_dst_span(&plan).start, -16);
    ck_assert_int_eq(fy_plan_dst_span(&plan).stop, 80);
    ck_assert_int_eq(fy_plan_src_span(&plan, 8).start, 0);
    ck_assert_int_eq(fy_plan_src_span(&plan, 8).stop, 96);
}

TEST(a_fill_joins_items_and_a_cast_does_not)
{
    fy_plan fill = plan_of(FY_TO_FILL, 2, LIST(3, 4), LIST(16, 4), NULL, 4);
    ck_assert_int_eq(fill.rank, 0);
    ck_assert_int_eq(fill.run, 48);
    fy_plan cast = plan_of(FY_TO_CAST, 2, LIST(3, 4), LIST(16, 4), LIST(16, 4), 4);
    ck_assert_int_eq(cast.rank, 1);
    assert_axis(cast.axes[0], 12, 4, 4);
}

TEST(a_broadcast_destination_is_written_once)
{
    fy_plan plan = plan_of(FY_TO_COPY, 2, LIST(1000, 4), LIST(0, 2), LIST(0, 2), 2);
    ck_assert_int_eq(fy_plan_bytes(&plan), 8);
}

TEST(nothing_to_move_has_no_plan)
{
    fy_plan plan;
    ck_assert(!fy_plan_make(&plan, FY_TO_COPY, 2, LIST(3, 0), LIST(4, 4), LIST(0, 0), 4));
    ck_assert(!fy_plan_make(&plan, FY_TO_COPY, 1, LIST(3), LIST(4), LIST(4), 0));
}

TEST(extents_beyond_32_bits_survive)
{
    const int64_t side = INT64_C(1) << 20;
    fy_plan plan = plan_of(FY_TO_COPY, 2, LIST(side, side), LIST(side, 1), LIST(2 * side, 2), 1);
    ck_assert_int_eq(plan.rank, 1);
    assert_axis(plan.axes[0], side * side, 1, 2);
}

TEST(long_interleaved_views_do_not_overlap)
{
    const int64_t count = INT64_C(1) << 30;
    fy_plan fields = plan_of(FY_TO_COPY, 1, &count, LIST(32), LIST(32), 4);
    ck_assert(!fy_plan_overlaps(&fields, 4, 4));
    ck_assert(fy_plan_overlaps(&fields, 4, 3));
    ck_assert(fy_plan_overlaps(&fields, 4, 29));
    fy_plan steps = plan_of(FY_TO_COPY, 1, &count, LIST(16), LIST(48), 8);
    ck_assert(!fy_plan_overlaps(&steps, 8, 8));
    fy_plan halves = plan_of(FY_TO_COPY, 2, LIST(count, 500), LIST(4000, 4), LIST(4000, -4), 4);
    ck_assert(!fy_plan_overlaps(&halves, 4, 3996));
    ck_assert(fy_plan_overlaps(&halves, 4, 3992));
}

static bool share_a_byte(const trial *self, int64_t shift)
{
    char *written = calloc(self->dst.size, 1);
    bool shared = false;
    for (int64_t i = 0; i < trial_elements(self); i++)
        memset(written + trial_offset(self, &self->dst, i), 1, (size_t)self->dst.item);
    for (int64_t i = 0; i < trial_elements(self); i++) {
        int64_t start = trial_offset(self, &self->src, i) + shift;
        for (int64_t byte = FY_MAX(start, 0); byte < start + self->src.item; byte++)
            shared |= byte < (int64_t)self->dst.size && written[byte];
    }
    free(written);
    return shared;
}

TEST(the_overlap_test_agrees_with_marking_every_byte)
{
    uint64_t state = test_seed();
    int verdicts[2] = {0};
    for (int i = 0; i < 20000; i++) {
        trial each = random_trial(&state, i % 2 ? FY_TO_COPY : FY_TO_CAST, 40);
        fy_plan plan;
        fy_plan_make(&plan, each.purpose, each.ndim, each.shape, each.dst.strides, each.src.strides,
                     each.dst.item);
        int64_t shift = random_below(&state, 120) - 60;
        bool overlaps = fy_plan_overlaps(&plan, i % 2 ? plan.run : each.src.item,
                                         each.src.offset + shift - each.dst.offset);
        if (overlaps != share_a_byte(&each, shift))
            ck_abort_msg("case %d: the verdict is %d", i, overlaps);
        verdicts[overlaps]++;
    }
    ck_assert_int_gt(FY_MIN(verdicts[0], verdicts[1]), 2000);
}

/* Moves one end of the stream, in stretches of `step` bytes. */
static void run_end(const trial *self, const fy_packing *packing, fy_end end, int64_t step,
                    char *operand, char *stream)
{
    bool gathers = (end == FY_NEAR) == packing->near_is_src;
    for (int64_t start = 0; start < packing->size;) {
        fy_plan plan;
        int64_t stop = FY_MIN((start / step + 1) * step, packing->size);
        char *dst = gathers ? stream + start : operand, *src = gathers ? operand : stream + start;
        start += fy_packing_plan(packing, end, start, stop, &plan);
        if (end == FY_FAR && self->purpose == FY_TO_CAST)
            fy_loop_convert(dst, self->dst.type, src, self->src.type, &plan);
        else
            fy_loop_copy(dst, src, &plan);
    }
}

TEST(gathering_and_scattering_in_any_stretches_is_the_copy)
{
    uint64_t state = test_seed();
    for (int i = 0; i < 4000; i++) {
        trial each = random_trial(&state, i % 4 ? FY_TO_COPY : FY_TO_CAST, 2000);
        char *src = trial_source(&state, &each), *got = calloc(each.dst.size, 1);
        char *expected = calloc(each.dst.size, 1);
        trial_run_naively(&each, expected, src);

        fy_plan plan;
        fy_plan_make(&plan, each.purpose, each.ndim, each.shape, each.dst.strides, each.src.strides,
                     each.dst.item);
        fy_packing packing;
        bool near_is_src = random_below(&state, 2);
        fy_packing_make(&packing, &plan, each.purpose, i % 4 ? plan.run : each.src.item,
                        near_is_src);
        char *stream = malloc((size_t)packing.size);
        run_end(&each, &packing, near_is_src ? FY_NEAR : FY_FAR,
                fy_packing_stretch(&packing, 16 + random_below(&state, 600)), src + each.src.offset,
                stream);
        run_end(&each, &packing, near_is_src ? FY_FAR : FY_NEAR,
                16 * (1 + random_below(&state, 40)), got + each.dst.offset, stream);
        trial_compare(&each, got, expected, each.dst.size);
        free(stream);
        free(expected);
        free(got);
        free(src);
    }
}

TEST(the_stream_follows_the_near_operand_and_holds_only_its_core)
{
    fy_plan plan = plan_of(FY_TO_COPY, 3, LIST(7, 3, 4), LIST(96, 32, 8), LIST(0, -8, 24), 8);
    fy_packing packing;
    fy_packing_make(&packing, &plan, FY_TO_COPY, plan.run, true);
    int64_t offset;
    ck_assert_int_eq(packing.size, 96);
    ck_assert(!fy_packing_is_dense(&packing, FY_FAR, &offset));
    ck_assert(fy_packing_is_dense(&packing, FY_NEAR, &offset));
    ck_assert_int_eq(offset, -16);
}
