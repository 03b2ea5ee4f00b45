#include "tests/support/gate.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "tests/support/harness.h"

/* compute-sanitizer makes the driver wait in calls that otherwise do not. Under it a gate gives way
 * after this long, and its test is skipped. */
enum {
    MEMCHECK_PATIENCE_SECONDS = 2
};

struct test_gate {
    bool open, gave_way;
    long delay; /* in nanoseconds */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER;

static void hold(ferry_stream *stream, ferry_status status, void *argument)
{
    (void)stream;
    (void)status;
    test_gate *gate = argument;
    const struct timespec deadline = {.tv_sec = time(NULL) + 1 + MEMCHECK_PATIENCE_SECONDS};
    const bool is_patient = !getenv("FERRY_TEST_MEMCHECK");
    pthread_mutex_lock(&lock);
    int error = 0;
    while (!gate->open && !error)
        error = is_patient ? pthread_cond_wait(&opened, &lock)
                           : pthread_cond_timedwait(&opened, &lock, &deadline);
    const bool gave_way = gate->gave_way = !gate->open;
    pthread_mutex_unlock(&lock);
    if (gave_way)
        return; /* the test still has the gate */
    nanosleep(&(struct timespec){.tv_nsec = gate->delay}, NULL);
    free(gate);
}

test_gate *test_gate_close(ferry_stream *stream)
{
    test_gate *gate = calloc(1, sizeof *gate);
    ck_assert_ptr_nonnull(gate);
    CK_OK(ferry_stream_add_callback(stream, hold, gate));
    return gate;
}

static void open_after(test_gate *gate, long delay)
{
    pthread_mutex_lock(&lock);
    const bool gave_way = gate->gave_way;
    *gate = (test_gate){.open = true, .delay = delay};
    pthread_cond_broadcast(&opened);
    pthread_mutex_unlock(&lock);
    if (gave_way) {
        free(gate);
        test_skip("with the tool, the driver waits for the work behind the gate");
    }
}

void test_gate_open(test_gate *gate)
{
    open_after(gate, 0);
}

void test_gate_open_soon(test_gate *gate)
{
    open_after(gate, 30000000);
}
