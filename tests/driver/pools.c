/* When released memory is reused, and when it is returned. */
#include "driver/memory/memory.h"
#include "tests/driver/common.h"

static size_t unused_device_bytes(void)
{
    size_t device;
    size_t pinned;
    CK_OK(ferry_get_pool_info(NULL, &device, &pinned));
    return device;
}

static size_t free_bytes(void)
{
    size_t available;
    size_t total;
    CK_OK(ferry_get_memory_info(NULL, &available, &total));
    ck_assert_uint_le(available, total);
    return available;
}

/* Releases the memory, and tells where it was. */
static fy_address drop(ferry_memory *memory)
{
    fy_address address = fy_memory_address(memory);
    ferry_release(memory);
    return address;
}

static ferry_memory *new_ordered_memory(size_t size, ferry_stream *stream)
{
    ferry_memory *memory = NULL;
    CK_OK(ferry_memalloc_async(NULL, size, 0, stream, &memory));
    return memory;
}

TEST(a_released_block_is_reused_until_a_trim)
{
    CK_OK(ferry_trim(NULL));
    fy_address address = drop(new_device_memory(MIB));
    ck_assert_uint_eq(unused_device_bytes(), MIB);
    ck_assert_uint_eq(drop(new_device_memory(MIB - 100)), address);
    CK_OK(ferry_trim(NULL));
    ck_assert_uint_eq(unused_device_bytes(), 0);
}

TEST(a_pinned_block_is_at_most_2_mib_larger_than_asked)
{
    CK_OK(ferry_trim(NULL));
    ferry_memory *memory;
    CK_OK(ferry_memhostalloc(NULL, 64 * MIB + 1, 0, &memory));
    ferry_release(memory);
    size_t device;
    size_t pinned;
    CK_OK(ferry_get_pool_info(NULL, &device, &pinned));
    ck_assert_uint_eq(pinned, 66 * MIB);
    CK_OK(ferry_trim(NULL));
}

static ferry_stream *stream_of_kind(int kind)
{
    ferry_stream *stream = NULL;
    if (kind < 2)
        return new_stream(kind ? FERRY_STREAM_NON_BLOCKING : 0);
    CK_OK(kind == 2 ? ferry_default_stream(NULL, &stream)
                    : ferry_per_thread_default_stream(NULL, &stream));
    return stream;
}

TEST_LOOP(a_block_in_use_is_not_reused_and_its_release_does_not_wait, 4)
{
    CK_OK(ferry_trim(NULL));
    FERRY_AUTO ferry_stream *stream = stream_of_kind(_i);
    ferry_memory *memory = new_device_memory(4096);
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(memory, 1, 4096, stream));
    fy_address address = drop(memory);
    FERRY_AUTO ferry_memory *other = new_device_memory(4096);
    ck_assert_uint_ne(fy_memory_address(other), address);
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_uint_eq(drop(new_device_memory(4096)), address);
}

TEST(a_block_comes_back_without_any_wait_for_its_stream)
{
    CK_OK(ferry_trim(NULL));
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_event *event = NULL;
    CK_OK(ferry_event_create(NULL, 0, &event));
    ferry_memory *memory = new_device_memory(4096);
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(memory, 1, 4096, stream));
    fy_address address = drop(memory);
    CK_OK(ferry_event_record(event, stream));
    test_gate_open(gate);
    for (bool done = false; !done;)
        CK_OK(ferry_event_query(event, &done));
    ck_assert_uint_eq(drop(new_device_memory(4096)), address);
}

