/* What a graph keeps, and for how long. */
#include "tests/graph/common.h"

TEST(a_graph_keeps_its_operands_and_gives_them_back)
{
    FERRY_AUTO ferry_array *result = square();
    size_t before = live_bytes();
    ferry_array *source = square();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    add(source, 1, stream);
    CK_OK(ferry_copy_to_device(result, source, stream));
    ferry_release(source);
    ferry_graph *graph = ended(stream);
    CK_OK(ferry_trim(NULL));
    FERRY_AUTO ferry_array *other = square();
    replay(graph, stream, 2);
    CK_HOLDS(result, int32_t, 3, 4, 5, 6);
    CK_HOLDS(other, int32_t, 1, 2, 3, 4);
    ferry_clear(&other);
    ferry_release(graph);
    ck_assert_uint_eq(live_bytes(), before);
}

TEST(a_graph_may_be_released_while_it_is_queued)
{
    FERRY_AUTO ferry_array *result = square();
    ferry_array *source = square();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    add(source, 5, stream);
    CK_OK(ferry_copy_to_device(result, source, stream));
    ferry_graph *graph = ended(stream);
    ferry_release(source);
    test_delay(stream);
    CK_OK(ferry_graph_launch(graph, stream));
    ferry_release(graph);
    FERRY_AUTO ferry_array *other = square();
    CK_OK(ferry_stream_synchronize(stream));
    CK_HOLDS(result, int32_t, 6, 7, 8, 9);
    CK_HOLDS(other, int32_t, 1, 2, 3, 4);
}

TEST(temporaries_of_a_loop_share_their_memory)
{
    FERRY_AUTO ferry_array *array = square();
    size_t before = live_bytes();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    size_t with_one = 0;
    for (int step = 0; step < 10; step++) {
        FERRY_AUTO ferry_array *temporary = NULL;
        CK_OK(ferry_array_copy(array, 0, stream, &temporary));
        add(temporary, 1, stream);
        CK_OK(ferry_copy_to_device(array, temporary, stream));
        with_one = step == 0 ? live_bytes() : with_one;
    }
    FERRY_AUTO ferry_graph *graph = ended(stream);
    ck_assert_uint_gt(with_one, before);
    ck_assert_uint_eq(live_bytes(), with_one);
    replay(graph, stream, 2);
    CK_HOLDS(array, int32_t, 21, 22, 23, 24);
}

TEST(a_temporary_that_another_stream_read_is_not_shared)
{
    FERRY_AUTO ferry_array *result = square();
    FERRY_AUTO ferry_stream *side = new_stream();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    FERRY_AUTO ferry_array *temporary = NULL;
    CK_OK(ferry_device_ones(FERRY_SHAPE(2, 2), ferry_int32, stream, &temporary));
    CK_OK(ferry_stream_wait(side, stream));
    CK_OK(ferry_copy_to_device(result, temporary, side));
    ferry_clear(&temporary);
    size_t with_one = live_bytes();
    CK_OK(ferry_device_zeros(FERRY_SHAPE(2, 2), ferry_int32, stream, &temporary));
    ck_assert_uint_gt(live_bytes(), with_one);
    FERRY_AUTO ferry_graph *graph = ended(stream);
    replay(graph, stream, 2);
    CK_HOLDS(result, int32_t, 1, 1, 1, 1);
}

TEST(releasing_the_stream_abandons_the_recording)
{
    size_t before = live_bytes();
    FERRY_AUTO ferry_stream *side = new_stream();
    ferry_stream *stream = recording_stream();
    ferry_array *array = square();
    CK_OK(ferry_stream_wait(side, stream));
    add(array, 1, side);
    ferry_release(stream);
    add(array, 10, side);
    CK_OK(ferry_stream_synchronize(side));
    CK_HOLDS(array, int32_t, 11, 12, 13, 14);
    ferry_release(array);
    ck_assert_uint_eq(live_bytes(), before);
}

TEST(a_stream_is_abandoned_even_with_arrays_that_were_made_on_it)
{
    size_t before = live_bytes();
    ferry_stream *stream = recording_stream();
    ferry_array *array = NULL;
    CK_OK(ferry_device_ones(FERRY_SHAPE(2, 2), ferry_int32, stream, &array));
    add(array, 1, stream);
    ferry_release(stream);
    ferry_release(array);
    ck_assert_uint_eq(live_bytes(), before);
}

TEST(memory_that_was_unpinned_stops_the_replay)
{
    FERRY_AUTO ferry_memory *device = zeroed(64);
    FERRY_AUTO ferry_memory *pinned = NULL;
    char *host = aligned_alloc(4096, 4096);
    CK_OK(ferry_mempin(NULL, host, 4096, 0, &pinned));
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(ferry_device_to_host(host, device, 64, stream));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    replay(graph, stream, 1);
    CK_OK(ferry_memunpin(pinned));
    free(host);
    CK_FAILS(ferry_graph_launch(graph, stream), FERRY_DEAD_MEMORY_ERROR, "unpinned");
}
