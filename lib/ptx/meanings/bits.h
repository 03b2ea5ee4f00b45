/* Logic, shifts and bit fields. */
#ifndef FY_PTX_MEANINGS_BITS_H
#define FY_PTX_MEANINGS_BITS_H

#include "ptx/meanings/formats.h"

static inline uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline uint64_t shift_left(uint64_t value, uint32_t count, const fy_ptx_type *type)
{
    if (type->bits <= 32)
        return count < 32 ? (uint32_t)value << count : 0;
    return count < 64 ? value << count : 0;
}

static inline uint64_t shift_right(uint64_t value, uint32_t count, const fy_ptx_type *type)
{
    if (type->bits == 32 && type->sign)
        return (uint64_t)(int64_t)((int32_t)value >> FY_MIN(count, 31U));
    if (type->bits == 32)
        return count < 32 ? (uint32_t)value >> count : 0;
    value = fy_ptx_extend(value, type);
    if (type->sign)
        return (uint64_t)((int64_t)value >> FY_MIN(count, 63U));
    return count < 64 ? value >> count : 0;
}

/* A count of bits, as .clamp or .wrap limits it. */
static inline uint32_t limited(const fy_ptx_form *form, uint64_t count)
{
    return form->flags & FY_PTX_CLAMP ? FY_MIN((uint32_t)count, 32U) : count & 31;
}

static inline uint64_t pair(uint64_t low, uint64_t high)
{
    return high << 32 | (uint32_t)low;
}

static inline unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline uint64_t reverse(uint64_t value)
{
    value = (value & 0x5555555555555555U) << 1 | (value >> 1 & 0x5555555555555555U);
    value = (value & 0x3333333333333333U) << 2 | (value >> 2 & 0x3333333333333333U);
    value = (value & 0x0F0F0F0F0F0F0F0FU) << 4 | (value >> 4 & 0x0F0F0F0F0F0F0F0FU);
    return __builtin_bswap64(value);
}

static inline uint64_t find_top(const fy_ptx_form *form, uint64_t value)
{
    unsigned length = bit_length((value & form->type.sign ? ~value : value) & form->type.mask);
    if (length && form->flags & FY_PTX_SHIFT_AMOUNT)
        return form->type.bits - length;
    return length - 1U;
}

/* The position of the `offset`th set bit, counted from `base` up or, if negative, down. */
static inline uint64_t find_nth(uint32_t bits, uint32_t base, int32_t offset)
{
    if (offset == 0)
        return base < 32 && bits >> base & 1 ? base : UINT32_MAX;
    int64_t wanted = offset < 0 ? -(int64_t)offset : offset;
    for (uint32_t position = base; position < 32; position += offset < 0 ? UINT32_MAX : 1)
        if (bits >> position & 1 && --wanted == 0)
            return position;
    return UINT32_MAX;
}

static inline uint64_t extract(uint64_t value, uint32_t position, uint32_t length,
                               const fy_ptx_type *type)
{
    uint64_t field = shift_right(value, position, type) & low_bits(length);
    bool negative = type->sign && length && field >> FY_MIN(length - 1, 63U) & 1;
    return negative ? field | ~low_bits(length) : field;
}

static inline uint64_t insert(uint64_t field, uint64_t into, uint32_t position, uint32_t length)
{
    if (position >= 64)
        return into;
    uint64_t mask = low_bits(length) << position;
    return (into & ~mask) | (field << position & mask);
}

static inline uint64_t look_up_logic(uint64_t a, uint64_t b, uint64_t c, uint64_t table)
{
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

/* Each digit of `selectors` picks a byte, or with its top bit the sign of that byte. */
static inline uint64_t permute(uint64_t bytes, uint64_t selectors)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = bytes >> (selectors & 7) * 8 & 0xFF;
        result |= (selectors & 8 ? (byte >> 7) * 0xFF : byte) << i * 8;
    }
    return result;
}

/* A mode of prmt is four fixed sets of selectors, the first on the right. */
#define PERMUTE_MODE(name, sets) \
    FY_PTX_MEANING(name, permute(pair(a, b), UINT64_C(sets) >> (c & 3) * 16))

FY_PTX_MEANING(bit_and, (a & b))
FY_PTX_MEANING(bit_or, a | b)
FY_PTX_MEANING(bit_xor, a ^ b)
FY_PTX_MEANING(bit_not, ~a)
FY_PTX_MEANING(cnot, !(a & type->mask))
FY_PTX_MEANING(lop3, look_up_logic(a, b, c, d))
FY_PTX_MEANING(shl, shift_left(a, (uint32_t)b, type))
FY_PTX_MEANING(shr, shift_right(a, (uint32_t)b, type))
FY_PTX_MEANING(funnel_left, pair(a, b) << limited(form, c) >> 32)
FY_PTX_MEANING(funnel_right, pair(a, b) >> limited(form, c))
FY_PTX_MEANING(popc, (uint64_t)__builtin_popcountll(a & type->mask))
FY_PTX_MEANING(clz, type->bits - bit_length(a & type->mask))
FY_PTX_MEANING(brev, reverse(a) >> (64 - type->bits))
FY_PTX_MEANING(bfind, find_top(form, a))
FY_PTX_MEANING(fns, find_nth((uint32_t)a, (uint32_t)b, (int32_t)c))
FY_PTX_MEANING(bfe, extract(a, b & 0xFF, c & 0xFF, type))
FY_PTX_MEANING(bfi, insert(a, b, c & 0xFF, d & 0xFF))
FY_PTX_MEANING(bmsk, low_bits(limited(form, b)) << limited(form, a))
FY_PTX_MEANING(szext, extract(a, 0, limited(form, b), type))
FY_PTX_MEANING(prmt, permute(pair(a, b), c))
PERMUTE_MODE(prmt_f4e, 0x6543543243213210)
PERMUTE_MODE(prmt_b4e, 0x0123701267015670)
PERMUTE_MODE(prmt_rc8, 0x3333222211110000)
PERMUTE_MODE(prmt_ecl, 0x3333322232113210)
PERMUTE_MODE(prmt_ecr, 0x3210221011100000)
PERMUTE_MODE(prmt_rc16, 0x3232101032321010)

#endif
