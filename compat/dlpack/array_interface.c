#include "base/error.h"
#include "compat/dlpack/foreign.h"

enum {
    PROTOCOL_VERSION = 3,
    FIRST_VERSION_WITH_STREAM = 3
};

/* The protocol forbids the handle 0, which could mean either default stream. */
static ferry_status export_stream(const ferry_stream *stream, void **out)
{
    *out = ferry_stream_handle(stream);
    if (!stream || *out)
        return FERRY_OK;
    FERRY_AUTO ferry_stream *legacy = NULL;
    FERRY_TRY(ferry_legacy_default_stream(ferry_stream_context(stream), &legacy));
    *out = ferry_stream_handle(legacy);
    return FERRY_OK;
}

ferry_status ferry_to_cuda_array_interface(const ferry_array *self, ferry_cuda_array_interface *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    if (!ferry_is_cuda_ndarray(self))
        return FY_FAIL(FERRY_TYPE_ERROR, "self is not a device array");

    const ferry_dtype *dtype = ferry_array_dtype(self);
    ferry_cuda_array_interface description = {
        .version = PROTOCOL_VERSION,
        .ndim = ferry_array_ndim(self),
        .shape = ferry_array_shape(self),
        .strides = ferry_array_is_c_contiguous(self) ? NULL : ferry_array_strides(self),
        .typestr = ferry_dtype_typestr(dtype),
        .descr = ferry_dtype_nfields(dtype) > 0 ? ferry_dtype_name(dtype) : NULL,
        .read_only = ferry_array_flags(self) & FERRY_READ_ONLY,
    };
    FERRY_TRY(export_stream(ferry_array_stream(self), &description.stream));
    FERRY_TRY(fy_export_address(self, true, &description.data));
    *out = description;
    return FERRY_OK;
}

/* Producers send a `descr` for plain numbers too, but it only matters for records. */
static ferry_status import_dtype(const ferry_cuda_array_interface *description, ferry_dtype **out)
{
    FY_REQUIRE(description->typestr);
    FERRY_AUTO ferry_dtype *plain = NULL;
    FERRY_AUTO ferry_dtype *record = NULL;
    FERRY_TRY(ferry_dtype_parse(description->typestr, &plain));
    if (description->descr && ferry_dtype_kind(plain) == FERRY_KIND_RECORD) {
        FERRY_TRY(ferry_dtype_parse(description->descr, &record));
        if (ferry_dtype_itemsize(record) != ferry_dtype_itemsize(plain))
            return FY_FAIL(FERRY_VALUE_ERROR, "descr has %zu bytes, but typestr is %s",
                           ferry_dtype_itemsize(record), description->typestr);
    }
    *out = ferry_retain(record ? record : plain);
    return FERRY_OK;
}

/* Orders the consumer after the producer, and gives the stream to bind. */
static ferry_status import_stream(const ferry_cuda_array_interface *description, unsigned flags,
                                  ferry_stream *consumer, ferry_stream **out)
{
    FERRY_AUTO ferry_stream *producer = NULL;
    if (description->version >= FIRST_VERSION_WITH_STREAM && description->stream) {
        FERRY_AUTO ferry_context *context = NULL;
        FERRY_TRY(fy_foreign_context(description->data, &context));
        FERRY_TRY(ferry_external_stream(context, description->stream, &producer));
    }
    if (producer && !(flags & FERRY_NO_SYNC))
        FERRY_TRY(consumer ? ferry_stream_wait(consumer, producer)
                           : ferry_stream_synchronize(producer));
    *out = ferry_retain(consumer ? consumer : producer);
    return FERRY_OK;
}

ferry_status ferry_from_cuda_array_interface(const ferry_cuda_array_interface *description,
                                             unsigned flags, ferry_finalizer *finalizer,
                                             void *owner, ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(description);
    FY_REQUIRE(out);
    FY_REQUIRE_FLAGS(flags, FERRY_READ_ONLY | FERRY_NO_SYNC);
    if (description->version < 0 || description->version > PROTOCOL_VERSION)
        return FY_FAIL(FERRY_VALUE_ERROR, "version %d of the interface is not between 0 and %d",
                       description->version, PROTOCOL_VERSION);
    if (description->mask)
        return FY_FAIL(FERRY_NOT_IMPLEMENTED_ERROR, "masked arrays are not supported");
    FERRY_TRY(fy_foreign_check_rank(description->ndim, description->shape));

    FERRY_AUTO ferry_dtype *dtype = NULL;
    FERRY_AUTO ferry_stream *bound = NULL;
    FERRY_TRY(import_dtype(description, &dtype));
    FERRY_TRY(import_stream(description, flags, stream, &bound));
    fy_foreign foreign = {
        .data = description->data,
        .on_device = true,
        .device_id = -1,
        .dtype = dtype,
        .ndim = description->ndim,
        .shape = description->shape,
        .strides = description->strides,
        .flags = description->read_only ? FERRY_READ_ONLY : flags & FERRY_READ_ONLY,
        .finalizer = finalizer,
        .owner = owner,
    };
    return fy_foreign_import(&foreign, bound, out);
}
