/* Streams, events and host functions. */
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "tests/driver/common.h"

typedef ferry_status stream_maker(ferry_context *context, ferry_stream **out);

static stream_maker *const default_streams[] = {ferry_default_stream, ferry_legacy_default_stream,
                                                ferry_per_thread_default_stream};

TEST_LOOP(a_default_stream_is_an_object_and_does_not_wait, 3)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(default_streams[_i](NULL, &stream));
    ck_assert_uint_eq((uintptr_t)ferry_stream_handle(stream), _i);
    FERRY_AUTO ferry_memory *memory = new_mapped_memory(64);
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(memory, 1, 64, stream));
    ck_assert(!is_done(stream));
    ck_assert_int_eq(first_host_byte(memory), 0);
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert(is_done(stream));
    ck_assert_int_eq(first_host_byte(memory), 1);
}

TEST(no_stream_comes_after_ordinary_streams)
{
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_memory *memory = new_mapped_memory(64);
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(memory, 1, 64, stream));
    test_gate_open_soon(gate);
    ck_assert_int_eq(first_byte(memory), 1);

    gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(memory, 2, 64, stream));
    test_gate_open_soon(gate);
    CK_OK(ferry_stream_synchronize(NULL));
    ck_assert_int_eq(first_host_byte(memory), 2);
}

TEST(ordinary_streams_come_after_the_default_one)
{
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_memory *memory = new_mapped_memory(64);
    test_gate *gate = test_gate_close(NULL);
    CK_OK(ferry_device_memset(memory, 1, 64, stream));
    ck_assert(!is_done(stream));
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_int_eq(first_host_byte(memory), 1);
}

TEST(only_a_wait_for_the_context_covers_a_non_blocking_stream)
{
    FERRY_AUTO ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_memory *memory = new_mapped_memory(64);
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(memory, 1, 64, stream));
    CK_OK(ferry_stream_synchronize(NULL));
    ck_assert_int_eq(first_host_byte(memory), 0);
    test_gate_open_soon(gate);
    CK_OK(ferry_synchronize());
    ck_assert_int_eq(first_host_byte(memory), 1);
}

static void *query_elsewhere(void *stream)
{
    return is_done(stream) ? stream : NULL;
}

TEST(the_per_thread_stream_differs_between_threads)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_per_thread_default_stream(NULL, &stream));
    test_gate *gate = test_gate_close(stream);
    pthread_t thread;
    void *done;
    ck_assert_int_eq(pthread_create(&thread, NULL, query_elsewhere, stream), 0);
    pthread_join(thread, &done);
    ck_assert_ptr_nonnull(done);
    ck_assert(!is_done(stream));
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
}

TEST(an_external_stream_is_the_same_queue_and_is_left_open)
{
    FERRY_AUTO ferry_stream *owner = new_stream(0);
    FERRY_AUTO ferry_memory *memory = new_mapped_memory(64);
    ferry_stream *borrowed;
    CK_OK(ferry_external_stream(NULL, ferry_stream_handle(owner), &borrowed));
    ck_assert_ptr_eq(ferry_stream_handle(borrowed), ferry_stream_handle(owner));
    test_gate *gate = test_gate_close(owner);
    CK_OK(ferry_device_memset(memory, 1, 64, borrowed));
    ck_assert(!is_done(borrowed));
    ferry_release(borrowed);
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(owner));
    ck_assert_int_eq(first_host_byte(memory), 1);
}

TEST_ALONE(the_cpu_refuses_a_handle_that_is_not_its_own)
{
    use_cpu_with("FERRY_CPU_DEVICES", "1");
    ferry_stream *stream = NULL;
    CK_FAILS(ferry_external_stream(NULL, &stream, &stream), FERRY_VALUE_ERROR, "not the handle");
    CK_FAILS(ferry_stream_create(NULL, 8, &stream), FERRY_VALUE_ERROR, "flags 0x8");
}

TEST(the_work_of_a_released_stream_still_runs)
{
    test_skip_under_memcheck("with the tool, the driver waits for the work behind the gate");
    FERRY_AUTO ferry_memory *memory = new_mapped_memory(64);
    FERRY_AUTO ferry_stream *first = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_stream *second = new_stream(FERRY_STREAM_NON_BLOCKING);
    test_gate *gate = test_gate_close(first);
    CK_OK(ferry_stream_wait(second, first));
    CK_OK(ferry_device_memset(memory, 1, 64, second));
    ck_assert(!is_done(second));
    ferry_release(second);
    ck_assert_int_eq(first_host_byte(memory), 0);
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
    ck_assert_int_eq(first_host_byte(memory), 1);
}

