/* The stream rule, shown by holding a stream back at a gate. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "driver/transfer/ring.h"
#include "tests/support/gate.h"
#include "tests/transfer/places.h"

static ferry_stream *new_stream(unsigned flags)
{
    ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, flags, &stream));
    return stream;
}

/* Small and large, dense and strided: each takes another route. */
static trial some_matrix(int number)
{
    int64_t side = number % 2 ? 600 : 20;
    return matrix_trial(side, side + 1, "CC2"[number / 2], "CF2"[number / 2]);
}

/* The scene is played once beforehand, since the driver may wait while it loads a kernel. */
static void check_only_queued(uint64_t *state, trial what, place_kind dst, place_kind src)
{
    FERRY_AUTO ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    scene rehearsal = scene_open(state, what, dst, src);
    scene_play(&rehearsal, stream);
    scene_close(&rehearsal);

    scene each = scene_open(state, what, dst, src);
    test_gate *gate = test_gate_close(stream);
    CK_OK(place_transfer(&what, &each.dst, &each.src, stream));
    if (each.dst.host)
        place_check(&each.dst, &what, each.before);
    if (what.purpose == FY_TO_FILL)
        memset(each.src.host, 0, each.src.size);
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    place_check(&each.dst, &what, each.expected);
    scene_close(&each);
}

TEST_LOOP(a_copy_without_pageable_memory_is_only_queued, IN_PAGEABLE)
{
    uint64_t state = test_seed();
    for (int i = 0; i < 6; i++) {
        check_only_queued(&state, some_matrix(i), (place_kind)_i, IN_DEVICE);
        check_only_queued(&state, some_matrix(i), IN_DEVICE, (place_kind)_i);
    }
    check_only_queued(&state, some_matrix(0), IN_MAPPED, (place_kind)_i);
}

TEST_LOOP(a_fill_is_only_queued_and_is_done_with_its_item, IN_PAGEABLE)
{
    uint64_t state = test_seed();
    for (int64_t item = 1; item < 100; item *= 8) {
        trial what = {.purpose = FY_TO_FILL, .ndim = 1, .shape = {50}};
        what.dst = (trial_side){.strides = {item}, .item = item, .size = (size_t)(50 * item)};
        what.src = (trial_side){.item = item, .size = (size_t)item};
        check_only_queued(&state, what, (place_kind)_i, IN_PAGEABLE);
    }
}

/* The call must return after `gated` has passed its gate, with the work done. */
static void check_waits(uint64_t *state, trial what, place_kind dst, place_kind src,
                        ferry_stream *gated, ferry_stream *stream)
{
    scene each = scene_open(state, what, dst, src);
    test_gate_open_soon(test_gate_close(gated));
    CK_OK(place_transfer(&what, &each.dst, &each.src, stream));
    bool passed = false;
    CK_OK(ferry_stream_query(gated, &passed));
    if (each.src.host)
        memset(each.src.host, 0, each.src.size);
    place_check(&each.dst, &what, each.expected);
    CK_OK(ferry_stream_synchronize(gated));
    scene_close(&each);
    ck_assert_msg(passed, "the move into kind %d from kind %d did not wait", dst, src);
}

TEST_LOOP(a_copy_is_done_with_pageable_memory_on_return, PLACE_KINDS - IN_PAGEABLE)
{
    uint64_t state = test_seed();
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    place_kind kind = (place_kind)(IN_PAGEABLE + _i);
    for (int i = 0; i < 6; i++) {
        check_waits(&state, some_matrix(i), kind, IN_DEVICE, stream, stream);
        check_waits(&state, some_matrix(i), IN_DEVICE, kind, stream, stream);
    }
    check_waits(&state, some_matrix(0), kind, IN_MAPPED, stream, stream);
}

TEST(a_copy_between_host_arrays_follows_its_stream_and_is_done_on_return)
{
    static const place_kind kinds[] = {IN_PAGEABLE, IN_PINNED, IN_WRITE_COMBINED};
    uint64_t state = test_seed();
    FERRY_AUTO ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    for (int i = 0; i < 9; i++)
        check_waits(&state, some_matrix(2), kinds[i / 3], kinds[i % 3], stream, stream);
}

