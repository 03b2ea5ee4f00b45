/* Conversions. The form's `type` is the result's, and its `second_type` the source's. */
#ifndef FY_PTX_MEANINGS_CONVERT_H
#define FY_PTX_MEANINGS_CONVERT_H

#include "ptx/meanings/formats.h"

static inline uint64_t saturate(uint64_t value, const fy_ptx_type *to, const fy_ptx_type *from)
{
    value = fy_ptx_extend(value, from);
    if (from->sign && value > INT64_MAX)
        return to->sign ? FY_MAX(value, -to->sign) : 0;
    return FY_MIN(value, to->mask - to->sign);
}

static inline bool is_half(const fy_ptx_type *type)
{
    return type->kind == FY_PTX_FLOAT && type->bits == 16 && type->exponent_bits == 5;
}

/* In cvt, .ftz is about single precision alone, and the GPU ignores it on the way to f16. */
static inline unsigned flags_for(const fy_ptx_form *form, const fy_ptx_type *type)
{
    return type->bits == 32 && !is_half(&form->type) ? form->flags
                                                     : form->flags & ~(unsigned)FY_PTX_FTZ;
}

static inline double source_value(const fy_ptx_form *form, uint64_t bits)
{
    const fy_ptx_type *from = &form->second_type;
    double value = fy_ptx_widen(fy_ptx_input(bits, from, flags_for(form, from)), from);
    if (!(form->flags & FY_PTX_INTEGRAL))
        return value;
    switch (form->rounding) {
    case FY_PTX_TO_ZERO:
        return trunc(value);
    case FY_PTX_DOWN:
        return floor(value);
    case FY_PTX_UP:
        return ceil(value);
    default:
        return rint(value);
    }
}

static inline uint64_t float_to_integer(const fy_ptx_form *form, uint64_t bits)
{
    const fy_ptx_type *to = &form->type;
    double value = source_value(form, bits);
    uint64_t highest = to->mask - to->sign;
    if (isnan(value))
        return to->bits == 64 || form->second_type.bits == 64 ? fy_ptx_extend(to->mask / 2 + 1, to)
                                                              : 0;
    if (value >= (double)highest)
        return highest;
    if (value <= -(double)to->sign)
        return -to->sign;
    if (to->bits <= 32)
        return to->sign ? (uint64_t)(int64_t)(int32_t)value : (uint32_t)value;
    return to->sign ? (uint64_t)(int64_t)value : (uint64_t)value;
}

/* The host's own conversion, from the narrowest of its integers that holds the value. */
#define CONVERTED(floating, value, from)                                                     \
    ((from)->bits < 32 || ((from)->bits == 32 && (from)->sign) ? (floating)(int32_t)(value)  \
     : (from)->bits == 32                                      ? (floating)(uint32_t)(value) \
     : (from)->sign                                            ? (floating)(int64_t)(value)  \
                                                               : (floating)(value))

static inline uint64_t integer_to_float(const fy_ptx_form *form, uint64_t value)
{
    const fy_ptx_type *to = &form->type;
    const fy_ptx_type *from = &form->second_type;
    value = fy_ptx_extend(value, from);
    if (to->bits >= 32 && !form->rounding && !(form->flags & FY_PTX_SAT))
        return to->bits == 64 ? fy_ptx_double_bits(CONVERTED(double, value, from))
                              : fy_ptx_float_bits(CONVERTED(float, value, from));
    bool negative = from->sign && value > INT64_MAX;
    return fy_ptx_finish(fy_ptx_round(negative, negative ? -value : value, 0, to, form->rounding),
                         to, form->flags);
}

/* The GPU makes tf32 of singles with integer arithmetic when it rounds away, so a NaN is only cut
 * short. */
static inline uint64_t nan_to_tf32(const fy_ptx_form *form, uint64_t bits)
{
    const uint32_t step = 0x2000;
    if (form->rounding != FY_PTX_AWAY)
        return INT32_MAX & -step;
    return (bits & -step) - (form->flags & FY_PTX_SATFINITE ? step : 0);
}

