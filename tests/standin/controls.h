/*
 * A stand-in for libcuda.so.1, which runs the CUDA back end where there is no GPU. It is as strict
 * as the real driver is allowed to be, and aborts where that one's behaviour is undefined.
 *
 * cuInit reads these from the environment:
 *
 *     STANDIN_DEVICES   how many, by default 2
 *     STANDIN_PEERS     0: the devices cannot reach each other's memory
 *     STANDIN_POOLS     0: they have no stream-ordered pools
 *     STANDIN_MANAGED   0: they lack concurrent managed access
 *     STANDIN_VERSION   such as 12000; by default the toolkit's
 *     STANDIN_INIT      the CUresult of cuInit
 *     STANDIN_MISSING   names that cuGetProcAddress does not find, each with a comma after it
 *
 * A test finds the rest with dlsym(), under the name "standin_controls".
 */
#ifndef STANDIN_CONTROLS_H
#define STANDIN_CONTROLS_H

#include <stdbool.h>

#define STANDIN_DEVICE_NAME "ferry stand-in GPU"

typedef struct standin_control_table {
    /* Makes the `nth` call from now fail with `result`, and do nothing; 0 cancels. With a `name`,
     * only calls whose names start with it count. Without, all do but those that give something
     * back or switch contexts. CUDA_ERROR_LAUNCH_FAILED also kills the context. */
    void (*fail_call)(const char *name, long nth, int result);
    /* Until it is turned off, every wait for a stream or a context fails at once, and harms
     * nothing. */
    void (*fail_waits)(bool on);
    /* The name of the call that has been failed since, or NULL. */
    const char *(*failed)(void);
    /* The allocations, registrations, streams, events, modules, links and context references. */
    long (*live_objects)(void);
} standin_control_table;

#endif
