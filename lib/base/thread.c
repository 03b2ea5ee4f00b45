#include "base/thread.h"

#include <signal.h>
#include <string.h>
#include <time.h>

#include "base/error.h"

ferry_status fy_thread_start(void *(*run)(void *argument), void *argument)
{
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV); /* a fault in the caller's memory is still theirs to handle */
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error != 0)
        return FY_FAIL(FERRY_RUNTIME_ERROR, "cannot start a thread: %s", strerror(error));
    pthread_detach(thread);
    return FERRY_OK;
}

int64_t fy_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * FY_SECOND + now.tv_nsec;
}

void fy_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void fy_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline)
{
    FY_UNCANCELLABLE();
    if (deadline == FY_NEVER)
        pthread_cond_wait(condition, lock);
    else
        pthread_cond_timedwait(condition, lock,
                               &(struct timespec){deadline / FY_SECOND, deadline % FY_SECOND});
}

static pthread_key_t exit_key;
static int exit_key_error;

static void run_exit_hooks(void *first)
{
    for (fy_exit_hook *hook = first, *next; hook; hook = next) {
        next = hook->next;
        hook->armed = false;
        hook->run();
    }
}

static void create_exit_key(void)
{
    exit_key_error = pthread_key_create(&exit_key, run_exit_hooks);
}

ferry_status fy_at_thread_exit(fy_exit_hook *hook)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (hook->armed)
        return FERRY_OK;
    pthread_once(&once, create_exit_key);
    if (exit_key_error == 0) {
        hook->next = pthread_getspecific(exit_key);
        hook->armed = pthread_setspecific(exit_key, hook) == 0;
    }
    return hook->armed ? FERRY_OK : FY_FAIL(FERRY_MEMORY_ERROR, "out of thread-specific storage");
}
