#include <stdatomic.h>
#include <sys/mman.h>

#include "compat/dlpack/abi.h"
#include "tests/support/harness.h"

/* A producer's tensor over six numbers, which counts the calls of its deleter. */
typedef struct producer {
    fy_dl_versioned managed;
    int32_t numbers[6];
    int64_t shape[2], strides[2];
    atomic_int deletions;
} producer;

static void count_deletion(fy_dl_versioned *managed)
{
    ((producer *)managed)->deletions++;
}

static void produce(producer *self)
{
    *self = (producer){.numbers = {0, 1, 2, 3, 4, 5}, .shape = {2, 3}, .strides = {3, 1}};
    self->managed = (fy_dl_versioned){.major = 1, .deleter = count_deletion};
    self->managed.tensor = (fy_dl_tensor){.data = self->numbers,
                                          .device_type = FY_DL_CPU,
                                          .ndim = 2,
                                          .code = FY_DL_INT,
                                          .bits = 32,
                                          .lanes = 1,
                                          .shape = self->shape,
                                          .strides = self->strides};
}

static void expect_numbers(const ferry_array *array, const int32_t expected[6])
{
    int32_t found[6];
    CK_OK(ferry_download(array, found, sizeof found, NULL));
    ck_assert_mem_eq(found, expected, sizeof found);
}

static int device_type(void)
{
    return test_on_gpu() ? FY_DL_CUDA : FY_DL_EXTENSION;
}

TEST(an_imported_tensor_is_deleted_once_after_its_last_view)
{
    producer source;
    produce(&source);
    ferry_array *array = NULL;
    ferry_array *row = NULL;
    CK_OK(ferry_from_dlpack(&source.managed, 0, NULL, &array));
    ck_assert_ptr_eq(ferry_array_data(array), source.numbers);
    CK_OK(ferry_array_index(array, "1", &row));
    ferry_release(array);
    ck_assert_int_eq(source.deletions, 0);
    ferry_release(row);
    ck_assert_int_eq(source.deletions, 1);
}

TEST(an_offset_and_negative_strides_are_followed)
{
    producer source;
    produce(&source);
    source.strides[0] = -1;
    source.strides[1] = -2;
    source.managed.tensor.byte_offset = 5 * sizeof(int32_t);
    FERRY_AUTO ferry_array *array = NULL;
    CK_OK(ferry_from_dlpack(&source.managed, 0, NULL, &array));
    ck_assert_uint_eq(ferry_memory_size(ferry_array_memory(array)), sizeof source.numbers);
    expect_numbers(array, (int32_t[]){5, 3, 1, 4, 2, 0});
}

TEST(a_legacy_tensor_may_lack_strides_and_a_deleter)
{
    producer source;
    produce(&source);
    fy_dl_legacy legacy = {.tensor = source.managed.tensor};
    legacy.tensor.strides = NULL;
    FERRY_AUTO ferry_array *array = NULL;
    CK_OK(ferry_from_dlpack_legacy(&legacy, FERRY_READ_ONLY, NULL, &array));
    ck_assert(ferry_array_flags(array) & FERRY_READ_ONLY);
    ck_assert_uint_eq(ferry_memory_size(ferry_array_memory(array)), sizeof source.numbers);
    expect_numbers(array, source.numbers);
}

TEST(read_only_survives_both_directions)
{
    producer source;
    produce(&source);
    source.managed.flags = FY_DL_READ_ONLY;
    FERRY_AUTO ferry_array *array = NULL;
    CK_OK(ferry_from_dlpack(&source.managed, 0, NULL, &array));
    CK_FAILS(ferry_array_fill(array, FERRY_VALUE(7), NULL), FERRY_VALUE_ERROR, "read-only");

    fy_dl_legacy *legacy = NULL;
    fy_dl_versioned *tensor = NULL;
    CK_FAILS(ferry_to_dlpack_legacy(array, 0, NULL, &legacy), FERRY_VALUE_ERROR, "read-only");
    CK_OK(ferry_to_dlpack(array, 0, NULL, &tensor));
    ck_assert_uint_eq(tensor->flags, FY_DL_READ_ONLY);
    tensor->deleter(tensor);
}

