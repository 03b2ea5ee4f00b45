/*
 * Eight threads share arrays, streams and the pools, and release them in any order while work is
 * queued. FERRY_SOAK_SECONDS makes it go on for that long, and check that memory stays flat.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "tests/driver/common.h"
#include "tests/support/standin.h"

enum {
    THREADS = 8,
    SLOTS = 6,
    ROUNDS = 120,
    SOAK_PARTS = 6
};

/* Any thread may take a reference to what is in a slot, or replace it. */
typedef struct shelf {
    pthread_mutex_t lock;
    void *slots[SLOTS];
} shelf;

static shelf streams = {.lock = PTHREAD_MUTEX_INITIALIZER};
static shelf arrays = {.lock = PTHREAD_MUTEX_INITIALIZER}; /* each holds one value throughout */

static void *borrow(shelf *self, uint64_t *state)
{
    pthread_mutex_lock(&self->lock);
    void *object = ferry_retain(self->slots[test_random(state) % SLOTS]);
    pthread_mutex_unlock(&self->lock);
    return object;
}

static void put(shelf *self, size_t slot, void *object)
{
    pthread_mutex_lock(&self->lock);
    void *old = self->slots[slot % SLOTS];
    self->slots[slot % SLOTS] = ferry_retain(object);
    pthread_mutex_unlock(&self->lock);
    ferry_release(old);
}

static ferry_status make_stream(uint64_t choice, ferry_stream **out)
{
    if (choice % 8 == 0)
        return ferry_default_stream(NULL, out);
    if (choice % 8 == 1)
        return ferry_per_thread_default_stream(NULL, out);
    return ferry_stream_create(NULL, choice % 2 ? FERRY_STREAM_NON_BLOCKING : 0, out);
}

/* An array of rows + 1 in every element, complete on return. */
static ferry_status make_array(int64_t rows, ferry_stream *stream, ferry_array **out)
{
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_TRY(ferry_device_array(FERRY_SHAPE(rows, 256), ferry_int32, NULL, 0, stream, &array));
    FERRY_TRY(ferry_array_fill(array, FERRY_VALUE(rows + 1), NULL));
    FERRY_TRY(ferry_stream_synchronize(stream));
    return ferry_array_bind(array, NULL, out);
}

static void release_in_stream(ferry_stream *stream, ferry_status status, void *object)
{
    (void)stream;
    (void)status;
    ferry_release(object);
}

/* Copies a shared array through two short-lived ones. A block reused too early shows as a wrong
 * value. */
static ferry_status relay(uint64_t *state, ferry_stream *stream)
{
    FERRY_AUTO ferry_array *source = borrow(&arrays, state);
    FERRY_AUTO ferry_array *flipped = NULL;
    FERRY_AUTO ferry_array *scratch = NULL;
    FERRY_AUTO ferry_array *host = NULL;
    int64_t rows = ferry_array_shape(source)[0];
    FERRY_TRY(ferry_array_transpose(source, 0, NULL, &flipped));
    FERRY_TRY(ferry_array_copy(flipped, FERRY_ORDER_C, stream, &scratch));
    FERRY_TRY(test_random(state) % 2 ? ferry_pinned_array_like(scratch, &host)
                                     : ferry_host_array_like(scratch, &host));
    FERRY_TRY(ferry_copy_to_host(scratch, host, stream));
    if (test_random(state) % 4 == 0)
        FERRY_TRY(ferry_stream_add_callback(stream, release_in_stream, ferry_retain(scratch)));
    FERRY_TRY(ferry_array_fill(scratch, FERRY_VALUE(-1), stream));
    ferry_clear(&scratch);
    ferry_clear(&flipped);
    ferry_clear(&source);
    if (test_random(state) % 3 == 0)
        return FERRY_OK; /* all is released with the work still queued */

    FERRY_TRY(ferry_stream_synchronize(stream));
    const int32_t *values = ferry_array_data(host);
    for (int64_t i = 0; i < rows * 256; i++)
        if (values[i] != rows + 1)
            ck_abort_msg("element %jd is %d, not %jd", (intmax_t)i, values[i], (intmax_t)rows + 1);
    return FERRY_OK;
}

