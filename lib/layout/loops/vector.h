/* The host loops' use of vector instructions. Each has a plain equivalent on other processors. */
#ifndef FY_VECTOR_H
#define FY_VECTOR_H

#include <stddef.h>

#include "layout/loops/tiles.h"

/* memcpy() with stores that bypass the cache. Other threads see them after fy_uncached_fence().
 * `demote_src` hints that the source should move to the shared cache once it is read. */
void fy_copy_uncached(char *dst, const char *src, size_t size, bool demote_src);
void fy_uncached_fence(void);

/* memcpy() that leaves the destination in the shared cache, and out of this core's own, on a
 * processor that can demote a line. */
void fy_share_bytes(char *dst, const char *src, size_t size);
bool fy_can_demote(void);

/* Copies as much of a crossed tile as whole vectors cover: `*rows` by `*columns`, perhaps none. */
void fy_transpose_tile(const fy_tile *tile, bool bypass_cache, int64_t *rows, int64_t *columns);

#endif
