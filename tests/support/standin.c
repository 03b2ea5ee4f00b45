#include "tests/support/standin.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "tests/support/harness.h"

void *test_standin_symbol(const char *name)
{
#ifndef TEST_STANDIN
    (void)name;
    test_skip("needs the stand-in driver, which needs the CUDA Toolkit and shared libraries");
#else
    void *library = dlopen(TEST_STANDIN, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, name) : NULL;
    ck_assert_msg(symbol, "%s", dlerror());
    setenv("FERRY_CUDA_DRIVER", TEST_STANDIN, 1);
    return symbol;
#endif
}

const standin_control_table *test_use_standin(void)
{
    unsetenv("FERRY_BACKEND");
    unsetenv("CUDA_VISIBLE_DEVICES");
    return test_standin_symbol("standin_controls");
}
