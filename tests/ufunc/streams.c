/* The stream rule, and graphs. */
#include "compat/numba/ufunc/application.h"
#include "tests/support/gate.h"
#include "tests/ufunc/support.h"

static ferry_stream *new_stream(void)
{
    ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &stream));
    return stream;
}

/* In a process of its own, since it leaves the chunks small. */
TEST_ALONE(chunks_of_pinned_arrays_are_only_queued_and_keep_their_place_in_the_stream)
{
    test_skip_under_memcheck("with the tool, the work behind the gate runs too soon");
    fy_ufunc_limits.chunk_bytes = 8;
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int32, int32");
    FERRY_AUTO ferry_stream *stream = new_stream();
    FERRY_AUTO ferry_array *source = counting(ON_DEVICE, ferry_int32, 10, FERRY_SHAPE(5));
    FERRY_AUTO ferry_array *pinned = counting(PINNED, ferry_int32, 0, FERRY_SHAPE(5));
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_array_assign(pinned, source, stream));
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(pinned, 1), stream, 1, &pinned));
    CK_OK(ferry_array_assign(source, pinned, stream));
    ck_assert_int_eq(((const int32_t *)ferry_array_data(pinned))[4], 4);
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    EXPECT_INTEGERS(source, 9, 10, 11, 12, 13);
}

TEST_ALONE_LOOP(a_host_result_is_complete_on_return, 4)
{
    if (_i % 2)
        fy_ufunc_limits.chunk_bytes = 8;
    bool pageable = _i / 2;
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int32, int32");
    FERRY_AUTO ferry_stream *stream = pageable ? new_stream() : NULL;
    FERRY_AUTO ferry_array *source = counting(ON_DEVICE, ferry_int32, 0, FERRY_SHAPE(7));
    FERRY_AUTO ferry_array *result =
        counting(pageable ? PAGEABLE : PINNED, ferry_int32, 0, FERRY_SHAPE(7));
    test_delay(stream);
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(source, -20), stream, 1, &source));
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(source, 1), stream, 1, &result));
    for (int i = 0; i < 7; i++)
        ck_assert_int_eq(((const int32_t *)ferry_array_data(result))[i], 19 + i);
}

static void write_tens(ferry_stream *stream, ferry_status status, void *numbers)
{
    (void)stream, (void)status;
    for (int i = 0; i < 6; i++)
        ((int32_t *)numbers)[i] = 10 * i;
}

TEST_ALONE(chunks_of_a_pageable_input_are_read_after_earlier_work_on_the_stream)
{
    fy_ufunc_limits.chunk_bytes = 16;
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int32, int32");
    FERRY_AUTO ferry_stream *stream = new_stream();
    FERRY_AUTO ferry_array *array = counting(PAGEABLE, ferry_int32, 0, FERRY_SHAPE(6));
    /* A first call loads the kernel and pins memory, which might wait for the gate by itself. */
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(array, 1), stream, 1, &array));
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_stream_add_callback(stream, write_tens, ferry_array_data(array)));
    test_gate_open_soon(gate);
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(array, 1), stream, 1, &array));
    EXPECT_INTEGERS(array, -1, 9, 19, 29, 39, 49);
}

TEST(a_loop_of_small_results_reuses_its_memory_in_order)
{
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int32, int32");
    FERRY_AUTO ferry_stream *stream = new_stream();
    FERRY_AUTO ferry_array *array = counting(ON_DEVICE, ferry_int32, 100, FERRY_SHAPE(3));
    FERRY_AUTO ferry_array *other = NULL;
    CK_OK(ferry_trim(NULL));
    CK_OK(FERRY_REPLACE(array, ferry_kernel_apply, subtract, FERRY_VALUES(array, 0), stream, 1));
    const ferry_memory *seen[2] = {ferry_array_memory(array)};
    test_gate *gate = test_gate_close(stream);
    int reused = 0;
    for (int i = 1; i <= 50; i++) {
        CK_OK(
            FERRY_REPLACE(array, ferry_kernel_apply, subtract, FERRY_VALUES(array, 1), stream, 1));
        reused += seen[i % 2] == ferry_array_memory(array);
        seen[i % 2] = ferry_array_memory(array);
    }
    /* The released block is still in use, so no other stream may have it. */
    CK_OK(ferry_device_array_like(array, NULL, &other));
    bool is_apart = ferry_array_memory(other) != seen[0] && ferry_array_memory(other) != seen[1];
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert(is_apart);
    ck_assert_int_ge(reused, 45);
    EXPECT_INTEGERS(array, 50, 51, 52);
}

static const fy_backend *real_backend;
static int markers;

static ferry_status count_marker(fy_marker *marker, fy_queue *queue)
{
    markers++;
    return real_backend->marker_record(marker, queue);
}

