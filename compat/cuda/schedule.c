#include "compat/cuda/schedule.h"

#include <time.h>

#include "compat/cuda/graph.h"

enum {
    DEVICE_THREADS = 3 /* so that a kernel that waits for the host holds no other stream back */
};

static const double lateness = 2.0;

CUstream streams;

static pthread_cond_t work_came[2] = {PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};
static pthread_cond_t work_ended = PTHREAD_COND_INITIALIZER;
static int running_on_device;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

CUstream stream_new(CUcontext context, bool blocking)
{
    CUstream self = allocate(sizeof *self);
    *self = (struct CUstream_st){.context = context, .blocking = blocking, .next = streams};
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
    free(self);
}

void stream_destroy(CUstream self)
{
    self->destroyed = true;
    free_if_finished(self);
}

void task_count(task *self, _Atomic int *counter)
{
    self->counter = counter;
    if (counter && self->stream)
        ++*counter;
}

task *task_retain(task *self)
{
    if (self)
        self->references++;
    return self;
}

void task_release(task *self)
{
    if (self && --self->references == 0)
        free(self);
}

static bool is_next(const task *self)
{
    for (size_t i = 0; i < self->after_count; i++)
        if (!self->after[i]->done)
            return false;
    return !self->running;
}

/* The youngest task that is due, which is the order that best shows a missing wait. */
static task *choose(bool on_host, bool *more_soon)
{
    task *chosen = NULL;
    double due = now() - lateness;
    *more_soon = false;
    for (CUstream stream = streams; stream; stream = stream->next) {
        task *each = stream->first;
        if (!each || each->on_host != on_host || !is_next(each))
            continue;
        *more_soon = true;
        if ((each->wanted || each->queued_at <= due) &&
            (!chosen || each->queued_at > chosen->queued_at))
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
    stream->first = self->next;
    if (!stream->first)
        stream->last = NULL;
    free_if_finished(stream);
    for (size_t i = 0; i < self->after_count; i++)
        task_release(self->after[i]);
    free((void *)self->after);
    free(self->payload);
    if (self->counter)
        --*self->counter;
    self->done = true;
    self->done_at = now();
    task_release(self);
    pthread_cond_broadcast(&work_ended);
}

static void run(task *self)
{
    CUcontext context = self->stream->context;
    if (self->body) {
        CUresult fault = context->fault;
        self->running = true;
        running_on_device += !self->on_host;
        wake_workers();
        pthread_mutex_unlock(&driver.lock);
        fault = self->body(self->payload, fault);
        pthread_mutex_lock(&driver.lock);
        running_on_device -= !self->on_host;
        if (context->fault == CUDA_SUCCESS)
            context->fault = fault;
    }
    complete(self);
    wake_workers();
}

static void sleep_briefly(pthread_cond_t *condition)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + 1000000;
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_cond_timedwait(condition, &driver.lock, &until);
}

static void *work(void *is_host)
{
    bool on_host = in_callback = is_host != NULL;
    pthread_mutex_lock(&driver.lock);
    for (;;) {
        bool more_soon = false;
        task *chosen = choose(on_host, &more_soon);
        if (chosen)
            run(chosen);
        else if (more_soon)
            sleep_briefly(&work_came[on_host]);
        else
            pthread_cond_wait(&work_came[on_host], &driver.lock);
    }
    return NULL;
}

static void start_threads(void)
{
    for (int i = 0; i <= DEVICE_THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, i == 0 ? &driver : NULL) != 0)
            misuse("the host has no threads left");
        pthread_detach(thread);
    }
}

static void follow(task *self, task *earlier)
{
    if (!earlier || earlier->done)
        return;
    task **grown = (task **)allocate((self->after_count + 1) * sizeof(task *));
    for (size_t i = 0; i < self->after_count; i++)
        grown[i] = self->after[i];
    free((void *)self->after);
    self->after = grown;
    self->after[self->after_count++] = task_retain(earlier);
}

task *task_queue(CUstream stream, task_body *body, void *payload, task *after)
{
    if (stream->capture)
        return graph_add(stream->capture, body, payload);
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_threads);

    task *self = allocate(sizeof *self);
    *self = (task){
        .references = 1, .stream = stream, .body = body, .payload = payload, .queued_at = now()};
    follow(self, after);
    CUstream legacy = stream->context->legacy;
    if (stream == legacy) {
        for (CUstream other = streams; other; other = other->next)
            if (other != legacy && other->context == stream->context && other->blocking)
                follow(self, other->last);
    } else if (stream->blocking) {
        follow(self, legacy->last);
    }

    /* The caller may yet mark it as the host's, so both kinds of thread get to look. */
    if (!stream->first) {
        pthread_cond_signal(&work_came[false]);
        pthread_cond_signal(&work_came[true]);
    }
    *(stream->last ? &stream->last->next : &stream->first) = self;
    return stream->last = self;
}

static void want(const task *self)
{
    if (self->done || self->wanted)
        return;
    for (task *each = self->stream->first; each != self->next; each = each->next) {
        if (each->wanted)
            continue;
        each->wanted = true;
        for (size_t i = 0; i < each->after_count; i++)
            want(each->after[i]);
    }
}

CUresult task_wait(task *self, CUcontext context)
{
    if (self) {
        task_retain(self);
        want(self);
        wake_workers();
        while (!self->done)
            pthread_cond_wait(&work_ended, &driver.lock);
        task_release(self);
    }
    return context->fault;
}

CUresult drain(CUcontext context)
{
    /* A stream of its own that follows all the others, so that later work is not waited for. */
    task *barrier = NULL;
    CUstream own = stream_new(context, false);
    for (CUstream other = own->next; other; other = other->next)
        if (other->context == context && other->last)
            barrier = task_queue(own, NULL, NULL, other->last);
    stream_destroy(own);
    return task_wait(barrier, context);
}

void wait_for_pause(void)
{
    while (running_on_device > 0)
        pthread_cond_wait(&work_ended, &driver.lock);
}
