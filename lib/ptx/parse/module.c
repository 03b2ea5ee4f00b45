/* The top level of a PTX text. */
#include "ptx/parse/parser.h"

static ferry_status parse_target(fy_ptx_parser *parser)
{
    fy_ptx_token name;
    FERRY_TRY(fy_ptx_expect_name(parser, &name));
    const char *underscore = memchr(name.text, '_', name.length);
    size_t prefix = underscore ? (size_t)(underscore - name.text) + 1 : 0;
    if (fy_ptx_token_is(&name, "debug")) {
        parser->unit->debug = true;
    } else if (prefix &&
               (!strncmp(name.text, "sm_", prefix) || !strncmp(name.text, "compute_", prefix))) {
        parser->unit->target = 0;
        for (size_t i = prefix;
             i < FY_MIN(name.length, prefix + 4) && fy_ptx_is_digit(name.text[i]); i++)
            parser->unit->target = parser->unit->target * 10 + (unsigned)(name.text[i] - '0');
    } else if (!fy_ptx_token_is(&name, "texmode_unified") &&
               !fy_ptx_token_is(&name, "texmode_independent")) {
        return FY_PTX_MALFORMED(parser, name.line, "'%.*s' is not a target", FY_PTX_SHOWN(name));
    }
    return FERRY_OK;
}

static ferry_status parse_header(fy_ptx_parser *parser)
{
    FERRY_TRY(fy_ptx_expect(parser, ".version"));
    const fy_ptx_token *version = &parser->lexer.token;
    if (version->kind != FY_PTX_NUMBER || !memchr(version->text, '.', version->length))
        return FY_PTX_UNEXPECTED(parser, "a version such as 8.0");
    fy_ptx_take(&parser->lexer);
    FERRY_TRY(fy_ptx_expect(parser, ".target"));
    do
        FERRY_TRY(parse_target(parser));
    while (fy_ptx_accept(parser, ","));
    FERRY_TRY(fy_ptx_expect(parser, ".address_size"));
    if (fy_ptx_at(parser, "32"))
        return FY_PTX_REFUSE(parser, fy_ptx_line(parser), "addresses of %d bits", 32);
    return fy_ptx_expect(parser, "64");
}

static fy_ptx_linkage parse_linkage(fy_ptx_parser *parser)
{
    static const char *const directives[] = {[FY_PTX_VISIBLE] = ".visible",
                                             [FY_PTX_EXTERN] = ".extern",
                                             [FY_PTX_WEAK] = ".weak",
                                             [FY_PTX_COMMON] = ".common"};
    for (fy_ptx_linkage linkage = FY_PTX_VISIBLE; linkage <= FY_PTX_COMMON; linkage++)
        if (fy_ptx_accept(parser, directives[linkage]))
            return linkage;
    return FY_PTX_INTERNAL;
}

static ferry_status parse_declaration(fy_ptx_parser *parser)
{
    if (fy_ptx_accept(parser, ".file"))
        return fy_ptx_parse_file(parser);
    if (fy_ptx_accept(parser, ".section"))
        return fy_ptx_parse_section(parser);
    if (fy_ptx_accept(parser, ".pragma"))
        return fy_ptx_skip_statement(parser);
    if (fy_ptx_at(parser, ".alias") || fy_ptx_at(parser, ".tex"))
        return FY_PTX_REFUSE(parser, fy_ptx_line(parser), "the directive %.*s",
                             FY_PTX_SHOWN(parser->lexer.token));
    fy_ptx_linkage linkage = parse_linkage(parser);
    if (fy_ptx_at(parser, ".entry") || fy_ptx_at(parser, ".func"))
        return fy_ptx_parse_function(parser, linkage);
    if (fy_ptx_at_variable(parser))
        return fy_ptx_parse_variables(parser, linkage);
    return FY_PTX_UNEXPECTED(parser, "a declaration");
}

ferry_status fy_ptx_parse(fy_ptx_program *program, fy_ptx_unit *unit, const char *text, size_t size)
{
    fy_ptx_parser parser = {.lexer = fy_ptx_lex(text, size), .program = program, .unit = unit};
    ferry_status status = parse_header(&parser);
    while (status == FERRY_OK && parser.lexer.token.kind != FY_PTX_END)
        status = parse_declaration(&parser);
    fy_ptx_function_free(parser.function);
    fy_ptx_table_free(&parser.names);
    fy_ptx_table_free(&parser.string_labels);
    free(parser.bindings.items);
    free(parser.jumps.items);
    return status;
}
