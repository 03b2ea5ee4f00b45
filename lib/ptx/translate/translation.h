/* A kernel and the functions that it calls, as C. The text holds only numbers and ferry's own
 * words: no name from the PTX, and no address, so it is the same in every process. */
#ifndef FY_PTX_TRANSLATION_H
#define FY_PTX_TRANSLATION_H

#include "base/text.h"
#include "ptx/translate/plan.h"

/* A C compiler takes one to three milliseconds for each instruction. */
enum {
    FY_PTX_MAX_TRANSLATED = 30000
};

/* The array of fy_ptx_compiled_function pointers, one for each plan, that the text defines. */
#define FY_PTX_EXPORTED_NAME "ferry_functions"

typedef struct fy_ptx_translation {
    fy_text text;
    fy_ptx_plan *plans; /* as the entry point's `functions` */
    size_t plan_count;
    FY_PTX_LIST(fy_ptx_site) sites;
    FY_PTX_LIST(uint64_t) globals; /* see fy_ptx_context */
} fy_ptx_translation;

/* The `row_width` for blocks of this size, or 0 if their rows are ragged. */
unsigned fy_ptx_row_width(const unsigned block[3]);

/*
 * Fills a zeroed `out`, which the caller frees even after a failure. `doubts` covers the registers
 * of all the kernel's functions, one after another. NotImplementedError, with the reason, for a
 * kernel that is better left to the interpreter.
 */
FERRY_CHECKED ferry_status fy_ptx_translate(const fy_ptx_entry_point *entry, unsigned row_width,
                                            fy_ptx_doubts doubts, fy_ptx_translation *out);

void fy_ptx_translation_free(fy_ptx_translation *self);

#endif
