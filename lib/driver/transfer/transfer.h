/*
 * Strided copies, fills and casts between any two kinds of memory, under the stream rule.
 *
 * The caller has checked that both operands have this shape and stay inside their memory, and that
 * the destination is writable. Everything else happens here: planning, overlap, staging, the choice
 * of device, the stream's check, and keeping the operands alive. An empty shape does nothing. Work
 * between pageable operands with no stream needs no back end, and starts none.
 */
#ifndef FY_TRANSFER_H
#define FY_TRANSFER_H

#include <ferry/core.h>

#include "layout/dtype/scalar.h"

typedef struct fy_operand {
    const ferry_memory *memory; /* or NULL, for host memory that is known only by its address */
    int64_t offset;             /* of the first element, in `memory` */
    void *host;                 /* the first element, if there is no `memory` */
    const int64_t *strides;     /* in bytes; where the destination's is 0, so is the source's */
} fy_operand;

FERRY_CHECKED ferry_status fy_transfer_copy(const fy_operand *dst, const fy_operand *src, int ndim,
                                            const int64_t *shape, int64_t item_size,
                                            ferry_stream *stream);

/* `item` may be of any size, and is finished with on return; that does not make the call wait. */
FERRY_CHECKED ferry_status fy_transfer_fill(const fy_operand *dst, const void *item, int ndim,
                                            const int64_t *shape, int64_t item_size,
                                            ferry_stream *stream);

/* A copy that casts each element as NumPy's astype() does. */
FERRY_CHECKED ferry_status fy_transfer_convert(const fy_operand *dst, fy_scalar dst_type,
                                               const fy_operand *src, fy_scalar src_type, int ndim,
                                               const int64_t *shape, ferry_stream *stream);

#endif
