#include "driver/code/nvrtc_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ferry/device.h>

#include "base/arithmetic.h"
#include "base/error.h"

enum {
    OLDEST_MAJOR = 12
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fy_nvrtc nvrtc;
static bool is_open;

#define SYMBOL(result, name, ...) {"nvrtc" #name, &nvrtc.name},

static const struct {
    const char *name;
    void *slot;
} symbols[] = {FY_NVRTC_SYMBOLS(SYMBOL)};

static const char *toolkit(void)
{
    const char *home = secure_getenv("CUDA_HOME");
    return home && *home ? home : "/usr/local/cuda";
}

static void *open_version(int major)
{
    static const char *const folders[] = {NULL, "lib64", "lib"};
    void *library = NULL;
    for (size_t i = 0; !library && i < FY_COUNT(folders); i++) {
        char path[PATH_MAX];
        if (folders[i])
            snprintf(path, sizeof path, "%s/%s/libnvrtc.so.%d", toolkit(), folders[i], major);
        else
            snprintf(path, sizeof path, "libnvrtc.so.%d", major);
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    return library;
}

/* A later major version than the driver's would write PTX that the driver cannot read. */
static ferry_status open_library(int newest, void **out)
{
    const char *path = secure_getenv("FERRY_NVRTC");
    if (path && *path) {
        *out = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        return *out ? FERRY_OK
                    : FY_FAIL(FERRY_CUDA_SUPPORT_ERROR, "NVRTC does not load: %s", dlerror());
    }
    for (int major = newest; major >= OLDEST_MAJOR; major--)
        if ((*out = open_version(major)))
            return FERRY_OK;
    return FY_FAIL(FERRY_CUDA_SUPPORT_ERROR,
                   "NVRTC was not found: libnvrtc.so.%d is neither on the loader's path nor under "
                   "%s; set CUDA_HOME or FERRY_NVRTC",
                   newest, toolkit());
}

/* Where the headers of CUDA and of its C++ library lie, from some folder. */
typedef struct places {
    const char *headers, *cccl;
} places;

static bool has_headers(const char *root, places below, fy_nvrtc *out)
{
    char sample[PATH_MAX + sizeof "/cuda_fp16.h"];
    if (snprintf(out->headers, PATH_MAX, "%s/%s", root, below.headers) >= PATH_MAX ||
        snprintf(out->cccl_headers, PATH_MAX, "%s/%s", root, below.cccl) >= PATH_MAX)
        return false;
    snprintf(sample, sizeof sample, "%s/cuda_fp16.h", out->headers);
    return access(sample, R_OK) == 0;
}

/* Those beside the library are of its own version. In conda, its name is only a link to it. */
void fy_nvrtc_find_headers(const char *library, fy_nvrtc *out)
{
    static const places beside[] = {
        {"../include", "../include/cccl"}, /* a toolkit, and the wheels of CUDA 13 */
        {"../../cuda_runtime/include", "../../cuda_cccl/include"} /* the wheels of CUDA 12 */
    };
    char folder[PATH_MAX];
    if (library && realpath(library, folder)) {
        *strrchr(folder, '/') = '\0';
        for (size_t i = 0; i < FY_COUNT(beside); i++)
            if (has_headers(folder, beside[i], out))
                return;
    }
    if (!has_headers(toolkit(), (places){"include", "include/cccl"}, out))
        *out->headers = '\0';
}

static ferry_status load(int newest)
{
    void *library = NULL;
    FERRY_TRY(open_library(newest, &library));
    for (size_t i = 0; i < FY_COUNT(symbols); i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address) {
            dlclose(library);
            return FY_FAIL(FERRY_CUDA_SUPPORT_ERROR, "NVRTC is broken: it lacks %s",
                           symbols[i].name);
        }
        memcpy(symbols[i].slot, (const void *)&address, sizeof address);
    }
    Dl_info info;
    fy_nvrtc_find_headers(dladdr((void *)nvrtc.Version, &info) ? info.dli_fname : NULL, &nvrtc);
    is_open = true;
    return FERRY_OK;
}

ferry_status fy_nvrtc_open(const fy_nvrtc **out)
{
    int major = 0;
    int minor = 0;
    FERRY_TRY(ferry_driver_get_version(&major, &minor));
    pthread_mutex_lock(&lock);
    ferry_status status = is_open ? FERRY_OK : load(major);
    pthread_mutex_unlock(&lock);
    *out = &nvrtc;
    return status;
}
