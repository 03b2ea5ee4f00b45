/* Where a reduction's result lies, when the call returns, and what it refuses. */
#include "tests/reduce/cases.h"
#include "tests/support/gate.h"

#define MATRIX counting(ferry_int32, FERRY_SHAPE(2, 3))

KEEPING_TEST_LOOP(the_result_lies_where_the_source_does, MEMORY_KINDS)
{
    ferry_array *source = placed(MATRIX, _i);
    ferry_array *sums = ARRAY(ferry_array_sum, source, FERRY_AXES(-1), 0, NULL);
    CK_TEXT(sums, "[3, 12]");
    ck_assert_ptr_eq(ferry_array_dtype(sums), ferry_int64);
    ck_assert_int_eq(ferry_memory_get_kind(ferry_array_memory(sums)),
                     _i < FERRY_MEMORY_MAPPED ? FERRY_MEMORY_PAGEABLE : FERRY_MEMORY_DEVICE);
    float mean;
    CK_OK(ferry_array_reduce(source, FERRY_REDUCE_MEAN, NULL, FERRY_INTO(mean)));
    ck_assert_float_eq(mean, 2.5F);
}

KEEPING_TEST(a_result_has_its_source_s_order_but_indices_are_in_c_order)
{
    ferry_array *cube = transposed(uploaded(counting(ferry_int8, FERRY_SHAPE(2, 3, 4))));
    CK_LAYOUT(ARRAY(ferry_array_max, cube, FERRY_AXES(1), 0, NULL), "(4, 2) (1, 4)");
    CK_LAYOUT(ARRAY(ferry_array_argmax, cube, FERRY_AXES(1), 0, NULL), "(4, 2) (16, 8)");
    CK_TEXT(ARRAY(ferry_array_max, cube, FERRY_AXES(0, 1), FERRY_KEEPDIMS, NULL), "[[[11, 23]]]");
    CK_TEXT(ARRAY(ferry_array_max, sliced(cube, "1, 1, 1"), 0, NULL, FERRY_KEEPDIMS, NULL), "17");
}

/* It is the process's first reduction, and has a second kernel and scratch memory. */
TEST_ALONE_LOOP(a_reduction_on_a_given_or_bound_stream_is_only_queued, 2)
{
    ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_array *source;
    CK_OK(ferry_device_zeros(FERRY_SHAPE(1 << 14), ferry_float32, _i ? stream : NULL, &source));
    test_gate *held = test_gate_close(stream);
    CK_OK(ferry_array_fill(source, FERRY_VALUE(2), stream));
    ferry_array *sum = ARRAY(ferry_array_sum, source, 0, NULL, 0, _i ? NULL : stream);
    ferry_release(source);
    ferry_array *other = ARRAY(ferry_device_zeros, FERRY_SHAPE(1 << 14), ferry_float32, stream);
    test_gate_open(held);
    ck_assert_ptr_eq(ferry_array_stream(sum), stream);
    CK_TEXT(sum, "32768.0");
    CK_TEXT(sliced(other, "0"), "0.0");
    release_kept();
}

KEEPING_TEST_LOOP(a_value_and_a_host_result_wait_for_the_stream, MEMORY_KINDS - 1)
{
    ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_array *source = placed(MATRIX, _i + 1);
    int total;
    test_delay(stream);
    CK_OK(ferry_array_fill(source, FERRY_VALUE(7), stream));
    CK_OK(ferry_array_reduce(source, FERRY_REDUCE_SUM, stream, FERRY_INTO(total)));
    ck_assert_int_eq(total, 42);
    test_delay(stream);
    CK_OK(ferry_array_fill(source, FERRY_VALUE(1), stream));
    CK_TEXT(ARRAY(ferry_array_sum, source, 0, NULL, 0, stream), "6");
}

KEEPING_TEST(with_no_stream_the_work_is_complete_on_return)
{
    ferry_array *source = placed(MATRIX, FERRY_MEMORY_MAPPED);
    ferry_array *sum = ARRAY(ferry_array_sum, source, 0, NULL, 0, NULL);
    memset(ferry_array_data(source), 0, ferry_array_nbytes(source));
    CK_TEXT(sum, "15");
}

