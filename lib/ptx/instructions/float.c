/* Single and double precision. Each expression is one operation of the host, which leaves the
 * compiler nothing to contract. The approximate instructions get nearly exact results. */
#include <fenv.h>
#include <float.h>

#include "ptx/instructions/lanewise.h"

static const fy_ptx_type single = {FY_PTX_FLOAT, 32, 1, 8, 23, UINT32_MAX, UINT32_C(1) << 31};

static inline float single_input(uint64_t bits, unsigned flags)
{
    return fy_ptx_float(fy_ptx_input(bits, &single, flags));
}

static inline uint64_t single_result(float value, unsigned flags)
{
    uint64_t bits = isnan(value) ? INT32_MAX : fy_ptx_float_bits(value);
    return flags & (FY_PTX_FTZ | FY_PTX_SAT) ? fy_ptx_finish(bits, &single, flags) : bits;
}

/* The operation reads and writes memory between the two calls, so it cannot move past them. */
static void run_rounded(fy_ptx_compute *compute, const fy_ptx_form *form, uint64_t *result,
                        const uint64_t *const *sources, unsigned first, unsigned end)
{
    static const int modes[] = {
        [FY_PTX_TO_ZERO] = FE_TOWARDZERO, [FY_PTX_DOWN] = FE_DOWNWARD, [FY_PTX_UP] = FE_UPWARD};
    if (form->rounding)
        fesetround(modes[form->rounding]);
    compute(form, result, sources, first, end);
    if (form->rounding)
        fesetround(FE_TONEAREST);
}

