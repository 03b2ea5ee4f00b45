/* Getting a text's library, on a thread of its own so that the kernel goes on meanwhile. */
#ifndef FY_PTX_JOB_H
#define FY_PTX_JOB_H

#include <stdatomic.h>

#include <ferry/core.h>

typedef struct fy_ptx_job {
    char *text;               /* owned */
    int seconds;              /* that the compiler may take; with 0 only the cache is tried */
    atomic_bool one_has_left; /* of the job's thread and its owner; the second to leave frees it */

    /* Once it is done. */
    void *library; /* owned; NULL after a miss or a failure */
    bool was_cached;
    ferry_status status;
    char message[1024];
} fy_ptx_job;

/* Does the job on this thread. */
void fy_ptx_job_run(fy_ptx_job *self);

/* Starts it on another. If there can be none, it is done at once, with a failure. */
void fy_ptx_job_start(fy_ptx_job *self);

static inline bool fy_ptx_job_is_done(const fy_ptx_job *self)
{
    return atomic_load(&self->one_has_left);
}

/* Frees a job that has been run or started, now or when it ends. It does not wait. NULL is fine. */
void fy_ptx_job_release(fy_ptx_job *self);

#endif
