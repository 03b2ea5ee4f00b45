#include "tests/layout/numbers.h"

#include <math.h>

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"
#include "tests/support/harness.h"

static int below(uint64_t *state, int limit)
{
    return (int)(test_random(state) % (uint64_t)limit);
}

static double draw_start(uint64_t *state)
{
    /* Of the least and greatest values of the integers and the narrow floats. */
    static const int exponents[] = {-150, -134, -127, -25, -15, -1, 7,  8,  15,
                                    16,   24,   31,   32,  53,  63, 64, 127};
    if (below(state, 8) == 0)
        return below(state, 2) ? INFINITY : 0;
    int exponent =
        below(state, 2) ? exponents[below(state, FY_COUNT(exponents))] : below(state, 90) - 24;
    return ldexp(1, exponent);
}

/* A power of two, with some random bits after its first, then perhaps a lone bit that makes a tie,
 * and then one step up or down. */
static void draw_real(uint64_t *state, void *item, fy_scalar type)
{
    const size_t size = (size_t)fy_scalar_size(type);
    double start = draw_start(state) * (below(state, 2) ? 1 : -1);
    uint64_t bits = 0;
    fy_convert(&bits, type, &start, FY_FLOAT64);

    int free_bits = bits ? __builtin_ctzll(bits) : 8 * (int)size - 1;
    if (below(state, 4) != 0) {
        int last = below(state, free_bits + 1);
        uint64_t filling = below(state, 4) ? test_random(state) : UINT64_MAX;
        bits |= ((filling | 1) << last) & ((UINT64_C(1) << free_bits) - 1);
    }
    bits += (uint64_t)(below(state, 3) - 1);
    memcpy(item, &bits, size);
}

void draw_hard_number(uint64_t *state, void *item, fy_scalar type)
{
    if (type < FY_COMPLEX64) {
        draw_real(state, item, type == FY_BOOL ? FY_UINT8 : type);
        return;
    }
    fy_scalar part = type == FY_COMPLEX64 ? FY_FLOAT32 : FY_FLOAT64;
    draw_real(state, item, part);
    draw_real(state, (char *)item + fy_scalar_size(part), part);
}

void cast_plainly(void *dst, fy_scalar dst_type, const void *src, fy_scalar src_type)
{
    volatile fy_wide wide = fy_scalar_load(src, src_type);
    fy_scalar_store(dst, dst_type, wide, fy_scalar_wide_kind(src_type));
}
