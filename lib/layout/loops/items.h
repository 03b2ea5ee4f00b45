/*
 * The cast of one item, for every pair of types but those with a 16-bit float. It gives the bits of
 * fy_convert(), but is plain C for each pair, which compilers both digest quickly and vectorise.
 */
#ifndef FY_ITEMS_H
#define FY_ITEMS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "layout/dtype/scalar.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

/* The C type of an item, or of each part of a complex one. */
typedef uint8_t fy_part_BOOL, fy_part_UINT8;
typedef uint16_t fy_part_UINT16;
typedef uint32_t fy_part_UINT32;
typedef uint64_t fy_part_UINT64;
typedef int8_t fy_part_INT8;
typedef int16_t fy_part_INT16;
typedef int32_t fy_part_INT32;
typedef int64_t fy_part_INT64;
typedef float fy_part_FLOAT32, fy_part_COMPLEX64;
typedef double fy_part_FLOAT64, fy_part_COMPLEX128;

#define FY_IS_COMPLEX(type) ((type) >= FY_COMPLEX64)
#define FY_IS_FLOAT(type) ((type) >= FY_FLOAT32)
#define FY_IS_INTEGER(type) ((type) >= FY_INT8 && (type) <= FY_UINT64)
#define FY_IS_SINGLE(type) ((type) == FY_FLOAT32 || (type) == FY_COMPLEX64)

/* These drop the fraction, and give INT64_MIN if the rest does not fit. */
#ifdef __x86_64__
#define FY_TRUNCATE_SINGLE(value) _mm_cvttss_si64(_mm_set1_ps(value))
#define FY_TRUNCATE_DOUBLE(value) _mm_cvttsd_si64(_mm_set1_pd(value))
#else
#define FY_TRUNCATE_SINGLE(value) FY_TRUNCATE_DOUBLE(value)
#define FY_TRUNCATE_DOUBLE(value) (__builtin_fabs(value) < 0x1p63 ? (int64_t)(value) : INT64_MIN)
#endif

/*
 * False, with nothing stored, for a float that should become an integer and that no int64_t holds.
 * `one` is a 1 that the compiler cannot see: multiplying by it makes a NaN quiet.
 */
typedef bool fy_item_cast(char *restrict dst, const char *restrict src, float one);

/* Defines the fy_item_cast `name`. The types are a fy_scalar's names, without their prefix. */
#define FY_DEFINE_ITEM_CAST(name, to, from)                                             \
    static inline bool name(char *restrict dst, const char *restrict src, float one)    \
    {                                                                                   \
        fy_part_##from real, imaginary = 0;                                             \
        memcpy(&real, src, sizeof real);                                                \
        if (FY_IS_COMPLEX(FY_##from))                                                   \
            memcpy(&imaginary, src + sizeof real, sizeof real);                         \
        fy_part_##to result, second = 0;                                                \
        if (FY_##to == FY_BOOL || FY_##from == FY_BOOL) {                               \
            result = (fy_part_##to)((real != 0) | (imaginary != 0));                    \
        } else if (FY_IS_INTEGER(FY_##to) && FY_IS_FLOAT(FY_##from)) {                  \
            int64_t whole = FY_IS_SINGLE(FY_##from) ? FY_TRUNCATE_SINGLE((float)real)   \
                                                    : FY_TRUNCATE_DOUBLE((double)real); \
            if (whole == INT64_MIN)                                                     \
                return false;                                                           \
            result = (fy_part_##to)whole;                                               \
        } else if (FY_IS_SINGLE(FY_##to) && FY_IS_SINGLE(FY_##from)) {                  \
            result = (fy_part_##to)((float)real * one);                                 \
        } else {                                                                        \
            result = (fy_part_##to)real;                                                \
            second = FY_IS_COMPLEX(FY_##to) ? (fy_part_##to)imaginary : 0;              \
        }                                                                               \
        memcpy(dst, &result, sizeof result);                                            \
        if (FY_IS_COMPLEX(FY_##to))                                                     \
            memcpy(dst + sizeof result, &second, sizeof second);                        \
        return true;                                                                    \
    }

#endif
