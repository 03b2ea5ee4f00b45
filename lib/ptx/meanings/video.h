/* The video instructions that work on all four bytes or both halves of a word. */
#ifndef FY_PTX_MEANINGS_VIDEO_H
#define FY_PTX_MEANINGS_VIDEO_H

#include "ptx/meanings/formats.h"

/* The part at bit `shift`, with the signedness of `whole`. */
static inline int64_t part_of(uint64_t word, unsigned shift, unsigned bits,
                              const fy_ptx_type *whole)
{
    const fy_ptx_type part = {.mask = (1U << bits) - 1, .sign = whole->sign >> (32 - bits)};
    return (int64_t)fy_ptx_extend(word >> shift, &part);
}

static inline uint64_t by_parts(const fy_ptx_form *form, int64_t operate(int64_t, int64_t),
                                unsigned bits, uint64_t a, uint64_t b, uint64_t c)
{
    int64_t mask = (INT64_C(1) << bits) - 1;
    int64_t sign = (int64_t)(form->type.sign >> (32 - bits));
    uint64_t merged = 0;
    for (unsigned shift = 0; shift < 32; shift += bits) {
        int64_t part = operate(part_of(a, shift, bits, &form->second_type),
                               part_of(b, shift, bits, &form->second_type));
        if (form->flags & FY_PTX_SAT)
            part = fy_ptx_clamp(part, -sign, mask - sign);
        merged |= (uint64_t)(part & mask) << shift;
        c += (uint64_t)part;
    }
    return form->operation == FY_PTX_ADD ? c : merged;
}

#define VIDEO(name, expression)                                \
    static inline int64_t name(int64_t x, int64_t y)           \
    {                                                          \
        return (expression);                                   \
    }                                                          \
    FY_PTX_MEANING(name##2, by_parts(form, name, 16, a, b, c)) \
    FY_PTX_MEANING(name##4, by_parts(form, name, 8, a, b, c))

VIDEO(vadd, x + y)
VIDEO(vsub, x - y)
VIDEO(vavrg, (x + y + (x + y >= 0)) >> 1)
VIDEO(vabsdiff, x > y ? x - y : y - x)
VIDEO(vmin, FY_MIN(x, y))
VIDEO(vmax, FY_MAX(x, y))

#endif
