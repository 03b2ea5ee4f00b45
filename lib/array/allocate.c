/* New arrays, in each kind of memory. */
#include <string.h>

#include <ferry/stream.h>

#include "array/array.h"

static ferry_status allocate_memory(const fy_placement *placement, size_t size, ferry_memory **out)
{
    ferry_context *context =
        placement->stream ? ferry_stream_context(placement->stream) : placement->context;
    switch (placement->kind) {
    case FERRY_MEMORY_DEVICE:
        return ferry_memalloc_async(context, size, placement->flags, placement->stream, out);
    case FERRY_MEMORY_MANAGED:
        return ferry_memallocmanaged(context, size, placement->flags, out);
    case FERRY_MEMORY_MAPPED:
        return ferry_memhostalloc(context, size, placement->flags | FERRY_HOST_MAPPED, out);
    case FERRY_MEMORY_PINNED:
        return ferry_memhostalloc(context, size, placement->flags, out);
    case FERRY_MEMORY_PAGEABLE:
        break;
    }
    FY_REQUIRE_FLAGS(placement->flags, 0);
    return fy_memory_allocate_pageable(size, out);
}

ferry_status fy_array_allocate(const fy_placement *placement, const ferry_dtype *dtype,
                               const fy_layout *layout, ferry_array **out)
{
    ferry_stream *stream = placement->stream;
    FY_OPTIONAL_STREAM(stream);
    FY_REQUIRE(out);
    fy_reach reach = fy_axes_reach(fy_layout_axes(layout), dtype->itemsize);
    ferry_memory *memory;
    FERRY_TRY(allocate_memory(placement, (size_t)(reach.high - reach.low), &memory));
    fy_storage storage = {.dtype = dtype, .memory = memory, .offset = -reach.low, .stream = stream};
    return fy_array_adopt(&storage, layout, out);
}

/* NumPy gives a new empty array strides of 0. */
static void settle_empty(fy_layout *layout)
{
    if (fy_axes_are_empty(fy_layout_axes(layout)))
        memset(layout->strides, 0, sizeof layout->strides);
}

ferry_status fy_array_allocate_like(const fy_placement *placement, const ferry_array *model,
                                    const ferry_dtype *dtype, unsigned order, ferry_array **out)
{
    fy_axes axes = fy_array_axes(model);
    FERRY_TRY(fy_check_shape(axes.ndim, axes.shape, dtype->itemsize));
    fy_layout layout;
    fy_layout_like(axes, fy_array_itemsize(model), dtype->itemsize, order, &layout);
    settle_empty(&layout);
    return fy_array_allocate(placement, dtype, &layout, out);
}

static ferry_status make(ferry_memory_kind kind, fy_axes axes, const ferry_dtype *dtype,
                         unsigned flags, ferry_stream *stream, ferry_array **out)
{
    FY_REQUIRE_DTYPE(dtype);
    unsigned order = flags & FY_ORDER_MASK;
    if (order != FERRY_ORDER_C && order != FERRY_ORDER_F)
        return FY_FAIL(FERRY_VALUE_ERROR, "the order of a new array must be C or F");
    fy_layout layout;
    FERRY_TRY(
        fy_layout_checked(axes.ndim, axes.shape, axes.strides, dtype->itemsize, order, &layout));
    if (!axes.strides)
        settle_empty(&layout);
    return fy_array_allocate(&(fy_placement){kind, flags & ~order, stream, NULL}, dtype, &layout,
                             out);
}

static ferry_status make_like(ferry_memory_kind kind, const ferry_array *model, unsigned flags,
                              ferry_stream *stream, ferry_array **out)
{
    FY_REQUIRE_ARRAY(model);
    return fy_array_allocate_like(&(fy_placement){kind, flags, stream, NULL}, model,
                                  model->storage.dtype, FERRY_ORDER_K, out);
}

ferry_status ferry_device_array(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                                const int64_t *strides, unsigned flags, ferry_stream *stream,
                                ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make(FERRY_MEMORY_DEVICE, (fy_axes){ndim, shape, strides}, dtype, flags, stream, out);
}

ferry_status ferry_host_array(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                              const int64_t *strides, unsigned flags, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make(FERRY_MEMORY_PAGEABLE, (fy_axes){ndim, shape, strides}, dtype, flags, NULL, out);
}

ferry_status ferry_pinned_array(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                                const int64_t *strides, unsigned flags, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make(FERRY_MEMORY_PINNED, (fy_axes){ndim, shape, strides}, dtype, flags, NULL, out);
}

ferry_status ferry_mapped_array(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                                const int64_t *strides, unsigned flags, ferry_stream *stream,
                                ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make(FERRY_MEMORY_MAPPED, (fy_axes){ndim, shape, strides}, dtype, flags, stream, out);
}

ferry_status ferry_managed_array(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                                 const int64_t *strides, unsigned flags, ferry_stream *stream,
                                 ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make(FERRY_MEMORY_MANAGED, (fy_axes){ndim, shape, strides}, dtype, flags, stream, out);
}

ferry_status ferry_device_array_like(const ferry_array *model, ferry_stream *stream,
                                     ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make_like(FERRY_MEMORY_DEVICE, model, 0, stream, out);
}

ferry_status ferry_host_array_like(const ferry_array *model, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make_like(FERRY_MEMORY_PAGEABLE, model, 0, NULL, out);
}

ferry_status ferry_pinned_array_like(const ferry_array *model, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make_like(FERRY_MEMORY_PINNED, model, 0, NULL, out);
}

ferry_status ferry_mapped_array_like(const ferry_array *model, unsigned flags, ferry_stream *stream,
                                     ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make_like(FERRY_MEMORY_MAPPED, model, flags, stream, out);
}

ferry_status ferry_managed_array_like(const ferry_array *model, unsigned flags,
                                      ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make_like(FERRY_MEMORY_MANAGED, model, flags, stream, out);
}

ferry_status ferry_from_array_like(const ferry_array *model, ferry_stream *stream,
                                   const ferry_memory *memory, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(model);
    const ferry_dtype *dtype = model->storage.dtype;
    fy_axes axes = fy_array_axes(model);
    if (!memory)
        return make(FERRY_MEMORY_DEVICE, axes, dtype, 0, stream, out);
    return ferry_array_from_memory(memory, (size_t)-fy_axes_reach(axes, dtype->itemsize).low, dtype,
                                   axes.ndim, axes.shape, axes.strides, 0, stream, out);
}
