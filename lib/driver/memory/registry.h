/* ferry's pinned and managed blocks by host address, so that a raw pointer can be traced to one. */
#ifndef FY_REGISTRY_H
#define FY_REGISTRY_H

#include "driver/memory/memory.h"

/* The registry does not hold its blocks, which never overlap. */
FERRY_CHECKED ferry_status fy_registry_add(fy_block *block);
void fy_registry_remove(const fy_block *block);

/* Whether any block overlaps the range, even one that has been released. */
bool fy_registry_overlaps(const void *pointer, size_t size);

#endif
