/* How much memory a context holds, in programs that run for long or ahead of their device. */
#include <math.h>
#include <unistd.h>

#include "tests/driver/common.h"
#include "tests/support/standin.h"

static size_t figure(ferry_memory_kind kind, ferry_pool_attr attribute)
{
    size_t value = 0;
    CK_OK(ferry_pool_attribute(NULL, kind, attribute, &value));
    return value;
}

static size_t taken_from_device(void)
{
    size_t available = 0, total = 0;
    CK_OK(ferry_get_memory_info(NULL, &available, &total));
    return total - available;
}

/* The real driver cannot always join ranges whose release is still queued. */
static void assert_peak_is_near_live(void)
{
    size_t tenths = test_on_real_gpu() ? 20 : 13;
    size_t live = figure(FERRY_MEMORY_DEVICE, FERRY_POOL_PEAK_LIVE);
    ck_assert_uint_le(figure(FERRY_MEMORY_DEVICE, FERRY_POOL_PEAK_HELD),
                      live * tenths / 10 + 64 * MIB);
}

static size_t size_in_trace(int trace, int step, uint64_t *random)
{
    double share = (double)(test_random(random) >> 11) / 0x1p53;
    if (trace == 0)
        return (size_t)((33 + share) * MIB);
    if (trace == 1)
        return (size_t)(step + 1) * MIB;
    return (size_t)(1024 * pow(65536, share));
}

/* One size with jitter, a growing one and sixteen of any;
 * each on an idle stream and on a held one. */
TEST_ALONE_LOOP(temporaries_in_stream_order_take_little_more_than_is_live, 6)
{
    unsetenv("FERRY_CHECK");
    int trace = _i / 2;
    uint64_t random = test_seed();
    ferry_memory *slots[16] = {0};
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    test_gate *gate = _i % 2 ? test_gate_close(stream) : NULL;
    for (int step = 0; step < 200; step++) {
        ferry_memory **slot = &slots[trace < 2 ? 0 : test_random(&random) % 16];
        ferry_clear(slot);
        CK_OK(ferry_memalloc_async(NULL, size_in_trace(trace, step, &random), 0, stream, slot));
        CK_OK(ferry_device_memset(*slot, 1, 16, stream));
    }
    assert_peak_is_near_live();
    if (gate)
        test_gate_open(gate);
    for (int i = 0; i < 16; i++)
        ferry_release(slots[i]);
    CK_OK(ferry_trim(NULL));
    ck_assert_uint_eq(figure(FERRY_MEMORY_DEVICE, FERRY_POOL_HELD), 0);
}

static void nap(ferry_stream *stream, ferry_status status, void *unused)
{
    (void)stream;
    (void)status;
    (void)unused;
    usleep(2000);
}

/* With no stream; with its address taken; pinned. */
TEST_ALONE_LOOP(a_host_that_runs_ahead_of_its_device_is_held_back, 3)
{
    unsetenv("FERRY_CHECK");
    ferry_memory_kind kind = _i == 2 ? FERRY_MEMORY_PINNED : FERRY_MEMORY_DEVICE;
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    test_gate_open_soon(test_gate_close(stream));
    for (int step = 0; step < 60; step++) {
        FERRY_AUTO ferry_memory *memory = NULL;
        CK_OK(_i == 2 ? ferry_memhostalloc(NULL, 32 * MIB, FERRY_HOST_MAPPED, &memory)
                      : ferry_memalloc(NULL, 32 * MIB, &memory));
        ck_assert(_i != 1 || ferry_device_pointer(memory));
        CK_OK(ferry_stream_add_callback(stream, nap, NULL));
        CK_OK(ferry_device_memset(memory, 1, 16, stream));
    }
    ck_assert_uint_le(figure(kind, FERRY_POOL_PEAK_HELD), (256 + 3 * 32) * MIB);
    CK_OK(ferry_synchronize());
}

