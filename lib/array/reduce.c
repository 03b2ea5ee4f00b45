/* Reductions: checking them, and making their results. */
#include <string.h>

#include <ferry/stream.h>

#include "array/array.h"
#include "driver/reduce/reduce.h"
#include "layout/shape/rearrange.h"

/* A call that has been checked. */
typedef struct request {
    const ferry_array *source;
    uint64_t reduced; /* a bit for each axis */
    ferry_stream *stream;
    fy_recipe recipe;
    const ferry_dtype *dtype; /* of the result */
    fy_layout layout;         /* of the result, with every axis kept */
} request;

static bool seeks_index(ferry_reduction operation)
{
    return operation == FERRY_REDUCE_ARGMIN || operation == FERRY_REDUCE_ARGMAX;
}

static ferry_status prepare(request *call, const ferry_array *self, ferry_reduction operation,
                            int naxes, const int *axes, ferry_stream *stream)
{
    FY_REQUIRE_ARRAY(self);
    FY_OPTIONAL_STREAM(stream);
    const ferry_dtype *dtype = self->storage.dtype;
    if (!fy_dtype_is_number(dtype))
        return FY_FAIL(FERRY_TYPE_ERROR, "cannot reduce %.2000s, which is not a number",
                       dtype->name);
    const fy_axes source = fy_array_axes(self);
    FERRY_TRY(fy_axis_set(source.ndim, naxes, axes, &call->reduced));
    call->source = self;
    call->stream = fy_array_stream_or(self, stream);

    fy_layout kept;
    fy_layout_set(&kept, source);
    int64_t count = 1;
    for (int i = 0; i < source.ndim; i++) {
        if (!(call->reduced >> i & 1))
            continue;
        if (source.shape[i] == 0 && (operation == FERRY_REDUCE_MIN ||
                                     operation == FERRY_REDUCE_MAX || seeks_index(operation)))
            return FY_FAIL(FERRY_VALUE_ERROR,
                           "axis %d of shape %s is empty, so no element is the least or greatest",
                           i, FY_SHAPE_OF(source));
        count *= source.shape[i];
        kept.shape[i] = 1;
    }
    call->recipe = fy_recipe_for(operation, dtype->scalar, count);
    call->dtype = fy_dtype_of_scalar(fy_result_type(operation, dtype->scalar));
    FERRY_TRY(fy_check_shape(kept.ndim, kept.shape, call->dtype->itemsize));
    /* NumPy lays out indices in C order, and other results as their source is. */
    fy_layout_like(fy_layout_axes(&kept), dtype->itemsize, call->dtype->itemsize,
                   seeks_index(operation) ? FERRY_ORDER_C : FERRY_ORDER_K, &call->layout);
    return FERRY_OK;
}

/* Fills `results`, if the source is on the device, or else `host_results`. It is not empty. */
static ferry_status compute(const request *call, const ferry_memory *results, void *host_results,
                            bool wait)
{
    fy_reduction plan;
    fy_reduction_plan(&plan, &call->recipe, fy_array_axes(call->source), call->reduced,
                      call->layout.strides);
    const fy_operand source = fy_array_operand(call->source, 0, NULL);
    if (fy_array_is_on_device(call->source))
        return fy_reduce_on_device(results, &source, &plan, call->stream, wait);
    return fy_reduce_on_host(host_results, &source, &plan, call->stream);
}

static ferry_status allocate_result(const request *call, bool keeps_axes, ferry_array **out)
{
    const bool empty = fy_axes_are_empty(fy_layout_axes(&call->layout));
    fy_layout layout;
    fy_layout_start(&layout);
    for (int i = 0; i < call->layout.ndim; i++)
        if (keeps_axes || !(call->reduced >> i & 1))
            fy_layout_push(&layout, call->layout.shape[i], empty ? 0 : call->layout.strides[i]);
    fy_placement placement = {fy_array_is_on_device(call->source) ? FERRY_MEMORY_DEVICE
                                                                  : FERRY_MEMORY_PAGEABLE,
                              0, call->stream, ferry_memory_context(call->source->storage.memory)};
    return fy_array_allocate(&placement, call->dtype, &layout, out);
}

