/* The operands of an instruction, read as its row's letters direct. */
#include "ptx/parse/parser.h"

static const fy_ptx_type predicate = {.kind = FY_PTX_PREDICATE, .bits = 1, .parts = 1};

static fy_ptx_type plain_bits(unsigned bits)
{
    return (fy_ptx_type){.kind = FY_PTX_BITS, .bits = (uint8_t)bits, .parts = 1};
}

static ferry_status append(fy_ptx_parser *parser, fy_ptx_operand operand)
{
    return FY_PTX_APPEND(parser->function->operands, operand);
}

static fy_ptx_binding *next_binding(const fy_ptx_parser *parser)
{
    return fy_ptx_look_up(parser, &parser->lexer.token);
}

static bool is_register(const fy_ptx_binding *binding)
{
    return binding &&
           (binding->kind == FY_PTX_NAMES_REGISTER || binding->kind == FY_PTX_NAMES_RANGE);
}

static bool is_variable(const fy_ptx_binding *binding)
{
    return binding && binding->kind == FY_PTX_NAMES_VARIABLE;
}

static ferry_status refuse_name(const fy_ptx_parser *parser, const char *wanted)
{
    const fy_ptx_token *name = &parser->lexer.token;
    if (name->kind != FY_PTX_WORD || next_binding(parser))
        return FY_PTX_UNEXPECTED(parser, wanted);
    if (name->text[0] == '%' && memmem(name->text, name->length, "cluster", strlen("cluster")))
        return FY_PTX_REFUSE(parser, name->line, "clusters (%.*s)", FY_PTX_SHOWN(*name));
    if (fy_ptx_is_refused_special(name->text, name->length))
        return FY_PTX_REFUSE(parser, name->line, "the special register %.*s", FY_PTX_SHOWN(*name));
    const char *dot = memchr(name->text, '.', name->length);
    fy_ptx_token stem = *name;
    stem.length = dot ? (uint32_t)(dot - name->text) : 0;
    if (stem.length && is_register(fy_ptx_look_up(parser, &stem)))
        return FY_PTX_REFUSE(parser, name->line, "selectors of a register's parts (%.*s)",
                             FY_PTX_SHOWN(*name));
    return FY_PTX_MALFORMED(parser, name->line, "'%.*s' is not declared", FY_PTX_SHOWN(*name));
}

/* A register that can hold the type. An untyped use takes any. */
static ferry_status take_register(fy_ptx_parser *parser, fy_ptx_binding *binding,
                                  const fy_ptx_type *type, fy_ptx_operand *out)
{
    if (!is_register(binding))
        return refuse_name(parser, "a register");
    fy_ptx_token name = fy_ptx_take(&parser->lexer);
    if (type->kind == FY_PTX_PREDICATE && binding->bits != 1)
        return FY_PTX_MALFORMED(parser, name.line, "'%.*s' is not a predicate", FY_PTX_SHOWN(name));
    if (binding->bits < fy_ptx_width(type))
        return FY_PTX_MALFORMED(parser, name.line, "the register '%.*s' cannot hold %u bits",
                                FY_PTX_SHOWN(name), fy_ptx_width(type));
    *out = (fy_ptx_operand){.kind = FY_PTX_REGISTER};
    return fy_ptx_use_register(parser, binding, &name, &out->index);
}

/* A variable's address, with the "+ 12" that may follow. */
static ferry_status take_variable(fy_ptx_parser *parser, const fy_ptx_binding *binding,
                                  fy_ptx_operand *out)
{
    *out = fy_ptx_use_variable(parser, binding, fy_ptx_take(&parser->lexer).line, false);
    return fy_ptx_parse_offset(parser, &out->value);
}

static ferry_status parse_destination(fy_ptx_parser *parser, const fy_ptx_type *type)
{
    fy_ptx_operand operand = {0};
    if (!fy_ptx_accept(parser, "_"))
        FERRY_TRY(take_register(parser, next_binding(parser), type, &operand));
    operand.written = true;
    return append(parser, operand);
}

