#include "base/error.h"
#include "compat/dlpack/foreign.h"
#include "driver/stream/sharing.h"

enum {
    PROTOCOL_VERSION = 3,
    FIRST_VERSION_WITH_STREAM = 3
};

/* The protocol has one stream stand for all the work on the data. It forbids the handle 0, which
 * could mean either default stream. */
static ferry_status export_stream(const ferry_array *array, void **out)
{
    const ferry_memory *memory = ferry_array_memory(array);
    ferry_stream *stream = ferry_array_stream(array);
    bool in_use = fy_memory_is_in_use(memory);
    FERRY_AUTO ferry_stream *legacy = NULL;
    if (stream ? !ferry_stream_handle(stream) : in_use) {
        ferry_context *context =
            stream ? ferry_stream_context(stream) : ferry_memory_context(memory);
        FERRY_TRY(ferry_legacy_default_stream(context, &legacy));
        stream = legacy;
    }
    *out = ferry_stream_handle(stream);
    return in_use ? fy_stream_follow_uses(stream, memory) : FERRY_OK;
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
    FERRY_TRY(export_stream(self, &description.stream));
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

/* Finds the producer's stream, if it names one, and orders the consumer after it. */
static ferry_status import_stream(const ferry_cuda_array_interface *description, unsigned flags,
                                  ferry_stream *consumer, ferry_stream **producer)
{
    if (description->version < FIRST_VERSION_WITH_STREAM || !description->stream)
        return FERRY_OK;
    FERRY_AUTO ferry_context *context = NULL;
    FERRY_TRY(fy_foreign_context(description->data, &context));
    FERRY_TRY(ferry_external_stream(context, description->stream, producer));
    if (flags & FERRY_NO_SYNC)
        return FERRY_OK;
    return consumer ? ferry_stream_wait(consumer, *producer) : ferry_stream_synchronize(*producer);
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
    FERRY_AUTO ferry_stream *producer = NULL;
    FERRY_TRY(import_dtype(description, &dtype));
    FERRY_TRY(import_stream(description, flags, stream, &producer));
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
        .producer = flags & FERRY_NO_SYNC ? NULL : producer,
    };
    return fy_foreign_import(&foreign, stream ? stream : producer, out);
}
