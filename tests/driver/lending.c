/* Each way in which an address or a stream leaves ferry's sight, with a stream held back. */
#include <ferry/hsa.h>

#include "compat/dlpack/abi.h"
#include "driver/memory/memory.h"
#include "tests/driver/stamps.h"
#include "tests/support/standin.h"

static bool is_reused(fy_address address, size_t size)
{
    FERRY_AUTO ferry_memory *next = new_device_memory(size);
    return fy_memory_address(next) == address;
}

static ferry_array *new_zeros(ferry_stream *stream)
{
    ferry_array *array = NULL;
    CK_OK(ferry_upload((char[4]){0}, ferry_uint8, FERRY_SHAPE(4), stream, &array));
    return array;
}

static int first_element(const ferry_array *array, ferry_stream *stream)
{
    char bytes[4];
    CK_OK(ferry_download(array, bytes, sizeof bytes, stream));
    return bytes[0];
}

TEST(a_declaration_outlasts_the_wrapper_of_its_stream)
{
    CK_OK(ferry_trim(NULL));
    FERRY_AUTO ferry_stream *owner = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_stream *wrapper;
    ferry_memory *memory = new_device_memory(4096);
    fy_address address = (uintptr_t)ferry_device_pointer(memory);
    CK_OK(ferry_external_stream(NULL, ferry_stream_handle(owner), &wrapper));
    CK_OK(ferry_memory_record_stream(memory, wrapper));
    ferry_release(wrapper);
    test_gate *gate = test_gate_close(owner);
    ferry_release(memory);
    ck_assert(!is_reused(address, 4096));
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(owner));
    ck_assert(is_reused(address, 4096));
}

TEST(a_wrapper_keeps_a_stream_of_ferry_s_own)
{
    FERRY_AUTO ferry_stream *wrapper = NULL;
    FERRY_AUTO ferry_memory *memory = new_device_memory(1);
    ferry_stream *owner = new_stream(0);
    CK_OK(ferry_external_stream(NULL, ferry_stream_handle(owner), &wrapper));
    ferry_release(owner);
    CK_OK(ferry_device_memset(memory, 5, 1, wrapper));
    ck_assert_int_eq(first_byte(memory), 5);
}

TEST(an_exported_pinned_array_waits_for_the_whole_context)
{
    CK_OK(ferry_trim(NULL));
    ferry_array *array;
    fy_dl_versioned *tensor;
    CK_OK(ferry_pinned_array(FERRY_SHAPE(1000), ferry_float32, NULL, 0, &array));
    void *address = ferry_array_data(array);
    CK_OK(ferry_to_dlpack(array, 0, NULL, &tensor));
    ferry_release(array);
    tensor->deleter(tensor);
    for (int waited = 0; waited < 2; waited++) {
        ferry_array *next = NULL;
        CK_OK(ferry_pinned_array(FERRY_SHAPE(1000), ferry_float32, NULL, 0, &next));
        ck_assert_int_eq(ferry_array_data(next) == address, waited);
        ferry_release(next);
        CK_OK(ferry_synchronize());
    }
}

TEST(a_lender_s_finalizer_waits_for_a_kernel_that_got_the_raw_address)
{
    FERRY_AUTO ferry_function *mover = new_byte_mover();
    FERRY_AUTO ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_memory *owned = new_device_memory(16);
    ferry_memory *borrowed;
    int finalized = 0;
    void *address = ferry_device_pointer(owned);
    CK_OK(ferry_memory_from_pointer(NULL, address, 16, count_call, &finalized, &borrowed));
    test_gate *gate = test_gate_close(stream);
    store_byte(mover, address, 1, stream);
    ferry_release(borrowed);
    ck_assert_int_eq(finalized, 0);
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_int_eq(finalized, 1);
}

TEST_ALONE(shareable_memory_whose_address_was_taken_is_not_freed_under_its_kernel)
{
    use_cpu_with("FERRY_CHECK", "0");
    FERRY_AUTO ferry_function *mover = new_byte_mover();
    FERRY_AUTO ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_memory *memory;
    CK_OK(ferry_memalloc_async(NULL, 16, FERRY_SHAREABLE, NULL, &memory));
    test_gate *gate = test_gate_close(stream);
    store_byte(mover, ferry_device_pointer(memory), 1, stream);
    ferry_release(memory);
    CK_OK(ferry_pool_set_limit(NULL, FERRY_MEMORY_DEVICE, 0));
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
}

/* Unbound, with work on the default stream; unbound or bound, with work on another. By each
 * protocol.
 */
