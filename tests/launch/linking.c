#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "driver/code/nvrtc_library.h"
#include "tests/launch/common.h"

static ferry_linker *linker_with_caller(int max_registers, unsigned flags)
{
    ferry_linker *linker = NULL;
    CK_OK(ferry_linker_create(NULL, max_registers, flags, &linker));
    CK_OK(ferry_linker_add_file_guess_ext(linker, test_source_path("tests/launch/caller.ptx")));
    return linker;
}

static void check_answer(ferry_linker *linker)
{
    FERRY_AUTO ferry_module *module = NULL;
    CK_OK(ferry_linker_complete(linker, &module));
    ck_assert_uint_eq(ferry_module_kernel_count(module), 1);
    ck_assert_int_eq(result_of(module, "answer"), 42);
}

static void need_nvrtc(void)
{
    int major = 0;
    int minor = 0;
    if (ferry_nvrtc_get_version(&major, &minor) == FERRY_CUDA_SUPPORT_ERROR)
        test_skip("needs NVRTC");
    ck_assert_int_ge(major, 12);
}

TEST(a_missing_function_is_in_the_log_and_may_then_be_added)
{
    FERRY_AUTO ferry_linker *linker = linker_with_caller(32, FERRY_LINK_LINEINFO);
    ferry_module *module = NULL;
    const char *log = NULL;
    CK_FAILS(ferry_linker_info_log(linker, &log), FERRY_VALUE_ERROR, "before the first link");
    CK_FAILS(ferry_linker_complete(linker, &module), FERRY_LINKER_ERROR, "twice");
    CK_OK(ferry_linker_error_log(linker, &log));
    ck_assert_ptr_nonnull(strstr(log, "twice"));

    CK_OK(
        ferry_linker_add_file(linker, test_source_path("tests/launch/twice.ptx"), FERRY_CODE_PTX));
    check_answer(linker);
    CK_OK(ferry_linker_error_log(linker, &log));
    ck_assert_str_eq(log, "");
}

TEST(a_broken_input_among_several_gives_its_log)
{
    FERRY_AUTO ferry_linker *linker = linker_with_caller(0, 0);
    ferry_module *module = NULL;
    CK_OK(ferry_linker_add_ptx(linker, PTX_HEADER ".entry k() { bra nowhere; }", NULL));
    CK_FAILS(ferry_linker_complete(linker, &module), FERRY_LINKER_ERROR, "nowhere");
}

TEST(inputs_that_cannot_be_linked_are_refused_as_they_come)
{
    FERRY_AUTO ferry_linker *linker = NULL;
    ferry_module *module = NULL;
    CK_FAILS(ferry_linker_create(NULL, -1, 0, &linker), FERRY_VALUE_ERROR, "negative");
    CK_FAILS(ferry_linker_create(NULL, 0, 2, &linker), FERRY_VALUE_ERROR, "unknown flags");
    CK_OK(ferry_linker_create(NULL, 0, 0, &linker));
    CK_FAILS(ferry_linker_add_file_guess_ext(linker, "header.cuh"), FERRY_RUNTIME_ERROR,
             "the extension .cuh is unknown");
    CK_FAILS(ferry_linker_add_file_guess_ext(linker, "some.ptx/data"), FERRY_RUNTIME_ERROR,
             "no extension");
    CK_FAILS(ferry_linker_add_file_guess_ext(linker, "/no/such.a"), FERRY_OS_ERROR, "/no/such.a");
    CK_FAILS(ferry_linker_add_data(linker, "x", 1, FERRY_CODE_LTOIR, "fast"),
             FERRY_NOT_IMPLEMENTED_ERROR, "fast is LTO IR");
    CK_FAILS(ferry_linker_add_data(linker, "x", 1, (ferry_code_kind)0, NULL), FERRY_VALUE_ERROR,
             "unknown kind");
    CK_FAILS(ferry_linker_add_data(linker, "x", 1, FERRY_CODE_CUBIN, NULL), FERRY_LINKER_ERROR,
             "not a whole cubin");
    CK_FAILS(ferry_linker_complete(linker, &module), FERRY_VALUE_ERROR, "no input");
}

TEST(cuda_c_links_with_ptx)
{
    need_nvrtc();
    FERRY_AUTO ferry_linker *linker = linker_with_caller(0, FERRY_LINK_LINEINFO);
    CK_OK(ferry_linker_add_file_guess_ext(linker, test_source_path("tests/launch/twice.cu")));
    CK_OK(ferry_linker_add_cu(linker, "#warning mind the gap", "gap.cu"));
    check_answer(linker);
    const char *log = NULL;
    CK_OK(ferry_linker_info_log(linker, &log));
    ck_assert_ptr_nonnull(strstr(log, "mind the gap"));
}

TEST(cuda_c_takes_options_and_the_toolkit_s_headers)
{
    need_nvrtc();
    static const char source[] =
        "#include <cuda_fp16.h>\n"
        "#warning as expected\n"
        "extern \"C\" __global__ void k(int *out) { *out = N * sizeof(__half); }";
    FERRY_AUTO ferry_module *module = NULL;
    CK_OK(ferry_create_module_cu(NULL, source, (const char *[]){"-DN=21", NULL}, &module));
    ck_assert_int_eq(result_of(module, "k"), 42);
    ck_assert_ptr_nonnull(strstr(ferry_module_info_log(module), "as expected"));
}

