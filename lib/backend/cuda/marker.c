#include "backend/cuda/operations.h"
#include "base/alloc.h"

static const fy_cuda_marker *marker_of(const fy_marker *marker)
{
    return (const fy_cuda_marker *)marker;
}

ferry_status fy_cuda_marker_open(fy_native_context *native, bool timing, fy_marker **out)
{
    fy_cuda_marker *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->native = fy_cuda_context_of(native);
    ferry_status status = FY_CUDA_CALL(self->native, EventCreate, &self->event,
                                       timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    if (status == FERRY_OK)
        *out = (fy_marker *)self;
    else
        free(self);
    return status;
}

void fy_cuda_marker_close(fy_marker *marker)
{
    const fy_cuda_marker *self = marker_of(marker);
    FY_CUDA_UNDO(self->native, EventDestroy, self->event);
    free(marker);
}

void *fy_cuda_marker_handle(const fy_marker *marker)
{
    return marker_of(marker)->event;
}

ferry_status fy_cuda_marker_record(fy_marker *marker, fy_queue *queue)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    return FY_CUDA_CALL(on->native, EventRecord, marker_of(marker)->event, on->stream);
}

ferry_status fy_cuda_marker_synchronize(fy_marker *marker)
{
    const fy_cuda_marker *self = marker_of(marker);
    return FY_CUDA_CALL(self->native, EventSynchronize, self->event);
}

ferry_status fy_cuda_marker_query(fy_marker *marker, fy_asker asker, bool *done)
{
    (void)asker;
    const fy_cuda_marker *self = marker_of(marker);
    return FY_CUDA_IN(self->native, EventQuery,
                      fy_cuda_answer(fy_cuda.EventQuery(self->event), done));
}

ferry_status fy_cuda_marker_elapsed(fy_marker *start, fy_marker *end, float *milliseconds)
{
    const fy_cuda_marker *self = marker_of(start);
    return FY_CUDA_CALL(self->native, EventElapsedTime, milliseconds, self->event,
                        marker_of(end)->event);
}
