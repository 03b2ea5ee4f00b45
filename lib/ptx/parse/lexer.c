#include "ptx/parse/lexer.h"

static bool is_letter(char c)
{
    return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || c == '$';
}

static bool continues_name(char c)
{
    return is_letter(c) || fy_ptx_is_digit(c);
}

static char peek(const fy_ptx_lexer *lexer, const char *at, size_t ahead)
{
    if ((size_t)(lexer->end - at) <= ahead)
        return '\0';
    return at[ahead];
}

/* Stops at a comment that does not end. */
static const char *skip_blanks(fy_ptx_lexer *lexer, const char *at)
{
    for (;;) {
        char c = peek(lexer, at, 0);
        size_t left = (size_t)(lexer->end - at);
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            lexer->token.line += *at++ == '\n';
        } else if (c == '/' && peek(lexer, at, 1) == '/') {
            const char *newline = memchr(at, '\n', left);
            at = newline ? newline : lexer->end;
        } else if (c == '/' && peek(lexer, at, 1) == '*') {
            const char *close = memmem(at + 2, left - 2, "*/", 2);
            if (!close)
                return at;
            while (at < close + 2)
                lexer->token.line += *at++ == '\n';
        } else {
            return at;
        }
    }
}

static size_t name_length(const fy_ptx_lexer *lexer, const char *at, bool with_dots)
{
    for (size_t length = 1;; length++) {
        char c = peek(lexer, at, length);
        if (c == ':' && peek(lexer, at, length + 1) == ':')
            length++;
        else if (!continues_name(c) && !(with_dots && c == '.'))
            return length;
    }
}

static size_t number_length(const fy_ptx_lexer *lexer, const char *at)
{
    char base = (char)(peek(lexer, at, 1) | ' ');
    bool decimal = base != 'x' && base != 'f' && base != 'd';
    for (size_t length = 1;; length++) {
        char c = peek(lexer, at, length);
        bool exponent_sign = decimal && (c == '+' || c == '-') && (at[length - 1] | ' ') == 'e';
        if (!continues_name(c) && c != '.' && !exponent_sign)
            return length;
    }
}

/* 0 if the string does not end on its line. */
static size_t string_length(const fy_ptx_lexer *lexer, const char *at)
{
    bool escaped = false;
    for (size_t length = 1;; length++) {
        char c = peek(lexer, at, length);
        if (c == '\0' || c == '\n')
            return 0;
        if (c == '"' && !escaped)
            return length + 1;
        escaped = c == '\\' && !escaped;
    }
}

static size_t mark_length(char first, char second)
{
    bool doubled = first == second && strchr("<>&|=", first);
    return doubled || (second == '=' && strchr("<>!", first)) ? 2 : 1;
}

static fy_ptx_token_kind scan(const fy_ptx_lexer *lexer, const char *at, size_t *length)
{
    char first = peek(lexer, at, 0);
    char second = peek(lexer, at, 1);
    if (at == lexer->end)
        return FY_PTX_END;
    if (is_letter(first) || (first == '%' && continues_name(second))) {
        *length = name_length(lexer, at, true);
        return FY_PTX_WORD;
    }
    if (first == '.' && is_letter(second)) {
        *length = name_length(lexer, at, false);
        return FY_PTX_DIRECTIVE;
    }
    if (fy_ptx_is_digit(first) || (first == '.' && fy_ptx_is_digit(second))) {
        *length = number_length(lexer, at);
        return FY_PTX_NUMBER;
    }
    if (first == '"' || (first == '/' && second == '*')) {
        *length = first == '"' ? string_length(lexer, at) : 0;
        return *length ? FY_PTX_STRING : FY_PTX_UNCLOSED;
    }
    *length = mark_length(first, second);
    return FY_PTX_MARK;
}

fy_ptx_token fy_ptx_take(fy_ptx_lexer *lexer)
{
    fy_ptx_token taken = lexer->token;
    size_t length = 0;
    lexer->token.text = skip_blanks(lexer, taken.text + taken.length);
    lexer->token.kind = scan(lexer, lexer->token.text, &length);
    lexer->token.length = (uint32_t)length;
    return taken;
}

fy_ptx_lexer fy_ptx_lex(const char *text, size_t size)
{
    fy_ptx_lexer lexer = {{.text = text, .line = 1}, text + size};
    fy_ptx_take(&lexer);
    return lexer;
}
