#include "driver/memory/memory.h"
#include "tests/array/support.h"

KEEPING_TEST(a_new_array_has_the_order_or_strides_asked_for)
{
    CK_LAYOUT(ARRAY(ferry_device_array, FERRY_SHAPE(2, 3, 4), ferry_float32, NULL, 0, NULL),
              "(2, 3, 4) (48, 16, 4)");
    CK_LAYOUT(ARRAY(ferry_pinned_array, FERRY_SHAPE(2, 3, 4), ferry_int16, NULL, FERRY_ORDER_F),
              "(2, 3, 4) (2, 4, 12)");
    ferry_array *odd =
        ARRAY(ferry_device_array, FERRY_SHAPE(2, 3), ferry_int32, FERRY_STRIDES(-41, 5), 0, NULL);
    ck_assert_uint_eq(ferry_array_offset(odd), 41);
    ck_assert_uint_eq(ferry_memory_size(ferry_array_memory(odd)), 55);
    ck_assert_uint_eq(ferry_array_nbytes(odd), 24);
    ck_assert_uint_eq(ferry_array_flags(odd), 0);
    CK_OK(ferry_copy_to_device(odd, counting(ferry_int32, FERRY_SHAPE(2, 3)), NULL));
    CK_TEXT(odd, "[[0, 1, 2], [3, 4, 5]]");
}

KEEPING_TEST_LOOP(each_kind_of_array_says_where_it_lives, MEMORY_KINDS)
{
    ferry_array *array = placed(counting(ferry_int64, FERRY_SHAPE(3)), _i);
    ck_assert_int_eq(ferry_memory_get_kind(ferry_array_memory(array)), _i);
    ck_assert_int_eq(ferry_is_cuda_ndarray(array), _i >= FERRY_MEMORY_MAPPED);
    ck_assert_uint_eq(ferry_array_flags(array),
                      FERRY_ALIGNED | FERRY_C_CONTIGUOUS | FERRY_F_CONTIGUOUS);
    int64_t *last = ferry_array_data(sliced(array, "2:"));
    ck_assert_int_eq(last == NULL, _i == FERRY_MEMORY_DEVICE);
    if (last) {
        ck_assert_int_eq(*last, 2);
        *last = 9;
        CK_TEXT(placed(array, FERRY_MEMORY_DEVICE), "[0, 1, 9]");
    }
}

KEEPING_TEST_LOOP(empty_and_0d_arrays_are_ordinary, MEMORY_KINDS)
{
    ferry_array *scalar = placed(sliced(counting(ferry_float64, FERRY_SHAPE(4)), "3"), _i);
    CK_LAYOUT(scalar, "() ()");
    ck_assert_int_eq(ferry_array_size(scalar), 1);
    CK_LAYOUT(ARRAY(ferry_device_array_like, scalar, NULL), "() ()");
    CK_TEXT(ARRAY(ferry_to_host, uploaded(scalar), NULL), "3.0");

    ferry_array *empty = placed(counting(ferry_float64, FERRY_SHAPE(3, 0, 2)), _i);
    CK_LAYOUT(ARRAY(ferry_to_host, uploaded(empty), NULL), "(3, 0, 2) (0, 0, 0)");
    ck_assert(ferry_array_is_c_contiguous(empty) && ferry_array_is_f_contiguous(empty));
    CK_OK(ferry_array_fill(sliced(empty, "2, :, 1"), FERRY_VALUE(1), NULL));
}

