#include "tests/faults/sweep.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "tests/faults/inject.h"
#include "tests/support/standin.h"

enum {
    PATIENCE_SECONDS = 60,
    LAUNCH_FAILED = 719, /* a CUresult that kills the context */
    UNKNOWN_ERROR = 999  /* and one that does not */
};

typedef struct fault_kind {
    const char *name, *backend;
    countdown *countdown;
    int driver_result;
    ferry_status status; /* of a step that it stops; FERRY_OK for any */
} fault_kind;

static const fault_kind kinds[SWEEP_KINDS] = {
    {"allocation", "cpu", &allocations, 0, FERRY_MEMORY_ERROR},
    {"thread start", "cpu", &thread_starts, 0, FERRY_RUNTIME_ERROR},
    {"allocation", "cuda", &allocations, 0, FERRY_MEMORY_ERROR},
    {"driver call", "cuda", NULL, UNKNOWN_ERROR, FERRY_OK},
    {"fatal driver call", "cuda", NULL, LAUNCH_FAILED, FERRY_OK},
};

/* What a run tells the sweep. */
typedef struct outcome {
    bool fired;
    long blocks_kept; /* by a run with no fault: tables and threads that last for the process */
    const char *step;
    char complaint[2048];
} outcome;

static const fault_kind *kind;
static const standin_control_table *standin;
static outcome *shared;
static int failed_steps;

const char *swept_backend(void)
{
    return kind->backend;
}

static bool has_fired(void)
{
    return kind->countdown ? kind->countdown->fired : standin->failed() != NULL;
}

__attribute__((format(printf, 1, 2))) static _Noreturn void complain(const char *format, ...)
{
    int length = snprintf(shared->complaint, 100, "(%s) ",
                          kind->countdown || !has_fired() ? kind->backend : standin->failed());
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(shared->complaint + length, sizeof shared->complaint - 100, format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

void expectation_failed(const char *condition, int line)
{
    complain("line %d: %s is false", line, condition);
}

void step_begin(void)
{
    fy_set_error("no message");
}

bool step_end(ferry_status status, const char *call, int line)
{
    shared->step = call;
    if (status == FERRY_OK)
        return false;
    const char *message = ferry_last_error();
    const char *problem = NULL;
    bool fatal = kind->driver_result == LAUNCH_FAILED;
    if (!has_fired())
        problem = "with no fault";
    else if (++failed_steps > 1 && !fatal)
        problem = "although the fault had been reported";
    else if (kind->status != FERRY_OK && status != kind->status)
        problem = "with the wrong status";
    else if (strncmp(message, "ferry_", strlen("ferry_")) != 0 || !strstr(message, ": "))
        problem = "with no message";
    if (problem)
        complain("line %d: %s failed %s: %s: %s", line, call, problem, ferry_status_name(status),
                 message);
    return !fatal;
}

static void arm(long nth)
{
    if (kind->countdown)
        kind->countdown->calls_left = nth;
    else
        standin->fail_call(NULL, nth, kind->driver_result);
}

static ferry_status run_and_close(const scenario *self, long nth)
{
    ferry_status status = self->cold ? FERRY_OK : ferry_select_backend(kind->backend);
    if (status == FERRY_OK && !self->cold)
        status = ferry_synchronize();
    if (status != FERRY_OK)
        complain("%s", ferry_last_error());
    arm(nth);
    FERRY_TRY(self->run());
    STEP(ferry_close());
    return FERRY_OK;
}

static void check_for_leaks(long blocks_before, long nth)
{
    /* A worker may still be letting go of its last task. */
    if (nth == 0) {
        usleep(20000);
        shared->blocks_kept = live_blocks - blocks_before;
    }
    for (int naps = 0; live_blocks - blocks_before > shared->blocks_kept; naps++) {
        if (naps == 3000)
            complain("%ld blocks have leaked", live_blocks - blocks_before - shared->blocks_kept);
        usleep(1000);
    }
    if (standin && standin->live_objects() != 0)
        complain("%ld of the driver's objects have leaked", standin->live_objects());
}

static _Noreturn void run_once(const scenario *self, long nth)
{
    long blocks_before = live_blocks;
    signal(SIGALRM, SIG_DFL);
    alarm(PATIENCE_SECONDS);
    if (run_and_close(self, nth) != FERRY_OK && ferry_close() != FERRY_OK && failed_steps == 0)
        complain("%s", ferry_last_error());
    shared->fired = has_fired();
    arm(0); /* what runs at exit, such as a coverage dump, is not under test */
    check_for_leaks(blocks_before, nth);
    exit(EXIT_SUCCESS);
}

void sweep(int which, scenario self)
{
    kind = &kinds[which];
    if (strcmp(kind->backend, "cuda") == 0)
        standin = test_use_standin();
    setenv("FERRY_CPU_DEVICES", "2", 1);
    unsetenv("FERRY_CHECK");
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(shared, MAP_FAILED);
    if (self.prepare)
        self.prepare();

    /* Run 0 has no fault, and the last run is the first whose fault never comes. */
    const char *sparse = getenv("FERRY_TEST_SWEEP_STEP");
    const long step = sparse ? FY_MAX(strtol(sparse, NULL, 10), 1) : 1;
    long runs = 0;
    for (long nth = 0; runs < 2 || shared->fired; nth = 1 + runs++ * step) {
        shared->step = "its start";
        pid_t child = fork();
        if (child == 0)
            run_once(&self, nth);
        int status = 0;
        ck_assert_int_eq(waitpid(child, &status, 0), child);
        if (WIFSIGNALED(status))
            ck_abort_msg("%s %ld on %s: %s after %.500s", kind->name, nth, kind->backend,
                         WTERMSIG(status) == SIGALRM ? "a hang" : strsignal(WTERMSIG(status)),
                         shared->step);
        ck_assert_msg(status == 0, "%s %ld: %s", kind->name, nth, shared->complaint);
    }
    printf("%s: %ld of %s on %s\n", tcase_name(), runs - 2, kind->name, kind->backend);
}
