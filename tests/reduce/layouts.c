/* Every operation and dtype on random layouts, against a naive loop. */
#include "base/arithmetic.h"
#include "layout/dtype/dtype.h"
#include "layout/reduce/strips.h"
#include "tests/reduce/cases.h"

static void check_through_the_api(const reduce_case *self, bool on_device)
{
    const fy_layout *view = &self->view;
    ferry_array *bytes = ARRAY(ferry_array_wrap, self->bytes, ferry_uint8,
                               FERRY_SHAPE((int64_t)self->size), NULL, 0);
    bytes = on_device ? uploaded(bytes) : ARRAY(ferry_array_copy, bytes, 0, NULL);
    ferry_array *source =
        ARRAY(ferry_array_from_memory, ferry_array_memory(bytes), (size_t)view->offset,
              fy_dtype_of_scalar(self->type), view->ndim, view->shape, view->strides, 0, NULL);
    int axes[FERRY_MAX_NDIM], naxes = 0;
    for (int i = view->ndim - 1; i >= 0; i--)
        if (self->reduced >> i & 1)
            axes[naxes++] = i;
    ferry_array *result = ARRAY(call_of(self->operation), source, naxes, axes, 0, NULL);
    char *found = malloc(self->result_bytes);
    CK_OK(ferry_download(result, found, self->result_bytes, NULL));
    case_check(self, found);
    free(found);
    release_kept();
}

/* The large cases are cut into slices, and on the host shared among threads. */
static void check_cases(ferry_reduction operation, bool on_device)
{
    const bool interpreted = on_device && test_on_gpu() && !test_on_real_gpu();
    const int rounds = interpreted ? 2 : on_device && test_on_real_gpu() ? 24 : 6;
    uint64_t state = test_seed() + 2 * (uint64_t)operation + on_device;
    for (int round = 0; round < rounds; round++) {
        for (int type = 0; type < FY_SCALAR_COUNT; type++) {
            const bool large = !interpreted && round == 0 && (type + operation) % 4 == 0;
            reduce_case each = random_case(&state, operation, type,
                                           large       ? 400000
                                           : round % 2 ? 300
                                                       : 12000);
            check_through_the_api(&each, on_device);
            case_free(&each);
        }
    }
}

TEST_LOOP(host_arrays_of_any_layout_reduce_as_a_naive_loop_does, OPERATIONS)
{
    check_cases(FERRY_REDUCE_SUM + _i, false);
}

TEST_LOOP(device_arrays_of_any_layout_reduce_as_a_naive_loop_does, OPERATIONS)
{
    check_cases(FERRY_REDUCE_SUM + _i, true);
}

/* Rows this short are packed side by side. The gaps hold what would spoil every result, and the
 * largest element comes last. */
TEST_LOOP(short_rows_with_gaps_reduce_to_their_own_elements_alone, 4)
{
    const int64_t width = (int64_t[]){8, 33, 67, 128}[_i], planes = 3, rows = 100000 / width;
    ferry_array *whole = ARRAY(ferry_full, FERRY_SHAPE(planes, rows + 1, width + 1),
                               FERRY_VALUE(1 << 20), ferry_int32);
    int32_t *items = ferry_array_data(whole), next = 0;
    for (int64_t plane = 0; plane < planes; plane++)
        for (int64_t row = 0; row < rows; row++)
            for (int64_t column = 0; column < width; column++)
                items[(plane * (rows + 1) + row) * (width + 1) + column] = ++next;
    ferry_array *view = sliced(whole, ":, :-1, :-1");

    int64_t sum, largest, by_plane[3];
    CK_OK(ferry_array_reduce(view, FERRY_REDUCE_SUM, NULL, FERRY_INTO(sum)));
    CK_OK(ferry_array_reduce(view, FERRY_REDUCE_MAX, NULL, FERRY_INTO(largest)));
    ck_assert_int_eq(sum, (int64_t)next * (next + 1) / 2);
    ck_assert_int_eq(largest, next);
    CK_OK(ferry_download(ARRAY(ferry_array_sum, view, 2, (int[]){1, 2}, 0, NULL), by_plane,
                         sizeof by_plane, NULL));
    const int64_t each = rows * width;
    for (int64_t plane = 0; plane < planes; plane++)
        ck_assert_int_eq(by_plane[plane], plane * each * each + each * (each + 1) / 2);
    release_kept();
}

/* The largest element occurs twice, near the end of a block of the search or of a group of rows.
 * The array is one vector, or as narrow a matrix as is walked by rows. */
