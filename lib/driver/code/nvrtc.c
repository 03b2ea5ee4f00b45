/* CUDA C to PTX. */
#include <stdio.h>
#include <string.h>

#include <ferry/linker.h>

#include "base/alloc.h"
#include "base/file.h"
#include "driver/code/nvrtc_library.h"
#include "driver/context/resolve.h"
#include "driver/memory/memory.h"

enum {
    OWN_OPTIONS = 4
};

typedef struct compilation {
    const fy_nvrtc *nvrtc;
    fy_nvrtc_program *program;
    const char *name;
    const char **options;
    int option_count;
    char target[sizeof "--gpu-architecture=compute_2147483647"];
    char headers[sizeof "-I" + PATH_MAX];
    char cccl_headers[sizeof "-I" + PATH_MAX];
} compilation;

static ferry_status check(const fy_nvrtc *nvrtc, const char *call, int result)
{
    if (result == FY_NVRTC_SUCCESS)
        return FERRY_OK;
    return FY_FAIL(result == FY_NVRTC_OUT_OF_MEMORY ? FERRY_MEMORY_ERROR : FERRY_NVRTC_ERROR,
                   "%s: %s", call, nvrtc->GetErrorString(result));
}

#define CALL(nvrtc, name, ...) check((nvrtc), "nvrtc" #name, (nvrtc)->name(__VA_ARGS__))

ferry_status ferry_nvrtc_get_version(int *major, int *minor)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(major);
    FY_REQUIRE(minor);
    const fy_nvrtc *nvrtc = NULL;
    FERRY_TRY(fy_nvrtc_open(&nvrtc));
    return CALL(nvrtc, Version, major, minor);
}

/* The latest architecture that both NVRTC and the device have. */
static ferry_status choose_target(compilation *self, const fy_device_info *device)
{
    int count = 0;
    FERRY_TRY(CALL(self->nvrtc, GetNumSupportedArchs, &count));
    FY_AUTO_FREE int *supported = fy_calloc((size_t)count, sizeof *supported);
    if (!supported)
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(CALL(self->nvrtc, GetSupportedArchs, supported));

    int best = 0;
    for (int i = 0; i < count; i++)
        if (supported[i] > best && supported[i] <= 10 * device->major + device->minor)
            best = supported[i];
    if (best == 0)
        return FY_FAIL(FERRY_CUDA_SUPPORT_ERROR,
                       "this NVRTC cannot compile for compute capability %d.%d", device->major,
                       device->minor);
    snprintf(self->target, sizeof self->target, "--gpu-architecture=compute_%d", best);
    self->options[self->option_count++] = self->target;
    return FERRY_OK;
}

static bool has_option(const compilation *self, const char *short_name, const char *long_name)
{
    for (int i = 0; i < self->option_count; i++)
        if (strncmp(self->options[i], short_name, strlen(short_name)) == 0 ||
            strncmp(self->options[i], long_name, strlen(long_name)) == 0)
            return true;
    return false;
}

/* The user's come first, and replace those of ours that may not be given twice. */
static ferry_status gather_options(compilation *self, const char *const *options,
                                   const fy_device_info *device)
{
    size_t count = 0;
    while (options && options[count])
        count++;
    self->options = (const char **)fy_calloc(count + OWN_OPTIONS, sizeof *self->options);
    if (!self->options)
        return FERRY_MEMORY_ERROR;
    for (size_t i = 0; i < count; i++)
        self->options[self->option_count++] = options[i];

    if (!has_option(self, "-rdc", "--relocatable-device-code"))
        self->options[self->option_count++] = "--relocatable-device-code=true";
    if (*self->nvrtc->headers) {
        snprintf(self->headers, sizeof self->headers, "-I%s", self->nvrtc->headers);
        snprintf(self->cccl_headers, sizeof self->cccl_headers, "-I%s", self->nvrtc->cccl_headers);
        self->options[self->option_count++] = self->headers;
        self->options[self->option_count++] = self->cccl_headers;
    }
    return has_option(self, "-arch", "--gpu-architecture") ? FERRY_OK : choose_target(self, device);
}

static ferry_status get_log(const compilation *self, ferry_memory **out)
{
    size_t size = 0;
    FERRY_TRY(CALL(self->nvrtc, GetProgramLogSize, self->program, &size));
    FERRY_TRY(fy_memory_allocate_pageable(size, out));
    return CALL(self->nvrtc, GetProgramLog, self->program, fy_memory_host(*out));
}

static ferry_status get_ptx(const compilation *self, ferry_memory **out)
{
    size_t size = 0;
    FERRY_TRY(CALL(self->nvrtc, GetPTXSize, self->program, &size));
    if (size <= 1)
        return FY_FAIL(FERRY_NVRTC_ERROR, "NVRTC makes no PTX of %s with these options",
                       self->name);
    FERRY_TRY(fy_memory_allocate_pageable(size, out));
    return CALL(self->nvrtc, GetPTX, self->program, fy_memory_host(*out));
}

static ferry_status compile(compilation *self, const char *source, ferry_memory **ptx,
                            ferry_memory **log)
{
    FERRY_TRY(fy_skip_byte_order_mark(self->name, &source, &(size_t){strlen(source)}));
    FERRY_TRY(CALL(self->nvrtc, CreateProgram, &self->program, source, self->name, 0, NULL, NULL));
    int result = self->nvrtc->CompileProgram(self->program, self->option_count, self->options);
    FERRY_TRY(get_log(self, log));
    ferry_status status = check(self->nvrtc, "nvrtcCompileProgram", result);
    if (status != FERRY_OK)
        return FY_FAIL(status, "%s does not compile: %s\n%s", self->name, fy_cause(),
                       fy_memory_host(*log));
    return get_ptx(self, ptx);
}

static void finish(compilation *self)
{
    if (self->program)
        self->nvrtc->DestroyProgram(&self->program);
    free((void *)self->options);
}

ferry_status ferry_nvrtc_compile(ferry_context *context, const char *source, const char *name,
                                 const char *const *options, ferry_memory **ptx, ferry_memory **log)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(source);
    FY_REQUIRE(ptx);
    FERRY_AUTO ferry_context *resolved = NULL;
    FERRY_TRY(fy_context_resolve(context, &resolved));

    __attribute__((cleanup(finish))) compilation self = {.name = name ? name : "<source>"};
    FERRY_AUTO ferry_memory *code = NULL;
    FERRY_AUTO ferry_memory *remarks = NULL;
    FERRY_TRY(fy_nvrtc_open(&self.nvrtc));
    FERRY_TRY(gather_options(&self, options, &resolved->device->info));
    FERRY_TRY(compile(&self, source, &code, &remarks));
    *ptx = ferry_retain(code);
    if (log)
        *log = ferry_retain(remarks);
    return FERRY_OK;
}
