/* Sharing memory between processes. */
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

/* Moves the region's bytes into a file, which another process can map. */
static CUresult share(region *self)
{
    int file = memfd_create("ferry device memory", MFD_CLOEXEC);
    if (file < 0)
        return CUDA_ERROR_OPERATING_SYSTEM;
    size_t copied = 0;
    for (ssize_t step = 1; step > 0 && copied < self->size; copied += (size_t)FY_MAX(step, 0))
        step = write(file, self->bytes + copied, self->size - copied);
    if (copied < self->size || mmap(self->bytes, self->size, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
        close(file);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    self->file = file;
    region_set_file(self->address, file);
    return CUDA_SUCCESS;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *out, CUdeviceptr address)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out);
    wait_for_pause();
    region self;
    if (!region_bytes(address, 1, &self) || self.kind != ALLOCATED || self.address != address)
        return CUDA_ERROR_INVALID_VALUE;
    if (!self.file)
        TRY(share(&self));
    *out = (CUipcMemHandle){0};
    memcpy(out, &(ipc_key){getpid(), self.file, self.size}, sizeof(ipc_key));
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *out, CUipcMemHandle handle, unsigned flags)
{
    ENTER(IN_CONTEXT);
    ipc_key key;
    memcpy(&key, &handle, sizeof key);
    if (!out || flags != CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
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
                                 : memory_open(&self, IMPORTED, key.size, true));
    *out = self.address;
    return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    ENTER(RELEASING);
    return memory_give_back(address, IMPORTED, IMPORTED);
}
