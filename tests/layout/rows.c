/* The host's vector loops, against the cast of one value and the copy of one item. */
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"
#include "layout/loops/loops.h"
#include "layout/loops/tiles.h"
#include "tests/layout/layouts.h"
#include "tests/layout/numbers.h"

/* In items. */
typedef struct matrix_pair {
    int64_t shape[2], dst_steps[2], src_steps[2];
} matrix_pair;

static size_t span_of(const int64_t *shape, const int64_t *strides, int64_t item, int64_t *first)
{
    *first = strides[1] < 0 ? -strides[1] * (shape[1] - 1) : 0;
    return (size_t)((shape[0] - 1) * strides[0] + (shape[1] - 1) * llabs(strides[1]) + item);
}

/* The destination starts `skew` bytes into its buffer, and nothing around or in it is touched. */
static void check_cast(const matrix_pair *layout, fy_scalar to, const char *src, fy_scalar from,
                       size_t skew)
{
    const int64_t *shape = layout->shape, dst_size = fy_scalar_size(to),
                  src_size = fy_scalar_size(from);
    const int64_t dst_strides[] = {layout->dst_steps[0] * dst_size,
                                   layout->dst_steps[1] * dst_size};
    const int64_t src_strides[] = {layout->src_steps[0] * src_size,
                                   layout->src_steps[1] * src_size};
    int64_t first;
    const size_t size = skew + span_of(shape, dst_strides, dst_size, &first) + 64;
    span_of(shape, src_strides, src_size, &first);

    char *got = memset(malloc(size), 0xa5, size), *expected = memset(malloc(size), 0xa5, size);
    for (int64_t row = 0; row < shape[0]; row++)
        for (int64_t i = 0; i < shape[1]; i++)
            cast_plainly(expected + skew + row * dst_strides[0] + i * dst_strides[1], to,
                         src + first + row * src_strides[0] + i * src_strides[1], from);
    fy_plan plan;
    fy_plan_make(&plan, FY_TO_CAST, 2, shape, dst_strides, src_strides, dst_size);
    fy_loop_convert(got + skew, to, src + first, from, &plan);
    if (memcmp(got, expected, size) != 0)
        ck_abort_msg("type %d to %d differs, for %lld x %lld items that are %lld and %lld apart",
                     from, to, (long long)shape[0], (long long)shape[1],
                     (long long)layout->src_steps[0], (long long)layout->src_steps[1]);
    free(expected);
    free(got);
}

/* One huge float sends its whole batch to another loop, so in the first half they are rare. */
static void draw_row(uint64_t *state, char *row, fy_scalar type, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        char *item = row + i * fy_scalar_size(type);
        bool may_be_huge = type < FY_FLOAT16 || i > count / 2 || i % 301 == 300;
        do
            draw_hard_number(state, item, type);
        while (!may_be_huge && !(fabs(fy_scalar_load(item, type).real) < 0x1p31));
    }
}

TEST_LOOP(every_loop_casts_hard_numbers_to_the_same_bits, FY_SCALAR_COUNT)
{
    static const matrix_pair layouts[] = {
        {{1, 4001}, {0, 1}, {0, 1}},    /* dense */
        {{20, 67}, {67, 1}, {70, 1}},   /* rows of little more than a batch */
        {{90, 13}, {13, 1}, {14, 1}},   /* short rows that are packed together */
        {{30, 13}, {15, 1}, {14, 1}},   /* and ones that cannot be */
        {{1, 1303}, {0, 1}, {0, 3}},    /* gathered */
        {{1, 1303}, {0, 1}, {0, -1}},   /* reversed */
        {{1, 1303}, {0, 2}, {0, 3}},    /* with gaps on both sides */
        {{37, 105}, {105, 1}, {1, 37}}, /* transposed */
        {{9, 70}, {70, 1}, {1, 0}},     /* broadcast */
    };
    const fy_scalar from = (fy_scalar)_i;
    uint64_t state = test_seed();
    static char src[4001 * 16];
    draw_row(&state, src, from, 4001);
    for (fy_scalar to = 0; to < FY_SCALAR_COUNT; to++)
        for (size_t i = 0; to != from && i < FY_COUNT(layouts); i++)
            check_cast(&layouts[i], to, src, from, (size_t)random_below(&state, 64));
}

