/* Numbers that are hard to cast, and the cast that judges every other. */
#ifndef TESTS_NUMBERS_H
#define TESTS_NUMBERS_H

#include <stdint.h>

#include "layout/dtype/scalar.h"

/* Mostly at or beside a tie or a limit of some type; also zeros, infinities and any kind of NaN. */
void draw_hard_number(uint64_t *state, void *item, fy_scalar type);

/* fy_convert(), with no step left out by the compiler, which could change a NaN. */
void cast_plainly(void *dst, fy_scalar dst_type, const void *src, fy_scalar src_type);

#endif
