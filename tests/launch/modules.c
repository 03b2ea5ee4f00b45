#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "tests/launch/common.h"

TEST(a_module_lists_its_kernels_and_their_parameters)
{
    static const char *const names[] = {"count",     "echo", "extents",      "hoard",
                                        "increment", "meet", "thread_index", "through_shared"};
    static const size_t sizes[] = {8, 1, 2, 4, 8, 12, 8, 0};
    FERRY_AUTO ferry_module *module = test_module();
    ck_assert_uint_eq(ferry_module_kernel_count(module), FY_COUNT(names));
    for (size_t i = 0; i < FY_COUNT(names); i++)
        ck_assert_str_eq(ferry_module_kernel_name(module, i), names[i]);
    ck_assert_ptr_null(ferry_module_kernel_name(module, FY_COUNT(names)));

    FERRY_AUTO ferry_context *context = NULL;
    FERRY_AUTO ferry_function *echo = function_of(module, "echo");
    CK_OK(ferry_current_context(&context));
    ck_assert_ptr_eq(ferry_module_context(module), context);
    ck_assert_ptr_eq(ferry_function_module(echo), module);
    ck_assert_str_eq(ferry_function_name(echo), "echo");
    ck_assert_int_eq(ferry_function_handle(echo) != NULL, test_on_gpu());
    ck_assert_int_eq(ferry_function_parameter_count(echo), 7);
    for (int i = 0; i < 8; i++)
        ck_assert_uint_eq(ferry_function_parameter_size(echo, i), sizes[i]);
    ck_assert_uint_eq(ferry_function_parameter_size(echo, -1), 0);
}

TEST(an_unknown_kernel_lists_those_that_exist)
{
    FERRY_AUTO ferry_module *module = test_module();
    FERRY_AUTO ferry_module *empty = NULL;
    ferry_function *function = NULL;
    CK_FAILS(ferry_module_get_function(module, "ech", &function), FERRY_CUDA_API_ERROR,
             "no kernel named 'ech'; it has count, echo, extents");
    CK_OK(ferry_create_module_ptx(NULL, PTX_HEADER ".visible .global .u32 alone;", &empty));
    CK_FAILS(ferry_module_get_function(empty, "alone", &function), FERRY_CUDA_API_ERROR,
             "it has none");
    ck_assert_ptr_null(function);
}

TEST(a_long_list_of_kernels_is_cut_short)
{
    static char ptx[16384] = PTX_HEADER;
    size_t length = strlen(PTX_HEADER);
    for (int i = 0; i < 50; i++)
        length += (size_t)sprintf(ptx + length, ".visible .entry k%0199d() { ret; }\n", i);
    FERRY_AUTO ferry_module *module = NULL;
    ferry_function *function = NULL;
    CK_OK(ferry_create_module_ptx(NULL, ptx, &module));
    CK_FAILS(ferry_module_get_function(module, "k", &function), FERRY_CUDA_API_ERROR,
             "019, and 30 more");
}

TEST(an_image_of_ptx_ends_at_its_size)
{
    static const char text[] = PTX_HEADER ".visible .entry only() { ret; } nonsense";
    FERRY_AUTO ferry_module *module = NULL;
    CK_OK(ferry_create_module_image(NULL, text, strlen(text) - strlen("nonsense"), &module));
    ck_assert_str_eq(ferry_module_kernel_name(module, 0), "only");
}

TEST(broken_ptx_gives_the_log)
{
    ferry_module *module = NULL;
    CK_FAILS(
        ferry_create_module_ptx(NULL, PTX_HEADER ".entry k() { add.u32 nowhere, 1, 2; }", &module),
        FERRY_LINKER_ERROR, "nowhere");
    CK_FAILS(ferry_create_module_ptx(NULL, "", &module), FERRY_VALUE_ERROR, "is empty");
    CK_FAILS(ferry_create_module_ptx(NULL, NULL, &module), FERRY_TYPE_ERROR, "ptx is NULL");
    CK_FAILS(ferry_create_module_file(NULL, "/no/such.ptx", &module), FERRY_OS_ERROR,
             "/no/such.ptx");
    ck_assert_ptr_null(module);
}

#define LABELLED(version) "// .version\n.version " version "\n.target sm_75\n.address_size 64\n"

TEST(ptx_that_is_only_labelled_newer_than_the_driver_loads)
{
    FERRY_AUTO ferry_module *module = NULL;
    CK_OK(ferry_create_module_ptx(NULL, LABELLED("19.9") ".visible .entry k() { ret; }", &module));
    ck_assert_str_eq(ferry_module_kernel_name(module, 0), "k");

    FERRY_AUTO ferry_linker *linker = NULL;
    FERRY_AUTO ferry_module *linked = NULL;
    CK_OK(ferry_linker_create(NULL, 0, 0, &linker));
    CK_OK(ferry_linker_add_ptx(
        linker, LABELLED("19.8") ".extern .func f();\n.visible .entry k() { call f; ret; }", "k"));
    CK_OK(ferry_linker_add_ptx(linker, LABELLED("19.9") ".visible .func f() { ret; }", "f"));
    CK_OK(ferry_linker_complete(linker, &linked));
    ck_assert_str_eq(ferry_module_kernel_name(linked, 0), "k");
}

