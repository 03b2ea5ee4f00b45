/* What the parts of the parser share. It reads a text once, and decodes as it goes. */
#ifndef FY_PTX_PARSER_H
#define FY_PTX_PARSER_H

#include "base/arithmetic.h"
#include "base/error.h"
#include "ptx/parse/lexer.h"
#include "ptx/program.h"

/* Of scopes, of parentheses, and of an array's dimensions. */
enum {
    FY_PTX_MAX_NESTING = 64
};

typedef enum fy_ptx_binding_kind {
    FY_PTX_NAMES_REGISTER, /* `value` is its number, or 0 before its first use */
    FY_PTX_NAMES_RANGE,    /* %r<size>; `value` is the tag of its registers in `names` */
    FY_PTX_NAMES_VARIABLE, /* or function; `address` is where */
    FY_PTX_NAMES_LABEL,    /* `value` is its instruction */
    FY_PTX_NAMES_TARGETS,  /* `size` labels, from operand `value` */
    FY_PTX_NAMES_CALLEES   /* a prototype or list for indirect calls */
} fy_ptx_binding_kind;

typedef struct fy_ptx_binding {
    fy_ptx_binding_kind kind;
    fy_ptx_token name;
    uint32_t value;
    uint32_t size;
    unsigned bits; /* of a register; 1 for a predicate */
    fy_ptx_space space;
    fy_ptx_operand address;
    uint32_t shadowed; /* 1 + the index of the binding that this one hides, or 0 */
} fy_ptx_binding;

/* An operand that names a label which may come later. */
typedef struct fy_ptx_jump {
    fy_ptx_token label;
    uint32_t operand;
} fy_ptx_jump;

typedef struct fy_ptx_scope {
    size_t first_binding;
    size_t first_jump;
    uint32_t local_end;
} fy_ptx_scope;

typedef struct fy_ptx_parser {
    fy_ptx_lexer lexer;
    fy_ptx_program *program;
    fy_ptx_unit *unit;
    fy_ptx_function *function; /* owned until it is complete */
    fy_ptx_table names;        /* to 1 + an index in `bindings` */
    FY_PTX_LIST(fy_ptx_binding) bindings;
    FY_PTX_LIST(fy_ptx_jump) jumps;
    fy_ptx_scope scopes[FY_PTX_MAX_NESTING];
    unsigned depth; /* 0 outside functions */
    uint32_t range_count;
    uint32_t location;          /* for the next instruction */
    uint32_t used_bytes;        /* of the next load, if a pragma has said so; or 0 */
    fy_ptx_table string_labels; /* to 1 + an index in the unit's `strings` */
} fy_ptx_parser;

typedef enum fy_ptx_linkage {
    FY_PTX_INTERNAL,
    FY_PTX_VISIBLE,
    FY_PTX_EXTERN,
    FY_PTX_WEAK,
    FY_PTX_COMMON
} fy_ptx_linkage;

/* Tokens and errors (tokens.c). */

