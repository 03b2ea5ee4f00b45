#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "tests/array/support.h"

static const char *file_of(const void *bytes, size_t size)
{
    const char *path = test_temp_path("given.npy");
    FILE *file = fopen(path, "wb");
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

/* Format 1.0. Returns the size. */
static size_t npy_bytes(char *bytes, const char *header, const char *data, size_t size)
{
    int start = sprintf(bytes, "\x93NUMPY\1%c%c%c%s", 0, (int)strlen(header), 0, header);
    memcpy(bytes + start, data, size);
    return (size_t)start + size;
}

static const char *npy_file(const char *header, const char *data, size_t size)
{
    char bytes[512];
    return file_of(bytes, npy_bytes(bytes, header, data, size));
}

#define HEADER(descr, shape) "{'descr': " descr ", 'fortran_order': False, 'shape': " shape ", }\n"

KEEPING_TEST_LOOP(any_view_is_saved_and_loaded, MEMORY_KINDS)
{
    static const char *const views[] = {"...", "::-1, 1::2", "1, 2", ":0", "None, :, 1"};
    const char *path = test_temp_path("view.npy");
    ferry_array *grid = placed(counting(ferry_bfloat16, FERRY_SHAPE(3, 4)), _i);
    for (size_t i = 0; i < 2 * FY_COUNT(views); i++) {
        ferry_array *view = sliced(i % 2 ? transposed(grid) : grid, views[i / 2]);
        CK_OK(ferry_npy_save(path, view));
        ferry_array *loaded = ARRAY(ferry_npy_load, path);
        bool equal;
        CK_OK(ferry_array_equal(loaded, view, &equal));
        ck_assert_msg(equal, "view %zu", i);
        ck_assert_ptr_eq(ferry_array_dtype(loaded), ferry_bfloat16);
    }
}

KEEPING_TEST(the_other_byte_order_is_converted_field_by_field)
{
    const char *path =
        npy_file(HEADER("[('a', '>i2', (2,)), ('\xe9', '<i2'), ('c', [('d', '>U1')])]", "(1L,)"),
                 "\0\1\0\2\3\0\0\0\0z", 10);
    ferry_array *array = ARRAY(ferry_npy_load, path);
    CK_TEXT(array, "[([1, 2], 3, ('z',))]");
    CK_TEXT(ARRAY(ferry_array_field, array, "é"), "[3]");
}

static const char *const bad_headers[][2] = {
    {HEADER("'|O'", "(1,)"), "object arrays"},
    {HEADER("[('a', '|O')]", "(1,)"), "object arrays"},
    {HEADER("'<f16'", "(1,)"), "<f16"},
    {HEADER("'<f4'", "(-1,)"), "negative"},
    {HEADER("'<f4'", "(4611686018427387904, 4)"), "overflows"},
    {HEADER("'<f4'", "(1000000000000,)"), "cut off: its data has 4 of 4000000000000 bytes"},
    {HEADER("'<f4'", "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)"),
     "32 axes"},
    {HEADER("'<f4'", "(1,), 'shape': ()"), "repeated key"},
    {HEADER("'<f4'", "(1,)") "x", "the end"},
    {"{'descr': '<f4', 'shape': ()}", "lacks 'fortran_order'"},
};

TEST(a_bad_file_is_refused_by_name)
{
    ferry_array *out = NULL;
    for (size_t i = 0; i < FY_COUNT(bad_headers); i++)
        CK_FAILS(ferry_npy_load(npy_file(bad_headers[i][0], "data", 4), &out), FERRY_VALUE_ERROR,
                 bad_headers[i][1]);
    CK_FAILS(ferry_npy_load(file_of("PK\3\4 and so on", 14), &out), FERRY_VALUE_ERROR, ".npz");
    CK_FAILS(ferry_npy_load(file_of("1,2,3", 5), &out), FERRY_VALUE_ERROR, "not a .npy file");
    CK_FAILS(ferry_npy_load(file_of("\x93NUMPY\4\0\0\0\0\0", 12), &out), FERRY_VALUE_ERROR, "4.0");
    CK_FAILS(ferry_npy_load(file_of("\x93NUMPY\2\0\1\0\x10\0", 12), &out), FERRY_VALUE_ERROR,
             "1 MiB");
    CK_FAILS(ferry_npy_load(test_temp_path("absent.npy"), &out), FERRY_OS_ERROR, "absent.npy");
    CK_FAILS(ferry_npy_load(test_temp_path("."), &out), FERRY_OS_ERROR, "directory");
    ck_assert_ptr_null(out);
}

TEST(a_file_cut_off_anywhere_is_refused)
{
    char bytes[128];
    ferry_array *out;
    for (size_t size = npy_bytes(bytes, HEADER("'|u1'", "(3,)"), "abc", 3); size-- > 0;)
        CK_FAILS(ferry_npy_load(file_of(bytes, size), &out), FERRY_VALUE_ERROR, "cut off");
}

KEEPING_TEST(an_array_passes_through_a_pipe)
{
    int ends[2];
    char in[32], out[32];
    ck_assert_int_eq(pipe(ends), 0);
    snprintf(in, sizeof in, "/dev/fd/%d", ends[0]);
    snprintf(out, sizeof out, "/dev/fd/%d", ends[1]);
    CK_OK(ferry_npy_save(out, counting(ferry_int16, FERRY_SHAPE(3))));
    CK_TEXT(ARRAY(ferry_npy_load, in), "[0, 1, 2]");
    close(ends[0]);
    close(ends[1]);
}

KEEPING_TEST(saving_over_a_file_keeps_its_links_and_permissions)
{
    const char *target = file_of("old", 3), *link = test_temp_path("link.npy");
    ck_assert_int_eq(chmod(target, 0640), 0);
    ck_assert_int_eq(symlink(target, link), 0);
    CK_OK(ferry_npy_save(link, counting(ferry_int8, FERRY_SHAPE(2))));
    CK_TEXT(ARRAY(ferry_npy_load, target), "[0, 1]");
    struct stat status;
    ck_assert_int_eq(stat(target, &status), 0);
    ck_assert_uint_eq(status.st_mode & 0777, 0640);
}

TEST_ALONE(a_failed_save_leaves_the_old_file_whole)
{
    const char *path = test_temp_path("kept.npy");
    ferry_array *large = counting(ferry_int64, FERRY_SHAPE(200000));
    CK_OK(ferry_npy_save(path, sliced(large, ":3")));
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){FY_MIB, before.rlim_max}), 0);
    CK_FAILS(ferry_npy_save(path, large), FERRY_OS_ERROR, "kept.npy");
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &before), 0);

    CK_TEXT(ARRAY(ferry_npy_load, path), "[0, 1, 2]");
    glob_t leftovers;
    ck_assert_int_eq(glob(test_temp_path(".ferry*"), 0, NULL, &leftovers), GLOB_NOMATCH);
    CK_FAILS(ferry_npy_save(test_temp_path("no/such.npy"), large), FERRY_OS_ERROR, "no/such.npy");
    release_kept();
}
