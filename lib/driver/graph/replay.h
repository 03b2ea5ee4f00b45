/* Giving a graph's steps to the back end. */
#ifndef FY_REPLAY_H
#define FY_REPLAY_H

#include "driver/graph/graph.h"

/* Once all steps are there. A failure changes nothing. */
FERRY_CHECKED ferry_status fy_replay_prepare(ferry_graph *graph);
void fy_replay_unprepare(ferry_graph *graph, const fy_backend *backend);

/* Queues one replay. Needs the graph's lock. */
FERRY_CHECKED ferry_status fy_replay(const ferry_graph *graph, const fy_work *work);

#endif
