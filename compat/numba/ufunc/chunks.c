/*
 * Operands that the kernels cannot use where they lie go through buffers, a chunk at a time: those
 * on the host, of another dtype, or out of alignment. Where the bus is crossed, chunks take turns
 * on three lanes, each with a stream and buffers, so that upload, work and download overlap.
 */
#include <ferry/stream.h>

#include "base/arithmetic.h"
#include "compat/numba/ufunc/buffer.h"
#include "driver/stream/settle.h"

enum {
    LANES = 3,
    /* A core has one thread, so chunks of large cores grow toward this many,
     * by a limited factor. */
    WANTED_CORES = 1 << 14,
    MOST_GROWTH = 10,
    DEVICE_SHARE = 16, /* a lane takes no more than this part of a small device */
    SHRINKING = 8,     /* of the chunks, each time that a crowded device has no room for them */
    MOST_SHRINKING = SHRINKING * SHRINKING * SHRINKING
};

/* A chunk has one index of each axis before `axis`, `length` of that, and all of the later ones. */
typedef struct division {
    int axis;
    int64_t length, per_axis, count;
} division;

typedef struct lane {
    ferry_stream *stream;
    fy_buffer *buffers; /* one for each operand */
} lane;

typedef struct pipeline {
    fy_application *call;
    division chunks;
    int nlanes;
    lane lanes[LANES];
    fy_piece piece;
    fy_buffer buffers[];
} pipeline;

static bool is_usable(const fy_application *self, int operand)
{
    const ferry_array *array = self->operands[operand].array;
    const fy_slot *slot = &self->loop->slots[operand];
    if (!fy_array_is_on_device(array) || !(fy_array_flags(array) & FERRY_ALIGNED) ||
        array->storage.dtype->scalar != slot->dtype->scalar)
        return false;
    const fy_joint_plan *plan = &self->whole.plan;
    int64_t unit = fy_operand_unit(self, operand);
    for (const fy_joint_axis *axis = plan->axes; axis < plan->axes + plan->rank; axis++)
        if (axis->strides[operand] != unit && axis->strides[operand] % unit)
            return false;
    fy_axes core = fy_operand_core(self, operand);
    for (int i = 0; i < core.ndim; i++)
        if (core.shape[i] > 1 && core.strides[i] % (int64_t)slot->dtype->itemsize)
            return false;
    return !(slot->place->needs & FERRY_C_CONTIGUOUS) ||
           fy_is_contiguous(core, slot->dtype->itemsize, FERRY_ORDER_C);
}

/* What the buffers need for each index of `axis`. A double cannot overflow, and is near enough. */
static double bytes_per_index(const fy_application *self, int axis)
{
    const fy_joint_plan *plan = &self->whole.plan;
    double total = 0;
    for (int i = 0; i < self->noperands; i++) {
        if (!self->operands[i].buffered || plan->axes[axis].strides[i] == 0)
            continue;
        fy_axes core = fy_operand_core(self, i);
        double bytes = (double)self->loop->slots[i].dtype->itemsize *
                       (double)fy_shape_size(core.ndim, core.shape);
        for (int inner = axis + 1; inner < plan->rank; inner++)
            bytes *= plan->axes[inner].strides[i] ? (double)plan->axes[inner].extent : 1;
        total += bytes;
    }
    return total;
}

/* From the innermost axis outward, each is taken whole for as long as the buffers
 * stay in bounds. */
static division divide(const fy_application *self, int shrinking)
{
    const fy_joint_plan *plan = &self->whole.plan;
    double room = (double)fy_ufunc_limits.chunk_bytes;
    if (self->ufunc->sort == FY_GENERALIZED && plan->rank > 0) {
        double wanted = WANTED_CORES * bytes_per_index(self, plan->rank - 1);
        room = FY_MIN(FY_MAX(wanted, room), MOST_GROWTH * room);
    }
    room =
        FY_MIN(room, (double)self->context->device->info.total_memory / DEVICE_SHARE) / shrinking;
    for (int axis = plan->rank - 1; axis >= 0; axis--) {
        int64_t extent = plan->axes[axis].extent;
        double bytes = bytes_per_index(self, axis);
        if (bytes * (double)extent <= room)
            continue;
        division made = {.axis = axis, .length = FY_MAX((int64_t)(room / bytes), 1)};
        made.count = made.per_axis = fy_divide_up(extent, made.length);
        for (int outer = 0; outer < axis; outer++)
            made.count *= plan->axes[outer].extent;
        return made;
    }
    return (division){.axis = -1, .count = 1};
}

int64_t fy_ufunc_divide(fy_application *self)
{
    fy_joint_plan_reduce(&self->whole.plan, self->noperands > self->ninputs ? self->ninputs : 0);
    bool any = false;
    for (int i = 0; i < self->noperands; i++)
        any |= self->operands[i].buffered = self->operands[i].array && !is_usable(self, i);
    return any ? divide(self, 1).count : 1;
}

/* Makes `piece` that chunk, in the lane's buffers. */
static void select_chunk(pipeline *self, const lane *own, int64_t chunk)
{
    const fy_application *call = self->call;
    const division *chunks = &self->chunks;
    fy_joint_plan *plan = &self->piece.plan;
    self->piece = call->whole;
    self->piece.stream = own->stream;
    for (int axis = chunks->axis; axis >= 0; axis--) {
        int64_t extent = plan->axes[axis].extent;
        int64_t length = axis == chunks->axis ? chunks->length : 1;
        int64_t count = axis == chunks->axis ? chunks->per_axis : extent;
        int64_t start = chunk % count * length;
        fy_joint_plan_advance(plan, axis, start);
        plan->axes[axis].extent = FY_MIN(length, extent - start);
        chunk /= count;
    }
    for (int i = 0; i < call->noperands; i++)
        if (call->operands[i].buffered)
            fy_buffer_select(&own->buffers[i], call, i, &self->piece);
}