TEST_LOOP(a_consumer_waits_for_all_work_on_an_exported_array, 6)
{
    FERRY_AUTO ferry_stream *bound = _i % 3 == 2 ? new_stream(FERRY_STREAM_NON_BLOCKING) : NULL;
    FERRY_AUTO ferry_stream *consumer = new_stream(FERRY_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_stream *writer = _i % 3 ? new_stream(FERRY_STREAM_NON_BLOCKING) : NULL;
    if (!writer)
        CK_OK(ferry_default_stream(NULL, &writer));
    FERRY_AUTO ferry_array *array = new_zeros(bound);
    FERRY_AUTO ferry_array *imported = NULL;
    test_gate *gate = test_gate_close(writer);
    CK_OK(ferry_array_fill(array, FERRY_VALUE(7), writer));

    ferry_cuda_array_interface description;
    fy_dl_versioned *tensor;
    if (_i < 3) {
        CK_OK(ferry_to_cuda_array_interface(array, &description));
        CK_OK(ferry_from_cuda_array_interface(&description, 0, NULL, NULL, consumer, &imported));
    } else {
        CK_OK(ferry_to_dlpack(array, 0, consumer, &tensor));
        CK_OK(ferry_from_dlpack(tensor, 0, consumer, &imported));
    }
    test_gate_open_soon(gate);
    ck_assert_int_eq(first_element(imported, consumer), 7);
}

TEST(an_idle_unbound_array_is_exported_with_no_stream)
{
    FERRY_AUTO ferry_array *array = new_zeros(NULL);
    ferry_cuda_array_interface description;
    CK_OK(ferry_to_cuda_array_interface(array, &description));
    ck_assert_ptr_null(description.stream);
}

TEST(work_on_an_imported_array_holds_its_producer_back)
{
    FERRY_AUTO ferry_stream *producer = new_stream(FERRY_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_stream *consumer = new_stream(FERRY_STREAM_NON_BLOCKING);
    FERRY_AUTO ferry_array *array = new_zeros(producer);
    FERRY_AUTO ferry_array *imported = NULL;
    FERRY_AUTO ferry_array *copy = NULL;
    ferry_cuda_array_interface description;
    CK_OK(ferry_to_cuda_array_interface(array, &description));
    CK_OK(ferry_from_cuda_array_interface(&description, 0, NULL, NULL, consumer, &imported));
    test_gate *gate = test_gate_close(consumer);
    CK_OK(ferry_array_copy(imported, 0, consumer, &copy));
    CK_OK(ferry_array_fill(array, FERRY_VALUE(7), producer));
    test_gate_open_soon(gate);
    ck_assert_int_eq(first_element(copy, consumer), 0);
    ck_assert_int_eq(first_element(array, producer), 7);
}

TEST_ALONE_LOOP(a_wait_that_fails_without_killing_the_context_proves_nothing, 2)
{
    const standin_control_table *standin = test_use_standin();
    FERRY_AUTO ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_memory *memory = new_device_memory(4096);
    fy_address address = fy_memory_address(memory);
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(memory, 1, 4096, stream));
    ferry_release(memory);

    standin->fail_waits(true);
    CK_FAILS(_i ? ferry_synchronize() : ferry_stream_synchronize(stream), FERRY_CUDA_API_ERROR,
             "UNKNOWN");
    standin->fail_waits(false);
    ck_assert(!is_reused(address, 4096));
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
    ck_assert(is_reused(address, 4096));
}

TEST(releasing_what_the_default_stream_uses_orders_no_other_streams)
{
    FERRY_AUTO ferry_stream *held = new_stream(0);
    FERRY_AUTO ferry_stream *free_running = new_stream(0);
    FERRY_AUTO ferry_function *mover = new_byte_mover();
    FERRY_AUTO ferry_memory *other = new_device_memory(16);
    ferry_memory *memory = new_device_memory(16);
    CK_OK(FERRY_LAUNCH(mover, FERRY_GRID(1, 1), memory, (void *)NULL, 1));
    test_gate *gate = test_gate_close(held);
    ferry_release(memory);
    CK_OK(ferry_device_memset(other, 1, 16, free_running));
    CK_OK(ferry_stream_synchronize(free_running));
    ck_assert(!is_done(held));
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
}

TEST(a_block_that_many_streams_use_waits_for_the_last_of_them)
{
    CK_OK(ferry_trim(NULL));
    ferry_stream *streams[100];
    ferry_memory *memory = new_device_memory(4096);
    fy_address address = fy_memory_address(memory);
    test_gate *gate = NULL;
    for (int i = 0; i < 100; i++) {
        streams[i] = new_stream(FERRY_STREAM_NON_BLOCKING);
        if (i == 99)
            gate = test_gate_close(streams[i]);
        CK_OK(ferry_device_memset(memory, 1, 16, streams[i]));
        if (i < 99)
            CK_OK(ferry_stream_synchronize(streams[i]));
    }
    ferry_release(memory);
    for (int i = 0; i < 100; i++)
        ferry_release(streams[i]);
    ck_assert(!is_reused(address, 4096));
    test_gate_open(gate);
    CK_OK(ferry_synchronize());
    ck_assert(is_reused(address, 4096));
}

static void read_signal(void *signal)
{
    int64_t value;
    CK_OK(ferry_hsa_signal_load(*(ferry_hsa_signal **)signal, &value));
    ferry_clear(signal);
}

TEST(a_finalizer_may_use_the_signal_that_is_being_read)
{
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_memory *owned = new_device_memory(16);
    FERRY_AUTO ferry_hsa_signal *signal = NULL;
    ferry_hsa_signal *for_finalizer = NULL;
    ferry_memory *borrowed;
    CK_OK(ferry_memory_from_pointer(NULL, ferry_device_pointer(owned), 16, read_signal,
                                    &for_finalizer, &borrowed));
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(borrowed, 0, 16, stream));
    ferry_release(borrowed);
    CK_OK(ferry_hsa_stream_last_signal(stream, &signal));
    for_finalizer = ferry_retain(signal);
    test_gate_open(gate);
    CK_OK(ferry_hsa_signal_wait_until_ne_one(signal, 60, NULL));
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_ptr_null(for_finalizer);
}