TEST(a_scope_waits_for_its_stream)
{
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_memory *memory = new_mapped_memory(64);
    ferry_status status = FERRY_OK;
    {
        FERRY_AUTO_SYNCHRONIZE(stream, &status);
        test_gate *gate = test_gate_close(stream);
        CK_OK(ferry_device_memset(memory, 1, 64, stream));
        test_gate_open_soon(gate);
    }
    CK_OK(status);
    ck_assert_int_eq(first_host_byte(memory), 1);
    {
        FERRY_AUTO_SYNCHRONIZE(memory, &status);
    }
    CK_FAILS(status, FERRY_TYPE_ERROR, "must be a stream");
}

static ferry_event *new_event(unsigned flags)
{
    ferry_event *event = NULL;
    CK_OK(ferry_event_create(NULL, flags, &event));
    return event;
}

TEST(an_event_holds_back_a_stream_and_not_the_host)
{
    FERRY_AUTO ferry_stream *first = new_stream(0);
    FERRY_AUTO ferry_stream *second = new_stream(0);
    FERRY_AUTO ferry_event *event = new_event(FERRY_EVENT_NO_TIMING);
    ck_assert_ptr_nonnull(ferry_event_handle(event));
    bool done = false;
    CK_OK(ferry_event_query(event, &done));
    ck_assert(done);

    test_gate *gate = test_gate_close(first);
    CK_OK(ferry_event_record(event, first));
    CK_OK(ferry_event_wait(event, second));
    CK_OK(ferry_event_query(event, &done));
    ck_assert(!done);
    ck_assert(!is_done(second));
    test_gate_open_soon(gate);
    CK_OK(ferry_event_synchronize(event));
    ck_assert(is_done(first));
    CK_OK(ferry_stream_synchronize(second));
}

TEST_LOOP(events_time_what_lies_between_them, 2)
{
    FERRY_AUTO ferry_stream *stream = _i ? new_stream(0) : NULL;
    FERRY_AUTO ferry_event *start = new_event(0);
    FERRY_AUTO ferry_event *end = new_event(0);
    FERRY_AUTO ferry_event *untimed = new_event(FERRY_EVENT_NO_TIMING);
    float milliseconds = 0;
    CK_FAILS(ferry_event_elapsed_time(start, end, &milliseconds), FERRY_CUDA_API_ERROR,
             "not been recorded");
    CK_OK(ferry_event_record(start, stream));
    CK_OK(ferry_event_synchronize(start));
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_event_record(end, stream));
    CK_FAILS(ferry_event_elapsed_time(start, end, &milliseconds), FERRY_CUDA_API_ERROR,
             "not complete");
    CK_FAILS(ferry_event_elapsed_time(start, untimed, &milliseconds), FERRY_CUDA_API_ERROR,
             "without timing");
    test_gate_open_soon(gate);
    CK_OK(ferry_event_synchronize(end));
    CK_OK(ferry_event_elapsed_time(start, end, &milliseconds));
    ck_assert_float_ge(milliseconds, 20); /* the gate sleeps for 30 */
}

typedef struct observation {
    ferry_memory *memory;
    ferry_stream *stream;
    ferry_status status, driver_call;
    int byte;
    bool explained;
} observation;

static void observe(ferry_stream *stream, ferry_status status, void *argument)
{
    observation *seen = argument;
    seen->stream = stream;
    seen->status = status;
    seen->byte = first_host_byte(seen->memory);
    seen->driver_call = ferry_device_memset(seen->memory, 9, 1, stream);
    seen->explained = strstr(ferry_last_error(), "host function") != NULL;
    ferry_release(seen->memory);
}