static ferry_status reduce(ferry_reduction operation, const ferry_array *self, int naxes,
                           const int *axes, unsigned flags, ferry_stream *stream, ferry_array **out)
{
    request call;
    FERRY_TRY(prepare(&call, self, operation, naxes, axes, stream));
    FY_REQUIRE_FLAGS(flags, FERRY_KEEPDIMS);
    FY_REQUIRE(out);
    FERRY_AUTO ferry_array *result = NULL;
    FERRY_TRY(allocate_result(&call, flags & FERRY_KEEPDIMS, &result));
    if (fy_axes_are_empty(fy_array_axes(self))) {
        const fy_item identity = fy_recipe_identity(&call.recipe);
        FERRY_TRY(ferry_array_fill(result, ferry_value_item(call.dtype, &identity), NULL));
    } else {
        const ferry_memory *memory = result->storage.memory;
        FERRY_TRY(compute(&call, memory, fy_memory_host(memory), false));
    }
    *out = ferry_retain(result);
    return FERRY_OK;
}

#define DEFINE_REDUCTION(name, operation)                                                  \
    ferry_status name(const ferry_array *self, int naxes, const int *axes, unsigned flags, \
                      ferry_stream *stream, ferry_array **out)                             \
    {                                                                                      \
        FY_PUBLIC_CALL();                                                                  \
        return reduce(operation, self, naxes, axes, flags, stream, out);                   \
    }

DEFINE_REDUCTION(ferry_array_sum, FERRY_REDUCE_SUM)
DEFINE_REDUCTION(ferry_array_prod, FERRY_REDUCE_PROD)
DEFINE_REDUCTION(ferry_array_min, FERRY_REDUCE_MIN)
DEFINE_REDUCTION(ferry_array_max, FERRY_REDUCE_MAX)
DEFINE_REDUCTION(ferry_array_mean, FERRY_REDUCE_MEAN)
DEFINE_REDUCTION(ferry_array_any, FERRY_REDUCE_ANY)
DEFINE_REDUCTION(ferry_array_all, FERRY_REDUCE_ALL)
DEFINE_REDUCTION(ferry_array_count_nonzero, FERRY_REDUCE_COUNT_NONZERO)
DEFINE_REDUCTION(ferry_array_argmin, FERRY_REDUCE_ARGMIN)
DEFINE_REDUCTION(ferry_array_argmax, FERRY_REDUCE_ARGMAX)

/* A device writes the value straight into pinned memory,
 * which saves a download after the kernel. */
static ferry_status compute_value(const request *call, fy_item *value)
{
    if (fy_axes_are_empty(fy_array_axes(call->source))) {
        *value = fy_recipe_identity(&call->recipe);
        return FERRY_OK;
    }
    if (!fy_array_is_on_device(call->source))
        return compute(call, NULL, value, true);
    FERRY_AUTO ferry_memory *pinned = NULL;
    FERRY_TRY(ferry_memhostalloc(call->stream ? ferry_stream_context(call->stream)
                                              : ferry_memory_context(call->source->storage.memory),
                                 sizeof *value, 0, &pinned));
    FERRY_TRY(compute(call, pinned, NULL, true));
    memcpy(value, fy_memory_host(pinned), call->dtype->itemsize);
    return FERRY_OK;
}

ferry_status ferry_array_reduce(const ferry_array *self, ferry_reduction operation,
                                ferry_stream *stream, const ferry_dtype *dtype, size_t size,
                                void *out)
{
    FY_PUBLIC_CALL();
    if (operation < FERRY_REDUCE_SUM || operation > FERRY_REDUCE_ARGMAX)
        return FY_FAIL(FERRY_VALUE_ERROR, "there is no reduction number %d", (int)operation);
    request call;
    FERRY_TRY(prepare(&call, self, operation, 0, NULL, stream));
    fy_item value;
    FERRY_TRY(compute_value(&call, &value));
    FERRY_AUTO ferry_array *result = NULL;
    FERRY_TRY(ferry_array_wrap(&value, call.dtype, 0, NULL, NULL, 0, &result));
    return ferry_array_get(result, 0, NULL, NULL, dtype, size, out);
}
