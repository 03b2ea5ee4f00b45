/* Graphs, and the rules that protect a capture. All of these need the lock. */
#ifndef STANDIN_GRAPH_H
#define STANDIN_GRAPH_H

#include "tests/standin/schedule.h"

/* Adds a node that runs after all the earlier ones. The task stands for it, and is never run. */
task *graph_add(CUgraph self, task_body *body, void *payload);

/* Refuses a call that this thread may not make during some capture, and ruins that capture. */
CUresult capture_admit_call(const char *name);

/* Ruins the captures of a context, or only those of its blocking streams. True if there was one. */
bool capture_ruin(CUcontext context, bool only_blocking);

#endif
