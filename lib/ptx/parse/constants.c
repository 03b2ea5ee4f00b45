/* Literals and constant expressions. */
#include <locale.h>

#include "ptx/meanings/formats.h"
#include "ptx/parse/parser.h"

typedef struct constant {
    uint64_t bits;
    unsigned float_width; /* 0 for an integer */
    bool is_unsigned;
} constant;

static unsigned digit_value(char c)
{
    if (fy_ptx_is_digit(c))
        return (unsigned)(c - '0');
    return (c | ' ') >= 'a' && (c | ' ') <= 'f' ? (unsigned)((c | ' ') - 'a') + 10 : 16;
}

static bool read_digits(const char *text, size_t length, unsigned base, uint64_t *out)
{
    *out = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned digit = digit_value(text[i]);
        if (digit >= base || !FY_MUL_FITS(*out, base, out) || !FY_ADD_FITS(*out, digit, out))
            return false;
    }
    return length > 0;
}

static bool read_integer(const char *text, size_t length, constant *out)
{
    bool suffix = text[length - 1] == 'U';
    length -= suffix;
    unsigned base = text[0] == '0' ? 8 : 10;
    size_t prefix = 0;
    if (base == 8 && length > 1 && ((text[1] | ' ') == 'x' || (text[1] | ' ') == 'b')) {
        base = (text[1] | ' ') == 'x' ? 16 : 2;
        prefix = 2;
    }
    bool valid = read_digits(text + prefix, length - prefix, base, &out->bits);
    out->is_unsigned = suffix || out->bits > INT64_MAX;
    return valid;
}

static bool read_decimal(const char *text, size_t length, constant *out)
{
    char copy[512];
    if (length >= sizeof copy ||
        !(memchr(text, '.', length) || memchr(text, 'e', length) || memchr(text, 'E', length)))
        return false;
    memcpy(copy, text, length);
    copy[length] = '\0';
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end;
    *out = (constant){fy_ptx_double_bits(strtod_l(copy, &end, plain)), 64, false};
    freelocale(plain);
    return *end == '\0' && !strpbrk(copy, "xX");
}

static ferry_status parse_literal(fy_ptx_parser *parser, constant *out)
{
    *out = (constant){0};
    if (fy_ptx_accept(parser, "WARP_SZ")) {
        out->bits = 32;
        return FERRY_OK;
    }
    if (parser->lexer.token.kind != FY_PTX_NUMBER)
        return FY_PTX_UNEXPECTED(parser, "a number");
    fy_ptx_token token = fy_ptx_take(&parser->lexer);
    int base = token.length > 2 && token.text[0] == '0' ? token.text[1] | ' ' : 0;
    bool valid;
    if (base == 'f' || base == 'd') {
        out->float_width = base == 'f' ? 32 : 64;
        valid = token.length == 2 + out->float_width / 4 &&
                read_digits(token.text + 2, token.length - 2, 16, &out->bits);
    } else {
        valid = read_integer(token.text, token.length, out) ||
                read_decimal(token.text, token.length, out);
    }
    if (!valid)
        return FY_PTX_MALFORMED(parser, token.line, "'%.*s' is not a number of at most 64 bits",
                                FY_PTX_SHOWN(token));
    return FERRY_OK;
}

static ferry_status parse_binary(fy_ptx_parser *parser, int lowest, unsigned depth, constant *out);

static ferry_status parse_unary(fy_ptx_parser *parser, unsigned depth, constant *out)
{
    if (depth > FY_PTX_MAX_NESTING)
        return FY_PTX_MALFORMED(parser, fy_ptx_line(parser), "an expression nests over %d deep",
                                FY_PTX_MAX_NESTING);
    if (fy_ptx_accept(parser, "(")) {
        FERRY_TRY(parse_binary(parser, 1, depth + 1, out));
        return fy_ptx_expect(parser, ")");
    }
    const fy_ptx_token *token = &parser->lexer.token;
    if (token->length != 1 || !strchr("+-~!", token->text[0]))
        return parse_literal(parser, out);
    char sign = fy_ptx_take(&parser->lexer).text[0];
    FERRY_TRY(parse_unary(parser, depth + 1, out));
    if (sign == '-')
        out->bits =
            out->float_width ? out->bits ^ UINT64_C(1) << (out->float_width - 1) : -out->bits;
    else if (sign != '+' && out->float_width)
        return FY_PTX_MALFORMED(parser, token->line, "'%c' needs an integer", sign);
    else if (sign != '+')
        out->bits = sign == '~' ? ~out->bits : !out->bits;
    return FERRY_OK;
}

