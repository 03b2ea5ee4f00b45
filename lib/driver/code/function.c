#include <search.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "driver/code/module.h"
#include "driver/platform/platform.h"

static void destroy(void *object)
{
    ferry_function *self = object;
    ferry_release(self->module);
    free(self);
}

const fy_class fy_function_class = {"a function", destroy};

static ferry_status no_such_kernel(const ferry_module *module, const char *name)
{
    char list[FY_MESSAGE_SIZE / 2] = "none";
    size_t length = 0;
    size_t shown = 0;
    for (; shown < module->name_count; shown++) {
        const char *each = module->names[shown];
        if (length + strlen(each) + sizeof ", " > sizeof list)
            break;
        length +=
            (size_t)snprintf(list + length, sizeof list - length, "%s%s", shown ? ", " : "", each);
    }
    if (shown == module->name_count)
        return FY_FAIL(FERRY_CUDA_API_ERROR, "the module has no kernel named '%.500s'; it has %s",
                       name, list);
    return FY_FAIL(FERRY_CUDA_API_ERROR,
                   "the module has no kernel named '%.500s'; it has %s, and %zu more", name, list,
                   module->name_count - shown);
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const fy_entry *)left)->name, ((const fy_entry *)right)->name);
}

static ferry_status add_entry(ferry_module *module, fy_entry *entry, const char *name)
{
    entry->name = fy_strdup(name);
    if (!entry->name)
        return FERRY_MEMORY_ERROR;
    ferry_status status =
        fy_module_operations(module)->find_kernel(module->program, name, &entry->kernel);
    FERRY_TRY(status == FERRY_KEY_ERROR ? no_such_kernel(module, name) : status);
    if (!tsearch(entry, &module->entries, compare_entries))
        return FY_FAIL(FERRY_MEMORY_ERROR, "out of host memory for a kernel's entry");
    return FERRY_OK;
}

static ferry_status find_entry(ferry_module *module, const char *name, const fy_entry **out)
{
    fy_entry *const *known =
        tfind(&(fy_entry){.name = (char *)name}, &module->entries, compare_entries);
    if (known) {
        *out = *known;
        return FERRY_OK;
    }
    fy_entry *entry = fy_calloc(1, sizeof *entry);
    if (!entry)
        return FERRY_MEMORY_ERROR;
    ferry_status status = add_entry(module, entry, name);
    if (status == FERRY_OK)
        *out = entry;
    else
        fy_entry_free(entry);
    return status;
}

ferry_status ferry_module_get_function(ferry_module *self, const char *name, ferry_function **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_module_class);
    FY_REQUIRE(name);
    FY_REQUIRE(out);
    FERRY_TRY(fy_driver_enter());

    const fy_entry *entry = NULL;
    pthread_mutex_lock(&self->lock);
    ferry_status status = find_entry(self, name, &entry);
    pthread_mutex_unlock(&self->lock);
    FERRY_TRY(status);

    ferry_function *function = fy_object_new(&fy_function_class, sizeof *function);
    if (!function)
        return FERRY_MEMORY_ERROR;
    function->module = ferry_retain(self);
    function->entry = entry;
    *out = function;
    return FERRY_OK;
}

const char *ferry_function_name(const ferry_function *self)
{
    return fy_object_is(self, &fy_function_class) ? self->entry->name : NULL;
}

ferry_module *ferry_function_module(const ferry_function *self)
{
    return fy_object_is(self, &fy_function_class) ? self->module : NULL;
}

void *ferry_function_handle(const ferry_function *self)
{
    if (!fy_object_is(self, &fy_function_class) || !self->entry->kernel.handle)
        return NULL;
    self->module->resource.exposed = true; /* other code may launch it */
    return self->entry->kernel.handle;
}

int ferry_function_parameter_count(const ferry_function *self)
{
    return fy_object_is(self, &fy_function_class) ? self->entry->kernel.parameter_count : 0;
}

size_t ferry_function_parameter_size(const ferry_function *self, int index)
{
    bool exists = index >= 0 && index < ferry_function_parameter_count(self);
    return exists ? self->entry->kernel.parameter_sizes[index] : 0;
}

bool ferry_function_is_compiled(const ferry_function *self, const char **reason)
{
    const bool is_function = fy_object_is(self, &fy_function_class);
    const char *why = is_function ? "a GPU runs only compiled code" : "it is not a function";
    bool is_compiled = is_function;
    if (is_function && fy_module_operations(self->module)->is_compiled)
        is_compiled = fy_module_operations(self->module)->is_compiled(&self->entry->kernel, &why);
    if (reason)
        *reason = why;
    return is_compiled;
}

ferry_status ferry_function_attribute(const ferry_function *self, ferry_function_attr attribute,
                                      int *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_function_class);
    FY_REQUIRE(out);
    if ((unsigned)attribute >= FY_FUNCTION_ATTRIBUTES)
        return FY_FAIL(FERRY_VALUE_ERROR, "unknown attribute %d", (int)attribute);
    *out = fy_function_attribute(self, attribute);
    return FERRY_OK;
}

ferry_status ferry_function_cache_config(ferry_function *self, ferry_cache_preference preference)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_function_class);
    if ((unsigned)preference > FERRY_PREFER_EQUAL)
        return FY_FAIL(FERRY_VALUE_ERROR, "unknown preference %d", (int)preference);
    FERRY_TRY(fy_driver_enter());
    const struct fy_module_operations *operations = fy_module_operations(self->module);
    return operations->set_cache ? operations->set_cache(&self->entry->kernel, preference)
                                 : FERRY_OK;
}

ferry_status ferry_function_set_shared_memory_carveout(ferry_function *self, int percent)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_function_class);
    if (percent < -1 || percent > 100)
        return FY_FAIL(FERRY_VALUE_ERROR, "the carveout must be between -1 and 100, not %d",
                       percent);
    FERRY_TRY(fy_driver_enter());
    const struct fy_module_operations *operations = fy_module_operations(self->module);
    return operations->set_carveout ? operations->set_carveout(&self->entry->kernel, percent)
                                    : FERRY_OK;
}
