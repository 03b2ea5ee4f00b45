/*
 * The CUDA driver's interface over the PTX machine: what its parts share. Two libraries are made of
 * it, which differ in their `flavour`: the one that `ferry exec` gives to programs, and the tests'
 * stand-in. One lock covers all of it but the table of memory.
 */
#ifndef CUDA_DRIVER_H
#define CUDA_DRIVER_H

#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/history.h"
#include "base/arithmetic.h"
#include "compat/cuda/unlisted.h"
#include "ptx/ptx.h"

enum {
    MAX_DEVICES = 32 /* each has a bit in an unsigned */
};

struct CUctx_st {
    int device;
    int references;
    unsigned flags;
    CUresult fault;         /* for any wait: it is fatal, or faults.c had no memory to keep it */
    _Atomic unsigned peers; /* a bit for each device whose memory its kernels can use */
    CUstream legacy;
    size_t queued; /* tasks that are not done */
    /* Held: they know all its tasks, and those of its blocking streams. See history.h. */
    fy_ptx_clock *clock, *blocking_clock;
};

typedef struct driver_state {
    pthread_mutex_t lock;
    _Atomic long live_objects;

    /* The flavour sets these in cuInit. */
    int version, device_count;
    const char *device_name;
    size_t memory; /* of each device */
    int attributes[CU_DEVICE_ATTRIBUTE_MAX];
    bool peers;
    bool late;           /* work is held back and reordered, so that a missing wait shows */
    size_t poisoned;     /* this much of the start of new memory is not zeros... */
    uint8_t poison;      /* ...but this */
    uint8_t shared_fill; /* what shared memory starts as */
    fy_ptx_way way;
    fy_check_level checks;
} driver_state;

/* What a call needs. */
typedef enum call_kind {
    PLAIN,
    IN_CONTEXT, /* a current context, and one that is alive */
    ON_OBJECT,  /* as PLAIN, since its argument has a context, but IN_CONTEXT if strict */
    SWITCHING,  /* as PLAIN, but the tests never make it fail */
    RELEASING   /* as SWITCHING, but a strict driver wants a current context, dead or alive */
} call_kind;

typedef void entry_point(void);

typedef struct driver_flavour {
    /* Whether it does the worst that a real driver may: a fault kills the context, freeing does not
     * protect queued work, loading waits for the device, and PTX must not be too new. */
    bool strict;
    const char *name;       /* starts what it prints */
    const char *error_text; /* for cuGetErrorString */
    CUresult (*configure)(void);
    /* What cuGetProcAddress gives. `found` is NULL for a function that is not here. */
    entry_point *(*offer)(const char *name, entry_point *found);
    /* The rest may be NULL. This has the last word on whether a call may go on. */
    CUresult (*admit)(const char *name, call_kind kind);
    /* Follows the message about a call whose effect a real driver leaves undefined. */
    void (*misused)(void);
} driver_flavour;

extern const driver_flavour flavour;
extern driver_state driver;
extern _Thread_local bool in_callback;

CUresult call_enter(const char *name, call_kind kind);
void call_leave(const CUresult *entered);

/* Opens every entry point: takes the lock until it returns, or returns why it may not go on. */
#define ENTER(kind)                                                                             \
    const CUresult entered __attribute__((cleanup(call_leave))) = call_enter(__func__, (kind)); \
    if (entered != CUDA_SUCCESS)                                                                \
    return entered

#define TRY(call)                  \
    do {                           \
        CUresult tried = (call);   \
        if (tried != CUDA_SUCCESS) \
            return tried;          \
    } while (0)

#define REQUIRE(condition)                   \
    do {                                     \
        if (!(condition))                    \
            return CUDA_ERROR_INVALID_VALUE; \
    } while (0)

#define REQUIRE_MEMORY(pointer)              \
    do {                                     \
        if (!(pointer))                      \
            return CUDA_ERROR_OUT_OF_MEMORY; \
    } while (0)

/* A CUresult has no room for a cause, so that goes to standard error, as one line. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says what is wrong with the call under way. A strict driver does not return. */
void complain(const char *what);

static inline CUresult misuse(CUresult result, const char *what)
{
    complain(what);
    return result;
}

/* `return unsupported("a cluster of blocks");` */
CUresult unsupported(const char *what);

/* Gives the driver the CPU back end's attributes. */
void adopt_cpu_attributes(void);

static inline int attribute(CUdevice_attribute which)
{
    return driver.attributes[which];
}

CUresult check_device(CUdevice device);

/* Handles are entered in a table, so that one that is wrong or stale gives an error. */
typedef enum handle_kind {
    CONTEXT = 1,
    STREAM,
    EVENT,
    POOL,
    MODULE,
    FUNCTION,
    LIBRARY,
    KERNEL,
    LINK,
    GRAPH
} handle_kind;

/* Zeroed, or NULL. */
void *handle_new(handle_kind kind, size_t size);
void handle_forget(const void *handle);
void handle_free(void *handle);
bool handle_is(const void *handle, handle_kind kind);

#define REQUIRE_HANDLE(handle, kind)                                     \
    do {                                                                 \
        if (!handle_is((handle), (kind)))                                \
            return misuse(CUDA_ERROR_INVALID_HANDLE,                     \
                          #handle " does not exist, or no longer does"); \
    } while (0)

/* The top of this thread's stack, or NULL. */
CUcontext current_context(void);

/* Takes no reference. */
CUresult primary_context(CUdevice device, CUcontext *out);

/* The fault that has killed a context, if any. */
static inline CUresult fatal_fault(CUcontext context)
{
    return flavour.strict && context ? context->fault : CUDA_SUCCESS;
}

#endif