TEST_ALONE(but_not_for_ever_by_a_stream_that_only_it_can_release)
{
    unsetenv("FERRY_CHECK");
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    test_gate *gate = test_gate_close(stream);
    for (int step = 0; step < 14; step++) {
        FERRY_AUTO ferry_memory *memory = new_device_memory(32 * MIB);
        CK_OK(ferry_device_memset(memory, 1, 16, stream));
    }
    ck_assert_uint_ge(figure(FERRY_MEMORY_DEVICE, FERRY_POOL_HELD), 14 * 32 * MIB);
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
}

/* On the CPU, where freeing does not wait, a gate keeps the device from ever being idle. */
TEST_ALONE_LOOP(released_memory_is_bounded_on_a_device_that_is_never_idle, 3)
{
    use_cpu_with("FERRY_CHECK", "0");
    static const ferry_memory_kind kinds[] = {FERRY_MEMORY_MANAGED, FERRY_MEMORY_DEVICE,
                                              FERRY_MEMORY_PINNED};
    FERRY_AUTO ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    test_gate *gate = test_gate_close(stream);
    for (size_t size = MIB; size < 128 * MIB; size += MIB) {
        FERRY_AUTO ferry_memory *memory = NULL;
        CK_OK(_i == 0   ? ferry_memallocmanaged(NULL, size, 0, &memory)
              : _i == 1 ? ferry_memalloc_async(NULL, size, FERRY_SHAREABLE, NULL, &memory)
                        : ferry_memhostalloc(NULL, size, 0, &memory));
    }
    ck_assert_uint_le(figure(kinds[_i], FERRY_POOL_PEAK_HELD), ((_i < 2 ? 256 : 1024) + 128) * MIB);
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
}

TEST_ALONE(so_are_released_modules_unless_clean_up_is_deferred)
{
    use_cpu_with("FERRY_CHECK", "0");
    const char *ptx = ".version 7.0\n.target sm_75\n.address_size 64\n"
                      ".visible .global .b8 table[1048576];\n.visible .entry nothing() { ret; }";
    FERRY_AUTO ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_defer_cleanup(NULL));
    for (int i = 0; i < 100; i++) {
        FERRY_AUTO ferry_module *module = NULL;
        CK_OK(ferry_create_module_ptx(NULL, ptx, &module));
        if (i == 49) {
            ck_assert_uint_eq(taken_from_device(), 50 * MIB);
            CK_OK(ferry_resume_cleanup(NULL));
        }
        ck_assert(i < 50 || taken_from_device() <= 33 * MIB);
    }
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
}

TEST_ALONE(a_wait_for_one_stream_frees_what_is_past_the_limit)
{
    use_cpu_with("FERRY_CHECK", "0");
    FERRY_AUTO ferry_stream *busy = new_stream(FERRY_STREAM_NON_BLOCKING);
    test_gate *gate = test_gate_close(busy);
    ferry_memory *memory;
    CK_OK(ferry_memallocmanaged(NULL, 300 * MIB, 0, &memory));
    ferry_release(memory);
    ck_assert_uint_eq(figure(FERRY_MEMORY_MANAGED, FERRY_POOL_HELD), 300 * MIB);
    CK_OK(ferry_stream_synchronize(NULL));
    ck_assert_uint_eq(figure(FERRY_MEMORY_MANAGED, FERRY_POOL_HELD), 0);
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
}

TEST_ALONE_LOOP(the_user_sets_what_a_pool_keeps, 2)
{
    ferry_memory_kind kind = _i ? FERRY_MEMORY_PINNED : FERRY_MEMORY_DEVICE;
    ferry_memory *memory;
    for (int round = 0; round < 2; round++) {
        CK_OK(_i ? ferry_memhostalloc(NULL, 64 * MIB, 0, &memory)
                 : ferry_memalloc(NULL, 64 * MIB, &memory));
        ferry_release(memory);
        ck_assert_uint_eq(figure(kind, FERRY_POOL_HELD), 64 * MIB);
        CK_OK(round == 0 ? ferry_pool_set_limit(NULL, kind, 0) : ferry_stream_synchronize(NULL));
        ck_assert_uint_eq(figure(kind, FERRY_POOL_HELD), 0);
    }
    ck_assert_uint_eq(figure(kind, FERRY_POOL_LIMIT), 0);
}

