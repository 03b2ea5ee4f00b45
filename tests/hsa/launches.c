#include <complex.h>

#include "tests/hsa/common.h"

enum {
    COUNT = 192
};

static ferry_kernel *load(const char *name)
{
    ferry_kernel *kernel = NULL;
    CK_OK(ferry_kernel_load(test_source_path("tests/hsa/kernels.ferry"), name, NULL, &kernel));
    return kernel;
}

TEST(a_kernel_with_no_arguments_runs)
{
    FERRY_AUTO ferry_kernel *nothing = load("nothing");
    CK_OK(FERRY_HSA_CALL_GROUPS(nothing, FERRY_GRID(1, 1)));
    CK_FAILS(FERRY_HSA_CALL(nothing, FERRY_GRID(1, 1), 5), FERRY_TYPE_ERROR, "argument");
}

TEST(host_arrays_are_uploaded_and_written_back)
{
    FERRY_AUTO ferry_kernel *add_one = load("add_one");
    FERRY_AUTO ferry_array *values = host_range(0, COUNT);
    FERRY_AUTO ferry_array *result = host_range(-500, COUNT);
    CK_OK(FERRY_HSA_CALL(add_one, FERRY_GRID(COUNT, 64), result, values));
    expect_range(ferry_array_data(result), 1, COUNT);
    expect_range(ferry_array_data(values), 0, COUNT);
}

TEST_ALONE_LOOP(an_overrun_has_one_class_of_error_wherever_the_array_is, 2)
{
    test_use_cpu_devices(1);
    FERRY_AUTO ferry_kernel *add_one = load("add_one");
    FERRY_AUTO ferry_array *host = host_range(0, COUNT);
    FERRY_AUTO ferry_array *array = _i ? on_device(host) : ferry_retain(host);
    CK_FAILS(FERRY_HSA_CALL(add_one, FERRY_GRID(2 * COUNT, 64), array, array), FERRY_CUDA_API_ERROR,
             "add_one");
}

TEST(device_arrays_stay_on_the_device)
{
    FERRY_AUTO ferry_kernel *add_one = load("add_one");
    FERRY_AUTO ferry_array *host = host_range(0, COUNT);
    FERRY_AUTO ferry_array *values = on_device(host);
    FERRY_AUTO ferry_array *result = NULL;
    CK_OK(ferry_hsa_device_array(FERRY_SHAPE(COUNT), ferry_int32, NULL, 0, &result));
    CK_OK(FERRY_HSA_CALL_GROUPS(add_one, FERRY_GRID(3, 64), result, values));
    expect_range(ferry_array_data(host), 0, COUNT);
    CK_OK(ferry_hsa_copy_to_host(result, host, NULL));
    expect_range(ferry_array_data(host), 1, COUNT);
}

TEST_LOOP(coarse_and_fine_arrays_are_used_in_place_after_all_streams_and_waited_for, 2)
{
    FERRY_AUTO ferry_kernel *add_one = load("add_one");
    FERRY_AUTO ferry_array *numbers = host_range(20, COUNT);
    FERRY_AUTO ferry_array *shared = NULL;
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK((_i ? ferry_hsa_finegrain_array
              : ferry_hsa_coarsegrain_array)(FERRY_SHAPE(COUNT), ferry_int32, NULL, 0, &shared));
    CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &stream));
    test_delay(stream);
    CK_OK(ferry_host_to_host(ferry_array_data(shared), ferry_array_data(numbers),
                             ferry_array_nbytes(shared), stream));
    CK_OK(FERRY_HSA_CALL(add_one, FERRY_GRID(COUNT, 32), shared, shared));
    expect_range(ferry_array_data(shared), 21, COUNT);
}

/* The first item on a stream may be a kernel. */
TEST_LOOP(kernels_queue_in_a_stream_that_is_waited_for_by_hand_or_by_scope, 2)
{
    FERRY_AUTO ferry_kernel *add_one = load("add_one");
    FERRY_AUTO ferry_stream *stream = new_stream(NULL);
    FERRY_AUTO ferry_array *numbers = host_range(0, COUNT);
    FERRY_AUTO ferry_array *device = on_device(numbers);
    FERRY_AUTO ferry_array *result = NULL;
    CK_OK(ferry_hsa_coarsegrain_array(FERRY_SHAPE(COUNT), ferry_int32, NULL, 0, &result));
    for (int round = 0; round < 10; round++)
        CK_OK(FERRY_HSA_CALL(add_one, FERRY_GRID(COUNT, 64, .stream = stream), device, device));

    ferry_status status = FERRY_OK;
    test_delay(stream);
    if (_i) {
        FERRY_AUTO_SYNCHRONIZE(stream, &status);
        CK_OK(ferry_hsa_copy_to_host(device, result, stream));
    } else {
        CK_OK(ferry_hsa_copy_to_host(device, result, stream));
        status = ferry_stream_synchronize(stream);
    }
    CK_OK(status);
    expect_range(ferry_array_data(result), 10, COUNT);
}

