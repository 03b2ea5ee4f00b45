#include "array/file/zip.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/file.h"

enum {
    PENDING_BYTES = 256 << 10
};

int64_t fy_zip_answer(fy_zip_archive *self, ferry_status status, int64_t result)
{
    if (status == FERRY_OK)
        return result;
    self->failure = status;
    return -1;
}

int64_t fy_zip_answer_error(void *data)
{
    const int codes[] = {FY_ZIP_ER_READ, EIO};
    memcpy(data, codes, sizeof codes);
    return sizeof codes;
}

ferry_status fy_zip_explain(fy_zip_archive *self, fy_zip_error *error)
{
    ferry_status failure = self->failure;
    self->failure = FERRY_OK;
    if (failure != FERRY_OK)
        return failure;
    error = error ? error : self->libzip->get_error(self->zip);
    switch (error->code) {
    case FY_ZIP_ER_MEMORY:
        return fy_fail_errno(ENOMEM);
    case FY_ZIP_ER_COMPNOTSUPP:
        return FY_FAIL(FERRY_VALUE_ERROR, "it is compressed in a way that this libzip lacks");
    case FY_ZIP_ER_ENCRNOTSUPP:
    case FY_ZIP_ER_NOPASSWD:
        return FY_FAIL(FERRY_VALUE_ERROR, "it is encrypted");
    default:
        return FY_FAIL(FERRY_VALUE_ERROR, "%s: %s",
                       self->output ? "libzip refuses it" : "the archive is cut off or damaged",
                       self->libzip->error_strerror(error));
    }
}

/* With pread(), so that processes which have forked with the archive open share no position. */
static int64_t read_file(fy_zip_archive *self, void *buffer, uint64_t size)
{
    size = FY_MIN(size, (uint64_t)(self->size - self->position));
    ferry_status status =
        fy_file_explain_read(fy_file_read_at(self->file, buffer, size, self->position), self->size);
    self->position += (int64_t)size;
    return fy_zip_answer(self, status, (int64_t)size);
}

static ferry_status write_pending(fy_zip_archive *self)
{
    size_t size = self->pending.length;
    self->pending.length = 0;
    FERRY_TRY(self->pending.status);
    return fy_output_write(self->output, self->pending.data, size);
}

static ferry_status write_file(fy_zip_archive *self, const void *bytes, uint64_t size)
{
    fy_text_append(&self->pending, bytes, size);
    self->position += (int64_t)size;
    self->size = FY_MAX(self->size, self->position);
    return self->pending.length < PENDING_BYTES ? self->pending.status : write_pending(self);
}

static ferry_status seek(fy_zip_archive *self, const fy_zip_seek *to)
{
    int64_t base = to->whence == SEEK_SET   ? 0
                   : to->whence == SEEK_CUR ? self->position
                                            : self->size;
    if (to->offset < -base || to->offset > self->size - base)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "the archive is cut off or damaged: it points outside its %" PRId64 " bytes",
                       self->size);
    self->position = base + to->offset;
    return FERRY_OK;
}

/* libzip goes back to complete each member's header. */
static ferry_status seek_to_write(fy_zip_archive *self, const fy_zip_seek *to)
{
    FERRY_TRY(write_pending(self));
    FERRY_TRY(seek(self, to));
    return lseek(self->output->file, self->position, SEEK_SET) < 0 ? fy_fail_errno(errno)
                                                                   : FERRY_OK;
}

static int64_t serve(void *state, void *data, uint64_t size, fy_zip_command command)
{
    fy_zip_archive *self = state;
    switch (command) {
    case FY_ZIP_SUPPORTS:
        return FY_ZIP_COMMANDS_TO(FY_ZIP_REMOVE);
    case FY_ZIP_STAT:
        *(fy_zip_stat *)data = (fy_zip_stat){FY_ZIP_STAT_SIZE, .size = (uint64_t)self->size};
        return sizeof(fy_zip_stat);
    case FY_ZIP_ERROR:
        return fy_zip_answer_error(data);
    case FY_ZIP_READ:
        return read_file(self, data, size);
    case FY_ZIP_WRITE:
        return fy_zip_answer(self, write_file(self, data, size), (int64_t)size);
    case FY_ZIP_SEEK:
        return fy_zip_answer(self, seek(self, data), 0);
    case FY_ZIP_SEEK_WRITE:
        return fy_zip_answer(self, seek_to_write(self, data), 0);
    case FY_ZIP_TELL:
    case FY_ZIP_TELL_WRITE:
        return self->position;
    default: /* the file's owner opens, closes, keeps and removes it */
        return 0;
    }
}

static ferry_status start(fy_zip_archive *self, int flags)
{
    FERRY_TRY(fy_libzip_open(&self->libzip));
    fy_zip_error error = {0};
    fy_zip_source *source = self->libzip->source_function_create(serve, self, &error);
    self->zip = source ? self->libzip->open_from_source(source, flags, &error) : NULL;
    if (self->zip) {
        self->failure = FERRY_OK; /* libzip may have tried a false end of the archive first */
        return FERRY_OK;
    }
    self->libzip->source_free(source);
    ferry_status status = fy_zip_explain(self, &error);
    self->libzip->error_fini(&error);
    return status;
}

ferry_status fy_zip_open(fy_zip_archive *self, int file, int64_t size)
{
    self->file = file;
    self->size = size;
    return start(self, FY_ZIP_RDONLY);
}

ferry_status fy_zip_create(fy_zip_archive *self, fy_output *output)
{
    self->output = output;
    return start(self, FY_ZIP_CREATE | FY_ZIP_TRUNCATE);
}

ferry_status fy_zip_write(fy_zip_archive *self)
{
    /* libzip writes no archive that has no members. NumPy does, and it is just an end record. */
    static const char empty[22] = "PK\5\6";
    if (self->libzip->get_num_entries(self->zip, 0) == 0)
        return fy_output_write(self->output, empty, sizeof empty);
    if (self->libzip->close(self->zip) != 0)
        return fy_zip_explain(self, NULL);
    self->zip = NULL;
    FERRY_TRY(self->failure); /* libzip does not check every one of its writes */
    return write_pending(self);
}

void fy_zip_close(fy_zip_archive *self)
{
    if (self->zip)
        self->libzip->discard(self->zip);
    fy_text_free(&self->pending);
}
