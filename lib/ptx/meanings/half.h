/* Half precision and bfloat16, alone and in pairs: worked out in double precision, then rounded. */
#ifndef FY_PTX_MEANINGS_HALF_H
#define FY_PTX_MEANINGS_HALF_H

#include "ptx/meanings/formats.h"

static inline double half_input(const fy_ptx_form *form, uint64_t bits)
{
    return fy_ptx_widen(fy_ptx_input(bits, &form->type, form->flags), &form->type);
}

static inline uint64_t half_output(const fy_ptx_form *form, double value)
{
    const fy_ptx_type *type = &form->type;
    uint64_t bits = form->flags & FY_PTX_FTZ ? fy_ptx_narrow_flushing(value, type, FY_PTX_NEAREST)
                                             : fy_ptx_narrow(value, type, FY_PTX_NEAREST);
    return fy_ptx_finish(bits, type, form->flags);
}

/* An inexact sum gets an odd last bit, which keeps the second rounding from seeing a false tie. */
static inline double sum_to_odd(double a, double b)
{
    double sum = a + b;
    double part = sum - a;
    double error = (a - (sum - part)) + (b - part);
    if (!isfinite(sum) || error == 0 || fy_ptx_double_bits(sum) & 1)
        return sum;
    return nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

#define ON_BITS(name, ...)                                                              \
    static inline uint64_t name##_part(const fy_ptx_form *form, uint64_t a, uint64_t b, \
                                       uint64_t c)                                      \
    {                                                                                   \
        (void)b, (void)c;                                                               \
        return __VA_ARGS__;                                                             \
    }                                                                                   \
    FY_PTX_PARTWISE(name, name##_part)

#define H(source) half_input(form, source)
#define HALF(name, expression) ON_BITS(name, half_output(form, expression))

HALF(add_half, H(a) + H(b))
HALF(sub_half, H(a) - H(b))
HALF(mul_half, H(a) * H(b))
HALF(fma_half, sum_to_odd(H(a) * H(b), H(c)))
HALF(neg_half, -H(a))
HALF(abs_half, fabs(H(a)))
HALF(tanh_half, tanh(H(a)))
HALF(ex2_half, exp2(H(a)))
ON_BITS(min_half, fy_ptx_extreme(a, b, false, &form->type, form->flags))
ON_BITS(max_half, fy_ptx_extreme(a, b, true, &form->type, form->flags))

#endif
