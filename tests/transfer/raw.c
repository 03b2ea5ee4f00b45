/* The public calls on raw memory. */
#include <stdlib.h>
#include <sys/mman.h>

#include "base/arithmetic.h"
#include "tests/transfer/places.h"

enum {
    COUNT = 100,
    SIZE = COUNT * sizeof(uint32_t)
};

static ferry_stream *stream_if(bool wanted)
{
    ferry_stream *stream = NULL;
    if (wanted)
        CK_OK(ferry_stream_create(NULL, 0, &stream));
    return stream;
}

static ferry_memory *device_memory(size_t size)
{
    ferry_memory *memory = NULL;
    CK_OK(ferry_memalloc(NULL, size, &memory));
    return memory;
}

static ferry_memory *view_of(const ferry_memory *memory, size_t start, size_t stop)
{
    ferry_memory *view = NULL;
    CK_OK(ferry_memory_view(memory, start, stop, &view));
    return view;
}

static void count_up(uint32_t *words)
{
    for (uint32_t i = 0; i < COUNT; i++)
        words[i] = i;
}

TEST_LOOP(words_go_up_and_come_back, 2)
{
    FERRY_AUTO ferry_stream *stream = stream_if(_i);
    FERRY_AUTO ferry_memory *device = device_memory(SIZE);
    uint32_t sent[COUNT], got[COUNT] = {0};
    count_up(sent);
    CK_OK(ferry_host_to_device(device, sent, SIZE, stream));
    CK_OK(ferry_device_to_host(got, device, SIZE, stream));
    ck_assert_mem_eq(got, sent, SIZE);
}

TEST_LOOP(words_come_back_through_a_second_buffer, 2)
{
    FERRY_AUTO ferry_stream *stream = stream_if(_i);
    FERRY_AUTO ferry_memory *first = device_memory(SIZE);
    FERRY_AUTO ferry_memory *second = device_memory(SIZE);
    uint32_t sent[COUNT], got[COUNT] = {0};
    count_up(sent);
    CK_OK(ferry_host_to_device(first, sent, SIZE, stream));
    CK_OK(ferry_device_to_device(second, first, SIZE, stream));
    CK_OK(ferry_device_to_host(got, second, SIZE, stream));
    ck_assert_mem_eq(got, sent, SIZE);
}

TEST_LOOP(a_memset_is_read_back_as_words, 2)
{
    FERRY_AUTO ferry_stream *stream = stream_if(_i);
    FERRY_AUTO ferry_memory *device = device_memory(SIZE);
    uint32_t got[COUNT];
    CK_OK(ferry_device_memset(device, 0xab, SIZE, stream));
    CK_OK(ferry_device_memset(device, -1, 4, stream));
    CK_OK(ferry_device_to_host(got, device, SIZE, stream));
    for (int i = 0; i < COUNT; i++)
        ck_assert_uint_eq(got[i], i == 0 ? 0xffffffff : 0xabababab);
}

TEST_LOOP(the_host_and_the_device_see_each_other_in_mapped_memory, 2)
{
    FERRY_AUTO ferry_stream *stream = stream_if(_i);
    FERRY_AUTO ferry_memory *mapped = NULL;
    CK_OK(ferry_memhostalloc(NULL, SIZE, FERRY_HOST_MAPPED, &mapped));
    uint32_t *words = ferry_host_pointer(mapped), got[COUNT];
    CK_OK(ferry_device_memset(mapped, 0x5a, SIZE, stream));
    if (stream)
        CK_OK(ferry_stream_synchronize(stream));
    for (int i = 0; i < COUNT; i++)
        ck_assert_uint_eq(words[i], 0x5a5a5a5a);
    count_up(words);
    CK_OK(ferry_device_to_host(got, mapped, SIZE, stream));
    ck_assert_mem_eq(got, words, SIZE);
}

TEST_LOOP(views_of_one_block_may_overlap, 2)
{
    FERRY_AUTO ferry_memory *device = device_memory(SIZE);
    FERRY_AUTO ferry_memory *tail = view_of(device, 4, SIZE);
    uint32_t expected[COUNT], got[COUNT];
    count_up(expected);
    CK_OK(ferry_host_to_device(device, expected, SIZE, NULL));
    CK_OK(ferry_device_to_device(_i ? tail : device, _i ? device : tail, SIZE - 4, NULL));
    memmove(expected + _i, expected + !_i, SIZE - 4);
    CK_OK(ferry_device_to_host(got, device, SIZE, NULL));
    ck_assert_mem_eq(got, expected, SIZE);
}

