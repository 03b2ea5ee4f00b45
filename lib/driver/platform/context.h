/* A context: an open device, with its timelines and its pools. */
#ifndef FY_CONTEXT_H
#define FY_CONTEXT_H

#include <pthread.h>

#include <ferry/allocator.h>
#include <ferry/device.h>

#include "backend/backend.h"
#include "base/object.h"

typedef struct fy_timeline fy_timeline;
typedef struct fy_resource fy_resource;

struct ferry_device {
    fy_object object;
    int id;
    fy_device_info info;
    char uuid[sizeof "GPU-00000000-0000-0000-0000-000000000000"];
};

/* State that is made on first use and lives in a context. It must not hold the context. */
typedef struct fy_attachment fy_attachment;
struct fy_attachment {
    void (*trim)(fy_attachment *self);  /* frees what no other thread is using */
    void (*close)(fy_attachment *self); /* the device is idle; frees the attachment too */
};

struct ferry_context {
    fy_object object;
    const fy_backend *backend;
    fy_native_context *native;
    ferry_device *device;
    ferry_memory_manager manager; /* `memalloc` is NULL without one */
    fy_timeline *default_timeline;
    struct fy_pool *pool;
    _Atomic(fy_attachment *) staging;
    _Atomic uint64_t peers; /* a bit for each device whose memory its kernels can use */
    atomic_int manager_state;
    atomic_int deferrals; /* of clean-up */

    /* Under the ledger's lock. */
    fy_timeline *timelines;
    size_t timeline_credit; /* how many more may open before the finished ones are dropped */
    fy_resource *lines;     /* released, but perhaps still in use */
    fy_resource *stalling;  /* no longer in use, but left until the device is idle */
    atomic_size_t retired_count;
    _Atomic uint64_t retirements; /* ever */
    uint64_t drained; /* how many of those came before the latest wait for the whole device */
};

extern const fy_class fy_device_class;
extern const fy_class fy_context_class;

/* Refuses a call from a host function or a forked child. The two below and fy_work_begin() do it.
 */
FERRY_CHECKED ferry_status fy_driver_enter(void);

/* A new reference to `context`, which is checked, or to the current one if that is NULL. */
FERRY_CHECKED ferry_status fy_context_resolve(ferry_context *context, ferry_context **out);

/* The same for a call with both: a NULL context is the stream's, if there is a stream. */
FERRY_CHECKED ferry_status fy_context_resolve_with(ferry_context *context, ferry_stream *stream,
                                                   ferry_context **out);

/* Waits for the whole device, and disposes of what was retired. It is idle even after a failure. */
FERRY_CHECKED ferry_status fy_context_wait(ferry_context *self);

/* The same, and also waits for what other devices do with its retired resources. */
FERRY_CHECKED ferry_status fy_context_drain(ferry_context *self);

/* Drains every context that is open. */
FERRY_CHECKED ferry_status fy_contexts_drain(void);

/* Returns the pools' free blocks and idle staging memory to the system, unless that is deferred. */
void fy_context_purge(ferry_context *self);

/* True in a child forked after the back end started. Destructors then leave the driver alone. */
bool fy_driver_is_forked(void);

#endif
