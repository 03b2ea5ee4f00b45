/* The rows of logic, shifts and bit fields. */
#include "ptx/meanings/bits.h"
#include "ptx/instructions/rows.h"

/* lop3.and and lop3.or also combine a predicate with whether the result is not 0. */
static void lop3_with_predicate(fy_ptx_warp *warp, const fy_ptx_form *form,
                                const fy_ptx_operand *operands, uint32_t mask)
{
    fy_ptx_lanes scratch;
    const uint64_t *other = fy_ptx_read(warp, &operands[6], scratch);
    fy_ptx_lanes result;
    fy_ptx_apply(warp, form, lop3_lanes, result, operands + 2, 4, mask);
    FY_PTX_EACH_LANE (lane, mask) {
        const uint64_t holds = fy_ptx_combine(form, (uint32_t)result[lane] != 0, other[lane]);
        fy_ptx_written(warp, &operands[0])[lane] = result[lane];
        fy_ptx_written(warp, &operands[1])[lane] = holds;
    }
}

const fy_ptx_row fy_ptx_bit_rows[] = {
    {"and", "pred|" FY_PTX_BIT_TYPES, "daa", FY_PTX_MEANS(bit_and)},
    {"or", "pred|" FY_PTX_BIT_TYPES, "daa", FY_PTX_MEANS(bit_or)},
    {"xor", "pred|" FY_PTX_BIT_TYPES, "daa", FY_PTX_MEANS(bit_xor)},
    {"not", "pred|" FY_PTX_BIT_TYPES, "da", FY_PTX_MEANS(bit_not)},
    {"cnot", FY_PTX_BIT_TYPES, "da", FY_PTX_MEANS(cnot)},
    {"lop3", "b32", "daaaa", FY_PTX_MEANS(lop3)},
    {"lop3", "and|or b32", "d|aaaap", .execute = lop3_with_predicate},
    {"shl", FY_PTX_BIT_TYPES, "dau", FY_PTX_MEANS(shl)},
    {"shr", FY_PTX_BIT_TYPES "|" FY_PTX_INTEGER_TYPES, "dau", FY_PTX_MEANS(shr)},
    {"shf", "l clamp|wrap b32", "daau", FY_PTX_MEANS(funnel_left)},
    {"shf", "r clamp|wrap b32", "daau", FY_PTX_MEANS(funnel_right)},
    {"popc", "b32|b64", "ra", FY_PTX_MEANS(popc)},
    {"clz", "b32|b64", "ra", FY_PTX_MEANS(clz)},
    {"brev", "b32|b64", "da", FY_PTX_MEANS(brev)},
    {"bfind", "shiftamt? u32|u64|s32|s64", "ra", FY_PTX_MEANS(bfind)},
    {"fns", "b32", "daaa", FY_PTX_MEANS(fns)},
    {"bfe", "u32|u64|s32|s64", "dauu", FY_PTX_MEANS(bfe)},
    {"bfi", "b32|b64", "daauu", FY_PTX_MEANS(bfi)},
    {"bmsk", "clamp|wrap b32", "daa", FY_PTX_MEANS(bmsk)},
    {"szext", "clamp|wrap u32|s32", "dau", FY_PTX_MEANS(szext)},
    {"prmt", "b32", "daaa", FY_PTX_MEANS(prmt)},
    {"prmt", "b32 f4e", "daaa", FY_PTX_MEANS(prmt_f4e)},
    {"prmt", "b32 b4e", "daaa", FY_PTX_MEANS(prmt_b4e)},
    {"prmt", "b32 rc8", "daaa", FY_PTX_MEANS(prmt_rc8)},
    {"prmt", "b32 ecl", "daaa", FY_PTX_MEANS(prmt_ecl)},
    {"prmt", "b32 ecr", "daaa", FY_PTX_MEANS(prmt_ecr)},
    {"prmt", "b32 rc16", "daaa", FY_PTX_MEANS(prmt_rc16)},
    {0},
};
