/*
 * Operands that the kernels cannot use where they lie go through buffers, a chunk at a time: those
 * on the host, of another dtype, or out of alignment.
 *
 * Where the bus is crossed, chunks take turns on four lanes, each with a stream and buffers. In one
 * step the host packs the newest chunk into pinned memory, the one before it is queued, the device
 * works on a third, and the host unpacks the oldest. The host's copies set the pace, so the workers
 * share all of a step's at once, and begin while the caller is still queueing.
 */
#include <ferry/stream.h>

#include "base/arithmetic.h"
#include "base/workers.h"
#include "compat/numba/ufunc/buffer.h"
#include "compat/numba/ufunc/division.h"
#include "driver/stream/settle.h"

enum {
    LANES = 4,
    THREAD_BYTES = 256 << 10, /* the least of a step's copies that pays for another thread */
    SHRINKING = 8,            /* of the chunks, each time that a crowded device has no room */
    MOST_SHRINKING = SHRINKING * SHRINKING * SHRINKING
};

typedef struct lane {
    fy_piece piece; /* its present chunk, in its buffers and on its stream */
    ferry_stream *stream;
    fy_buffer *buffers; /* one for each operand */
} lane;

typedef struct pipeline {
    fy_application *call;
    fy_piece_runner *run;
    void *state; /* of `run` */
    fy_division chunks;
    int nlanes;
    lane *lanes;
    size_t staged_bytes; /* of one lane's pinned memory */

    /* The lanes that this step has work for, or NULL. */
    lane *to_pack, *to_queue, *to_unpack;
    ferry_status status; /* of the queueing, if that is done beside the copies */
} pipeline;

static lane *lane_of(const pipeline *self, int64_t chunk)
{
    return chunk >= 0 && chunk < self->chunks.count ? &self->lanes[chunk % self->nlanes] : NULL;
}

static void select_chunk(const pipeline *self, lane *own, int64_t chunk)
{
    const fy_application *call = self->call;
    own->piece = call->whole;
    own->piece.stream = own->stream;
    fy_division_select(&self->chunks, chunk, &own->piece.plan);
    for (int i = 0; i < call->noperands; i++)
        if (call->operands[i].buffered)
            fy_buffer_select(&own->buffers[i], call, i, &own->piece);
}

/* The first chunk is the largest, so it sizes the buffers. */
static ferry_status open_lanes(pipeline *self, fy_buffer *buffers)
{
    const fy_application *call = self->call;
    bool overlapped = self->nlanes > 1;
    for (lane *own = self->lanes; own < self->lanes + self->nlanes; own++) {
        own->buffers = buffers + (own - self->lanes) * call->noperands;
        if (overlapped) {
            FERRY_TRY(ferry_stream_create(call->context, FERRY_STREAM_NON_BLOCKING, &own->stream));
            FERRY_TRY(ferry_stream_wait(own->stream, call->stream));
        } else {
            own->stream = ferry_retain(call->stream);
        }
        select_chunk(self, own, 0);
        for (int i = 0; i < call->noperands; i++)
            if (call->operands[i].buffered)
                FERRY_TRY(fy_buffer_allocate(&own->buffers[i], call, own->stream, overlapped));
    }
    for (int i = 0; i < call->noperands; i++)
        self->staged_bytes += buffers[i].stage ? ferry_memory_size(buffers[i].stage) : 0;
    return FERRY_OK;
}

/* A generalized function may read a result that it is given, or leave some of it as it was. */
static bool is_wanted_inside(const fy_application *call, const lane *own, int operand)
{
    if (!call->operands[operand].buffered)
        return false;
    if (operand < call->ninputs)
        return own->buffers[operand].is_stale;
    return call->ufunc->sort == FY_GENERALIZED && call->operands[operand].given;
}

/* Queues the step's chunk, unless that has been done. */
static ferry_status queue_chunk(pipeline *self)
{
    fy_application *call = self->call;
    lane *own = self->to_queue;
    if (!own)
        return FERRY_OK;
    self->to_queue = NULL;
    for (int i = 0; i < call->noperands; i++) {
        if (!is_wanted_inside(call, own, i))
            continue;
        FERRY_TRY(fy_buffer_transfer(&own->buffers[i], FY_INWARD, own->stream));
        own->buffers[i].is_stale = false;
    }
    FERRY_TRY(self->run(call, &own->piece, self->state));
    for (int i = call->ninputs; i < call->noperands; i++) {
        const fy_buffer *buffer = &own->buffers[i];
        if (buffer->array && (buffer->stage || !fy_array_is_pageable(buffer->array)))
            FERRY_TRY(fy_buffer_transfer(buffer, FY_OUTWARD, own->stream));
    }
    return FERRY_OK;
}

static void queue_and_copy(void *job, int thread)
{
    pipeline *self = job;
    const fy_application *call = self->call;
    if (thread == 0)
        self->status = queue_chunk(self);
    for (int i = call->ninputs; self->to_unpack && i < call->noperands; i++)
        if (self->to_unpack->buffers[i].stage)
            fy_buffer_stage(&self->to_unpack->buffers[i], FY_OUTWARD);
    for (int i = 0; self->to_pack && i < call->noperands; i++)
        if (self->to_pack->buffers[i].stage && is_wanted_inside(call, self->to_pack, i))
            fy_buffer_stage(&self->to_pack->buffers[i], FY_INWARD);
}

