/* A user's memory manager, in place of the pool of device memory. */
#ifndef FY_MANAGER_H
#define FY_MANAGER_H

#include "driver/memory/memory.h"

/* Gives a context that is opening the manager that has been set, if any. */
FERRY_CHECKED ferry_status fy_manager_attach(ferry_context *context);

static inline bool fy_has_manager(const ferry_context *context)
{
    return context->attachments[FY_MANAGER_ATTACHMENT] != NULL;
}

FERRY_CHECKED ferry_status fy_manager_allocate(ferry_context *context, size_t size,
                                               ferry_memory **out);

/* The manager's answer if there is one that gives it, and otherwise the back end's. */
FERRY_CHECKED ferry_status fy_memory_info(ferry_context *context, size_t *free_bytes,
                                          size_t *total_bytes);

#endif
