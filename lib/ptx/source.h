/* Code in the words of its source: plain names, files and lines. These are for messages,
 * and slow. */
#ifndef FY_PTX_SOURCE_H
#define FY_PTX_SOURCE_H

#include "base/text.h"
#include "ptx/program.h"

/* Adds "shift" for "_ZN6script5shiftB2v1...". A name that is not mangled is added as it is. */
void fy_ptx_add_plain_name(fy_text *text, const char *name);

/*
 * Adds the line that an instruction of `function` was compiled from, and those that it was inlined
 * at: "leaf at a.py:5, from a.py:12". Text that is not empty gets ", from " first, so that the
 * calls on a stack can be added in turn. `text` is a fixed one. Adds nothing if the PTX has no
 * lines.
 */
void fy_ptx_add_source(fy_text *text, const fy_ptx_program *program,
                       const fy_ptx_function *function, const fy_ptx_instruction *instruction);

#endif
