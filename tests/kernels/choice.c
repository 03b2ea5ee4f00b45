/* The choice of a kernel and of its boxes, which needs no device. */
#include "backend/cuda/kernels/box.h"
#include "base/arithmetic.h"
#include "tests/support/harness.h"

enum {
    MULTIPROCESSORS = 132
};

static fy_strided_launch choose(int rank, const int64_t *shape, const int64_t *dst_strides,
                                const int64_t *src_strides, int64_t item, uint64_t src)
{
    fy_plan plan;
    fy_strided_launch launch;
    ck_assert(fy_plan_make(&plan, FY_TO_COPY, rank, shape, dst_strides, src_strides, item));
    CK_OK(fy_strided_copy(0, src, &plan, MULTIPROCESSORS, &launch));
    return launch;
}

TEST(precomputed_divisions_are_exact)
{
    uint64_t state = test_seed();
    for (int i = 0; i < 100000; i++) {
        uint32_t value = 1 + (uint32_t)(test_random(&state) % INT32_MAX >> i % 31);
        fy_divisor divisor = fy_divisor_of(value);
        uint32_t top = INT32_MAX / value * value;
        uint32_t dividends[] = {0, value - 1, value, top - 1, top, INT32_MAX};
        for (size_t k = 0; k < FY_COUNT(dividends); k++) {
            uint32_t n = dividends[k], high = (uint32_t)((uint64_t)n * divisor.multiplier >> 32);
            if ((n + high) >> divisor.shift != n / value)
                ck_abort_msg("%u / %u is wrong", n, value);
        }
    }
}

TEST(sides_cover_their_axis_with_little_overlap)
{
    for (int64_t extent = 1; extent < 600; extent++)
        for (int64_t limit = 1; limit < 300; limit++) {
            int64_t side = fy_even_side(extent, limit, (uint64_t)(limit % 9));
            if (side < 1 || side > FY_MIN(extent, limit) ||
                fy_divide_up(extent, side) * side > extent + extent / 10)
                ck_abort_msg("%lld of %lld", (long long)side, (long long)extent);
        }
}

static const struct {
    int64_t shape[2], dst_strides[2], src_strides[2], item;
    uint64_t src;
    const char *kernel;
} choices[] = {
    {{4000, 3000}, {12000, 4}, {4, 16000}, 4, 0, "ferry_tile_4"},    /* transposed */
    {{4000, 3000}, {12000, 4}, {4, 16000}, 4, 2, "ferry_tile_2"},    /* from an unaligned address */
    {{4000, 3000}, {9000, 3}, {3, 12000}, 3, 0, "ferry_tile_1"},     /* items of three bytes */
    {{3, 1 << 20}, {1 << 20, 1}, {1, 3}, 1, 0, "ferry_tile_1"},      /* a short axis */
    {{4000, 3000}, {24000, 8}, {-24000, -8}, 8, 0, "ferry_tile_8"},  /* reversed */
    {{4000, 3000}, {12000, 4}, {12800, 4}, 4, 0, "ferry_tile_16"},   /* long aligned rows */
    {{4000, 3000}, {24000, 8}, {12000, 4}, 4, 0, "ferry_walk_4"},    /* scattered */
    {{4000, 3000}, {12000, 4}, {400000, 128}, 4, 0, "ferry_walk_4"}, /* a sparse source */
    {{40, 30}, {120, 4}, {4, 160}, 4, 0, "ferry_walk_4"},            /* small */
};

TEST_LOOP(the_layout_picks_the_kernel, FY_COUNT(choices))
{
    fy_strided_launch launch = choose(2, choices[_i].shape, choices[_i].dst_strides,
                                      choices[_i].src_strides, choices[_i].item, choices[_i].src);
    ck_assert_str_eq(fy_strided_names[launch.kernel], choices[_i].kernel);
}

