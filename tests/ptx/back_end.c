/* The interpreter as programs meet it: through the CPU back end and the public calls. */
#include <stdlib.h>

#include "tests/ptx/rig.h"

static ferry_function *load_kernel(const char *text)
{
    FERRY_AUTO ferry_module *module = NULL;
    ferry_function *function = NULL;
    test_use_cpu_devices(1);
    CK_OK(ferry_create_module_ptx(NULL, text, &module));
    CK_OK(ferry_module_get_function(module, "k", &function));
    return function;
}

static uint32_t result_of(const ferry_function *function)
{
    FERRY_AUTO ferry_memory *out = NULL;
    uint32_t word = 0;
    CK_OK(ferry_memalloc(NULL, sizeof word, &out));
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(1, 1), out));
    CK_OK(ferry_device_to_host(&word, out, sizeof word, NULL));
    return word;
}

TEST_ALONE(an_overrun_of_pooled_memory_is_reported_once_and_the_context_lives_on)
{
    FERRY_AUTO ferry_function *function = load_kernel(HEADER KERNEL("st.u32 [%own], 7;"));
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_memory *out = NULL;
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    CK_OK(ferry_memalloc_async(NULL, 20, 0, stream, &out));
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(2, 3, .stream = stream), out));
    CK_FAILS(ferry_stream_synchronize(stream), FERRY_CUDA_API_ERROR,
             "0 bytes after the one of 20 bytes");
    CK_OK(ferry_stream_synchronize(stream));
    ck_assert_uint_eq(result_of(function), 7);
}

TEST_ALONE_LOOP(checking_poisons_shared_memory, 2)
{
    ck_assert_int_eq(setenv("FERRY_CHECK", _i ? "1" : "0", 1), 0);
    FERRY_AUTO ferry_function *function =
        load_kernel(HEADER KERNEL(".shared .u32 s; ld.u32 %r1, [s]; st.u32 [%out], %r1;"));
    ck_assert_uint_eq(result_of(function), _i ? UINT32_MAX : 0);
}

TEST_ALONE(a_large_global_is_zero_to_its_end_even_where_fresh_memory_is_poisoned)
{
    ck_assert_int_eq(setenv("FERRY_CHECK", "1", 1), 0);
    FERRY_AUTO ferry_function *function =
        load_kernel(HEADER ".global .u32 g[2000001] = {5};" KERNEL(
            "ld.u32 %r1, [g]; ld.u32 %r2, [g+4000000]; ld.u32 %r3, [g+8000000];"
            "lop3.b32 %r1, %r1, %r2, %r3, 0xFE; st.u32 [%out], %r1;"));
    ck_assert_uint_eq(result_of(function), 5);
}

TEST_ALONE(a_global_that_does_not_fit_gives_back_the_others)
{
    FERRY_AUTO ferry_module *module = NULL;
    ck_assert_int_eq(setenv("FERRY_CPU_MEMORY", "1M", 1), 0);
    test_use_cpu_devices(1);
    CK_FAILS(ferry_create_module_ptx(NULL, HEADER ".global .b8 a[600000], b[600000];", &module),
             FERRY_MEMORY_ERROR, "out of memory");
    CK_OK(ferry_create_module_ptx(NULL, HEADER ".global .b8 a[600000];", &module));
}
