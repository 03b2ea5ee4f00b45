/* The loops whose lanes are whole partial results, which serve any form. For strips.c alone. */
#ifndef FY_WIDE_H
#define FY_WIDE_H

#include "base/arithmetic.h"
#include "layout/reduce/result.h"
#include "layout/reduce/strips.h"

/* Unrolling by less than its length lets GCC vectorise a loop first, and then keep its lanes in
 * registers. Clang does that unasked. */
#ifdef __clang__
#define FY_EACH_LANE(lane, count) for (int lane = 0; lane < (count); lane++)
#else
#define FY_EACH_LANE(lane, count) _Pragma("GCC unroll 4") for (int lane = 0; lane < (count); lane++)
#endif

enum {
    WIDE_LANES = FY_STRIP_BYTES / sizeof(uint64_t),
    FETCH_DISTANCE = 1024
};

/* What to prefetch beside each row of a strip. It is only a hint, so it may lie past the source. */
typedef struct lookahead {
    uintptr_t address;
    int64_t step;
} lookahead;

/* For a run. The processor stops prefetching by itself at the end of each page. */
FY_REDUCE_FUNCTION lookahead look_along(const char *start, int64_t step)
{
    return (lookahead){(uintptr_t)start + FETCH_DISTANCE, step};
}

FY_REDUCE_FUNCTION void fetch_ahead(lookahead *ahead, int size)
{
#pragma GCC unroll 8
    for (int line = 0; line < size; line += 64)
        __builtin_prefetch((const void *)(ahead->address + (uintptr_t)line));
    ahead->address += (uintptr_t)ahead->step;
}

/* Makes a strip of what whole strips leave of a run, with neutral elements after it. */
FY_REDUCE_FUNCTION const char *pad(char *strip, int size, int lanes, const fy_recipe *recipe,
                                   const fy_run *run)
{
    const int64_t left = run->count % lanes;
    FY_EACH_LANE (lane, lanes * size / (int)sizeof recipe->neutral)
        memcpy(strip + lane * sizeof recipe->neutral, &recipe->neutral, sizeof recipe->neutral);
    const char *rest = run->start + (run->count - left) * run->stride;
    if (run->stride == size)
        return memcpy(strip, rest, (size_t)(left * size));
    for (int64_t i = 0; i < left; i++)
        memcpy(strip + i * size, rest + i * run->stride, (size_t)size);
    return strip;
}

FY_REDUCE_FUNCTION fy_item item_at(int size, const char *items, int64_t index)
{
    const char *item = items + index * size;
    uint16_t two;
    uint32_t four;
    uint64_t low, high = 0;
    if (size == 1)
        return (fy_item){(uint8_t)*item, 0};
    if (size == 2) {
        memcpy(&two, item, 2);
        return (fy_item){two, 0};
    }
    if (size == 4) {
        memcpy(&four, item, 4);
        return (fy_item){four, 0};
    }
    memcpy(&low, item, 8);
    if (size == 16)
        memcpy(&high, item + 8, 8);
    return (fy_item){low, high};
}

FY_REDUCE_FUNCTION void set_item(int size, char *items, int64_t index, fy_item value)
{
    char *item = items + index * size;
    if (size == 1)
        *item = (char)value.low;
    else if (size == 2)
        memcpy(item, &(uint16_t){(uint16_t)value.low}, 2);
    else if (size == 4)
        memcpy(item, &(uint32_t){(uint32_t)value.low}, 4);
    else
        memcpy(item, &(uint64_t){value.low}, 8);
    if (size == 16)
        memcpy(item + 8, &(uint64_t){value.high}, 8);
}

/* In memory a strip has only the words that its form uses. */
typedef struct wide_strip {
    uint64_t words[FY_PARTIAL_WORDS][WIDE_LANES];
} __attribute__((may_alias)) wide_strip;

FY_REDUCE_FUNCTION fy_partial get_lane(int words, const wide_strip *strip, int lane)
{
    return FY_PARTIAL(strip->words[0][lane], words > 1 ? strip->words[1][lane] : 0,
                      words > 2 ? strip->words[2][lane] : 0, words > 3 ? strip->words[3][lane] : 0);
}

FY_REDUCE_FUNCTION void set_lane(int words, wide_strip *strip, int lane, fy_partial partial)
{
    strip->words[0][lane] = partial.words[0];
    if (words > 1)
        strip->words[1][lane] = partial.words[1];
    if (words > 2)
        strip->words[2][lane] = partial.words[2];
    if (words > 3)
        strip->words[3][lane] = partial.words[3];
}

FY_REDUCE_FUNCTION void start_strip(fy_reduce_form form, wide_strip *strip)
{
    const fy_partial start = fy_partial_start(form);
    FY_EACH_LANE (lane, WIDE_LANES)
        set_lane(fy_form_words(form), strip, lane, start);
}

/* Takes in one row, whose items are `pitch` bytes apart. Compilers vectorise 16-bit floats only if
 * a loop of its own widens them. */