static void refuses(producer *source, ferry_status status, const char *text)
{
    ferry_array *array = NULL;
    CK_FAILS(ferry_from_dlpack(&source->managed, 0, NULL, &array), status, text);
    ck_assert_ptr_null(array);
    ck_assert_int_eq(source->deletions, 0);
    produce(source);
}

TEST(a_refused_tensor_is_still_its_producers)
{
    producer source;
    produce(&source);
    fy_dl_tensor *tensor = &source.managed.tensor;
    source.managed.major = 2;
    refuses(&source, FERRY_VALUE_ERROR, "DLPack 2.0");
    tensor->device_type = 10;
    refuses(&source, FERRY_VALUE_ERROR, "device type 10");
    tensor->lanes = 4;
    refuses(&source, FERRY_TYPE_ERROR, "4 lanes");
    tensor->bits = 24;
    refuses(&source, FERRY_TYPE_ERROR, "24 bits");
    tensor->ndim = 33;
    refuses(&source, FERRY_VALUE_ERROR, "33 axes");
    tensor->shape = NULL;
    refuses(&source, FERRY_TYPE_ERROR, "shape is NULL");
    tensor->data = NULL;
    refuses(&source, FERRY_VALUE_ERROR, "pointer is NULL");
    tensor->byte_offset = UINT64_MAX;
    refuses(&source, FERRY_VALUE_ERROR, "byte offset");
    source.shape[1] = -3;
    refuses(&source, FERRY_VALUE_ERROR, "negative length -3");
    source.strides[0] = INT64_MAX / 2;
    refuses(&source, FERRY_VALUE_ERROR, "overflows");
    source.strides[0] = INT64_MIN / 8;
    refuses(&source, FERRY_VALUE_ERROR, "address space");

    /* This one is refused only after its memory has been borrowed. */
    source.shape[0] = source.shape[1] = INT64_MAX;
    source.strides[0] = source.strides[1] = 0;
    refuses(&source, FERRY_VALUE_ERROR, "");
}

TEST(a_flipped_and_transposed_device_array_exports_signed_strides)
{
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_AUTO ferry_array *flipped = NULL;
    FERRY_AUTO ferry_array *view = NULL;
    CK_OK(ferry_device_array(FERRY_SHAPE(3, 4), ferry_uint32, NULL, 0, NULL, &array));
    CK_OK(ferry_array_index(array, ":, ::-1", &flipped));
    CK_OK(ferry_array_transpose(flipped, 0, NULL, &view));

    fy_dl_versioned *managed = NULL;
    CK_OK(ferry_to_dlpack(view, 0, NULL, &managed));
    const fy_dl_tensor *tensor = &managed->tensor;
    ck_assert_uint_eq(managed->major, 1);
    ck_assert_int_eq(tensor->device_type, device_type());
    ck_assert_mem_eq(tensor->shape, ((int64_t[]){4, 3}), 2 * sizeof(int64_t));
    ck_assert_mem_eq(tensor->strides, ((int64_t[]){-1, 4}), 2 * sizeof(int64_t));
    ck_assert_ptr_eq((char *)tensor->data + tensor->byte_offset,
                     (char *)ferry_device_pointer(ferry_array_memory(array)) + 12);
    managed->deleter(managed);
}

TEST(an_export_keeps_its_array_and_comes_back_as_the_same_memory)
{
    int32_t numbers[] = {1, 2, 3, 4, 5, 6};
    ferry_array *array = NULL;
    fy_dl_legacy *tensor = NULL;
    CK_OK(ferry_upload(FERRY_C_ARRAY(numbers), NULL, &array));
    CK_OK(ferry_to_dlpack_legacy(array, 0, NULL, &tensor));
    ferry_release(array);
    CK_OK(ferry_trim(NULL));

    FERRY_AUTO ferry_array *again = NULL;
    CK_OK(ferry_from_dlpack_legacy(tensor, 0, NULL, &again));
    ck_assert_ptr_eq(ferry_device_pointer(ferry_array_memory(again)), tensor->tensor.data);
    expect_numbers(again, numbers);
}

