/* Host functions in a stream. */
#include <pthread.h>

#include "backend/cuda/graph.h"
#include "backend/cuda/operations.h"
#include "base/alloc.h"
#include "base/thread.h"

typedef struct host_call {
    void (*function)(void *argument, ferry_status status);
    void *argument;
    fy_cuda_queue queue; /* only compared, since it may be closed by now */
    struct host_call *next, **link;
} host_call;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t one_ended = PTHREAD_COND_INITIALIZER;
static host_call *pending;

static void enrol(host_call *self)
{
    pthread_mutex_lock(&lock);
    self->next = pending;
    self->link = &pending;
    if (pending)
        pending->link = &self->next;
    pending = self;
    pthread_mutex_unlock(&lock);
}

static void dismiss(host_call *self)
{
    pthread_mutex_lock(&lock);
    *self->link = self->next;
    if (self->next)
        self->next->link = self->link;
    free(self);
    pthread_cond_broadcast(&one_ended);
    pthread_mutex_unlock(&lock);
}

/* The driver must not be called here, not even for the name of an error. */
static void run(CUstream stream, CUresult result, void *call)
{
    (void)stream;
    /* The lock shows a race detector the order that the driver's own thread keeps. */
    pthread_mutex_lock(&lock);
    host_call self = *(host_call *)call;
    pthread_mutex_unlock(&lock);
    ferry_status status = FERRY_OK;
    if (result != CUDA_SUCCESS)
        status =
            FY_FAIL(FERRY_CUDA_API_ERROR, "earlier work failed with CUDA error %d", (int)result);
    self.function(self.argument, status);
    dismiss(call);
}

/* cuLaunchHostFunc would skip the call after a fault, and whoever waits for it would hang. */
ferry_status fy_cuda_queue_call(fy_queue *queue, void (*function)(void *, ferry_status),
                                void *argument)
{
    const fy_cuda_queue *on = fy_cuda_queue_of(queue);
    if (on->graph)
        return fy_cuda_graph_add_call(on->graph, function, argument);
    host_call *call = fy_malloc(sizeof *call);
    if (!call)
        return FERRY_MEMORY_ERROR;
    *call = (host_call){.function = function, .argument = argument, .queue = *on};
    enrol(call);
    ferry_status status = FY_CUDA_CALL(on->native, StreamAddCallback, on->stream, run, call, 0);
    if (status != FERRY_OK)
        dismiss(call);
    return status;
}

static bool covers(const fy_cuda_queue *queue, const fy_cuda_queue *other)
{
    if (!queue || queue->stream == other->stream)
        return true;
    return queue->kind == FY_QUEUE_LEGACY &&
           (other->kind == FY_QUEUE_ORDINARY || other->kind == FY_QUEUE_PER_THREAD);
}

void fy_cuda_outwait_host_calls(const fy_cuda_context *native, const fy_cuda_queue *queue)
{
    if (native->fault == CUDA_SUCCESS)
        return;
    pthread_mutex_lock(&lock);
    for (const host_call *call = pending; call;) {
        if (call->queue.native == native && covers(queue, &call->queue)) {
            fy_condition_wait(&one_ended, &lock, FY_NEVER);
            call = pending;
        } else {
            call = call->next;
        }
    }
    pthread_mutex_unlock(&lock);
}
