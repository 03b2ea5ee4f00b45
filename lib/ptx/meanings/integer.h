/* Integer arithmetic, with and without carries. */
#ifndef FY_PTX_MEANINGS_INTEGER_H
#define FY_PTX_MEANINGS_INTEGER_H

#include "ptx/meanings/formats.h"

static inline int64_t as_signed(uint64_t value, const fy_ptx_type *type)
{
    return (int64_t)fy_ptx_extend(value, type);
}

static inline uint64_t saturate_word(int64_t value)
{
    return (uint64_t)fy_ptx_clamp(value, INT32_MIN, INT32_MAX);
}

static inline uint64_t wide_product(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    return fy_ptx_extend(a, type) * fy_ptx_extend(b, type);
}

static inline uint64_t high_product(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    __extension__ typedef unsigned __int128 uint128;
    if (type->bits < 64)
        return wide_product(a, b, type) >> type->bits;
    uint64_t high = (uint64_t)((uint128)a * b >> 64);
    return high - (a & type->sign ? b : 0) - (b & type->sign ? a : 0);
}

static inline uint64_t product24(const fy_ptx_form *form, uint64_t a, uint64_t b)
{
    const fy_ptx_type narrow = {.mask = 0xFFFFFF, .sign = form->type.sign >> 8};
    return wide_product(a, b, &narrow) >> (form->flags & FY_PTX_HIGH ? 16 : 0);
}

static inline uint64_t integer_sum(const fy_ptx_form *form, uint64_t a, uint64_t b)
{
    return form->flags & FY_PTX_SAT ? saturate_word((int64_t)(int32_t)a + (int32_t)b) : a + b;
}

/* Dividing by zero gives all ones, as on the GPU. */
static inline uint64_t quotient(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    if (!(b & type->mask))
        return UINT64_MAX;
    /* The quotient of two doubles of 32 bits is too close to be cut to the wrong integer, and
     * processors divide doubles in vectors. */
    if (type->bits <= 32 && !type->sign)
        return (uint32_t)((double)(uint32_t)(a & type->mask) / (double)(uint32_t)(b & type->mask));
    if (type->bits <= 32)
        return (int32_t)as_signed(b, type) == -1
                   ? -a
                   : (uint32_t)(int32_t)((double)(int32_t)as_signed(a, type) /
                                         (double)(int32_t)as_signed(b, type));
    if (!type->sign)
        return a / b;
    return as_signed(b, type) == -1 ? -a : (uint64_t)(as_signed(a, type) / as_signed(b, type));
}

static inline uint64_t residue(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    return b & type->mask ? a - quotient(a, b, type) * b : UINT64_MAX;
}

static inline uint64_t rectify(const fy_ptx_form *form, uint64_t value)
{
    return form->flags & FY_PTX_RELU && value & form->type.sign ? 0 : value;
}

static inline uint64_t lesser_integer(const fy_ptx_form *form, uint64_t a, uint64_t b, uint64_t c)
{
    (void)c;
    return rectify(form, fy_ptx_is_below(a, b, &form->type) ? a : b);
}

static inline uint64_t greater_integer(const fy_ptx_form *form, uint64_t a, uint64_t b, uint64_t c)
{
    (void)c;
    return rectify(form, fy_ptx_is_below(a, b, &form->type) ? b : a);
}

/* dp4a and dp2a: `count` parts of `a`, times as many bytes of `b`. */
static inline uint64_t dot(const fy_ptx_form *form, uint64_t a, uint64_t b, unsigned count)
{
    unsigned bits = 32 / count;
    const fy_ptx_type part = {.mask = (1U << bits) - 1, .sign = form->type.sign >> (32 - bits)};
    const fy_ptx_type byte = {.mask = 0xFF, .sign = form->second_type.sign >> 24};
    uint64_t sum = 0;
    b >>= form->flags & FY_PTX_HIGH ? 16 : 0;
    for (unsigned i = 0; i < count; i++)
        sum += fy_ptx_extend(a >> i * bits, &part) * fy_ptx_extend(b >> i * 8, &byte);
    return sum;
}

FY_PTX_MEANING(add_wrapping, a + b)
FY_PTX_MEANING(add_saturating, integer_sum(form, a, b))
FY_PTX_MEANING(add_pairs, ((a + b) & UINT16_MAX) | ((a >> 16) + (b >> 16)) << 16)
FY_PTX_MEANING(sub_wrapping, a - b)
FY_PTX_MEANING(sub_saturating, saturate_word(as_signed(a, type) - as_signed(b, type)))
FY_PTX_MEANING(mul_lo, (a * b))
FY_PTX_MEANING(mad_lo, (a * b) + c)
FY_PTX_MEANING(mad_hi, integer_sum(form, high_product(a, b, type), c))
FY_PTX_MEANING(mad_wide, wide_product(a, b, type) + c)
FY_PTX_MEANING(mad24, integer_sum(form, product24(form, a, b), c))
FY_PTX_MEANING(sad, c + (fy_ptx_is_below(a, b, type) ? b - a : a - b))
FY_PTX_MEANING(divide, quotient(a, b, type))
FY_PTX_MEANING(rem, residue(a, b, type))
FY_PTX_MEANING(abs_integer, fy_ptx_is_below(a, 0, type) ? -a : a)
FY_PTX_MEANING(neg_integer, -a)
FY_PTX_PARTWISE(min_integer, lesser_integer)
FY_PTX_PARTWISE(max_integer, greater_integer)
FY_PTX_MEANING(dp4a, dot(form, a, b, 4) + c)
FY_PTX_MEANING(dp2a, dot(form, a, b, 2) + c)

static inline uint64_t half_product(const fy_ptx_form *form, uint64_t a, uint64_t b)
{
    return form->flags & FY_PTX_HIGH ? high_product(a, b, &form->type) : a * b;
}

static inline bool carries(uint64_t x, uint64_t y, uint64_t carry, const fy_ptx_type *type)
{
    uint64_t sum = (x + y + carry) & type->mask;
    return (sum < (x & type->mask)) | (carry & (sum == (x & type->mask)));
}

/* The sum of `x`, `y` and a carry, and the carry that it leaves. */
#define CARRYING(name, x, y, carry)           \
    FY_PTX_MEANING(name, (x) + (y) + (carry)) \
    FY_PTX_MEANING(name##_second, carries(x, y, carry, type))

/* Subtraction adds the complement, as the hardware does:
 * the flag is set when nothing is borrowed. */
CARRYING(add_cc, a, b, 0)
CARRYING(addc, a, b, (c & 1))
CARRYING(sub_cc, a, ~b, 1)
CARRYING(subc, a, ~b, (c & 1))
CARRYING(mad_cc, half_product(form, a, b), c, 0)
CARRYING(madc, half_product(form, a, b), c, (d & 1))

#endif
