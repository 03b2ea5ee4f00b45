#include "tests/hsa/common.h"

enum {
    COUNT = 120
};

static ferry_array *coarse_array(void)
{
    ferry_array *array = NULL;
    CK_OK(ferry_hsa_coarsegrain_array(FERRY_SHAPE(COUNT), ferry_int32, NULL, 0, &array));
    return array;
}

TEST(coarse_grained_arrays_go_to_the_device_and_back_in_a_stream)
{
    FERRY_AUTO ferry_stream *stream = new_stream(NULL);
    FERRY_AUTO ferry_array *source = coarse_array();
    FERRY_AUTO ferry_array *result = coarse_array();
    FERRY_AUTO ferry_array *device = NULL;
    for (int i = 0; i < COUNT; i++)
        ((int32_t *)ferry_array_data(source))[i] = 7 + i;
    ck_assert(!ferry_hsa_is_hsa_ndarray(source));

    test_delay(stream);
    CK_OK(ferry_hsa_to_device(source, stream, NULL, 0, &device));
    ck_assert_int_eq(ferry_memory_get_kind(ferry_array_memory(device)), FERRY_MEMORY_DEVICE);
    ck_assert_ptr_null(ferry_array_stream(device));
    CK_OK(ferry_hsa_copy_to_host(device, result, stream));
    CK_OK(ferry_stream_synchronize(stream));
    expect_range(ferry_array_data(result), 7, COUNT);
}

TEST(an_asynchronous_upload_is_seen_by_a_download_with_no_stream)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_array *numbers = host_range(3, COUNT);
    FERRY_AUTO ferry_array *source = coarse_array();
    FERRY_AUTO ferry_array *device = NULL;
    CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &stream));
    CK_OK(ferry_array_assign(source, numbers, NULL));
    CK_OK(ferry_hsa_to_device(source, NULL, NULL, FERRY_NO_UPLOAD, &device));
    test_delay(stream);
    CK_OK(ferry_hsa_copy_to_device(device, source, stream, gpu_context(0)));
    expect_device_range(device, 3);
}

TEST(a_bound_array_is_still_downloaded_before_the_call_returns)
{
    FERRY_AUTO ferry_stream *stream = new_stream(NULL);
    FERRY_AUTO ferry_array *numbers = host_range(11, COUNT);
    FERRY_AUTO ferry_array *result = coarse_array();
    FERRY_AUTO ferry_array *device = NULL;
    CK_OK(ferry_to_device(numbers, stream, &device));
    CK_OK(ferry_hsa_copy_to_host(device, result, NULL));
    expect_range(ferry_array_data(result), 11, COUNT);
}

TEST(a_device_array_is_not_uploaded_again_and_copies_to_another)
{
    FERRY_AUTO ferry_array *numbers = host_range(0, COUNT);
    FERRY_AUTO ferry_array *first = on_device(numbers);
    FERRY_AUTO ferry_array *same = on_device(first);
    FERRY_AUTO ferry_array *second = NULL;
    ck_assert_ptr_eq(same, first);
    CK_OK(ferry_hsa_device_array_like(first, &second));
    CK_OK(ferry_hsa_copy_to_device(second, first, NULL, NULL));
    expect_device_range(second, 0);
}

TEST(a_view_keeps_its_strides_and_its_gaps_are_left_alone)
{
    int32_t numbers[] = {0, 1, 2, 3, 4, 5};
    FERRY_AUTO ferry_array *view = NULL;
    CK_OK(ferry_array_wrap(&numbers[5], ferry_int32, FERRY_SHAPE(3), FERRY_STRIDES(-8), 0, &view));
    FERRY_AUTO ferry_array *device = on_device(view);
    ck_assert_int_eq(ferry_array_strides(device)[0], -8);
    memset(numbers, -1, sizeof numbers);
    CK_OK(ferry_hsa_copy_to_host(device, view, NULL));
    ck_assert_mem_eq(numbers, ((int32_t[]){-1, 1, -1, 3, -1, 5}), sizeof numbers);
}

TEST(a_download_refuses_each_difference_as_a_type_error)
{
    FERRY_AUTO ferry_array *device = NULL;
    FERRY_AUTO ferry_array *floats = NULL;
    FERRY_AUTO ferry_array *padded = NULL;
    FERRY_AUTO ferry_array *columns = NULL;
    CK_OK(ferry_hsa_device_array(FERRY_SHAPE(2, 3), ferry_int32, NULL, 0, &device));
    CK_OK(ferry_zeros(FERRY_SHAPE(2, 3), ferry_float32, &floats));
    CK_OK(ferry_zeros(FERRY_SHAPE(2, 3, 1), ferry_int32, &padded));
    CK_OK(ferry_host_array(FERRY_SHAPE(2, 3), ferry_int32, NULL, FERRY_ORDER_F, &columns));
    CK_FAILS(ferry_hsa_copy_to_host(device, floats, NULL), FERRY_TYPE_ERROR,
             "dtype: int32 on the device, float32 on the host");
    CK_FAILS(ferry_hsa_copy_to_host(device, padded, NULL), FERRY_TYPE_ERROR,
             "shape: (2, 3) on the device, (2, 3, 1) on the host");
    CK_FAILS(ferry_hsa_copy_to_host(device, columns, NULL), FERRY_TYPE_ERROR,
             "strides: (12, 4) on the device, (4, 8) on the host");
    CK_FAILS(ferry_hsa_copy_to_host(device, device, NULL), FERRY_TYPE_ERROR, "not a host array");
    CK_FAILS(ferry_hsa_copy_to_host(floats, floats, NULL), FERRY_TYPE_ERROR, "on a dGPU");
    CK_FAILS(ferry_hsa_copy_to_host(device, NULL, NULL), FERRY_TYPE_ERROR, "dst is not an array");
}