static ferry_status take_step(uint64_t *state)
{
    static const int64_t heights[] = {1, 3, 16, 17, 300, 1100};
    /* The stand-in interprets the library's kernels, which is too slow for the large arrays. */
    uint64_t choices = ferry_cuda_error() || test_on_real_gpu() ? 6 : 4;
    FERRY_AUTO ferry_stream *stream = borrow(&streams, state);
    FERRY_AUTO ferry_stream *other = NULL;
    FERRY_AUTO ferry_array *array = NULL;
    uint64_t choice = test_random(state) % 32;
    if (choice < 3) {
        FERRY_TRY(make_stream(test_random(state), &other));
        put(&streams, test_random(state), other);
    } else if (choice < 7) {
        FERRY_TRY(make_array(heights[test_random(state) % choices], stream, &array));
        put(&arrays, test_random(state), array);
    } else if (choice < 10) {
        other = borrow(&streams, state);
        return ferry_stream_wait(stream, other);
    } else {
        return choice == 10 ? ferry_trim(NULL) : relay(state, stream);
    }
    return FERRY_OK;
}

static void *take_steps(void *state)
{
    for (int round = 0; round < ROUNDS; round++)
        CK_OK(take_step(state));
    return NULL;
}

static void run_threads(uint64_t *seed)
{
    for (size_t slot = 0; slot < SLOTS; slot++) {
        FERRY_AUTO ferry_stream *stream = NULL;
        FERRY_AUTO ferry_array *array = NULL;
        CK_OK(make_stream(slot, &stream));
        CK_OK(make_array(16, stream, &array));
        put(&streams, slot, stream);
        put(&arrays, slot, array);
    }
    pthread_t threads[THREADS];
    uint64_t states[THREADS];
    for (int i = 0; i < THREADS; i++) {
        states[i] = test_random(seed);
        ck_assert_int_eq(pthread_create(&threads[i], NULL, take_steps, &states[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        put(&streams, slot, NULL);
        put(&arrays, slot, NULL);
    }

    size_t device;
    size_t pinned;
    CK_OK(ferry_trim(NULL));
    CK_OK(ferry_get_pool_info(NULL, &device, &pinned));
    ck_assert_uint_eq(device + pinned, 0);
}

TEST(eight_threads_share_arrays_streams_and_pools)
{
    uint64_t seed = test_seed();
    run_threads(&seed);
}

TEST_ALONE(threads_and_streams_that_come_and_go_leave_nothing_in_the_driver)
{
    const standin_control_table *standin = test_use_standin();
    uint64_t seed = test_seed();
    run_threads(&seed);
    ck_assert_int_gt(standin->live_objects(), 0);
    CK_OK(ferry_close());
    ck_assert_int_eq(standin->live_objects(), 0);
}

static void measure(size_t *resident, size_t *device_used)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(line, sizeof line, file));
    (void)fclose(file);
    *resident = strtoull(strchr(line, ' '), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
    size_t available;
    CK_OK(ferry_get_memory_info(NULL, &available, device_used));
    *device_used -= available;
}

TEST(memory_stays_flat_in_a_soak)
{
    const char *setting = getenv("FERRY_SOAK_SECONDS");
    if (!setting)
        test_skip("FERRY_SOAK_SECONDS is not set");
    time_t seconds = strtol(setting, NULL, 10);
    uint64_t seed = test_seed();
    size_t resident[SOAK_PARTS];
    size_t device_used[SOAK_PARTS];
    long steps = 0;
    time_t start = time(NULL);
    for (int part = 0; part < SOAK_PARTS; part++) {
        for (; time(NULL) - start < seconds * (part + 1) / SOAK_PARTS;
             steps += (long)THREADS * ROUNDS)
            run_threads(&seed);
        measure(&resident[part], &device_used[part]);
        printf("%ld steps: %zu KiB resident, %zu KiB of the device\n", steps, resident[part] >> 10,
               device_used[part] >> 10);
    }
    /* The first part warms up the heap and the driver. */
    ck_assert_uint_le(resident[SOAK_PARTS - 1], resident[0] + 32 * MIB);
    ck_assert_uint_le(device_used[SOAK_PARTS - 1], device_used[0] + 4 * MIB);
}
