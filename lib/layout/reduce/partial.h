/*
 * The arithmetic of every reduction, on partial results. Both C and CUDA include this. Loops pass a
 * constant form, which leaves a few instructions of each function.
 *
 * Elements are combined in whatever order suits the memory. So that the order hardly shows, a sum
 * has about twice the digits of its elements, and a product keeps its exponent apart.
 */
#ifndef FY_PARTIAL_H
#define FY_PARTIAL_H

#include <math.h>

#include "layout/reduce/element.h"

enum {
    FY_PARTIAL_WORDS = 4,
    FY_ADDS_PER_SETTLE = 4 /* the most between calls of fy_partial_settle() */
};

/*
 * Each method uses the first few words, which hold integers or the bits of doubles:
 *
 *     FY_WHOLE_SUM, FY_WHOLE_PRODUCT   the value, which wraps
 *     FY_REAL_SUM                      the value; its rounding error, if that is kept
 *     FY_COMPLEX_SUM                   both parts; their rounding errors, if those are kept
 *     FY_REAL_PRODUCT                  the value; a power of 2 to multiply it by
 *     FY_COMPLEX_PRODUCT               the same; the imaginary part
 *     FY_BEST                          the key
 *     FY_FIRST_BEST                    the key; the index
 *     FY_FIRST_BEST_COMPLEX            the real part; the index; the imaginary part. The parts are
 *                                      negated if the least is best
 */
typedef struct fy_partial {
    uint64_t words[FY_PARTIAL_WORDS];
} fy_partial;

FY_REDUCE_FUNCTION fy_partial fy_partial_from(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    const fy_partial partial = {{a, b, c, d}};
    return partial;
}

/* The words given, and then zeros. Those are spelled out because nvcc 13.0 leaves the rest of a
 * short initialiser undefined, if it is returned and not constant. */
#define FY_PARTIAL(...) FY_FOUR_WORDS(__VA_ARGS__, 0, 0, 0, 0)
#define FY_FOUR_WORDS(a, b, c, d, ...) fy_partial_from(a, b, c, d)

#define FY_DOUBLE_SIGN (1ULL << 63)

/* A double has digits to spare for narrower floats. Sums of anything else keep their error. */
FY_FORM_FUNCTION bool fy_form_keeps_error(fy_reduce_form form)
{
    return form.reading == FY_AS_WHOLE || form.size == (form.method == FY_COMPLEX_SUM ? 16 : 8);
}

FY_FORM_FUNCTION bool fy_form_has_index(fy_reduce_form form)
{
    return form.method == FY_FIRST_BEST || form.method == FY_FIRST_BEST_COMPLEX;
}

FY_FORM_FUNCTION int fy_form_words(fy_reduce_form form)
{
    switch (form.method) {
    case FY_REAL_SUM:
        return fy_form_keeps_error(form) ? 2 : 1;
    case FY_COMPLEX_SUM:
        return fy_form_keeps_error(form) ? 4 : 2;
    case FY_REAL_PRODUCT:
    case FY_FIRST_BEST:
        return 2;
    case FY_COMPLEX_PRODUCT:
    case FY_FIRST_BEST_COMPLEX:
        return 3;
    default:
        return 1;
    }
}

/* The partial result of no elements. Where the best is sought it is the worst that there is. Its
 * index does no harm: the worst wins only if all elements are equal, and then index 0 does. */
FY_REDUCE_FUNCTION fy_partial fy_partial_start(fy_reduce_form form)
{
    const uint64_t lowest = fy_double_bits(-INFINITY);
    switch (form.method) {
    case FY_WHOLE_PRODUCT:
        return FY_PARTIAL(1);
    case FY_REAL_PRODUCT:
    case FY_COMPLEX_PRODUCT:
        return FY_PARTIAL(fy_double_bits(1));
    case FY_FIRST_BEST_COMPLEX:
        return FY_PARTIAL(lowest, 0, lowest);
    default:
        return FY_PARTIAL(0);
    }
}

