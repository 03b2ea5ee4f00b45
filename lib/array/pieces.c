/* Reading whole arrays on the host without holding them there. */
#include "array/array.h"
#include "base/arithmetic.h"

enum {
    PIECE_BYTES = 16 << 20
};

typedef struct walk {
    const ferry_array *arrays[2];
    ferry_memory *buffers[2];
    int count;
    int64_t limit; /* of elements in a piece */
    fy_piece_reader *reader;
    void *state;
    bool stopped;
} walk;

/* `length` positions of `axis`, with all of the axes after it. */
static ferry_status read_piece(walk *self, const int64_t *offsets, int axis, int64_t length)
{
    const char *pieces[2] = {NULL, NULL};
    int64_t count = 0;
    for (int i = 0; i < self->count; i++) {
        const ferry_array *array = self->arrays[i];
        fy_axes axes = fy_array_axes(array);
        fy_layout dense;
        fy_layout_set(&dense, (fy_axes){axes.ndim - axis, axes.shape + axis, axes.strides + axis});
        dense.shape[0] = length;
        fy_layout_make_dense(&dense, fy_array_itemsize(array), FERRY_ORDER_C);
        fy_operand target = {.memory = self->buffers[i], .strides = dense.strides};
        fy_operand source = fy_array_operand(array, offsets[i], axes.strides + axis);
        FERRY_TRY(fy_transfer_copy(&target, &source, dense.ndim, dense.shape,
                                   (int64_t)fy_array_itemsize(array), array->storage.stream));
        pieces[i] = fy_memory_host(self->buffers[i]);
        count = fy_shape_size(dense.ndim, dense.shape);
    }
    self->stopped = !self->reader(self->state, pieces, (size_t)count);
    return FERRY_OK;
}

static ferry_status read_axis(walk *self, const int64_t *offsets, int axis)
{
    fy_axes axes = fy_array_axes(self->arrays[0]);
    int64_t length = axes.shape[axis];
    int64_t per_piece = self->limit / fy_shape_size(axes.ndim - axis - 1, axes.shape + axis + 1);
    for (int64_t at = 0, step; at < length && !self->stopped; at += step) {
        int64_t starts[2] = {0, 0};
        for (int i = 0; i < self->count; i++)
            starts[i] = offsets[i] + at * fy_array_axes(self->arrays[i]).strides[axis];
        step = per_piece > 0 ? FY_MIN(per_piece, length - at) : 1;
        FERRY_TRY(per_piece > 0 ? read_piece(self, starts, axis, step)
                                : read_axis(self, starts, axis + 1));
    }
    return FERRY_OK;
}

ferry_status fy_array_read_pieces(const ferry_array *first, const ferry_array *second,
                                  fy_piece_reader *reader, void *state)
{
    int64_t size = ferry_array_size(first);
    if (size == 0)
        return FERRY_OK;
    size_t first_item = fy_array_itemsize(first),
           second_item = second ? fy_array_itemsize(second) : 0;
    int64_t limit = FY_MIN(size, PIECE_BYTES);
    while (limit > 1 && (uint64_t)limit * FY_MAX(first_item, second_item) > PIECE_BYTES)
        limit /= 2;
    FERRY_AUTO ferry_memory *first_buffer = NULL;
    FERRY_AUTO ferry_memory *second_buffer = NULL;
    FERRY_TRY(fy_memory_allocate_pageable((size_t)limit * first_item, &first_buffer));
    FERRY_TRY(fy_memory_allocate_pageable((size_t)limit * second_item, &second_buffer));
    walk self = {{first, second},
                 {first_buffer, second_buffer},
                 second ? 2 : 1,
                 limit,
                 reader,
                 state,
                 false};
    const int64_t offsets[2] = {0, 0};
    return first->ndim == 0 ? read_piece(&self, offsets, 0, 1) : read_axis(&self, offsets, 0);
}
