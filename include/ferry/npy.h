/**
 * NumPy's .npy files, of formats 1, 2 and 3.
 *
 * A file that cannot be read or written is an OSError. An object array, a header over 1 MiB and a
 * file that is damaged, is cut off or shrinks during a load are ValueErrors. An array has its
 * file's order of axes, and a load converts the other byte order to this machine's.
 */
#ifndef FERRY_NPY_H
#define FERRY_NPY_H

#include <ferry/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The flag of ferry_npy_map() for an array whose writes go to the file: `mmap_mode="r+"`. */
enum {
    FERRY_NPY_WRITABLE = 1 << 22
};

/** Loads a file or a pipe into a plain host array. It needs no device. */
FERRY_API FERRY_CHECKED ferry_status ferry_npy_load(const char *path, ferry_array **out);

/**
 * Loads a file or a pipe into a device array that is bound to `stream`, without ever holding the
 * whole of it on the host. It waits for the stream, and returns when the array is complete.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_npy_load_to_device(const char *path,
                                                              ferry_stream *stream,
                                                              ferry_array **out);

/**
 * A host array over the file itself, of which only the pages that are used get read. It is
 * read-only unless the flags have FERRY_NPY_WRITABLE, and needs no device. The array and its views
 * keep the file, which may be removed, or replaced by ferry_npy_save(). As with any mapping, using
 * a part that has since been truncated away raises SIGBUS. ValueError for the other byte order;
 * OSError for a pipe.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_npy_map(const char *path, unsigned flags,
                                                   ferry_array **out);

/**
 * Saves an array in any memory and layout under exactly that name, waiting for its bound stream. An
 * existing file is replaced only once the new one is on the disk, so a failure leaves it whole. A
 * pipe or an open descriptor, such as /dev/stdout, is written from where it stands.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_npy_save(const char *path, const ferry_array *self);

#ifdef __cplusplus
}
#endif

#endif