TEST(a_released_block_that_lies_in_its_pool_is_refused)
{
    ferry_array *array;
    ferry_memory *memory = new_device_memory(4096);
    ferry_release(memory);
    CK_FAILS(ferry_device_memset(memory, 0, 16, NULL), FERRY_TYPE_ERROR, "has been released");
    CK_FAILS(
        ferry_array_from_memory(memory, 0, ferry_uint8, FERRY_SHAPE(16), NULL, 0, NULL, &array),
        FERRY_TYPE_ERROR, "has been released");
    ferry_release(ferry_retain(memory));
    FERRY_AUTO ferry_memory *first = new_device_memory(4096);
    FERRY_AUTO ferry_memory *second = new_device_memory(4096);
    ck_assert_ptr_ne(first, second);
}

TEST_ALONE(an_overrun_of_a_block_that_was_reused_in_stream_order_is_caught_to_the_byte)
{
    use_cpu_with("FERRY_CHECK", "0");
    FERRY_AUTO ferry_function *mover = new_byte_mover();
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_memory *memory = NULL;
    test_gate *gate = test_gate_close(stream);
    static const size_t sizes[] = {4001, 4090, 4010};
    for (size_t i = 0; i < 3; i++) {
        fy_address before = memory ? fy_memory_address(memory) : 0;
        ferry_clear(&memory);
        CK_OK(ferry_memalloc_async(NULL, sizes[i], 0, stream, &memory));
        ck_assert(i == 0 || fy_memory_address(memory) == before);
        ferry_arg args[] = {ferry_arg_memory(memory, sizes[i] - 1), ferry_arg_pointer(NULL),
                            ferry_arg_integer(1, 4)};
        CK_OK(ferry_launch_kernel(mover, FERRY_GRID(1, 1, .stream = stream), 3, args));
    }
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    store_byte(mover, (char *)ferry_device_pointer(memory) + 4010, 1, stream);
    CK_FAILS(ferry_stream_synchronize(stream), FERRY_CUDA_API_ERROR, "a write of 1 byte");
}

TEST_ALONE(memory_attached_to_the_host_is_kept_from_kernels_where_the_device_forbids_it)
{
    test_use_standin();
    setenv("STANDIN_MANAGED", "0", 1);
    FERRY_AUTO ferry_function *mover = new_byte_mover();
    FERRY_AUTO ferry_memory *memory = NULL;
    CK_OK(ferry_memallocmanaged(NULL, 16, FERRY_ATTACH_HOST, &memory));
    CK_FAILS(FERRY_LAUNCH(mover, FERRY_GRID(1, 1), memory, (void *)NULL, 1), FERRY_VALUE_ERROR,
             "concurrent managed access");
    CK_FAILS(FERRY_LAUNCH(mover, FERRY_GRID(1, 1), ferry_host_pointer(memory), (void *)NULL, 1),
             FERRY_VALUE_ERROR, "concurrent managed access");
    CK_OK(ferry_device_memset(memory, 3, 16, NULL));
    ck_assert_int_eq(first_byte(memory), 3);
}
