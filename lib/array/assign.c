/* Writing into an array that exists: copies, assignments and fills. */
#include <ferry/stream.h>

#include "array/array.h"
#include "base/alloc.h"
#include "layout/shape/index.h"
#include "layout/shape/rearrange.h"

static ferry_status require_writable(const ferry_array *self)
{
    if (self->storage.read_only)
        return FY_FAIL(FERRY_VALUE_ERROR, "the destination is read-only");
    return FERRY_OK;
}

static bool is_pageable(const ferry_array *self)
{
    if (ferry_memory_get_kind(self->storage.memory) != FERRY_MEMORY_PAGEABLE)
        return false;
    FERRY_AUTO ferry_memory *pinned = fy_memory_find_host(ferry_array_data(self), 1);
    return !pinned;
}

/* The stream of a call on two arrays, once nothing else can refuse it. */
static ferry_status choose_stream(const ferry_array *self, const ferry_array *other,
                                  ferry_stream **stream)
{
    if (*stream)
        return FERRY_OK;
    ferry_stream *first = self->storage.stream, *second = other->storage.stream;
    *stream = first ? first : second;
    if (!first || !second || first == second)
        return FERRY_OK;

    /* The wait would join `first` to a recording on `second`, even if that then refused the copy.
     */
    if (is_pageable(self) || is_pageable(other)) {
        fy_work work;
        FERRY_TRY(fy_work_begin_replayable(&work, second->context, second));
        FERRY_TRY(fy_work_refuse_graph(&work, "a copy to or from pageable memory"));
    }
    return ferry_stream_wait(first, second);
}

/* Some or all of an array's elements. Its axes of length 1 are gone. */
typedef struct selection {
    const ferry_array *array;
    fy_layout layout;
} selection;

static void select_axes(const ferry_array *array, fy_axes axes, int64_t offset, selection *out)
{
    out->array = array;
    fy_layout_squeeze_all(axes, &out->layout);
    out->layout.offset = offset;
}

static fy_operand operand_of(const selection *self)
{
    return fy_array_operand(self->array, self->layout.offset, self->layout.strides);
}

static ferry_status check_destination(const selection *dst, const selection *src)
{
    FERRY_TRY(require_writable(dst->array));
    for (int i = 0; i < dst->layout.ndim; i++)
        if (dst->layout.strides[i] == 0 && src->layout.strides[i] != 0 &&
            !fy_axes_are_empty(fy_layout_axes(&dst->layout)))
            return FY_FAIL(
                FERRY_VALUE_ERROR,
                "the destination is broadcast where the source is not: strides %s and %s",
                FY_STRIDES_OF(dst->layout), FY_STRIDES_OF(src->layout));
    return FERRY_OK;
}

/* Both have one shape, and dtypes that are equal or are numbers. `self` is one of the arrays. */
static ferry_status transfer(const selection *dst, const selection *src, const ferry_array *self,
                             ferry_stream *stream)
{
    FERRY_TRY(check_destination(dst, src));
    FERRY_TRY(choose_stream(self, self == dst->array ? src->array : dst->array, &stream));
    const ferry_dtype *to = dst->array->storage.dtype, *from = src->array->storage.dtype;
    fy_operand target = operand_of(dst), source = operand_of(src);
    const fy_layout *layout = &dst->layout;
    if (to->scalar != from->scalar)
        return fy_transfer_convert(&target, to->scalar, &source, from->scalar, layout->ndim,
                                   layout->shape, stream);
    return fy_transfer_copy(&target, &source, layout->ndim, layout->shape, (int64_t)to->itemsize,
                            stream);
}

static ferry_status copy(const ferry_array *dst, const ferry_array *src, const ferry_array *self,
                         ferry_stream *stream)
{
    FY_OPTIONAL_STREAM(stream);
    FERRY_TRY(fy_require_same_dtype(dst->storage.dtype, src->storage.dtype));
    selection target, source;
    select_axes(dst, fy_array_axes(dst), 0, &target);
    select_axes(src, fy_array_axes(src), 0, &source);
    if (!fy_shapes_equal(fy_layout_axes(&target.layout), fy_layout_axes(&source.layout)))
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "the shapes differ: %s in the destination, %s in the source",
                       FY_SHAPE_OF(fy_array_axes(dst)), FY_SHAPE_OF(fy_array_axes(src)));
    return transfer(&target, &source, self, stream);
}

