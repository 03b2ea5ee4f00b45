#include "compat/numba/ufunc/buffer.h"

#include "base/pages.h"

void fy_buffer_select(fy_buffer *self, const fy_application *call, int operand, fy_piece *piece)
{
    fy_joint_plan *plan = &piece->plan;
    const fy_slot *slot = &call->loop->slots[operand];
    fy_layout part;
    fy_layout_start(&part);
    part.offset = plan->offsets[operand];
    for (const fy_joint_axis *axis = plan->axes; axis < plan->axes + plan->rank; axis++)
        if (axis->strides[operand])
            fy_layout_push(&part, axis->extent, axis->strides[operand]);
    fy_axes core = fy_operand_core(call, operand);
    for (int i = 0; i < core.ndim; i++)
        fy_layout_push(&part, core.shape[i], core.strides[i]);

    /* An input that is broadcast across the chunks is brought in once. */
    self->is_stale = !self->storage.memory || self->is_stale || part.offset != self->part.offset ||
                     !fy_shapes_equal(fy_layout_axes(&part), fy_layout_axes(&self->part));
    self->array = call->operands[operand].array;
    self->storage.dtype = slot->dtype;
    self->part = part;
    atomic_init(&self->copied[FY_INWARD], 0);
    atomic_init(&self->copied[FY_OUTWARD], 0);

    /* In the array's own order the host moves the longest runs, and the device does the rest. */
    fy_layout dense;
    fy_layout_like(fy_layout_axes(&part), fy_array_itemsize(self->array), slot->dtype->itemsize,
                   slot->place->needs & FERRY_C_CONTIGUOUS ? FERRY_ORDER_C : FERRY_ORDER_K, &dense);
    memcpy(self->strides, dense.strides, (size_t)part.ndim * sizeof *self->strides);
    const int64_t *next = self->strides;
    for (fy_joint_axis *axis = plan->axes; axis < plan->axes + plan->rank; axis++)
        if (axis->strides[operand])
            axis->strides[operand] = *next++;
    plan->offsets[operand] = 0;
    piece->core_strides[operand] = next;
    piece->storages[operand] = &self->storage;
}

static size_t bytes_of(const fy_buffer *self)
{
    return (size_t)fy_shape_size(self->part.ndim, self->part.shape) * self->storage.dtype->itemsize;
}

ferry_status fy_buffer_allocate(fy_buffer *self, const fy_application *call, ferry_stream *stream,
                                bool staged)
{
    FERRY_TRY(fy_check_shape(self->part.ndim, self->part.shape, self->storage.dtype->itemsize));
    size_t size = bytes_of(self);
    FERRY_TRY(ferry_memalloc_async(call->context, size, 0, stream, &self->storage.memory));
    if (staged && fy_array_is_pageable(self->array) && size > 0 &&
        size <= (size_t)fy_ufunc_limits.chunk_bytes)
        return ferry_memhostalloc(call->context, size, 0, &self->stage);
    return FERRY_OK;
}

void fy_buffer_prepare_result(const fy_buffer *self)
{
    if (!self->stage)
        return;
    fy_reach reach = fy_axes_reach(fy_array_axes(self->array), fy_array_itemsize(self->array));
    size_t size = (size_t)(reach.high - reach.low);
    if (size == ferry_array_nbytes(self->array)) /* pages in gaps would only waste memory */
        fy_pages_populate_fresh(fy_array_host(self->array) + reach.low, size);
}

void fy_buffer_free(fy_buffer *self)
{
    ferry_release(self->stage);
    ferry_release(self->storage.memory);
}

typedef struct end {
    fy_operand operand;
    const ferry_dtype *dtype;
} end;

static end array_end(const fy_buffer *self)
{
    return (end){fy_array_operand(self->array, self->part.offset, self->part.strides),
                 self->array->storage.dtype};
}

static end own_end(const fy_buffer *self, const ferry_memory *memory)
{
    return (end){{memory, 0, NULL, self->strides}, self->storage.dtype};
}

void fy_buffer_stage(fy_buffer *self, fy_direction direction)
{
    const end ends[] = {own_end(self, self->stage), array_end(self)};
    char *starts[] = {fy_memory_host(self->stage), fy_array_host(self->array) + self->part.offset};
    const end *to = &ends[direction], *from = &ends[!direction];
    bool casts = to->dtype->scalar != from->dtype->scalar;
    fy_plan plan;
    if (!fy_plan_make(&plan, casts ? FY_TO_CAST : FY_TO_COPY, self->part.ndim, self->part.shape,
                      to->operand.strides, from->operand.strides, (int64_t)to->dtype->itemsize))
        return;
    if (casts)
        fy_loop_convert_together(starts[direction], to->dtype->scalar, starts[!direction],
                                 from->dtype->scalar, &plan, &self->copied[direction]);
    else /* the bus is slow on lines that lie in a core's own cache */
        fy_loop_copy_together(starts[direction], starts[!direction], &plan, FY_BYPASS_CACHE,
                              &self->copied[direction]);
}

ferry_status fy_buffer_transfer(const fy_buffer *self, fy_direction direction, ferry_stream *stream)
{
    const end ends[] = {own_end(self, self->storage.memory),
                        self->stage ? own_end(self, self->stage) : array_end(self)};
    const end *to = &ends[direction], *from = &ends[!direction];
    if (to->dtype->scalar != from->dtype->scalar)
        return fy_transfer_convert(&to->operand, to->dtype->scalar, &from->operand,
                                   from->dtype->scalar, self->part.ndim, self->part.shape, stream);
    return fy_transfer_copy(&to->operand, &from->operand, self->part.ndim, self->part.shape,
                            (int64_t)to->dtype->itemsize, stream);
}
