/* A program's life: loading, looking up and freeing. */
#include "ptx/program.h"
#include "base/floats.h"

#include <string.h>

#include "base/error.h"

static bool starts_with(const char *text, size_t size, const char *magic)
{
    return size >= 4 && memcmp(text, magic, 4) == 0;
}

static ferry_status add_unit(fy_ptx_program *program, const fy_ptx_source *source, bool built_in)
{
    const char *name = source->name ? source->name : "PTX";
    size_t size =
        strnlen(source->text, source->size > FY_PTX_MAX_TEXT ? FY_PTX_MAX_TEXT + 1 : source->size);
    if (size > FY_PTX_MAX_TEXT)
        return FY_FAIL(FERRY_VALUE_ERROR, "%s is over the limit of 256 MiB of PTX", name);
    bool is_cubin = starts_with(source->text, size, "\177ELF");
    if (is_cubin || starts_with(source->text, size, "\x50\xED\x55\xBA"))
        return FY_FAIL(FERRY_NOT_IMPLEMENTED_ERROR, "%s is a %s; the CPU back end runs only PTX",
                       source->name ? source->name : "the image", is_cubin ? "cubin" : "fatbin");
    fy_ptx_unit *unit = &program->units[program->unit_count++];
    unit->built_in = built_in;
    unit->name = fy_strdup(name);
    return unit->name ? fy_ptx_parse(program, unit, source->text, size) : FERRY_MEMORY_ERROR;
}

static ferry_status add_heap(fy_ptx_program *program)
{
    program->heap = fy_ptx_heap_new();
    if (!program->heap)
        return FERRY_MEMORY_ERROR;
    return program->memory.allocate(program->memory.self, FY_PTX_HEAP_BYTES, &program->heap_region);
}

/* Adds the function if the program calls it and has none of that name. */
static ferry_status add_built_in(fy_ptx_program *program, const fy_ptx_built_in *built_in)
{
    fy_ptx_key key = {built_in->name, (uint32_t)strlen(built_in->name), FY_PTX_LINKED_NAME};
    uint32_t found = fy_ptx_table_get(&program->names, key);
    const fy_ptx_symbol *symbol = found ? &program->symbols.items[found - 1] : NULL;
    if (!symbol || symbol->defined || !symbol->first_use.unit || symbol->space != FY_PTX_CODE)
        return FERRY_OK;
    if (built_in->needs_heap && !program->heap)
        FERRY_TRY(add_heap(program));
    return add_unit(program, &(fy_ptx_source){built_in->name, built_in->text, SIZE_MAX}, true);
}

static ferry_status build(fy_ptx_program *program, const fy_ptx_source *sources, size_t count)
{
    program->units = fy_calloc(count + FY_PTX_BUILT_INS, sizeof *program->units);
    if (!program->units)
        return FERRY_MEMORY_ERROR;
    for (size_t i = 0; i < count; i++)
        FERRY_TRY(add_unit(program, &sources[i], false));
    for (size_t i = 0; i < FY_PTX_BUILT_INS; i++)
        FERRY_TRY(add_built_in(program, &fy_ptx_built_ins[i]));
    return fy_ptx_link(program);
}

ferry_status fy_ptx_load(const fy_ptx_source *sources, size_t count, const fy_ptx_memory *memory,
                         fy_ptx_program **out)
{
    fy_ptx_program *program = fy_calloc(1, sizeof *program);
    if (!program)
        return FERRY_MEMORY_ERROR;
    program->memory = *memory;
    pthread_mutex_init(&program->entry_point_lock, NULL);

    /* Decimal constants must not depend on the caller's rounding mode. */
    FY_DEFAULT_FLOATS();
    ferry_status status = build(program, sources, count);
    if (status == FERRY_OK)
        *out = program;
    else
        fy_ptx_free(program);
    return status;
}

ferry_status fy_ptx_add_register(fy_ptx_function *function, unsigned bits, uint32_t *out)
{
    FERRY_TRY(FY_PTX_APPEND(function->register_bits, (uint8_t)bits));
    *out = function->register_count++;
    return FERRY_OK;
}

