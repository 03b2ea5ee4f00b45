/* The public calls that begin and end a recording. */
#include "base/lock.h"
#include "base/thread.h"
#include "driver/context/resolve.h"
#include "driver/graph/launches.h"
#include "driver/graph/operands.h"
#include "driver/graph/recording.h"
#include "driver/graph/replay.h"
#include "driver/graph/steps.h"

static const fy_recorder recorder = {
    .backend = &fy_recording_backend,
    .keep = fy_recording_keep,
    .allocate = fy_recording_allocate,
    .add_launch = fy_record_launch,
    .add_call = fy_record_call,
    .mark = fy_recording_mark,
    .leave = fy_recording_leave,
};

/* Only its own thread can end a recording of the default stream. */
static void abandon_default_streams(void)
{
    for (int id = 0; id < fy_platform.device_count && !fy_driver_is_forked(); id++) {
        FERRY_AUTO ferry_context *context = fy_context_find(id, false);
        if (context && fy_timeline_recorder(context->default_timeline))
            fy_recording_leave(context->default_timeline);
    }
}

ferry_status ferry_graph_begin(ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    static _Thread_local fy_exit_hook hook = {.run = abandon_default_streams};
    FERRY_AUTO ferry_context *context = NULL;
    fy_work work;
    FERRY_TRY(fy_stream_begin_recordable(stream, &context, &work));
    if (work.timeline->kind == FY_QUEUE_LEGACY)
        FERRY_TRY(fy_at_thread_exit(&hook));
    return fy_recording_begin(&work, &recorder);
}

ferry_status ferry_graph_end(ferry_stream *stream, ferry_graph **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    FERRY_AUTO ferry_context *context = NULL;
    fy_work work;
    FERRY_TRY(fy_stream_begin_recordable(stream, &context, &work));
    FY_LOCKED(&fy_recordings_lock);
    const fy_lane *lane = work.recorder ? work.timeline->lane : NULL;
    if (!lane)
        return FY_FAIL(FERRY_RUNTIME_ERROR, "the stream is not recording a graph");
    if (lane->index > 0)
        return FY_FAIL(FERRY_RUNTIME_ERROR,
                       "the stream has only joined the recording: end it where it began");
    ferry_graph *graph = lane->recording->graph;
    FERRY_TRY(fy_replay_prepare(graph));
    if (graph->calls_host)
        graph->stream = ferry_retain(stream);
    *out = ferry_retain(graph);
    fy_recording_end(lane->recording);
    return FERRY_OK;
}