TEST_ALONE(a_host_array_needs_no_device)
{
    setenv("FERRY_BACKEND", "none of them", 1);
    CK_TEXT(ARRAY(ferry_array_sum, MATRIX, FERRY_AXES(0), 0, NULL), "[3, 5, 7]");
    release_kept();
}

TEST_ALONE(the_work_stays_on_the_source_s_device)
{
    test_use_cpu_devices(2);
    ferry_array *source = uploaded(MATRIX), *mapped = placed(MATRIX, FERRY_MEMORY_MAPPED), *out;
    CK_OK(ferry_select_device(1));
    ck_assert_ptr_eq(
        ferry_memory_context(ferry_array_memory(ARRAY(ferry_array_sum, source, 0, NULL, 0, NULL))),
        ferry_memory_context(ferry_array_memory(source)));
    ferry_stream *foreign = new_stream(0);
    CK_FAILS(ferry_array_sum(source, 0, NULL, 0, foreign, &out), FERRY_VALUE_ERROR, "device 1");
    CK_TEXT(ARRAY(ferry_array_sum, mapped, 0, NULL, 0, foreign), "15");
    release_kept();
}

KEEPING_TEST_LOOP(bad_input_is_refused_with_its_values, OPERATIONS)
{
    reduction_call *call = call_of(FERRY_REDUCE_SUM + _i);
    ferry_array *source = uploaded(MATRIX), *out = NULL;
    CK_FAILS(call(source, FERRY_AXES(2), 0, NULL, &out), FERRY_VALUE_ERROR,
             "axis 2 is out of range for 2 axes");
    CK_FAILS(call(source, FERRY_AXES(1, -1), 0, NULL, &out), FERRY_VALUE_ERROR,
             "axis 1 is repeated");
    CK_FAILS(call(source, -1, NULL, 0, NULL, &out), FERRY_VALUE_ERROR, "-1");
    CK_FAILS(call(source, 1, NULL, 0, NULL, &out), FERRY_TYPE_ERROR, "axes");
    CK_FAILS(call(source, 0, NULL, 1, NULL, &out), FERRY_VALUE_ERROR, "flags 0x1");
    CK_FAILS(call(source, 0, NULL, 0, (ferry_stream *)source, &out), FERRY_TYPE_ERROR, "stream");
    CK_FAILS(call(source, 0, NULL, 0, NULL, NULL), FERRY_TYPE_ERROR, "out");
    CK_FAILS(call(NULL, 0, NULL, 0, NULL, &out), FERRY_TYPE_ERROR, "self");
    CK_FAILS(call(ARRAY(ferry_array_view, source, parsed("S4")), 0, NULL, 0, NULL, &out),
             FERRY_TYPE_ERROR, "cannot reduce S4");
    ck_assert_ptr_null(out);
}

KEEPING_TEST(a_value_that_does_not_suit_its_variable_leaves_it_alone)
{
    ferry_array *source = uploaded(counting(ferry_int32, FERRY_SHAPE(100)));
    int8_t small = 1;
    CK_FAILS(ferry_array_reduce(source, FERRY_REDUCE_SUM, NULL, FERRY_INTO(small)),
             FERRY_OVERFLOW_ERROR, "4950");
    CK_FAILS(ferry_array_reduce(source, 0, NULL, FERRY_INTO(small)), FERRY_VALUE_ERROR, "number 0");
    ck_assert_int_eq(small, 1);
}

KEEPING_TEST(unpinned_memory_is_refused)
{
    ferry_array *host = MATRIX, *out;
    for (int i = 0; i < 2; i++) {
        ferry_array *view = i ? ARRAY(ferry_mapped, host, NULL) : ARRAY(ferry_pinned, host);
        CK_OK(ferry_array_unpin(view));
        CK_FAILS(ferry_array_sum(view, 0, NULL, 0, NULL, &out), FERRY_DEAD_MEMORY_ERROR,
                 "unpinned");
    }
}
