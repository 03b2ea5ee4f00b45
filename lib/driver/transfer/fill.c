/* Fills. */
#include "driver/transfer/move.h"

#include <string.h>

#include "layout/loops/loops.h"

/* The shortest pattern that a kernel takes and the item repeats, or else the item's size. */
static size_t period_of(const char *item, size_t size)
{
    for (size_t period = 1; period < size && period <= FY_MAX_PATTERN; period++)
        if (size % period == 0 && memcmp(item, item + period, size - period) == 0)
            return period;
    return size;
}

/* An item too long for a kernel's arguments is broadcast from pinned memory,
 * which the work keeps. */
static ferry_status broadcast_item(const fy_location *dst, const fy_plan *plan, const void *item,
                                   size_t size, const fy_work *work, bool wait)
{
    FERRY_TRY(fy_work_refuse_capture(work, "a fill with an item of more than 16 bytes"));
    FERRY_AUTO ferry_memory *pinned = NULL;
    FERRY_TRY(ferry_memhostalloc(work->context, size, 0, &pinned));
    memcpy(fy_memory_host(pinned), item, size);

    fy_move move = {.dst = *dst, .purpose = FY_TO_COPY, .plan = *plan};
    move.src = (fy_location){.kind = FERRY_MEMORY_PINNED,
                             .memory = pinned,
                             .host = fy_memory_host(pinned),
                             .address = fy_memory_address(pinned)};
    move.plan.axes[move.plan.rank++] = (fy_axis){plan->run / (int64_t)size, (int64_t)size, 0};
    move.plan.run = (int64_t)size;
    fy_plan_reduce(&move.plan, FY_TO_COPY);

    fy_resource *resources[] = {fy_location_resource(dst), fy_memory_resource(pinned)};
    FERRY_TRY(fy_work_admit(work, resources, 2));
    return fy_finish_work(work, resources, 2, wait, fy_move_on_device(&move, work, false));
}

static ferry_status queue_fill(const fy_location *dst, const fy_plan *plan, const void *pattern,
                               size_t size, const fy_work *work)
{
    const fy_backend *backend = work->backend;
    if (plan->rank == 0 && size == 1)
        return backend->set(work->queue, dst->address + (fy_address)plan->dst_offset,
                            *(const unsigned char *)pattern, (size_t)plan->run);
    return backend->fill_strided(work->queue, dst->address, pattern, size, plan);
}

static ferry_status fill(const fy_location *dst, const fy_plan *plan, const void *pattern,
                         size_t size, ferry_stream *stream)
{
    ferry_context *context = fy_choose_context(dst, NULL, stream);
    if (context) {
        fy_work work;
        fy_resource *resource = fy_location_resource(dst);
        FERRY_TRY(fy_work_begin_replayable(&work, context, stream));
        if (dst->kind == FERRY_MEMORY_PAGEABLE)
            FERRY_TRY(fy_work_refuse_graph(&work, "a fill of pageable memory"));
        if (dst->kind == FERRY_MEMORY_PINNED)
            FERRY_TRY(fy_work_refuse_capture(&work, "a fill of host memory"));
        if (plan->rank > 0 || size > 1)
            FERRY_TRY(fy_check_kernel_access(dst->memory));
        FERRY_TRY(fy_work_admit(&work, &resource, 1));
        bool on_host = dst->kind == FERRY_MEMORY_PAGEABLE ||
                       (fy_location_is_pinned(dst) && !stream && !work.recorder &&
                        !fy_location_is_write_combined(dst));
        if (!on_host && size > FY_MAX_PATTERN)
            return broadcast_item(dst, plan, pattern, size, &work, !stream);
        if (!on_host)
            return fy_finish_work(&work, &resource, 1, !stream,
                                  queue_fill(dst, plan, pattern, size, &work));
        FERRY_TRY(fy_work_wait_for_turn(&work, &resource, 1));
    }
    fy_loop_fill(dst->host, pattern, size, plan);
    return FERRY_OK;
}

ferry_status fy_transfer_fill(const fy_operand *dst, const void *item, int ndim,
                              const int64_t *shape, int64_t item_size, ferry_stream *stream)
{
    FY_OPTIONAL_OBJECT(stream, &fy_stream_class);
    fy_plan plan;
    if (!fy_plan_make(&plan, FY_TO_FILL, ndim, shape, dst->strides, NULL, item_size))
        return FERRY_OK;
    fy_location location;
    FERRY_TRY(fy_location_open(&location, dst, fy_plan_dst_span(&plan), true));
    ferry_status status = fill(&location, &plan, item, period_of(item, (size_t)item_size), stream);
    fy_location_close(&location);
    return status;
}
