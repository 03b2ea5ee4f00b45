/*
 * Casts of one value, as NumPy's astype() does them. nvcc compiles this too, so the host and the
 * device agree bit for bit, apart from the payload of a NaN.
 *
 * Integers wrap, floats round to nearest even, and a real type takes a complex number's real part.
 * A float becomes an integer by dropping its fraction and then wrapping. Where no 64-bit integer
 * holds it, it becomes the destination's least or greatest value, and NaN becomes 0.
 */
#ifndef FY_CONVERT_H
#define FY_CONVERT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "layout/dtype/scalar.h"

#ifdef __CUDACC__
#define FY_SCALAR_FUNCTION static __host__ __device__ __forceinline__
#else
#define FY_SCALAR_FUNCTION static inline __attribute__((always_inline))
#endif

/* The three kinds of number that, between them, hold every scalar exactly. */
typedef enum fy_wide_kind {
    FY_WIDE_SIGNED,
    FY_WIDE_UNSIGNED,
    FY_WIDE_FLOAT
} fy_wide_kind;

typedef struct fy_wide {
    union {
        uint64_t integer; /* sign-extended, if it is signed */
        double real;
    };
    double imaginary;
} fy_wide;

FY_SCALAR_FUNCTION int fy_scalar_size(fy_scalar type)
{
    switch (type) {
    case FY_BOOL:
    case FY_INT8:
    case FY_UINT8:
        return 1;
    case FY_INT16:
    case FY_UINT16:
    case FY_FLOAT16:
    case FY_BFLOAT16:
        return 2;
    case FY_INT32:
    case FY_UINT32:
    case FY_FLOAT32:
        return 4;
    case FY_COMPLEX128:
        return 16;
    default:
        return 8;
    }
}

FY_SCALAR_FUNCTION fy_wide_kind fy_scalar_wide_kind(fy_scalar type)
{
    if (type >= FY_FLOAT16)
        return FY_WIDE_FLOAT;
    return type == FY_UINT64 ? FY_WIDE_UNSIGNED : FY_WIDE_SIGNED;
}

/* Rounds to a 16-bit float that stores `digits` bits of its significand. */
FY_SCALAR_FUNCTION uint16_t fy_narrow_float(double value, int digits)
{
    const int bias = (1 << (14 - digits)) - 1;
    const uint64_t infinity = (uint64_t)(2 * bias + 1) << digits;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t sign = bits >> 63 << 15, fraction = bits << 12 >> 12;
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias;
    if (value != value)
        return (uint16_t)(sign | infinity | 1U << (digits - 1) | fraction >> (52 - digits));
    if (exponent > 2 * bias)
        return (uint16_t)(sign | infinity);
    if (exponent < -digits)
        return (uint16_t)sign;

    /* The leading 1 is added into the exponent's field, and so is a carry out of the rounding. */
    int dropped = 52 - digits + (exponent < 1 ? 1 - exponent : 0);
    uint64_t field = exponent < 1 ? 0 : (uint64_t)(exponent - 1) << digits;
    uint64_t significand = fraction | 1ULL << 52;
    significand += (1ULL << (dropped - 1)) - 1 + (significand >> dropped & 1);
    return (uint16_t)(sign | (field + (significand >> dropped)));
}

FY_SCALAR_FUNCTION uint16_t fy_half_from_double(double value)
{
    return fy_narrow_float(value, 10);
}

FY_SCALAR_FUNCTION uint16_t fy_bfloat_from_double(double value)
{
    return fy_narrow_float(value, 7);
}

FY_SCALAR_FUNCTION float fy_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

FY_SCALAR_FUNCTION float fy_half_to_float(uint16_t half)
{
    uint32_t sign = (uint32_t)(half >> 15) << 31, magnitude = half & 0x7fffU;
    if (magnitude < 0x400)
        return (float)magnitude * (sign ? -0x1p-24F : 0x1p-24F);
    uint32_t rebias = magnitude < 0x7c00 ? 127 - 15 : 255 - 31;
    return fy_float_from_bits(sign | ((magnitude << 13) + (rebias << 23)));
}

FY_SCALAR_FUNCTION float fy_bfloat_to_float(uint16_t bfloat)
{
    return fy_float_from_bits((uint32_t)bfloat << 16);
}

/* The bits of an integer of this type, of which the caller keeps as many as the type has. */
FY_SCALAR_FUNCTION uint64_t fy_integer_from_double(double value, fy_scalar type)
{
    if (value >= -0x1p63 && value < 0x1p63)
        return (uint64_t)(int64_t)value;
    if (value > 0 && value < 0x1p64)
        return (uint64_t)value;
    uint64_t least = type < FY_UINT8 ? 1ULL << (8 * fy_scalar_size(type) - 1) : 0;
    if (value > 0)
        return least - 1;
    return value < 0 ? least : 0;
}

/* Both use memcpy(), so an item may have any alignment. */
#define FY_LOAD_AS(type, target, expression) \
    {                                        \
        type item;                           \
        memcpy(&item, src, sizeof item);     \
        (target) = (expression);             \
        break;                               \
    }

