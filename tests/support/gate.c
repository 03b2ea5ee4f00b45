#include "tests/support/gate.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "tests/support/harness.h"

struct test_gate {
    bool open;
    long delay; /* in nanoseconds */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER;

static void hold(ferry_stream *stream, ferry_status status, void *argument)
{
    (void)stream;
    (void)status;
    test_gate *gate = argument;
    pthread_mutex_lock(&lock);
    while (!gate->open)
        pthread_cond_wait(&opened, &lock);
    pthread_mutex_unlock(&lock);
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
    *gate = (test_gate){true, delay};
    pthread_cond_broadcast(&opened);
    pthread_mutex_unlock(&lock);
}

void test_gate_open(test_gate *gate)
{
    open_after(gate, 0);
}

void test_gate_open_soon(test_gate *gate)
{
    open_after(gate, 30000000);
}
