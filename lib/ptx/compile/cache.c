/* An entry is a shared library with a seal after it, which the loader ignores. It appears by a
 * rename, so processes need no lock. */
#include "ptx/compile/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "ptx/program.h"

/* An entry's name starts with so many hexadecimal digits, and so does that of one being written. */
enum {
    KEY_DIGITS = 32
};

fy_ptx_hash fy_ptx_hash_more(fy_ptx_hash hash, const void *data, size_t size)
{
    const fy_ptx_hash prime = (fy_ptx_hash)1 << 88 | 0x13B;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * prime;
    return hash;
}

bool fy_ptx_join_path(const char *folder, const char *name, fy_ptx_path_name *out)
{
    return (size_t)snprintf(out->text, sizeof out->text, "%s/%s", folder, name) < sizeof out->text;
}

static bool entry_path(const char *folder, fy_ptx_hash key, const char *ending,
                       fy_ptx_path_name *out)
{
    char name[KEY_DIGITS + 16];
    (void)snprintf(name, sizeof name, "%016" PRIx64 "%016" PRIx64 "%s", (uint64_t)(key >> 64),
                   (uint64_t)key, ending);
    return fy_ptx_join_path(folder, name, out);
}

static bool is_private(const struct stat *facts)
{
    return facts->st_uid == geteuid() && !(facts->st_mode & (S_IWGRP | S_IWOTH));
}

/* In a folder such as /tmp, the sticky bit keeps others from renaming what is not theirs. */
static bool is_safe_parent(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && (facts.st_uid == geteuid() || facts.st_uid == 0) &&
           (!(facts.st_mode & (S_IWGRP | S_IWOTH)) || facts.st_mode & S_ISVTX);
}

bool fy_ptx_resolve_private(const char *folder, fy_ptx_path_name *out)
{
    struct stat facts;
    if (!realpath(folder, out->text) || stat(out->text, &facts) != 0 || !is_private(&facts))
        return false;
    bool is_safe = is_safe_parent("/");
    for (char *slash = out->text; is_safe && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        is_safe = is_safe_parent(out->text);
        *slash = '/';
    }
    return is_safe;
}

static bool write_all(int file, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file, (const char *)data + done, size - done);
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool fy_ptx_write_file(const char *path, const void *data, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_written = file >= 0 && write_all(file, data, size);
    return (file < 0 || close(file) == 0) && is_written;
}

bool fy_ptx_cache_find(const char *folder, fy_ptx_hash key, fy_ptx_path_name *out)
{
    fy_ptx_path_name resolved;
    struct stat facts;
    FY_AUTO_FREE char *data = NULL;
    size_t size = 0;
    if (!fy_ptx_resolve_private(folder, &resolved) || !entry_path(resolved.text, key, ".so", out) ||
        lstat(out->text, &facts) != 0 || !S_ISREG(facts.st_mode) || !is_private(&facts) ||
        fy_read_file(out->text, FY_PTX_CACHE_BYTES, &data, &size) != FERRY_OK || size <= sizeof key)
        return false;
    const fy_ptx_hash seal = fy_ptx_hash_more(key, data, size - sizeof seal);
    if (memcmp(&seal, data + size - sizeof seal, sizeof seal) != 0)
        return false;
    utimensat(AT_FDCWD, out->text, NULL, 0);
    return true;
}

typedef struct entry {
    char name[KEY_DIGITS + 16];
    struct timespec used;
    size_t size;
} entry;

static int compare_uses(const void *a, const void *b)
{
    const struct timespec *left = &((const entry *)a)->used;
    const struct timespec *right = &((const entry *)b)->used;
    if (left->tv_sec != right->tv_sec)
        return left->tv_sec < right->tv_sec ? -1 : 1;
    return (left->tv_nsec > right->tv_nsec) - (left->tv_nsec < right->tv_nsec);
}

static void trim(const char *folder, size_t limit)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    FY_PTX_LIST(entry) entries = {0};
    size_t total = 0;
    for (const struct dirent *item; (item = readdir(listing));) {
        struct stat facts;
        const size_t length = strlen(item->d_name);
        if (strspn(item->d_name, "0123456789abcdef") != KEY_DIGITS ||
            length >= sizeof entries.items->name ||
            fstatat(dirfd(listing), item->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        entry found = {.used = facts.st_mtim, .size = (size_t)facts.st_size};
        memcpy(found.name, item->d_name, length);
        if (FY_PTX_APPEND(entries, found) == FERRY_OK)
            total += found.size;
    }
    if (total > limit)
        qsort(entries.items, entries.count, sizeof *entries.items, compare_uses);
    for (size_t i = 0; i < entries.count && total > limit; i++) {
        unlinkat(dirfd(listing), entries.items[i].name, 0);
        total -= entries.items[i].size;
    }
    free(entries.items);
    closedir(listing);
}

/* A home that is missing is not made, nor is anything made in another user's. */
static void make_folders(const char *folder)
{
    enum {
        LEVELS = 3 /* .cache/ferry/kernels */
    };
    fy_ptx_path_name path;
    struct stat facts;
    if (!fy_ptx_join_path(folder, "", &path))
        return;
    int missing = -1;
    for (char *slash; missing <= LEVELS && (missing < 0 || stat(path.text, &facts) != 0); missing++)
        if ((slash = strrchr(path.text, '/')))
            *slash = '\0';
    if (missing > LEVELS || (facts.st_uid != geteuid() && !(facts.st_mode & S_ISVTX)))
        return;
    for (; missing > 0; missing--) {
        path.text[strlen(path.text)] = '/';
        mkdir(path.text, 0700);
    }
}

void fy_ptx_cache_add(const char *folder, fy_ptx_hash key, const char *library, size_t limit)
{
    fy_ptx_path_name resolved;
    fy_ptx_path_name draft;
    fy_ptx_path_name path;
    FY_AUTO_FREE char *data = NULL;
    size_t size = 0;
    make_folders(folder);
    if (!fy_ptx_resolve_private(folder, &resolved) ||
        !entry_path(resolved.text, key, ".XXXXXX", &draft) ||
        !entry_path(resolved.text, key, ".so", &path) ||
        fy_read_file(library, limit, &data, &size) != FERRY_OK)
        return;
    const int file = mkostemp(draft.text, O_CLOEXEC);
    if (file < 0)
        return;
    const fy_ptx_hash seal = fy_ptx_hash_more(key, data, size);
    const bool is_written = write_all(file, data, size) && write_all(file, &seal, sizeof seal);
    if (close(file) != 0 || !is_written || rename(draft.text, path.text) != 0)
        unlink(draft.text);
    trim(resolved.text, limit);
}
