/* Kernels and functions: their heads, and the statements in their bodies. */
#include "ptx/parse/parser.h"

static ferry_status parse_formals(fy_ptx_parser *parser)
{
    if (!fy_ptx_accept(parser, "(") || fy_ptx_accept(parser, ")"))
        return FERRY_OK;
    do
        FERRY_TRY(fy_ptx_parse_formal(parser));
    while (fy_ptx_accept(parser, ","));
    return fy_ptx_expect(parser, ")");
}

/* The sizes after .maxntid or .reqntid. */
static ferry_status parse_block_limit(fy_ptx_parser *parser, bool required)
{
    fy_ptx_function *function = parser->function;
    uint64_t sizes[3] = {1, 1, 1};
    size_t axis = 0;
    do
        FERRY_TRY(fy_ptx_parse_count(parser, UINT16_MAX, &sizes[axis++]));
    while (axis < 3 && fy_ptx_accept(parser, ","));
    function->max_threads = (unsigned)FY_MIN(function->max_threads, sizes[0] * sizes[1] * sizes[2]);
    for (axis = 0; required && axis < 3; axis++)
        function->required_block[axis] = (unsigned)sizes[axis];
    return FERRY_OK;
}

static ferry_status parse_attribute(fy_ptx_parser *parser)
{
    static const char *const tunings[] = {
        ".maxnreg",      ".minnctapersm",         ".maxnctapersm",
        ".abi_preserve", ".abi_preserve_control", ".maxclusterrank"};
    uint64_t ignored;
    for (size_t i = 0; i < FY_COUNT(tunings); i++)
        if (fy_ptx_accept(parser, tunings[i]))
            return fy_ptx_parse_count(parser, UINT32_MAX, &ignored);
    if (fy_ptx_accept(parser, ".maxntid"))
        return parse_block_limit(parser, false);
    if (fy_ptx_accept(parser, ".reqntid"))
        return parse_block_limit(parser, true);
    if (fy_ptx_accept(parser, ".pragma"))
        return fy_ptx_skip_statement(parser);
    if (fy_ptx_accept(parser, ".noreturn"))
        return FERRY_OK;
    const fy_ptx_token *token = &parser->lexer.token;
    if (memmem(token->text, token->length, "cluster", strlen("cluster")))
        return FY_PTX_REFUSE(parser, token->line, "clusters (%.*s)", FY_PTX_SHOWN(*token));
    return FY_PTX_UNEXPECTED(parser, "'{'");
}

static ferry_status parse_label(fy_ptx_parser *parser, fy_ptx_token name)
{
    fy_ptx_function *function = parser->function;
    fy_ptx_binding binding = {
        .kind = FY_PTX_NAMES_LABEL, .name = name, .value = (uint32_t)function->code.count};
    if (fy_ptx_accept(parser, ".branchtargets")) {
        binding.kind = FY_PTX_NAMES_TARGETS;
        binding.value = (uint32_t)function->operands.count;
        do {
            FERRY_TRY(fy_ptx_parse_jump(parser));
            binding.size++;
        } while (fy_ptx_accept(parser, ","));
        FERRY_TRY(fy_ptx_expect(parser, ";"));
    } else if (fy_ptx_accept(parser, ".callprototype") || fy_ptx_accept(parser, ".calltargets")) {
        /* An indirect call is checked against the function that it reaches. */
        binding.kind = FY_PTX_NAMES_CALLEES;
        FERRY_TRY(fy_ptx_skip_statement(parser));
    }
    return fy_ptx_bind(parser, binding);
}

static ferry_status refuse_mnemonic(const fy_ptx_parser *parser, fy_ptx_token token)
{
    char mnemonic[128] = {0};
    memcpy(mnemonic, token.text, FY_MIN(token.length, sizeof mnemonic - 1));
    const char *kind = fy_ptx_refused_kind(mnemonic);
    if (kind)
        return FY_PTX_REFUSE(parser, token.line, "%s instructions ('%s')", kind, mnemonic);
    if (mnemonic[0] != '$' && fy_ptx_is_instruction(mnemonic))
        return FY_PTX_MALFORMED(
            parser, token.line,
            "'%s' has modifiers that are invalid, or that the CPU back end does not support",
            mnemonic);
    return FY_PTX_MALFORMED(parser, token.line, "unknown instruction '%s'", mnemonic);
}

/* Completes and appends an instruction whose guard and mnemonic have been read. */
static ferry_status add_instruction(fy_ptx_parser *parser, fy_ptx_instruction instruction,
                                    fy_ptx_token mnemonic)
{
    fy_ptx_function *function = parser->function;
    FERRY_TRY(
        fy_ptx_intern_form(parser->program, mnemonic.text, mnemonic.length, &instruction.form));
    if (!instruction.form || (mnemonic.text[0] == '$' && !parser->unit->built_in))
        return refuse_mnemonic(parser, mnemonic);
    instruction.first_operand = (uint32_t)function->operands.count;
    FERRY_TRY(fy_ptx_parse_operands(parser, instruction.form));
    instruction.operand_count = (uint32_t)function->operands.count - instruction.first_operand;
    instruction.line = mnemonic.line;
    instruction.location = parser->location;
    if (instruction.form->row->role == FY_PTX_LOADS) {
        const unsigned size = instruction.form->type.bits / 8U * instruction.form->vector;
        const uint32_t all = size < 32 ? (1U << size) - 1 : UINT32_MAX;
        if (size <= 32 && parser->used_bytes & all)
            instruction.unused_bytes = ~parser->used_bytes & all;
    }
    parser->used_bytes = 0;
    return FY_PTX_APPEND(function->code, instruction);
}

