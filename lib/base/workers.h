/* Worker threads. They start when first needed, follow the process's CPU affinity and quota and the
 * user's cap, sleep when idle, and end after a second of that. */
#ifndef FY_WORKERS_H
#define FY_WORKERS_H

#include <ferry/core.h>

/* Separate crews, so that a kernel that never ends cannot starve a transfer. */
typedef enum fy_crew {
    FY_TRANSFER_CREW,
    FY_KERNEL_CREW
} fy_crew;

/* How many threads, the caller among them, can usefully work at once. At least 1. A change of the
 * affinity may take a millisecond to show. */
int fy_workers_available(void);

/*
 * Calls `work` on this thread with lane 0, and on up to `width` - 1 idle workers with the lanes
 * after it. Returns once every call that began has returned. No worker may come at all, so `work`
 * takes pieces from a shared counter until none is left. It cannot fail.
 */
void fy_workers_run(fy_crew crew, int width, void (*work)(void *job, int lane), void *job);

/* Asks for workers on behalf of a short job, which would end before a sleeping one came. True if
 * such jobs are following each other closely enough to keep them awake. */
bool fy_workers_in_demand(void);

/* One turn of a loop that polls for something imminent. `turns` starts at 0; as it grows, the
 * thread gives way to others. */
void fy_relax(unsigned *turns);

/* The CPUs' worth of time, rounded up, that a process's control groups allow it, or INT_MAX.
 * `membership` is its /proc/self/cgroup, and `root` is where the hierarchies are mounted. */
int fy_cpu_quota(const char *membership, const char *root);

#endif
