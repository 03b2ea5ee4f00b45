#include "backend/cuda/program.h"

#include <string.h>

#include "base/alloc.h"

static ferry_status ask_for_kernels(fy_cuda_program *self)
{
    unsigned count = 0;
    FERRY_TRY(FY_CUDA_CALL(self->native, ModuleGetFunctionCount, &count, self->module));
    if (count == 0)
        return FERRY_OK;
    FY_AUTO_FREE CUfunction *functions = fy_calloc(count, sizeof(CUfunction));
    if (!functions)
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(FY_CUDA_CALL(self->native, ModuleEnumerateFunctions, functions, count, self->module));
    for (unsigned i = 0; i < count; i++) {
        const char *name = NULL;
        FERRY_TRY(FY_CUDA_CALL(self->native, FuncGetName, &name, functions[i]));
        FERRY_TRY(fy_prototypes_add(&self->kernels, name, strlen(name)));
    }
    return FERRY_OK;
}

static ferry_status list_kernels(fy_cuda_program *self, const fy_link *link)
{
    if (fy_cuda_describes_kernels())
        return ask_for_kernels(self);
    for (const fy_code *code = link->inputs; code < link->inputs + link->count; code++)
        if (code->kind == FERRY_CODE_PTX)
            FERRY_TRY(fy_prototypes_read(&self->kernels, code->data));
    return FERRY_OK;
}

static void unload(fy_program *program)
{
    fy_cuda_program *self = (fy_cuda_program *)program;
    if (self->module)
        FY_CUDA_UNDO(self->native, ModuleUnload, self->module);
    fy_prototypes_clear(&self->kernels);
    free(self);
}

static ferry_status load(fy_native_context *native, const fy_link *link, fy_program **out)
{
    fy_cuda_program *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->native = fy_cuda_context_of(native);
    CUmodule module = NULL;
    ferry_status status = fy_cuda_link(self->native, link, &module);
    if (status == FERRY_OK) {
        self->module = module;
        status = list_kernels(self, link);
    }
    if (status == FERRY_OK)
        *out = (fy_program *)self;
    else
        unload((fy_program *)self);
    return status;
}

static const char *kernel_name(const fy_program *program, size_t index)
{
    const fy_prototypes *kernels = &((const fy_cuda_program *)program)->kernels;
    return index < kernels->count ? kernels->items[index].name : NULL;
}

static ferry_status find_global(fy_program *program, const char *name, fy_address *address,
                                size_t *size)
{
    const fy_cuda_program *self = (fy_cuda_program *)program;
    CUresult result = CUDA_SUCCESS;
    CUdeviceptr found = 0;
    ferry_status status =
        FY_CUDA_ASK(self->native, &result, ModuleGetGlobal, &found, size, self->module, name);
    *address = found;
    return result == CUDA_ERROR_NOT_FOUND ? FERRY_KEY_ERROR : status;
}

const struct fy_module_operations fy_cuda_modules = {
    .load = load,
    .unload = unload,
    .kernel_name = kernel_name,
    .find_kernel = fy_cuda_find_kernel,
    .find_global = find_global,
    .set_cache = fy_cuda_set_cache,
    .set_carveout = fy_cuda_set_carveout,
    .occupancy = fy_cuda_occupancy,
    .launch = fy_cuda_launch,
};
