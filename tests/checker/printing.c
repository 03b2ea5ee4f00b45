/* What a program prints with FERRY_CHECK_CONTINUE, and about its leaks. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/checker/common.h"

/* All that a process prints to stderr which runs `program` and exits with what that returns. */
static const char *errors_of(ferry_status (*program)(void))
{
    static char text[16384];
    const char *path = test_temp_path("errors");
    (void)fflush(NULL);
    const pid_t child = fork();
    if (child == 0)
        exit(freopen(path, "w", stderr) && program() == FERRY_OK ? 0 : 1);
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    (void)fclose(file);
    ck_assert_msg(status == 0, "the program failed, and printed: %s", text);
    return text;
}

static int occurrences(const char *text, const char *words)
{
    int count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

static ferry_status run_twice(const char *name, long long *sum)
{
    const corpus_case each = case_named(name);
    FERRY_TRY(case_run(CORPUS, &each, true, sum));
    return case_run(CORPUS, &each, true, sum);
}

static ferry_status make_mistakes(void)
{
    long long sum = 0;
    FERRY_TRY(run_twice("winner_not_agreed", &sum));
    FERRY_TRY(run_twice("halo_not_loaded", &sum));
    FERRY_TRY(run_twice("lane_outside_mask", &sum));
    FERRY_TRY(run_twice("index_before_shared_array", &sum));
    if (sum != 961) /* the stray read gave 0 */
        return FERRY_VALUE_ERROR;
    FERRY_TRY(run_twice("callee_into_other_argument", &sum));
    return sum == 0 ? FERRY_OK : FERRY_VALUE_ERROR; /* the stray write was left out */
}

TEST_ALONE(a_program_may_go_on_and_is_told_each_finding_once)
{
    check_all();
    setenv("FERRY_CHECK_CONTINUE", "1", 1);
    const char *errors = errors_of(make_mistakes);
    ck_assert_msg(occurrences(errors, "\n") == 6, "it printed: %s", errors);
    ck_assert_int_eq(occurrences(errors, "a data race"), 1);
    ck_assert_int_eq(occurrences(errors, "an overrun"), 2);
    CK_SAYS(errors, "\nferry: 5 distinct findings\n");
}

static ferry_status read_nowhere(void)
{
    static const char text[] = ".version 8.0 .target sm_80 .address_size 64 .visible .entry k() {"
                               ".reg .b32 %r; ld.global.u32 %r, [64]; }";
    FERRY_AUTO ferry_module *module = NULL;
    FERRY_AUTO ferry_function *function = NULL;
    FERRY_TRY(ferry_create_module_ptx(NULL, text, &module));
    FERRY_TRY(ferry_module_get_function(module, "k", &function));
    FERRY_TRY(ferry_launch_kernel(function, FERRY_GRID(4, 64), 0, NULL));
    return ferry_synchronize();
}

TEST_ALONE(a_program_may_go_on_after_a_read_outside_all_memory)
{
    check_all();
    setenv("FERRY_CHECK_CONTINUE", "1", 1);
    const char *errors = errors_of(read_nowhere);
    CK_SAYS(errors, "a read of 4 bytes at address 0x40 is outside");
    CK_SAYS(errors, "\nferry: 1 distinct finding\n");
}

TEST_ALONE(a_setting_that_means_nothing_is_refused)
{
    check_all();
    setenv("FERRY_CHECK_CONTINUE", "yes", 1);
    CK_FAILS(ferry_synchronize(), FERRY_VALUE_ERROR, "FERRY_CHECK_CONTINUE is \"yes\"");
}

/* Reachable, so that LeakSanitizer has nothing to say. */
static ferry_array *arrays[3];
static ferry_stream *stream;

static void release_one(void)
{
    ferry_clear(&arrays[2]);
}

static ferry_status leak(void)
{
    if (atexit(release_one) != 0)
        return FERRY_RUNTIME_ERROR;
    for (int i = 0; i < 3; i++)
        FERRY_TRY(ferry_device_array(FERRY_SHAPE(100), ferry_int32, NULL, 0, NULL, &arrays[i]));
    return ferry_stream_create(NULL, 0, &stream);
}

TEST_ALONE(what_is_alive_at_exit_is_listed_by_kind_size_and_call)
{
    check_all();
    const char *errors = errors_of(leak);
    CK_SAYS(errors, "2 x array, made by ferry_device_array");
    CK_SAYS(errors, "2 x memory of 800 bytes in all, made by ferry_device_array");
    CK_SAYS(errors, "1 x stream, made by ferry_stream_create");
    ck_assert_msg(occurrences(errors, "\n") == 3, "it printed: %s", errors);
    setenv("FERRY_CHECK", "1", 1);
    ck_assert_str_eq(errors_of(leak), "");
}

/* It makes the library take staging memory and a context for itself. */
static ferry_status tidy_up(void)
{
    FERRY_AUTO ferry_array *host = NULL;
    FERRY_AUTO ferry_array *turned = NULL;
    FERRY_AUTO ferry_array *device = NULL;
    FERRY_AUTO ferry_stream *own = NULL;
    FERRY_TRY(ferry_stream_create(NULL, 0, &own));
    FERRY_TRY(ferry_zeros(FERRY_SHAPE(600, 600), ferry_float64, &host));
    FERRY_TRY(ferry_array_index(host, "::2, ::3", &turned));
    FERRY_TRY(ferry_to_device(turned, own, &device));
    FERRY_TRY(ferry_copy_to_host(device, turned, NULL));
    const corpus_case each = case_named("grid_sync_missing");
    return case_run(CORPUS, &each, false, &(long long){0});
}

TEST_ALONE(a_correct_program_prints_nothing)
{
    check_all();
    setenv("FERRY_CHECK_CONTINUE", "1", 1);
    ck_assert_str_eq(errors_of(tidy_up), "");
}
