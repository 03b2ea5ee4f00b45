#include "driver/code/module.h"

#include <search.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "driver/order/reclaim.h"
#include "driver/platform/platform.h"

void fy_entry_free(void *entry)
{
    fy_entry *self = entry;
    free(self->kernel.parameter_sizes);
    free(self->name);
    free(self);
}

static void dispose(fy_resource *resource, ferry_context *context)
{
    ferry_module *self = FY_ITEM(resource, ferry_module, resource);
    if (self->program)
        context->backend->modules->unload(self->program);
    tdestroy(self->entries, fy_entry_free);
    fy_resource_reset(resource);
    pthread_mutex_destroy(&self->lock);
    free((void *)self->names);
    free(self->info_log);
    free(self);
}

static void destroy(void *object)
{
    if (fy_driver_is_forked())
        return;
    ferry_module *self = object;
    ferry_context *context = self->context;
    fy_resource_retire(&self->resource, context);
    ferry_release(context);
}

static const fy_resource_class resource_class = {.dispose = dispose, .stalls = true};
const fy_class fy_module_class = {"a module", destroy};

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static ferry_status list_kernels(ferry_module *self)
{
    size_t capacity = 0;
    for (const char *name;
         (name = fy_module_operations(self)->kernel_name(self->program, self->name_count));) {
        FERRY_TRY(fy_reserve((void *)&self->names, &capacity, self->name_count + 1, sizeof name));
        self->names[self->name_count++] = name;
    }
    if (self->names)
        qsort((void *)self->names, self->name_count, sizeof *self->names, compare_names);
    return FERRY_OK;
}

static ferry_status keep_log(ferry_module *self, const char *first, const char *second)
{
    size_t size = strlen(first) + strlen(second) + 1;
    self->info_log = fy_malloc(size);
    if (!self->info_log)
        return FERRY_MEMORY_ERROR;
    snprintf(self->info_log, size, "%s%s", first, second);
    return FERRY_OK;
}

ferry_status fy_module_load(ferry_context *context, const fy_link *link, const char *remarks,
                            ferry_module **out)
{
    FERRY_TRY(fy_driver_enter());
    fy_backlog *backlog = &context->backlogs[FY_MODULE_BACKLOG];
    fy_context_throttle(context, backlog, backlog->limit);
    FERRY_AUTO ferry_module *self = fy_object_new(&fy_module_class, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->resource.type = &resource_class;
    self->resource.object = self;
    self->resource.backlog = backlog;
    self->resource.weight = 1;
    self->context = ferry_retain(context);
    pthread_mutex_init(&self->lock, NULL);

    FERRY_TRY(context->backend->attribute(context->device->id, "MULTIPROCESSOR_COUNT",
                                          &self->multiprocessors));
    FERRY_TRY(context->backend->modules->load(context->native, link, &self->program));
    FERRY_TRY(keep_log(self, remarks, link->info_log));
    FERRY_TRY(list_kernels(self));
    *out = ferry_retain(self);
    return FERRY_OK;
}

ferry_context *ferry_module_context(const ferry_module *self)
{
    return fy_object_is(self, &fy_module_class) ? self->context : NULL;
}

const char *ferry_module_info_log(const ferry_module *self)
{
    return fy_object_is(self, &fy_module_class) ? self->info_log : NULL;
}

size_t ferry_module_kernel_count(const ferry_module *self)
{
    return fy_object_is(self, &fy_module_class) ? self->name_count : 0;
}

const char *ferry_module_kernel_name(const ferry_module *self, size_t index)
{
    return index < ferry_module_kernel_count(self) ? self->names[index] : NULL;
}

static void release_owner(void *module)
{
    ferry_release(module);
}

ferry_status ferry_module_get_global_symbol(ferry_module *self, const char *name,
                                            ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_module_class);
    FY_REQUIRE(name);
    FY_REQUIRE(out);
    FERRY_TRY(fy_driver_enter());

    fy_address address = 0;
    size_t size = 0;
    ferry_status status =
        fy_module_operations(self)->find_global(self->program, name, &address, &size);
    if (status == FERRY_KEY_ERROR)
        return FY_FAIL(FERRY_CUDA_API_ERROR, "the module has no global named '%.500s'", name);
    FERRY_TRY(status);
    FERRY_TRY(ferry_memory_from_pointer(self->context, (void *)(uintptr_t)address, size,
                                        release_owner, self, out));
    ferry_retain(self);
    return FERRY_OK;
}
