/* Contexts. None is ever freed, since another thread may still have it on its stack. */
#include "compat/cuda/faults.h"
#include "compat/cuda/graph.h"
#include "compat/cuda/regions.h"

static CUcontext primaries[MAX_DEVICES];
static _Thread_local CUcontext stack[64];
static _Thread_local size_t depth;

CUcontext current_context(void)
{
    return depth > 0 ? stack[depth - 1] : NULL;
}

static CUresult context_new(CUdevice device, CUcontext *out)
{
    CUcontext self = handle_new(CONTEXT, sizeof *self);
    REQUIRE_MEMORY(self);
    self->device = device;
    self->legacy = stream_new(self, true);
    if (!self->legacy) {
        handle_free(self);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *out = self;
    return CUDA_SUCCESS;
}

CUresult primary_context(CUdevice device, CUcontext *out)
{
    TRY(check_device(device));
    if (!primaries[device])
        TRY(context_new(device, &primaries[device]));
    *out = primaries[device];
    return CUDA_SUCCESS;
}

static void reset(CUcontext self)
{
    drain(self);
    regions_free_all(self);
    fy_ptx_clock_set(&self->clock, NULL);
    fy_ptx_clock_set(&self->blocking_clock, NULL);
    faults_discard(self);
    self->peers = 0;
}

static CUresult check_context(CUcontext context)
{
    if (handle_is(context, CONTEXT) && (context->references > 0 || !flavour.strict))
        return CUDA_SUCCESS;
    return misuse(CUDA_ERROR_INVALID_CONTEXT, "the context does not exist, or no longer does");
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device)
{
    ENTER(PLAIN);
    REQUIRE(out);
    CUcontext context = NULL;
    TRY(primary_context(device, &context));
    TRY(fatal_fault(context));
    context->references++;
    driver.live_objects++;
    *out = context;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER(SWITCHING);
    CUcontext context = check_device(device) == CUDA_SUCCESS ? primaries[device] : NULL;
    if (!context || context->references == 0)
        return misuse(CUDA_ERROR_INVALID_CONTEXT, "it is released more often than it was retained");
    driver.live_objects--;
    if (--context->references == 0) {
        drain(context);
        context->peers = 0;
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    ENTER(PLAIN);
    TRY(check_device(device));
    if (primaries[device])
        reset(primaries[device]);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER(PLAIN);
    REQUIRE(flags && active);
    CUcontext context = NULL;
    TRY(primary_context(device, &context));
    *flags = context->flags;
    *active = context->references > 0;
    return CUDA_SUCCESS;
}

/* The flags say how the host waits for a GPU, so they are only kept. */
CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    ENTER(PLAIN);
    CUcontext context = NULL;
    TRY(primary_context(device, &context));
    context->flags = flags;
    return CUDA_SUCCESS;
}

static CUresult check_room(void)
{
    return depth < FY_COUNT(stack)
               ? CUDA_SUCCESS
               : misuse(CUDA_ERROR_OUT_OF_MEMORY, "contexts are pushed and never popped");
}

CUresult cuCtxCreate_v2(CUcontext *out, unsigned flags, CUdevice device)
{
    ENTER(PLAIN);
    REQUIRE(out);
    TRY(check_device(device));
    TRY(check_room());
    TRY(context_new(device, out));
    (*out)->flags = flags;
    (*out)->references = 1;
    driver.live_objects++;
    stack[depth++] = *out;
    return CUDA_SUCCESS;
}

/* The parameters share out a GPU's multiprocessors, which changes no result. */
CUresult cuCtxCreate_v4(CUcontext *out, CUctxCreateParams *parameters, unsigned flags,
                        CUdevice device)
{
    (void)parameters;
    return cuCtxCreate_v2(out, flags, device);
}

CUresult cuCtxDestroy(CUcontext context)
{
    ENTER(SWITCHING);
    TRY(check_context(context));
    if (context == primaries[context->device])
        return CUDA_ERROR_INVALID_CONTEXT;
    handle_forget(context);
    reset(context);
    driver.live_objects--;
    depth -= context == current_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    ENTER(SWITCHING);
    TRY(check_context(context));
    TRY(check_room());
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *out)
{
    ENTER(SWITCHING);
    if (depth == 0)
        return misuse(CUDA_ERROR_INVALID_CONTEXT, "a context was popped that was not pushed");
    depth--;
    if (out)
        *out = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER(SWITCHING);
    if (context)
        TRY(check_context(context));
    depth -= depth > 0;
    if (context)
        stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *out)
{
    ENTER(PLAIN);
    REQUIRE(out);
    *out = current_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *out)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out);
    *out = current_context()->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice_v2(CUdevice *out, CUcontext context)
{
    if (!context)
        return cuCtxGetDevice(out);
    ENTER(PLAIN);
    REQUIRE(out);
    TRY(check_context(context));
    *out = context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetFlags(unsigned *out)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out);
    *out = current_context()->flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    ENTER(IN_CONTEXT);
    if (least)
        *least = 0;
    if (greatest)
        *greatest = 0;
    return CUDA_SUCCESS;
}

static CUresult synchronize(CUcontext context)
{
    if (capture_ruin(context, false))
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    drain(context);
    return faults_take_of_context(context, false);
}

CUresult cuCtxSynchronize(void)
{
    ENTER(IN_CONTEXT);
    return synchronize(current_context());
}

CUresult cuCtxSynchronize_v2(CUcontext context)
{
    if (!context)
        return cuCtxSynchronize();
    ENTER(PLAIN);
    TRY(check_context(context));
    return synchronize(context);
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    ENTER(IN_CONTEXT);
    REQUIRE(flags == 0);
    TRY(check_context(peer));
    CUcontext context = current_context();
    if (!driver.peers || peer->device == context->device)
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (context->peers & 1U << peer->device)
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    context->peers |= 1U << peer->device;
    return CUDA_SUCCESS;
}
