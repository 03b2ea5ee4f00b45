/* Every fault of the corpus is reported, and no twin is. */
#include <stdio.h>

#include "tests/checker/common.h"

static const char *heading_of(const char *kind)
{
    if (strstr(kind, "race"))
        return "): a data race: ";
    if (strcmp(kind, "warp") == 0)
        return "): warp misuse: ";
    return strcmp(kind, "overrun") == 0 ? "): an overrun: " : "): an uninitialised value";
}

TEST_ALONE_LOOP(a_fault_of_the_corpus_is_reported_and_its_twin_is_not, CASE_COUNT)
{
    check_all();
    corpus_case each;
    long long sum = 0;
    ck_assert(case_read(CORPUS, _i, &each));
    CK_OK(case_run(CORPUS, &each, false, &sum));
    ck_assert_int_eq(sum, each.sum);
    CK_FAILS(case_run(CORPUS, &each, true, &sum), FERRY_CUDA_API_ERROR, each.name);
    CK_SAYS(ferry_last_error(), heading_of(each.kind));
    CK_SAYS(ferry_last_error(), each.words);
    CK_SAYS(ferry_last_error(), each.language[0] == 'n' ? "numba_kernels.py:" : "kernels.cu:");
}

TEST(the_corpus_has_no_case_that_is_left_out)
{
    corpus_case each;
    ck_assert(!case_read(CORPUS, CASE_COUNT, &each));
}

/* The number of the line of a file of the corpus that has these words. */
static int line_with(const char *name, const char *words)
{
    char text[4096];
    (void)snprintf(text, sizeof text, "%s/%s", CORPUS, name);
    FILE *file = fopen(text, "r");
    ck_assert_ptr_nonnull(file);
    int line = 1;
    while (fgets(text, sizeof text, file) && !strstr(text, words))
        line++;
    (void)fclose(file);
    return line;
}

TEST_ALONE(a_race_names_both_threads_both_lines_and_the_array)
{
    check_all();
    const corpus_case each = case_named("warp_sync_for_a_block");
    const int read = line_with("kernels.cu", "out[T] = tile[T ^ (bad ? 32 : 16)];");
    char expected[512];
    (void)snprintf(expected, sizeof expected,
                   "kernel 'warp_sync_for_a_block', thread (32, 0, 0) of block (0, 0, 0): a data "
                   "race: a write at offset 128 of the shared array 'tile' races with a read by "
                   "thread (0, 0, 0) of block (0, 0, 0) (kernels.cu:%d); no barrier, and no fence "
                   "before an atomic, orders the two (kernels.cu:%d; ",
                   read, read - 2);
    CK_FAILS(case_run(CORPUS, &each, true, &(long long){0}), FERRY_CUDA_API_ERROR, expected);
}

TEST_ALONE(an_uninitialised_value_names_the_line_that_read_it_and_the_line_that_used_it)
{
    check_all();
    const corpus_case each = case_named("partial_tile_summed");
    char expected[512];
    (void)snprintf(expected, sizeof expected,
                   "of the shared array 'part' (kernels.cu:%d), is stored to global memory "
                   "(kernels.cu:%d; ",
                   line_with("kernels.cu", "part[T] += part[T + step];"),
                   line_with("kernels.cu", "out[0] = part[0];"));
    CK_FAILS(case_run(CORPUS, &each, true, &(long long){0}), FERRY_CUDA_API_ERROR, expected);
}

TEST_ALONE_LOOP(the_lower_levels_accept_a_race, 2)
{
    check_all();
    setenv("FERRY_CHECK", _i ? "1" : "0", 1);
    const corpus_case each = case_named("histogram_not_atomic");
    CK_OK(case_run(CORPUS, &each, true, &(long long){0}));
}

TEST_ALONE(the_deep_checks_are_made_though_compiling_is_asked_for)
{
    check_all();
    setenv("FERRY_CPU_KERNELS", "compile", 1);
    const corpus_case each = case_named("histogram_not_atomic");
    CK_FAILS(case_run(CORPUS, &each, true, &(long long){0}), FERRY_CUDA_API_ERROR, "a data race");
}
