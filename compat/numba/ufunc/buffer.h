/* The device memory through which one chunk at a time of an operand reaches the kernels. */
#ifndef FY_UFUNC_BUFFER_H
#define FY_UFUNC_BUFFER_H

#include "compat/numba/ufunc/application.h"
#include "layout/loops/loops.h"

typedef struct fy_buffer {
    const ferry_array *array;
    fy_storage storage;  /* on the device, with the loop's dtype */
    ferry_memory *stage; /* pinned, or NULL: lets pageable memory cross in the background */
    fy_layout part;      /* of the array, without the axes along which it is broadcast */
    int64_t strides[FERRY_MAX_NDIM]; /* of the same elements in the buffer */
    bool is_stale;                   /* the part has yet to be brought in */
    fy_progress copied[2];           /* of the part, into the stage and out of it */
} fy_buffer;

/* Makes the buffer stand for the operand's part of the piece, and the piece use the buffer. */
void fy_buffer_select(fy_buffer *self, const fy_application *call, int operand, fy_piece *piece);

/* Gives it room for the part that is selected. It is staged if that is asked for,
 * and would help. */
FERRY_CHECKED ferry_status fy_buffer_allocate(fy_buffer *self, const fy_application *call,
                                              ferry_stream *stream, bool staged);

/* Faults in all the pages of a staged result's array, if they are new. Chunk by chunk, there would
 * be too few for the threads to share. */
void fy_buffer_prepare_result(const fy_buffer *self);

void fy_buffer_free(fy_buffer *self);

typedef enum fy_direction {
    FY_INWARD, /* toward the kernels */
    FY_OUTWARD
} fy_direction;

/* Copies between the array and the stage, which no queued work may be using. Any number of threads
 * may share the copy by calling this together. */
void fy_buffer_stage(fy_buffer *self, fy_direction direction);

/* Copies between the device and the stage, or the array if there is none, under the stream rule. */
FERRY_CHECKED ferry_status fy_buffer_transfer(const fy_buffer *self, fy_direction direction,
                                              ferry_stream *stream);

#endif
