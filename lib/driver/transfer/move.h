/* A copy or cast whose operands have been located, and the routes that it can take. */
#ifndef FY_MOVE_H
#define FY_MOVE_H

#include "driver/memory/memory.h"
#include "driver/transfer/transfer.h"
#include "driver/transfer/tuning.h"
#include "layout/plan/packing.h"

enum {
    FY_SCRATCH_BYTES = 32 << 20 /* the most that a queued move takes, unless its operands overlap */
};

/* One operand. Its addresses are those of its first element. */
typedef struct fy_location {
    ferry_memory_kind kind;     /* PAGEABLE unless one block of ferry's holds all of it */
    const ferry_memory *memory; /* that block, or one that holds a part; otherwise NULL */
    ferry_memory *found;        /* `memory`, if it was looked up by address and so is held */
    fy_block *pageable;         /* the operand's own block if that is pageable, or NULL */
    char *host;                 /* NULL if the host cannot touch it */
    fy_address address;         /* 0 for pageable memory */
} fy_location;

typedef struct fy_move {
    fy_location dst, src;
    fy_purpose purpose;
    fy_scalar dst_type, src_type; /* in a cast */
    fy_plan plan;
} fy_move;

/* Locates an operand that lies within `span`. Unless it fails, fy_location_close() must follow. */
FERRY_CHECKED ferry_status fy_location_open(fy_location *location, const fy_operand *operand,
                                            fy_stretch span, bool written);
void fy_location_close(fy_location *location);

/* The context whose device does the work, or NULL if there is neither a stream nor any memory that
 * a device knows. `src` may be NULL. */
ferry_context *fy_choose_context(const fy_location *dst, const fy_location *src,
                                 const ferry_stream *stream);

static inline fy_resource *fy_location_resource(const fy_location *location)
{
    return location->memory ? fy_memory_resource(location->memory) : NULL;
}

static inline bool fy_location_is_pinned(const fy_location *location)
{
    return location->kind == FERRY_MEMORY_PINNED || location->kind == FERRY_MEMORY_MAPPED;
}

static inline bool fy_location_is_write_combined(const fy_location *location)
{
    return fy_location_is_pinned(location) &&
           location->memory->block->range.flags & FERRY_HOST_WRITE_COMBINED;
}

int64_t fy_move_src_run(const fy_move *move);
void fy_move_pack(const fy_move *move, bool near_is_src, fy_packing *out);

/* fy_work_wait_for_turn() with the move's operands. */
FERRY_CHECKED ferry_status fy_move_wait(const fy_move *move, const fy_work *work);

/* The routes. The operands have been admitted to `work`. */

/* Runs the host loops, at once. */
FERRY_CHECKED ferry_status fy_move_on_host(const fy_move *move, bool overlaps);

/* Only queues. The work's device can reach both operands. */
FERRY_CHECKED ferry_status fy_move_on_device(const fy_move *move, const fy_work *work,
                                             bool overlaps);

/* Only queues. The work's device can reach one operand, and the other is another device's. */
FERRY_CHECKED ferry_status fy_move_between_devices(const fy_move *move, const fy_work *work);

/* Orders the work after the default stream of any other device that holds an operand. */
FERRY_CHECKED ferry_status fy_follow_other_device(const fy_move *move, const fy_work *work);

/* Returns when it is complete. One operand is pageable. */
FERRY_CHECKED ferry_status fy_move_pageable(const fy_move *move, const fy_work *work);

/* Returns when it is complete. The host can touch the near operand, and the device the other. */
FERRY_CHECKED ferry_status fy_move_staged(const fy_move *move, const fy_work *work,
                                          bool near_is_src);

/* The source of a staged upload that is not in memory. */
typedef struct fy_feed {
    /* Writes a stretch of the bytes to a slot, on the thread of one of the tuning's lanes. False
     * abandons the upload. */
    bool (*fill)(void *state, int lane, char *slot, fy_stretch stretch);
    void *state;
    fy_tuning tuning;
} fy_feed;

/* fy_move_staged() of a dense upload from a feed. If the feed abandons it, that is an OSError whose
 * message is left to the caller. */
FERRY_CHECKED ferry_status fy_move_fed(const fy_move *move, const fy_work *work,
                                       const fy_feed *feed);

/* Queues a copy of a single run with the back end's dense calls. */
FERRY_CHECKED ferry_status fy_queue_dense(const fy_move *move, const fy_work *work);

/* Queues the kernels between an operand and a stretch of the packed bytes that is at `packed`. */
FERRY_CHECKED ferry_status fy_queue_end(const fy_move *move, const fy_packing *packing, fy_end end,
                                        const fy_backend *backend, fy_queue *queue,
                                        fy_address packed, fy_stretch stretch);

#endif
