/* Chooses the route of a copy or a cast, and keeps the stream rule around it. */
#include "driver/transfer/move.h"

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"

enum {
    PACKED_BYTES = 160 << 10, /* the least that the host packs, in pinned memory */
    BUS_RUN = 64              /* shorter runs waste most of each packet on the bus */
};

static bool operands_overlap(const fy_move *move)
{
    const fy_location *dst = &move->dst, *src = &move->src;
    uint64_t distance;
    if (dst->host && src->host)
        distance = (uintptr_t)src->host - (uintptr_t)dst->host;
    else if (dst->address && src->address)
        distance = src->address - dst->address;
    else
        return false;
    return fy_plan_overlaps(&move->plan, fy_move_src_run(move), (int64_t)distance);
}

static bool is_host_memory(const fy_location *location)
{
    return location->kind == FERRY_MEMORY_PAGEABLE || location->kind == FERRY_MEMORY_PINNED;
}

/* The host would drag managed pages off the device, and reads write-combined ones very slowly. */
static bool suits_host(const fy_move *move)
{
    return move->dst.host && move->dst.kind != FERRY_MEMORY_MANAGED && move->src.host &&
           move->src.kind != FERRY_MEMORY_MANAGED && !fy_location_is_write_combined(&move->src);
}

/* Whether it pays the host to pack pinned memory,
 * because a kernel would pick at it over the bus. */
static bool is_better_packed(const fy_move *move, bool near_is_src)
{
    const fy_location *near = near_is_src ? &move->src : &move->dst;
    const fy_location *far = near_is_src ? &move->dst : &move->src;
    if (!fy_location_is_pinned(near) || fy_location_is_write_combined(near) ||
        far->kind != FERRY_MEMORY_DEVICE || move->plan.rank == 0 ||
        fy_plan_bytes(&move->plan) < PACKED_BYTES)
        return false;
    fy_packing packing;
    fy_move_pack(move, near_is_src, &packing);
    fy_plan near_plan;
    fy_packing_plan(&packing, FY_NEAR, 0, packing.size, &near_plan);
    return near_plan.rank > 0 && near_plan.run < BUS_RUN;
}

static bool reaches(const fy_work *work, const fy_location *location)
{
    return fy_memory_is_reachable(location->memory, work->context);
}

static ferry_status check_for_graphs(const fy_move *move, const fy_work *work)
{
    const fy_location *dst = &move->dst, *src = &move->src;
    if (dst->kind == FERRY_MEMORY_PAGEABLE || src->kind == FERRY_MEMORY_PAGEABLE)
        return fy_work_refuse_graph(work, "a copy to or from pageable memory");
    if (!reaches(work, dst) || !reaches(work, src))
        return fy_work_refuse_graph(work, "a copy between devices");
    return is_host_memory(dst) || is_host_memory(src)
               ? fy_work_refuse_capture(work, "a copy to or from the host")
               : FERRY_OK;
}

static ferry_status route(const fy_move *move, ferry_stream *stream)
{
    const fy_location *dst = &move->dst, *src = &move->src;
    bool overlaps = operands_overlap(move);
    ferry_context *context = fy_choose_context(dst, src, stream);
    if (!context)
        return fy_move_on_host(move, overlaps);

    fy_work work;
    fy_resource *resources[] = {fy_location_resource(dst), fy_location_resource(src)};
    FERRY_TRY(fy_work_begin_replayable(&work, context, stream));
    FERRY_TRY(check_for_graphs(move, &work));
    FERRY_TRY(fy_work_admit(&work, resources, 2));

    bool pageable = dst->kind == FERRY_MEMORY_PAGEABLE || src->kind == FERRY_MEMORY_PAGEABLE;
    bool must_wait = pageable || (is_host_memory(dst) && is_host_memory(src) && !work.recorder);
    bool blocks = !stream && !work.recorder;
    if ((must_wait && suits_host(move)) || (pageable && overlaps)) {
        FERRY_TRY(fy_move_wait(move, &work));
        return fy_move_on_host(move, overlaps);
    }
    if (move->plan.rank > 0 || move->purpose != FY_TO_COPY || overlaps) {
        FERRY_TRY(fy_check_kernel_access(dst->memory));
        FERRY_TRY(fy_check_kernel_access(src->memory));
    }
    if (pageable)
        return fy_move_pageable(move, &work);
    if (blocks && is_better_packed(move, fy_location_is_pinned(src)))
        return fy_move_staged(move, &work, fy_location_is_pinned(src));

    ferry_status status = blocks ? fy_follow_other_device(move, &work) : FERRY_OK;
    if (status == FERRY_OK)
        status = reaches(&work, dst) && reaches(&work, src)
                     ? fy_move_on_device(move, &work, overlaps)
                     : fy_move_between_devices(move, &work);
    return fy_finish_work(&work, resources, 2, must_wait || blocks, status);
}

static ferry_status run(fy_move *move, const fy_operand *dst, const fy_operand *src, int ndim,
                        const int64_t *shape, int64_t item_size, ferry_stream *stream)
{
    FY_OPTIONAL_OBJECT(stream, &fy_stream_class);
    if (!fy_plan_make(&move->plan, move->purpose, ndim, shape, dst->strides, src->strides,
                      item_size))
        return FERRY_OK;
    FERRY_TRY(fy_location_open(&move->dst, dst, fy_plan_dst_span(&move->plan), true));
    fy_stretch src_span = fy_plan_src_span(&move->plan, fy_move_src_run(move));
    ferry_status status = fy_location_open(&move->src, src, src_span, false);
    if (status == FERRY_OK) {
        status = route(move, stream);
        fy_location_close(&move->src);
    }
    fy_location_close(&move->dst);
    return status;
}

ferry_status fy_transfer_copy(const fy_operand *dst, const fy_operand *src, int ndim,
                              const int64_t *shape, int64_t item_size, ferry_stream *stream)
{
    fy_move move;
    move.purpose = FY_TO_COPY;
    return run(&move, dst, src, ndim, shape, item_size, stream);
}

ferry_status fy_transfer_convert(const fy_operand *dst, fy_scalar dst_type, const fy_operand *src,
                                 fy_scalar src_type, int ndim, const int64_t *shape,
                                 ferry_stream *stream)
{
    fy_move move;
    move.purpose = dst_type == src_type ? FY_TO_COPY : FY_TO_CAST;
    move.dst_type = dst_type;
    move.src_type = src_type;
    return run(&move, dst, src, ndim, shape, fy_scalar_size(dst_type), stream);
}
