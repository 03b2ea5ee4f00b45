/* The steps of a graph, other than launches. */
#ifndef FY_STEPS_H
#define FY_STEPS_H

#include "driver/order/work.h"

/* Entries of the recorder. */
extern const fy_backend fy_recording_backend;

FERRY_CHECKED ferry_status fy_record_call(const fy_work *work,
                                          void (*function)(const void *data, ferry_stream *stream,
                                                           ferry_status status),
                                          const void *data, size_t size);

#endif
