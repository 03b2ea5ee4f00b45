/* Shows each launch of the PTX machine to `ferry compare`, when the program runs under that. */
#ifndef FY_OBSERVER_H
#define FY_OBSERVER_H

#include "base/text.h"
#include "ptx/ptx.h"

/* While it is, a launch must be over before its call returns. That shows launches in the order of
 * the program, and keeps the program from queueing work faster than it is compared. */
bool fy_is_observed(void);

/* Fills fresh memory, which kernels see at `address`, so that it is known as never written. */
void fy_observer_mark_unwritten(void *bytes, uint64_t address, size_t size);

/* Keeps a copy of a description, as wire.h has them, for all later launches of that entry. */
FERRY_CHECKED ferry_status fy_observer_describe(const char *entry, const fy_text *description);

/* fy_ptx_run(), which if the program is observed stops before and after. `memory` is the kernel's.
 * An OSError if `ferry compare` has gone. */
FERRY_CHECKED ferry_status fy_observer_run(const fy_ptx_kernel *kernel, const fy_ptx_launch *launch,
                                           const fy_ptx_memory *memory);

#endif