/* From float32 to float16. */
static const struct {
    int64_t shape[2], dst_strides[2], src_strides[2];
    uint64_t dst, src;
    const char *kernel;
} cast_choices[] = {
    {{3, 1001}, {2002, 2}, {4004, 4}, 8, 16, "ferry_cast_dense"},    /* each on a group of four */
    {{4000, 3000}, {6000, 2}, {12000, 4}, 4, 0, "ferry_cast_tile"},  /* the destination is not */
    {{4000, 3000}, {6000, 2}, {12000, 4}, 0, 8, "ferry_cast_tile"},  /* the source is not */
    {{4000, 3000}, {6000, 2}, {4, 16000}, 0, 0, "ferry_cast_tile"},  /* transposed */
    {{4000, 3000}, {6000, 2}, {4, 16000}, 0, 2, "ferry_cast_walk"},  /* unaligned items */
    {{4000, 3000}, {12000, 4}, {12000, 4}, 0, 0, "ferry_cast_walk"}, /* scattered */
    {{40, 30}, {60, 2}, {4, 160}, 0, 0, "ferry_cast_walk"},          /* small */
};

TEST_LOOP(the_layout_picks_the_cast, FY_COUNT(cast_choices))
{
    fy_plan plan;
    fy_strided_launch launch;
    ck_assert(fy_plan_make(&plan, FY_TO_CAST, 2, cast_choices[_i].shape,
                           cast_choices[_i].dst_strides, cast_choices[_i].src_strides, 2));
    CK_OK(fy_strided_cast(cast_choices[_i].dst, FY_FLOAT16, cast_choices[_i].src, FY_FLOAT32, &plan,
                          MULTIPROCESSORS, &launch));
    ck_assert_str_eq(fy_strided_names[launch.kernel], cast_choices[_i].kernel);
}

TEST(aligned_rows_stay_aligned_when_they_are_cut)
{
    fy_strided_launch launch =
        choose(FERRY_SHAPE(3, 1 << 26), FERRY_STRIDES(1 << 26, 1), FERRY_STRIDES(1, 3), 1, 0);
    ck_assert_int_eq(launch.kernel, FY_STRIDED_TILE);
    ck_assert_uint_eq(launch.parameters.tiling.alignment, FY_SECTOR);
}

TEST_LOOP(tiles_get_a_seam_where_rows_would_meet_inside_a_sector, 2)
{
    int64_t side = 8192 + _i;
    fy_strided_launch launch = choose(FERRY_SHAPE(side, side), FERRY_STRIDES(4 * side, 4),
                                      FERRY_STRIDES(4, 4 * side), 4, 0);
    ck_assert_int_eq(launch.kernel, FY_STRIDED_TILE + 2);
    ck_assert_int_eq(launch.parameters.tiling.seamed_tiles.value > 1, _i);
}

/* With every axis of extent 2 and reversed, the most loops are needed. */
TEST_LOOP(the_greatest_rank_fits_the_parameters, 2)
{
    int64_t shape[FERRY_MAX_NDIM], dst_strides[FERRY_MAX_NDIM], src_strides[FERRY_MAX_NDIM];
    for (int i = 0; i < FERRY_MAX_NDIM; i++) {
        shape[i] = 2;
        dst_strides[i] = (INT64_C(3) << _i) << i;
        src_strides[FERRY_MAX_NDIM - 1 - i] = INT64_C(3) << i;
    }
    fy_strided_launch launch = choose(FERRY_MAX_NDIM, shape, dst_strides, src_strides, 3, 0);
    ck_assert_int_eq(launch.kernel, _i ? FY_STRIDED_WALK : FY_STRIDED_TILE);
    if (_i)
        ck_assert_uint_le(launch.parameters.walk.units.end, FY_WALK_LOOPS);
    else
        ck_assert_uint_le(launch.parameters.tiling.out.rows.end, FY_TILE_LOOPS);
    ck_assert_uint_le(launch.shared_bytes, 48 * FY_KIB);
}

TEST(a_plan_beyond_one_grid_is_refused)
{
    fy_plan plan;
    fy_strided_launch launch;
    ck_assert(
        fy_plan_make(&plan, FY_TO_FILL, FERRY_SHAPE(INT64_C(1) << 42), FERRY_STRIDES(2), NULL, 1));
    CK_FAILS(fy_strided_fill(0, "x", 1, &plan, &launch), FERRY_VALUE_ERROR, "too many elements");
}
