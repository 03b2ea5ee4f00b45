/* Reductions whose counts and indices do not fit in 32 bits. They take up to 17 GiB on the GPU. */
#include "backend/cuda/reduce/launches.h"
#include "tests/reduce/cases.h"

enum {
    SIDE = 65600 /* whose square is over 2^32 */
};

static void require_a_large_gpu(void)
{
    size_t free_bytes = 0, total_bytes;
    if (test_on_real_gpu())
        CK_OK(ferry_get_memory_info(NULL, &free_bytes, &total_bytes));
    if (free_bytes >> 30 < 20)
        test_skip("it needs a GPU with 20 GiB free");
}

static int64_t whole(const ferry_array *array, ferry_reduction operation)
{
    int64_t value;
    CK_OK(ferry_array_reduce(array, operation, NULL, FERRY_INTO(value)));
    return value;
}

TEST_LOOP(a_reduction_has_more_than_2_to_the_32_elements, 3)
{
    require_a_large_gpu();
    const ferry_dtype *dtypes[] = {ferry_uint8, ferry_int32, ferry_float32};
    const int64_t size = (int64_t)SIDE * SIDE;
    ferry_array *square = ARRAY(ferry_device_ones, FERRY_SHAPE(SIDE, SIDE), dtypes[_i], NULL);
    CK_OK(ferry_array_set(square, FERRY_AT(-1, -3), FERRY_VALUE(2), NULL));
    CK_OK(ferry_array_set(square, FERRY_AT(-2, -1), FERRY_VALUE(0), NULL));
    ck_assert_int_eq(whole(square, FERRY_REDUCE_SUM), size); /* which a float32 holds exactly */
    ck_assert_int_eq(whole(square, FERRY_REDUCE_COUNT_NONZERO), size - 1);
    ck_assert_int_eq(whole(square, FERRY_REDUCE_ARGMAX), size - 3);
    ck_assert_int_eq(whole(square, FERRY_REDUCE_ARGMIN), size - SIDE - 1);
    ck_assert_int_eq(whole(transposed(square), FERRY_REDUCE_ARGMIN), size - 2);
    ck_assert_int_eq(whole(sliced(square, "::-1, 1:"), FERRY_REDUCE_ARGMAX), SIDE - 4);
    ck_assert_int_eq(whole(square, FERRY_REDUCE_ALL), false);
    CK_TEXT(ARRAY(ferry_array_mean, square, 0, NULL, 0, NULL), "1.0");
    CK_TEXT(sliced(ARRAY(ferry_array_argmax, square, FERRY_AXES(0), 0, NULL), "-4:"),
            "[0, 65599, 0, 0]");
    CK_TEXT(sliced(ARRAY(ferry_array_count_nonzero, square, FERRY_AXES(1), 0, NULL), "-2:"),
            "[65599, 65600]");
    release_kept();
    CK_OK(ferry_trim(NULL));
}

TEST(a_reduction_has_more_than_2_to_the_32_results)
{
    require_a_large_gpu();
    ferry_array *pairs = ARRAY(ferry_device_ones, FERRY_SHAPE(SIDE, SIDE, 2), ferry_uint8, NULL);
    CK_OK(ferry_array_set(pairs, FERRY_AT(-1, -3, 1), FERRY_VALUE(9), NULL));
    ferry_array *greater = ARRAY(ferry_array_max, pairs, FERRY_AXES(2), 0, NULL);
    CK_TEXT(sliced(greater, "-1, -4:"), "[1, 9, 1, 1]");
    ck_assert_int_eq(whole(greater, FERRY_REDUCE_SUM), (int64_t)SIDE * SIDE + 8);
    release_kept();
    CK_OK(ferry_trim(NULL));
}

static ferry_status count_launch(void *count, fy_reduce_launch *launch)
{
    (void)launch;
    ++*(int *)count;
    return FERRY_OK;
}

TEST(more_elements_than_the_slices_can_cover_are_refused_before_any_launch)
{
    for (int power = 43; power <= 60; power += 17) {
        const int64_t size = (int64_t)1 << power, zero = 0;
        const fy_recipe recipe = fy_recipe_for(FERRY_REDUCE_SUM, FY_UINT8, size);
        fy_reduce_job job = {0};
        fy_reduction_plan(&job.plan, &recipe, (fy_axes){1, &size, &zero}, 1, &zero);
        job.slices = fy_reduction_most_slices(&job.plan);
        int launches = 0;
        ferry_status status = fy_reduce_launches(
            &job, &(fy_reduce_launcher){count_launch, &launches, fy_arrange, FY_MOST_IN_A_LAUNCH});
        ck_assert_int_eq(status, power == 43 ? FERRY_OK : FERRY_VALUE_ERROR);
        ck_assert_int_eq(launches, power == 43 ? (1 << 13) + 1 : 0);
    }
}
