/* Graphs among several streams and threads. */
#include <pthread.h>

#include "tests/graph/common.h"

static void pause_briefly(ferry_stream *stream, ferry_status status, void *argument)
{
    (void)stream, (void)status, (void)argument;
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

TEST_LOOP(another_stream_forks_and_joins, 2)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_array *copy = square();
    FERRY_AUTO ferry_array *result = square();
    FERRY_AUTO ferry_event *event = NULL;
    CK_OK(ferry_event_create(NULL, 0, &event));
    FERRY_AUTO ferry_stream *side = new_stream();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(ferry_stream_add_callback(stream, pause_briefly, NULL));
    add(array, 10, stream);
    CK_OK(ferry_event_record(event, stream));
    CK_OK(_i ? ferry_event_wait(event, side) : ferry_stream_wait(side, stream));
    CK_OK(ferry_copy_to_device(copy, array, side));
    CK_OK(ferry_stream_add_callback(side, pause_briefly, NULL));
    add(copy, 100, side);
    CK_OK(ferry_event_record(event, side));
    CK_OK(_i ? ferry_event_wait(event, stream) : ferry_stream_wait(stream, side));
    CK_OK(ferry_copy_to_device(result, copy, stream));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    replay(graph, side, 2);
    CK_HOLDS(result, int32_t, 121, 122, 123, 124);
}

TEST(a_replay_includes_a_stream_that_never_joined_back)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_stream *side = new_stream();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(ferry_stream_wait(side, stream));
    CK_OK(ferry_stream_add_callback(side, pause_briefly, NULL));
    add(array, 1, side);
    FERRY_AUTO ferry_graph *graph = ended(stream);
    replay(graph, stream, 1);
    CK_HOLDS(array, int32_t, 2, 3, 4, 5);
}

TEST(a_replay_follows_the_streams_earlier_work)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    add(array, 1, stream);
    FERRY_AUTO ferry_graph *graph = ended(stream);
    test_delay(stream);
    CK_OK(ferry_array_fill(array, FERRY_VALUE(5), stream));
    replay(graph, stream, 1);
    CK_HOLDS(array, int32_t, 6, 6, 6, 6);
}

enum {
    THREADS = 4,
    REPLAYS = 25
};

static void *replay_on_own_stream(void *graph)
{
    FERRY_AUTO ferry_stream *stream = new_stream();
    replay(graph, stream, REPLAYS);
    return NULL;
}

/* The graph reads, adds and writes back in three steps, so replays that overlapped would lose. */
TEST(replays_from_many_threads_run_one_after_another)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_array *copy = square();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(ferry_copy_to_device(copy, array, stream));
    add(copy, 1, stream);
    CK_OK(ferry_copy_to_device(array, copy, stream));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, replay_on_own_stream, graph), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CK_HOLDS(array, int32_t, 101, 102, 103, 104);
}

static void *add_and_look(void *array)
{
    add(array, 100, NULL);
    CK_HOLDS((ferry_array *)array, int32_t, 101, 102, 103, 104);
    return NULL;
}

static void on_another_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, function, argument), 0);
    pthread_join(thread, NULL);
}

TEST(the_default_stream_records_one_threads_work)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_array *copy = square();
    CK_OK(ferry_graph_begin(NULL));
    add(array, 1, NULL);
    on_another_thread(add_and_look, array);
    CK_OK(ferry_copy_to_device(copy, array, NULL));
    CK_FAILS(ferry_stream_synchronize(NULL), FERRY_RUNTIME_ERROR, "graph");
    FERRY_AUTO ferry_graph *graph = ended(NULL);
    replay(graph, NULL, 2);
    CK_HOLDS(copy, int32_t, 103, 104, 105, 106);
}

static void *begin_and_leave(void *array)
{
    CK_OK(ferry_graph_begin(NULL));
    add(array, 1, NULL);
    return NULL;
}

TEST(a_thread_that_ends_abandons_its_recording_of_the_default_stream)
{
    size_t before = live_bytes();
    ferry_array *array = square();
    on_another_thread(begin_and_leave, array);
    ferry_release(array);
    ck_assert_uint_eq(live_bytes(), before);
    CK_OK(ferry_graph_begin(NULL));
    ferry_release(ended(NULL));
}

TEST(other_streams_and_waits_for_the_device_go_on_meanwhile)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    add(array, 1, stream);
    on_another_thread(add_and_look, array);
    CK_OK(ferry_synchronize());
    CK_OK(ferry_trim(NULL));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    replay(graph, stream, 1);
    CK_HOLDS(array, int32_t, 102, 103, 104, 105);
}
