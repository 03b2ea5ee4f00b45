/* Host and read-only arrays go through temporaries on the device. */
#include "tests/numba/fixtures.h"
#include "tests/support/gate.h"

#define SQUARE FERRY_GRID(1, FERRY_DIM(4, 4))

TEST(in_is_not_written_back_and_out_is)
{
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    float a[] = {1, 2, 3};
    float sum[] = {-1, -1, -1};
    FERRY_AUTO ferry_array *x = wrapped(FERRY_C_ARRAY(a));
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(sum));
    CK_OK(FERRY_CALL(add, FERRY_FORALL(3), x, x, ferry_in(out)));
    CK_SAME(sum, -1, -1, -1);
    CK_OK(FERRY_CALL(add, FERRY_FORALL(3), ferry_in(x), x, ferry_out(out)));
    CK_SAME(sum, 2, 4, 6);
    CK_OK(FERRY_CALL(add, FERRY_FORALL(3), x, ferry_in(out), ferry_inout(out)));
    CK_SAME(sum, 3, 6, 9);
    CK_SAME(a, 1, 2, 3);
}

TEST(a_strided_host_array_is_written_back_between_its_gaps)
{
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    float data[] = {1, 2, 3, 4, 5, 6};
    FERRY_AUTO ferry_array *all = wrapped(FERRY_C_ARRAY(data));
    FERRY_AUTO ferry_array *even = indexed(all, "::2");
    FERRY_AUTO ferry_array *odd_backwards = indexed(all, "::-2");
    CK_OK(FERRY_CALL(add, FERRY_FORALL(3), ferry_in(even), ferry_in(even), odd_backwards));
    CK_SAME(data, 1, 10, 3, 6, 5, 2);
}

TEST(a_host_array_is_put_in_the_order_that_the_kernel_needs)
{
    FERRY_AUTO ferry_kernel *number_fortran = exported("arguments", "number_fortran");
    FERRY_AUTO ferry_kernel *add_to_any = exported("arguments", "add_to_any");
    int32_t data[6] = {0};
    FERRY_AUTO ferry_array *grid = wrapped(data, ferry_int32, FERRY_SHAPE(2, 3));
    FERRY_AUTO ferry_array *columns = indexed(grid, ":, :0:-1");
    CK_OK(FERRY_CALL(number_fortran, SQUARE, grid));
    CK_OK(FERRY_CALL(add_to_any, SQUARE, columns, 100));
    CK_SAME(data, 0, 101, 102, 10, 111, 112);
}

TEST_LOOP(a_read_only_array_is_never_written, 2)
{
    FERRY_AUTO ferry_kernel *add_to_any = exported("arguments", "add_to_any");
    int32_t data[] = {1, 2};
    FERRY_AUTO ferry_array *array = _i ? uploaded(data, ferry_int32, FERRY_SHAPE(1, 2))
                                       : wrapped(data, ferry_int32, FERRY_SHAPE(1, 2));
    FERRY_AUTO ferry_array *frozen = NULL;
    CK_OK(ferry_array_read_only(array, &frozen));
    CK_FAILS(FERRY_CALL(add_to_any, SQUARE, frozen, 5), FERRY_VALUE_ERROR,
             "argument 0 (array) of add_to_any: the array is read-only");
    CK_FAILS(FERRY_CALL(add_to_any, SQUARE, ferry_out(frozen), 5), FERRY_VALUE_ERROR, "read-only");
    CK_OK(FERRY_CALL(add_to_any, SQUARE, ferry_in(frozen), 5));
    CK_HOLDS(array, int32_t, 1, 2);
}

TEST_LOOP(a_readonly_signature_takes_a_read_only_array, 4)
{
    FERRY_AUTO ferry_kernel *total = either(_i / 2, "arguments", "total");
    static const int32_t seven[] = {7}; /* a write-back to it would crash */
    int32_t sum = 0;
    FERRY_AUTO ferry_array *one = _i % 2 ? uploaded(seven, ferry_int32, FERRY_SHAPE(1))
                                         : wrapped((void *)seven, ferry_int32, FERRY_SHAPE(1));
    FERRY_AUTO ferry_array *many = NULL;
    FERRY_AUTO ferry_array *out = wrapped(&sum, ferry_int32, 0, NULL);
    CK_OK(ferry_array_broadcast_to(one, FERRY_SHAPE(6), &many));
    CK_OK(FERRY_CALL(total, FERRY_FORALL(6), many, out));
    CK_OK(FERRY_CALL(total, FERRY_FORALL(1), one, out));
    ck_assert_int_eq(sum, 49);
}

