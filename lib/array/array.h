/* Array objects. */
#ifndef FY_ARRAY_H
#define FY_ARRAY_H

#include <ferry/copy.h>

#include "base/alloc.h"
#include "driver/memory/memory.h"
#include "driver/transfer/transfer.h"
#include "layout/dtype/dtype.h"
#include "layout/shape/shape.h"

/* What an array's views inherit. An array holds the objects here. */
typedef struct fy_storage {
    const ferry_dtype *dtype;
    ferry_memory *memory; /* NULL for host memory that is not ferry's */
    char *borrowed;       /* what `offset` counts from, if the caller gave an address */
    int64_t offset;       /* of the first element */
    ferry_stream *stream;
    bool read_only;
} fy_storage;

struct ferry_array {
    fy_object object;
    fy_storage storage;
    int ndim;
    atomic_uint known_flags; /* 0 until asked for: views are made far more often than launched */
    int64_t axes[];          /* the shape, then the strides */
};

extern const fy_class fy_array_class;

#define FY_REQUIRE_ARRAY(array) FY_REQUIRE_OBJECT(array, &fy_array_class)
#define FY_REQUIRE_DTYPE(dtype) FY_REQUIRE_OBJECT(dtype, &fy_dtype_class)
#define FY_OPTIONAL_STREAM(stream) FY_OPTIONAL_OBJECT(stream, &fy_stream_class)

static inline fy_axes fy_array_axes(const ferry_array *self)
{
    return (fy_axes){self->ndim, self->axes, self->axes + self->ndim};
}

static inline size_t fy_array_itemsize(const ferry_array *self)
{
    return self->storage.dtype->itemsize;
}

static inline bool fy_array_is_on_device(const ferry_array *self)
{
    return !self->storage.borrowed && self->storage.memory &&
           fy_memory_is_on_device(self->storage.memory);
}

#define FY_FLAGS_KNOWN (1U << 31)

/* Works out and sets `known_flags`, and returns them. */
unsigned fy_array_find_flags(const ferry_array *self);

static inline unsigned fy_array_flags(const ferry_array *self)
{
    unsigned flags = atomic_load_explicit(&self->known_flags, memory_order_relaxed);
    return (flags ? flags : fy_array_find_flags(self)) & ~FY_FLAGS_KNOWN;
}

/* The stream of a call on one array: the one given, or else the bound one. */
static inline ferry_stream *fy_array_stream_or(const ferry_array *self, ferry_stream *stream)
{
    return stream ? stream : self->storage.stream;
}

/* The elements that `strides` reach from `offset` bytes past the array's first. */
static inline fy_operand fy_array_operand(const ferry_array *self, int64_t offset,
                                          const int64_t *strides)
{
    const fy_storage *storage = &self->storage;
    if (storage->borrowed)
        return (fy_operand){NULL, 0, storage->borrowed + storage->offset + offset, strides};
    return (fy_operand){storage->memory, storage->offset + offset, NULL, strides};
}

/* Declares `size` bytes that last until the scope ends: on the stack if they are few. */
#define FY_AUTO_BUFFER(name, size)                                                           \
    char name##_small[256];                                                                  \
    FY_AUTO_FREE char *name##_large = (size) > sizeof name##_small ? fy_malloc(size) : NULL; \
    char *(name) = (size) > sizeof name##_small ? name##_large : name##_small;               \
    if (!(name))                                                                             \
    return FERRY_MEMORY_ERROR

/* An array with a layout that is known to lie inside the storage. */
FERRY_CHECKED ferry_status fy_array_new(const fy_storage *storage, const fy_layout *layout,
                                        ferry_array **out);

/* The same for new memory. It takes over the caller's reference to that, even if it fails. */
FERRY_CHECKED ferry_status fy_array_adopt(const fy_storage *storage, const fy_layout *layout,
                                          ferry_array **out);

/* Where a new array goes. A NULL context is the stream's, or else the current one. */
typedef struct fy_placement {
    ferry_memory_kind kind;
    unsigned flags; /* of the allocation */
    ferry_stream *stream;
    ferry_context *context;
} fy_placement;

/* A new array with exactly this checked layout. */
FERRY_CHECKED ferry_status fy_array_allocate(const fy_placement *placement,
                                             const ferry_dtype *dtype, const fy_layout *layout,
                                             ferry_array **out);

/* A new dense array with the shape of `model`, in any FERRY_ORDER. */
FERRY_CHECKED ferry_status fy_array_allocate_like(const fy_placement *placement,
                                                  const ferry_array *model,
                                                  const ferry_dtype *dtype, unsigned order,
                                                  ferry_array **out);

/* A copy that is broadcast where `src` is, and so stores each element once. */
FERRY_CHECKED ferry_status fy_array_copy_core(const fy_placement *placement, const ferry_array *src,
                                              ferry_array **out);

/* KeyError if the array's dtype has no such field. */
FERRY_CHECKED ferry_status fy_array_find_field(const ferry_array *self, const char *name,
                                               const ferry_field **out);

/* Converts a value and writes it to the elements that `axes` reach from `offset`. */
FERRY_CHECKED ferry_status fy_array_fill(const ferry_array *self, fy_axes axes, int64_t offset,
                                         ferry_value value, ferry_stream *stream);

/* Receives `count` dense elements of each array. It returns false once it has seen enough. */
typedef bool fy_piece_reader(void *state, const char *const *pieces, size_t count);

/* Reads one array, or two of one shape, in C order through host buffers of bounded size. */
FERRY_CHECKED ferry_status fy_array_read_pieces(const ferry_array *first, const ferry_array *second,
                                                fy_piece_reader *reader, void *state);

#endif