KEEPING_TEST_LOOP(a_like_array_is_dense_in_the_order_of_its_model, MEMORY_KINDS)
{
    ferry_array *grid = counting(ferry_float64, FERRY_SHAPE(10, 12));
    ferry_array *cube = counting(ferry_float64, FERRY_SHAPE(2, 3, 4));
    CK_LAYOUT(placed(grid, _i), "(10, 12) (96, 8)");
    CK_LAYOUT(placed(transposed(grid), _i), "(12, 10) (8, 96)");
    CK_LAYOUT(placed(sliced(grid, "::2, ::2"), _i), "(5, 6) (48, 8)");
    CK_LAYOUT(placed(sliced(grid, "::-1"), _i), "(10, 12) (96, 8)");
    CK_LAYOUT(placed(sliced(grid, "::2, 3"), _i), "(5,) (8,)");
    CK_LAYOUT(placed(sliced(transposed(grid), "::2, ::2"), _i), "(6, 5) (8, 48)");
    CK_LAYOUT(placed(transposed(cube), _i), "(4, 3, 2) (8, 32, 96)");
    CK_LAYOUT(placed(ARRAY(ferry_array_transpose, cube, FERRY_AXES(1, 2, 0)), _i),
              "(3, 4, 2) (32, 8, 96)");
}

KEEPING_TEST(from_array_like_keeps_the_gaps)
{
    ferry_array *model = sliced(counting(ferry_int32, FERRY_SHAPE(6)), "::-2");
    CK_LAYOUT(ARRAY(ferry_from_array_like, model, NULL, NULL), "(3,) (-8,)");
    ferry_memory *memory = ferry_array_memory(uploaded(counting(ferry_int32, FERRY_SHAPE(5))));
    CK_TEXT(ARRAY(ferry_from_array_like, model, NULL, memory), "[4, 2, 0]");
    ferry_array *out;
    CK_FAILS(ferry_from_array_like(model, NULL, MEMORY(ferry_memory_view, memory, 0, 19), &out),
             FERRY_VALUE_ERROR, "19 bytes");
}

KEEPING_TEST(impossible_arrays_are_refused)
{
    ferry_array *out = NULL;
    const int64_t many[FERRY_MAX_NDIM + 1] = {0}, huge = INT64_C(1) << 31;
    CK_FAILS(ferry_device_array(FERRY_SHAPE(2, -3), ferry_int8, NULL, 0, NULL, &out),
             FERRY_VALUE_ERROR, "(2, -3)");
    CK_FAILS(ferry_device_array(FERRY_SHAPE(huge, 0, huge), ferry_int16, NULL, 0, NULL, &out),
             FERRY_VALUE_ERROR, "overflows");
    CK_FAILS(
        ferry_host_array(FERRY_SHAPE(3), ferry_int8, FERRY_STRIDES(INT64_MAX / 2 + 1), 0, &out),
        FERRY_VALUE_ERROR, "overflow");
    CK_FAILS(ferry_host_array(FERRY_MAX_NDIM + 1, many, ferry_int8, NULL, 0, &out),
             FERRY_VALUE_ERROR, "32 axes");
    CK_FAILS(ferry_host_array(1, NULL, ferry_int8, NULL, 0, &out), FERRY_TYPE_ERROR, "shape");
    CK_FAILS(ferry_host_array(0, NULL, NULL, NULL, 0, &out), FERRY_TYPE_ERROR, "dtype");
    CK_FAILS(ferry_host_array(0, NULL, ferry_int8, NULL, FERRY_ORDER_A, &out), FERRY_VALUE_ERROR,
             "C or F");
    CK_FAILS(ferry_host_array(0, NULL, ferry_int8, NULL, FERRY_SHAREABLE, &out), FERRY_VALUE_ERROR,
             "flags");
    CK_FAILS(ferry_pinned_array(0, NULL, ferry_int8, NULL, FERRY_C_CONTIGUOUS, &out),
             FERRY_VALUE_ERROR, "flags");
    CK_FAILS(ferry_device_array(0, NULL, ferry_int8, NULL, 0, (ferry_stream *)ferry_int8, &out),
             FERRY_TYPE_ERROR, "a stream");
    CK_FAILS(ferry_device_array(FERRY_SHAPE(huge, huge), ferry_int8, NULL, 0, NULL, &out),
             FERRY_MEMORY_ERROR, "ferry_device_array");
    ck_assert_ptr_null(out);
}

