/* Listing the members of an .npz archive, and loading them. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>

#include <ferry/npz.h>

#include "array/file/input.h"
#include "array/file/zip.h"
#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/file.h"

enum {
    DEFLATE_RATIO = 1032, /* the most that deflate can shrink anything */
    MOST_SPARE_BYTES = 1 << 20
};

typedef struct entry {
    const char *key;
    int index;
} entry;

struct ferry_npz {
    fy_object object;
    char *path;
    int file;
    pthread_mutex_t lock; /* of `archive` */
    fy_zip_archive archive;
    int count;
    char **keys;   /* in the archive's order */
    entry *sorted; /* by key, and then by index */
};

static void destroy(void *object)
{
    ferry_npz *self = object;
    fy_zip_close(&self->archive);
    fy_close_variable(&self->file);
    pthread_mutex_destroy(&self->lock);
    for (int i = 0; i < self->count; i++)
        free(self->keys[i]);
    free((void *)self->keys);
    free(self->sorted);
    free(self->path);
    free(self);
}

static const fy_class npz_class = {"an archive", destroy};

static char *key_of(const char *name)
{
    size_t length = strlen(name), suffix = strlen(".npy");
    bool has_suffix = length >= suffix && strcmp(name + length - suffix, ".npy") == 0;
    return fy_strndup(name, has_suffix ? length - suffix : length);
}

static int by_key(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    return order != 0 ? order : a->index - b->index;
}

static ferry_status list_members(ferry_npz *self)
{
    const fy_libzip *libzip = self->archive.libzip;
    int64_t count = FY_MIN(libzip->get_num_entries(self->archive.zip, 0), INT_MAX);
    self->keys = (char **)fy_calloc((size_t)count, sizeof *self->keys);
    self->sorted = fy_calloc((size_t)count, sizeof *self->sorted);
    if (!self->keys || !self->sorted)
        return FERRY_MEMORY_ERROR;
    for (int i = 0; i < count; i++, self->count++) {
        fy_zip_stat facts;
        if (libzip->stat_index(self->archive.zip, (uint64_t)i, 0, &facts) != 0)
            return fy_zip_explain(&self->archive, NULL);
        if (!(self->keys[i] = key_of(facts.name)))
            return FERRY_MEMORY_ERROR;
        self->sorted[i] = (entry){self->keys[i], i};
    }
    qsort(self->sorted, (size_t)count, sizeof *self->sorted, by_key);
    return FERRY_OK;
}

/* libzip would take an empty file for an empty archive, and says the same of all other files. */
static ferry_status check_start(const fy_input *input)
{
    char start[FY_NPY_PREFIX];
    size_t size = FY_MIN(sizeof start, (size_t)input->size);
    FERRY_TRY(fy_file_explain_read(fy_file_read_at(input->file, start, size, 0), input->size));
    if (fy_starts_as_npz(start, size))
        return FERRY_OK;
    if (size < sizeof start)
        return FY_FAIL(FERRY_VALUE_ERROR, "the archive is cut off after %zu bytes", size);
    if (fy_starts_as_npy(start, size))
        return FY_FAIL(FERRY_VALUE_ERROR, "it is a .npy file, which ferry_npy_load() reads");
    return FY_FAIL(FERRY_VALUE_ERROR, "it is not an .npz archive: it does not start as a zip file");
}

