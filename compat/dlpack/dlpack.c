#include <inttypes.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "compat/dlpack/abi.h"
#include "compat/dlpack/foreign.h"
#include "driver/stream/sharing.h"

static const struct {
    ferry_kind kind;
    fy_dl_code code;
} codes[] = {
    {FERRY_KIND_INT, FY_DL_INT},         {FERRY_KIND_UINT, FY_DL_UINT},
    {FERRY_KIND_FLOAT, FY_DL_FLOAT},     {FERRY_KIND_BFLOAT, FY_DL_BFLOAT},
    {FERRY_KIND_COMPLEX, FY_DL_COMPLEX}, {FERRY_KIND_BOOL, FY_DL_BOOL},
};

/* One allocation for an exported tensor of either form. Its manager is the array. */
typedef struct exported {
    union {
        fy_dl_versioned versioned;
        fy_dl_legacy legacy;
    } as;
    int64_t axes[]; /* the shape, then the strides */
} exported;

static ferry_status export_dtype(const ferry_dtype *dtype, fy_dl_tensor *tensor)
{
    for (size_t i = 0; i < FY_COUNT(codes); i++) {
        if (codes[i].kind == ferry_dtype_kind(dtype)) {
            tensor->code = (uint8_t)codes[i].code;
            tensor->bits = (uint8_t)(8 * ferry_dtype_itemsize(dtype));
            tensor->lanes = 1;
            return FERRY_OK;
        }
    }
    return FY_FAIL(FERRY_TYPE_ERROR, "DLPack has no dtype %s", ferry_dtype_name(dtype));
}

static ferry_status export_axes(const ferry_array *array, fy_dl_tensor *tensor)
{
    int64_t itemsize = (int64_t)ferry_dtype_itemsize(ferry_array_dtype(array));
    for (int axis = 0; axis < tensor->ndim; axis++) {
        int64_t length = ferry_array_shape(array)[axis];
        int64_t stride = ferry_array_strides(array)[axis];
        if (stride % itemsize != 0 && length > 1 && ferry_array_size(array) > 0)
            return FY_FAIL(FERRY_VALUE_ERROR,
                           "DLPack counts strides in elements, and axis %d steps %" PRId64
                           " bytes over elements of %" PRId64,
                           axis, stride, itemsize);
        tensor->shape[axis] = length;
        tensor->strides[axis] = stride / itemsize;
    }
    return FERRY_OK;
}

static ferry_status export_place(const ferry_array *array, unsigned flags, fy_dl_tensor *tensor)
{
    const ferry_memory *memory = ferry_array_memory(array);
    ferry_memory_kind kind = ferry_memory_get_kind(memory);
    bool on_device = kind == FERRY_MEMORY_DEVICE || (flags & FERRY_AS_DEVICE);
    if (on_device && (flags & FERRY_AS_HOST))
        return FY_FAIL(FERRY_VALUE_ERROR, "a device tensor cannot be exported as host memory");
    if (on_device && !ferry_is_cuda_ndarray(array))
        return FY_FAIL(FERRY_VALUE_ERROR, "a host array cannot be exported as device memory");

    /* What the CPU back end allocates is unknown to CUDA, and is not passed off as CUDA's. */
    if (on_device) {
        tensor->device_type = fy_platform_is_cuda() ? FY_DL_CUDA : FY_DL_EXTENSION;
        tensor->device_id = fy_memory_device_id(memory);
    } else if (kind == FERRY_MEMORY_PAGEABLE || (flags & FERRY_AS_HOST) || !fy_platform_is_cuda()) {
        tensor->device_type = FY_DL_CPU;
    } else {
        tensor->device_type = kind == FERRY_MEMORY_MANAGED ? FY_DL_CUDA_MANAGED : FY_DL_CUDA_HOST;
    }
    return fy_export_address(array, on_device, &tensor->data);
}

