#include "layout/loops/pairs.h"

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"
#include "layout/loops/items.h"
#include "layout/loops/vector.h"
#include "layout/loops/words.h"

enum {
    TURN = 8,         /* items in a turn of a strided loop */
    ITEMS_AHEAD = 128 /* how far it prefetches */
};

static const volatile float hidden_one = 1;

__attribute__((noinline)) void fy_cast_plainly(char *dst, fy_scalar dst_type, const char *src,
                                               fy_scalar src_type, fy_axis axis)
{
    for (int64_t i = 0; i < axis.extent; i++)
        fy_convert(dst + i * axis.dst_stride, dst_type, src + i * axis.src_stride, src_type);
}

/* Returns how many items are left, the first of which `cast` has refused. */
FY_SPECIALISED int64_t try_row(char *dst, const char *src, fy_axis axis, bool prefetches,
                               fy_item_cast *cast, float one)
{
    const int64_t to_stride = axis.dst_stride, from_stride = axis.src_stride;
    int64_t left = axis.extent;
    for (; left >= TURN; left -= TURN) {
        if (prefetches) {
            fy_prefetch(dst, ITEMS_AHEAD * to_stride);
            fy_prefetch(src, ITEMS_AHEAD * from_stride);
        }
#pragma GCC unroll 4
        for (int64_t k = 0; k < TURN; k += 2) {
            if (!cast(dst, src, one))
                return left - k;
            if (!cast(dst + to_stride, src + from_stride, one))
                return left - k - 1;
            dst += 2 * to_stride;
            src += 2 * from_stride;
            /* Keeps the compiler from spending a register on the offset of each item. */
            __asm__("" : "+r"(dst), "+r"(src));
        }
    }
    for (; left > 0 && cast(dst, src, one); dst += to_stride, src += from_stride)
        left--;
    return left;
}

FY_SPECIALISED void cast_strided(const fy_tile *tile, fy_scalar to, fy_scalar from, bool prefetches,
                                 fy_item_cast *cast)
{
    const float one = hidden_one;
    for (int64_t row = 0; row < tile->rows.extent; row++) {
        for (fy_axis rest = tile->columns; rest.extent > 0; rest.extent--) {
            int64_t column = tile->columns.extent - rest.extent;
            rest.extent = try_row(fy_tile_dst(tile, row, column), fy_tile_src(tile, row, column),
                                  rest, prefetches, cast, one);
            if (rest.extent == 0)
                break;
            column = tile->columns.extent - rest.extent;
            fy_cast_plainly(fy_tile_dst(tile, row, column), to, fy_tile_src(tile, row, column),
                            from, (fy_axis){1, 0, 0});
        }
    }
}

FY_SPECIALISED void cast_items(char *restrict dst, int64_t to_size, const char *restrict src,
                               int64_t from_size, int64_t count, fy_item_cast *cast, float one)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        cast(dst + i * to_size, src + i * from_size, one);
}

/* Given a plain loop, compilers call memcpy() or use an instruction that is slow to start. */
FY_SPECIALISED FY_WIDE_VECTORS void copy_vectors(char *dst, const char *src, int64_t size)
{
    typedef char vector __attribute__((vector_size(FY_WIDE_VECTOR), aligned(1), may_alias));
#pragma GCC unroll 8
    for (int64_t i = 0; i < size; i += FY_WIDE_VECTOR)
        *(vector *)(dst + i) = *(const volatile vector *)(src + i);
}

/* Casts the items from `first` up to `stop` of a dense row with the strided loop. */
__attribute__((noinline)) static void cast_singly(char *dst, fy_scalar to, const char *src,
                                                  fy_scalar from, int64_t first, int64_t stop)
{
    const int64_t to_size = fy_scalar_size(to), from_size = fy_scalar_size(from);
    const fy_tile items = {.dst = dst + first * to_size,
                           .src = src + first * from_size,
                           .rows = {1, 0, 0},
                           .columns = {stop - first, to_size, from_size}};
    fy_loops_for_pair(to, from)->strided(&items, to, true);
}

/* An integer is stored in the same way whether it is signed or not, so only one has loops. */
/* clang-format off */
#define EACH_DESTINATION(X, from, part)                                                     \
    X(BOOL, from, part) X(UINT8, from, part) X(UINT16, from, part) X(UINT32, from, part)    \
    X(UINT64, from, part) X(FLOAT32, from, part) X(FLOAT64, from, part)                     \
    X(COMPLEX64, from, part) X(COMPLEX128, from, part)

