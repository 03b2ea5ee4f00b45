/* Failures of the C library, through the linker's --wrap. They do not reach the stand-in driver. */
#ifndef TESTS_INJECT_H
#define TESTS_INJECT_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct countdown {
    atomic_long calls_left; /* the call that brings it to 0 fails */
    atomic_bool fired;
} countdown;

extern countdown allocations, thread_starts;
extern atomic_long live_blocks;

#endif
