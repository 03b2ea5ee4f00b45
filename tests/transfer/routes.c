/* Every route gives the naive loop's bytes, and touches no others. */
#include <stdlib.h>
#include <sys/mman.h>

#include "base/arithmetic.h"
#include "driver/transfer/move.h"
#include "driver/transfer/ring.h"
#include "tests/transfer/places.h"

static void play_once(uint64_t *state, trial what, place_kind dst, place_kind src)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    if (random_below(state, 2))
        CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &stream));
    scene each = scene_open(state, what, dst, what.purpose == FY_TO_FILL ? IN_PAGEABLE : src);
    scene_play(&each, stream);
    scene_close(&each);
}

static trial any_trial(uint64_t *state, int round, int64_t bytes)
{
    static const fy_purpose purposes[] = {FY_TO_COPY, FY_TO_COPY, FY_TO_CAST, FY_TO_COPY,
                                          FY_TO_FILL};
    return random_trial(state, purposes[round % 5], bytes);
}

TEST_LOOP(small_layouts_move_between_every_two_kinds_of_memory, PLACE_KINDS)
{
    uint64_t state = test_seed() + (uint64_t)_i;
    for (place_kind src = 0; src < PLACE_KINDS; src++) {
        play_once(&state, matrix_trial(30, 40, 'C', 'C'), (place_kind)_i, src);
        for (int round = 0; round < 5; round++)
            play_once(&state, any_trial(&state, round, 3000), (place_kind)_i, src);
    }
}

TEST_LOOP(large_layouts_move_between_the_device_and_every_kind_of_memory, PLACE_KINDS)
{
    uint64_t state = test_seed() + (uint64_t)_i;
    for (int round = 0; round < 8; round++) {
        trial what =
            round < 6 ? any_trial(&state, round, 1200000) : matrix_trial(300, 701, 'C', 'C');
        play_once(&state, what, round % 2 ? IN_DEVICE : _i, round % 2 ? _i : IN_DEVICE);
    }
}

TEST_LOOP(random_layouts_are_staged_both_ways, 2)
{
    uint64_t state = test_seed();
    for (int round = 0; round < 60; round++) {
        trial what = random_trial(&state, round % 4 ? FY_TO_COPY : FY_TO_CAST, 4000 << round % 10);
        play_once(&state, what, _i ? IN_DEVICE : IN_PAGEABLE, _i ? IN_PAGEABLE : IN_DEVICE);
    }
}

TEST_LOOP(a_transfer_longer_than_its_ring_or_scratch_goes_round, 8)
{
    static const struct {
        place_kind dst, src;
        char dst_layout, src_layout;
    } cases[] = {{IN_DEVICE, IN_PAGEABLE, 'C', 'C'}, {IN_PAGEABLE, IN_DEVICE, 'C', 'C'},
                 {IN_DEVICE, IN_PAGEABLE, 'C', 'F'}, {IN_PAGEABLE, IN_DEVICE, 'C', '2'},
                 {IN_DEVICE, IN_PAGEABLE, 'C', '2'}, {IN_PAGEABLE, IN_DEVICE, '2', 'C'},
                 {IN_DEVICE, IN_PINNED, 'C', 'F'},   {IN_PINNED, IN_DEVICE, 'C', 'F'}};
    uint64_t state = test_seed();
    int64_t rows = _i < 6 ? 2203 : 4201;
    ck_assert_int_gt(rows * 2001 * 4, _i < 6 ? FY_RING_BYTES : FY_SCRATCH_BYTES);
    play_once(&state, matrix_trial(rows, 2001, cases[_i].dst_layout, cases[_i].src_layout),
              cases[_i].dst, cases[_i].src);
}

