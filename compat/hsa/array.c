#include <string.h>

#include "base/text.h"
#include "compat/hsa/agent.h"

#define REQUIRE_ARRAY(array)                                                \
    do {                                                                    \
        if (!ferry_array_dtype(array))                                      \
            return FY_FAIL(FERRY_TYPE_ERROR, "%s is not an array", #array); \
    } while (0)

static const int64_t one_element[] = {1};

bool ferry_hsa_is_hsa_ndarray(const void *object)
{
    return ferry_is_cuda_ndarray(object) && fy_hsa_holder(ferry_array_memory(object));
}

ferry_status ferry_hsa_device_array(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                                    const int64_t *strides, unsigned flags, ferry_array **out)
{
    FY_PUBLIC_CALL();
    if (ndim == 0)
        return ferry_device_array(1, one_element, dtype, NULL, flags, NULL, out);
    return ferry_device_array(ndim, shape, dtype, strides, flags, NULL, out);
}

ferry_status ferry_hsa_device_array_like(const ferry_array *model, ferry_array **out)
{
    FY_PUBLIC_CALL();
    REQUIRE_ARRAY(model);
    return ferry_hsa_device_array(ferry_array_ndim(model), ferry_array_shape(model),
                                  ferry_array_dtype(model), ferry_array_strides(model), 0, out);
}

ferry_status ferry_hsa_finegrain_array(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                                       const int64_t *strides, unsigned flags, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_ORDER_F);
    return ferry_mapped_array(ndim, shape, dtype, strides, flags | FERRY_HOST_PORTABLE, NULL, out);
}

/* Mapped memory is always coherent, which is more than a coarse-grained array promises. */
ferry_status ferry_hsa_coarsegrain_array(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                                         const int64_t *strides, unsigned flags, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return ferry_hsa_finegrain_array(ndim, shape, dtype, strides, flags, out);
}

static ferry_status check_place(const ferry_array *self, const ferry_stream *stream,
                                const ferry_hsa_context *context)
{
    if (!ferry_hsa_is_hsa_ndarray(self))
        return FY_FAIL(FERRY_TYPE_ERROR, "self is not an array on a dGPU");
    const ferry_memory *memory = ferry_array_memory(self);
    FERRY_TRY(fy_hsa_check_context(context, fy_hsa_holder(memory), "the array"));
    return fy_hsa_check_stream(stream, memory, NULL);
}

static ferry_status before_copy(const ferry_stream *stream)
{
    return stream ? FERRY_OK : ferry_hsa_implicit_sync();
}

/* An array from outside this layer may be bound to a stream, on which the copy was only queued. */
static ferry_status after_copy(const ferry_array *one, const ferry_array *other,
                               const ferry_stream *stream)
{
    return ferry_array_stream(one) || ferry_array_stream(other) ? before_copy(stream) : FERRY_OK;
}

ferry_status ferry_hsa_copy_to_device(ferry_array *self, const ferry_array *src,
                                      ferry_stream *stream, const ferry_hsa_context *context)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_place(self, stream, context));
    FERRY_TRY(before_copy(stream));
    FERRY_TRY(ferry_copy_to_device(self, src, stream));
    return after_copy(self, src, stream);
}

static ferry_status allocate_like(const ferry_array *model, const ferry_stream *stream,
                                  const ferry_hsa_context *context, ferry_array **out)
{
    FERRY_AUTO ferry_context *place = context ? NULL : ferry_retain(ferry_stream_context(stream));
    if (context && !context->agent->device)
        return FY_FAIL(FERRY_HSA_CONTEXT_MISMATCH_ERROR,
                       "the context is of the CPU, not of a dGPU");
    if (!place)
        FERRY_TRY(fy_hsa_ferry_context(ferry_hsa_context_agent(context), &place));

    FERRY_TRY(ferry_context_push(place));
    ferry_status status = ferry_hsa_device_array_like(model, out);
    FERRY_TRY(ferry_context_pop(place));
    return status;
}

ferry_status ferry_hsa_to_device(const ferry_array *src, ferry_stream *stream,
                                 const ferry_hsa_context *context, unsigned flags,
                                 ferry_array **out)
{
    FY_PUBLIC_CALL();
    REQUIRE_ARRAY(src);
    FY_OPTIONAL_OBJECT(context, &fy_hsa_context_class);
    FY_REQUIRE_FLAGS(flags, FERRY_NO_UPLOAD);
    FY_REQUIRE(out);

    bool already_there = ferry_hsa_is_hsa_ndarray(src);
    FERRY_AUTO ferry_array *result = already_there ? ferry_retain(src) : NULL;
    if (!already_there)
        FERRY_TRY(allocate_like(src, stream, context, &result));
    if (already_there || (flags & FERRY_NO_UPLOAD))
        FERRY_TRY(check_place(result, stream, context));
    else
        FERRY_TRY(ferry_hsa_copy_to_device(result, src, stream, context));
    *out = ferry_retain(result);
    return FERRY_OK;
}

static ferry_status check_same(const char *what, const int64_t *(*get)(const ferry_array *),
                               const ferry_array *self, const ferry_array *dst)
{
    int ndim = ferry_array_ndim(self);
    if (ndim == ferry_array_ndim(dst) &&
        (ndim == 0 || memcmp(get(self), get(dst), (size_t)ndim * sizeof(int64_t)) == 0))
        return FERRY_OK;
    return FY_FAIL(FERRY_TYPE_ERROR, "incompatible %s: %s on the device, %s on the host", what,
                   FY_TUPLE(ndim, get(self)), FY_TUPLE(ferry_array_ndim(dst), get(dst)));
}

static ferry_status check_layouts(const ferry_array *self, const ferry_array *dst)
{
    if (!ferry_dtype_equal(ferry_array_dtype(self), ferry_array_dtype(dst)))
        return FY_FAIL(FERRY_TYPE_ERROR, "incompatible dtype: %s on the device, %s on the host",
                       ferry_dtype_name(ferry_array_dtype(self)),
                       ferry_dtype_name(ferry_array_dtype(dst)));
    bool scalar_and_one = ferry_array_ndim(self) + ferry_array_ndim(dst) == 1 &&
                          ferry_array_size(self) == ferry_array_size(dst);
    if (scalar_and_one)
        return FERRY_OK;
    FERRY_TRY(check_same("shape", ferry_array_shape, self, dst));
    if (ferry_array_size(self) == 0)
        return FERRY_OK;
    return check_same("strides", ferry_array_strides, self, dst);
}

ferry_status ferry_hsa_copy_to_host(const ferry_array *self, ferry_array *dst, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    REQUIRE_ARRAY(dst);
    FERRY_TRY(check_place(self, stream, NULL));
    if (ferry_memory_get_kind(ferry_array_memory(dst)) == FERRY_MEMORY_DEVICE)
        return FY_FAIL(FERRY_TYPE_ERROR, "dst is not a host array");
    FERRY_TRY(check_layouts(self, dst));
    FERRY_TRY(before_copy(stream));
    FERRY_TRY(ferry_copy_to_host(self, dst, stream));
    return after_copy(self, dst, stream);
}

ferry_status ferry_hsa_to_host(const ferry_array *self, ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_place(self, stream, NULL));
    FERRY_TRY(before_copy(stream));
    return ferry_to_host(self, stream, out);
}