TEST_LOOP(a_call_with_no_stream_follows_ordinary_streams_and_is_complete, PLACE_KINDS)
{
    uint64_t state = test_seed();
    FERRY_AUTO ferry_stream *ordinary = new_stream(0);
    for (int i = 0; i < 6; i++) {
        place_kind dst = i % 3 ? (place_kind)_i : IN_DEVICE;
        check_waits(&state, some_matrix(i), dst, i % 3 ? IN_DEVICE : (place_kind)_i, ordinary,
                    NULL);
    }
    check_waits(&state, random_trial(&state, FY_TO_FILL, 1000),
                _i < IN_PAGEABLE ? (place_kind)_i : IN_DEVICE, IN_PAGEABLE, ordinary, NULL);
}

/* The default stream has a copy of the device operand pending, which the transfer must follow. */
static void check_follows_default_stream(uint64_t *state, trial what, bool upload,
                                         ferry_stream *stream)
{
    FERRY_AUTO ferry_stream *legacy = NULL;
    FERRY_AUTO ferry_memory *other = NULL;
    CK_OK(ferry_default_stream(NULL, &legacy));
    CK_OK(ferry_memalloc(NULL, 1, &other));
    scene each =
        scene_open(state, what, upload ? IN_DEVICE : IN_PAGEABLE, upload ? IN_PAGEABLE : IN_DEVICE);
    test_gate *gate = test_gate_close(legacy);
    CK_OK(ferry_device_to_device(other, (upload ? each.dst : each.src).memory, 1, legacy));
    test_gate_open_soon(gate);
    CK_OK(place_transfer(&what, &each.dst, &each.src, stream));
    bool passed = false;
    CK_OK(ferry_stream_query(legacy, &passed));
    place_check(&each.dst, &what, each.expected);
    scene_close(&each);
    ck_assert_msg(passed, "the %s overtook the default stream", upload ? "upload" : "download");
}

/* On an ordinary stream and the per-thread one; with all threads, and with one. */
TEST_ALONE_LOOP(a_pageable_copy_follows_the_default_stream_s_use_of_its_operand, 4)
{
    uint64_t state = test_seed();
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(_i % 2 ? ferry_per_thread_default_stream(NULL, &stream)
                 : ferry_stream_create(NULL, 0, &stream));
    CK_OK(ferry_set_num_threads(_i / 2));
    for (int i = 0; i < 12; i++)
        check_follows_default_stream(&state, some_matrix(i / 2), i % 2, stream);
}

TEST_LOOP(a_download_does_not_wait_for_unrelated_work_on_the_default_stream, 2)
{
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_stream *legacy = NULL;
    CK_OK(ferry_default_stream(NULL, &legacy));
    scene each = scene_open(&(uint64_t){test_seed()}, some_matrix(_i), IN_PAGEABLE, IN_DEVICE);
    test_gate *gate = test_gate_close(legacy);
    CK_OK(place_transfer(&each.what, &each.dst, &each.src, stream));
    test_gate_open(gate);
    place_check(&each.dst, &each.what, each.expected);
    scene_close(&each);
}