static ferry_status order_consumer(const ferry_array *array, ferry_stream *consumer)
{
    FERRY_AUTO ferry_stream *producer = ferry_retain(ferry_array_stream(array));
    ferry_context *context = ferry_memory_context(ferry_array_memory(array));
    if (!producer && !context)
        return FERRY_OK;
    if (!producer)
        FERRY_TRY(ferry_default_stream(context, &producer));
    fy_resource *resource = context ? fy_memory_resource(ferry_array_memory(array)) : NULL;
    if (!consumer) {
        FERRY_TRY(ferry_stream_synchronize(producer));
        return resource ? fy_resource_wait(resource) : FERRY_OK;
    }
    FERRY_TRY(ferry_stream_wait(consumer, producer));
    return resource ? fy_stream_follow_uses(consumer, ferry_array_memory(array)) : FERRY_OK;
}

/* Allocates the block, and describes the array in `tensor` with axes that lie in it. */
static ferry_status export_array(const ferry_array *self, unsigned flags, ferry_stream *stream,
                                 fy_dl_tensor *tensor, exported **out)
{
    if (!ferry_array_dtype(self))
        return FY_FAIL(FERRY_TYPE_ERROR, "self is not an array");
    if (stream && !ferry_stream_context(stream))
        return FY_FAIL(FERRY_TYPE_ERROR, "stream is not a stream");
    FY_REQUIRE_FLAGS(flags, FERRY_NO_SYNC | FERRY_AS_HOST | FERRY_AS_DEVICE);

    int ndim = ferry_array_ndim(self);
    FY_AUTO_FREE exported *block = fy_calloc(1, sizeof *block + 2 * (size_t)ndim * sizeof(int64_t));
    if (!block)
        return FERRY_MEMORY_ERROR;
    *tensor = (fy_dl_tensor){.ndim = ndim, .shape = block->axes, .strides = block->axes + ndim};
    FERRY_TRY(export_dtype(ferry_array_dtype(self), tensor));
    FERRY_TRY(export_axes(self, tensor));
    FERRY_TRY(export_place(self, flags, tensor));
    if (!(flags & FERRY_NO_SYNC))
        FERRY_TRY(order_consumer(self, stream));
    *out = block;
    block = NULL;
    return FERRY_OK;
}

static void delete_versioned(fy_dl_versioned *self)
{
    ferry_release(self->manager);
    free(self);
}

static void delete_legacy(fy_dl_legacy *self)
{
    ferry_release(self->manager);
    free(self);
}

ferry_status ferry_to_dlpack(const ferry_array *self, unsigned flags, ferry_stream *stream,
                             fy_dl_versioned **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    fy_dl_tensor tensor;
    exported *block = NULL;
    FERRY_TRY(export_array(self, flags, stream, &tensor, &block));
    block->as.versioned = (fy_dl_versioned){
        .major = FY_DL_MAJOR,
        .minor = FY_DL_MINOR,
        .manager = ferry_retain(self),
        .deleter = delete_versioned,
        .flags = ferry_array_flags(self) & FERRY_READ_ONLY ? FY_DL_READ_ONLY : 0,
        .tensor = tensor,
    };
    *out = &block->as.versioned;
    return FERRY_OK;
}

ferry_status ferry_to_dlpack_legacy(const ferry_array *self, unsigned flags, ferry_stream *stream,
                                    fy_dl_legacy **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    if (ferry_array_flags(self) & FERRY_READ_ONLY)
        return FY_FAIL(FERRY_VALUE_ERROR, "a legacy tensor cannot be marked read-only");
    fy_dl_tensor tensor;
    exported *block = NULL;
    FERRY_TRY(export_array(self, flags, stream, &tensor, &block));
    block->as.legacy = (fy_dl_legacy){tensor, ferry_retain(self), delete_legacy};
    *out = &block->as.legacy;
    return FERRY_OK;
}

