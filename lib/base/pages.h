/* Hints about the pages of host memory. They change no byte, and the system may ignore them. */
#ifndef FY_PAGES_H
#define FY_PAGES_H

#include <stdbool.h>
#include <stddef.h>

enum {
    FY_HUGE_PAGE = 2 << 20
};

/* Whether touching the byte would fault its page in. False if that is not known. */
bool fy_page_is_absent(void *byte);

/* Faults in the pages of a writable range, in one call instead of a trap for each. */
void fy_pages_populate(void *start, size_t size);

/* The same on all the transfer workers, for a large range that seems to have no pages yet. */
void fy_pages_populate_fresh(void *start, size_t size);

#endif