void fy_ptx_report(const fy_ptx_parser *parser, uint32_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
void fy_ptx_report_unexpected(const fy_ptx_parser *parser, const char *wanted)
    __attribute__((cold));

#define FY_PTX_MALFORMED(parser, line, ...) \
    (fy_ptx_report(parser, line, __VA_ARGS__), FERRY_LINKER_ERROR)
#define FY_PTX_REFUSE(parser, line, format, ...)                                            \
    (fy_ptx_report(parser, line, "the CPU back end does not support " format, __VA_ARGS__), \
     FERRY_NOT_IMPLEMENTED_ERROR)
#define FY_PTX_UNEXPECTED(parser, wanted) \
    (fy_ptx_report_unexpected(parser, wanted), FERRY_LINKER_ERROR)

/* The arguments of a %.*s that shows a token. */
#define FY_PTX_SHOWN(token) (int)FY_MIN((token).length, 400U), (token).text

static inline uint32_t fy_ptx_line(const fy_ptx_parser *parser)
{
    return parser->lexer.token.line;
}

static inline bool fy_ptx_at(const fy_ptx_parser *parser, const char *text)
{
    return fy_ptx_token_is(&parser->lexer.token, text);
}

/* Takes the next token if it is `text`. */
static inline bool fy_ptx_accept(fy_ptx_parser *parser, const char *text)
{
    bool found = fy_ptx_at(parser, text);
    if (found)
        fy_ptx_take(&parser->lexer);
    return found;
}

FERRY_CHECKED ferry_status fy_ptx_expect(fy_ptx_parser *parser, const char *text);
FERRY_CHECKED ferry_status fy_ptx_expect_name(fy_ptx_parser *parser, fy_ptx_token *out);

/* Moves past the rest of a directive that has no effect here, and past its semicolon. */
FERRY_CHECKED ferry_status fy_ptx_skip_statement(fy_ptx_parser *parser);

/* Constants (constants.c). */

/* A constant expression, as the bits of a value of `type`. */
FERRY_CHECKED ferry_status fy_ptx_parse_constant(fy_ptx_parser *parser, const fy_ptx_type *type,
                                                 uint64_t *out);

/* One integer literal, of at most `limit`. */
FERRY_CHECKED ferry_status fy_ptx_parse_count(fy_ptx_parser *parser, uint64_t limit, uint64_t *out);

/* Adds the "+ 8" or "- 8" that may follow a name. */
FERRY_CHECKED ferry_status fy_ptx_parse_offset(fy_ptx_parser *parser, uint64_t *value);

/* Names (scopes.c). */

FERRY_CHECKED ferry_status fy_ptx_open_scope(fy_ptx_parser *parser);
FERRY_CHECKED ferry_status fy_ptx_close_scope(fy_ptx_parser *parser);
FERRY_CHECKED ferry_status fy_ptx_bind(fy_ptx_parser *parser, fy_ptx_binding binding);

/* The innermost meaning of a name, or NULL. It lasts until the next fy_ptx_bind(). */
fy_ptx_binding *fy_ptx_look_up(const fy_ptx_parser *parser, const fy_ptx_token *name);

/* The number of the register that `name` and its binding stand for. */
FERRY_CHECKED ferry_status fy_ptx_use_register(fy_ptx_parser *parser, fy_ptx_binding *binding,
                                               const fy_ptx_token *name, uint32_t *out);

/* The address of a variable or function, noting the use for the linker. */
fy_ptx_operand fy_ptx_use_variable(fy_ptx_parser *parser, const fy_ptx_binding *binding,
                                   uint32_t line, bool calls);

/* Binds the name to its symbol, which earlier declarations and other units may share. */
FERRY_CHECKED ferry_status fy_ptx_declare_symbol(fy_ptx_parser *parser, const fy_ptx_token *name,
                                                 fy_ptx_space space, fy_ptx_linkage linkage,
                                                 uint32_t *out);

/* Notes a definition of the symbol, and tells whether it `prevails` over any earlier one. */
FERRY_CHECKED ferry_status fy_ptx_define_symbol(fy_ptx_parser *parser, uint32_t index,
                                                fy_ptx_linkage linkage, uint32_t line,
                                                bool *prevails);

/* Declarations (variables.c, initializers.c). */

typedef struct fy_ptx_variable {
    fy_ptx_token name;
    const fy_ptx_type *type;
    fy_ptx_space space; /* generic for a register */
    uint32_t alignment;
    unsigned rank; /* a vector counts as the last dimension */
    uint64_t extents[FY_PTX_MAX_NESTING + 1];
    bool unsized; /* the first extent was left out */
    uint64_t size;
} fy_ptx_variable;

bool fy_ptx_at_variable(const fy_ptx_parser *parser);
FERRY_CHECKED ferry_status fy_ptx_parse_variables(fy_ptx_parser *parser, fy_ptx_linkage linkage);

/* Adds one result or parameter to the function's signature. */
FERRY_CHECKED ferry_status fy_ptx_parse_formal(fy_ptx_parser *parser);

/* What follows the "=". Fills in `symbol`'s initializers, and the size of an unsized array. */
FERRY_CHECKED ferry_status fy_ptx_parse_initializer(fy_ptx_parser *parser,
                                                    fy_ptx_variable *variable,
                                                    fy_ptx_symbol *symbol);

/* The source's files and lines (locations.c). Each starts after its directive. */

FERRY_CHECKED ferry_status fy_ptx_parse_file(fy_ptx_parser *parser);
FERRY_CHECKED ferry_status fy_ptx_parse_location(fy_ptx_parser *parser);
FERRY_CHECKED ferry_status fy_ptx_parse_section(fy_ptx_parser *parser);

/* Code (functions.c, operands.c, contract.c, order.c). */

FERRY_CHECKED ferry_status fy_ptx_parse_function(fy_ptx_parser *parser, fy_ptx_linkage linkage);

/* Fuses the multiplications and additions that the GPU's assembler would. */
FERRY_CHECKED ferry_status fy_ptx_contract(fy_ptx_program *program, fy_ptx_function *function);

FERRY_CHECKED ferry_status fy_ptx_rank_code(fy_ptx_function *function);

/* Each of these appends to the function's operands. */
FERRY_CHECKED ferry_status fy_ptx_parse_operands(fy_ptx_parser *parser, const fy_ptx_form *form);
FERRY_CHECKED ferry_status fy_ptx_parse_jump(fy_ptx_parser *parser);

FERRY_CHECKED ferry_status fy_ptx_parse_guard(fy_ptx_parser *parser,
                                              fy_ptx_instruction *instruction);

#endif