void fy_ptx_function_free(fy_ptx_function *function)
{
    if (!function)
        return;
    free(function->code.items);
    free(function->operands.items);
    free(function->signature.items);
    free(function->register_bits.items);
    free(function);
}

static void release(const fy_ptx_memory *memory, const fy_ptx_region *region)
{
    if (region->size && memory->release)
        memory->release(memory->self, region);
}

static void free_symbol(const fy_ptx_memory *memory, fy_ptx_symbol *symbol)
{
    release(memory, &symbol->allocation);
    fy_ptx_entry_point_free(symbol->entry_point);
    fy_ptx_function_free(symbol->function);
    free(symbol->initializers.items);
    free(symbol->name);
}

static void free_unit(fy_ptx_unit *unit)
{
    for (size_t i = 0; i < unit->files.count; i++)
        free(unit->files.items[i].name);
    free(unit->files.items);
    for (size_t i = 0; i < unit->strings.count; i++)
        free(unit->strings.items[i]);
    free(unit->strings.items);
    free(unit->locations.items);
    free(unit->name);
}

void fy_ptx_free(fy_ptx_program *program)
{
    if (!program)
        return;
    for (size_t i = 0; i < program->symbols.count; i++)
        free_symbol(&program->memory, &program->symbols.items[i]);
    for (size_t i = 0; i < program->unit_count; i++)
        free_unit(&program->units[i]);
    for (size_t i = 0; i < program->forms.count; i++)
        free(program->forms.items[i]);
    release(&program->memory, &program->heap_region);
    fy_ptx_heap_free(program->heap);
    free(program->symbols.items);
    free(program->kernels.items);
    free(program->forms.items);
    free(program->units);
    fy_ptx_table_free(&program->names);
    pthread_mutex_destroy(&program->entry_point_lock);
    free(program);
}

ferry_status fy_ptx_intern_form(fy_ptx_program *program, const char *mnemonic, uint32_t length,
                                const fy_ptx_form **out)
{
    fy_ptx_key key = {mnemonic, length, FY_PTX_MNEMONIC};
    uint32_t known = fy_ptx_table_get(&program->names, key);
    *out = known ? program->forms.items[known - 1] : NULL;
    if (known)
        return FERRY_OK;

    FY_AUTO_FREE fy_ptx_form *form = fy_calloc(1, sizeof *form + length + 1);
    if (!form)
        return FERRY_MEMORY_ERROR;
    key.text = memcpy(form + 1, mnemonic, length);
    if (!fy_ptx_match_form(key.text, form))
        return FERRY_OK;
    FERRY_TRY(FY_PTX_APPEND(program->forms, form));
    *out = form;
    form = NULL;
    return fy_ptx_table_put(&program->names, key, (uint32_t)program->forms.count);
}

fy_ptx_symbol *fy_ptx_find_symbol(const fy_ptx_program *program, const char *name)
{
    for (uint32_t tag = FY_PTX_LINKED_NAME; tag <= FY_PTX_PRIVATE_NAME; tag++) {
        fy_ptx_key key = {name, (uint32_t)strnlen(name, FY_PTX_MAX_TEXT), tag};
        uint32_t found = fy_ptx_table_get(&program->names, key);
        if (found && program->symbols.items[found - 1].defined)
            return &program->symbols.items[found - 1];
    }
    return NULL;
}

const char *fy_ptx_kernel_name(const fy_ptx_program *program, size_t index)
{
    if (index >= program->kernels.count)
        return NULL;
    return program->symbols.items[program->kernels.items[index]].name;
}

ferry_status fy_ptx_find_global(const fy_ptx_program *program, const char *name, fy_ptx_region *out)
{
    const fy_ptx_symbol *symbol = fy_ptx_find_symbol(program, name);
    if (!symbol || !symbol->allocation.size)
        return FY_FAIL(FERRY_KEY_ERROR, "the module has no global variable named '%s'", name);
    unsigned char *bytes = symbol->allocation.bytes + (symbol->address - symbol->allocation.base);
    *out = (fy_ptx_region){symbol->address, symbol->size, bytes, true};
    return FERRY_OK;
}
