/* The user's folder of compiled kernels. Nothing here fails: what cannot be done is a miss. */
#ifndef FY_PTX_CACHE_H
#define FY_PTX_CACHE_H

#include <limits.h>

#include <ferry/core.h>

enum {
    FY_PTX_CACHE_BYTES = 128 << 20
};

/* FNV-1a of 128 bits. It guards against accidents;
 * the folder's permissions keep other users out. */
__extension__ typedef unsigned __int128 fy_ptx_hash;

#define FY_PTX_EMPTY_HASH ((fy_ptx_hash)0x6C62272E07BB0142 << 64 | 0x62B821756295C58D)

fy_ptx_hash fy_ptx_hash_more(fy_ptx_hash hash, const void *data, size_t size);

typedef struct fy_ptx_path_name {
    char text[PATH_MAX];
} fy_ptx_path_name;

/* False if it does not fit. */
bool fy_ptx_join_path(const char *folder, const char *name, fy_ptx_path_name *out);

/* Resolves the links in a folder's path. False unless the folder is this user's alone, and no other
 * user but root can put another in its place. */
bool fy_ptx_resolve_private(const char *folder, fy_ptx_path_name *out);

/* Makes a new file that only this user can read, or else none. */
bool fy_ptx_write_file(const char *path, const void *data, size_t size);

/* Gives the path of the key's entry, which is a shared library, if that is whole and private. */
bool fy_ptx_cache_find(const char *folder, fy_ptx_hash key, fy_ptx_path_name *out);

/* Makes the folder if need be, enters a copy of the library, and removes the entries that have gone
 * unused for longest until all take at most `limit` bytes. */
void fy_ptx_cache_add(const char *folder, fy_ptx_hash key, const char *library, size_t limit);

#endif
