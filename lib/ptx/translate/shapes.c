/*
 * Gives each register one shape for the whole function. A register is a ramp if all that is written
 * to it is, and if no lanes that need its old value can be waiting elsewhere at the time. Where
 * lanes can wait depends in turn on which branches are uniform, so both are found together: every
 * fact starts at its most hopeful, and only ever gets worse.
 */
#include <string.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ptx/translate/plan.h"

static const fy_ptx_shape uniform = {.kind = FY_PTX_RAMP};
static const fy_ptx_shape varying = {.kind = FY_PTX_VARYING};

typedef struct analysis {
    fy_ptx_plan *plan;
    uint64_t *held;       /* the registers that waiting lanes need while the current block runs */
    uint64_t *candidates; /* the blocks that may run next */
    bool changed;
} analysis;

static void note_shape(analysis *self, uint32_t number, fy_ptx_shape written)
{
    fy_ptx_shape *shape = &self->plan->registers[number].shape;
    if (written.kind > shape->kind) {
        *shape = written;
        self->changed = true;
    }
    for (unsigned axis = 0; axis < 2 && written.kind == FY_PTX_RAMP && shape->kind == FY_PTX_RAMP;
         axis++) {
        if (!shape->step_is_unknown[axis] &&
            (written.step_is_unknown[axis] || written.step[axis] != shape->step[axis])) {
            shape->step_is_unknown[axis] = self->changed = true;
            shape->step[axis] = 0;
        }
    }
}

/* The same address means another cell for each lane if it may be in local memory. */
fy_ptx_shape fy_ptx_shape_of_load(const fy_ptx_plan *plan, const fy_ptx_instruction *instruction)
{
    const fy_ptx_function *function = plan->function;
    const fy_ptx_space space = instruction->form->space;
    const fy_ptx_operand *address =
        fy_ptx_operands_of(function, instruction) + instruction->form->vector;
    const fy_ptx_shape shape = fy_ptx_shape_of(plan, address);
    bool may_be_local = space == FY_PTX_LOCAL;
    if (space == FY_PTX_GENERIC || space == FY_PTX_PARAM)
        may_be_local =
            address->kind == FY_PTX_IN_FRAME ||
            (address->kind == FY_PTX_REGISTER && (!function->is_kernel || function->local_bytes));
    return may_be_local || instruction->guard || !fy_ptx_is_uniform(&shape) ? varying : shape;
}

static void read_instruction(analysis *self, const fy_ptx_instruction *instruction)
{
    fy_ptx_plan *plan = self->plan;
    const fy_ptx_role role = fy_ptx_role_in(plan, instruction);
    const fy_ptx_operand *operands = fy_ptx_operands_of(plan->function, instruction);
    fy_ptx_assignment assignments[4];
    const unsigned count =
        role == FY_PTX_ORDINARY ? fy_ptx_assignments_of(plan, instruction, assignments) : 0;
    for (unsigned i = 0; i < count; i++)
        note_shape(self, assignments[i].result, fy_ptx_rule_for(plan, &assignments[i]).shape);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const uint32_t number = operands[i].index;
        if (!operands[i].written || operands[i].kind != FY_PTX_REGISTER)
            continue;
        plan->registers[number].is_blended |= fy_ptx_set_has(self->held, number);
        if (plan->registers[number].is_blended)
            note_shape(self, number, varying);
        else if (role == FY_PTX_LOADS)
            note_shape(self, number, fy_ptx_shape_of_load(plan, instruction));
        else if (role != FY_PTX_ORDINARY)
            note_shape(self, number,
                       role == FY_PTX_VOTES || role == FY_PTX_TELLS_LANES ? uniform : varying);
    }
}

/* The first of the candidates runs while the rest wait. It passes them on in the same way. */
static void pass_on_candidates(analysis *self)
{
    const fy_ptx_plan *plan = self->plan;
    const uint32_t first = fy_ptx_set_next(self->candidates, plan->block_count, 0);
    if (first == FY_PTX_NONE)
        return;
    self->candidates[first / 64] &= ~(UINT64_C(1) << first % 64);
    self->changed |=
        fy_ptx_set_include(plan->blocks[first].waiting, self->candidates, plan->block_count);
}