static ferry_status import_dtype(const fy_dl_tensor *tensor, fy_foreign *foreign)
{
    for (size_t i = 0; i < FY_COUNT(codes); i++)
        if (codes[i].code == tensor->code && tensor->lanes == 1 && tensor->bits % 8 == 0)
            foreign->dtype = ferry_dtype_number(codes[i].kind, tensor->bits / 8);
    if (!foreign->dtype)
        return FY_FAIL(FERRY_TYPE_ERROR, "no dtype has DLPack's code %d with %d bits and %d lanes",
                       tensor->code, tensor->bits, tensor->lanes);
    return FERRY_OK;
}

static ferry_status import_place(const fy_dl_tensor *tensor, fy_foreign *foreign)
{
    int type = tensor->device_type;
    bool numbered = type == FY_DL_CUDA || (type == FY_DL_EXTENSION && !fy_platform_is_cuda());
    foreign->on_device = numbered || type == FY_DL_CUDA_MANAGED;
    foreign->device_id = numbered ? tensor->device_id : -1;
    if (!foreign->on_device && type != FY_DL_CPU && type != FY_DL_CUDA_HOST)
        return FY_FAIL(FERRY_VALUE_ERROR, "DLPack's device type %d is neither the host nor CUDA",
                       type);

    uintptr_t first = 0;
    if (!FY_ADD_FITS((uintptr_t)tensor->data, tensor->byte_offset, &first))
        return FY_FAIL(FERRY_VALUE_ERROR, "the byte offset %" PRIu64 " leaves the address space",
                       tensor->byte_offset);
    foreign->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    return FERRY_OK;
}

/* `foreign` comes with its flags and its finalizer. */
static ferry_status import_tensor(const fy_dl_tensor *tensor, fy_foreign foreign,
                                  ferry_stream *stream, ferry_array **out)
{
    FY_REQUIRE(out);
    FY_REQUIRE_FLAGS(foreign.flags, FERRY_READ_ONLY);
    FERRY_TRY(fy_foreign_check_rank(tensor->ndim, tensor->shape));
    FERRY_TRY(import_dtype(tensor, &foreign));
    FERRY_TRY(import_place(tensor, &foreign));

    int64_t strides[FERRY_MAX_NDIM];
    for (int axis = 0; tensor->strides && axis < tensor->ndim; axis++)
        if (!FY_MUL_FITS(tensor->strides[axis], tensor->bits / 8, &strides[axis]))
            return FY_FAIL(FERRY_VALUE_ERROR, "the stride %" PRId64 " of axis %d overflows",
                           tensor->strides[axis], axis);
    foreign.ndim = tensor->ndim;
    foreign.shape = tensor->shape;
    foreign.strides = tensor->strides ? strides : NULL;
    return fy_foreign_import(&foreign, stream, out);
}

static void finish_versioned(void *owner)
{
    fy_dl_versioned *tensor = owner;
    if (tensor->deleter)
        tensor->deleter(tensor);
}

static void finish_legacy(void *owner)
{
    fy_dl_legacy *tensor = owner;
    if (tensor->deleter)
        tensor->deleter(tensor);
}

ferry_status ferry_from_dlpack(fy_dl_versioned *tensor, unsigned flags, ferry_stream *stream,
                               ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(tensor);
    if (tensor->major != FY_DL_MAJOR)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "the tensor is of DLPack %" PRIu32 ".%" PRIu32 ", and ferry reads %d.x",
                       tensor->major, tensor->minor, FY_DL_MAJOR);
    if (tensor->flags & FY_DL_READ_ONLY)
        flags |= FERRY_READ_ONLY;
    fy_foreign foreign = {.flags = flags, .finalizer = finish_versioned, .owner = tensor};
    return import_tensor(&tensor->tensor, foreign, stream, out);
}

ferry_status ferry_from_dlpack_legacy(fy_dl_legacy *tensor, unsigned flags, ferry_stream *stream,
                                      ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(tensor);
    fy_foreign foreign = {.flags = flags, .finalizer = finish_legacy, .owner = tensor};
    return import_tensor(&tensor->tensor, foreign, stream, out);
}
