/* A back end's own graphs, which it replays faster than it could take the work again. */
#ifndef FY_GRAPHS_H
#define FY_GRAPHS_H

#include "backend/modules.h"

typedef struct fy_native_graph fy_native_graph; /* each back end casts it */

/* Calls on one graph never overlap. */
struct fy_graph_operations {
    ferry_status (*open)(fy_native_context *native, size_t steps, fy_native_graph **out);
    /* Starts the next step, which comes after some earlier ones. Until the next, the queue adds the
     * work that it is given to the graph; it takes no waits and no markers. */
    ferry_status (*begin_step)(fy_native_graph *graph, const size_t *after, size_t count,
                               fy_queue **out);
    ferry_status (*finish)(fy_native_graph *graph);
    /* Gives new values to a step that is one launch. Queued replays keep the old. */
    ferry_status (*update)(fy_native_graph *graph, size_t step, const fy_kernel *kernel,
                           const fy_launch *launch);
    /* Its host functions run once in each replay, but not after a fault. */
    ferry_status (*launch)(fy_queue *queue, fy_native_graph *graph);
    void (*close)(fy_native_graph *graph); /* no replay is queued or running */
};

extern const struct fy_graph_operations fy_cuda_graphs;

#endif
