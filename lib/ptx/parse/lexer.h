/* PTX text as tokens. A lexer is a plain value: a copy of it looks ahead. */
#ifndef FY_PTX_LEXER_H
#define FY_PTX_LEXER_H

#include <string.h>

#include <ferry/core.h>

typedef enum fy_ptx_token_kind {
    FY_PTX_END,
    FY_PTX_WORD,      /* a name or mnemonic, with the dots inside it */
    FY_PTX_DIRECTIVE, /* a dot and a name */
    FY_PTX_NUMBER,
    FY_PTX_STRING,
    FY_PTX_MARK,    /* punctuation, or any other byte */
    FY_PTX_UNCLOSED /* a string or comment that does not end */
} fy_ptx_token_kind;

typedef struct fy_ptx_token {
    const char *text;
    uint32_t length;
    uint32_t line;
    fy_ptx_token_kind kind;
} fy_ptx_token;

typedef struct fy_ptx_lexer {
    fy_ptx_token token; /* the next one to be taken */
    const char *end;
} fy_ptx_lexer;

fy_ptx_lexer fy_ptx_lex(const char *text, size_t size);

/* Returns the next token and moves past it. */
fy_ptx_token fy_ptx_take(fy_ptx_lexer *lexer);

static inline bool fy_ptx_token_is(const fy_ptx_token *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

static inline bool fy_ptx_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

#endif
