/* The linker. The calls that load a single input use one too. */
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "driver/code/code.h"
#include "driver/code/module.h"
#include "driver/context/resolve.h"

struct ferry_linker {
    fy_object object;
    ferry_context *context;
    int max_registers;
    unsigned flags;
    fy_code *inputs;
    size_t count, capacity;
    bool linked;
    char remarks[FY_LOG_SIZE]; /* NVRTC's */
    char info_log[FY_LOG_SIZE];
    char error_log[FY_LOG_SIZE];
};

static void destroy(void *object)
{
    ferry_linker *self = object;
    for (size_t i = 0; i < self->count; i++)
        fy_code_clear(&self->inputs[i]);
    free(self->inputs);
    ferry_release(self->context);
    free(self);
}

static const fy_class linker_class = {"a linker", destroy};

ferry_status ferry_linker_create(ferry_context *context, int max_registers, unsigned flags,
                                 ferry_linker **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    FY_REQUIRE_FLAGS(flags, FERRY_LINK_LINEINFO);
    if (max_registers < 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "max_registers must not be negative, and is %d",
                       max_registers);

    FERRY_AUTO ferry_linker *self = fy_object_new(&linker_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(fy_context_resolve(context, &self->context));
    self->max_registers = max_registers;
    self->flags = flags;
    *out = ferry_retain(self);
    return FERRY_OK;
}

static void append(char log[FY_LOG_SIZE], const char *text)
{
    size_t length = strlen(log);
    snprintf(log + length, FY_LOG_SIZE - length, "%s", text);
}

static ferry_status add_code(ferry_linker *self, const void *data, size_t size,
                             ferry_code_kind kind, const char *name)
{
    FERRY_TRY(fy_reserve(&self->inputs, &self->capacity, self->count + 1, sizeof *self->inputs));
    FERRY_TRY(fy_code_copy(data, size, kind, name, &self->inputs[self->count]));
    self->count++;
    return FERRY_OK;
}

static ferry_status add_source(ferry_linker *self, const char *data, size_t size, const char *name,
                               const char *const *options)
{
    __attribute__((cleanup(fy_code_clear))) fy_code source = {0};
    FERRY_AUTO ferry_memory *ptx = NULL;
    FERRY_AUTO ferry_memory *log = NULL;
    FERRY_TRY(fy_code_copy(data, size, FERRY_CODE_CU, name, &source));
    FERRY_TRY(ferry_nvrtc_compile(self->context, source.data, source.name, options, &ptx, &log));
    FERRY_TRY(
        add_code(self, ferry_host_pointer(ptx), ferry_memory_size(ptx), FERRY_CODE_PTX, name));
    append(self->remarks, ferry_host_pointer(log));
    return FERRY_OK;
}

ferry_status ferry_linker_add_data(ferry_linker *self, const void *data, size_t size,
                                   ferry_code_kind kind, const char *name)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &linker_class);
    FY_REQUIRE(data);
    if (kind != FERRY_CODE_CU)
        return add_code(self, data, size, kind, name);
    const char *options[] = {self->flags & FERRY_LINK_LINEINFO ? "-lineinfo" : NULL, NULL};
    return add_source(self, data, size, name, options);
}

ferry_status ferry_linker_add_ptx(ferry_linker *self, const char *ptx, const char *name)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(ptx);
    return ferry_linker_add_data(self, ptx, strlen(ptx), FERRY_CODE_PTX, name);
}

ferry_status ferry_linker_add_cu(ferry_linker *self, const char *source, const char *name)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(source);
    return ferry_linker_add_data(self, source, strlen(source), FERRY_CODE_CU, name);
}

ferry_status ferry_linker_add_file(ferry_linker *self, const char *path, ferry_code_kind kind)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &linker_class);
    FY_REQUIRE(path);
    FY_AUTO_FREE char *data = NULL;
    size_t size = 0;
    FERRY_TRY(fy_code_read(path, kind, &data, &size));
    return ferry_linker_add_data(self, data, size, kind, path);
}

