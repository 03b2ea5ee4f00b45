/* Which stream an array call uses, and when it returns. A gate would hang a call that waited. */
#include "tests/array/support.h"
#include "tests/support/gate.h"

#define COUNTING(...) counting(ferry_int64, FERRY_SHAPE(__VA_ARGS__))

static int64_t first_of(const ferry_array *host)
{
    return *(volatile int64_t *)ferry_array_data(host);
}

KEEPING_TEST(a_stream_is_bound_and_inherited)
{
    ferry_stream *stream = new_stream(0), *other = new_stream(0);
    ferry_array *device = ARRAY(ferry_to_device, COUNTING(4), stream);
    ck_assert_ptr_eq(ferry_array_stream(device), stream);
    ck_assert_ptr_eq(ferry_array_stream(transposed(sliced(device, "1:"))), stream);
    ck_assert_ptr_eq(ferry_array_stream(ARRAY(ferry_array_reshape, device, FERRY_SHAPE(2, 2), 0)),
                     stream);
    ck_assert_ptr_eq(ferry_array_stream(ARRAY(ferry_array_copy, device, 0, NULL)), stream);
    ck_assert_ptr_eq(ferry_array_stream(ARRAY(ferry_array_bind, device, other)), other);
    ck_assert_ptr_null(ferry_array_stream(ARRAY(ferry_array_bind, device, NULL)));
    ck_assert_ptr_null(ferry_array_stream(ARRAY(ferry_to_host, device, NULL)));
    ck_assert_ptr_eq(ferry_array_stream(device), stream);
}

KEEPING_TEST_LOOP(a_write_is_only_queued_on_a_given_or_bound_stream, 2)
{
    ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_array *mapped = placed(COUNTING(4), FERRY_MEMORY_MAPPED);
    ferry_array *target = _i ? ARRAY(ferry_array_bind, mapped, stream) : mapped;
    ferry_stream *given = _i ? NULL : stream;
    CK_OK(ferry_array_fill(sliced(target, "1::2"), FERRY_VALUE(5), given)); /* loads any kernel */

    test_gate *held = test_gate_close(stream);
    CK_OK(ferry_array_fill(sliced(target, "::2"), FERRY_VALUE(7), given));
    CK_OK(ferry_array_set(target, FERRY_AT(1), FERRY_VALUE(8), given));
    int64_t before = first_of(mapped);
    test_gate_open(held);
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_int_eq(before, 0);
    CK_TEXT(mapped, "[7, 8, 7, 5]");
}

KEEPING_TEST(a_write_with_no_stream_is_complete_on_return)
{
    ferry_array *mapped = placed(COUNTING(4), FERRY_MEMORY_MAPPED);
    CK_OK(ferry_array_setitem(mapped, FERRY_KEY(FERRY_STEP(2)), FERRY_VALUE(7), NULL));
    ck_assert_int_eq(first_of(mapped), 7);
    CK_OK(ferry_array_set(mapped, FERRY_AT(0), FERRY_VALUE(8), NULL));
    ck_assert_int_eq(first_of(mapped), 8);
}

KEEPING_TEST(a_value_read_on_a_stream_is_there_on_return)
{
    ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_array *device = ARRAY(ferry_to_device, COUNTING(1 << 16), stream);
    for (int64_t round = 0, value; round < 20; round++) {
        CK_OK(ferry_array_fill(device, FERRY_VALUE(round), NULL));
        CK_OK(ferry_array_get(device, FERRY_AT(-1), NULL, FERRY_INTO(value)));
        ck_assert_int_eq(value, round);
    }
}

KEEPING_TEST(with_two_bound_streams_a_copy_follows_both)
{
    ferry_stream *writer = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_stream *reader = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_array *fresh = placed(COUNTING(3), FERRY_MEMORY_PINNED);
    ferry_array *source =
        ARRAY(ferry_to_device, ARRAY(ferry_zeros, FERRY_SHAPE(3), ferry_int64), writer);
    ferry_array *target = ARRAY(ferry_device_array_like, source, reader);
    test_gate *held = test_gate_close(writer);
    CK_OK(ferry_copy_to_device(source, fresh, NULL));
    CK_OK(ferry_copy_to_device(target, source, NULL));
    bool done;
    CK_OK(ferry_stream_query(reader, &done));
    test_gate_open(held);
    ck_assert(!done);
    CK_TEXT(target, "[0, 1, 2]");
}

KEEPING_TEST(a_download_into_pinned_memory_needs_a_synchronize)
{
    ferry_stream *stream = new_stream(0);
    ferry_array *device = ARRAY(ferry_to_device, sliced(COUNTING(4), "::-1"), stream);
    ferry_array *pinned = placed(COUNTING(4), FERRY_MEMORY_PINNED);
    test_gate *held = test_gate_close(stream);
    CK_OK(ferry_copy_to_host(device, pinned, NULL));
    int64_t before = first_of(pinned);
    test_gate_open(held);
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_int_eq(before, 0);
    CK_TEXT(pinned, "[3, 2, 1, 0]");
}

KEEPING_TEST(an_array_inside_a_scoped_pin_is_copied_directly)
{
    ferry_stream *stream = new_stream(0);
    ferry_array *host = COUNTING(4), *device = uploaded(sliced(host, "::-1"));
    {
        FERRY_AUTO_UNPIN ferry_array *pinned = NULL;
        CK_OK(ferry_pinned(host, &pinned));
        test_gate *held = test_gate_close(stream);
        CK_OK(ferry_copy_to_host(device, host, stream));
        test_gate_open(held);
    }
    CK_TEXT(host, "[3, 2, 1, 0]");
}

KEEPING_TEST(a_released_pinned_source_is_not_recycled_during_its_upload)
{
    ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_array *device = uploaded(COUNTING(2)), *spare = placed(COUNTING(2), FERRY_MEMORY_PINNED);
    ferry_array *source;
    CK_OK(ferry_pinned_array_like(spare, &source));
    CK_OK(ferry_array_fill(source, FERRY_VALUE(7), NULL));
    test_gate *held = test_gate_close(stream);
    CK_OK(ferry_copy_to_device(device, source, stream));
    ferry_release(source);
    memset(ferry_array_data(ARRAY(ferry_pinned_array_like, spare)), 0, 16);
    test_gate_open(held);
    CK_OK(ferry_stream_synchronize(stream));
    CK_TEXT(device, "[7, 7]");
}

KEEPING_TEST(a_pageable_source_may_be_reused_on_return)
{
    ferry_stream *stream = new_stream(0);
    ferry_array *host = COUNTING(2, 3);
    ferry_array *device =
        ARRAY(ferry_device_array, FERRY_SHAPE(2, 2), ferry_float32, NULL, FERRY_ORDER_F, stream);
    CK_OK(ferry_array_assign(device, sliced(host, ":, ::2"), NULL));
    memset(ferry_array_data(host), 0xff, ferry_array_nbytes(host));
    CK_TEXT(device, "[[0.0, 2.0], [3.0, 5.0]]");
}
