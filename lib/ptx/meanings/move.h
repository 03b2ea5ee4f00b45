/* Moves, and conversions between address spaces. */
#ifndef FY_PTX_MEANINGS_MOVE_H
#define FY_PTX_MEANINGS_MOVE_H

#include "ptx/addresses.h"
#include "ptx/meanings/numbers.h"

static inline bool is_in_space(uint64_t address, fy_ptx_space space)
{
    uint64_t local = address - FY_PTX_LOCAL_WINDOW;
    bool is_shared = address - FY_PTX_SHARED_WINDOW < FY_PTX_WINDOW_SIZE;
    if (space == FY_PTX_LOCAL)
        return local < FY_PTX_KERNEL_PARAMETERS;
    if (space == FY_PTX_PARAM)
        return local >= FY_PTX_KERNEL_PARAMETERS && local < FY_PTX_WINDOW_SIZE;
    return space == FY_PTX_SHARED ? is_shared : !is_shared && local >= FY_PTX_KERNEL_PARAMETERS;
}

static inline uint64_t join(uint64_t low, uint64_t high, unsigned bits)
{
    return (low & ((UINT64_C(1) << bits) - 1)) | high << bits;
}

FY_PTX_MEANING(copy, a)
FY_PTX_MEANING(to_generic, a + fy_ptx_window(form->space))
FY_PTX_MEANING(from_generic, a - fy_ptx_window(form->space))
FY_PTX_MEANING(isspacep, is_in_space(a, form->space))

/* A mov with braces. */
FY_PTX_MEANING(join_two, join(a, b, type->bits / 2))
FY_PTX_MEANING(join_four,
               join(a, join(b, join(c, d, type->bits / 4), type->bits / 4), type->bits / 4))
FY_PTX_MEANING(part_from, a >> b)

/* What is left of a mul that has been fused into the sums that use it. */
FY_PTX_MEANING(factors, a)
FY_PTX_MEANING(factors_second, b)

/* What a load puts in a register that is wider than its type. */
FY_PTX_MEANING(loaded, type->kind == FY_PTX_SIGNED ? fy_ptx_extend(a, type) : a)

/* Cache policies have no effect. */
FY_PTX_MEANING(no_policy, 0)

#endif