static ferry_status pack_and_unpack(pipeline *self)
{
    if (self->to_unpack) {
        bool landed;
        FERRY_TRY(ferry_stream_query(self->to_unpack->stream, &landed));
        if (!landed) /* the device gets its next chunk before the host waits for it */
            FERRY_TRY(queue_chunk(self));
        /* Even if it has landed: only a wait is sure to report a kernel's fault. */
        FERRY_TRY(ferry_stream_synchronize(self->to_unpack->stream));
    }
    fy_workers_run(FY_TRANSFER_CREW, (int)(self->staged_bytes / THREAD_BYTES), queue_and_copy,
                   self);
    return self->status;
}

/* A download into pageable memory waits, so it is put off as unpacking is. */
static ferry_status download_unstaged(const fy_application *call, const lane *own)
{
    for (int i = call->ninputs; i < call->noperands; i++) {
        const fy_buffer *buffer = &own->buffers[i];
        if (buffer->array && !buffer->stage && fy_array_is_pageable(buffer->array))
            FERRY_TRY(fy_buffer_transfer(buffer, FY_OUTWARD, own->stream));
    }
    return FERRY_OK;
}

static ferry_status run_steps(pipeline *self)
{
    const fy_application *call = self->call;
    if (self->staged_bytes) {
        for (int i = call->ninputs; i < call->noperands; i++)
            fy_buffer_prepare_result(&self->lanes->buffers[i]);
        /* Earlier work on the stream may be using the arrays. */
        FERRY_TRY(ferry_stream_synchronize(self->lanes->stream));
    }
    const bool overlapped = self->nlanes > 1;
    const int64_t lag = overlapped ? LANES - 1 : 0;
    for (int64_t step = 0; step < self->chunks.count + lag; step++) {
        self->to_pack = lane_of(self, step);
        self->to_queue = lane_of(self, overlapped ? step - 1 : step);
        self->to_unpack = lane_of(self, step - lag);
        if (self->to_pack)
            select_chunk(self, self->to_pack, step);
        FERRY_TRY(self->staged_bytes ? pack_and_unpack(self) : queue_chunk(self));
        if (self->to_unpack)
            FERRY_TRY(download_unstaged(call, self->to_unpack));
    }
    for (int i = 0; overlapped && i < self->nlanes; i++)
        FERRY_TRY(ferry_stream_wait(call->stream, self->lanes[i].stream));
    return FERRY_OK;
}

/* Nothing has been written unless it sets `opened`. */
static ferry_status run_pipeline(pipeline *self, bool *opened)
{
    const fy_application *call = self->call;
    bool on_host = false;
    for (int i = 0; i < call->noperands; i++)
        on_host |= call->operands[i].buffered && !fy_array_is_on_device(call->operands[i].array);
    self->nlanes = on_host && !call->in_graph ? (int)FY_MIN(self->chunks.count, LANES) : 1;
    const size_t nbuffers = (size_t)self->nlanes * (size_t)call->noperands;
    FY_AUTO_FREE lane *lanes = self->lanes = fy_calloc((size_t)self->nlanes, sizeof *lanes);
    FY_AUTO_FREE fy_buffer *buffers = lanes ? fy_calloc(nbuffers, sizeof *buffers) : NULL;
    if (!buffers)
        return FERRY_MEMORY_ERROR;
    ferry_status status = open_lanes(self, buffers);
    *opened = status == FERRY_OK;
    if (*opened)
        status = run_steps(self);
    if (status == FERRY_OK && on_host && !call->may_return_early)
        status = ferry_stream_synchronize(call->stream);

    /* After a failure, no queued copy may touch the caller's memory. */
    for (const lane *own = lanes; own < lanes + self->nlanes; own++) {
        if (status != FERRY_OK && own->stream && on_host && !call->in_graph)
            fy_stream_settle(own->stream);
        ferry_release(own->stream);
    }
    for (size_t i = 0; i < nbuffers; i++)
        fy_buffer_free(&buffers[i]);
    return status;
}

ferry_status fy_ufunc_run_pieces(fy_application *self, fy_piece_runner *run, void *state)
{
    bool buffered = false;
    for (int i = 0; i < self->noperands; i++)
        buffered |= self->operands[i].buffered;
    if (!buffered)
        return run(self, &self->whole, state);

    /* A reducer's chunks decide the order of its operations,
     * so they never depend on what is free. */
    for (int shrinking = 1;; shrinking *= SHRINKING) {
        pipeline line = {
            .call = self, .run = run, .state = state, .chunks = fy_division_make(self, shrinking)};
        bool opened = false;
        ferry_status status = run_pipeline(&line, &opened);
        if (status != FERRY_MEMORY_ERROR || opened || self->ufunc->sort == FY_REDUCER ||
            shrinking == MOST_SHRINKING)
            return status;
    }
}
