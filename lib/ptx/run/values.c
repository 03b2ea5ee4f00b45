/* Reading operands, and running pure instructions over the lanes of a mask. */
#include <fenv.h>

#include "ptx/run/machine.h"

void fy_ptx_broadcast(uint64_t *destination, uint64_t value, uint32_t mask)
{
    if (mask != UINT32_MAX) {
        FY_PTX_EACH_LANE (lane, mask)
            destination[lane] = value;
        return;
    }
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < FY_PTX_LANES; lane++)
        destination[lane] = value;
}

const uint64_t *fy_ptx_materialize(const fy_ptx_warp *warp, const fy_ptx_operand *operand,
                                   uint64_t *scratch)
{
    if (operand->kind == FY_PTX_SPECIAL) {
        fy_ptx_read_special(warp, operand, scratch);
    } else if (operand->kind == FY_PTX_NEGATED) {
        for (unsigned lane = 0; lane < FY_PTX_LANES; lane++)
            scratch[lane] = warp->frame->registers[operand->index][lane] ^ operand->value;
    } else {
        fy_ptx_broadcast(scratch, fy_ptx_uniform(warp, operand), UINT32_MAX);
    }
    return scratch;
}

uint32_t fy_ptx_ballot(const uint64_t *predicate)
{
    uint32_t holds = 0;
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < FY_PTX_LANES; lane++)
        holds |= (uint32_t)(predicate[lane] & 1) << lane;
    return holds;
}

void fy_ptx_apply(const fy_ptx_warp *warp, const fy_ptx_form *form, fy_ptx_compute *compute,
                  uint64_t *result, const fy_ptx_operand *sources, unsigned count, uint32_t mask)
{
    static const fy_ptx_lanes zeros;
    fy_ptx_lanes scratch[4];
    const uint64_t *values[4] = {zeros, zeros, zeros, zeros};
    for (unsigned i = 0; i < count; i++)
        if (sources[i].kind != FY_PTX_ABSENT)
            values[i] = fy_ptx_read(warp, &sources[i], scratch[i]);
    /* One call for each run of neighbouring lanes. */
    for (uint64_t rest = mask; rest;) {
        unsigned first = fy_ptx_first_lane((uint32_t)rest);
        uint64_t carried = rest + (UINT64_C(1) << first);
        compute(form, result, values, first, (unsigned)__builtin_ctzll(carried));
        rest &= carried;
    }
}

void fy_ptx_round_toward(fy_ptx_rounding rounding)
{
    static const int modes[] = {[FY_PTX_NEAREST] = FE_TONEAREST,
                                [FY_PTX_TO_ZERO] = FE_TOWARDZERO,
                                [FY_PTX_DOWN] = FE_DOWNWARD,
                                [FY_PTX_UP] = FE_UPWARD};
    fesetround(modes[rounding]);
}

/* The second result is held back, since it may be one of the sources of the first. */
static void run_with_two_results(const fy_ptx_warp *warp, const fy_ptx_form *form,
                                 const fy_ptx_operand *operands, uint32_t mask)
{
    const unsigned count = warp->instruction->operand_count - 2;
    const uint32_t wanting = operands[1].kind == FY_PTX_ABSENT ? 0 : mask;
    fy_ptx_lanes second;
    if (wanting)
        fy_ptx_apply(warp, form, form->row->compute_second, second, operands + 2, count, mask);
    fy_ptx_apply(warp, form, form->row->compute, fy_ptx_written(warp, operands), operands + 2,
                 count, mask);
    uint64_t *destination = fy_ptx_written(warp, &operands[1]);
    FY_PTX_EACH_LANE (lane, wanting)
        destination[lane] = second[lane];
}

void fy_ptx_run_pure(const fy_ptx_warp *warp, const fy_ptx_form *form,
                     const fy_ptx_operand *operands, uint32_t mask)
{
    if (form->row->compute_second) {
        run_with_two_results(warp, form, operands, mask);
        return;
    }
    const bool directed = form->rounding && form->row->is_arithmetic;
    if (directed)
        fy_ptx_round_toward(form->rounding);
    fy_ptx_apply(warp, form, form->row->compute, fy_ptx_written(warp, operands), operands + 1,
                 warp->instruction->operand_count - 1, mask);
    if (directed)
        fy_ptx_round_toward(FY_PTX_NEAREST);
}
