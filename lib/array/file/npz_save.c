/* Saving an .npz archive. libzip pulls each member's bytes as it writes the archive. */
#include <stdio.h>
#include <sys/stat.h>

#include <ferry/npz.h>

#include "array/array.h"
#include "array/file/contents.h"
#include "array/file/zip.h"
#include "base/arithmetic.h"
#include "base/file.h"

enum {
    MOST_NAME_BYTES = UINT16_MAX - (sizeof ".npy" - 1),
    DEFLATE_LEVEL = 6, /* NumPy's; libzip's own is several times slower */
    UNIX_ATTRIBUTES = 3,
    COPY_BYTES = 256 << 10
};

typedef struct source {
    fy_zip_archive *archive;
    time_t time;
    fy_contents contents;
} source;

typedef struct request {
    int count;
    const ferry_npz_member *members;
    bool compressed;
    source *sources; /* one for each member */
} request;

static int64_t read_contents(source *self, char *buffer, uint64_t size)
{
    fy_contents *contents = &self->contents;
    ferry_status status = fy_contents_refill(contents);
    size = FY_MIN(size, contents->left);
    memcpy(buffer, contents->next, size);
    contents->next += size;
    contents->left -= size;
    return fy_zip_answer(self->archive, status, (int64_t)size);
}

static int64_t serve(void *state, void *data, uint64_t size, fy_zip_command command)
{
    source *self = state;
    fy_zip_stat *facts = data;
    switch (command) {
    case FY_ZIP_SUPPORTS:
        return FY_ZIP_COMMANDS_TO(FY_ZIP_FREE);
    case FY_ZIP_STAT:
        facts->valid |= FY_ZIP_STAT_SIZE | FY_ZIP_STAT_MTIME;
        facts->size = self->contents.size;
        facts->time = self->time;
        return sizeof *facts;
    case FY_ZIP_ERROR:
        return fy_zip_answer_error(data);
    case FY_ZIP_READ:
        return read_contents(self, data, size);
    default:
        return 0;
    }
}

static ferry_status add_member(source *self, const char *key, bool compressed)
{
    const fy_libzip *libzip = self->archive->libzip;
    fy_zip *zip = self->archive->zip;
    FY_AUTO_TEXT fy_text name = {0};
    fy_text_format(&name, "%s.npy", key);
    FERRY_TRY(name.status);
    fy_zip_source *made = libzip->source_function_create(serve, self, NULL);
    if (!made)
        return fy_fail_errno(ENOMEM);
    int64_t index = libzip->file_add(zip, name.data, made, FY_ZIP_FL_ENC_UTF_8);
    if (index < 0) {
        libzip->source_free(made);
        return libzip->get_error(zip)->code == FY_ZIP_ER_EXISTS
                   ? FY_FAIL(FERRY_VALUE_ERROR, "the name '%.200s' is repeated", key)
                   : fy_zip_explain(self->archive, NULL);
    }
    /* Left to libzip, a member would be unzipped as a file that anyone can write. */
    if (libzip->file_set_external_attributes(zip, (uint64_t)index, 0, UNIX_ATTRIBUTES,
                                             (S_IFREG | 0644U) << 16) != 0 ||
        libzip->set_file_compression(zip, (uint64_t)index,
                                     compressed ? FY_ZIP_CM_DEFLATE : FY_ZIP_CM_STORE,
                                     compressed ? DEFLATE_LEVEL : 0) != 0)
        return fy_zip_explain(self->archive, NULL);
    return FERRY_OK;
}

static ferry_status write_archive(const request *self, fy_output *output)
{
    __attribute__((cleanup(fy_zip_close))) fy_zip_archive archive = {0};
    FERRY_TRY(fy_zip_create(&archive, output));
    /* The first day that zip can express, as NumPy has it: equal arrays give equal files. */
    time_t time = mktime(&(struct tm){.tm_year = 80, .tm_mday = 1, .tm_isdst = -1});
    for (int i = 0; i < self->count; i++) {
        self->sources[i].archive = &archive;
        self->sources[i].time = time;
        FERRY_TRY(add_member(&self->sources[i], self->members[i].name, self->compressed));
    }
    return fy_zip_write(&archive);
}

static ferry_status copy_out(FILE *spool, fy_output *output)
{
    FY_AUTO_FREE char *buffer = fy_malloc(COPY_BYTES);
    if (!buffer)
        return FERRY_MEMORY_ERROR;
    rewind(spool);
    for (size_t size; (size = fread(buffer, 1, COPY_BYTES, spool)) > 0;)
        FERRY_TRY(fy_output_write(output, buffer, size));
    return ferror(spool) ? fy_fail_errno(errno) : FERRY_OK;
}

/* libzip goes back over what it has written, so a pipe or a descriptor gets a finished copy. */
static ferry_status write_through_spool(const request *self, fy_output *output)
{
    FILE *spool = tmpfile();
    if (!spool)
        return fy_fail_errno(errno);
    ferry_status status = write_archive(self, &(fy_output){.file = fileno(spool)});
    if (status == FERRY_OK)
        status = copy_out(spool, output);
    fclose(spool);
    return status;
}

static ferry_status save(const request *self, const char *path)
{
    for (int i = 0; i < self->count; i++)
        FERRY_TRY(fy_contents_open(&self->sources[i].contents, self->members[i].array));
    fy_output output;
    ferry_status status = fy_output_open(&output, path, 0);
    if (status == FERRY_OK)
        status = fy_output_is_new_file(&output) ? write_archive(self, &output)
                                                : write_through_spool(self, &output);
    return fy_output_close(&output, status);
}

static ferry_status check_member(const char *name, const ferry_array *array)
{
    FY_REQUIRE(name);
    FY_REQUIRE_ARRAY(array);
    size_t length = strnlen(name, MOST_NAME_BYTES + 1);
    if (length > MOST_NAME_BYTES)
        return FY_FAIL(FERRY_VALUE_ERROR, "the name is over the limit of %d bytes",
                       MOST_NAME_BYTES);
    if (!fy_utf8_is_valid(name, length))
        return FY_FAIL(FERRY_VALUE_ERROR, "the name is not UTF-8");
    return FERRY_OK;
}

ferry_status ferry_npz_save(const char *path, int nmembers, const ferry_npz_member *members,
                            unsigned flags)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(path);
    FY_REQUIRE_FLAGS(flags, FERRY_NPZ_COMPRESSED);
    if (nmembers < 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "an archive cannot have %d members", nmembers);
    if (nmembers > 0)
        FY_REQUIRE(members);
    for (int i = 0; i < nmembers; i++) {
        ferry_status status = check_member(members[i].name, members[i].array);
        if (status != FERRY_OK)
            return FY_FAIL(status, "member %d: %s", i, fy_cause());
    }

    FY_AUTO_FREE source *sources = fy_calloc((size_t)nmembers, sizeof *sources);
    if (!sources)
        return FERRY_MEMORY_ERROR;
    ferry_status status =
        save(&(request){nmembers, members, flags & FERRY_NPZ_COMPRESSED, sources}, path);
    for (int i = 0; i < nmembers; i++)
        fy_contents_close(&sources[i].contents);
    return fy_name_file(status, "save", path);
}
