/* Single and double precision. Each expression is one operation of the host, which leaves the
 * compiler nothing to contract. The approximate instructions get nearly exact results. */
#ifndef FY_PTX_MEANINGS_FLOAT_H
#define FY_PTX_MEANINGS_FLOAT_H

#include "ptx/meanings/formats.h"

static const fy_ptx_type single = {FY_PTX_FLOAT, 32, 1, 8, 23, UINT32_MAX, UINT32_C(1) << 31};

static inline float single_input(uint64_t bits, unsigned flags)
{
    return fy_ptx_float(fy_ptx_input(bits, &single, flags));
}

static inline uint64_t single_result(float value, unsigned flags)
{
    uint32_t bits =
        !(flags & FY_PTX_ANY_NAN) && isnan(value) ? INT32_MAX : fy_ptx_float_bits(value);
    return flags & (FY_PTX_FTZ | FY_PTX_SAT) ? fy_ptx_finish(bits, &single, flags) : bits;
}

static inline uint64_t double_result(const fy_ptx_form *form, double value, uint64_t a, uint64_t b,
                                     uint64_t c)
{
    return form->flags & FY_PTX_ANY_NAN ? fy_ptx_double_bits(value)
                                        : fy_ptx_double_result(value, a, b, c);
}

#define F(source) single_input(source, form->flags)
#define D(source) fy_ptx_double(source)
#define SINGLE(name, expression) \
    FY_PTX_MEANING(name, single_result((float)(expression), form->flags))

/* For results that may round up to the least normal number. `expression` is the result times
 * `scale`, and doubling it shows whether .ftz flushes it: see fy_ptx_narrow_flushing(). */
