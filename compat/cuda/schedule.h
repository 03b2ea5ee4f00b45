/*
 * Queued work, which completes late: at once if somebody waits for it, and otherwise only after a
 * pause. Host functions share one thread. All of these need the lock.
 */
#ifndef STANDIN_SCHEDULE_H
#define STANDIN_SCHEDULE_H

#include "compat/cuda/driver.h"

typedef struct task task;

/* Runs without the lock. `fault` is the context's, and so is a result other than success. */
typedef CUresult task_body(void *payload, CUresult fault);

struct task {
    int references;
    CUstream stream; /* until it is done */
    task *next;
    task **after; /* held: work of other streams that comes first */
    size_t after_count;
    task_body *body;      /* may be NULL */
    void *payload;        /* freed when it is done */
    _Atomic int *counter; /* counts it until it is done, or NULL */
    bool on_host, wanted, running, done;
    double queued_at, done_at; /* in milliseconds */
};

struct CUstream_st {
    CUcontext context;
    bool blocking; /* ordered against the legacy stream */
    bool created, destroyed;
    uint64_t thread; /* whose default stream it is, or 0 */
    CUgraph capture; /* where its work goes instead, or NULL */
    task *first, *last;
    CUstream next;
};

extern CUstream streams;

CUstream stream_new(CUcontext context, bool blocking);

/* Frees it once its work is done. */
void stream_destroy(CUstream self);

/* The stream behind a handle. */
CUstream stream_look_up(CUstream handle);

/* The same, for work. It must be of the current context. */
CUresult stream_find(CUstream handle, CUstream *out);

/* The same, for what cannot be captured. */
CUresult stream_find_uncaptured(CUstream handle, CUstream *out);

/* The task is valid until the lock is next given up. `after` may be NULL. */
task *task_queue(CUstream stream, task_body *body, void *payload, task *after);

/* Has `counter`, which may be NULL, count the task whenever it is queued. */
void task_count(task *self, _Atomic int *counter);

task *task_retain(task *self);
void task_release(task *self);

/* These give up the lock while they wait, and return the context's fault. */
CUresult task_wait(task *self, CUcontext context);
CUresult drain(CUcontext context);

/* Waits until no copy or kernel is in the middle of running. */
void wait_for_pause(void);

#endif
