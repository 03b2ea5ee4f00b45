/* Linking: gives variables their memory and first values, and uses of symbols their addresses. */
#include <string.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ptx/program.h"

enum {
    MAX_CONST_BYTES = 64 << 10,
    MAX_VARIABLES = 1 << 16 /* each is an allocation of the device */
};

static bool has_memory(const fy_ptx_symbol *symbol)
{
    return symbol->defined && (symbol->space == FY_PTX_GLOBAL || symbol->space == FY_PTX_CONST);
}

/* A shared variable that nobody defines is the launch's dynamic shared memory. */
static ferry_status check_symbols(fy_ptx_program *program)
{
    size_t variables = 0;
    size_t const_end = 0; /* with the padding for alignment, which counts on a GPU too */
    for (size_t i = 0; i < program->symbols.count; i++) {
        const fy_ptx_symbol *symbol = &program->symbols.items[i];
        if (!symbol->defined && symbol->first_use.unit && symbol->space != FY_PTX_SHARED)
            return FY_FAIL(FERRY_LINKER_ERROR, "%s, line %u: undefined reference to '%s'",
                           symbol->first_use.unit->name, symbol->first_use.line, symbol->name);
        if (symbol->defined && symbol->space == FY_PTX_CONST) {
            program->const_bytes += symbol->size;
            const_end = fy_round_up(const_end, symbol->alignment) + symbol->size;
        }
        if (const_end > MAX_CONST_BYTES)
            return FY_FAIL(FERRY_LINKER_ERROR,
                           "%s, line %u: '%s' takes constant memory over its %d bytes",
                           symbol->definition.unit->name, symbol->definition.line, symbol->name,
                           MAX_CONST_BYTES);
        if (has_memory(symbol) && ++variables > MAX_VARIABLES)
            return FY_FAIL(FERRY_LINKER_ERROR,
                           "%s, line %u: '%s' is over the limit of %d global variables",
                           symbol->definition.unit->name, symbol->definition.line, symbol->name,
                           MAX_VARIABLES);
    }
    return FERRY_OK;
}

/* Exactly its size where that is aligned well enough, so that the checker sees the smallest
 * overrun. */
static ferry_status place(const fy_ptx_memory *memory, fy_ptx_symbol *symbol)
{
    size_t size = FY_MAX(symbol->size, 1);
    fy_ptx_region region;
    FERRY_TRY(memory->allocate(memory->self, size, &region));
    if (region.base % symbol->alignment) {
        if (memory->release)
            memory->release(memory->self, &region);
        FERRY_TRY(memory->allocate(memory->self, size + symbol->alignment, &region));
    }
    symbol->allocation = region;
    symbol->address = fy_round_up(region.base, symbol->alignment);
    return FERRY_OK;
}

static void resolve(const fy_ptx_program *program, fy_ptx_operand *operand)
{
    if (operand->kind != FY_PTX_SYMBOL)
        return;
    const fy_ptx_symbol *symbol = &program->symbols.items[operand->index];
    if (symbol->space == FY_PTX_SHARED) {
        operand->kind = FY_PTX_IN_SHARED;
    } else if (symbol->space == FY_PTX_CODE) {
        operand->kind = FY_PTX_FUNCTION;
        operand->value = FY_PTX_CODE_WINDOW + operand->index;
    } else {
        operand->kind = FY_PTX_IN_GLOBAL;
        operand->value += symbol->address;
    }
}

static void initialize(const fy_ptx_program *program, fy_ptx_symbol *symbol)
{
    unsigned char *bytes = symbol->allocation.bytes + (symbol->address - symbol->allocation.base);
    for (size_t i = 0; i < symbol->initializers.count; i++) {
        fy_ptx_initializer *item = &symbol->initializers.items[i];
        resolve(program, &item->value);
        uint64_t value = item->value.value >> item->shift;
        memcpy(bytes + item->offset, &value, item->size);
    }
    free(symbol->initializers.items);
    memset(&symbol->initializers, 0, sizeof symbol->initializers);
}

static bool argument_fits(const fy_ptx_operand *formal, const fy_ptx_operand *actual)
{
    if (formal->kind == FY_PTX_IN_FRAME && actual->kind == FY_PTX_IN_FRAME)
        return formal->index == actual->index;
    const fy_ptx_operand *in_frame = formal->kind == FY_PTX_IN_FRAME ? formal : actual;
    return in_frame->kind != FY_PTX_IN_FRAME || in_frame->index <= sizeof(uint64_t);
}

bool fy_ptx_call_fits(const fy_ptx_function *callee, const fy_ptx_operand *call, size_t count)
{
    if (callee->is_kernel || call->parts != callee->result_count ||
        count - 1 != callee->signature.count)
        return false;
    for (size_t i = 0; i < callee->signature.count; i++)
        if (!argument_fits(&callee->signature.items[i], &call[i + 1]))
            return false;
    return true;
}

static ferry_status link_function(const fy_ptx_program *program, fy_ptx_function *function)
{
    for (size_t i = 0; i < function->operands.count; i++)
        resolve(program, &function->operands.items[i]);
    for (size_t i = 0; i < function->code.count; i++) {
        const fy_ptx_instruction *instruction = &function->code.items[i];
        if (instruction->form->row->operands[0] != '*')
            continue;
        const fy_ptx_operand *call = &function->operands.items[instruction->first_operand];
        if (call->kind != FY_PTX_FUNCTION)
            continue;
        const fy_ptx_symbol *callee = &program->symbols.items[call->index];
        if (!fy_ptx_call_fits(callee->function, call, instruction->operand_count))
            return FY_FAIL(FERRY_LINKER_ERROR,
                           "%s, line %u: the call does not match the definition of '%s'",
                           function->unit->name, instruction->line, callee->name);
    }
    return FERRY_OK;
}

ferry_status fy_ptx_link(fy_ptx_program *program)
{
    FERRY_TRY(check_symbols(program));
    for (size_t i = 0; i < program->symbols.count; i++)
        if (has_memory(&program->symbols.items[i]))
            FERRY_TRY(place(&program->memory, &program->symbols.items[i]));
    for (size_t i = 0; i < program->symbols.count; i++) {
        fy_ptx_symbol *symbol = &program->symbols.items[i];
        if (has_memory(symbol))
            initialize(program, symbol);
        if (symbol->function)
            FERRY_TRY(link_function(program, symbol->function));
        if (symbol->function && symbol->function->is_kernel)
            FERRY_TRY(FY_PTX_APPEND(program->kernels, (uint32_t)i));
    }
    return FERRY_OK;
}
