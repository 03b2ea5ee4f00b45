/* A function's basic blocks, and the registers that are live in them. */
#include <string.h>

#include "base/error.h"
#include "ptx/translate/plan.h"

enum {
    MAX_BLOCK = 400 /* instructions */
};

static bool is_compiled_special(fy_ptx_special kind)
{
    return kind == FY_PTX_THREAD_INDEX || kind == FY_PTX_BLOCK_SIZE || kind == FY_PTX_BLOCK_INDEX ||
           kind == FY_PTX_GRID_SIZE || kind == FY_PTX_LANE_INDEX || kind == FY_PTX_WARP_INDEX ||
           kind == FY_PTX_CONSTANT;
}

fy_ptx_role fy_ptx_role_in(const fy_ptx_plan *plan, const fy_ptx_instruction *instruction)
{
    const fy_ptx_form *form = instruction->form;
    const fy_ptx_operand *operands = fy_ptx_operands_of(plan->function, instruction);
    const fy_ptx_role role = form->row->role;
    for (uint32_t i = 0; i < instruction->operand_count && role != FY_PTX_SWITCHES; i++)
        if (operands[i].kind == FY_PTX_SPECIAL && !is_compiled_special(operands[i].index))
            return FY_PTX_INTERPRETED;
    switch (role) {
    case FY_PTX_ORDINARY:
        return form->row->execute ? FY_PTX_INTERPRETED : role;
    case FY_PTX_MOVES_PARTS:
        return FY_PTX_ORDINARY;
    case FY_PTX_LOADS:
    case FY_PTX_STORES:
        /* Shared memory stays on one of the host's threads, so its order needs no care. */
        return form->flags & FY_PTX_ORDERED && form->space != FY_PTX_SHARED ? FY_PTX_INTERPRETED
                                                                            : role;
    case FY_PTX_UPDATES:
        return form->vector > 1 ? FY_PTX_INTERPRETED : role;
    case FY_PTX_SHUFFLES:
    case FY_PTX_VOTES:
    case FY_PTX_GATHERS_LANES:
    case FY_PTX_TELLS_LANES:
        /* Compiled code guesses that the lanes all come together, and doubts the result if not. */
        return instruction->guard ||
                       plan->doubts.registers[operands->written ? operands->index : FY_PTX_SINK]
                   ? FY_PTX_INTERPRETED
                   : role;
    default:
        return role;
    }
}

static const fy_ptx_instruction *instruction_at(const fy_ptx_plan *plan, uint32_t index)
{
    return &plan->function->code.items[index];
}

static uint32_t next_instruction(const fy_ptx_plan *plan, uint32_t index, uint32_t which)
{
    uint32_t count;
    const fy_ptx_operand *jumps = fy_ptx_jumps_of(plan->function, index, &count);
    if (which < count)
        return (uint32_t)jumps[which].value;
    return which == count && fy_ptx_falls_through(instruction_at(plan, index)) ? index + 1
                                                                               : FY_PTX_NONE;
}

uint32_t fy_ptx_successor(const fy_ptx_plan *plan, uint32_t block, uint32_t which)
{
    uint32_t next = next_instruction(plan, plan->blocks[block].last, which);
    return next == FY_PTX_NONE ? next : plan->block_of[next];
}

/* The limit lets a long function be cut into pieces: see control.c. */
static bool ends_block(const fy_ptx_plan *plan, uint32_t index)
{
    fy_ptx_role role = fy_ptx_role_in(plan, instruction_at(plan, index));
    return role == FY_PTX_BRANCHES || fy_ptx_is_handed_over(role) || (index + 1) % MAX_BLOCK == 0;
}

/* Lists the first instructions of the blocks that can be reached, and marks them in `block_of`. */
static void find_starts(fy_ptx_plan *plan)
{
    memset(plan->block_of, 0xFF, plan->function->code.count * sizeof *plan->block_of);
    plan->block_of[0] = 0;
    plan->block_count = 1;
    for (uint32_t block = 0; block < plan->block_count; block++) {
        uint32_t index = plan->blocks[block].first;
        while (!ends_block(plan, index) && plan->block_of[index + 1] == FY_PTX_NONE)
            index++;
        for (uint32_t which = 0, next; (next = next_instruction(plan, index, which)) != FY_PTX_NONE;
             which++) {
            if (plan->block_of[next] == FY_PTX_NONE)
                plan->blocks[plan->block_count++].first = next;
            plan->block_of[next] = 0;
        }
    }
}