TEST(a_scalar_becomes_one_element_and_comes_back)
{
    int32_t number = 42;
    FERRY_AUTO ferry_array *scalar = NULL;
    CK_OK(ferry_array_wrap(&number, ferry_int32, 0, NULL, NULL, 0, &scalar));
    FERRY_AUTO ferry_array *device = on_device(scalar);
    ck_assert_int_eq(ferry_array_ndim(device), 1);
    number = 0;
    CK_OK(ferry_hsa_copy_to_host(device, scalar, NULL));
    ck_assert_int_eq(number, 42);

    FERRY_AUTO ferry_array *two = host_range(0, 2);
    FERRY_AUTO ferry_array *pair = on_device(two);
    CK_FAILS(ferry_hsa_copy_to_host(pair, scalar, NULL), FERRY_TYPE_ERROR,
             "(2,) on the device, ()");
}

TEST(an_empty_array_is_copied_whatever_its_strides)
{
    FERRY_AUTO ferry_array *empty = host_range(0, 0);
    FERRY_AUTO ferry_array *device = on_device(empty);
    FERRY_AUTO ferry_array *other = NULL;
    FERRY_AUTO ferry_array *fresh = NULL;
    CK_OK(ferry_host_array(FERRY_SHAPE(0), ferry_int32, FERRY_STRIDES(12), 0, &other));
    CK_OK(ferry_hsa_copy_to_host(device, other, NULL));
    CK_OK(ferry_hsa_to_host(device, NULL, &fresh));
    ck_assert_int_eq(ferry_array_shape(fresh)[0], 0);
}

TEST(an_upload_does_not_read_past_a_short_source)
{
    FERRY_AUTO ferry_array *numbers = host_range(0, COUNT);
    FERRY_AUTO ferry_array *few = host_range(50, 2);
    FERRY_AUTO ferry_array *device = on_device(numbers);
    CK_FAILS(ferry_hsa_copy_to_device(device, few, NULL, NULL), FERRY_VALUE_ERROR, "shape");
    expect_device_range(device, 0);
}

static bool is_pinned(const ferry_array *array)
{
    FERRY_AUTO_UNPIN ferry_array *pinned = NULL;
    return ferry_pinned(array, &pinned) != FERRY_OK;
}

TEST(registering_pins_until_the_last_deregistration)
{
    FERRY_AUTO ferry_array *numbers = host_range(0, COUNT);
    FERRY_AUTO ferry_array *coarse = coarse_array();
    CK_OK(ferry_hsa_register(numbers));
    CK_OK(ferry_hsa_register(coarse));
    CK_OK(ferry_hsa_register(numbers));
    FERRY_AUTO ferry_array *device = on_device(numbers);
    expect_device_range(device, 0);

    CK_OK(ferry_hsa_deregister(numbers));
    ck_assert(is_pinned(numbers));
    CK_OK(ferry_hsa_deregister(numbers));
    ck_assert(!is_pinned(numbers));
    CK_OK(ferry_hsa_deregister(coarse));
    CK_FAILS(ferry_hsa_deregister(numbers), FERRY_VALUE_ERROR, "not registered");
    CK_FAILS(ferry_hsa_register(device), FERRY_TYPE_ERROR, "not a host array");
}

TEST_ALONE(an_array_belongs_to_one_context)
{
    test_use_cpu_devices(2);
    FERRY_AUTO ferry_stream *elsewhere = new_stream(gpu_context(0));
    FERRY_AUTO ferry_array *numbers = host_range(0, COUNT);
    FERRY_AUTO ferry_array *device = NULL;
    ferry_array *other = NULL;
    CK_OK(ferry_hsa_to_device(numbers, NULL, gpu_context(1), 0, &device));

    const ferry_status mismatch = FERRY_HSA_CONTEXT_MISMATCH_ERROR;
    CK_FAILS(ferry_hsa_copy_to_device(device, numbers, NULL, gpu_context(0)), mismatch,
             "the array belongs to dGPU 1, but the context is of dGPU 0");
    CK_FAILS(ferry_hsa_copy_to_host(device, numbers, elsewhere), mismatch, "the stream");
    CK_FAILS(ferry_hsa_to_device(device, NULL, gpu_context(0), 0, &other), mismatch, "dGPU 1");
    CK_FAILS(ferry_hsa_to_device(numbers, elsewhere, gpu_context(1), 0, &other), mismatch,
             "stream");
    CK_FAILS(ferry_hsa_to_device(numbers, NULL, cpu_context(), 0, &other), mismatch, "the CPU");
    ck_assert_ptr_null(other);
    expect_device_range(device, 0);
}

TEST_ALONE(a_download_drains_a_released_non_blocking_stream_of_another_device)
{
    test_use_cpu_devices(3);
    FERRY_AUTO ferry_array *numbers = host_range(0, COUNT);
    FERRY_AUTO ferry_array *device = on_device(numbers);
    ferry_stream *stream = NULL;
    int32_t copied[COUNT] = {0};
    int32_t original[COUNT];
    memcpy(original, ferry_array_data(numbers), sizeof original);
    CK_OK(ferry_select_device(1));
    CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &stream));
    CK_OK(ferry_select_device(0));
    test_delay(stream);
    CK_OK(ferry_host_to_host(copied, original, sizeof copied, stream));
    ferry_release(stream);

    CK_OK(ferry_hsa_copy_to_host(device, numbers, NULL));
    expect_range(copied, 0, COUNT);
    ck_assert(
        !ferry_device_is_open(ferry_hsa_agent_device(ferry_hsa_context_agent(gpu_context(2)))));
}
