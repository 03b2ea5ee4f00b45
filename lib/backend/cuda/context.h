/* A native context is a device's primary context. It is pushed for each call, or for a burst of
 * them, and then popped. */
#ifndef FY_CUDA_CONTEXT_H
#define FY_CUDA_CONTEXT_H

#include <stdatomic.h>

#include "backend/backend.h"
#include "backend/cuda/driver.h"

enum {
    FY_CUDA_POOLS = 2 /* of small blocks and of large ones */
};

typedef struct fy_cuda_context {
    CUcontext context;
    CUdevice device;
    int id;
    _Atomic CUresult fault; /* the first that killed the context */
    struct fy_cuda_kernels *kernels;
    struct fy_cuda_image *reductions;
    CUmemoryPool pools[FY_CUDA_POOLS];
    CUstream pool_stream;  /* NULL if the device has no pools */
    _Atomic(void *) token; /* pinned memory, for wait.c */
} fy_cuda_context;

typedef struct fy_cuda_queue {
    fy_cuda_context *native;
    CUstream stream;
    fy_queue_kind kind;
    struct fy_cuda_graph *graph; /* takes its work in place of a stream, or NULL */
} fy_cuda_queue;

typedef struct fy_cuda_marker {
    fy_cuda_context *native;
    CUevent event;
} fy_cuda_marker;

static inline fy_cuda_context *fy_cuda_context_of(fy_native_context *native)
{
    return (fy_cuda_context *)native;
}

static inline const fy_cuda_queue *fy_cuda_queue_of(const fy_queue *queue)
{
    return (const fy_cuda_queue *)queue;
}

/*
 * Brackets the driver's calls. While any thread captures a graph in global mode, as PyTorch does,
 * most calls of other threads fail and ruin the capture, unless those threads are in relaxed mode.
 * The bracket also puts off pthread_cancel(), which the driver does not expect. Brackets may nest.
 */
void fy_cuda_guard(void);
void fy_cuda_unguard(void);

/* Guards, and pushes the context, unless it is dead.
 * False has set the message of a CudaAPIError. */
bool fy_cuda_enter(fy_cuda_context *self);

/* Undoes that, and passes `result` on to fy_cuda_report(). */
ferry_status fy_cuda_leave(fy_cuda_context *self, const char *call, CUresult result);

/* fy_cuda_check(), which also remembers a fault that kills the context. */
ferry_status fy_cuda_report(fy_cuda_context *self, const char *call, CUresult result);

/* Makes `expression`, a call of the driver's function `name`, in the context. */
#define FY_CUDA_IN(native, name, expression)                                   \
    (fy_cuda_enter(native) ? fy_cuda_leave((native), "cu" #name, (expression)) \
                           : FERRY_CUDA_API_ERROR)

/* A call in the context, as a ferry_status: FY_CUDA_CALL(context, MemAlloc, &address, size). */
#define FY_CUDA_CALL(native, name, ...) FY_CUDA_IN(native, name, fy_cuda.name(__VA_ARGS__))

/* The same for a caller that tells results apart: `*result` is the driver's, if it was called. */
#define FY_CUDA_ASK(native, result, name, ...) \
    FY_CUDA_IN(native, name, *(result) = fy_cuda.name(__VA_ARGS__))

/* A call that gives something back. It is tried in a dead context too,
 * and nobody hears of failure. */
#define FY_CUDA_UNDO(native, name, ...)                                  \
    do {                                                                 \
        fy_cuda_guard();                                                 \
        if (fy_cuda.CtxPushCurrent((native)->context) == CUDA_SUCCESS) { \
            fy_cuda.name(__VA_ARGS__);                                   \
            fy_cuda.CtxPopCurrent(&(CUcontext){NULL});                   \
        }                                                                \
        fy_cuda_unguard();                                               \
    } while (0)

#endif
