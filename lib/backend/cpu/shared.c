#include "backend/cpu/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"

typedef struct shared_key {
    int32_t process, file;
    uint64_t device, inode; /* descriptors and process ids are reused */
} shared_key;

_Static_assert(sizeof(shared_key) <= FY_IPC_KEY_SIZE, "the key must fit in a handle");

static ferry_status map(int file, size_t size, void **data)
{
    *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (*data == MAP_FAILED)
        return FY_FAIL(FERRY_MEMORY_ERROR, "cannot map %zu shareable bytes: %s", size,
                       strerror(errno));
    return FERRY_OK;
}

ferry_status fy_cpu_shared_create(size_t size, int *file, void **data)
{
    FY_UNCANCELLABLE();
    int created = memfd_create("ferry", MFD_CLOEXEC);
    ferry_status status =
        created >= 0 && ftruncate(created, (off_t)size) == 0
            ? map(created, size, data)
            : FY_FAIL(FERRY_OS_ERROR, "cannot make %zu shareable bytes: %s", size, strerror(errno));
    if (status == FERRY_OK)
        *file = created;
    else if (created >= 0)
        close(created);
    return status;
}

void fy_cpu_shared_write_key(int file, unsigned char *key)
{
    struct stat facts = {0};
    (void)fstat(file, &facts);
    memcpy(key, &(shared_key){getpid(), file, facts.st_dev, facts.st_ino}, sizeof(shared_key));
}

ferry_status fy_cpu_shared_open(const unsigned char *key, void **data, size_t *size)
{
    FY_UNCANCELLABLE();
    shared_key wanted;
    memcpy(&wanted, key, sizeof wanted);
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", wanted.process, wanted.file);

    /* It is looked at before it is opened, since by now the descriptor could be anything. */
    struct stat facts;
    bool same =
        stat(path, &facts) == 0 && facts.st_dev == wanted.device && facts.st_ino == wanted.inode;
    int file = same ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return FY_FAIL(FERRY_CUDA_API_ERROR,
                       "process %d no longer holds the memory, or belongs to another user",
                       wanted.process);
    *size = (size_t)facts.st_size;
    ferry_status status = map(file, *size, data);
    close(file);
    return status;
}

void fy_cpu_shared_close(int file, void *data, size_t size)
{
    FY_UNCANCELLABLE();
    munmap(data, size);
    if (file >= 0)
        close(file);
}