/* The first chunk is the largest, so it sizes the buffers. */
static ferry_status open_lanes(pipeline *self)
{
    const fy_application *call = self->call;
    bool overlapped = self->nlanes > 1;
    for (lane *own = self->lanes; own < self->lanes + self->nlanes; own++) {
        own->buffers = self->buffers + (own - self->lanes) * call->noperands;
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

static ferry_status start_chunk(pipeline *self, const lane *own, int64_t chunk,
                                fy_piece_runner *run, void *state)
{
    fy_application *call = self->call;
    select_chunk(self, own, chunk);
    for (int i = 0; i < call->noperands; i++) {
        fy_buffer *buffer = &own->buffers[i];
        if (!is_wanted_inside(call, own, i))
            continue;
        if (buffer->stage)
            fy_buffer_stage(buffer, FY_INWARD);
        FERRY_TRY(fy_buffer_transfer(buffer, FY_INWARD, own->stream));
        buffer->is_stale = false;
    }
    FERRY_TRY(run(call, &self->piece, state));
    for (int i = call->ninputs; i < call->noperands; i++) {
        const fy_buffer *buffer = &own->buffers[i];
        if (buffer->array && (buffer->stage || !fy_array_is_pageable(buffer->array)))
            FERRY_TRY(fy_buffer_transfer(buffer, FY_OUTWARD, own->stream));
    }
    return FERRY_OK;
}

/* The part of a chunk's way out that waits. It is put off until the lane is needed again. */
static ferry_status finish_chunk(const fy_application *call, const lane *own)
{
    for (int i = call->ninputs; i < call->noperands; i++) {
        const fy_buffer *buffer = &own->buffers[i];
        if (buffer->stage)
            fy_buffer_stage(buffer, FY_OUTWARD);
        else if (buffer->array && fy_array_is_pageable(buffer->array))
            FERRY_TRY(fy_buffer_transfer(buffer, FY_OUTWARD, own->stream));
    }
    return FERRY_OK;
}

static bool has_stage(const fy_application *call, const lane *own)
{
    for (int i = 0; i < call->noperands; i++)
        if (own->buffers[i].stage)
            return true;
    return false;
}

static ferry_status run_chunks(pipeline *self, fy_piece_runner *run, void *state, bool *opened)
{
    const fy_application *call = self->call;
    FERRY_TRY(open_lanes(self));
    *opened = true;
    for (int64_t chunk = 0; chunk < self->chunks.count + self->nlanes; chunk++) {
        const lane *own = &self->lanes[chunk % self->nlanes];
        if (has_stage(call, own))
            FERRY_TRY(ferry_stream_synchronize(own->stream));
        if (chunk >= self->nlanes)
            FERRY_TRY(finish_chunk(call, own));
        if (chunk < self->chunks.count)
            FERRY_TRY(start_chunk(self, own, chunk, run, state));
        else if (self->nlanes > 1)
            FERRY_TRY(ferry_stream_wait(call->stream, own->stream));
    }
    return FERRY_OK;
}

/* Nothing has been written unless it sets `opened`. */
static ferry_status run_pipeline(fy_application *self, division chunks, bool on_host,
                                 fy_piece_runner *run, void *state, bool *opened)
{
    int nlanes = on_host && !self->in_graph ? (int)FY_MIN(chunks.count, LANES) : 1;
    size_t nbuffers = (size_t)nlanes * (size_t)self->noperands;
    FY_AUTO_FREE pipeline *line = fy_calloc(1, sizeof *line + nbuffers * sizeof(fy_buffer));
    if (!line)
        return FERRY_MEMORY_ERROR;
    line->call = self;
    line->chunks = chunks;
    line->nlanes = nlanes;
    ferry_status status = run_chunks(line, run, state, opened);
    if (status == FERRY_OK && on_host && !self->may_return_early)
        status = ferry_stream_synchronize(self->stream);

    /* After a failure, no queued copy may touch the caller's memory. */
    for (const lane *own = line->lanes; own < line->lanes + nlanes; own++) {
        if (status != FERRY_OK && own->stream && on_host && !self->in_graph)
            fy_stream_settle(own->stream);
        ferry_release(own->stream);
    }
    for (size_t i = 0; i < nbuffers; i++)
        fy_buffer_free(&line->buffers[i]);
    return status;
}

ferry_status fy_ufunc_run_pieces(fy_application *self, fy_piece_runner *run, void *state)
{
    bool buffered = false, on_host = false;
    for (const fy_ufunc_operand *each = self->operands; each < self->operands + self->noperands;
         each++) {
        buffered |= each->buffered;
        on_host |= each->buffered && !fy_array_is_on_device(each->array);
    }
    if (!buffered)
        return run(self, &self->whole, state);

    /* A reducer's chunks decide the order of its operations,
     * so they never depend on what is free. */
    for (int shrinking = 1;; shrinking *= SHRINKING) {
        bool opened = false;
        ferry_status status =
            run_pipeline(self, divide(self, shrinking), on_host, run, state, &opened);
        if (status != FERRY_MEMORY_ERROR || opened || self->ufunc->sort == FY_REDUCER ||
            shrinking == MOST_SHRINKING)
            return status;
    }
}
