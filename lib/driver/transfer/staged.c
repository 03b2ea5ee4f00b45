/*
 * Staged transfers. The packed bytes are cut into pieces, and each goes through a slot of a pinned
 * ring. Any thread packs or unpacks the next piece that is open. The caller also conducts: it alone
 * calls the driver, sends batches of neighbouring slots across the bus, and opens pieces as their
 * slots come free (up) or fill (down). So the driver never touches the caller's host memory.
 * A small download is a single piece, and may go through a tray in place of a ring.
 */
#include "driver/transfer/move.h"

#include "base/arithmetic.h"
#include "base/pages.h"
#include "base/workers.h"
#include "driver/transfer/ring.h"
#include "driver/transfer/tuning.h"
#include "layout/loops/tiles.h"

enum {
    FAULT_LEAD = 32 << 20 /* how far ahead of the pieces a fresh destination is faulted in */
};

typedef struct pipeline {
    const fy_move *move;
    const fy_feed *feed; /* what packs the pieces in place of the move's source, or NULL */
    const fy_backend *backend;
    fy_ring *ring;          /* NULL with a tray */
    const fy_range *pinned; /* the ring's or the tray's */
    fy_packing packing;
    fy_tuning tuning;
    int64_t pieces;
    bool upload, far_is_dense;
    fy_address far; /* its start, if it is laid out as the packed bytes are */

    /* The conductor's own. The first three count pieces from the start. */
    _Alignas(FY_CACHE_LINE) int64_t hosted; /* packed or unpacked */
    int64_t sent, landed;
    int64_t batches_sent, batches_landed;
    int64_t batch_stops[FY_RING_MARKERS];
    ferry_status status;

    _Alignas(FY_CACHE_LINE) _Atomic int64_t next; /* the first piece that no thread has taken */
    _Atomic int64_t open;                         /* the first that none may take yet */
    _Atomic int64_t due;                          /* the first that the bus will not need soon */
    fy_fresh_pages fresh; /* a dense destination with no pages yet; otherwise its start is NULL */
    atomic_int lanes;
    atomic_bool abandoned;
    _Alignas(FY_CACHE_LINE) atomic_bool hosted_slots[FY_MAX_SLOTS];
} pipeline;

static fy_stretch stretch_of(const pipeline *self, int64_t first, int64_t stop)
{
    return (fy_stretch){first * self->tuning.piece,
                        FY_MIN(stop * self->tuning.piece, self->packing.size)};
}

static size_t slot_offset(const pipeline *self, int64_t piece)
{
    return (size_t)(piece % self->tuning.slots * self->tuning.piece);
}

/* A piece that the bus may have to wait for is packed the quickest way. */
static fy_caching caching_of(const pipeline *self, int64_t piece)
{
    bool urgent = self->tuning.caching == FY_INTO_SHARED_CACHE && piece < atomic_load(&self->due);
    return urgent ? FY_BYPASS_CACHE : self->tuning.caching;
}

/* False if the feed has failed. */
static bool host_piece(const pipeline *self, int lane, int64_t piece)
{
    const fy_caching caching = caching_of(self, piece);
    char *slot = self->pinned->host + slot_offset(self, piece);
    if (self->feed)
        return self->feed->fill(self->feed->state, lane, slot, stretch_of(self, piece, piece + 1));
    for (fy_stretch left = stretch_of(self, piece, piece + 1); left.start < left.stop;) {
        fy_plan plan;
        int64_t size = fy_packing_plan(&self->packing, FY_NEAR, left.start, left.stop, &plan);
        fy_loop_copy_piece(self->upload ? slot : self->move->dst.host,
                           self->upload ? self->move->src.host : slot, &plan, caching);
        left.start += size;
        slot += size;
    }
    return true;
}

/* Does a little of the host's work. False if none is open. */
static bool work_a_piece(pipeline *self, int lane)
{
    int64_t piece = atomic_load(&self->next);
    if (self->fresh.start &&
        fy_pages_populate_next(&self->fresh, (size_t)(piece * self->tuning.piece + FAULT_LEAD)))
        return true;
    while (piece < atomic_load(&self->open)) {
        if (atomic_compare_exchange_weak(&self->next, &piece, piece + 1)) {
            if (host_piece(self, lane, piece))
                atomic_store(&self->hosted_slots[piece % self->tuning.slots], true);
            else
                atomic_store(&self->abandoned, true);
            return true;
        }
    }
    return false;
}

