/* Where each kind of new memory comes from. */
#ifndef FY_ALLOCATE_H
#define FY_ALLOCATE_H

#include "driver/memory/memory.h"

/* Any kind but PAGEABLE, with flags that suit it. With `work`, device memory is in that queue's
 * order. No lock may be held. */
FERRY_CHECKED ferry_status fy_memory_allocate(ferry_context *context, ferry_memory_kind kind,
                                              unsigned flags, size_t size, const fy_work *work,
                                              ferry_memory **out);

#endif
