/* Kinds of memory, views, pinning and borrowed pointers. */
#include "tests/driver/common.h"

static const struct {
    ferry_status (*allocate)(ferry_context *, size_t, unsigned, ferry_memory **);
    unsigned flags;
    ferry_memory_kind kind;
} host_kinds[] = {
    {ferry_memhostalloc, 0, FERRY_MEMORY_PINNED},
    {ferry_memhostalloc, FERRY_HOST_PORTABLE | FERRY_HOST_WRITE_COMBINED, FERRY_MEMORY_PINNED},
    {ferry_memhostalloc, FERRY_HOST_MAPPED, FERRY_MEMORY_MAPPED},
    {ferry_memhostalloc, FERRY_HOST_MAPPED | FERRY_HOST_WRITE_COMBINED, FERRY_MEMORY_MAPPED},
    {ferry_memallocmanaged, 0, FERRY_MEMORY_MANAGED},
    {ferry_memallocmanaged, FERRY_ATTACH_HOST, FERRY_MEMORY_MANAGED},
};

#define HOST_KINDS (sizeof host_kinds / sizeof *host_kinds)

TEST_LOOP(only_plain_pinned_memory_is_not_device_memory, HOST_KINDS)
{
    FERRY_AUTO ferry_memory *memory = NULL;
    CK_OK(host_kinds[_i].allocate(NULL, 1000, host_kinds[_i].flags, &memory));
    ck_assert_int_eq(ferry_memory_get_kind(memory), host_kinds[_i].kind);
    ck_assert_uint_eq(ferry_memory_size(memory), 1000);
    memset(ferry_host_pointer(memory), 3, 1000);
    if (host_kinds[_i].kind == FERRY_MEMORY_PINNED) {
        ck_assert(!ferry_is_device_memory(memory));
        ck_assert_ptr_null(ferry_device_pointer(memory));
        CK_FAILS(ferry_device_memset(memory, 4, 1, NULL), FERRY_TYPE_ERROR, "");
    } else {
        ck_assert(ferry_is_device_memory(memory));
        ck_assert_int_eq(first_byte(memory), 3);
        CK_OK(ferry_device_memset(memory, 4, 1000, NULL));
        ck_assert_int_eq(first_host_byte(memory), 4);
    }
}

TEST_LOOP(host_allocations_may_be_empty_but_not_absurd, HOST_KINDS)
{
    FERRY_AUTO ferry_memory *memory = NULL;
    CK_FAILS(host_kinds[_i].allocate(NULL, SIZE_MAX, host_kinds[_i].flags, &memory),
             FERRY_MEMORY_ERROR, "18446744073709551615");
    CK_FAILS(host_kinds[_i].allocate(NULL, 1, FERRY_SHAREABLE, &memory), FERRY_VALUE_ERROR,
             "flags");
    ck_assert_ptr_null(memory);
    CK_OK(host_kinds[_i].allocate(NULL, 0, host_kinds[_i].flags, &memory));
    ck_assert_uint_eq(ferry_memory_size(memory), 0);
    ck_assert_ptr_null(ferry_host_pointer(memory));
}

TEST(device_memory_is_aligned_and_out_of_the_host_s_reach)
{
    FERRY_AUTO ferry_memory *memory = new_device_memory(1000);
    FERRY_AUTO ferry_memory *empty = new_device_memory(0);
    FERRY_AUTO ferry_context *context = NULL;
    CK_OK(ferry_current_context(&context));
    ck_assert_ptr_eq(ferry_memory_context(memory), context);
    ck_assert_ptr_null(ferry_host_pointer(memory));
    ck_assert_ptr_nonnull(ferry_device_pointer(memory));
    ck_assert_uint_eq((uintptr_t)ferry_device_pointer(memory) % 256, 0);
    ck_assert_ptr_null(ferry_device_pointer(empty));
    CK_FAILS(ferry_memalloc(NULL, SIZE_MAX, &memory), FERRY_MEMORY_ERROR, "in all");
}

TEST(a_view_is_a_range_that_keeps_its_block)
{
    ferry_memory *memory = new_device_memory(100);
    FERRY_AUTO ferry_memory *view = NULL;
    FERRY_AUTO ferry_memory *inner = NULL;
    FERRY_AUTO ferry_memory *end = NULL;
    CK_FAILS(ferry_memory_view(memory, 10, 101, &view), FERRY_VALUE_ERROR, "101");
    CK_FAILS(ferry_memory_view(memory, 11, 10, &view), FERRY_VALUE_ERROR, "11");
    CK_OK(ferry_memory_view(memory, 10, 60, &view));
    CK_FAILS(ferry_memory_view(view, 0, 51, &inner), FERRY_VALUE_ERROR, "within 50");
    CK_OK(ferry_memory_view(view, 5, 6, &inner));
    CK_OK(ferry_memory_view(memory, 100, 100, &end));
    size_t offset;
    ck_assert_ptr_eq(ferry_memory_base(inner, &offset), memory);
    ck_assert_uint_eq(offset, 15);
    ck_assert_ptr_eq(ferry_device_pointer(inner), (char *)ferry_device_pointer(memory) + 15);

    CK_OK(ferry_device_memset(memory, 1, 100, NULL));
    ferry_release(memory);
    CK_OK(ferry_trim(NULL));
    CK_OK(ferry_device_memset(inner, 2, 1, NULL));
    unsigned char bytes[7];
    CK_OK(ferry_device_to_host(bytes, view, 7, NULL));
    ck_assert_mem_eq(bytes, "\1\1\1\1\1\2\1", 7);
}

