/* Scenarios of modules, launches and Numba's kernels. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/faults/sweep.h"

#define PTX_HEADER ".version 7.0\n.target sm_75\n.address_size 64\n"

static const char store[] =
    PTX_HEADER ".visible .global .u32 cell;\n"
               ".visible .entry store(.param .u64 out, .param .u32 value) {\n"
               ".reg .u64 at; .reg .u32 r; ld.param.u64 at, [out];\n"
               "ld.param.u32 r, [value]; st.u32 [at], r; ret; }";

/* Made beforehand, since the harness's own blocks would count as leaks. */
static const char *caller_path, *twice_path, *saxpy_path, *export_path, *captured_path;
static char *saxpy;
static size_t saxpy_size;

static void find_files(void)
{
    caller_path = test_source_path("tests/launch/caller.ptx");
    twice_path = test_source_path("tests/launch/twice.ptx");
    saxpy_path = test_source_path("tests/numba/recorded/saxpy/kernel.ptx");
    export_path = test_source_path("tests/numba/exports/raising.ferry");
    captured_path = test_source_path("tests/numba/exports/captured.ferry");
    CK_OK(fy_read_file(saxpy_path, FY_MIB, &saxpy, &saxpy_size));
}

/* A kernel that fails as it runs is reported by the wait, so the two are one step. */
static ferry_status then_wait(ferry_status launched)
{
    FERRY_TRY(launched);
    return ferry_synchronize();
}

SCENARIO(launches)
{
    FERRY_AUTO ferry_module *module = NULL;
    FERRY_AUTO ferry_function *function = NULL;
    FERRY_AUTO ferry_configured_function *configured = NULL;
    FERRY_AUTO ferry_memory *cell = NULL;
    FERRY_AUTO ferry_stream *stream = NULL;
    int value = 0;
    int other = 0;
    STEP(ferry_create_module_ptx(NULL, store, &module));
    STEP(ferry_module_get_function(module, "store", &function));
    STEP(ferry_module_get_global_symbol(module, "cell", &cell));
    STEP(ferry_function_attribute(function, FERRY_FUNCTION_REGS, &value));
    STEP(ferry_function_cache_config(function, FERRY_PREFER_CACHE));
    STEP(ferry_function_set_shared_memory_carveout(function, 50));
    STEP(ferry_get_active_blocks_per_multiprocessor(function, 32, 0, &value));
    STEP(ferry_max_cooperative_grid_blocks(function, 32, 0, &value));
    STEP(ferry_get_max_potential_block_size(function, 0, 64, &value, &other));
    STEP(ferry_stream_create(NULL, 0, &stream));
    STEP(ferry_function_configure(function, FERRY_GRID(2, 1, .flags = FERRY_COOPERATIVE),
                                  &configured));
    STEP(then_wait(
        ferry_launch_configured(configured, 2, (ferry_arg[]){FERRY_ARG(cell), FERRY_ARG(1)})));
    STEP(then_wait(ferry_launch_kernel(function, FERRY_GRID(4, 1, .stream = stream), 2,
                                       (ferry_arg[]){FERRY_ARG(cell), FERRY_ARG(42)})));
    STEP(ferry_device_to_host(&value, cell, sizeof value, NULL));
    EXPECT(value == 42);
    return FERRY_OK;
}

SCENARIO(linking, .prepare = find_files)
{
    FERRY_AUTO ferry_linker *linker = NULL;
    FERRY_AUTO ferry_module *linked = NULL;
    FERRY_AUTO ferry_module *from_image = NULL;
    FERRY_AUTO ferry_module *from_file = NULL;
    const char *log = NULL;
    STEP(ferry_linker_create(NULL, 0, 0, &linker));
    STEP(ferry_linker_add_file_guess_ext(linker, caller_path));
    STEP(ferry_linker_add_file(linker, twice_path, FERRY_CODE_PTX));
    STEP(ferry_linker_add_ptx(linker, store, NULL));
    STEP(ferry_linker_add_data(linker, PTX_HEADER, sizeof PTX_HEADER, FERRY_CODE_PTX, "empty"));
    STEP(ferry_linker_complete(linker, &linked));
    STEP(ferry_linker_info_log(linker, &log));
    STEP(ferry_linker_error_log(linker, &log));
    STEP(ferry_create_module_image(NULL, PTX_HEADER, sizeof PTX_HEADER, &from_image));
    STEP(ferry_create_module_file(NULL, twice_path, &from_file));
    EXPECT(ferry_module_kernel_count(linked) == 2 && *log == '\0');
    return FERRY_OK;
}

static void need_nvrtc(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(ferry_select_backend("cpu") || ferry_nvrtc_get_version(&(int){0}, &(int){0}));
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0)
        test_skip("needs NVRTC");
}

