/* Finding the driver, and telling one that is absent from one that is broken. */
#include <stdio.h>
#include <stdlib.h>

#include "backend/cuda/driver.h"
#include "backend/cuda/kernels/kernels.h"
#include "base/arithmetic.h"
#include "tests/launch/common.h"
#include "tests/support/standin.h"

typedef struct situation {
    const char *variable, *value, *message;
} situation;

static const situation absent[] = {
    {"FERRY_CUDA_DRIVER", "libno-such-driver.so.1", "was not found"},
    {"FERRY_CUDA_DRIVER", "/no/such/libcuda.so.1", "was not found"},
    {"STANDIN_INIT", "34", "only the toolkit's stub"},
    {"CUDA_VISIBLE_DEVICES", "", "cuInit: CUDA_ERROR_NO_DEVICE (100)"},
    {"STANDIN_DEVICES", "0", "has no device"},
};

static const situation broken[] = {
    {"FERRY_CUDA_DRIVER", "/dev/null", "does not load"},
    {"FERRY_CUDA_DRIVER", "libm.so.6", "it lacks cuInit"},
    {"STANDIN_INIT", "803", "cuInit: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH (803): reported by"},
    {"STANDIN_INIT", "12345", "cuInit: CUDA error 12345"},
    {"STANDIN_VERSION", "11080", "too old: it supports CUDA 11.8, and ferry was built with CUDA 1"},
    {"STANDIN_MISSING", "cuMemAlloc,", "it lacks cuMemAlloc"},
};

TEST_ALONE_LOOP(without_a_driver_or_a_device_the_cpu_runs, FY_COUNT(absent))
{
    test_use_standin();
    setenv(absent[_i].variable, absent[_i].value, 1);
    CK_FAILS(ferry_select_backend("cuda"), FERRY_CUDA_SUPPORT_ERROR, absent[_i].message);
    ck_assert_str_eq(ferry_backend_name(), "cpu");
    ck_assert_ptr_nonnull(strstr(ferry_cuda_error(), absent[_i].message));
}

TEST_ALONE_LOOP(with_a_broken_driver_nothing_runs_on_the_cpu_unasked, FY_COUNT(broken))
{
    test_use_standin();
    setenv(broken[_i].variable, broken[_i].value, 1);
    CK_FAILS(ferry_synchronize(), FERRY_CUDA_SUPPORT_ERROR, broken[_i].message);
    CK_FAILS(ferry_synchronize(), FERRY_CUDA_SUPPORT_ERROR, broken[_i].message);
    ck_assert_str_eq(ferry_backend_name(), "none");
    CK_OK(ferry_select_backend("cpu"));
    CK_OK(ferry_synchronize());
}

TEST_ALONE(the_first_driver_of_the_toolkit_s_major_version_will_do)
{
    char version[16];
    test_use_standin();
    snprintf(version, sizeof version, "%d", CUDA_VERSION / 1000 * 1000);
    setenv("STANDIN_VERSION", version, 1);
    FERRY_AUTO ferry_module *module = test_module();
    ck_assert_str_eq(ferry_backend_name(), "cuda");
    ck_assert_int_eq(result_of(module, "extents"), 1);
}

static void describe(char *text)
{
    static const char tricky[] =
        PTX_HEADER "// .entry in_a_comment(.param .u8 a) {}\n"
                   "/* .entry in_another() {} */\n"
                   ".file 1 \"a .entry in_a_string() {}\"\n"
                   ".visible .entry $spaced (\n"
                   "  .param .u64 .ptr .global .align 16 a, // .param .u8 b,\n"
                   "  .param .align 8 .b8 c[0x18], .param .u16 d[3])\n"
                   ".maxntid 32, 1, 1 { ret; }\n"
                   ".visible .entry bare { ret; }\n";
    FERRY_AUTO ferry_linker *linker = NULL;
    FERRY_AUTO ferry_module *module = NULL;
    CK_OK(ferry_linker_create(NULL, 0, 0, &linker));
    CK_OK(ferry_linker_add_ptx(linker, tricky, NULL));
    CK_OK(ferry_linker_add_file_guess_ext(linker, test_source_path("tests/launch/kernels.ptx")));
    CK_OK(ferry_linker_complete(linker, &module));
    for (size_t i = 0; i < ferry_module_kernel_count(module); i++) {
        FERRY_AUTO ferry_function *function =
            function_of(module, ferry_module_kernel_name(module, i));
        text += sprintf(text, "%s:", ferry_function_name(function));
        for (int j = 0; j < ferry_function_parameter_count(function); j++)
            text += sprintf(text, "%zu,", ferry_function_parameter_size(function, j));
    }
}

TEST_ALONE_LOOP(kernels_are_described_with_or_without_the_driver_s_help, 2)
{
    test_use_standin();
    if (_i)
        setenv(
            "STANDIN_MISSING",
            "cuFuncGetName,cuFuncGetParamInfo,cuModuleEnumerateFunctions,cuModuleGetFunctionCount,",
            1);
    char text[512];
    describe(text);
    ck_assert_int_eq(fy_cuda.FuncGetParamInfo == NULL, _i);
    ck_assert_str_eq(text, "$spaced:8,24,6,bare:count:echo:8,1,2,4,8,12,8,extents:8,hoard:8,4,"
                           "increment:8,4,meet:8,thread_index:8,through_shared:8,4,");
}

TEST_ALONE(an_early_driver_trusts_the_arguments_of_machine_code)
{
    test_use_standin();
    setenv("STANDIN_MISSING", "cuFuncGetParamInfo,", 1);
    uint64_t body_size = 0;
    memcpy(&body_size, fy_strided_image + 8, sizeof body_size);
    FERRY_AUTO ferry_module *module = NULL;
    CK_OK(ferry_create_module_image(NULL, fy_strided_image, 16 + body_size, &module));
    FERRY_AUTO ferry_function *function = function_of(module, fy_strided_names[0]);
    ck_assert_uint_eq(ferry_module_kernel_count(module), 0);
    ck_assert_int_eq(ferry_function_parameter_count(function), -1);
    CK_OK(FERRY_LAUNCH(function, FERRY_FORALL(0), 1, 2, 3));
}

TEST_ALONE(a_device_that_cannot_run_the_library_s_kernels_still_copies)
{
    test_use_standin()->fail_call("cuModuleLoadDataEx", 1, CUDA_ERROR_NO_BINARY_FOR_GPU);
    FERRY_AUTO ferry_memory *memory = zeroed(64);
    FERRY_AUTO ferry_array *dense = NULL;
    FERRY_AUTO ferry_array *strided = NULL;
    CK_OK(
        ferry_array_from_memory(memory, 0, ferry_int32, 1, (int64_t[]){4}, NULL, 0, NULL, &dense));
    CK_OK(ferry_array_from_memory(memory, 32, ferry_int32, 1, (int64_t[]){4}, (int64_t[]){8}, 0,
                                  NULL, &strided));
    CK_FAILS(ferry_copy_to_device(strided, dense, NULL), FERRY_CUDA_API_ERROR,
             "CUDA_ARCHITECTURES");
    ck_assert_int_eq(int_at(memory, 15), 0);
}