TEST(a_pinned_source_released_during_its_upload_is_not_recycled)
{
    const size_t size = 100000;
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_memory *device = NULL;
    FERRY_AUTO ferry_memory *pinned = NULL;
    CK_OK(ferry_memalloc(NULL, size, &device));
    CK_OK(ferry_memhostalloc(NULL, size, 0, &pinned));
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_host_to_device(device, memset(ferry_host_pointer(pinned), 1, size), size, stream));
    ferry_clear(&pinned);
    CK_OK(ferry_memhostalloc(NULL, size, 0, &pinned));
    char *bytes = memset(ferry_host_pointer(pinned), 2, size);
    test_gate_open(gate);
    CK_OK(ferry_device_to_host(bytes, device, size, NULL));
    ck_assert(bytes[0] == 1 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

typedef struct actor {
    pthread_t thread;
    scene part;
    ferry_stream *stream;
    int rounds;
    ferry_status status;
} actor;

/* This is the thread's first use of ferry. */
static void *act(void *argument)
{
    actor *self = argument;
    for (int i = 0; i < self->rounds && self->status == FERRY_OK; i++)
        self->status =
            place_transfer(&self->part.what, &self->part.dst, &self->part.src, self->stream);
    return NULL;
}

static void cast_actors(actor *actors, int count, ferry_stream *stream, int rounds, bool medium)
{
    uint64_t state = test_seed();
    for (int i = 0; i < count; i++) {
        bool upload = i / 2 % 2;
        actors[i] = (actor){.stream = stream, .rounds = rounds};
        trial what = medium ? matrix_trial(i % 2 ? 80 : 300, 100, 'C', 'C') : some_matrix(i % 6);
        actors[i].part = scene_open(&state, what, upload ? IN_DEVICE : IN_PAGEABLE,
                                    upload ? IN_PAGEABLE : IN_DEVICE);
    }
}

static void start_actors(actor *actors, int count)
{
    for (int i = 0; i < count; i++)
        ck_assert_int_eq(pthread_create(&actors[i].thread, NULL, act, &actors[i]), 0);
}

static void finish_actors(actor *actors, int count)
{
    for (int i = 0; i < count; i++)
        pthread_join(actors[i].thread, NULL);
    for (int i = 0; i < count; i++) {
        CK_OK(actors[i].status);
        place_check(&actors[i].part.dst, &actors[i].part.what, actors[i].part.expected);
        scene_close(&actors[i].part);
    }
}

static void cast_small_downloads(actor *actors, int count, ferry_stream *stream)
{
    uint64_t state = test_seed();
    for (int i = 0; i < count; i++) {
        actors[i] = (actor){.stream = stream, .rounds = 1};
        actors[i].part = scene_open(&state, some_matrix(i % 3 * 2), IN_PAGEABLE, IN_DEVICE);
        scene_play(&actors[i].part, stream); /* the driver may wait while it loads a kernel */
    }
}

TEST(more_threads_than_trays_download_behind_a_gate)
{
    FERRY_AUTO ferry_stream *stalled = new_stream(FERRY_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_stream *running = new_stream(FERRY_STREAM_NON_BLOCKING);
    actor actors[FY_TRAYS + 3];
    cast_small_downloads(actors, FY_COUNT(actors), stalled);
    scene own = scene_open(&(uint64_t){test_seed()}, some_matrix(0), IN_PAGEABLE, IN_DEVICE);

    test_gate *gate = test_gate_close(stalled);
    start_actors(actors, FY_COUNT(actors));
    usleep(20000);
    CK_OK(place_transfer(&own.what, &own.dst, &own.src, running));
    test_gate_open(gate);
    finish_actors(actors, FY_COUNT(actors));
    place_check(&own.dst, &own.what, own.expected);
    scene_close(&own);
}

/* On the default stream it would wait for the gate, and hold every ordinary stream back. */
TEST(a_small_download_with_no_stream_makes_no_stream_wait_for_another)
{
    FERRY_AUTO ferry_stream *stalled = new_stream(0);
    FERRY_AUTO ferry_stream *running = new_stream(0);
    actor reader;
    cast_small_downloads(&reader, 1, NULL);
    scene own = scene_open(&(uint64_t){test_seed()}, some_matrix(0), IN_PINNED, IN_DEVICE);

    test_gate *gate = test_gate_close(stalled);
    start_actors(&reader, 1);
    usleep(20000);
    CK_OK(place_transfer(&own.what, &own.dst, &own.src, running));
    CK_OK(ferry_stream_synchronize(running));
    test_gate_open(gate);
    finish_actors(&reader, 1);
    place_check(&own.dst, &own.what, own.expected);
    scene_close(&own);
}

TEST(more_threads_than_rings_transfer_at_once)
{
    actor actors[3 * FY_RINGS];
    cast_actors(actors, FY_COUNT(actors), NULL, 5, false);
    start_actors(actors, FY_COUNT(actors));
    for (int i = 0; i < 3; i++)
        CK_OK(ferry_trim(NULL));
    finish_actors(actors, FY_COUNT(actors));
}

TEST_LOOP(transfers_behind_a_gate_do_not_starve_the_thread_that_opens_it, 2)
{
    uint64_t state = test_seed();
    FERRY_AUTO ferry_stream *stalled = new_stream(FERRY_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_stream *running = new_stream(FERRY_STREAM_NON_BLOCKING);
    actor actors[3 * FY_RINGS];
    cast_actors(actors, FY_COUNT(actors), stalled, 1, _i);
    static const int64_t sides[] = {10, 250, 4000};
    scene scenes[6];
    for (int i = 0; i < 6; i++) {
        bool upload = i % 2;
        scenes[i] = scene_open(&state, matrix_trial(sides[i / 2], 100, 'C', 'C'),
                               upload ? IN_DEVICE : IN_PAGEABLE, upload ? IN_PAGEABLE : IN_DEVICE);
    }

    test_gate *gate = test_gate_close(stalled);
    start_actors(actors, FY_COUNT(actors));
    usleep(20000);
    for (int i = 0; i < 6; i++)
        scene_play(&scenes[i], running);
    test_gate_open(gate);
    finish_actors(actors, FY_COUNT(actors));
    for (int i = 0; i < 6; i++)
        scene_close(&scenes[i]);
}
