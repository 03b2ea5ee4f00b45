/* The table of all memory that the devices know. It has a lock of its own, for running kernels. */
#ifndef CUDA_REGIONS_H
#define CUDA_REGIONS_H

#include "compat/cuda/driver.h"

typedef enum region_kind {
    ALLOCATED,
    POOLED, /* a pool's, on the device */
    GLOBAL, /* a module's variable */
    IMPORTED,
    MANAGED, /* the host can touch these from here on */
    PINNED,
    REGISTERED
} region_kind;

struct CUmemPoolHandle_st {
    region_kind kind; /* of its memory: POOLED, MANAGED or PINNED */
    bool is_default;
    int device;
    _Atomic unsigned users; /* a bit for each other device whose kernels can use its memory */
    size_t used, reserved, most_used, most_reserved;
    cuuint64_t threshold;
    _Atomic int releases; /* queued */
    CUcontext context;    /* of the latest of those */
};

typedef struct region {
    region_kind kind;
    int device;
    CUcontext context;   /* that made it */
    CUdeviceptr address; /* differs from `bytes` where the host must not use it: it would crash */
    unsigned char *bytes;
    unsigned char *marks; /* under FERRY_CHECK=all, of device memory: see fy_ptx_memory */
    size_t size;
    bool read_only;
    bool usable; /* false until a pool's stream has reached the allocation */
    CUmemoryPool pool;
    int file; /* what other processes map, or 0 */
} region;

static inline bool is_host_visible(const region *self)
{
    return self->kind >= MANAGED;
}

/* Completes a region whose kind, device and size are set, maps `bytes` if need be,
 * and enters it. */
CUresult region_open(region *self, bool two_addresses);

/* Takes the region that starts at `address` out of the table. Queued work on it will fault. */
bool region_withdraw(CUdeviceptr address, region *out);

void region_close(const region *self);

/* Frees what a context has allocated, but for its modules' variables and its pools' memory. */
void regions_free_all(CUcontext context);

/* The lowest region that overlaps the range, by either of its addresses, and where that starts. */
bool region_find(CUdeviceptr address, size_t size, region *out, CUdeviceptr *start);

/* Where the host finds a range that lies within one region, or NULL. */
unsigned char *region_bytes(CUdeviceptr address, size_t size, region *out);

void region_set_file(CUdeviceptr address, int file);

void region_make_usable(CUdeviceptr address);

size_t device_bytes_in_use(int device);
void device_bytes_add(int device, size_t change);

/* For the entry points: region_open() in the current context, and the reverse. */
CUresult memory_open(region *self, region_kind kind, size_t size, bool two_addresses);
CUresult memory_give_back(CUdeviceptr address, region_kind kind, region_kind other_kind);

/* Frees a pool's memory at once. */
CUresult pool_give_back(CUdeviceptr address);

/* How the kernels of a context reach memory. */
fy_ptx_memory kernel_memory(CUcontext context);

#endif