#define EACH_PAIR(X)                                                                        \
    EACH_DESTINATION(X, BOOL, BOOL) EACH_DESTINATION(X, INT8, INT8)                         \
    EACH_DESTINATION(X, INT16, INT16) EACH_DESTINATION(X, INT32, INT32)                     \
    EACH_DESTINATION(X, INT64, INT64) EACH_DESTINATION(X, UINT8, UINT8)                     \
    EACH_DESTINATION(X, UINT16, UINT16) EACH_DESTINATION(X, UINT32, UINT32)                 \
    EACH_DESTINATION(X, UINT64, UINT64) EACH_DESTINATION(X, FLOAT32, FLOAT32)               \
    EACH_DESTINATION(X, FLOAT64, FLOAT64) EACH_DESTINATION(X, COMPLEX64, FLOAT32)           \
    EACH_DESTINATION(X, COMPLEX128, FLOAT64)
/* clang-format on */

#define DEFINE_ITEM(to, from, part) FY_DEFINE_ITEM_CAST(item_##from##_##to, to, from)
EACH_PAIR(DEFINE_ITEM)

#define DEFINE_STRIDED(to, from, part)                                                       \
    static void strided_##from##_##to(const fy_tile *tile, fy_scalar asked, bool prefetches) \
    {                                                                                        \
        cast_strided(tile, asked, FY_##from, prefetches, item_##from##_##to);                \
    }
EACH_PAIR(DEFINE_STRIDED)

#define SIZE(type) ((int64_t)sizeof(fy_part_##type) * (FY_IS_COMPLEX(FY_##type) ? 2 : 1))

/*
 * A macro, so that the compiler drops all branches but one before it inlines anything. A float that
 * is too large for the vector unit sends its batch to the strided loop. Where 64 bits are asked
 * for, the floats that follow are likely to be as large, and go with it.
 */
#define DEFINE_DENSE(to, from, part)                                                              \
    FY_WIDE_VECTORS static void dense_##from##_##to(char *restrict dst, const char *restrict src, \
                                                    int64_t count, fy_scalar asked)               \
    {                                                                                             \
        const int64_t batch = fy_batch_items(SIZE(to), SIZE(from));                               \
        const float one = hidden_one;                                                             \
        const bool prefetches = fy_dense_prefetch_pays();                                         \
        _Alignas(FY_WIDE_VECTOR) char words[FY_LONGEST_BATCH * sizeof(int32_t)];                  \
        FY_EACH_BATCH (first, dst, SIZE(to), batch, count) {                                      \
            char *out = dst + first * SIZE(to);                                                   \
            const char *in = src + first * SIZE(from);                                            \
            if (prefetches) {                                                                     \
                fy_prefetch_after(out, batch *SIZE(to));                                          \
                fy_prefetch_after(in, batch *SIZE(from));                                         \
            }                                                                                     \
            if (FY_IS_INTEGER(FY_##to) && FY_IS_INTEGER(FY_##from) && SIZE(to) == SIZE(from)) {   \
                copy_vectors(out, in, batch *SIZE(to));                                           \
            } else if (FY_IS_INTEGER(FY_##to) && (FY_IS_FLOAT(FY_##from) || SIZE(from) == 8)) {   \
                if (fy_load_words(SIZE(to) == 4 ? out : words, in, FY_##from, batch)) {           \
                    if (SIZE(to) != 4)                                                            \
                        cast_items(out, SIZE(to), words, 4, batch, item_INT32_##to, one);         \
                    continue;                                                                     \
                }                                                                                 \
                cast_singly(dst, asked, src, FY_##from, first,                                    \
                            SIZE(to) == 8 ? count : first + batch);                               \
                if (SIZE(to) == 8)                                                                \
                    return;                                                                       \
            } else if (FY_##from == FY_COMPLEX128 && FY_##to == FY_FLOAT64) {                     \
                fy_load_real_parts(out, in, FY_##from, batch);                                    \
            } else if (FY_IS_COMPLEX(FY_##from) &&                                                \
                       (FY_##to == FY_FLOAT32 || FY_##to == FY_FLOAT64)) {                        \
                fy_load_real_parts(words, in, FY_##from, batch);                                  \
                cast_items(out, SIZE(to), words, SIZE(part), batch, item_##part##_##to, one);     \
            } else {                                                                              \
                cast_items(out, SIZE(to), in, SIZE(from), batch, item_##from##_##to, one);        \
            }                                                                                     \
        }                                                                                         \
    }
EACH_PAIR(DEFINE_DENSE)

#define LIST_LOOPS(to, from, part) \
    [FY_##from][FY_##to] = {strided_##from##_##to, dense_##from##_##to},
static const fy_pair_loops casts[FY_SCALAR_COUNT][FY_SCALAR_COUNT] = {EACH_PAIR(LIST_LOOPS)};

const fy_pair_loops *fy_loops_for_pair(fy_scalar dst_type, fy_scalar src_type)
{
    bool is_signed = dst_type >= FY_INT8 && dst_type <= FY_INT64;
    return &casts[src_type][is_signed ? dst_type + (FY_UINT8 - FY_INT8) : dst_type];
}
