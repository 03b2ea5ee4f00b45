/* Reading a part of a regular file into memory, with all the transfer workers at once. */
#ifndef FY_TRANSFER_FILE_H
#define FY_TRANSFER_FILE_H

#include <ferry/core.h>

enum {
    FY_MAX_UPLOAD_GRAIN = 1 << 20
};

typedef struct fy_file_part {
    int file;
    int64_t offset;
    /* Unless it is NULL, this rewrites each piece once it is read, on any thread. */
    void (*convert)(const void *state, char *piece, size_t size);
    const void *state;
    int64_t grain; /* every piece is a whole number of these; at least 1 */
} fy_file_part;

/* Both fill all of `dst`, and return when that is done. ValueError if the file ends too soon. */

/* `dst` is pageable. */
FERRY_CHECKED ferry_status fy_transfer_read(const ferry_memory *dst, const fy_file_part *part);

/* `dst` is device memory, of at least one grain. The grain is at most FY_MAX_UPLOAD_GRAIN. */
FERRY_CHECKED ferry_status fy_transfer_upload(const ferry_memory *dst, const fy_file_part *part,
                                              ferry_stream *stream);

#endif
