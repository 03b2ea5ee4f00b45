/*
 * Input past a limit is refused by name, and large input within the limits is read, all in 1 GiB.
 * The cap on processor time is far above what linear work needs, and far below quadratic work.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "tests/conformance/files.h"
#include "tests/support/harness.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIB (1 << 20)

#ifndef __has_feature
#define __has_feature(name) 0
#endif

static void cap_this_process(void)
{
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__ || \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
    test_skip("a sanitizer needs more address space than the cap");
#endif
    ck_assert_int_eq(setenv("FERRY_BACKEND", "cpu", 1), 0);
    ck_assert_int_eq(setenv("FERRY_THREADS", "2", 1), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){1024 * MIB, 1024 * MIB}), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_CPU, &(struct rlimit){20, 20}), 0);
}

static ferry_status as_dtype(const char *text)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    return ferry_dtype_parse(text, &dtype);
}

static ferry_status as_npy_header(const char *text)
{
    const uint32_t length = (uint32_t)strlen(text) + 1;
    FILE *file = fopen(test_temp_path("input.npy"), "wb");
    ck_assert_ptr_nonnull(file);
    fwrite("\x93NUMPY\2\0", 1, 8, file);
    fwrite(&length, sizeof length, 1, file);
    fprintf(file, "%s\n%64s", text, "");
    ck_assert_int_eq(fclose(file), 0);
    FERRY_AUTO ferry_array *array = NULL;
    return ferry_npy_load(test_temp_path("input.npy"), &array);
}

static ferry_status as_index(const char *text)
{
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_AUTO ferry_array *view = NULL;
    CK_OK(ferry_host_array(0, NULL, ferry_int16, NULL, 0, &array));
    return ferry_array_index(array, text, &view);
}

static ferry_status as_ptx(const char *text)
{
    FERRY_AUTO ferry_module *module = NULL;
    return ferry_create_module_ptx(NULL, text, &module);
}

static ferry_status as_kernel(const char *text)
{
    FERRY_AUTO ferry_kernel *kernel = NULL;
    return ferry_kernel_load_image(text, strlen(text), NULL, NULL, &kernel);
}

#define MODULE ".version 8.0\n.target sm_75\n.address_size 64\n"
#define ENTRY MODULE ".visible .entry k()\n{\n.reg .b32 r;\n.reg .pred p;\n"
#define NPY "{'fortran_order': False, "

static ferry_status as_signature(const char *text)
{
    static const char ptx[] = ENTRY "}";
    FERRY_AUTO ferry_kernel *kernel = NULL;
    return ferry_kernel_load_image(ptx, sizeof ptx - 1, NULL, text, &kernel);
}

/* The text is head, `times` openings, middle, `times` closings and tail. '#' is the repeat's
 * number. */
typedef struct {
    ferry_status (*read)(const char *text);
    size_t times;
    const char *head, *opening, *middle, *closing, *tail;
    const char *refusal; /* part of the message */
} shape;

static void repeat(FILE *out, const char *piece, size_t times)
{
    for (size_t i = 0; i < times && *piece; i++)
        for (const char *at = piece; *at; at++)
            (void)(*at == '#' ? fprintf(out, "%zu", i) : fputc_unlocked(*at, out));
}

static ferry_status read_shape(const shape *self)
{
    char *text = NULL;
    size_t size;
    FILE *out = needed(open_memstream(&text, &size));
    fputs(self->head, out);
    repeat(out, self->opening, self->times);
    fputs(self->middle, out);
    repeat(out, self->closing, self->times);
    fputs(self->tail, out);
    ck_assert_int_eq(fclose(out), 0);
    const ferry_status status = self->read(text);
    free(text);
    return status;
}

static const shape too_much[] = {
    {as_index, 33, "", "None,", "", "", "", "32"},
    {as_index, MIB, "", "None,", "", "", "", "32"},
    {as_dtype, 33, "", "[('a',", "'u1'", ")]", "", "32"},
    {as_dtype, 100000, "", "[('a',", "'u1'", ")]", "", "32"},
    {as_dtype, 33, "[('a','u1',(", "1,", "", "", "))]", "32"},
    {as_dtype, 100000, "[", "('f#','u1'),", "", "", "]", "1 MiB"},
    {as_npy_header, 33, NPY "'descr': 'u1', 'shape': (", "1,", "", "", ")}", "32"},
    {as_npy_header, 33, NPY "'shape': (), 'descr': ", "[('a',", "'u1'", ")]", "}", "32"},
    {as_npy_header, MIB, NPY "'shape': (), 'descr': 'u1'}", " ", "", "", "", "1 MiB"},
    {as_npy_header, 1, NPY "'descr': 'f8', 'shape': (", "100000000000,", "", "", ")}", "cut"},
    {as_signature, 33, "float32[", ":,", ":", "", "]", "32"},
    {as_signature, 33, "", "UniTuple(", "int8", ", 1)", "", "32"},
    {as_signature, 8, "", "UniTuple(", "int8", ", 1000)", "", "4096"},
};

