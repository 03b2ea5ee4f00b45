#include "driver/platform/platform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/thread.h"

enum {
    REASON_SIZE = 512
};

typedef enum startup_state {
    UNTRIED,
    RUNNING,
    FAILED
} startup_state;

const fy_class fy_device_class = {.name = "a device"};

fy_platform_state fy_platform;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic startup_state state;
static atomic_bool forked;
static ferry_status failure;
static char reason[REASON_SIZE];
static char cuda_error[REASON_SIZE];

static const char fork_reason[] = "this process was forked after ferry had started, and a child "
                                  "cannot use the devices: fork before the first call, or exec";

static void note_fork(void)
{
    forked = true;
}

static void watch_forks(void)
{
    (void)pthread_atfork(NULL, NULL, note_fork);
}

bool fy_driver_is_forked(void)
{
    return atomic_load_explicit(&forked, memory_order_relaxed);
}

static ferry_status describe_device(const fy_backend *backend, int id)
{
    ferry_device *device = &fy_platform.devices[id];
    *device = (ferry_device){.object = FY_CONSTANT_OBJECT(&fy_device_class), .id = id};
    FERRY_TRY(backend->describe(id, &device->info));

    char *text = stpcpy(device->uuid, "GPU");
    for (size_t i = 0; i < sizeof device->info.uuid; i++) {
        bool dash = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text += snprintf(text, sizeof "-00", dash ? "-%02x" : "%02x", device->info.uuid[i]);
    }
    return FERRY_OK;
}

static ferry_status start(const fy_backend *backend, bool *absent)
{
    int count = 0;
    *absent = false;
    FERRY_TRY(backend->start(&count, &fy_platform.version, absent));
    fy_platform.device_count = FY_MIN(count, FY_MAX_DEVICES);
    for (int id = 0; id < fy_platform.device_count; id++)
        FERRY_TRY(describe_device(backend, id));
    fy_platform.backend = backend;
    return FERRY_OK;
}

static ferry_status start_cuda(bool *absent)
{
#ifdef FY_HAVE_CUDA
    return start(&fy_cuda_backend, absent);
#else
    *absent = true;
    return FY_FAIL(FERRY_CUDA_SUPPORT_ERROR, "ferry was built without the CUDA Toolkit");
#endif
}

static ferry_status start_named(const char *name, const char *source)
{
    bool absent;
    if (strcmp(name, "cuda") == 0)
        FERRY_TRY(start_cuda(&absent));
    else if (strcmp(name, "cpu") == 0)
        FERRY_TRY(start(&fy_cpu_backend, &absent));
    else
        return FY_FAIL(FERRY_VALUE_ERROR, "%s names the back end \"%s\"; choose cuda or cpu",
                       source, name);
    (void)snprintf(reason, sizeof reason, "chosen by %s", source);
    (void)snprintf(cuda_error, sizeof cuda_error, "CUDA is disabled by %s", source);
    return FERRY_OK;
}

static ferry_status start_default(void)
{
    const char *name = getenv("FERRY_BACKEND");
    if (name && *name)
        return start_named(name, "FERRY_BACKEND");

    bool absent;
    ferry_status status = start_cuda(&absent);
    (void)snprintf(reason, sizeof reason, "%s",
                   status == FERRY_OK ? "a GPU was found" : fy_cause());
    if (status == FERRY_OK || !absent)
        return status;
    memcpy(cuda_error, reason, sizeof cuda_error);
    return start(&fy_cpu_backend, &absent);
}

/* Starts the named back end, or with NULL the default one, whose failure is remembered. */
static ferry_status start_once(const char *name)
{
    FY_UNCANCELLABLE();
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    pthread_once(&watching, watch_forks);

    pthread_mutex_lock(&lock);
    ferry_status status = FERRY_OK;
    if (state == FAILED && !name) {
        status = FY_FAIL(failure, "%s", reason);
    } else if (state != RUNNING) {
        fy_call_state outer = fy_call;
        fy_call.quiet = false; /* the reason is taken from the message */
        status = name ? start_named(name, "ferry_select_backend()") : start_default();
        fy_call = outer;
        if (status == FERRY_OK) {
            state = RUNNING;
        } else if (!name) {
            (void)snprintf(reason, sizeof reason, "%s", fy_cause());
            failure = status;
            state = status == FERRY_MEMORY_ERROR ? UNTRIED : FAILED;
        }
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static ferry_status check_caller(void)
{
    if (fy_driver_is_forked())
        return FY_FAIL(FERRY_CUDA_DRIVER_ERROR, "%s", fork_reason);
    if (fy_in_host_function)
        return FY_FAIL(FERRY_CUDA_DRIVER_ERROR,
                       "a host function must not call the driver; it may only release objects");
    return FERRY_OK;
}

ferry_status fy_driver_enter(void)
{
    FERRY_TRY(check_caller());
    if (state != RUNNING)
        return start_once(NULL);
    fy_destroy_deferred();
    return FERRY_OK;
}

ferry_status ferry_select_backend(const char *name)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(name);
    if (strcmp(name, "cuda") != 0 && strcmp(name, "cpu") != 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "there is no back end \"%s\"; choose cuda or cpu", name);
    FERRY_TRY(check_caller());
    FERRY_TRY(start_once(name));
    if (strcmp(name, fy_platform.backend->name) != 0)
        return FY_FAIL(FERRY_RUNTIME_ERROR, "cannot choose %s: the %s back end has already started",
                       name, fy_platform.backend->name);
    return FERRY_OK;
}

bool ferry_is_available(void)
{
    FY_PUBLIC_CALL();
    return !fy_driver_is_forked() && (state == RUNNING || start_once(NULL) == FERRY_OK);
}

const char *ferry_backend_name(void)
{
    return ferry_is_available() ? fy_platform.backend->name : "none";
}

const char *ferry_backend_reason(void)
{
    return !ferry_is_available() && fy_driver_is_forked() ? fork_reason : reason;
}

const char *ferry_cuda_error(void)
{
    if (!ferry_is_available())
        return ferry_backend_reason();
    return fy_platform.backend->is_cuda ? NULL : cuda_error;
}

ferry_status ferry_driver_get_version(int *major, int *minor)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(major);
    FY_REQUIRE(minor);
    FERRY_TRY(fy_driver_enter());
    *major = fy_platform.version / 1000;
    *minor = fy_platform.version % 1000 / 10;
    return FERRY_OK;
}
