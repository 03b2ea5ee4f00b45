/* NumPy's basic indexing. */
#ifndef FY_INDEX_H
#define FY_INDEX_H

#include <ferry/view.h>

#include "layout/shape/shape.h"

/* Enough to drop every axis, add as many new ones, and have an ellipsis. */
enum {
    FY_MAX_KEYS = 2 * FERRY_MAX_NDIM + 1
};

FERRY_CHECKED ferry_status fy_layout_index(fy_axes axes, int nkeys, const ferry_key *keys,
                                           fy_layout *out);

/* The distance from the first element to the one at a full index. */
FERRY_CHECKED ferry_status fy_element_offset(fy_axes axes, int nindices, const int64_t *indices,
                                             int64_t *out);

/* Reads Python's text for an index into at most FY_MAX_KEYS keys. */
FERRY_CHECKED ferry_status fy_parse_keys(const char *expression, int *nkeys, ferry_key *keys);

#endif
