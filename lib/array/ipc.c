#include <string.h>

#include <ferry/array_ipc.h>

#include "array/array.h"

/* The bytes of a handle. Nothing in them is trusted when it is opened. */
typedef struct message {
    char magic[8];
    ferry_ipc_handle memory;
    uint64_t offset;
    int32_t ndim;
    uint32_t flags;
    int64_t shape[FERRY_MAX_NDIM], strides[FERRY_MAX_NDIM];
    char dtype[3001];
} message;

_Static_assert(sizeof(message) <= sizeof(ferry_ipc_array_handle), "a message fits in a handle");

static const char magic[8] = "fyarray1";

ferry_status ferry_array_get_ipc_handle(const ferry_array *self, ferry_ipc_array_handle *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(self);
    FY_REQUIRE(out);
    if (!ferry_is_cuda_ndarray(self))
        return FY_FAIL(FERRY_VALUE_ERROR, "a host array cannot be shared");
    message sent;
    memset(&sent, 0, sizeof sent);
    size_t length = strlen(self->storage.dtype->name);
    if (length >= sizeof sent.dtype)
        return FY_FAIL(FERRY_VALUE_ERROR, "the dtype's name has %zu bytes, but a handle holds %zu",
                       length, sizeof sent.dtype - 1);
    FERRY_TRY(ferry_get_ipc_handle(self->storage.memory, &sent.memory));
    fy_axes axes = fy_array_axes(self);
    sent.offset = (uint64_t)self->storage.offset;
    sent.ndim = axes.ndim;
    sent.flags = self->storage.read_only ? FERRY_READ_ONLY : 0;
    memcpy(sent.magic, magic, sizeof magic);
    memcpy(sent.shape, axes.shape, (size_t)axes.ndim * sizeof *sent.shape);
    memcpy(sent.strides, axes.strides, (size_t)axes.ndim * sizeof *sent.strides);
    memcpy(sent.dtype, self->storage.dtype->name, length);
    memset(out, 0, sizeof *out);
    memcpy(out, &sent, sizeof sent);
    return FERRY_OK;
}

ferry_status ferry_ipc_array_handle_open(const ferry_ipc_array_handle *self, ferry_context *context,
                                         ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(self);
    message got;
    memcpy(&got, self, sizeof got);
    if (memcmp(got.magic, magic, sizeof magic) != 0 || got.dtype[sizeof got.dtype - 1] != '\0')
        return FY_FAIL(FERRY_VALUE_ERROR, "the handle is damaged, or is not an array's");
    FERRY_AUTO ferry_dtype *dtype = NULL;
    ferry_status status = ferry_dtype_parse(got.dtype, &dtype);
    if (status == FERRY_TYPE_ERROR)
        return FY_FAIL(FERRY_VALUE_ERROR, "the handle is damaged: %s", fy_cause());
    FERRY_TRY(status);
    FERRY_AUTO ferry_memory *memory = NULL;
    FERRY_TRY(ferry_ipc_handle_open(&got.memory, context, &memory));
    return ferry_array_from_memory(memory, got.offset, dtype, got.ndim, got.shape, got.strides,
                                   got.flags, NULL, out);
}

ferry_status ferry_open_ipc_array(const ferry_ipc_handle *handle, int ndim, const int64_t *shape,
                                  const ferry_dtype *dtype, const int64_t *strides, size_t offset,
                                  ferry_array **out)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_memory *memory = NULL;
    FERRY_TRY(ferry_ipc_handle_open(handle, NULL, &memory));
    return ferry_array_from_memory(memory, offset, dtype, ndim, shape, strides, 0, NULL, out);
}