static ferry_status parse_source(fy_ptx_parser *parser, const fy_ptx_type *type)
{
    bool negated = type->kind == FY_PTX_PREDICATE && fy_ptx_accept(parser, "!");
    const fy_ptx_token *token = &parser->lexer.token;
    fy_ptx_binding *binding = next_binding(parser);
    fy_ptx_operand operand = {.kind = FY_PTX_IMMEDIATE};
    if (token->kind != FY_PTX_WORD || fy_ptx_at(parser, "WARP_SZ")) {
        if (token->kind == FY_PTX_END || fy_ptx_at(parser, ";") || fy_ptx_at(parser, ","))
            return FY_PTX_UNEXPECTED(parser, "an operand");
        FERRY_TRY(fy_ptx_parse_constant(parser, type, &operand.value));
        operand.value ^= negated;
    } else if (is_variable(binding) && type->kind != FY_PTX_PREDICATE) {
        FERRY_TRY(take_variable(parser, binding, &operand));
    } else if (!binding && !negated && fy_ptx_find_special(token->text, token->length, &operand)) {
        fy_ptx_take(&parser->lexer);
    } else {
        FERRY_TRY(take_register(parser, binding, type, &operand));
        operand.kind = negated ? FY_PTX_NEGATED : FY_PTX_REGISTER;
        operand.value = negated;
    }
    return append(parser, operand);
}

static ferry_status parse_scalar(fy_ptx_parser *parser, const fy_ptx_type *type, bool written)
{
    return written ? parse_destination(parser, type) : parse_source(parser, type);
}

static ferry_status parse_vector(fy_ptx_parser *parser, const fy_ptx_type *type, unsigned count,
                                 bool written)
{
    if (count == 1 && !fy_ptx_at(parser, "{"))
        return parse_scalar(parser, type, written);
    for (unsigned i = 0; i < count; i++) {
        FERRY_TRY(fy_ptx_expect(parser, i ? "," : "{"));
        FERRY_TRY(parse_scalar(parser, type, written));
    }
    return fy_ptx_expect(parser, "}");
}

/* The operand of a mov that packs or unpacks. */
static ferry_status parse_parts(fy_ptx_parser *parser, const fy_ptx_type *type, bool written)
{
    if (!fy_ptx_at(parser, "{"))
        return parse_scalar(parser, type, written);
    unsigned count = 1;
    for (fy_ptx_lexer ahead = parser->lexer; ahead.token.length && ahead.token.text[0] != '}';)
        count += fy_ptx_take(&ahead).text[0] == ',';
    if ((count != 1 && count != 2 && count != 4) || type->bits / count < 8)
        return FY_PTX_MALFORMED(parser, fy_ptx_line(parser), "%u bits do not split into %u parts",
                                type->bits, count);
    fy_ptx_type part = plain_bits(type->bits / count);
    size_t first = parser->function->operands.count;
    FERRY_TRY(parse_vector(parser, &part, count, written));
    parser->function->operands.items[first].parts = (uint8_t)count;
    return FERRY_OK;
}

static ferry_status parse_variable_address(fy_ptx_parser *parser, const fy_ptx_binding *binding,
                                           fy_ptx_space space, fy_ptx_operand *out)
{
    bool same_memory = fy_ptx_window(space) == fy_ptx_window(binding->space);
    if (binding->space == FY_PTX_CODE || (space != FY_PTX_GENERIC && !same_memory))
        return FY_PTX_MALFORMED(parser, fy_ptx_line(parser), "'%.*s' is in another state space",
                                FY_PTX_SHOWN(binding->name));
    FERRY_TRY(take_variable(parser, binding, out));
    if (space == FY_PTX_GENERIC)
        out->value += fy_ptx_window(binding->space);
    return FERRY_OK;
}

