/* Reading whole files. */
#ifndef FY_FILE_H
#define FY_FILE_H

#include <ferry/core.h>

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
