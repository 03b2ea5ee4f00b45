/* What names mean: nested scopes, registers, labels, and the symbols that units share. */
#include "ptx/parse/parser.h"

/* Tags in the parser's `names`. Each range has one more, for the numbers of its registers, so that
 * %r<2000000000> costs no more than the registers that are used. */
enum {
    PLAIN_NAME,
    RANGE_PREFIX,
    FIRST_RANGE
};

static fy_ptx_key key_of(const fy_ptx_token *name, uint32_t tag)
{
    return (fy_ptx_key){name->text, name->length, tag};
}

static fy_ptx_key binding_key(const fy_ptx_binding *binding)
{
    return key_of(&binding->name, binding->kind == FY_PTX_NAMES_RANGE ? RANGE_PREFIX : PLAIN_NAME);
}

static bool is_in_innermost_scope(const fy_ptx_parser *parser, uint32_t found)
{
    return found > parser->scopes[parser->depth].first_binding;
}

ferry_status fy_ptx_open_scope(fy_ptx_parser *parser)
{
    if (parser->depth + 1 == FY_PTX_MAX_NESTING)
        return FY_PTX_MALFORMED(parser, fy_ptx_line(parser), "blocks nest over %d deep",
                                FY_PTX_MAX_NESTING - 1);
    uint32_t local_end = parser->scopes[parser->depth].local_end;
    parser->scopes[++parser->depth] =
        (fy_ptx_scope){parser->bindings.count, parser->jumps.count, local_end};
    return FERRY_OK;
}

/* Jumps to labels that this scope lacks pass to the one around it. */
static void resolve_jumps(fy_ptx_parser *parser)
{
    size_t kept = parser->scopes[parser->depth].first_jump;
    for (size_t i = kept; i < parser->jumps.count; i++) {
        fy_ptx_jump jump = parser->jumps.items[i];
        uint32_t found = fy_ptx_table_get(&parser->names, key_of(&jump.label, PLAIN_NAME));
        if (is_in_innermost_scope(parser, found) &&
            parser->bindings.items[found - 1].kind == FY_PTX_NAMES_LABEL)
            parser->function->operands.items[jump.operand].value =
                parser->bindings.items[found - 1].value;
        else
            parser->jumps.items[kept++] = jump;
    }
    parser->jumps.count = kept;
}

ferry_status fy_ptx_close_scope(fy_ptx_parser *parser)
{
    resolve_jumps(parser);
    while (parser->bindings.count > parser->scopes[parser->depth].first_binding) {
        const fy_ptx_binding *binding = &parser->bindings.items[--parser->bindings.count];
        fy_ptx_table_replace(&parser->names, binding_key(binding), binding->shadowed);
    }
    if (--parser->depth > 0 || !parser->jumps.count)
        return FERRY_OK;
    fy_ptx_token label = parser->jumps.items[0].label;
    return FY_PTX_MALFORMED(parser, label.line, "there is no label '%.*s'", FY_PTX_SHOWN(label));
}

ferry_status fy_ptx_bind(fy_ptx_parser *parser, fy_ptx_binding binding)
{
    binding.shadowed = fy_ptx_table_get(&parser->names, binding_key(&binding));
    if (is_in_innermost_scope(parser, binding.shadowed))
        return FY_PTX_MALFORMED(parser, binding.name.line, "'%.*s' is declared twice",
                                FY_PTX_SHOWN(binding.name));
    if (binding.kind == FY_PTX_NAMES_RANGE)
        binding.value = FIRST_RANGE + parser->range_count++;
    FERRY_TRY(FY_PTX_APPEND(parser->bindings, binding));
    return fy_ptx_table_put(&parser->names, binding_key(&binding),
                            (uint32_t)parser->bindings.count);
}

/* 1 + the index of the innermost range that includes the name, or 0. */
static uint32_t find_range(const fy_ptx_parser *parser, const fy_ptx_token *name)
{
    fy_ptx_key prefix = key_of(name, RANGE_PREFIX);
    uint64_t number = 0;
    for (uint64_t scale = 1; scale <= UINT32_MAX && prefix.length > 1; scale *= 10) {
        if (!fy_ptx_is_digit(name->text[prefix.length - 1]))
            break;
        number += scale * (uint64_t)(name->text[--prefix.length] - '0');
    }
    if (prefix.length == name->length)
        return 0;
    uint32_t found = fy_ptx_table_get(&parser->names, prefix);
    while (found && number >= parser->bindings.items[found - 1].size)
        found = parser->bindings.items[found - 1].shadowed;
    return found;
}

fy_ptx_binding *fy_ptx_look_up(const fy_ptx_parser *parser, const fy_ptx_token *name)
{
    if (name->kind != FY_PTX_WORD)
        return NULL;
    uint32_t plain = fy_ptx_table_get(&parser->names, key_of(name, PLAIN_NAME));
    uint32_t range = find_range(parser, name);
    return plain || range ? &parser->bindings.items[FY_MAX(plain, range) - 1] : NULL;
}

