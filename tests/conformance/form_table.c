/* Reads a table of forms, multiplying out the choices of each line. */
#include "tests/conformance/files.h"
#include "tests/conformance/forms.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *start;
    int length;
} span;

/* The choice that each capital letter stands for. */
typedef struct {
    span letters['Z' - 'A' + 1];
} bindings;

static char *substituted(const char *line, const bindings *bound)
{
    char *text = NULL;
    size_t size;
    FILE *out = needed(open_memstream(&text, &size));
    for (const char *at = line; *at; at++) {
        if (*at == '$' && isupper((unsigned char)at[1])) {
            span choice = bound->letters[*++at - 'A'];
            fprintf(out, "%.*s", choice.length, choice.start ? choice.start : "");
        } else if (*at != '\\') {
            fputc(*at, out);
        }
    }
    fclose(out);
    return needed(text);
}

static int parse_types(char *words, const operand_type **types, int limit)
{
    int count = 0;
    for (char *rest, *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (count == limit)
            give_up("a form has too many operands at \"%s\"", word);
        types[count++] = operand_type_named(word);
    }
    return count;
}

static tolerance parse_bounds(char *words)
{
    tolerance bounds = {0};
    for (char *rest, *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (strcmp(word, "any_nan") == 0)
            bounds.any_nan = true;
        else if (strcmp(word, "ulp") == 0)
            bounds.ulp = (unsigned)strtod(rest, &rest);
        else if (strcmp(word, "relative") == 0)
            bounds.relative = exp2(strtod(rest, &rest));
        else if (strcmp(word, "absolute") == 0)
            bounds.absolute = exp2(strtod(rest, &rest));
        else
            give_up("no bound is named \"%s\"", word);
    }
    return bounds;
}

/* Ends `text` at the separator and gives what follows it, or NULL. */
static char *cut_at(char *text, const char *separator)
{
    char *found = strstr(text, separator);
    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(separator);
}

static form parse_form(char *text)
{
    form parsed = {.text = text};
    char *bounds = cut_at(text, " ~ ");
    if (bounds)
        parsed.bounds = parse_bounds(bounds);
    char *results = needed(strdup(text));
    char *body = cut_at(results, " : "), *inputs = cut_at(results, " <- ");
    if (!body || !inputs)
        give_up("\"%s\" is not \"results <- inputs : body\"", text);
    parsed.body = text + (body - results);
    parsed.result_count = parse_types(results, parsed.results, MAX_RESULTS);
    parsed.input_count = parse_types(inputs, parsed.inputs, MAX_INPUTS);
    free(results);
    return parsed;
}

static const char *first_choice(const char *line)
{
    const char *open = strchr(line, '{');
    while (open && open > line && open[-1] == '\\')
        open = strchr(open + 1, '{');
    return open;
}

static void expand(form_table *table, const char *line, bindings *bound)
{
    const char *open = first_choice(line);
    if (!open) {
        table->forms = needed(realloc(table->forms, (table->count + 1) * sizeof *table->forms));
        table->forms[table->count++] = parse_form(substituted(line, bound));
        return;
    }
    const char *close = strchr(open, '}');
    if (!close)
        give_up("\"%s\" lacks a closing brace", line);
    const bool named = isupper((unsigned char)open[1]) && open[2] == '=';
    for (const char *at = open + (named ? 3 : 1); at <= close;) {
        span choice = {at, (int)strcspn(at, ",}")};
        if (named)
            bound->letters[open[1] - 'A'] = choice;
        char *chosen = formatted("%.*s%.*s%s", (int)(open - line), line, choice.length,
                                 choice.start, close + 1);
        expand(table, chosen, bound);
        free(chosen);
        at += choice.length + 1;
    }
}

form_table form_table_read(const char *folder, const char *name)
{
    form_table table = {0};
    char *path = formatted("%s/forms/%s.txt", folder, name);
    char *text = read_whole_file(path, NULL);
    for (char *rest, *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (*line != '#')
            expand(&table, line, &(bindings){0});
    free(text);
    free(path);
    return table;
}

void form_table_free(form_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        free(table->forms[i].text);
        free(table->forms[i].outcome);
    }
    free(table->forms);
}
