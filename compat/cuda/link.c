/* From code to a program, and the driver's own linker. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/file.h"
#include "compat/cuda/module.h"
#include "compat/cuda/regions.h"
#include "compat/numba/grid_sync.h"

struct CUlinkState_st {
    log_buffer errors;
    image image;
};

typedef char source_name[256];

log_buffer error_log(unsigned count, const CUjit_option *options, void *const *values)
{
    log_buffer errors = {0};
    log_buffer information = {0};
    for (unsigned i = 0; options && values && i < count; i++) {
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
            errors.text = values[i];
        else if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            errors.size = (unsigned)(uintptr_t)values[i];
        else if (options[i] == CU_JIT_INFO_LOG_BUFFER)
            information.text = values[i];
        else if (options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES)
            information.size = (unsigned)(uintptr_t)values[i];
    }
    if (information.text && information.size)
        *information.text = '\0';
    if (!errors.text || !errors.size)
        return (log_buffer){0};
    *errors.text = '\0';
    return errors;
}

static CUresult refuse(CUresult result, log_buffer log, const char *reason)
{
    if (log.text)
        snprintf(log.text, log.size, "%s", reason);
    else
        say("%s", reason);
    return result;
}

CUresult read_code(const char *name, const void *code, size_t size, log_buffer log, fy_span *out)
{
    REQUIRE(code);
    if (find_ptx(code, size, out))
        return CUDA_SUCCESS;
    char reason[512];
    snprintf(reason, sizeof reason, "%.200s %s", name, without_ptx);
    return refuse(CUDA_ERROR_NO_BINARY_FOR_GPU, log, reason);
}

CUresult read_code_file(const char *path, char **data, size_t *size)
{
    REQUIRE(path);
    ferry_status status = fy_read_file(path, FY_PTX_MAX_TEXT, data, size);
    if (status == FERRY_OK)
        return CUDA_SUCCESS;
    return status == FERRY_MEMORY_ERROR ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_FILE_NOT_FOUND;
}

/* CUDA 13.0 reads PTX up to 9.0. */
static CUresult check_version(fy_span text, log_buffer log)
{
    int has[2] = {0};
    int reads[2] = {driver.version / 1000 - 4, driver.version % 1000 / 10};
    text = fy_span_find(text, ".version ");
    if (!fy_span_take(&text, ".version ") || !fy_span_take_number(&text, &has[0]) ||
        !fy_span_take(&text, ".") || !fy_span_take_number(&text, &has[1]) ||
        (has[0] == reads[0] ? has[1] <= reads[1] : has[0] < reads[0]))
        return CUDA_SUCCESS;
    char reason[128];
    snprintf(reason, sizeof reason, "Unsupported .version %d.%d; current version is '%d.%d'",
             has[0], has[1], reads[0], reads[1]);
    return refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, log, reason);
}

/* True if a text mentions the function without importing it. */
static bool defines_grid_sync(fy_span text)
{
    return fy_span_find(text, "cudaCGGetIntrinsicHandle").size && !fy_imports_grid_sync(text);
}

CUresult compile_image(CUcontext context, fy_span code, log_buffer log, fy_ptx_program **out)
{
    fy_span name;
    size_t count = 0;
    for (fy_span rest = code; count == 0 || rest.size; count++)
        (void)image_take(&rest, &name);
    FY_AUTO_FREE fy_ptx_source *sources = fy_calloc(count + 1, sizeof *sources);
    FY_AUTO_FREE source_name *names = fy_calloc(count, sizeof *names);
    REQUIRE_MEMORY(sources && names);

    bool imported = false;
    bool defined = false;
    for (size_t i = 0; i < count; i++) {
        fy_span text = image_take(&code, &name);
        if (flavour.strict)
            TRY(check_version(text, log));
        snprintf(names[i], sizeof names[i], "%.*s", FY_SPAN_EXCERPT(name));
        sources[i] = (fy_ptx_source){name.size ? names[i] : NULL, text.data, text.size};
        imported |= fy_imports_grid_sync(text);
        defined |= defines_grid_sync(text);
    }
    /* These functions are all that programs take from libcudadevrt, which is machine code. */
    if (imported && !defined && !flavour.strict)
        sources[count++] = (fy_ptx_source){"grid sync", fy_grid_sync_ptx, strlen(fy_grid_sync_ptx)};

    fy_ptx_memory memory = kernel_memory(context);
    ferry_status status = fy_ptx_load(sources, count, &memory, out);
    if (status == FERRY_OK)
        return CUDA_SUCCESS;
    return refuse(status == FERRY_MEMORY_ERROR ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_INVALID_PTX,
                  log, ferry_last_error());
}

CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *out)
{
    ENTER(IN_CONTEXT);
    REQUIRE(out);
    *out = handle_new(LINK, sizeof **out);
    REQUIRE_MEMORY(*out);
    (*out)->errors = error_log(count, options, values);
    driver.live_objects++;
    return CUDA_SUCCESS;
}

static CUresult add(CUlinkState link, CUjitInputType type, const void *data, size_t size,
                    const char *name)
{
    REQUIRE_HANDLE(link, LINK);
    /* An archive supplies only what is missing. If anything is, the link fails with its name. */
    if (type == CU_JIT_INPUT_LIBRARY && !flavour.strict)
        return CUDA_SUCCESS;
    fy_span ptx;
    TRY(read_code(name ? name : "an input", data, size, link->errors, &ptx));
    if (flavour.strict && type != CU_JIT_INPUT_PTX && !is_fatbin(data, size))
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (flavour.strict && ptx.size == size)
        complain("PTX does not end in a NUL");
    REQUIRE_MEMORY(image_add(&link->image, name, ptx));
    return CUDA_SUCCESS;
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void *data, size_t size,
                       const char *name, unsigned count, CUjit_option *options, void **values)
{
    ENTER(IN_CONTEXT);
    (void)error_log(count, options, values);
    return add(link, type, data, size, name);
}

CUresult cuLinkAddFile(CUlinkState link, CUjitInputType type, const char *path, unsigned count,
                       CUjit_option *options, void **values)
{
    ENTER(IN_CONTEXT);
    (void)error_log(count, options, values);
    FY_AUTO_FREE char *data = NULL;
    size_t size = 0;
    TRY(read_code_file(path, &data, &size));
    return add(link, type, data, size + 1, path);
}

CUresult cuLinkComplete(CUlinkState link, void **code, size_t *size)
{
    ENTER(IN_CONTEXT);
    REQUIRE_HANDLE(link, LINK);
    REQUIRE(code && link->image.text);
    fy_ptx_program *trial = NULL;
    TRY(compile_image(current_context(), (fy_span){link->image.text, link->image.size},
                      link->errors, &trial));
    fy_ptx_free(trial);
    *code = link->image.text;
    if (size)
        *size = link->image.size + 1;
    return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState link)
{
    ENTER(RELEASING);
    REQUIRE_HANDLE(link, LINK);
    free(link->image.text);
    handle_free(link);
    driver.live_objects--;
    return CUDA_SUCCESS;
}