#define ROUNDED(name, ...)                                                                      \
    FY_PTX_LANEWISE(name##_lanes, __VA_ARGS__)                                                  \
    static void name(const fy_ptx_form *form, uint64_t *result, const uint64_t *const *sources, \
                     unsigned first, unsigned end)                                              \
    {                                                                                           \
        run_rounded(name##_lanes, form, result, sources, first, end);                           \
    }

#define F(source) single_input(source, form->flags)
#define D(source) fy_ptx_double(source)
#define SINGLE(name, expression) ROUNDED(name, single_result((float)(expression), form->flags))

/* For results that may round up to the least normal number. `expression` is the result times
 * `scale`, and doubling it shows whether .ftz flushes it: see fy_ptx_narrow_flushing(). */
#define UNDERFLOWING(name, expression)                                                            \
    static inline float name##_value(const fy_ptx_form *form, uint64_t a, uint64_t b, uint64_t c) \
    {                                                                                             \
        (void)b, (void)c;                                                                         \
        float scale = 1;                                                                          \
        const float value = (expression);                                                         \
        if (!(form->flags & FY_PTX_FTZ) || fabsf(value) != FLT_MIN)                               \
            return value;                                                                         \
        scale = 2;                                                                                \
        return fabsf(expression) < 2 * FLT_MIN ? copysignf(0, value) : value;                     \
    }                                                                                             \
    SINGLE(name, name##_value(form, a, b, c))

/* The reciprocal of a huge divisor is flushed, so the quotient is zero, or NaN for infinity. */
static inline float approximate_quotient(float a, float b)
{
    return fabsf(b) > 0x1p126F ? a * copysignf(0, b) : a / b;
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
SINGLE(sin_single, sin((double)single_input(a, FY_PTX_FTZ)))
SINGLE(cos_single, cos((double)F(a)))
SINGLE(lg2_single, log2((double)F(a)))
SINGLE(ex2_single, exp2((double)F(a)))
SINGLE(tanh_single, tanh((double)F(a)))
SINGLE(abs_single, fabsf(F(a)))
SINGLE(neg_single, -F(a))

ROUNDED(add_double, fy_ptx_double_result(D(a) + D(b), b, a, 0))
ROUNDED(sub_double, fy_ptx_double_result(D(a) - D(b), b, a, 0))
ROUNDED(mul_double, fy_ptx_double_result(D(a) * D(b), b, a, 0))
ROUNDED(fma_double, fy_ptx_double_result(fma(D(a), D(b), D(c)), b, c, a))
ROUNDED(div_double, fy_ptx_double_result(D(a) / D(b), a, b, 0))
ROUNDED(rcp_double, fy_ptx_double_result(1 / D(a), a, 0, 0))
ROUNDED(sqrt_double, fy_ptx_double_result(sqrt(D(a)), a, 0, 0))
FY_PTX_LANEWISE(rsqrt_double, fy_ptx_double_result((double)(1 / sqrtl(D(a))), a, 0, 0))
FY_PTX_LANEWISE(rcp_coarse, coarse_result(1 / D(coarse(a, type)), type))
FY_PTX_LANEWISE(rsqrt_coarse, coarse_result(1 / sqrt(D(coarse(a, type))), type))
FY_PTX_LANEWISE(abs_double, fy_ptx_double_result(fabs(D(a)), a, 0, 0))
FY_PTX_LANEWISE(neg_double, fy_ptx_double_result(-D(a), a, 0, 0))

FY_PTX_LANEWISE(copy_sign, with_sign(b, a, type))
FY_PTX_LANEWISE(minimum, extreme(form, a, b, false))
FY_PTX_LANEWISE(maximum, extreme(form, a, b, true))

#define MAGNITUDE (a & (type->sign - 1))
#define SMALLEST_NORMAL (UINT64_C(1) << type->fraction_bits)

FY_PTX_LANEWISE(is_finite, MAGNITUDE < fy_ptx_infinity(type))
FY_PTX_LANEWISE(is_infinite, MAGNITUDE == fy_ptx_infinity(type))
FY_PTX_LANEWISE(is_number, !fy_ptx_is_nan(a, type))
FY_PTX_LANEWISE(is_not_a_number, fy_ptx_is_nan(a, type))
FY_PTX_LANEWISE(is_normal,
                !MAGNITUDE || (MAGNITUDE >= SMALLEST_NORMAL && MAGNITUDE < fy_ptx_infinity(type)))
FY_PTX_LANEWISE(is_subnormal, MAGNITUDE != 0 && MAGNITUDE < SMALLEST_NORMAL)

const fy_ptx_row fy_ptx_float_rows[] = {
    {"add", FY_PTX_ROUNDINGS "? ftz? sat? f32", "daa", .compute = add_single},
    {"sub", FY_PTX_ROUNDINGS "? ftz? sat? f32", "daa", .compute = sub_single},
    {"mul", FY_PTX_ROUNDINGS "? ftz? sat? f32", "daa", .compute = mul_single},
    {"fma", FY_PTX_ROUNDINGS " ftz? sat? f32", "daaa", .compute = fma_single},
    {"mad", FY_PTX_ROUNDINGS " ftz? sat? f32", "daaa", .compute = fma_single},
    {"div", FY_PTX_ROUNDINGS "|full ftz? f32", "daa", .compute = div_single},
    {"div", "approx ftz? f32", "daa", .compute = div_approximate},
    {"rcp", FY_PTX_ROUNDINGS "|approx ftz? f32", "da", .compute = rcp_single},
    {"sqrt", FY_PTX_ROUNDINGS "|approx ftz? f32", "da", .compute = sqrt_single},
    {"rsqrt", "approx ftz? f32", "da", .compute = rsqrt_single},
    {"sin", "approx ftz? f32", "da", .compute = sin_single},
    {"cos", "approx ftz? f32", "da", .compute = cos_single},
    {"lg2", "approx ftz? f32", "da", .compute = lg2_single},
    {"ex2", "approx ftz? f32", "da", .compute = ex2_single},
    {"tanh", "approx f32", "da", .compute = tanh_single},
    {"abs", "ftz? f32", "da", .compute = abs_single},
    {"neg", "ftz? f32", "da", .compute = neg_single},
    {"min", "ftz? NaN? f32", "daa", .compute = minimum},
    {"max", "ftz? NaN? f32", "daa", .compute = maximum},
    {"min", "ftz? NaN? xorsign abs f32", "daa", .compute = minimum},
    {"max", "ftz? NaN? xorsign abs f32", "daa", .compute = maximum},
    {"add", FY_PTX_ROUNDINGS "? f64", "daa", .compute = add_double},
    {"sub", FY_PTX_ROUNDINGS "? f64", "daa", .compute = sub_double},
    {"mul", FY_PTX_ROUNDINGS "? f64", "daa", .compute = mul_double},
    {"fma", FY_PTX_ROUNDINGS " f64", "daaa", .compute = fma_double},
    {"mad", FY_PTX_ROUNDINGS " f64", "daaa", .compute = fma_double},
    {"div", FY_PTX_ROUNDINGS " f64", "daa", .compute = div_double},
    {"rcp", FY_PTX_ROUNDINGS " f64", "da", .compute = rcp_double},
    {"rcp", "approx ftz f64", "da", .compute = rcp_coarse},
    {"sqrt", FY_PTX_ROUNDINGS " f64", "da", .compute = sqrt_double},
    {"rsqrt", "approx f64", "da", .compute = rsqrt_double},
    {"rsqrt", "approx ftz f64", "da", .compute = rsqrt_coarse},
    {"abs", "f64", "da", .compute = abs_double},
    {"neg", "f64", "da", .compute = neg_double},
    {"min", "f64", "daa", .compute = minimum},
    {"max", "f64", "daa", .compute = maximum},
    {"copysign", "f32|f64", "daa", .compute = copy_sign},
    {"testp", "finite f32|f64", "qa", .compute = is_finite},
    {"testp", "infinite f32|f64", "qa", .compute = is_infinite},
    {"testp", "number f32|f64", "qa", .compute = is_number},
    {"testp", "notanumber f32|f64", "qa", .compute = is_not_a_number},
    {"testp", "normal f32|f64", "qa", .compute = is_normal},
    {"testp", "subnormal f32|f64", "qa", .compute = is_subnormal},
    {0},
};
