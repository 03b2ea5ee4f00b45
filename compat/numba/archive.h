/* The files that ferry-export writes. docs/export-format.md describes the format. */
#ifndef FY_NUMBA_ARCHIVE_H
#define FY_NUMBA_ARCHIVE_H

#include <ferry/core.h>

#include "compat/numba/span.h"

#define FY_ARCHIVE_MAGIC "ferry-kernels "

typedef enum fy_keyword {
    FY_KERNEL_LINE,        /* name, signature, entry */
    FY_ARGUMENT_LINE,      /* name */
    FY_COOPERATIVE_LINE,   /* no fields */
    FY_MAX_REGISTERS_LINE, /* number */
    FY_CARVEOUT_LINE,      /* percent */
    FY_RAISE_LINE,         /* code, class, message, function, file, line */
    FY_PTX_LINE,           /* text */
    FY_COMPILER_LINE,      /* name */
    FY_DEBUG_LINE,         /* no fields */
    FY_CAPTURED_LINE,      /* name, type */
    FY_UFUNC_LINE,         /* role, layout, the types of the inputs and of the results */
    FY_END_LINE
} fy_keyword;

/* The fields of each sort are in their order on the line. */
typedef struct fy_line {
    fy_span texts[4];
    int numbers[2];
} fy_line;

bool fy_is_archive(fy_span image);

/*
 * Undoes a checkout on Windows, which the lengths of texts would not survive. If the first line
 * ends in CR LF, `image` becomes a `copy` with plain line feeds, which the caller frees.
 */
FERRY_CHECKED ferry_status fy_archive_restore_line_ends(fy_span *image, char **copy);

/* Checks a whole file, and gives the lines of its kernels, which the calls below can then read. */
FERRY_CHECKED ferry_status fy_archive_open(fy_span image, fy_span *lines);

/* Removes the first kernel's lines; false if there are none. */
bool fy_archive_take_kernel(fy_span *lines, fy_span *kernel, fy_line *heading);

/* Removes lines up to and including the next with this keyword; false if there is none. */
bool fy_archive_take(fy_span *lines, fy_keyword keyword, fy_line *out);

#endif
