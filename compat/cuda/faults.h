/*
 * Faults of queued work. Under a strict driver the first one kills its context. Otherwise a fault
 * is kept until a wait takes it: the first wait for the work that faulted, or for work that is
 * ordered after it. A stream keeps one fault of its own at a time. All of these need the lock.
 */
#ifndef CUDA_FAULTS_H
#define CUDA_FAULTS_H

#include "compat/cuda/schedule.h"

/* For a task that has ended with `result`, and is still on its stream. */
void faults_note(const task *ended, CUresult result);

/* Whether any fault is kept. */
bool faults_are_kept(void);

/* For a wait that has seen the end of a stream's tasks, up to the one with this serial. */
CUresult faults_take_of_stream(CUcontext context, uint64_t stream_id, uint64_t serial);

/* For a wait on a context's streams: all, or the blocking ones. */
CUresult faults_take_of_context(CUcontext context, bool only_blocking);

/* For a reset, after which no wait may get them. */
void faults_discard(CUcontext context);

/* Whether there has been a fault that no wait took. */
bool faults_were_missed(void);

#endif
