/* What transfers ask of the back end, seen through a table that counts its calls and fails one. */
#include <pthread.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "driver/transfer/ring.h"
#include "tests/transfer/places.h"

static const fy_backend *real;
static fy_backend watched;

static struct {
    size_t bus_bytes, pinned_bytes, device_bytes;
    int calls, failing_call; /* counted from 1; 0 for none */
    const void *last_host;
} seen;

static ferry_status count_call(void)
{
    if (++seen.calls == seen.failing_call)
        return FY_FAIL(FERRY_CUDA_API_ERROR, "the planned failure");
    return FERRY_OK;
}

static ferry_status upload(fy_queue *queue, fy_address dst, const void *src, size_t size)
{
    FERRY_TRY(count_call());
    seen.bus_bytes += size;
    seen.last_host = src;
    return real->upload(queue, dst, src, size);
}

static ferry_status download(fy_queue *queue, void *dst, fy_address src, size_t size)
{
    FERRY_TRY(count_call());
    seen.bus_bytes += size;
    seen.last_host = dst;
    return real->download(queue, dst, src, size);
}

static ferry_status copy_strided(fy_queue *queue, fy_address dst, fy_address src,
                                 const fy_plan *plan)
{
    FERRY_TRY(count_call());
    return real->copy_strided(queue, dst, src, plan);
}

static ferry_status marker_record(fy_marker *marker, fy_queue *queue)
{
    FERRY_TRY(count_call());
    return real->marker_record(marker, queue);
}

static ferry_status marker_open(fy_native_context *native, bool timing, fy_marker **out)
{
    FERRY_TRY(count_call());
    return real->marker_open(native, timing, out);
}

static ferry_status acquire(fy_native_context *native, fy_range *range)
{
    FERRY_TRY(count_call());
    *(range->origin == FY_ORIGIN_PINNED ? &seen.pinned_bytes : &seen.device_bytes) += range->size;
    return real->acquire(native, range);
}

/* Starts counting afresh, with no staging memory and nothing in the pools. */
static void watch(int failing_call)
{
    FERRY_AUTO ferry_context *context = NULL;
    CK_OK(ferry_current_context(&context));
    if (!real) {
        real = context->backend;
        watched = *real;
        watched.upload = upload;
        watched.download = download;
        watched.copy_strided = copy_strided;
        watched.marker_record = marker_record;
        watched.marker_open = marker_open;
        watched.acquire = acquire;
        context->backend = &watched;
    }
    seen.failing_call = 0;
    CK_OK(ferry_trim(context));
    memset(&seen, 0, sizeof seen);
    seen.failing_call = failing_call;
}

static scene watch_transfer(trial what, place_kind dst, place_kind src)
{
    scene each = scene_open(&(uint64_t){test_seed()}, what, dst, src);
    watch(0);
    CK_OK(place_transfer(&what, &each.dst, &each.src, NULL));
    return each;
}

TEST_ALONE(pinned_memory_is_copied_directly_whoever_pinned_it)
{
    static const place_kind kinds[] = {IN_PINNED_BY_ADDRESS, IN_REGISTERED, IN_PINNED_BY_OTHERS};
    for (size_t i = 0; i < 2 * FY_COUNT(kinds); i++) {
        scene each =
            watch_transfer(matrix_trial(1000, 1000, 'C', 'C'), i % 2 ? IN_DEVICE : kinds[i / 2],
                           i % 2 ? kinds[i / 2] : IN_DEVICE);
        ck_assert_int_eq(seen.calls, 1);
        ck_assert_ptr_eq(seen.last_host, (i % 2 ? each.src.host : each.dst.host) + 64);
        scene_close(&each);
    }
}

/* Up and down, and both again with a driver that refuses, after which they are staged. */
TEST_ALONE_LOOP(one_thread_leaves_a_dense_transfer_to_the_driver, 4)
{
    const bool upload = _i % 2, refuses = _i / 2;
    CK_OK(ferry_set_num_threads(1));
    scene each = scene_open(&(uint64_t){test_seed()}, matrix_trial(1000, 1000, 'C', 'C'),
                            upload ? IN_DEVICE : IN_PAGEABLE, upload ? IN_PAGEABLE : IN_DEVICE);
    watch(0);
    scene_play(&each, NULL); /* makes the ring, so that the next call is the copy */
    place_close(&each.dst);
    each.dst = place_open(each.dst.kind, each.before, each.dst.size);

    seen.failing_call = refuses ? seen.calls + 1 : 0;
    CK_OK(place_transfer(&each.what, &each.dst, &each.src, NULL));
    ck_assert_int_eq(seen.last_host != (upload ? each.src.host : each.dst.host) + 64, refuses);
    place_check(&each.dst, &each.what, each.expected);
    scene_close(&each);
}

