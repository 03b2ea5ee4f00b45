/* The bits of one element, read as a reduction needs them. Both C and CUDA include this. */
#ifndef FY_REDUCE_ELEMENT_H
#define FY_REDUCE_ELEMENT_H

#include "layout/dtype/convert.h"
#include "layout/reduce/recipe.h"

#ifdef __CUDACC__
#define FY_REDUCE_FUNCTION static __device__ __forceinline__
#define FY_FORM_FUNCTION FY_SCALAR_FUNCTION constexpr
#elif defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define FY_REDUCE_FUNCTION FY_SCALAR_FUNCTION
#define FY_FORM_FUNCTION FY_SCALAR_FUNCTION
#else /* these builds would spend a minute on inlined copies, and gain little */
#define FY_REDUCE_FUNCTION static inline
#define FY_FORM_FUNCTION static inline
#endif

FY_REDUCE_FUNCTION double fy_as_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

FY_REDUCE_FUNCTION uint64_t fy_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FY_REDUCE_FUNCTION uint32_t fy_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The bits of a 64-bit integer with the same value. */
FY_REDUCE_FUNCTION uint64_t fy_item_whole(int size, const fy_recipe *recipe, fy_item item)
{
    if (size == 8)
        return item.low;
    return (uint64_t)((uint32_t)item.low ^ (uint32_t)recipe->sign) - recipe->sign;
}

FY_REDUCE_FUNCTION bool fy_item_is_nonzero(int size, const fy_recipe *recipe, fy_item item)
{
    if (size <= 4)
        return ((uint32_t)item.low & (uint32_t)recipe->magnitude) != 0;
    return ((item.low | item.high) & recipe->magnitude) != 0;
}

FY_REDUCE_FUNCTION float fy_widen_half(uint16_t half)
{
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
#else
    /* Each case is computed and one is picked with a mask, so that a loop over this vectorises. */
    uint32_t magnitude = half & 0x7fffU, sign = (uint32_t)(half >> 15) << 31;
    uint32_t normal = (magnitude << 13) + ((magnitude < 0x7c00 ? 127U - 15 : 255U - 31) << 23);
    uint32_t tiny = fy_float_bits((float)(int32_t)magnitude * 0x1p-24F);
    uint32_t is_tiny = 0 - (uint32_t)(magnitude < 0x400);
    return fy_float_from_bits(sign | (tiny & is_tiny) | (normal & ~is_tiny));
#endif
}

/* The bits of the float32 that equals a float16 or bfloat16. */
FY_REDUCE_FUNCTION uint32_t fy_item_single(const fy_recipe *recipe, fy_item item)
{
    const uint32_t is_half = 0 - (uint32_t)(recipe->source_type == FY_FLOAT16);
    return (fy_float_bits(fy_widen_half((uint16_t)item.low)) & is_half) |
           ((uint32_t)item.low << 16 & ~is_half);
}

/* A cast that vectorises, whatever the sign: each half is made the low bits of a large double. */
FY_REDUCE_FUNCTION double fy_whole_to_double(uint64_t whole, bool is_signed)
{
    const uint64_t bias = (uint64_t)is_signed << 31, high_unit = fy_double_bits(0x1p84);
    const double high =
        fy_as_double(high_unit | (whole >> 32 ^ bias)) - fy_as_double(high_unit | bias);
    return high + (fy_as_double(fy_double_bits(0x1p52) | (whole & UINT32_MAX)) - 0x1p52);
}

/* A real element's value. */
FY_REDUCE_FUNCTION double fy_item_real(fy_reduce_form form, const fy_recipe *recipe, fy_item item)
{
    if (form.reading == FY_AS_WHOLE)
        return fy_whole_to_double(fy_item_whole(form.size, recipe, item), recipe->sign != 0);
    if (form.size == 8)
        return fy_as_double(item.low);
    return fy_float_from_bits(form.size == 4 ? (uint32_t)item.low : fy_item_single(recipe, item));
}

