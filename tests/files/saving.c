/* Where a save goes, and what a failed one leaves. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/files/support.h"

/* Larger than a piece, with the cut in each of its axes, and with an item larger than a piece. */
KEEPING_TEST_LOOP(a_large_view_is_saved_piece_by_piece, 4)
{
    static const char *const views[] = {"::-1", "::-1, ::-1", ":, ::-1, 1:", "::-1"};
    static const int64_t shapes[][3] = {{550000, 1, 1}, {2, 550, 1001}, {2, 1, 550001}, {2, 1, 1}};
    const char *path = test_temp_path("large.npy");
    ferry_array *whole = _i < 3
                             ? counting(ferry_int64, 3, shapes[_i])
                             : ARRAY(ferry_array_view, counting(ferry_int64, FERRY_SHAPE(1100000)),
                                     parsed("V4400000"));
    ferry_array *view = sliced(_i % 2 ? whole : uploaded(whole), views[_i]);
    CK_OK(ferry_npy_save(path, view));
    CK_EQUAL(ARRAY(ferry_npy_map, path, 0), view);
}

KEEPING_TEST_LOOP(a_save_waits_for_the_bound_stream, MEMORY_KINDS)
{
    const char *path = test_temp_path("late.npy");
    ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    ferry_array *source = uploaded(counting(ferry_int8, FERRY_SHAPE(3)));
    ferry_array *array = ARRAY(ferry_array_bind, placed(sliced(source, "::-1"), _i), stream);
    test_delay(stream);
    CK_OK(ferry_array_assign(array, source, NULL));
    CK_OK(ferry_npy_save(path, array));
    CK_TEXT(ARRAY(ferry_npy_load, path), "[0, 1, 2]");
}

KEEPING_TEST(each_piece_of_a_large_array_on_a_stream_is_waited_for)
{
    const char *path = test_temp_path("bound.npy");
    ferry_array *host = counting(ferry_int64, FERRY_SHAPE(1100000));
    CK_OK(
        ferry_npy_save(path, ARRAY(ferry_to_device, host, new_stream(FERRY_STREAM_NON_BLOCKING))));
    CK_EQUAL(ARRAY(ferry_npy_map, path, 0), host);
}

KEEPING_TEST(an_array_passes_through_a_pipe)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    CK_OK(ferry_npy_save(path_of(ends[1]), counting(ferry_int16, FERRY_SHAPE(3))));
    CK_TEXT(ARRAY(ferry_npy_load, path_of(ends[0])), "[0, 1, 2]");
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
    check_for_leftovers();
    CK_FAILS(ferry_npy_save(test_temp_path("no/such.npy"), large), FERRY_OS_ERROR, "no/such.npy");
    release_kept();
}

KEEPING_TEST(a_link_to_nothing_gets_its_file_and_a_circle_is_refused)
{
    ferry_array *array = counting(ferry_int8, FERRY_SHAPE(2));
    const char *link = test_temp_path("link.npy"), *circle = test_temp_path("circle.npy");
    ck_assert_int_eq(symlink("target.npy", link) | symlink("circle.npy", circle), 0);
    CK_OK(ferry_npy_save(link, array));
    CK_TEXT(ARRAY(ferry_npy_load, test_temp_path("target.npy")), "[0, 1]");
    CK_FAILS(ferry_npy_save(circle, array), FERRY_OS_ERROR, "link");
    CK_FAILS(ferry_npy_save(test_temp_path("."), array), FERRY_OS_ERROR, "directory");
    CK_FAILS(ferry_npy_save("", array), FERRY_OS_ERROR, "No such file");
    CK_FAILS(ferry_npy_save("/dev/full", array), FERRY_OS_ERROR, "No space");
}

/* As `program > log`, `program >> log`, a memfd and tmpfile() make them. */
KEEPING_TEST_LOOP(a_descriptor_of_a_file_gets_what_a_pipe_would, 4)
{
    const char *name = test_temp_path("log"), *link = test_temp_path("stdout");
    int file = _i == 2 ? memfd_create("log", 0)
                       : open(name, O_RDWR | O_CREAT | (_i == 1 ? O_APPEND : 0), 0600);
    if (_i == 3)
        unlink(name);
    ck_assert_int_eq(symlink(path_of(file), link), 0);
    ferry_array *array = counting(ferry_int8, FERRY_SHAPE(3));
    ck_assert_int_eq(write(file, "<", 1), 1);
    CK_OK(ferry_npy_save(path_of(file), array));
    CK_OK(ferry_npy_save(link, array));
    ck_assert_int_eq(write(file, ">", 1), 1);

    size_t size;
    const char *bytes = bytes_of(_i < 2 ? name : path_of(file), &size);
    ck_assert_uint_eq(size, 1 + 131 + 131 + 1);
    ck_assert(bytes[0] == '<' && bytes[263] == '>' && memcmp(bytes + 1, bytes + 132, 131) == 0);
    CK_TEXT(ARRAY(ferry_npy_load, file_of(bytes + 132, 131)), "[0, 1, 2]");
    close(file);
}

static void *count_bytes(void *file)
{
    static char buffer[4096];
    intptr_t total = 0;
    for (ssize_t count; (count = read(*(int *)file, buffer, sizeof buffer)) > 0;)
        total += count;
    return (void *)total;
}

KEEPING_TEST(a_non_blocking_socket_gets_every_byte)
{
    int ends[2];
    pthread_t reader;
    void *total;
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    ck_assert_int_eq(fcntl(ends[1], F_SETFL, O_NONBLOCK), 0);
    ck_assert_int_eq(pthread_create(&reader, NULL, count_bytes, &ends[0]), 0);
    CK_OK(ferry_npy_save(path_of(ends[1]), counting(ferry_int64, FERRY_SHAPE(500000))));
    close(ends[1]);
    pthread_join(reader, &total);
    ck_assert_int_eq((intptr_t)total, 4000128);
    close(ends[0]);
}
