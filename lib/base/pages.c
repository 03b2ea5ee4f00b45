#include "base/pages.h"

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

bool fy_pages_are_fresh(void *start, size_t size)
{
    return size >= 2 * (size_t)FY_HUGE_PAGE && fy_page_is_absent((char *)start + size / 2);
}

/* Threads that met in one huge page would each clear a copy of it, so each faults in its own. */
bool fy_pages_populate_next(fy_fresh_pages *self, size_t wanted)
{
    size_t taken = atomic_load(&self->taken);
    while (taken < FY_MIN(wanted, self->size)) {
        char *first = self->start + taken;
        size_t size = FY_MIN(FY_HUGE_PAGE - (uintptr_t)first % FY_HUGE_PAGE, self->size - taken);
        if (atomic_compare_exchange_weak(&self->taken, &taken, taken + size)) {
            size_t offset = offset_in_page(first);
            madvise(first - offset, offset + size, MADV_POPULATE_WRITE);
            return true;
        }
    }
    return false;
}

static void populate_all(void *pages, int lane)
{
    (void)lane;
    while (fy_pages_populate_next(pages, SIZE_MAX))
        continue;
}

void fy_pages_populate_fresh(void *start, size_t size)
{
    if (fy_pages_are_fresh(start, size))
        fy_workers_run(FY_TRANSFER_CREW, fy_workers_available(), populate_all,
                       &(fy_fresh_pages){start, size, 0});
}
