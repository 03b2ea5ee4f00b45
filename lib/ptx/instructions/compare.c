/* Comparisons and selections. */
#include "ptx/instructions/lanewise.h"

static inline bool integers_compare(const fy_ptx_form *form, const fy_ptx_type *type, uint64_t a,
                                    uint64_t b)
{
    a = fy_ptx_rank(a, type);
    b = fy_ptx_rank(b, type);
    return form->comparison >> ((a >= b) + (a > b)) & 1;
}

static inline bool compare(const fy_ptx_form *form, const fy_ptx_type *type, uint64_t a, uint64_t b)
{
    if (type->kind != FY_PTX_FLOAT)
        return integers_compare(form, type, a, b);
    return form->comparison & fy_ptx_order(fy_ptx_input(a, type, form->flags),
                                           fy_ptx_input(b, type, form->flags), type);
}

static inline bool with_predicate(const fy_ptx_form *form, bool holds, uint64_t predicate)
{
    if (form->operation == FY_PTX_AND)
        return holds & predicate;
    return form->operation == FY_PTX_OR ? holds | (predicate & 1) : holds ^ (predicate & 1);
}

/* Bit 0 is setp's first result and bit 1 its second: the opposite, or that for the upper half. */
static inline uint64_t both_results(const fy_ptx_form *form, const fy_ptx_type *type, uint64_t a,
                                    uint64_t b, uint64_t c)
{
    bool first = compare(form, type, a, b);
    bool second = type->parts == 2 ? compare(form, type, a >> 16, b >> 16) : !first;
    return (uint64_t)with_predicate(form, first, c) | (uint64_t)with_predicate(form, second, c)
                                                          << 1;
}

/* True is 1.0 in a floating type and all ones in an integer. */
static uint64_t set_result(const fy_ptx_form *form, uint64_t a, uint64_t b, uint64_t c)
{
    const fy_ptx_type *type = &form->type;
    uint64_t results = both_results(form, &form->second_type, a, b, c);
    uint64_t truth =
        type->kind == FY_PTX_FLOAT ? fy_ptx_narrow(1, type, FY_PTX_NEAREST) : UINT64_MAX;
    if (form->second_type.parts == 1)
        return results & 1 ? truth : 0;
    return (results & 1 ? truth & UINT16_MAX : 0) | (results & 2 ? truth << 16 : 0);
}

static inline bool is_not_negative(const fy_ptx_form *form, uint64_t value)
{
    const fy_ptx_type *type = &form->second_type;
    if (type->kind != FY_PTX_FLOAT)
        return !(value & type->sign);
    return fy_ptx_float(fy_ptx_input(value, type, form->flags)) >= 0;
}

FY_PTX_LANEWISE(setp_integers, 2 - (uint64_t)integers_compare(form, type, a, b))
FY_PTX_LANEWISE(setp_any, both_results(form, type, a, b, c))
FY_PTX_LANEWISE(set, set_result(form, a, b, c))
FY_PTX_LANEWISE(selp, b ^ ((a ^ b) & -(c & 1)))
FY_PTX_LANEWISE(slct, is_not_negative(form, c) ? a : b)

static void setp(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                 uint32_t mask)
{
    uint64_t *first = fy_ptx_written(warp, &operands[0]);
    uint64_t *second = fy_ptx_written(warp, &operands[1]);
    fy_ptx_apply(warp, form, first, operands + 2, warp->instruction->operand_count - 2, mask);
    FY_PTX_EACH_LANE (lane, operands[1].kind == FY_PTX_ABSENT ? 0 : mask)
        second[lane] = first[lane] >> 1;
}

#define OF_INTEGERS "eq|ne|lt|le|gt|ge|lo|ls|hi|hs "
#define OF_FLOATS "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan ftz? "
#define INTEGERS FY_PTX_BIT_TYPES "|" FY_PTX_INTEGER_TYPES
#define FLOATS "f32|f64|" FY_PTX_HALF_TYPES
#define SET_TYPES "u16|s16|u32|s32|f32|" FY_PTX_HALF_TYPES " "

const fy_ptx_row fy_ptx_compare_rows[] = {
    {"setp", OF_INTEGERS INTEGERS, "q|aa", .compute = setp_integers, .execute = setp},
    {"setp", OF_INTEGERS "and|or|xor " INTEGERS, "q|aap", .compute = setp_any, .execute = setp},
    {"setp", OF_FLOATS FLOATS, "q|aa", .compute = setp_any, .execute = setp},
    {"setp", OF_FLOATS "and|or|xor " FLOATS, "q|aap", .compute = setp_any, .execute = setp},
    {"set", OF_INTEGERS SET_TYPES INTEGERS, "dbb", .compute = set},
    {"set", OF_INTEGERS "and|or|xor " SET_TYPES INTEGERS, "dbbp", .compute = set},
    {"set", OF_FLOATS SET_TYPES FLOATS, "dbb", .compute = set},
    {"set", OF_FLOATS "and|or|xor " SET_TYPES FLOATS, "dbbp", .compute = set},
    {"selp", INTEGERS "|f32|f64", "daap", .compute = selp},
    {"slct", "ftz? " INTEGERS "|f32|f64 s32|f32", "daab", .compute = slct},
    {0},
};
