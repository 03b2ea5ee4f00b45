#ifndef TESTS_LAUNCH_COMMON_H
#define TESTS_LAUNCH_COMMON_H

#include "tests/support/harness.h"

#define PTX_HEADER ".version 7.0\n.target sm_75\n.address_size 64\n"

static inline ferry_module *test_module(void)
{
    ferry_module *module = NULL;
    CK_OK(ferry_create_module_file(NULL, test_source_path("tests/launch/kernels.ptx"), &module));
    return module;
}

static inline ferry_function *function_of(ferry_module *module, const char *name)
{
    ferry_function *function = NULL;
    CK_OK(ferry_module_get_function(module, name, &function));
    return function;
}

/* A kernel of kernels.ptx. */
static inline ferry_function *test_function(const char *name)
{
    FERRY_AUTO ferry_module *module = test_module();
    return function_of(module, name);
}

static inline ferry_memory *zeroed(size_t size)
{
    ferry_memory *memory = NULL;
    CK_OK(ferry_memalloc(NULL, size, &memory));
    CK_OK(ferry_device_memset(memory, 0, size, NULL));
    return memory;
}

static inline int int_at(const ferry_memory *memory, size_t index)
{
    FERRY_AUTO ferry_memory *view = NULL;
    int value = 0;
    CK_OK(ferry_memory_view(memory, index * sizeof value, (index + 1) * sizeof value, &view));
    CK_OK(ferry_device_to_host(&value, view, sizeof value, NULL));
    return value;
}

/* What one thread of a kernel leaves in the int that is its only argument. */
static inline int result_of(ferry_module *module, const char *name)
{
    FERRY_AUTO ferry_function *function = function_of(module, name);
    FERRY_AUTO ferry_memory *out = zeroed(sizeof(int));
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(1, 1), out));
    return int_at(out, 0);
}

static inline int attribute_of(const ferry_function *function, ferry_function_attr attribute)
{
    int value = -1;
    CK_OK(ferry_function_attribute(function, attribute, &value));
    return value;
}

#endif
