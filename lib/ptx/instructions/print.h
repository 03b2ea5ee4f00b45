/* A kernel's printf. Each of these ends the launch if it fails. */
#ifndef FY_PTX_PRINT_H
#define FY_PTX_PRINT_H

#include <string.h>

#include "ptx/run/machine.h"

/* A copy of at most `limit` bytes of the string at a generic address, which the caller frees. */
char *fy_ptx_read_string(fy_ptx_warp *warp, unsigned lane, uint64_t address, size_t limit);

/* Writes one lane's text to stdout in one piece. `count` is the number of values that it used. */
bool fy_ptx_print(fy_ptx_warp *warp, unsigned lane, uint64_t format, uint64_t values, int *count);

#endif
