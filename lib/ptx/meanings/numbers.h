/* The values in registers. A register has 64 bits, and those above an instruction's type mean
 * nothing to it: whoever reads a value cuts it to size. */
#ifndef FY_PTX_MEANINGS_NUMBERS_H
#define FY_PTX_MEANINGS_NUMBERS_H

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "ptx/form.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The PTX interpreter needs a little-endian host, as CUDA does"
#endif

/*
 * Defines what an instruction gives for one lane, as an expression in the sources `a`, `b`, `c` and
 * `d`, in `form` and in its `type`. The interpreter puts a loop around it. Compiled kernels hold
 * the text of this folder, and call it with a constant form.
 */
#define FY_PTX_MEANING(name, ...)                                                            \
    static inline uint64_t name(const fy_ptx_form *form, uint64_t a, uint64_t b, uint64_t c, \
                                uint64_t d)                                                  \
    {                                                                                        \
        const fy_ptx_type *type = &form->type;                                               \
        (void)type, (void)a, (void)b, (void)c, (void)d;                                      \
        return (__VA_ARGS__);                                                                \
    }                                                                                        \
    FY_PTX_LANEWISE(name)

#ifdef FY_PTX_COMPILED
#define FY_PTX_LANEWISE(name)
#else
/* The form is copied, so that the compiler knows that writing a result cannot change it. */
#define FY_PTX_LANEWISE(name)                                                                     \
    static inline void name##_lanes(const fy_ptx_form *shared_form, uint64_t *result,             \
                                    const uint64_t *const *sources, unsigned first, unsigned end) \
    {                                                                                             \
        const fy_ptx_form form = *shared_form;                                                    \
        for (size_t lane = first; lane < end; lane++)                                             \
            result[lane] = name(&form, sources[0][lane], sources[1][lane], sources[2][lane],      \
                                sources[3][lane]);                                                \
    }
#endif

/* The same for a type that may be a pair: `scalar` takes the form and three sources of one part. */
#define FY_PTX_PARTWISE(name, scalar)                                              \
    FY_PTX_MEANING(name, type->parts == 1 ? scalar(form, a, b, c)                  \
                                          : (scalar(form, a, b, c) & UINT16_MAX) | \
                                                scalar(form, a >> 16, b >> 16, c >> 16) << 16)

/* What the GPU gives for an invalid operation on doubles. */
#define FY_PTX_DOUBLE_NAN UINT64_C(0xFFF8000000000000)
#define FY_PTX_DOUBLE_QUIET UINT64_C(0x0008000000000000)

/* An integer of the type, widened to 64 bits. */
static inline uint64_t fy_ptx_extend(uint64_t value, const fy_ptx_type *type)
{
#ifdef FY_PTX_COMPILED
    /* GCC does not see that the formula is one instruction. */
    if (type->sign == UINT32_C(1) << 31)
        return (uint64_t)(int64_t)(int32_t)value;
#endif
    return ((value & type->mask) ^ type->sign) - type->sign;
}

/* An unsigned number that sorts as the integer does. */
static inline uint64_t fy_ptx_rank(uint64_t value, const fy_ptx_type *type)
{
    return (value & type->mask) ^ type->sign;
}

/* 32 bits have a case of their own, here and elsewhere,
 * so that compiled kernels use narrow lanes. */
static inline bool fy_ptx_is_below(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    if (type->bits == 32)
        return type->sign ? (int32_t)a < (int32_t)b : (uint32_t)a < (uint32_t)b;
    if (type->bits == 64)
        return type->sign ? (int64_t)a < (int64_t)b : a < b;
    return fy_ptx_rank(a, type) < fy_ptx_rank(b, type);
}

static inline int64_t fy_ptx_clamp(int64_t value, int64_t lowest, int64_t highest)
{
    if (value < lowest)
        return lowest;
    return value > highest ? highest : value;
}

static inline float fy_ptx_float(uint64_t bits)
{
    uint32_t low = (uint32_t)bits;
    float value;
    memcpy(&value, &low, sizeof value);
    return value;
}

static inline double fy_ptx_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t fy_ptx_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t fy_ptx_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t fy_ptx_infinity(const fy_ptx_type *type)
{
    return ((UINT64_C(1) << type->exponent_bits) - 1) << type->fraction_bits;
}

static inline bool fy_ptx_is_single(const fy_ptx_type *type)
{
    return type->fraction_bits == 23;
}

static inline bool fy_ptx_is_nan(uint64_t bits, const fy_ptx_type *type)
{
    if (fy_ptx_is_single(type))
        return isnan(fy_ptx_float(bits));
    if (type->bits == 64)
        return isnan(fy_ptx_double(bits));
    return (bits & (type->sign - 1)) > fy_ptx_infinity(type);
}

/* A zero of the same sign in place of a subnormal number. */
static inline uint64_t fy_ptx_flush(uint64_t bits, const fy_ptx_type *type)
{
    if (fy_ptx_is_single(type))
        return (uint32_t)bits & ((uint32_t)bits & 0x7F800000U ? UINT32_MAX : 0x80000000U);
    return bits & (bits & fy_ptx_infinity(type) ? type->mask : type->sign);
}

/* One part, flushed if the form says .ftz. */
static inline uint64_t fy_ptx_input(uint64_t bits, const fy_ptx_type *type, unsigned flags)
{
    return flags & FY_PTX_FTZ ? fy_ptx_flush(bits, type) : bits & type->mask;
}

/* The result of an operation on doubles, with the NaN that the GPU would give. The first NaN among
 * the operands is passed on. */
static inline uint64_t fy_ptx_double_result(double result, uint64_t a, uint64_t b, uint64_t c)
{
    if (!isnan(result))
        return fy_ptx_double_bits(result);
    if (isnan(fy_ptx_double(a)))
        return a | FY_PTX_DOUBLE_QUIET;
    if (isnan(fy_ptx_double(b)))
        return b | FY_PTX_DOUBLE_QUIET;
    return isnan(fy_ptx_double(c)) ? c | FY_PTX_DOUBLE_QUIET : FY_PTX_DOUBLE_NAN;
}

#endif