TEST(a_finalizer_runs_once_after_the_last_view_and_the_last_use)
{
    FERRY_AUTO ferry_memory *owner = new_device_memory(64);
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    ferry_memory *borrowed;
    ferry_memory *view;
    int finalized = 0;
    CK_OK(ferry_memory_from_pointer(NULL, ferry_device_pointer(owner), 64, count_call, &finalized,
                                    &borrowed));
    ck_assert_int_eq(ferry_memory_get_kind(borrowed), FERRY_MEMORY_DEVICE);
    CK_OK(ferry_memory_view(borrowed, 0, 8, &view));
    ferry_release(borrowed);
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(view, 8, 8, stream));
    ferry_release(view);
    ck_assert_int_eq(finalized, 0);
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_int_eq(finalized, 1);
    ck_assert_int_eq(first_byte(owner), 8);
}

TEST(a_finalizer_is_not_called_by_a_failure)
{
    int finalized = 0;
    ferry_memory *memory;
    CK_FAILS(ferry_memory_from_pointer(NULL, NULL, 8, count_call, &finalized, &memory),
             FERRY_TYPE_ERROR, "pointer is NULL");
    CK_FAILS(ferry_memory_from_host_pointer(&finalized, SIZE_MAX, count_call, &finalized, &memory),
             FERRY_VALUE_ERROR, "address space");
    ck_assert_int_eq(finalized, 0);
    CK_OK(ferry_memory_from_pointer(NULL, NULL, 0, count_call, &finalized, &memory));
    ferry_release(memory);
    CK_OK(ferry_memory_from_host_pointer(&finalized, 4, count_call, &finalized, &memory));
    ck_assert_ptr_eq(ferry_host_pointer(memory), &finalized);
    CK_FAILS(ferry_memory_record_stream(memory, NULL), FERRY_TYPE_ERROR, "pageable");
    ferry_release(memory);
    ck_assert_int_eq(finalized, 2);
}

TEST_ALONE(a_borrowed_pointer_belongs_to_the_device_that_holds_it)
{
    use_cpu_with("FERRY_CPU_DEVICES", "4");
    CK_OK(ferry_select_device(3));
    FERRY_AUTO ferry_memory *owner = new_device_memory(64);
    FERRY_AUTO ferry_memory *borrowed = NULL;
    CK_OK(ferry_select_device(0));
    CK_OK(ferry_memory_from_pointer(NULL, ferry_device_pointer(owner), 64, NULL, NULL, &borrowed));
    ck_assert_ptr_eq(ferry_memory_context(borrowed), ferry_memory_context(owner));
}

TEST(pins_may_share_a_page_but_not_a_byte)
{
    static char bytes[256];
    FERRY_AUTO ferry_memory *first = NULL;
    FERRY_AUTO ferry_memory *second = NULL;
    CK_OK(ferry_mempin(NULL, bytes, 100, 0, &first));
    ck_assert(!ferry_is_device_memory(first));
    CK_FAILS(ferry_mempin(NULL, bytes + 99, 100, 0, &second), FERRY_CUDA_API_ERROR,
             "already pinned");
    CK_OK(ferry_mempin(NULL, bytes + 100, 100, FERRY_HOST_MAPPED, &second));
    CK_OK(ferry_device_memset(second, 1, 100, NULL));
    ck_assert_mem_eq(bytes + 99, "\0\1", 2);
}

TEST(unpinning_waits_takes_effect_at_once_and_kills_views)
{
    static char bytes[256];
    FERRY_AUTO ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_memory *pinned = NULL;
    FERRY_AUTO ferry_memory *view = NULL;
    FERRY_AUTO ferry_memory *again = NULL;
    CK_OK(ferry_mempin(NULL, bytes, sizeof bytes, FERRY_HOST_MAPPED, &pinned));
    CK_OK(ferry_memory_view(pinned, 8, 16, &view));
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(view, 1, 8, stream));
    test_gate_open_soon(gate);
    CK_OK(ferry_memunpin(pinned));
    ck_assert_int_eq(bytes[8], 1);

    ck_assert_ptr_null(ferry_host_pointer(view));
    CK_FAILS(ferry_device_memset(view, 2, 8, NULL), FERRY_DEAD_MEMORY_ERROR, "unpinned");
    CK_FAILS(ferry_memory_view(view, 0, 1, &again), FERRY_DEAD_MEMORY_ERROR, "unpinned");
    CK_FAILS(ferry_memunpin(pinned), FERRY_DEAD_MEMORY_ERROR, "already");
    CK_OK(ferry_mempin(NULL, bytes, sizeof bytes, 0, &again));

    FERRY_AUTO ferry_memory *allocated = new_mapped_memory(8);
    CK_FAILS(ferry_memunpin(allocated), FERRY_VALUE_ERROR, "ferry_mempin");
}

TEST(a_pin_released_while_in_use_can_be_made_again)
{
    static char bytes[256];
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_memory *pinned = NULL;
    CK_OK(ferry_mempin(NULL, bytes, sizeof bytes, FERRY_HOST_MAPPED, &pinned));
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(pinned, 1, sizeof bytes, stream));
    ferry_clear(&pinned);
    test_gate_open_soon(gate);
    CK_OK(ferry_mempin(NULL, bytes, sizeof bytes, 0, &pinned));
    ck_assert_int_eq(bytes[255], 1);
}