TEST(ptx_that_is_really_newer_than_the_driver_gives_both_versions)
{
    if (!test_on_gpu())
        test_skip("the interpreter ignores the label");
    ferry_module *module = NULL;
    CK_FAILS(ferry_create_module_ptx(NULL, LABELLED("19.9") ".entry k() { novel; }", &module),
             FERRY_LINKER_ERROR, " and was given 19.9");
    ck_assert_ptr_nonnull(strstr(ferry_last_error(), "novel"));
}

TEST(too_much_text_is_refused_unread)
{
    const char *path = test_temp_path("huge.ptx");
    FILE *file = fopen(path, "w");
    ck_assert_int_eq(ftruncate(fileno(file), 256 * FY_MIB + 1), 0);
    fclose(file);
    ferry_module *module = NULL;
    CK_FAILS(ferry_create_module_file(NULL, path, &module), FERRY_VALUE_ERROR, "256 MiB");
}

TEST(a_truncated_image_never_reaches_the_driver)
{
    static const unsigned char cubin[64] = {0x7f, 'E', 'L', 'F', [40] = 64, [58] = 64, [60] = 1};
    static const unsigned char fatbin[32] = {0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0, 17};
    ferry_module *module = NULL;
    CK_FAILS(ferry_create_module_image(NULL, cubin, 8, &module), FERRY_LINKER_ERROR,
             "not a whole cubin");
    CK_FAILS(ferry_create_module_image(NULL, cubin, 64, &module), FERRY_LINKER_ERROR,
             "not a whole cubin");
    CK_FAILS(ferry_create_module_image(NULL, fatbin, 8, &module), FERRY_LINKER_ERROR,
             "not a whole fatbin");
    CK_FAILS(ferry_create_module_image(NULL, fatbin, 32, &module), FERRY_LINKER_ERROR,
             "not a whole fatbin");
}

TEST(globals_are_memory_and_keep_their_module)
{
    ferry_module *module = test_module();
    ferry_function *count = function_of(module, "count");
    FERRY_AUTO ferry_memory *counter = NULL;
    FERRY_AUTO ferry_memory *table = NULL;
    CK_OK(ferry_module_get_global_symbol(module, "counter", &counter));
    CK_OK(ferry_module_get_global_symbol(module, "table", &table));
    CK_FAILS(ferry_module_get_global_symbol(module, "abacus", &table), FERRY_CUDA_API_ERROR,
             "no global named 'abacus'");
    ck_assert_uint_eq(ferry_memory_size(counter), 4);
    ck_assert_uint_eq(ferry_memory_size(table), 16);

    CK_OK(FERRY_LAUNCH(count, FERRY_GRID(1, 2)));
    ck_assert_int_eq(int_at(counter, 0), 67);
    CK_OK(ferry_device_memset(counter, 0, 4, NULL));
    CK_OK(ferry_host_to_device(table, (int[]){0, 0, 5}, 12, NULL));
    CK_OK(FERRY_LAUNCH(count, FERRY_GRID(3, 1)));
    ferry_release(count);
    ferry_release(module);
    CK_OK(ferry_trim(NULL));
    ck_assert_int_eq(int_at(counter, 0), 15);
}

TEST(a_function_reports_its_resources)
{
    FERRY_AUTO ferry_function *hoard = test_function("hoard");
    FERRY_AUTO ferry_function *count = function_of(ferry_function_module(hoard), "count");
    ck_assert_int_gt(attribute_of(hoard, FERRY_FUNCTION_REGS), 0);
    ck_assert_int_eq(attribute_of(hoard, FERRY_FUNCTION_SHARED), 400);
    ck_assert_int_eq(attribute_of(hoard, FERRY_FUNCTION_LOCAL), 4000);
    ck_assert_int_eq(attribute_of(hoard, FERRY_FUNCTION_MAX_THREADS), 128);
    ck_assert_int_eq(attribute_of(count, FERRY_FUNCTION_SHARED), 0);
    ck_assert_int_eq(attribute_of(count, FERRY_FUNCTION_CONST), 16);
    ck_assert_int_eq(attribute_of(count, FERRY_FUNCTION_MAX_THREADS), 1024);
    ck_assert_int_eq(attribute_of(count, FERRY_FUNCTION_MAX_DYNAMIC_SHARED) -
                         attribute_of(hoard, FERRY_FUNCTION_MAX_DYNAMIC_SHARED),
                     400);
    int value = 0;
    CK_FAILS(ferry_function_attribute(hoard, (ferry_function_attr)6, &value), FERRY_VALUE_ERROR,
             "unknown attribute 6");
}