TEST(every_size_around_a_power_of_two_goes_up_and_back)
{
    const size_t most = 8 * FY_MIB + 16;
    uint64_t state = test_seed();
    char *sent = random_buffer(&state, most), *got = malloc(most);
    FERRY_AUTO ferry_memory *device = device_memory(most);
    for (size_t power = 2; power < most; power *= 2) {
        for (size_t size = power - 1; size <= power + 1; size++) {
            const char *from = sent + random_below(&state, 8);
            got[size + 1] = 7;
            CK_OK(ferry_host_to_device(device, from, size, NULL));
            CK_OK(ferry_device_to_host(got + 1, device, size, NULL));
            ck_assert_msg(memcmp(got + 1, from, size) == 0 && got[size + 1] == 7, "size %zu", size);
        }
    }
    free(got);
    free(sent);
}

TEST_LOOP(four_gibibytes_go_up_and_back, 2)
{
    if (!test_on_real_gpu())
        test_skip("needs a GPU");
    const size_t size = 4 * FY_GIB - (_i ? 0 : 4);
    FERRY_AUTO ferry_memory *device = device_memory(size);
    FERRY_AUTO ferry_memory *sent = NULL;
    FERRY_AUTO ferry_memory *got = NULL;
    CK_OK(fy_memory_allocate_pageable(size, &sent));
    CK_OK(fy_memory_allocate_pageable(size, &got));
    random_bytes(&(uint64_t){test_seed()}, ferry_host_pointer(sent), size);
    CK_OK(ferry_host_to_device(device, ferry_host_pointer(sent), size, NULL));
    CK_OK(ferry_device_to_host(ferry_host_pointer(got), device, size, NULL));
    ck_assert(memcmp(ferry_host_pointer(got), ferry_host_pointer(sent), size) == 0);
}

TEST(size_zero_does_nothing_even_without_a_host_address)
{
    FERRY_AUTO ferry_memory *empty = device_memory(0);
    CK_OK(ferry_host_to_device(empty, NULL, 0, NULL));
    CK_OK(ferry_device_to_host(NULL, empty, 0, NULL));
    CK_OK(ferry_device_to_device(empty, empty, 0, NULL));
    CK_OK(ferry_device_memset(empty, 1, 0, NULL));
}

TEST(a_size_past_the_end_is_refused_and_changes_nothing)
{
    FERRY_AUTO ferry_memory *device = device_memory(SIZE);
    FERRY_AUTO ferry_memory *half = view_of(device, 0, SIZE / 2);
    FERRY_AUTO ferry_memory *pinned = NULL;
    CK_OK(ferry_memhostalloc(NULL, 100, 0, &pinned));
    uint32_t sent[COUNT], got[COUNT] = {0};
    count_up(sent);
    CK_OK(ferry_host_to_device(device, sent, SIZE, NULL));

    const char *text = "size 201 is past the end";
    CK_FAILS(ferry_host_to_device(half, got, 201, NULL), FERRY_VALUE_ERROR, text);
    CK_FAILS(ferry_device_to_host(sent, half, 201, NULL), FERRY_VALUE_ERROR, text);
    CK_FAILS(ferry_device_to_device(half, device, 201, NULL), FERRY_VALUE_ERROR, "of dst");
    CK_FAILS(ferry_device_to_device(device, half, 201, NULL), FERRY_VALUE_ERROR, "of src");
    CK_FAILS(ferry_device_memset(half, 0, SIZE_MAX, NULL), FERRY_VALUE_ERROR, "200 bytes");
    CK_FAILS(ferry_device_to_host((char *)ferry_host_pointer(pinned) + 10, device, 91, NULL),
             FERRY_VALUE_ERROR, "90 bytes");
    CK_FAILS(ferry_device_memset(device, 256, SIZE, NULL), FERRY_VALUE_ERROR, "256");
    CK_FAILS(ferry_device_memset(device, -129, SIZE, NULL), FERRY_VALUE_ERROR, "-129");
    CK_OK(ferry_device_to_host(got, device, SIZE, NULL));
    ck_assert_mem_eq(got, sent, SIZE);
}

