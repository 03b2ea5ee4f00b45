#include "layout/loops/halves.h"

#include "layout/dtype/convert.h"
#include "layout/loops/pairs.h"
#include "layout/loops/vector.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    BATCH = FY_LONGEST_BATCH,
    PART = 512, /* items that go through a buffer at a time */
    SINGLE_INFINITY = 0x7f800000,
    SINGLE_QUIET = 0x00400000,
    DROPPED_BITS = 39 /* of a double's fraction, which leaves three more than a float16 has */
};

/* A NaN, made quiet as fy_convert() makes it; for any other float, `otherwise`. */
FY_SPECIALISED FY_WIDE_VECTORS uint32_t quietened(uint32_t bits, uint32_t otherwise)
{
    return (int32_t)(bits & INT32_MAX) > SINGLE_INFINITY ? bits | SINGLE_QUIET : otherwise;
}

FY_SPECIALISED FY_WIDE_VECTORS void widen_float16(char *restrict floats,
                                                  const char *restrict halves)
{
#ifdef __x86_64__
#pragma GCC unroll 8
    for (int64_t i = 0; i < BATCH; i += 8)
        _mm256_storeu_ps((void *)(floats + 4 * i),
                         _mm256_cvtph_ps(_mm_loadu_si128((const void *)(halves + 2 * i))));
#else
    for (int64_t i = 0; i < BATCH; i++) {
        uint32_t bits;
        fy_convert(&bits, FY_FLOAT32, halves + 2 * i, FY_FLOAT16);
        bits = quietened(bits, bits);
        memcpy(floats + 4 * i, &bits, sizeof bits);
    }
#endif
}

FY_SPECIALISED FY_WIDE_VECTORS void narrow_to_float16(char *restrict halves,
                                                      const char *restrict floats)
{
#ifdef __x86_64__
#pragma GCC unroll 8
    for (int64_t i = 0; i < BATCH; i += 8)
        _mm_storeu_si128((void *)(halves + 2 * i),
                         _mm256_cvtps_ph(_mm256_loadu_ps((const void *)(floats + 4 * i)),
                                         _MM_FROUND_TO_NEAREST_INT));
#else
    for (int64_t i = 0; i < BATCH; i++)
        fy_convert(halves + 2 * i, FY_FLOAT16, floats + 4 * i, FY_FLOAT32);
#endif
}

FY_SPECIALISED FY_WIDE_VECTORS void widen_bfloat16(char *restrict floats,
                                                   const char *restrict halves)
{
    for (int64_t i = 0; i < BATCH; i++) {
        uint16_t half;
        memcpy(&half, halves + 2 * i, sizeof half);
        uint32_t bits = quietened((uint32_t)half << 16, (uint32_t)half << 16);
        memcpy(floats + 4 * i, &bits, sizeof bits);
    }
}

FY_SPECIALISED FY_WIDE_VECTORS void narrow_to_bfloat16(char *restrict halves,
                                                       const char *restrict floats)
{
    for (int64_t i = 0; i < BATCH; i++) {
        uint32_t bits;
        memcpy(&bits, floats + 4 * i, sizeof bits);
        uint16_t half = (uint16_t)(quietened(bits, bits + 0x7fff + (bits >> 16 & 1)) >> 16);
        memcpy(halves + 2 * i, &half, sizeof half);
    }
}

/* Makes floats that round to the same 16-bit floats as the doubles do. The last bit that is kept is
 * set if any after it was, so a near tie does not become a tie. */
FY_SPECIALISED FY_WIDE_VECTORS void shorten(char *restrict floats, const char *restrict doubles)
{
    const uint64_t dropped = (UINT64_C(1) << DROPPED_BITS) - 1;
    for (int64_t i = 0; i < BATCH; i++) {
        union {
            uint64_t bits;
            double value;
        } item;
        memcpy(&item.bits, doubles + 8 * i, sizeof item.bits);
        item.bits = (item.bits | ((item.bits & dropped) + dropped)) & ~dropped;
        float value = (float)item.value;
        memcpy(floats + 4 * i, &value, sizeof value);
    }
}

FY_WIDE_VECTORS static void widen_halves(char *restrict floats, const char *restrict halves,
                                         fy_scalar type, int64_t count)
{
    FY_EACH_BATCH (first, floats, 4, BATCH, count) {
        fy_prefetch_after(halves + 2 * first, 2 * BATCH);
        fy_prefetch_after(floats + 4 * first, 4 * BATCH);
        if (type == FY_FLOAT16)
            widen_float16(floats + 4 * first, halves + 2 * first);
        else
            widen_bfloat16(floats + 4 * first, halves + 2 * first);
    }
}

FY_WIDE_VECTORS static void narrow_floats(char *restrict halves, fy_scalar type,
                                          const char *restrict floats, int64_t count)
{
    FY_EACH_BATCH (first, halves, 2, BATCH, count) {
        fy_prefetch_after(floats + 4 * first, 4 * BATCH);
        fy_prefetch_after(halves + 2 * first, 2 * BATCH);
        if (type == FY_FLOAT16)
            narrow_to_float16(halves + 2 * first, floats + 4 * first);
        else
            narrow_to_bfloat16(halves + 2 * first, floats + 4 * first);
    }
}

FY_WIDE_VECTORS static void shorten_doubles(char *restrict floats, const char *restrict doubles,
                                            int64_t count)
{
    FY_EACH_BATCH (first, floats, 4, BATCH, count) {
        fy_prefetch_after(doubles + 8 * first, 8 * BATCH);
        shorten(floats + 4 * first, doubles + 8 * first);
    }
}

static void load_floats(char *floats, const char *src, fy_scalar type, int64_t count)
{
    _Alignas(FY_CACHE_LINE) char doubles[PART * sizeof(double)];
    if (fy_is_half(type)) {
        widen_halves(floats, src, type, count);
    } else if (type == FY_FLOAT64) {
        shorten_doubles(floats, src, count);
    } else if (type == FY_COMPLEX64 || fy_scalar_size(type) < 4) { /* a float32 holds it exactly */
        fy_loops_for_pair(FY_FLOAT32, type)->dense(floats, src, count, FY_FLOAT32);
    } else {
        fy_loops_for_pair(FY_FLOAT64, type)->dense(doubles, src, count, FY_FLOAT64);
        shorten_doubles(floats, doubles, count);
    }
}

static void store_floats(char *dst, fy_scalar type, const char *floats, int64_t count)
{
    if (fy_is_half(type))
        narrow_floats(dst, type, floats, count);
    else
        fy_loops_for_pair(type, FY_FLOAT32)->dense(dst, floats, count, type);
}

void fy_cast_halves(char *dst, fy_scalar dst_type, const char *src, fy_scalar src_type,
                    int64_t count)
{
    if (dst_type == FY_FLOAT32) {
        widen_halves(dst, src, src_type, count);
    } else if (src_type == FY_FLOAT32) {
        narrow_floats(dst, dst_type, src, count);
    } else {
        _Alignas(FY_CACHE_LINE) char floats[PART * sizeof(float)];
        for (int64_t done = 0; done < count; done += PART) {
            int64_t first = FY_MIN(done, count - BATCH), length = FY_MIN(PART, count - first);
            load_floats(floats, src + first * fy_scalar_size(src_type), src_type, length);
            store_floats(dst + first * fy_scalar_size(dst_type), dst_type, floats, length);
        }
    }
}
