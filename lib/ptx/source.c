#include "ptx/source.h"

#include <string.h>

/* Reads the "5shift" of an Itanium name, which C++ and both Numba compilers write. */
static bool take_identifier(const char **rest, const char **start)
{
    if (**rest < '1' || **rest > '9')
        return false;
    char *text = NULL;
    size_t length = strtoul(*rest, &text, 10);
    if (strnlen(text, length) < length)
        return false;
    *start = text;
    *rest = text + length;
    return true;
}

/* Numba spells each byte outside ASCII as "_c3". Gives the end of one such character, or `at`. */
static const char *add_escaped_character(fy_text *text, const char *at, const char *end)
{
    char bytes[4];
    const char *next = at;
    for (size_t count = 0; count < sizeof bytes && end - next >= 3 && *next == '_';) {
        char *stop = NULL;
        char digits[] = {next[1], next[2], 0};
        long byte = strtol(digits, &stop, 16);
        if (*stop || byte < 0x80)
            break;
        bytes[count++] = (char)byte;
        next += 3;
        if (fy_utf8_is_valid(bytes, count)) {
            fy_text_append(text, bytes, count);
            return next;
        }
    }
    return at;
}

void fy_ptx_add_plain_name(fy_text *text, const char *name)
{
    bool mangled = strncmp(name, "_Z", 2) == 0;
    bool nested = mangled && name[2] == 'N';
    const char *end = mangled ? name + 2 + nested : name;
    const char *at = NULL;
    if (!mangled || !take_identifier(&end, &at)) {
        fy_text_add(text, name);
        return;
    }
    while (nested && take_identifier(&end, &at))
        continue;
    while (at < end) {
        const char *next = add_escaped_character(text, at, end);
        if (next == at)
            fy_text_append(text, next++, 1);
        at = next;
    }
}

static const char *file_name(const fy_ptx_unit *unit, uint32_t number)
{
    for (size_t i = 0; i < unit->files.count; i++)
        if (unit->files.items[i].number == number)
            return unit->files.items[i].name;
    return NULL;
}

/* NULL for a kernel, which messages name anyway. */
static const char *function_name(const fy_ptx_program *program, const fy_ptx_function *function)
{
    for (size_t i = 0; i < program->symbols.count && !function->is_kernel; i++)
        if (program->symbols.items[i].function == function)
            return program->symbols.items[i].name;
    return NULL;
}

static void add_position(fy_text *text, const fy_ptx_unit *unit, fy_ptx_position position,
                         const char *function)
{
    const char *file = file_name(unit, position.file);
    if (!file || position.line == 0)
        return;
    fy_text_add(text, text->length ? ", from " : "");
    if (function) {
        fy_ptx_add_plain_name(text, function);
        fy_text_add(text, " at ");
    }
    fy_text_format(text, "%s:%u", file, position.line);
}

void fy_ptx_add_source(fy_text *text, const fy_ptx_program *program,
                       const fy_ptx_function *function, const fy_ptx_instruction *instruction)
{
    if (instruction->location == 0)
        return;
    const fy_ptx_unit *unit = function->unit;
    fy_ptx_position position = unit->locations.items[instruction->location - 1].position;
    /* The latest .loc of a call's position says whether the caller was inlined too. */
    for (uint32_t i = instruction->location; i-- > 0 && text->length + 1 < text->capacity;) {
        const fy_ptx_location *location = &unit->locations.items[i];
        if (memcmp(&location->position, &position, sizeof position) != 0)
            continue;
        if (location->inlined_at.file == 0)
            break;
        add_position(text, unit, position,
                     location->function ? unit->strings.items[location->function - 1] : NULL);
        position = location->inlined_at;
    }
    add_position(text, unit, position, function_name(program, function));
}
