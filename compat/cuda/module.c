#include "compat/cuda/module.h"

#include <stdio.h>

#include "base/alloc.h"
#include "compat/cuda/schedule.h"

/* The text may have megabytes, so it is searched once and not for each name. */
static CUresult keep_text(CUmodule self, fy_span code)
{
    static const char directive[] = ".entry ";
    size_t size = 0;
    self->text = strndup(code.data, code.size);
    FILE *names = self->text ? open_memstream(&self->entries, &size) : NULL;
    REQUIRE_MEMORY(names);
    const char *end = self->text + strlen(self->text);
    for (const char *at = self->text;
         (at = memmem(at, (size_t)(end - at), directive, strlen(directive)));) {
        at += strlen(directive);
        (void)fprintf(names, " %.*s ", (int)strcspn(at, "( \t\n"), at);
    }
    return fclose(names) == 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult module_new(CUcontext context, fy_span code, bool lazy, log_buffer log, CUmodule *out)
{
    CUmodule self = handle_new(MODULE, sizeof *self);
    REQUIRE_MEMORY(self);
    self->context = context;
    CUresult result =
        lazy ? keep_text(self, code) : compile_image(context, code, log, &self->program);
    if (result != CUDA_SUCCESS) {
        free(self->text);
        free(self->entries);
        handle_free(self);
        return result;
    }
    driver.live_objects++;
    *out = self;
    return CUDA_SUCCESS;
}

void module_free(CUmodule self)
{
    handle_forget(self);
    for (CUfunction each = self->functions; each; each = each->next)
        handle_forget(each);
    if (flavour.strict || self->launches > 0)
        drain(self->context);
    for (CUfunction each = self->functions, next; each; each = next) {
        next = each->next;
        free(each);
    }
    fy_ptx_free(self->program);
    free(self->text);
    free(self->entries);
    free(self);
    driver.live_objects--;
}

static CUresult prepare(CUmodule self)
{
    if (flavour.strict && self->context != current_context())
        return CUDA_ERROR_INVALID_HANDLE;
    if (self->program)
        return CUDA_SUCCESS;
    CUresult result =
        compile_image(self->context, fy_span_of(self->text), (log_buffer){0}, &self->program);
    if (result != CUDA_SUCCESS)
        complain("the PTX of a fatbin does not load");
    return result;
}

CUresult function_prepare(CUfunction self)
{
    TRY(prepare(self->module));
    if (self->kernel ||
        fy_ptx_find_kernel(self->module->program, self->name, &self->kernel) == FERRY_OK)
        return CUDA_SUCCESS;
    say("%s", ferry_last_error());
    return CUDA_ERROR_INVALID_PTX;
}

static bool has_kernel(CUmodule self, const char *name)
{
    if (!self->program) {
        size_t length = strlen(name);
        for (const char *at = self->entries; length > 0 && (at = strstr(at, name)); at++)
            if (at > self->entries && at[-1] == ' ' && at[length] == ' ')
                return true;
        return false;
    }
    const char *each = NULL;
    for (size_t i = 0; (each = fy_ptx_kernel_name(self->program, i)) && strcmp(each, name) != 0;)
        i++;
    return each;
}

CUresult module_function(CUmodule self, const char *name, CUfunction *out)
{
    REQUIRE(name && out);
    CUfunction function = self->functions;
    while (function && strcmp(function->name, name) != 0)
        function = function->next;
    if (!function) {
        if (!has_kernel(self, name))
            return CUDA_ERROR_NOT_FOUND;
        function = handle_new(FUNCTION, sizeof *function + strlen(name) + 1);
        REQUIRE_MEMORY(function);
        *function = (struct CUfunc_st){
            .module = self, .max_dynamic_shared = -1, .carveout = -1, .next = self->functions};
        memcpy(function->name, name, strlen(name) + 1);
        self->functions = function;
    }
    *out = function;
    return CUDA_SUCCESS;
}

CUresult module_global(CUmodule self, const char *name, CUdeviceptr *address, size_t *size)
{
    REQUIRE(name);
    TRY(prepare(self));
    fy_ptx_region variable;
    if (fy_ptx_find_global(self->program, name, &variable) != FERRY_OK)
        return CUDA_ERROR_NOT_FOUND;
    if (address)
        *address = variable.base;
    if (size)
        *size = variable.size;
    return CUDA_SUCCESS;
}

static CUresult load(CUmodule *out, const char *name, const void *code, size_t size, log_buffer log)
{
    REQUIRE(out);
    CUcontext context = current_context();
    if (flavour.strict)
        drain(context);
    TRY(fatal_fault(context));
    fy_span ptx;
    TRY(read_code(name, code, size, log, &ptx));
    return module_new(context, ptx, is_fatbin(code, size), log, out);
}

CUresult cuModuleLoadDataEx(CUmodule *out, const void *code, unsigned count, CUjit_option *options,
                            void **values)
{
    ENTER(IN_CONTEXT);
    return load(out, "the module", code, UNKNOWN_SIZE, error_log(count, options, values));
}

CUresult cuModuleLoadData(CUmodule *out, const void *code)
{
    return cuModuleLoadDataEx(out, code, 0, NULL, NULL);
}

CUresult cuModuleLoadFatBinary(CUmodule *out, const void *code)
{
    return cuModuleLoadDataEx(out, code, 0, NULL, NULL);
}

CUresult cuModuleLoad(CUmodule *out, const char *path)
{
    ENTER(IN_CONTEXT);
    FY_AUTO_FREE char *data = NULL;
    size_t size = 0;
    TRY(read_code_file(path, &data, &size));
    return load(out, path, data, size, (log_buffer){0});
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER(RELEASING);
    REQUIRE_HANDLE(module, MODULE);
    if (module->library)
        return CUDA_ERROR_NOT_PERMITTED;
    CUcontext context = module->context;
    if (flavour.strict && module->launches > 0 && context->fault == CUDA_SUCCESS)
        complain("a module was unloaded while a launch of it was queued");
    module_free(module);
    return fatal_fault(context);
}

/* Loading may be lazy, so the first lookup of a kernel may wait for the device too. */
CUresult cuModuleGetFunction(CUfunction *out, CUmodule module, const char *name)
{
    ENTER(ON_OBJECT);
    REQUIRE_HANDLE(module, MODULE);
    TRY(module_function(module, name, out));
    CUcontext context = module->context;
    if (!flavour.strict || (*out)->loaded)
        return CUDA_SUCCESS;
    (*out)->loaded = true;
    drain(context);
    return fatal_fault(context);
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module)
{
    ENTER(ON_OBJECT);
    REQUIRE_HANDLE(module, MODULE);
    REQUIRE(count);
    TRY(prepare(module));
    for (*count = 0; fy_ptx_kernel_name(module->program, *count);)
        ++*count;
    return CUDA_SUCCESS;
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule module)
{
    ENTER(ON_OBJECT);
    REQUIRE_HANDLE(module, MODULE);
    REQUIRE(functions || count == 0);
    TRY(prepare(module));
    const char *name = NULL;
    for (unsigned i = 0; i < count && (name = fy_ptx_kernel_name(module->program, i)); i++)
        TRY(module_function(module, name, &functions[i]));
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    ENTER(ON_OBJECT);
    REQUIRE_HANDLE(module, MODULE);
    return module_global(module, name, address, size);
}
