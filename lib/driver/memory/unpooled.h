/* Managed and shareable memory, which is in no pool. Freeing it makes the driver wait for the whole
 * device, so a released block stays until that is idle, or too many have gathered. */
#ifndef FY_UNPOOLED_H
#define FY_UNPOOLED_H

#include "driver/memory/memory.h"

/* The kind is MANAGED or DEVICE. */
FERRY_CHECKED ferry_status fy_unpooled_allocate(ferry_context *context, ferry_memory_kind kind,
                                                unsigned flags, size_t size, ferry_memory **out);

#endif
