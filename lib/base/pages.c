#include "base/pages.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/workers.h"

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

typedef struct fresh_range {
    char *start;
    size_t size;
    atomic_size_t next; /* the first of its huge pages that no thread has taken */
} fresh_range;

/* Threads that met in one huge page would each clear a copy of it, so each takes whole ones. */
static void populate_huge_pages(void *job, int lane)
{
    (void)lane;
    fresh_range *self = job;
    const size_t skew = (uintptr_t)self->start % FY_HUGE_PAGE;
    for (size_t at; (at = atomic_fetch_add(&self->next, 1) * FY_HUGE_PAGE) < skew + self->size;) {
        size_t first = FY_MAX(at, skew) - skew, stop = FY_MIN(at + FY_HUGE_PAGE - skew, self->size);
        fy_pages_populate(self->start + first, stop - first);
    }
}

void fy_pages_populate_fresh(void *start, size_t size)
{
    fresh_range job = {start, size, 0};
    if (size >= 2 * (size_t)FY_HUGE_PAGE && fy_page_is_absent(job.start + size / 2))
        fy_workers_run(FY_TRANSFER_CREW, fy_workers_available(), populate_huge_pages, &job);
}
