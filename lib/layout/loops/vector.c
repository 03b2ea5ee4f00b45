#include "layout/loops/vector.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#include <stdatomic.h>

enum {
    LINE = 64,
    VECTOR = 16,
    NEAR_BYTES = 16384, /* within this, no two lines compete for a place in the cache */
    LINES_AHEAD = 8,    /* of the source, in a transpose */
    PREFETCH_DISTANCE = 4096,
    CLAIM_DISTANCE = 2048, /* how far ahead of a cached store its line is fetched */
    DEMOTE_DISTANCE = 1024 /* and how far behind it a line is demoted */
};

/* The hardware stops prefetching at the end of each page. The address is only a hint, and so may
 * lie past the source. */
FY_SPECIALISED void prefetch_ahead(const char *src)
{
    __builtin_prefetch((const void *)((uintptr_t)src + PREFETCH_DISTANCE), 0, 2);
}

/* Processors without CLDEMOTE ignore it. */
__attribute__((target("avx512f,cldemote"))) static void
copy_uncached_avx512(char *dst, const char *src, size_t size, bool demote_src)
{
    for (size_t i = 0; i < size; i += LINE) {
        if (!demote_src)
            prefetch_ahead(src + i);
        _mm512_stream_si512((void *)(dst + i), _mm512_loadu_si512(src + i));
        if (demote_src)
            _cldemote((void *)(src + i));
    }
}

static void copy_uncached_sse2(char *dst, const char *src, size_t size)
{
    for (size_t line = 0; line < size; line += LINE) {
        prefetch_ahead(src + line);
#pragma GCC unroll 4
        for (size_t i = line; i < line + LINE; i += VECTOR)
            _mm_stream_si128((void *)(dst + i), _mm_loadu_si128((const void *)(src + i)));
    }
}

void fy_copy_uncached(char *dst, const char *src, size_t size, bool demote_src)
{
    size_t head = -(uintptr_t)dst % LINE;
    if (size < head + LINE) {
        memcpy(dst, src, size);
        return;
    }
    size_t body = (size - head) / LINE * LINE;
    if (head > 0)
        memcpy(dst, src, head);
    if (__builtin_cpu_supports("avx512f"))
        copy_uncached_avx512(dst + head, src + head, body, demote_src);
    else
        copy_uncached_sse2(dst + head, src + head, body);
    if (head + body < size)
        memcpy(dst + head + body, src + head + body, size - head - body);
}

void fy_uncached_fence(void)
{
    _mm_sfence();
}

/* Intel's Skylake servers are slow at it. They are the ones with AVX-512 but without VBMI. */
bool fy_bypasses_cache_quickly(void)
{
    return !__builtin_cpu_supports("avx512f") || __builtin_cpu_supports("avx512vbmi");
}

/* Every processor with AVX2 has F16C too. */
bool fy_has_wide_vectors(void)
{
    return __builtin_cpu_supports("avx2");
}

/* Asked once, because CPUID takes microseconds in a virtual machine. */
bool fy_can_demote(void)
{
    static atomic_int known = -1;
    if (atomic_load(&known) < 0) {
        unsigned eax, ebx, ecx, edx;
        atomic_store(&known, __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
                                 (ecx & bit_CLDEMOTE) && __builtin_cpu_supports("avx512f"));
    }
    return atomic_load(&known);
}

__attribute__((target("avx512f,cldemote,prfchw"))) static void
share_lines(char *dst, const char *src, size_t size)
{
    for (size_t i = 0; i < size + DEMOTE_DISTANCE; i += LINE) {
        if (i + CLAIM_DISTANCE < size)
            __builtin_prefetch(dst + i + CLAIM_DISTANCE, 1);
        if (i < size) {
            prefetch_ahead(src + i);
            _mm512_storeu_si512(dst + i, _mm512_loadu_si512(src + i));
        }
        if (i >= DEMOTE_DISTANCE)
            _cldemote(dst + i - DEMOTE_DISTANCE);
    }
}

void fy_share_bytes(char *dst, const char *src, size_t size)
{
    size_t body = __builtin_cpu_supports("avx512f") ? size / LINE * LINE : 0;
    if (body > 0)
        share_lines(dst, src, body);
    memcpy(dst + body, src + body, size - body);
}

FY_SPECIALISED void interleave(__m128i *pair, __m128i a, __m128i b, int size)
{
    switch (size) {
    case 1:
        pair[0] = _mm_unpacklo_epi8(a, b);
        pair[1] = _mm_unpackhi_epi8(a, b);
        break;
    case 2:
        pair[0] = _mm_unpacklo_epi16(a, b);
        pair[1] = _mm_unpackhi_epi16(a, b);
        break;
    case 4:
        pair[0] = _mm_unpacklo_epi32(a, b);
        pair[1] = _mm_unpackhi_epi32(a, b);
        break;
    default:
        pair[0] = _mm_unpacklo_epi64(a, b);
        pair[1] = _mm_unpackhi_epi64(a, b);
    }
}

/* A square of n items a side is transposed by log2(n) perfect shuffles of its rows. */
FY_SPECIALISED void transpose_square(char *dst, int64_t dst_pitch, const char *src,
                                     int64_t src_pitch, int size)
{
    const int64_t side = VECTOR / size;
    __m128i rows[VECTOR], shuffled[VECTOR];
#pragma GCC unroll 16
    for (int64_t i = 0; i < side; i++)
        rows[i] = _mm_loadu_si128((const void *)(src + i * src_pitch));
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < side / 2; i++)
            interleave(&shuffled[2 * i], rows[i], rows[i + side / 2], size);
