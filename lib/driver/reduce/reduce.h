/* Runs the plan of a reduction where its source lies, under the stream rule. */
#ifndef FY_DRIVER_REDUCE_H
#define FY_DRIVER_REDUCE_H

#include "driver/transfer/transfer.h"
#include "layout/reduce/reduction.h"

/* For a source that kernels can use. The results start at the beginning of `dst`, which is device
 * or pinned memory of the device that does the work. With a stream and no `wait` it only queues.
 * A graph can record it only with no `wait`. */
FERRY_CHECKED ferry_status fy_reduce_on_device(const ferry_memory *dst, const fy_operand *src,
                                               const fy_reduction *plan, ferry_stream *stream,
                                               bool wait);

/* For a source in host memory. It first waits for the stream, as a copy from there would. */
FERRY_CHECKED ferry_status fy_reduce_on_host(void *dst, const fy_operand *src,
                                             const fy_reduction *plan, ferry_stream *stream);

#endif
