/* Branches, and the ways in which a thread ends. */
#include "ptx/run/machine.h"

static void branch(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                   uint32_t mask)
{
    (void)form;
    fy_ptx_jump_to(warp, mask, operands->value);
}

static void branch_by_index(fy_ptx_warp *warp, const fy_ptx_form *form,
                            const fy_ptx_operand *operands, uint32_t mask)
{
    (void)form;
    fy_ptx_lanes scratch;
    const uint64_t *indices = fy_ptx_read(warp, &operands[0], scratch);
    const fy_ptx_operand *targets = warp->frame->function->operands.items + operands[1].value;
    while (mask) {
        uint32_t index = (uint32_t)indices[fy_ptx_first_lane(mask)];
        if (index >= operands[1].index) {
            fy_ptx_fault(warp, fy_ptx_first_lane(mask), "index %u is outside the %u branch targets",
                         index, operands[1].index);
            return;
        }
        uint32_t same = 0;
        FY_PTX_EACH_LANE (lane, mask)
            same |= (uint32_t)((uint32_t)indices[lane] == index) << lane;
        fy_ptx_jump_to(warp, same, targets[index].value);
        mask &= ~same;
    }
}

static void exit_thread(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                        uint32_t mask)
{
    (void)form, (void)operands;
    fy_ptx_exit_lanes(warp, mask);
}

static void trap(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                 uint32_t mask)
{
    (void)form, (void)operands;
    fy_ptx_fault(warp, fy_ptx_first_lane(mask), "the thread trapped");
}

/* The manual allows a sleep of no time at all. */
static void doze(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                 uint32_t mask)
{
    (void)form, (void)operands, (void)mask;
    fy_ptx_note_poll(warp, NULL);
}

const fy_ptx_row fy_ptx_control_rows[] = {
    {"bra", "uni?", "l", .execute = branch, .role = FY_PTX_BRANCHES},
    {"brx", "idx uni?", "ut", .execute = branch_by_index, .role = FY_PTX_SWITCHES},
    {"exit", "", "", .execute = exit_thread, .role = FY_PTX_LEAVES},
    {"trap", "", "", .execute = trap, .role = FY_PTX_TRAPS},
    {"brkpt", "", "", .execute = trap},
    {"nanosleep", "u32", "a", .execute = doze},
    {0},
};
