/* Declarations of registers, variables and parameters. */
#include "ptx/parse/parser.h"

#define MAX_VARIABLE_BYTES (UINT64_C(1) << 40)

enum {
    MAX_ALIGNMENT = 1 << 16
};

static const struct {
    const char *directive;
    fy_ptx_space space;
} spaces[] = {{".reg", FY_PTX_GENERIC},   {".global", FY_PTX_GLOBAL}, {".const", FY_PTX_CONST},
              {".shared", FY_PTX_SHARED}, {".local", FY_PTX_LOCAL},   {".param", FY_PTX_PARAM}};

/* What stands before the names in a declaration. */
typedef struct specifier {
    fy_ptx_space space;
    const fy_ptx_type *type;
    uint64_t alignment;
    uint64_t vector;
} specifier;

static int space_index(const fy_ptx_parser *parser)
{
    for (size_t i = 0; i < FY_COUNT(spaces); i++)
        if (fy_ptx_at(parser, spaces[i].directive))
            return (int)i;
    return -1;
}

bool fy_ptx_at_variable(const fy_ptx_parser *parser)
{
    return space_index(parser) >= 0;
}

static ferry_status parse_alignment(fy_ptx_parser *parser, uint64_t *out)
{
    uint32_t line = fy_ptx_line(parser);
    FERRY_TRY(fy_ptx_parse_count(parser, MAX_ALIGNMENT, out));
    if (__builtin_popcountll(*out) != 1)
        return FY_PTX_MALFORMED(parser, line, "an alignment must be a power of two");
    return FERRY_OK;
}

/* What a pointer parameter points at is a promise to the optimiser. */
static ferry_status skip_pointer_attributes(fy_ptx_parser *parser)
{
    uint64_t alignment;
    if (fy_ptx_at_variable(parser))
        fy_ptx_take(&parser->lexer);
    return fy_ptx_accept(parser, ".align") ? parse_alignment(parser, &alignment) : FERRY_OK;
}

static ferry_status parse_qualifier(fy_ptx_parser *parser, specifier *out)
{
    fy_ptx_token token = parser->lexer.token;
    const fy_ptx_type *type = fy_ptx_type_named(token.text + 1, token.length - 1);
    if (fy_ptx_accept(parser, ".align"))
        return parse_alignment(parser, &out->alignment);
    if (fy_ptx_accept(parser, ".ptr"))
        return skip_pointer_attributes(parser);
    if (fy_ptx_accept(parser, ".attribute")) {
        /* All memory of the CPU back end is managed. */
        FERRY_TRY(fy_ptx_expect(parser, "("));
        FERRY_TRY(fy_ptx_expect(parser, ".managed"));
        return fy_ptx_expect(parser, ")");
    }
    if (fy_ptx_at(parser, ".texref") || fy_ptx_at(parser, ".samplerref") ||
        fy_ptx_at(parser, ".surfref"))
        return FY_PTX_REFUSE(parser, token.line, "textures and surfaces (%.*s)",
                             FY_PTX_SHOWN(token));
    if (fy_ptx_at(parser, ".b128"))
        return FY_PTX_REFUSE(parser, token.line, "the type %s", ".b128");
    if (fy_ptx_at(parser, ".v2") || fy_ptx_at(parser, ".v4"))
        out->vector = (uint64_t)(token.text[2] - '0');
    else if (type && !out->type && (type->bits >= 8 || type->kind == FY_PTX_PREDICATE))
        out->type = type;
    else
        return FY_PTX_UNEXPECTED(parser, out->type ? "a name" : "a type");
    fy_ptx_take(&parser->lexer);
    return FERRY_OK;
}

static ferry_status parse_specifier(fy_ptx_parser *parser, specifier *out)
{
    uint32_t line = fy_ptx_line(parser);
    *out = (specifier){.space = spaces[space_index(parser)].space, .vector = 1};
    fy_ptx_take(&parser->lexer);
    while (parser->lexer.token.kind == FY_PTX_DIRECTIVE)
        FERRY_TRY(parse_qualifier(parser, out));
    if (!out->type)
        return FY_PTX_UNEXPECTED(parser, "a type");
    if (out->space == FY_PTX_GENERIC && out->vector > 1)
        return FY_PTX_REFUSE(parser, line, "vector registers (.reg .v%d)", (int)out->vector);
    if (out->space != FY_PTX_GENERIC && out->type->kind == FY_PTX_PREDICATE)
        return FY_PTX_MALFORMED(parser, line, "only a register can be a predicate");
    return FERRY_OK;
}

