/*
 * Plain loads that belong to a compare-and-swap. A loop around one usually starts from a plain
 * load, in Numba's own atomics too, and a lock or a hash table may look before it tries. In a debug
 * build the swap is in another function.
 */
#include "ptx/check/watch.h"

enum {
    REACH = 256, /* instructions on either side of the load */
    MAX_CALLEES = 64,
    MAX_DERIVED = 64
};

static bool is_call(const fy_ptx_instruction *instruction)
{
    return instruction->form->row->operands[0] == '*';
}

/* The functions that a call may reach. */
typedef struct callees {
    const fy_ptx_function *items[MAX_CALLEES];
    size_t count;
    bool may_be_any; /* after a call through a pointer, or when there are too many */
} callees;

static void add_callee(callees *self, const fy_ptx_program *program, const fy_ptx_operand *callee)
{
    if (callee->kind != FY_PTX_FUNCTION || self->count == MAX_CALLEES) {
        self->may_be_any = true;
        return;
    }
    const fy_ptx_function *function = program->symbols.items[callee->index].function;
    for (size_t i = 0; i < self->count; i++)
        if (self->items[i] == function)
            return;
    if (function)
        self->items[self->count++] = function;
}

/* Also adds the function's callees to `reached`. */
static bool has_a_swap(const fy_ptx_program *program, const fy_ptx_function *function,
                       callees *reached)
{
    for (size_t i = 0; i < function->code.count; i++) {
        const fy_ptx_instruction *instruction = &function->code.items[i];
        if (instruction->form->operation == FY_PTX_CAS)
            return true;
        if (is_call(instruction))
            add_callee(reached, program, fy_ptx_operands_of(function, instruction));
    }
    return false;
}

static bool may_swap(const fy_ptx_entry_point *entry, const fy_ptx_function *function,
                     const fy_ptx_instruction *instruction)
{
    if (!is_call(instruction))
        return instruction->form->operation == FY_PTX_CAS;
    callees reached = {0};
    add_callee(&reached, entry->program, fy_ptx_operands_of(function, instruction));
    for (size_t i = 0; i < reached.count; i++)
        if (has_a_swap(entry->program, reached.items[i], &reached))
            return true;
    /* The first function is the kernel, which nothing calls. */
    for (size_t i = 1; reached.may_be_any && i < entry->functions.count; i++)
        if (has_a_swap(entry->program, entry->functions.items[i], &reached))
            return true;
    return false;
}

/* The registers whose values may depend on the load's. */
typedef struct influence {
    uint32_t registers[MAX_DERIVED];
    size_t count;
    bool is_everywhere; /* it decides a branch, or has gone where it is not followed */
} influence;

static bool has_register(const influence *self, uint32_t index)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->registers[i] == index)
            return true;
    return false;
}

static bool reaches(const influence *self, const fy_ptx_function *function,
                    const fy_ptx_instruction *instruction)
{
    const fy_ptx_operand *operands = fy_ptx_operands_of(function, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (!operands[i].written && fy_ptx_has_shadow(&operands[i]) &&
            has_register(self, operands[i].index))
            return true;
    return self->is_everywhere || (instruction->guard && has_register(self, instruction->guard));
}

static void spread(influence *self, const fy_ptx_function *function,
                   const fy_ptx_instruction *instruction)
{
    const fy_ptx_form *form = instruction->form;
    const fy_ptx_role role = form->row->role;
    const bool stores_result =
        role == FY_PTX_STORES && (form->space == FY_PTX_GLOBAL || form->space == FY_PTX_SHARED);
    self->is_everywhere |= (role == FY_PTX_STORES && !stores_result) || is_call(instruction) ||
                           role == FY_PTX_BRANCHES || role == FY_PTX_SWITCHES ||
                           role == FY_PTX_LEAVES;
    const fy_ptx_operand *operands = fy_ptx_operands_of(function, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (!operands[i].written || operands[i].kind != FY_PTX_REGISTER ||
            has_register(self, operands[i].index))
            continue;
        if (self->count < MAX_DERIVED)
            self->registers[self->count++] = operands[i].index;
        else
            self->is_everywhere = true;
    }
}

bool fy_ptx_leads_to_a_swap(const fy_ptx_entry_point *entry, const fy_ptx_function *function,
                            const fy_ptx_instruction *load)
{
    const size_t index = (size_t)(load - function->code.items);
    const fy_ptx_instruction *first = load - FY_MIN(index, REACH);
    const fy_ptx_instruction *end = load + FY_MIN(function->code.count - index, REACH);
    influence state = {0};
    spread(&state, function, load);
    /* The text is not always in the order of execution, so it is read until nothing changes. */
    for (bool has_grown = true; has_grown;) {
        const size_t count = state.count;
        const bool was_everywhere = state.is_everywhere;
        for (const fy_ptx_instruction *later = first; later < end; later++) {
            if (later->rank <= load->rank || !reaches(&state, function, later))
                continue;
            if (may_swap(entry, function, later))
                return true;
            spread(&state, function, later);
        }
        has_grown = state.count != count || state.is_everywhere != was_everywhere;
    }
    return false;
}