TEST_LOOP(the_first_of_two_largest_is_found_in_either_direction, 3)
{
    const ferry_dtype *const dtypes[] = {ferry_uint8, ferry_int16, ferry_float32};
    static const int64_t places[][2] = {{0, 70000},     {254, 255},    {255, 511},
                                        {510, 4095},    {4096, 8191},  {16383, 16384},
                                        {65535, 65536}, {69999, 70000}};
    const int64_t count = 70001;
    for (size_t i = 0; i < FY_COUNT(places); i++) {
        for (int64_t width = 1; width <= 16; width += 15) {
            ferry_array *array = ARRAY(ferry_ones, FERRY_SHAPE(count, width), dtypes[_i]);
            for (int j = 0; j < 2; j++)
                CK_OK(ferry_array_set(array, FERRY_SHAPE(places[i][j], width - 1), FERRY_VALUE(255),
                                      NULL));
            for (int turned = 0; turned < 2; turned++) {
                ferry_array *view = sliced(array, turned ? "::-1" : ":");
                const int64_t *found =
                    ferry_array_data(ARRAY(ferry_array_argmax, view, FERRY_AXES(0), 0, NULL));
                ck_assert_int_eq(found[width - 1],
                                 turned ? count - 1 - places[i][1] : places[i][0]);
                ck_assert(width == 1 || found[0] == 0);
            }
            release_kept();
        }
    }
}

/* Such a view is read with its gaps, which here hold what would spoil the result. */
TEST_LOOP(the_largest_of_a_stepped_view_is_one_of_its_own_elements, 4)
{
    const ferry_dtype *const dtypes[] = {ferry_int8, ferry_float16, ferry_int32, ferry_float64};
    static const char *const slices[] = {"1::2", "2::4", "::-2"};
    for (size_t i = 0; i < FY_COUNT(slices); i++) {
        for (int64_t count = 4000; count < 4140; count += 7) {
            ferry_array *view =
                sliced(ARRAY(ferry_full, 1, &count, FERRY_VALUE(100), dtypes[_i]), slices[i]);
            const int64_t places[] = {0, 77, ferry_array_size(view) - 2,
                                      ferry_array_size(view) - 1};
            CK_OK(ferry_array_fill(view, FERRY_VALUE(-9), NULL));
            for (int j = 0; j < 4; j++) {
                double largest;
                CK_OK(ferry_array_set(view, 1, &places[j], FERRY_VALUE(j - 5), NULL));
                CK_OK(ferry_array_reduce(view, FERRY_REDUCE_MAX, NULL, FERRY_INTO(largest)));
                ck_assert_double_eq(largest, j - 5);
            }
            release_kept();
        }
    }
}

enum {
    WIDTH = 150,
    ROWS = 6
};

typedef struct outputs {
    fy_partial partial;
    char results[WIDTH * sizeof(fy_item)], merged[WIDTH / 2 * sizeof(fy_item)];
} outputs;

static outputs run_loops(const fy_recipe *recipe, fy_vector_level level, const char *items)
{
    const fy_strip_loops *loops = fy_strip_loops_at(recipe, level);
    const int64_t size = recipe->form.size;
    _Alignas(64) char lanes[16 * FY_STRIP_BYTES * FY_PARTIAL_WORDS];
    outputs out = {fy_partial_start(recipe->form), {0}, {0}};
    loops->add_run(recipe, &out.partial, &(fy_run){items, ROWS * WIDTH, size, 0, 1});
    fy_lanes_start(recipe->form, lanes, WIDTH);
    loops->add_rows(recipe, lanes, WIDTH, &(fy_run){items, ROWS, WIDTH * size, 0, 1});
    loops->finish(recipe, lanes, WIDTH, out.results);
    uint64_t words[WIDTH * FY_PARTIAL_WORDS];
    fy_lanes_save(recipe->form, lanes, WIDTH, words, FY_PARTIAL_WORDS);
    loops->conclude(recipe, &(fy_slices){words, 2, WIDTH / 2, FY_PARTIAL_WORDS}, out.merged, 1);
    return out;
}

/* The bytes make floats whose sums and products are far from exact, and are never NaN. */
TEST_LOOP(every_processor_s_loops_give_the_same_bits, OPERATIONS)
{
    uint64_t state = test_seed();
    char items[ROWS * WIDTH * sizeof(fy_item)];
    for (size_t i = 0; i < sizeof items; i++)
        items[i] = (char)((test_random(&state) & 0x83) | (i % 2 ? 0x3c : 0x70));
    for (int type = 0; type < FY_SCALAR_COUNT; type++) {
        const fy_recipe recipe = fy_recipe_for(FERRY_REDUCE_SUM + _i, type, ROWS);
        const outputs plain = run_loops(&recipe, FY_NO_VECTORS, items);
        for (int level = FY_USUAL_VECTORS; level <= FY_WIDEST_VECTORS; level++) {
            const outputs other = run_loops(&recipe, level, items);
            ck_assert_mem_eq(&plain, &other, sizeof plain);
        }
    }
}
