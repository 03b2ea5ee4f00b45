#include "backend/cuda/operations.h"
#include "base/alloc.h"

typedef struct host_call {
    void (*function)(void *argument, ferry_status status);
    void *argument;
} host_call;

static ferry_status borrow_stream(fy_cuda_queue *self, CUstream stream)
{
    CUcontext context = NULL;
    FERRY_TRY(FY_CUDA_CALL(self->engine, StreamGetCtx, stream, &context));
    if (context != self->engine->context)
        return FY_FAIL(FERRY_VALUE_ERROR, "stream %p is not of the primary context of device %d",
                       (void *)stream, self->engine->id);
    self->stream = stream;
    return FERRY_OK;
}

static ferry_status find_stream(fy_cuda_queue *self, fy_queue_kind kind, void *handle)
{
    if (kind == FY_QUEUE_EXTERNAL)
        return borrow_stream(self, handle);
    if (kind == FY_QUEUE_LEGACY || kind == FY_QUEUE_PER_THREAD) {
        self->stream = kind == FY_QUEUE_LEGACY ? CU_STREAM_LEGACY : CU_STREAM_PER_THREAD;
        return FERRY_OK;
    }
    unsigned flags = kind == FY_QUEUE_ORDINARY ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
    self->owned = true;
    return FY_CUDA_CALL(self->engine, StreamCreate, &self->stream, flags);
}

ferry_status fy_cuda_queue_open(fy_engine *engine, fy_queue_kind kind, void *handle, fy_queue **out)
{
    fy_cuda_queue *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->engine = fy_cuda_engine_of(engine);
    ferry_status status = find_stream(self, kind, handle);
    if (status == FERRY_OK)
        *out = (fy_queue *)self;
    else
        free(self);
    return status;
}

void fy_cuda_queue_close(fy_queue *queue)
{
    const fy_cuda_queue *self = fy_cuda_queue_of(queue);
    if (self->owned)
        FY_CUDA_UNDO(self->engine, StreamDestroy, self->stream);
    free(queue);
}

void *fy_cuda_queue_handle(const fy_queue *queue)
{
    return fy_cuda_queue_of(queue)->stream;
}

ferry_status fy_cuda_queue_synchronize(fy_queue *queue)
{
    const fy_cuda_queue *self = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(self->engine, StreamSynchronize, self->stream);
}

ferry_status fy_cuda_queue_query(fy_queue *queue, bool *done)
{
    const fy_cuda_queue *self = fy_cuda_queue_of(queue);
    return FY_CUDA_IN(self->engine, StreamQuery,
                      fy_cuda_answer(fy_cuda.StreamQuery(self->stream), done));
}

ferry_status fy_cuda_queue_wait(fy_queue *queue, fy_marker *marker)
{
    const fy_cuda_queue *self = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(self->engine, StreamWaitEvent, self->stream, fy_cuda_marker_handle(marker),
                        CU_EVENT_WAIT_DEFAULT);
}

/* The driver must not be called here, not even for the name of an error. */
static void run_host_call(CUstream stream, CUresult result, void *data)
{
    (void)stream;
    host_call call = *(host_call *)data;
    free(data);
    call.function(
        call.argument,
        result == CUDA_SUCCESS
            ? FERRY_OK
            : FY_FAIL(FERRY_CUDA_API_ERROR, "earlier work failed with CUDA error %d", (int)result));
}

/* cuLaunchHostFunc would skip the call after a fault, and whoever waits for it would hang. */
ferry_status fy_cuda_queue_call(fy_queue *queue, void (*function)(void *, ferry_status),
                                void *argument)
{
    const fy_cuda_queue *self = fy_cuda_queue_of(queue);
    host_call *call = fy_malloc(sizeof *call);
    if (!call)
        return FERRY_MEMORY_ERROR;
    *call = (host_call){function, argument};
    ferry_status status =
        FY_CUDA_CALL(self->engine, StreamAddCallback, self->stream, run_host_call, call, 0);
    if (status != FERRY_OK)
        free(call);
    return status;
}