/* One pragma matters: it says which bytes of the next instruction, a load, the source asked for. */
static ferry_status parse_pragma(fy_ptx_parser *parser)
{
    static const char name[] = "\"used_bytes_mask ";
    const fy_ptx_token *token = &parser->lexer.token;
    /* The string's closing quote ends the number. */
    if (token->kind == FY_PTX_STRING && token->length > sizeof name &&
        memcmp(token->text, name, sizeof name - 1) == 0)
        parser->used_bytes = (uint32_t)strtoull(token->text + sizeof name - 1, NULL, 0);
    return fy_ptx_skip_statement(parser);
}

static ferry_status parse_statement(fy_ptx_parser *parser)
{
    if (fy_ptx_accept(parser, ".loc"))
        return fy_ptx_parse_location(parser);
    if (fy_ptx_accept(parser, ".pragma"))
        return parse_pragma(parser);
    if (fy_ptx_accept(parser, ".file"))
        return fy_ptx_parse_file(parser);
    if (parser->lexer.token.kind == FY_PTX_DIRECTIVE && fy_ptx_at_variable(parser))
        return fy_ptx_parse_variables(parser, FY_PTX_INTERNAL);

    fy_ptx_instruction instruction = {0};
    if (fy_ptx_accept(parser, "@"))
        FERRY_TRY(fy_ptx_parse_guard(parser, &instruction));
    if (parser->lexer.token.kind != FY_PTX_WORD)
        return FY_PTX_UNEXPECTED(parser, "an instruction");
    fy_ptx_token word = fy_ptx_take(&parser->lexer);
    if (!instruction.guard && fy_ptx_accept(parser, ":"))
        return parse_label(parser, word);
    FERRY_TRY(add_instruction(parser, instruction, word));
    return fy_ptx_expect(parser, ";");
}

/* From after the opening brace. The scope of the parameters stays open. */
static ferry_status parse_body(fy_ptx_parser *parser)
{
    uint32_t last_line = 0;
    FERRY_TRY(fy_ptx_open_scope(parser));
    while (parser->depth > 1) {
        last_line = fy_ptx_line(parser);
        if (fy_ptx_accept(parser, "{"))
            FERRY_TRY(fy_ptx_open_scope(parser));
        else if (fy_ptx_accept(parser, "}"))
            FERRY_TRY(fy_ptx_close_scope(parser));
        else if (!fy_ptx_accept(parser, ";"))
            FERRY_TRY(parse_statement(parser));
    }
    /* Reaching the closing brace returns. */
    fy_ptx_token ret = {"ret", 3, last_line, FY_PTX_WORD};
    return add_instruction(parser, (fy_ptx_instruction){0}, ret);
}

/* The name belongs to the module's scope, but follows the results,
 * which belong to the function's. */
static ferry_status declare_name(fy_ptx_parser *parser, fy_ptx_linkage linkage, uint32_t *symbol)
{
    fy_ptx_lexer start = parser->lexer;
    if (!parser->function->is_kernel && fy_ptx_accept(parser, "(")) {
        while (parser->lexer.token.length && !fy_ptx_at(parser, ")"))
            fy_ptx_take(&parser->lexer);
        FERRY_TRY(fy_ptx_expect(parser, ")"));
    }
    fy_ptx_token name;
    FERRY_TRY(fy_ptx_expect_name(parser, &name));
    parser->lexer = start;
    return fy_ptx_declare_symbol(parser, &name, FY_PTX_CODE, linkage, symbol);
}

static ferry_status parse_head(fy_ptx_parser *parser)
{
    fy_ptx_token name;
    FERRY_TRY(parse_formals(parser));
    parser->function->result_count = parser->function->signature.count;
    FERRY_TRY(fy_ptx_expect_name(parser, &name));
    FERRY_TRY(parse_formals(parser));
    while (parser->lexer.token.kind == FY_PTX_DIRECTIVE)
        FERRY_TRY(parse_attribute(parser));
    return FERRY_OK;
}

ferry_status fy_ptx_parse_function(fy_ptx_parser *parser, fy_ptx_linkage linkage)
{
    fy_ptx_token directive = fy_ptx_take(&parser->lexer);
    parser->function = fy_malloc(sizeof *parser->function);
    if (!parser->function)
        return FERRY_MEMORY_ERROR;
    *parser->function = (fy_ptx_function){.unit = parser->unit,
                                          .local_alignment = 16,
                                          .max_threads = FY_PTX_MAX_BLOCK_THREADS,
                                          .is_kernel = fy_ptx_token_is(&directive, ".entry")};
    parser->location = 0;
    uint32_t symbol;
    bool prevails = false;
    for (uint32_t i = 0, number; i < FY_PTX_FIRST_REGISTER; i++)
        FERRY_TRY(fy_ptx_add_register(parser->function, 32, &number));
    FERRY_TRY(declare_name(parser, linkage, &symbol));
    FERRY_TRY(fy_ptx_open_scope(parser));
    FERRY_TRY(parse_head(parser));
    if (!fy_ptx_accept(parser, ";")) {
        FERRY_TRY(fy_ptx_expect(parser, "{"));
        FERRY_TRY(fy_ptx_define_symbol(parser, symbol, linkage, directive.line, &prevails));
        FERRY_TRY(parse_body(parser));
    }
    FERRY_TRY(fy_ptx_close_scope(parser));
    if (prevails)
        FERRY_TRY(fy_ptx_rank_code(parser->function));
    if (prevails && !parser->unit->debug)
        FERRY_TRY(fy_ptx_contract(parser->program, parser->function));

    fy_ptx_function **kept = &parser->program->symbols.items[symbol].function;
    fy_ptx_function_free(prevails ? *kept : parser->function);
    if (prevails)
        *kept = parser->function;
    parser->function = NULL;
    return FERRY_OK;
}
