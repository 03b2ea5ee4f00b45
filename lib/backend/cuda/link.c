/* The driver's compiler and linker. */
#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "backend/cuda/program.h"
#include "base/alloc.h"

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

/* The two PTX versions in the driver's complaint that a text is too new for it. */
typedef struct versions {
    char label[8], latest[8];
} versions;

static bool read_versions(const char *log, versions *out)
{
    const char *complaint = strstr(log, "Unsupported .version ");
    return complaint &&
           sscanf(complaint, "Unsupported .version %7[0-9.]; current version is '%7[0-9.]'",
                  out->label, out->latest) == 2 &&
           strlen(out->latest) <= strlen(out->label) && strcmp(out->label, out->latest) != 0;
}

/* Whether the text had the label. Its length stays, and so do the columns in a later log. */
static bool relabel(char *text, const versions *found)
{
    bool changed = false;
    size_t length = strlen(found->label);
    while ((text = strstr(text, ".version"))) {
        text += strlen(".version");
        text += strspn(text, " \t");
        if (strspn(text, "0123456789.") == length && strncmp(text, found->label, length) == 0) {
            memset(text, ' ', length);
            memcpy(text, found->latest, strlen(found->latest));
            changed = true;
        }
    }
    return changed;
}

/*
 * A compiler labels PTX with its own version, whatever the code uses. So after the driver has
 * refused a label, the inputs that have it get the driver's, and are judged by their instructions.
 * `inputs` are copies of the link's.
 */
static ferry_status load_relabelled(fy_cuda_context *native, fy_link link, fy_code *inputs,
                                    versions found, CUmodule *out)
{
    ferry_status status = FERRY_CUDA_API_ERROR;
    link.inputs = inputs;
    do {
        bool changed = false;
        for (fy_code *code = inputs; code < inputs + link.count; code++)
            changed |= code->kind == FERRY_CODE_PTX && relabel(code->data, &found);
        if (!changed)
            break;
        memset(link.error_log, 0, FY_LOG_SIZE);
        status = load(native, &link, out);
    } while (status == FERRY_CUDA_API_ERROR && read_versions(link.error_log, &found));
    return status;
}

static ferry_status load_copies(fy_cuda_context *native, const fy_link *link, versions found,
                                CUmodule *out)
{
    FY_AUTO_FREE fy_code *inputs = fy_calloc(link->count, sizeof *inputs);
    ferry_status status = inputs ? FERRY_OK : FERRY_MEMORY_ERROR;
    size_t count = 0;
    for (; count < link->count && status == FERRY_OK; count++) {
        inputs[count] = link->inputs[count];
        inputs[count].data = fy_strndup(inputs[count].data, inputs[count].size);
        status = inputs[count].data ? FERRY_OK : FERRY_MEMORY_ERROR;
    }
    if (status == FERRY_OK)
        status = load_relabelled(native, *link, inputs, found, out);
    while (count > 0)
        free(inputs[--count].data);
    return status;
}

ferry_status fy_cuda_link(fy_cuda_context *native, const fy_link *link, CUmodule *out)
{
    ferry_status status = load(native, link, out);
    versions found;
    char note[96] = "";
    if (status == FERRY_CUDA_API_ERROR && read_versions(link->error_log, &found)) {
        (void)snprintf(note, sizeof note, ", which reads PTX %s and was given %s", found.latest,
                       found.label);
        status = load_copies(native, link, found, out);
    }
    if (status != FERRY_CUDA_API_ERROR || atomic_load(&native->fault) != CUDA_SUCCESS)
        return status;
    return FY_FAIL(FERRY_LINKER_ERROR, "%s%s does not load on this CUDA %d.%d driver%s: %s%s%s",
                   link->inputs->name, link->count > 1 ? ", with the other inputs," : "",
                   fy_cuda.version / 1000, fy_cuda.version % 1000 / 10, note, fy_cause(),
                   *link->error_log ? "\n" : "", link->error_log);
}
