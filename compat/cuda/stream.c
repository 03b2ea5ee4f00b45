/* Streams, host functions and events. */
#include "compat/cuda/graph.h"

enum {
    EVENT_MAGIC = 0x45564e54
};

struct CUevent_st {
    int magic;
    CUcontext context;
    bool timing;
    task *record;
};

typedef struct host_call {
    CUstreamCallback function;
    CUstream handle;
    void *argument;
} host_call;

static CUstream this_threads_stream(CUcontext context)
{
    static uint64_t threads;
    static _Thread_local uint64_t thread;
    if (thread == 0)
        thread = ++threads;
    for (CUstream each = streams; each; each = each->next)
        if (each->context == context && each->thread == thread)
            return each;
    CUstream stream = stream_new(context, true);
    stream->thread = thread;
    return stream;
}

CUstream stream_look_up(CUstream handle)
{
    if (!handle || handle == CU_STREAM_LEGACY)
        return current_context()->legacy;
    if (handle == CU_STREAM_PER_THREAD)
        return this_threads_stream(current_context());
    CUstream each = streams;
    while (each && each != handle)
        each = each->next;
    if (!each || !each->created || each->destroyed)
        misuse("a stream was used that does not exist, or no longer does");
    return each;
}

CUresult stream_find(CUstream handle, CUstream *out)
{
    *out = stream_look_up(handle);
    if (*out == (*out)->context->legacy && capture_ruin((*out)->context, true))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    return (*out)->context == current_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuStreamCreate(CUstream *out, unsigned flags)
{
    ENTER(IN_CONTEXT);
    if (flags & ~(unsigned)CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    *out = stream_new(current_context(), flags == CU_STREAM_DEFAULT);
    (*out)->created = true;
    driver.live_objects++;
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream handle)
{
    ENTER(RELEASING);
    CUstream stream = stream_look_up(handle);
    if (!stream->created)
        misuse("a default stream was destroyed");
    stream_destroy(stream);
    driver.live_objects--;
    return current_context()->fault;
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *out)
{
    ENTER(IN_CONTEXT);
    *out = stream_look_up(handle)->context;
    return CUDA_SUCCESS;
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
    ENTER(IN_CONTEXT);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    if (stream == stream->context->legacy && is_busy(stream))
        task_queue(stream, NULL, NULL, NULL);
    return task_wait(stream->last, stream->context);
}

CUresult cuStreamQuery(CUstream handle)
{
    ENTER(IN_CONTEXT);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    return is_busy(stream) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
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
    ENTER(IN_CONTEXT);
    CUstream stream = NULL;
    TRY(flags == 0 ? stream_find_uncaptured(handle, &stream) : CUDA_ERROR_INVALID_VALUE);
    host_call *call = allocate(sizeof *call);
    *call = (host_call){function, handle, argument};
    task_queue(stream, run_host_call, call, NULL)->on_host = true;
    return CUDA_SUCCESS;
}

static CUevent checked(CUevent event)
{
    if (!event || event->magic != EVENT_MAGIC)
        misuse("an event was used that does not exist, or no longer does");
    return event;
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags)
{
    ENTER(IN_CONTEXT);
    CUstream stream = NULL;
    TRY(flags == 0 ? stream_find_uncaptured(handle, &stream) : CUDA_ERROR_INVALID_VALUE);
    task *record = checked(event)->record;
    if (record && !record->done)
        task_queue(stream, NULL, NULL, record);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *out, unsigned flags)
{
    ENTER(IN_CONTEXT);
    *out = allocate(sizeof **out);
    **out = (struct CUevent_st){EVENT_MAGIC, current_context(), !(flags & CU_EVENT_DISABLE_TIMING),
                                NULL};
    driver.live_objects++;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    ENTER(RELEASING);
    task_release(checked(event)->record);
    explicit_bzero(event, sizeof *event);
    free(event);
    driver.live_objects--;
    return current_context()->fault;
}

CUresult cuEventRecord(CUevent event, CUstream handle)
{
    ENTER(IN_CONTEXT);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    if (checked(event)->context != stream->context)
        return CUDA_ERROR_INVALID_HANDLE;
    task_release(event->record);
    event->record = task_retain(task_queue(stream, NULL, NULL, NULL));
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER(IN_CONTEXT);
    return task_wait(checked(event)->record, event->context);
}

CUresult cuEventQuery(CUevent event)
{
    ENTER(IN_CONTEXT);
    return !checked(event)->record || event->record->done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float *out, CUevent start, CUevent end)
{
    ENTER(IN_CONTEXT);
    if (!checked(start)->timing || !checked(end)->timing || !start->record || !end->record ||
        start->context != end->context)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!start->record->done || !end->record->done)
        return CUDA_ERROR_NOT_READY;
    *out = (float)(end->record->done_at - start->record->done_at);
    return CUDA_SUCCESS;
}
