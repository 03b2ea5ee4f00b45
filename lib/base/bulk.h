/* Host memory for bulk data. */
#ifndef FY_BULK_H
#define FY_BULK_H

#include <stddef.h>

/* An aligned block for free(), on huge pages if it is large;
 * or NULL with a MemoryError's message. */
void *fy_allocate_bulk(size_t size, size_t alignment) __attribute__((malloc));

#endif
