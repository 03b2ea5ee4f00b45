/* Libraries and their kernels, which belong to no context.
 * Each context gets a module of its own. */
#include "base/alloc.h"
#include "compat/cuda/module.h"

struct CUlib_st {
    char *text;
    CUmodule modules;
    CUkernel kernels;
};

struct CUkern_st {
    CUlibrary library;
    CUkernel next;
    char name[];
};

/* With no context it is any of its modules, which is enough to tell what it holds. */
static CUresult module_in(CUlibrary library, CUcontext context, log_buffer log, CUmodule *out)
{
    REQUIRE_HANDLE(library, LIBRARY);
    CUmodule module = library->modules;
    while (module && context && module->context != context)
        module = module->next;
    if (!module) {
        if (!context)
            TRY(primary_context(0, &context));
        TRY(module_new(context, fy_span_of(library->text), false, log, &module));
        module->library = library;
        module->next = library->modules;
        library->modules = module;
    }
    *out = module;
    return CUDA_SUCCESS;
}

static void library_free(CUlibrary self)
{
    handle_forget(self);
    for (CUkernel each = self->kernels, next; each; each = next) {
        next = each->next;
        handle_free(each);
    }
    for (CUmodule each = self->modules, next; each; each = next) {
        next = each->next;
        module_free(each);
    }
    free(self->text);
    free(self);
}

static CUresult load(CUlibrary *out, const char *name, const void *code, size_t size,
                     log_buffer log)
{
    REQUIRE(out);
    fy_span ptx;
    TRY(read_code(name, code, size, log, &ptx));
    CUlibrary self = handle_new(LIBRARY, sizeof *self);
    REQUIRE_MEMORY(self);
    self->text = strndup(ptx.data, ptx.size);
    CUresult result = self->text ? module_in(self, current_context(), log, &(CUmodule){NULL})
                                 : CUDA_ERROR_OUT_OF_MEMORY;
    if (result == CUDA_SUCCESS)
        *out = self;
    else
        library_free(self);
    return result;
}

/* A library's own options say only whether the caller keeps the code. */
CUresult cuLibraryLoadData(CUlibrary *out, const void *code, CUjit_option *options, void **values,
                           unsigned count, CUlibraryOption *own_options, void **own_values,
                           unsigned own_count)
{
    ENTER(PLAIN);
    REQUIRE(own_count == 0 || (own_options && own_values));
    return load(out, "the library", code, UNKNOWN_SIZE, error_log(count, options, values));
}

CUresult cuLibraryLoadFromFile(CUlibrary *out, const char *path, CUjit_option *options,
                               void **values, unsigned count, CUlibraryOption *own_options,
                               void **own_values, unsigned own_count)
{
    ENTER(PLAIN);
    REQUIRE(own_count == 0 || (own_options && own_values));
    FY_AUTO_FREE char *data = NULL;
    size_t size = 0;
    TRY(read_code_file(path, &data, &size));
    return load(out, path, data, size, error_log(count, options, values));
}

CUresult cuLibraryUnload(CUlibrary library)
{
    ENTER(SWITCHING);
    REQUIRE_HANDLE(library, LIBRARY);
    library_free(library);
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetModule(CUmodule *out, CUlibrary library)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out);
    return module_in(library, current_context(), (log_buffer){0}, out);
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    ENTER(IN_CONTEXT);
    CUmodule module = NULL;
    TRY(module_in(library, current_context(), (log_buffer){0}, &module));
    return module_global(module, name, address, size);
}

static CUresult kernel_named(CUlibrary library, const char *name, CUkernel *out)
{
    TRY(module_function(library->modules, name, &(CUfunction){NULL}));
    CUkernel self = library->kernels;
    while (self && strcmp(self->name, name) != 0)
        self = self->next;
    if (!self) {
        self = handle_new(KERNEL, sizeof *self + strlen(name) + 1);
        REQUIRE_MEMORY(self);
        *self = (struct CUkern_st){library, library->kernels};
        memcpy(self->name, name, strlen(name) + 1);
        library->kernels = self;
    }
    *out = self;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *out, CUlibrary library, const char *name)
{
    ENTER(PLAIN);
    REQUIRE_HANDLE(library, LIBRARY);
    REQUIRE(out && name);
    return kernel_named(library, name, out);
}

CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary library)
{
    ENTER(PLAIN);
    REQUIRE_HANDLE(library, LIBRARY);
    REQUIRE(count);
    for (*count = 0; fy_ptx_kernel_name(library->modules->program, *count);)
        ++*count;
    return CUDA_SUCCESS;
}

CUresult cuLibraryEnumerateKernels(CUkernel *kernels, unsigned count, CUlibrary library)
{
    ENTER(PLAIN);
    REQUIRE_HANDLE(library, LIBRARY);
    REQUIRE(kernels || count == 0);
    const char *name = NULL;
    for (unsigned i = 0; i < count && (name = fy_ptx_kernel_name(library->modules->program, i));
         i++)
        TRY(kernel_named(library, name, &kernels[i]));
    return CUDA_SUCCESS;
}

CUresult kernel_function(CUkernel kernel, CUcontext context, CUfunction *out)
{
    REQUIRE_HANDLE(kernel, KERNEL);
    CUmodule module = NULL;
    TRY(module_in(kernel->library, context, (log_buffer){0}, &module));
    TRY(module_function(module, kernel->name, out));
    return function_prepare(*out);
}

CUresult cuKernelGetFunction(CUfunction *out, CUkernel kernel)
{
    ENTER(IN_CONTEXT);
    return kernel_function(kernel, current_context(), out);
}

CUresult cuKernelGetName(const char **out, CUkernel kernel)
{
    ENTER(PLAIN);
    REQUIRE_HANDLE(kernel, KERNEL);
    REQUIRE(out);
    *out = kernel->name;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetLibrary(CUlibrary *out, CUkernel kernel)
{
    ENTER(PLAIN);
    REQUIRE_HANDLE(kernel, KERNEL);
    REQUIRE(out);
    *out = kernel->library;
    return CUDA_SUCCESS;
}