static ferry_status compile(void)
{
    FERRY_AUTO ferry_memory *ptx = NULL;
    FERRY_AUTO ferry_linker *linker = NULL;
    FERRY_AUTO ferry_module *module = NULL;
    STEP(ferry_nvrtc_get_version(&(int){0}, &(int){0}));
    STEP(ferry_nvrtc_compile(NULL, ";", NULL, NULL, &ptx, NULL));
    STEP(ferry_linker_create(NULL, 0, 0, &linker));
    STEP(ferry_linker_add_cu(linker, ";", NULL));
    STEP(ferry_create_module_cu(NULL, ";", NULL, &module));
    EXPECT(strstr(ferry_host_pointer(ptx), ".version"));
    return FERRY_OK;
}

/* NVRTC is slow and ferry asks the driver nothing more for it, so allocations alone are failed. */
TEST_ALONE(compiling)
{
    sweep(0, (scenario){.run = compile, .prepare = need_nvrtc});
}

/* saxpy adds to y, so each attempt starts by setting it. */
static float x_values[] = {1, 2}, y_values[2];

static ferry_status call_saxpy(ferry_status (*call)(const ferry_kernel *, ferry_launch_config,
                                                    size_t, const ferry_kernel_arg *),
                               const ferry_kernel *kernel)
{
    FERRY_AUTO ferry_array *x = NULL;
    FERRY_AUTO ferry_array *y = NULL;
    y_values[1] = 10;
    FERRY_TRY(ferry_array_wrap(x_values, ferry_float32, FERRY_SHAPE(2), NULL, 0, &x));
    FERRY_TRY(ferry_array_wrap(y_values, ferry_float32, FERRY_SHAPE(2), NULL, 0, &y));
    FERRY_TRY(call(kernel, FERRY_FORALL(2), 3,
                   (ferry_kernel_arg[]){FERRY_KERNEL_ARG(3), ferry_in(x), ferry_inout(y)}));
    EXPECT(y_values[1] == 16);
    return FERRY_OK;
}

SCENARIO(a_numba_kernel_on_host_arrays, .prepare = find_files)
{
    FERRY_AUTO ferry_kernel *kernel = NULL;
    FERRY_AUTO ferry_function *function = NULL;
    STEP(ferry_kernel_load_once(saxpy, saxpy_size, NULL, &kernel));
    STEP(ferry_kernel_get_function(kernel, 0, &function));
    STEP(call_saxpy(ferry_kernel_call, kernel));
    return FERRY_OK;
}

SCENARIO(hsa_launches, .prepare = find_files)
{
    FERRY_AUTO ferry_kernel *kernel = NULL;
    STEP(ferry_kernel_load_image(saxpy, saxpy_size, "saxpy", "float32, float32[::1], float32[::1]",
                                 &kernel));
    STEP(call_saxpy(ferry_hsa_kernel_call, kernel));
    STEP(call_saxpy(ferry_hsa_kernel_call_groups, kernel));
    return FERRY_OK;
}

static ferry_status raises(ferry_status status)
{
    EXPECT(status != FERRY_OK);
    return status == FERRY_KERNEL_RUNTIME_ERROR ? FERRY_OK : status;
}

SCENARIO(an_exported_kernel_that_raises, .prepare = find_files)
{
    FERRY_AUTO ferry_kernel *screen = NULL;
    FERRY_AUTO ferry_array *values = NULL;
    STEP(ferry_kernel_load(export_path, "screen", NULL, &screen));
    STEP(ferry_upload((int32_t[]){1}, ferry_int32, FERRY_SHAPE(1), NULL, &values));
    STEP(raises(FERRY_CALL(screen, FERRY_GRID(1, 1), values, values)));
    EXPECT(strcmp(ferry_last_exception()->message, "one is wrong") == 0);
    return FERRY_OK;
}

SCENARIO(a_kernel_with_a_captured_array, .prepare = find_files)
{
    FERRY_AUTO ferry_kernel *look_up = NULL;
    FERRY_AUTO ferry_array *table = NULL;
    int32_t values[] = {1, 7};
    STEP(ferry_kernel_load(captured_path, "look_up", NULL, &look_up));
    STEP(ferry_upload(FERRY_C_ARRAY(values), NULL, &table));
    STEP(ferry_kernel_bind_array(look_up, "table", table));
    STEP(then_wait(FERRY_CALL(look_up, FERRY_GRID(1, 1), table)));
    STEP(ferry_download(table, values, sizeof values, NULL));
    EXPECT(values[0] == 7);
    return FERRY_OK;
}

SCENARIO(random_states)
{
    FERRY_AUTO ferry_array *states = NULL;
    uint64_t first[4];
    uint64_t second[4];
    STEP(ferry_create_xoroshiro128p_states(2, 1, 0, NULL, &states));
    STEP(ferry_download(states, first, sizeof first, NULL));
    STEP(ferry_init_xoroshiro128p_states(states, 1, 1, NULL));
    STEP(ferry_download(states, second, sizeof second, NULL));
    EXPECT(first[2] == second[0]);
    return FERRY_OK;
}
