#include "compat/numba/index.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "compat/numba/archive.h"

enum {
    KEPT_EXPORTS = 8,
    FEWEST_ENTRIES = 128 /* each signature has two: its kernel's name and its entry's */
};

/* Names with one hash share an entry's range. That only makes the excerpt longer. */
typedef struct entry {
    uint64_t hash;
    size_t start, stop;
} entry;

typedef struct table {
    fy_origin origin; /* only its identity is used */
    size_t head;
    entry *entries; /* by hash */
    size_t count;
} table;

static struct {
    pthread_mutex_t lock;
    table tables[KEPT_EXPORTS];
    size_t oldest;
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

fy_origin fy_origin_of_file(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return (fy_origin){.path = path};
    return (fy_origin){.path = path,
                       .identity = {facts.st_dev, facts.st_ino, (uint64_t)facts.st_size,
                                    facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec}};
}

fy_origin fy_origin_of_image(const void *image, size_t size)
{
    return (fy_origin){.image = image, .identity = {.place = (uintptr_t)image, .size = size}};
}

/* FNV-1a. */
static uint64_t hash_of(fy_span name)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < name.size; i++)
        hash = (hash ^ (unsigned char)name.data[i]) * 0x100000001b3;
    return hash;
}

static int compare_hashes(const void *first, const void *second)
{
    uint64_t a = ((const entry *)first)->hash;
    uint64_t b = ((const entry *)second)->hash;
    return (a > b) - (a < b);
}

static size_t count_line_feeds(fy_span text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\n';
    return count;
}

/* Sorts the entries, joins those of one hash, and returns how many are left. */
static size_t join(entry *entries, size_t count)
{
    qsort(entries, count, sizeof *entries, compare_hashes);
    entry *last = entries;
    for (const entry *next = entries + 1; next < entries + count; next++) {
        if (next->hash != last->hash)
            *++last = *next;
        last->start = FY_MIN(last->start, next->start);
        last->stop = FY_MAX(last->stop, next->stop);
    }
    return (size_t)(last - entries) + 1;
}

/* Needs the lock. */
static table *find_table(const fy_origin *origin)
{
    for (table *each = kept.tables; each < kept.tables + KEPT_EXPORTS; each++)
        if (each->entries &&
            memcmp(&each->origin.identity, &origin->identity, sizeof origin->identity) == 0)
            return each;
    return NULL;
}

ferry_status fy_index_add(const fy_origin *origin, size_t head, fy_span lines, bool crlf)
{
    fy_span kernel;
    fy_line heading;
    size_t count = 0;
    for (fy_span rest = lines; fy_archive_take_kernel(&rest, &kernel, &heading);)
        count += 2;
    if (count < FEWEST_ENTRIES || origin->identity.size == 0)
        return FERRY_OK;

    entry *entries = fy_calloc(count, sizeof *entries);
    if (!entries)
        return FERRY_MEMORY_ERROR;
    size_t start = head;
    for (entry *next = entries; fy_archive_take_kernel(&lines, &kernel, &heading);) {
        size_t stop = start + kernel.size + (crlf ? count_line_feeds(kernel) : 0);
        *next++ = (entry){hash_of(heading.texts[0]), start, stop};
        *next++ = (entry){hash_of(heading.texts[2]), start, stop};
        start = stop;
    }
    table made = {*origin, head, entries, join(entries, count)};

    pthread_mutex_lock(&kept.lock);
    table *place = find_table(origin);
    if (!place)
        place = &kept.tables[kept.oldest++ % KEPT_EXPORTS];
    free(place->entries);
    *place = made;
    pthread_mutex_unlock(&kept.lock);
    return FERRY_OK;
}

static bool look_up(const fy_origin *origin, const char *name, size_t *head, entry *out)
{
    const entry key = {.hash = hash_of(fy_span_of(name))};
    pthread_mutex_lock(&kept.lock);
    const table *known = find_table(origin);
    const entry *found =
        known ? bsearch(&key, known->entries, known->count, sizeof key, compare_hashes) : NULL;
    if (found) {
        *head = known->head;
        *out = *found;
    }
    pthread_mutex_unlock(&kept.lock);
    return found && out->stop <= origin->identity.size;
}

/* Copies the first `head` bytes, and the entry's after them. */
static bool read_parts(const fy_origin *origin, size_t head, entry part, char *out)
{
    size_t size = part.stop - part.start;
    if (origin->image) {
        memcpy(mempcpy(out, origin->image, head), origin->image + part.start, size);
        return true;
    }
    int file = open(origin->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool whole = pread(file, out, head, 0) == (ssize_t)head &&
                 pread(file, out + head, size, (off_t)part.start) == (ssize_t)size;
    close(file);
    return whole;
}

ferry_status fy_index_read(const fy_origin *origin, const char *name, char **out, size_t *size)
{
    static const char end[] = "end";
    size_t head = 0;
    entry part = {0};
    if (!name || !look_up(origin, name, &head, &part))
        return FERRY_OK;
    size_t length = head + (part.stop - part.start);
    FY_AUTO_FREE char *excerpt = fy_malloc(length + sizeof end);
    if (!excerpt)
        return FERRY_MEMORY_ERROR;
    if (!read_parts(origin, head, part, excerpt))
        return FERRY_OK;
    memcpy(excerpt + length, end, sizeof end);
    *size = length + strlen(end);
    *out = excerpt;
    excerpt = NULL;
    return FERRY_OK;
}