/* The partial result of one element. An error of -0.0 is one that compilers need not add. */
FY_REDUCE_FUNCTION fy_partial fy_partial_of(fy_reduce_form form, const fy_recipe *recipe,
                                            fy_item item, uint64_t index)
{
    const uint64_t real = fy_double_bits(fy_item_part(form.size, item, 0)),
                   imaginary = fy_double_bits(fy_item_part(form.size, item, 1)),
                   negation = recipe->flip << 63;
    switch (form.method) {
    case FY_WHOLE_SUM:
    case FY_WHOLE_PRODUCT:
        return FY_PARTIAL(form.reading == FY_AS_TRUTH ? fy_item_is_nonzero(form.size, recipe, item)
                                                      : fy_item_whole(form.size, recipe, item));
    case FY_REAL_SUM:
        return FY_PARTIAL(fy_double_bits(fy_item_real(form, recipe, item)), FY_DOUBLE_SIGN);
    case FY_REAL_PRODUCT:
        return FY_PARTIAL(fy_double_bits(fy_item_real(form, recipe, item)));
    case FY_COMPLEX_SUM:
        return FY_PARTIAL(real, imaginary, FY_DOUBLE_SIGN, FY_DOUBLE_SIGN);
    case FY_COMPLEX_PRODUCT:
        return FY_PARTIAL(real, 0, imaginary);
    case FY_FIRST_BEST_COMPLEX:
        return FY_PARTIAL(real ^ negation, index, imaginary ^ negation);
    default:
        return FY_PARTIAL(fy_item_key(form, recipe, item), index);
    }
}

/* Adds one of the `parts` sums of `b` to that of `a`. What the addition rounds away is recovered
 * exactly, by Knuth's two-sum. */
FY_REDUCE_FUNCTION void fy_add_sum(fy_reduce_form form, fy_partial *a, fy_partial b, int part,
                                   int parts)
{
    double x = fy_as_double(a->words[part]), y = fy_as_double(b.words[part]), sum = x + y;
    a->words[part] = fy_double_bits(sum);
    if (!fy_form_keeps_error(form))
        return;
    double taken = sum - x, lost = (x - (sum - taken)) + (y - taken);
    lost += fy_as_double(b.words[parts + part]);
    a->words[parts + part] = fy_double_bits(fy_as_double(a->words[parts + part]) + lost);
}

FY_REDUCE_FUNCTION fy_partial fy_multiply(fy_reduce_form form, fy_partial a, fy_partial b)
{
    double w = fy_as_double(a.words[0]), x = fy_as_double(a.words[2]);
    double y = fy_as_double(b.words[0]), z = fy_as_double(b.words[2]);
    /* Apart from the sums, or Clang would fuse them on some processors and not on others. */
    double wy = w * y, xz = x * z, wz = w * z, xy = x * y;
    if (form.method == FY_REAL_PRODUCT)
        return FY_PARTIAL(fy_double_bits(wy), a.words[1] + b.words[1]);
    return FY_PARTIAL(fy_double_bits(wy - xz), a.words[1] + b.words[1], fy_double_bits(wz + xy));
}

/* An exponent field: a GPU is quickest with 32 bits, and the host's vectors with a double's width.
 */
#ifdef __CUDACC__
typedef int32_t fy_field;
#else
typedef int64_t fy_field;
#endif

/* Brings a product's value to just under 1, so that no element can take it out of range. Zeros,
 * infinities and NaNs stay what they are. */
FY_REDUCE_FUNCTION fy_partial fy_rescale(fy_reduce_form form, fy_partial a)
{
    fy_field field = (fy_field)(a.words[0] >> 52 & 0x7ff),
             other = (fy_field)(a.words[2] >> 52 & 0x7ff);
    field = form.method == FY_COMPLEX_PRODUCT && other > field ? other : field;
    field = field > 2044 ? 2044 : field;
    double scale = fy_as_double((uint64_t)(2045 - field) << 52);
    return FY_PARTIAL(
        fy_double_bits(fy_as_double(a.words[0]) * scale),
        a.words[1] + (uint64_t)(int64_t)(field - 1022),
        form.method == FY_COMPLEX_PRODUCT ? fy_double_bits(fy_as_double(a.words[2]) * scale) : 0);
}

FY_REDUCE_FUNCTION bool fy_is_earlier(fy_reduce_form form, fy_partial b, fy_partial a)
{
    return form.short_index ? (uint32_t)b.words[1] < (uint32_t)a.words[1] : b.words[1] < a.words[1];
}

/* As in NumPy, a number with a NaN in either part beats all others. */
FY_REDUCE_FUNCTION bool fy_complex_beats(fy_reduce_form form, fy_partial b, fy_partial a)
{
    double w = fy_as_double(a.words[0]), x = fy_as_double(a.words[2]);
    double y = fy_as_double(b.words[0]), z = fy_as_double(b.words[2]);
    bool a_is_nan = (w != w) | (x != x), b_is_nan = (y != y) | (z != z);
    bool earlier = fy_is_earlier(form, b, a);
    bool greater = (y > w) | ((y == w) & ((z > x) | ((z == x) & earlier)));
    return (b_is_nan & (!a_is_nan | earlier)) | (!b_is_nan & !a_is_nan & greater);
}

