/* What the tables of rows share. */
#ifndef FY_PTX_ROWS_H
#define FY_PTX_ROWS_H

#include "ptx/run/machine.h"

#define FY_PTX_SIGNED_TYPES "s16|s32|s64"
#define FY_PTX_INTEGER_TYPES "u16|u32|u64|" FY_PTX_SIGNED_TYPES
#define FY_PTX_BIT_TYPES "b16|b32|b64"
#define FY_PTX_HALF_TYPES "f16|f16x2|bf16|bf16x2"
#define FY_PTX_ROUNDINGS "rn|rz|rm|rp"

/* The fields of a row that has a meaning. That of a second result has _second after its name. */
#define FY_PTX_MEANS(name) .meaning = #name, .compute = name##_lanes
#define FY_PTX_MEANS_TWO(name) FY_PTX_MEANS(name), .compute_second = name##_second_lanes
#define FY_PTX_ARITHMETIC(name) FY_PTX_MEANS(name), .is_arithmetic = true

#endif
