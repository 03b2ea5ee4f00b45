/* Exports with many kernels, each of which is loaded without reading the rest again. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "tests/numba/fixtures.h"

enum {
    KERNELS = 100
};

static void add_kernel(fy_text *text, int number, const char *type, int value)
{
    fy_text ptx = FY_FIXED_TEXT();
    fy_text_format(&ptx,
                   ".version 7.0\n.target sm_70\n.address_size 64\n"
                   ".visible .entry e%03d%s(.param .u64 out)\n{\n.reg .b64 %%a;\n"
                   "ld.param.u64 %%a, [out];\nst.u32 [%%a], %d;\nret;\n}\n//%600s",
                   number, type, value, "");
    fy_text_format(text, "kernel 4:k%03d 12:CPointer(%s) 6:e%03d%s\nptx %zu:%s\n", number, type,
                   number, type, ptx.length, ptx.data);
}

/* Kernel N stores 1000 + N. The first has a second signature, at the very end. */
static fy_text many_kernels(bool reversed)
{
    fy_text text = {0};
    fy_text_add(&text, "ferry-kernels 1\n");
    for (int i = 0; i < KERNELS; i++) {
        int number = reversed ? KERNELS - 1 - i : i;
        add_kernel(&text, number, "i4", 1000 + number);
    }
    add_kernel(&text, 0, "u4", 1000);
    fy_text_add(&text, "end\n");
    CK_OK(text.status);
    return text;
}

static void save(const char *path, const fy_text *text, bool as_on_windows)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs(as_on_windows ? "\xef\xbb\xbf" : "", file);
    for (size_t i = 0; i < text->length; i++) {
        if (as_on_windows && text->data[i] == '\n')
            fputc('\r', file);
        fputc(text->data[i], file);
    }
    ck_assert_int_eq(fclose(file), 0);
}

/* From the file if there is a path, and otherwise from the image. */
static void check_kernel(const char *path, const char *image, size_t size, int number)
{
    char name[16];
    snprintf(name, sizeof name, "k%03d", number);
    FERRY_AUTO ferry_kernel *kernel = NULL;
    CK_OK(path ? ferry_kernel_load(path, name, NULL, &kernel)
               : ferry_kernel_load_image(image, size, name, NULL, &kernel));
    ck_assert_int_eq(ferry_kernel_signature(kernel, 1) != NULL, number == 0);
    FERRY_AUTO ferry_array *out = uploaded((int32_t[]){0}, ferry_int32, FERRY_SHAPE(1));
    CK_OK(FERRY_CALL(kernel, ONE_THREAD, out));
    CK_HOLDS(out, int32_t, 1000 + number);
}

static size_t bytes_read(void)
{
    char line[64] = "";
    FILE *file = fopen("/proc/thread-self/io", "r");
    if (!file)
        test_skip("this kernel does not count what is read");
    ck_assert_ptr_nonnull(fgets(line, sizeof line, file));
    fclose(file);
    return strtoull(line + strlen("rchar:"), NULL, 10);
}

TEST_LOOP(loading_every_kernel_of_a_file_reads_it_a_few_times_at_most, 2)
{
    if (test_on_real_gpu())
        test_skip("the driver reads files of its own");
    FY_AUTO_TEXT fy_text text = many_kernels(false);
    const char *path = test_temp_path("many.ferry");
    save(path, &text, _i);
    size_t before = bytes_read();
    for (int i = KERNELS - 1; i >= 0; i--)
        check_kernel(path, NULL, 0, i);
    ck_assert_uint_lt(bytes_read() - before, 4 * text.length);

    ferry_kernel *kernel = NULL;
    CK_FAILS(ferry_kernel_load(path, "absent", NULL, &kernel), FERRY_KEY_ERROR, "k000, k001");
    CK_FAILS(ferry_kernel_load(path, "k005", "f4", &kernel), FERRY_TYPE_ERROR, "CPointer(int32)");
}

TEST(a_second_kernel_of_an_image_is_loaded_without_touching_the_rest)
{
    FY_AUTO_TEXT fy_text text = many_kernels(false);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (text.length < 4 * page)
        test_skip("the pages are too large");
    char *image =
        mmap(NULL, text.length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(image != MAP_FAILED);
    memcpy(image, text.data, text.length);
    check_kernel(NULL, image, text.length, 50);
    ck_assert_int_eq(mprotect(image + page, 2 * page, PROT_NONE), 0);
    check_kernel(NULL, image, text.length, KERNELS - 1);
    munmap(image, text.length);
}

TEST_LOOP(an_export_that_changes_in_place_is_read_again, 2)
{
    FY_AUTO_TEXT fy_text first = many_kernels(false);
    FY_AUTO_TEXT fy_text second = many_kernels(true);
    const char *path = _i ? test_temp_path("changing.ferry") : NULL;
    for (int round = 0; round < 2; round++) {
        if (round)
            memcpy(first.data, second.data, first.length);
        if (path)
            save(path, &first, false);
        check_kernel(path, first.data, first.length, 0);
        check_kernel(path, first.data, first.length, 7);
    }
}
