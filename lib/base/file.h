/* Reading whole files. */
#ifndef FY_FILE_H
#define FY_FILE_H

#include <ferry/core.h>

/*
 * Reads a file or a pipe into a block, which the caller frees, with a NUL after its `size` bytes.
 * OSError if it cannot be read; ValueError if it holds more than `limit` bytes.
 */
FERRY_CHECKED ferry_status fy_read_file(const char *path, size_t limit, char **data, size_t *size);

#endif
