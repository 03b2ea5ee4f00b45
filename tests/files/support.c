#include "tests/files/support.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"

static ferry_status load_to_device(const char *path, ferry_array **out)
{
    return ferry_npy_load_to_device(path, NULL, out);
}

static ferry_status map(const char *path, ferry_array **out)
{
    return ferry_npy_map(path, 0, out);
}

ferry_status (*const readers[READERS])(const char *, ferry_array **) = {ferry_npy_load,
                                                                        load_to_device, map};

size_t npy_bytes(char *bytes, const char *header, const void *data, size_t size)
{
    int start = sprintf(bytes, "\x93NUMPY\1%c%c%c%s", 0, (int)strlen(header), 0, header);
    memcpy(bytes + start, data, size);
    return (size_t)start + size;
}

const char *file_of(const void *bytes, size_t size)
{
    const char *path = test_temp_path("given.npy");
    remove(path); /* truncating would make some file systems flush it */
    FILE *file = fopen(path, "wb");
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

const char *npy_file(const char *header, const void *data, size_t size)
{
    char *bytes = malloc(size + 512);
    const char *path = file_of(bytes, npy_bytes(bytes, header, data, size));
    free(bytes);
    return path;
}

const char *new_fifo(void)
{
    const char *path = test_temp_path("fifo");
    ck_assert_int_eq(mkfifo(path, 0600), 0);
    return path;
}

const char *path_of(int file)
{
    static char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    return path;
}

char *bytes_of(const char *path, size_t *size)
{
    char *bytes;
    CK_OK(fy_read_file(path, FY_GIB, &bytes, size));
    MEMORY(ferry_memory_from_host_pointer, bytes, *size, free, bytes);
    return bytes;
}

void check_for_leftovers(void)
{
    glob_t leftovers;
    ck_assert_int_eq(glob(test_temp_path(".ferry*"), 0, NULL, &leftovers), GLOB_NOMATCH);
}

bool are_equal(const ferry_array *a, const ferry_array *b)
{
    bool equal;
    CK_OK(ferry_array_equal(a, b, &equal));
    return equal && ferry_dtype_equal(ferry_array_dtype(a), ferry_array_dtype(b));
}
