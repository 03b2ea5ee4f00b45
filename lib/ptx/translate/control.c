/*
 * Basic blocks, and the ways between them. Block 5 has two labels. At run5 it runs for `mask`. At
 * look5 it runs for the lanes that wait there, and if there are none the next block that may have
 * some is tried.
 *
 * A C compiler's time grows with the square of a function's loops. So a long function is written as
 * pieces, each a C function of some blocks, and a loop that calls the piece of the next block.
 */
#include "ptx/translate/writer.h"

enum {
    PIECE_INSTRUCTIONS = 300
};

static uint32_t first_waiting(const fy_ptx_writer *self, uint32_t block)
{
    return fy_ptx_set_next(self->plan->blocks[block].waiting, self->plan->block_count, 0);
}

/* Every block can be entered from the switch at the top, so a jump back into the middle would make
 * a loop with two entries. GCC puts nothing with a condition in vectors inside such a loop. */
static fy_ptx_phrase look_at(const fy_ptx_writer *self, uint32_t block)
{
    if (block < self->piece_first || block >= self->piece_end)
        return fy_ptx_say("STOP(%u, IN_OTHER_PIECE);", block);
    return block <= self->block ? fy_ptx_say("{ block = opaque(%u); goto top; }", block)
                                : fy_ptx_say("goto look%u;", block);
}

/* Sends all the running lanes to a block. `rival` is the first other one where lanes may wait. */
static void write_move(fy_ptx_writer *self, uint32_t target, uint32_t rival)
{
    if (target < rival && target >= self->block && target < self->piece_end)
        fy_text_format(&self->code, "goto run%u;\n", target);
    else
        fy_text_format(&self->code, "{ s->waiting[%u] |= mask; %s }\n", target,
                       look_at(self, FY_MIN(target, rival)).text);
}

static void write_branch(fy_ptx_writer *self, uint32_t index)
{
    fy_text *code = &self->code;
    const fy_ptx_instruction *instruction = fy_ptx_instruction_at(self, index);
    const fy_ptx_operand guard = fy_ptx_guard_of(instruction);
    const uint32_t target = fy_ptx_successor(self->plan, self->block, 0);
    const uint32_t next = fy_ptx_successor(self->plan, self->block, 1);
    const uint32_t rival = first_waiting(self, self->block);
    fy_text_format(code, "taken = mask & %s;\n",
                   guard.index ? fy_ptx_as_mask(self, &guard).text : "mask");
    if (self->plan->blocks[target].first <= index)
        fy_text_format(code,
                       "if (taken && !goes_round(c->share, taken)) STOP(%u, FY_PTX_HANDED_OVER);\n",
                       index);
    if (!guard.index || target == next) {
        write_move(self, target, rival);
    } else if (fy_ptx_shape_of(self->plan, &guard).kind == FY_PTX_RAMP) {
        fy_text_add(code, "if (taken) ");
        write_move(self, target, rival);
        write_move(self, next, rival);
    } else {
        const uint32_t later = FY_MAX(target, next);
        fy_text_format(code, "s->waiting[%u] |= %s;\nif ((mask = %s)) ", later,
                       later == target ? "taken" : "mask ^ taken",
                       later == target ? "mask ^ taken" : "taken");
        write_move(self, FY_MIN(target, next), FY_MIN(rival, later));
        fy_text_format(code, "%s\n", look_at(self, FY_MIN(rival, later)).text);
    }
}

static void write_instruction(fy_ptx_writer *self, uint32_t index, fy_ptx_role role)
{
    const fy_ptx_stretch *stretch = &self->stretch;
    if (index - stretch->first == FY_PTX_MAX_STRETCH ||
        stretch->buffer_bytes >= FY_PTX_MAX_STRETCH_BYTES)
        fy_ptx_cut(self, index);
    if (role == FY_PTX_ORDINARY)
        fy_ptx_write_pure(self, index);
    else if (role == FY_PTX_LOADS)
        fy_ptx_write_load(self, index);
    else if (role == FY_PTX_STORES)
        fy_ptx_write_store(self, index);
    else if (role == FY_PTX_UPDATES)
        fy_ptx_write_update(self, index);
    else if (role != FY_PTX_HINTS)
        fy_ptx_write_collective(self, index);
}

static void note_reads(const fy_ptx_writer *self, const fy_ptx_basic_block *block)
{
    for (uint32_t index = block->first; index <= block->last; index++) {
        const fy_ptx_instruction *instruction = fy_ptx_instruction_at(self, index);
        const fy_ptx_operand *operands = fy_ptx_operands_of(self->plan->function, instruction);
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            if (fy_ptx_is_register(&operands[i]) && (!operands[i].written || instruction->guard))
                self->values[operands[i].index].last_read = index + 1;
        if (instruction->guard)
            self->values[instruction->guard].last_read = index + 1;
    }
}

