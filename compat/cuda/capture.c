/* The rules of capture are those that an H100 showed, with driver 580. */
#include "compat/cuda/graph.h"

static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
static int captures;
static uint64_t latest_id;

static bool is_unsafe(const char *name)
{
    static const char *const prefixes[] = {
        "cuEventQuery", "cuEventSynchronize",  "cuFuncSetCacheConfig", "cuGraphInstantiate",
        "cuMemAlloc",   "cuMemFree",           "cuMemHostAlloc",       "cuMemHostRegister",
        "cuMemPool",    "cuMemHostUnregister", "cuModuleUnload",       "cuStreamQuery",
        "cuIpc",        "cuStreamSynchronize"};
    for (size_t i = 0; i < FY_COUNT(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

CUresult capture_admit_call(const char *name)
{
    if (captures == 0 || thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED || !is_unsafe(name))
        return CUDA_SUCCESS;
    CUresult result = CUDA_SUCCESS;
    for (CUstream each = streams; each; each = each->next) {
        CUgraph graph = each->capture;
        if (!graph || graph->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
            continue;
        if (pthread_equal(graph->thread, pthread_self()) ||
            (graph->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
             thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL)) {
            graph->ruined = true;
            result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
        }
    }
    return result;
}

static CUstream next_capturing(CUstream each, CUcontext context, bool only_blocking)
{
    while (each &&
           !(each->capture && each->context == context && (each->blocking || !only_blocking)))
        each = each->next;
    return each;
}

bool capture_ruin(CUcontext context, bool only_blocking)
{
    CUstream first = captures ? next_capturing(streams, context, only_blocking) : NULL;
    for (CUstream each = first; each; each = next_capturing(each->next, context, only_blocking))
        each->capture->ruined = true;
    return first;
}

CUresult stream_find_uncaptured(CUstream handle, CUstream *out)
{
    TRY(stream_find(handle, out));
    if (!(*out)->capture)
        return CUDA_SUCCESS;
    (*out)->capture->ruined = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    REQUIRE(mode);
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

static CUresult read_status(CUstream stream, CUstreamCaptureStatus *out)
{
    if (stream == stream->context->legacy && next_capturing(streams, stream->context, true))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    *out = CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream->capture)
        *out = stream->capture->ruined ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                       : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *out)
{
    ENTER(SWITCHING);
    REQUIRE(out);
    CUstream stream = NULL;
    TRY(stream_look_up(handle, &stream));
    return read_status(stream, out);
}

/* The next node of a capture depends only on the latest one, by an edge whose data are zeros. */
CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **after,
                                   const CUgraphEdgeData **edges, size_t *count)
{
    static const uint64_t plain_edge = 0;
    ENTER(SWITCHING);
    REQUIRE(status);
    CUstream stream = NULL;
    TRY(stream_look_up(handle, &stream));
    TRY(read_status(stream, status));
    CUgraph capture = stream->capture;
    if (id)
        *id = capture ? capture->id : 0;
    if (graph)
        *graph = capture;
    if (after)
        *after = capture ? (const CUgraphNode *)&capture->last : NULL;
    if (edges)
        *edges = (const CUgraphEdgeData *)&plain_edge;
    if (count)
        *count = capture && capture->last;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode)
{
    ENTER(IN_CONTEXT);
    CUstream stream = NULL;
    TRY(stream_find(handle, &stream));
    if (stream == stream->context->legacy || stream->capture)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    stream->capture = graph_new();
    REQUIRE_MEMORY(stream->capture);
    stream->capture->id = ++latest_id;
    stream->capture->mode = mode;
    stream->capture->thread = pthread_self();
    captures++;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *out)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out);
    CUstream stream = NULL;
    TRY(stream_look_up(handle, &stream));
    *out = stream->capture;
    if (!*out)
        return CUDA_ERROR_ILLEGAL_STATE;
    stream->capture = NULL;
    captures--;
    if (!(*out)->ruined)
        return CUDA_SUCCESS;
    graph_release(*out);
    *out = NULL;
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}