TEST_LOOP(each_number_keeps_its_dtype, 15)
{
    const struct {
        const ferry_dtype *dtype;
        int code, bits;
    } all[] = {{ferry_bool, 6, 8},      {ferry_int8, 0, 8},       {ferry_int16, 0, 16},
               {ferry_int32, 0, 32},    {ferry_int64, 0, 64},     {ferry_uint8, 1, 8},
               {ferry_uint16, 1, 16},   {ferry_uint32, 1, 32},    {ferry_uint64, 1, 64},
               {ferry_float16, 2, 16},  {ferry_float32, 2, 32},   {ferry_float64, 2, 64},
               {ferry_bfloat16, 4, 16}, {ferry_complex64, 5, 64}, {ferry_complex128, 5, 128}};
    FERRY_AUTO ferry_array *scalar = NULL;
    FERRY_AUTO ferry_array *again = NULL;
    fy_dl_versioned *managed = NULL;
    CK_OK(ferry_zeros(0, NULL, all[_i].dtype, &scalar));
    CK_OK(ferry_to_dlpack(scalar, 0, NULL, &managed));
    ck_assert_int_eq(managed->tensor.code, all[_i].code);
    ck_assert_int_eq(managed->tensor.bits, all[_i].bits);
    CK_OK(ferry_from_dlpack(managed, 0, NULL, &again));
    ck_assert(ferry_dtype_equal(ferry_array_dtype(again), all[_i].dtype));
    ck_assert_int_eq(ferry_array_ndim(again), 0);
}

TEST(an_empty_device_array_has_no_address_and_stays_on_the_device)
{
    FERRY_AUTO ferry_array *empty = NULL;
    FERRY_AUTO ferry_array *again = NULL;
    fy_dl_versioned *managed = NULL;
    CK_OK(ferry_device_array(FERRY_SHAPE(3, 0), ferry_float32, NULL, 0, NULL, &empty));
    CK_OK(ferry_to_dlpack(empty, 0, NULL, &managed));
    ck_assert_ptr_null(managed->tensor.data);
    CK_OK(ferry_from_dlpack(managed, 0, NULL, &again));
    ck_assert(ferry_is_cuda_ndarray(again));
    ck_assert_int_eq(ferry_array_shape(again)[0], 3);
}

static int exported_type(const ferry_array *array, unsigned flags)
{
    fy_dl_versioned *managed = NULL;
    CK_OK(ferry_to_dlpack(array, flags, NULL, &managed));
    int type = managed->tensor.device_type;
    FERRY_AUTO ferry_array *again = NULL;
    CK_OK(ferry_from_dlpack(managed, 0, NULL, &again));
    expect_numbers(again, (int32_t[]){9, 9, 9, 9, 9, 9});
    return type;
}

TEST(memory_that_both_sides_reach_exports_as_either)
{
    FERRY_AUTO ferry_array *pinned = NULL;
    FERRY_AUTO ferry_array *mapped = NULL;
    FERRY_AUTO ferry_array *managed = NULL;
    CK_OK(ferry_pinned_array(FERRY_SHAPE(6), ferry_int32, NULL, 0, &pinned));
    CK_OK(ferry_mapped_array_like(pinned, 0, NULL, &mapped));
    CK_OK(ferry_managed_array_like(pinned, 0, NULL, &managed));
    CK_OK(ferry_array_fill(pinned, FERRY_VALUE(9), NULL));
    CK_OK(ferry_array_fill(mapped, FERRY_VALUE(9), NULL));
    CK_OK(ferry_array_fill(managed, FERRY_VALUE(9), NULL));

    ck_assert_int_eq(exported_type(pinned, 0), test_on_gpu() ? FY_DL_CUDA_HOST : FY_DL_CPU);
    ck_assert_int_eq(exported_type(managed, 0), test_on_gpu() ? FY_DL_CUDA_MANAGED : FY_DL_CPU);
    ck_assert_int_eq(exported_type(pinned, FERRY_AS_HOST), FY_DL_CPU);
    ck_assert_int_eq(exported_type(managed, FERRY_AS_HOST), FY_DL_CPU);
    ck_assert_int_eq(exported_type(mapped, FERRY_AS_DEVICE), device_type());
    ck_assert_int_eq(exported_type(managed, FERRY_AS_DEVICE), device_type());
}