static ferry_status parse_extent(fy_ptx_parser *parser, fy_ptx_variable *variable)
{
    uint64_t extent = 1;
    if (variable->rank == 0 && fy_ptx_at(parser, "]"))
        variable->unsized = true;
    else
        FERRY_TRY(fy_ptx_parse_count(parser, MAX_VARIABLE_BYTES, &extent));
    if (variable->rank == FY_PTX_MAX_NESTING ||
        !FY_MUL_FITS(variable->size, extent, &variable->size) ||
        variable->size > MAX_VARIABLE_BYTES)
        return FY_PTX_MALFORMED(parser, variable->name.line, "the array '%.*s' is too large",
                                FY_PTX_SHOWN(variable->name));
    variable->extents[variable->rank++] = extent;
    return fy_ptx_expect(parser, "]");
}

static ferry_status parse_declarator(fy_ptx_parser *parser, const specifier *of,
                                     fy_ptx_variable *out)
{
    uint64_t element = fy_ptx_width(of->type) / 8 * of->vector;
    *out = (fy_ptx_variable){.type = of->type,
                             .space = of->space,
                             .alignment = (uint32_t)FY_MAX(of->alignment, element),
                             .size = element};
    FERRY_TRY(fy_ptx_expect_name(parser, &out->name));
    while (of->space != FY_PTX_GENERIC && fy_ptx_accept(parser, "["))
        FERRY_TRY(parse_extent(parser, out));
    if (of->vector > 1)
        out->extents[out->rank++] = of->vector;
    return FERRY_OK;
}

static ferry_status declare_register(fy_ptx_parser *parser, const fy_ptx_variable *variable)
{
    fy_ptx_binding binding = {.kind = FY_PTX_NAMES_REGISTER,
                              .name = variable->name,
                              .bits = fy_ptx_width(variable->type)};
    if (fy_ptx_accept(parser, "<")) {
        uint64_t count;
        FERRY_TRY(fy_ptx_parse_count(parser, UINT32_MAX, &count));
        FERRY_TRY(fy_ptx_expect(parser, ">"));
        binding.kind = FY_PTX_NAMES_RANGE;
        binding.size = (uint32_t)count;
    }
    return fy_ptx_bind(parser, binding);
}

/* Gives the variable its place after `*end`, in a frame or among the kernel's parameters. */
static ferry_status declare_private(fy_ptx_parser *parser, const fy_ptx_variable *variable,
                                    bool of_kernel, fy_ptx_operand *out)
{
    fy_ptx_function *function = parser->function;
    uint32_t *end =
        of_kernel ? &function->parameter_bytes : &parser->scopes[parser->depth].local_end;
    int limit = of_kernel ? FY_PTX_MAX_PARAMETER_BYTES : FY_PTX_MAX_LOCAL;
    uint64_t offset = fy_round_up(*end, variable->alignment);
    if (variable->unsized)
        return FY_PTX_MALFORMED(parser, variable->name.line, "the array '%.*s' needs a size",
                                FY_PTX_SHOWN(variable->name));
    if (!fy_range_fits(offset, variable->size, (uint64_t)limit))
        return FY_PTX_MALFORMED(parser, variable->name.line, "'%.*s' takes the %s over %d bytes",
                                FY_PTX_SHOWN(variable->name),
                                of_kernel ? "kernel's parameters" : "function's local memory",
                                limit);
    *end = (uint32_t)(offset + variable->size);
    *out = (fy_ptx_operand){.kind = of_kernel ? FY_PTX_IMMEDIATE : FY_PTX_IN_FRAME,
                            .index = (uint32_t)variable->size,
                            .value = offset + (of_kernel ? FY_PTX_KERNEL_PARAMETERS : 0)};
    if (!of_kernel) {
        function->local_bytes = FY_MAX(function->local_bytes, *end);
        function->local_alignment = FY_MAX(function->local_alignment, variable->alignment);
    }
    return fy_ptx_bind(parser, (fy_ptx_binding){.kind = FY_PTX_NAMES_VARIABLE,
                                                .name = variable->name,
                                                .space = variable->space,
                                                .address = *out});
}