/* While the blocks are sorted, `last` holds the rank. */
static int compare_ranks(const void *a, const void *b)
{
    uint32_t left = ((const fy_ptx_basic_block *)a)->last;
    uint32_t right = ((const fy_ptx_basic_block *)b)->last;
    return (left > right) - (left < right);
}

static void number_blocks(fy_ptx_plan *plan)
{
    for (uint32_t i = 0; i < plan->block_count; i++)
        plan->blocks[i].last = instruction_at(plan, plan->blocks[i].first)->rank;
    qsort(plan->blocks, plan->block_count, sizeof *plan->blocks, compare_ranks);
    for (uint32_t i = 0; i < plan->block_count; i++) {
        uint32_t index = plan->blocks[i].first;
        plan->block_of[index] = i;
        while (!ends_block(plan, index) && plan->block_of[index + 1] == FY_PTX_NONE)
            plan->block_of[++index] = i;
        plan->blocks[i].last = index;
    }
}

void fy_ptx_find_live_after(const fy_ptx_plan *plan, uint32_t block, uint64_t *set)
{
    const fy_ptx_function *function = plan->function;
    memset(set, 0, fy_ptx_set_words(function->register_count) * sizeof *set);
    for (uint32_t which = 0, next; (next = fy_ptx_successor(plan, block, which)) != FY_PTX_NONE;
         which++)
        fy_ptx_set_include(set, plan->blocks[next].live, function->register_count);
    if (instruction_at(plan, plan->blocks[block].last)->form->row->role != FY_PTX_LEAVES)
        return;
    for (size_t i = 0; i < function->result_count; i++)
        if (function->signature.items[i].kind == FY_PTX_REGISTER)
            fy_ptx_set_add(set, function->signature.items[i].index);
}

/* Turns the registers that are live after the instruction into those that are live before it. */
static void step_back(const fy_ptx_plan *plan, const fy_ptx_instruction *instruction,
                      uint64_t *live)
{
    const fy_ptx_operand *operands = fy_ptx_operands_of(plan->function, instruction);
    for (uint32_t i = 0; i < instruction->operand_count && !instruction->guard; i++)
        if (operands[i].written)
            live[operands[i].index / 64] &= ~(UINT64_C(1) << operands[i].index % 64);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (!operands[i].written && fy_ptx_is_register(&operands[i]))
            fy_ptx_set_add(live, operands[i].index);
    if (instruction->guard)
        fy_ptx_set_add(live, instruction->guard);
}

static ferry_status find_live(const fy_ptx_plan *plan, uint64_t *scratch)
{
    for (unsigned round = 0; round < FY_PTX_MAX_ROUNDS; round++) {
        bool changed = false;
        for (uint32_t number = plan->block_count; number-- > 0;) {
            const fy_ptx_basic_block *block = &plan->blocks[number];
            fy_ptx_find_live_after(plan, number, scratch);
            for (uint32_t index = block->last + 1; index-- > block->first;)
                step_back(plan, instruction_at(plan, index), scratch);
            changed |= fy_ptx_set_include(block->live, scratch, plan->function->register_count);
        }
        if (!changed)
            return FERRY_OK;
    }
    return FY_FAIL(FERRY_NOT_IMPLEMENTED_ERROR, "its loops are too tangled to translate");
}

ferry_status fy_ptx_find_flow(fy_ptx_plan *plan)
{
    const fy_ptx_function *function = plan->function;
    plan->block_of = fy_calloc(function->code.count, sizeof *plan->block_of);
    plan->blocks = fy_calloc(function->code.count, sizeof *plan->blocks);
    if (!plan->block_of || !plan->blocks)
        return FERRY_MEMORY_ERROR;
    find_starts(plan);
    number_blocks(plan);

    const size_t live_words = fy_ptx_set_words(function->register_count);
    const size_t words = live_words + fy_ptx_set_words(plan->block_count);
    FY_AUTO_FREE uint64_t *scratch = fy_calloc(live_words, sizeof *scratch);
    plan->sets = fy_calloc(plan->block_count * words, sizeof *plan->sets);
    if (!scratch || !plan->sets)
        return FERRY_MEMORY_ERROR;
    for (uint32_t i = 0; i < plan->block_count; i++) {
        plan->blocks[i].live = plan->sets + i * words;
        plan->blocks[i].waiting = plan->blocks[i].live + live_words;
    }
    return find_live(plan, scratch);
}
