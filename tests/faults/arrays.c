/* Scenarios of the array layer, and of the protocols that exchange arrays. */
#include <stdio.h>

#include "compat/dlpack/abi.h"
#include "tests/faults/sweep.h"

/* What a scenario has made, which goes when its scope ends. */
typedef struct shelf {
    ferry_array *arrays[20];
    size_t count;
} shelf;

static void clear_shelf(shelf *self)
{
    for (size_t i = 0; i < self->count; i++)
        ferry_release(self->arrays[i]);
}

#define SHELF __attribute__((cleanup(clear_shelf))) shelf made = {0}
#define LAST (made.arrays[made.count - 1])

/* A step whose result, left out of its arguments, goes on the shelf. */
#define MAKE(function, ...)                                    \
    do {                                                       \
        STEP(function(__VA_ARGS__, &made.arrays[made.count])); \
        made.count++;                                          \
    } while (0)

static int32_t numbers[2][3] = {{0, 1, 2}, {3, 4, 5}};

SCENARIO(making_arrays)
{
    SHELF;
    MAKE(ferry_device_array, FERRY_SHAPE(2, 3), ferry_int32, NULL, 0, NULL);
    MAKE(ferry_from_array_like, LAST, NULL, NULL);
    MAKE(ferry_array_from_memory, ferry_array_memory(LAST), 0, ferry_int8, FERRY_SHAPE(4), NULL, 0,
         NULL);
    MAKE(ferry_host_array, FERRY_SHAPE(2), ferry_int32, NULL, 0);
    MAKE(ferry_pinned_array, FERRY_SHAPE(2), ferry_int32, NULL, 0);
    MAKE(ferry_mapped_array, FERRY_SHAPE(2), ferry_int32, NULL, 0, NULL);
    MAKE(ferry_managed_array, FERRY_SHAPE(2), ferry_int32, NULL, 0, NULL);
    MAKE(ferry_device_array_like, LAST, NULL);
    MAKE(ferry_host_array_like, LAST);
    MAKE(ferry_pinned_array_like, LAST);
    MAKE(ferry_mapped_array_like, LAST, 0, NULL);
    MAKE(ferry_managed_array_like, LAST, 0, NULL);
    MAKE(ferry_array_wrap, numbers, ferry_int32, FERRY_SHAPE(2, 3), NULL, 0);
    const ferry_array *wrapped = LAST;
    MAKE(ferry_pinned, wrapped);
    STEP(ferry_array_unpin(LAST));
    MAKE(ferry_mapped, wrapped, NULL);
    EXPECT(ferry_is_cuda_ndarray(LAST));
    STEP(ferry_array_unpin(LAST));
    return FERRY_OK;
}

SCENARIO(views)
{
    SHELF;
    int32_t value = 0;
    MAKE(ferry_upload, numbers, ferry_int32, FERRY_SHAPE(2, 3), NULL);
    STEP(ferry_require_cuda_ndarray(LAST));
    STEP(ferry_sentry_contiguous(LAST));
    STEP(ferry_check_array_compatibility(LAST, LAST));
    MAKE(ferry_array_ravel, LAST, 0);
    MAKE(ferry_array_split, LAST, 4, 0);
    MAKE(ferry_array_reshape, LAST, FERRY_SHAPE(2, 1, 2), 0);
    MAKE(ferry_array_squeeze, LAST, 0, NULL);
    MAKE(ferry_array_view, LAST, ferry_uint32);
    MAKE(ferry_array_transpose, LAST, 0, NULL);
    MAKE(ferry_array_index, LAST, "::-1, 1");
    MAKE(ferry_array_broadcast_to, LAST, FERRY_SHAPE(5, 2));
    MAKE(ferry_array_core, LAST);
    MAKE(ferry_array_bind, LAST, NULL);
    MAKE(ferry_array_read_only, LAST);
    MAKE(ferry_array_getitem, LAST, FERRY_KEY(FERRY_INDEX(0)));
    STEP(ferry_array_get(LAST, 0, NULL, NULL, FERRY_INTO(value)));
    EXPECT(value == 3);
    return FERRY_OK;
}