/* Takes the initializers from `draft` if this definition prevails. */
static ferry_status define_variable(fy_ptx_parser *parser, fy_ptx_variable *variable,
                                    fy_ptx_linkage linkage, uint32_t index, fy_ptx_symbol *draft)
{
    if (variable->space != FY_PTX_SHARED && fy_ptx_accept(parser, "="))
        FERRY_TRY(fy_ptx_parse_initializer(parser, variable, draft));
    if (variable->unsized)
        return FY_PTX_MALFORMED(parser, variable->name.line, "the array '%.*s' needs a size",
                                FY_PTX_SHOWN(variable->name));
    bool prevails;
    FERRY_TRY(fy_ptx_define_symbol(parser, index, linkage, variable->name.line, &prevails));
    fy_ptx_symbol *symbol = &parser->program->symbols.items[index];
    if (prevails) {
        free(symbol->initializers.items);
        symbol->initializers = draft->initializers;
        draft->initializers.items = NULL;
    }
    if (prevails || linkage == FY_PTX_COMMON)
        symbol->size = FY_MAX(symbol->size, variable->size);
    return FERRY_OK;
}

static ferry_status declare_symbol(fy_ptx_parser *parser, fy_ptx_variable *variable,
                                   fy_ptx_linkage linkage)
{
    uint32_t index;
    FERRY_TRY(fy_ptx_declare_symbol(parser, &variable->name, variable->space, linkage, &index));
    fy_ptx_symbol *symbol = &parser->program->symbols.items[index];
    symbol->alignment = FY_MAX(symbol->alignment, variable->alignment);
    if (linkage == FY_PTX_EXTERN)
        return FERRY_OK;
    fy_ptx_symbol draft = {0};
    ferry_status status = define_variable(parser, variable, linkage, index, &draft);
    free(draft.initializers.items);
    return status;
}

static ferry_status declare(fy_ptx_parser *parser, fy_ptx_variable *variable,
                            fy_ptx_linkage linkage)
{
    fy_ptx_space space = variable->space;
    if (space == FY_PTX_GLOBAL || space == FY_PTX_CONST || space == FY_PTX_SHARED)
        return declare_symbol(parser, variable, linkage);
    if (!parser->function)
        return FY_PTX_MALFORMED(parser, variable->name.line,
                                "'%.*s' must be declared in a function",
                                FY_PTX_SHOWN(variable->name));
    fy_ptx_operand address;
    return space == FY_PTX_GENERIC ? declare_register(parser, variable)
                                   : declare_private(parser, variable, false, &address);
}

ferry_status fy_ptx_parse_variables(fy_ptx_parser *parser, fy_ptx_linkage linkage)
{
    specifier of;
    FERRY_TRY(parse_specifier(parser, &of));
    do {
        fy_ptx_variable variable;
        FERRY_TRY(parse_declarator(parser, &of, &variable));
        FERRY_TRY(declare(parser, &variable, linkage));
    } while (fy_ptx_accept(parser, ","));
    return fy_ptx_expect(parser, ";");
}

ferry_status fy_ptx_parse_formal(fy_ptx_parser *parser)
{
    fy_ptx_function *function = parser->function;
    if (!fy_ptx_at(parser, ".param") && (function->is_kernel || !fy_ptx_at(parser, ".reg")))
        return FY_PTX_UNEXPECTED(parser, "'.param'");
    specifier of;
    fy_ptx_variable variable;
    fy_ptx_operand formal = {.kind = FY_PTX_REGISTER};
    FERRY_TRY(parse_specifier(parser, &of));
    FERRY_TRY(parse_declarator(parser, &of, &variable));
    if (of.space == FY_PTX_PARAM) {
        FERRY_TRY(declare_private(parser, &variable, function->is_kernel, &formal));
    } else {
        FERRY_TRY(declare_register(parser, &variable));
        fy_ptx_binding *binding = &parser->bindings.items[parser->bindings.count - 1];
        FERRY_TRY(fy_ptx_use_register(parser, binding, &variable.name, &formal.index));
    }
    return FY_PTX_APPEND(function->signature, formal);
}
