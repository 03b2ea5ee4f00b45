/* Expecting tokens, and saying where a text goes wrong. */
#include <stdarg.h>
#include <stdio.h>

#include "ptx/parse/parser.h"

void fy_ptx_report(const fy_ptx_parser *parser, uint32_t line, const char *format, ...)
{
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fy_set_error("%s, line %u: %s", parser->unit->name, line, cause);
}

void fy_ptx_report_unexpected(const fy_ptx_parser *parser, const char *wanted)
{
    const fy_ptx_token *token = &parser->lexer.token;
    if (token->kind == FY_PTX_END)
        fy_ptx_report(parser, token->line, "expected %s, but the text ends", wanted);
    else if (token->kind == FY_PTX_UNCLOSED)
        fy_ptx_report(parser, token->line, "a %s is not closed",
                      token->text[0] == '"' ? "string" : "comment");
    else if (token->text[0] < ' ' || token->text[0] > '~')
        fy_ptx_report(parser, token->line, "expected %s, not the byte 0x%02x", wanted,
                      (unsigned char)token->text[0]);
    else
        fy_ptx_report(parser, token->line, "expected %s, not '%.*s'", wanted, FY_PTX_SHOWN(*token));
}

ferry_status fy_ptx_expect(fy_ptx_parser *parser, const char *text)
{
    if (fy_ptx_accept(parser, text))
        return FERRY_OK;
    char quoted[32];
    (void)snprintf(quoted, sizeof quoted, "'%s'", text);
    return FY_PTX_UNEXPECTED(parser, quoted);
}

ferry_status fy_ptx_expect_name(fy_ptx_parser *parser, fy_ptx_token *out)
{
    if (parser->lexer.token.kind != FY_PTX_WORD)
        return FY_PTX_UNEXPECTED(parser, "a name");
    *out = fy_ptx_take(&parser->lexer);
    return FERRY_OK;
}

ferry_status fy_ptx_skip_statement(fy_ptx_parser *parser)
{
    while (parser->lexer.token.length && !fy_ptx_at(parser, ";") && !fy_ptx_at(parser, "}"))
        fy_ptx_take(&parser->lexer);
    return fy_ptx_expect(parser, ";");
}