static ferry_status parse_address(fy_ptx_parser *parser, fy_ptx_space space)
{
    FERRY_TRY(fy_ptx_expect(parser, "["));
    fy_ptx_binding *binding = next_binding(parser);
    fy_ptx_operand operand = {.kind = FY_PTX_IMMEDIATE};
    fy_ptx_type word = plain_bits(32);
    if (is_variable(binding)) {
        FERRY_TRY(parse_variable_address(parser, binding, space, &operand));
    } else if (parser->lexer.token.kind == FY_PTX_WORD) {
        FERRY_TRY(take_register(parser, binding, &word, &operand));
        operand.narrow = binding->bits == 32;
        FERRY_TRY(fy_ptx_parse_offset(parser, &operand.value));
    } else {
        FERRY_TRY(fy_ptx_parse_constant(parser, &word, &operand.value));
    }
    FERRY_TRY(append(parser, operand));
    FERRY_TRY(fy_ptx_expect(parser, "]"));
    fy_ptx_accept(parser, ".unified"); /* as all memory is here */
    return FERRY_OK;
}

ferry_status fy_ptx_parse_jump(fy_ptx_parser *parser)
{
    fy_ptx_jump jump = {.operand = (uint32_t)parser->function->operands.count};
    FERRY_TRY(fy_ptx_expect_name(parser, &jump.label));
    FERRY_TRY(append(parser, (fy_ptx_operand){.kind = FY_PTX_LABEL}));
    return FY_PTX_APPEND(parser->jumps, jump);
}

static ferry_status parse_targets(fy_ptx_parser *parser)
{
    const fy_ptx_binding *list = next_binding(parser);
    if (!list || list->kind != FY_PTX_NAMES_TARGETS)
        return refuse_name(parser, "a list of branch targets");
    fy_ptx_take(&parser->lexer);
    return append(parser, (fy_ptx_operand){
                              .kind = FY_PTX_IMMEDIATE, .index = list->size, .value = list->value});
}

/* From after the opening parenthesis. A .param variable stands for its bytes. */
static ferry_status parse_arguments(fy_ptx_parser *parser, bool written)
{
    static const fy_ptx_type untyped = {.kind = FY_PTX_UNTYPED};
    if (fy_ptx_accept(parser, ")"))
        return FERRY_OK;
    do {
        const fy_ptx_binding *binding = next_binding(parser);
        if (!is_variable(binding))
            FERRY_TRY(parse_scalar(parser, &untyped, written));
        else if (binding->space != FY_PTX_PARAM || binding->address.kind != FY_PTX_IN_FRAME)
            return FY_PTX_UNEXPECTED(parser,
                                     "a register, a constant or a .param variable of the caller");
        else
            FERRY_TRY(append(parser, fy_ptx_use_variable(parser, binding,
                                                         fy_ptx_take(&parser->lexer).line, false)));
    } while (fy_ptx_accept(parser, ","));
    return fy_ptx_expect(parser, ")");
}

static ferry_status parse_callee(fy_ptx_parser *parser, fy_ptx_operand *out)
{
    fy_ptx_binding *binding = next_binding(parser);
    fy_ptx_type pointer = plain_bits(64);
    if (is_register(binding))
        return take_register(parser, binding, &pointer, out);
    if (!is_variable(binding) || binding->space != FY_PTX_CODE)
        return refuse_name(parser, "a function");
    *out = fy_ptx_use_variable(parser, binding, fy_ptx_take(&parser->lexer).line, true);
    return FERRY_OK;
}

/* call (results), callee, (arguments), prototype */
static ferry_status parse_call(fy_ptx_parser *parser)
{
    size_t first = parser->function->operands.count;
    fy_ptx_operand callee = {0};
    FERRY_TRY(append(parser, callee));
    if (fy_ptx_accept(parser, "(")) {
        FERRY_TRY(parse_arguments(parser, true));
        FERRY_TRY(fy_ptx_expect(parser, ","));
    }
    size_t results = parser->function->operands.count - first - 1;
    if (results > UINT8_MAX)
        return FY_PTX_REFUSE(parser, fy_ptx_line(parser), "calls with over %d results", UINT8_MAX);
    FERRY_TRY(parse_callee(parser, &callee));
    callee.parts = (uint8_t)results;
    parser->function->operands.items[first] = callee;

    bool more = fy_ptx_accept(parser, ",");
    if (more && fy_ptx_accept(parser, "(")) {
        FERRY_TRY(parse_arguments(parser, false));
        more = fy_ptx_accept(parser, ",");
    }
    if (more && !next_binding(parser))
        return refuse_name(parser, "a prototype");
    if (more)
        fy_ptx_take(&parser->lexer);
    return FERRY_OK;
}

