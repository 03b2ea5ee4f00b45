/* The two functions that Numba's grid sync imports from libcudadevrt. */
#ifndef FY_NUMBA_GRID_SYNC_H
#define FY_NUMBA_GRID_SYNC_H

#include "compat/numba/span.h"

/* PTX that defines them, for kernels launched cooperatively. */
extern const char fy_grid_sync_ptx[];

/* True if the PTX declares one of them, and leaves it to another module. */
bool fy_imports_grid_sync(fy_span ptx);

#endif
