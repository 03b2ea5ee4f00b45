/* The calls into a user's memory manager. Those that return nothing are fine without one. */
#ifndef FY_MANAGER_H
#define FY_MANAGER_H

#include "driver/memory/memory.h"

/* What a context that opens now gets. */
ferry_memory_manager fy_manager_current(void);

FERRY_CHECKED ferry_status fy_manager_allocate(ferry_context *context, size_t size,
                                               ferry_memory **out);
FERRY_CHECKED ferry_status fy_manager_memory_info(ferry_context *context, size_t *free_bytes,
                                                  size_t *total_bytes);
void fy_manager_trim(ferry_context *context);
void fy_manager_reset(ferry_context *context);

#endif
