/* The system's calls on files, made so that a signal does not stop them,
 * and reading whole files. */
#ifndef FY_FILE_H
#define FY_FILE_H

#include <errno.h>
#include <string.h>

#include "base/error.h"

/* open() for this process alone: a child does not inherit the file. -1 and errno if it fails. */
int fy_file_open(const char *path, int flags);

void fy_close_variable(const int *file);

/* Closes a variable's file, unless it is -1, when its scope ends. */
#define FY_AUTO_CLOSE __attribute__((cleanup(fy_close_variable)))

/* pread() of all `size` bytes. It leaves the message alone, so that workers can call it, and gives
 * 0, an errno, or -1 if the file ends too soon. */
int fy_file_read_at(int file, void *buffer, size_t size, int64_t offset);

/* The status for such a result, from a file that had at least `size` bytes when it was opened. */
FERRY_CHECKED ferry_status fy_file_explain_read(int result, int64_t size);

/* `return fy_fail_errno(errno);` An OSError, or a MemoryError for ENOMEM. */
FERRY_CHECKED static inline ferry_status fy_fail_errno(int error)
{
    fy_set_error("%s", strerror(error));
    return error == ENOMEM ? FERRY_MEMORY_ERROR : FERRY_OS_ERROR;
}

/* Passes a status on, and starts a failure's message with "cannot VERB PATH". */
FERRY_CHECKED static inline ferry_status fy_name_file(ferry_status status, const char *verb,
                                                      const char *path)
{
    if (status != FERRY_OK)
        fy_set_error("cannot %s %.1000s: %s", verb, path, fy_cause());
    return status;
}

/*
 * Reads a file or a pipe into a block, which the caller frees, with a NUL after its `size` bytes.
 * OSError if it cannot be read; ValueError if it holds more than `limit` bytes.
 */
FERRY_CHECKED ferry_status fy_read_file(const char *path, size_t limit, char **data, size_t *size);

/*
 * Passes over the byte-order mark that Windows editors put before UTF-8 text. ValueError, which
 * calls the text `name`, for that of UTF-16.
 */
FERRY_CHECKED ferry_status fy_skip_byte_order_mark(const char *name, const char **text,
                                                   size_t *size);

#endif