FY_REDUCE_FUNCTION bool fy_key_beats(fy_reduce_form form, fy_partial b, fy_partial a)
{
    bool earlier = form.method == FY_FIRST_BEST && fy_is_earlier(form, b, a);
    if (form.size <= 4) /* a GPU then holds each key in one register */
        return ((uint32_t)b.words[0] > (uint32_t)a.words[0]) |
               (((uint32_t)b.words[0] == (uint32_t)a.words[0]) & earlier);
    return (b.words[0] > a.words[0]) | ((b.words[0] == a.words[0]) & earlier);
}

FY_REDUCE_FUNCTION fy_partial fy_pick(bool second, fy_partial a, fy_partial b)
{
    return FY_PARTIAL(second ? b.words[0] : a.words[0], second ? b.words[1] : a.words[1],
                      second ? b.words[2] : a.words[2]);
}

/* FY_FIRST_BEST where a key and an index have 32 bits each. With the indices exchanged, one 64-bit
 * comparison finds the greater key, or else the lesser index. */
FY_REDUCE_FUNCTION fy_partial fy_pick_short(fy_partial a, fy_partial b)
{
    const uint32_t a_key = (uint32_t)a.words[0], a_index = (uint32_t)a.words[1];
    const uint32_t b_key = (uint32_t)b.words[0], b_index = (uint32_t)b.words[1];
    const bool second = ((uint64_t)b_key << 32 | a_index) > ((uint64_t)a_key << 32 | b_index);
    return FY_PARTIAL(second ? b_key : a_key, second ? b_index : a_index);
}

FY_REDUCE_FUNCTION fy_partial fy_partial_merge(fy_reduce_form form, fy_partial a, fy_partial b)
{
    switch (form.method) {
    case FY_WHOLE_SUM:
        return FY_PARTIAL(a.words[0] + b.words[0]);
    case FY_WHOLE_PRODUCT:
        return FY_PARTIAL(a.words[0] * b.words[0]);
    case FY_REAL_SUM:
        fy_add_sum(form, &a, b, 0, 1);
        return a;
    case FY_COMPLEX_SUM:
        fy_add_sum(form, &a, b, 0, 2);
        fy_add_sum(form, &a, b, 1, 2);
        return a;
    case FY_REAL_PRODUCT:
    case FY_COMPLEX_PRODUCT:
        return fy_rescale(form, fy_multiply(form, a, b));
    case FY_FIRST_BEST_COMPLEX:
        return fy_pick(fy_complex_beats(form, b, a), a, b);
    default:
        if (form.method == FY_FIRST_BEST && form.short_index && form.size <= 4)
            return fy_pick_short(a, b);
        return fy_pick(fy_key_beats(form, b, a), a, b);
    }
}

/* A few factors that are narrower than doubles cannot leave a double's range. */
FY_REDUCE_FUNCTION bool fy_form_rescales_late(fy_reduce_form form)
{
    return (form.method == FY_REAL_PRODUCT && form.size < 8) ||
           (form.method == FY_COMPLEX_PRODUCT && form.size < 16);
}

/* Takes in one element, which has this index among those that go into the result. */
FY_REDUCE_FUNCTION fy_partial fy_partial_add(fy_reduce_form form, const fy_recipe *recipe,
                                             fy_partial a, fy_item item, uint64_t index)
{
    fy_partial b = fy_partial_of(form, recipe, item, index);
    return fy_form_rescales_late(form) ? fy_multiply(form, a, b) : fy_partial_merge(form, a, b);
}

/* Follows the last of a few calls of fy_partial_add(). */
FY_REDUCE_FUNCTION fy_partial fy_partial_settle(fy_reduce_form form, fy_partial a)
{
    return fy_form_rescales_late(form) ? fy_rescale(form, a) : a;
}

/* What the partial result would be, had all its elements' indices been greater by `distance`. */
FY_REDUCE_FUNCTION fy_partial fy_partial_move(fy_reduce_form form, fy_partial a, int64_t distance)
{
    if (fy_form_has_index(form))
        a.words[1] = (form.short_index ? (uint32_t)a.words[1] : a.words[1]) + (uint64_t)distance;
    return a;
}

#endif
