/* What a text says about the source that it was compiled from: .file, .loc and .debug_str. */
#include "base/text.h"
#include "ptx/parse/parser.h"

/* Compilers write a quote or a backslash after a backslash, and other odd bytes in octal. */
static void add_unescaped(fy_text *text, fy_ptx_token string)
{
    const char *end = string.text + string.length - 1;
    for (const char *at = string.text + 1; at < end; at++) {
        bool escaped = *at == '\\';
        at += escaped;
        char byte = *at;
        if (escaped && end - at >= 3 && fy_ptx_is_digit(byte)) {
            byte = (char)((at[0] & 3) << 6 | (at[1] & 7) << 3 | (at[2] & 7));
            at += 2;
        }
        fy_text_append(text, &byte, 1);
    }
}

ferry_status fy_ptx_parse_file(fy_ptx_parser *parser)
{
    uint64_t number;
    FERRY_TRY(fy_ptx_parse_count(parser, UINT32_MAX, &number));
    if (parser->lexer.token.kind != FY_PTX_STRING)
        return FY_PTX_UNEXPECTED(parser, "a file's name");
    FY_AUTO_TEXT fy_text name = {0};
    add_unescaped(&name, fy_ptx_take(&parser->lexer));
    FERRY_TRY(name.status);
    while (fy_ptx_accept(parser, ",")) {
        uint64_t time_or_size;
        FERRY_TRY(fy_ptx_parse_count(parser, UINT64_MAX, &time_or_size));
    }
    FERRY_TRY(FY_PTX_APPEND(parser->unit->files, (fy_ptx_file){(uint32_t)number, name.data}));
    name.data = NULL;
    return FERRY_OK;
}

static ferry_status parse_position(fy_ptx_parser *parser, fy_ptx_position *out)
{
    uint64_t numbers[3];
    for (size_t i = 0; i < FY_COUNT(numbers); i++)
        FERRY_TRY(fy_ptx_parse_count(parser, UINT32_MAX, &numbers[i]));
    *out = (fy_ptx_position){(uint32_t)numbers[0], (uint32_t)numbers[1], (uint32_t)numbers[2]};
    return FERRY_OK;
}

/* 1 + the index in the unit's `strings` of the one with this label, which may be defined later. */
static ferry_status number_string(fy_ptx_parser *parser, fy_ptx_token label, uint32_t *out)
{
    fy_ptx_key key = {label.text, label.length, 0};
    *out = fy_ptx_table_get(&parser->string_labels, key);
    if (*out)
        return FERRY_OK;
    FERRY_TRY(FY_PTX_APPEND(parser->unit->strings, NULL));
    *out = (uint32_t)parser->unit->strings.count;
    return fy_ptx_table_put(&parser->string_labels, key, *out);
}

/* ", function_name LABEL, inlined_at FILE LINE COLUMN" */
static ferry_status parse_inlining(fy_ptx_parser *parser, fy_ptx_location *location)
{
    fy_ptx_token label;
    uint64_t offset = 0;
    FERRY_TRY(fy_ptx_expect(parser, "function_name"));
    if (!fy_ptx_accept(parser, ".debug_str")) {
        FERRY_TRY(fy_ptx_expect_name(parser, &label));
        FERRY_TRY(number_string(parser, label, &location->function));
    }
    FERRY_TRY(fy_ptx_parse_offset(parser, &offset));
    if (offset) /* the label's string is another function's */
        location->function = 0;
    FERRY_TRY(fy_ptx_expect(parser, ","));
    FERRY_TRY(fy_ptx_expect(parser, "inlined_at"));
    return parse_position(parser, &location->inlined_at);
}

ferry_status fy_ptx_parse_location(fy_ptx_parser *parser)
{
    fy_ptx_location location = {0};
    FERRY_TRY(parse_position(parser, &location.position));
    if (fy_ptx_accept(parser, ","))
        FERRY_TRY(parse_inlining(parser, &location));
    FERRY_TRY(FY_PTX_APPEND(parser->unit->locations, location));
    parser->location = (uint32_t)parser->unit->locations.count;
    return FERRY_OK;
}

/* The lines of ".b8 102,0" after a label. */
static ferry_status parse_string(fy_ptx_parser *parser, fy_ptx_token label)
{
    FY_AUTO_TEXT fy_text text = {0};
    while ((fy_ptx_accept(parser, ".b8") || fy_ptx_accept(parser, ",")) &&
           parser->lexer.token.kind == FY_PTX_NUMBER) {
        uint64_t value;
        FERRY_TRY(fy_ptx_parse_count(parser, UINT64_MAX, &value));
        fy_text_append(&text, &(char){(char)value}, 1);
    }
    FERRY_TRY(text.status);
    uint32_t number;
    FERRY_TRY(number_string(parser, label, &number));
    char **string = &parser->unit->strings.items[number - 1];
    free(*string);
    *string = text.data;
    text.data = NULL;
    return FERRY_OK;
}

/* Sections hold DWARF for debuggers. Only the strings matter here: they name inlined functions. */
ferry_status fy_ptx_parse_section(fy_ptx_parser *parser)
{
    if (parser->lexer.token.kind != FY_PTX_DIRECTIVE)
        return FY_PTX_UNEXPECTED(parser, "a section's name");
    bool strings = fy_ptx_at(parser, ".debug_str");
    fy_ptx_take(&parser->lexer);
    FERRY_TRY(fy_ptx_expect(parser, "{"));
    while (parser->lexer.token.length && !fy_ptx_at(parser, "}")) {
        fy_ptx_token token = fy_ptx_take(&parser->lexer);
        if (strings && token.kind == FY_PTX_WORD && fy_ptx_accept(parser, ":"))
            FERRY_TRY(parse_string(parser, token));
    }
    return fy_ptx_expect(parser, "}");
}
