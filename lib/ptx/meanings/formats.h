/* Floating-point formats in software, for the types and roundings that the host lacks. */
#ifndef FY_PTX_MEANINGS_FORMATS_H
#define FY_PTX_MEANINGS_FORMATS_H

#include "ptx/meanings/numbers.h"

static inline int bias(const fy_ptx_type *type)
{
    return (1 << (type->exponent_bits - 1)) - 1;
}

/* For the exponents of normal doubles. */
static inline double power_of_two(int exponent)
{
    return fy_ptx_double((uint64_t)(exponent + 1023) << 52);
}

/* e4m3 spends its top exponent on numbers: it has no infinity, and one NaN of each sign. */
static inline bool is_finite_only(const fy_ptx_type *type)
{
    return type->exponent_bits == 4;
}

/* The exact value of one part of any floating type. */
static inline double fy_ptx_widen(uint64_t bits, const fy_ptx_type *type)
{
    if (type->bits == 64)
        return fy_ptx_double(bits);
    if (type->bits == 32)
        return fy_ptx_float(bits);
    uint64_t magnitude = bits & (type->sign - 1);
    uint64_t one = UINT64_C(1) << type->fraction_bits;
    int exponent = (int)(magnitude >> type->fraction_bits);
    double value;
    if (is_finite_only(type) ? magnitude == type->sign - 1 : fy_ptx_is_nan(bits, type))
        value = NAN;
    else if (!is_finite_only(type) && magnitude == fy_ptx_infinity(type))
        value = INFINITY;
    else
        value = (double)(int32_t)(magnitude % one + (exponent ? one : 0)) *
                power_of_two(FY_MAX(exponent, 1) - bias(type) - type->fraction_bits);
    return bits & type->sign ? -value : value;
}

/* `lost` is the part that was cut off, as a fraction of 2^64. */
static inline bool rounds_up(bool negative, uint64_t kept, uint64_t lost, fy_ptx_rounding rounding)
{
    const uint64_t half = UINT64_C(1) << 63;
    switch (rounding) {
    case FY_PTX_NEAREST:
        return lost > half || (lost == half && kept & 1);
    case FY_PTX_AWAY:
        return lost >= half;
    case FY_PTX_DOWN:
        return lost && negative;
    case FY_PTX_UP:
        return lost && !negative;
    default:
        return false;
    }
}

/* Puts the sign on, and moves tf32 to the top of its 32 bits. */
static inline uint64_t assemble(bool negative, uint64_t magnitude, const fy_ptx_type *type)
{
    int padding = type->bits - 1 - type->exponent_bits - type->fraction_bits;
    return magnitude << padding | (negative ? type->sign : 0);
}

/* The floating type's nearest value, in the given direction, to `magnitude` times 2 to the power
 * `exponent`. */
static inline uint64_t fy_ptx_round(bool negative, uint64_t magnitude, int exponent,
                                    const fy_ptx_type *type, fy_ptx_rounding rounding)
{
    if (!magnitude)
        return assemble(negative, 0, type);
    int lowest = 1 - bias(type);
    int top = FY_MAX(63 - __builtin_clzll(magnitude) + exponent, lowest);
    int shift = top - type->fraction_bits - exponent;
    uint64_t kept = 0;
    uint64_t lost = shift == 64 ? magnitude : 1;
    if (shift <= 0) {
        kept = magnitude << -shift;
        lost = 0;
    } else if (shift < 64) {
        kept = magnitude >> shift;
        lost = magnitude << (64 - shift);
    }
    /* The leading bit of `kept` carries into the exponent. */
    uint64_t result = ((uint64_t)(top - lowest) << type->fraction_bits) + kept +
                      rounds_up(negative, kept, lost, rounding);
    if (!is_finite_only(type) && result >= fy_ptx_infinity(type))
        result = fy_ptx_infinity(type) - !rounds_up(negative, 0, UINT64_MAX, rounding);
    return assemble(negative, result, type);
}

/* The same for a double. NaN gives the GPU's canonical NaN. */
static inline uint64_t fy_ptx_narrow(double value, const fy_ptx_type *type,
                                     fy_ptx_rounding rounding)
{
    uint64_t bits = fy_ptx_double_bits(value);
    bool negative = bits >> 63;
    if (isnan(value))
        return type->sign - 1;
    if (isinf(value))
        return assemble(negative, fy_ptx_infinity(type), type);
    const uint64_t one = UINT64_C(1) << 52;
    int exponent = (int)(bits >> 52 & 0x7FF);
    return fy_ptx_round(negative, bits % one + (exponent ? one : 0), FY_MAX(exponent, 1) - 1075,
                        type, rounding);
}

/* The same under .ftz. What is flushed is decided as if the exponent had no lower limit, so a value
 * may become zero though it would round up to the least normal number. */
