/*
 * Contraction. NVIDIA's assembler turns a mul and an add or sub into one fma when neither spells
 * out its rounding, and the last bit of the result shows it. This pass makes the assembler's
 * choices:
 *
 * - A product is fused if all its uses are such sums in its own basic block, perhaps through mov or
 * neg.
 * - Of the two products in a sum, one with no other use is preferred, and otherwise the first.
 *
 * The mul then only keeps its factors: one in its result, and one in a new register.
 */
#include <stdio.h>

#include "ptx/parse/parser.h"

/* Products are known by 1 + the index of their mul. */
typedef struct instruction_facts {
    bool starts_block;
    /* Of a product. */
    bool spoiled;
    bool chosen;
    uint32_t uses;
    uint32_t holders; /* registers that would carry it out of its block */
    uint32_t factor;  /* the new register */
    /* Of a sum. */
    uint32_t terms[2];
    unsigned fused_term; /* 1 or 2; 0 for neither */
} instruction_facts;

typedef struct register_facts {
    bool crosses_blocks;
    uint32_t written; /* 1 + the index of the latest instruction to write it */
    uint32_t product;
} register_facts;

typedef struct pass {
    fy_ptx_program *program;
    fy_ptx_function *function;
    instruction_facts *code;
    register_facts *registers;
    uint32_t block_start;
} pass;

static bool is_named(const fy_ptx_form *form, const char *name)
{
    return strcmp(form->row->name, name) == 0;
}

static bool is_unrounded(const fy_ptx_form *form)
{
    return form->type.kind == FY_PTX_FLOAT && !(form->flags & FY_PTX_ROUNDED);
}

static bool is_product(const fy_ptx_instruction *instruction)
{
    const fy_ptx_form *form = instruction->form;
    return is_unrounded(form) && is_named(form, "mul") && !(form->flags & FY_PTX_SAT) &&
           !instruction->guard;
}

static fy_ptx_operand *operands_of(const pass *self, uint32_t index)
{
    return self->function->operands.items + self->function->code.items[index].first_operand;
}

static void find_blocks(const pass *self)
{
    const fy_ptx_function *function = self->function;
    for (size_t i = 0; i < function->operands.count; i++)
        if (function->operands.items[i].kind == FY_PTX_LABEL)
            self->code[function->operands.items[i].value].starts_block = true;
    for (size_t i = 1; i < function->code.count; i++) {
        const fy_ptx_form *before = function->code.items[i - 1].form;
        self->code[i].starts_block |=
            is_named(before, "bra") || is_named(before, "brx") || is_named(before, "ret");
    }
}

static void find_crossing_registers(pass *self)
{
    const fy_ptx_function *function = self->function;
    for (size_t i = 0; i < function->result_count; i++)
        if (function->signature.items[i].kind == FY_PTX_REGISTER)
            self->registers[function->signature.items[i].index].crosses_blocks = true;
    for (uint32_t i = 0; i < function->code.count; i++) {
        const fy_ptx_instruction *instruction = &function->code.items[i];
        self->block_start = self->code[i].starts_block ? i : self->block_start;
        /* Backwards, because results come before the sources that are read first. */
        for (uint32_t k = instruction->operand_count; k-- > 0;) {
            const fy_ptx_operand *operand = &operands_of(self, i)[k];
            if (operand->kind != FY_PTX_REGISTER)
                continue;
            register_facts *facts = &self->registers[operand->index];
            if (!operand->written)
                facts->crosses_blocks |= facts->written <= self->block_start;
            else if (!instruction->guard)
                facts->written = i + 1;
        }
    }
}

static uint32_t product_in(const pass *self, const fy_ptx_operand *operand)
{
    uint32_t product =
        operand->kind == FY_PTX_REGISTER ? self->registers[operand->index].product : 0;
    return product > self->block_start ? product : 0;
}

static bool is_plain(const fy_ptx_operand *operand)
{
    return operand->kind == FY_PTX_REGISTER || operand->kind == FY_PTX_IMMEDIATE;
}

/* Notes that instruction `index` reads a product, and tells whether it only passes it on. */
static bool note_use(const pass *self, uint32_t index, uint32_t operand, uint32_t product)
{
    const fy_ptx_instruction *user = &self->function->code.items[index];
    const fy_ptx_form *form = user->form;
    const fy_ptx_form *mul = self->function->code.items[product - 1].form;
    bool alike = form->type.kind == FY_PTX_FLOAT &&
                 form->type.fraction_bits == mul->type.fraction_bits &&
                 form->type.parts == mul->type.parts && !((form->flags ^ mul->flags) & FY_PTX_FTZ);
    bool moves = is_named(form, "mov") && user->operand_count == 2 &&
                 form->type.bits == fy_ptx_width(&mul->type);
    if (!user->guard && (moves || (alike && is_named(form, "neg"))))
        return true;
    bool sums = alike && is_unrounded(form) && (is_named(form, "add") || is_named(form, "sub"));
    if (sums && is_plain(&operands_of(self, index)[3 - operand]) &&
        self->code[index].terms[1] != product) {
        self->code[index].terms[operand - 1] = product;
        self->code[product - 1].uses++;
    } else {
        self->code[product - 1].spoiled = true;
    }
    return false;
}

static void note_write(const pass *self, const fy_ptx_operand *operand, bool guarded,
                       uint32_t product)
{
    register_facts *facts = &self->registers[operand->index];
    uint32_t old = product_in(self, operand);
    if (old) {
        self->code[old - 1].spoiled |= guarded;
        self->code[old - 1].holders -= facts->crosses_blocks;
    }
    if (product)
        self->code[product - 1].holders += facts->crosses_blocks;
    facts->product = product;
}

