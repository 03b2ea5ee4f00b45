/* Makes the loops of each form from those of wide.h and narrow.h. */

/* GCC would copy a strip in halves of vectors, which the loads that follow then
 * have to wait for. */
#ifndef __clang__
#pragma GCC optimize("no-tree-loop-distribute-patterns")
#endif

#include "layout/reduce/strips.h"

#include <ferry/core.h>

#include "layout/reduce/wide.h"

enum {
    SEARCH_BLOCK = 4096 /* bytes; an element's place is sought among no more than twice this */
};

#define NARROW(name) FERRY_JOIN_(name##_, WIDTH)

// NOLINTBEGIN(readability-duplicate-include)
#define WIDTH 8
#include "layout/reduce/narrow.h"
#define WIDTH 16
#include "layout/reduce/narrow.h"
#define WIDTH 32
#define REAL float
#include "layout/reduce/narrow.h"
#define WIDTH 64
#define REAL double
#include "layout/reduce/narrow.h"
// NOLINTEND(readability-duplicate-include)

#define BY_SIZE(size, name, ...)            \
    ((size) == 1   ? name##_8(__VA_ARGS__)  \
     : (size) == 2 ? name##_16(__VA_ARGS__) \
     : (size) == 4 ? name##_32(__VA_ARGS__) \
                   : name##_64(__VA_ARGS__))

FY_REDUCE_FUNCTION size_t strip_size(fy_reduce_form form)
{
    return (size_t)fy_form_words(form) * FY_STRIP_BYTES;
}

/* The first column of the strip that would start at `column`, were the last not moved back. */
FY_REDUCE_FUNCTION int64_t strip_start(fy_reduce_form form, int64_t column, int64_t width)
{
    return FY_MAX(0, FY_MIN(column, width - fy_strip_lanes(form)));
}

FY_REDUCE_FUNCTION fy_partial partial_at(int count, const uint64_t *words)
{
    return FY_PARTIAL(words[0], count > 1 ? words[1] : 0, count > 2 ? words[2] : 0,
                      count > 3 ? words[3] : 0);
}

FY_REDUCE_FUNCTION void conclude(fy_reduce_form form, fy_recipe recipe, fy_slices slices, char *out,
                                 int64_t step)
{
    const int count = fy_form_words(form);
    for (int64_t result = 0; result < slices.results; result++) {
        const uint64_t *words = slices.words + result * slices.pitch;
        fy_partial whole = partial_at(count, words);
        for (int64_t slice = 1; slice < slices.count; slice++)
            whole = fy_partial_merge(
                form, whole, partial_at(count, words + slice * slices.results * slices.pitch));
        set_item(recipe.result_size, out, result * step, fy_partial_finish(form, &recipe, whole));
    }
}

/*
 * Rows are read down one strip after another, and `column` is where this strip starts. Some
 * processors read memory at full speed only in the order of its addresses. So if the rows form one
 * short stretch, the next stretch is fetched in that order. Otherwise each row is fetched a little
 * ahead of the strip. Near the end of the rows, that moves on to the start of the next ones.
 */
FY_REDUCE_FUNCTION lookahead look_across(fy_reduce_form form, const fy_run *rows, int64_t width,
                                         int64_t column)
{
    const uintptr_t start = (uintptr_t)rows->start;
    const uintptr_t below = start + (uintptr_t)rows->count * (uintptr_t)rows->stride;
    const int64_t strip = fy_strip_lanes(form) * form.size;
    const int64_t length = width * form.size, done = column * form.size;
    if (fy_rows_are_close(rows->stride, length))
        return (lookahead){below + (uintptr_t)(done * rows->count), strip};
    const int64_t wanted = done + FY_MIN(FETCH_DISTANCE, length);
    return (lookahead){wanted < length ? start + (uintptr_t)wanted
                                       : below + (uintptr_t)(wanted - length),
                       rows->stride};
}

/* The choices are made here, on the macro's constants, and not in a function. A compiler then drops
 * the other forms' loops before it has inlined them, which halves its time. Each function works on
 * a copy of the recipe, which no store can change. */
#define DEFINE_LOOPS(name, attributes, method, reading, size)                                      \
    attributes static void add_run_##name(const fy_recipe *given, fy_partial *partial,             \
                                          const fy_run *run)                                       \
    {                                                                                              \
        const fy_recipe recipe = *given;                                                           \
        const fy_reduce_form form = {method, reading, size, false};                                \
        if (method == FY_BEST && run->stride != size)                                              \
            *partial = BY_SIZE(size, best_stepped_run, form, &recipe, *partial, run);              \
        else if (FY_SUMS_OVER_GAPS(method, reading, size) && run->stride != size)                  \
            *partial = wide_run(form, &recipe, *partial, run, run->stride);                        \
        else if (method == FY_BEST || method == FY_FIRST_BEST)                                     \
            *partial = BY_SIZE(size, best_run, form, &recipe, *partial, run);                      \
        else if (reading == FY_AS_TRUTH && size <= 8)                                              \
            *partial = BY_SIZE(size, count_run, &recipe, *partial, run);                           \
        else                                                                                       \
            *partial = wide_run(form, &recipe, *partial, run, size);                               \
    }                                                                                              \
                                                                                                   \
    attributes static void add_rows_##name(const fy_recipe *given, char *lanes, int64_t width,     \
                                           const fy_run *run)                                      \
    {                                                                                              \
        const fy_recipe recipe = *given;                                                           \
        const fy_reduce_form form = {method, reading, size, false};                                \
        const fy_run whole = *run;                                                                 \
        for (int64_t column = 0; column < width; column += fy_strip_lanes(form)) {                 \
            fy_run rows = whole;                                                                   \
            rows.start += strip_start(form, column, width) * size;                                 \
            const lookahead ahead = look_across(form, &whole, width, column);                      \
            if (method == FY_BEST)                                                                 \
                BY_SIZE(size, raise_keys, form, &recipe, lanes, fy_strip_lanes(form), rows,        \
                        ahead);                                                                    \
            else if (method == FY_FIRST_BEST && size < 8)                                          \
                BY_SIZE(size, raise_firsts, form, &recipe, (wide_strip *)lanes, rows, ahead);      \
            else                                                                                   \
                add_to_strip(form, &recipe, (wide_strip *)lanes, rows, size, ahead);               \
            lanes += strip_size(form);                                                             \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    attributes static void finish_##name(const fy_recipe *given, const char *lanes, int64_t width, \
                                         char *out)                                                \
    {                                                                                              \
        const fy_recipe recipe = *given;                                                           \
        const fy_reduce_form form = {method, reading, size, false};                                \
        for (int64_t column = 0; column < width; column += fy_strip_lanes(form)) {                 \
            char *to = out + strip_start(form, column, width) * recipe.result_size;                \
            if (method == FY_BEST)                                                                 \
                BY_SIZE(size, decode_keys, form, &recipe, to, lanes);                              \
            else                                                                                   \
                finish_strip(form, &recipe, to, (const wide_strip *)lanes);                        \
            lanes += strip_size(form);                                                             \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    attributes static void conclude_##name(const fy_recipe *given, const fy_slices *slices,        \
                                           char *out, int64_t step)                                \
    {                                                                                              \
        conclude((fy_reduce_form){method, reading, size, false}, *given, *slices, out, step);      \
    }                                                                                              \
                                                                                                   \
    static const fy_strip_loops loops_##name = {add_run_##name, add_rows_##name, finish_##name,    \
                                                conclude_##name};

DEFINE_LOOPS(plain, , given->form.method, given->form.reading, given->form.size)

#ifdef __x86_64__
#define USUAL __attribute__((target("avx2")))
#define WIDEST __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))
#define HAS_USUAL __builtin_cpu_supports("avx2")
#define HAS_WIDEST                                                               \
    (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && \
     __builtin_cpu_supports("avx512vl"))
#else
#define USUAL
#define WIDEST
#define HAS_USUAL true
#define HAS_WIDEST false
#endif

#define DEFINE_FORM(method, reading, size)                                               \
    DEFINE_LOOPS(method##_##reading##_##size, USUAL, FY_##method, FY_AS_##reading, size) \
    DEFINE_LOOPS(widest_##method##_##reading##_##size, WIDEST, FY_##method, FY_AS_##reading, size)
FY_EACH_FORM(DEFINE_FORM)

/* Elements of 1 or 2 bytes fill only parts of the widest vectors, and are slower with them, unless
 * they need AVX-512's multiplication. The compiler drops the unused copies. */
#define USUAL_ROW(method, reading, size) &loops_##method##_##reading##_##size,
#define WIDEST_ROW(method, reading, size)                                                      \
    size >= 4 || FY_##method == FY_WHOLE_PRODUCT ? &loops_widest_##method##_##reading##_##size \
                                                 : &loops_##method##_##reading##_##size,

const fy_strip_loops *fy_strip_loops_at(const fy_recipe *recipe, fy_vector_level most)
{
    static const fy_strip_loops *const usual[] = {FY_EACH_FORM(USUAL_ROW)};
    static const fy_strip_loops *const widest[] = {FY_EACH_FORM(WIDEST_ROW)};
    if (most >= FY_WIDEST_VECTORS && HAS_WIDEST)
        return widest[recipe->form_number];
    return most >= FY_USUAL_VECTORS && HAS_USUAL ? usual[recipe->form_number] : &loops_plain;
}

void fy_lanes_start(fy_reduce_form form, char *lanes, int64_t width)
{
    const size_t size = strip_size(form);
    const size_t total = (size_t)fy_divide_up(width, fy_strip_lanes(form)) * size;
    start_strip(form, (wide_strip *)lanes);
    for (size_t done = size; done < total; done *= 2)
        memcpy(lanes + done, lanes, FY_MIN(done, total - done));
}

void fy_lanes_save(fy_reduce_form form, const char *lanes, int64_t width, uint64_t *words,
                   int64_t pitch)
{
    const int count = fy_strip_lanes(form), used = (int)FY_MIN(count, width);
    for (int64_t column = 0; column < width; column += count, lanes += strip_size(form)) {
        uint64_t *to = words + strip_start(form, column, width) * pitch;
        const int size = FY_STRIP_BYTES / count;
        for (int word = 0; word < fy_form_words(form); word++)
            for (int lane = 0; lane < used; lane++)
                to[lane * pitch + word] = item_at(size, lanes + word * FY_STRIP_BYTES, lane).low;
    }
}