TEST(a_stream_reuses_its_own_blocks_and_others_wait_for_that)
{
    CK_OK(ferry_trim(NULL));
    FERRY_AUTO ferry_stream *first = new_stream(FERRY_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_stream *second = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_memory *memory = new_ordered_memory(4096, first);
    test_gate *gate = test_gate_close(first);
    CK_OK(ferry_device_memset(memory, 1, 4096, first));
    fy_address address = drop(memory);

    FERRY_AUTO ferry_memory *elsewhere = new_ordered_memory(4096, second);
    FERRY_AUTO ferry_memory *successor = new_ordered_memory(4096, first);
    ck_assert_uint_ne(fy_memory_address(elsewhere), address);
    ck_assert_uint_eq(fy_memory_address(successor), address);
    CK_OK(ferry_device_memset(successor, 2, 4096, second));
    ck_assert(!is_done(second));
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
    ck_assert_int_eq(first_byte(successor), 2);
}

TEST(a_block_whose_address_was_taken_waits_for_the_whole_context)
{
    CK_OK(ferry_trim(NULL));
    ferry_memory *memory = new_device_memory(4096);
    ck_assert_ptr_nonnull(ferry_device_pointer(memory));
    fy_address address = drop(memory);
    CK_OK(ferry_stream_synchronize(NULL));
    FERRY_AUTO ferry_memory *other = new_device_memory(4096);
    ck_assert_uint_ne(fy_memory_address(other), address);
    CK_OK(ferry_synchronize());
    ck_assert_uint_eq(drop(new_device_memory(4096)), address);
}

TEST(a_declared_use_lasts_until_what_is_queued_at_the_release)
{
    CK_OK(ferry_trim(NULL));
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    ferry_memory *memory = new_device_memory(4096);
    ck_assert_ptr_nonnull(ferry_device_pointer(memory));
    CK_OK(ferry_memory_record_stream(memory, stream));
    CK_OK(ferry_stream_synchronize(stream));
    test_gate *gate = test_gate_close(stream);
    fy_address address = drop(memory);
    FERRY_AUTO ferry_memory *other = new_device_memory(4096);
    ck_assert_uint_ne(fy_memory_address(other), address);
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_uint_eq(drop(new_device_memory(4096)), address);
}

TEST_LOOP(releasing_unpooled_memory_does_not_wait_for_the_device, 2)
{
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    ferry_memory *memory;
    CK_OK(_i ? ferry_memallocmanaged(NULL, MIB, 0, &memory)
             : ferry_memalloc_async(NULL, MIB, FERRY_SHAREABLE, NULL, &memory));
    test_gate *gate = test_gate_close(stream);
    ferry_release(memory);
    ck_assert(!is_done(stream));
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
}

TEST_ALONE(running_out_trims_and_tries_again)
{
    use_cpu_with("FERRY_CPU_MEMORY", "10M");
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    ferry_memory *memory = new_device_memory(6 * MIB);
    ferry_memory *second = NULL;
    ck_assert_uint_eq(free_bytes(), 4 * MIB);
    CK_FAILS(ferry_memalloc(NULL, 5 * MIB, &second), FERRY_MEMORY_ERROR, "4194304 free");
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(memory, 1, 6 * MIB, stream));
    ferry_release(memory);
    test_gate_open_soon(gate);
    FERRY_AUTO ferry_memory *large = new_device_memory(9 * MIB);
    ck_assert_uint_eq(free_bytes(), MIB);
}

TEST_ALONE(rounding_up_is_never_what_does_not_fit)
{
    use_cpu_with("FERRY_CPU_MEMORY", "1000003");
    FERRY_AUTO ferry_memory *all = new_device_memory(1000003);
    ck_assert_uint_eq(free_bytes(), 0);
}

TEST_ALONE(no_more_than_a_fifth_of_the_device_stays_unused_as_the_pool_grows)
{
    use_cpu_with("FERRY_CPU_MEMORY", "100M");
    ferry_memory *first = new_device_memory(20 * MIB);
    ferry_release(new_device_memory(4 * MIB));
    ferry_release(first);
    ck_assert_uint_eq(unused_device_bytes(), 24 * MIB);
    FERRY_AUTO ferry_memory *next = new_device_memory(2 * MIB);
    ck_assert_uint_eq(unused_device_bytes(), 20 * MIB);
}

TEST_ALONE(deferred_clean_up_nests_and_frees_nothing)
{
    use_cpu_with("FERRY_CPU_MEMORY", "10M");
    ferry_memory *memory;
    CK_OK(ferry_defer_cleanup(NULL));
    CK_OK(ferry_defer_cleanup(NULL));
    ferry_release(new_device_memory(4 * MIB));
    CK_OK(ferry_memalloc_async(NULL, 2 * MIB, FERRY_SHAREABLE, NULL, &memory));
    ferry_release(memory);
    CK_OK(ferry_resume_cleanup(NULL));
    CK_OK(ferry_trim(NULL));
    CK_FAILS(ferry_memalloc(NULL, 5 * MIB, &memory), FERRY_MEMORY_ERROR, "out of memory");
    CK_OK(ferry_resume_cleanup(NULL));
    ck_assert_uint_eq(free_bytes(), 4 * MIB);
    CK_FAILS(ferry_resume_cleanup(NULL), FERRY_RUNTIME_ERROR, "not deferred");
    CK_OK(ferry_trim(NULL));
    ck_assert_uint_eq(free_bytes(), 10 * MIB);
}
