/* What a graph keeps, and its temporaries. These are entries of the recorder. */
#ifndef FY_GRAPH_OPERANDS_H
#define FY_GRAPH_OPERANDS_H

#include "driver/order/work.h"

FERRY_CHECKED ferry_status fy_recording_keep(const fy_work *work, fy_resource *const *resources,
                                             size_t count);

FERRY_CHECKED ferry_status fy_recording_allocate(const fy_work *work, size_t size,
                                                 ferry_memory **out);

#endif
