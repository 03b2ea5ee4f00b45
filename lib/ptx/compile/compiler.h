/* The system's C compiler: from a kernel's text to a loaded library, by way of the cache. */
#ifndef FY_PTX_COMPILER_H
#define FY_PTX_COMPILER_H

#include "ptx/compile/cache.h"

typedef struct fy_ptx_compiler {
    fy_ptx_path_name program; /* empty if there is none */
    fy_ptx_path_name cache;   /* empty if there is no home */
    fy_ptx_path_name temporary;
    fy_ptx_hash identity; /* of ferry, the compiler, and its options for this processor */
    char *variables[2];   /* of the program's environment, that the compiler needs; or NULL */
    char summary[8200];
} fy_ptx_compiler;

/* Looks at the environment when it is first called. It starts no process. */
const fy_ptx_compiler *fy_ptx_find_compiler(void);

/* The handle from dlopen() if the cache has this text's library, and otherwise NULL. */
void *fy_ptx_load_cached(const fy_ptx_compiler *self, const char *text);

/* Compiles the text, enters it in the cache and loads it. It waits for `seconds` at most. */
FERRY_CHECKED ferry_status fy_ptx_compile(const fy_ptx_compiler *self, const char *text,
                                          int seconds, void **out);

#endif
