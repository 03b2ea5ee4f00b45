/* Moves between two devices whose kernels cannot reach each other's memory. */
#include "driver/transfer/move.h"

#include <ferry/stream.h>

#include "base/arithmetic.h"

/* Each device has a queue and scratch. The source's packs, and the destination's fetches and
 * unpacks. */
typedef struct crossing {
    const fy_move *move;
    fy_packing packing;
    const fy_work *from, *to;
    fy_address packed, fetched;
} crossing;

static ferry_context *context_of(const fy_location *location)
{
    return location->memory->block->context;
}

ferry_status fy_follow_other_device(const fy_move *move, const fy_work *work)
{
    const fy_location *locations[] = {&move->dst, &move->src};
    for (size_t i = 0; i < FY_COUNT(locations); i++) {
        if (fy_location_is_pinned(locations[i]) || context_of(locations[i]) == work->context)
            continue;
        fy_work other;
        FERRY_TRY(fy_work_begin(&other, context_of(locations[i]), NULL));
        FERRY_TRY(fy_work_follow(work, &other));
    }
    return FERRY_OK;
}

static ferry_status cross_stretch(const crossing *self, fy_stretch stretch)
{
    const fy_work *from = self->from, *to = self->to;
    const fy_backend *backend = to->context->backend;
    FERRY_TRY(fy_work_follow(from, to));
    FERRY_TRY(fy_queue_end(self->move, &self->packing, FY_NEAR, backend, from->queue, self->packed,
                           stretch));
    FERRY_TRY(fy_work_follow(to, from));
    FERRY_TRY(backend->copy_peer(to->queue, to->context->native, self->fetched,
                                 from->context->native, self->packed,
                                 (size_t)(stretch.stop - stretch.start)));
    return fy_queue_end(self->move, &self->packing, FY_FAR, backend, to->queue, self->fetched,
                        stretch);
}

/* `other` is a queue of the second device. The call's own ends up ordered after it. */
static ferry_status cross(const fy_move *move, const fy_work *own, const fy_work *other,
                          bool own_is_src)
{
    crossing self = {
        .move = move, .from = own_is_src ? own : other, .to = own_is_src ? other : own};
    fy_move_pack(move, true, &self.packing);
    int64_t size = self.packing.size, step = fy_packing_stretch(&self.packing, FY_SCRATCH_BYTES);

    FERRY_AUTO ferry_memory *packed = NULL;
    FERRY_AUTO ferry_memory *fetched = NULL;
    FERRY_TRY(fy_memory_allocate_for(self.from, (size_t)FY_MIN(step, size), &packed));
    FERRY_TRY(fy_memory_allocate_for(self.to, (size_t)FY_MIN(step, size), &fetched));
    self.packed = fy_memory_address(packed);
    self.fetched = fy_memory_address(fetched);
    fy_resource *resources[] = {fy_location_resource(&move->dst), fy_location_resource(&move->src),
                                fy_memory_resource(packed), fy_memory_resource(fetched)};
    FERRY_TRY(fy_work_admit(own, resources, FY_COUNT(resources)));
    FERRY_TRY(fy_work_admit(other, resources, FY_COUNT(resources)));

    ferry_status status = FERRY_OK;
    for (int64_t start = 0; start < size && status == FERRY_OK; start += step)
        status = cross_stretch(&self, (fy_stretch){start, FY_MIN(start + step, size)});
    if (status == FERRY_OK)
        status = fy_work_follow(own, other);
    status = fy_finish_work(other, resources, FY_COUNT(resources), false, status);
    return fy_finish_work(own, resources, FY_COUNT(resources), false, status);
}

ferry_status fy_move_between_devices(const fy_move *move, const fy_work *work)
{
    const fy_plan *plan = &move->plan;
    ferry_context *dst = context_of(&move->dst), *src = context_of(&move->src);
    if (plan->rank == 0 && move->purpose == FY_TO_COPY)
        return work->context->backend->copy_peer(
            work->queue, dst->native, move->dst.address + (fy_address)plan->dst_offset, src->native,
            move->src.address + (fy_address)plan->src_offset, (size_t)plan->run);

    bool own_is_src = fy_memory_is_reachable(move->src.memory, work->context);
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_TRY(ferry_stream_create(own_is_src ? dst : src, FERRY_STREAM_NON_BLOCKING, &stream));
    fy_work other;
    FERRY_TRY(fy_work_begin(&other, stream->context, stream));
    return cross(move, work, &other, own_is_src);
}
