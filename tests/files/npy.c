/* What a .npy file may hold, through each of the ways to read one. */
#include <unistd.h>

#include "tests/files/support.h"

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

KEEPING_TEST_LOOP(the_other_byte_order_is_converted_field_by_field, LOADERS)
{
    const char *path =
        npy_file(HEADER("[('a', '>i2', (2,)), ('\xe9', '<i2'), ('c', [('d', '>U1')])]", "(1L,)"),
                 "\0\1\0\2\3\0\0\0\0z", 10);
    ferry_array *array = ARRAY(readers[_i], path);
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

TEST_LOOP(a_bad_file_is_refused_by_name, READERS)
{
    ferry_array *out = NULL;
    for (size_t i = 0; i < FY_COUNT(bad_headers); i++)
        CK_FAILS(readers[_i](npy_file(bad_headers[i][0], "data", 4), &out), FERRY_VALUE_ERROR,
                 bad_headers[i][1]);
    CK_FAILS(readers[_i](file_of("PK\3\4 and so on", 14), &out), FERRY_VALUE_ERROR, ".npz");
    CK_FAILS(readers[_i](file_of("1,2,3", 5), &out), FERRY_VALUE_ERROR, "not a .npy file");
    CK_FAILS(readers[_i](file_of("\x93NUMPY\4\0\0\0\0\0", 12), &out), FERRY_VALUE_ERROR, "4.0");
    CK_FAILS(readers[_i](file_of("\x93NUMPY\2\0\1\0\x10\0", 12), &out), FERRY_VALUE_ERROR, "1 MiB");
    CK_FAILS(readers[_i](test_temp_path("absent.npy"), &out), FERRY_OS_ERROR, "absent.npy");
    CK_FAILS(readers[_i](test_temp_path("."), &out), FERRY_OS_ERROR, "directory");
    ck_assert_ptr_null(out);
}

TEST_LOOP(a_file_cut_off_anywhere_is_refused, READERS)
{
    char bytes[128];
    ferry_array *out;
    for (size_t size = npy_bytes(bytes, HEADER("'|u1'", "(3,)"), "abc", 3); size-- > 0;)
        CK_FAILS(readers[_i](file_of(bytes, size), &out), FERRY_VALUE_ERROR, "cut off");
}

KEEPING_TEST(titles_are_saved_again_but_do_not_set_a_dtype_apart)
{
#define TITLED "[(('T', 'b'), '|u1'), ('a', [(('U', 'c'), '|u1')])]"
    const char *path = npy_file(HEADER(TITLED, "()"), "\1\2", 2);
    ferry_array *array = ARRAY(readers[TO_DEVICE], path);
    ck_assert(
        ferry_dtype_equal(ferry_array_dtype(array), parsed("[('b', 'u1'), ('a', [('c', 'u1')])]")));
    CK_OK(ferry_npy_save(path, array));
    size_t size;
    const char *bytes = bytes_of(path, &size);
    ck_assert_ptr_nonnull(memmem(bytes, size, TITLED, strlen(TITLED)));
}

/* The file has 256 GiB, since ThreadSanitizer may leave a program only twice that to map. */
KEEPING_TEST(a_slice_of_a_file_larger_than_memory_is_uploaded)
{
    const char *path = npy_file(HEADER("'|u1'", "(262144, 1048576)"), "abc", 3);
    if (truncate(path, ((off_t)256 << 30) + 128) != 0)
        test_skip("needs a file system with sparse files of 256 GiB");
    ferry_array *mapped = ARRAY(ferry_npy_map, path, 0);
    CK_TEXT(uploaded(sliced(mapped, "::262143, :3")), "[[97, 98, 99], [0, 0, 0]]");
}

KEEPING_TEST(a_mapping_is_read_only_unless_asked_for)
{
    const char *path = test_temp_path("mapped.npy");
    CK_OK(ferry_npy_save(path, transposed(counting(ferry_int16, FERRY_SHAPE(2, 3)))));
    ferry_array *reading = ARRAY(ferry_npy_map, path, 0), *out;
    ferry_array *again = ARRAY(ferry_from_array_like, reading, NULL, ferry_array_memory(reading));
    CK_LAYOUT(reading, "(3, 2) (2, 6)");
    CK_FAILS(ferry_array_fill(reading, FERRY_VALUE(1), NULL), FERRY_VALUE_ERROR, "read-only");
    CK_FAILS(ferry_array_fill(again, FERRY_VALUE(1), NULL), FERRY_VALUE_ERROR, "read-only");
    CK_FAILS(ferry_npy_map(path, 2, &out), FERRY_VALUE_ERROR, "unknown flags");

    ferry_array *writing = ARRAY(ferry_npy_map, path, FERRY_NPY_WRITABLE);
    CK_OK(ferry_copy_to_host(uploaded(sliced(reading, "2")), sliced(writing, "0"), NULL));
    CK_TEXT(reading, "[[2, 5], [1, 4], [2, 5]]");
    CK_TEXT(ARRAY(ferry_npy_load, path), "[[2, 5], [1, 4], [2, 5]]");
}

KEEPING_TEST(a_view_keeps_its_mapping_when_the_file_is_saved_over)
{
    const char *path = test_temp_path("mapped.npy");
    ferry_array *mapped;
    CK_OK(ferry_npy_save(path, counting(ferry_int32, FERRY_SHAPE(100000))));
    CK_OK(ferry_npy_map(path, 0, &mapped));
    ferry_array *end = sliced(mapped, "-2:");
    ferry_release(mapped);
    CK_OK(ferry_npy_save(path, end));
    CK_TEXT(end, "[99998, 99999]");
    CK_TEXT(ARRAY(ferry_npy_load, path), "[99998, 99999]");
}

TEST(what_cannot_be_mapped_is_refused_at_once)
{
    ferry_array *out;
    CK_FAILS(ferry_npy_map(npy_file(HEADER("'>i2'", "()"), "ab", 2), 0, &out), FERRY_VALUE_ERROR,
             "other byte order");
    CK_FAILS(ferry_npy_map(new_fifo(), 0, &out), FERRY_OS_ERROR, "not a regular file");
}
