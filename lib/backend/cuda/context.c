#include "backend/cuda/image.h"
#include "backend/cuda/operations.h"
#include "base/alloc.h"
#include "base/thread.h"

/* The contexts of open contexts, by device, so that the usual current context is
 * known at a glance. */
static _Atomic(CUcontext) primaries[FY_MAX_DEVICES];

/* By number, since not every toolkit names them all. */
static bool kills_context(CUresult result)
{
    switch ((int)result) {
    case 226: /* CONTAINED */
    case 700: /* ILLEGAL_ADDRESS */
    case 702: /* LAUNCH_TIMEOUT */
    case 710: /* ASSERT */
    case 714: /* HARDWARE_STACK_ERROR */
    case 715: /* ILLEGAL_INSTRUCTION */
    case 716: /* MISALIGNED_ADDRESS */
    case 717: /* INVALID_ADDRESS_SPACE */
    case 718: /* INVALID_PC */
    case 719: /* LAUNCH_FAILED */
    case 721: /* TENSOR_MEMORY_LEAK */
    case 810: /* MPS_CLIENT_TERMINATED */
    case 911: /* EXTERNAL_DEVICE */
        return true;
    default:
        return false;
    }
}

ferry_status fy_cuda_report(fy_cuda_context *self, const char *call, CUresult result)
{
    if (result == CUDA_SUCCESS)
        return FERRY_OK;
    if (kills_context(result))
        atomic_compare_exchange_strong(&self->fault, &(CUresult){CUDA_SUCCESS}, result);
    return fy_cuda_fail(call, result);
}

static _Thread_local struct {
    int depth, cancellation;
    CUstreamCaptureMode mode;
    const fy_cuda_context *burst; /* guarded and current until the burst ends, or NULL */
} outside;

void fy_cuda_guard(void)
{
    if (outside.depth++ > 0)
        return;
    outside.cancellation = fy_cancellation_off();
    outside.mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    fy_cuda.ThreadExchangeStreamCaptureMode(&outside.mode);
}

void fy_cuda_unguard(void)
{
    if (--outside.depth > 0)
        return;
    fy_cuda.ThreadExchangeStreamCaptureMode(&outside.mode);
    fy_cancellation_restore(&outside.cancellation);
}

bool fy_cuda_is_lost(fy_native_context *native)
{
    return fy_cuda_context_of(native)->fault != CUDA_SUCCESS;
}

bool fy_cuda_enter(fy_cuda_context *self)
{
    CUresult fault = atomic_load_explicit(&self->fault, memory_order_relaxed);
    if (fault != CUDA_SUCCESS)
        return fy_cuda_check("the context was lost to an earlier fault", fault) == FERRY_OK;
    if (outside.burst == self)
        return true;
    fy_cuda_guard();
    CUresult result = fy_cuda.CtxPushCurrent(self->context);
    if (result != CUDA_SUCCESS)
        fy_cuda_unguard();
    return fy_cuda_report(self, "cuCtxPushCurrent", result) == FERRY_OK;
}

/* This cannot fail after a push, and must not hide that a call has had its effect. */
static void pop_and_unguard(void)
{
    fy_cuda.CtxPopCurrent(&(CUcontext){NULL});
    fy_cuda_unguard();
}

ferry_status fy_cuda_leave(fy_cuda_context *self, const char *call, CUresult result)
{
    if (outside.burst != self)
        pop_and_unguard();
    return fy_cuda_report(self, call, result);
}

/* After a failure there is no burst, and each call enters the context for itself. */
void fy_cuda_begin_burst(fy_native_context *native)
{
    FY_QUIETLY();
    fy_cuda_context *self = fy_cuda_context_of(native);
    if (fy_cuda_enter(self))
        outside.burst = self;
}

void fy_cuda_end_burst(void)
{
    if (outside.burst)
        pop_and_unguard();
    outside.burst = NULL;
}

