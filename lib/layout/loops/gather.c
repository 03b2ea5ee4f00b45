#include "layout/loops/gather.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "layout/loops/vector.h"

#ifdef __x86_64__
#include <immintrin.h>

/* Another thread may be writing the gaps, whose bytes are dropped. */
#define GATHERING __attribute__((target("avx2"), no_sanitize("thread")))

enum {
    LANE = 16, /* bytes that a shuffle chooses among */
    VECTOR = 2 * LANE,
    MAX_LOADS = 8,
    MIN_ROW = 2 * VECTOR,
    MIN_TILE = 1024, /* bytes that pay for working out the shuffles */
    NOTHING = 0x80   /* in a shuffle, gives zero */
};

/* How one lane of the destination is made: of a shuffle of each of a few lanes of the source. */
typedef struct recipe {
    int64_t advance;     /* in the source, for each lane */
    int64_t first, last; /* where the first and the last load are; the rest follow the first */
    int loads;
    unsigned char shuffles[MAX_LOADS][LANE];
} recipe;

static int64_t lane_span(const fy_tile *tile)
{
    return (LANE / tile->run - 1) * llabs(tile->columns.src_stride) + tile->run;
}

bool fy_can_gather(const fy_tile *tile)
{
    const int64_t size = tile->run, row = tile->columns.extent * size;
    const int64_t stride = llabs(tile->columns.src_stride);
    return size <= 8 && (size & (size - 1)) == 0 && tile->columns.dst_stride == size &&
           row >= MIN_ROW && row * tile->rows.extent >= MIN_TILE && stride >= size &&
           stride <= FY_MIN(MAX_LOADS * size, LANE) && fy_has_wide_vectors();
}

static void work_out(recipe *self, const fy_tile *tile)
{
    const int64_t size = tile->run, stride = tile->columns.src_stride, span = lane_span(tile);
    self->advance = LANE / size * stride;
    self->first = stride < 0 ? size - span : 0;
    self->last = self->first + span - LANE;
    self->loads = (int)fy_divide_up(span, LANE);
    memset(self->shuffles, NOTHING, sizeof self->shuffles);
    for (int64_t byte = 0, item = 0; byte < LANE; item += stride) {
        for (int64_t place = item; place < item + size; place++) {
            bool in_last = place >= self->last;
            int64_t offset = place - (in_last ? self->last : self->first);
            self->shuffles[in_last ? self->loads - 1 : offset / LANE][byte++] = offset % LANE;
        }
    }
}

FY_SPECIALISED GATHERING __m256i gather_vector(const char *src, const recipe *how,
                                               const __m256i *shuffles, int loads)
{
    __m256i gathered = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (int64_t i = 0; i < loads; i++) {
        const char *low = src + (i + 1 < loads ? how->first + i * LANE : how->last);
        __m256i lanes =
            _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128((const void *)low)),
                                    _mm_loadu_si128((const void *)(low + how->advance)), 1);
        gathered = _mm256_or_si256(gathered, _mm256_shuffle_epi8(lanes, shuffles[i]));
    }
    return gathered;
}

/* The first and the last vector of a row may overlap the aligned ones between them. */
FY_SPECIALISED GATHERING void gather_rows(const fy_tile *tile, const recipe *given, int loads,
                                          bool bypass_cache)
{
    const recipe how = *given;
    __m256i shuffles[MAX_LOADS];
#pragma GCC unroll 8
    for (int i = 0; i < MAX_LOADS; i++)
        shuffles[i] = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)how.shuffles[i]));

    const int shift = __builtin_ctzll((uint64_t)tile->run);
    const int64_t stride = tile->columns.src_stride,
                  last = (tile->columns.extent << shift) - VECTOR;
    const int64_t ahead = stride < 0 ? -FY_PREFETCH_DISTANCE : FY_PREFETCH_DISTANCE;
    const bool prefetches_dst = fy_dense_prefetch_pays();
    for (int64_t row = 0; row < tile->rows.extent; row++) {
        char *dst = tile->dst + row * tile->rows.dst_stride;
        const char *start = tile->src + row * tile->rows.src_stride;
        int64_t done = (int64_t)(-(uintptr_t)dst % VECTOR) >> shift << shift;
        const bool streams = bypass_cache && (uintptr_t)(dst + done) % VECTOR == 0;
        if (done > 0)
            _mm256_storeu_si256((void *)dst, gather_vector(start, &how, shuffles, loads));
        const char *src = start + (done >> shift) * stride;
        for (; done <= last; done += VECTOR) {
#pragma GCC unroll 4
            for (int64_t line = 0; line < loads * VECTOR; line += FY_CACHE_LINE)
                fy_prefetch(src, ahead + line);
            __m256i gathered = gather_vector(src, &how, shuffles, loads);
            if (streams) {
                _mm256_stream_si256((void *)(dst + done), gathered);
            } else {
                if (prefetches_dst)
                    fy_prefetch(dst, done + FY_PREFETCH_DISTANCE);
                _mm256_storeu_si256((void *)(dst + done), gathered);
            }
            src = (const char *)((uintptr_t)src + (uintptr_t)(2 * how.advance));
        }
        if (done < last + VECTOR)
            _mm256_storeu_si256(
                (void *)(dst + last),
                gather_vector(start + (last >> shift) * stride, &how, shuffles, loads));
    }
}

GATHERING void fy_gather_tile(const fy_tile *tile, bool bypass_cache)
{
    recipe how;
    work_out(&how, tile);
    if (how.loads == 1)
        gather_rows(tile, &how, 1, bypass_cache);
    else if (how.loads == 2)
        gather_rows(tile, &how, 2, bypass_cache);
    else if (how.loads == 3)
        gather_rows(tile, &how, 3, bypass_cache);
    else if (how.loads == 4)
        gather_rows(tile, &how, 4, bypass_cache);
    else
        gather_rows(tile, &how, how.loads, bypass_cache);
}

#else

bool fy_can_gather(const fy_tile *tile)
{
    (void)tile;
    return false;
}

void fy_gather_tile(const fy_tile *tile, bool bypass_cache)
{
    (void)tile;
    (void)bypass_cache;
}

#endif
