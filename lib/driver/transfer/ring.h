/* Staging rings: the pinned memory, queues and markers of one staged transfer at a time. A context
 * makes them as callers need them, and keeps them until a trim. Trays are kept in the same way. */
#ifndef FY_RING_H
#define FY_RING_H

#include "driver/platform/context.h"

enum {
    FY_RING_BYTES = 16 << 20,
    FY_RINGS = 4, /* for each context */
    FY_RING_QUEUES = 2,
    FY_RING_MARKERS = 4,       /* one for each batch in flight */
    FY_TRAY_BYTES = 224 << 10, /* a larger download is quicker in pieces */
    FY_TRAYS = 8               /* for each context */
};

typedef struct fy_ring {
    fy_range pinned;
    fy_range twin; /* as much device memory, for a far end that is not dense; size 0 until then */
    fy_queue *queues[FY_RING_QUEUES]; /* non-blocking, so no stream of the user's can stall them */
    fy_marker *markers[FY_RING_MARKERS];
    bool unsettled; /* its queues may still have the work of a transfer that failed */
    struct fy_ring *next;
} fy_ring;

/* Waits if all are in use. That ends, because a holder waits for nothing but its own queues. */
FERRY_CHECKED ferry_status fy_ring_take(ferry_context *context, fy_ring **out);

/* Ends a transfer, and passes its `status` on. After success the ring's queues must be idle. After
 * a failure it waits for them. If that fails too, `far` counts as in use, and the ring's next
 * holder waits again. */
FERRY_CHECKED ferry_status fy_ring_return(ferry_context *context, fy_ring *ring,
                                          const ferry_memory *far, ferry_status status);

/* Gives the ring its twin, if need be. False if the device has no room for it. */
bool fy_ring_ensure_twin(ferry_context *context, fy_ring *ring);

/* A little pinned memory, into which a small download is queued behind the work that it waits for.
 * Nobody waits for a tray, so its holder may wait for any stream. */
typedef struct fy_tray {
    atomic_bool taken;
    fy_range pinned; /* size 0 until it is first taken */
} fy_tray;

/* NULL if none can be had at once. */
fy_tray *fy_tray_take(ferry_context *context);

/* Only when no work can still write to it. One that is never returned is freed with the context. */
void fy_tray_return(fy_tray *tray);

#endif
