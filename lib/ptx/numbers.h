/* The values in registers. A register has 64 bits, and those above an instruction's type mean
 * nothing to it: whoever reads a value cuts it to size. */
#ifndef FY_PTX_NUMBERS_H
#define FY_PTX_NUMBERS_H

#include <math.h>
#include <string.h>

#include "ptx/form.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The PTX interpreter needs a little-endian host, as CUDA does"
#endif

/* What the GPU gives for an invalid operation on doubles. */
#define FY_PTX_DOUBLE_NAN UINT64_C(0xFFF8000000000000)
#define FY_PTX_DOUBLE_QUIET UINT64_C(0x0008000000000000)

/* An integer of the type, widened to 64 bits. */
static inline uint64_t fy_ptx_extend(uint64_t value, const fy_ptx_type *type)
{
    return ((value & type->mask) ^ type->sign) - type->sign;
}

/* An unsigned number that sorts as the integer does. */
static inline uint64_t fy_ptx_rank(uint64_t value, const fy_ptx_type *type)
{
    return (value & type->mask) ^ type->sign;
}

static inline int64_t fy_ptx_clamp(int64_t value, int64_t lowest, int64_t highest)
{
    if (value < lowest)
        return lowest;
    return value > highest ? highest : value;
}

static inline float fy_ptx_float(uint64_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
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

static inline bool fy_ptx_is_nan(uint64_t bits, const fy_ptx_type *type)
{
    return (bits & (type->sign - 1)) > fy_ptx_infinity(type);
}

/* A zero of the same sign in place of a subnormal number. */
static inline uint64_t fy_ptx_flush(uint64_t bits, const fy_ptx_type *type)
{
    return bits & (bits & fy_ptx_infinity(type) ? type->mask : type->sign);
}

/* One part, flushed if the form says .ftz. */
static inline uint64_t fy_ptx_input(uint64_t bits, const fy_ptx_type *type, unsigned flags)
{
    return flags & FY_PTX_FTZ ? fy_ptx_flush(bits, type) : bits & type->mask;
}

/* The exact value of one part of any floating type. */
double fy_ptx_widen(uint64_t bits, const fy_ptx_type *type);

/* The floating type's nearest value in the given direction. NaN gives the GPU's canonical NaN. */
uint64_t fy_ptx_narrow(double value, const fy_ptx_type *type, fy_ptx_rounding rounding);

/* The same under .ftz. What is flushed is decided as if the exponent had no lower limit, so a value
 * may become zero though it would round up to the least normal number. */
uint64_t fy_ptx_narrow_flushing(double value, const fy_ptx_type *type, fy_ptx_rounding rounding);

/* fy_ptx_narrow() for `magnitude` times 2 to the power `exponent`. */
uint64_t fy_ptx_round(bool negative, uint64_t magnitude, int exponent, const fy_ptx_type *type,
                      fy_ptx_rounding rounding);

/* Applies .ftz, .sat and .relu to one part of a result. */
uint64_t fy_ptx_finish(uint64_t bits, const fy_ptx_type *type, unsigned flags);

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

/* How two parts of a floating type compare: FY_PTX_LESS and so on. */
unsigned fy_ptx_order(uint64_t a, uint64_t b, const fy_ptx_type *type);

/* The lesser or greater of two parts of a floating type, as min and max choose it. */
uint64_t fy_ptx_extreme(uint64_t a, uint64_t b, bool greater, const fy_ptx_type *type,
                        unsigned flags);

/* What the form's `operation` makes of the value that is there and a new one. */
uint64_t fy_ptx_combine(const fy_ptx_form *form, uint64_t old, uint64_t value);

#endif
