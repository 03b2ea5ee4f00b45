/* Graphs, and the rules that protect a capture. All of these need the lock. */
#ifndef CUDA_GRAPH_H
#define CUDA_GRAPH_H

#include "compat/cuda/schedule.h"

/* A graph and its executable form are one object here. */
struct CUgraph_st {
    int references;
    _Atomic int runs;  /* of its nodes, queued */
    CUcontext context; /* where they run */
    task *first, *last;
    task *replaced; /* hold earlier payloads, for the replays that were queued with them */
    uint64_t id;    /* of its capture */
    bool ruined;
    CUstreamCaptureMode mode;
    pthread_t thread; /* that captures it */
};

/* NULL for want of memory. */
CUgraph graph_new(void);
void graph_release(CUgraph self);

/* Adds a node that runs after all the earlier ones. A task stands for it, and is never run. */
CUresult graph_add(CUgraph self, work todo);

/* Adds one that runs as early as `after` allows, so that a missing dependency shows. */
CUresult graph_add_node(CUgraph self, const CUgraphNode *after, size_t count, work todo,
                        CUgraphNode *out);

static inline task *task_of(CUgraphNode node)
{
    return (task *)node;
}

/* Replays that are already queued keep the old one. */
CUresult graph_replace_payload(CUgraphExec executable, CUgraphNode node, void *payload);

/* Refuses a call that this thread may not make during some capture, and ruins that capture. */
CUresult capture_admit_call(const char *name);

/* Ruins the captures of a context, or only those of its blocking streams. True if there was one. */
bool capture_ruin(CUcontext context, bool only_blocking);

#endif
