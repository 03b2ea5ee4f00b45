/* Each kind of work is recorded without running, and runs at every replay. */
#include "tests/graph/common.h"

TEST(work_runs_at_each_replay_and_not_before)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    add(array, 10, stream);
    add(array, 100, stream);
    FERRY_AUTO ferry_graph *graph = ended(stream);
    CK_OK(ferry_synchronize());
    CK_HOLDS(array, int32_t, 1, 2, 3, 4);
    ck_assert_uint_eq(ferry_graph_kernel_count(graph), 2);
    replay(graph, stream, 3);
    CK_HOLDS(array, int32_t, 331, 332, 333, 334);
}

TEST(an_empty_graph_does_nothing)
{
    FERRY_AUTO ferry_stream *stream = recording_stream();
    FERRY_AUTO ferry_graph *graph = ended(stream);
    ck_assert_uint_eq(ferry_graph_kernel_count(graph), 0);
    replay(graph, stream, 2);
}

TEST(dense_copies_read_and_write_pinned_memory_at_each_replay)
{
    FERRY_AUTO ferry_memory *pinned = NULL;
    FERRY_AUTO ferry_memory *first = zeroed(8);
    FERRY_AUTO ferry_memory *second = zeroed(8);
    CK_OK(ferry_memhostalloc(NULL, 24, 0, &pinned));
    int *host = ferry_host_pointer(pinned);
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(ferry_host_to_device(first, host, 8, stream));
    CK_OK(ferry_device_to_device(second, first, 8, stream));
    CK_OK(ferry_device_memset(second, 1, 4, stream));
    CK_OK(ferry_device_to_host(host + 2, second, 8, stream));
    CK_OK(ferry_host_to_host(host + 4, host + 2, 8, stream));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    for (int round = 5; round < 8; round++) {
        host[0] = host[1] = round;
        replay(graph, stream, 1);
        ck_assert_int_eq(host[4], 0x01010101);
        ck_assert_int_eq(host[5], round);
    }
}

TEST(strided_copies_casts_and_fills_are_replayed)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_array *flipped = indexed(array, "::-1, ::-1");
    FERRY_AUTO ferry_array *column = indexed(array, ":, 0");
    FERRY_AUTO ferry_array *copy = NULL;
    FERRY_AUTO ferry_array *reals = NULL;
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(ferry_array_copy(flipped, 0, stream, &copy));
    CK_OK(ferry_array_astype(flipped, ferry_float64, 0, stream, &reals));
    CK_OK(ferry_array_fill(column, FERRY_VALUE(7), stream));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    replay(graph, stream, 1);
    CK_HOLDS(copy, int32_t, 4, 3, 2, 1);
    CK_HOLDS(reals, double, 4, 3, 2, 1);
    replay(graph, stream, 1);
    CK_HOLDS(copy, int32_t, 4, 7, 2, 7);
    CK_HOLDS(reals, double, 4, 7, 2, 7);
}

TEST(an_overlapping_copy_reads_its_source_first_at_each_replay)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_array *flipped = indexed(array, "::-1, ::-1");
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(ferry_array_assign(array, flipped, stream));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    replay(graph, stream, 3);
    CK_HOLDS(array, int32_t, 4, 3, 2, 1);
}

TEST(views_of_pinned_arrays_cross_in_both_directions)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_array *pinned = NULL;
    CK_OK(ferry_pinned_array(FERRY_SHAPE(2, 4), ferry_int32, NULL, 0, &pinned));
    FERRY_AUTO ferry_array *even = indexed(pinned, ":, ::2");
    FERRY_AUTO ferry_array *odd = indexed(pinned, ":, 1::2");
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(ferry_copy_to_device(array, even, stream));
    add(array, 1, stream);
    CK_OK(ferry_copy_to_host(array, odd, stream));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    memcpy(ferry_array_data(pinned), (int32_t[]){10, 0, 20, 0, 30, 0, 40, 0}, 32);
    replay(graph, stream, 1);
    CK_HOLDS(pinned, int32_t, 10, 11, 20, 21, 30, 31, 40, 41);
}

TEST(a_fill_with_a_long_item_keeps_its_value)
{
    FERRY_AUTO ferry_dtype *wide = NULL;
    CK_OK(ferry_dtype_parse("S300", &wide));
    FERRY_AUTO ferry_array *array = NULL;
    CK_OK(ferry_device_zeros(FERRY_SHAPE(3), wide, NULL, &array));
    FERRY_AUTO ferry_stream *stream = recording_stream();
    char text[] = "first";
    CK_OK(ferry_array_fill(array, FERRY_VALUE((const char *)text), stream));
    text[0] = '?';
    FERRY_AUTO ferry_graph *graph = ended(stream);
    replay(graph, stream, 2);
    char got[3][300];
    CK_OK(ferry_download(array, got, sizeof got, NULL));
    ck_assert_str_eq(got[0], "first");
    ck_assert_str_eq(got[2], "first");
}

typedef struct sightings {
    const int *watched;
    ferry_stream *stream;
    int values[3], count;
} sightings;

static void note(ferry_stream *stream, ferry_status status, void *argument)
{
    sightings *self = argument;
    self->stream = stream;
    self->values[self->count++] = status == FERRY_OK ? *self->watched : -1;
}

TEST(host_functions_run_in_their_place)
{
    FERRY_AUTO ferry_function *increment = test_function("increment");
    FERRY_AUTO ferry_memory *counter = zeroed(sizeof(int));
    FERRY_AUTO ferry_memory *pinned = NULL;
    CK_OK(ferry_memhostalloc(NULL, sizeof(int), 0, &pinned));
    sightings seen = {.watched = ferry_host_pointer(pinned)};
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(FERRY_LAUNCH(increment, FERRY_GRID(1, 1, .stream = stream), counter, 1));
    CK_OK(ferry_device_to_host(ferry_host_pointer(pinned), counter, sizeof(int), stream));
    CK_OK(ferry_stream_add_callback(stream, note, &seen));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    replay(graph, NULL, 3);
    CK_SAME(seen.values, 1, 2, 3);
    ck_assert_ptr_eq(seen.stream, stream);
}

TEST(a_cooperative_launch_stays_cooperative)
{
    FERRY_AUTO ferry_function *meet = test_function("meet");
    FERRY_AUTO ferry_memory *arrivals = zeroed(sizeof(int));
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(ferry_device_memset(arrivals, 0, sizeof(int), stream));
    CK_OK(FERRY_LAUNCH(meet, FERRY_GRID(2, 1, .stream = stream, .flags = FERRY_COOPERATIVE),
                       arrivals));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    replay(graph, stream, 2);
    ck_assert_int_eq(int_at(arrivals, 0), 2);
}

TEST_ALONE(the_cpu_checks_a_replay_as_it_does_a_launch)
{
    test_use_cpu_devices(1);
    FERRY_AUTO ferry_function *increment = test_function("increment");
    FERRY_AUTO ferry_memory *two = zeroed(2 * sizeof(int));
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(FERRY_LAUNCH(increment, FERRY_GRID(1, 3, .stream = stream), two, 3));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    CK_OK(ferry_graph_launch(graph, stream));
    CK_FAILS(ferry_stream_synchronize(stream), FERRY_CUDA_API_ERROR, "increment");
}