TEST(a_host_function_runs_in_order_and_may_only_release)
{
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_memory *mapped = new_mapped_memory(64);
    observation seen = {.status = FERRY_RUNTIME_ERROR};
    int finalized = 0;
    CK_OK(ferry_memory_from_pointer(NULL, ferry_device_pointer(mapped), 64, count_call, &finalized,
                                    &seen.memory));
    CK_OK(ferry_device_memset(mapped, 1, 64, stream));
    CK_OK(ferry_stream_add_callback(stream, observe, &seen));
    CK_OK(ferry_device_memset(mapped, 2, 64, stream));
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_ptr_eq(seen.stream, stream);
    ck_assert_int_eq(seen.status, FERRY_OK);
    ck_assert_int_eq(seen.byte, 1);
    ck_assert_int_eq(seen.driver_call, FERRY_CUDA_DRIVER_ERROR);
    ck_assert(seen.explained);
    ck_assert_int_eq(finalized, 1);
    CK_FAILS(ferry_stream_add_callback(stream, NULL, NULL), FERRY_TYPE_ERROR, "function is NULL");
}

TEST(the_host_copy_only_queues_and_keeps_pinned_memory)
{
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    ferry_memory *source = new_mapped_memory(4096);
    memset(ferry_host_pointer(source), 6, 4096);
    unsigned char result[4096] = {0};
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_host_to_host(result, ferry_host_pointer(source), sizeof result, stream));
    ferry_release(source);
    FERRY_AUTO ferry_memory *successor = new_mapped_memory(4096);
    ck_assert_int_eq(result[0], 0);
    test_gate_open_soon(gate);
    CK_OK(ferry_host_to_host(result + 1, result, sizeof result - 1, NULL));
    ck_assert_int_eq(result[0] + result[4095], 12);
    CK_FAILS(ferry_host_to_host(NULL, result, 1, stream), FERRY_TYPE_ERROR, "dst is NULL");
}

TEST(the_host_copy_refuses_what_is_not_host_memory)
{
    FERRY_AUTO ferry_memory *pinned = new_mapped_memory(64);
    FERRY_AUTO ferry_memory *device = new_device_memory(64);
    char bytes[65] = {1};
    CK_FAILS(ferry_host_to_host(ferry_host_pointer(pinned), bytes, 65, NULL), FERRY_VALUE_ERROR,
             "past the end of dst");
    CK_FAILS(ferry_host_to_host(bytes, ferry_host_pointer(pinned), 65, NULL), FERRY_VALUE_ERROR,
             "past the end of src");
    CK_FAILS(ferry_host_to_host(bytes, ferry_device_pointer(device), 64, NULL), FERRY_TYPE_ERROR,
             "in device memory");
    ck_assert_int_eq(first_host_byte(pinned), 0);
    ck_assert_int_eq(bytes[0], 1);
}

TEST_ALONE(checking_shows_a_missing_synchronize)
{
    use_cpu_with("FERRY_CHECK", "1");
    FERRY_AUTO ferry_stream *first = new_stream(0);
    FERRY_AUTO ferry_stream *second = new_stream(0);
    FERRY_AUTO ferry_memory *device = new_device_memory(64);
    FERRY_AUTO ferry_memory *host = NULL;
    CK_OK(ferry_memhostalloc(NULL, 64, 0, &host));
    ck_assert_int_eq(first_byte(device), 0xff);

    CK_OK(ferry_device_memset(device, 1, 64, first));
    CK_OK(ferry_stream_wait(second, first));
    CK_OK(ferry_device_to_host(ferry_host_pointer(host), device, 64, second));
    CK_OK(ferry_stream_synchronize(first));
    ck_assert_int_eq(first_host_byte(host), 0xff); /* the wrong stream was waited for */
    CK_OK(ferry_stream_synchronize(second));
    ck_assert_int_eq(first_host_byte(host), 1);

    ferry_clear(&device);
    device = new_device_memory(64);
    ck_assert_int_eq(first_byte(device), 0xff); /* a reused block is poisoned again */
}

static void raise_flag(ferry_stream *stream, ferry_status status, void *flag)
{
    (void)stream;
    (void)status;
    *(atomic_bool *)flag = true;
}

TEST_ALONE(held_work_runs_in_the_end_unasked)
{
    use_cpu_with("FERRY_CHECK", "1");
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    atomic_bool flag = false;
    CK_OK(ferry_stream_add_callback(stream, raise_flag, &flag));
    ck_assert(!flag);
    while (!flag)
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    CK_OK(ferry_stream_synchronize(stream));
}
