/* Arrays, lines and threads in the words of the user's program. */
#include <inttypes.h>
#include <string.h>

#include "ptx/check/watch.h"
#include "ptx/source.h"

fy_ptx_bounds fy_ptx_bounds_of(const fy_ptx_grid *grid, uint32_t home)
{
    const uint32_t index = home % FY_PTX_HOMES;
    if (home / FY_PTX_HOMES == FY_PTX_OF_WORD) {
        const fy_ptx_argument *argument = &grid->watch->arguments[index];
        return (fy_ptx_bounds){FY_PTX_GLOBAL, argument->region.base, argument->region.size,
                               argument->pointer};
    }
    if (home / FY_PTX_HOMES != FY_PTX_OF_SYMBOL)
        return (fy_ptx_bounds){0};
    const fy_ptx_symbol *symbol = &grid->entry->program->symbols.items[index];
    if (symbol->space != FY_PTX_SHARED)
        return (fy_ptx_bounds){FY_PTX_GLOBAL, symbol->address, symbol->size, symbol->address};
    const uint64_t start = fy_ptx_shared_offset(grid->entry, index);
    return (fy_ptx_bounds){FY_PTX_SHARED, start,
                           symbol->defined ? symbol->size : grid->launch->dynamic_shared, start};
}

/* A function's own variable is mangled as the function, an E, and then its name. */
static void add_variable_name(fy_text *text, const char *name)
{
    const char *end = name + strlen(name);
    for (const char *at = name; strncmp(name, "_ZZ", 3) == 0 && (at = strchr(at + 1, 'E'));) {
        char *rest = NULL;
        const size_t length = at[1] >= '1' && at[1] <= '9' ? strtoul(at + 1, &rest, 10) : 0;
        /* Variables of the same name are told apart by "_0" and so on. */
        if (length && length <= (size_t)(end - rest) &&
            strspn(rest + length, "_0123456789") == (size_t)(end - rest) - length) {
            fy_text_append(text, rest, length);
            return;
        }
    }
    fy_ptx_add_plain_name(text, name);
}

static void add_parameter(fy_text *text, const fy_ptx_grid *grid, size_t offset)
{
    const fy_ptx_kernel *kernel = &grid->entry->kernel;
    size_t index = 0;
    while (index + 1 < kernel->parameter_count && kernel->parameters[index + 1].offset <= offset)
        index++;
    const fy_ptx_parameter *parameter = &kernel->parameters[index];
    const char *const *names = grid->launch->parameter_names;
    if (names && names[index])
        fy_text_add(text, names[index]);
    else if (parameter->size > sizeof(uint64_t))
        fy_text_format(text, "the pointer at byte %zu of parameter %zu", offset - parameter->offset,
                       index);
    else
        fy_text_format(text, "parameter %zu", index);
}

void fy_ptx_add_home(fy_text *text, const fy_ptx_grid *grid, uint32_t home)
{
    if (home / FY_PTX_HOMES == FY_PTX_OF_WORD) {
        add_parameter(text, grid, home % FY_PTX_HOMES * sizeof(uint64_t));
        return;
    }
    const fy_ptx_symbol *symbol = &grid->entry->program->symbols.items[home % FY_PTX_HOMES];
    if (!symbol->defined) {
        fy_text_add(text, "the dynamic shared array");
        return;
    }
    fy_text_add(text, symbol->space == FY_PTX_SHARED ? "the shared array '" : "the variable '");
    add_variable_name(text, symbol->name);
    fy_text_add(text, "'");
}

static bool is_used_by(const fy_ptx_entry_point *entry, uint32_t symbol)
{
    for (size_t i = 0; i < entry->functions.count; i++) {
        const fy_ptx_function *function = entry->functions.items[i];
        for (size_t j = 0; j < function->operands.count; j++)
            if (function->operands.items[j].kind == FY_PTX_IN_SHARED &&
                function->operands.items[j].index == symbol)
                return true;
    }
    return false;
}

static bool holds(const fy_ptx_grid *grid, uint32_t home, fy_ptx_space space, uint64_t address)
{
    const fy_ptx_bounds bounds = fy_ptx_bounds_of(grid, home);
    return bounds.space == space && address - bounds.start < bounds.size;
}

/* Of several arguments in one allocation, it is the one that starts nearest before the address. */
static uint32_t find_home(const fy_ptx_grid *grid, fy_ptx_space space, uint64_t address)
{
    const fy_ptx_argument *arguments = grid->watch->arguments;
    uint32_t best = FY_PTX_HOMELESS;
    for (size_t i = 0; i < grid->entry->kernel.parameter_bytes / sizeof(uint64_t); i++)
        if (holds(grid, FY_PTX_HOME(FY_PTX_OF_WORD, i), space, address) &&
            (!best ||
             address - arguments[i].pointer < address - arguments[best % FY_PTX_HOMES].pointer))
            best = FY_PTX_HOME(FY_PTX_OF_WORD, i);
    for (uint32_t i = 0; !best && i < grid->entry->program->symbols.count; i++)
        if (holds(grid, FY_PTX_HOME(FY_PTX_OF_SYMBOL, i), space, address) &&
            (space != FY_PTX_SHARED || is_used_by(grid->entry, i)))
            best = FY_PTX_HOME(FY_PTX_OF_SYMBOL, i);
    return best;
}

void fy_ptx_add_place(fy_text *text, const fy_ptx_grid *grid, fy_ptx_space space, uint64_t address)
{
    const uint32_t home = find_home(grid, space, address);
    if (home) {
        fy_text_format(text, "at offset %" PRId64 " of ",
                       (int64_t)(address - fy_ptx_bounds_of(grid, home).zero));
        fy_ptx_add_home(text, grid, home);
    } else if (space == FY_PTX_GLOBAL) {
        fy_text_format(text, "at address 0x%" PRIx64, address);
    } else {
        fy_text_format(text, "at offset %" PRIu64 " of %s memory", address,
                       space == FY_PTX_SHARED ? "shared" : "local");
    }
}

void fy_ptx_add_site(fy_text *text, const fy_ptx_grid *grid, uint32_t site)
{
    const fy_ptx_entry_point *entry = grid->entry;
    const fy_ptx_function *const *function = entry->functions.items;
    if (site == FY_PTX_LAST_SITE) {
        fy_text_add(text, "an unknown line");
        return;
    }
    for (; site >= (*function)->code.count; function++)
        site -= (uint32_t)(*function)->code.count;
    const fy_ptx_instruction *instruction = &(*function)->code.items[site];
    fy_text source = FY_FIXED_TEXT();
    fy_ptx_add_source(&source, entry->program, *function, instruction);
    if (source.length)
        fy_text_add(text, source.data);
    else
        fy_text_format(text, "%s, line %u", (*function)->unit->name, instruction->line);
}

static void add_index(fy_text *text, unsigned index, const unsigned sizes[3])
{
    fy_text_format(text, "(%u, %u, %u)", index % sizes[0], index / sizes[0] % sizes[1],
                   index / sizes[0] / sizes[1]);
}

void fy_ptx_add_thread(fy_text *text, const fy_ptx_grid *grid, const fy_ptx_stamp *stamp)
{
    fy_text_add(text, "thread ");
    add_index(text, stamp->thread, grid->launch->block);
    fy_text_add(text, " of block ");
    add_index(text, stamp->block, grid->launch->grid);
}
