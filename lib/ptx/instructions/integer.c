/* The rows of integer arithmetic. */
#include "ptx/meanings/integer.h"
#include "ptx/instructions/rows.h"

#define CARRY_TYPES "u32|s32|u64|s64"

const fy_ptx_row fy_ptx_integer_rows[] = {
    {"add", FY_PTX_INTEGER_TYPES, "daa", FY_PTX_MEANS(add_wrapping)},
    {"add", "sat s32", "daa", FY_PTX_MEANS(add_saturating)},
    {"add", "u16x2|s16x2", "daa", FY_PTX_MEANS(add_pairs)},
    {"sub", FY_PTX_INTEGER_TYPES, "daa", FY_PTX_MEANS(sub_wrapping)},
    {"sub", "sat s32", "daa", FY_PTX_MEANS(sub_saturating)},
    {"mul", "lo " FY_PTX_INTEGER_TYPES, "daa", FY_PTX_MEANS(mul_lo)},
    {"mul", "hi " FY_PTX_INTEGER_TYPES, "daa", FY_PTX_MEANS(mad_hi)},
    {"mul", "wide u16|u32|s16|s32", "waa", FY_PTX_MEANS(mad_wide)},
    {"mad", "lo " FY_PTX_INTEGER_TYPES, "daaa", FY_PTX_MEANS(mad_lo)},
    {"mad", "hi " FY_PTX_INTEGER_TYPES, "daaa", FY_PTX_MEANS(mad_hi)},
    {"mad", "hi sat s32", "daaa", FY_PTX_MEANS(mad_hi)},
    {"mad", "wide u16|u32|s16|s32", "waac", FY_PTX_MEANS(mad_wide)},
    {"mul24", "lo|hi u32|s32", "daa", FY_PTX_MEANS(mad24)},
    {"mad24", "lo|hi u32|s32", "daaa", FY_PTX_MEANS(mad24)},
    {"mad24", "hi sat s32", "daaa", FY_PTX_MEANS(mad24)},
    {"sad", FY_PTX_INTEGER_TYPES, "daaa", FY_PTX_MEANS(sad)},
    {"div", FY_PTX_INTEGER_TYPES, "daa", FY_PTX_MEANS(divide)},
    {"rem", FY_PTX_INTEGER_TYPES, "daa", FY_PTX_MEANS(rem)},
    {"abs", FY_PTX_SIGNED_TYPES, "da", FY_PTX_MEANS(abs_integer)},
    {"neg", FY_PTX_SIGNED_TYPES, "da", FY_PTX_MEANS(neg_integer)},
    {"min", FY_PTX_INTEGER_TYPES "|u16x2|s16x2", "daa", FY_PTX_MEANS(min_integer)},
    {"min", "relu s32|s16x2", "daa", FY_PTX_MEANS(min_integer)},
    {"max", FY_PTX_INTEGER_TYPES "|u16x2|s16x2", "daa", FY_PTX_MEANS(max_integer)},
    {"max", "relu s32|s16x2", "daa", FY_PTX_MEANS(max_integer)},
    {"dp4a", "u32|s32 u32|s32", "daaa", FY_PTX_MEANS(dp4a)},
    {"dp2a", "lo|hi u32|s32 u32|s32", "daaa", FY_PTX_MEANS(dp2a)},
    {"add", "cc " CARRY_TYPES, "dkaa", FY_PTX_MEANS_TWO(add_cc)},
    {"addc", CARRY_TYPES, "daaK", FY_PTX_MEANS(addc)},
    {"addc", "cc " CARRY_TYPES, "dkaaK", FY_PTX_MEANS_TWO(addc)},
    {"sub", "cc " CARRY_TYPES, "dkaa", FY_PTX_MEANS_TWO(sub_cc)},
    {"subc", CARRY_TYPES, "daaK", FY_PTX_MEANS(subc)},
    {"subc", "cc " CARRY_TYPES, "dkaaK", FY_PTX_MEANS_TWO(subc)},
    {"mad", "lo|hi cc " CARRY_TYPES, "dkaaa", FY_PTX_MEANS_TWO(mad_cc)},
    {"madc", "lo|hi " CARRY_TYPES, "daaaK", FY_PTX_MEANS(madc)},
    {"madc", "lo|hi cc " CARRY_TYPES, "dkaaaK", FY_PTX_MEANS_TWO(madc)},
    {0},
};
