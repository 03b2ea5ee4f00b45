/* Finding a kernel and its signature, in an export or in bare PTX. */
#include <pthread.h>
#include <stdio.h>

#include "base/alloc.h"
#include "tests/numba/fixtures.h"

#define HEAD ".version 7.0\n.target sm_70\n.address_size 64\n"
#define ENTRY(name, type) ".visible .entry " name "(.param ." type " a) { ret; }\n"
#define ENVIRONMENT(name) ".common .global .align 8 .u64 _ZN08NumbaEnv" name ";\n"

static ferry_status load_text(const char *text, const char *name, const char *signature,
                              ferry_kernel **out)
{
    return ferry_kernel_load_image(text, strlen(text), name, signature, out);
}

static ferry_status try_text(const char *text, const char *name, const char *signature)
{
    FERRY_AUTO ferry_kernel *kernel = NULL;
    return load_text(text, name, signature, &kernel);
}

/* This file is never regenerated: every release must run it. */
TEST(format_1_loads_for_ever)
{
    FERRY_AUTO ferry_kernel *weigh = exported("version-1", "weigh");
    FERRY_AUTO ferry_kernel *insist = exported("version-1", "insist");
    struct cell {
        int16_t count;
        double weight;
    } cells[2] = {{0}};
    FERRY_AUTO ferry_dtype *dtype = NULL;
    CK_OK(ferry_dtype_struct(
        sizeof(struct cell),
        FERRY_FIELDS(FERRY_FIELD(struct cell, count), FERRY_FIELD(struct cell, weight)), &dtype));
    FERRY_AUTO ferry_array *array = wrapped(cells, dtype, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *weights = uploaded((double[]){0.5, 2}, ferry_float64, FERRY_SHAPE(2));
    CK_OK(FERRY_CALL(weigh, FERRY_GRID(2, 1), array, FERRY_TUPLE(10, weights)));
    ck_assert(cells[0].count == 10 && cells[0].weight == 5.5);
    ck_assert(cells[1].count == 11 && cells[1].weight == 20);
    CK_FAILS(FERRY_CALL(insist, ONE_THREAD, -1), FERRY_KERNEL_RUNTIME_ERROR,
             "KeyError in function 'insist', file kept.py, line 22");
}

TEST(an_unknown_kernel_lists_those_that_exist)
{
    ferry_kernel *kernel = NULL;
    const char *path = export_path("arguments");
    CK_FAILS(ferry_kernel_load(path, "ad", NULL, &kernel), FERRY_KEY_ERROR,
             "no kernel ad; the kernels are: integers, reals, tuples, add, describe, store, ");
    CK_FAILS(ferry_kernel_load(path, NULL, NULL, &kernel), FERRY_KEY_ERROR, "must be named");
    CK_FAILS(ferry_kernel_load(test_temp_path("absent"), "add", NULL, &kernel), FERRY_OS_ERROR,
             "absent");
    CK_FAILS(ferry_kernel_load(test_source_path("tests"), "add", NULL, &kernel), FERRY_OS_ERROR,
             "directory");
    CK_FAILS(try_text("", NULL, NULL), FERRY_VALUE_ERROR, "not 0");
    CK_FAILS(try_text("ferry-kernels 1\nend\n", "add", NULL), FERRY_KEY_ERROR, "are: none");
    ck_assert_ptr_null(kernel);
}

TEST(the_only_kernel_needs_no_name)
{
    FERRY_AUTO ferry_kernel *saxpy = NULL;
    const char *path = test_source_path("tests/numba/recorded/saxpy/kernel.ptx");
    CK_FAILS(ferry_kernel_load(path, "daxpy", NULL, &saxpy), FERRY_KEY_ERROR, "are: saxpy");
    CK_OK(ferry_kernel_load(path, NULL, NULL, &saxpy));
    ck_assert_str_eq(ferry_kernel_name(saxpy), "saxpy");
    ck_assert_str_eq(ferry_kernel_signature(saxpy, 0), "float32, float32[::1], float32[::1]");
    ck_assert_ptr_null(ferry_kernel_signature(saxpy, 1));
}

TEST(a_signature_picks_among_an_exports_overloads)
{
    FERRY_AUTO ferry_kernel *kernel = NULL;
    const char *path = export_path("arguments");
    CK_FAILS(ferry_kernel_load(path, "add", "f4[:], f4[:], f4[:]", &kernel), FERRY_TYPE_ERROR,
             "add was compiled for (float32[::1], float32[::1], float32[::1]), and not for");
    CK_FAILS(ferry_kernel_load(path, "add", "f4[:", &kernel), FERRY_VALUE_ERROR, "expected ']'");
    CK_OK(ferry_kernel_load(path, "store", "void(f8[::1], f4)", &kernel));
    ck_assert_str_eq(ferry_kernel_signature(kernel, 0), "float64[::1], float32");
    ck_assert_ptr_null(ferry_kernel_signature(kernel, 1));
}

TEST(a_named_tuple_in_bare_ptx_needs_a_signature_that_agrees_with_the_rest)
{
    FY_AUTO_FREE char *ptx = ptx_of("arguments", "tuples");
    CK_FAILS(try_text(ptx, "tuples", NULL), FERRY_TYPE_ERROR,
             "Tuple(()))), ?, int64): give a signature");
#define NESTED "Tuple((i1, Tuple((f4[:], f8)), Tuple(())))"
    CK_FAILS(try_text(ptx, "tuples", "f8[:], " NESTED ", Tuple((i8, f8)), i8"), FERRY_TYPE_ERROR,
             "was compiled for (float64[::1], ");
    CK_FAILS(try_text(ptx, "tuples", "f8[::1], " NESTED ", f8, i8"), FERRY_TYPE_ERROR,
             "has 19 parameters");
    CK_OK(try_text(ptx, "tuples", "f8[::1], " NESTED ", Tuple((i8, f8)), i8"));
}

TEST(entries_of_one_function_are_overloads_and_those_of_two_are_ambiguous)
{
    static const char ptx[] = HEAD ENTRY("_ZN1m1fB2v1Ei", "u32") ENTRY("_ZN1m1fB2v2Ed", "f64")
        ENTRY("_ZN1m1gB2v3Ei", "u32") ENTRY("_ZN1n1gB2v4Ed", "f64")
            ENTRY("_ZN1m9caf_c3_a9B2v5Ef", "f32");
    FERRY_AUTO ferry_kernel *f = NULL;
    CK_OK(ferry_kernel_load_image(ptx, sizeof ptx, "f", NULL, &f));
    ck_assert_str_eq(ferry_kernel_signature(f, 0), "int32");
    ck_assert_str_eq(ferry_kernel_signature(f, 1), "float64");
    CK_OK(FERRY_CALL(f, ONE_THREAD, 1.5));
    CK_FAILS(try_text(ptx, "g", NULL), FERRY_KEY_ERROR, "several kernels are called g");
    CK_OK(try_text(ptx, "_ZN1n1gB2v4Ed", NULL));
    CK_OK(try_text(ptx, "caf\xC3\xA9", NULL));
}

TEST(a_renamed_entry_takes_its_types_from_its_environment_or_the_caller)
{
    FERRY_AUTO ferry_kernel *kernel = NULL;
    CK_OK(load_text(HEAD ENVIRONMENT("1m1fB2v1Ef") ENTRY("foo", "f32"), "foo", NULL, &kernel));
    ck_assert_str_eq(ferry_kernel_signature(kernel, 0), "float32");

    static const char two[] =
        HEAD ENVIRONMENT("1m1fB2v1Ef") ENVIRONMENT("1m1gB2v2Ei") ENTRY("foo", "f32");
    CK_FAILS(try_text(two, "foo", NULL), FERRY_TYPE_ERROR, "give a signature");
    CK_FAILS(try_text(two, "foo", "float32[:]"), FERRY_TYPE_ERROR, "has 1 parameters");
    CK_OK(try_text(two, "foo", "float32"));
}

TEST(code_that_does_not_load_gives_the_log)
{
    CK_FAILS(try_text(HEAD ".visible .entry f() { frobnicate; }\n", "f", ""), FERRY_LINKER_ERROR,
             "frobnicate");
    FY_AUTO_FREE char *ptx = ptx_of("features", "linked");
    *strstr(strstr(ptx, "\n.version") + 1, "\n.version") = 0;
    CK_FAILS(try_text(ptx, "linked", NULL), FERRY_LINKER_ERROR, "scale");
    CK_FAILS(try_text("ferry-kernels 1\nkernel 1:f 0: 1:f\nend\n", "f", NULL), FERRY_VALUE_ERROR,
             "no code");
}

TEST(a_kernel_has_a_bounded_number_of_signatures)
{
    FY_AUTO_FREE char *export = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&export, &size);
    fputs("ferry-kernels 1\n", text);
    for (int i = 0; i <= 1024; i++)
        fputs("kernel 1:f 0: 1:f\n", text);
    fputs("end\n", text);
    fclose(text);
    CK_FAILS(try_text(export, "f", NULL), FERRY_VALUE_ERROR, "at most 1024 signatures");
}

