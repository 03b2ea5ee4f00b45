/* Allocation, registration, and sharing between processes. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compat/cuda/regions.h"
#include "compat/cuda/schedule.h"

typedef struct ipc_key {
    pid_t process;
    int file;
    size_t size;
} ipc_key;

static CUresult open_region(region *self, region_kind kind, size_t size, bool two_addresses)
{
    self->kind = kind;
    self->size = size;
    self->device = current_context()->device;
    return region_open(self, two_addresses);
}

/* It stalls, as the real driver does, and yet does not protect work that is queued. */
static CUresult give_back(CUdeviceptr address, region_kind kind, region_kind other_kind)
{
    region self = region_withdraw(address);
    if (self.kind != kind && self.kind != other_kind)
        misuse("memory was given back with the wrong call");
    CUresult fault = drain(current_context());
    region_close(&self);
    return fault;
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    ENTER(IN_CONTEXT);
    *total_bytes = DEVICE_MEMORY;
    *free_bytes = DEVICE_MEMORY - device_bytes_in_use(current_context()->device);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *out, size_t size)
{
    ENTER(IN_CONTEXT);
    region self = {0};
    TRY(open_region(&self, ALLOCATED, size, true));
    *out = self.address;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr *out, size_t size, unsigned flags)
{
    ENTER(IN_CONTEXT);
    if (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST)
        return CUDA_ERROR_INVALID_VALUE;
    region self = {0};
    TRY(open_region(&self, MANAGED, size, false));
    *out = self.address;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
    ENTER(RELEASING);
    return give_back(address, ALLOCATED, MANAGED);
}

CUresult cuMemHostAlloc(void **out, size_t size, unsigned flags)
{
    ENTER(IN_CONTEXT);
    region self = {0};
    TRY(open_region(&self, PINNED, size, flags & CU_MEMHOSTALLOC_WRITECOMBINED));
    *out = self.bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *pointer)
{
    ENTER(RELEASING);
    return give_back((uintptr_t)pointer, PINNED, PINNED);
}

static bool pages_allow(uintptr_t start, size_t size, bool writing)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return true;
    uintptr_t covered = start;
    char *line = NULL;
    for (size_t capacity = 0; covered - start < size && getline(&line, &capacity, maps) > 0;) {
        char *rest = NULL;
        uintptr_t low = strtoull(line, &rest, 16);
        uintptr_t high = strtoull(rest + 1, &rest, 16);
        if (low <= covered && covered < high && rest[1] == 'r' && (rest[2] == 'w' || !writing))
            covered = high;
    }
    free(line);
    fclose(maps);
    return covered - start >= size;
}

CUresult cuMemHostRegister(void *pointer, size_t size, unsigned flags)
{
    ENTER(IN_CONTEXT);
    region self = {.bytes = pointer, .read_only = flags & CU_MEMHOSTREGISTER_READ_ONLY};
    if (size == 0 || !pages_allow((uintptr_t)pointer, size, !self.read_only))
        return CUDA_ERROR_INVALID_VALUE;
    region known;
    if (region_find((uintptr_t)pointer, size, &known, &(CUdeviceptr){0}))
        return known.kind == REGISTERED ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                        : CUDA_ERROR_INVALID_VALUE;
    return open_region(&self, REGISTERED, size, false);
}

CUresult cuMemHostUnregister(void *pointer)
{
    ENTER(RELEASING);
    return give_back((uintptr_t)pointer, REGISTERED, REGISTERED);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *out, void *pointer, unsigned flags)
{
    ENTER(IN_CONTEXT);
    region self;
    const unsigned char *bytes = region_bytes((uintptr_t)pointer, 1, &self);
    if (flags != 0 || !bytes || self.kind < PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    *out = self.address + (size_t)(bytes - self.bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    ENTER(IN_CONTEXT);
    region self;
    if (!region_find(address, 1, &self, base))
        return CUDA_ERROR_NOT_FOUND;
    *size = self.size;
    return CUDA_SUCCESS;
}

/* `self` is zeroed for an unknown pointer. */
static void describe(const region *self, size_t offset, CUpointer_attribute attribute, void *out)
{
    unsigned type = self->kind >= PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)out = self->size > 0 ? type : 0;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)out = self->kind == MANAGED;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)out = self->size > 0 ? self->device : CU_DEVICE_INVALID;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)out = self->address;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)out = self->size;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(CUdeviceptr *)out = self->address + offset;
        break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(void **)out = is_host_visible(self) ? self->bytes + offset : NULL;
        break;
    default:
        misuse("that attribute of a pointer is not here");
    }
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    ENTER(PLAIN);
    region self = {0};
    CUdeviceptr start = address;
    (void)region_find(address, 1, &self, &start);
    for (unsigned i = 0; i < count; i++)
        describe(&self, address - start, attributes[i], values[i]);
    return CUDA_SUCCESS;
}

/* Moves the region's bytes into a file, which another process can map. */
static void share(region *self)
{
    self->file = memfd_create("stand-in device memory", MFD_CLOEXEC);
    if (self->file <= 0 || write(self->file, self->bytes, self->size) != (ssize_t)self->size ||
        mmap(self->bytes, self->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, self->file,
             0) == MAP_FAILED)
        misuse("the host cannot share memory");
    region_set_file(self->address, self->file);
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *out, CUdeviceptr address)
{
    ENTER(IN_CONTEXT);
    wait_for_pause();
    region self;
    if (!region_bytes(address, 1, &self) || self.kind != ALLOCATED || self.address != address)
        return CUDA_ERROR_INVALID_VALUE;
    if (!self.file)
        share(&self);
    *out = (CUipcMemHandle){0};
    memcpy(out, &(ipc_key){getpid(), self.file, self.size}, sizeof(ipc_key));
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *out, CUipcMemHandle handle, unsigned flags)
{
    ENTER(IN_CONTEXT);
    ipc_key key;
    memcpy(&key, &handle, sizeof key);
    if (flags != CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
        return CUDA_ERROR_INVALID_VALUE;
    if (key.process == getpid())
        return CUDA_ERROR_INVALID_CONTEXT;

    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)key.process, key.file);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return CUDA_ERROR_INVALID_HANDLE;
    region self = {.bytes = mmap(NULL, key.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)};
    close(file);
    TRY(self.bytes == MAP_FAILED ? CUDA_ERROR_INVALID_HANDLE
                                 : open_region(&self, IMPORTED, key.size, true));
    *out = self.address;
    return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    ENTER(RELEASING);
    return give_back(address, IMPORTED, IMPORTED);
}
