/* Start-up, the checks that every call goes through, and failures on demand. */
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "compat/cuda/graph.h"
#include "tests/standin/controls.h"

driver_state driver = {.lock = PTHREAD_MUTEX_INITIALIZER};
_Thread_local bool in_callback;

static _Atomic pid_t owner; /* the process that called cuInit */

static atomic_bool waits_fail;

static struct {
    const char *name;
    long countdown;
    CUresult result;
    const char *latest, *victim;
} planned;

void misuse(const char *what)
{
    fprintf(stderr, "stand-in driver: %s\n", what);
    abort();
}

void *allocate(size_t size)
{
    void *block = calloc(1, size);
    if (!block)
        misuse("the host has no memory left");
    return block;
}

static CUresult planned_failure(const char *name, call_kind kind)
{
    bool counts = planned.name ? strncmp(name, planned.name, strlen(planned.name)) == 0
                               : kind == PLAIN || kind == IN_CONTEXT;
    /* Polling counts once, or its length would decide how many calls there are to fail. */
    if (counts) {
        counts = name != planned.latest || !strstr(name, "Query");
        planned.latest = name;
    }
    if (!counts || planned.countdown == 0 || --planned.countdown > 0)
        return CUDA_SUCCESS;
    planned.victim = name;
    if (planned.result == CUDA_ERROR_LAUNCH_FAILED && kind == IN_CONTEXT)
        current_context()->fault = planned.result;
    return planned.result;
}

static CUresult admit(const char *name, call_kind kind)
{
    CUcontext context = current_context();
    if (kind == RELEASING && !context)
        misuse("something was given back with no current context");
    if (kind == IN_CONTEXT) {
        if (!context)
            return CUDA_ERROR_INVALID_CONTEXT;
        TRY(context->references > 0 ? context->fault : CUDA_ERROR_CONTEXT_IS_DESTROYED);
    }
    if (waits_fail && (strstr(name, "Synchronize") || strcmp(name, "cuMemHostAlloc") == 0))
        return CUDA_ERROR_UNKNOWN;
    TRY(capture_admit_call(name));
    return planned_failure(name, kind);
}

CUresult call_enter(const char *name, call_kind kind)
{
    if (in_callback)
        misuse("a host function called the driver");
    if (owner != getpid())
        return CUDA_ERROR_NOT_INITIALIZED;
    pthread_mutex_lock(&driver.lock);
    CUresult result = admit(name, kind);
    if (result != CUDA_SUCCESS)
        pthread_mutex_unlock(&driver.lock);
    return result;
}

void call_leave(const CUresult *entered)
{
    if (*entered == CUDA_SUCCESS)
        pthread_mutex_unlock(&driver.lock);
}

static int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static CUresult initialise(void)
{
    TRY(planned_failure("cuInit", PLAIN));
    TRY((CUresult)setting("STANDIN_INIT", CUDA_SUCCESS));
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && (*visible == '\0' || *visible == '-'))
        return CUDA_ERROR_NO_DEVICE;
    driver.version = setting("STANDIN_VERSION", CUDA_VERSION);
    driver.device_count = FY_MIN(setting("STANDIN_DEVICES", 2), MAX_DEVICES);
    driver.peers = setting("STANDIN_PEERS", 1);
    driver.pools = setting("STANDIN_POOLS", 1);
    driver.concurrent_managed = setting("STANDIN_MANAGED", 1);
    owner = getpid();
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags)
{
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (owner != 0)
        return owner == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
    pthread_mutex_lock(&driver.lock);
    CUresult result = initialise();
    pthread_mutex_unlock(&driver.lock);
    return result;
}

CUresult cuDriverGetVersion(int *version)
{
    ENTER(PLAIN);
    *version = driver.version;
    return CUDA_SUCCESS;
}

#define RESULT(name)                           \
    {                                          \
        CUDA_ERROR_##name, "CUDA_ERROR_" #name \
    }

static const struct {
    CUresult result;
    const char *name;
} results[] = {
    RESULT(INVALID_VALUE),
    RESULT(OUT_OF_MEMORY),
    RESULT(NOT_INITIALIZED),
    RESULT(NO_DEVICE),
    RESULT(INVALID_DEVICE),
    RESULT(INVALID_IMAGE),
    RESULT(INVALID_CONTEXT),
    RESULT(NO_BINARY_FOR_GPU),
    RESULT(PEER_ACCESS_UNSUPPORTED),
    RESULT(INVALID_PTX),
    RESULT(UNSUPPORTED_PTX_VERSION),
    RESULT(INVALID_HANDLE),
    RESULT(NOT_FOUND),
    RESULT(NOT_READY),
    RESULT(ILLEGAL_ADDRESS),
    RESULT(CONTEXT_IS_DESTROYED),
    RESULT(ASSERT),
    RESULT(HOST_MEMORY_ALREADY_REGISTERED),
    RESULT(MISALIGNED_ADDRESS),
    RESULT(LAUNCH_FAILED),
    RESULT(COOPERATIVE_LAUNCH_TOO_LARGE),
    RESULT(SYSTEM_DRIVER_MISMATCH),
    RESULT(STREAM_CAPTURE_UNSUPPORTED),
    RESULT(STREAM_CAPTURE_INVALIDATED),
    RESULT(STREAM_CAPTURE_IMPLICIT),
    RESULT(UNKNOWN),
};

CUresult cuGetErrorName(CUresult result, const char **out)
{
    *out = NULL;
    for (size_t i = 0; i < FY_COUNT(results); i++)
        if (results[i].result == result)
            *out = results[i].name;
    return *out ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult result, const char **out)
{
    TRY(cuGetErrorName(result, out));
    *out = "reported by the stand-in";
    return CUDA_SUCCESS;
}

static void fail_call(const char *name, long nth, int result)
{
    pthread_mutex_lock(&driver.lock);
    planned.name = name;
    planned.countdown = nth;
    planned.result = (CUresult)result;
    planned.latest = planned.victim = NULL;
    pthread_mutex_unlock(&driver.lock);
}

static void fail_waits(bool on)
{
    waits_fail = on;
}

static const char *failed(void)
{
    pthread_mutex_lock(&driver.lock);
    const char *victim = planned.victim;
    pthread_mutex_unlock(&driver.lock);
    return victim;
}

static long live_objects(void)
{
    return driver.live_objects;
}

extern const standin_control_table standin_controls;
const standin_control_table standin_controls = {fail_call, fail_waits, failed, live_objects};
