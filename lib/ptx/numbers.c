/* Floating-point formats in software, for the types and roundings that the host lacks. */
#include "ptx/numbers.h"

#include "base/arithmetic.h"

static int bias(const fy_ptx_type *type)
{
    return (1 << (type->exponent_bits - 1)) - 1;
}

/* e4m3 spends its top exponent on numbers: it has no infinity, and one NaN of each sign. */
static bool is_finite_only(const fy_ptx_type *type)
{
    return type->exponent_bits == 4;
}

double fy_ptx_widen(uint64_t bits, const fy_ptx_type *type)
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
        value = ldexp((double)(magnitude % one + (exponent ? one : 0)),
                      FY_MAX(exponent, 1) - bias(type) - type->fraction_bits);
    return bits & type->sign ? -value : value;
}

/* `lost` is the part that was cut off, as a fraction of 2^64. */
static bool rounds_up(bool negative, uint64_t kept, uint64_t lost, fy_ptx_rounding rounding)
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
static uint64_t assemble(bool negative, uint64_t magnitude, const fy_ptx_type *type)
{
    int padding = type->bits - 1 - type->exponent_bits - type->fraction_bits;
    return magnitude << padding | (negative ? type->sign : 0);
}

uint64_t fy_ptx_round(bool negative, uint64_t magnitude, int exponent, const fy_ptx_type *type,
                      fy_ptx_rounding rounding)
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

uint64_t fy_ptx_narrow(double value, const fy_ptx_type *type, fy_ptx_rounding rounding)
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

uint64_t fy_ptx_narrow_flushing(double value, const fy_ptx_type *type, fy_ptx_rounding rounding)
{
    uint64_t doubled = fy_ptx_narrow(2 * value, type, rounding);
    if ((doubled & (type->sign - 1)) < UINT64_C(2) << type->fraction_bits)
        return doubled & type->sign;
    return fy_ptx_narrow(value, type, rounding);
}

uint64_t fy_ptx_finish(uint64_t bits, const fy_ptx_type *type, unsigned flags)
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

/* Sorts as the value does, with -0 just below +0. */
static uint64_t float_rank(uint64_t bits, const fy_ptx_type *type)
{
    return (bits & type->sign ? ~bits : bits | type->sign) & type->mask;
}

unsigned fy_ptx_order(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    if (fy_ptx_is_nan(a, type) || fy_ptx_is_nan(b, type))
        return FY_PTX_UNORDERED;
    if (!((a ^ b) & type->mask) || !((a | b) & (type->sign - 1)))
        return FY_PTX_EQUAL;
    return float_rank(a, type) < float_rank(b, type) ? FY_PTX_LESS : FY_PTX_GREATER;
}

uint64_t fy_ptx_extreme(uint64_t a, uint64_t b, bool greater, const fy_ptx_type *type,
                        unsigned flags)
{
    a = fy_ptx_input(a, type, flags);
    b = fy_ptx_input(b, type, flags);
    bool a_is_nan = fy_ptx_is_nan(a, type);
    bool b_is_nan = fy_ptx_is_nan(b, type);
    if (flags & FY_PTX_KEEP_NAN ? a_is_nan || b_is_nan : a_is_nan && b_is_nan)
        return type->bits == 64 ? b | FY_PTX_DOUBLE_QUIET : type->sign - 1;
    uint64_t sign = 0;
    if (flags & FY_PTX_XORSIGN) {
        sign = (a ^ b) & type->sign;
        a &= ~type->sign;
        b &= ~type->sign;
    }
    if (a_is_nan || b_is_nan)
        return (a_is_nan ? b : a) | sign;
    return ((float_rank(a, type) > float_rank(b, type)) == greater ? a : b) | sign;
}

static uint64_t combine_floats(const fy_ptx_form *form, uint64_t old, uint64_t value)
{
    const fy_ptx_type *type = &form->type;
    if (form->operation != FY_PTX_ADD)
        return fy_ptx_extreme(old, value, form->operation == FY_PTX_MAX, type, 0);
    /* A double has over twice the digits of the narrower types, so rounding twice does no harm. */
    double sum = fy_ptx_widen(old, type) + fy_ptx_widen(value, type);
    if (type->bits == 64)
        return fy_ptx_double_result(sum, old, value, 0);
    return fy_ptx_narrow(sum, type, FY_PTX_NEAREST);
}

uint64_t fy_ptx_combine(const fy_ptx_form *form, uint64_t old, uint64_t value)
{
    const fy_ptx_type *type = &form->type;
    if (type->kind == FY_PTX_FLOAT) {
        uint64_t result = combine_floats(form, old, value);
        if (type->parts == 2)
            result |= combine_floats(form, old >> 16, value >> 16) << 16;
        return result;
    }
    bool below = fy_ptx_rank(old, type) < fy_ptx_rank(value, type);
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
