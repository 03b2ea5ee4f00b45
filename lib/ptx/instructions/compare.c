/* The rows of comparisons and selections. */
#include "ptx/meanings/compare.h"
#include "ptx/instructions/rows.h"

#define OF_INTEGERS "eq|ne|lt|le|gt|ge|lo|ls|hi|hs "
#define OF_FLOATS "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan ftz? "
#define INTEGERS FY_PTX_BIT_TYPES "|" FY_PTX_INTEGER_TYPES
#define FLOATS "f32|f64|" FY_PTX_HALF_TYPES
#define SET_TYPES "u16|s16|u32|s32|f32|" FY_PTX_HALF_TYPES " "

const fy_ptx_row fy_ptx_compare_rows[] = {
    {"setp", OF_INTEGERS INTEGERS, "q|aa", FY_PTX_MEANS_TWO(setp_integers)},
    {"setp", OF_INTEGERS "and|or|xor " INTEGERS, "q|aap", FY_PTX_MEANS_TWO(setp_any)},
    {"setp", OF_FLOATS FLOATS, "q|aa", FY_PTX_MEANS_TWO(setp_any)},
    {"setp", OF_FLOATS "and|or|xor " FLOATS, "q|aap", FY_PTX_MEANS_TWO(setp_any)},
    {"set", OF_INTEGERS SET_TYPES INTEGERS, "dbb", FY_PTX_MEANS(set)},
    {"set", OF_INTEGERS "and|or|xor " SET_TYPES INTEGERS, "dbbp", FY_PTX_MEANS(set)},
    {"set", OF_FLOATS SET_TYPES FLOATS, "dbb", FY_PTX_MEANS(set)},
    {"set", OF_FLOATS "and|or|xor " SET_TYPES FLOATS, "dbbp", FY_PTX_MEANS(set)},
    {"selp", INTEGERS "|f32|f64", "daap", FY_PTX_MEANS(selp)},
    {"slct", "ftz? " INTEGERS "|f32|f64 s32|f32", "daab", FY_PTX_MEANS(slct)},
    {0},
};
