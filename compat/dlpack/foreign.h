/* What DLPack and the CUDA array interface share: laying an array over another library's memory. */
#ifndef FY_DLPACK_FOREIGN_H
#define FY_DLPACK_FOREIGN_H

#include <ferry.h>

typedef struct fy_foreign {
    void *data; /* the first element */
    bool on_device;
    int device_id; /* the device that the producer names, or -1 */
    const ferry_dtype *dtype;
    int ndim;
    const int64_t *shape;
    const int64_t *strides; /* in bytes; NULL for C order */
    unsigned flags;         /* of the array */
    ferry_finalizer *finalizer;
    void *owner;
    ferry_stream *producer; /* if it is to wait for ferry's work on the memory */
} fy_foreign;

/* Refuses a number of axes or a shape pointer that cannot be read. */
FERRY_CHECKED ferry_status fy_foreign_check_rank(int ndim, const int64_t *shape);

/* The finalizer runs only if this succeeds. */
FERRY_CHECKED ferry_status fy_foreign_import(const fy_foreign *foreign, ferry_stream *stream,
                                             ferry_array **out);

/* The context that owns the memory, for looking up the producer's stream. */
FERRY_CHECKED ferry_status fy_foreign_context(void *data, ferry_context **out);

/* The address of an array's first element on the device, or on the host; NULL if it is empty. From
 * now on the pool takes it that other code uses the block. */
FERRY_CHECKED ferry_status fy_export_address(const ferry_array *array, bool on_device, void **out);

static inline int fy_memory_device_id(const ferry_memory *memory)
{
    return ferry_device_id(ferry_context_device(ferry_memory_context(memory)));
}

#endif
