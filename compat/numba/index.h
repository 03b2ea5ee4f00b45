/*
 * Where each kernel lies in the large exports that were read last. With it, loading every kernel of
 * an export reads the whole once, and not once for each.
 */
#ifndef FY_NUMBA_INDEX_H
#define FY_NUMBA_INDEX_H

#include <ferry/core.h>

#include "compat/numba/span.h"

/* Where an export comes from. */
typedef struct fy_origin {
    const char *path;  /* or NULL, and then */
    const char *image; /* is the caller's memory */
    struct {
        uint64_t device, place, size; /* a file's place is its inode; memory's is its address */
        int64_t seconds, nanoseconds; /* of the latest change */
    } identity;                       /* zeros if it cannot be read again, as a pipe cannot */
} fy_origin;

fy_origin fy_origin_of_file(const char *path);
fy_origin fy_origin_of_image(const void *image, size_t size);

/*
 * Indexes an export, if it has enough kernels for that to pay. `lines` are from fy_archive_open(),
 * and follow `head` bytes at the origin. `crlf` says that each line feed has a CR before it there.
 */
FERRY_CHECKED ferry_status fy_index_add(const fy_origin *origin, size_t head, fy_span lines,
                                        bool crlf);

/*
 * Reads what should be a small export with every signature of the named kernel, into a block that
 * the caller frees. `*out` stays NULL if the index cannot tell. The origin may have changed
 * unnoticed, so the excerpt needs every check, and the whole has the last word on a refusal.
 */
FERRY_CHECKED ferry_status fy_index_read(const fy_origin *origin, const char *name, char **out,
                                         size_t *size);

#endif
