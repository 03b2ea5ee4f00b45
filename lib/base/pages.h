/* Hints about the pages of host memory. They change no byte, and the system may ignore them. */
#ifndef FY_PAGES_H
#define FY_PAGES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    FY_HUGE_PAGE = 2 << 20
};

/* Whether touching the byte would fault its page in. False if that is not known. */
bool fy_page_is_absent(void *byte);

/* A writable range whose pages several threads fault in together. */
typedef struct fy_fresh_pages {
    char *start;
    size_t size;
    atomic_size_t taken; /* bytes, from the start */
} fy_fresh_pages;

/* Whether a range is large enough for that, and seems to have no pages yet. */
bool fy_pages_are_fresh(void *start, size_t size);

/* Faults in the next huge page, in one call instead of a trap for each small one. False if the
 * first `wanted` bytes have all been taken. */
bool fy_pages_populate_next(fy_fresh_pages *self, size_t wanted);

/* Faults in a whole range on the transfer workers, if it is fresh. */
void fy_pages_populate_fresh(void *start, size_t size);

#endif
