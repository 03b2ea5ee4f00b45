/* Half precision and bfloat16, alone and in pairs: worked out in double precision, then rounded. */
#include "ptx/instructions/lanewise.h"

static double input(const fy_ptx_form *form, uint64_t bits)
{
    return fy_ptx_widen(fy_ptx_input(bits, &form->type, form->flags), &form->type);
}

static uint64_t output(const fy_ptx_form *form, double value)
{
    const fy_ptx_type *type = &form->type;
    uint64_t bits = form->flags & FY_PTX_FTZ ? fy_ptx_narrow_flushing(value, type, FY_PTX_NEAREST)
                                             : fy_ptx_narrow(value, type, FY_PTX_NEAREST);
    return fy_ptx_finish(bits, type, form->flags);
}

/* An inexact sum gets an odd last bit, which keeps the second rounding from seeing a false tie. */
static double sum_to_odd(double a, double b)
{
    double sum = a + b;
    double part = sum - a;
    double error = (a - (sum - part)) + (b - part);
    if (!isfinite(sum) || error == 0 || fy_ptx_double_bits(sum) & 1)
        return sum;
    return nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

#define ON_BITS(name, ...)                                                                   \
    static uint64_t name##_part(const fy_ptx_form *form, uint64_t a, uint64_t b, uint64_t c) \
    {                                                                                        \
        (void)b, (void)c;                                                                    \
        return __VA_ARGS__;                                                                  \
    }                                                                                        \
    FY_PTX_PARTWISE(name, name##_part)

#define H(source) input(form, source)
#define HALF(name, expression) ON_BITS(name, output(form, expression))

HALF(add, H(a) + H(b))
HALF(sub, H(a) - H(b))
HALF(mul, H(a) * H(b))
HALF(fused, sum_to_odd(H(a) * H(b), H(c)))
HALF(negate, -H(a))
HALF(absolute, fabs(H(a)))
HALF(hyperbolic_tangent, tanh(H(a)))
HALF(ex2, exp2(H(a)))
ON_BITS(minimum, fy_ptx_extreme(a, b, false, &form->type, form->flags))
ON_BITS(maximum, fy_ptx_extreme(a, b, true, &form->type, form->flags))

const fy_ptx_row fy_ptx_half_rows[] = {
    {"add", "rn? ftz? sat? f16|f16x2", "daa", .compute = add},
    {"add", "rn? bf16|bf16x2", "daa", .compute = add},
    {"sub", "rn? ftz? sat? f16|f16x2", "daa", .compute = sub},
    {"sub", "rn? bf16|bf16x2", "daa", .compute = sub},
    {"mul", "rn? ftz? sat? f16|f16x2", "daa", .compute = mul},
    {"mul", "rn? bf16|bf16x2", "daa", .compute = mul},
    {"fma", "rn ftz? sat|relu? f16|f16x2", "daaa", .compute = fused},
    {"fma", "rn relu? bf16|bf16x2", "daaa", .compute = fused},
    {"neg", "ftz? " FY_PTX_HALF_TYPES, "da", .compute = negate},
    {"abs", "ftz? " FY_PTX_HALF_TYPES, "da", .compute = absolute},
    {"min", "ftz? NaN? " FY_PTX_HALF_TYPES, "daa", .compute = minimum},
    {"max", "ftz? NaN? " FY_PTX_HALF_TYPES, "daa", .compute = maximum},
    {"min", "ftz? NaN? xorsign abs " FY_PTX_HALF_TYPES, "daa", .compute = minimum},
    {"max", "ftz? NaN? xorsign abs " FY_PTX_HALF_TYPES, "daa", .compute = maximum},
    {"tanh", "approx " FY_PTX_HALF_TYPES, "da", .compute = hyperbolic_tangent},
    {"ex2", "approx f16|f16x2", "da", .compute = ex2},
    {"ex2", "approx ftz bf16|bf16x2", "da", .compute = ex2},
    {0},
};
