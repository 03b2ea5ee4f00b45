/* The worker threads. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/workers.h"
#include "tests/support/harness.h"

static atomic_bool threads_fail;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument)
{
    return threads_fail ? EAGAIN : __real_pthread_create(thread, attributes, start, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

typedef struct tally {
    atomic_int next;
    int visits[1000];
} tally;

static void visit_pieces(void *job, int lane)
{
    (void)lane;
    tally *self = job;
    for (int piece; (piece = atomic_fetch_add(&self->next, 1)) < 1000;)
        self->visits[piece]++;
}

static bool visits_each_piece_once(void)
{
    tally job = {0};
    fy_workers_run(FY_TRANSFER_CREW, 8, visit_pieces, &job);
    for (int i = 0; i < 1000; i++)
        if (job.visits[i] != 1)
            return false;
    return true;
}

static void *visit_repeatedly(void *right)
{
    for (int i = 0; i < 300; i++)
        *(bool *)right &= visits_each_piece_once();
    return NULL;
}

TEST(callers_at_once_each_get_their_work_done)
{
    pthread_t threads[4];
    bool right[4] = {true, true, true, true};
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, visit_repeatedly, &right[i]), 0);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        ck_assert(right[i]);
    }
}

typedef struct meeting {
    atomic_bool helped;
    sigset_t blocked;
    cpu_set_t cpus;
} meeting;

/* The caller's lane stays until a worker has come. */
static void meet(void *job, int lane)
{
    meeting *self = job;
    if (lane == 1) {
        pthread_sigmask(SIG_BLOCK, NULL, &self->blocked);
        sched_getaffinity(0, sizeof self->cpus, &self->cpus);
        self->helped = true;
    }
    for (unsigned turns = 0; !self->helped;)
        fy_relax(&turns);
}

static void require_two_threads(void)
{
    if (fy_workers_available() < 2)
        test_skip("needs two CPUs");
}

TEST_ALONE(a_worker_comes_with_signals_blocked_and_is_woken_from_sleep)
{
    require_two_threads();
    for (int round = 0; round < 3; round++) {
        meeting job = {0};
        fy_workers_run(FY_KERNEL_CREW, 2, meet, &job);
        ck_assert(sigismember(&job.blocked, SIGINT) && sigismember(&job.blocked, SIGALRM));
        usleep(20000);
    }
    sigset_t own;
    pthread_sigmask(SIG_BLOCK, NULL, &own);
    ck_assert(!sigismember(&own, SIGINT));
}

static void *meet_from_one_cpu(void *job)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    fy_workers_run(FY_TRANSFER_CREW, 2, meet, job);
    return NULL;
}

TEST_ALONE(workers_take_the_affinity_of_the_process_and_not_of_the_caller)
{
    require_two_threads();
    meeting job = {0};
    pthread_t caller;
    ck_assert_int_eq(pthread_create(&caller, NULL, meet_from_one_cpu, &job), 0);
    pthread_join(caller, NULL);
    cpu_set_t own;
    sched_getaffinity(0, sizeof own, &own);
    ck_assert(CPU_EQUAL(&job.cpus, &own));
}

TEST_ALONE(the_caller_finishes_alone_while_threads_cannot_start)
{
    require_two_threads();
    threads_fail = true;
    ck_assert(visits_each_piece_once());
    threads_fail = false;
    meeting job = {0};
    fy_workers_run(FY_TRANSFER_CREW, 2, meet, &job);
}

TEST_ALONE(a_forked_child_does_not_wait_for_its_parents_workers)
{
    ck_assert(visits_each_piece_once());
    pid_t child = fork();
    if (child == 0) {
        threads_fail = true; /* ThreadSanitizer allows a child no threads */
        _exit(!visits_each_piece_once());
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

TEST_ALONE(the_call_caps_the_threads_ahead_of_the_environment)
{
    setenv("FERRY_THREADS", "1", 1);
    ck_assert_int_eq(ferry_get_num_threads(), 1);
    CK_OK(ferry_set_num_threads(2));
    require_two_threads();
    ck_assert_int_eq(ferry_get_num_threads(), 2);
    CK_FAILS(ferry_set_num_threads(-3), FERRY_VALUE_ERROR, "-3");
    CK_OK(ferry_set_num_threads(0));
    ck_assert_int_eq(ferry_get_num_threads(), 1);
}

TEST_ALONE(the_affinity_always_applies)
{
    CK_OK(ferry_set_num_threads(64));
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    ck_assert_int_eq(sched_setaffinity(0, sizeof cpus, &cpus), 0);
    ck_assert_int_eq(ferry_get_num_threads(), 1);
}

static void write_file(const char *name, const char *text)
{
    FILE *file = fopen(test_temp_path(name), "w");
    ck_assert_ptr_nonnull(file);
    ck_assert_int_ge(fputs(text, file), 0);
    ck_assert_int_eq(fclose(file), 0);
}

static int quota(void)
{
    return fy_cpu_quota(test_temp_path("membership"), test_temp_path("."));
}

TEST(the_quota_is_the_tightest_of_a_group_and_its_ancestors)
{
    ck_assert_int_eq(quota(), INT_MAX);
    mkdir(test_temp_path("a"), 0700);
    mkdir(test_temp_path("a/b"), 0700);
    write_file("membership", "0::/a/b\n");
    write_file("a/b/cpu.max", "max 100000\n");
    ck_assert_int_eq(quota(), INT_MAX);
    write_file("cpu.max", "800000 100000\n");
    write_file("a/cpu.max", "250000 100000\n");
    ck_assert_int_eq(quota(), 3);
}

TEST(a_version_1_quota_is_found_inside_a_container)
{
    mkdir(test_temp_path("cpu"), 0700);
    write_file("cpu/cpu.cfs_quota_us", "200000\n");
    write_file("cpu/cpu.cfs_period_us", "50000\n");
    write_file("membership", "5:cpuset:/outside\n");
    ck_assert_int_eq(quota(), INT_MAX);
    write_file("membership", "5:cpuset:/outside\n4:cpu,cpuacct:/outside/unseen\n");
    ck_assert_int_eq(quota(), 4);
    write_file("cpu/cpu.cfs_quota_us", "-1\n");
    ck_assert_int_eq(quota(), INT_MAX);
}
