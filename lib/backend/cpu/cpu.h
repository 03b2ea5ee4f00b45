/* The CPU back end: what its parts share. Device memory is host memory,
 * and an address a pointer. */
#ifndef FY_CPU_H
#define FY_CPU_H

#include "backend/backend.h"
#include "backend/cpu/history.h"
#include "base/error.h"
#include "base/list.h"

typedef struct fy_cpu_settings {
    int device_count;
    size_t memory; /* of each device */
    bool checking; /* poison fresh memory, and hold queued work until it is asked for */
    fy_check_level checks;
} fy_cpu_settings;

/* Constant once the back end has started. */
extern fy_cpu_settings fy_cpu;

typedef struct fy_cpu_context {
    int device;
    /* Under the scheduler's lock. */
    struct fy_cpu_queue *legacy;
    fy_list faults; /* that have not been reported, oldest first */
    /* Held: they know the tasks that have ended, on all queues and on those of a kind. */
    fy_ptx_clock *ended, *ended_blocking, *ended_legacy;
} fy_cpu_context;

static inline char *fy_cpu_pointer(fy_address address)
{
    return (char *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

/* The start of a piece of queued work, in one block from fy_calloc() that the queue frees. */
typedef struct fy_cpu_task fy_cpu_task;
struct fy_cpu_task {
    /* Runs with no lock held. A failure, with its message, becomes a fault of the queue. */
    ferry_status (*run)(fy_cpu_task *self);
    bool brief; /* costs less than waking a thread, so the caller runs it if nothing is ahead */
    bool calls_host;

    /* The scheduler's. */
    ferry_status earlier_fault;
    fy_cpu_task *next;
    uint64_t serial;
    int64_t held_until;
    struct fy_cpu_fence *awaits, *signals;
    fy_moment moment; /* under FERRY_CHECK=all, as is the next */
    const char *call; /* the public one that queued it, or NULL */
};

/* Queues a task, which runs exactly once. On failure it has been freed, and has not run. */
FERRY_CHECKED ferry_status fy_cpu_submit(fy_queue *queue, fy_cpu_task *task);

/* Memory that a kernel may touch. */
typedef struct fy_cpu_region {
    fy_address start;
    size_t size; /* exactly what the user asked for */
    bool writable;
    unsigned char *marks; /* see fy_ptx_memory */
} fy_cpu_region;

/* Finds the allocation that holds `address`. Takes a lock, so kernels remember the answer. */
bool fy_cpu_find_region(fy_address address, fy_cpu_region *out);

/* Makes all of a range that has just been acquired count as written. */
void fy_cpu_drop_marks(const fy_range *range);

#endif
