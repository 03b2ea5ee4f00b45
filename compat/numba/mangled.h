/* What the mangled name of an entry tells about its kernel. */
#ifndef FY_NUMBA_MANGLED_H
#define FY_NUMBA_MANGLED_H

#include "compat/numba/signature.h"

typedef struct fy_mangled {
    fy_span qualified; /* the module, the enclosing functions and the name, still mangled */
    fy_span plain;     /* the last of those; all of a name that is not mangled */
    fy_span arguments;
    bool by_numba; /* `arguments` are Numba's types, and not those of C++ */
} fy_mangled;

/* Any text has a result. */
fy_mangled fy_mangled_split(fy_span entry);

/* True if Numba spells the Python name `name` as `plain`. */
bool fy_mangled_is_called(const fy_mangled *self, const char *name);

/* Reads the arguments, some of which may be unreadable. On failure `out` must still be freed. */
FERRY_CHECKED ferry_status fy_mangled_signature(const fy_mangled *self, fy_signature *out);

/* The same for an entry that either compiler may have made, or neither. True if all its arguments
 * are known, and make that many parameters. It sets no message. */
bool fy_mangled_fits(const fy_mangled *self, size_t parameter_count, fy_signature *out);

#endif
