#include <pthread.h>
#include <stdlib.h>

#include "tests/array/support.h"

static ferry_array *zeros_in(int kind, const ferry_dtype *dtype, int ndim, const int64_t *shape)
{
    return placed(ARRAY(ferry_zeros, ndim, shape, dtype), kind);
}

#define DEVICE_ZEROS(...) zeros_in(FERRY_MEMORY_DEVICE, ferry_int64, FERRY_SHAPE(__VA_ARGS__))
#define COUNTING(...) counting(ferry_int64, FERRY_SHAPE(__VA_ARGS__))

KEEPING_TEST_LOOP(a_strided_download_leaves_the_gaps_alone, FERRY_MEMORY_DEVICE)
{
    ferry_array *host = placed(COUNTING(3, 4), _i), *device = placed(host, FERRY_MEMORY_DEVICE);
    CK_OK(ferry_copy_to_host(sliced(device, "1:, 2:"), sliced(host, ":2, :2"), NULL));
    CK_TEXT(host, "[[6, 7, 2, 3], [10, 11, 6, 7], [8, 9, 10, 11]]");

    ferry_array *row = zeros_in(_i, ferry_int64, FERRY_SHAPE(4));
    CK_OK(ferry_copy_to_host(sliced(device, "1, ::2"), sliced(row, "::2"), NULL));
    CK_TEXT(row, "[4, 0, 6, 0]");
}

KEEPING_TEST(a_borrowed_strided_array_downloads_dense)
{
    ferry_array *device = uploaded(COUNTING(100));
    ferry_memory *foreign =
        MEMORY(ferry_memory_from_pointer, NULL, ferry_device_pointer(ferry_array_memory(device)),
               792, NULL, NULL);
    ferry_array *even = ARRAY(ferry_array_from_memory, foreign, 0, ferry_int64, FERRY_SHAPE(50),
                              FERRY_STRIDES(16), 0, NULL);
    ferry_array *host = ARRAY(ferry_to_host, even, NULL);
    CK_LAYOUT(host, "(50,) (8,)");
    for (int64_t i = 0; i < 50; i++)
        ck_assert_int_eq(((int64_t *)ferry_array_data(host))[i], 2 * i);
}

KEEPING_TEST(a_column_takes_only_its_own_bytes)
{
    ferry_array *column = ARRAY(ferry_to_host, sliced(uploaded(COUNTING(3, 100)), ":, 5"), NULL);
    CK_TEXT(column, "[5, 105, 205]");
    ck_assert_uint_eq(ferry_memory_size(ferry_array_memory(column)), 24);
}

KEEPING_TEST_LOOP(values_keep_their_indices_between_c_and_f_order, MEMORY_KINDS)
{
    ferry_array *f =
        ARRAY(ferry_device_array, FERRY_SHAPE(2, 3), ferry_int64, NULL, FERRY_ORDER_F, NULL);
    CK_OK(ferry_copy_to_device(f, placed(COUNTING(2, 3), _i), NULL));
    CK_TEXT(f, "[[0, 1, 2], [3, 4, 5]]");
    CK_LAYOUT(ARRAY(ferry_to_host, f, NULL), "(2, 3) (8, 16)");
    int64_t plain[2][3];
    CK_OK(ferry_download(f, plain, sizeof plain, NULL));
    ck_assert_int_eq(plain[0][2], 2);
}

KEEPING_TEST(any_host_view_can_be_uploaded)
{
    ferry_array *view = ARRAY(ferry_array_transpose, sliced(COUNTING(2, 2, 4), "::-1, :, ::2"),
                              FERRY_AXES(1, 2, 0));
    ferry_array *device = uploaded(ARRAY(ferry_array_read_only, view));
    CK_LAYOUT(device, "(2, 2, 2) (16, 8, 32)");
    CK_TEXT(device, "[[[8, 0], [10, 2]], [[12, 4], [14, 6]]]");
    CK_OK(ferry_array_fill(device, FERRY_VALUE(0), NULL));
    ck_assert_ptr_eq(uploaded(device), device);
}

KEEPING_TEST(a_c_array_goes_up_in_one_call)
{
    const float values[] = {1.5F, 2, 3};
    ferry_array *device = ARRAY(ferry_upload, FERRY_C_ARRAY(values), NULL);
    CK_TEXT(device, "[1.5, 2.0, 3.0]");
    double wrong[3];
    CK_FAILS(ferry_download(device, wrong, sizeof wrong, NULL), FERRY_VALUE_ERROR,
             "12 bytes, not 24");
    char names[2][8] = {"one", "two"};
    CK_FAILS(ferry_upload(FERRY_C_ARRAY(names), NULL, &device), FERRY_TYPE_ERROR, "dtype");
}

