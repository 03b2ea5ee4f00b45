/* The rows of conversions. */
#include "ptx/meanings/convert.h"
#include "ptx/instructions/rows.h"

#define INTEGERS "u8|s8|" FY_PTX_INTEGER_TYPES
#define FLOATS "f16|bf16|f32|f64"
#define TO_INTEGRAL "rni|rzi|rmi|rpi"

const fy_ptx_row fy_ptx_convert_rows[] = {
    {"cvt", INTEGERS " " INTEGERS, "db", FY_PTX_MEANS(resize)},
    {"cvt", "sat " INTEGERS " " INTEGERS, "db", FY_PTX_MEANS(resize_saturating)},
    {"cvt", TO_INTEGRAL " ftz? sat? " INTEGERS " " FLOATS, "db", FY_PTX_MEANS(to_integer)},
    {"cvt", FY_PTX_ROUNDINGS " ftz? sat? " FLOATS " " INTEGERS, "db", FY_PTX_MEANS(from_integer)},
    {"cvt", FY_PTX_ROUNDINGS "|" TO_INTEGRAL "? ftz? sat? " FLOATS " " FLOATS, "db",
     FY_PTX_MEANS(between_floats)},
    {"cvt", "rn|rz|rna relu? satfinite? f16|bf16|tf32 f32", "db", FY_PTX_MEANS(between_floats)},
    {"cvt", "rn|rz relu? satfinite? f16x2|bf16x2 f32", "dbb", FY_PTX_MEANS(two_to_pair)},
    {"cvt", "rn relu? satfinite e4m3x2|e5m2x2 f32", "dbb", FY_PTX_MEANS(two_to_pair)},
    {"cvt", "rn relu? satfinite e4m3x2|e5m2x2 f16x2", "db", FY_PTX_MEANS(pair_to_pair)},
    {"cvt", "rn relu? f16x2 e4m3x2|e5m2x2", "db", FY_PTX_MEANS(pair_to_pair)},
    {"cvt", "pack sat u16|s16 s32", "rbb", FY_PTX_MEANS(pack_saturating)},
    {"cvt", "pack sat u2|s2|u4|s4|u8|s8 s32 b32", "rbbu", FY_PTX_MEANS(pack_saturating)},
    {0},
};