TEST(nvrtc_gives_ptx_or_its_log)
{
    need_nvrtc();
    static const char source[] = "extern \"C\" __global__ void k() {}";
    FERRY_AUTO ferry_memory *ptx = NULL;
    CK_FAILS(ferry_nvrtc_compile(NULL, "__global__ void k() { oops; }", "bad.cu", NULL, &ptx, NULL),
             FERRY_NVRTC_ERROR, "bad.cu(1): error: identifier \"oops\"");
    CK_FAILS(
        ferry_nvrtc_compile(NULL, source, NULL, (const char *[]){"--nonsense", NULL}, &ptx, NULL),
        FERRY_NVRTC_ERROR, "--nonsense");
    CK_OK(ferry_nvrtc_compile(
        NULL, source, NULL, (const char *[]){"-arch=compute_75", "-rdc=false", NULL}, &ptx, NULL));
    ck_assert_ptr_nonnull(strstr(ferry_host_pointer(ptx), ".target sm_75"));
}

/* Makes an empty file in the scratch folder, and the folders above it. */
static const char *touch(const char *name)
{
    char *path = (char *)test_temp_path(name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    ck_assert_int_eq(mknod(path, S_IFREG | 0600, 0), 0);
    return path;
}

TEST(nvrtc_from_a_wheel_finds_its_headers)
{
    fy_nvrtc found;
    touch("nvidia/cu13/include/cuda_fp16.h");
    touch("nvidia/cuda_nvrtc/include/nvrtc.h");
    touch("nvidia/cuda_runtime/include/cuda_fp16.h");
    fy_nvrtc_find_headers(touch("nvidia/cuda_nvrtc/lib/libnvrtc.so.12"), &found);
    ck_assert_ptr_nonnull(strstr(found.headers, "/cuda_runtime/include"));
    ck_assert_ptr_nonnull(strstr(found.cccl_headers, "/cuda_cccl/include"));
    fy_nvrtc_find_headers(touch("nvidia/cu13/lib/libnvrtc.so.13"), &found);
    ck_assert_ptr_nonnull(strstr(found.headers, "/cu13/lib/../include"));
}

TEST_ALONE_LOOP(a_missing_or_broken_nvrtc_is_named, 2)
{
    setenv("FERRY_NVRTC", _i ? "libm.so.6" : "/no/such/libnvrtc.so", 1);
    ferry_module *module = NULL;
    CK_FAILS(ferry_create_module_file(NULL, test_source_path("tests/launch/twice.cu"), &module),
             FERRY_CUDA_SUPPORT_ERROR, _i ? "it lacks nvrtc" : "/no/such/libnvrtc.so");
}

/* Runs nvcc on a file of this folder, for the current device. */
static const char *build(const char *options, const char *input, const char *output)
{
    const char *nvcc = getenv("NVCC");
    if (!nvcc || !*nvcc)
        test_skip("needs nvcc");
    ferry_device *device = NULL;
    int major = 0;
    int minor = 0;
    CK_OK(ferry_get_current_device(&device));
    CK_OK(ferry_device_compute_capability(device, &major, &minor));
    char command[4096];
    const char *path = test_temp_path(output);
    snprintf(command, sizeof command, "%s -arch=sm_%d%d %s -o '%s' '%s/%s'", nvcc, major, minor,
             options, path, test_source_path("tests/launch"), input);
    ck_assert_int_eq(system(command), 0); /* NOLINT(cert-env33-c): NVCC may hold options */
    return path;
}

TEST_LOOP(cubins_and_fatbins_load_where_there_is_a_gpu, 3)
{
    static const char *const options[] = {"-fatbin --no-compress", "-cubin", "-cubin -rdc=true"};
    const char *path = build(options[_i], "kernels.ptx", "kernels.bin");
    FERRY_AUTO ferry_module *module = NULL;
    if (!test_on_gpu()) {
        CK_FAILS(ferry_create_module_file(NULL, path, &module), FERRY_NOT_IMPLEMENTED_ERROR,
                 "only PTX");
    } else if (_i > 0 && !test_on_real_gpu()) {
        CK_FAILS(ferry_create_module_file(NULL, path, &module), FERRY_LINKER_ERROR,
                 "NO_BINARY_FOR_GPU");
    } else {
        CK_OK(ferry_create_module_file(NULL, path, &module));
        ck_assert_int_eq(result_of(module, "extents"), 1);
    }
}

TEST_LOOP(machine_code_links_with_ptx, 4)
{
    static const char *const kinds[][2] = {{"-cubin -rdc=true", "twice.cubin"},
                                           {"-fatbin -rdc=true", "twice.fatbin"},
                                           {"-dc", "twice.o"},
                                           {"-lib -rdc=true", "twice.a"}};
    if (!test_on_real_gpu())
        test_skip("needs a GPU");
    const char *path = build(kinds[_i][0], "twice.cu", kinds[_i][1]);
    FERRY_AUTO ferry_linker *linker = linker_with_caller(0, 0);
    CK_OK(ferry_linker_add_file_guess_ext(linker, path));
    check_answer(linker);
}