/* 0 for a token that is no operator. */
static int precedence(const fy_ptx_token *token)
{
    static const struct {
        const char *text;
        int level;
    } operators[] = {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4},
                     {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6},  {"%", 6}};
    for (size_t i = 0; token->kind == FY_PTX_MARK && i < FY_COUNT(operators); i++)
        if (fy_ptx_token_is(token, operators[i].text))
            return operators[i].level;
    return 0;
}

static uint64_t operate(char symbol, uint64_t a, uint64_t b, bool is_unsigned)
{
    switch (symbol) {
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    case '&':
        return a & b;
    case '<':
        return a << (b & 63);
    case '>':
        return is_unsigned ? a >> (b & 63) : (uint64_t)((int64_t)a >> (b & 63));
    case '+':
        return a + b;
    case '-':
        return a - b;
    default:
        return a * b;
    }
}

/* `b` is not 0. */
static uint64_t divide(char symbol, uint64_t a, uint64_t b, bool is_unsigned)
{
    if (symbol == '%')
        return a % b;
    if (is_unsigned)
        return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static ferry_status parse_binary(fy_ptx_parser *parser, int lowest, unsigned depth, constant *out)
{
    FERRY_TRY(parse_unary(parser, depth, out));
    for (;;) {
        int level = precedence(&parser->lexer.token);
        if (level < lowest)
            return FERRY_OK;
        fy_ptx_token symbol = fy_ptx_take(&parser->lexer);
        constant right;
        FERRY_TRY(parse_binary(parser, level + 1, depth + 1, &right));
        if (out->float_width || right.float_width)
            return FY_PTX_REFUSE(parser, symbol.line, "'%.*s' between floating-point constants",
                                 FY_PTX_SHOWN(symbol));
        out->is_unsigned |= right.is_unsigned;
        if (!strchr("/%", symbol.text[0]))
            out->bits = operate(symbol.text[0], out->bits, right.bits, out->is_unsigned);
        else if (right.bits)
            out->bits = divide(symbol.text[0], out->bits, right.bits, out->is_unsigned);
        else
            return FY_PTX_MALFORMED(parser, symbol.line, "a constant is divided by zero");
    }
}

ferry_status fy_ptx_parse_constant(fy_ptx_parser *parser, const fy_ptx_type *type, uint64_t *out)
{
    uint32_t line = fy_ptx_line(parser);
    constant value;
    FERRY_TRY(parse_binary(parser, 1, 0, &value));
    bool wants_float = type->kind == FY_PTX_FLOAT && type->bits >= 32;
    if (type->kind == FY_PTX_PREDICATE) {
        *out = value.bits != 0;
    } else if (!value.float_width) {
        bool negative = !value.is_unsigned && value.bits > INT64_MAX;
        uint64_t magnitude = negative ? -value.bits : value.bits;
        *out =
            wants_float ? fy_ptx_round(negative, magnitude, 0, type, FY_PTX_NEAREST) : value.bits;
    } else if (value.float_width == type->bits) {
        *out = value.bits;
    } else if (wants_float || (type->kind == FY_PTX_BITS && type->bits >= 32)) {
        *out = type->bits == 64 ? fy_ptx_double_bits(fy_ptx_float(value.bits))
                                : fy_ptx_float_bits((float)fy_ptx_double(value.bits));
    } else {
        return FY_PTX_MALFORMED(parser, line, "a floating-point constant does not fit here");
    }
    return FERRY_OK;
}

ferry_status fy_ptx_parse_count(fy_ptx_parser *parser, uint64_t limit, uint64_t *out)
{
    fy_ptx_token token = parser->lexer.token;
    constant value;
    FERRY_TRY(parse_literal(parser, &value));
    if (value.float_width || value.bits > limit)
        return FY_PTX_MALFORMED(parser, token.line, "'%.*s' is not an integer of at most %llu",
                                FY_PTX_SHOWN(token), (unsigned long long)limit);
    *out = value.bits;
    return FERRY_OK;
}

ferry_status fy_ptx_parse_offset(fy_ptx_parser *parser, uint64_t *value)
{
    static const fy_ptx_type integer = {.kind = FY_PTX_SIGNED};
    uint64_t offset = 0;
    if (fy_ptx_at(parser, "+") || fy_ptx_at(parser, "-"))
        FERRY_TRY(fy_ptx_parse_constant(parser, &integer, &offset));
    *value += offset;
    return FERRY_OK;
}
