/* The rows of half precision and bfloat16. */
#include "ptx/meanings/half.h"
#include "ptx/instructions/rows.h"

const fy_ptx_row fy_ptx_half_rows[] = {
    {"add", "rn? ftz? sat? f16|f16x2", "daa", FY_PTX_MEANS(add_half)},
    {"add", "rn? bf16|bf16x2", "daa", FY_PTX_MEANS(add_half)},
    {"sub", "rn? ftz? sat? f16|f16x2", "daa", FY_PTX_MEANS(sub_half)},
    {"sub", "rn? bf16|bf16x2", "daa", FY_PTX_MEANS(sub_half)},
    {"mul", "rn? ftz? sat? f16|f16x2", "daa", FY_PTX_MEANS(mul_half)},
    {"mul", "rn? bf16|bf16x2", "daa", FY_PTX_MEANS(mul_half)},
    {"fma", "rn ftz? sat|relu? f16|f16x2", "daaa", FY_PTX_MEANS(fma_half)},
    {"fma", "rn relu? bf16|bf16x2", "daaa", FY_PTX_MEANS(fma_half)},
    {"neg", "ftz? " FY_PTX_HALF_TYPES, "da", FY_PTX_MEANS(neg_half)},
    {"abs", "ftz? " FY_PTX_HALF_TYPES, "da", FY_PTX_MEANS(abs_half)},
    {"min", "ftz? NaN? " FY_PTX_HALF_TYPES, "daa", FY_PTX_MEANS(min_half)},
    {"max", "ftz? NaN? " FY_PTX_HALF_TYPES, "daa", FY_PTX_MEANS(max_half)},
    {"min", "ftz? NaN? xorsign abs " FY_PTX_HALF_TYPES, "daa", FY_PTX_MEANS(min_half)},
    {"max", "ftz? NaN? xorsign abs " FY_PTX_HALF_TYPES, "daa", FY_PTX_MEANS(max_half)},
    {"tanh", "approx " FY_PTX_HALF_TYPES, "da", FY_PTX_MEANS(tanh_half)},
    {"ex2", "approx f16|f16x2", "da", FY_PTX_MEANS(ex2_half)},
    {"ex2", "approx ftz bf16|bf16x2", "da", FY_PTX_MEANS(ex2_half)},
    {0},
};
