/*
 * The host loops that run a plan. They apply its offsets, take any alignment, and cannot fail. No
 * byte may be both read and written, though short gaps between source items may be read and
 * dropped. Large plans are shared with the transfer workers.
 */
#ifndef FY_LOOPS_H
#define FY_LOOPS_H

#include <stddef.h>

#include "layout/dtype/scalar.h"
#include "layout/plan/plan.h"

void fy_loop_copy(void *dst, const void *src, const fy_plan *plan);

/* The pattern may be of any size. */
void fy_loop_fill(void *dst, const void *pattern, size_t pattern_size, const fy_plan *plan);

void fy_loop_convert(void *dst, fy_scalar dst_type, const void *src, fy_scalar src_type,
                     const fy_plan *plan);

/* How a copy treats the caches, where it can choose. */
typedef enum fy_caching {
    FY_THROUGH_CACHE,
    FY_BYPASS_CACHE,      /* the destination goes straight to memory: no core will read it soon */
    FY_BYPASS_AND_DEMOTE, /* and the source leaves this core's cache: a device will rewrite it */
    FY_INTO_SHARED_CACHE  /* long runs stay there, for a device to read; the rest bypasses it */
} fy_caching;

/* fy_loop_copy() for one piece of a larger job, on this thread. */
void fy_loop_copy_piece(void *dst, const void *src, const fy_plan *plan, fy_caching caching);

/* How much of a job has been taken. It starts at 0. */
typedef _Atomic int64_t fy_progress;

/* For several threads that are already running. Each makes the same call, and takes shares until
 * none is left. So the job is complete when all of those calls have returned. */
void fy_loop_copy_together(void *dst, const void *src, const fy_plan *plan, fy_caching caching,
                           fy_progress *progress);
void fy_loop_convert_together(void *dst, fy_scalar dst_type, const void *src, fy_scalar src_type,
                              const fy_plan *plan, fy_progress *progress);

#endif