ferry_status fy_ptx_use_register(fy_ptx_parser *parser, fy_ptx_binding *binding,
                                 const fy_ptx_token *name, uint32_t *out)
{
    bool in_range = binding->kind == FY_PTX_NAMES_RANGE;
    *out =
        in_range ? fy_ptx_table_get(&parser->names, key_of(name, binding->value)) : binding->value;
    if (*out)
        return FERRY_OK;
    if (parser->function->register_count == FY_PTX_MAX_REGISTERS)
        return FY_PTX_REFUSE(parser, name->line, "over %d registers in one function",
                             FY_PTX_MAX_REGISTERS);
    FERRY_TRY(fy_ptx_add_register(parser->function, binding->bits, out));
    if (in_range)
        return fy_ptx_table_put(&parser->names, key_of(name, binding->value), *out);
    binding->value = *out;
    return FERRY_OK;
}

fy_ptx_operand fy_ptx_use_variable(fy_ptx_parser *parser, const fy_ptx_binding *binding,
                                   uint32_t line, bool calls)
{
    if (binding->address.kind == FY_PTX_SYMBOL) {
        fy_ptx_symbol *symbol = &parser->program->symbols.items[binding->address.index];
        symbol->address_taken |= symbol->space == FY_PTX_CODE && !calls;
        if (!symbol->first_use.unit)
            symbol->first_use = (fy_ptx_place){parser->unit, line};
    }
    return binding->address;
}

static ferry_status add_symbol(fy_ptx_program *program, const fy_ptx_token *name,
                               fy_ptx_space space, uint32_t tag)
{
    FERRY_TRY(FY_PTX_APPEND(program->symbols, (fy_ptx_symbol){.space = space, .alignment = 1}));
    char *copy = fy_strndup(name->text, name->length);
    program->symbols.items[program->symbols.count - 1].name = copy;
    if (!copy)
        return FERRY_MEMORY_ERROR;
    fy_ptx_key key = {copy, name->length, tag};
    if (fy_ptx_table_get(&program->names, key))
        return FERRY_OK;
    return fy_ptx_table_put(&program->names, key, (uint32_t)program->symbols.count);
}

static ferry_status bind_symbol(fy_ptx_parser *parser, const fy_ptx_token *name, fy_ptx_space space,
                                fy_ptx_linkage linkage, uint32_t *out)
{
    fy_ptx_program *program = parser->program;
    uint32_t tag = linkage == FY_PTX_INTERNAL ? FY_PTX_PRIVATE_NAME : FY_PTX_LINKED_NAME;
    uint32_t linked =
        tag == FY_PTX_LINKED_NAME ? fy_ptx_table_get(&program->names, key_of(name, tag)) : 0;
    if (!linked)
        FERRY_TRY(add_symbol(program, name, space, tag));
    *out = (linked ? linked : (uint32_t)program->symbols.count) - 1;
    return fy_ptx_bind(parser, (fy_ptx_binding){.kind = FY_PTX_NAMES_VARIABLE,
                                                .name = *name,
                                                .space = space,
                                                .address = {.kind = FY_PTX_SYMBOL, .index = *out}});
}

ferry_status fy_ptx_declare_symbol(fy_ptx_parser *parser, const fy_ptx_token *name,
                                   fy_ptx_space space, fy_ptx_linkage linkage, uint32_t *out)
{
    uint32_t found = fy_ptx_table_get(&parser->names, key_of(name, PLAIN_NAME));
    if (is_in_innermost_scope(parser, found) &&
        parser->bindings.items[found - 1].address.kind == FY_PTX_SYMBOL)
        *out = parser->bindings.items[found - 1].address.index;
    else
        FERRY_TRY(bind_symbol(parser, name, space, linkage, out));
    if (parser->program->symbols.items[*out].space != space)
        return FY_PTX_MALFORMED(parser, name->line, "'%.*s' was declared as something else before",
                                FY_PTX_SHOWN(*name));
    return FERRY_OK;
}

ferry_status fy_ptx_define_symbol(fy_ptx_parser *parser, uint32_t index, fy_ptx_linkage linkage,
                                  uint32_t line, bool *prevails)
{
    fy_ptx_symbol *symbol = &parser->program->symbols.items[index];
    bool weak = linkage == FY_PTX_WEAK || linkage == FY_PTX_COMMON;
    if (symbol->defined && !symbol->weak && !weak)
        return FY_PTX_MALFORMED(parser, line, "'%s' is defined twice", symbol->name);
    *prevails = !symbol->defined || !weak;
    if (*prevails) {
        symbol->weak = weak;
        symbol->definition = (fy_ptx_place){parser->unit, line};
    }
    symbol->defined = true;
    return FERRY_OK;
}