static void *transfer_scene(void *part)
{
    scene *self = part;
    return place_transfer(&self->what, &self->dst, &self->src, NULL) == FERRY_OK ? part : NULL;
}

static scene *intruder;

/* The first call has another thread make a whole transfer meanwhile. */
static ferry_status upload_in_company(fy_queue *queue, fy_address dst, const void *src, size_t size)
{
    pthread_t thread;
    void *result = NULL;
    watched.upload = upload;
    ck_assert_int_eq(pthread_create(&thread, NULL, transfer_scene, intruder), 0);
    pthread_join(thread, &result);
    ck_assert_ptr_nonnull(result);
    return upload(queue, dst, src, size);
}

TEST_ALONE(threads_that_have_transferred_at_once_are_staged_from_then_on)
{
    CK_OK(ferry_set_num_threads(1));
    const trial what = matrix_trial(1000, 1000, 'C', 'C');
    scene first = scene_open(&(uint64_t){test_seed()}, what, IN_DEVICE, IN_PAGEABLE);
    scene second = scene_open(&(uint64_t){test_seed()}, what, IN_DEVICE, IN_PAGEABLE);
    watch(0);
    intruder = &second;
    watched.upload = upload_in_company;
    ck_assert_ptr_nonnull(transfer_scene(&first));
    ck_assert_ptr_eq(seen.last_host, first.src.host + 64);
    ck_assert_ptr_nonnull(transfer_scene(&first));
    ck_assert_ptr_ne(seen.last_host, first.src.host + 64);
    place_check(&second.dst, &second.what, second.expected);
    scene_close(&second);
    scene_close(&first);
}

TEST_ALONE(only_the_selected_bytes_cross_the_bus)
{
    static const char *const layouts[] = {"C2", "2C", "CF", "CB"};
    for (size_t i = 0; i < 2 * FY_COUNT(layouts) - 1; i++) {
        const char *pair = layouts[i / 2];
        scene each =
            watch_transfer(matrix_trial(2, 750000, pair[0], pair[1]),
                           i % 2 ? IN_PAGEABLE : IN_DEVICE, i % 2 ? IN_DEVICE : IN_PAGEABLE);
        ck_assert_uint_eq(seen.bus_bytes, pair[1] == 'B' ? 3000000 : 6000000);
        /* On a busy host each piece goes alone, with a copy, a kernel and a marker. */
        ck_assert_int_lt(seen.calls, 3 * (6000000 / (32 << 10)) + 20);
        scene_close(&each);
    }
}

TEST_ALONE(interleaved_views_of_one_block_need_no_temporary)
{
    trial what = matrix_trial(100, 100, '2', '2');
    what.src.offset += 4;
    scene each = scene_open(&(uint64_t){test_seed()}, what, IN_DEVICE, IN_PAGEABLE);
    watch(0);
    CK_OK(place_transfer(&what, &each.dst, &each.dst, NULL));
    ck_assert_int_eq(seen.calls, 1);
    scene_close(&each);
}

TEST_ALONE_LOOP(working_memory_does_not_grow_with_the_array, 2)
{
    const size_t size = (test_on_real_gpu() ? 2560 : 72) * FY_MIB;
    trial what = matrix_trial(1024, (int64_t)size / 4096, 'C', 'F');
    place device = {.kind = IN_DEVICE}, host = {.kind = IN_PINNED};
    CK_OK(ferry_memalloc(NULL, what.dst.size, &device.memory));
    if (_i)
        CK_OK(ferry_memhostalloc(NULL, what.src.size, 0, &host.memory));
    else
        CK_OK(fy_memory_allocate_pageable(what.src.size, &host.memory));
    watch(0);
    CK_OK(place_transfer(&what, &device, &host, NULL));
    CK_OK(place_transfer(&what, &host, &device, NULL));
    ck_assert_uint_eq(seen.bus_bytes, 2 * size);
    ck_assert_uint_le(seen.pinned_bytes, 16 * FY_MIB);
    ck_assert_uint_le(seen.device_bytes, 32 * FY_MIB);
    place_close(&host);
    place_close(&device);
}

