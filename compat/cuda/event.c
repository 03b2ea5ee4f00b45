/* Events. */
#include "compat/cuda/faults.h"
#include "compat/cuda/history.h"
#include "compat/cuda/schedule.h"

struct CUevent_st {
    CUcontext context;
    bool timing;
    task *record;
};

CUresult cuEventCreate(CUevent *out, unsigned flags)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out);
    *out = handle_new(EVENT, sizeof **out);
    REQUIRE_MEMORY(*out);
    **out = (struct CUevent_st){current_context(), !(flags & CU_EVENT_DISABLE_TIMING), NULL};
    driver.live_objects++;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    ENTER(RELEASING);
    REQUIRE_HANDLE(event, EVENT);
    task_release(event->record);
    handle_free(event);
    driver.live_objects--;
    return fatal_fault(current_context());
}

CUresult cuEventRecord(CUevent event, CUstream handle)
{
    ENTER(ON_OBJECT);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    REQUIRE_HANDLE(event, EVENT);
    if (event->context != stream->context)
        return CUDA_ERROR_INVALID_HANDLE;
    TRY(task_queue(stream, (work){0}, NULL));
    task_release(event->record);
    event->record = task_retain(stream->last);
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags)
{
    ENTER(ON_OBJECT);
    REQUIRE(flags == 0);
    CUstream stream = NULL;
    TRY(stream_find_uncaptured(handle, &stream));
    REQUIRE_HANDLE(event, EVENT);
    /* An event that is over may still have a fault to pass on. */
    bool pending = event->record && (!event->record->done || faults_are_kept());
    if (event->record)
        fy_history_join(&stream->clock, event->record->moment.clock);
    return pending ? task_queue(stream, (work){0}, event->record) : CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER(ON_OBJECT);
    REQUIRE_HANDLE(event, EVENT);
    return task_wait(event->record, event->context);
}

CUresult cuEventQuery(CUevent event)
{
    ENTER(ON_OBJECT);
    REQUIRE_HANDLE(event, EVENT);
    if (event->record && event->record->done)
        history_note_seen(event->record->moment.clock);
    return !event->record || event->record->done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float *out, CUevent start, CUevent end)
{
    ENTER(ON_OBJECT);
    REQUIRE(out);
    REQUIRE_HANDLE(start, EVENT);
    REQUIRE_HANDLE(end, EVENT);
    if (!start->timing || !end->timing || !start->record || !end->record ||
        start->context != end->context)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!start->record->done || !end->record->done)
        return CUDA_ERROR_NOT_READY;
    *out = (float)((double)(end->record->done_at - start->record->done_at) / 1e6);
    return CUDA_SUCCESS;
}
