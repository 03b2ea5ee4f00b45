/* Describing a kernel and laying out its shared memory. That takes a walk over all that it may
 * call, so it is left until the kernel is asked for: loading stays linear in the text. */
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ptx/compile/builds.h"

/* Its time and memory follow what it reaches, and not the size of the program. */
typedef struct walk {
    fy_ptx_program *program;
    fy_ptx_entry_point *entry;
    uint64_t number;
    FY_PTX_LIST(const fy_ptx_function *) pending; /* reached but not read */
    bool calls_pointers;
} walk;

static ferry_status reach(walk *self, uint32_t index)
{
    fy_ptx_symbol *symbol = &self->program->symbols.items[index];
    if (symbol->reached_by == self->number)
        return FERRY_OK;
    symbol->reached_by = self->number;
    if (symbol->function)
        return FY_PTX_APPEND(self->pending, symbol->function);
    if (symbol->space == FY_PTX_SHARED)
        return FY_PTX_APPEND(self->entry->shared, (fy_ptx_shared_place){.symbol = index});
    return FERRY_OK;
}

static ferry_status reach_pointed_at(walk *self)
{
    self->calls_pointers = true;
    for (uint32_t i = 0; i < self->program->symbols.count; i++)
        if (self->program->symbols.items[i].address_taken)
            FERRY_TRY(reach(self, i));
    return FERRY_OK;
}

static ferry_status read_function(walk *self, const fy_ptx_function *function)
{
    FERRY_TRY(FY_PTX_APPEND(self->entry->functions, function));
    self->entry->instruction_count += function->code.count;
    self->entry->register_count += function->register_count;

    const fy_ptx_operand *operands = function->operands.items;
    for (size_t i = 0; i < function->operands.count; i++)
        if (operands[i].kind == FY_PTX_FUNCTION || operands[i].kind == FY_PTX_IN_SHARED)
            FERRY_TRY(reach(self, operands[i].index));
    for (size_t i = 0; i < function->code.count && !self->calls_pointers; i++) {
        const fy_ptx_instruction *instruction = &function->code.items[i];
        if (instruction->form->row->operands[0] == '*' &&
            operands[instruction->first_operand].kind != FY_PTX_FUNCTION)
            FERRY_TRY(reach_pointed_at(self));
    }
    return FERRY_OK;
}

static int compare_places(const void *left, const void *right)
{
    const fy_ptx_shared_place *a = left, *b = right;
    return (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

uint32_t fy_ptx_shared_offset(const fy_ptx_entry_point *self, uint32_t symbol)
{
    if (self->shared.count == 0)
        return 0;
    const fy_ptx_shared_place *found =
        bsearch(&(fy_ptx_shared_place){.symbol = symbol}, self->shared.items, self->shared.count,
                sizeof *found, compare_places);
    return found ? found->offset : 0;
}

static ferry_status place_shared(fy_ptx_entry_point *self)
{
    const fy_ptx_symbol *symbols = self->program->symbols.items;
    fy_ptx_shared_place *places = self->shared.items;
    const size_t count = self->shared.count;
    if (count > 0)
        qsort(places, count, sizeof *places, compare_places);
    size_t end = 0;
    size_t dynamic_alignment = 16;
    for (size_t i = 0; i < count; i++) {
        const fy_ptx_symbol *symbol = &symbols[places[i].symbol];
        if (!symbol->defined) {
            dynamic_alignment = FY_MAX(dynamic_alignment, symbol->alignment);
            continue;
        }
        places[i].offset = (uint32_t)fy_round_up(end, symbol->alignment);
        end = places[i].offset + symbol->size;
        if (end > FY_PTX_MAX_STATIC_SHARED)
            return FY_FAIL(
                FERRY_LINKER_ERROR,
                "kernel '%s' uses at least %zu bytes of static shared memory; the limit is %d",
                self->kernel.name, end, FY_PTX_MAX_STATIC_SHARED);
    }
    self->kernel.shared_bytes = end;
    self->dynamic_offset = fy_round_up(end, dynamic_alignment);
    for (size_t i = 0; i < count; i++)
        if (!symbols[places[i].symbol].defined)
            places[i].offset = (uint32_t)self->dynamic_offset;
    return FERRY_OK;
}

static ferry_status lay_out_shared(fy_ptx_entry_point *self, fy_ptx_program *program,
                                   uint32_t symbol)
{
    walk state = {.program = program, .entry = self, .number = ++program->walks};
    ferry_status status = reach(&state, symbol);
    while (status == FERRY_OK && state.pending.count > 0)
        status = read_function(&state, state.pending.items[--state.pending.count]);
    free((void *)state.pending.items);
    return status == FERRY_OK ? place_shared(self) : status;
}

static ferry_status describe(fy_ptx_entry_point *self, const fy_ptx_symbol *symbol)
{
    const fy_ptx_function *function = symbol->function;
    self->function = function;
    self->parameters = fy_calloc(function->signature.count + 1, sizeof *self->parameters);
    self->builds = fy_ptx_builds_new();
    if (!self->parameters || !self->builds)
        return FERRY_MEMORY_ERROR;
    for (size_t i = 0; i < function->signature.count; i++) {
        const fy_ptx_operand *formal = &function->signature.items[i];
        self->parameters[i].offset = (uint32_t)(formal->value - FY_PTX_KERNEL_PARAMETERS);
        self->parameters[i].size = formal->index;
    }
    const unsigned *required = function->required_block;
    self->kernel = (fy_ptx_kernel){
        .name = symbol->name,
        .parameters = self->parameters,
        .parameter_count = function->signature.count,
        .parameter_bytes = function->parameter_bytes,
        .local_bytes = function->local_bytes,
        .const_bytes = self->program->const_bytes,
        .max_threads = function->max_threads,
        .required_block = {required[0], required[1], required[2]},
        .target = function->unit->target,
    };
    return FERRY_OK;
}

static ferry_status make_entry_point(fy_ptx_program *program, fy_ptx_symbol *symbol)
{
    fy_ptx_entry_point *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->program = program;
    ferry_status status = describe(self, symbol);
    if (status == FERRY_OK)
        status = lay_out_shared(self, program, (uint32_t)(symbol - program->symbols.items));
    if (status == FERRY_OK)
        symbol->entry_point = self;
    else
        fy_ptx_entry_point_free(self);
    return status;
}

void fy_ptx_entry_point_free(fy_ptx_entry_point *entry_point)
{
    if (!entry_point)
        return;
    fy_ptx_builds_free(entry_point->builds);
    free(entry_point->functions.items);
    free(entry_point->parameters);
    free(entry_point->shared.items);
    free(entry_point);
}

ferry_status fy_ptx_find_kernel(fy_ptx_program *program, const char *name,
                                const fy_ptx_kernel **out)
{
    fy_ptx_symbol *symbol = fy_ptx_find_symbol(program, name);
    if (!symbol || !symbol->function || !symbol->function->is_kernel)
        return FY_FAIL(FERRY_KEY_ERROR, "the module has no kernel named '%s'", name);
    pthread_mutex_lock(&program->entry_point_lock);
    ferry_status status = symbol->entry_point ? FERRY_OK : make_entry_point(program, symbol);
    if (status == FERRY_OK)
        *out = &symbol->entry_point->kernel;
    pthread_mutex_unlock(&program->entry_point_lock);
    return status;
}
