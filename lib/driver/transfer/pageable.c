/*
 * Moves between a device and host memory that ferry has not pinned: staged, or left to the driver.
 *
 * Inside a copy of pageable memory the driver waits for the stream while it holds a lock that other
 * threads' copies need. So on the caller's stream it gets only an upload that is small enough to be
 * queued at once, or to be short after a wait for the stream. It gets any other copy on a queue of
 * a staging ring, which nothing can stall.
 */
#include "driver/transfer/move.h"

#include <stdatomic.h>

#include "base/arithmetic.h"
#include "driver/transfer/ring.h"
#include "driver/transfer/tuning.h"

enum {
    INLINE_BYTES = 32 << 10 /* the driver puts this much in the queue itself */
};

/* Long copies by the driver take turns, where staged ones run side by side. So it gets no more of
 * them once two threads have been seen to move pageable memory at the same time. */
static atomic_int callers;
static atomic_bool has_been_crowded;

/* Staging would crash on an address in device memory, so that is refused. A move of short
 * runs needs to know nothing else, and so asks only once for each block. */
static ferry_status locate_host(const fy_work *work, const char *host, fy_block *block, bool small,
                                fy_whereabouts *out)
{
    *out = (fy_whereabouts){.kind = FERRY_MEMORY_PAGEABLE};
    if (small && block && block->vouched)
        return FERRY_OK;
    FERRY_TRY(work->context->backend->locate(work->context->native, host, out));
    if (out->kind == FERRY_MEMORY_DEVICE)
        return FY_FAIL(FERRY_TYPE_ERROR, "the host address %p is in device memory", (void *)host);
    if (block)
        atomic_store_explicit(&block->vouched, true, memory_order_relaxed);
    return FERRY_OK;
}

typedef enum carrier {
    STAGING,
    DRIVER,        /* on the work's own queue */
    DRIVER_ON_RING /* on a queue of a staging ring */
} carrier;

static ferry_status choose_carrier(const fy_work *work, bool upload, char *host, size_t size,
                                   const fy_whereabouts *where, carrier *out)
{
    const bool quick = fy_driver_is_as_quick(upload, host, size);
    if (quick && upload && size <= FY_WAKING_BYTES) {
        *out = DRIVER;
        return size <= INLINE_BYTES ? FERRY_OK : fy_work_wait(work);
    }
    bool pinned_by_others = where->kind != FERRY_MEMORY_PAGEABLE &&
                            fy_range_fits((uintptr_t)host - where->start, size, where->size);
    if (pinned_by_others && size > INLINE_BYTES)
        *out = DRIVER;
    else if (quick && !atomic_load(&has_been_crowded))
        *out = DRIVER_ON_RING;
    return FERRY_OK;
}

/* The driver refuses a range that other code has partly pinned, which is hard to tell beforehand.
 * So a failure here only sends the move to staging. */
static bool driver_takes(const fy_move *move, const fy_work *work)
{
    FY_QUIETLY();
    return fy_queue_dense(move, work) == FERRY_OK;
}

static ferry_status copy_on_ring(const fy_move *move, const fy_work *work, const fy_location *far,
                                 bool *taken)
{
    fy_ring *ring;
    FERRY_TRY(fy_move_wait(move, work));
    FERRY_TRY(fy_ring_take(work->context, &ring));
    fy_work aside = *work;
    aside.queue = ring->queues[0];
    *taken = driver_takes(move, &aside);
    ferry_status status =
        *taken ? work->context->backend->queue_synchronize(aside.queue, FY_FOR_USER) : FERRY_OK;
    return fy_ring_return(work->context, ring, far->memory, status);
}

static ferry_status carry(const fy_move *move, const fy_work *work)
{
    const fy_plan *plan = &move->plan;
    bool upload = move->src.kind == FERRY_MEMORY_PAGEABLE, taken = false;
    const fy_location *near = upload ? &move->src : &move->dst,
                      *far = upload ? &move->dst : &move->src;
    carrier chosen = STAGING;
    char *host = near->host + (upload ? plan->src_offset : plan->dst_offset);
    fy_whereabouts where;
    FERRY_TRY(locate_host(work, host, near->pageable, plan->run <= INLINE_BYTES, &where));
    if (plan->rank == 0 && move->purpose == FY_TO_COPY && !near->memory)
        FERRY_TRY(choose_carrier(work, upload, host, (size_t)plan->run, &where, &chosen));
    if (chosen == DRIVER && driver_takes(move, work)) {
        fy_resource *resource = fy_location_resource(far);
        return fy_finish_work(work, &resource, 1, true, FERRY_OK);
    }
    if (chosen == DRIVER_ON_RING)
        FERRY_TRY(copy_on_ring(move, work, far, &taken));
    return taken ? FERRY_OK : fy_move_staged(move, work, upload);
}

ferry_status fy_move_pageable(const fy_move *move, const fy_work *work)
{
    if (atomic_fetch_add(&callers, 1) > 0)
        atomic_store(&has_been_crowded, true);
    ferry_status status = carry(move, work);
    atomic_fetch_sub(&callers, 1);
    return status;
}
