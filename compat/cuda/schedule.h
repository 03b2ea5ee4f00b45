/*
 * Queued work. A late driver runs it at once if somebody waits for it, and otherwise only after a
 * pause. Host functions share one thread. All of these need the lock.
 */
#ifndef CUDA_SCHEDULE_H
#define CUDA_SCHEDULE_H

#include "compat/cuda/driver.h"

typedef struct task task;

/* Runs without the lock. `fault` has killed the context; a result other than success is a fault. */
typedef CUresult task_body(void *payload, CUresult fault);

typedef struct work {
    task_body *body;      /* may be NULL */
    void *payload;        /* freed when it is done, or if it cannot be queued */
    _Atomic int *counter; /* counts it until it is done, or NULL */
    bool on_host;
} work;

struct task {
    int references;
    work work;
    CUstream stream; /* until it is done */
    uint64_t stream_id;
    task *next;
    bool wanted, running, done;
    uint64_t serial;            /* its place among all tasks */
    int64_t queued_at, done_at; /* times of fy_now() */
    fy_moment moment;           /* see history.h */
    size_t after_count;
    task *after[]; /* held: work of other streams that comes first */
};

struct CUstream_st {
    CUcontext context;
    bool blocking; /* ordered against the legacy stream */
    bool created, destroyed;
    uint64_t id;
    uint64_t thread; /* whose default stream it is, or 0 */
    CUgraph capture; /* where its work goes instead, or NULL */
    task *first, *last;
    uint32_t count;      /* of its tasks, under FERRY_CHECK=all */
    fy_ptx_clock *clock; /* held: it knows them all */
    CUstream next;
};

extern CUstream streams;

/* NULL for want of memory. */
CUstream stream_new(CUcontext context, bool blocking);

/* Frees it once its work is done. */
void stream_destroy(CUstream self);

/* The stream behind a handle. */
CUresult stream_look_up(CUstream handle, CUstream *out);

/* The same, for work. It must be of the current context. */
CUresult stream_find(CUstream handle, CUstream *out);

/* The same, for what cannot be captured. */
CUresult stream_find_uncaptured(CUstream handle, CUstream *out);

/* The task is then the stream's last, unless it was captured. `after` may be NULL. */
CUresult task_queue(CUstream stream, work todo, task *after);

task *task_retain(task *self);
void task_release(task *self);

/* The rest give up the lock while they wait. These two give the fault, if any, of the work that
 * they have waited for. `self` may be NULL. */
CUresult task_wait(task *self, CUcontext context);
CUresult stream_wait(CUstream stream);

/* Under `ferry compare` a launch is over before its call returns. */
CUresult wait_if_observed(CUstream stream);

/* Waits for the work that a context has so far, and takes no fault. */
void drain(CUcontext context);

/* Holds back a program that launches faster than kernels run,
 * as a real driver's full queue does. */
void wait_for_room(CUcontext context);

/* Waits until no copy or kernel is in the middle of running. */
void wait_for_pause(void);

/* For the end of the process, so that no kernel's output or fault is lost. It takes the lock. Host
 * functions are passed over, since the interpreter that they would call may be gone. */
void finish_all_work(void);

#endif
