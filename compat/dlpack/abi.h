/* The layout of DLPack's tensors, major version 1. The two tags are those of its own header. */
#ifndef FY_DLPACK_ABI_H
#define FY_DLPACK_ABI_H

#include <stdint.h>

enum {
    FY_DL_MAJOR = 1,
    FY_DL_MINOR = 0,
    FY_DL_READ_ONLY = 1
};

typedef enum fy_dl_device {
    FY_DL_CPU = 1,
    FY_DL_CUDA = 2,
    FY_DL_CUDA_HOST = 3,
    FY_DL_EXTENSION = 12, /* here, a device of the CPU back end */
    FY_DL_CUDA_MANAGED = 13
} fy_dl_device;

typedef enum fy_dl_code {
    FY_DL_INT = 0,
    FY_DL_UINT = 1,
    FY_DL_FLOAT = 2,
    FY_DL_BFLOAT = 4,
    FY_DL_COMPLEX = 5,
    FY_DL_BOOL = 6
} fy_dl_code;

typedef struct fy_dl_tensor {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t ndim;
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL for C order */
    uint64_t byte_offset;
} fy_dl_tensor;

typedef struct DLManagedTensor {
    fy_dl_tensor tensor;
    void *manager;
    void (*deleter)(struct DLManagedTensor *self);
} fy_dl_legacy;

typedef struct DLManagedTensorVersioned {
    uint32_t major;
    uint32_t minor;
    void *manager;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    fy_dl_tensor tensor;
} fy_dl_versioned;

#endif