SCENARIO(strided_copies)
{
    SHELF;
    FERRY_AUTO ferry_stream *stream = NULL;
    int32_t got[6] = {0};
    bool allocated = false;
    STEP(ferry_stream_create(NULL, 0, &stream));
    MAKE(ferry_array_wrap, numbers, ferry_int32, FERRY_SHAPE(2, 2), FERRY_STRIDES(12, 8), 0);
    STEP(ferry_auto_device(LAST, stream, 0, &made.arrays[made.count], &allocated));
    made.count++;
    MAKE(ferry_to_device, made.arrays[0], stream);
    ferry_array *device = LAST;
    MAKE(ferry_array_transpose, device, 0, NULL);
    STEP(ferry_copy_to_device(LAST, made.arrays[1], NULL));
    MAKE(ferry_array_wrap, got, ferry_int32, FERRY_SHAPE(2, 2), FERRY_STRIDES(12, 8), 0);
    STEP(ferry_copy_to_host(device, LAST, NULL));
    EXPECT(got[2] == 3 && got[3] == 2 && got[5] == 5);
    MAKE(ferry_array_copy, device, FERRY_ORDER_F, NULL);
    MAKE(ferry_to_host, LAST, NULL);
    return FERRY_OK;
}

/* Shifts a row onto itself, which takes a temporary. Each attempt starts afresh. */
static ferry_status shift(ferry_array *row, ferry_array *tail, const ferry_array *head)
{
    FERRY_TRY(ferry_host_to_device(ferry_array_memory(row), numbers, sizeof *numbers, NULL));
    return ferry_array_assign(tail, head, NULL);
}

SCENARIO(assignment)
{
    SHELF;
    double got[3] = {0};
    MAKE(ferry_device_array, FERRY_SHAPE(3), ferry_int32, NULL, 0, NULL);
    ferry_array *row = LAST;
    MAKE(ferry_array_index, row, "1:");
    MAKE(ferry_array_index, row, ":2");
    STEP(shift(row, made.arrays[1], made.arrays[2]));
    STEP(ferry_array_fill(LAST, FERRY_VALUE(7), NULL));
    STEP(ferry_array_setitem(row, FERRY_KEY(FERRY_RANGE(0, 1)), FERRY_VALUE(8.5), NULL));
    MAKE(ferry_array_astype, row, ferry_float64, 0, NULL);
    STEP(ferry_array_set(LAST, FERRY_AT(1), FERRY_VALUE(9), NULL));
    STEP(ferry_download(LAST, got, sizeof got, NULL));
    EXPECT(got[0] == 8 && got[1] == 9 && got[2] == 1);
    return FERRY_OK;
}

static const char *npy_path;
static FILE *nowhere;

static void open_files(void)
{
    npy_path = test_temp_path("records.npy");
    nowhere = fopen("/dev/null", "w");
}

SCENARIO(records_and_files, .prepare = open_files)
{
    typedef struct point {
        int16_t x;
        float y;
    } point;
    SHELF;
    FERRY_AUTO ferry_dtype *parsed = NULL;
    FERRY_AUTO ferry_dtype *declared = NULL;
    FERRY_AUTO ferry_dtype *packed = NULL;
    float y = 0;
    STEP(ferry_dtype_parse("[('a', '<i4', (2,)), ('b', [('c', 'S3')])]", &parsed));
    STEP(ferry_dtype_struct(sizeof(point),
                            FERRY_FIELDS(FERRY_FIELD(point, x), FERRY_FIELD(point, y)), &declared));
    STEP(ferry_dtype_record(FERRY_FIELDS({.name = "inner", .dtype = parsed}), 0, &packed));
    STEP(ferry_value_convert(FERRY_VALUE(2), ferry_float32, &y));
    MAKE(ferry_upload, &(point){0}, declared, 0, NULL, NULL);
    STEP(ferry_record_set(LAST, "y", FERRY_VALUE(1.5), NULL));
    STEP(ferry_npy_save(npy_path, LAST));
    MAKE(ferry_npy_load, npy_path);
    STEP(ferry_record_get(LAST, "y", NULL, FERRY_INTO(y)));
    MAKE(ferry_array_field, LAST, "x");
    EXPECT(y == 1.5F);
    return FERRY_OK;
}

