/*
 * Resources: what queued work needs, and must outlive it, such as a block of memory or a module.
 *
 * Each piece of work takes the next ticket of its stream's timeline, and each resource remembers
 * its latest ticket on each timeline. That costs a launch no allocation and no reference. A
 * resource that loses its last reference is retired; later calls, waits and trims dispose of it
 * once its tickets have passed.
 */
#ifndef FY_RESOURCE_H
#define FY_RESOURCE_H

#include "driver/platform/context.h"

typedef struct fy_use {
    fy_timeline *timeline; /* held */
    uint64_t ticket;
    bool declared; /* other code uses it here, until the last release */
} fy_use;

typedef struct fy_resource_class {
    /* Frees the resource, on a calling thread with no lock held. `context` is valid but not held.
     */
    void (*dispose)(fy_resource *self, ferry_context *context);
    /* Disposal waits for the device, so it is put off until that is idle and clean-up is allowed.
     */
    bool stalls;
} fy_resource_class;

/* Starts zeroed, but for `type`. What is not atomic is under the ledger's lock. */
struct fy_resource {
    const fy_resource_class *type;
    atomic_bool dead;                      /* unpinned */
    atomic_bool exposed;                   /* other code has its address */
    _Atomic(const fy_timeline *) admitted; /* one that has an entry in `uses`, or NULL */
    bool declared;                         /* other code has said on which streams it uses it */
    fy_use *uses;
    size_t use_count, use_capacity;
    fy_use allocation; /* where a stream-ordered block becomes usable */

    /* Once it is retired: driver/retired.c. */
    uint64_t retirement;
    fy_timeline *awaited;       /* whose line it stands in */
    fy_resource *older, *newer; /* a line is a ring */
    fy_resource *next_line;     /* if it is the first of its own */
};

/* Call this when the last reference goes, and then release the context. It does not wait. */
void fy_resource_retire(fy_resource *self, ferry_context *context);

/* Frees the bookkeeping, in `dispose`. */
void fy_resource_finish(fy_resource *self);

/* Forgets the uses of a resource that will be handed out again. */
void fy_resource_reset(fy_resource *self);

/* Disposes of the context's retired resources whose uses are over. It does not wait. */
void fy_resources_sweep(ferry_context *context);

/* The same after a wait for the whole device, begun when `retirements` had been made. */
void fy_resources_sweep_drained(ferry_context *context, uint64_t retirements);

/* Whether another device may still use one of the context's retired resources. */
bool fy_resources_are_used_elsewhere(ferry_context *context);

/* Waits for such uses of the first `retirements`, and disposes of the resources. */
void fy_resources_outwait_other_devices(ferry_context *context, uint64_t retirements);

/* Takes back a recently retired resource that `fits`, and is in use on `timeline` alone. Or NULL.
 */
fy_resource *fy_resources_reclaim(ferry_context *context, const fy_timeline *timeline,
                                  bool (*fits)(const fy_resource *resource, const void *wanted),
                                  const void *wanted);

/* The timeline's entry, which fy_work_admit() has made. Needs the ledger's lock. */
static inline fy_use *fy_resource_find_use(const fy_resource *self, const fy_timeline *timeline)
{
    for (size_t i = 0; i < self->use_count; i++)
        if (self->uses[i].timeline == timeline)
            return &self->uses[i];
    return NULL;
}

/* Gives the timeline an entry, unless it has one. */
FERRY_CHECKED ferry_status fy_resource_admit(fy_resource *self, fy_timeline *timeline);

/* Waits for every queued use. */
FERRY_CHECKED ferry_status fy_resource_wait(fy_resource *self);

#endif