FY_REDUCE_FUNCTION void add_row(fy_reduce_form form, const fy_recipe *recipe, wide_strip *strip,
                                const char *items, int64_t pitch, int64_t index)
{
    uint32_t singles[WIDE_LANES];
    if (form.size == 2 && form.reading == FY_AS_FLOAT && !fy_form_has_index(form)) {
        FY_EACH_LANE (lane, WIDE_LANES)
            singles[lane] = fy_item_single(recipe, item_at(2, items, lane));
        items = (const char *)singles;
        pitch = form.size = 4;
    }
    const int words = fy_form_words(form);
    FY_EACH_LANE (lane, WIDE_LANES)
        set_lane(words, strip, lane,
                 fy_partial_add(form, recipe, get_lane(words, strip, lane),
                                item_at(form.size, items + lane * pitch, 0), (uint64_t)index));
}

/* Works on a copy of the strip, which can stay in registers. */
FY_REDUCE_FUNCTION void add_to_strip(fy_reduce_form form, const fy_recipe *recipe,
                                     wide_strip *strip, fy_run rows, int64_t pitch, lookahead ahead)
{
    const int words = fy_form_words(form);
    wide_strip held;
    FY_EACH_LANE (lane, WIDE_LANES)
        set_lane(words, &held, lane, get_lane(words, strip, lane));
    for (int64_t row = 0; row < rows.count; row++, rows.index += rows.step) {
        const char *items = rows.start + row * rows.stride;
        fetch_ahead(&ahead, WIDE_LANES * form.size * (pitch == form.size ? 1 : 2));
        add_row(form, recipe, &held, items, pitch, rows.index);
        if (fy_form_rescales_late(form) && (rows.count - 1 - row) % FY_ADDS_PER_SETTLE == 0)
            FY_EACH_LANE (lane, WIDE_LANES)
                set_lane(words, &held, lane, fy_partial_settle(form, get_lane(words, &held, lane)));
    }
    FY_EACH_LANE (lane, WIDE_LANES)
        set_lane(words, strip, lane, get_lane(words, &held, lane));
}

/* Merges the second `half` lanes into the first. Neighbouring lanes are `step` apart in index. */
FY_REDUCE_FUNCTION void fold_strip(fy_reduce_form form, wide_strip *strip, int half, int64_t step)
{
    const int words = fy_form_words(form);
    for (int lane = 0; lane < half; lane++) {
        fy_partial other = fy_partial_move(form, get_lane(words, strip, half + lane), half * step);
        set_lane(words, strip, lane, fy_partial_merge(form, get_lane(words, strip, lane), other));
    }
}

FY_REDUCE_FUNCTION fy_partial wide_run(fy_reduce_form form, const fy_recipe *recipe,
                                       fy_partial so_far, const fy_run *run, int64_t pitch)
{
    char padded[WIDE_LANES * sizeof(fy_item)];
    const int64_t strips = run->count / WIDE_LANES, step = WIDE_LANES * run->step;
    const bool has_rest = run->count % WIDE_LANES != 0;
    const fy_run pieces[] = {{run->start, strips, WIDE_LANES * pitch, run->index, step},
                             {has_rest ? pad(padded, form.size, WIDE_LANES, recipe, run) : NULL, 1,
                              0, run->index + strips * step, 0}};
    wide_strip strip;
    start_strip(form, &strip);
    for (int i = 0; i <= has_rest; i++)
        add_to_strip(form, recipe, &strip, pieces[i], i == 0 ? pitch : form.size,
                     look_along(pieces[i].start, pieces[i].stride));
    fold_strip(form, &strip, WIDE_LANES / 2, run->step);
    fold_strip(form, &strip, WIDE_LANES / 4, run->step);
    for (int lane = 0; lane < WIDE_LANES / 4; lane++)
        so_far = fy_partial_merge(
            form, so_far,
            fy_partial_move(form, get_lane(fy_form_words(form), &strip, lane), lane * run->step));
    return so_far;
}

FY_REDUCE_FUNCTION void finish_lanes(fy_reduce_form form, fy_recipe recipe, fy_outcome outcome,
                                     int size, char *restrict out, const wide_strip *strip)
{
    recipe.outcome = outcome;
    for (int lane = 0; lane < WIDE_LANES; lane++) {
        fy_item item = fy_partial_finish(form, &recipe, get_lane(fy_form_words(form), strip, lane));
        set_item(size, out, lane, item);
    }
}

/* Writes a strip's results. The loop vectorises only for a constant outcome and size. */
FY_REDUCE_FUNCTION void finish_strip(fy_reduce_form form, const fy_recipe *recipe,
                                     char *restrict out, const wide_strip *strip)
{
    const bool sums =
        form.method == FY_WHOLE_SUM || form.method == FY_REAL_SUM || form.method == FY_COMPLEX_SUM;
    const int size = form.reading == FY_AS_FLOAT ? form.size : 8;
    if (sums && recipe->outcome == FY_GIVE_MEAN)
        finish_lanes(form, *recipe, FY_GIVE_MEAN, size, out, strip);
    else if (fy_form_has_index(form) && recipe->outcome == FY_GIVE_INDEX)
        finish_lanes(form, *recipe, FY_GIVE_INDEX, 8, out, strip);
    else if (form.reading == FY_AS_TRUTH && recipe->outcome != FY_GIVE_VALUE)
        finish_lanes(form, *recipe, recipe->outcome, recipe->result_size, out, strip);
    else
        finish_lanes(form, *recipe, FY_GIVE_VALUE, size, out, strip);
}

#endif
