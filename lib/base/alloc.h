/* The heap. A NULL result has set the message, so the caller returns FERRY_MEMORY_ERROR. */
#ifndef FY_ALLOC_H
#define FY_ALLOC_H

#include <stdlib.h>

#include <ferry/core.h>

void *fy_malloc(size_t size) __attribute__((malloc));
void *fy_calloc(size_t count, size_t size) __attribute__((malloc));

/* The first `length` bytes of `text`, with a NUL after them. */
char *fy_strndup(const char *text, size_t length) __attribute__((malloc));
char *fy_strdup(const char *text) __attribute__((malloc));

/* Makes room for `needed` items in the growable array whose pointer is at `items`. */
FERRY_CHECKED ferry_status fy_reserve(void *items, size_t *capacity, size_t needed,
                                      size_t item_size);

void fy_free_variable(void *variable);

/* Frees a pointer variable's block when its scope ends. */
#define FY_AUTO_FREE __attribute__((cleanup(fy_free_variable)))

#endif