#define UNDERFLOWING(name, expression)                                                            \
    static inline float name##_value(const fy_ptx_form *form, uint64_t a, uint64_t b, uint64_t c) \
    {                                                                                             \
        (void)b, (void)c;                                                                         \
        float scale = 1;                                                                          \
        const float value = (expression);                                                         \
        if (!(form->flags & FY_PTX_FTZ) || fabsf(value) != 0x1p-126F)                             \
            return value;                                                                         \
        scale = 2;                                                                                \
        return fabsf(expression) < 2 * 0x1p-126F ? copysignf(0, value) : value;                   \
    }                                                                                             \
    SINGLE(name, name##_value(form, a, b, c))

/* The reciprocal of a huge divisor is flushed, so the quotient is zero, or NaN for infinity. */
static inline float approximate_quotient(float a, float b)
{
    return fabsf(b) > 0x1p126F ? a * copysignf(0, b) : a / b;
}

/* The next four are good to 30 bits or more. Unlike the C library's,
 * they run in vectors. */
static inline double two_to_the(double power)
{
    /* Adding this rounds to an integer, which the low bits of the sum then hold. */
    const double rounder = 0x1.8p52 + 1023;
    const double clamped = power < -200 ? -200 : power > 200 ? 200 : power;
    const double whole = clamped + rounder;
    const double x = (clamped - (whole - rounder)) * 0x1.62e42fefa39efp-1;
    const double square = x * x;
    const double even =
        1 +
        square * (1. / 2 +
                  square * (1. / 24 +
                            square * (1. / 720 + square * (1. / 40320 + square * (1. / 3628800)))));
    const double odd =
        1 +
        square * (1. / 6 +
                  square * (1. / 120 + square * (1. / 5040 + square * (1. / 362880 +
                                                                       square * (1. / 39916800)))));
    return (even + x * odd) * fy_ptx_double(fy_ptx_double_bits(whole) << 52);
}

static inline float binary_logarithm(float value)
{
    /* The value is 2 to the `exponent` times a `fraction` between the roots of 1/2 and 2. */
    const uint64_t bits = fy_ptx_double_bits(value);
    const int32_t exponent = ((int32_t)(bits >> 32 & INT32_MAX) - 0x3FE6A09E) >> 20;
    const double fraction = fy_ptx_double(bits - ((uint64_t)(uint32_t)exponent << 52));
    const double x = (fraction - 1) / (fraction + 1);
    const double square = x * x;
    const double tail =
        1. / 9 + square * (1. / 11 + square * (1. / 13 + square * (1. / 15 + square * (1. / 17))));
    const double series =
        1 + square * (1. / 3 + square * (1. / 5 + square * (1. / 7 + square * tail)));
    float result = (float)(exponent + x * series * 0x1.71547652b82fep1);
    result = value < INFINITY ? result : value;
    result = value == 0 ? -INFINITY : result;
    return value < 0 ? NAN : result;
}

static inline double hyperbolic_tangent(double value)
{
    const double power = two_to_the(value * 0x1.71547652b82fep1);
    return fabs(value) < 0x1p-16 ? value : (power - 1) / (power + 1);
}

/* The sine of `angle` plus `phase` times pi. An angle too large to reduce counts as 0. */
static inline double sine(float angle, double phase)
{
    const double rounder = 0x1.8p52;
    const double near = angle * (fabsf(angle) < 0x1p48F ? 1.F : 0.F);
    const double whole = near * 0x1.45f306dc9c883p-2 + phase + rounder;
    const double half_turns = whole - rounder - phase;
    const double x =
        fma(-half_turns, 0x1.1a62633145c07p-53, fma(-half_turns, 0x1.921fb54442d18p1, near));
    const double square = x * x;
    const double tail =
        1. / 362880 -
        square * (1. / 39916800 - square * (1. / 6227020800 - square * (1. / 1307674368000)));
    const double series =
        1 - square * (1. / 6 - square * (1. / 120 - square * (1. / 5040 - square * tail)));
    return fy_ptx_double(fy_ptx_double_bits(x * series) ^ fy_ptx_double_bits(whole) << 63);
}

/* These two approximations read and write only the upper 32 bits. */
static inline uint64_t coarse(uint64_t bits, const fy_ptx_type *type)
{
    return fy_ptx_flush(bits, type) & ~(uint64_t)UINT32_MAX;
}

static inline uint64_t coarse_result(double value, const fy_ptx_type *type)
{
    return coarse(isnan(value) ? INT64_MAX : fy_ptx_double_bits(value) + (UINT64_C(1) << 31), type);
}

static inline uint64_t with_sign(uint64_t magnitude, uint64_t sign, const fy_ptx_type *type)
{
    return (magnitude & ~type->sign) | (sign & type->sign);
}

static inline uint64_t extreme(const fy_ptx_form *form, uint64_t a, uint64_t b, bool greater)
{
    return fy_ptx_extreme(a, b, greater, &form->type, form->flags);
}

SINGLE(add_single, F(a) + F(b))
SINGLE(sub_single, F(a) - F(b))
UNDERFLOWING(mul_single, F(a) * scale * F(b))
UNDERFLOWING(fma_single, fmaf(F(a) * scale, F(b), F(c) * scale))
UNDERFLOWING(div_single, F(a) * scale / F(b))
SINGLE(div_approximate, approximate_quotient(F(a), F(b)))
UNDERFLOWING(rcp_single, scale / F(a))
SINGLE(sqrt_single, sqrtf(F(a)))
SINGLE(rsqrt_single, 1 / sqrt((double)F(a)))
SINGLE(sin_single, sine(single_input(a, FY_PTX_FTZ), 0))
SINGLE(cos_single, sine(F(a), 0.5))
SINGLE(lg2_single, binary_logarithm(F(a)))
SINGLE(ex2_single, two_to_the(F(a)))
SINGLE(tanh_single, hyperbolic_tangent(F(a)))
SINGLE(abs_single, fabsf(F(a)))
SINGLE(neg_single, -F(a))

FY_PTX_MEANING(add_double, double_result(form, D(a) + D(b), b, a, 0))
FY_PTX_MEANING(sub_double, double_result(form, D(a) - D(b), b, a, 0))
FY_PTX_MEANING(mul_double, double_result(form, D(a) * D(b), b, a, 0))
FY_PTX_MEANING(fma_double, double_result(form, fma(D(a), D(b), D(c)), b, c, a))
FY_PTX_MEANING(div_double, double_result(form, D(a) / D(b), a, b, 0))
FY_PTX_MEANING(rcp_double, double_result(form, 1 / D(a), a, 0, 0))
FY_PTX_MEANING(sqrt_double, double_result(form, sqrt(D(a)), a, 0, 0))
FY_PTX_MEANING(rsqrt_double, double_result(form, (double)(1 / sqrtl(D(a))), a, 0, 0))
FY_PTX_MEANING(rcp_coarse, coarse_result(1 / D(coarse(a, type)), type))
FY_PTX_MEANING(rsqrt_coarse, coarse_result(1 / sqrt(D(coarse(a, type))), type))
FY_PTX_MEANING(abs_double, double_result(form, fabs(D(a)), a, 0, 0))
FY_PTX_MEANING(neg_double, double_result(form, -D(a), a, 0, 0))

FY_PTX_MEANING(copy_sign, with_sign(b, a, type))
FY_PTX_MEANING(min_float, extreme(form, a, b, false))
FY_PTX_MEANING(max_float, extreme(form, a, b, true))

#define MAGNITUDE (a & (type->sign - 1))
#define SMALLEST_NORMAL (UINT64_C(1) << type->fraction_bits)

FY_PTX_MEANING(is_finite, MAGNITUDE < fy_ptx_infinity(type))
FY_PTX_MEANING(is_infinite, MAGNITUDE == fy_ptx_infinity(type))
FY_PTX_MEANING(is_number, !fy_ptx_is_nan(a, type))
FY_PTX_MEANING(is_not_a_number, fy_ptx_is_nan(a, type))
FY_PTX_MEANING(is_normal,
               !MAGNITUDE || (MAGNITUDE >= SMALLEST_NORMAL && MAGNITUDE < fy_ptx_infinity(type)))
FY_PTX_MEANING(is_subnormal, MAGNITUDE != 0 && MAGNITUDE < SMALLEST_NORMAL)

#endif
