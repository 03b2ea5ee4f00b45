/* Device code as it comes from the user: in memory or in a file, of a kind that is given or
 * guessed.
 */
#ifndef FY_CODE_H
#define FY_CODE_H

#include "backend/modules.h"

/* Checks the data, and copies it and the name, which may be NULL. */
FERRY_CHECKED ferry_status fy_code_copy(const void *data, size_t size, ferry_code_kind kind,
                                        const char *name, fy_code *out);

void fy_code_clear(fy_code *self);

/* A cubin or a fatbin by its magic number, and otherwise PTX. */
ferry_code_kind fy_code_kind_of_image(const void *data, size_t size);

/* False for a name with no extension, or an unknown one. */
bool fy_code_kind_of_path(const char *path, ferry_code_kind *out);

/* The whole file, in a block that the caller frees. The kind sets the limit on its size. */
FERRY_CHECKED ferry_status fy_code_read(const char *path, ferry_code_kind kind, char **data,
                                        size_t *size);

#endif
