/* Loading and linking. Of a fatbin only uncompressed PTX is of use, and machine code is of none. */
#include "compat/cuda/module.h"

#include <elf.h>
#include <stdio.h>

#include "base/error.h"
#include "compat/cuda/regions.h"
#include "compat/cuda/schedule.h"
#include "compat/cuda/unlisted.h"

#define LINKED_MAGIC "\x01stand-in link"

enum {
    MAX_INPUTS = 64
};

typedef struct log_buffer {
    char *text;
    size_t size;
} log_buffer;

/* Once complete, it is its own image. */
struct CUlinkState_st {
    char magic[sizeof LINKED_MAGIC];
    log_buffer errors;
    fy_ptx_source inputs[MAX_INPUTS];
    size_t count;
    fy_ptx_program *program;
};

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, size;
    uint64_t body_size;
} fatbin_header;

typedef struct fatbin_entry {
    uint16_t kind, version;
    uint32_t size;
    uint64_t body_size;
    uint32_t compressed_size;
} fatbin_entry;

static log_buffer error_log(unsigned count, const CUjit_option *options, void *const *values)
{
    log_buffer log = {0};
    for (unsigned i = 0; i < count; i++) {
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
            log.text = values[i];
        else if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            log.size = (uintptr_t)values[i];
    }
    return log;
}

static char *copy_text(const char *text, size_t size)
{
    return memcpy(allocate(size + 1), text, size);
}

static bool is_fatbin(const void *image)
{
    return strncmp(image, "\x50\xed\x55\xba", 4) == 0;
}

static char *ptx_of_fatbin(const char *image)
{
    fatbin_header header;
    fatbin_entry entry;
    memcpy(&header, image, sizeof header);
    const char *end = image + header.size + header.body_size;
    for (const char *at = image + header.size; at < end; at += entry.size + entry.body_size) {
        memcpy(&entry, at, sizeof entry);
        if (entry.kind == 1 && entry.compressed_size == 0)
            return copy_text(at + entry.size, entry.body_size);
    }
    return NULL;
}

/* CUDA 13.0 reads PTX up to 9.0. */
static CUresult check_version(const char *text, log_buffer log)
{
    const char *directive = strstr(text, ".version ");
    double version = directive ? strtod(directive + strlen(".version "), NULL) : 0;
    int major = driver.version / 1000 - 4;
    int minor = driver.version % 1000 / 10;
    if (version < major + minor / 10.0 + 0.05)
        return CUDA_SUCCESS;
    snprintf(log.text, log.size, "Unsupported .version %.1f; current version is '%d.%d'", version,
             major, minor);
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
}

static CUresult compile(const fy_ptx_source *sources, size_t count, log_buffer log,
                        fy_ptx_program **out)
{
    for (size_t i = 0; i < count; i++)
        TRY(check_version(sources[i].text, log));
    fy_ptx_memory memory = kernel_memory(current_context());
    ferry_status status = fy_ptx_load(sources, count, &memory, out);
    if (status == FERRY_OK)
        return CUDA_SUCCESS;
    snprintf(log.text, log.size, "%s", ferry_last_error());
    return status == FERRY_MEMORY_ERROR ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_INVALID_PTX;
}

static CUresult compile_text(const char *text, log_buffer log, fy_ptx_program **out)
{
    return compile(&(fy_ptx_source){NULL, text, strlen(text)}, 1, log, out);
}

static CUresult read_image(CUmodule self, const void *image, log_buffer log)
{
    if (strncmp(image, ELFMAG, SELFMAG) == 0)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (is_fatbin(image)) {
        self->text = ptx_of_fatbin(image);
        return self->text ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU;
    }
    if (strcmp(image, LINKED_MAGIC) != 0)
        return compile_text(image, log, &self->program);
    CUlinkState link = (CUlinkState)image;
    self->program = link->program;
    link->program = NULL;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *out, const void *image, unsigned count, CUjit_option *options,
                            void **values)
{
    ENTER(IN_CONTEXT);
    TRY(drain(current_context()));
    struct CUmod_st module = {.context = current_context()};
    TRY(read_image(&module, image, error_log(count, options, values)));
    *out = memcpy(allocate(sizeof module), &module, sizeof module);
    driver.live_objects++;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER(RELEASING);
    if (module->launches > 0 && module->context->fault == CUDA_SUCCESS)
        misuse("a module was unloaded while a launch of it was queued");
    CUresult fault = drain(module->context);
    for (CUfunction each = module->functions, next; each; each = next) {
        next = each->next;
        free(each);
    }
    fy_ptx_free(module->program);
    free(module->text);
    free(module);
    driver.live_objects--;
    return fault;
}

