/* The host loops' use of vector instructions. Each has a plain equivalent on other processors. */
#ifndef FY_VECTOR_H
#define FY_VECTOR_H

#include <stddef.h>

#include "base/arithmetic.h"
#include "layout/loops/tiles.h"

/* For a function that is written once, and compiled anew for each caller's constant arguments. */
#ifdef __OPTIMIZE__
#define FY_SPECIALISED static inline __attribute__((always_inline))
#else
#define FY_SPECIALISED static inline
#endif

/* On x86-64, a function marked so runs only where fy_has_wide_vectors(). */
#ifdef __x86_64__
#define FY_WIDE_VECTORS __attribute__((target("avx2,f16c")))
#else
#define FY_WIDE_VECTORS
#endif
bool fy_has_wide_vectors(void);

enum {
    FY_PREFETCH_DISTANCE = 2048
};

/* The hardware stops prefetching at the end of each page. The address is only a hint, and so may
 * lie outside the operand. */
FY_SPECIALISED void fy_prefetch(const char *from, int64_t distance)
{
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)distance), 0, 3);
}

/* For a loop that moves on by `size` bytes at a time. */
FY_SPECIALISED void fy_prefetch_after(const char *from, int64_t size)
{
#pragma GCC unroll 8
    for (int64_t line = 0; line < size; line += FY_CACHE_LINE)
        fy_prefetch(from, FY_PREFETCH_DISTANCE + line);
}

/* AMD's processors follow a dense loop well by themselves, and hints slow them by up to a third. */
static inline bool fy_dense_prefetch_pays(void)
{
#ifdef __x86_64__
    return !__builtin_cpu_is("amd");
#else
    return true;
#endif
}

enum {
    FY_WIDE_VECTOR = 32,  /* bytes */
    FY_LONGEST_BATCH = 64 /* items */
};

/* A dense cast takes a fixed number of items at a time, since every compiler vectorises a loop of
 * fixed length. They are a few vectors of the wider type, and at least one of the narrower. */
static inline int64_t fy_batch_items(int64_t dst_size, int64_t src_size)
{
    const int64_t wider = FY_MAX(dst_size, src_size), narrower = FY_MIN(dst_size, src_size);
    if (wider <= 4)
        return FY_LONGEST_BATCH;
    return wider == 8 || narrower == 1 ? FY_LONGEST_BATCH / 2 : FY_LONGEST_BATCH / 4;
}

/* In a long row the second batch overlaps the first, so that it starts on a whole vector. */
static inline int64_t fy_second_batch(const char *dst, int64_t size, int64_t batch, int64_t count)
{
    return count < 8 * batch ? batch : batch - (int64_t)((uintptr_t)dst % FY_WIDE_VECTOR) / size;
}

/* Sets `first` to the first item of each batch. The last is moved back to end with the row. */
#define FY_EACH_BATCH(first, dst, size, batch, count)             \
    for (int64_t first = 0, last = (count) - (batch),             \
                 next = fy_second_batch(dst, size, batch, count); \
         first >= 0; first = first == last ? -1 : FY_MIN(next, last), next += (batch))

/* memcpy() with stores that bypass the cache. Other threads see them after fy_uncached_fence().
 * `demote_src` hints that the source should move to the shared cache once it is read. */
void fy_copy_uncached(char *dst, const char *src, size_t size, bool demote_src);
void fy_uncached_fence(void);

/* False on processors where gathers and casts are quicker with ordinary stores. */
bool fy_bypasses_cache_quickly(void);

/* memcpy() that leaves the destination in the shared cache, and out of this core's own, on a
 * processor that can demote a line. */
void fy_share_bytes(char *dst, const char *src, size_t size);
bool fy_can_demote(void);

/* Whether the tile is crossed, and has a square of items whose rows and columns are vectors. */
bool fy_can_transpose(const fy_tile *tile);

/* Copies as much of such a tile as whole vectors cover: `*rows` by `*columns`. */
void fy_transpose_tile(const fy_tile *tile, bool bypass_cache, int64_t *rows, int64_t *columns);

#endif
