/* Graphs, and the rules that protect a capture. All of these need the lock. */
#ifndef STANDIN_GRAPH_H
#define STANDIN_GRAPH_H

#include "compat/cuda/schedule.h"

/* A graph and its executable form are one object here. */
struct CUgraph_st {
    int references;
    _Atomic int runs; /* of its nodes, queued */
    task *first, *last;
    task *replaced; /* hold earlier payloads, for the replays that were queued with them */
    bool ruined;
    CUstreamCaptureMode mode;
    pthread_t thread; /* that captures it */
};

CUgraph graph_new(void);
void graph_release(CUgraph self);

/* Adds a node that runs after all the earlier ones. The task stands for it, and is never run. */
task *graph_add(CUgraph self, task_body *body, void *payload);

/* Adds one that runs as early as `after` allows, so that a missing dependency shows. */
task *graph_add_node(CUgraph self, const CUgraphNode *after, size_t count, task_body *body,
                     void *payload, CUgraphNode *out);

static inline task *task_of(CUgraphNode node)
{
    return (task *)node;
}

/* Replays that are already queued keep the old one. */
void graph_replace_payload(CUgraphExec executable, CUgraphNode node, void *payload);

/* Refuses a call that this thread may not make during some capture, and ruins that capture. */
CUresult capture_admit_call(const char *name);

/* Ruins the captures of a context, or only those of its blocking streams. True if there was one. */
bool capture_ruin(CUcontext context, bool only_blocking);

#endif
