/* A balanced tree of address ranges that do not overlap. Its user provides the lock. */
#ifndef FY_INTERVALS_H
#define FY_INTERVALS_H

#include <ferry/core.h>

typedef struct fy_interval {
    uintptr_t start;
    size_t size; /* not 0 */
    void *value;
} fy_interval;

/* Starts zeroed. */
typedef struct fy_intervals {
    void *root;
} fy_intervals;

/* RuntimeError if it overlaps one that is there. */
FERRY_CHECKED ferry_status fy_intervals_add(fy_intervals *self, fy_interval interval);

/* Removes the interval that holds `address`, if there is one. */
void fy_intervals_remove(fy_intervals *self, uintptr_t address);

/* The lowest interval that overlaps the range, or NULL. */
fy_interval *fy_intervals_find(const fy_intervals *self, uintptr_t start, size_t size);

#endif
