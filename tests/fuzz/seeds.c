/* The fuzzers' seeds stay good, and what the fuzzers once found stays mended. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "array/file/libzip.h"
#include "tests/conformance/files.h"
#include "tests/fuzz/targets.h"
#include "tests/support/harness.h"

/* A seed whose name starts with "bad-" is refused, and any other is accepted. */
static void check_seed(const fuzz_target *target, const char *path)
{
    size_t size;
    char *seed = read_whole_file(path, &size);
    const bool good = strncmp(strrchr(path, '/'), "/bad-", 5) != 0;
    ck_assert_msg(fuzz_feed(target, seed, size) == good, "%s: %s", path,
                  good ? ferry_last_error() : "accepted");
    for (size_t cut = 0; cut < size; cut += 1 + size / 256)
        (void)fuzz_feed(target, seed, cut);
    free(seed);
}

TEST_ALONE_LOOP(seeds_are_judged_rightly_and_can_be_cut_anywhere, FUZZ_TARGETS)
{
    ck_assert_int_eq(setenv("FERRY_BACKEND", "cpu", 1), 0);
    const fuzz_target *target = &fuzz_targets[_i];
    const fy_libzip *libzip;
    if (strcmp(target->name, "npz") == 0 && fy_libzip_open(&libzip) != FERRY_OK)
        test_skip("needs libzip");
    char *pattern = formatted("%s/%s/*", test_source_path("tests/fuzz/seeds"), target->name);
    glob_t seeds;
    ck_assert_int_eq(glob(pattern, 0, NULL, &seeds), 0);
    for (size_t i = 0; i < seeds.gl_pathc; i++)
        check_seed(target, seeds.gl_pathv[i]);
    globfree(&seeds);
    free(pattern);
}
