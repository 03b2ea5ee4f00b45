/* The kernels of a user's module. A kernel's detail is its context. */
#include <string.h>

#include "backend/cuda/program.h"
#include "base/alloc.h"
#include "base/arithmetic.h"

/* The driver has no count of parameters: it refuses the index after the last. */
static CUresult probe_parameter(CUfunction function, size_t index, size_t *size, bool *found)
{
    size_t offset = 0;
    CUresult result = fy_cuda.FuncGetParamInfo(function, index, &offset, size);
    *found = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_INVALID_VALUE ? CUDA_SUCCESS : result;
}

static ferry_status ask_for_parameters(fy_cuda_context *native, CUfunction function,
                                       fy_prototype *prototype)
{
    for (;;) {
        size_t size = 0;
        bool found = false;
        FERRY_TRY(FY_CUDA_IN(native, FuncGetParamInfo,
                             probe_parameter(function, prototype->count, &size, &found)));
        if (!found)
            return FERRY_OK;
        FERRY_TRY(fy_prototype_add_parameter(prototype, size));
    }
}

static ferry_status recall_parameters(const fy_prototypes *known, const char *name,
                                      fy_prototype *prototype, bool *found)
{
    for (const fy_prototype *each = known->items;
         each && each < known->items + known->count && !*found; each++) {
        *found = strcmp(each->name, name) == 0;
        for (size_t i = 0; *found && i < each->count; i++)
            FERRY_TRY(fy_prototype_add_parameter(prototype, each->sizes[i]));
    }
    return FERRY_OK;
}

static ferry_status find_parameters(const fy_cuda_program *program, const char *name,
                                    fy_kernel *kernel)
{
    fy_prototype prototype = {0};
    bool found = fy_cuda_describes_kernels();
    ferry_status status = found ? ask_for_parameters(program->native, kernel->handle, &prototype)
                                : recall_parameters(&program->kernels, name, &prototype, &found);
    if (status != FERRY_OK) {
        free(prototype.sizes);
        return status;
    }
    kernel->parameter_count = found ? (int)prototype.count : -1;
    kernel->parameter_sizes = prototype.sizes;
    return FERRY_OK;
}

static ferry_status find_attributes(fy_cuda_context *native, fy_kernel *kernel)
{
    static const CUfunction_attribute names[] = {
        [FERRY_FUNCTION_REGS] = CU_FUNC_ATTRIBUTE_NUM_REGS,
        [FERRY_FUNCTION_SHARED] = CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        [FERRY_FUNCTION_LOCAL] = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        [FERRY_FUNCTION_CONST] = CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
        [FERRY_FUNCTION_MAX_THREADS] = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK};
    for (size_t i = 0; i < FY_COUNT(names); i++)
        FERRY_TRY(FY_CUDA_CALL(native, FuncGetAttribute, &kernel->attributes[i], names[i],
                               kernel->handle));
    return FERRY_OK;
}

/* Raising the limit costs a launch that uses less nothing, so it is done once, for all of them. */
static ferry_status allow_all_shared_memory(fy_cuda_context *native, fy_kernel *kernel)
{
    int limit = 0;
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGetAttribute, &limit,
                            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, native->device));
    limit -= kernel->attributes[FERRY_FUNCTION_SHARED];
    kernel->attributes[FERRY_FUNCTION_MAX_DYNAMIC_SHARED] = limit;
    return FY_CUDA_CALL(native, FuncSetAttribute, kernel->handle,
                        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, limit);
}

/* cuModuleGetFunction also loads the kernel, so that its first launch does not have to. */
ferry_status fy_cuda_find_kernel(fy_program *program, const char *name, fy_kernel *out)
{
    const fy_cuda_program *self = (fy_cuda_program *)program;
    CUresult result = CUDA_SUCCESS;
    CUfunction function = NULL;
    ferry_status status =
        FY_CUDA_ASK(self->native, &result, ModuleGetFunction, &function, self->module, name);
    FERRY_TRY(result == CUDA_ERROR_NOT_FOUND ? FERRY_KEY_ERROR : status);

    out->detail = self->native;
    out->handle = function;
    FERRY_TRY(find_attributes(self->native, out));
    FERRY_TRY(allow_all_shared_memory(self->native, out));
    return find_parameters(self, name, out);
}

ferry_status fy_cuda_set_cache(const fy_kernel *kernel, ferry_cache_preference preference)
{
    static const CUfunc_cache choices[] = {[FERRY_PREFER_NONE] = CU_FUNC_CACHE_PREFER_NONE,
                                           [FERRY_PREFER_SHARED] = CU_FUNC_CACHE_PREFER_SHARED,
                                           [FERRY_PREFER_CACHE] = CU_FUNC_CACHE_PREFER_L1,
                                           [FERRY_PREFER_EQUAL] = CU_FUNC_CACHE_PREFER_EQUAL};
    return FY_CUDA_CALL(kernel->detail, FuncSetCacheConfig, kernel->handle, choices[preference]);
}

ferry_status fy_cuda_set_carveout(const fy_kernel *kernel, int percent)
{
    return FY_CUDA_CALL(kernel->detail, FuncSetAttribute, kernel->handle,
                        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percent);
}

ferry_status fy_cuda_occupancy(const fy_kernel *kernel, int threads, size_t shared, int *out)
{
    return FY_CUDA_CALL(kernel->detail, OccupancyMaxActiveBlocksPerMultiprocessor, out,
                        kernel->handle, threads, shared);
}
