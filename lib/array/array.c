#include "array/array.h"

#include "base/alloc.h"
#include "base/leaks.h"

static void destroy(void *object)
{
    ferry_array *self = object;
    ferry_release(self->storage.memory);
    if (self->storage.stream)
        ferry_release(self->storage.stream);
    if (!self->storage.dtype->object.constant)
        ferry_release(self->storage.dtype);
    free(self);
}

const fy_class fy_array_class = {"an array", destroy};

/* The array counts on a reference to the memory, which the caller provides. */
static inline ferry_status build(const fy_storage *storage, const fy_layout *layout,
                                 ferry_array **out)
{
    int ndim = layout->ndim;
    ferry_array *self = fy_malloc(sizeof *self + 2 * (size_t)ndim * sizeof *self->axes);
    if (!self)
        return FERRY_MEMORY_ERROR;
    fy_object_init(&self->object, &fy_array_class);
    fy_note_birth(&self->object, 0);
    self->storage = *storage;
    self->ndim = ndim;
    atomic_init(&self->known_flags, 0);
    bool empty = false;
    for (int i = 0; i < ndim; i++) {
        self->axes[i] = layout->shape[i];
        self->axes[ndim + i] = layout->strides[i];
        empty |= layout->shape[i] == 0;
    }
    /* An empty view stays where its source starts, which is inside the memory. */
    self->storage.offset += empty ? 0 : layout->offset;
    if (storage->stream) /* a view is so cheap that two idle calls would show */
        ferry_retain(storage->stream);
    if (!storage->dtype->object.constant)
        ferry_retain(storage->dtype);
    *out = self;
    return FERRY_OK;
}

ferry_status fy_array_new(const fy_storage *storage, const fy_layout *layout, ferry_array **out)
{
    FERRY_TRY(build(storage, layout, out));
    ferry_retain(storage->memory);
    return FERRY_OK;
}

ferry_status fy_array_adopt(const fy_storage *storage, const fy_layout *layout, ferry_array **out)
{
    ferry_status status = build(storage, layout, out);
    if (status != FERRY_OK)
        ferry_release(storage->memory);
    return status;
}

static bool is_array(const void *object)
{
    return fy_object_is(object, &fy_array_class);
}

const ferry_dtype *ferry_array_dtype(const ferry_array *self)
{
    return is_array(self) ? self->storage.dtype : NULL;
}

int ferry_array_ndim(const ferry_array *self)
{
    return is_array(self) ? self->ndim : 0;
}

const int64_t *ferry_array_shape(const ferry_array *self)
{
    return is_array(self) ? fy_array_axes(self).shape : NULL;
}

const int64_t *ferry_array_strides(const ferry_array *self)
{
    return is_array(self) ? fy_array_axes(self).strides : NULL;
}

int64_t ferry_array_size(const ferry_array *self)
{
    return is_array(self) ? fy_shape_size(self->ndim, fy_array_axes(self).shape) : 0;
}

size_t ferry_array_nbytes(const ferry_array *self)
{
    return is_array(self) ? (size_t)ferry_array_size(self) * fy_array_itemsize(self) : 0;
}

static bool is_contiguous(const ferry_array *self, unsigned order)
{
    return fy_is_contiguous(fy_array_axes(self), fy_array_itemsize(self), order);
}

bool ferry_array_is_c_contiguous(const ferry_array *self)
{
    return is_array(self) && is_contiguous(self, FERRY_ORDER_C);
}

bool ferry_array_is_f_contiguous(const ferry_array *self)
{
    return is_array(self) && is_contiguous(self, FERRY_ORDER_F);
}

/* Memory that both sides reach is mapped by pages, so either address has the same alignment. */
static uint64_t first_address(const fy_storage *storage)
{
    uint64_t base = (uintptr_t)storage->borrowed;
    if (!base && storage->memory)
        base = (uintptr_t)fy_memory_host(storage->memory);
    if (!base && storage->memory)
        base = fy_memory_address(storage->memory);
    return base + (uint64_t)storage->offset;
}

static bool is_aligned(const ferry_array *self)
{
    fy_axes axes = fy_array_axes(self);
    uint64_t bits = first_address(&self->storage);
    for (int i = 0; i < axes.ndim; i++)
        bits |= axes.shape[i] > 1 ? (uint64_t)axes.strides[i] : 0;
    return (bits & (self->storage.dtype->alignment - 1)) == 0 || fy_axes_are_empty(axes);
}

unsigned fy_array_find_flags(const ferry_array *self)
{
    unsigned flags = FY_FLAGS_KNOWN | (self->storage.read_only ? FERRY_READ_ONLY : 0) |
                     (is_aligned(self) ? FERRY_ALIGNED : 0) |
                     (is_contiguous(self, FERRY_ORDER_C) ? FERRY_C_CONTIGUOUS : 0) |
                     (is_contiguous(self, FERRY_ORDER_F) ? FERRY_F_CONTIGUOUS : 0);
    atomic_store_explicit(&((ferry_array *)self)->known_flags, flags, memory_order_relaxed);
    return flags;
}

unsigned ferry_array_flags(const ferry_array *self)
{
    return is_array(self) ? fy_array_flags(self) : 0;
}

bool ferry_is_cuda_ndarray(const void *object)
{
    return is_array(object) && fy_array_is_on_device(object);
}

ferry_stream *ferry_array_stream(const ferry_array *self)
{
    return is_array(self) ? self->storage.stream : NULL;
}

ferry_memory *ferry_array_memory(const ferry_array *self)
{
    return is_array(self) ? self->storage.memory : NULL;
}

size_t ferry_array_offset(const ferry_array *self)
{
    return ferry_array_memory(self) ? (size_t)self->storage.offset : 0;
}

void *ferry_array_data(const ferry_array *self)
{
    if (!is_array(self))
        return NULL;
    const fy_storage *storage = &self->storage;
    char *base = storage->borrowed ? storage->borrowed : ferry_host_pointer(storage->memory);
    return base ? base + storage->offset : NULL;
}

void *ferry_array_device_pointer(const ferry_array *self)
{
    char *base = ferry_is_cuda_ndarray(self) ? ferry_device_pointer(self->storage.memory) : NULL;
    return base ? base + self->storage.offset : NULL;
}
