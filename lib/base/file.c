#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

/* Opening a FIFO waits for its other end, so a signal may well arrive meanwhile. */
int fy_file_open(const char *path, int flags)
{
    int file;
    do
        file = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);
    while (file < 0 && errno == EINTR);
    return file;
}

void fy_close_variable(const int *file)
{
    if (*file >= 0)
        close(*file);
}

int fy_file_read_at(int file, void *buffer, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file, (char *)buffer + done, size - done, offset + (int64_t)done);
        if (count == 0)
            return -1;
        if (count < 0 && errno != EINTR)
            return errno;
        done += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

ferry_status fy_file_explain_read(int result, int64_t size)
{
    if (result < 0)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "the file is cut off: it shrank to under %jd bytes as it was being read",
                       (intmax_t)size);
    return result > 0 ? fy_fail_errno(result) : FERRY_OK;
}

static ferry_status unreadable(const char *path)
{
    return FY_FAIL(FERRY_OS_ERROR, "cannot read %s: %s", path, strerror(errno));
}

static ferry_status read_all(int file, const char *path, size_t limit, char **data, size_t *size)
{
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return unreadable(path);
    /* The size is only a hint: a pipe has none, and a file may grow. */
    uint64_t expected = S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : 0;
    size_t capacity = 0;
    while (expected <= limit) {
        FERRY_TRY(fy_reserve(data, &capacity, (size_t)expected + 4 * FY_KIB, 1));
        ssize_t count = read(file, *data + *size, capacity - *size);
        if (count == 0) {
            (*data)[*size] = 0;
            return FERRY_OK;
        }
        if (count < 0 && errno != EINTR)
            return unreadable(path);
        *size += count > 0 ? (size_t)count : 0;
        expected = FY_MAX(expected, *size);
    }
    return FY_FAIL(FERRY_VALUE_ERROR, "%s is larger than the limit of %zu MiB", path,
                   limit / FY_MIB);
}

ferry_status fy_read_file(const char *path, size_t limit, char **data, size_t *size)
{
    FY_AUTO_CLOSE int file = fy_file_open(path, O_RDONLY);
    if (file < 0)
        return unreadable(path);
    char *block = NULL;
    size_t used = 0;
    ferry_status status = read_all(file, path, limit, &block, &used);
    if (status != FERRY_OK) {
        free(block);
        return status;
    }
    *data = block;
    *size = used;
    return FERRY_OK;
}

static bool starts_with(const char *text, size_t size, const char *mark)
{
    return size >= strlen(mark) && strncmp(text, mark, strlen(mark)) == 0;
}

ferry_status fy_skip_byte_order_mark(const char *name, const char **text, size_t *size)
{
    static const char utf8[] = "\xef\xbb\xbf";
    if (starts_with(*text, *size, "\xff\xfe") || starts_with(*text, *size, "\xfe\xff"))
        return FY_FAIL(FERRY_VALUE_ERROR, "%s is UTF-16 text: save it as UTF-8", name);
    if (starts_with(*text, *size, utf8)) {
        *text += strlen(utf8);
        *size -= strlen(utf8);
    }
    return FERRY_OK;
}