KEEPING_TEST(an_array_over_memory_must_lie_inside_it)
{
    ferry_memory *memory = ferry_array_memory(uploaded(counting(ferry_int32, FERRY_SHAPE(6))));
    CK_TEXT(ARRAY(ferry_array_from_memory, memory, 20, ferry_int32, FERRY_SHAPE(2, 2),
                  FERRY_STRIDES(-4, -16), 0, NULL),
            "[[5, 1], [4, 0]]");
    ferry_array *out;
    CK_FAILS(ferry_array_from_memory(memory, 1, ferry_int32, FERRY_SHAPE(6), NULL, 0, NULL, &out),
             FERRY_VALUE_ERROR, "24 bytes");
    CK_FAILS(ferry_array_from_memory(memory, 3, ferry_int32, FERRY_SHAPE(2), FERRY_STRIDES(-4), 0,
                                     NULL, &out),
             FERRY_VALUE_ERROR, "(-4,)");
    CK_FAILS(ferry_array_from_memory(memory, SIZE_MAX, ferry_int32, 0, NULL, NULL, 0, NULL, &out),
             FERRY_VALUE_ERROR, "outside");
}

KEEPING_TEST(wrap_keeps_the_block_that_holds_its_pointer)
{
    ferry_memory *block;
    CK_OK(ferry_memhostalloc(NULL, 16, FERRY_HOST_MAPPED, &block));
    int32_t *data = ferry_host_pointer(block);
    ferry_array *tail = ARRAY(ferry_array_wrap, data + 2, ferry_int32, FERRY_SHAPE(2), NULL, 0),
                *out;
    ck_assert_ptr_eq(ferry_array_memory(tail), block);
    ck_assert_uint_eq(ferry_array_offset(tail), 8);
    CK_FAILS(ferry_array_wrap(data + 2, ferry_int32, FERRY_SHAPE(3), NULL, 0, &out),
             FERRY_VALUE_ERROR, "outside");
    ferry_release(block);

    data[2] = data[3] = 7;
    ferry_array *copy = uploaded(tail);
    CK_OK(ferry_array_fill(tail, FERRY_VALUE(1), NULL));
    CK_TEXT(copy, "[7, 7]");
    CK_FAILS(ferry_array_wrap(NULL, ferry_int32, 0, NULL, NULL, 0, &out), FERRY_TYPE_ERROR, "data");
    CK_TEXT(uploaded(ARRAY(ferry_array_wrap, NULL, ferry_int32, FERRY_SHAPE(0), NULL, 0)), "[]");
}

KEEPING_TEST(a_scoped_pin_ends_at_once)
{
    ferry_array *host = counting(ferry_int32, FERRY_SHAPE(4)), *survivor = NULL, *out;
    for (int round = 0; round < 2; round++) {
        FERRY_AUTO_UNPIN ferry_array *pinned = NULL;
        CK_OK(ferry_pinned(sliced(host, "::-1"), &pinned));
        CK_FAILS(ferry_pinned(host, &out), FERRY_CUDA_API_ERROR, "ferry_pinned");
        ck_assert(!ferry_is_cuda_ndarray(pinned));
        CK_TEXT(uploaded(pinned), "[3, 2, 1, 0]");
        survivor = sliced(pinned, "1:");
    }
    CK_FAILS(ferry_to_device(survivor, NULL, &out), FERRY_DEAD_MEMORY_ERROR, "");
    CK_FAILS(ferry_array_fill(survivor, FERRY_VALUE(0), NULL), FERRY_DEAD_MEMORY_ERROR, "");
    CK_TEXT(uploaded(host), "[0, 1, 2, 3]");
    CK_FAILS(ferry_array_unpin(host), FERRY_VALUE_ERROR, "ferry_array_unpin");
    CK_FAILS(ferry_pinned(uploaded(host), &out), FERRY_TYPE_ERROR, "host array");
}

KEEPING_TEST(leaving_a_mapped_scope_waits_for_its_work)
{
    float data[6] = {0};
    ferry_array *host = ARRAY(ferry_array_wrap, FERRY_C_ARRAY(data), NULL, 0);
    {
        FERRY_AUTO_UNPIN ferry_array *mapped = NULL;
        CK_OK(ferry_mapped(host, new_stream(0), &mapped));
        ck_assert(ferry_is_cuda_ndarray(mapped));
        test_delay(ferry_array_stream(mapped));
        CK_OK(ferry_array_setitem(mapped, FERRY_KEY(FERRY_STEP(2)), FERRY_VALUE(5), NULL));
    }
    ck_assert_mem_eq(data, ((float[]){5, 0, 5, 0, 5, 0}), sizeof data);
}

