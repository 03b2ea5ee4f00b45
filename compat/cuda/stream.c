/* Streams and their callbacks. */
#include "compat/cuda/graph.h"
#include "compat/cuda/history.h"

typedef struct host_call {
    CUstreamCallback function;
    CUstream handle;
    void *argument;
} host_call;

static CUresult this_threads_stream(CUcontext context, CUstream *out)
{
    static uint64_t threads;
    static _Thread_local uint64_t thread;
    if (thread == 0)
        thread = ++threads;
    CUstream each = streams;
    while (each && (each->context != context || each->thread != thread))
        each = each->next;
    *out = each ? each : stream_new(context, true);
    REQUIRE_MEMORY(*out);
    (*out)->thread = thread;
    return CUDA_SUCCESS;
}

CUresult stream_look_up(CUstream handle, CUstream *out)
{
    CUstream stream = handle;
    if ((uintptr_t)handle > (uintptr_t)CU_STREAM_PER_THREAD)
        REQUIRE_HANDLE(stream, STREAM);
    else if (!current_context())
        return CUDA_ERROR_INVALID_CONTEXT;
    else if (handle == CU_STREAM_PER_THREAD)
        return this_threads_stream(current_context(), out);
    else
        stream = current_context()->legacy;
    *out = stream;
    return CUDA_SUCCESS;
}

CUresult stream_find(CUstream handle, CUstream *out)
{
    TRY(stream_look_up(handle, out));
    if (*out == (*out)->context->legacy && capture_ruin((*out)->context, true))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    bool usable = !flavour.strict || (*out)->context == current_context();
    return usable ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuStreamCreate(CUstream *out, unsigned flags)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out && !(flags & ~(unsigned)CU_STREAM_NON_BLOCKING));
    *out = stream_new(current_context(), flags == CU_STREAM_DEFAULT);
    REQUIRE_MEMORY(*out);
    (*out)->created = true;
    driver.live_objects++;
    return CUDA_SUCCESS;
}

/* A priority is brought into the device's range, which holds only 0. */
CUresult cuStreamCreateWithPriority(CUstream *out, unsigned flags, int priority)
{
    (void)priority;
    return cuStreamCreate(out, flags);
}

CUresult cuStreamDestroy(CUstream handle)
{
    ENTER(RELEASING);
    CUstream stream = NULL;
    TRY(stream_look_up(handle, &stream));
    if (!stream->created)
        return misuse(CUDA_ERROR_INVALID_HANDLE, "a default stream was destroyed");
    stream_destroy(stream);
    driver.live_objects--;
    return fatal_fault(current_context());
}

/* Defines a call that tells one thing about `stream`. */
#define GETTER(name, type, value)              \
    CUresult name(CUstream handle, type out[]) \
    {                                          \
        ENTER(ON_OBJECT);                      \
        REQUIRE(out);                          \
        CUstream stream = NULL;                \
        TRY(stream_look_up(handle, &stream));  \
        *out = (value);                        \
        return CUDA_SUCCESS;                   \
    }

GETTER(cuStreamGetCtx, CUcontext, stream->context)
GETTER(cuStreamGetDevice, CUdevice, stream->context->device)
GETTER(cuStreamGetFlags, unsigned, stream->blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING)
GETTER(cuStreamGetId, unsigned long long, stream->id)
GETTER(cuStreamGetPriority, int, 0)

CUresult cuStreamGetCtx_v2(CUstream handle, CUcontext *out, CUgreenCtx *green)
{
    if (green)
        *green = NULL;
    return cuStreamGetCtx(handle, out ? out : &(CUcontext){NULL});
}

static bool is_busy(CUstream stream)
{
    if (stream != stream->context->legacy)
        return stream->last;
    for (CUstream each = streams; each; each = each->next)
        if (each->context == stream->context && each->blocking && each->last)
            return true;
    return false;
}

CUresult cuStreamSynchronize(CUstream handle)
{
    ENTER(ON_OBJECT);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    return stream_wait(stream);
}

CUresult cuStreamQuery(CUstream handle)
{
    ENTER(ON_OBJECT);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    return is_busy(stream) ? CUDA_ERROR_NOT_READY : stream_wait(stream);
}

static CUresult run_host_call(void *payload, CUresult fault)
{
    const host_call *call = payload;
    call->function(call->handle, fault, call->argument);
    return fault;
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback function, void *argument,
                             unsigned flags)
{
    ENTER(ON_OBJECT);
    REQUIRE(function && flags == 0);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    host_call *call = malloc(sizeof *call);
    REQUIRE_MEMORY(call);
    *call = (host_call){function, handle, argument};
    return task_queue(stream, (work){.body = run_host_call, .payload = call, .on_host = true},
                      NULL);
}
