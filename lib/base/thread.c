#include "base/thread.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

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
