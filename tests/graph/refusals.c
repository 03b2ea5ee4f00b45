/* What cannot be replayed is refused by name, and the recording goes on. */
#include "tests/graph/common.h"

/* The recording still takes work, and nothing that was refused is in the graph. */
static void check_unharmed(ferry_stream *stream, ferry_array *array)
{
    add(array, 10, stream);
    FERRY_AUTO ferry_graph *graph = ended(stream);
    replay(graph, stream, 2);
    CK_HOLDS(array, int32_t, 21, 22, 23, 24);
}

TEST(waits_and_queries_are_refused)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_event *event = NULL;
    CK_OK(ferry_event_create(NULL, 0, &event));
    FERRY_AUTO ferry_stream *stream = recording_stream();
    bool done;
    CK_OK(ferry_event_record(event, stream));
    CK_FAILS(ferry_stream_synchronize(stream), FERRY_RUNTIME_ERROR, "graph");
    CK_FAILS(ferry_stream_query(stream, &done), FERRY_RUNTIME_ERROR, "graph");
    CK_FAILS(ferry_event_synchronize(event), FERRY_RUNTIME_ERROR, "graph");
    CK_FAILS(ferry_event_query(event, &done), FERRY_RUNTIME_ERROR, "graph");
    check_unharmed(stream, array);
}

TEST(pageable_memory_is_refused)
{
    FERRY_AUTO ferry_array *array = square();
    int32_t data[4] = {0};
    FERRY_AUTO ferry_array *host = wrapped(data, ferry_int32, FERRY_SHAPE(2, 2));
    FERRY_AUTO ferry_kernel *kernel = exported("arguments", "add_to_any");
    FERRY_AUTO ferry_stream *stream = recording_stream();
    ferry_array *never = NULL;
    CK_FAILS(ferry_copy_to_device(array, host, stream), FERRY_RUNTIME_ERROR, "pageable");
    CK_FAILS(ferry_copy_to_host(array, host, stream), FERRY_RUNTIME_ERROR, "pageable");
    CK_FAILS(ferry_to_device(host, stream, &never), FERRY_RUNTIME_ERROR, "pageable");
    CK_FAILS(ferry_host_to_device(ferry_array_memory(array), data, 16, stream), FERRY_RUNTIME_ERROR,
             "pageable");
    CK_FAILS(FERRY_CALL(kernel, FERRY_GRID(1, 1, .stream = stream), host, 1), FERRY_RUNTIME_ERROR,
             "pageable");
    CK_FAILS(ferry_host_to_host(data, data + 2, 8, stream), FERRY_RUNTIME_ERROR, "pageable");
    check_unharmed(stream, array);
    CK_SAME(data, 0, 0, 0, 0);
}

TEST(a_refused_copy_joins_no_stream_to_the_recording)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_array *host = NULL, *target = NULL, *source = NULL;
    FERRY_AUTO ferry_stream *side = new_stream();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(ferry_zeros(FERRY_SHAPE(2, 2), ferry_int32, &host));
    CK_OK(ferry_array_bind(host, side, &target));
    CK_OK(ferry_array_bind(array, stream, &source));
    CK_FAILS(ferry_array_assign(target, source, NULL), FERRY_RUNTIME_ERROR, "pageable");
    CK_OK(ferry_stream_synchronize(side));
    check_unharmed(stream, array);
}

/* An array of one piece or of several, on the default stream or on another. */
TEST_LOOP(saving_a_device_array_is_refused, 4)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_array *saved = NULL;
    FERRY_AUTO ferry_stream *stream = _i % 2 ? new_stream() : NULL;
    FERRY_AUTO ferry_graph *graph = NULL;
    CK_OK(ferry_device_ones(FERRY_SHAPE(_i / 2 ? 5 << 20 : 5), ferry_uint8, stream, &saved));
    CK_OK(ferry_graph_begin(stream));
    CK_FAILS(ferry_npy_save("/dev/null", saved), FERRY_RUNTIME_ERROR, "graph");
    add(array, 10, stream);
    CK_OK(ferry_graph_end(stream, &graph));
    CK_OK(ferry_graph_launch(graph, stream));
    CK_OK(ferry_synchronize());
    CK_HOLDS(array, int32_t, 11, 12, 13, 14);
}

TEST(a_debug_kernel_is_refused)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_array *row = indexed(array, "1");
    FERRY_AUTO ferry_kernel *screen = exported("raising", "screen");
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_FAILS(FERRY_CALL(screen, FERRY_GRID(1, 1, .stream = stream), row, row), FERRY_RUNTIME_ERROR,
             "debug");
    check_unharmed(stream, array);
}

TEST(graphs_do_not_nest)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    add(array, 1, stream);
    FERRY_AUTO ferry_graph *inner = ended(stream);
    CK_OK(ferry_graph_begin(stream));
    CK_FAILS(ferry_graph_begin(stream), FERRY_RUNTIME_ERROR, "already recording");
    CK_FAILS(ferry_graph_launch(inner, stream), FERRY_RUNTIME_ERROR, "graph");
    check_unharmed(stream, array);
}

TEST(a_recording_ends_where_it_began)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_stream *side = new_stream();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    ferry_graph *never = NULL;
    CK_FAILS(ferry_graph_end(side, &never), FERRY_RUNTIME_ERROR, "not recording");
    CK_OK(ferry_stream_wait(side, stream));
    CK_FAILS(ferry_graph_end(side, &never), FERRY_RUNTIME_ERROR, "only joined");
    CK_FAILS(ferry_graph_end(stream, NULL), FERRY_TYPE_ERROR, "out");
    ck_assert_ptr_null(never);
    check_unharmed(stream, array);
}

TEST(streams_past_the_limit_are_refused)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    for (int count = 2; count <= 65; count++) {
        FERRY_AUTO ferry_stream *side = new_stream();
        if (count <= 64)
            CK_OK(ferry_stream_wait(side, stream));
        else
            CK_FAILS(ferry_stream_wait(side, stream), FERRY_RUNTIME_ERROR, "64 streams");
    }
    check_unharmed(stream, array);
}

TEST_ALONE(another_device_takes_no_part)
{
    test_use_cpu_devices(2);
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_context *other = NULL;
    FERRY_AUTO ferry_stream *foreign = NULL;
    FERRY_AUTO ferry_memory *far = NULL;
    FERRY_AUTO ferry_device *device = NULL;
    CK_OK(ferry_get_device(1, &device));
    CK_OK(ferry_device_get_primary_context(device, &other));
    CK_OK(ferry_stream_create(other, 0, &foreign));
    CK_OK(ferry_memalloc(other, 16, &far));
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_FAILS(ferry_stream_wait(foreign, stream), FERRY_VALUE_ERROR, "device 1");
    CK_FAILS(ferry_device_to_device(ferry_array_memory(array), far, 16, stream),
             FERRY_RUNTIME_ERROR, "graph");
    FERRY_AUTO ferry_graph *graph = ended(stream);
    CK_FAILS(ferry_graph_launch(graph, foreign), FERRY_VALUE_ERROR, "device");
}
