/* A signal keeps an event for each piece of pending work, and counts them off when it is read. So
 * no host function is needed, and a stream can wait for it on the device. */
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <time.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/lock.h"
#include "base/thread.h"
#include "compat/hsa/agent.h"

enum {
    SHORTEST_NAP_NS = 10 * 1000,
    LONGEST_NAP_NS = 1000 * 1000
};

struct ferry_hsa_signal {
    fy_object object;
    pthread_mutex_t lock;
    int64_t value; /* before the pending events */
    ferry_event **pending;
    size_t count, capacity;
};

static void destroy_signal(void *object)
{
    ferry_hsa_signal *self = object;
    for (size_t i = 0; i < self->count; i++)
        ferry_release(self->pending[i]);
    free(self->pending);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static const fy_class signal_class = {"an HSA signal", destroy_signal};

/* Counts off the work that is complete. The lock is held. */
static ferry_status settle(ferry_hsa_signal *self)
{
    for (size_t i = self->count; i-- > 0;) {
        bool done = false;
        FERRY_TRY(ferry_event_query(self->pending[i], &done));
        if (!done)
            continue;
        FERRY_AUTO ferry_event *event = self->pending[i];
        self->pending[i] = self->pending[--self->count];
        /* This returns at once, and only a wait reports a fault. */
        ferry_status status = ferry_event_synchronize(event);
        self->value = status == FERRY_OK ? FY_MAX(self->value, INT64_MIN + 1) - 1 : -1;
        FERRY_TRY(status);
    }
    return FERRY_OK;
}

ferry_status ferry_hsa_create_signal(int64_t initial_value, ferry_hsa_signal **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    ferry_hsa_signal *self = fy_object_new(&signal_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    pthread_mutex_init(&self->lock, NULL);
    self->value = initial_value;
    *out = self;
    return FERRY_OK;
}

ferry_status ferry_hsa_stream_add_signal(ferry_stream *stream, ferry_hsa_signal *signal)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(stream);
    FY_REQUIRE_OBJECT(signal, &signal_class);
    FERRY_AUTO ferry_event *event = NULL;
    FERRY_TRY(ferry_event_create(ferry_stream_context(stream), FERRY_EVENT_NO_TIMING, &event));
    FERRY_TRY(ferry_event_record(event, stream));

    FY_LOCKED(&signal->lock);
    FERRY_TRY(
        fy_reserve(&signal->pending, &signal->capacity, signal->count + 1, sizeof(ferry_event *)));
    signal->pending[signal->count++] = ferry_retain(event);
    return FERRY_OK;
}

ferry_status ferry_hsa_stream_last_signal(ferry_stream *stream, ferry_hsa_signal **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    FERRY_AUTO ferry_hsa_signal *signal = NULL;
    FERRY_TRY(ferry_hsa_create_signal(1, &signal));
    FERRY_TRY(ferry_hsa_stream_add_signal(stream, signal));
    *out = ferry_retain(signal);
    return FERRY_OK;
}

ferry_status ferry_hsa_insert_barrier(ferry_stream *stream, ferry_hsa_signal *signal)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(stream);
    FY_REQUIRE_OBJECT(signal, &signal_class);
    FY_LOCKED(&signal->lock);
    if (signal->value > (int64_t)signal->count)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "the signal's queued work brings it only to %" PRId64 ", and not to 0",
                       signal->value - (int64_t)signal->count);
    for (size_t i = 0; i < signal->count; i++)
        FERRY_TRY(ferry_event_wait(signal->pending[i], stream));
    return FERRY_OK;
}

ferry_status ferry_hsa_signal_load(ferry_hsa_signal *self, int64_t *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &signal_class);
    FY_REQUIRE(out);
    FY_LOCKED(&self->lock);
    FERRY_TRY(settle(self));
    *out = self->value;
    return FERRY_OK;
}

ferry_status ferry_hsa_signal_store(ferry_hsa_signal *self, int64_t value)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &signal_class);
    FY_LOCKED(&self->lock);
    FERRY_TRY(settle(self));
    self->value = value;
    return FERRY_OK;
}

/* It polls, because either an event or another thread's store may end the wait. */
ferry_status ferry_hsa_signal_wait_until_ne_one(ferry_hsa_signal *self, double timeout,
                                                bool *changed)
{
    FY_PUBLIC_CALL();
    if (isnan(timeout) || timeout < 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "the timeout %g is no length of time", timeout);
    double deadline = 1e-9 * (double)fy_now() + timeout;
    int64_t value = 0;
    for (long nap = SHORTEST_NAP_NS;; nap = FY_MIN(2 * nap, LONGEST_NAP_NS)) {
        FERRY_TRY(ferry_hsa_signal_load(self, &value));
        if (value != 1 || 1e-9 * (double)fy_now() >= deadline)
            break;
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
    }
    if (value < 0)
        return FY_FAIL(FERRY_HSA_DRIVER_ERROR, "the signal is %" PRId64 ", which means a failure",
                       value);
    if (changed)
        *changed = value != 1;
    return FERRY_OK;
}
