#include "driver/graph/steps.h"

#include <string.h>

#include "base/lock.h"
#include "driver/graph/recording.h"

typedef ferry_status step_function(const fy_step *self, const fy_backend *backend, fy_queue *queue);

static ferry_status record(fy_queue *queue, step_function *function, const void *data, size_t size)
{
    FY_LOCKED(&fy_recordings_lock);
    fy_lane *lane;
    FERRY_TRY(fy_lane_of((fy_timeline *)queue, &lane));
    fy_step *step = fy_step_new(function, size);
    if (!step)
        return FERRY_MEMORY_ERROR;
    memcpy(step->data, data, size);
    return fy_lane_add(lane, step);
}

typedef struct dense {
    fy_address dst, src;
    void *host;
    size_t size;
    unsigned char value;
} dense;

static ferry_status queue_upload(const fy_step *step, const fy_backend *backend, fy_queue *queue)
{
    const dense *self = (const dense *)step->data;
    return backend->upload(queue, self->dst, self->host, self->size);
}

static ferry_status upload(fy_queue *queue, fy_address dst, const void *src, size_t size)
{
    const dense self = {.dst = dst, .host = (void *)src, .size = size};
    return record(queue, queue_upload, &self, sizeof self);
}

static ferry_status queue_download(const fy_step *step, const fy_backend *backend, fy_queue *queue)
{
    const dense *self = (const dense *)step->data;
    return backend->download(queue, self->host, self->src, self->size);
}

static ferry_status download(fy_queue *queue, void *dst, fy_address src, size_t size)
{
    const dense self = {.src = src, .host = dst, .size = size};
    return record(queue, queue_download, &self, sizeof self);
}

static ferry_status queue_copy(const fy_step *step, const fy_backend *backend, fy_queue *queue)
{
    const dense *self = (const dense *)step->data;
    return backend->copy(queue, self->dst, self->src, self->size);
}

static ferry_status copy(fy_queue *queue, fy_address dst, fy_address src, size_t size)
{
    const dense self = {.dst = dst, .src = src, .size = size};
    return record(queue, queue_copy, &self, sizeof self);
}

static ferry_status queue_set(const fy_step *step, const fy_backend *backend, fy_queue *queue)
{
    const dense *self = (const dense *)step->data;
    return backend->set(queue, self->dst, self->value, self->size);
}

static ferry_status set(fy_queue *queue, fy_address dst, unsigned char value, size_t size)
{
    const dense self = {.dst = dst, .size = size, .value = value};
    return record(queue, queue_set, &self, sizeof self);
}

typedef struct strided {
    fy_purpose purpose;
    fy_address dst, src;
    fy_scalar dst_type, src_type;
    unsigned char pattern[FY_MAX_PATTERN];
    size_t pattern_size;
    fy_plan plan;
} strided;

static ferry_status queue_strided(const fy_step *step, const fy_backend *backend, fy_queue *queue)
{
    const strided *self = (const strided *)step->data;
    if (self->purpose == FY_TO_FILL)
        return backend->fill_strided(queue, self->dst, self->pattern, self->pattern_size,
                                     &self->plan);
    if (self->purpose == FY_TO_CAST)
        return backend->convert(queue, self->dst, self->dst_type, self->src, self->src_type,
                                &self->plan);
    return backend->copy_strided(queue, self->dst, self->src, &self->plan);
}

static ferry_status copy_strided(fy_queue *queue, fy_address dst, fy_address src,
                                 const fy_plan *plan)
{
    const strided self = {.purpose = FY_TO_COPY, .dst = dst, .src = src, .plan = *plan};
    return record(queue, queue_strided, &self, sizeof self);
}

static ferry_status fill_strided(fy_queue *queue, fy_address dst, const void *pattern,
                                 size_t pattern_size, const fy_plan *plan)
{
    strided self = {.purpose = FY_TO_FILL, .dst = dst, .pattern_size = pattern_size, .plan = *plan};
    memcpy(self.pattern, pattern, pattern_size);
    return record(queue, queue_strided, &self, sizeof self);
}

static ferry_status convert(fy_queue *queue, fy_address dst, fy_scalar dst_type, fy_address src,
                            fy_scalar src_type, const fy_plan *plan)
{
    const strided self = {FY_TO_CAST, dst, src, dst_type, src_type, .plan = *plan};
    return record(queue, queue_strided, &self, sizeof self);
}

static ferry_status queue_reduce(const fy_step *step, const fy_backend *backend, fy_queue *queue)
{
    return backend->reduce(queue, (const fy_reduce_job *)step->data);
}

static ferry_status reduce(fy_queue *queue, const fy_reduce_job *job)
{
    return record(queue, queue_reduce, job, sizeof *job);
}

const fy_backend fy_recording_backend = {
    .name = "a recording",
    .upload = upload,
    .download = download,
    .copy = copy,
    .set = set,
    .copy_strided = copy_strided,
    .fill_strided = fill_strided,
    .convert = convert,
    .reduce = reduce,
};

typedef struct host_call {
    void (*function)(const void *data, ferry_stream *stream, ferry_status status);
    _Alignas(16) unsigned char data[];
} host_call;

static void run_call(void *argument, ferry_status status)
{
    const fy_step *step = argument;
    const host_call *self = (const host_call *)step->data;
    self->function(self->data, step->graph->stream, status);
}

static ferry_status queue_call(const fy_step *step, const fy_backend *backend, fy_queue *queue)
{
    return backend->queue_call(queue, run_call, (void *)step);
}

ferry_status fy_record_call(const fy_work *work,
                            void (*function)(const void *, ferry_stream *, ferry_status),
                            const void *data, size_t size)
{
    FY_LOCKED(&fy_recordings_lock);
    fy_lane *lane;
    FERRY_TRY(fy_lane_of(work->timeline, &lane));
    fy_step *step = fy_step_new(queue_call, sizeof(host_call) + size);
    if (!step)
        return FERRY_MEMORY_ERROR;
    host_call *call = (host_call *)step->data;
    call->function = function;
    memcpy(call->data, data, size);
    lane->recording->graph->calls_host = true;
    return fy_lane_add(lane, step);
}
