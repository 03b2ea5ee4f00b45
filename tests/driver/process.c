/* ferry's threads end, and the program's may be cancelled.
 * Faults go to the waits that cover them. */
#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/driver/stamps.h"

static int count_threads_of_ferry(void)
{
    DIR *tasks = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(tasks);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        char path[300], name[32] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", entry->d_name);
        FILE *file = fopen(path, "r");
        if (file) {
            count += fgets(name, sizeof name, file) && strncmp(name, "ferry-", 6) == 0;
            fclose(file);
        }
    }
    closedir(tasks);
    return count;
}

static void do_nothing(ferry_stream *stream, ferry_status status, void *unused)
{
    (void)stream;
    (void)status;
    (void)unused;
}

TEST_ALONE(idle_streams_hold_no_thread_and_idle_threads_end)
{
    use_cpu_with("FERRY_CHECK", "0");
    FERRY_AUTO ferry_memory *memory = new_device_memory(32 * MIB);
    static ferry_stream *streams[500];
    for (int round = 0; round < 2; round++) {
        CK_OK(ferry_device_memset(memory, round, 32 * MIB, NULL));
        for (int i = 0; i < 500; i++) {
            if (!streams[i])
                streams[i] = new_stream(0);
            CK_OK(ferry_stream_add_callback(streams[i], do_nothing, NULL));
            CK_OK(ferry_stream_synchronize(streams[i]));
        }
        ck_assert_int_gt(count_threads_of_ferry(), 0);
        ck_assert_int_le(count_threads_of_ferry(), ferry_get_num_threads() + 2);
        while (round == 0 && count_threads_of_ferry() > 0)
            usleep(20000);
    }
    ck_assert_int_eq(first_byte(memory), 1);
    for (int i = 0; i < 500; i++)
        ferry_release(streams[i]);
}

typedef struct waiter {
    int way;
    ferry_stream *stream;
    ferry_event *event;
    ferry_memory *memory;
    ferry_status status;
} waiter;

static void *wait_and_end(void *argument)
{
    static char bytes[4 * MIB];
    waiter *self = argument;
    pthread_cancel(pthread_self()); /* which acts at the first cancellation point */
    if (self->way == 0)
        self->status = ferry_stream_synchronize(self->stream);
    else if (self->way == 1)
        self->status = ferry_event_synchronize(self->event);
    else if (self->way == 2)
        self->status = ferry_synchronize();
    else
        self->status = ferry_device_to_host(bytes, self->memory, sizeof bytes, self->stream);
    pthread_testcancel();
    return NULL;
}

TEST_LOOP(a_thread_that_is_cancelled_in_a_wait_ends_after_it, 4)
{
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_memory *memory = new_device_memory(4 * MIB);
    FERRY_AUTO ferry_event *event = NULL;
    CK_OK(ferry_event_create(NULL, 0, &event));
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_event_record(event, stream));
    waiter state = {_i, stream, event, memory, FERRY_RUNTIME_ERROR};
    pthread_t thread;
    void *result = NULL;
    ck_assert_int_eq(pthread_create(&thread, NULL, wait_and_end, &state), 0);
    test_gate_open_soon(gate);
    pthread_join(thread, &result);
    ck_assert_ptr_eq(result, PTHREAD_CANCELED);
    CK_OK(state.status);
    CK_OK(ferry_synchronize());
}

/* Returns when the fault has happened. */
static ferry_stream *new_faulted_stream(unsigned flags, uintptr_t address)
{
    FERRY_AUTO ferry_function *mover = new_byte_mover();
    ferry_stream *stream = new_stream(flags);
    store_byte(mover, (void *)address, 1, stream);
    while (!is_done(stream))
        usleep(100);
    return stream;
}

TEST_ALONE(on_the_cpu_each_stream_reports_its_own_fault_once)
{
    use_cpu_with("FERRY_CHECK", "0");
    FERRY_AUTO ferry_stream *first = new_faulted_stream(FERRY_STREAM_NON_BLOCKING, 0x10);
    FERRY_AUTO ferry_stream *second = new_faulted_stream(FERRY_STREAM_NON_BLOCKING, 0x20);
    FERRY_AUTO ferry_stream *idle = new_stream(0);
    CK_OK(ferry_stream_synchronize(idle));
    CK_OK(ferry_stream_synchronize(NULL));
    CK_FAILS(ferry_stream_synchronize(second), FERRY_CUDA_API_ERROR, "0x20");
    CK_FAILS(ferry_stream_synchronize(first), FERRY_CUDA_API_ERROR, "0x10");
    CK_OK(ferry_synchronize());
}

/* The default stream, a stream that followed it, an event,
 * and the device after the stream's end. */
TEST_ALONE_LOOP(on_the_cpu_any_wait_that_covers_a_fault_reports_it, 4)
{
    use_cpu_with("FERRY_CHECK", "0");
    FERRY_AUTO ferry_stream *stream = new_faulted_stream(_i ? FERRY_STREAM_NON_BLOCKING : 0, 0x10);
    FERRY_AUTO ferry_stream *follower = new_stream(FERRY_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_event *event = NULL;
    CK_OK(ferry_event_create(NULL, 0, &event));
    CK_OK(ferry_event_record(event, stream));
    CK_OK(ferry_stream_wait(follower, stream));
    ferry_clear(&stream);
    CK_FAILS(_i == 0   ? ferry_stream_synchronize(NULL)
             : _i == 1 ? ferry_stream_synchronize(follower)
             : _i == 2 ? ferry_event_synchronize(event)
                       : ferry_synchronize(),
             FERRY_CUDA_API_ERROR, "0x10");
    CK_OK(ferry_synchronize());
}