/* A conversion to or from a double keeps a NaN's sign and the top of its payload. */
static inline uint64_t convert_nan(const fy_ptx_form *form, uint64_t bits)
{
    const fy_ptx_type *to = &form->type;
    const fy_ptx_type *from = &form->second_type;
    if (to->bits == 32 && to->fraction_bits == 10)
        return nan_to_tf32(form, bits);
    /* With no modifier and no change of exponent, the conversion only moves bits. */
    if (!form->flags && to->exponent_bits == from->exponent_bits &&
        to->bits >= FY_MAX(from->bits, 32))
        return (bits & from->mask) << (to->bits - from->bits);
    if (flags_for(form, from) & FY_PTX_FTZ)
        bits = from->sign - 1;
    if (to->bits != 64 && from->bits != 64)
        return to->sign - 1;
    uint64_t payload =
        (bits << (64 - from->fraction_bits) | UINT64_C(1) << 63) >> (64 - to->fraction_bits);
    return (bits & from->sign ? to->sign : 0) | fy_ptx_infinity(to) | payload;
}

static inline double largest_finite(const fy_ptx_type *type)
{
    return type->exponent_bits == 4
               ? 448
               : fy_ptx_widen(fy_ptx_round(false, 1, 1024, type, FY_PTX_TO_ZERO), type);
}

static inline uint64_t float_to_float(const fy_ptx_form *form, uint64_t bits)
{
    const fy_ptx_type *to = &form->type;
    const bool flushes = flags_for(form, to) & FY_PTX_FTZ;
    const bool host_can_narrow = fy_ptx_is_single(to) && (fy_ptx_is_single(&form->second_type) ||
                                                          (!flushes && !form->rounding));
    double value = source_value(form, bits);
    if (isnan(value))
        bits = convert_nan(form, bits);
    else if (form->flags & FY_PTX_RELU && signbit(value))
        bits = 0;
    else if (to->bits == 64)
        bits = fy_ptx_double_bits(value);
    else if (form->flags & FY_PTX_SATFINITE && fabs(value) > largest_finite(to))
        bits = fy_ptx_narrow(copysign(largest_finite(to), value), to, FY_PTX_NEAREST);
    else if (host_can_narrow)
        bits = fy_ptx_float_bits((float)value);
    else if (flushes)
        bits = fy_ptx_narrow_flushing(value, to, form->rounding);
    else
        bits = fy_ptx_narrow(value, to, form->rounding);
    return fy_ptx_finish(bits, to, form->flags & FY_PTX_SAT);
}

static inline uint64_t floats_to_pair(const fy_ptx_form *form, uint64_t high, uint64_t low)
{
    return float_to_float(form, high) << form->type.bits | float_to_float(form, low);
}

static inline uint64_t pack(const fy_ptx_form *form, uint64_t high, uint64_t low, uint64_t rest)
{
    const fy_ptx_type *to = &form->type;
    rest = rest << to->bits | (saturate(high, to, &form->second_type) & to->mask);
    return rest << to->bits | (saturate(low, to, &form->second_type) & to->mask);
}

FY_PTX_MEANING(resize, fy_ptx_extend(fy_ptx_extend(a, &form->second_type), type))
FY_PTX_MEANING(resize_saturating, saturate(a, type, &form->second_type))
FY_PTX_MEANING(to_integer, float_to_integer(form, a))
FY_PTX_MEANING(from_integer, integer_to_float(form, a))
FY_PTX_MEANING(between_floats, float_to_float(form, a))
FY_PTX_MEANING(two_to_pair, floats_to_pair(form, a, b))
FY_PTX_MEANING(pair_to_pair, floats_to_pair(form, a >> form->second_type.bits, a))
FY_PTX_MEANING(pack_saturating, pack(form, a, b, c))

#endif