SCENARIO(numpy_s_helpers, .prepare = open_files)
{
    SHELF;
    bool close = false;
    bool equal = true;
    char text[64];
    size_t length = 0;
    MAKE(ferry_zeros, FERRY_SHAPE(3), ferry_int32);
    MAKE(ferry_arange, 0, 3, 1, ferry_int32);
    MAKE(ferry_to_device, LAST, NULL);
    STEP(ferry_allclose(LAST, made.arrays[1], 0, 0, &close));
    STEP(ferry_array_equal(LAST, made.arrays[0], &equal));
    STEP(ferry_array_format(LAST, text, sizeof text, &length));
    STEP(ferry_array_print(LAST, nowhere));
    EXPECT(close && !equal && strchr(text, '2'));
    return FERRY_OK;
}

/* A tensor that ferry does not take is still the caller's. */
static ferry_status through_dlpack(const ferry_array *array, ferry_stream *stream,
                                   ferry_array **out)
{
    struct DLManagedTensorVersioned *tensor = NULL;
    FERRY_TRY(ferry_to_dlpack(array, 0, stream, &tensor));
    ferry_status status = ferry_from_dlpack(tensor, 0, stream, out);
    if (status != FERRY_OK)
        tensor->deleter(tensor);
    return status;
}

static ferry_status through_legacy_dlpack(const ferry_array *array, ferry_array **out)
{
    struct DLManagedTensor *tensor = NULL;
    FERRY_TRY(ferry_to_dlpack_legacy(array, 0, NULL, &tensor));
    ferry_status status = ferry_from_dlpack_legacy(tensor, 0, NULL, out);
    if (status != FERRY_OK)
        tensor->deleter(tensor);
    return status;
}

SCENARIO(exchanging_arrays)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    SHELF;
    ferry_cuda_array_interface description;
    int32_t got[6] = {0};
    STEP(ferry_stream_create(NULL, 0, &stream));
    MAKE(ferry_upload, numbers, ferry_int32, FERRY_SHAPE(6), NULL);
    MAKE(through_legacy_dlpack, LAST);
    MAKE(through_dlpack, LAST, stream);
    STEP(ferry_to_cuda_array_interface(LAST, &description));
    MAKE(ferry_from_cuda_array_interface, &description, 0, NULL, NULL, NULL);
    STEP(ferry_download(LAST, got, sizeof got, NULL));
    EXPECT(got[5] == 5);
    return FERRY_OK;
}

static ferry_status upload_registered(const ferry_array *host, ferry_stream *stream,
                                      ferry_array **out)
{
    FERRY_AUTO ferry_array *device = NULL;
    FERRY_TRY(ferry_hsa_register(host));
    ferry_status status = ferry_hsa_to_device(host, stream, NULL, 0, &device);
    FERRY_TRY(ferry_hsa_deregister(host));
    FERRY_TRY(status);
    *out = ferry_retain(device);
    return FERRY_OK;
}

SCENARIO(hsa_arrays)
{
    SHELF;
    FERRY_AUTO ferry_stream *stream = NULL;
    STEP(ferry_hsa_stream(NULL, &stream));
    MAKE(ferry_array_wrap, numbers, ferry_int32, FERRY_SHAPE(6), NULL, 0);
    const ferry_array *host = LAST;
    MAKE(upload_registered, host, stream);
    MAKE(ferry_hsa_device_array, FERRY_SHAPE(6), ferry_int32, NULL, 0);
    MAKE(ferry_hsa_device_array_like, LAST);
    ferry_array *device = LAST;
    STEP(ferry_hsa_copy_to_device(device, host, NULL, NULL));
    MAKE(ferry_hsa_to_host, device, NULL);
    MAKE(ferry_hsa_finegrain_array, FERRY_SHAPE(6), ferry_int32, NULL, 0);
    MAKE(ferry_hsa_coarsegrain_array, FERRY_SHAPE(6), ferry_int32, NULL, 0);
    STEP(ferry_hsa_copy_to_host(device, LAST, NULL));
    EXPECT(memcmp(ferry_array_data(LAST), numbers, sizeof numbers) == 0);
    return FERRY_OK;
}
