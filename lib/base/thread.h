/* Threads: starting the library's own, waiting, and sharing the program's. */
#ifndef FY_THREAD_H
#define FY_THREAD_H

#include <pthread.h>

#include <ferry/core.h>

#define FY_SECOND INT64_C(1000000000)
#define FY_NEVER INT64_MAX

/* Starts a detached thread that leaves signals to the program's own. RuntimeError if it cannot. */
FERRY_CHECKED ferry_status fy_thread_start(void *(*run)(void *argument), void *argument);

/* The monotonic clock, in nanoseconds. */
int64_t fy_now(void);

/* pthread_cond_wait() until a time of fy_now(). The condition comes from fy_condition_init(). */
void fy_condition_init(pthread_cond_t *condition);
void fy_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);

/* Clean-up for a thread's own state. It is a _Thread_local variable with only `run` set. */
typedef struct fy_exit_hook {
    void (*run)(void);
    bool armed;
    struct fy_exit_hook *next;
} fy_exit_hook;

/* Has the hook run once when this thread ends, however often it is given. */
FERRY_CHECKED ferry_status fy_at_thread_exit(fy_exit_hook *hook);

static inline int fy_cancellation_off(void)
{
    int state = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void fy_cancellation_restore(const int *state)
{
    pthread_setcancelstate(*state, &(int){0});
}

/* Until the scope ends, pthread_cancel() waits. A thread that ended inside one of ferry's waits
 * would leave a lock held, or other threads at work on its stack. */
#define FY_UNCANCELLABLE()                                                                 \
    const int fy_cancel_state_ __attribute__((cleanup(fy_cancellation_restore), unused)) = \
        fy_cancellation_off()

#endif
