#include "array/file/contents.h"

#include <ferry/stream.h>

#include "array/array.h"
#include "array/file/npy_header.h"
#include "base/arithmetic.h"

enum {
    PIECE_BYTES = 4 << 20
};

ferry_status fy_contents_open(fy_contents *self, const ferry_array *array)
{
    fy_axes axes = fy_array_axes(array);
    unsigned order = fy_resolve_order(axes, fy_array_itemsize(array), FERRY_ORDER_A);
    FERRY_TRY(fy_npy_describe(array->storage.dtype, axes, order, &self->header));
    if (order == FERRY_ORDER_F)
        FERRY_TRY(ferry_array_transpose(array, 0, NULL, &self->elements));
    else
        self->elements = ferry_retain(array);
    self->size = self->header.length + ferry_array_nbytes(array);
    self->next = self->header.data;
    self->left = self->header.length;
    return FERRY_OK;
}

void fy_contents_close(fy_contents *self)
{
    fy_text_free(&self->header);
    ferry_clear(&self->elements);
    ferry_clear(&self->buffer);
}

/* Whether the elements are dense in plain host memory, which no queued work can be writing. */
static bool lie_ready(const ferry_array *array)
{
    if (array->storage.stream || !ferry_array_is_c_contiguous(array) ||
        ferry_memory_get_kind(array->storage.memory) != FERRY_MEMORY_PAGEABLE)
        return false;
    FERRY_AUTO ferry_memory *pinned =
        fy_memory_find_host(ferry_array_data(array), ferry_array_nbytes(array));
    return !pinned;
}

/*
 * Selects the most elements, up to `limit`, that follow `position` in C order and form a box: some
 * steps along one axis, with all of the axes after it. Earlier calls must have led to `position`.
 */
static void select_box(fy_axes axes, int64_t position, int64_t limit, fy_layout *box)
{
    fy_layout_set(box, axes);
    for (int axis = axes.ndim; axis-- > 0;) {
        int64_t length = axes.shape[axis], index = position % length;
        box->offset += index * axes.strides[axis];
        box->shape[axis] = FY_MAX(FY_MIN(limit, length - index), 1);
        position /= length;
        limit /= length;
    }
}

/* Between two writes the workers fall asleep, so a large device array is quicker through pinned
 * memory, which needs none of them. */
static ferry_status make_buffer(fy_contents *self, size_t size)
{
    const fy_storage *storage = &self->elements->storage;
    if (ferry_memory_get_kind(storage->memory) != FERRY_MEMORY_DEVICE ||
        size == ferry_array_nbytes(self->elements))
        return fy_memory_allocate_pageable(size, &self->buffer);
    /* A stream that is recording a graph refuses this, and so is given no copy to record. */
    fy_work work;
    FERRY_TRY(fy_work_begin(&work, ferry_memory_context(storage->memory), storage->stream));
    return ferry_memhostalloc(ferry_memory_context(storage->memory), size, 0, &self->buffer);
}

static ferry_status copy_piece(fy_contents *self, int64_t *count)
{
    const ferry_array *array = self->elements;
    size_t itemsize = fy_array_itemsize(array);
    int64_t limit = FY_MIN(FY_MAX(PIECE_BYTES / (int64_t)itemsize, 1), ferry_array_size(array));
    if (!self->buffer)
        FERRY_TRY(make_buffer(self, (size_t)limit * itemsize));

    fy_layout box;
    select_box(fy_array_axes(array), self->position, limit, &box);
    fy_layout dense = box;
    fy_layout_make_dense(&dense, itemsize, FERRY_ORDER_C);
    fy_operand target = {.memory = self->buffer, .strides = dense.strides};
    fy_operand source = fy_array_operand(array, box.offset, box.strides);
    *count = fy_shape_size(box.ndim, box.shape);
    ferry_stream *stream = array->storage.stream;
    FERRY_TRY(fy_transfer_copy(&target, &source, box.ndim, box.shape, (int64_t)itemsize, stream));
    bool queued = stream && ferry_memory_get_kind(self->buffer) == FERRY_MEMORY_PINNED;
    return queued ? ferry_stream_synchronize(stream) : FERRY_OK;
}

ferry_status fy_contents_refill(fy_contents *self)
{
    if (self->left > 0)
        return FERRY_OK;
    int64_t count = ferry_array_size(self->elements) - self->position;
    if (count == 0) {
        ferry_clear(&self->buffer);
    } else if (self->position == 0 && lie_ready(self->elements)) {
        self->next = ferry_array_data(self->elements);
    } else {
        FERRY_TRY(copy_piece(self, &count));
        self->next = fy_memory_host(self->buffer);
    }
    self->position += count;
    self->left = (size_t)count * fy_array_itemsize(self->elements);
    return FERRY_OK;
}
