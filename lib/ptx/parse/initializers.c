/* The first values of global and constant variables. Only those that are written down are kept. */
#include "ptx/parse/parser.h"

#define MAX_UNSIZED_BYTES (UINT64_C(1) << 32)

typedef struct filler {
    fy_ptx_parser *parser;
    fy_ptx_variable *variable;
    fy_ptx_symbol *symbol;
} filler;

/* "table", "generic(table)" or either with an offset. Both give the same address here. */
static ferry_status parse_address(fy_ptx_parser *parser, fy_ptx_operand *out)
{
    bool generic =
        !fy_ptx_look_up(parser, &parser->lexer.token) && fy_ptx_accept(parser, "generic");
    if (generic)
        FERRY_TRY(fy_ptx_expect(parser, "("));
    const fy_ptx_binding *binding = fy_ptx_look_up(parser, &parser->lexer.token);
    if (!binding || binding->address.kind != FY_PTX_SYMBOL || binding->space == FY_PTX_SHARED)
        return FY_PTX_UNEXPECTED(parser, "a function or a global or constant variable");
    *out = fy_ptx_use_variable(parser, binding, fy_ptx_take(&parser->lexer).line, false);
    if (generic)
        FERRY_TRY(fy_ptx_expect(parser, ")"));
    return fy_ptx_parse_offset(parser, &out->value);
}

static ferry_status parse_value(fy_ptx_parser *parser, const fy_ptx_type *type, fy_ptx_operand *out)
{
    if (parser->lexer.token.kind == FY_PTX_WORD && !fy_ptx_at(parser, "WARP_SZ"))
        return parse_address(parser, out);
    out->kind = FY_PTX_IMMEDIATE;
    return fy_ptx_parse_constant(parser, type, &out->value);
}

/* "0xFF00(table)" is the second byte of the table's address. */
static ferry_status parse_masked(fy_ptx_parser *parser, const fy_ptx_type *type,
                                 fy_ptx_initializer *item)
{
    uint64_t mask = item->value.value;
    item->shift = mask ? (uint8_t)__builtin_ctzll(mask) : 0;
    item->size = 1;
    if (mask >> item->shift != 0xFF)
        return FY_PTX_MALFORMED(parser, fy_ptx_line(parser), "a mask must select one byte");
    FERRY_TRY(parse_value(parser, type, &item->value));
    return fy_ptx_expect(parser, ")");
}

static ferry_status parse_element(const filler *self, uint64_t offset)
{
    const fy_ptx_type *type = self->variable->type;
    fy_ptx_initializer item = {.offset = offset, .size = (uint8_t)(fy_ptx_width(type) / 8)};
    FERRY_TRY(parse_value(self->parser, type, &item.value));
    if (item.value.kind == FY_PTX_IMMEDIATE && fy_ptx_accept(self->parser, "("))
        FERRY_TRY(parse_masked(self->parser, type, &item));
    if (item.value.kind == FY_PTX_IMMEDIATE && !item.value.value)
        return FERRY_OK;
    return FY_PTX_APPEND(self->symbol->initializers, item);
}

/* The part at `offset`, of `size` bytes, that the dimensions from `axis` on describe. */
static ferry_status parse_part(const filler *self, unsigned axis, uint64_t offset, uint64_t size)
{
    fy_ptx_variable *variable = self->variable;
    if (axis == variable->rank)
        return parse_element(self, offset);
    bool grows = axis == 0 && variable->unsized;
    uint64_t stride = size ? size / variable->extents[axis] : 0;
    uint64_t limit = grows ? MAX_UNSIZED_BYTES : size;
    uint64_t filled = 0;
    FERRY_TRY(fy_ptx_expect(self->parser, "{"));
    if (!fy_ptx_at(self->parser, "}")) {
        do {
            if (!stride || !fy_range_fits(filled, stride, limit))
                return FY_PTX_MALFORMED(self->parser, fy_ptx_line(self->parser),
                                        "'%.*s' has more values than elements",
                                        FY_PTX_SHOWN(variable->name));
            FERRY_TRY(parse_part(self, axis + 1, offset + filled, stride));
            filled += stride;
        } while (fy_ptx_accept(self->parser, ","));
    }
    if (grows) {
        variable->size = filled;
        variable->unsized = false;
    }
    return fy_ptx_expect(self->parser, "}");
}

ferry_status fy_ptx_parse_initializer(fy_ptx_parser *parser, fy_ptx_variable *variable,
                                      fy_ptx_symbol *symbol)
{
    const filler self = {parser, variable, symbol};
    return parse_part(&self, 0, 0, variable->size);
}
