#include "base/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; earlier kernels refuse it */
#endif

static size_t offset_in_page(const void *byte)
{
    return (uintptr_t)byte % (size_t)sysconf(_SC_PAGESIZE);
}

bool fy_page_is_absent(void *byte)
{
    unsigned char state;
    return mincore((char *)byte - offset_in_page(byte), 1, &state) == 0 && !(state & 1);
}

void fy_pages_populate(void *start, size_t size)
{
    size_t offset = offset_in_page(start);
    madvise((char *)start - offset, offset + size, MADV_POPULATE_WRITE);
}
