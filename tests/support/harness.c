#include "tests/support/harness.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/support/runner.h"

enum {
    TIMEOUT_SECONDS = 120,
    EXIT_SKIPPED = 77,
    EXIT_BROKEN = 99
};

typedef struct totals {
    int run;
    int failed;
    int skipped;
} totals;

static test_entry *first_entry;
static test_entry **last_link = &first_entry;
static totals *counts; /* shared with the tests' processes, which count their own skips */
static jmp_buf end_of_test;

void test_register(test_entry *entry)
{
    *last_link = entry;
    last_link = &entry->next;
}

void test_run(const test_entry *entry, int index)
{
    test_scratch_reset();
    if (setjmp(end_of_test) == 0)
        entry->body(index);
}

void test_skip(const char *reason)
{
    printf("skipped %s: %s\n", tcase_name(), reason);
    counts->skipped++;
    longjmp(end_of_test, 1);
}

static bool is_selected(const test_entry *entry, char **patterns)
{
    bool restricted = false, named = false;
    for (; *patterns; patterns++) {
        bool excludes = **patterns == '^';
        bool matches = strstr(entry->check.name, *patterns + excludes);
        if (excludes && matches)
            return false;
        restricted |= !excludes;
        named |= matches;
    }
    return named || !restricted;
}

static void run_tests(const char *program, char **patterns, bool alone, enum fork_status forking)
{
    Suite *suite = suite_create(program);
    for (test_entry *entry = first_entry; entry; entry = entry->next) {
        if (entry->alone != alone || !is_selected(entry, patterns))
            continue;
        TCase *test = tcase_create(entry->check.name);
        tcase_set_timeout(test, TIMEOUT_SECONDS);
        tcase_add_loop_test(test, &entry->check, 0, entry->count);
        suite_add_tcase(suite, test);
    }

    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, forking);
    srunner_run_all(runner, CK_SILENT);
    if (srunner_ntests_failed(runner) > 0)
        srunner_print(runner, CK_NORMAL);
    counts->run += srunner_ntests_run(runner);
    counts->failed += srunner_ntests_failed(runner);
    srunner_free(runner);
}

static bool gpu_is_required(void)
{
    const char *list = getenv("FERRY_TEST_REQUIRE");
    return list && strstr(list, "gpu");
}

int main(int argc, char **argv)
{
    (void)argc;
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("back end: %s\nseed: %" PRIu64 "\n", test_find_backend(), test_seed());
    if (gpu_is_required() && !test_on_real_gpu()) {
        puts("there is no GPU, and FERRY_TEST_REQUIRE names it");
        return EXIT_FAILURE;
    }
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (counts == MAP_FAILED || !test_scratch_create()) {
        perror(argv[0]);
        return EXIT_BROKEN;
    }

    /* Those that need an untouched process go first, while this one still is. */
    bool share_process = test_on_gpu() && !getenv("CK_FORK");
    run_tests(argv[0], argv + 1, true, CK_FORK);
    run_tests(argv[0], argv + 1, false, share_process ? CK_NOFORK : CK_FORK_GETENV);
    test_scratch_remove();

    int passed = counts->run - counts->failed - counts->skipped;
    printf("%d passed, %d failed, %d skipped\n", passed, counts->failed, counts->skipped);
    if (counts->failed > 0)
        return EXIT_FAILURE;
    return passed > 0 ? EXIT_SUCCESS : EXIT_SKIPPED;
}
