/*
 * Waiting for a whole device.
 *
 * cuCtxSynchronize ruins any graph capture that is under way in the context, in whatever mode, and
 * the driver has no way to ask whether there is one. Freeing pinned memory also waits for all work
 * in the context, and harms no capture. But it takes some 4 us more, and other threads' calls of
 * the driver wait with it.
 */
#include <unistd.h>

#include "backend/cuda/operations.h"

enum {
    TOKEN_BYTES = 256
};

static ferry_status after_wait(fy_cuda_context *self, ferry_status status)
{
    if (status != FERRY_OK)
        fy_cuda_outwait_host_calls(self, NULL);
    return status;
}

ferry_status fy_cuda_synchronize(fy_native_context *native, fy_asker asker)
{
    (void)asker;
    fy_cuda_context *self = fy_cuda_context_of(native);
    return after_wait(self, FY_CUDA_IN(self, CtxSynchronize, fy_cuda.CtxSynchronize()));
}

/* ferry leaves no context current, and the CUDA runtime does on every thread that has used it. */
bool fy_cuda_seems_alone(void)
{
    static _Thread_local pid_t thread, process;
    if (!thread) {
        thread = gettid();
        process = getpid();
    }
    CUcontext current = NULL;
    return thread == process && fy_cuda.CtxGetCurrent(&current) == CUDA_SUCCESS && !current;
}

static ferry_status free_a_token(fy_cuda_context *self)
{
    /* One token stays, so that the driver cuts the others from pages that are pinned already. */
    void *token = NULL;
    do
        FERRY_TRY(FY_CUDA_CALL(self, MemHostAlloc, &token, TOKEN_BYTES, 0));
    while (atomic_compare_exchange_strong(&self->token, &(void *){NULL}, token));
    return FY_CUDA_CALL(self, MemFreeHost, token);
}

ferry_status fy_cuda_synchronize_beside_captures(fy_native_context *native)
{
    fy_cuda_context *self = fy_cuda_context_of(native);
    return after_wait(self, free_a_token(self));
}
