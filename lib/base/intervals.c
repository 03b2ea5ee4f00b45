/* The tree is libc's. Ranges that overlap compare as equal, so a search finds one of those. */
#include "base/intervals.h"

#include <search.h>

#include "base/alloc.h"
#include "base/error.h"

/* By subtraction, because a range that is searched for may reach past the last address. */
static int compare(const void *first, const void *second)
{
    const fy_interval *a = first, *b = second;
    if (a->start < b->start)
        return b->start - a->start < a->size ? 0 : -1;
    return a->start - b->start < b->size ? 0 : 1;
}

ferry_status fy_intervals_add(fy_intervals *self, fy_interval interval)
{
    FY_AUTO_FREE fy_interval *item = fy_malloc(sizeof *item);
    if (!item)
        return FERRY_MEMORY_ERROR;
    *item = interval;
    fy_interval **node = (fy_interval **)tsearch(item, &self->root, compare);
    if (!node)
        return FY_FAIL(FERRY_MEMORY_ERROR, "out of host memory for a table of addresses");
    if (*node != item)
        return FY_FAIL(FERRY_RUNTIME_ERROR, "some of the %zu bytes at %#jx are in use already",
                       interval.size, (uintmax_t)interval.start);
    item = NULL;
    return FERRY_OK;
}

fy_interval *fy_intervals_find(const fy_intervals *self, uintptr_t start, size_t size)
{
    /* Each search that ends before the last find goes deeper into the tree. */
    fy_interval *lowest = NULL, wanted = {start, size, NULL};
    for (void *node; wanted.size > 0 && (node = tfind(&wanted, &self->root, compare));) {
        lowest = *(fy_interval **)node;
        wanted.size = lowest->start > start ? lowest->start - start : 0;
    }
    return lowest;
}

void fy_intervals_remove(fy_intervals *self, uintptr_t address)
{
    fy_interval *item = fy_intervals_find(self, address, 1);
    if (item)
        tdelete(item, &self->root, compare);
    free(item);
}
