#include "base/intervals.h"

#include <string.h>

#include "base/alloc.h"

/* The index of the first interval that ends after `address`. */
static size_t search(const fy_intervals *self, uintptr_t address)
{
    size_t low = 0;
    size_t high = self->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const fy_interval *item = &self->items[middle];
        if (item->start > address || address - item->start < item->size)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

ferry_status fy_intervals_add(fy_intervals *self, fy_interval interval)
{
    FERRY_TRY(fy_reserve(&self->items, &self->capacity, self->count + 1, sizeof *self->items));
    size_t index = search(self, interval.start);
    fy_interval *item = &self->items[index];
    memmove(item + 1, item, (self->count++ - index) * sizeof *item);
    *item = interval;
    return FERRY_OK;
}

fy_interval *fy_intervals_find(const fy_intervals *self, uintptr_t start, size_t size)
{
    size_t index = search(self, start);
    if (index == self->count || size == 0)
        return NULL;
    fy_interval *item = &self->items[index];
    return item->start <= start || item->start - start < size ? item : NULL;
}

void fy_intervals_remove(fy_intervals *self, uintptr_t address)
{
    fy_interval *item = fy_intervals_find(self, address, 1);
    if (!item)
        return;
    self->count--;
    memmove(item, item + 1, (self->count - (size_t)(item - self->items)) * sizeof *item);
    if (self->count == 0) {
        free(self->items);
        *self = (fy_intervals){0};
    }
}
