/* Writing an instruction as an expression for one lane. */
#ifndef FY_PTX_LANEWISE_H
#define FY_PTX_LANEWISE_H

#include "ptx/numbers.h"
#include "ptx/run/machine.h"

#define FY_PTX_SIGNED_TYPES "s16|s32|s64"
#define FY_PTX_INTEGER_TYPES "u16|u32|u64|" FY_PTX_SIGNED_TYPES
#define FY_PTX_BIT_TYPES "b16|b32|b64"
#define FY_PTX_HALF_TYPES "f16|f16x2|bf16|bf16x2"
#define FY_PTX_ROUNDINGS "rn|rz|rm|rp"

/*
 * Defines a fy_ptx_compute from an expression in the sources `a`, `b`, `c` and `d`, in `form` and
 * in its `type`. These two are copies, which the compiler knows that writing a result cannot
 * change.
 */
#define FY_PTX_LANEWISE(name, ...)                                                             \
    static void name(const fy_ptx_form *shared_form, uint64_t *result,                         \
                     const uint64_t *const *sources, unsigned first, unsigned end)             \
    {                                                                                          \
        const fy_ptx_form own_form = *shared_form;                                             \
        __attribute__((unused)) const fy_ptx_form *form = &own_form;                           \
        __attribute__((unused)) const fy_ptx_type *type = &own_form.type;                      \
        for (size_t lane = first; lane < end; lane++) {                                        \
            __attribute__((unused)) const uint64_t a = sources[0][lane], b = sources[1][lane], \
                                                   c = sources[2][lane], d = sources[3][lane]; \
            result[lane] = (__VA_ARGS__);                                                      \
        }                                                                                      \
    }

/* The same for a type that may be a pair: `scalar` takes the form and three sources of one part. */
#define FY_PTX_PARTWISE(name, scalar)                                               \
    FY_PTX_LANEWISE(name, type->parts == 1 ? scalar(form, a, b, c)                  \
                                           : (scalar(form, a, b, c) & UINT16_MAX) | \
                                                 scalar(form, a >> 16, b >> 16, c >> 16) << 16)

#endif