ferry_status ferry_linker_add_file_guess_ext(ferry_linker *self, const char *path)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &linker_class);
    FY_REQUIRE(path);
    ferry_code_kind kind = FERRY_CODE_PTX;
    if (fy_code_kind_of_path(path, &kind))
        return ferry_linker_add_file(self, path, kind);

    const char *dot = strrchr(path, '.');
    if (!dot || strchr(dot, '/'))
        return FY_FAIL(FERRY_RUNTIME_ERROR, "cannot tell how to link %s, which has no extension",
                       path);
    return FY_FAIL(FERRY_RUNTIME_ERROR, "cannot tell how to link %s: the extension %s is unknown",
                   path, dot);
}

ferry_status ferry_linker_complete(ferry_linker *self, ferry_module **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &linker_class);
    FY_REQUIRE(out);
    if (self->count == 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "the linker has no input");

    char info_log[FY_LOG_SIZE] = "";
    memset(self->error_log, 0, FY_LOG_SIZE);
    fy_link link = {.inputs = self->inputs,
                    .count = self->count,
                    .max_registers = self->max_registers,
                    .lineinfo = self->flags & FERRY_LINK_LINEINFO,
                    .info_log = info_log,
                    .error_log = self->error_log};
    ferry_status status = fy_module_load(self->context, &link, self->remarks, out);
    memcpy(self->info_log, self->remarks, FY_LOG_SIZE);
    append(self->info_log, info_log);
    if (status != FERRY_OK && !*self->error_log)
        append(self->error_log, fy_cause());
    self->linked = true;
    return status;
}

static ferry_status get_log(const ferry_linker *self, bool errors, const char **out)
{
    FY_REQUIRE_OBJECT(self, &linker_class);
    FY_REQUIRE(out);
    if (!self->linked)
        return FY_FAIL(FERRY_VALUE_ERROR, "there is no log before the first link");
    *out = errors ? self->error_log : self->info_log;
    return FERRY_OK;
}

ferry_status ferry_linker_info_log(const ferry_linker *self, const char **out)
{
    FY_PUBLIC_CALL();
    return get_log(self, false, out);
}

ferry_status ferry_linker_error_log(const ferry_linker *self, const char **out)
{
    FY_PUBLIC_CALL();
    return get_log(self, true, out);
}

static ferry_status create_module(ferry_context *context, const void *data, size_t size,
                                  ferry_code_kind kind, const char *name,
                                  const char *const *options, ferry_module **out)
{
    FY_REQUIRE(out);
    FERRY_AUTO ferry_linker *linker = NULL;
    FERRY_TRY(ferry_linker_create(context, 0, 0, &linker));
    FERRY_TRY(kind == FERRY_CODE_CU ? add_source(linker, data, size, name, options)
                                    : add_code(linker, data, size, kind, name));
    return ferry_linker_complete(linker, out);
}

ferry_status ferry_create_module_ptx(ferry_context *context, const char *ptx, ferry_module **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(ptx);
    return create_module(context, ptx, strlen(ptx), FERRY_CODE_PTX, "<ptx>", NULL, out);
}

ferry_status ferry_create_module_image(ferry_context *context, const void *image, size_t size,
                                       ferry_module **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(image);
    return create_module(context, image, size, fy_code_kind_of_image(image, size), "<image>", NULL,
                         out);
}

ferry_status ferry_create_module_cu(ferry_context *context, const char *source,
                                    const char *const *options, ferry_module **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(source);
    return create_module(context, source, strlen(source), FERRY_CODE_CU, "<source>", options, out);
}

ferry_status ferry_create_module_file(ferry_context *context, const char *path, ferry_module **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(path);
    FY_AUTO_FREE char *data = NULL;
    size_t size = 0;
    ferry_code_kind kind = FERRY_CODE_PTX;
    (void)fy_code_kind_of_path(path, &kind);
    FERRY_TRY(fy_code_read(path, kind, &data, &size));
    if (kind != FERRY_CODE_CU)
        kind = fy_code_kind_of_image(data, size);
    return create_module(context, data, size, kind, path, NULL, out);
}