TEST(a_broadcast_host_array_is_refused_before_the_launch)
{
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    float one = 1;
    FERRY_AUTO ferry_array *ones = NULL;
    CK_OK(ferry_array_wrap(&one, ferry_float32, FERRY_SHAPE(2), FERRY_STRIDES(0), 0, &ones));
    FERRY_AUTO ferry_array *out = uploaded((float[]){5, 6}, ferry_float32, FERRY_SHAPE(2));
    CK_FAILS(FERRY_CALL(add, FERRY_FORALL(2), ones, out, out), FERRY_VALUE_ERROR, "broadcast");
    CK_OK(FERRY_CALL(add, FERRY_FORALL(2), ferry_in(ones), out, out));
    CK_HOLDS(out, float, 6, 7);
}

TEST_LOOP(a_pageable_array_is_complete_on_return_from_any_stream, 2)
{
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, _i ? FERRY_STREAM_NON_BLOCKING : 0, &stream));
    float data[] = {1, 2};
    FERRY_AUTO ferry_array *x = wrapped(FERRY_C_ARRAY(data));
    CK_OK(FERRY_CALL(add, FERRY_FORALL(2, .stream = stream), x, x, x));
    CK_SAME(data, 2, 4);
}

TEST_LOOP(a_pinned_array_follows_the_launch_and_not_its_own_stream, 2)
{
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    FERRY_AUTO ferry_stream *own = NULL;
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &own));
    if (_i)
        CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &stream));
    FERRY_AUTO ferry_array *pinned = NULL;
    FERRY_AUTO ferry_array *x = NULL;
    CK_OK(ferry_pinned_array(FERRY_SHAPE(1), ferry_float32, NULL, 0, &pinned));
    CK_OK(ferry_array_bind(pinned, own, &x));
    float *value = ferry_array_data(x);
    *value = 1;
    for (int i = 0; i < 10; i++)
        CK_OK(FERRY_CALL(add, FERRY_FORALL(1, .stream = stream), x, x, x));
    if (stream)
        CK_OK(ferry_stream_synchronize(stream));
    ck_assert_float_eq(*value, 1024);
}

TEST(device_and_pinned_arrays_on_a_stream_do_not_wait)
{
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_array *pinned = NULL;
    FERRY_AUTO ferry_array *one = uploaded((float[]){1}, ferry_float32, FERRY_SHAPE(1));
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    CK_OK(ferry_pinned_array(FERRY_SHAPE(1), ferry_float32, NULL, 0, &pinned));
    float *value = ferry_array_data(pinned);
    *value = 1;
    /* The first call fills the pool, since asking the driver for memory may wait. */
    CK_OK(FERRY_CALL(add, FERRY_FORALL(1, .stream = stream), one, one, pinned));
    CK_OK(ferry_stream_synchronize(stream));
    test_gate *gate = test_gate_close(stream);
    ferry_status first = FERRY_CALL(add, FERRY_FORALL(1, .stream = stream), one, one, one);
    ferry_status second = FERRY_CALL(add, FERRY_FORALL(1, .stream = stream), one, one, pinned);
    float held_back = *value;
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert(first == FERRY_OK && second == FERRY_OK && held_back == 2 && *value == 4);
}

TEST_LOOP(mapped_and_managed_arrays_are_used_in_place, 2)
{
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    FERRY_AUTO ferry_array *x = NULL;
    CK_OK((_i ? ferry_managed_array : ferry_mapped_array)(FERRY_SHAPE(1), ferry_float32, NULL, 0,
                                                          NULL, &x));
    float *value = ferry_array_data(x);
    *value = 4;
    CK_OK(FERRY_CALL(add, ONE_THREAD, x, x, ferry_in(x)));
    CK_OK(ferry_synchronize());
    ck_assert_float_eq(*value, 8);
}

TEST(a_launch_that_does_not_happen_writes_nothing_back)
{
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    float data[] = {123, 456};
    FERRY_AUTO ferry_array *x = wrapped(FERRY_C_ARRAY(data));
    FERRY_AUTO ferry_array *none = indexed(x, "0:0");
    CK_OK(FERRY_CALL(add, FERRY_FORALL(0), none, none, ferry_out(x)));
    CK_OK(FERRY_CALL(add, FERRY_FORALL(1), none, none, none));
    CK_FAILS(FERRY_CALL(add, FERRY_GRID(1, 2048), x, x, ferry_out(x)), FERRY_CUDA_API_ERROR,
             "1024");
    CK_FAILS(FERRY_CALL(add, FERRY_FORALL(-1), x, x, ferry_out(x)), FERRY_VALUE_ERROR, "-1");
    CK_SAME(data, 123, 456);
}