static fy_ptx_type type_of(char letter, const fy_ptx_form *form)
{
    switch (letter) {
    case 'b':
        return form->second_type;
    case 'w':
    case 'c':
        return plain_bits(form->type.bits * 2U);
    case 'r':
    case 'u':
    case 'z':
        return plain_bits(32);
    case 'h':
        return plain_bits(64);
    case 'p':
    case 'q':
        return predicate;
    default:
        return form->type;
    }
}

static bool is_at_predicate(const fy_ptx_parser *parser)
{
    const fy_ptx_binding *binding = next_binding(parser);
    return fy_ptx_at(parser, "!") || (is_register(binding) && binding->bits == 1);
}

static ferry_status parse_operand(fy_ptx_parser *parser, char letter, const fy_ptx_form *form)
{
    fy_ptx_type type = type_of(letter, form);
    switch (letter) {
    case 'm':
        return parse_address(parser, form->space);
    case 'M':
        return parse_address(parser, FY_PTX_GLOBAL);
    case 'l':
        return fy_ptx_parse_jump(parser);
    case 't':
        return parse_targets(parser);
    case 'z':
        return parse_source(parser, is_at_predicate(parser) ? &predicate : &type);
    case '*':
        return parse_call(parser);
    case 'D':
    case 'A':
        return parse_vector(parser, &type, form->vector, letter == 'D');
    case 'V':
    case 'W':
        return parse_parts(parser, &type, letter == 'V');
    default:
        return parse_scalar(parser, &type, strchr("dwrq", letter) != NULL);
    }
}

/* An optional operand that others must follow, as the count in "bar.red d, a, count, p", is there
 * if a comma comes after it. */
static bool is_present(const fy_ptx_parser *parser, const char *letters)
{
    if (!fy_ptx_at(parser, ","))
        return false;
    if (!letters[1])
        return true;
    fy_ptx_lexer ahead = parser->lexer;
    fy_ptx_take(&ahead);
    while (ahead.token.length && ahead.token.text[0] != ',' && ahead.token.text[0] != ';')
        fy_ptx_take(&ahead);
    return fy_ptx_token_is(&ahead.token, ",");
}

ferry_status fy_ptx_parse_operands(fy_ptx_parser *parser, const fy_ptx_form *form)
{
    const fy_ptx_operand absent = {0};
    for (const char *letter = form->row->operands; *letter; letter++) {
        if (*letter == '|') {
            FERRY_TRY(fy_ptx_accept(parser, "|") ? parse_destination(parser, &predicate)
                                                 : append(parser, absent));
        } else if (*letter == 'k' || *letter == 'K') {
            FERRY_TRY(append(parser, (fy_ptx_operand){.kind = FY_PTX_REGISTER,
                                                      .written = *letter == 'k',
                                                      .index = FY_PTX_CARRY}));
        } else if (*letter == '?' && !is_present(parser, ++letter)) {
            FERRY_TRY(append(parser, absent));
        } else {
            if (letter != form->row->operands)
                FERRY_TRY(fy_ptx_expect(parser, ","));
            FERRY_TRY(parse_operand(parser, *letter, form));
        }
    }
    const bool is_extreme =
        strcmp(form->row->name, "min") == 0 || strcmp(form->row->name, "max") == 0;
    if (is_extreme && form->type.fraction_bits == 23 && fy_ptx_at(parser, ","))
        return FY_PTX_REFUSE(parser, fy_ptx_line(parser), "three-input instructions ('%.100s')",
                             form->mnemonic);
    return FERRY_OK;
}

ferry_status fy_ptx_parse_guard(fy_ptx_parser *parser, fy_ptx_instruction *instruction)
{
    fy_ptx_operand operand;
    instruction->guard_negated = fy_ptx_accept(parser, "!");
    FERRY_TRY(take_register(parser, next_binding(parser), &predicate, &operand));
    instruction->guard = operand.index;
    return FERRY_OK;
}
