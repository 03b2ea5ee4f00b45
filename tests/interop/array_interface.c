#include "tests/support/harness.h"

static ferry_array *device_range(double stop)
{
    FERRY_AUTO ferry_array *host = NULL;
    ferry_array *device = NULL;
    CK_OK(ferry_arange(0, stop, 1, ferry_int64, &host));
    CK_OK(ferry_to_device(host, NULL, &device));
    return device;
}

static ferry_array *import(const ferry_cuda_array_interface *description)
{
    ferry_array *array = NULL;
    CK_OK(ferry_from_cuda_array_interface(description, 0, NULL, NULL, NULL, &array));
    return array;
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

TEST(a_dense_array_is_described_without_strides_or_a_stream)
{
    FERRY_AUTO ferry_array *array = device_range(5);
    ferry_cuda_array_interface description;
    CK_OK(ferry_to_cuda_array_interface(array, &description));
    ck_assert_int_eq(description.version, 3);
    ck_assert_int_eq(description.ndim, 1);
    ck_assert_int_eq(description.shape[0], 5);
    ck_assert_str_eq(description.typestr, "<i8");
    ck_assert_ptr_eq(description.data, ferry_device_pointer(ferry_array_memory(array)));
    ck_assert(!description.strides && !description.descr && !description.stream);
    ck_assert(!description.read_only && !description.mask);
}

TEST_LOOP(a_view_comes_back_with_its_values, 4)
{
    static const char *const keys[] = {"::2", "::-3", "7", "5:5"};
    FERRY_AUTO ferry_array *array = device_range(100);
    FERRY_AUTO ferry_array *view = NULL;
    ferry_cuda_array_interface description;
    CK_OK(ferry_array_index(array, keys[_i], &view));
    CK_OK(ferry_to_cuda_array_interface(view, &description));
    ck_assert_int_eq(description.data == NULL, ferry_array_size(view) == 0);

    FERRY_AUTO ferry_array *again = import(&description);
    bool equal = false;
    CK_OK(ferry_array_equal(again, view, &equal));
    ck_assert(equal && ferry_is_cuda_ndarray(again));
}

TEST(a_broadcast_array_keeps_its_zero_stride_and_stays_read_only)
{
    FERRY_AUTO ferry_array *row = device_range(3);
    FERRY_AUTO ferry_array *rows = NULL;
    ferry_cuda_array_interface description;
    CK_OK(ferry_array_broadcast_to(row, FERRY_SHAPE(4, 3), &rows));
    CK_OK(ferry_to_cuda_array_interface(rows, &description));
    ck_assert_mem_eq(description.strides, FERRY_STRIDES(0, 8), 2 * sizeof(int64_t));
    FERRY_AUTO ferry_array *again = import(&description);
    ck_assert(ferry_array_flags(again) & FERRY_READ_ONLY);
}

TEST(a_record_keeps_its_fields)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    FERRY_AUTO ferry_array *records = NULL;
    ferry_cuda_array_interface description;
    CK_OK(ferry_dtype_parse("[('a', '<i2'), ('v', '<f4', (2,))]", &dtype));
    CK_OK(ferry_device_array(FERRY_SHAPE(3), dtype, NULL, 0, NULL, &records));
    CK_OK(ferry_to_cuda_array_interface(records, &description));
    ck_assert_str_eq(description.typestr, "|V10");
    FERRY_AUTO ferry_array *again = import(&description);
    ck_assert(ferry_dtype_equal(ferry_array_dtype(again), dtype));

    description.typestr = "|V12";
    CK_FAILS(ferry_from_cuda_array_interface(&description, 0, NULL, NULL, NULL, &again),
             FERRY_VALUE_ERROR, "descr has 10 bytes");
}

TEST(the_default_stream_is_never_described_as_zero)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_array *array = NULL;
    ferry_cuda_array_interface description;
    CK_OK(ferry_default_stream(NULL, &stream));
    CK_OK(ferry_device_array(FERRY_SHAPE(1), ferry_int8, NULL, 0, stream, &array));
    CK_OK(ferry_to_cuda_array_interface(array, &description));
    ck_assert_uint_eq((uintptr_t)description.stream, 1);
}

TEST_LOOP(an_import_is_ordered_after_the_producers_stream, 2)
{
    FERRY_AUTO ferry_stream *writer = NULL;
    FERRY_AUTO ferry_stream *reader = NULL;
    FERRY_AUTO ferry_array *array = device_range(1);
    FERRY_AUTO ferry_array *again = NULL;
    ferry_cuda_array_interface description;
    CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &writer));
    CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &reader));
    CK_OK(ferry_to_cuda_array_interface(array, &description));
    description.stream = ferry_stream_handle(writer);
    test_delay(writer);
    CK_OK(ferry_device_memset(ferry_array_memory(array), -1, 8, writer));

    CK_OK(ferry_from_cuda_array_interface(&description, 0, NULL, NULL, _i ? reader : NULL, &again));
    ck_assert_ptr_eq(ferry_stream_handle(ferry_array_stream(again)),
                     ferry_stream_handle(_i ? reader : writer));
    int64_t found = 0;
    CK_OK(ferry_device_to_host(&found, ferry_array_memory(again), sizeof found, reader));
    ck_assert_int_eq(found, -1);
}

TEST(the_owner_is_given_back_once_and_only_after_success)
{
    FERRY_AUTO ferry_array *array = device_range(4);
    ferry_array *again = NULL;
    ferry_cuda_array_interface good;
    CK_OK(ferry_to_cuda_array_interface(array, &good));
    ferry_cuda_array_interface bad[] = {good, good, good};
    bad[0].version = 4;
    bad[1].mask = &good;
    bad[2].typestr = "<q9";

    int calls = 0;
    CK_FAILS(ferry_from_cuda_array_interface(&bad[0], 0, count_call, &calls, NULL, &again),
             FERRY_VALUE_ERROR, "version 4");
    CK_FAILS(ferry_from_cuda_array_interface(&bad[1], 0, count_call, &calls, NULL, &again),
             FERRY_NOT_IMPLEMENTED_ERROR, "mask");
    CK_FAILS(ferry_from_cuda_array_interface(&bad[2], 0, count_call, &calls, NULL, &again),
             FERRY_TYPE_ERROR, "<q9");
    CK_OK(ferry_from_cuda_array_interface(&good, 0, count_call, &calls, NULL, &again));
    ck_assert_int_eq(calls, 0);
    ferry_release(again);
    CK_OK(ferry_synchronize());
    ck_assert_int_eq(calls, 1);
}

TEST(a_host_array_has_no_interface)
{
    FERRY_AUTO ferry_array *host = NULL;
    ferry_cuda_array_interface description;
    CK_OK(ferry_zeros(FERRY_SHAPE(1), ferry_int8, &host));
    CK_FAILS(ferry_to_cuda_array_interface(host, &description), FERRY_TYPE_ERROR, "device array");
}

TEST(an_empty_array_is_described_with_no_address)
{
    FERRY_AUTO ferry_array *empty = NULL;
    FERRY_AUTO ferry_array *back = NULL;
    ferry_cuda_array_interface description;
    CK_OK(ferry_device_array(FERRY_SHAPE(0), ferry_float32, NULL, 0, NULL, &empty));
    CK_OK(ferry_to_cuda_array_interface(empty, &description));
    ck_assert_ptr_null(description.data);
    CK_OK(ferry_from_cuda_array_interface(&description, 0, NULL, NULL, NULL, &back));
    ck_assert(ferry_is_cuda_ndarray(back));
    ck_assert_int_eq(ferry_array_shape(back)[0], 0);
}
