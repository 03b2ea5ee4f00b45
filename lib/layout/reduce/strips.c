/* Makes the loops of each form from those of wide.h and narrow.h. */

/* GCC would copy a strip in halves of vectors, which the loads that follow then
 * have to wait for. */
#ifndef __clang__
#pragma GCC optimize("no-tree-loop-distribute-patterns")
#endif

#include "layout/reduce/strips.h"

#include <ferry/core.h>

#include "layout/reduce/wide.h"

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

/* The choices are made here, on the macro's constants, and not in a function. A compiler then drops
 * the other forms' loops before it has inlined them, which halves its time. Each function works on
 * a copy of the recipe, which no store can change. */
#define DEFINE_LOOPS(name, attributes, method, reading, size)                                      \
    attributes static void add_run_##name(const fy_recipe *given, fy_partial *partial,             \
                                          const fy_run *run)                                       \
    {                                                                                              \
        const fy_recipe recipe = *given;                                                           \
        const fy_reduce_form form = {method, reading, size, false};                                \
        if (method == FY_BEST || method == FY_FIRST_BEST)                                          \
            *partial = BY_SIZE(size, best_run, form, &recipe, *partial, run);                      \
        else if (reading == FY_AS_TRUTH && size <= 8)                                              \
            *partial = BY_SIZE(size, count_run, &recipe, *partial, run);                           \
        else if (FY_TAKES_GAPS(method, reading, size) && run->stride != size)                      \
            *partial = wide_run(form, &recipe, *partial, run, run->stride);                        \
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
            if (method == FY_BEST)                                                                 \
                BY_SIZE(size, raise_keys, form, &recipe, lanes, rows);                             \
            else                                                                                   \
                add_to_strip(form, &recipe, (wide_strip *)lanes, rows, size);                      \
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
    }

DEFINE_LOOPS(plain, , given->form.method, given->form.reading, given->form.size)

/* Elements of 8 bytes or more take so many instructions that the widest vectors pay. For the others
 * memory sets the pace, and the compiler drops their unused copies. */
#ifdef __x86_64__
#define USUAL __attribute__((target("avx2")))
#define WIDEST __attribute__((target("avx512f,avx512dq,avx512vl")))
#define HAS_USUAL __builtin_cpu_supports("avx2")
#define HAS_WIDEST (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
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

#define USUAL_LOOPS(name) {add_run_##name, add_rows_##name, finish_##name},
#define WIDEST_LOOPS(name, size)                           \
    {size >= 8 ? add_run_widest_##name : add_run_##name,   \
     size >= 8 ? add_rows_widest_##name : add_rows_##name, \
     size >= 8 ? finish_widest_##name : finish_##name},
#define USUAL_ROW(method, reading, size) USUAL_LOOPS(method##_##reading##_##size)
#define WIDEST_ROW(method, reading, size) WIDEST_LOOPS(method##_##reading##_##size, size)

const fy_strip_loops *fy_strip_loops_at(const fy_recipe *recipe, fy_vector_level most)
{
    static const fy_strip_loops usual[] = {FY_EACH_FORM(USUAL_ROW)};
    static const fy_strip_loops widest[] = {FY_EACH_FORM(WIDEST_ROW)};
    static const fy_strip_loops plain = {add_run_plain, add_rows_plain, finish_plain};
    if (most >= FY_WIDEST_VECTORS && HAS_WIDEST)
        return &widest[recipe->form_number];
    return most >= FY_USUAL_VECTORS && HAS_USUAL ? &usual[recipe->form_number] : &plain;
}

void fy_lanes_start(fy_reduce_form form, char *lanes, int64_t width)
{
    const size_t size = strip_size(form);
    const size_t total = (size_t)fy_divide_up(width, fy_strip_lanes(form)) * size;
    start_strip(form, (wide_strip *)lanes);
    for (size_t done = size; done < total; done *= 2)
        memcpy(lanes + done, lanes, FY_MIN(done, total - done));
}

fy_partial fy_lanes_get(fy_reduce_form form, const char *lanes, int64_t width, int64_t column)
{
    const int count = fy_strip_lanes(form), number = (int)column / count;
    const int lane = (int)(column - strip_start(form, number * count, width));
    const char *strip = lanes + (size_t)number * strip_size(form);
    if (form.method == FY_BEST)
        return FY_PARTIAL(item_at(form.size, strip, lane).low);
    return get_lane(fy_form_words(form), (const wide_strip *)strip, lane);
}
