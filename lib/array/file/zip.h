/*
 * A zip archive in a file that ferry has opened. libzip reaches the file only through a callback
 * here, so paths, replacing and the wording of errors are the same as for a .npy file.
 */
#ifndef FY_ZIP_H
#define FY_ZIP_H

#include "array/file/libzip.h"
#include "array/file/output.h"

/* Starts zeroed, and must not move once it is open. */
typedef struct fy_zip_archive {
    const fy_libzip *libzip;
    fy_zip *zip;
    ferry_status failure; /* of a callback, whose message libzip cannot carry */
    int file;
    int64_t size, position;
    fy_output *output; /* if it is being written */
    fy_text pending;   /* libzip writes a few KiB at a time, which are gathered here */
} fy_zip_archive;

/* Reads the list of members of a regular file of `size` bytes. */
FERRY_CHECKED ferry_status fy_zip_open(fy_zip_archive *self, int file, int64_t size);

/* Starts an empty archive in an output that is a new file. */
FERRY_CHECKED ferry_status fy_zip_create(fy_zip_archive *self, fy_output *output);

/* Reads the sources of the members that have been added, and writes the whole archive. */
FERRY_CHECKED ferry_status fy_zip_write(fy_zip_archive *self);

/* Leaves the file open. It must follow even a failure. */
void fy_zip_close(fy_zip_archive *self);

/* The status of a call of libzip's that has failed with `error`, or with the archive's own if that
 * is NULL. It sets the message. */
FERRY_CHECKED ferry_status fy_zip_explain(fy_zip_archive *self, fy_zip_error *error);

/* For callbacks: `result`, unless `status` is a failure. That is kept for fy_zip_explain(). */
int64_t fy_zip_answer(fy_zip_archive *self, ferry_status status, int64_t result);

/* For callbacks: the answer to FY_ZIP_ERROR. */
int64_t fy_zip_answer_error(void *data);

#endif
