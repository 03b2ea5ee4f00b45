/* Devices and contexts. */
#include <stdio.h>

#include "compat/cuda/graph.h"
#include "compat/cuda/unlisted.h"
#include "tests/standin/controls.h"

static struct CUctx_st primaries[MAX_DEVICES];
static _Thread_local CUcontext stack[64];
static _Thread_local size_t depth;

#define ATTRIBUTE(name) [CU_DEVICE_ATTRIBUTE_##name]

/* The others are 0. */
static const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    ATTRIBUTE(MAX_THREADS_PER_BLOCK) = FY_PTX_MAX_BLOCK_THREADS,
    ATTRIBUTE(MAX_BLOCK_DIM_X) = 1024,
    ATTRIBUTE(MAX_BLOCK_DIM_Y) = 1024,
    ATTRIBUTE(MAX_BLOCK_DIM_Z) = 64,
    ATTRIBUTE(MAX_GRID_DIM_X) = INT32_MAX,
    ATTRIBUTE(MAX_GRID_DIM_Y) = 65535,
    ATTRIBUTE(MAX_GRID_DIM_Z) = 65535,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK) = FY_PTX_MAX_STATIC_SHARED,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = FY_PTX_MAX_SHARED,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = SHARED_PER_MULTIPROCESSOR,
    ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR) = THREADS_PER_MULTIPROCESSOR,
    ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR) = BLOCKS_PER_MULTIPROCESSOR,
    ATTRIBUTE(MULTIPROCESSOR_COUNT) = MULTIPROCESSORS,
    ATTRIBUTE(WARP_SIZE) = 32,
    ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) = 9,
    ATTRIBUTE(ASYNC_ENGINE_COUNT) = 2,
    ATTRIBUTE(COOPERATIVE_LAUNCH) = 1,
    ATTRIBUTE(CAN_MAP_HOST_MEMORY) = 1,
    ATTRIBUTE(HOST_REGISTER_SUPPORTED) = 1,
    ATTRIBUTE(READ_ONLY_HOST_REGISTER_SUPPORTED) = 1,
    ATTRIBUTE(UNIFIED_ADDRESSING) = 1,
    ATTRIBUTE(MANAGED_MEMORY) = 1,
};

static CUresult check_device(CUdevice device)
{
    return device >= 0 && device < driver.device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *out)
{
    ENTER(PLAIN);
    *out = driver.device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *out, int ordinal)
{
    ENTER(PLAIN);
    *out = ordinal;
    return check_device(ordinal);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    ENTER(PLAIN);
    snprintf(name, (size_t)size, STANDIN_DEVICE_NAME);
    return check_device(device);
}

CUresult cuDeviceGetUuid(CUuuid *out, CUdevice device)
{
    ENTER(PLAIN);
    *out = (CUuuid){"ferry-stand-in"};
    out->bytes[sizeof out->bytes - 1] = (char)device;
    return check_device(device);
}

CUresult cuDeviceTotalMem(size_t *out, CUdevice device)
{
    ENTER(PLAIN);
    *out = DEVICE_MEMORY;
    return check_device(device);
}

CUresult cuDeviceGetAttribute(int *out, CUdevice_attribute attribute, CUdevice device)
{
    ENTER(PLAIN);
    if (attribute < 1 || attribute >= CU_DEVICE_ATTRIBUTE_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    *out = attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ? device : attributes[attribute];
    if (attribute == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)
        *out = driver.pools;
    if (attribute == CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)
        *out = driver.concurrent_managed;
    return check_device(device);
}

CUresult cuDeviceCanAccessPeer(int *out, CUdevice device, CUdevice peer)
{
    ENTER(PLAIN);
    TRY(check_device(peer));
    *out = driver.peers && device != peer;
    return check_device(device);
}

CUcontext current_context(void)
{
    return depth > 0 ? stack[depth - 1] : NULL;
}

static CUcontext retain(CUcontext context, CUdevice device)
{
    if (!context->legacy) {
        context->device = device;
        context->legacy = stream_new(context, true);
    }
    context->references++;
    driver.live_objects++;
    return context;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device)
{
    ENTER(PLAIN);
    TRY(check_device(device));
    TRY(primaries[device].fault);
    *out = retain(&primaries[device], device);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER(SWITCHING);
    CUcontext context = &primaries[device];
    if (check_device(device) != CUDA_SUCCESS || context->references == 0)
        misuse("a primary context was released more often than it was retained");
    driver.live_objects--;
    if (--context->references == 0) {
        (void)drain(context);
        context->peers = 0;
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER(PLAIN);
    TRY(check_device(device));
    *flags = 0;
    *active = primaries[device].references > 0;
    return CUDA_SUCCESS;
}

static void push(CUcontext context)
{
    if (depth == FY_COUNT(stack))
        misuse("contexts are pushed and never popped");
    stack[depth++] = context;
}

/* One for each device is enough for the tests. */
CUresult cuCtxCreate_v2(CUcontext *out, unsigned flags, CUdevice device)
{
    static struct CUctx_st others[MAX_DEVICES];
    ENTER(PLAIN);
    TRY(flags == 0 ? check_device(device) : CUDA_ERROR_INVALID_VALUE);
    *out = retain(&others[device], device);
    push(*out);
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    ENTER(SWITCHING);
    if (!context || context->references == 0)
        misuse("a context was pushed after its last release");
    push(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *out)
{
    ENTER(SWITCHING);
    if (depth == 0)
        misuse("a context was popped that was not pushed");
    *out = stack[--depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *out)
{
    ENTER(PLAIN);
    *out = current_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *out)
{
    ENTER(IN_CONTEXT);
    *out = current_context()->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    ENTER(IN_CONTEXT);
    if (capture_ruin(current_context(), false))
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    return drain(current_context());
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    ENTER(IN_CONTEXT);
    CUcontext context = current_context();
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (!driver.peers || peer->device == context->device)
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (context->peers & 1U << peer->device)
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    context->peers |= 1U << peer->device;
    return CUDA_SUCCESS;
}

CUresult cuProfilerStart(void)
{
    ENTER(IN_CONTEXT);
    return CUDA_SUCCESS;
}

CUresult cuProfilerStop(void)
{
    ENTER(IN_CONTEXT);
    return CUDA_SUCCESS;
}
