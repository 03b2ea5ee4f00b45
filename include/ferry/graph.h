/**
 * Graphs: work that is recorded once, and replayed at a fraction of the cost of queueing it.
 *
 *     FERRY_TRY(ferry_graph_begin(stream));
 *     FERRY_TRY(FERRY_CALL(step, FERRY_FORALL(n, .stream = stream), u, dt));
 *     FERRY_TRY(ferry_graph_end(stream, &graph));
 *     for (int i = 0; i < 1000; i++)
 *         FERRY_TRY(ferry_graph_launch(graph, stream));
 *
 * Launches, host functions, reductions on the device, and copies, casts and fills of device or
 * pinned memory are recorded. Another stream of the device joins the recording when it waits for
 * the recording one, or for an event recorded there. What cannot be replayed is a RuntimeError, and
 * the recording goes on: a wait or a query, pageable memory, a debug kernel, a copy between
 * devices, or another graph.
 */
#ifndef FERRY_GRAPH_H
#define FERRY_GRAPH_H

#include <ferry/value.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_graph ferry_graph;

/**
 * From now on, work given to the stream is recorded and not run. With the default stream, or NULL,
 * that holds for this thread's work alone. It does not wait. RuntimeError if the stream is already
 * part of a recording, even another thread's.
 *
 * To give up after an error, call ferry_graph_end() and release the graph. The last release of a
 * stream other than the default one also abandons its recording.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_graph_begin(ferry_stream *stream);

/**
 * Ends the recording, on the streams that joined it too. The graph keeps all the memory and kernels
 * that it uses. It does not wait. RuntimeError unless the recording began on this stream. After any
 * failure the recording goes on.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_graph_end(ferry_stream *stream, ferry_graph **out);

/**
 * Queues the whole graph on any stream of its device, and does not wait, even with no stream. The
 * replays of one graph run one after another. DeadMemoryError if it uses memory that has been
 * unpinned; ValueError for a stream of another device; RuntimeError for one that is recording.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_graph_launch(const ferry_graph *self,
                                                        ferry_stream *stream);

/** How many of the program's own kernel launches it has. Ufuncs and reducers do not count. */
FERRY_API size_t ferry_graph_kernel_count(const ferry_graph *self);

/**
 * Changes a number that a kernel gets, for the replays that are queued from now on. `kernel` counts
 * the launches from 0, in the order of recording, and `argument` that launch's arguments. It does
 * not wait.
 *
 * For ferry_kernel_call() the value is converted as it is there. For ferry_launch_kernel() an
 * integer or a real number takes the width of the parameter, and an item or bytes must have its
 * size. IndexError past the last kernel or argument; TypeError for an array, a pointer or a tuple,
 * or a value that does not convert; OverflowError for an integer out of range.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_graph_set_argument(ferry_graph *self, size_t kernel,
                                                              size_t argument, ferry_value value);

#ifdef __cplusplus
}
#endif

#endif
