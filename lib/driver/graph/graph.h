/*
 * A graph is a list of steps, each one call of the back-end table, in the order of recording. Each
 * stream that took part is a lane of it, and a step names the latest steps of any lanes that it
 * comes after. A back end with graphs of its own is given the steps once. Any other is given them
 * at each replay.
 */
#ifndef FY_GRAPH_H
#define FY_GRAPH_H

#include <ferry/graph.h>

#include "backend/graphs.h"
#include "driver/launch/launch.h"

enum {
    FY_MAX_LANES = 64
};

typedef struct fy_step fy_step;
struct fy_step {
    ferry_status (*queue)(const fy_step *self, const fy_backend *backend, fy_queue *queue);
    const void *owner; /* an object that it holds, or NULL */
    const ferry_graph *graph;
    size_t index;
    int lane;
    size_t *after;
    size_t after_count;
    fy_marker *marker; /* recorded behind it in a replay, if another lane waits for it */
    _Alignas(16) unsigned char data[];
};

struct ferry_graph {
    fy_object object;
    fy_resource resource;
    ferry_context *context; /* held until the last release */
    ferry_stream *stream;   /* held, if there are host functions to give it to */
    pthread_mutex_t lock;   /* over a replay and a change of arguments */
    fy_step **steps;
    size_t step_count, step_capacity;
    fy_step **kernels; /* the user's launches; NULL for one of no blocks */
    size_t kernel_count, kernel_capacity;
    fy_resource **operands; /* their objects are held. The first is the graph's own */
    size_t operand_count, operand_capacity;
    int lane_count;
    bool calls_host;

    fy_native_graph *native;
    struct {
        fy_queue *queue;
        fy_marker *marker;
    } lanes[FY_MAX_LANES]; /* for replays without `native`. The first uses the caller's queue */
};

extern const fy_class fy_graph_class;

FERRY_CHECKED ferry_status fy_graph_create(ferry_context *context, ferry_graph **out);

/* A zeroed step with `size` bytes of data; or NULL with a MemoryError's message. */
fy_step *fy_step_new(ferry_status (*queue)(const fy_step *, const fy_backend *, fy_queue *),
                     size_t size);
void fy_step_free(fy_step *self);

#endif
