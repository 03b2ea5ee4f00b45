/* Moves that one device makes alone, and so are only queued. */
#include "driver/transfer/move.h"

#include "base/arithmetic.h"

enum {
    RELAYED_BYTES = 256 << 10 /* below this a kernel may as well reach across the bus itself */
};

static ferry_status queue_kernel(const fy_move *move, bool casts, const fy_backend *backend,
                                 fy_queue *queue, fy_address dst, fy_address src,
                                 const fy_plan *plan)
{
    if (casts)
        return backend->convert(queue, dst, move->dst_type, src, move->src_type, plan);
    return backend->copy_strided(queue, dst, src, plan);
}

ferry_status fy_queue_end(const fy_move *move, const fy_packing *packing, fy_end end,
                          const fy_backend *backend, fy_queue *queue, fy_address packed,
                          fy_stretch stretch)
{
    bool gathers = (end == FY_NEAR) == packing->near_is_src;
    bool casts = end == FY_FAR && move->purpose == FY_TO_CAST;
    while (stretch.start < stretch.stop) {
        fy_plan plan;
        int64_t size = fy_packing_plan(packing, end, stretch.start, stretch.stop, &plan);
        FERRY_TRY(queue_kernel(move, casts, backend, queue, gathers ? packed : move->dst.address,
                               gathers ? move->src.address : packed, &plan));
        stretch.start += size;
        packed += (fy_address)size;
    }
    return FERRY_OK;
}

/* One stretch, from the source into `scratch` and on into the destination. A near operand that is
 * dense and pinned, at `host`, is left to the copy engine. */
static ferry_status relay_stretch(const fy_move *move, const fy_packing *packing,
                                  const fy_work *work, fy_address scratch, char *host,
                                  fy_stretch stretch)
{
    const fy_backend *backend = work->backend;
    size_t size = (size_t)(stretch.stop - stretch.start);
    if (packing->near_is_src) {
        FERRY_TRY(
            host ? backend->upload(work->queue, scratch, host + stretch.start, size)
                 : fy_queue_end(move, packing, FY_NEAR, backend, work->queue, scratch, stretch));
        return fy_queue_end(move, packing, FY_FAR, backend, work->queue, scratch, stretch);
    }
    FERRY_TRY(fy_queue_end(move, packing, FY_FAR, backend, work->queue, scratch, stretch));
    return host ? backend->download(work->queue, host + stretch.start, scratch, size)
                : fy_queue_end(move, packing, FY_NEAR, backend, work->queue, scratch, stretch);
}

/* Moves the packed bytes through device scratch, of up to `limit` bytes. */
static ferry_status relay(const fy_move *move, const fy_packing *packing, const fy_work *work,
                          int64_t limit)
{
    const int64_t step = packing->size <= limit ? limit : fy_packing_stretch(packing, limit);
    const fy_location *near = packing->near_is_src ? &move->src : &move->dst;
    int64_t offset;
    bool dense = fy_location_is_pinned(near) && fy_packing_is_dense(packing, FY_NEAR, &offset);

    FERRY_AUTO ferry_memory *scratch = NULL;
    FERRY_TRY(fy_memory_allocate_for(work, (size_t)FY_MIN(limit, packing->size), &scratch));
    fy_resource *resource = fy_memory_resource(scratch);
    FERRY_TRY(fy_work_admit(work, &resource, 1));
    ferry_status status = FERRY_OK;
    for (int64_t start = 0; start < packing->size && status == FERRY_OK; start += step)
        status = relay_stretch(move, packing, work, fy_memory_address(scratch),
                               dense ? near->host + offset : NULL,
                               (fy_stretch){start, FY_MIN(start + step, packing->size)});
    return fy_finish_work(work, &resource, 1, false, status);
}

ferry_status fy_queue_dense(const fy_move *move, const fy_work *work)
{
    const fy_backend *backend = work->backend;
    const fy_plan *plan = &move->plan;
    fy_address dst = move->dst.address + (fy_address)plan->dst_offset;
    fy_address src = move->src.address + (fy_address)plan->src_offset;
    size_t size = (size_t)plan->run;
    if (move->dst.kind == FERRY_MEMORY_PAGEABLE || fy_location_is_pinned(&move->dst))
        return backend->download(work->queue, move->dst.host + plan->dst_offset, src, size);
    if (move->src.kind == FERRY_MEMORY_PAGEABLE || fy_location_is_pinned(&move->src))
        return backend->upload(work->queue, dst, move->src.host + plan->src_offset, size);
    return backend->copy(work->queue, dst, src, size);
}

/* Whether to cross the bus in the pinned operand's order, and permute or cast on the device. */
static bool is_worth_relaying(const fy_packing *packing)
{
    int64_t offset;
    if (fy_packing_is_dense(packing, FY_FAR, &offset))
        return false;
    return packing->repeat_count > 0 ||
           (packing->size >= RELAYED_BYTES && fy_packing_is_dense(packing, FY_NEAR, &offset));
}

static bool changes_nothing(const fy_move *move)
{
    const fy_plan *plan = &move->plan;
    for (int i = 0; i < plan->rank; i++)
        if (plan->axes[i].dst_stride != plan->axes[i].src_stride)
            return false;
    return move->purpose == FY_TO_COPY && move->dst.address + (fy_address)plan->dst_offset ==
                                              move->src.address + (fy_address)plan->src_offset;
}

ferry_status fy_move_on_device(const fy_move *move, const fy_work *work, bool overlaps)
{
    fy_packing packing;
    if (overlaps) {
        fy_move_pack(move, true, &packing);
        return changes_nothing(move) ? FERRY_OK : relay(move, &packing, work, packing.size);
    }

    /* Between two pinned ranges the driver's copy would wait, so that is a kernel's job too. */
    bool src_pinned = fy_location_is_pinned(&move->src),
         dst_pinned = fy_location_is_pinned(&move->dst);
    if (move->plan.rank == 0 && move->purpose == FY_TO_COPY && !(src_pinned && dst_pinned))
        return fy_queue_dense(move, work);
    if (src_pinned != dst_pinned) {
        fy_move_pack(move, src_pinned, &packing);
        if (is_worth_relaying(&packing))
            return relay(move, &packing, work, FY_SCRATCH_BYTES);
    }
    return queue_kernel(move, move->purpose == FY_TO_CAST, work->backend, work->queue,
                        move->dst.address, move->src.address, &move->plan);
}
