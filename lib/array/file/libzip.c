#include "array/file/libzip.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/error.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fy_libzip libzip;
static bool is_open;

#define SYMBOL(result, name, ...) {"zip_" #name, &libzip.name},

static const struct {
    const char *name;
    void *slot;
} symbols[] = {FY_LIBZIP_SYMBOLS(SYMBOL)};

/* Debian and Ubuntu long gave the same releases the number 4. */
static void *find_library(void)
{
    const char *path = secure_getenv("FERRY_LIBZIP");
    if (path && *path)
        return dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *library = dlopen("libzip.so.5", RTLD_NOW | RTLD_LOCAL);
    return library ? library : dlopen("libzip.so.4", RTLD_NOW | RTLD_LOCAL);
}

static ferry_status load(void)
{
    void *library = find_library();
    for (size_t i = 0; i < FY_COUNT(symbols); i++) {
        void *address = library ? dlsym(library, symbols[i].name) : NULL;
        if (!address)
            return FY_FAIL(FERRY_RUNTIME_ERROR,
                           ".npz archives need libzip: install it, or set FERRY_LIBZIP (%s)",
                           dlerror());
        memcpy(symbols[i].slot, (const void *)&address, sizeof address);
    }
    is_open = true;
    return FERRY_OK;
}

ferry_status fy_libzip_open(const fy_libzip **out)
{
    pthread_mutex_lock(&lock);
    ferry_status status = is_open ? FERRY_OK : load();
    pthread_mutex_unlock(&lock);
    *out = &libzip;
    return status;
}