TEST(cache_preferences_change_no_result)
{
    FERRY_AUTO ferry_function *increment = test_function("increment");
    FERRY_AUTO ferry_memory *out = zeroed(4);
    static const int carveouts[] = {-1, 0, 50, 100};
    for (int i = 0; i < 4; i++) {
        CK_OK(ferry_function_cache_config(increment, (ferry_cache_preference)i));
        CK_OK(ferry_function_set_shared_memory_carveout(increment, carveouts[i]));
        CK_OK(FERRY_LAUNCH(increment, FERRY_GRID(1, 1), out, 1));
    }
    ck_assert_int_eq(int_at(out, 0), 4);
    CK_FAILS(ferry_function_cache_config(increment, (ferry_cache_preference)4), FERRY_VALUE_ERROR,
             "unknown preference 4");
    CK_FAILS(ferry_function_set_shared_memory_carveout(increment, 101), FERRY_VALUE_ERROR,
             "between -1 and 100, not 101");
    CK_FAILS(ferry_function_set_shared_memory_carveout(increment, -2), FERRY_VALUE_ERROR, "not -2");
}

static int device_attribute(const char *name)
{
    ferry_device *device = NULL;
    int value = 0;
    CK_OK(ferry_get_current_device(&device));
    CK_OK(ferry_device_attribute(device, name, &value));
    return value;
}

static int active_blocks(const ferry_function *function, int block_size, size_t shared)
{
    int blocks = -1;
    CK_OK(ferry_get_active_blocks_per_multiprocessor(function, block_size, shared, &blocks));
    return blocks;
}

TEST(occupancy_follows_threads_and_shared_memory)
{
    FERRY_AUTO ferry_function *function = test_function("thread_index");
    size_t most_shared = (size_t)attribute_of(function, FERRY_FUNCTION_MAX_DYNAMIC_SHARED);
    int resident = device_attribute("MAX_THREADS_PER_MULTIPROCESSOR");
    ck_assert_int_eq(active_blocks(function, 256, 0), resident / 256);
    ck_assert_int_eq(active_blocks(function, 256, most_shared), 1);
    ck_assert_int_eq(active_blocks(function, 256, most_shared + 1), 0);
    ck_assert_int_eq(active_blocks(function, 1025, 0), 0);

    int blocks = 0;
    CK_OK(ferry_max_cooperative_grid_blocks(function, 256, 0, &blocks));
    ck_assert_int_eq(blocks, resident / 256 * device_attribute("MULTIPROCESSOR_COUNT"));
    CK_FAILS(ferry_max_cooperative_grid_blocks(function, 0, 0, &blocks), FERRY_VALUE_ERROR,
             "must be positive");
}

TEST(the_best_block_size_keeps_to_its_limits)
{
    FERRY_AUTO ferry_function *function = test_function("thread_index");
    FERRY_AUTO ferry_function *hoard = function_of(ferry_function_module(function), "hoard");
    int capacity = device_attribute("MAX_THREADS_PER_MULTIPROCESSOR") *
                   device_attribute("MULTIPROCESSOR_COUNT");
    int grid = 0;
    int block = 0;
    CK_OK(ferry_get_max_potential_block_size(function, 0, 0, &grid, &block));
    ck_assert_int_eq(grid * block, capacity);
    CK_OK(ferry_get_max_potential_block_size(function, 0, 300, &grid, &block));
    ck_assert_int_eq(block, 256);
    CK_OK(ferry_get_max_potential_block_size(hoard, 0, 0, &grid, &block));
    ck_assert_int_eq(block, 128);
    CK_FAILS(ferry_get_max_potential_block_size(hoard, FY_MIB, 0, &grid, &block),
             FERRY_CUDA_API_ERROR, "the limit is");
    CK_FAILS(ferry_get_max_potential_block_size(hoard, 0, -1, &grid, &block), FERRY_VALUE_ERROR,
             "negative");
}

TEST(accessors_give_nothing_for_the_wrong_object)
{
    FERRY_AUTO ferry_function *function = test_function("count");
    ferry_module *not_a_module = (ferry_module *)function;
    ck_assert_ptr_null(ferry_module_context(not_a_module));
    ck_assert_ptr_null(ferry_module_info_log(NULL));
    ck_assert_ptr_null(ferry_module_kernel_name(not_a_module, 0));
    ck_assert_ptr_null(ferry_function_name(NULL));
    ck_assert_ptr_null(ferry_function_module(NULL));
    ck_assert_ptr_null(ferry_function_handle(NULL));
    ck_assert_uint_eq(ferry_function_parameter_size(NULL, 0), 0);
    ferry_function *other = NULL;
    CK_FAILS(ferry_module_get_function(not_a_module, "count", &other), FERRY_TYPE_ERROR,
             "a function");
}
