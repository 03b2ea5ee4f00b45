/* A graph that is being recorded, and the streams that take part. */
#ifndef FY_RECORDING_H
#define FY_RECORDING_H

#include "driver/graph/graph.h"

/* Guards every recording. It is taken with FY_LOCKED. */
extern pthread_mutex_t fy_recordings_lock;

/* What comes before a place in a graph: for each lane, 1 + its latest such step, or 0. */
typedef struct fy_frontier {
    size_t steps[FY_MAX_LANES];
} fy_frontier;

typedef struct fy_lane {
    struct fy_recording *recording;
    int index;
    fy_timeline *timeline; /* held; NULL once its stream has closed */
    fy_frontier frontier;  /* of its next step */
} fy_lane;

typedef struct fy_recording {
    fy_object object;
    ferry_graph *graph; /* held; NULL once the recording has ended */
    const fy_recorder *recorder;
    void *operands; /* a tree of tsearch(), for operands.c */
    fy_list temporaries;
    fy_lane lanes[FY_MAX_LANES];
} fy_recording;

/* Starts one whose first lane is the work's stream. */
FERRY_CHECKED ferry_status fy_recording_begin(const fy_work *work, const fy_recorder *recorder);

/* The functions from here on need the lock. */

/* The lane of a stream. It fails if another thread has ended the recording meanwhile. */
FERRY_CHECKED ferry_status fy_lane_of(const fy_timeline *timeline, fy_lane **out);

/* Appends a step, which the graph then owns. After a failure it has been freed. */
FERRY_CHECKED ferry_status fy_lane_add(fy_lane *self, fy_step *step);

/* Lets every stream run its work again, and gives up the graph. */
void fy_recording_end(fy_recording *self);

/* Entries of the recorder. These take the lock themselves. */
FERRY_CHECKED ferry_status fy_recording_mark(const fy_work *work, fy_graph_point **out);
void fy_recording_leave(fy_timeline *timeline);

#endif