/* A complex element's real part (0) or imaginary part (1). */
FY_REDUCE_FUNCTION double fy_item_part(int size, fy_item item, int part)
{
    if (size == 8)
        return fy_float_from_bits((uint32_t)(item.low >> 32 * part));
    return fy_as_double(part ? item.high : item.low);
}

/*
 * A key is an unsigned integer of an element's size. The better the element, the greater its key,
 * and a NaN has the greatest of all. Where the first of equal elements is wanted, equal ones have
 * one key: 0.0 and -0.0 do, and so do all true bytes.
 *
 * The host vectorises best in the element's own width, so there are functions for each:
 * fy_key_8() makes a key, and fy_key_element_8() undoes one of FY_BEST, but for a NaN's payload.
 */
#define FY_DEFINE_KEYS(width, Bits)                                                              \
    FY_REDUCE_FUNCTION Bits fy_key_##width(fy_reduce_form form, const fy_recipe *recipe,         \
                                           Bits bits)                                            \
    {                                                                                            \
        const bool ties = form.method == FY_FIRST_BEST;                                          \
        const Bits top = (Bits)((Bits)1 << (8 * form.size - 1)), all = top | (top - 1);          \
        if (form.reading == FY_AS_WHOLE) {                                                       \
            const Bits most = recipe->source_type == FY_BOOL ? 1 : all;                          \
            bits = ties && form.size == 1 && bits > most ? most : bits;                          \
            bits &= ties || form.size == 1 ? all : (Bits)recipe->magnitude;                      \
            return bits ^ (Bits)(recipe->sign ^ recipe->flip);                                   \
        }                                                                                        \
        const Bits magnitude = bits & (top - 1), infinity = (Bits)recipe->infinity;              \
        const Bits key = bits & top ? top - magnitude - !ties : top | magnitude;                 \
        return (Bits)(key ^ (Bits)recipe->flip) | (magnitude > infinity ? all : 0);              \
    }                                                                                            \
                                                                                                 \
    FY_REDUCE_FUNCTION Bits fy_key_element_##width(fy_reduce_form form, const fy_recipe *recipe, \
                                                   Bits key)                                     \
    {                                                                                            \
        const Bits top = (Bits)((Bits)1 << (8 * form.size - 1)), all = top | (top - 1);          \
        if (form.reading == FY_AS_WHOLE)                                                         \
            return key ^ (Bits)(recipe->sign ^ recipe->flip);                                    \
        key ^= key == all ? 0 : (Bits)recipe->flip;                                              \
        return key ^ (key & top ? top : all);                                                    \
    }

FY_DEFINE_KEYS(8, uint8_t)
FY_DEFINE_KEYS(16, uint16_t)
FY_DEFINE_KEYS(32, uint32_t)
FY_DEFINE_KEYS(64, uint64_t)

FY_REDUCE_FUNCTION uint64_t fy_item_key(fy_reduce_form form, const fy_recipe *recipe, fy_item item)
{
#ifdef __CUDA_ARCH__
    /* A GPU's arithmetic turns -0.0 into 0.0 here, and any NaN into 0x7fffffff, in one step. */
    if (form.method == FY_FIRST_BEST && form.reading == FY_AS_FLOAT && form.size == 4) {
        const uint32_t bits = fy_float_bits(
            __fmaf_rn(fy_float_from_bits((uint32_t)item.low), recipe->flip ? -1.0F : 1.0F, 0.0F));
        return bits ^ ((uint32_t)((int32_t)bits >> 31) | 1U << 31);
    }
#endif
    return form.size == 8 ? fy_key_64(form, recipe, item.low)
                          : fy_key_32(form, recipe, (uint32_t)item.low);
}

FY_REDUCE_FUNCTION uint64_t fy_key_element(fy_reduce_form form, const fy_recipe *recipe,
                                           uint64_t key)
{
    return form.size == 8 ? fy_key_element_64(form, recipe, key)
                          : fy_key_element_32(form, recipe, (uint32_t)key);
}

#endif
