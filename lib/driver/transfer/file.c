/*
 * The file is read with pread(), and never mapped: a mapped file that shrinks, or a disk that
 * fails, would kill the process with SIGBUS.
 */
#include "driver/transfer/file.h"

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/bulk.h"
#include "base/file.h"
#include "base/pages.h"
#include "base/workers.h"
#include "driver/transfer/move.h"
#include "driver/transfer/ring.h"
#include "layout/loops/vector.h"

enum {
    MOST_LANES = 16
};

typedef struct reading {
    const fy_file_part *part;
    int64_t size;
    int64_t piece;
    char *host; /* the destination of a read; in an upload, room for one piece for each lane */
    _Atomic int64_t next; /* of a read: the first byte that no thread has taken */
    atomic_int error;     /* from fy_file_read_at() */
} reading;

static bool read_piece(reading *self, char *piece, fy_stretch stretch)
{
    const fy_file_part *part = self->part;
    size_t size = (size_t)(stretch.stop - stretch.start);
    int error = fy_file_read_at(part->file, piece, size, part->offset + stretch.start);
    if (error != 0) {
        atomic_store(&self->error, error);
        return false;
    }
    if (part->convert)
        part->convert(part->state, piece, size);
    return true;
}

static ferry_status conclude(const reading *self, ferry_status status)
{
    FERRY_TRY(fy_file_explain_read(atomic_load(&self->error), self->part->offset + self->size));
    return status;
}

/* The most whole grains that fit in `size`, or else one. */
static int64_t whole_grains(const fy_file_part *part, int64_t size)
{
    return FY_MAX(size / part->grain, 1) * part->grain;
}

static void run_lane(void *job, int lane)
{
    (void)lane;
    reading *self = job;
    while (atomic_load(&self->error) == 0) {
        int64_t start = atomic_fetch_add(&self->next, self->piece);
        if (start >= self->size)
            return;
        read_piece(self, self->host + start,
                   (fy_stretch){start, FY_MIN(start + self->piece, self->size)});
    }
}

/* A piece is a huge page, since threads that met in one would each clear a copy of it. */
ferry_status fy_transfer_read(const ferry_memory *dst, const fy_file_part *part)
{
    reading self = {.part = part,
                    .size = (int64_t)dst->size,
                    .host = fy_memory_host(dst),
                    .piece = whole_grains(part, FY_HUGE_PAGE)};
    int64_t pieces = fy_divide_up(self.size, self.piece);
    fy_workers_run(FY_TRANSFER_CREW, (int)FY_MIN(pieces, MOST_LANES), run_lane, &self);
    return conclude(&self, FERRY_OK);
}

/* Read straight into its slot, a piece would stay in this core's cache, where the bus is slow to
 * fetch it. That costs more than a second copy does. */
static bool fill_slot(void *state, int lane, char *slot, fy_stretch stretch)
{
    reading *self = state;
    char *own = self->host + lane * self->piece;
    if (!read_piece(self, own, stretch))
        return false;
    fy_copy_uncached(slot, own, (size_t)(stretch.stop - stretch.start), false);
    fy_uncached_fence();
    return true;
}

static fy_tuning choose_tuning(const fy_move *move, const fy_file_part *part)
{
    fy_packing packing;
    fy_move_pack(move, true, &packing);
    fy_tuning tuning = fy_choose_tuning(&packing);
    int64_t batch = tuning.batch * tuning.piece;
    tuning.piece = whole_grains(part, tuning.piece);
    tuning.slots = (int)FY_MIN(FY_RING_BYTES / tuning.piece, FY_MAX_SLOTS);
    tuning.batch = (int)FY_MAX(batch / tuning.piece, 1);
    return tuning;
}

ferry_status fy_transfer_upload(const ferry_memory *dst, const fy_file_part *part,
                                ferry_stream *stream)
{
    fy_work work;
    fy_resource *resource = fy_memory_resource(dst);
    FERRY_TRY(fy_work_begin(&work, ferry_memory_context(dst), stream));
    FERRY_TRY(fy_work_admit(&work, &resource, 1));

    reading self = {.part = part, .size = (int64_t)dst->size};
    fy_move move = {
        .dst = {.kind = FERRY_MEMORY_DEVICE, .memory = dst, .address = fy_memory_address(dst)},
        .purpose = FY_TO_COPY};
    fy_plan_make(&move.plan, FY_TO_COPY, 0, NULL, NULL, NULL, self.size);
    fy_feed feed = {fill_slot, &self, choose_tuning(&move, part)};
    self.piece = feed.tuning.piece;
    FY_AUTO_FREE char *pieces =
        fy_allocate_bulk((size_t)(feed.tuning.lanes * self.piece), FY_CACHE_LINE);
    if (!pieces)
        return FERRY_MEMORY_ERROR;
    self.host = pieces;
    return conclude(&self, fy_move_fed(&move, &work, &feed));
}
