/* Arrays over memory that exists already, and pinning the caller's arrays. */
#include <inttypes.h>

#include <ferry/stream.h>

#include "array/array.h"
#include "base/arithmetic.h"

static ferry_status describe(const ferry_dtype *dtype, fy_axes axes, unsigned flags,
                             fy_layout *layout, fy_reach *reach)
{
    FY_REQUIRE_DTYPE(dtype);
    FY_REQUIRE_FLAGS(flags, FERRY_READ_ONLY | FERRY_ORDER_F);
    FERRY_TRY(fy_layout_checked(axes.ndim, axes.shape, axes.strides, dtype->itemsize,
                                flags & FERRY_ORDER_F, layout));
    *reach = fy_axes_reach(fy_layout_axes(layout), dtype->itemsize);
    return FERRY_OK;
}

static bool lies_inside(fy_reach reach, size_t offset, const ferry_memory *memory)
{
    return (uint64_t)-reach.low <= offset &&
           fy_range_fits(offset, (uint64_t)reach.high, memory->size);
}

static ferry_status refuse_outside(const fy_layout *layout, fy_reach reach, size_t offset,
                                   const ferry_memory *memory)
{
    return FY_FAIL(FERRY_VALUE_ERROR,
                   "shape %s with strides %s reaches from %" PRId64 " to %" PRId64
                   " bytes past offset %zu, outside the memory's %zu bytes",
                   FY_SHAPE_OF(*layout), FY_STRIDES_OF(*layout), reach.low, reach.high, offset,
                   memory->size);
}

ferry_status ferry_array_from_memory(const ferry_memory *memory, size_t offset,
                                     const ferry_dtype *dtype, int ndim, const int64_t *shape,
                                     const int64_t *strides, unsigned flags, ferry_stream *stream,
                                     ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(memory, &fy_memory_class);
    FY_OPTIONAL_STREAM(stream);
    FY_REQUIRE(out);
    fy_layout layout;
    fy_reach reach;
    FERRY_TRY(describe(dtype, (fy_axes){ndim, shape, strides}, flags, &layout, &reach));
    if (!lies_inside(reach, offset, memory))
        return refuse_outside(&layout, reach, offset, memory);
    fy_storage storage = {.dtype = dtype,
                          .memory = (ferry_memory *)memory,
                          .offset = (int64_t)offset,
                          .stream = stream,
                          .read_only = flags & FERRY_READ_ONLY || fy_memory_is_read_only(memory)};
    return fy_array_new(&storage, &layout, out);
}

ferry_status ferry_array_wrap(void *data, const ferry_dtype *dtype, int ndim, const int64_t *shape,
                              const int64_t *strides, unsigned flags, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    fy_layout layout;
    fy_reach reach;
    FERRY_TRY(describe(dtype, (fy_axes){ndim, shape, strides}, flags, &layout, &reach));
    uintptr_t address = (uintptr_t)data;
    if (reach.high > 0)
        FY_REQUIRE(data);
    if ((uint64_t)-reach.low > address ||
        !fy_range_fits(address, (uint64_t)reach.high, UINTPTR_MAX))
        return FY_FAIL(FERRY_VALUE_ERROR, "shape %s with strides %s leaves the address space",
                       FY_SHAPE_OF(layout), FY_STRIDES_OF(layout));

    fy_storage storage = {.dtype = dtype, .borrowed = data, .read_only = flags & FERRY_READ_ONLY};
    FERRY_AUTO ferry_memory *block = reach.high > 0 ? fy_memory_find_host(data, 1) : NULL;
    size_t offset = block ? address - (uintptr_t)fy_memory_host(block) : 0;
    if (block && lies_inside(reach, offset, block)) {
        storage.memory = block;
        storage.borrowed -= offset;
        storage.offset = (int64_t)offset;
    } else if (block && block->block->range.origin != FY_ORIGIN_REGISTERED) {
        /* The caller may have pinned only a part of an array, but ferry knows its own blocks. */
        return refuse_outside(&layout, reach, offset, block);
    }
    return fy_array_new(&storage, &layout, out);
}

/* A read-only array may well lie on writable pages, which other arrays still write. */
static ferry_status pin_pages(const ferry_array *self, fy_reach reach, unsigned flags,
                              ferry_stream *stream, ferry_memory **out)
{
    char *data = ferry_array_data(self), *start = data ? data + reach.low : NULL;
    size_t size = (size_t)(reach.high - reach.low);
    ferry_context *context = ferry_stream_context(stream);
    ferry_status status = ferry_mempin(context, start, size, flags, out);
    if (status == FERRY_CUDA_API_ERROR && self->storage.read_only)
        return ferry_mempin(context, start, size, flags | FERRY_HOST_READ_ONLY, out);
    return status;
}

static void release_owner(void *owner)
{
    ferry_release(owner);
}

static ferry_status pin(const ferry_array *self, unsigned flags, ferry_stream *stream,
                        ferry_array **out)
{
    FY_REQUIRE_ARRAY(self);
    FY_OPTIONAL_STREAM(stream);
    FY_REQUIRE(out);
    if (ferry_is_cuda_ndarray(self))
        return FY_FAIL(FERRY_TYPE_ERROR, "only a host array can be pinned, not a device array");
    fy_layout layout;
    fy_layout_set(&layout, fy_array_axes(self));
    fy_reach reach = fy_axes_reach(fy_array_axes(self), fy_array_itemsize(self));
    FERRY_AUTO ferry_memory *memory = NULL;
    FERRY_TRY(pin_pages(self, reach, flags, stream, &memory));
    memory->block->finalizer = release_owner;
    memory->block->owner = ferry_retain(self->storage.memory);

    fy_storage storage = {.dtype = self->storage.dtype,
                          .memory = memory,
                          .offset = -reach.low,
                          .stream = fy_array_stream_or(self, stream),
                          .read_only = self->storage.read_only};
    ferry_status status = fy_array_new(&storage, &layout, out);
    if (status != FERRY_OK) {
        FY_QUIETLY();
        FERRY_TRY(ferry_memunpin(memory));
    }
    return status;
}

ferry_status ferry_pinned(const ferry_array *self, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return pin(self, 0, NULL, out);
}

ferry_status ferry_mapped(const ferry_array *self, ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return pin(self, FERRY_HOST_MAPPED, stream, out);
}

ferry_status ferry_array_unpin(const ferry_array *self)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(self);
    if (!self->storage.memory || self->storage.borrowed)
        return FY_FAIL(FERRY_VALUE_ERROR, "the array is not from ferry_pinned() or ferry_mapped()");
    return ferry_memunpin(self->storage.memory);
}

void ferry_array_unpin_clear(ferry_array **variable)
{
    /* The scope may be ending because of a failure, whose message must last. */
    FY_QUIETLY();
    if (variable && *variable) {
        ferry_status status = ferry_array_unpin(*variable);
        (void)status;
    }
    ferry_clear(variable);
}
