/* A user's allocator. */
#include "tests/driver/common.h"

/* It hands out one block, which it gets from outside ferry's pool. */
static struct {
    ferry_memory *block;
    int initialized, allocated, freed, trimmed, reset;
    ferry_status initialize_result;
} ledger;

static ferry_status initialize(void *state, const ferry_device *device)
{
    ck_assert_ptr_eq(state, &ledger);
    ck_assert_int_eq(ferry_device_id(device), 0);
    ledger.initialized++;
    return ledger.initialize_result;
}

static ferry_status allocate(void *state, const ferry_device *device, size_t size, void **pointer)
{
    (void)state;
    (void)device;
    if (ledger.block)
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(ferry_memalloc_async(NULL, size + 256, FERRY_SHAREABLE, NULL, &ledger.block));
    ledger.allocated++;
    *pointer = (char *)ferry_device_pointer(ledger.block) + 256;
    return FERRY_OK;
}

static void deallocate(void *state, const ferry_device *device, void *pointer, size_t size)
{
    (void)state;
    (void)device;
    ck_assert_ptr_eq(pointer, (char *)ferry_device_pointer(ledger.block) + 256);
    ck_assert_uint_eq(size + 256, ferry_memory_size(ledger.block));
    ledger.freed++;
    ferry_clear(&ledger.block);
}

static ferry_status report(void *state, const ferry_device *device, size_t *available,
                           size_t *total)
{
    (void)state;
    (void)device;
    *available = 32;
    *total = 64;
    return FERRY_OK;
}

static void trim(void *state, const ferry_device *device)
{
    (void)state;
    (void)device;
    ledger.trimmed++;
}

static void reset(void *state, const ferry_device *device)
{
    (void)state;
    (void)device;
    ledger.reset++;
}

static const ferry_memory_manager manager = {
    FERRY_MEMORY_MANAGER_VERSION, &ledger, initialize, allocate, deallocate, report, trim, reset};

TEST_ALONE(a_manager_serves_device_memory_from_start_to_close)
{
    CK_OK(ferry_set_memory_manager(&manager));
    ferry_memory *memory = new_device_memory(100);
    CK_OK(ferry_device_memset(memory, 4, 100, NULL));
    ck_assert_int_eq(first_byte(memory), 4);
    ferry_ipc_handle handle;
    CK_OK(ferry_get_ipc_handle(memory, &handle));
    size_t available;
    size_t total;
    CK_OK(ferry_get_memory_info(NULL, &available, &total));
    ck_assert_uint_eq(available * 100 + total, 3264);
    ferry_release(memory);
    ck_assert_int_eq(ledger.initialized, 1);
    ck_assert_int_eq(ledger.freed, 1);

    CK_OK(ferry_set_memory_manager(NULL));
    CK_OK(ferry_close());
    ck_assert_int_eq(ledger.reset, 1);
    ferry_release(new_device_memory(100));
    ck_assert_int_eq(ledger.allocated, 1);
}

TEST_ALONE(a_manager_gets_a_block_back_after_its_last_use_and_is_asked_twice)
{
    CK_OK(ferry_set_memory_manager(&manager));
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    ferry_memory *memory = new_device_memory(100);
    ferry_memory *second;
    CK_FAILS(ferry_memalloc(NULL, 100, &second), FERRY_MEMORY_ERROR, "manager's memalloc");
    ck_assert_int_eq(ledger.trimmed, 1);
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(memory, 4, 100, stream));
    ferry_release(memory);
    ck_assert_int_eq(ledger.freed, 0);
    test_gate_open_soon(gate);
    ferry_release(new_device_memory(100));
    ck_assert_int_eq(ledger.freed, 2);
}

TEST_ALONE(a_manager_that_cannot_start_is_asked_again)
{
    ferry_memory *memory;
    ledger.initialize_result = FERRY_OS_ERROR;
    CK_OK(ferry_set_memory_manager(&manager));
    CK_FAILS(ferry_memalloc(NULL, 100, &memory), FERRY_OS_ERROR, "manager's initialize");
    ledger.initialize_result = FERRY_OK;
    ferry_release(new_device_memory(100));
    ck_assert_int_eq(ledger.initialized, 2);
}

TEST(an_incomplete_manager_is_refused)
{
    ferry_memory_manager wrong = manager;
    wrong.interface_version = 2;
    CK_FAILS(ferry_set_memory_manager(&wrong), FERRY_RUNTIME_ERROR, "version 2");
    wrong = manager;
    wrong.memfree = NULL;
    CK_FAILS(ferry_set_memory_manager(&wrong), FERRY_TYPE_ERROR, "memfree");
}

static ferry_status allocate_too_early(void *state, const ferry_device *device)
{
    (void)state;
    (void)device;
    ferry_memory *memory;
    CK_FAILS(ferry_memalloc(NULL, 64, &memory), FERRY_RUNTIME_ERROR, "its own initialize");
    return FERRY_VALUE_ERROR;
}

TEST_ALONE(a_manager_that_needs_itself_to_start_fails_and_does_not_hang)
{
    ferry_memory_manager circular = manager;
    circular.initialize = allocate_too_early;
    CK_OK(ferry_set_memory_manager(&circular));
    ferry_memory *memory;
    CK_FAILS(ferry_memalloc(NULL, 64, &memory), FERRY_VALUE_ERROR, "initialize failed");
}
