#include "compat/cuda/schedule.h"

#include "base/thread.h"
#include "compat/cuda/faults.h"
#include "compat/cuda/graph.h"
#include "compat/cuda/history.h"
#include "observer/observer.h"

enum {
    DEVICE_THREADS = 3, /* so that a kernel that waits for the host holds no other stream back */
    MAX_QUEUED = 4096,
    LATENESS = FY_SECOND / 500
};

CUstream streams;

static pthread_cond_t work_came[2];
static pthread_cond_t work_ended = PTHREAD_COND_INITIALIZER;
static int threads, running_on_device, running_on_host;
static uint64_t latest_serial;
static bool exiting;

CUstream stream_new(CUcontext context, bool blocking)
{
    static uint64_t latest_id;
    CUstream self = handle_new(STREAM, sizeof *self);
    if (!self)
        return NULL;
    *self = (struct CUstream_st){
        .context = context, .blocking = blocking, .id = ++latest_id, .next = streams};
    return streams = self;
}

static void free_if_finished(CUstream self)
{
    if (!self->destroyed || self->first)
        return;
    CUstream *link = &streams;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    fy_ptx_clock_set(&self->clock, NULL);
    free(self);
}

void stream_destroy(CUstream self)
{
    handle_forget(self);
    self->destroyed = true;
    free_if_finished(self);
}

task *task_retain(task *self)
{
    if (self)
        self->references++;
    return self;
}

void task_release(task *self)
{
    if (!self || --self->references > 0)
        return;
    fy_ptx_clock_set(&self->moment.clock, NULL);
    free(self);
}

static bool is_next(const task *self)
{
    for (size_t i = 0; i < self->after_count; i++)
        if (!self->after[i]->done)
            return false;
    return !self->running;
}

/* A late driver takes the youngest task that is due, which best shows a missing wait. */
static task *choose(bool on_host, bool *more_soon)
{
    task *chosen = NULL;
    int64_t due = driver.late ? fy_now() - LATENESS : FY_NEVER;
    *more_soon = false;
    for (CUstream stream = streams; stream; stream = stream->next) {
        task *each = stream->first;
        if (!each || each->work.on_host != on_host || !is_next(each))
            continue;
        *more_soon = true;
        if ((each->wanted || each->queued_at <= due) &&
            (!chosen || (each->serial > chosen->serial) == driver.late))
            chosen = each;
    }
    return chosen;
}

static void wake_workers(void)
{
    for (int on_host = 0; on_host < 2; on_host++) {
        bool more_soon = false;
        (void)choose(on_host, &more_soon);
        if (more_soon)
            pthread_cond_signal(&work_came[on_host]);
    }
}

static void complete(task *self)
{
    CUstream stream = self->stream;
    stream->context->queued--;
    stream->first = self->next;
    if (!stream->first)
        stream->last = NULL;
    free_if_finished(stream);
    for (size_t i = 0; i < self->after_count; i++)
        task_release(self->after[i]);
    free(self->work.payload);
    if (self->work.counter)
        --*self->work.counter;
    self->done = true;
    self->done_at = fy_now();
    task_release(self);
    pthread_cond_broadcast(&work_ended);
}

static void run(task *self)
{
    CUresult result = CUDA_SUCCESS;
    if (self->work.body && !(exiting && self->work.on_host)) {
        CUresult fault = fatal_fault(self->stream->context);
        int *running = self->work.on_host ? &running_on_host : &running_on_device;
        self->running = true;
        ++*running;
        running_task = self;
        if (self->work.on_host)
            history_note_seen(self->moment.clock);
        wake_workers();
        pthread_mutex_unlock(&driver.lock);
        result = self->work.body(self->work.payload, fault);
        pthread_mutex_lock(&driver.lock);
        --*running;
    }
    faults_note(self, result);
    complete(self);
    wake_workers();
}

static void *serve(void *is_host)
{
    bool on_host = in_callback = is_host != NULL;
    pthread_mutex_lock(&driver.lock);
    for (;;) {
        bool more_soon = false;
        task *chosen = choose(on_host, &more_soon);
        if (chosen)
            run(chosen);
        else
            fy_condition_wait(&work_came[on_host], &driver.lock,
                              more_soon ? fy_now() + LATENESS / 2 : FY_NEVER);
    }
    return NULL;
}

