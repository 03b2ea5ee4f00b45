#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ferry/npy.h>

#include "array/array.h"
#include "array/npy_header.h"
#include "base/alloc.h"
#include "base/arithmetic.h"

/* What goes into the file: the header, then the elements in C order. */
typedef struct contents {
    const fy_text *header;
    const ferry_array *elements;
} contents;

typedef struct writer {
    int file;
    size_t itemsize;
    int error; /* the errno of the write that failed */
} writer;

static ferry_status fail_with(int error)
{
    return FY_FAIL(error == ENOMEM ? FERRY_MEMORY_ERROR : FERRY_OS_ERROR, "%s", strerror(error));
}

static bool write_all(writer *self, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size && !self->error;) {
        ssize_t count = write(self->file, bytes + done, FY_MIN(size - done, FY_GIB));
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            self->error = errno;
    }
    return !self->error;
}

static bool write_piece(void *state, const char *const *pieces, size_t count)
{
    writer *self = state;
    return write_all(self, pieces[0], count * self->itemsize);
}

/* Closes the file too, since some file systems report a full disk only then. */
static ferry_status write_contents(int file, contents what)
{
    writer self = {file, fy_array_itemsize(what.elements), 0};
    ferry_status status = FERRY_OK;
    if (write_all(&self, what.header->data, what.header->length))
        status = fy_array_read_pieces(what.elements, NULL, write_piece, &self);
    if (close(file) != 0 && !self.error)
        self.error = errno;
    return status == FERRY_OK && self.error ? fail_with(self.error) : status;
}

/* Not mkstemp(), whose file would not get the permissions that the umask gives. */
static ferry_status create_beside(const char *path, fy_text *name, int *file)
{
    static atomic_uint counter;
    const char *slash = strrchr(path, '/');
    do {
        char leaf[48];
        snprintf(leaf, sizeof leaf, ".ferry-%ld-%u.tmp", (long)getpid(), counter++);
        name->length = 0;
        fy_text_append(name, path, slash ? (size_t)(slash - path) + 1 : 0);
        fy_text_add(name, leaf);
        FERRY_TRY(name->status);
        *file = open(name->data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (*file < 0 && errno == EEXIST);
    return *file < 0 ? fail_with(errno) : FERRY_OK;
}

/* Writes a new file, and only then gives it the name. `old` is NULL if nothing has the name yet. */
static ferry_status replace(const char *path, const struct stat *old, contents what)
{
    FY_AUTO_TEXT fy_text temporary = {0};
    int file;
    FERRY_TRY(create_beside(path, &temporary, &file));
    if (old)
        (void)fchmod(file, old->st_mode & 0777); /* not every file system has permissions */
    ferry_status status = write_contents(file, what);
    if (status == FERRY_OK && rename(temporary.data, path) != 0)
        status = fail_with(errno);
    if (status != FERRY_OK)
        unlink(temporary.data);
    return status;
}

static ferry_status write_file(const char *path, contents what)
{
    struct stat old;
    if (lstat(path, &old) != 0)
        return replace(path, NULL, what);
    if (stat(path, &old) != 0 || !S_ISREG(old.st_mode)) {
        /* A pipe, a device or a link to nothing has no contents to keep, and must stay what it is.
         */
        int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        return file < 0 ? fail_with(errno) : write_contents(file, what);
    }
    FY_AUTO_FREE char *target = realpath(path, NULL);
    if (!target || access(target, W_OK) != 0)
        return fail_with(errno);
    return replace(target, &old, what);
}

ferry_status ferry_npy_save(const char *path, const ferry_array *self)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(path);
    FY_REQUIRE_ARRAY(self);
    unsigned order = fy_resolve_order(fy_array_axes(self), fy_array_itemsize(self), FERRY_ORDER_A);
    FY_AUTO_TEXT fy_text header = {0};
    FERRY_AUTO ferry_array *reversed = NULL;
    FERRY_TRY(fy_npy_describe(self->storage.dtype, fy_array_axes(self), order, &header));
    if (order == FERRY_ORDER_F)
        FERRY_TRY(ferry_array_transpose(self, 0, NULL, &reversed));
    ferry_status status = write_file(path, (contents){&header, reversed ? reversed : self});
    return status == FERRY_OK ? status
                              : FY_FAIL(status, "cannot save %.1000s: %s", path, fy_cause());
}