static void start_candidates(const analysis *self, const fy_ptx_basic_block *block)
{
    memcpy(self->candidates, block->waiting,
           fy_ptx_set_words(self->plan->block_count) * sizeof(uint64_t));
}

static void leave_block(analysis *self, uint32_t number)
{
    const fy_ptx_plan *plan = self->plan;
    const fy_ptx_basic_block *block = &plan->blocks[number];
    const fy_ptx_instruction *last = &plan->function->code.items[block->last];
    const bool lanes_part =
        last->form->row->role == FY_PTX_SWITCHES ||
        (last->guard && !fy_ptx_is_uniform(&plan->registers[last->guard].shape));
    start_candidates(self, block);
    pass_on_candidates(self);
    start_candidates(self, block);
    for (uint32_t which = 0, next; (next = fy_ptx_successor(plan, number, which)) != FY_PTX_NONE;
         which++) {
        fy_ptx_set_add(self->candidates, next);
        if (!lanes_part) {
            pass_on_candidates(self);
            start_candidates(self, block);
        }
    }
    pass_on_candidates(self);
}

static void read_block(analysis *self, uint32_t number)
{
    const fy_ptx_plan *plan = self->plan;
    const fy_ptx_basic_block *block = &plan->blocks[number];
    const uint32_t registers = plan->function->register_count;
    memset(self->held, 0, fy_ptx_set_words(registers) * sizeof *self->held);
    FY_PTX_EACH_MEMBER (other, block->waiting, plan->block_count)
        fy_ptx_set_include(self->held, plan->blocks[other].live, registers);
    for (uint32_t index = block->first; index <= block->last; index++)
        read_instruction(self, &plan->function->code.items[index]);
    leave_block(self, number);
}

static void describe_registers(const fy_ptx_plan *plan)
{
    const fy_ptx_function *function = plan->function;
    for (uint32_t i = 0; i < function->register_count; i++) {
        const unsigned bits = function->register_bits.items[i];
        plan->registers[i] =
            (fy_ptx_register_plan){.bits = bits == 1 ? 1 : FY_MAX(bits, 32U), .slot = FY_PTX_NONE};
        if (plan->doubts.registers[i])
            plan->registers[i].shape = varying;
    }
    for (size_t i = function->result_count; i < function->signature.count; i++)
        if (function->signature.items[i].kind == FY_PTX_REGISTER)
            plan->registers[function->signature.items[i].index].shape = varying;
}

ferry_status fy_ptx_find_shapes(fy_ptx_plan *plan)
{
    const uint32_t registers = plan->function->register_count;
    FY_AUTO_FREE uint64_t *held = fy_calloc(fy_ptx_set_words(registers), sizeof *held);
    FY_AUTO_FREE uint64_t *candidates =
        fy_calloc(fy_ptx_set_words(plan->block_count), sizeof *candidates);
    plan->registers = fy_calloc(registers, sizeof *plan->registers);
    if (!held || !candidates || !plan->registers)
        return FERRY_MEMORY_ERROR;
    describe_registers(plan);
    for (unsigned round = 0; round < FY_PTX_MAX_ROUNDS; round++) {
        analysis self = {plan, held, candidates, false};
        for (uint32_t number = 0; number < plan->block_count; number++)
            read_block(&self, number);
        /* What is still unseen is never given a value, or only one made of such registers. */
        const bool settled = !self.changed;
        for (uint32_t i = 0; i < registers && settled; i++)
            if (plan->registers[i].shape.kind == FY_PTX_UNSEEN)
                note_shape(&self, i, varying);
        if (!self.changed)
            return FERRY_OK;
    }
    return FY_FAIL(FERRY_NOT_IMPLEMENTED_ERROR, "its loops are too tangled to translate");
}