TEST_ALONE_LOOP(input_past_a_limit_is_refused_by_name, COUNT(too_much))
{
    cap_this_process();
    const ferry_status status = read_shape(&too_much[_i]);
    ck_assert_msg(status != FERRY_OK && status != FERRY_MEMORY_ERROR &&
                      strstr(ferry_last_error(), too_much[_i].refusal),
                  "%s: %s", ferry_status_name(status), ferry_last_error());
}

TEST_ALONE(ptx_past_256_mib_is_refused_by_name)
{
    cap_this_process();
    const size_t size = 256 * MIB + 1;
    char *text = needed(calloc(size + 1, 1));
    memset(text, ' ', size);
    memcpy(text, ENTRY "}", sizeof ENTRY);
    CK_FAILS(as_ptx(text), FERRY_VALUE_ERROR, "256 MiB");
    CK_FAILS(as_kernel(text), FERRY_VALUE_ERROR, "256 MiB");
    free(text);
}

static const shape much[] = {
    {as_index, 32, "", "None,", "", "", "", NULL},
    {as_dtype, 32, "", "[('a',", "'u1'", ")]", "", NULL},
    {as_dtype, 40000, "[", "('f#','u1'),", "", "", "]", NULL},
    {as_npy_header, 32, NPY "'descr': 'u1', 'shape': (", "1,", "", "", ")}", NULL},
    {as_npy_header, 40000, NPY "'shape': (0,), 'descr': [", "('f#','u1'),", "", "", "]}", NULL},
    {as_ptx, 200000, ENTRY, "add.u32 r, r, #;\n", "", "", "}", NULL},
    {as_ptx, 200000, ENTRY, "@p bra L#;\n", "", "L#:\n", "ret;}", NULL},
    {as_ptx, 100000, ENTRY, "{.reg .b32 t; mov.b32 t, r;}\n", "", "", "}", NULL},
    {as_ptx, 100000, MODULE, ".func f#() {ret;}\n", ".entry k() {\n", "call f#;\n", "}", NULL},
    {as_ptx, 100000, MODULE, ".entry k#() {ret;}\n", "", "", "", NULL},
    {as_ptx, 50000, MODULE, ".global .u32 g#;\n", "", "", "", NULL},
    {as_ptx, 500000, MODULE ".global .u32 g[] = {", "#,", "", "", "0};", NULL},
    {as_ptx, 100000, MODULE, ".file # \"f#\"\n", ".entry k() {\n", ".loc # 1 1\nret;\n", "}", NULL},
};

TEST_ALONE_LOOP(large_input_within_the_limits_is_read, COUNT(much))
{
    cap_this_process();
    CK_OK(read_shape(&much[_i]));
}

static const shape hostile[] = {
    {as_ptx, MIB, ENTRY, "{", "", "mov.b32 r, r;}", "", NULL},
    {as_ptx, MIB, ENTRY "mov.b32 r, ", "(", "1", ")", ";", NULL},
    {as_ptx, MIB, ENTRY "mov.b32 r, ", "-", "1", "", ";", NULL},
    {as_ptx, MIB, MODULE ".global .u8 g[1] = ", "{", "", "", "", NULL},
    {as_ptx, MIB, MODULE, "/* ", "", "", "", NULL},
    {as_ptx, 1000, ENTRY, ".reg .b64 a#_<2000000000>;", "", "", "", NULL},
    {as_kernel, 200000, "ferry-kernels 1\n", "kernel 1:k 0: 1:k\nptx 1:x\n", "", "", "end\n", NULL},
    {as_kernel, 500000, MODULE, ".entry ", "", "", "", NULL},
};

TEST_ALONE_LOOP(deep_or_unfinished_input_is_refused_without_exhausting_anything, COUNT(hostile))
{
    cap_this_process();
    const ferry_status status = read_shape(&hostile[_i]);
    ck_assert_msg(status != FERRY_OK && status != FERRY_MEMORY_ERROR, "%s: %s",
                  ferry_status_name(status), ferry_last_error());
}
