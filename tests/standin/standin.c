/* The strict flavour of the driver in compat/cuda, with its settings and its failures on demand. */
#include <stdatomic.h>
#include <stdio.h>

#include "compat/cuda/driver.h"
#include "tests/standin/controls.h"

static atomic_bool waits_fail;

static struct {
    const char *name;
    long countdown;
    CUresult result;
    const char *latest, *victim;
} planned;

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
    if (planned.result == CUDA_ERROR_LAUNCH_FAILED && current_context())
        current_context()->fault = planned.result;
    return planned.result;
}

static CUresult admit(const char *name, call_kind kind)
{
    if (waits_fail && (strstr(name, "Synchronize") || strcmp(name, "cuMemHostAlloc") == 0))
        return CUDA_ERROR_UNKNOWN;
    return planned_failure(name, kind);
}

static int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

#define ATTRIBUTE(name) driver.attributes[CU_DEVICE_ATTRIBUTE_##name]

static CUresult configure(void)
{
    TRY(planned_failure("cuInit", PLAIN));
    TRY((CUresult)setting("STANDIN_INIT", CUDA_SUCCESS));
    driver.version = setting("STANDIN_VERSION", CUDA_VERSION);
    driver.device_count = setting("STANDIN_DEVICES", 2);
    driver.device_name = STANDIN_DEVICE_NAME;
    driver.memory = 8 * FY_GIB;
    driver.peers = setting("STANDIN_PEERS", 1);
    driver.late = true;
    driver.poisoned = 64 * FY_KIB;
    driver.poison = 0xcd;

    adopt_cpu_attributes();
    ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) = 9;
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = FY_PTX_MAX_SHARED;
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) =
        FY_PTX_MAX_SHARED + ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK);
    ATTRIBUTE(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) = 0;
    ATTRIBUTE(MEMORY_POOLS_SUPPORTED) = setting("STANDIN_POOLS", 1);
    ATTRIBUTE(CONCURRENT_MANAGED_ACCESS) = setting("STANDIN_MANAGED", 1);
    return CUDA_SUCCESS;
}

static entry_point *offer(const char *name, entry_point *found)
{
    char entry[128];
    snprintf(entry, sizeof entry, "%s,", name);
    const char *missing = getenv("STANDIN_MISSING");
    return missing && strstr(missing, entry) ? NULL : found;
}

const driver_flavour flavour = {
    .strict = true,
    .name = "stand-in driver",
    .error_text = "reported by the stand-in",
    .configure = configure,
    .offer = offer,
    .admit = admit,
    .misused = abort,
};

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