/* Each turn makes a temporary and a result, so a released block is waiting during every launch. */
TEST_ALONE(a_loop_of_small_results_puts_no_marker_between_its_kernels)
{
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int32, int32");
    FERRY_AUTO ferry_array *array = counting(ON_DEVICE, ferry_int32, 300, FERRY_SHAPE(3));
    static fy_backend counting_backend;
    ferry_context *context = ferry_array_memory(array)->block->context;
    counting_backend = *(real_backend = context->backend);
    counting_backend.marker_record = count_marker;
    context->backend = &counting_backend;
    FERRY_AUTO ferry_stream *stream = new_stream();

    /* From here on the array is a result too. */
    CK_OK(FERRY_REPLACE(array, ferry_kernel_apply, subtract, FERRY_VALUES(array, 0), stream, 1));
    CK_OK(ferry_stream_synchronize(stream));
    markers = 0;
    for (int turn = 0; turn < 100; turn++) {
        FERRY_AUTO ferry_array *temporary = NULL;
        CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(array, 1), stream, 1, &temporary));
        CK_OK(FERRY_REPLACE(array, ferry_kernel_apply, subtract, FERRY_VALUES(temporary, 1), stream,
                            1));
    }
    ck_assert_int_eq(markers, 0);
    CK_OK(ferry_stream_synchronize(stream));
    EXPECT_INTEGERS(array, 100, 101, 102);
}

TEST(a_graph_replays_ufuncs_and_reducers_with_their_temporaries)
{
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "float32, float32");
    FERRY_AUTO ferry_kernel *keep_above = load_function("keep_above", NULL);
    FERRY_AUTO ferry_kernel *total = load_function("total", "float32");
    FERRY_AUTO ferry_stream *stream = new_stream();
    FERRY_AUTO ferry_array *input = counting(PINNED, ferry_int16, 0, FERRY_SHAPE(4));
    FERRY_AUTO ferry_array *many = NULL;
    FERRY_AUTO ferry_array *kept = counting(ON_DEVICE, ferry_float32, -9, FERRY_SHAPE(4));
    FERRY_AUTO ferry_array *reversed = NULL;
    FERRY_AUTO ferry_array *sum = NULL;
    FERRY_AUTO ferry_array *shifted = NULL;
    FERRY_AUTO ferry_graph *graph = NULL;
    CK_OK(ferry_device_ones(FERRY_SHAPE(20000), ferry_float32, NULL, &many));
    CK_OK(ferry_array_index(kept, "::-1", &reversed));

    CK_OK(ferry_graph_begin(stream));
    CK_OK(ferry_kernel_apply(total, FERRY_VALUES(many, -19990), stream, 1, &sum));
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(sum, input), stream, 1, &shifted));
    CK_OK(ferry_kernel_apply(keep_above, FERRY_VALUES(shifted, 7.5), stream, 1, &kept));
    CK_OK(ferry_kernel_apply(subtract, FERRY_VALUES(reversed, 1), stream, 1, &kept));
    CK_OK(ferry_graph_end(stream, &graph));
    ck_assert_uint_eq(ferry_graph_kernel_count(graph), 0);
    EXPECT_INTEGERS(kept, -9, -8, -7, -6);

    CK_OK(ferry_graph_launch(graph, stream));
    CK_OK(ferry_stream_synchronize(stream));
    EXPECT_INTEGERS(kept, -7, 7, 8, 9);
    ((int16_t *)ferry_array_data(input))[0] = -5;
    CK_OK(ferry_graph_launch(graph, stream));
    CK_OK(ferry_stream_synchronize(stream));
    EXPECT_INTEGERS(kept, 8, 7, 8, 14);
}

TEST(a_recording_refuses_pageable_memory_and_waits_and_goes_on)
{
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", "int32, int32");
    FERRY_AUTO ferry_kernel *largest = load_function("largest", NULL);
    FERRY_AUTO ferry_stream *stream = new_stream();
    FERRY_AUTO ferry_array *device = counting(ON_DEVICE, ferry_int32, 5, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *pageable = counting(PAGEABLE, ferry_int32, 0, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *pinned = counting(PINNED, ferry_int32, 0, FERRY_SHAPE(2));
    FERRY_AUTO ferry_graph *graph = NULL;
    ferry_array *none = NULL;
    int value = 0;
    CK_OK(ferry_graph_begin(stream));
    CK_FAILS(ferry_kernel_apply(subtract, FERRY_VALUES(device, pageable), stream, 1, &device),
             FERRY_RUNTIME_ERROR, "an input in pageable memory");
    CK_FAILS(ferry_kernel_apply(subtract, FERRY_VALUES(device, 1), stream, 1, &pageable),
             FERRY_RUNTIME_ERROR, "a result in pageable memory");
    CK_FAILS(ferry_kernel_apply(subtract, FERRY_VALUES(pinned, 1), stream, 1, &none),
             FERRY_RUNTIME_ERROR, "a new result in pageable memory");
    CK_FAILS(ferry_kernel_apply(largest, FERRY_VALUES(device), stream, 1, &pageable),
             FERRY_RUNTIME_ERROR, "a result in pageable memory");
    CK_FAILS(ferry_kernel_reduce(largest, FERRY_VALUES(device), stream, FERRY_INTO(value)),
             FERRY_RUNTIME_ERROR, "waits for a value");
    CK_OK(ferry_kernel_apply(largest, FERRY_VALUES(device), stream, 1, &pinned));
    CK_OK(ferry_graph_end(stream, &graph));
    CK_OK(ferry_graph_launch(graph, stream));
    CK_OK(ferry_stream_synchronize(stream));
    EXPECT_INTEGERS(device, 5, 6);
    EXPECT_INTEGERS(pinned, 6, 1);
}