KEEPING_TEST(a_broadcast_array_stores_only_its_core)
{
    ferry_array *host = ARRAY(ferry_array_broadcast_to, COUNTING(2, 1), FERRY_SHAPE(1000, 2, 3));
    ferry_array *device = uploaded(host);
    CK_LAYOUT(device, "(1000, 2, 3) (0, 8, 0)");
    ck_assert_uint_eq(ferry_memory_size(ferry_array_memory(device)), 16);
    CK_TEXT(sliced(ARRAY(ferry_to_host, device, NULL), "-1"), "[[0, 0, 0], [1, 1, 1]]");

    CK_OK(ferry_array_assign(device, sliced(COUNTING(2, 1), "::-1"), NULL));
    CK_FAILS(ferry_copy_to_device(device, COUNTING(1000, 2, 3), NULL), FERRY_VALUE_ERROR,
             "broadcast");
    CK_TEXT(sliced(device, "7"), "[[1, 1, 1], [0, 0, 0]]");
    CK_OK(ferry_array_fill(sliced(device, ":, 1"), FERRY_VALUE(5), NULL));
    CK_TEXT(sliced(device, "7"), "[[1, 1, 1], [5, 5, 5]]");
}

KEEPING_TEST(axes_of_length_1_and_the_strides_of_empty_arrays_do_not_matter)
{
    ferry_array *device = DEVICE_ZEROS(1, 3, 1);
    CK_OK(ferry_copy_to_device(device, sliced(COUNTING(3), ":, None"), NULL));
    CK_TEXT(device, "[[[0], [1], [2]]]");
    ferry_array *empty =
        ARRAY(ferry_device_array, FERRY_SHAPE(0), ferry_float32, FERRY_STRIDES(4), 0, NULL);
    CK_OK(ferry_copy_to_host(
        empty, ARRAY(ferry_host_array, FERRY_SHAPE(0), ferry_float32, FERRY_STRIDES(0), 0), NULL));
}

KEEPING_TEST(a_refused_copy_changes_nothing)
{
    ferry_array *device = uploaded(COUNTING(3)),
                *host = ARRAY(ferry_zeros, FERRY_SHAPE(3), ferry_int64);
    CK_FAILS(ferry_copy_to_device(device, ARRAY(ferry_zeros, FERRY_SHAPE(3), ferry_uint64), NULL),
             FERRY_TYPE_ERROR, "int64 in the destination, uint64 in the source");
    CK_FAILS(ferry_copy_to_device(device, COUNTING(1), NULL), FERRY_VALUE_ERROR,
             "(3,) in the destination, (1,)");
    CK_FAILS(ferry_copy_to_device(device, COUNTING(0), NULL), FERRY_VALUE_ERROR, "(0,)");
    CK_FAILS(ferry_copy_to_device(device, counting(ferry_int8, FERRY_SHAPE(0)), NULL),
             FERRY_TYPE_ERROR, "int8");
    CK_FAILS(ferry_copy_to_device(device, NULL, NULL), FERRY_TYPE_ERROR, "src");
    CK_FAILS(ferry_copy_to_device(device, host, (ferry_stream *)host), FERRY_TYPE_ERROR,
             "a stream");
    CK_FAILS(ferry_copy_to_host(device, ARRAY(ferry_array_read_only, host), NULL),
             FERRY_VALUE_ERROR, "read-only");
    CK_FAILS(ferry_copy_to_host(host, device, NULL), FERRY_TYPE_ERROR, "uploads");
    CK_FAILS(ferry_copy_to_device(host, device, NULL), FERRY_TYPE_ERROR, "downloads");
    CK_FAILS(ferry_array_assign(device, COUNTING(2), NULL), FERRY_VALUE_ERROR, "(2,) to (3,)");
    CK_FAILS(ferry_array_assign(device, COUNTING(2, 3), NULL), FERRY_VALUE_ERROR, "(2, 3) to (3,)");
    CK_FAILS(ferry_array_assign(device, ARRAY(ferry_zeros, FERRY_SHAPE(3), parsed("S8")), NULL),
             FERRY_TYPE_ERROR, "S8");
    CK_FAILS(ferry_array_fill(device, FERRY_VALUE("x"), NULL), FERRY_TYPE_ERROR, "a string");
    CK_TEXT(device, "[0, 1, 2]");
    CK_TEXT(host, "[0, 0, 0]");
}

KEEPING_TEST_LOOP(an_overlapping_source_is_read_first, MEMORY_KINDS)
{
    ferry_array *row = placed(COUNTING(5), _i), *square = placed(COUNTING(2, 2), _i);
    CK_OK(ferry_array_assign(sliced(row, "1:"), sliced(row, ":-1"), NULL));
    CK_TEXT(row, "[0, 0, 1, 2, 3]");
    CK_OK(ferry_array_assign(row, sliced(row, "::-1"), NULL));
    CK_TEXT(row, "[3, 2, 1, 0, 0]");
    CK_OK(ferry_array_assign(square, transposed(square), NULL));
    CK_TEXT(square, "[[0, 2], [1, 3]]");
}