/* Whichever call fails, the transfer is right or says why, and the next one is right. */
TEST_ALONE_LOOP(a_failure_in_the_middle_is_reported_and_leaves_staging_usable, 4)
{
    place_kind host = _i < 2 ? IN_PAGEABLE : IN_PINNED;
    scene each = scene_open(&(uint64_t){test_seed()}, matrix_trial(900, 600, 'C', 'F'),
                            _i % 2 ? IN_DEVICE : host, _i % 2 ? host : IN_DEVICE);
    int failures = 0;
    for (int call = 1;; call++) {
        watch(0);
        place_close(&each.dst);
        each.dst = place_open(each.dst.kind, each.before, each.dst.size);
        watch(call);
        ferry_status status = place_transfer(&each.what, &each.dst, &each.src, NULL);
        bool reached = seen.calls >= call;
        seen.failing_call = 0;
        if (status == FERRY_OK) {
            place_check(&each.dst, &each.what, each.expected);
        } else {
            CK_FAILS(status, FERRY_CUDA_API_ERROR, "the planned failure");
            failures++;
            scene_play(&each, NULL);
        }
        if (!reached)
            break;
    }
    ck_assert_int_ge(failures, 3);
    scene_close(&each);
}

static int waits;
static bool waits_fail;

static ferry_status queue_synchronize(fy_queue *queue, fy_asker asker)
{
    waits++;
    return waits_fail ? FY_FAIL(FERRY_CUDA_API_ERROR, "the planned failure")
                      : real->queue_synchronize(queue, asker);
}

/* A small download with no stream, whose waits are counted. */
static scene watch_small_download(char src_layout)
{
    scene each = scene_open(&(uint64_t){test_seed()}, matrix_trial(30, 30, 'C', src_layout),
                            IN_PAGEABLE, IN_DEVICE);
    watch(0);
    watched.queue_synchronize = queue_synchronize;
    each.src.memory->block->context->default_timeline->backend = &watched;
    waits = 0;
    return each;
}

TEST_ALONE_LOOP(a_small_download_waits_once_and_needs_no_ring, 2)
{
    scene each = watch_small_download("C2"[_i]);
    CK_OK(place_transfer(&each.what, &each.dst, &each.src, NULL));
    ck_assert_int_eq(waits, 1);
    ck_assert_uint_eq(seen.pinned_bytes, FY_TRAY_BYTES);
    place_check(&each.dst, &each.what, each.expected);
    scene_close(&each);
}

TEST_ALONE(a_tray_that_may_still_be_written_is_not_used_again)
{
    scene each = watch_small_download('C');
    waits_fail = true;
    CK_FAILS(place_transfer(&each.what, &each.dst, &each.src, NULL), FERRY_CUDA_API_ERROR,
             "the planned failure");
    const void *abandoned = seen.last_host;
    waits_fail = false;
    place_check(&each.dst, &each.what, each.before);

    CK_OK(place_transfer(&each.what, &each.dst, &each.src, NULL));
    ck_assert_ptr_ne(seen.last_host, abandoned);
    place_check(&each.dst, &each.what, each.expected);
    scene_close(&each);
}

static int questions;

static ferry_status locate(fy_native_context *native, const void *pointer, fy_whereabouts *out)
{
    questions++;
    return real->locate(native, pointer, out);
}

TEST_ALONE(small_copies_ask_once_about_host_memory_and_always_refuse_device_memory)
{
    char bytes[16] = "text";
    FERRY_AUTO ferry_memory *device = NULL, *host = NULL, *mistaken = NULL;
    CK_OK(ferry_memalloc(NULL, 2 * sizeof bytes, &device));
    char *address = (char *)(uintptr_t)fy_memory_address(device) + sizeof bytes;
    CK_OK(ferry_memory_from_host_pointer(bytes, sizeof bytes, NULL, NULL, &host));
    CK_OK(ferry_memory_from_host_pointer(address, sizeof bytes, NULL, NULL, &mistaken));
    watch(0);
    watched.locate = locate;
    const fy_operand far = {.memory = device}, near = {.memory = host},
                     wrong = {.memory = mistaken};
    for (int i = 0; i < 2; i++) {
        CK_OK(fy_transfer_copy(&far, &near, 0, NULL, sizeof bytes, NULL));
        CK_OK(fy_transfer_copy(&near, &far, 0, NULL, sizeof bytes, NULL));
    }
    ck_assert_int_eq(questions, 1);
    for (int i = 0; i < 2; i++) {
        CK_FAILS(fy_transfer_copy(&far, &wrong, 0, NULL, sizeof bytes, NULL), FERRY_TYPE_ERROR,
                 "in device memory");
        CK_FAILS(fy_transfer_copy(&wrong, &far, 0, NULL, sizeof bytes, NULL), FERRY_TYPE_ERROR,
                 "in device memory");
    }
}

TEST_ALONE(a_full_device_is_staged_without_scratch)
{
    setenv("FERRY_BACKEND", "cpu", 1);
    setenv("FERRY_CPU_MEMORY", "8388608", 1);
    scene each = watch_transfer(matrix_trial(1000, 1000, 'C', 'F'), IN_DEVICE, IN_PAGEABLE);
    place_check(&each.dst, &each.what, each.expected);
    scene_close(&each);
}