KEEPING_TEST(to_an_allocation_the_read_only_bit_means_mapped)
{
    ferry_array *array =
        ARRAY(ferry_pinned_array, FERRY_SHAPE(2), ferry_int8, NULL, FERRY_READ_ONLY);
    ck_assert_int_eq(ferry_memory_get_kind(ferry_array_memory(array)), FERRY_MEMORY_MAPPED);
    ck_assert(!(ferry_array_flags(array) & FERRY_READ_ONLY));
}

KEEPING_TEST(a_pin_keeps_the_array_under_it)
{
    ferry_array *host;
    CK_OK(ferry_arange(0, 3, 1, ferry_int8, &host));
    FERRY_AUTO_UNPIN ferry_array *pinned = NULL;
    CK_OK(ferry_pinned(host, &pinned));
    ferry_release(host);
    CK_TEXT(uploaded(pinned), "[0, 1, 2]");
}

KEEPING_TEST(managed_memory_attached_to_the_host_is_set_by_the_device)
{
    static char expected[1 << 20];
    memset(expected, 0xab, sizeof expected);
    ferry_memory *memory = MEMORY(ferry_memallocmanaged, NULL, sizeof expected, FERRY_ATTACH_HOST);
    CK_OK(ferry_device_memset(memory, 0xab, sizeof expected, NULL));
    ck_assert(memcmp(ferry_host_pointer(memory), expected, sizeof expected) == 0);
}

static void fill_managed(unsigned flags)
{
    ferry_array *array =
        ARRAY(ferry_managed_array, FERRY_SHAPE(100), ferry_float64, NULL, flags, NULL);
    CK_OK(ferry_array_fill(array, FERRY_VALUE(2.5), NULL));
    ck_assert_double_eq(((double *)ferry_array_data(array))[99], 2.5);
}

KEEPING_TEST(a_managed_array_is_filled_on_the_device_and_read_in_place)
{
    fill_managed(0);
}

KEEPING_TEST(a_managed_array_attached_to_the_host_is_filled_too)
{
    test_skip_under_memcheck("the driver allows a kernel to write there, but the tool does not");
    fill_managed(FERRY_ATTACH_HOST);
}

KEEPING_TEST(a_mapped_array_passes_its_flags_on)
{
    ferry_array *array = ARRAY(ferry_mapped_array, FERRY_SHAPE(2), ferry_int8, NULL,
                               FERRY_HOST_PORTABLE | FERRY_HOST_WRITE_COMBINED, NULL);
    ck_assert(ferry_array_memory(array)->block->range.flags & FERRY_HOST_WRITE_COMBINED);
}

KEEPING_TEST(auto_device_says_whether_it_allocated)
{
    ferry_array *device, *same;
    bool allocated;
    CK_OK(ferry_auto_device(transposed(counting(ferry_int8, FERRY_SHAPE(2, 3))), NULL,
                            FERRY_NO_UPLOAD, &device, &allocated));
    ck_assert(allocated);
    CK_LAYOUT(keep(device), "(3, 2) (1, 3)");
    CK_OK(ferry_auto_device(device, NULL, 0, &same, &allocated));
    ck_assert(!allocated);
    ck_assert_ptr_eq(keep(same), device);
}

TEST(accessors_give_nothing_for_what_is_no_array)
{
    const ferry_array *wrong = (const ferry_array *)ferry_float32;
    ck_assert_int_eq(ferry_array_ndim(wrong), 0);
    ck_assert_int_eq(ferry_array_size(NULL), 0);
    ck_assert_uint_eq(ferry_array_flags(wrong), 0);
    ck_assert_ptr_null(ferry_array_shape(wrong));
    ck_assert_ptr_null(ferry_array_data(NULL));
    ck_assert(!ferry_is_cuda_ndarray(wrong));
}
