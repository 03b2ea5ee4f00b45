/* Start-up, the checks that every call goes through, handles, and the names of errors. */
#include "compat/cuda/driver.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/intervals.h"
#include "compat/cuda/faults.h"
#include "compat/cuda/graph.h"

driver_state driver = {.lock = PTHREAD_MUTEX_INITIALIZER};
_Thread_local bool in_callback;

static _Atomic pid_t owner; /* the process that called cuInit */
static _Thread_local const char *call_name;
static fy_intervals handles;

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    fprintf(stderr, "%s: ", flavour.name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(arguments);
}

void complain(const char *what)
{
    say("%s: %s", call_name ? call_name : "queued work", what);
    if (flavour.misused)
        flavour.misused();
}

CUresult unsupported(const char *what)
{
    char text[256];
    snprintf(text, sizeof text, "%s is not supported on the CPU", what);
    return misuse(CUDA_ERROR_NOT_SUPPORTED, text);
}

static CUresult admit(const char *name, call_kind kind)
{
    CUcontext context = current_context();
    if (kind == ON_OBJECT)
        kind = flavour.strict ? IN_CONTEXT : PLAIN;
    if (kind == RELEASING && !context && flavour.strict)
        return misuse(CUDA_ERROR_INVALID_CONTEXT, "there is no current context");
    if (kind == IN_CONTEXT) {
        if (!context)
            return CUDA_ERROR_INVALID_CONTEXT;
        if (!handle_is(context, CONTEXT) || (flavour.strict && context->references == 0))
            return CUDA_ERROR_CONTEXT_IS_DESTROYED;
        TRY(fatal_fault(context));
    }
    TRY(capture_admit_call(name));
    return flavour.admit ? flavour.admit(name, kind) : CUDA_SUCCESS;
}

CUresult call_enter(const char *name, call_kind kind)
{
    call_name = name;
    if (in_callback)
        return misuse(CUDA_ERROR_NOT_PERMITTED, "a host function called the driver");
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

void *handle_new(handle_kind kind, size_t size)
{
    void *self = calloc(1, size);
    fy_interval entry = {(uintptr_t)self, 1, (void *)(uintptr_t)kind};
    if (self && fy_intervals_add(&handles, entry) == FERRY_OK)
        return self;
    free(self);
    return NULL;
}

void handle_forget(const void *handle)
{
    fy_intervals_remove(&handles, (uintptr_t)handle);
}

void handle_free(void *handle)
{
    handle_forget(handle);
    free(handle);
}

bool handle_is(const void *handle, handle_kind kind)
{
    const fy_interval *entry = fy_intervals_find(&handles, (uintptr_t)handle, 1);
    return entry && (uintptr_t)entry->value == kind;
}

/* The queues of a parent mean nothing in its child, whose copy of the lock may be held. */
static void finish_at_exit(int status, void *unused)
{
    (void)unused;
    if (owner != getpid() || in_callback)
        return;
    finish_all_work();
    pthread_mutex_lock(&driver.lock);
    bool missed = faults_were_missed();
    pthread_mutex_unlock(&driver.lock);
    if (missed && driver.checks == FY_CHECK_ALL && (uint8_t)status == 0) {
        say("the program never waited for work that had a fault, so its exit status is 1");
        /* glibc lets a handler do this: the other handlers still run, and the last status holds. */
        exit(EXIT_FAILURE);
    }
}

static CUresult initialise(void)
{
    if (owner != 0)
        return CUDA_SUCCESS;
    TRY(flavour.configure());
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && (*visible == '\0' || *visible == '-'))
        return CUDA_ERROR_NO_DEVICE;
    driver.device_count = FY_MIN(driver.device_count, MAX_DEVICES);
    if (!flavour.strict && on_exit(finish_at_exit, NULL) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    owner = getpid();
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags)
{
    REQUIRE(flags == 0);
    if (owner != 0)
        return owner == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
    pthread_mutex_lock(&driver.lock);
    CUresult result = initialise();
    pthread_mutex_unlock(&driver.lock);
    return result;
}

CUresult cuDriverGetVersion(int *version)
{
    REQUIRE(version);
    if (flavour.strict) {
        ENTER(PLAIN);
        *version = driver.version;
    } else {
        /* Programs ask before cuInit. A toolkit of 12 lacks nothing that the forms of 13 need. */
        int toolkit = CUDA_VERSION;
        *version = FY_MAX(toolkit, 13000);
    }
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult result, const char **out)
{
    static const struct {
        CUresult result;
        const char *name;
    } results[] = {
#define RESULT(name) {name, #name},
#include "cuda-results.inc"
    };
    REQUIRE(out);
    *out = NULL;
    for (size_t i = 0; i < FY_COUNT(results) && !*out; i++)
        if (results[i].result == result)
            *out = results[i].name;
    return *out ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult result, const char **out)
{
    TRY(cuGetErrorName(result, out));
    *out = result == CUDA_SUCCESS ? "no error" : flavour.error_text;
    return CUDA_SUCCESS;
}