TEST(an_operand_of_the_wrong_kind_is_a_type_error)
{
    FERRY_AUTO ferry_memory *device = device_memory(FY_MIB);
    FERRY_AUTO ferry_stream *stream = stream_if(true);
    FERRY_AUTO ferry_memory *pinned = NULL;
    CK_OK(ferry_memhostalloc(NULL, 8, 0, &pinned));
    char bytes[8] = {0};
    CK_FAILS(ferry_host_to_device(NULL, bytes, 8, NULL), FERRY_TYPE_ERROR, "dst");
    CK_FAILS(ferry_host_to_device(device, NULL, 8, NULL), FERRY_TYPE_ERROR, "src is NULL");
    CK_FAILS(ferry_device_to_host(NULL, device, 8, NULL), FERRY_TYPE_ERROR, "dst is NULL");
    CK_FAILS(ferry_device_to_host(bytes, (void *)stream, 8, NULL), FERRY_TYPE_ERROR, "a stream");
    CK_FAILS(ferry_device_to_host(bytes, device, 8, (void *)device), FERRY_TYPE_ERROR, "stream");
    CK_FAILS(ferry_device_memset(pinned, 0, 8, NULL), FERRY_TYPE_ERROR, "not device memory");
    CK_FAILS(ferry_device_to_device(device, pinned, 8, NULL), FERRY_TYPE_ERROR, "src is unmapped");
}

TEST_LOOP(a_device_address_is_refused_as_the_host_side_at_every_size, 3)
{
    const size_t size = (size_t[]){8, 32 * FY_KIB, FY_MIB}[_i];
    FERRY_AUTO ferry_memory *device = device_memory(size);
    FERRY_AUTO ferry_memory *other = device_memory(size);
    void *address = ferry_device_pointer(other);
    CK_FAILS(ferry_device_to_host(address, device, size, NULL), FERRY_TYPE_ERROR, "device memory");
    CK_FAILS(ferry_host_to_device(device, address, size, NULL), FERRY_TYPE_ERROR, "device memory");

    FERRY_AUTO ferry_array *array = NULL;
    FERRY_AUTO ferry_array *strided = NULL;
    CK_OK(ferry_device_zeros(FERRY_SHAPE(4), ferry_uint8, NULL, &array));
    CK_OK(ferry_array_wrap(address, ferry_uint8, FERRY_SHAPE(4), (int64_t[]){2}, 0, &strided));
    CK_FAILS(ferry_copy_to_host(array, strided, NULL), FERRY_TYPE_ERROR, "device memory");
    CK_FAILS(ferry_copy_to_device(array, strided, NULL), FERRY_TYPE_ERROR, "device memory");
}

TEST(a_read_only_pin_is_a_source_and_never_a_destination)
{
    const size_t size = 4096;
    char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(page, 9, size);
    ck_assert_int_eq(mprotect(page, size, PROT_READ), 0);
    FERRY_AUTO ferry_memory *device = device_memory(size);
    FERRY_AUTO ferry_memory *pin = NULL;
    CK_OK(ferry_mempin(NULL, page, size, FERRY_HOST_MAPPED | FERRY_HOST_READ_ONLY, &pin));
    CK_OK(ferry_host_to_device(device, page, size, NULL));
    CK_FAILS(ferry_device_to_host(page, device, size, NULL), FERRY_VALUE_ERROR, "read-only");
    CK_FAILS(ferry_device_memset(pin, 0, size, NULL), FERRY_VALUE_ERROR, "read-only");
    char got[4096];
    CK_OK(ferry_device_to_host(got, device, size, NULL));
    ck_assert_mem_eq(got, page, size);

    CK_OK(ferry_memunpin(pin));
    CK_FAILS(ferry_device_to_device(device, pin, size, NULL), FERRY_DEAD_MEMORY_ERROR, "unpinned");
    munmap(page, size);
}

TEST_ALONE(a_stream_of_another_device_is_refused)
{
    setenv("FERRY_BACKEND", "cpu", 1);
    setenv("FERRY_CPU_DEVICES", "3", 1);
    FERRY_AUTO ferry_memory *first = device_memory(8);
    CK_OK(ferry_select_device(1));
    FERRY_AUTO ferry_memory *second = device_memory(8);
    CK_OK(ferry_select_device(2));
    FERRY_AUTO ferry_stream *stream = stream_if(true);
    char bytes[8] = {0};
    CK_FAILS(ferry_host_to_device(first, bytes, 8, stream), FERRY_VALUE_ERROR, "device 2");
    CK_FAILS(ferry_device_memset(first, 0, 8, stream), FERRY_VALUE_ERROR, "device 2");
    CK_FAILS(ferry_device_to_device(first, second, 8, stream), FERRY_VALUE_ERROR, "device 2");
}
