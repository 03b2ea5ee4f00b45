/* The driver's compiler and linker. */
#include <elf.h>
#include <string.h>

#include "backend/cuda/program.h"

enum {
    MAX_OPTIONS = 6
};

/* The driver writes to these for as long as a link lasts. */
typedef struct jit_options {
    unsigned count;
    CUjit_option names[MAX_OPTIONS];
    void *values[MAX_OPTIONS];
} jit_options;

/* Numbers travel in the pointers themselves. */
static void add_option(jit_options *self, CUjit_option name, uintptr_t value)
{
    self->names[self->count] = name;
    self->values[self->count++] = (void *)value;
}

static jit_options options_of(const fy_link *link)
{
    jit_options options = {0};
    add_option(&options, CU_JIT_INFO_LOG_BUFFER, (uintptr_t)link->info_log);
    add_option(&options, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, FY_LOG_SIZE - 1);
    add_option(&options, CU_JIT_ERROR_LOG_BUFFER, (uintptr_t)link->error_log);
    add_option(&options, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, FY_LOG_SIZE - 1);
    if (link->max_registers > 0)
        add_option(&options, CU_JIT_MAX_REGISTERS, (uintptr_t)link->max_registers);
    if (link->lineinfo)
        add_option(&options, CU_JIT_GENERATE_LINE_INFO, 1);
    return options;
}

static CUjitInputType input_type(ferry_code_kind kind)
{
    switch (kind) {
    case FERRY_CODE_CUBIN:
        return CU_JIT_INPUT_CUBIN;
    case FERRY_CODE_FATBIN:
        return CU_JIT_INPUT_FATBINARY;
    case FERRY_CODE_OBJECT:
        return CU_JIT_INPUT_OBJECT;
    case FERRY_CODE_LIBRARY:
        return CU_JIT_INPUT_LIBRARY;
    default:
        return CU_JIT_INPUT_PTX;
    }
}

/* A whole program is loaded as it is, which is quicker, and the only way for a finished cubin. */
static bool is_whole_program(const fy_link *link)
{
    const fy_code *code = link->inputs;
    if (link->count > 1)
        return false;
    if (code->kind != FERRY_CODE_CUBIN)
        return code->kind == FERRY_CODE_PTX || code->kind == FERRY_CODE_FATBIN;
    Elf64_Ehdr header;
    memcpy(&header, code->data, sizeof header);
    return header.e_type != ET_REL;
}

static ferry_status link_inputs(fy_cuda_context *native, const fy_link *link, CUlinkState state,
                                CUmodule *out)
{
    for (const fy_code *code = link->inputs; code < link->inputs + link->count; code++) {
        size_t size = code->size + (code->kind == FERRY_CODE_PTX);
        FERRY_TRY(FY_CUDA_CALL(native, LinkAddData, state, input_type(code->kind), code->data, size,
                               code->name, 0, NULL, NULL));
    }
    void *cubin = NULL;
    size_t size = 0;
    FERRY_TRY(FY_CUDA_CALL(native, LinkComplete, state, &cubin, &size));
    return FY_CUDA_CALL(native, ModuleLoadDataEx, out, cubin, 0, NULL, NULL);
}

static ferry_status load(fy_cuda_context *native, const fy_link *link, CUmodule *out)
{
    jit_options options = options_of(link);
    if (is_whole_program(link))
        return FY_CUDA_CALL(native, ModuleLoadDataEx, out, link->inputs->data, options.count,
                            options.names, options.values);

    CUlinkState state = NULL;
    FERRY_TRY(
        FY_CUDA_CALL(native, LinkCreate, options.count, options.names, options.values, &state));
    ferry_status status = link_inputs(native, link, state, out);
    FY_CUDA_UNDO(native, LinkDestroy, state);
    return status;
}

/* The driver's log has the line of an error, and both versions when PTX is too new for it. */
ferry_status fy_cuda_link(fy_cuda_context *native, const fy_link *link, CUmodule *out)
{
    ferry_status status = load(native, link, out);
    if (status != FERRY_CUDA_API_ERROR || atomic_load(&native->fault) != CUDA_SUCCESS)
        return status;
    return FY_FAIL(FERRY_LINKER_ERROR, "%s%s does not load on this CUDA %d.%d driver: %s%s%s",
                   link->inputs->name, link->count > 1 ? ", with the other inputs," : "",
                   fy_cuda.version / 1000, fy_cuda.version % 1000 / 10, fy_cause(),
                   *link->error_log ? "\n" : "", link->error_log);
}
