/*
 * Resources: what queued work needs, and must outlive it, such as a block of memory or a module.
 *
 * Each resource remembers its latest ticket on each timeline that has used it. That costs a launch
 * no allocation, no reference and no lock. A resource that loses its last reference is retired
 * (order/retired.h), and disposed of once its tickets have passed.
 */
#ifndef FY_RESOURCE_H
#define FY_RESOURCE_H

#include "driver/order/timelines.h"

typedef struct fy_use {
    _Atomic(fy_timeline *) timeline; /* held; NULL in a free entry */
    _Atomic uint64_t ticket;
    bool declared; /* other code uses it here, until the last release */
} fy_use;

/* A hash table of further uses, four times the size of the one before. Entries never move, so that
 * a launch can find its own while another thread adds one. */
typedef struct fy_use_table {
    _Atomic(struct fy_use_table *) next;
    size_t size;
    fy_use uses[];
} fy_use_table;

typedef struct fy_resource_class {
    /* Frees the resource, on a calling thread with no lock held.
     * `context` is valid but not held. */
    void (*dispose)(fy_resource *self, ferry_context *context);
    /* Disposal waits for the device, so it is put off until that is idle. */
    bool stalls;
    /* It is other code's, whose owner answers for any use that ferry has not queued itself. */
    bool borrowed;
} fy_resource_class;

/* Starts zeroed, but for `type`, `object`, `backlog` and `weight`. */
struct fy_resource {
    const fy_resource_class *type;
    const void *object; /* what a graph holds in order to keep it, or NULL */
    fy_use first_uses[2];
    _Atomic(fy_use_table *) more_uses;
    atomic_bool dead;    /* unpinned */
    atomic_bool exposed; /* other code has its address, or has captured work that uses it */
    bool declared;       /* other code has said on which streams; under the ledger's lock */
    bool slight;         /* having it back promptly is not worth a call of the driver */

    /* Memory that was allocated in stream order is usable once this ticket has passed. */
    fy_timeline *allocated_on; /* held */
    uint64_t allocated_at;

    /* Held. The stream of the library that lent the memory, which is to wait for each use. */
    ferry_stream *producer;

    /* Once it is retired. */
    fy_backlog *backlog; /* or NULL */
    size_t weight;
    uint64_t stamp;
    fy_list *line;       /* where it stands */
    const fy_use *cause; /* the use that it waits for there, if any */
    fy_node in_line, in_backlog;
};

/* The entry at or after `*index`, which it moves past; or NULL. Start with 0. */
fy_use *fy_resource_next_use(fy_resource *self, size_t *index);

/* Needs the ledger's lock, unless the last reference has gone. */
#define FY_EACH_USE(use, resource)                                           \
    for (size_t use##_index = 0, use##_once = 1; use##_once; use##_once = 0) \
        for (fy_use * use; (use = fy_resource_next_use((resource), &use##_index));)

fy_use *fy_resource_find_further_use(fy_resource *self, const fy_timeline *timeline);

/* The entry of a timeline that is open, or NULL. It needs no lock. */
static inline fy_use *fy_resource_find_use(fy_resource *self, const fy_timeline *timeline)
{
    if (self->first_uses[0].timeline == timeline)
        return &self->first_uses[0];
    return fy_resource_find_further_use(self, timeline);
}

static inline bool fy_use_is_over(const fy_use *use)
{
    return fy_timeline_has_passed(use->timeline, use->ticket);
}

/* Gives the timeline an entry, unless it has one. */
FERRY_CHECKED ferry_status fy_resource_admit(fy_resource *self, fy_timeline *timeline);

/* Notes that other code uses the resource on a timeline that has an entry. */
void fy_resource_declare(fy_resource *self, fy_timeline *timeline);

/* Calls `visit` for each use that is not known to be over, with no lock held, until one fails. */
FERRY_CHECKED ferry_status fy_resource_visit_uses(
    fy_resource *self, ferry_status (*visit)(fy_timeline *timeline, uint64_t ticket, void *state),
    void *state);

/* Waits for every queued use. */
FERRY_CHECKED ferry_status fy_resource_wait(fy_resource *self);

/* Forgets what other code has said and been told, for a resource that is handed out again. */
void fy_resource_renew(fy_resource *self);

/* The same, and forgets its uses, which are over. This also frees the bookkeeping. */
void fy_resource_reset(fy_resource *self);

#endif