static ferry_status open_archive(const char *path, ferry_npz **out)
{
    FERRY_AUTO ferry_npz *self = fy_object_new(&npz_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    pthread_mutex_init(&self->lock, NULL);
    fy_input input;
    /* Without O_NONBLOCK, a FIFO would be refused only once it had a writer. */
    self->file = fy_file_open(path, O_RDONLY | O_NONBLOCK);
    FERRY_TRY(fy_input_from_file(self->file, &input));
    FERRY_TRY(fy_input_require_regular(&input));
    FERRY_TRY(check_start(&input));
    if (!(self->path = fy_strdup(path)))
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(fy_zip_open(&self->archive, self->file, input.size));
    FERRY_TRY(list_members(self));
    *out = ferry_retain(self);
    return FERRY_OK;
}

ferry_status ferry_npz_open(const char *path, ferry_npz **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(path);
    FY_REQUIRE(out);
    return fy_name_file(open_archive(path, out), "open", path);
}

int ferry_npz_count(const ferry_npz *self)
{
    return fy_object_is(self, &npz_class) ? self->count : 0;
}

const char *ferry_npz_name(const ferry_npz *self, int index)
{
    return index >= 0 && index < ferry_npz_count(self) ? self->keys[index] : NULL;
}

/* The index of the last member with that key, as in NumPy, or -1. */
static int find_key(const ferry_npz *self, const char *key)
{
    int low = 0, high = self->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (strcmp(self->sorted[middle].key, key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && strcmp(self->sorted[low - 1].key, key) == 0 ? self->sorted[low - 1].index
                                                                  : -1;
}

/* NumPy takes a name with its suffix too. */
static ferry_status find_member(const ferry_npz *self, const char *name, int *out)
{
    FY_AUTO_FREE char *key = key_of(name);
    if (!key)
        return FERRY_MEMORY_ERROR;
    if ((*out = find_key(self, name)) >= 0 || (*out = find_key(self, key)) >= 0)
        return FERRY_OK;
    fy_text keys = FY_FIXED_TEXT();
    for (int i = 0; i < self->count && keys.length + 1 < keys.capacity; i++)
        fy_text_format(&keys, "%s'%s'", i > 0 ? ", " : "", self->keys[i]);
    return FY_FAIL(FERRY_KEY_ERROR, "there is no such member among [%s]", keys.data);
}

typedef struct member {
    fy_zip_archive *archive;
    fy_zip_file *file;
} member;

static ferry_status read_member(const fy_input *input, char *buffer, size_t size, size_t *count)
{
    const member *self = input->source;
    const fy_libzip *libzip = self->archive->libzip;
    int64_t result = libzip->fread(self->file, buffer, FY_MIN(size, FY_GIB));
    if (result < 0 || self->archive->failure != FERRY_OK)
        return fy_zip_explain(self->archive, libzip->file_get_error(self->file));
    *count = (size_t)result;
    return FERRY_OK;
}

/* The size in the archive's list is believed only if the archive could hold that much. */
static int64_t size_of_member(const fy_zip_archive *archive, const fy_zip_stat *facts)
{
    uint64_t ratio = facts->compression == FY_ZIP_CM_STORE ? 1 : DEFLATE_RATIO;
    uint64_t held = FY_MIN(facts->compressed_size, (uint64_t)archive->size);
    return facts->size / ratio <= held && facts->size <= INT64_MAX ? (int64_t)facts->size
                                                                   : FY_UNSIZED;
}

/* libzip compares the checksum when a read meets the end. */
static ferry_status read_to_end(const fy_input *input)
{
    char buffer[4096];
    for (size_t spare = 0, count = 0; spare <= MOST_SPARE_BYTES; spare += count) {
        FERRY_TRY(read_member(input, buffer, sizeof buffer, &count));
        if (count == 0)
            return FERRY_OK;
    }
    return FY_FAIL(FERRY_VALUE_ERROR, "it is damaged: over 1 MiB follows the array");
}

static ferry_status load_member(fy_zip_archive *archive, uint64_t index, ferry_array **out)
{
    fy_zip_stat facts;
    member self = {archive, NULL};
    if (archive->libzip->stat_index(archive->zip, index, 0, &facts) != 0 ||
        !(self.file = archive->libzip->fopen_index(archive->zip, index, 0)))
        return fy_zip_explain(archive, NULL);
    fy_input input = {read_member, &self, -1, size_of_member(archive, &facts)};
    FERRY_AUTO ferry_array *array = NULL;
    ferry_status status = fy_input_read_array(&input, &array);
    if (status == FERRY_OK)
        status = read_to_end(&input);
    archive->libzip->fclose(self.file);
    if (status == FERRY_OK)
        *out = ferry_retain(array);
    return status;
}

ferry_status ferry_npz_get(const ferry_npz *self, const char *name, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &npz_class);
    FY_REQUIRE(name);
    FY_REQUIRE(out);
    ferry_npz *shared = (ferry_npz *)self;
    int index;
    ferry_status status = find_member(self, name, &index);
    if (status == FERRY_OK) {
        pthread_mutex_lock(&shared->lock);
        status = load_member(&shared->archive, (uint64_t)index, out);
        pthread_mutex_unlock(&shared->lock);
    }
    if (status == FERRY_OK)
        return FERRY_OK;
    return FY_FAIL(status, "cannot load '%.200s' from %.1000s: %s", name, self->path, fy_cause());
}

ferry_status ferry_npz_load(const char *path, const char *name, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(name);
    FY_REQUIRE(out);
    FERRY_AUTO ferry_npz *archive = NULL;
    FERRY_TRY(ferry_npz_open(path, &archive));
    return ferry_npz_get(archive, name, out);
}
