/* Reading the bytes of a .npy file in order: from a file, a pipe or a member of an archive. */
#ifndef FY_INPUT_H
#define FY_INPUT_H

#include "array/file/npy_header.h"
#include "driver/transfer/file.h"

enum {
    FY_UNSIZED = -1
};

typedef struct fy_input {
    /* Reads some of the next `size` bytes. A `*count` of 0 is the end. */
    ferry_status (*read)(const struct fy_input *self, char *buffer, size_t size, size_t *count);
    void *source; /* for `read` */
    int file;     /* what `read` reads, or -1 if it is no file of its own */
    int64_t size; /* of all the bytes, or FY_UNSIZED if only reading them can tell */
} fy_input;

/* Reads a file that the caller has just opened, and will close. A `file` of -1 reports errno. */
FERRY_CHECKED ferry_status fy_input_from_file(int file, fy_input *out);

/* Whether it is a regular file, which threads can read at any offset. */
static inline bool fy_input_is_regular(const fy_input *self)
{
    return self->file >= 0 && self->size != FY_UNSIZED;
}

/* OSError unless it is. */
FERRY_CHECKED ferry_status fy_input_require_regular(const fy_input *self);

/* Reads the header, and checks it against the input's size. `out` is as for fy_npy_parse(). */
FERRY_CHECKED ferry_status fy_input_read_header(const fy_input *self, fy_npy_header *out);

/* Reads the next `size` bytes of the data, of which `done` have been read, and gives them this
 * machine's byte order. Both are multiples of fy_npy_grain(). */
FERRY_CHECKED ferry_status fy_input_read_data(const fy_input *self, const fy_npy_header *header,
                                              size_t done, char *buffer, size_t size);

/* The data of a regular file, for the transfers that read it. It borrows the header. */
fy_file_part fy_input_data_part(const fy_input *self, const fy_npy_header *header);

/* Reads the header and the data, into a new host array. */
FERRY_CHECKED ferry_status fy_input_read_array(const fy_input *self, ferry_array **out);

#endif
