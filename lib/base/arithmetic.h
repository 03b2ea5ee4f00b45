/* Arithmetic on sizes and offsets. */
#ifndef FY_ARITHMETIC_H
#define FY_ARITHMETIC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FY_KIB ((size_t)1 << 10)
#define FY_MIB ((size_t)1 << 20)
#define FY_GIB ((size_t)1 << 30)

#define FY_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* These evaluate an argument twice. */
#define FY_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FY_MAX(a, b) ((a) > (b) ? (a) : (b))

/* True if the exact result fits in `*out`, which may be of any integer type. */
#define FY_ADD_FITS(a, b, out) (!__builtin_add_overflow((a), (b), (out)))
#define FY_MUL_FITS(a, b, out) (!__builtin_mul_overflow((a), (b), (out)))

static inline int64_t fy_divide_up(int64_t value, int64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

/* The caller knows that the result fits. */
static inline size_t fy_round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* True if `size` bytes from `offset` lie within `limit` bytes. */
static inline bool fy_range_fits(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}

#endif
