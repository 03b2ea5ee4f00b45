/* Arrays whose sizes and indices do not fit in 32 bits. They take up to 17 GiB on the GPU. */
#include "tests/array/support.h"

static void require_a_large_gpu(void)
{
    size_t free_bytes = 0, total_bytes;
    if (test_on_real_gpu())
        CK_OK(ferry_get_memory_info(NULL, &free_bytes, &total_bytes));
    if (free_bytes >> 30 < 20)
        test_skip("it needs a GPU with 20 GiB free");
}

static void finish(void)
{
    release_kept();
    CK_OK(ferry_trim(NULL));
}

enum {
    SIDE = 65600, /* whose square is over 2^32 */
    PERIOD = 251
};

/* Element (i, j) is (3 i + j) mod 251, so a wrapped index reads a wrong value. */
static ferry_array *pattern(void)
{
    ferry_array *line =
        ARRAY(ferry_host_array, FERRY_SHAPE(4 * (int64_t)SIDE), ferry_uint8, NULL, 0);
    uint8_t *values = ferry_array_data(line);
    for (int i = 0; i < 4 * SIDE; i++)
        values[i] = (uint8_t)(i % PERIOD);
    return line;
}

static ferry_array *square_over(const ferry_array *line)
{
    return ARRAY(ferry_array_from_memory, ferry_array_memory(line), 0, ferry_uint8,
                 FERRY_SHAPE(SIDE, SIDE), FERRY_STRIDES(3, 1), FERRY_READ_ONLY, NULL);
}

TEST(a_strided_copy_has_more_than_2_to_the_32_elements)
{
    require_a_large_gpu();
    ferry_array *line = pattern();
    ferry_array *dense = ARRAY(ferry_array_copy, square_over(uploaded(line)), FERRY_ORDER_C, NULL);
    ferry_array *wide =
        ARRAY(ferry_device_array, FERRY_SHAPE(SIDE, SIDE, 2), ferry_uint8, NULL, 0, NULL);
    CK_OK(ferry_array_fill(wide, FERRY_VALUE(PERIOD), NULL));
    ferry_array *spread = sliced(wide, ":, ::-1, 1");
    CK_OK(ferry_copy_to_device(spread, transposed(dense), NULL));
    CK_OK(ferry_array_fill(dense, FERRY_VALUE(0), NULL));
    CK_OK(ferry_copy_to_device(transposed(dense), spread, NULL));

    const uint8_t *found = ferry_array_data(ARRAY(ferry_to_host, dense, NULL));
    const uint8_t *expected = ferry_array_data(line);
    for (size_t row = 0; row < SIDE; row++)
        if (memcmp(found + row * SIDE, expected + 3 * row, SIDE) != 0)
            ck_abort_msg("row %zu is wrong", row);
    /* The way there and the way back could have gone wrong alike. */
    int64_t value;
    CK_OK(ferry_array_get(wide, FERRY_AT(-1, 1, 1), NULL, FERRY_INTO(value)));
    ck_assert_int_eq(value, (3 * (SIDE - 2) + SIDE - 1) % PERIOD);
    CK_TEXT(sliced(wide, "-1, -2:, 0"), "[251, 251]");
    finish();
}

TEST_LOOP(an_upload_works_just_under_and_at_4_gib, 2)
{
    require_a_large_gpu();
    ferry_array *host = ARRAY(ferry_zeros, FERRY_SHAPE((1 << 30) - 1 + _i), ferry_float32);
    CK_OK(ferry_array_set(host, FERRY_AT(-1), FERRY_VALUE(7), NULL));
    CK_TEXT(sliced(uploaded(host), "-2:"), "[0.0, 7.0]");
    finish();
}

TEST(a_fill_reaches_2_to_the_32_elements)
{
    require_a_large_gpu();
    ferry_array *cube =
        ARRAY(ferry_device_array, FERRY_SHAPE(1024, 2048, 2048), ferry_float32, NULL, 0, NULL);
    CK_OK(ferry_array_fill(cube, FERRY_VALUE(1), NULL));
    bool close;
    CK_OK(ferry_allclose(sliced(cube, ":, ::-89, ::-89"), ARRAY(ferry_arange, 1, 2, 1, ferry_int8),
                         0, 0, &close));
    ck_assert(close);
    finish();
}