#define FY_STORE_AS(type, expression)    \
    {                                    \
        type item = (type)(expression);  \
        memcpy(dst, &item, sizeof item); \
        break;                           \
    }

FY_SCALAR_FUNCTION fy_wide fy_scalar_load(const void *src, fy_scalar type)
{
    fy_wide wide = {{0}, 0};
    switch (type) {
    case FY_BOOL:
        FY_LOAD_AS(uint8_t, wide.integer, item != 0)
    case FY_INT8:
        FY_LOAD_AS(int8_t, wide.integer, (uint64_t)item)
    case FY_INT16:
        FY_LOAD_AS(int16_t, wide.integer, (uint64_t)item)
    case FY_INT32:
        FY_LOAD_AS(int32_t, wide.integer, (uint64_t)item)
    case FY_UINT8:
        FY_LOAD_AS(uint8_t, wide.integer, item)
    case FY_UINT16:
        FY_LOAD_AS(uint16_t, wide.integer, item)
    case FY_UINT32:
        FY_LOAD_AS(uint32_t, wide.integer, item)
    case FY_FLOAT16:
        FY_LOAD_AS(uint16_t, wide.real, fy_half_to_float(item))
    case FY_BFLOAT16:
        FY_LOAD_AS(uint16_t, wide.real, fy_bfloat_to_float(item))
    case FY_FLOAT32:
        FY_LOAD_AS(float, wide.real, item)
    case FY_FLOAT64:
        FY_LOAD_AS(double, wide.real, item)
    case FY_COMPLEX64: {
        float parts[2];
        memcpy(parts, src, sizeof parts);
        wide.real = parts[0];
        wide.imaginary = parts[1];
        break;
    }
    case FY_COMPLEX128:
        memcpy(&wide, src, sizeof wide);
        break;
    default:
        FY_LOAD_AS(uint64_t, wide.integer, item)
    }
    return wide;
}

FY_SCALAR_FUNCTION double fy_wide_to_double(fy_wide wide, fy_wide_kind kind)
{
    if (kind == FY_WIDE_FLOAT)
        return wide.real;
    return kind == FY_WIDE_SIGNED ? (double)(int64_t)wide.integer : (double)wide.integer;
}

/* Not by way of a double, which would round a long integer twice. */
FY_SCALAR_FUNCTION float fy_wide_to_float(fy_wide wide, fy_wide_kind kind)
{
    if (kind == FY_WIDE_FLOAT)
        return (float)wide.real;
    return kind == FY_WIDE_SIGNED ? (float)(int64_t)wide.integer : (float)wide.integer;
}

FY_SCALAR_FUNCTION uint64_t fy_wide_to_integer(fy_wide wide, fy_wide_kind kind, fy_scalar type)
{
    return kind == FY_WIDE_FLOAT ? fy_integer_from_double(wide.real, type) : wide.integer;
}

FY_SCALAR_FUNCTION void fy_scalar_store(void *dst, fy_scalar type, fy_wide wide, fy_wide_kind kind)
{
    switch (type) {
    case FY_BOOL:
        FY_STORE_AS(uint8_t, fy_wide_to_double(wide, kind) != 0 || wide.imaginary != 0)
    case FY_INT8:
    case FY_UINT8:
        FY_STORE_AS(uint8_t, fy_wide_to_integer(wide, kind, type))
    case FY_INT16:
    case FY_UINT16:
        FY_STORE_AS(uint16_t, fy_wide_to_integer(wide, kind, type))
    case FY_INT32:
    case FY_UINT32:
        FY_STORE_AS(uint32_t, fy_wide_to_integer(wide, kind, type))
    case FY_FLOAT16:
        FY_STORE_AS(uint16_t, fy_half_from_double(fy_wide_to_double(wide, kind)))
    case FY_BFLOAT16:
        FY_STORE_AS(uint16_t, fy_bfloat_from_double(fy_wide_to_double(wide, kind)))
    case FY_FLOAT32:
        FY_STORE_AS(float, fy_wide_to_float(wide, kind))
    case FY_FLOAT64:
        FY_STORE_AS(double, fy_wide_to_double(wide, kind))
    case FY_COMPLEX64: {
        float parts[2] = {fy_wide_to_float(wide, kind), (float)wide.imaginary};
        memcpy(dst, parts, sizeof parts);
        break;
    }
    case FY_COMPLEX128: {
        double parts[2] = {fy_wide_to_double(wide, kind), wide.imaginary};
        memcpy(dst, parts, sizeof parts);
        break;
    }
    default:
        FY_STORE_AS(uint64_t, fy_wide_to_integer(wide, kind, type))
    }
}

#undef FY_LOAD_AS
#undef FY_STORE_AS

/* Casts the value at `src` into `dst`. */
FY_SCALAR_FUNCTION void fy_convert(void *dst, fy_scalar dst_type, const void *src,
                                   fy_scalar src_type)
{
    fy_scalar_store(dst, dst_type, fy_scalar_load(src, src_type), fy_scalar_wide_kind(src_type));
}

#endif