#define EXPECT_SCALAR_ARRIVES(type, number)                                      \
    do {                                                                         \
        type found[2] = {0};                                                     \
        const type value = (number);                                             \
        FERRY_AUTO ferry_array *result = NULL;                                   \
        CK_OK(ferry_array_wrap(FERRY_C_ARRAY(found), NULL, 0, &result));         \
        CK_OK(FERRY_HSA_CALL(set_to, FERRY_GRID(2, 1), result, value));          \
        ck_assert_msg(found[0] == value && found[1] == value, #type " differs"); \
    } while (0)

TEST(a_scalar_of_each_type_arrives_whole)
{
    FERRY_AUTO ferry_kernel *set_to = load("set_to");
    EXPECT_SCALAR_ARRIVES(int16_t, INT16_MIN);
    EXPECT_SCALAR_ARRIVES(int32_t, INT32_MAX);
    EXPECT_SCALAR_ARRIVES(float, 0.1F);
    EXPECT_SCALAR_ARRIVES(double, 0.1);
    EXPECT_SCALAR_ARRIVES(float complex, 0.1F - 3 * I);
    EXPECT_SCALAR_ARRIVES(double complex, 1e300 + 0.1 * I);
}

TEST(work_items_count_along_two_and_three_axes)
{
    FERRY_AUTO ferry_kernel *number_plane = load("number_plane");
    FERRY_AUTO ferry_kernel *number_box = load("number_box");
    FERRY_AUTO ferry_array *plane = NULL;
    FERRY_AUTO ferry_array *box = NULL;
    CK_OK(ferry_zeros(FERRY_SHAPE(6, 10), ferry_int32, &plane));
    CK_OK(ferry_zeros(FERRY_SHAPE(4, 9, 5), ferry_int32, &box));
    CK_OK(FERRY_HSA_CALL(number_plane, FERRY_GRID(FERRY_DIM(6, 10), FERRY_DIM(3, 2)), plane));
    CK_OK(FERRY_HSA_CALL(number_box, FERRY_GRID(FERRY_DIM(4, 9, 5), FERRY_DIM(2, 3)), box));
    expect_range(ferry_array_data(plane), 0, 6 * 10);
    expect_range(ferry_array_data(box), 0, 4 * 9 * 5);
}

TEST_LOOP(a_forall_runs_exactly_its_work_items, 6)
{
    static const struct {
        int items, largest, group;
    } cases[] = {{0, 0, 0}, {10, 0, 10}, {640, 0, 64}, {100, 0, 50}, {67, 0, 1}, {512, 256, 256}};
    FERRY_AUTO ferry_kernel *count_items = load("count_items");
    FERRY_AUTO ferry_array *totals = NULL;
    int32_t found[2] = {0};
    CK_OK(ferry_array_wrap(FERRY_C_ARRAY(found), NULL, 0, &totals));
    CK_OK(FERRY_HSA_CALL(count_items, FERRY_FORALL(cases[_i].items, .block.x = cases[_i].largest),
                         totals));
    ck_assert_int_eq(found[0], cases[_i].items);
    ck_assert_int_eq(found[1], cases[_i].group);
}

TEST(limits_are_checked_along_each_axis)
{
    FERRY_AUTO ferry_kernel *nothing = load("nothing");
    CK_FAILS(FERRY_HSA_CALL_GROUPS(nothing, FERRY_GRID(1, 1 << 30)), FERRY_HSA_DRIVER_ERROR,
             "limit of 1024");
    CK_FAILS(FERRY_HSA_CALL_GROUPS(nothing, FERRY_GRID(1, FERRY_DIM(1, 1, 65))),
             FERRY_HSA_DRIVER_ERROR, "65 work-items along a group's z");
    CK_FAILS(FERRY_HSA_CALL_GROUPS(nothing, FERRY_GRID(1, FERRY_DIM(64, 32))),
             FERRY_HSA_DRIVER_ERROR, "2048 work-items in a group");
    CK_FAILS(FERRY_HSA_CALL(nothing, FERRY_GRID(FERRY_DIM(1, 1 << 16), 1)), FERRY_HSA_DRIVER_ERROR,
             "groups along y");
    CK_FAILS(FERRY_HSA_CALL(nothing, FERRY_GRID(100, 64)), FERRY_HSA_KERNEL_LAUNCH_ERROR,
             "no whole number of groups of 64");
    CK_FAILS(FERRY_HSA_CALL(nothing, FERRY_GRID(64, 0)), FERRY_VALUE_ERROR, "");
    CK_FAILS(FERRY_HSA_CALL(nothing, FERRY_FORALL(-1)), FERRY_VALUE_ERROR, "-1");
}

TEST(a_group_beyond_the_kernels_own_limit_is_a_launch_error)
{
    static const char ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                              ".visible .entry narrow() .maxntid 32, 1, 1 { ret; }\n";
    FERRY_AUTO ferry_kernel *narrow = NULL;
    CK_OK(ferry_kernel_load_image(ptx, sizeof ptx - 1, "narrow", "", &narrow));
    CK_OK(FERRY_HSA_CALL(narrow, FERRY_GRID(64, 32)));
    CK_FAILS(FERRY_HSA_CALL(narrow, FERRY_GRID(64, 64)), FERRY_HSA_KERNEL_LAUNCH_ERROR, "32");
}