/* True if only a transfer over the bus leads from one to the other. */
static bool lie_apart(const ferry_array *device, const ferry_array *host)
{
    return ferry_memory_get_kind(device->storage.memory) == FERRY_MEMORY_DEVICE &&
           !ferry_is_device_memory(host->storage.memory);
}

ferry_status ferry_copy_to_device(ferry_array *self, const ferry_array *src, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(self);
    FY_REQUIRE_ARRAY(src);
    if (lie_apart(src, self))
        return FY_FAIL(FERRY_TYPE_ERROR, "self is a host array and src a device array; "
                                         "ferry_copy_to_host() downloads");
    return copy(self, src, self, stream);
}

ferry_status ferry_copy_to_host(const ferry_array *self, ferry_array *dst, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(self);
    FY_REQUIRE_ARRAY(dst);
    if (lie_apart(dst, self))
        return FY_FAIL(FERRY_TYPE_ERROR, "self is a host array and dst a device array; "
                                         "ferry_copy_to_device() uploads");
    return copy(dst, self, self, stream);
}

static ferry_status assign(const ferry_array *self, fy_axes axes, int64_t offset,
                           const ferry_array *src, ferry_stream *stream)
{
    FY_REQUIRE_ARRAY(src);
    if (!fy_dtype_is_number(self->storage.dtype) || !fy_dtype_is_number(src->storage.dtype))
        FERRY_TRY(fy_require_same_dtype(self->storage.dtype, src->storage.dtype));
    fy_axes from = fy_array_axes(src);
    while (from.ndim > axes.ndim && from.shape[0] == 1)
        from = (fy_axes){from.ndim - 1, from.shape + 1, from.strides + 1};
    fy_layout stretched;
    if (!fy_layout_broadcast(from, axes.ndim, axes.shape, &stretched))
        return FY_FAIL(FERRY_VALUE_ERROR, "cannot broadcast the source's shape %s to %s",
                       FY_SHAPE_OF(fy_array_axes(src)), FY_SHAPE_OF(axes));
    selection target, source;
    select_axes(self, axes, offset, &target);
    select_axes(src, fy_layout_axes(&stretched), 0, &source);
    return transfer(&target, &source, self, stream);
}

ferry_status fy_array_fill(const ferry_array *self, fy_axes axes, int64_t offset, ferry_value value,
                           ferry_stream *stream)
{
    FY_OPTIONAL_STREAM(stream);
    offset = fy_axes_are_empty(axes) ? 0 : offset;
    if (value.tag == FERRY_ARRAY_VALUE)
        return assign(self, axes, offset, value.as.array, stream);
    FERRY_TRY(require_writable(self));
    size_t itemsize = fy_array_itemsize(self);
    FY_AUTO_BUFFER(item, itemsize);
    FERRY_TRY(ferry_value_convert(value, self->storage.dtype, item));
    fy_operand target = fy_array_operand(self, offset, axes.strides);
    return fy_transfer_fill(&target, item, axes.ndim, axes.shape, (int64_t)itemsize,
                            fy_array_stream_or(self, stream));
}

ferry_status ferry_array_fill(ferry_array *self, ferry_value value, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(self);
    return fy_array_fill(self, fy_array_axes(self), 0, value, stream);
}

ferry_status ferry_array_assign(ferry_array *self, const ferry_array *src, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    return ferry_array_fill(self, ferry_value_array(src), stream);
}

ferry_status ferry_array_setitem(ferry_array *self, int nkeys, const ferry_key *keys,
                                 ferry_value value, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(self);
    fy_layout layout;
    FERRY_TRY(fy_layout_index(fy_array_axes(self), nkeys, keys, &layout));
    return fy_array_fill(self, fy_layout_axes(&layout), layout.offset, value, stream);
}
