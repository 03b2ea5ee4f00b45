#include "base/bulk.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/arithmetic.h"
#include "base/error.h"

#define HUGE_PAGE (2 * FY_MIB)

void *fy_allocate_bulk(size_t size, size_t alignment)
{
    bool large = size >= 2 * HUGE_PAGE;
    void *block = NULL;
    if (size > PTRDIFF_MAX / 2 ||
        posix_memalign(&block, large ? HUGE_PAGE : alignment, size) != 0) {
        fy_set_error("out of host memory for %zu bytes", size);
        return NULL;
    }
#ifdef MADV_HUGEPAGE
    /* Only advice: it makes the first touch several times faster. */
    if (large)
        (void)madvise(block, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return block;
}
