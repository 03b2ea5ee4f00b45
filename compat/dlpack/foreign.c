#include "compat/dlpack/foreign.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "driver/stream/sharing.h"

/* Stands between ferry and the producer's finalizer, which is filled in once nothing can fail. */
typedef struct claim {
    ferry_finalizer *finalizer;
    void *owner;
} claim;

static void end_claim(void *argument)
{
    claim *self = argument;
    if (self->finalizer)
        self->finalizer(self->owner);
    free(self);
}

ferry_status fy_foreign_check_rank(int ndim, const int64_t *shape)
{
    if (ndim < 0 || ndim > FERRY_MAX_NDIM)
        return FY_FAIL(FERRY_VALUE_ERROR, "%d axes are not between 0 and %d", ndim, FERRY_MAX_NDIM);
    if (ndim > 0)
        FY_REQUIRE(shape);
    return FERRY_OK;
}

/* The bytes that the elements span, and how many of them lie before the first element. */
static ferry_status measure(const fy_foreign *foreign, size_t *before, size_t *size)
{
    bool empty = false;
    for (int axis = 0; axis < foreign->ndim; axis++) {
        if (foreign->shape[axis] < 0)
            return FY_FAIL(FERRY_VALUE_ERROR, "axis %d has the negative length %" PRId64, axis,
                           foreign->shape[axis]);
        empty |= foreign->shape[axis] == 0;
    }
    *before = *size = 0;
    if (empty)
        return FERRY_OK;

    int64_t low = 0;
    int64_t high = (int64_t)ferry_dtype_itemsize(foreign->dtype);
    bool fits = true;
    for (int axis = 0; axis < foreign->ndim && fits; axis++) {
        int64_t stride = foreign->strides ? foreign->strides[axis] : high;
        int64_t *end = stride < 0 ? &low : &high;
        int64_t reach = 0;
        fits =
            FY_MUL_FITS(stride, foreign->shape[axis] - 1, &reach) && FY_ADD_FITS(*end, reach, end);
    }

    uintptr_t first = (uintptr_t)foreign->data;
    uintptr_t bound = 0;
    if (!first)
        return FY_FAIL(FERRY_VALUE_ERROR, "the data pointer is NULL, but there are elements");
    if (!fits || !FY_ADD_FITS(first, low, &bound) || !FY_ADD_FITS(first, high, &bound))
        return FY_FAIL(FERRY_VALUE_ERROR, "the elements around %p do not fit in the address space",
                       foreign->data);
    *before = 0 - (size_t)low;
    *size = *before + (size_t)high;
    return FERRY_OK;
}

/* An empty array has no address to tell its device by, so the producer's word is taken. */
static ferry_status context_of_empty(const fy_foreign *foreign, ferry_stream *stream,
                                     ferry_context **out)
{
    if (foreign->device_id < 0) {
        *out = ferry_retain(ferry_stream_context(stream));
        return FERRY_OK;
    }
    FERRY_AUTO ferry_device *device = NULL;
    FERRY_TRY(ferry_get_device(foreign->device_id, &device));
    return ferry_device_get_primary_context(device, out);
}

/* The CPU back end would crash on a real GPU's address, which the host cannot read. */
static bool host_cannot_read(void *address)
{
    char byte = 0;
    struct iovec here = {&byte, 1};
    struct iovec there = {address, 1};
    return process_vm_readv(getpid(), &here, 1, &there, 1, 0) < 0 && errno == EFAULT;
}

static ferry_status borrow(const fy_foreign *foreign, void *start, size_t size, claim *hold,
                           ferry_stream *stream, ferry_memory **out)
{
    if (!foreign->on_device)
        return ferry_memory_from_host_pointer(start, size, end_claim, hold, out);
    if (size > 0 && ferry_is_available() && !fy_platform_is_cuda() && host_cannot_read(start))
        return FY_FAIL(FERRY_VALUE_ERROR, "the CPU back end is in use, and cannot reach %p", start);
    FERRY_AUTO ferry_context *context = NULL;
    if (size == 0)
        FERRY_TRY(context_of_empty(foreign, stream, &context));
    return ferry_memory_from_pointer(context, start, size, end_claim, hold, out);
}

ferry_status fy_foreign_import(const fy_foreign *foreign, ferry_stream *stream, ferry_array **out)
{
    size_t before = 0;
    size_t size = 0;
    FERRY_TRY(measure(foreign, &before, &size));
    claim *hold = fy_calloc(1, sizeof *hold);
    if (!hold)
        return FERRY_MEMORY_ERROR;

    FERRY_AUTO ferry_memory *memory = NULL;
    void *start = size ? (char *)foreign->data - before : NULL;
    ferry_status status = borrow(foreign, start, size, hold, stream, &memory);
    if (status != FERRY_OK) {
        free(hold);
        return status;
    }

    int holder = foreign->on_device ? fy_memory_device_id(memory) : -1;
    if (foreign->device_id >= 0 && foreign->device_id != holder)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "the tensor names device %d, but its data is on device %d",
                       foreign->device_id, holder);
    FERRY_TRY(ferry_array_from_memory(memory, before, foreign->dtype, foreign->ndim, foreign->shape,
                                      foreign->strides, foreign->flags, stream, out));
    if (foreign->producer && size > 0)
        fy_memory_set_producer(memory, foreign->producer);
    *hold = (claim){foreign->finalizer, foreign->owner};
    return FERRY_OK;
}

ferry_status fy_foreign_context(void *data, ferry_context **out)
{
    if (!data)
        return ferry_current_context(out);
    FERRY_AUTO ferry_memory *first_byte = NULL;
    FERRY_TRY(ferry_memory_from_pointer(NULL, data, 1, NULL, NULL, &first_byte));
    *out = ferry_retain(ferry_memory_context(first_byte));
    return FERRY_OK;
}

ferry_status fy_export_address(const ferry_array *array, bool on_device, void **out)
{
    *out = NULL;
    if (ferry_array_size(array) == 0)
        return FERRY_OK;
    const ferry_memory *memory = ferry_array_memory(array);
    if (memory)
        fy_memory_expose(memory);
    char *base = ferry_device_pointer(memory);
    if (!on_device)
        *out = ferry_array_data(array);
    else if (base)
        *out = base + ferry_array_offset(array);
    return *out ? FERRY_OK : FY_FAIL(FERRY_DEAD_MEMORY_ERROR, "the array's memory is gone");
}
