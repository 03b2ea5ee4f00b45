/* The plain driver calls. The library is opened at run time, so the benchmark needs no toolkit. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "bench/bench.h"

/* Device addresses and handles are all as wide as a pointer. */
#define DRIVER_CALLS(X)                                                                   \
    X(cuDeviceGet, int *, int)                                                            \
    X(cuDevicePrimaryCtxRetain, void **, int)                                             \
    X(cuCtxSetCurrent, void *)                                                            \
    X(cuStreamCreate, void **, unsigned)                                                  \
    X(cuStreamDestroy_v2, void *)                                                         \
    X(cuCtxSynchronize, void)                                                             \
    X(cuStreamSynchronize, void *)                                                        \
    X(cuMemcpyHtoD_v2, void *, const void *, size_t)                                      \
    X(cuMemcpyDtoH_v2, void *, const void *, size_t)                                      \
    X(cuMemcpyDtoDAsync_v2, void *, const void *, size_t, void *)                         \
    X(cuMemAllocAsync, void **, size_t, void *)                                           \
    X(cuMemAllocFromPoolAsync, void **, size_t, void *, void *)                           \
    X(cuMemPoolCreate, void **, const void *)                                             \
    X(cuMemPoolDestroy, void *)                                                           \
    X(cuMemPoolSetAttribute, void *, int, void *)                                         \
    X(cuMemFreeAsync, void *, void *)                                                     \
    X(cuStreamBeginCapture_v2, void *, int)                                               \
    X(cuStreamEndCapture, void *, void **)                                                \
    X(cuGraphInstantiateWithFlags, void **, void *, unsigned long long)                   \
    X(cuGraphLaunch, void *, void *)                                                      \
    X(cuGraphDestroy, void *)                                                             \
    X(cuGraphExecDestroy, void *)                                                         \
    X(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
      unsigned, void *, void **, void **)

#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
#define RESOLVE(name, ...) resolve(library, #name, &driver.name);
#define CALL(name, ...) check(#name, driver.name(__VA_ARGS__))

static struct {
    DRIVER_CALLS(DECLARE)
} driver;

static void *context, *stream, *pool;

static void check(const char *name, int result)
{
    if (result != 0)
        die("%s failed with error %d", name, result);
}

static void resolve(void *library, const char *name, void *slot)
{
    void *symbol = dlsym(library, name);
    if (!symbol)
        die("the driver has no %s", name);
    memcpy(slot, &symbol, sizeof symbol);
}

void driver_open(void)
{
    const char *chosen = getenv("FERRY_CUDA_DRIVER");
    void *library = dlopen(chosen && *chosen ? chosen : "libcuda.so.1", RTLD_NOW);
    if (!library)
        die("%s", dlerror());
    DRIVER_CALLS(RESOLVE)

    int device;
    CALL(cuDeviceGet, &device, 0);
    CALL(cuDevicePrimaryCtxRetain, &context, device);
    driver_enter();
    CALL(cuStreamCreate, &stream, 0);
    driver_leave();
}

void driver_enter(void)
{
    CALL(cuCtxSetCurrent, context);
}

/* ferry is timed as a program that never touches the driver would call it. */
void driver_leave(void)
{
    CALL(cuCtxSetCurrent, NULL);
}

void raw_upload(void *copy)
{
    const raw_copy *self = copy;
    CALL(cuMemcpyHtoD_v2, self->dst, self->src, self->size);
    CALL(cuStreamSynchronize, NULL); /* from pageable memory, the call above returns early */
}

void raw_download(void *copy)
{
    const raw_copy *self = copy;
    CALL(cuMemcpyDtoH_v2, self->dst, self->src, self->size);
}

void raw_copy_on_device(void *copy)
{
    const raw_copy *self = copy;
    CALL(cuMemcpyDtoDAsync_v2, self->dst, self->src, self->size, stream);
}

void raw_allocate(void *copy)
{
    raw_copy *self = copy;
    CALL(cuMemAllocAsync, &self->dst, self->size, stream);
    CALL(cuMemFreeAsync, self->dst, stream);
}

void raw_pool_open(void)
{
    enum {
        RELEASE_THRESHOLD = 4
    };
    /* CUmemPoolProps: pinned memory, with no handles, on device 0. */
    static const int properties[22] = {1, 0, 1, 0};
    CALL(cuMemPoolCreate, &pool, properties);
    CALL(cuMemPoolSetAttribute, pool, RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX});
}

void raw_pool_replace(void **block, size_t size)
{
    if (*block)
        CALL(cuMemFreeAsync, *block, stream);
    *block = NULL;
    if (size > 0)
        CALL(cuMemAllocFromPoolAsync, block, size, pool, stream);
}

void raw_pool_close(void)
{
    CALL(cuStreamSynchronize, stream);
    CALL(cuMemPoolDestroy, pool);
}

static void launch_on(void *on, const raw_kernel *self)
{
    CALL(cuLaunchKernel, self->function, 1, 1, 1, LAUNCH_THREADS, 1, 1, 0, on, self->parameters,
         NULL);
}

void raw_launch(void *kernel)
{
    const raw_kernel *self = kernel;
    launch_on(self->stream ? self->stream : stream, self);
}

void raw_launch_without_stream(void *kernel)
{
    launch_on(NULL, kernel);
}

void *raw_graph_create(const raw_kernel *kernels, size_t count, unsigned blocks, unsigned threads)
{
    void *graph, *executable;
    driver_enter();
    CALL(cuStreamBeginCapture_v2, stream, 0);
    for (size_t i = 0; i < count; i++)
        CALL(cuLaunchKernel, kernels[i].function, blocks, blocks, 1, threads, threads, 1, 0, stream,
             kernels[i].parameters, NULL);
    CALL(cuStreamEndCapture, stream, &graph);
    CALL(cuGraphInstantiateWithFlags, &executable, graph, 0);
    CALL(cuGraphDestroy, graph);
    driver_leave();
    return executable;
}

void raw_graph_launch(void *graph)
{
    CALL(cuGraphLaunch, graph, stream);
}

void raw_graph_destroy(void *graph)
{
    driver_enter();
    CALL(cuGraphExecDestroy, graph);
    driver_leave();
}

void *raw_stream_create(void)
{
    void *handle;
    driver_enter();
    CALL(cuStreamCreate, &handle, 0);
    driver_leave();
    return handle;
}

void raw_stream_destroy(void *handle)
{
    driver_enter();
    CALL(cuStreamDestroy_v2, handle);
    driver_leave();
}

void raw_drain(void *unused)
{
    (void)unused;
    check("cuCtxSynchronize", driver.cuCtxSynchronize());
}