#pragma GCC unroll 16
        for (int64_t i = 0; i < side; i++)
            rows[i] = shuffled[i];
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < side; i++)
        _mm_storeu_si128((void *)(dst + i * dst_pitch), rows[i]);
}

/* Takes `squares` of them side by side down the tile's rows, from this column on. */
FY_SPECIALISED void transpose_band(char *dst, int64_t dst_pitch, const fy_tile *tile,
                                   int64_t column, int squares, int size)
{
    const int64_t side = VECTOR / size, rows = tile->rows.extent;
    const int64_t src_pitch = tile->columns.src_stride;
    const char *src = tile->src + column * src_pitch;
    if (llabs(src_pitch) > 2 * LINE &&
        column + squares * side + LINES_AHEAD <= tile->columns.extent)
        for (int64_t i = LINES_AHEAD; i < LINES_AHEAD + squares * side; i++)
            for (int64_t byte = 0; byte < rows * size; byte += LINE)
                __builtin_prefetch(src + i * src_pitch + byte, 0, 2);
    for (int64_t row = 0; row < rows; row += side) {
        char *line = dst + row * dst_pitch + column * size;
        for (int64_t i = 0; i < side; i++)
            fy_prefetch(line + i * dst_pitch, LINE);
#pragma GCC unroll 4
        for (int64_t i = 0; i < squares; i++)
            transpose_square(line + i * VECTOR, dst_pitch, src + i * side * src_pitch + row * size,
                             src_pitch, size);
    }
}

/* Wide items fill a line of the destination at a time. For narrow ones that would take more lines
 * of the source than the cache is sure to keep. */
FY_SPECIALISED void transpose_squares(char *dst, int64_t dst_pitch, const fy_tile *tile, int size)
{
    const int64_t side = VECTOR / size, columns = tile->columns.extent;
    int64_t column = 0;
    for (; size >= 4 && column + LINE / size <= columns; column += LINE / size)
        transpose_band(dst, dst_pitch, tile, column, LINE / VECTOR, size);
    for (; column < columns; column += side)
        transpose_band(dst, dst_pitch, tile, column, 1, size);
}

/* The tile's extents are whole numbers of vectors. */
static void transpose(char *dst, int64_t dst_pitch, const fy_tile *tile)
{
    if (tile->run == 1)
        transpose_squares(dst, dst_pitch, tile, 1);
    else if (tile->run == 2)
        transpose_squares(dst, dst_pitch, tile, 2);
    else if (tile->run == 4)
        transpose_squares(dst, dst_pitch, tile, 4);
    else
        transpose_squares(dst, dst_pitch, tile, 8);
}

/* So that each row of the destination is written in one go. Not inlined, to spare other tiles its
 * large frame. */
__attribute__((noinline)) static void transpose_through_buffer(const fy_tile *tile,
                                                               bool bypass_cache)
{
    _Alignas(LINE) char buffer[FY_CROSSED_TILE_BYTES];
    const int64_t length = tile->columns.extent * tile->run;
    transpose(buffer, length, tile);
    for (int64_t row = 0; row < tile->rows.extent; row++) {
        char *dst = tile->dst + row * tile->rows.dst_stride;
        if (bypass_cache)
            fy_copy_uncached(dst, buffer + row * length, (size_t)length, false);
        else
            memcpy(dst, buffer + row * length, (size_t)length);
    }
}

bool fy_can_transpose(const fy_tile *tile)
{
    const int64_t size = tile->run;
    if (!tile->crossed || size > 8 || VECTOR % size != 0 || tile->rows.src_stride != size ||
        tile->columns.dst_stride != size)
        return false;
    const int64_t side = VECTOR / size;
    bool mostly_margin = side == 2 && tile->rows.extent == 3;
    return tile->rows.extent >= side && tile->columns.extent >= side && !mostly_margin;
}

void fy_transpose_tile(const fy_tile *tile, bool bypass_cache, int64_t *rows, int64_t *columns)
{
    const int64_t size = tile->run, side = VECTOR / size;
    fy_tile whole = *tile;
    *rows = whole.rows.extent = tile->rows.extent / side * side;
    *columns = whole.columns.extent = tile->columns.extent / side * side;

    /* Rows that lie a large power of two apart evict each other from the cache. */
    bool evicts = tile->rows.dst_stride % 512 == 0 && *rows * tile->rows.dst_stride > NEAR_BYTES;
    if ((bypass_cache && *columns * size >= 4 * LINE) || evicts)
        transpose_through_buffer(&whole, bypass_cache);
    else
        transpose(tile->dst, tile->rows.dst_stride, &whole);
}

#else

void fy_copy_uncached(char *dst, const char *src, size_t size, bool demote_src)
{
    (void)demote_src;
    memcpy(dst, src, size);
}

void fy_uncached_fence(void)
{
}

bool fy_bypasses_cache_quickly(void)
{
    return false;
}

bool fy_can_transpose(const fy_tile *tile)
{
    (void)tile;
    return false;
}

bool fy_has_wide_vectors(void)
{
    return true;
}

bool fy_can_demote(void)
{
    return false;
}

void fy_share_bytes(char *dst, const char *src, size_t size)
{
    memcpy(dst, src, size);
}

void fy_transpose_tile(const fy_tile *tile, bool bypass_cache, int64_t *rows, int64_t *columns)
{
    (void)tile;
    (void)bypass_cache;
    *rows = *columns = 0;
}

#endif