TEST(what_dlpack_cannot_say_is_refused)
{
    FERRY_AUTO ferry_dtype *packed = NULL;
    FERRY_AUTO ferry_array *records = NULL;
    FERRY_AUTO ferry_array *field = NULL;
    FERRY_AUTO ferry_array *host = NULL;
    FERRY_AUTO ferry_array *device = NULL;
    CK_OK(ferry_dtype_parse("[('a', 'u1'), ('b', '<f4')]", &packed));
    CK_OK(ferry_zeros(FERRY_SHAPE(2), packed, &records));
    CK_OK(ferry_array_field(records, "b", &field));
    CK_OK(ferry_array_copy(field, 0, NULL, &host));
    CK_OK(ferry_to_device(host, NULL, &device));

    fy_dl_versioned *tensor = NULL;
    CK_FAILS(ferry_to_dlpack(records, 0, NULL, &tensor), FERRY_TYPE_ERROR, "no dtype");
    CK_FAILS(ferry_to_dlpack(field, 0, NULL, &tensor), FERRY_VALUE_ERROR, "steps 5 bytes");
    CK_FAILS(ferry_to_dlpack(host, FERRY_AS_DEVICE, NULL, &tensor), FERRY_VALUE_ERROR, "a host");
    CK_FAILS(ferry_to_dlpack(device, FERRY_AS_HOST, NULL, &tensor), FERRY_VALUE_ERROR, "a device");
    CK_FAILS(ferry_to_dlpack(host, 1, NULL, &tensor), FERRY_VALUE_ERROR, "unknown flags");
    CK_FAILS(ferry_to_dlpack(NULL, 0, NULL, &tensor), FERRY_TYPE_ERROR, "not an array");
    CK_FAILS(ferry_to_dlpack(host, 0, (ferry_stream *)host, &tensor), FERRY_TYPE_ERROR, "stream");
    ck_assert_ptr_null(tensor);
}

TEST_LOOP(the_consumer_is_ordered_after_the_producer, 2)
{
    FERRY_AUTO ferry_stream *writer = NULL;
    FERRY_AUTO ferry_stream *reader = NULL;
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_AUTO ferry_array *again = NULL;
    int32_t zeros[6] = {0};
    CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &writer));
    CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &reader));
    CK_OK(ferry_upload(FERRY_C_ARRAY(zeros), writer, &array));
    test_delay(writer);
    CK_OK(ferry_device_memset(ferry_array_memory(array), -1, sizeof zeros, writer));

    fy_dl_versioned *tensor = NULL;
    CK_OK(ferry_to_dlpack(array, 0, _i ? reader : NULL, &tensor));
    CK_OK(ferry_from_dlpack(tensor, 0, reader, &again));
    ck_assert_ptr_eq(ferry_array_stream(again), reader);
    expect_numbers(again, (int32_t[]){-1, -1, -1, -1, -1, -1});
}

TEST_ALONE(a_tensor_names_the_device_that_holds_it)
{
    test_use_cpu_devices(2);
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_AUTO ferry_array *again = NULL;
    fy_dl_versioned *managed = NULL;
    CK_OK(ferry_select_device(1));
    CK_OK(ferry_device_array(FERRY_SHAPE(4), ferry_int8, NULL, 0, NULL, &array));
    CK_OK(ferry_select_device(0));
    CK_OK(ferry_to_dlpack(array, 0, NULL, &managed));
    ck_assert_int_eq(managed->tensor.device_id, 1);

    managed->tensor.device_id = 0;
    CK_FAILS(ferry_from_dlpack(managed, 0, NULL, &again), FERRY_VALUE_ERROR, "is on device 1");
    managed->tensor.device_id = 1;
    CK_OK(ferry_from_dlpack(managed, 0, NULL, &again));
    ck_assert_ptr_eq(ferry_memory_context(ferry_array_memory(again)),
                     ferry_memory_context(ferry_array_memory(array)));
}

TEST_ALONE(the_cpu_back_end_refuses_memory_that_the_host_cannot_read)
{
    test_use_cpu_devices(1);
    producer source;
    produce(&source);
    void *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(page, MAP_FAILED);
    source.managed.tensor.data = page;
    source.managed.tensor.device_type = FY_DL_CUDA;
    refuses(&source, FERRY_VALUE_ERROR, "the CPU back end is in use");
    munmap(page, 4096);
}
