/* Copies into new arrays, and to and from plain C data. */
#include "array/array.h"
#include "layout/shape/rearrange.h"

static ferry_status copy_into_new(const fy_placement *placement, const ferry_array *src,
                                  const ferry_dtype *dtype, unsigned order, ferry_stream *stream,
                                  ferry_array **out)
{
    FY_OPTIONAL_STREAM(stream);
    FY_REQUIRE(out);
    FERRY_AUTO ferry_array *result = NULL;
    FERRY_TRY(fy_array_allocate_like(placement, src, dtype, order, &result));
    FERRY_TRY(ferry_array_assign(result, src, stream));
    *out = ferry_retain(result);
    return FERRY_OK;
}

/* Dense over the core of `src`, and broadcast where it is. */
static void lay_out_core(const ferry_array *src, fy_layout *out)
{
    fy_axes axes = fy_array_axes(src);
    fy_layout core;
    fy_layout_core(axes, &core);
    fy_layout_like(fy_layout_axes(&core), fy_array_itemsize(src), fy_array_itemsize(src),
                   FERRY_ORDER_K, out);
    bool empty = fy_axes_are_empty(axes);
    for (int i = 0; i < axes.ndim; i++) {
        if (empty || core.shape[i] != axes.shape[i])
            out->strides[i] = 0;
        out->shape[i] = axes.shape[i];
    }
}

ferry_status fy_array_copy_core(const fy_placement *placement, const ferry_array *src,
                                ferry_array **out)
{
    fy_layout layout;
    lay_out_core(src, &layout);
    FERRY_AUTO ferry_array *result = NULL;
    FERRY_TRY(fy_array_allocate(placement, src->storage.dtype, &layout, &result));
    FERRY_TRY(ferry_array_assign(result, src, placement->stream));
    *out = ferry_retain(result);
    return FERRY_OK;
}

ferry_status ferry_auto_device(const ferry_array *src, ferry_stream *stream, unsigned flags,
                               ferry_array **out, bool *allocated)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(src);
    FY_OPTIONAL_STREAM(stream);
    FY_REQUIRE_FLAGS(flags, FERRY_NO_UPLOAD | FERRY_SHAREABLE);
    FY_REQUIRE(out);
    FERRY_AUTO ferry_array *result = NULL;
    if (!ferry_is_cuda_ndarray(src)) {
        fy_placement placement = {FERRY_MEMORY_DEVICE, flags & FERRY_SHAREABLE,
                                  fy_array_stream_or(src, stream), NULL};
        fy_layout layout;
        lay_out_core(src, &layout);
        FERRY_TRY(fy_array_allocate(&placement, src->storage.dtype, &layout, &result));
        if (!(flags & FERRY_NO_UPLOAD))
            FERRY_TRY(ferry_copy_to_device(result, src, placement.stream));
    }
    if (allocated)
        *allocated = result != NULL;
    *out = ferry_retain(result ? result : src);
    return FERRY_OK;
}

ferry_status ferry_to_device(const ferry_array *src, ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return ferry_auto_device(src, stream, 0, out, NULL);
}

ferry_status ferry_to_host(const ferry_array *self, ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(self);
    return copy_into_new(&(fy_placement){.kind = FERRY_MEMORY_PAGEABLE}, self, self->storage.dtype,
                         FERRY_ORDER_K, stream, out);
}

ferry_status ferry_array_astype(const ferry_array *self, const ferry_dtype *dtype, unsigned flags,
                                ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(self);
    FY_REQUIRE_DTYPE(dtype);
    FY_REQUIRE_FLAGS(flags, FY_ORDER_MASK);
    fy_placement placement = {
        ferry_is_cuda_ndarray(self) ? FERRY_MEMORY_DEVICE : FERRY_MEMORY_PAGEABLE, 0,
        fy_array_stream_or(self, stream), ferry_memory_context(self->storage.memory)};
    return copy_into_new(&placement, self, dtype, flags, placement.stream, out);
}

ferry_status ferry_array_copy(const ferry_array *self, unsigned flags, ferry_stream *stream,
                              ferry_array **out)
{
    FY_PUBLIC_CALL();
    return ferry_array_astype(self, ferry_array_dtype(self), flags, stream, out);
}

ferry_status ferry_upload(const void *data, const ferry_dtype *dtype, int ndim,
                          const int64_t *shape, ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_array *host = NULL;
    FERRY_TRY(ferry_array_wrap((void *)data, dtype, ndim, shape, NULL, FERRY_READ_ONLY, &host));
    return ferry_to_device(host, stream, out);
}

ferry_status ferry_download(const ferry_array *self, void *data, size_t size, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(self);
    fy_axes axes = fy_array_axes(self);
    if (size != ferry_array_nbytes(self))
        return FY_FAIL(FERRY_VALUE_ERROR, "shape %s of %.200s takes %zu bytes, not %zu",
                       FY_SHAPE_OF(axes), self->storage.dtype->name, ferry_array_nbytes(self),
                       size);
    FERRY_AUTO ferry_array *host = NULL;
    FERRY_TRY(ferry_array_wrap(data, self->storage.dtype, axes.ndim, axes.shape, NULL, 0, &host));
    return ferry_copy_to_host(self, host, stream);
}
