/* Writing a file so that a failure leaves the old one whole. */
#ifndef FY_OUTPUT_H
#define FY_OUTPUT_H

#include "base/text.h"

/*
 * A name in a folder gets a new file, which takes the name only once it is complete. A pipe, a
 * device or an open descriptor such as /dev/stdout must stay what it is, and is written directly.
 */
typedef struct fy_output {
    int file;
    fy_text name;      /* the path, with its links followed */
    fy_text temporary; /* the new file's name meanwhile, or empty if there is no new file */
    bool replaces;     /* a file has the name already */
    size_t unflushed;  /* bytes written since the disk was last told to start on them */
} fy_output;

/* `size` is what will be written, or 0 if that is not known. fy_output_close() must follow, even
 * after a failure. */
FERRY_CHECKED ferry_status fy_output_open(fy_output *self, const char *path, size_t size);

static inline bool fy_output_is_new_file(const fy_output *self)
{
    return self->temporary.length > 0;
}

FERRY_CHECKED ferry_status fy_output_write(fy_output *self, const char *bytes, size_t size);

/* Keeps what was written if `status` is OK, and otherwise removes it. Returns the first failure. */
FERRY_CHECKED ferry_status fy_output_close(fy_output *self, ferry_status status);

#endif
