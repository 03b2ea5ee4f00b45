/* Modules and their functions. */
#ifndef FY_MODULE_H
#define FY_MODULE_H

#include "backend/modules.h"
#include "driver/order/resource.h"

/* A kernel that has been looked up. The module owns it. */
typedef struct fy_entry {
    fy_kernel kernel;
    char *name;
} fy_entry;

void fy_entry_free(void *entry);

struct ferry_module {
    fy_object object;
    fy_resource resource;
    ferry_context *context; /* held until the last release */
    fy_program *program;
    char *info_log;
    const char **names; /* sorted */
    size_t name_count;
    int multiprocessors;
    pthread_mutex_t lock; /* for `entries` */
    void *entries;        /* a tree of tsearch(), by name */
};

struct ferry_function {
    fy_object object;
    ferry_module *module; /* held */
    const fy_entry *entry;
};

extern const fy_class fy_module_class;
extern const fy_class fy_function_class;

/* `remarks` is what the CUDA C compiler said, and starts the info log. */
FERRY_CHECKED ferry_status fy_module_load(ferry_context *context, const fy_link *link,
                                          const char *remarks, ferry_module **out);

static inline const struct fy_module_operations *fy_module_operations(const ferry_module *self)
{
    return self->context->backend->modules;
}

static inline int fy_function_attribute(const ferry_function *self, ferry_function_attr attribute)
{
    return self->entry->kernel.attributes[attribute];
}

#endif