TEST_ALONE(live_bytes_are_those_asked_for_and_peaks_last_until_a_trim)
{
    ferry_memory *first = new_device_memory(1000), *mapped = new_mapped_memory(3000);
    FERRY_AUTO ferry_memory *second = new_device_memory(MIB + 1);
    ferry_release(first);
    ferry_release(mapped);
    ck_assert_uint_eq(figure(FERRY_MEMORY_DEVICE, FERRY_POOL_LIVE), MIB + 1);
    ck_assert_uint_eq(figure(FERRY_MEMORY_DEVICE, FERRY_POOL_PEAK_LIVE), MIB + 1001);
    ck_assert_uint_ge(figure(FERRY_MEMORY_DEVICE, FERRY_POOL_HELD), MIB + 1001);
    ck_assert_uint_eq(figure(FERRY_MEMORY_PINNED, FERRY_POOL_PEAK_LIVE), 3000);
    CK_OK(ferry_trim(NULL));
    ck_assert_uint_eq(figure(FERRY_MEMORY_DEVICE, FERRY_POOL_PEAK_LIVE), MIB + 1);
    ck_assert_uint_eq(figure(FERRY_MEMORY_MAPPED, FERRY_POOL_PEAK_HELD), 0);

    size_t value;
    CK_FAILS(ferry_pool_attribute(NULL, FERRY_MEMORY_PAGEABLE, FERRY_POOL_LIVE, &value),
             FERRY_VALUE_ERROR, "no pool");
    CK_FAILS(ferry_pool_attribute(NULL, FERRY_MEMORY_DEVICE, 5, &value), FERRY_VALUE_ERROR, "5");
    CK_FAILS(ferry_pool_set_limit(NULL, 9, 0), FERRY_VALUE_ERROR, "9");
}

/* On the CPU they fill it to the byte. The stand-in's pool grows in steps of 32 MiB. */
TEST_ALONE_LOOP(requests_that_fit_the_device_together_are_granted, 3)
{
    if (_i == 0)
        use_cpu_with("FERRY_CPU_MEMORY", "8G");
    else
        test_use_standin();
    unsetenv("FERRY_CHECK");
    setenv("STANDIN_POOLS", _i == 2 ? "0" : "1", 1);
    size_t size = 16 * MIB + 4096, count = (8192 - (_i ? 32 : 0)) * MIB / size;
    ferry_release(new_device_memory(100 * MIB));
    static ferry_memory *blocks[512];
    for (size_t i = 0; i < count; i++)
        blocks[i] = new_device_memory(size);
    if (_i == 0)
        ferry_release(new_device_memory(8192 * MIB - count * size));
    for (size_t i = 0; i < count; i++)
        ferry_release(blocks[i]);
}

TEST_ALONE(a_device_without_a_pool_reuses_blocks_and_frees_them_when_it_is_idle)
{
    test_use_standin();
    setenv("STANDIN_POOLS", "0", 1);
    for (size_t size = MIB; size <= 200 * MIB; size += MIB)
        ferry_release(new_device_memory(size));
    assert_peak_is_near_live();

    CK_OK(ferry_trim(NULL));
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    test_gate *gate = test_gate_close(stream);
    for (size_t i = 1; i < 100; i++) {
        FERRY_AUTO ferry_memory *memory = NULL;
        CK_OK(ferry_memalloc_async(NULL, 33 * MIB + 4096 * i, 0, stream, &memory));
        CK_OK(ferry_device_memset(memory, 1, 16, stream));
    }
    ck_assert_uint_eq(taken_from_device(), 34 * MIB);
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
}