static ferry_status is_primary(CUcontext context, CUdevice device, bool *out)
{
    unsigned flags = 0;
    int active = 0;
    CUcontext primary = NULL;
    FERRY_TRY(FY_CUDA_PLAIN(DevicePrimaryCtxGetState, device, &flags, &active));
    /* Retaining an inactive one would create it. */
    if (active) {
        FERRY_TRY(FY_CUDA_PLAIN(DevicePrimaryCtxRetain, &primary, device));
        fy_cuda.DevicePrimaryCtxRelease(device);
    }
    *out = primary == context;
    return FERRY_OK;
}

static ferry_status identify_current(CUcontext current, int *out)
{
    CUdevice device = 0;
    CUresult result = fy_cuda.CtxGetDevice(&device);
    if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return FERRY_OK;
    FERRY_TRY(fy_cuda_check("cuCtxGetDevice", result));

    bool primary = false;
    FERRY_TRY(is_primary(current, device, &primary));
    if (!primary)
        return FY_FAIL(FERRY_RUNTIME_ERROR,
                       "the current CUDA context %p is a non-primary context of device %d",
                       (void *)current, device);
    *out = device;
    return FERRY_OK;
}

ferry_status fy_cuda_active_device(int *out)
{
    CUcontext current = NULL;
    *out = -1;
    FERRY_TRY(FY_CUDA_PLAIN(CtxGetCurrent, &current));
    if (!current)
        return FERRY_OK;
    for (int id = 0; id < FY_MAX_DEVICES; id++) {
        if (atomic_load_explicit(&primaries[id], memory_order_relaxed) == current) {
            *out = id;
            return FERRY_OK;
        }
    }
    return identify_current(current, out);
}

ferry_status fy_cuda_open(int device, fy_native_context **out)
{
    fy_cuda_context *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->id = device;
    ferry_status status = FY_CUDA_PLAIN(DeviceGet, &self->device, device);
    fy_cuda_guard();
    if (status == FERRY_OK)
        status = FY_CUDA_PLAIN(DevicePrimaryCtxRetain, &self->context, self->device);
    fy_cuda_unguard();
    if (status != FERRY_OK) {
        free(self);
        return status;
    }

    status = fy_cuda_load_kernels(self);
    if (status == FERRY_OK)
        status = fy_cuda_load_reductions(self);
    if (status == FERRY_OK)
        status = fy_cuda_open_pool(self);
    if (status != FERRY_OK) {
        fy_cuda_close((fy_native_context *)self);
        return status;
    }
    atomic_store(&primaries[device], self->context);
    *out = (fy_native_context *)self;
    return FERRY_OK;
}

void fy_cuda_close(fy_native_context *native)
{
    fy_cuda_context *self = fy_cuda_context_of(native);
    atomic_store(&primaries[self->id], NULL);
    fy_cuda_image_unload(self, self->reductions);
    fy_cuda_unload_kernels(self);
    fy_cuda_close_pool(self);
    if (self->token)
        FY_CUDA_UNDO(self, MemFreeHost, self->token);
    fy_cuda_guard();
    fy_cuda.DevicePrimaryCtxRelease(self->device);
    fy_cuda_unguard();
    free(self);
}

ferry_status fy_cuda_memory_info(fy_native_context *native, size_t *free_bytes, size_t *total_bytes)
{
    return FY_CUDA_CALL(fy_cuda_context_of(native), MemGetInfo, free_bytes, total_bytes);
}

static CUresult enable_once(CUcontext peer)
{
    CUresult result = fy_cuda.CtxEnablePeerAccess(peer, 0);
    return result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ? CUDA_SUCCESS : result;
}

ferry_status fy_cuda_enable_peer(fy_native_context *native, fy_native_context *peer)
{
    fy_cuda_context *self = fy_cuda_context_of(native), *other = fy_cuda_context_of(peer);
    FERRY_TRY(FY_CUDA_IN(self, CtxEnablePeerAccess, enable_once(other->context)));
    return fy_cuda_share_pool(other, self);
}

ferry_status fy_cuda_profile(fy_native_context *native, bool on)
{
    fy_cuda_context *self = fy_cuda_context_of(native);
    return on ? FY_CUDA_IN(self, ProfilerStart, fy_cuda.ProfilerStart())
              : FY_CUDA_IN(self, ProfilerStop, fy_cuda.ProfilerStop());
}
