/* The names of a module's kernels and, read from PTX for drivers that do not tell, their
 * parameters.
 */
#ifndef FY_CUDA_PROTOTYPES_H
#define FY_CUDA_PROTOTYPES_H

#include <ferry/core.h>

typedef struct fy_prototype {
    char *name;
    uint32_t *sizes;
    size_t count, capacity;
} fy_prototype;

typedef struct fy_prototypes {
    fy_prototype *items;
    size_t count, capacity;
} fy_prototypes;

/* Adds one with no parameters. */
FERRY_CHECKED ferry_status fy_prototypes_add(fy_prototypes *self, const char *name, size_t length);

FERRY_CHECKED ferry_status fy_prototype_add_parameter(fy_prototype *self, size_t size);

/* Adds each kernel that the PTX defines. The driver has accepted the text, so it is not checked. */
FERRY_CHECKED ferry_status fy_prototypes_read(fy_prototypes *self, const char *ptx);

void fy_prototypes_clear(fy_prototypes *self);

#endif