static bool is_zero(const fy_ptx_operand *operand)
{
    return (operand->kind == FY_PTX_IMMEDIATE || operand->kind == FY_PTX_ABSENT) && !operand->value;
}

static void write_hand_over(fy_ptx_writer *self, uint32_t index)
{
    const fy_ptx_instruction *instruction = fy_ptx_instruction_at(self, index);
    const fy_ptx_operand *operands = fy_ptx_operands_of(self->plan->function, instruction);
    const bool leaves = instruction->form->row->role == FY_PTX_LEAVES;
    bool is_bare = !instruction->guard && !leaves;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        is_bare &= !fy_ptx_is_register(&operands[i]);
        if (operands[i].kind == FY_PTX_REGISTER &&
            fy_ptx_set_has(self->live_after, operands[i].index))
            fy_ptx_slot(self, operands[i].index, 0);
    }
    const bool ends = leaves && !instruction->guard && self->plan->function->is_kernel;
    const bool is_plain_barrier = is_bare && instruction->form->row->role == FY_PTX_SYNCHRONIZES &&
                                  is_zero(&operands[0]) && is_zero(&operands[1]);
    fy_text_format(&self->code, "STOP(%u, FY_PTX_%s);\n", index,
                   ends               ? "ENDED"
                   : is_plain_barrier ? "AT_BARRIER"
                   : is_bare          ? "HANDED_OVER_BARE"
                                      : "HANDED_OVER");
}

static void write_block(fy_ptx_writer *self, uint32_t number)
{
    const fy_ptx_basic_block *block = &self->plan->blocks[number];
    const uint32_t rival = first_waiting(self, number);
    self->block = number;
    self->stretch.first = block->first;
    fy_ptx_find_live_after(self->plan, number, self->live_after);
    note_reads(self, block);

    fy_text_format(&self->code, "look%u: mask = s->waiting[%u];\n", number, number);
    if (rival != FY_PTX_NONE)
        fy_text_format(&self->code, "if (!mask) %s\n", look_at(self, rival).text);
    fy_text_format(&self->code, "s->waiting[%u] = 0;\nrun%u: c->mask = mask;\nc->executed += %u;\n",
                   number, number, block->last + 1 - block->first);
    for (uint32_t index = block->first; index <= block->last; index++) {
        const fy_ptx_role role = fy_ptx_role_in(self->plan, fy_ptx_instruction_at(self, index));
        if (role == FY_PTX_BRANCHES || fy_ptx_is_handed_over(role)) {
            fy_ptx_cut(self, index);
            (role == FY_PTX_BRANCHES ? write_branch : write_hand_over)(self, index);
            return;
        }
        write_instruction(self, index, role);
    }
    fy_ptx_cut(self, block->last + 1);
    write_move(self, fy_ptx_successor(self->plan, number, 0), rival);
}

static uint32_t end_of_piece(const fy_ptx_plan *plan, uint32_t first)
{
    uint32_t end = first;
    for (uint32_t size = 0; end < plan->block_count && size < PIECE_INSTRUCTIONS; end++)
        size += plan->blocks[end].last + 1 - plan->blocks[end].first;
    return end;
}

static void write_piece(fy_ptx_writer *self, size_t function)
{
    fy_text *code = &self->code;
    fy_text_format(code, "PIECE(piece%zu_%u)\n{\nstruct state%zu *const s = state;\n", function,
                   self->piece_first, function);
    fy_text_add(code, "uint32_t mask, taken;\ntop: switch (block) {\ndefault:\n");
    for (uint32_t number = self->piece_first; number < self->piece_end; number++)
        fy_text_format(code, "case %u: goto look%u;\n", number, number);
    fy_text_add(code, "}\n");
    for (uint32_t number = self->piece_first; number < self->piece_end; number++)
        write_block(self, number);
    fy_text_add(code, "}\n");
}

void fy_ptx_write_blocks(fy_ptx_writer *self, size_t function)
{
    const fy_ptx_plan *plan = self->plan;
    fy_text *code = &self->code;
    for (self->piece_first = 0; self->piece_first < plan->block_count;
         self->piece_first = self->piece_end) {
        self->piece_end = end_of_piece(plan, self->piece_first);
        write_piece(self, function);
    }
    if (end_of_piece(plan, 0) == plan->block_count) {
        fy_text_format(code, "#define function%zu piece%zu_0\n", function, function);
        return;
    }
    fy_text_format(code,
                   "PIECE(function%zu)\n{\nstatic fy_ptx_compiled_function *const pieces[] = {\n",
                   function);
    for (uint32_t first = 0, end; first < plan->block_count; first = end) {
        end = end_of_piece(plan, first);
        fy_text_format(code, "[%u ... %u] = piece%zu_%u,\n", first, end - 1, function, first);
    }
    fy_text_add(code, "};\nreturn run_pieces(pieces, c, state, block);\n}\n");
}
