/* Archives that ferry writes itself. tests/array/test_npz.py holds them against NumPy's. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "array/file/libzip.h"
#include "tests/files/support.h"

static const unsigned methods[] = {0, FERRY_NPZ_COMPRESSED};

static const char *archive_path(void)
{
    const fy_libzip *libzip;
    if (fy_libzip_open(&libzip) != FERRY_OK)
        test_skip("needs libzip");
    return test_temp_path("archive.npz");
}

static ferry_npz *opened(const char *path)
{
    return RESULT(ferry_npz, 0, ferry_npz_open, path);
}

KEEPING_TEST_LOOP(members_are_listed_in_order_and_loaded_by_name, 2)
{
    const char *path = archive_path();
    ferry_array *grid = counting(ferry_int32, FERRY_SHAPE(300, 400)), *out;
    const ferry_npz_member members[] = {{"z", sliced(uploaded(grid), "::-1, 1::3")},
                                        {"../größe", transposed(grid)},
                                        {"", sliced(grid, ":0")},
                                        {"z.npy", sliced(grid, "1, 2")}};
    CK_OK(ferry_npz_save(path, FY_COUNT(members), members, methods[_i]));
    ferry_npz *archive = opened(path);
    ck_assert_int_eq(ferry_npz_count(archive), FY_COUNT(members));
    for (int i = 0; i < ferry_npz_count(archive); i++) {
        ck_assert_str_eq(ferry_npz_name(archive, i), members[i].name);
        CK_EQUAL(ARRAY(ferry_npz_get, archive, members[i].name), members[i].array);
    }
    CK_LAYOUT(ARRAY(ferry_npz_load, path, "../größe.npy"), "(400, 300) (4, 1600)");
    ck_assert(!ferry_npz_name(archive, 4) && !ferry_npz_name(archive, -1));
    ck_assert(ferry_npz_count(NULL) == 0 && !ferry_npz_name((ferry_npz *)grid, 0));
    CK_FAILS(ferry_npz_load(path, "y", &out), FERRY_KEY_ERROR, "among ['z', '../größe', ''");
    CK_FAILS(ferry_npz_get((ferry_npz *)grid, "z", &out), FERRY_TYPE_ERROR, "an archive");
}

KEEPING_TEST(an_archive_may_be_empty)
{
    const char *path = archive_path();
    CK_OK(ferry_npz_save(path, 0, NULL, 0));
    ck_assert_int_eq(ferry_npz_count(opened(path)), 0);
}

KEEPING_TEST(a_pipe_gets_the_same_bytes_as_a_file)
{
    const char *path = archive_path();
    ferry_array *array = counting(ferry_int16, FERRY_SHAPE(50));
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    CK_OK(ferry_npz_save(path, FERRY_MEMBERS({"a", array}, {"b", array}), 0));
    CK_OK(ferry_npz_save(path_of(ends[1]), FERRY_MEMBERS({"a", array}, {"b", array}), 0));
    close(ends[1]);
    size_t saved_size, piped_size;
    const char *saved = bytes_of(path, &saved_size),
               *piped = bytes_of(path_of(ends[0]), &piped_size);
    ck_assert(saved_size == piped_size && memcmp(saved, piped, saved_size) == 0);
    close(ends[0]);
}

KEEPING_TEST_LOOP(no_cut_and_no_changed_byte_gives_wrong_values, 2)
{
    const char *path = archive_path();
    ferry_array *array = counting(ferry_int16, FERRY_SHAPE(12)), *out = NULL;
    CK_OK(ferry_npz_save(path, FERRY_MEMBERS({"a", array}), methods[_i]));
    size_t size;
    char *bytes = bytes_of(path, &size);
    for (size_t at = 0; at < size; at++) {
        CK_FAILS(ferry_npz_load(file_of(bytes, at), "a", &out), FERRY_VALUE_ERROR, "cut off");
        ck_assert_ptr_null(out);
        bytes[at] ^= 3;
        ferry_status status = ferry_npz_load(file_of(bytes, size), "a", &out);
        ck_assert_msg(status == FERRY_OK ? are_equal(out, array)
                                         : status == FERRY_VALUE_ERROR || status == FERRY_KEY_ERROR,
                      "byte %zu: %s", at, ferry_last_error());
        ferry_clear(&out);
        bytes[at] ^= 3;
    }
}

KEEPING_TEST_LOOP(an_archive_that_shrinks_while_it_is_open_is_refused, 2)
{
    const char *path = archive_path();
    ferry_array *array = counting(ferry_int32, FERRY_SHAPE(100000)), *out;
    CK_OK(
        ferry_npz_save(path, FERRY_MEMBERS({"a", sliced(array, ":3")}, {"b", array}), methods[_i]));
    ferry_npz *archive = opened(path);
    ck_assert_int_eq(truncate(path, 50000), 0);
    CK_FAILS(ferry_npz_get(archive, "b", &out), FERRY_VALUE_ERROR, "shrank");
    CK_TEXT(ARRAY(ferry_npz_get, archive, "a"), "[0, 1, 2]");
}

KEEPING_TEST(what_is_no_archive_is_named)
{
    const char *path = archive_path();
    ferry_npz *out;
    CK_FAILS(ferry_npz_open(path, &out), FERRY_OS_ERROR, "archive.npz: No such file");
    CK_FAILS(ferry_npz_open(new_fifo(), &out), FERRY_OS_ERROR, "not a regular file");
    CK_FAILS(ferry_npz_open(npy_file(HEADER("'|u1'", "()"), "a", 1), &out), FERRY_VALUE_ERROR,
             "ferry_npy_load()");
    CK_FAILS(ferry_npz_open(file_of("<html>Not found</html>", 22), &out), FERRY_VALUE_ERROR,
             "not an .npz archive");
}

TEST_ALONE_LOOP(a_failed_save_leaves_the_old_archive_whole, 2)
{
    static char long_name[65533];
    memset(long_name, 'n', sizeof long_name - 1);
    const char *path = archive_path();
    ferry_array *large = counting(ferry_int64, FERRY_SHAPE(400000)), *small = sliced(large, ":3");
    CK_OK(ferry_npz_save(path, FERRY_MEMBERS({"a", small}), 0));
    CK_FAILS(ferry_npz_save(path, FERRY_MEMBERS({"b", small}, {"b", small}), 0), FERRY_VALUE_ERROR,
             "'b' is repeated");
    CK_FAILS(ferry_npz_save(path, FERRY_MEMBERS({"\xff", small}), 0), FERRY_VALUE_ERROR, "UTF-8");
    CK_FAILS(ferry_npz_save(path, FERRY_MEMBERS({long_name, small}), 0), FERRY_VALUE_ERROR,
             "65531");
    CK_FAILS(ferry_npz_save(path, FERRY_MEMBERS({"a", small}, {"b", NULL}), 0), FERRY_TYPE_ERROR,
             "member 1");
    CK_FAILS(ferry_npz_save(path, -1, NULL, 0), FERRY_VALUE_ERROR, "-1 members");

    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100 * FY_KIB, before.rlim_max}), 0);
    CK_FAILS(ferry_npz_save(path, FERRY_MEMBERS({"a", large}), methods[_i]), FERRY_OS_ERROR,
             "too large");
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &before), 0);
    CK_TEXT(ARRAY(ferry_npz_load, path, "a"), "[0, 1, 2]");
    check_for_leftovers();
    release_kept();
}

static void *load_many_times(void *archive)
{
    for (int i = 0; i < 50; i++) {
        FERRY_AUTO ferry_array *array = NULL;
        CK_OK(ferry_npz_get(archive, i % 2 ? "a" : "b", &array));
        ck_assert(((int32_t *)ferry_array_data(array))[9999] == (i % 2 ? 9999 : 0));
    }
    return NULL;
}

KEEPING_TEST(threads_share_an_open_archive)
{
    const char *path = archive_path();
    ferry_array *array = counting(ferry_int32, FERRY_SHAPE(10000));
    CK_OK(ferry_npz_save(path, FERRY_MEMBERS({"a", array}, {"b", sliced(array, "::-1")}),
                         FERRY_NPZ_COMPRESSED));
    ferry_npz *archive = opened(path);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, load_many_times, archive), 0);
    load_many_times(archive);
    pthread_join(thread, NULL);
}

TEST_ALONE_LOOP(a_missing_or_broken_libzip_is_named, 2)
{
    setenv("FERRY_LIBZIP", _i ? "libm.so.6" : "/no/such/libzip.so", 1);
    ferry_array *out;
    CK_FAILS(ferry_npz_load(file_of("PK\3\4", 4), "a", &out), FERRY_RUNTIME_ERROR, "need libzip");
    CK_FAILS(ferry_npz_save(test_temp_path("a.npz"), 0, NULL, 0), FERRY_RUNTIME_ERROR,
             _i ? "zip_source" : "/no/such/libzip.so");
    ck_assert_int_ne(access(test_temp_path("a.npz"), F_OK), 0);
    check_for_leftovers();
}
