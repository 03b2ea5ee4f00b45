/* What the floors call in place of queueing, on a stream that is recording.
 * driver/graph/ fills it. */
#ifndef FY_RECORDER_H
#define FY_RECORDER_H

#include "driver/platform/context.h"

struct fy_work;
struct fy_launch_request;

/* What an event holds when it was last recorded on such a stream. It is a counted object. */
typedef struct fy_graph_point {
    fy_object object;
    /* Makes later work on a stream, recording or not, come after the point. */
    ferry_status (*follow)(const struct fy_graph_point *self, const struct fy_work *work);
} fy_graph_point;

typedef struct fy_recorder {
    /* Has only the dense and strided work. Its queues are the streams' timelines. */
    const fy_backend *backend;
    /* The graph holds these from now on. */
    ferry_status (*keep)(const struct fy_work *work, fy_resource *const *resources, size_t count);
    /* Device memory, which may be an earlier temporary of the graph's. */
    ferry_status (*allocate)(const struct fy_work *work, size_t size, ferry_memory **out);
    ferry_status (*add_launch)(const struct fy_work *work, const struct fy_launch_request *request);
    /* The function gets a copy of `data`, and the stream on which the recording began. */
    ferry_status (*add_call)(const struct fy_work *work,
                             void (*function)(const void *data, ferry_stream *stream,
                                              ferry_status status),
                             const void *data, size_t size);
    /* The point that the stream has reached, as a new reference. */
    ferry_status (*mark)(const struct fy_work *work, fy_graph_point **out);
    /* The stream is closing. */
    void (*leave)(fy_timeline *timeline);
} fy_recorder;

#endif
