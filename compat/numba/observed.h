/* Tells `ferry compare` what a kernel's parameters mean. These do nothing unless it is there. */
#ifndef FY_NUMBA_OBSERVED_H
#define FY_NUMBA_OBSERVED_H

#include "compat/numba/kernel.h"

/* From an export, which has the arguments' names and the fields of records. */
FERRY_CHECKED ferry_status fy_show_overload(const fy_overload *overload);

/* From the mangled name alone, which is all that a Python program gives the driver. */
FERRY_CHECKED ferry_status fy_show_entry(const char *entry, size_t parameter_count);

#endif
