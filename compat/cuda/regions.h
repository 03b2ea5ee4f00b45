/* The table of all memory that the devices know. It has a lock of its own, for running kernels. */
#ifndef STANDIN_REGIONS_H
#define STANDIN_REGIONS_H

#include "compat/cuda/driver.h"

typedef enum region_kind {
    ALLOCATED,
    POOLED,
    GLOBAL, /* a module's variable */
    IMPORTED,
    MANAGED, /* the host can touch these from here on */
    PINNED,
    REGISTERED
} region_kind;

struct CUmemPoolHandle_st {
    int device;
    _Atomic unsigned users; /* a bit for each other device whose kernels can use its memory */
    size_t used, reserved;
    _Atomic int releases; /* queued */
};

typedef struct region {
    region_kind kind;
    int device;
    CUdeviceptr address; /* differs from `bytes` where the host must not use it: it would crash */
    unsigned char *bytes;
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

/* Completes a region whose kind, device and size are set, maps `bytes` if need be, and enters it.
 */
CUresult region_open(region *self, bool two_addresses);

/* Takes the region that starts at `address` out of the table. Queued work on it will fault. */
region region_withdraw(CUdeviceptr address);

void region_close(const region *self);

/* The lowest region that overlaps the range, by either of its addresses, and where that starts. */
bool region_find(CUdeviceptr address, size_t size, region *out, CUdeviceptr *start);

/* Where the host finds a range that lies within one region, or NULL. */
unsigned char *region_bytes(CUdeviceptr address, size_t size, region *out);

void region_set_file(CUdeviceptr address, int file);

void region_make_usable(CUdeviceptr address);

size_t device_bytes_in_use(int device);
void device_bytes_add(int device, size_t change);

/* How the kernels of a context reach memory. */
fy_ptx_memory kernel_memory(CUcontext context);

#endif