TEST(a_download_into_untouched_pages_keeps_their_neighbours)
{
    const size_t size = 9 * FY_MIB + 5, margin = 1001;
    uint64_t state = test_seed();
    char *bytes = random_buffer(&state, size);
    place device = place_open(IN_DEVICE, bytes, size);
    char *fresh =
        mmap(NULL, size + 2 * margin, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(fresh != MAP_FAILED);
    fresh[margin - 1] = fresh[margin + size] = 7;
    CK_OK(ferry_device_to_host(fresh + margin, device.memory, size, NULL));
    ck_assert(memcmp(fresh + margin, bytes, size) == 0);
    ck_assert(fresh[margin - 1] == 7 && fresh[margin + size] == 7);
    munmap(fresh, size + 2 * margin);
    place_close(&device);
    free(bytes);
}

TEST_LOOP(overlapping_operands_behave_as_if_the_source_were_read_first, PLACE_KINDS)
{
    uint64_t state = test_seed() + (uint64_t)_i;
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    for (int round = 0; round < 40; round++) {
        trial what =
            random_trial(&state, round % 4 ? FY_TO_COPY : FY_TO_CAST, round ? 2000 : 900000);
        if (round % 10 == 9)
            what.src = what.dst;
        what.src.size = what.dst.size = FY_MAX(what.src.size, what.dst.size);
        char *bytes = trial_source(&state, &what), *expected = malloc(what.dst.size);
        trial_run_naively(&what, memcpy(expected, bytes, what.dst.size), bytes);

        place both = place_open((place_kind)_i, bytes, what.dst.size);
        CK_OK(place_transfer(&what, &both, &both, round % 3 ? stream : NULL));
        CK_OK(ferry_stream_synchronize(stream));
        place_check(&both, &what, expected);
        place_close(&both);
        free(expected);
        free(bytes);
    }
}

TEST_LOOP(a_fill_takes_an_item_of_any_size, 4)
{
    static const int64_t sizes[] = {16, 17, 4096, 300001};
    uint64_t state = test_seed();
    const int64_t item = sizes[_i];
    for (int64_t stride = item; stride < item + 2; stride++) {
        trial what = {.purpose = FY_TO_FILL, .ndim = 1, .shape = {5}};
        what.dst = (trial_side){.strides = {stride}, .item = item, .offset = 3};
        what.dst.size = (size_t)(5 * stride + 9);
        what.src = (trial_side){.item = item, .size = (size_t)item};
        for (place_kind dst = 0; dst <= IN_PAGEABLE; dst++)
            play_once(&state, what, dst, IN_PAGEABLE);
    }
}

/* The source is on the last device and the destination on the first. */
static void play_across_devices(uint64_t *state, trial what, ferry_stream *stream)
{
    scene each = scene_open(state, what, IN_DEVICE, IN_PAGEABLE);
    CK_OK(ferry_select_device(1));
    place far = place_open(IN_DEVICE, each.src.host, each.src.size);
    CK_OK(ferry_select_device(0));
    CK_OK(place_transfer(&what, &each.dst, &far, stream));
    place_close(&far);
    if (stream)
        CK_OK(ferry_stream_synchronize(stream));
    place_check(&each.dst, &what, each.expected);
    scene_close(&each);
}

TEST_ALONE_LOOP(layouts_move_between_two_devices_with_a_stream_of_either, 2)
{
    setenv("FERRY_BACKEND", "cpu", 1);
    setenv("FERRY_CPU_DEVICES", "2", 1);
    ferry_stream *streams[3] = {NULL};
    for (int i = 1; i >= 0; i--) {
        CK_OK(ferry_select_device(i));
        CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &streams[i]));
    }
    if (_i)
        CK_OK(ferry_context_enable_peer_access(ferry_stream_context(streams[0]),
                                               ferry_stream_context(streams[1]), 0));
    uint64_t state = test_seed();
    for (int round = 0; round < 60; round++)
        play_across_devices(&state, random_trial(&state, round % 4 ? FY_TO_COPY : FY_TO_CAST, 5000),
                            streams[round % 3]);
    play_across_devices(&state, matrix_trial(4201, 2001, 'C', 'F'), streams[1]);
    ferry_release(streams[0]);
    ferry_release(streams[1]);
}
