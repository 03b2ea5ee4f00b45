/* The library's own threads. */
#ifndef FY_THREAD_H
#define FY_THREAD_H

#include <ferry/core.h>

/* Starts a detached thread that leaves signals to the program's own. RuntimeError if it cannot. */
FERRY_CHECKED ferry_status fy_thread_start(void *(*run)(void *argument), void *argument);

#endif
