/* Comparisons and selections. */
#ifndef FY_PTX_MEANINGS_COMPARE_H
#define FY_PTX_MEANINGS_COMPARE_H

#include "ptx/meanings/formats.h"

/* With a constant form, a C compiler makes one comparison of this. */
#define HOLDS(wanted, x, y)                                                                      \
    ((wants(wanted, FY_PTX_LESS) & ((x) < (y))) | (wants(wanted, FY_PTX_EQUAL) & ((x) == (y))) | \
     (wants(wanted, FY_PTX_GREATER) & ((x) > (y))) |                                             \
     (wants(wanted, FY_PTX_UNORDERED) & isunordered(x, y)))

static inline int wants(unsigned comparison, unsigned outcome)
{
    return (comparison & outcome) != 0;
}

static inline bool integers_compare(const fy_ptx_form *form, const fy_ptx_type *type, uint64_t a,
                                    uint64_t b)
{
    unsigned wanted = form->comparison;
    if (wanted == FY_PTX_EQUAL || wanted == (FY_PTX_LESS | FY_PTX_GREATER))
        return (type->bits == 32 ? (uint32_t)a == (uint32_t)b : !((a ^ b) & type->mask)) ==
               (wanted == FY_PTX_EQUAL);
    bool swapped = wanted == FY_PTX_GREATER || wanted == (FY_PTX_LESS | FY_PTX_EQUAL);
    return fy_ptx_is_below(swapped ? b : a, swapped ? a : b, type) != wants(wanted, FY_PTX_EQUAL);
}

static inline bool compare(const fy_ptx_form *form, const fy_ptx_type *type, uint64_t a, uint64_t b)
{
    if (type->kind != FY_PTX_FLOAT)
        return integers_compare(form, type, a, b);
    a = fy_ptx_input(a, type, form->flags);
    b = fy_ptx_input(b, type, form->flags);
    if (fy_ptx_is_single(type))
        return HOLDS(form->comparison, fy_ptx_float(a), fy_ptx_float(b));
    return HOLDS(form->comparison, fy_ptx_widen(a, type), fy_ptx_widen(b, type));
}

static inline bool with_predicate(const fy_ptx_form *form, bool holds, uint64_t predicate)
{
    if (form->operation == FY_PTX_AND)
        return holds & predicate;
    return form->operation == FY_PTX_OR ? holds | (predicate & 1) : holds ^ (predicate & 1);
}

static inline bool first_result(const fy_ptx_form *form, const fy_ptx_type *type, uint64_t a,
                                uint64_t b, uint64_t c)
{
    return with_predicate(form, compare(form, type, a, b), c);
}

/* The opposite of the first comparison, or that of the upper halves. */
static inline bool second_result(const fy_ptx_form *form, const fy_ptx_type *type, uint64_t a,
                                 uint64_t b, uint64_t c)
{
    bool holds =
        type->parts == 2 ? compare(form, type, a >> 16, b >> 16) : !compare(form, type, a, b);
    return with_predicate(form, holds, c);
}

/* True is 1.0 in a floating type and all ones in an integer. */
static inline uint64_t set_result(const fy_ptx_form *form, uint64_t a, uint64_t b, uint64_t c)
{
    const fy_ptx_type *type = &form->type;
    const fy_ptx_type *compared = &form->second_type;
    uint64_t truth =
        type->kind == FY_PTX_FLOAT ? fy_ptx_narrow(1, type, FY_PTX_NEAREST) : UINT64_MAX;
    uint64_t first = first_result(form, compared, a, b, c) ? truth : 0;
    if (compared->parts == 1)
        return first;
    return (first & UINT16_MAX) | (second_result(form, compared, a, b, c) ? truth << 16 : 0);
}

static inline bool is_not_negative(const fy_ptx_form *form, uint64_t value)
{
    const fy_ptx_type *type = &form->second_type;
    if (type->kind != FY_PTX_FLOAT)
        return !(value & type->sign);
    return fy_ptx_float(fy_ptx_input(value, type, form->flags)) >= 0;
}

FY_PTX_MEANING(setp_integers, integers_compare(form, type, a, b))
FY_PTX_MEANING(setp_integers_second, !integers_compare(form, type, a, b))
FY_PTX_MEANING(setp_any, first_result(form, type, a, b, c))
FY_PTX_MEANING(setp_any_second, second_result(form, type, a, b, c))
FY_PTX_MEANING(set, set_result(form, a, b, c))
FY_PTX_MEANING(selp, (c & 1) ? a : b)
FY_PTX_MEANING(slct, is_not_negative(form, c) ? a : b)

#endif
