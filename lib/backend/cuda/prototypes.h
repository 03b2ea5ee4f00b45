/* The names of a module's kernels and, read from PTX for drivers that do not tell, their
 * parameters.
 */
#ifndef FY_CUDA_SIGNATURES_H
#define FY_CUDA_SIGNATURES_H

#include <ferry/core.h>

typedef struct fy_signature {
    char *name;
    uint32_t *sizes;
    size_t count, capacity;
} fy_signature;

typedef struct fy_signatures {
    fy_signature *items;
    size_t count, capacity;
} fy_signatures;

/* Adds one with no parameters. */
FERRY_CHECKED ferry_status fy_signatures_add(fy_signatures *self, const char *name, size_t length);

FERRY_CHECKED ferry_status fy_signature_add_parameter(fy_signature *self, size_t size);

/* Adds each kernel that the PTX defines. The driver has accepted the text, so it is not checked. */
FERRY_CHECKED ferry_status fy_signatures_read(fy_signatures *self, const char *ptx);

void fy_signatures_clear(fy_signatures *self);

#endif
