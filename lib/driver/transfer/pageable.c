/*
 * Moves between a device and host memory that ferry has not pinned: staged, or left to the driver.
 *
 * Inside a copy of pageable memory the driver waits for the stream while it holds a lock that other
 * threads' copies need. So it never gets a download, and gets an upload only if that is small
 * enough to be queued at once or the stream has been waited for.
 */
#include "driver/transfer/move.h"

#include "base/arithmetic.h"
#include "base/workers.h"
#include "driver/transfer/tuning.h"

enum {
    INLINE_BYTES = 32 << 10, /* the driver puts this much in the queue itself */
    STAGED_BYTES = 160 << 10 /* below this the driver is as quick as staging */
};

static ferry_status is_pinned_by_others(const fy_work *work, const char *host, size_t size,
                                        bool *out)
{
    fy_whereabouts where;
    FERRY_TRY(work->context->backend->locate(work->context->native, host, &where));
    if (where.kind == FERRY_MEMORY_DEVICE)
        return FY_FAIL(FERRY_TYPE_ERROR, "the host address %p is in device memory", (void *)host);
    *out = where.kind != FERRY_MEMORY_PAGEABLE &&
           fy_range_fits((uintptr_t)host - where.start, size, where.size);
    return FERRY_OK;
}

static ferry_status prepare_for_driver(const fy_work *work, bool upload, const char *host,
                                       size_t size, bool *ready)
{
    *ready =
        upload && (size < STAGED_BYTES || (size <= FY_WAKING_BYTES && !fy_workers_in_demand()));
    if (*ready)
        return size <= INLINE_BYTES ? FERRY_OK : fy_work_wait(work);
    return size <= INLINE_BYTES ? FERRY_OK : is_pinned_by_others(work, host, size, ready);
}

/* The driver refuses a range that other code has partly pinned. Asking first would cost every small
 * upload more than the rare refusal does, so a failure here only sends the move to staging. */
static bool driver_takes(const fy_move *move, const fy_work *work)
{
    FY_QUIETLY();
    return fy_queue_dense(move, work) == FERRY_OK;
}

ferry_status fy_move_pageable(const fy_move *move, const fy_work *work)
{
    const fy_plan *plan = &move->plan;
    bool upload = move->src.kind == FERRY_MEMORY_PAGEABLE, ready = false;
    const fy_location *near = upload ? &move->src : &move->dst,
                      *far = upload ? &move->dst : &move->src;
    if (plan->rank == 0 && move->purpose == FY_TO_COPY && !near->memory) {
        const char *host = near->host + (upload ? plan->src_offset : plan->dst_offset);
        FERRY_TRY(prepare_for_driver(work, upload, host, (size_t)plan->run, &ready));
    }
    if (!ready || !driver_takes(move, work))
        return fy_move_staged(move, work, upload);
    fy_resource *resource = fy_location_resource(far);
    return fy_finish_work(work, &resource, 1, true, FERRY_OK);
}
