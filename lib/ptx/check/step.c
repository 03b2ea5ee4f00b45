/* Running one instruction under watch. */
#include "ptx/check/watch.h"

static void decide(fy_ptx_warp *warp, const fy_ptx_operand *operands, uint32_t count, uint32_t mask)
{
    for (uint32_t i = 0; i < count; i++)
        if (!operands[i].written && fy_ptx_has_shadow(&operands[i]))
            fy_ptx_require_defined(warp, operands[i].index, mask, "is an operand");
    for (uint32_t i = 0; i < count; i++)
        if (operands[i].written && operands[i].kind == FY_PTX_REGISTER)
            fy_ptx_define(warp->frame, operands[i].index, mask, FY_PTX_HOMELESS);
}

/* A block that one thread frees may be the next that another is given. So all calls on the heap are
 * ordered, as if by a lock at its start. */
static void use_heap(fy_ptx_warp *warp, const fy_ptx_operand *operands, uint32_t mask)
{
    const fy_ptx_form *form = warp->instruction->form;
    fy_ptx_grid *grid = warp->block->grid;
    decide(warp, operands, warp->instruction->operand_count, mask);
    fy_ptx_page *page =
        fy_ptx_lock_page(&grid->watch->pages, &warp->block->worker->watch->pages, 0);
    fy_ptx_signal *signal = page ? fy_ptx_signal_at(page, 0) : NULL;
    if (!signal) {
        fy_ptx_give_up(warp);
    } else if (operands->written) {
        grid->watch->has_fenced = true; /* the same goes for launches on other streams */
        FY_PTX_EACH_LANE (lane, mask)
            fy_ptx_acquire(warp, lane, signal);
    } else {
        fy_ptx_flush_lanes(warp, mask, false);
        fy_ptx_release(warp, signal);
    }
    form->row->execute(warp, form, operands, mask);
    if (page)
        fy_ptx_unlock_page(page);
}

/* The results of a computation whose guard is undefined are so too, whether it has run or not. */
static void spoil_results(fy_ptx_warp *warp, const fy_ptx_operand *operands, uint32_t lanes)
{
    const fy_ptx_operand guard = {.kind = FY_PTX_REGISTER, .index = warp->instruction->guard};
    FY_PTX_EACH_LANE (lane, lanes) {
        fy_ptx_value value = fy_ptx_value_of(warp->frame, &guard, lane);
        value.undefined = UINT64_MAX;
        value.origin.computed = true;
        for (uint32_t i = 0; operands[i].written; i++)
            fy_ptx_set_value(warp->frame, operands[i].index, lane, &value);
    }
}

static void run(fy_ptx_warp *warp, const fy_ptx_site_facts *facts, const fy_ptx_operand *operands,
                uint32_t mask)
{
    const fy_ptx_form *form = warp->instruction->form;
    switch ((fy_ptx_action)facts->action) {
    case FY_PTX_COMPUTES:
        fy_ptx_follow_values(warp, facts, operands, mask);
        break;
    case FY_PTX_ACCESSES:
        fy_ptx_check_access(warp, facts, operands, mask);
        return;
    case FY_PTX_COPIES:
        fy_ptx_check_copy(warp, operands, mask);
        return;
    case FY_PTX_USES_HEAP:
        use_heap(warp, operands, mask);
        return;
    case FY_PTX_GATHERS:
        fy_ptx_check_gathering(warp, operands, mask);
        break;
    case FY_PTX_FENCES:
        fy_ptx_flush_lanes(warp, mask, facts->narrow);
        break;
    case FY_PTX_CALLS:
        decide(warp, operands, 1, mask);
        break;
    case FY_PTX_DECIDES:
        decide(warp, operands, warp->instruction->operand_count, mask);
        break;
    default:
        break;
    }
    if (form->row->execute)
        form->row->execute(warp, form, operands, mask);
    else
        fy_ptx_run_pure(warp, form, operands, mask);
}

void fy_ptx_watch_step(fy_ptx_warp *warp, fy_ptx_path *path)
{
    fy_ptx_worker_watch *worker = warp->block->worker->watch;
    const fy_ptx_frame *frame = path->frame;
    const fy_ptx_instruction *instruction = path->next++;
    const fy_ptx_operand *operands = fy_ptx_operands(frame, instruction);
    fy_ptx_site_facts *facts = &worker->sites[fy_ptx_site_of(frame, instruction)];
    if (facts->action == FY_PTX_UNCLASSIFIED)
        *facts = fy_ptx_classify(warp->block->grid->entry, frame->function, instruction);
    warp->instruction = instruction;

    uint32_t mask = path->lanes;
    if (worker->steps_left && --worker->steps_left == 0)
        fy_ptx_fault(warp, fy_ptx_first_lane(mask), "an undefined value has been used");
    uint32_t unsure = 0;
    if (instruction->guard) {
        if (facts->action == FY_PTX_COMPUTES)
            unsure = frame->watch->shadows[instruction->guard].undefined & mask;
        else
            fy_ptx_require_defined(warp, instruction->guard, mask, "decides a branch");
        const uint32_t holds = fy_ptx_ballot(frame->registers[instruction->guard]);
        mask &= instruction->guard_negated ? ~holds : holds;
    }
    if (mask)
        run(warp, facts, operands, mask);
    spoil_results(warp, operands, unsure);
}
