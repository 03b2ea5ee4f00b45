/* libzip, opened at run time. What ferry uses of it is declared here, so the build needs none. */
#ifndef FY_LIBZIP_H
#define FY_LIBZIP_H

#include <time.h>

#include <ferry/core.h>

typedef struct fy_zip fy_zip;
typedef struct fy_zip_file fy_zip_file;
typedef struct fy_zip_source fy_zip_source;

typedef struct fy_zip_error {
    int code, system_code;
    char *text;
} fy_zip_error;

typedef struct fy_zip_stat {
    uint64_t valid;
    const char *name;
    uint64_t index, size, compressed_size;
    time_t time;
    uint32_t crc;
    uint16_t compression, encryption;
    uint32_t flags;
} fy_zip_stat;

typedef struct fy_zip_seek {
    int64_t offset;
    int whence;
} fy_zip_seek;

/* What libzip asks of a source, which is a callback that stands for a file. */
typedef enum fy_zip_command {
    FY_ZIP_OPEN,
    FY_ZIP_READ,
    FY_ZIP_CLOSE,
    FY_ZIP_STAT,
    FY_ZIP_ERROR,
    FY_ZIP_FREE, /* the last that every source has */
    FY_ZIP_SEEK,
    FY_ZIP_TELL,
    FY_ZIP_BEGIN_WRITE,
    FY_ZIP_COMMIT_WRITE,
    FY_ZIP_ROLLBACK_WRITE,
    FY_ZIP_WRITE,
    FY_ZIP_SEEK_WRITE,
    FY_ZIP_TELL_WRITE,
    FY_ZIP_SUPPORTS,
    FY_ZIP_REMOVE
} fy_zip_command;

/* The answer to FY_ZIP_SUPPORTS for all the commands up to `last`. */
#define FY_ZIP_COMMANDS_TO(last) ((INT64_C(2) << (last)) - 1)

typedef int64_t fy_zip_callback(void *state, void *data, uint64_t size, fy_zip_command command);

/* These have libzip's values. */
enum {
    FY_ZIP_CREATE = 1,
    FY_ZIP_TRUNCATE = 8,
    FY_ZIP_RDONLY = 16,
    FY_ZIP_FL_ENC_UTF_8 = 2048,
    FY_ZIP_STAT_SIZE = 4,
    FY_ZIP_STAT_MTIME = 16,
    FY_ZIP_CM_STORE = 0,
    FY_ZIP_CM_DEFLATE = 8,
    FY_ZIP_ER_READ = 5,
    FY_ZIP_ER_EXISTS = 10,
    FY_ZIP_ER_MEMORY = 14,
    FY_ZIP_ER_COMPNOTSUPP = 16,
    FY_ZIP_ER_ENCRNOTSUPP = 24,
    FY_ZIP_ER_NOPASSWD = 26
};

#define FY_LIBZIP_SYMBOLS(X)                                                                   \
    X(fy_zip_source *, source_function_create, fy_zip_callback *callback, void *state,         \
      fy_zip_error *error)                                                                     \
    X(void, source_free, fy_zip_source *source)                                                \
    X(fy_zip *, open_from_source, fy_zip_source *source, int flags, fy_zip_error *error)       \
    X(int, close, fy_zip *zip)                                                                 \
    X(void, discard, fy_zip *zip)                                                              \
    X(int64_t, get_num_entries, fy_zip *zip, uint32_t flags)                                   \
    X(int, stat_index, fy_zip *zip, uint64_t index, uint32_t flags, fy_zip_stat *out)          \
    X(fy_zip_file *, fopen_index, fy_zip *zip, uint64_t index, uint32_t flags)                 \
    X(int64_t, fread, fy_zip_file *file, void *buffer, uint64_t size)                          \
    X(int, fclose, fy_zip_file *file)                                                          \
    X(int64_t, file_add, fy_zip *zip, const char *name, fy_zip_source *source, uint32_t flags) \
    X(int, set_file_compression, fy_zip *zip, uint64_t index, int32_t method, uint32_t level)  \
    X(int, file_set_external_attributes, fy_zip *zip, uint64_t index, uint32_t flags,          \
      uint8_t system, uint32_t attributes)                                                     \
    X(fy_zip_error *, get_error, fy_zip *zip)                                                  \
    X(fy_zip_error *, file_get_error, fy_zip_file *file)                                       \
    X(const char *, error_strerror, fy_zip_error *error)                                       \
    X(void, error_fini, fy_zip_error *error)

#define FY_LIBZIP_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);

typedef struct fy_libzip {
    FY_LIBZIP_SYMBOLS(FY_LIBZIP_MEMBER)
} fy_libzip;

/* The library lasts for ever. After a RuntimeError, the next call looks for it again. */
FERRY_CHECKED ferry_status fy_libzip_open(const fy_libzip **out);

#endif
