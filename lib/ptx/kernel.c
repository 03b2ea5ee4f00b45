/* Describing a kernel and laying out its shared memory. That takes a walk over all that it may
 * call, so it is left until the kernel is asked for: loading stays linear in the text. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "ptx/compile/builds.h"

typedef struct walk {
    const fy_ptx_program *program;
    bool *reached;     /* by symbol */
    uint32_t *pending; /* functions that have been reached but not read */
    size_t pending_count;
    bool calls_pointers;
} walk;

static void reach(walk *self, uint32_t symbol)
{
    if (!self->reached[symbol] && self->program->symbols.items[symbol].function)
        self->pending[self->pending_count++] = symbol;
    self->reached[symbol] = true;
}

static void reach_pointed_at(walk *self)
{
    self->calls_pointers = true;
    for (uint32_t i = 0; i < self->program->symbols.count; i++)
        if (self->program->symbols.items[i].address_taken)
            reach(self, i);
}

static void read_function(walk *self, const fy_ptx_function *function)
{
    const fy_ptx_operand *operands = function->operands.items;
    for (size_t i = 0; i < function->operands.count; i++)
        if (operands[i].kind == FY_PTX_FUNCTION || operands[i].kind == FY_PTX_IN_SHARED)
            reach(self, operands[i].index);
    for (size_t i = 0; i < function->code.count && !self->calls_pointers; i++) {
        const fy_ptx_instruction *instruction = &function->code.items[i];
        if (instruction->form->row->operands[0] == '*' &&
            operands[instruction->first_operand].kind != FY_PTX_FUNCTION)
            reach_pointed_at(self);
    }
}

static ferry_status place_shared(fy_ptx_entry_point *self, const bool *reached)
{
    const fy_ptx_symbol *symbols = self->program->symbols.items;
    size_t count = self->program->symbols.count;
    size_t end = 0;
    size_t dynamic_alignment = 16;
    for (size_t i = 0; i < count; i++) {
        if (!reached[i] || symbols[i].space != FY_PTX_SHARED)
            continue;
        if (!symbols[i].defined) {
            dynamic_alignment = FY_MAX(dynamic_alignment, symbols[i].alignment);
            continue;
        }
        self->shared_offsets[i] = (uint32_t)fy_round_up(end, symbols[i].alignment);
        end = self->shared_offsets[i] + symbols[i].size;
        if (end > FY_PTX_MAX_STATIC_SHARED)
            return FY_FAIL(
                FERRY_LINKER_ERROR,
                "kernel '%s' uses at least %zu bytes of static shared memory; the limit is %d",
                self->kernel.name, end, FY_PTX_MAX_STATIC_SHARED);
    }
    self->kernel.shared_bytes = end;
    self->dynamic_offset = fy_round_up(end, dynamic_alignment);
    for (size_t i = 0; i < count; i++)
        if (!symbols[i].defined)
            self->shared_offsets[i] = (uint32_t)self->dynamic_offset;
    return FERRY_OK;
}

static ferry_status lay_out_shared(fy_ptx_entry_point *self, uint32_t symbol)
{
    size_t count = self->program->symbols.count;
    FY_AUTO_FREE bool *reached = fy_calloc(count, sizeof *reached);
    FY_AUTO_FREE uint32_t *pending = fy_calloc(count, sizeof *pending);
    self->shared_offsets = fy_calloc(count, sizeof *self->shared_offsets);
    if (!reached || !pending || !self->shared_offsets)
        return FERRY_MEMORY_ERROR;
    walk state = {self->program, reached, pending, 0, false};
    reach(&state, symbol);
    while (state.pending_count) {
        const fy_ptx_function *function =
            self->program->symbols.items[pending[--state.pending_count]].function;
        read_function(&state, function);
        FERRY_TRY(FY_PTX_APPEND(self->functions, function));
        self->instruction_count += function->code.count;
        self->register_count += function->register_count;
    }
    return place_shared(self, reached);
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
    return lay_out_shared(self, (uint32_t)(symbol - self->program->symbols.items));
}

static ferry_status make_entry_point(const fy_ptx_program *program, fy_ptx_symbol *symbol)
{
    fy_ptx_entry_point *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->program = program;
    ferry_status status = describe(self, symbol);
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
    free(entry_point->shared_offsets);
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