static inline uint64_t fy_ptx_narrow_flushing(double value, const fy_ptx_type *type,
                                              fy_ptx_rounding rounding)
{
    uint64_t doubled = fy_ptx_narrow(2 * value, type, rounding);
    if ((doubled & (type->sign - 1)) < UINT64_C(2) << type->fraction_bits)
        return doubled & type->sign;
    return fy_ptx_narrow(value, type, rounding);
}

/* Applies .ftz, .sat and .relu to one part of a result. */
static inline uint64_t fy_ptx_finish(uint64_t bits, const fy_ptx_type *type, unsigned flags)
{
    bits = fy_ptx_input(bits, type, flags);
    if (!(flags & (FY_PTX_SAT | FY_PTX_RELU)))
        return bits;
    if (fy_ptx_is_nan(bits, type))
        return flags & FY_PTX_SAT ? 0 : bits;
    if (bits & type->sign)
        return 0;
    uint64_t one = (uint64_t)bias(type) << type->fraction_bits;
    return flags & FY_PTX_SAT ? FY_MIN(bits, one) : bits;
}

/* Whether one part of a floating type is less than another. */
static inline bool fy_ptx_is_less(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    return fy_ptx_is_single(type) ? fy_ptx_float(a) < fy_ptx_float(b)
                                  : fy_ptx_widen(a, type) < fy_ptx_widen(b, type);
}

/* The lesser or greater of two parts of a floating type, as min and max choose it. */
static inline uint64_t fy_ptx_extreme(uint64_t a, uint64_t b, bool greater, const fy_ptx_type *type,
                                      unsigned flags)
{
    a = fy_ptx_input(a, type, flags);
    b = fy_ptx_input(b, type, flags);
    bool a_is_nan = fy_ptx_is_nan(a, type);
    bool b_is_nan = fy_ptx_is_nan(b, type);
    uint64_t sign = 0;
    if (flags & FY_PTX_XORSIGN) {
        sign = (a ^ b) & type->sign;
        a &= ~type->sign;
        b &= ~type->sign;
    }
    /* Equal numbers differ only as zeros, of which -0 counts as the lesser. */
    uint64_t chosen = greater ? a & b : a | b;
    chosen = fy_ptx_is_less(a, b, type) ? (greater ? b : a) : chosen;
    chosen = fy_ptx_is_less(b, a, type) ? (greater ? a : b) : chosen;
    chosen = b_is_nan ? a : chosen;
    chosen = a_is_nan ? b : chosen;
    uint64_t nan = type->bits == 64 ? b | FY_PTX_DOUBLE_QUIET : type->sign - 1;
    return (flags & FY_PTX_KEEP_NAN ? a_is_nan | b_is_nan : a_is_nan & b_is_nan) ? nan
                                                                                 : chosen | sign;
}

static inline uint64_t combine_floats(const fy_ptx_form *form, uint64_t old, uint64_t value)
{
    const fy_ptx_type *type = &form->type;
    if (form->operation != FY_PTX_ADD)
        return fy_ptx_extreme(old, value, form->operation == FY_PTX_MAX, type, 0);
    if (fy_ptx_is_single(type)) {
        float sum = fy_ptx_float(old) + fy_ptx_float(value);
        return isnan(sum) ? INT32_MAX : fy_ptx_float_bits(sum);
    }
    /* A double has over twice the digits of the narrower types, so rounding twice does no harm. */
    double sum = fy_ptx_widen(old, type) + fy_ptx_widen(value, type);
    if (type->bits == 64)
        return fy_ptx_double_result(sum, old, value, 0);
    return fy_ptx_narrow(sum, type, FY_PTX_NEAREST);
}

/* What the form's `operation` makes of the value that is there and a new one. */
static inline uint64_t fy_ptx_combine(const fy_ptx_form *form, uint64_t old, uint64_t value)
{
    const fy_ptx_type *type = &form->type;
    if (type->kind == FY_PTX_FLOAT) {
        uint64_t result = combine_floats(form, old, value);
        if (type->parts == 2)
            result |= combine_floats(form, old >> 16, value >> 16) << 16;
        return result;
    }
    bool below = fy_ptx_is_below(old, value, type);
    switch (form->operation) {
    case FY_PTX_AND:
        return old & value;
    case FY_PTX_OR:
        return old | value;
    case FY_PTX_XOR:
        return old ^ value;
    case FY_PTX_ADD:
        return old + value;
    case FY_PTX_MIN:
        return below ? old : value;
    case FY_PTX_MAX:
        return below ? value : old;
    case FY_PTX_INC:
        return below ? old + 1 : 0;
    case FY_PTX_DEC:
        return (old & type->mask) == 0 || (old & type->mask) > (value & type->mask) ? value
                                                                                    : old - 1;
    default:
        return value;
    }
}

#endif