static CUresult module_prepare(CUmodule self)
{
    if (self->context != current_context())
        return CUDA_ERROR_INVALID_HANDLE;
    char problem[512] = "";
    if (!self->program && compile_text(self->text, (log_buffer){problem, sizeof problem},
                                       &self->program) != CUDA_SUCCESS)
        misuse(problem);
    return CUDA_SUCCESS;
}

CUresult function_prepare(CUfunction self)
{
    TRY(module_prepare(self->module));
    if (!self->kernel &&
        fy_ptx_find_kernel(self->module->program, self->name, &self->kernel) != FERRY_OK)
        return CUDA_ERROR_INVALID_PTX;
    return CUDA_SUCCESS;
}

static CUfunction function_named(CUmodule module, const char *name)
{
    for (CUfunction each = module->functions; each; each = each->next)
        if (strcmp(each->name, name) == 0)
            return each;
    CUfunction self = allocate(sizeof *self + strlen(name) + 1);
    *self =
        (struct CUfunc_st){.module = module, .max_dynamic_shared = -1, .next = module->functions};
    memcpy(self->name, name, strlen(name));
    return module->functions = self;
}

static bool has_kernel(CUmodule module, const char *name)
{
    if (!module->program) {
        char opening[256];
        snprintf(opening, sizeof opening, ".entry %s(", name);
        return strstr(module->text, opening);
    }
    const char *each = NULL;
    for (size_t i = 0; (each = fy_ptx_kernel_name(module->program, i)) && strcmp(each, name) != 0;)
        i++;
    return each;
}

/* Loading may be lazy, so the first lookup of a kernel may wait for the device too. */
CUresult cuModuleGetFunction(CUfunction *out, CUmodule module, const char *name)
{
    ENTER(IN_CONTEXT);
    if (!has_kernel(module, name))
        return CUDA_ERROR_NOT_FOUND;
    *out = function_named(module, name);
    bool was_loaded = (*out)->loaded;
    (*out)->loaded = true;
    return was_loaded ? CUDA_SUCCESS : drain(module->context);
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module)
{
    ENTER(IN_CONTEXT);
    TRY(module_prepare(module));
    for (*count = 0; fy_ptx_kernel_name(module->program, *count);)
        ++*count;
    return CUDA_SUCCESS;
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule module)
{
    ENTER(IN_CONTEXT);
    TRY(module_prepare(module));
    const char *name = NULL;
    for (unsigned i = 0; i < count && (name = fy_ptx_kernel_name(module->program, i)); i++)
        functions[i] = function_named(module, name);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    ENTER(IN_CONTEXT);
    TRY(module_prepare(module));
    fy_ptx_region variable;
    if (fy_ptx_find_global(module->program, name, &variable) != FERRY_OK)
        return CUDA_ERROR_NOT_FOUND;
    *address = variable.base;
    *size = variable.size;
    return CUDA_SUCCESS;
}

CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *out)
{
    ENTER(IN_CONTEXT);
    *out = allocate(sizeof **out);
    **out =
        (struct CUlinkState_st){.magic = LINKED_MAGIC, .errors = error_log(count, options, values)};
    driver.live_objects++;
    return CUDA_SUCCESS;
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void *data, size_t size,
                       const char *name, unsigned count, CUjit_option *options, void **values)
{
    ENTER(IN_CONTEXT);
    if (link->count == MAX_INPUTS || count > 0 || options || values)
        misuse("the stand-in links few inputs, and with no options of their own");
    if (type == CU_JIT_INPUT_PTX && !memchr(data, '\0', size))
        misuse("PTX does not end in a NUL");
    char *text = type == CU_JIT_INPUT_PTX ? copy_text(data, size) : NULL;
    if (type == CU_JIT_INPUT_FATBINARY && is_fatbin(data))
        text = ptx_of_fatbin(data);
    if (!text)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    link->inputs[link->count++] =
        (fy_ptx_source){copy_text(name, strlen(name)), text, strlen(text)};
    return CUDA_SUCCESS;
}

CUresult cuLinkComplete(CUlinkState link, void **image, size_t *size)
{
    ENTER(IN_CONTEXT);
    *image = link;
    *size = sizeof *link;
    return compile(link->inputs, link->count, link->errors, &link->program);
}

CUresult cuLinkDestroy(CUlinkState link)
{
    ENTER(RELEASING);
    for (size_t i = 0; i < link->count; i++) {
        free((void *)link->inputs[i].name);
        free((void *)link->inputs[i].text);
    }
    fy_ptx_free(link->program);
    free(link);
    driver.live_objects--;
    return CUDA_SUCCESS;
}