TEST_LOOP(every_16_bit_float_is_cast_to_the_same_bits, 2)
{
    static uint16_t all[1 << 16];
    for (size_t i = 0; i < FY_COUNT(all); i++)
        all[i] = (uint16_t)i;
    const fy_scalar from = _i ? FY_BFLOAT16 : FY_FLOAT16;
    for (fy_scalar to = 0; to < FY_SCALAR_COUNT; to++)
        if (to != from)
            check_cast(&(matrix_pair){{1, FY_COUNT(all)}, {0, 1}, {0, 1}}, to, (const char *)all,
                       from, 0);
}

TEST(rows_of_every_length_are_cast_to_their_ends)
{
    uint64_t state = test_seed();
    static char src[1100 * 4];
    draw_row(&state, src, FY_INT32, 1100);
    for (int64_t count = 1; count <= 1100; count += 1 + count / 100) {
        const matrix_pair row = {{1, count}, {0, 1}, {0, 1}};
        check_cast(&row, FY_FLOAT16, src, FY_INT32, (size_t)count % 64);
        check_cast(&row, FY_UINT8, src, FY_INT32, (size_t)count % 64);
        check_cast(&row, FY_COMPLEX128, src, FY_INT32, (size_t)count % 64);
    }
}

/* The rows end just past a buffer's worth of the source, and just past a tile. */
TEST_LOOP(interleaved_channels_are_cast_to_planes_of_every_type, 3)
{
    static const fy_scalar sources[] = {FY_UINT8, FY_FLOAT16, FY_FLOAT32};
    static const int64_t shapes[][2] = {{2, 8192 + 31}, {3, 10922 + 5}, {8, 2048 + 63}, {15, 336}};
    const fy_scalar from = sources[_i];
    uint64_t state = test_seed();
    for (size_t i = 0; i < FY_COUNT(shapes); i++) {
        const int64_t channels = shapes[i][0], pixels = shapes[i][1];
        char *src = malloc((size_t)(channels * pixels * fy_scalar_size(from)));
        draw_row(&state, src, from, channels * pixels);
        for (fy_scalar to = 0; to < FY_SCALAR_COUNT; to++)
            if (to != from)
                check_cast(&(matrix_pair){{channels, pixels}, {pixels, 1}, {1, channels}}, to, src,
                           from, 0);
        free(src);
    }
}

TEST_LOOP(a_cast_that_is_larger_than_the_cache_is_right, 2)
{
    const int64_t count = FY_CACHED_BYTES / 16 / 3 + 1001;
    const matrix_pair layouts[] = {{{3, count}, {count, 1}, {count + 1, 1}},
                                   {{3, count}, {count, 1}, {1, 3}}};
    char *src = random_buffer(&(uint64_t){test_seed()}, (size_t)(3 * count + 2) * 2);
    check_cast(&layouts[_i], FY_COMPLEX128, src, FY_FLOAT16, 24);
    free(src);
}

static void check_gather(const char *src, int64_t item, int64_t stride, int64_t count,
                         fy_caching caching)
{
    char got[2048], expected[sizeof got];
    const int64_t skew = count % 32;
    memset(got, 0, sizeof got);
    memset(expected, 0, sizeof expected);
    for (int64_t i = 0; i < count; i++)
        memcpy(expected + skew + i * item, src + i * stride, (size_t)item);
    fy_plan plan;
    fy_plan_make(&plan, FY_TO_COPY, 1, &count, &item, &stride, item);
    fy_loop_copy_piece(got + skew, src, &plan, caching);
    if (memcmp(got, expected, sizeof got) != 0)
        ck_abort_msg("%lld items of %lld bytes, %lld apart", (long long)count, (long long)item,
                     (long long)stride);
}

/* The source lies against a page that cannot be read, first at its start and then at its end. */
TEST_LOOP(a_gather_reads_nothing_beyond_its_row, 4)
{
    const int64_t item = 1 << _i;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), room = fy_round_up(32 * FY_KIB, page);
    char *fenced = mmap(NULL, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(fenced != MAP_FAILED && mprotect(fenced + page, room, PROT_READ | PROT_WRITE) == 0);
    random_bytes(&(uint64_t){test_seed()}, fenced + page, room);
    for (int64_t stride = -17; stride <= 17; stride++) {
        for (int64_t count = 1024 / item; count < 1024 / item + 40; count++) {
            const int64_t reach = (count - 1) * llabs(stride);
            const char *first = fenced + page + (stride < 0 ? reach : 0);
            check_gather(first, item, stride, count, FY_THROUGH_CACHE);
            check_gather(first + ((int64_t)room - reach - item), item, stride, count,
                         FY_BYPASS_CACHE);
        }
    }
    munmap(fenced, room + 2 * page);
}
