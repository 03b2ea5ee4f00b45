#include "driver/reduce/reduce.h"

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "driver/transfer/move.h"

ferry_status fy_reduce_on_device(const ferry_memory *dst, const fy_operand *src,
                                 const fy_reduction *plan, ferry_stream *stream, bool wait)
{
    /* Mapped memory serves any device. Other memory refuses another device's stream, below. */
    const ferry_memory *owner = src->memory->block->kind == FERRY_MEMORY_MAPPED ? dst : src->memory;
    fy_work work;
    FERRY_TRY(fy_work_begin_replayable(&work, owner->block->context, stream));
    if (wait)
        FERRY_TRY(fy_work_refuse_graph(&work, "a reduction into a C variable"));

    fy_reduce_job job = {.dst = fy_memory_address(dst),
                         .src = fy_memory_address(src->memory) + (fy_address)src->offset,
                         .slices = fy_reduction_most_slices(plan),
                         .plan = *plan};
    /* In a graph this is a temporary, which the graph keeps for its replays. */
    FERRY_AUTO ferry_memory *scratch = NULL;
    if (job.slices > 1) {
        FERRY_TRY(fy_memory_allocate_for(&work, fy_reduction_scratch(plan, job.slices), &scratch));
        job.scratch = fy_memory_address(scratch);
    }
    fy_resource *resources[] = {fy_memory_resource(dst), fy_memory_resource(src->memory),
                                scratch ? fy_memory_resource(scratch) : NULL};
    FERRY_TRY(fy_work_admit(&work, resources, FY_COUNT(resources)));
    return fy_finish_work(&work, resources, FY_COUNT(resources), wait || !stream,
                          work.backend->reduce(work.queue, &job));
}

/* Queued work may still be writing the source, if it is pinned. */
static ferry_status wait_for_source(const fy_location *source, ferry_stream *stream)
{
    ferry_context *context = fy_choose_context(source, NULL, stream);
    if (!context)
        return FERRY_OK;
    fy_work work;
    fy_resource *resource = fy_location_resource(source);
    FERRY_TRY(fy_work_begin_replayable(&work, context, stream));
    FERRY_TRY(fy_work_refuse_graph(&work, "a reduction of a host array"));
    FERRY_TRY(fy_work_admit(&work, &resource, 1));
    return fy_work_wait_for_turn(&work, &resource, 1);
}

static ferry_status reduce_located(void *dst, const fy_location *source, const fy_reduction *plan,
                                   ferry_stream *stream)
{
    FERRY_TRY(wait_for_source(source, stream));
    size_t size = fy_reduction_scratch(plan, fy_loop_slices(plan));
    FY_AUTO_FREE void *scratch = size > 0 ? fy_malloc(size) : NULL;
    if (size > 0 && !scratch)
        return FERRY_MEMORY_ERROR;
    fy_loop_reduce(dst, source->host, scratch, plan);
    return FERRY_OK;
}

ferry_status fy_reduce_on_host(void *dst, const fy_operand *src, const fy_reduction *plan,
                               ferry_stream *stream)
{
    fy_location source;
    FERRY_TRY(fy_location_open(&source, src, fy_reduction_span(plan), false));
    ferry_status status = reduce_located(dst, &source, plan, stream);
    fy_location_close(&source);
    return status;
}
