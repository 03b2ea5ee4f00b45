/* An array over the pages of a .npy file. */
#include <fcntl.h>
#include <sys/mman.h>

#include <ferry/npy.h>

#include "array/array.h"
#include "array/file/input.h"
#include "base/file.h"

typedef struct mapping {
    char *start;
    size_t size;
} mapping;

static void unmap(void *owner)
{
    mapping *self = owner;
    munmap(self->start, self->size);
    free(self);
}

/* A mapping starts on a page, so it takes in the header too. */
static ferry_status map_data(int file, const fy_npy_header *header, bool writable,
                             ferry_memory **out)
{
    FY_AUTO_FREE mapping *self = fy_malloc(sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->size = header->start + header->size;
    self->start =
        mmap(NULL, self->size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, file, 0);
    if (self->start == MAP_FAILED)
        return fy_fail_errno(errno);
    ferry_status status =
        ferry_memory_from_host_pointer(self->start + header->start, header->size, unmap, self, out);
    if (status != FERRY_OK) {
        munmap(self->start, self->size);
        return status;
    }
    self = NULL;
    if (!writable) /* so that other arrays over this memory are read-only too */
        (*out)->block->range.flags |= FERRY_HOST_READ_ONLY;
    return FERRY_OK;
}

static ferry_status map(const char *path, bool writable, ferry_array **out)
{
    /* Without O_NONBLOCK, a FIFO would be refused only once it had a writer. */
    FY_AUTO_CLOSE int file = fy_file_open(path, (writable ? O_RDWR : O_RDONLY) | O_NONBLOCK);
    FY_AUTO_HEADER fy_npy_header header = {0};
    FERRY_AUTO ferry_memory *memory = NULL;
    fy_input input;
    FERRY_TRY(fy_input_from_file(file, &input));
    FERRY_TRY(fy_input_require_regular(&input));
    FERRY_TRY(fy_input_read_header(&input, &header));
    if (header.foreign)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "it has the other byte order, which only a load can convert");
    FERRY_TRY(map_data(file, &header, writable, &memory));
    fy_storage storage = {.dtype = header.dtype, .memory = memory, .read_only = !writable};
    return fy_array_new(&storage, &header.layout, out);
}

ferry_status ferry_npy_map(const char *path, unsigned flags, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(path);
    FY_REQUIRE_FLAGS(flags, FERRY_NPY_WRITABLE);
    FY_REQUIRE(out);
    return fy_name_file(map(path, flags & FERRY_NPY_WRITABLE, out), "map", path);
}
