#include "backend/cuda/driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/backend.h"
#include "base/arithmetic.h"

fy_cuda_driver fy_cuda;

typedef struct symbol {
    const char *name;
    int version;
    bool optional;
    void *slot;
} symbol;

#define REQUIRED(name, version) {"cu" #name, version, false, &fy_cuda.name},
#define OPTIONAL(name, version) {"cu" #name, version, true, &fy_cuda.name},

static const symbol symbols[] = {FY_CUDA_REQUIRED_SYMBOLS(REQUIRED)
                                     FY_CUDA_OPTIONAL_SYMBOLS(OPTIONAL)};

ferry_status fy_cuda_fail(const char *what, CUresult result)
{
    const char *name = NULL;
    const char *text = NULL;
    if (fy_cuda.GetErrorName && fy_cuda.GetErrorString &&
        fy_cuda.GetErrorName(result, &name) == CUDA_SUCCESS &&
        fy_cuda.GetErrorString(result, &text) == CUDA_SUCCESS)
        fy_set_error("%s: %s (%d): %s", what, name, (int)result, text);
    else
        fy_set_error("%s: CUDA error %d", what, (int)result);
    return result == CUDA_ERROR_OUT_OF_MEMORY ? FERRY_MEMORY_ERROR : FERRY_CUDA_API_ERROR;
}

/* The library is never closed: its threads may outlive any use of it. */
static ferry_status open_library(void **out, bool *absent)
{
    const char *path = secure_getenv("FERRY_CUDA_DRIVER");
    if (!path || !*path)
        path = "libcuda.so.1";
    *out = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (*out)
        return FERRY_OK;

    /* The loader has no error codes. A library that is there but unusable, or that lacks one of its
     * own dependencies, gets a text that differs from this one in its start or in its middle. */
    const char *reason = dlerror();
    bool named = strncmp(reason, path, strlen(path)) == 0;
    *absent = strchr(path, '/') ? access(path, F_OK) != 0
                                : named || strstr(reason, "Error loading shared library libcuda");
    return FY_FAIL(FERRY_CUDA_SUPPORT_ERROR, "the CUDA driver %s: %s",
                   *absent ? "was not found" : "does not load", reason);
}

static ferry_status lacks(const char *name)
{
    return FY_FAIL(FERRY_CUDA_SUPPORT_ERROR, "the CUDA driver is broken: it lacks %s", name);
}

/* Plain names give the oldest form of a function, and these two have had only one. */
static ferry_status initialise(void *library, CUresult *result)
{
    PFN_cuInit_v2000 init = (PFN_cuInit_v2000)dlsym(library, "cuInit");
    PFN_cuDriverGetVersion_v2020 get_version =
        (PFN_cuDriverGetVersion_v2020)dlsym(library, "cuDriverGetVersion");
    if (!init || !get_version)
        return lacks(init ? "cuDriverGetVersion" : "cuInit");

    fy_cuda.GetErrorName = (PFN_cuGetErrorName_v6000)dlsym(library, "cuGetErrorName");
    fy_cuda.GetErrorString = (PFN_cuGetErrorString_v6000)dlsym(library, "cuGetErrorString");
    *result = init(0);
    if (*result == CUDA_ERROR_STUB_LIBRARY)
        return FY_FAIL(FERRY_CUDA_SUPPORT_ERROR, "the CUDA driver is only the toolkit's stub");
    FERRY_TRY(fy_cuda_check("cuInit", *result));
    return fy_cuda_check("cuDriverGetVersion", get_version(&fy_cuda.version));
}

static ferry_status check_version(void)
{
    if (fy_cuda.version / 1000 >= CUDA_VERSION / 1000)
        return FERRY_OK;
    return FY_FAIL(FERRY_CUDA_SUPPORT_ERROR,
                   "the CUDA driver is too old: it supports CUDA %d.%d, and ferry was built with "
                   "CUDA %d; update the driver, or build with an earlier toolkit",
                   fy_cuda.version / 1000, fy_cuda.version % 1000 / 10, CUDA_VERSION / 1000);
}

static ferry_status resolve_symbols(void *library)
{
    PFN_cuGetProcAddress_v12000 find =
        (PFN_cuGetProcAddress_v12000)dlsym(library, "cuGetProcAddress_v2");
    if (!find)
        return lacks("cuGetProcAddress_v2");

    for (const symbol *each = symbols; each < symbols + FY_COUNT(symbols); each++) {
        void *address = NULL;
        /* Asking above the driver's own version is an error, not an absence. */
        if (each->version <= fy_cuda.version)
            FERRY_TRY(
                fy_cuda_check("cuGetProcAddress", find(each->name, &address, each->version,
                                                       CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL)));
        if (!address && !each->optional)
            return lacks(each->name);
        memcpy(each->slot, (const void *)&address, sizeof address);
    }
    return FERRY_OK;
}

static ferry_status start(int *device_count, bool *absent)
{
    void *library = NULL;
    FERRY_TRY(open_library(&library, absent));

    CUresult result = CUDA_SUCCESS;
    ferry_status status = initialise(library, &result);
    *absent = result == CUDA_ERROR_STUB_LIBRARY || result == CUDA_ERROR_NO_DEVICE;
    FERRY_TRY(status);
    FERRY_TRY(check_version());
    FERRY_TRY(resolve_symbols(library));
    FERRY_TRY(FY_CUDA_PLAIN(DeviceGetCount, device_count));
    *absent = *device_count == 0;
    return *absent ? FY_FAIL(FERRY_CUDA_SUPPORT_ERROR, "the CUDA driver has no device") : FERRY_OK;
}

ferry_status fy_cuda_start(int *device_count, int *version, bool *absent)
{
    int count = 0;
    *absent = false;
    if (start(&count, absent) != FERRY_OK)
        return FERRY_CUDA_SUPPORT_ERROR;
    *device_count = FY_MIN(count, FY_MAX_DEVICES);
    *version = fy_cuda.version;
    return FERRY_OK;
}