static bool start_threads(void)
{
    for (int on_host = 0; on_host < 2 && threads == 0; on_host++)
        fy_condition_init(&work_came[on_host]);
    while (threads <= DEVICE_THREADS &&
           fy_thread_start(serve, threads == 0 ? &driver : NULL) == FERRY_OK)
        threads++;
    return threads > DEVICE_THREADS;
}

/* The legacy stream and the blocking streams of its context wait for each other. */
static bool must_follow(CUstream stream, CUstream other)
{
    CUstream legacy = stream->context->legacy;
    return other != stream && other->last && other->context == stream->context &&
           stream->blocking && other->blocking && (stream == legacy || other == legacy);
}

CUresult task_queue(CUstream stream, work todo, task *after)
{
    if (stream->capture)
        return graph_add(stream->capture, todo);
    size_t count = 1;
    for (CUstream other = streams; other; other = other->next)
        count += must_follow(stream, other);
    task *self = start_threads() ? malloc(sizeof *self + count * sizeof(task *)) : NULL;
    if (!self) {
        free(todo.payload);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *self = (task){.references = 1,
                   .work = todo,
                   .stream = stream,
                   .stream_id = stream->id,
                   .serial = ++latest_serial,
                   .queued_at = fy_now()};
    history_add_task(self, after);
    if (after)
        self->after[self->after_count++] = task_retain(after);
    for (CUstream other = streams; other; other = other->next)
        if (must_follow(stream, other))
            self->after[self->after_count++] = task_retain(other->last);
    if (todo.counter)
        ++*todo.counter;
    stream->context->queued++;

    if (!stream->first)
        pthread_cond_signal(&work_came[todo.on_host]);
    *(stream->last ? &stream->last->next : &stream->first) = self;
    stream->last = self;
    return CUDA_SUCCESS;
}

static void want(const task *self)
{
    if (!driver.late || self->done || self->wanted)
        return;
    for (task *each = self->stream->first; each != self->next; each = each->next) {
        if (each->wanted)
            continue;
        each->wanted = true;
        for (size_t i = 0; i < each->after_count; i++)
            want(each->after[i]);
    }
}

static void wait_for_an_end(void)
{
    FY_UNCANCELLABLE();
    wake_workers();
    pthread_cond_wait(&work_ended, &driver.lock);
}

CUresult task_wait(task *self, CUcontext context)
{
    if (!self)
        return fatal_fault(context);
    want(task_retain(self));
    while (!self->done)
        wait_for_an_end();
    history_note_seen(self->moment.clock);
    CUresult fault = faults_take_of_stream(context, self->stream_id, self->serial);
    task_release(self);
    return fault;
}

CUresult wait_if_observed(CUstream stream)
{
    return fy_is_observed() && !stream->capture ? task_wait(stream->last, stream->context)
                                                : CUDA_SUCCESS;
}

static void drain_some(CUcontext context, bool only_blocking)
{
    for (CUstream each = streams; each; each = each->next)
        if (each->context == context && each->last && (each->blocking || !only_blocking))
            want(each->last);
    uint64_t last = latest_serial;
    fy_ptx_clock *awaited = NULL;
    fy_ptx_clock_set(&awaited, only_blocking ? context->blocking_clock : context->clock);
    for (CUstream each = streams; each;) {
        if (each->context == context && each->first && each->first->serial <= last &&
            (each->blocking || !only_blocking)) {
            wait_for_an_end();
            each = streams;
        } else {
            each = each->next;
        }
    }
    history_note_seen(awaited);
    fy_ptx_clock_set(&awaited, NULL);
}

void drain(CUcontext context)
{
    drain_some(context, false);
}

CUresult stream_wait(CUstream stream)
{
    if (stream == stream->context->legacy) {
        drain_some(stream->context, true);
        return faults_take_of_context(stream->context, true);
    }
    if (stream->last)
        return task_wait(stream->last, stream->context);
    history_note_seen(stream->clock);
    return faults_take_of_stream(stream->context, stream->id, latest_serial);
}

void wait_for_room(CUcontext context)
{
    while (!flavour.strict && context->queued >= MAX_QUEUED)
        wait_for_an_end();
}

void wait_for_pause(void)
{
    while (running_on_device > 0)
        wait_for_an_end();
}

void finish_all_work(void)
{
    pthread_mutex_lock(&driver.lock);
    exiting = true;
    /* A host function that has begun may never end, and then neither would the work behind it. */
    for (CUstream each = streams; each && running_on_host == 0;) {
        if (each->first) {
            wait_for_an_end();
            each = streams;
        } else {
            each = each->next;
        }
    }
    pthread_mutex_unlock(&driver.lock);
}
