/* Casts from and to the two 16-bit floats, which go by way of float32. */
#ifndef FY_HALVES_H
#define FY_HALVES_H

#include <stdbool.h>
#include <stdint.h>

#include "layout/dtype/scalar.h"

static inline bool fy_is_half(fy_scalar type)
{
    return type == FY_FLOAT16 || type == FY_BFLOAT16;
}

/* Of a dense row. Needs fy_has_wide_vectors(), and FY_LONGEST_BATCH items at least. */
void fy_cast_halves(char *dst, fy_scalar dst_type, const char *src, fy_scalar src_type,
                    int64_t count);

#endif