KEEPING_TEST(assignment_broadcasts_into_any_selection)
{
    ferry_array *cube = DEVICE_ZEROS(2, 2, 3);
    CK_OK(ferry_array_setitem(cube, FERRY_KEY(FERRY_ELLIPSIS), FERRY_VALUE(COUNTING(3)), NULL));
    CK_TEXT(cube, "[[[0, 1, 2], [0, 1, 2]], [[0, 1, 2], [0, 1, 2]]]");
    CK_OK(ferry_array_setitem(cube, FERRY_KEY(FERRY_INDEX(1)),
                              FERRY_VALUE(uploaded(COUNTING(2, 1))), NULL));
    CK_TEXT(cube, "[[[0, 1, 2], [0, 1, 2]], [[0, 0, 0], [1, 1, 1]]]");
    CK_OK(ferry_array_setitem(cube, FERRY_KEY(FERRY_ALL, FERRY_ALL, FERRY_INDEX(1)), FERRY_VALUE(7),
                              NULL));
    CK_TEXT(cube, "[[[0, 7, 2], [0, 7, 2]], [[0, 7, 0], [1, 7, 1]]]");
    CK_OK(ferry_array_assign(sliced(cube, "0, 1, ::-2"), COUNTING(1, 1, 2), NULL));
    CK_OK(ferry_array_setitem(cube, FERRY_KEY(FERRY_RANGE(1, 1)), FERRY_VALUE(9), NULL));
    CK_TEXT(cube, "[[[0, 7, 2], [1, 7, 0]], [[0, 7, 0], [1, 7, 1]]]");
}

KEEPING_TEST_LOOP(assignment_casts_numbers, MEMORY_KINDS *MEMORY_KINDS)
{
    ferry_array *source =
        placed(ARRAY(ferry_arange, -1.5, 300, 100, ferry_float64), _i / MEMORY_KINDS);
    ferry_array *target = zeros_in(_i % MEMORY_KINDS, ferry_int16, FERRY_SHAPE(2, 4));
    CK_OK(ferry_array_assign(sliced(target, ":, ::-1"), source, NULL));
    CK_TEXT(target, "[[298, 198, 98, -1], [298, 198, 98, -1]]");
    CK_TEXT(ARRAY(ferry_array_astype, sliced(target, "0"), ferry_uint8, 0, NULL),
            "[42, 198, 98, 255]");
}

KEEPING_TEST_LOOP(a_copy_is_dense_and_stays_on_its_side, MEMORY_KINDS)
{
    ferry_array *view = sliced(transposed(placed(COUNTING(2, 6), _i)), "::-2");
    ferry_array *copy = ARRAY(ferry_array_copy, view, FERRY_ORDER_K, NULL);
    ck_assert_int_eq(ferry_is_cuda_ndarray(copy), ferry_is_cuda_ndarray(view));
    CK_LAYOUT(copy, "(3, 2) (8, 24)");
    CK_LAYOUT(ARRAY(ferry_array_copy, view, FERRY_ORDER_A, NULL), "(3, 2) (16, 8)");
    CK_OK(ferry_array_fill(view, FERRY_VALUE(0), NULL));
    CK_TEXT(copy, "[[5, 11], [3, 9], [1, 7]]");
}

static void *download(void *device)
{
    ferry_array *host = NULL;
    return ferry_to_host(device, NULL, &host) == FERRY_OK ? host : NULL;
}

KEEPING_TEST(a_download_can_be_the_first_call_of_a_thread)
{
    pthread_t thread;
    void *host;
    ck_assert_int_eq(pthread_create(&thread, NULL, download, uploaded(COUNTING(3))), 0);
    ck_assert_int_eq(pthread_join(thread, &host), 0);
    CK_TEXT(keep(host), "[0, 1, 2]");
}

static int device_of(const ferry_array *array)
{
    return ferry_device_id(ferry_context_device(ferry_memory_context(ferry_array_memory(array))));
}

TEST_ALONE(new_arrays_follow_their_stream_or_source_to_its_device)
{
    setenv("FERRY_BACKEND", "cpu", 1);
    setenv("FERRY_CPU_DEVICES", "2", 1);
    ferry_array *near = uploaded(COUNTING(2, 3));
    ferry_device *second;
    ferry_context *context;
    ferry_stream *stream;
    CK_OK(ferry_get_device(1, &second));
    CK_OK(ferry_device_get_primary_context(second, &context));
    CK_OK(ferry_stream_create(keep(context), 0, &stream));
    ferry_array *far = ARRAY(ferry_device_array_like, transposed(near), keep(stream));
    CK_OK(ferry_copy_to_device(far, transposed(sliced(near, "::-1")), NULL));
    CK_OK(ferry_stream_synchronize(stream));
    ferry_array *copy = ARRAY(ferry_array_copy, ARRAY(ferry_array_bind, far, NULL), 0, NULL);
    ck_assert_int_eq(device_of(near), 0);
    ck_assert_int_eq(device_of(copy), 1);
    CK_TEXT(copy, "[[3, 0], [4, 1], [5, 2]]");
    CK_FAILS(ferry_array_fill(near, FERRY_VALUE(0), stream), FERRY_VALUE_ERROR, "device");
    release_kept();
}
