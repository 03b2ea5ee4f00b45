/* What the parts of the stand-in share. One lock covers all of it but the table of memory. */
#ifndef STANDIN_H
#define STANDIN_H

#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "ptx/ptx.h"

enum {
    MAX_DEVICES = 8,
    MULTIPROCESSORS = 16,
    THREADS_PER_MULTIPROCESSOR = 2048,
    BLOCKS_PER_MULTIPROCESSOR = 32,
    RESERVED_SHARED = 1024,
    SHARED_PER_MULTIPROCESSOR = FY_PTX_MAX_SHARED + RESERVED_SHARED
};

#define DEVICE_MEMORY (8 * FY_GIB)

struct CUctx_st {
    int device;
    int references;
    CUresult fault;
    _Atomic unsigned peers; /* a bit for each device whose memory its kernels can use */
    CUstream legacy;
};

typedef struct driver_state {
    pthread_mutex_t lock;
    int version, device_count;
    bool peers, pools, concurrent_managed;
    _Atomic long live_objects;
} driver_state;

extern driver_state driver;
extern _Thread_local bool in_callback;

/* What a call needs. */
typedef enum call_kind {
    PLAIN,
    IN_CONTEXT, /* a current context, and one that is alive */
    SWITCHING,  /* as PLAIN, but not failed in turn */
    RELEASING   /* a current context, dead or alive; not failed in turn */
} call_kind;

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

_Noreturn void misuse(const char *what);

/* Zeroed. The stand-in gives up if the host has no memory. */
void *allocate(size_t size);

/* The top of this thread's stack, or NULL. */
CUcontext current_context(void);

#endif
