/*
 * Python finds its own nvJitLink, in a wheel, in conda or in a toolkit, and opens it by its path.
 * So no library of the same name could come first, or know which one it stands for. The front
 * steps in where the program looks the functions up.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "compat/cuda/exec/front.h"

static symbol_finder *libc_dlsym(void)
{
    /* Its versions: since libdl joined libc, and before that on x86-64 and on the 64-bit others. */
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static symbol_finder *_Atomic found;
    for (size_t i = 0; !found && i < sizeof versions / sizeof *versions; i++)
        found = (symbol_finder *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return found;
}

/* A sanitizer calls this before its own strncmp() works. */
static const char *after(const char *text, const char *prefix)
{
    while (*prefix && *text == *prefix) {
        text++;
        prefix++;
    }
    return *prefix ? NULL : text;
}

/* A run path, or an absolute one, can lead a program to a GPU's driver whatever LD_LIBRARY_PATH
 * says. It then still gets the functions of the driver that lies beside this library. Its buffer is
 * kept out of dlsym(), where it would rule out the jump. */
__attribute__((noinline)) static void *driver_function(symbol_finder *find, void *library,
                                                       const char *name)
{
    void *found = find(library, name);
    Dl_info self;
    const char *slash =
        found && dladdr(driver_function, &self) ? strrchr(self.dli_fname, '/') : NULL;
    if (!slash)
        return found;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/libcuda.so.1", (int)(slash - self.dli_fname), self.dli_fname);
    void *driver = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *own = driver ? find(driver, name) : NULL;
    (void)dlerror();
    return own ? own : found;
}

/* RTLD_NEXT goes by the return address, so the last call must be a jump. This file is therefore
 * always optimised, and tests/exec/command.sh checks the effect. */
__attribute__((visibility("default"))) void *dlsym(void *restrict library,
                                                   const char *restrict name)
{
    symbol_finder *find = libc_dlsym();
    if (library != RTLD_NEXT && after(name, "nvJitLink"))
        return front_function(find, library, name);
    if (library != RTLD_NEXT && after(name, "cu") && name[2] >= 'A' && name[2] <= 'Z')
        return driver_function(find, library, name);
    /* NVRTC keeps the PTX that it made a cubin from, and hands it out in the same way. */
    const char *rest = after(name, "nvrtcGetCUBIN");
    if (rest)
        name = *rest ? "nvrtcGetPTXSize" : "nvrtcGetPTX";
    return find(library, name);
}