/* Queues the device's part for pieces whose slots are neighbours. */
static ferry_status queue_batch(const pipeline *self, fy_queue *queue, int64_t first, int64_t stop)
{
    const fy_backend *backend = self->backend;
    fy_stretch stretch = stretch_of(self, first, stop);
    size_t offset = slot_offset(self, first), size = (size_t)(stretch.stop - stretch.start);
    char *slots = self->pinned->host + offset;
    if (self->far_is_dense) {
        fy_address far = self->far + (fy_address)stretch.start;
        return self->upload ? backend->upload(queue, far, slots, size)
                            : backend->download(queue, slots, far, size);
    }
    bool copies = !self->tuning.zero_copy;
    fy_address packed = (copies ? self->ring->twin.address : self->pinned->address) + offset;
    if (copies && self->upload)
        FERRY_TRY(backend->upload(queue, packed, slots, size));
    FERRY_TRY(fy_queue_end(self->move, &self->packing, FY_FAR, backend, queue, packed, stretch));
    return copies && !self->upload ? backend->download(queue, slots, packed, size) : FERRY_OK;
}

/* A batch that is not full goes only if the bus would otherwise fall idle. */
static ferry_status send_batch(pipeline *self)
{
    const fy_tuning *tuning = &self->tuning;
    int64_t in_flight = self->batches_sent - self->batches_landed;
    int64_t ready = self->upload ? self->hosted : self->hosted + tuning->slots;
    int64_t full = self->sent + FY_MIN(tuning->batch, tuning->slots - self->sent % tuning->slots);
    full = FY_MIN(full, self->pieces);
    int64_t stop = FY_MIN(ready, full);
    if (stop == self->sent || in_flight >= (stop == full ? FY_RING_MARKERS : 2))
        return FERRY_OK;

    fy_queue *queue = self->ring->queues[self->batches_sent % tuning->queues];
    int64_t index = self->batches_sent % FY_RING_MARKERS;
    FERRY_TRY(queue_batch(self, queue, self->sent, stop));
    FERRY_TRY(self->backend->marker_record(self->ring->markers[index], queue));
    self->sent = self->batch_stops[index] = stop;
    self->batches_sent++;
    return FERRY_OK;
}

static ferry_status land_batch(pipeline *self)
{
    if (self->batches_landed == self->batches_sent)
        return FERRY_OK;
    int64_t index = self->batches_landed % FY_RING_MARKERS;
    bool done;
    FERRY_TRY(self->backend->marker_query(self->ring->markers[index], FY_FOR_USER, &done));
    if (done) {
        self->landed = self->batch_stops[index];
        self->batches_landed++;
        int64_t open = self->upload ? self->landed + self->tuning.slots : self->landed;
        atomic_store(&self->open, FY_MIN(open, self->pieces));
        atomic_store_explicit(&self->due, self->landed + self->tuning.lead, memory_order_relaxed);
    }
    return FERRY_OK;
}

static void collect_pieces(pipeline *self)
{
    for (;; self->hosted++) {
        atomic_bool *hosted = &self->hosted_slots[self->hosted % self->tuning.slots];
        if (!atomic_load(hosted))
            return;
        atomic_store_explicit(hosted, false, memory_order_relaxed);
    }
}

/* Returns when the bus has finished. */
static ferry_status conduct(pipeline *self)
{
    for (unsigned turns = 0; self->landed < self->pieces;) {
        if (atomic_load(&self->abandoned))
            return FERRY_OS_ERROR;
        int64_t before = self->sent + self->landed;
        collect_pieces(self);
        FERRY_TRY(send_batch(self));
        FERRY_TRY(land_batch(self));
        if (self->sent + self->landed != before ||
            (atomic_load(&self->lanes) < FY_ENOUGH_LANES && work_a_piece(self, 0)))
            turns = 0;
        else
            fy_relax(&turns);
    }
    return FERRY_OK;
}

static void run_lane(void *job, int lane)
{
    pipeline *self = job;
    atomic_fetch_add(&self->lanes, 1);
    if (lane == 0 && (self->status = conduct(self)) != FERRY_OK)
        atomic_store(&self->abandoned, true);
    unsigned turns = 0;
    while (atomic_load(&self->next) < self->pieces && !atomic_load(&self->abandoned)) {
        if (work_a_piece(self, lane))
            turns = 0;
        else
            fy_relax(&turns);
    }
}

