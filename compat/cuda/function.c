/* What functions and kernels need and allow, and how many of their blocks fit. */
#include "compat/cuda/module.h"

enum {
    REGISTERS = 32, /* as on the CPU back end: this many never lower a GPU's occupancy */
    WARP = 32
};

CUresult function_find(CUfunction handle, CUcontext context, CUfunction *out)
{
    if (handle_is(handle, KERNEL))
        return kernel_function((CUkernel)handle, context, out);
    CUfunction function = handle;
    REQUIRE_HANDLE(function, FUNCTION);
    if (function->module->context != context)
        return CUDA_ERROR_INVALID_HANDLE;
    *out = function;
    return function_prepare(function);
}

/* A kernel's settings are for a device, which programs use through its current or
 * primary context. */
static CUresult function_on(CUkernel kernel, CUdevice device, CUfunction *out)
{
    CUcontext context = current_context();
    if (!context || context->device != device)
        TRY(primary_context(device, &context));
    return kernel_function(kernel, context, out);
}

/* More than 48 KiB has to be asked for first. */
static size_t max_dynamic_shared(CUfunction self)
{
    return self->max_dynamic_shared >= 0 ? (size_t)self->max_dynamic_shared
                                         : FY_PTX_MAX_STATIC_SHARED - self->kernel->shared_bytes;
}

static CUresult get_parameter(CUfunction self, size_t index, size_t *offset, size_t *size)
{
    REQUIRE(offset && index < self->kernel->parameter_count);
    *offset = self->kernel->parameters[index].offset;
    if (size)
        *size = self->kernel->parameters[index].size;
    return CUDA_SUCCESS;
}

static CUresult get_attribute(CUfunction self, CUfunction_attribute which, int *out)
{
    const fy_ptx_kernel *kernel = self->kernel;
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = (int)kernel->max_threads,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)kernel->shared_bytes,
        [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = (int)kernel->const_bytes,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)kernel->local_bytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = REGISTERS,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = (int)kernel->target,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = (int)kernel->target,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = (int)max_dynamic_shared(self),
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = self->carveout};
    REQUIRE(out && (size_t)which < FY_COUNT(values));
    *out = values[which];
    return CUDA_SUCCESS;
}

static CUresult set_attribute(CUfunction self, CUfunction_attribute which, int value)
{
    if (which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
        REQUIRE(value >= -1 && value <= 100);
        self->carveout = value;
        return CUDA_SUCCESS;
    }
    int limit = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    REQUIRE(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0 &&
            value <= limit - (int)self->kernel->shared_bytes);
    self->max_dynamic_shared = value;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **out, CUfunction function)
{
    ENTER(ON_OBJECT);
    REQUIRE_HANDLE(function, FUNCTION);
    REQUIRE(out);
    *out = function->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *out, CUfunction function)
{
    ENTER(ON_OBJECT);
    REQUIRE_HANDLE(function, FUNCTION);
    REQUIRE(out);
    *out = function->module;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    ENTER(IN_CONTEXT);
    TRY(function_find(function, current_context(), &function));
    return get_parameter(function, index, offset, size);
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size)
{
    ENTER(PLAIN);
    CUfunction function = NULL;
    TRY(kernel_function(kernel, NULL, &function));
    return get_parameter(function, index, offset, size);
}

CUresult cuFuncGetAttribute(int *out, CUfunction_attribute which, CUfunction function)
{
    ENTER(IN_CONTEXT);
    TRY(function_find(function, current_context(), &function));
    return get_attribute(function, which, out);
}

CUresult cuKernelGetAttribute(int *out, CUfunction_attribute which, CUkernel kernel,
                              CUdevice device)
{
    ENTER(PLAIN);
    CUfunction function = NULL;
    TRY(function_on(kernel, device, &function));
    return get_attribute(function, which, out);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value)
{
    ENTER(IN_CONTEXT);
    TRY(function_find(function, current_context(), &function));
    return set_attribute(function, which, value);
}

CUresult cuKernelSetAttribute(CUfunction_attribute which, int value, CUkernel kernel,
                              CUdevice device)
{
    ENTER(PLAIN);
    CUfunction function = NULL;
    TRY(function_on(kernel, device, &function));
    return set_attribute(function, which, value);
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache choice)
{
    ENTER(IN_CONTEXT);
    REQUIRE(choice <= CU_FUNC_CACHE_PREFER_EQUAL);
    return function_find(function, current_context(), &function);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache choice, CUdevice device)
{
    ENTER(PLAIN);
    REQUIRE(choice <= CU_FUNC_CACHE_PREFER_EQUAL);
    return function_on(kernel, device, &(CUfunction){NULL});
}

size_t resident_blocks(CUfunction function, size_t threads, size_t shared)
{
    if (threads == 0 || threads > function->kernel->max_threads ||
        shared > max_dynamic_shared(function))
        return 0;
    shared += function->kernel->shared_bytes +
              (size_t)attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
    size_t by_threads = (size_t)attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) /
                        fy_round_up(threads, WARP);
    size_t by_shared =
        (size_t)attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / shared;
    return FY_MIN(FY_MIN(by_threads, by_shared),
                  (size_t)attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR));
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *out, CUfunction function, int threads,
                                                     size_t shared)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out && threads > 0);
    TRY(function_find(function, current_context(), &function));
    *out = (int)resident_blocks(function, (size_t)threads, shared);
    return CUDA_SUCCESS;
}

/* The one flag is about a GPU's caches. */
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *out, CUfunction function,
                                                              int threads, size_t shared,
                                                              unsigned flags)
{
    REQUIRE(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    return cuOccupancyMaxActiveBlocksPerMultiprocessor(out, function, threads, shared);
}

/* The largest of the sizes that keep most threads resident. It goes through the entry points, since
 * the caller's function must run without the lock. */
CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                          CUoccupancyB2DSize shared_for, size_t shared, int limit)
{
    REQUIRE(grid && block && limit >= 0);
    int size = 0;
    TRY(cuFuncGetAttribute(&size, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    *grid = *block = 0;
    for (size = limit ? FY_MIN(size, limit) : size; size > 0; size = (size - 1) / WARP * WARP) {
        int blocks = 0;
        TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, size,
                                                        shared_for ? shared_for(size) : shared));
        blocks *= attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
        if (blocks * size > *grid * *block) {
            *grid = blocks;
            *block = size;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction function,
                                                   CUoccupancyB2DSize shared_for, size_t shared,
                                                   int limit, unsigned flags)
{
    REQUIRE(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    return cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_for, shared, limit);
}