static void trace_products(pass *self)
{
    self->block_start = 0;
    for (uint32_t i = 0; i < self->function->code.count; i++) {
        const fy_ptx_instruction *instruction = &self->function->code.items[i];
        self->block_start = self->code[i].starts_block ? i : self->block_start;
        uint32_t result = is_product(instruction) ? i + 1 : 0;
        for (uint32_t k = instruction->operand_count; k-- > 0;) {
            const fy_ptx_operand *operand = &operands_of(self, i)[k];
            uint32_t product = product_in(self, operand);
            if (operand->written)
                note_write(self, operand, instruction->guard, result);
            else if (product && note_use(self, i, k, product))
                result = product;
        }
    }
}

/* How much a sum wants to fuse this term; 0 if it cannot. */
static unsigned preference(const pass *self, uint32_t term, bool lone_only)
{
    const instruction_facts *product = term ? &self->code[term - 1] : NULL;
    if (!product || product->spoiled || product->holders || (lone_only && product->uses > 1))
        return 0;
    return product->chosen ? 2 : 1;
}

static void choose_terms(const pass *self, bool lone_only)
{
    for (instruction_facts *sum = self->code; sum < self->code + self->function->code.count;
         sum++) {
        unsigned first = preference(self, sum->terms[0], lone_only);
        unsigned second = preference(self, sum->terms[1], lone_only);
        if (sum->fused_term || (!first && !second))
            continue;
        sum->fused_term = first >= second ? 1 : 2;
        self->code[sum->terms[sum->fused_term - 1] - 1].chosen = true;
        uint32_t other = sum->terms[2 - sum->fused_term];
        if (other)
            self->code[other - 1].spoiled = true;
    }
}

static ferry_status rewrite(const pass *self, uint32_t index, const char *mnemonic,
                            const fy_ptx_operand operands[4])
{
    fy_ptx_function *function = self->function;
    fy_ptx_instruction *instruction = &function->code.items[index];
    FERRY_TRY(fy_ptx_intern_form(self->program, mnemonic, (uint32_t)strlen(mnemonic),
                                 &instruction->form));
    instruction->first_operand = (uint32_t)function->operands.count;
    instruction->operand_count = 4;
    for (size_t i = 0; i < 4; i++)
        FERRY_TRY(FY_PTX_APPEND(function->operands, operands[i]));
    return FERRY_OK;
}

static ferry_status keep_factors(const pass *self, uint32_t index)
{
    const fy_ptx_operand *old = operands_of(self, index);
    FERRY_TRY(fy_ptx_add_register(self->function,
                                  fy_ptx_width(&self->function->code.items[index].form->type),
                                  &self->code[index].factor));
    const fy_ptx_operand factor = {
        .kind = FY_PTX_REGISTER, .written = true, .index = self->code[index].factor};
    return rewrite(self, index, "$factors",
                   (const fy_ptx_operand[]){old[0], factor, old[1], old[2]});
}

static void negate(fy_ptx_operand *operand, const fy_ptx_type *type)
{
    operand->value ^= type->parts == 2 ? type->sign | type->sign << 16 : type->sign;
    if (operand->kind == FY_PTX_REGISTER)
        operand->kind = FY_PTX_NEGATED;
}

static ferry_status fuse(const pass *self, uint32_t index, unsigned term, uint32_t factor)
{
    const fy_ptx_form *form = self->function->code.items[index].form;
    const fy_ptx_operand *old = operands_of(self, index);
    fy_ptx_operand fused[] = {
        old[0], old[term], {.kind = FY_PTX_REGISTER, .index = factor}, old[3 - term]};
    if (is_named(form, "sub"))
        negate(&fused[term == 1 ? 3 : 1], &form->type);
    char mnemonic[64];
    (void)snprintf(mnemonic, sizeof mnemonic, "fma.rn%s", strchr(form->mnemonic, '.'));
    return rewrite(self, index, mnemonic, fused);
}

static ferry_status apply_choices(const pass *self)
{
    for (uint32_t i = 0; i < self->function->code.count; i++) {
        const instruction_facts *facts = &self->code[i];
        if (facts->chosen && !facts->spoiled &&
            self->function->register_count < FY_PTX_MAX_REGISTERS)
            FERRY_TRY(keep_factors(self, i));
        uint32_t factor =
            facts->fused_term ? self->code[facts->terms[facts->fused_term - 1] - 1].factor : 0;
        if (factor)
            FERRY_TRY(fuse(self, i, facts->fused_term, factor));
    }
    return FERRY_OK;
}

ferry_status fy_ptx_contract(fy_ptx_program *program, fy_ptx_function *function)
{
    size_t first = 0;
    while (first < function->code.count && !is_product(&function->code.items[first]))
        first++;
    if (first == function->code.count)
        return FERRY_OK;
    FY_AUTO_FREE instruction_facts *code = fy_calloc(function->code.count, sizeof *code);
    FY_AUTO_FREE register_facts *registers = fy_calloc(function->register_count, sizeof *registers);
    if (!code || !registers)
        return FERRY_MEMORY_ERROR;
    pass self = {program, function, code, registers, 0};
    find_blocks(&self);
    find_crossing_registers(&self);
    trace_products(&self);
    choose_terms(&self, true);
    choose_terms(&self, false);
    return apply_choices(&self);
}
