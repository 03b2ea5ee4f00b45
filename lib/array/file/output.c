#include "array/file/output.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/file.h"

enum {
    MOST_LINKS = 40, /* Linux's own limit */
    FLUSH_BYTES = 8 << 20
};

/* The length of a path's folder, with its slash. */
static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* A link in /proc stands for an open file, whose name may be gone or may be another file's. */
static bool is_in_proc(const struct stat *link)
{
    struct stat proc;
    return lstat("/proc/self", &proc) == 0 && proc.st_dev == link->st_dev;
}

/* Follows `name` until it is no link, or one in /proc. If nothing has it, `found` has no mode. */
static ferry_status follow_links(fy_text *name, struct stat *found)
{
    for (int links = 0; name->status == FERRY_OK; links++) {
        if (lstat(name->data, found) != 0) {
            found->st_mode = 0;
            return errno == ENOENT ? FERRY_OK : fy_fail_errno(errno);
        }
        if (!S_ISLNK(found->st_mode) || is_in_proc(found))
            return FERRY_OK;
        char target[PATH_MAX];
        ssize_t length = readlink(name->data, target, sizeof target);
        if (length <= 0 || links == MOST_LINKS)
            return fy_fail_errno(length < 0 ? errno : ELOOP);
        name->length = target[0] == '/' ? 0 : folder_length(name->data);
        fy_text_append(name, target, (size_t)length);
    }
    return name->status;
}

/*
 * Opening /proc/self/fd/N again would start a second position in the file, and the process's own
 * writes would then overwrite these. So a descriptor of this process is shared instead.
 */
static int open_descriptor(const char *link)
{
    int number = (int)strtol(link + folder_length(link), NULL, 10);
    struct stat named, own;
    if (stat(link, &named) == 0 && fstat(number, &own) == 0 && named.st_dev == own.st_dev &&
        named.st_ino == own.st_ino && (fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return fcntl(number, F_DUPFD_CLOEXEC, 0);
    return fy_file_open(link, O_WRONLY | O_TRUNC);
}

/* Not mkstemp(), whose file would not get the permissions that the umask gives. */
static ferry_status create_beside(fy_output *self)
{
    static atomic_uint counter;
    FY_AUTO_TEXT fy_text name = {0};
    do {
        name.length = 0;
        fy_text_append(&name, self->name.data, folder_length(self->name.data));
        fy_text_format(&name, ".ferry-%ld-%u.tmp", (long)getpid(), counter++);
        FERRY_TRY(name.status);
        self->file = fy_file_open(name.data, O_WRONLY | O_CREAT | O_EXCL);
    } while (self->file < 0 && errno == EEXIST);
    if (self->file < 0)
        return fy_fail_errno(errno);
    self->temporary = name;
    name = (fy_text){0};
    return FERRY_OK;
}

static ferry_status open_new_file(fy_output *self, const struct stat *old, size_t size)
{
    self->replaces = S_ISREG(old->st_mode);
    if (self->replaces && access(self->name.data, W_OK) != 0)
        return fy_fail_errno(errno);
    FERRY_TRY(create_beside(self));
    if (self->replaces)
        (void)fchmod(self->file, old->st_mode & 0777); /* not every file system has permissions */
    /* This tells of a full disk at once, and speeds the writes. Not every file system has it. */
    if (size >= FY_MIB && fallocate(self->file, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) != 0 &&
        (errno == ENOSPC || errno == EDQUOT))
        return fy_fail_errno(errno);
    return FERRY_OK;
}

ferry_status fy_output_open(fy_output *self, const char *path, size_t size)
{
    *self = (fy_output){.file = -1};
    struct stat old;
    fy_text_add(&self->name, path);
    FERRY_TRY(follow_links(&self->name, &old));
    if (old.st_mode == 0 || S_ISREG(old.st_mode))
        return open_new_file(self, &old, size);
    self->file = S_ISLNK(old.st_mode) ? open_descriptor(self->name.data)
                                      : fy_file_open(self->name.data, O_WRONLY);
    return self->file < 0 ? fy_fail_errno(errno) : FERRY_OK;
}

/* The disk works beside the writes, so that little is left to wait for at the end. */
static void start_flushing(fy_output *self, size_t written)
{
    self->unflushed += written;
    if (!self->replaces || self->unflushed < FLUSH_BYTES)
        return;
    (void)sync_file_range(self->file, 0, 0, SYNC_FILE_RANGE_WRITE);
    self->unflushed = 0;
}

ferry_status fy_output_write(fy_output *self, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(self->file, bytes + done, FY_MIN(size - done, FLUSH_BYTES));
        if (count >= 0) {
            done += (size_t)count;
            start_flushing(self, (size_t)count);
        } else if (errno == EAGAIN) { /* the descriptor's owner has made it non-blocking */
            (void)poll(&(struct pollfd){.fd = self->file, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return fy_fail_errno(errno);
        }
    }
    return FERRY_OK;
}

/* An old file is given up only once the new one is on the disk, or a power cut could lose both. */
static ferry_status flush(const fy_output *self)
{
    while (self->replaces && fdatasync(self->file) != 0 && errno != EINVAL)
        if (errno != EINTR)
            return fy_fail_errno(errno);
    return FERRY_OK;
}

ferry_status fy_output_close(fy_output *self, ferry_status status)
{
    if (status == FERRY_OK)
        status = flush(self);
    /* Some file systems report a full disk only here. */
    if (self->file >= 0 && close(self->file) != 0 && errno != EINTR && status == FERRY_OK)
        status = fy_fail_errno(errno);
    if (fy_output_is_new_file(self)) {
        if (status == FERRY_OK && rename(self->temporary.data, self->name.data) != 0)
            status = fy_fail_errno(errno);
        if (status != FERRY_OK)
            unlink(self->temporary.data);
    }
    fy_text_free(&self->name);
    fy_text_free(&self->temporary);
    return status;
}
