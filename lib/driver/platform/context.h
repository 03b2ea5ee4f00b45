/*
 * The data of a device and of a context, which every floor reads. Opening, finding and closing
 * contexts needs those floors, and so comes after them, in driver/context/.
 */
#ifndef FY_CONTEXT_H
#define FY_CONTEXT_H

#include <pthread.h>

#include <ferry/device.h>

#include "backend/backend.h"
#include "base/intervals.h"
#include "base/list.h"
#include "base/object.h"

typedef struct fy_timeline fy_timeline;
typedef struct fy_resource fy_resource;

struct ferry_device {
    fy_object object;
    int id;
    fy_device_info info;
    char uuid[sizeof "GPU-00000000-0000-0000-0000-000000000000"];
};

/* State that a higher floor keeps in a context. It must not hold the context. */
typedef struct fy_attachment fy_attachment;
struct fy_attachment {
    void (*relieve)(fy_attachment *self); /* optional: frees what is past a limit of its own */
    void (*trim)(fy_attachment *self);    /* frees all that is not in use */
    void (*close)(fy_attachment *self);   /* the device is idle; frees the attachment too */
};

enum {
    FY_STAGING_ATTACHMENT,
    FY_POOL_ATTACHMENT,
    FY_MANAGER_ATTACHMENT,
    FY_ATTACHMENTS
};

/* The released resources of one kind that have not been disposed of, by weight. */
typedef struct fy_backlog {
    atomic_size_t in_use;  /* by queued work, as far as ferry knows */
    fy_list resources;     /* those, oldest first; under the ledger's lock */
    atomic_size_t unfreed; /* out of use, but freeing them would stall */
    atomic_size_t limit;   /* of `unfreed`, past which the stall is accepted */
    atomic_int timeouts;   /* of waits for `in_use` to shrink, in a row */
} fy_backlog;

enum {
    FY_DEVICE_BACKLOG,
    FY_PINNED_BACKLOG,
    FY_MANAGED_BACKLOG,
    FY_SHAREABLE_BACKLOG,
    FY_MODULE_BACKLOG,
    FY_BACKLOGS
};

struct ferry_context {
    fy_object object;
    const fy_backend *backend;
    fy_native_context *native;
    ferry_device *device;
    fy_timeline *default_timeline;
    fy_resource *untraced; /* stands for whatever the raw pointers given to kernels point at */
    _Atomic(fy_attachment *) attachments[FY_ATTACHMENTS];
    _Atomic uint64_t peers; /* a bit for each device whose memory its kernels can use */
    atomic_int deferrals;   /* of clean-up */

    /* order/timelines.c, under the ledger's lock. */
    fy_list timelines;
    fy_intervals handles;   /* from the handle of each stream that ferry made, to its timeline */
    size_t timeline_credit; /* how many more may open before the finished ones are dropped */

    /* order/retired.c, under the ledger's lock. A retired resource is in one of four places. */
    fy_list awaited;         /* timelines, each with a line of the resources that it still uses */
    fy_list elsewhere;       /* resources that another device still uses */
    fy_list unaccounted;     /* resources that other code may still use */
    fy_list stalling;        /* resources that are out of use, and stay until the device is idle */
    atomic_size_t sweepable; /* how many are not unaccounted */
    atomic_size_t pressing;  /* how many of those are not slight */
    fy_backlog backlogs[FY_BACKLOGS];

    /* Each retirement takes the next stamp. Those up to `drained` came before a wait for the whole
     * device began, which has ended well. */
    _Atomic uint64_t stamps;
    uint64_t drained;
};

extern const fy_class fy_device_class;

#endif
