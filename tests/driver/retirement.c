/* What outlives what: contexts that close, memory that another device uses, and long backlogs. */
#include <pthread.h>

#include "driver/platform/platform.h"
#include "tests/driver/common.h"
#include "tests/support/standin.h"

static ferry_context *context_of_device(int id)
{
    ferry_device *device;
    ferry_context *context = NULL;
    CK_OK(ferry_get_device(id, &device));
    CK_OK(ferry_device_get_primary_context(device, &context));
    return context;
}

static ferry_stream *new_stream_on_second_device(void)
{
    FERRY_AUTO ferry_context *context = context_of_device(1);
    ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(context, 0, &stream));
    return stream;
}

/* Queues a copy from the first device to the second, on a stream of the second. */
static void send_and_release(ferry_memory *source, ferry_stream *stream)
{
    FERRY_AUTO ferry_memory *target = NULL;
    CK_OK(ferry_memalloc(ferry_stream_context(stream), ferry_memory_size(source), &target));
    CK_OK(ferry_device_to_device(target, source, ferry_memory_size(source), stream));
    ferry_release(source);
}

TEST_ALONE(closing_waits_for_what_another_device_still_uses)
{
    use_cpu_with("FERRY_CPU_DEVICES", "2");
    static char bytes[64];
    int finalized = 0;
    ferry_memory *source;
    CK_OK(ferry_memory_from_pointer(NULL, bytes, sizeof bytes, count_call, &finalized, &source));
    ferry_stream *stream = new_stream_on_second_device();
    test_gate *gate = test_gate_close(stream);
    send_and_release(source, stream);
    ferry_release(stream);
    test_gate_open_soon(gate);
    CK_OK(ferry_close());
    ck_assert_int_eq(finalized, 1);
}

TEST_ALONE(running_out_waits_for_what_another_device_still_uses)
{
    use_cpu_with("FERRY_CPU_DEVICES", "2");
    setenv("FERRY_CPU_MEMORY", "10M", 1);
    FERRY_AUTO ferry_stream *stream = new_stream_on_second_device();
    test_gate *gate = test_gate_close(stream);
    send_and_release(new_device_memory(6 * MIB), stream);
    CK_OK(ferry_synchronize());
    test_gate_open_soon(gate);
    ferry_release(new_device_memory(7 * MIB));
}

TEST_ALONE(a_pin_released_on_one_device_can_be_made_again_on_another)
{
    use_cpu_with("FERRY_CPU_DEVICES", "2");
    static char bytes[256];
    FERRY_AUTO ferry_stream *stream = new_stream_on_second_device();
    FERRY_AUTO ferry_memory *pinned = NULL;
    CK_OK(ferry_mempin(ferry_stream_context(stream), bytes, 256, FERRY_HOST_MAPPED, &pinned));
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(pinned, 1, sizeof bytes, stream));
    ferry_clear(&pinned);
    test_gate_open_soon(gate);
    CK_OK(ferry_mempin(NULL, bytes, sizeof bytes, 0, &pinned));
    ck_assert_int_eq(bytes[255], 1);
}

TEST_ALONE(the_last_release_after_a_close_does_not_wait)
{
    ferry_device *device;
    CK_OK(ferry_get_device(0, &device));
    ferry_memory *memory = new_device_memory(64);
    CK_OK(ferry_close());
    CK_OK(ferry_context_push(ferry_memory_context(memory)));
    test_gate *gate = test_gate_close(NULL);
    CK_OK(ferry_context_pop(ferry_memory_context(memory)));
    ferry_release(memory);
    ck_assert(ferry_device_is_open(device));
    test_gate_open(gate);
    CK_OK(ferry_close());
    ck_assert(!ferry_device_is_open(device));
}

TEST_ALONE(a_closed_context_lasts_while_another_device_uses_its_memory)
{
    use_cpu_with("FERRY_CPU_DEVICES", "2");
    static char bytes[64];
    int finalized = 0;
    ferry_memory *source;
    CK_OK(ferry_memory_from_pointer(NULL, bytes, sizeof bytes, count_call, &finalized, &source));
    CK_OK(ferry_close());
    FERRY_AUTO ferry_stream *stream = new_stream_on_second_device();
    test_gate *gate = test_gate_close(stream);
    send_and_release(source, stream);
    ck_assert_int_eq(finalized, 0);
    test_gate_open(gate);
    CK_OK(ferry_close());
    ck_assert_int_eq(finalized, 1);
}

static void *allocate_and_release(void *unused)
{
    ferry_release(new_device_memory(64));
    return unused;
}

static ferry_status open_after_another_thread(int device, fy_native_context **out)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, allocate_and_release, NULL), 0);
    pthread_join(thread, NULL);
    return fy_cpu_backend.open(device, out);
}

TEST_ALONE(a_device_that_is_slow_to_open_does_not_hold_up_another)
{
    use_cpu_with("FERRY_CPU_DEVICES", "2");
    ferry_release(context_of_device(0));
    static fy_backend slow;
    slow = fy_cpu_backend;
    slow.open = open_after_another_thread;
    fy_platform.backend = &slow;
    FERRY_AUTO ferry_context *second = context_of_device(1);
    ck_assert_int_eq(ferry_device_id(ferry_context_device(second)), 1);
}

/* A host function holds its stream, so the owner cannot tell when ferry lets go of it. */
TEST_ALONE(an_external_stream_is_not_touched_once_its_work_is_over)
{
    const standin_control_table *standin = test_use_standin();
    FERRY_AUTO ferry_stream *owner = new_stream(0);
    ferry_stream *borrowed;
    CK_OK(ferry_external_stream(NULL, ferry_stream_handle(owner), &borrowed));
    test_gate *gate = test_gate_close(borrowed);
    ferry_release(borrowed);
    standin->fail_call("cuEventRecord", 1, 1);
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(owner));
    ck_assert_ptr_null(standin->failed());
}

/* At this length, a cost for each call that grows with the backlog would take minutes. */
enum {
    BACKLOG = 100000
};

TEST_ALONE(a_long_backlog_of_released_blocks_does_not_slow_later_calls)
{
    use_cpu_with("FERRY_CHECK", "0");
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    test_gate *gate = test_gate_close(stream);
    bool failed = false;
    for (int i = 0; i < BACKLOG && !failed; i++) {
        FERRY_AUTO ferry_memory *from = NULL;
        FERRY_AUTO ferry_memory *to = NULL;
        failed = ferry_memalloc(NULL, 64, &from) || ferry_memalloc(NULL, 64, &to) ||
                 ferry_device_to_device(to, from, 64, stream) ||
                 (i % 2 && !ferry_device_pointer(to));
    }
    ck_assert_msg(!failed, "%s", ferry_last_error());
    size_t device;
    size_t pinned;
    CK_OK(ferry_get_pool_info(NULL, &device, &pinned));
    ck_assert_uint_eq(device, (size_t)2 * BACKLOG * 512);
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
}

TEST_ALONE(thousands_of_busy_streams_are_released_quickly)
{
    use_cpu_with("FERRY_CHECK", "0");
    static ferry_stream *streams[3000];
    FERRY_AUTO ferry_stream *first = new_stream(0);
    test_gate *gate = test_gate_close(first);
    for (size_t i = 0; i < sizeof streams / sizeof *streams; i++) {
        streams[i] = new_stream(0);
        CK_OK(ferry_stream_wait(streams[i], first));
    }
    for (size_t i = 0; i < sizeof streams / sizeof *streams; i++)
        ferry_release(streams[i]);
    ck_assert(!is_done(NULL));
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
    ck_assert(is_done(NULL));
}
