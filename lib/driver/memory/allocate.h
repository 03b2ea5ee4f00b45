/* Where each kind of new memory comes from. */
#ifndef FY_ALLOCATE_H
#define FY_ALLOCATE_H

#include "driver/memory/memory.h"

/* Any kind but PAGEABLE, with flags that suit it. With `work`, device memory is in that queue's
 * order. No lock may be held. */
FERRY_CHECKED ferry_status fy_memory_allocate(ferry_context *context, ferry_memory_kind kind,
                                              unsigned flags, size_t size, const fy_work *work,
                                              ferry_memory **out);

/* Device memory that the caller is about to write on the work's queue. A loop that makes and
 * releases small results gets the same blocks again, and puts no markers between its kernels. */
FERRY_CHECKED ferry_status fy_memory_allocate_result(const fy_work *work, size_t size,
                                                     ferry_memory **out);

#endif
