/*
 * The steps of a cast that compilers do not vectorise well by themselves: from floats, complex
 * numbers and 64-bit integers to 32-bit words. The items are dense, and `count` is a constant
 * multiple of 8.
 */
#ifndef FY_WORDS_H
#define FY_WORDS_H

#include "layout/dtype/convert.h"
#include "layout/loops/vector.h"

#ifdef __x86_64__
#include <immintrin.h>

/* The first half of each of eight 64-bit items. */
FY_SPECIALISED FY_WIDE_VECTORS __m256 fy_first_halves(const char *src)
{
    __m256 mixed = _mm256_shuffle_ps(_mm256_loadu_ps((const void *)src),
                                     _mm256_loadu_ps((const void *)(src + 32)), 0x88);
    return _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(mixed), 0xd8));
}

/* The real parts of four items. */
FY_SPECIALISED FY_WIDE_VECTORS __m256d fy_real_doubles(const char *src, fy_scalar type)
{
    __m256d first = _mm256_loadu_pd((const void *)src);
    if (type == FY_FLOAT64)
        return first;
    __m256d second = _mm256_loadu_pd((const void *)(src + 32));
    return _mm256_permute4x64_pd(_mm256_unpacklo_pd(first, second), 0xd8);
}

FY_SPECIALISED FY_WIDE_VECTORS __m256i fy_eight_integers(const char *src, fy_scalar type)
{
    if (type == FY_FLOAT32)
        return _mm256_cvttps_epi32(_mm256_loadu_ps((const void *)src));
    if (type == FY_COMPLEX64)
        return _mm256_cvttps_epi32(fy_first_halves(src));
    if (type == FY_INT64 || type == FY_UINT64)
        return _mm256_castps_si256(fy_first_halves(src));
    __m128i low = _mm256_cvttpd_epi32(fy_real_doubles(src, type));
    __m128i high = _mm256_cvttpd_epi32(fy_real_doubles(src + 4L * fy_scalar_size(type), type));
    return _mm256_inserti128_si256(_mm256_castsi128_si256(low), high, 1);
}

/* Integers wrap. False if a float may not fit, which the processor shows by giving INT32_MIN. */
FY_SPECIALISED FY_WIDE_VECTORS bool fy_load_words(char *words, const char *src, fy_scalar type,
                                                  int64_t count)
{
    __m256i least = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i += 8) {
        __m256i eight = fy_eight_integers(src + i * fy_scalar_size(type), type);
        least = i == 0 ? eight : _mm256_min_epi32(least, eight);
        _mm256_storeu_si256((void *)(words + 4 * i), eight);
    }
    return type < FY_FLOAT32 ||
           !_mm256_movemask_epi8(_mm256_cmpeq_epi32(least, _mm256_set1_epi32(INT32_MIN)));
}

/* Of complex numbers. */
FY_SPECIALISED FY_WIDE_VECTORS void fy_load_real_parts(char *parts, const char *src, fy_scalar type,
                                                       int64_t count)
{
#pragma GCC unroll 8
    for (int64_t i = 0; i < count * fy_scalar_size(type) / 2; i += 32)
        _mm256_storeu_ps((void *)(parts + i),
                         type == FY_COMPLEX64
                             ? fy_first_halves(src + 2 * i)
                             : _mm256_castpd_ps(fy_real_doubles(src + 2 * i, type)));
}

#else

FY_SPECIALISED FY_WIDE_VECTORS bool fy_load_words(char *words, const char *src, fy_scalar type,
                                                  int64_t count)
{
    const int64_t size = fy_scalar_size(type);
    int beyond = 0;
    for (int64_t i = 0; i < count && type >= FY_FLOAT32; i++)
        beyond |= !(__builtin_fabs(fy_scalar_load(src + i * size, type).real) < 0x1p31);
    for (int64_t i = 0; i < count && !beyond; i++) {
        fy_wide wide = fy_scalar_load(src + i * size, type);
        int32_t word = type >= FY_FLOAT32 ? (int32_t)wide.real : (int32_t)wide.integer;
        memcpy(words + 4 * i, &word, sizeof word);
    }
    return !beyond;
}

FY_SPECIALISED FY_WIDE_VECTORS void fy_load_real_parts(char *parts, const char *src, fy_scalar type,
                                                       int64_t count)
{
    const size_t size = (size_t)fy_scalar_size(type) / 2;
    for (size_t i = 0; i < (size_t)count; i++)
        memcpy(parts + i * size, src + 2 * i * size, size);
}

#endif

#endif
