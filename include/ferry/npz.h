/**
 * NumPy's .npz archives: zip files, stored or compressed, whose members are .npy files.
 *
 * A member's name is NumPy's key, without ".npy". It is only ever a key, never a path. Besides the
 * errors of <ferry/npy.h>, a member whose checksum is wrong is a ValueError. These calls need no
 * device, but they need libzip, which is found at first use: RuntimeError without it.
 *
 *     ferry_npz_save("state.npz", FERRY_MEMBERS({"u", u}, {"v", v}), 0);
 *     ferry_npz_load("state.npz", "u", &u_again);
 */
#ifndef FERRY_NPZ_H
#define FERRY_NPZ_H

#include <ferry/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/** An archive that is open for reading. */
typedef struct ferry_npz ferry_npz;

/** An array to be saved, and its name in UTF-8. */
typedef struct ferry_npz_member {
    const char *name;
    const ferry_array *array;
} ferry_npz_member;

/** The flag of ferry_npz_save() that makes it `np.savez_compressed`. */
enum {
    FERRY_NPZ_COMPRESSED = 1 << 23
};

/**
 * Loads one member into a plain host array. KeyError if there is none of that name. Each call reads
 * the list of members, so for many of them use ferry_npz_open() and ferry_npz_get().
 */
FERRY_API FERRY_CHECKED ferry_status ferry_npz_load(const char *path, const char *name,
                                                    ferry_array **out);

/** Reads an archive's list of members, and keeps its file open. OSError for a pipe. */
FERRY_API FERRY_CHECKED ferry_status ferry_npz_open(const char *path, ferry_npz **out);

/** How many members the archive has. */
FERRY_API int ferry_npz_count(const ferry_npz *self);

/** A member's name by its position in the archive; NULL if there is none. */
FERRY_API const char *ferry_npz_name(const ferry_npz *self, int index);

/** ferry_npz_load() from an open archive, which the array does not keep. Threads take turns. */
FERRY_API FERRY_CHECKED ferry_status ferry_npz_get(const ferry_npz *self, const char *name,
                                                   ferry_array **out);

/**
 * Saves arrays as ferry_npy_save() does one: from any memory and layout, waiting for their bound
 * streams, and leaving an existing file whole if it fails. ValueError for a name that is repeated
 * or is not UTF-8. Flags: FERRY_NPZ_COMPRESSED.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_npz_save(const char *path, int nmembers,
                                                    const ferry_npz_member *members,
                                                    unsigned flags);

#ifdef __cplusplus
}
#endif

/** The `nmembers` and `members` arguments: FERRY_MEMBERS({"x", x}, {"y", y}). */
#define FERRY_MEMBERS(...) FERRY_LIST(ferry_npz_member, __VA_ARGS__)

#endif