TEST(a_long_list_of_parameters_is_passed_whole)
{
    enum {
        COUNT = 300
    };
    FY_AUTO_FREE char *ptx = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&ptx, &size);
    fputs(HEAD ".visible .entry last(.param .u64 out", text);
    ferry_kernel_arg members[COUNT];
    for (int i = 0; i < COUNT; i++) {
        fprintf(text, ", .param .u32 p%d", i);
        members[i] = FERRY_KERNEL_ARG(i);
    }
    fputs(") { .reg .b64 %a; .reg .b32 %v; ld.param.u64 %a, [out]; ld.param.u32 %v, [p299];"
          " st.u32 [%a], %v; ret; }\n",
          text);
    fclose(text);
    FERRY_AUTO ferry_kernel *last = NULL;
    CK_OK(load_text(ptx, NULL, "CPointer(int32), UniTuple(int32, 300)", &last));
    int32_t got[1] = {0};
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(got));
    CK_OK(FERRY_CALL(last, ONE_THREAD, out, ferry_kernel_arg_tuple(COUNT, members)));
    CK_SAME(got, COUNT - 1);
}

static void *load_shared_variable(void *variable)
{
    static const char ptx[] = HEAD ENTRY("_ZN1m1fB2v1Ei", "u32");
    if (ferry_kernel_load_once(ptx, sizeof ptx, "f", variable) != FERRY_OK)
        return NULL;
    return *(ferry_kernel **)variable;
}

TEST(threads_that_load_once_get_one_kernel)
{
    FERRY_AUTO ferry_kernel *kernel = NULL;
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, load_shared_variable, &kernel), 0);
    for (int i = 0; i < 4; i++) {
        void *seen = NULL;
        pthread_join(threads[i], &seen);
        ck_assert(seen && seen == kernel);
    }
}

TEST(a_kernel_and_its_arrays_may_be_released_while_it_is_queued)
{
    ferry_kernel *add = exported("arguments", "add");
    ferry_array *x = uploaded((float[]){1, 2}, ferry_float32, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *out = uploaded((float[2]){0}, ferry_float32, FERRY_SHAPE(2));
    for (int i = 0; i < 100; i++)
        CK_OK(FERRY_CALL(add, FERRY_GRID(1, 2), x, out, out));
    ferry_release(add);
    ferry_release(x);
    FERRY_AUTO ferry_array *reuse = uploaded((float[]){9, 9}, ferry_float32, FERRY_SHAPE(2));
    CK_HOLDS(out, float, 100, 200);
}
