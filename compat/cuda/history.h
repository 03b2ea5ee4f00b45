/*
 * What FERRY_CHECK=all needs to know of streams and copies: see backend/cpu/history.h. Without that
 * setting these do nothing.
 */
#ifndef CUDA_HISTORY_H
#define CUDA_HISTORY_H

#include "compat/cuda/schedule.h"

/* The task whose body this thread runs. */
extern _Thread_local const task *running_task;

/* These need the lock. A new task follows its stream, `after`, which may be NULL, and all that the
 * host has seen the end of. */
void history_add_task(task *self, const task *after);
void history_note_seen(fy_ptx_clock *clock);

/* These are for a task's body. `src` is 0 for a fill, and either may be pageable. */
CUresult history_note_transfer(CUdeviceptr dst, CUdeviceptr src, size_t size);

/* Runs a launch as fy_observer_run() does, and enters what it has touched. */
ferry_status history_run(const fy_ptx_kernel *kernel, fy_ptx_launch launch,
                         const fy_ptx_memory *memory);

#endif