static ferry_status run_single_piece(const pipeline *self)
{
    if (self->upload && !host_piece(self, 0, 0))
        return FERRY_OS_ERROR;
    FERRY_TRY(queue_batch(self, self->ring->queues[0], 0, 1));
    FERRY_TRY(self->backend->queue_synchronize(self->ring->queues[0], FY_FOR_USER));
    if (!self->upload)
        host_piece(self, 0, 0);
    return FERRY_OK;
}

/* Queued behind the work, a download waits once, and not first for the work and then for itself. */
static ferry_status run_on_tray(pipeline *self, const fy_work *work, fy_tray *tray)
{
    fy_resource *far = fy_location_resource(&self->move->src);
    self->ring = NULL;
    self->tuning.zero_copy = true; /* only a ring has a twin */
    self->pinned = &tray->pinned;
    ferry_status status = fy_finish_work(work, &far, 1, true, queue_batch(self, work->queue, 0, 1));
    if (status == FERRY_OK)
        host_piece(self, 0, 0);
    if (status == FERRY_OK || fy_work_settle(work))
        fy_tray_return(tray);
    return status;
}

static char *find_fresh_destination(const pipeline *self)
{
    int64_t offset;
    if (self->upload || !fy_packing_is_dense(&self->packing, FY_NEAR, &offset))
        return NULL;
    char *start = self->move->dst.host + offset;
    return fy_pages_are_fresh(start, (size_t)self->packing.size) ? start : NULL;
}

static ferry_status run_pieces(pipeline *self)
{
    self->fresh = (fy_fresh_pages){find_fresh_destination(self), (size_t)self->packing.size, 0};
    self->hosted = self->sent = self->landed = self->batches_sent = self->batches_landed = 0;
    atomic_init(&self->next, 0);
    atomic_init(&self->open, self->upload ? FY_MIN(self->tuning.slots, self->pieces) : 0);
    atomic_init(&self->due, self->tuning.lead);
    atomic_init(&self->lanes, 0);
    atomic_init(&self->abandoned, false);
    for (int i = 0; i < self->tuning.slots; i++)
        atomic_init(&self->hosted_slots[i], false);
    bool shareable = self->upload || fy_plan_is_nested(&self->move->plan);
    fy_workers_run(FY_TRANSFER_CREW, shareable ? self->tuning.lanes : 1, run_lane, self);
    return self->status;
}

static ferry_status stage(const fy_move *move, const fy_work *work, bool near_is_src,
                          const fy_feed *feed)
{
    pipeline self;
    self.move = move;
    self.feed = feed;
    self.backend = work->context->backend;
    self.upload = near_is_src;
    fy_move_pack(move, near_is_src, &self.packing);
    self.tuning = feed ? feed->tuning : fy_choose_tuning(&self.packing);
    self.pieces = fy_divide_up(self.packing.size, self.tuning.piece);
    int64_t offset = 0;
    self.far_is_dense = fy_packing_is_dense(&self.packing, FY_FAR, &offset);
    self.far = (near_is_src ? move->dst.address : move->src.address) + (fy_address)offset;

    bool may_queue = self.tuning.suits_tray && !fy_timeline_would_link_streams(work->timeline);
    fy_tray *tray = may_queue ? fy_tray_take(work->context) : NULL;
    if (tray)
        return run_on_tray(&self, work, tray);

    /* First, or a stalled stream would keep a ring and workers from the thread that can free it. */
    FERRY_TRY(fy_move_wait(move, work));
    FERRY_TRY(fy_ring_take(work->context, &self.ring));
    self.pinned = &self.ring->pinned;
    if (!self.far_is_dense && !self.tuning.zero_copy)
        self.tuning.zero_copy = !fy_ring_ensure_twin(work->context, self.ring);
    if (self.backend->begin_burst)
        self.backend->begin_burst(work->context->native);
    ferry_status status = self.pieces == 1 ? run_single_piece(&self) : run_pieces(&self);
    if (self.backend->end_burst)
        self.backend->end_burst();
    return fy_ring_return(work->context, self.ring,
                          near_is_src ? move->dst.memory : move->src.memory, status);
}

ferry_status fy_move_staged(const fy_move *move, const fy_work *work, bool near_is_src)
{
    return stage(move, work, near_is_src, NULL);
}

ferry_status fy_move_fed(const fy_move *move, const fy_work *work, const fy_feed *feed)
{
    return stage(move, work, true, feed);
}
