#include "backend/cuda/operations.h"
#include "base/alloc.h"

static ferry_status borrow_stream(fy_cuda_queue *self, CUstream stream)
{
    CUcontext context = NULL;
    FERRY_TRY(FY_CUDA_CALL(self->native, StreamGetCtx, stream, &context));
    if (context != self->native->context)
        return FY_FAIL(FERRY_VALUE_ERROR, "stream %p is not of the primary context of device %d",
                       (void *)stream, self->native->id);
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
    return FY_CUDA_CALL(self->native, StreamCreate, &self->stream, flags);
}

ferry_status fy_cuda_queue_open(fy_native_context *native, fy_queue_kind kind, void *handle,
                                fy_queue **out)
{
    fy_cuda_queue *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->native = fy_cuda_context_of(native);
    self->kind = kind;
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
    if (self->kind == FY_QUEUE_ORDINARY || self->kind == FY_QUEUE_NON_BLOCKING)
        FY_CUDA_UNDO(self->native, StreamDestroy, self->stream);
    free(queue);
}

void *fy_cuda_queue_handle(const fy_queue *queue)
{
    return fy_cuda_queue_of(queue)->stream;
}

ferry_status fy_cuda_queue_synchronize(fy_queue *queue, fy_asker asker)
{
    (void)asker;
    const fy_cuda_queue *self = fy_cuda_queue_of(queue);
    ferry_status status = FY_CUDA_CALL(self->native, StreamSynchronize, self->stream);
    if (status != FERRY_OK)
        fy_cuda_outwait_host_calls(self->native, self);
    return status;
}

ferry_status fy_cuda_queue_query(fy_queue *queue, fy_asker asker, bool *done)
{
    (void)asker;
    const fy_cuda_queue *self = fy_cuda_queue_of(queue);
    return FY_CUDA_IN(self->native, StreamQuery,
                      fy_cuda_answer(fy_cuda.StreamQuery(self->stream), done));
}

static CUresult ask_whether_captured(CUstream stream, bool *captured)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = fy_cuda.StreamIsCapturing(stream, &status);
    /* The legacy stream is implicitly part of the capture of any blocking stream. */
    *captured =
        status != CU_STREAM_CAPTURE_STATUS_NONE || result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    return *captured ? CUDA_SUCCESS : result;
}

/* A stream that is not a default one knows its context, which saves a launch the push. A failure
 * here is met again by the call that follows. */
bool fy_cuda_queue_is_captured(fy_queue *queue)
{
    const fy_cuda_queue *self = fy_cuda_queue_of(queue);
    bool captured = false;
    bool is_default = self->kind == FY_QUEUE_LEGACY || self->kind == FY_QUEUE_PER_THREAD;
    if (is_default || ask_whether_captured(self->stream, &captured) != CUDA_SUCCESS) {
        FY_QUIETLY();
        (void)FY_CUDA_IN(self->native, StreamIsCapturing,
                         ask_whether_captured(self->stream, &captured));
    }
    return captured;
}

ferry_status fy_cuda_queue_wait(fy_queue *queue, fy_marker *marker)
{
    const fy_cuda_queue *self = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(self->native, StreamWaitEvent, self->stream, fy_cuda_marker_handle(marker),
                        CU_EVENT_WAIT_DEFAULT);
}
