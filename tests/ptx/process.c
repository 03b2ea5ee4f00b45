/* The program does not notice the compiler. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ptx/compile/process.h"
#include "tests/ptx/rig.h"

static fy_ptx_outcome run_script(const char *script, int seconds)
{
    const char *arguments[] = {rig_write_script("script", script), NULL};
    const char *environment[] = {"PATH=/usr/bin:/bin", NULL};
    const char *folder = test_temp_path("work");
    mkdir(folder, 0700);
    return fy_ptx_run_command(
        &(fy_ptx_command){(char *const *)arguments, (char *const *)environment, folder, seconds});
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

TEST_ALONE_LOOP(the_outcome_is_known_whatever_the_program_does_with_sigchld, 2)
{
    ck_assert(signal(SIGCHLD, _i ? SIG_IGN : count_signal) != SIG_ERR);
    ck_assert_int_eq(run_script("sh -c 'exit 3'; test $? = 3", 100), FY_PTX_SUCCEEDED);
    ck_assert_int_eq(run_script("exit 1", 100), FY_PTX_FAILED);
    ck_assert_int_eq(signals, 0);
    ck_assert(signal(SIGCHLD, SIG_DFL) == (_i ? SIG_IGN : count_signal));
}

/* A script that holds the named pipe "alive" open, with a child that does too. */
#define LINGERING \
    "exec 3>../alive; sleep 100 & echo >&3; while [ ! -e ../stop ]; do sleep 0.05; done; kill $!"

static int open_life_line(void)
{
    ck_assert_int_eq(mkfifo(test_temp_path("alive"), 0600), 0);
    return open(test_temp_path("alive"), O_RDONLY | O_NONBLOCK);
}

/* Waits, and gives 1 for a byte or 0 once all writers have gone. */
static ssize_t await_byte(int file)
{
    char byte;
    ck_assert_int_eq(poll(&(struct pollfd){file, POLLIN, 0}, 1, 60000), 1);
    return read(file, &byte, 1);
}

static void *linger(void *outcome)
{
    *(fy_ptx_outcome *)outcome = run_script(LINGERING, 100);
    return NULL;
}

TEST_ALONE(the_program_sees_no_child_and_its_descriptors_are_not_held)
{
    const int alive = open_life_line();
    int ends[2];
    pthread_t thread;
    fy_ptx_outcome outcome = FY_PTX_FAILED;
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(pthread_create(&thread, NULL, linger, &outcome), 0);
    ck_assert_int_eq(await_byte(alive), 1);

    ck_assert(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
    close(ends[1]);
    ck_assert_int_eq(await_byte(ends[0]), 0);

    rig_write_script("stop", "");
    pthread_join(thread, NULL);
    ck_assert_int_eq(outcome, FY_PTX_SUCCEEDED);
}

TEST_ALONE(a_command_that_hangs_is_killed_with_its_children)
{
    const int alive = open_life_line();
    ck_assert_int_eq(run_script(LINGERING, 2), FY_PTX_TIMED_OUT);
    ck_assert_int_eq(await_byte(alive), 1);
    ck_assert_int_eq(await_byte(alive), 0);
}

TEST_ALONE(a_program_that_is_killed_leaves_no_compiler_and_no_folder)
{
    const int alive = open_life_line();
    const pid_t program = fork();
    if (program == 0)
        _exit(run_script(LINGERING, 100));
    ck_assert_int_eq(await_byte(alive), 1);
    ck_assert(kill(program, SIGKILL) == 0 && waitpid(program, NULL, 0) == program);
    ck_assert_int_eq(await_byte(alive), 0);
    const char *folder = test_temp_path("work");
    while (access(folder, F_OK) == 0)
        usleep(10000);
}

TEST_ALONE(a_file_that_is_no_program_does_not_start)
{
    const char *arguments[] = {test_temp_path("missing"), NULL};
    ck_assert_int_ne(
        fy_ptx_run_command(&(fy_ptx_command){(char *const *)arguments, (char *const *)arguments + 1,
                                             test_temp_path(""), 100}),
        FY_PTX_SUCCEEDED);
}
