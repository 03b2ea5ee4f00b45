/* The CPU back end's table, and the entries that have next to nothing to do. */
#include "backend/cpu/moments.h"
#include "backend/cpu/operations.h"
#include "backend/modules.h"
#include "base/alloc.h"

static ferry_status can_access_peer(int device, int peer, bool *out)
{
    *out = device != peer;
    return FERRY_OK;
}

static ferry_status active_device(int *out)
{
    *out = -1;
    return FERRY_OK;
}

static ferry_status open_context(int device, fy_native_context **out)
{
    fy_cpu_context *native = fy_calloc(1, sizeof *native);
    if (!native)
        return FERRY_MEMORY_ERROR;
    native->device = device;
    *out = (fy_native_context *)native;
    return FERRY_OK;
}

static void close_context(fy_native_context *native)
{
    pthread_mutex_lock(&fy_cpu_scheduler.lock);
    fy_cpu_faults_forget((fy_cpu_context *)native);
    fy_cpu_forget_moments((fy_cpu_context *)native);
    pthread_mutex_unlock(&fy_cpu_scheduler.lock);
    free(native);
}

/* A kernel's fault ends only its own launch. */
static bool is_lost(fy_native_context *native)
{
    (void)native;
    return false;
}

/* It is the host's heap, whose pages are taken only when they are first touched. */
static bool has_pool(fy_native_context *native)
{
    (void)native;
    return true;
}

/* All devices share the host's memory. */
static ferry_status enable_peer(fy_native_context *native, fy_native_context *peer)
{
    (void)native;
    (void)peer;
    return FERRY_OK;
}

/* No profiler can be attached. */
static ferry_status profile(fy_native_context *native, bool on)
{
    (void)native;
    (void)on;
    return FERRY_OK;
}

const fy_backend fy_cpu_backend = {
    .name = "cpu",
    .start = fy_cpu_start,
    .describe = fy_cpu_describe,
    .attribute = fy_cpu_attribute,
    .can_access_peer = can_access_peer,
    .active_device = active_device,

    .open = open_context,
    .close = close_context,
    .synchronize = fy_cpu_synchronize,
    .is_lost = is_lost,
    .memory_info = fy_cpu_memory_info,
    .enable_peer = enable_peer,
    .profile = profile,

    .acquire = fy_cpu_acquire,
    .relinquish = fy_cpu_relinquish,
    .issue = fy_cpu_issue,
    .locate = fy_cpu_locate,
    .export_range = fy_cpu_export,
    .import_range = fy_cpu_import,

    .has_pool = has_pool,
    .acquire_on = fy_cpu_acquire_on,
    .relinquish_on = fy_cpu_relinquish_on,

    .queue_open = fy_cpu_queue_open,
    .queue_close = fy_cpu_queue_close,
    .queue_handle = fy_cpu_queue_handle,
    .queue_synchronize = fy_cpu_queue_synchronize,
    .queue_query = fy_cpu_queue_query,
    .queue_wait = fy_cpu_queue_wait,
    .queue_call = fy_cpu_queue_call,

    .marker_open = fy_cpu_marker_open,
    .marker_close = fy_cpu_marker_close,
    .marker_handle = fy_cpu_marker_handle,
    .marker_record = fy_cpu_marker_record,
    .marker_synchronize = fy_cpu_marker_synchronize,
    .marker_query = fy_cpu_marker_query,
    .marker_elapsed = fy_cpu_marker_elapsed,

    .upload = fy_cpu_upload,
    .download = fy_cpu_download,
    .copy = fy_cpu_copy,
    .copy_peer = fy_cpu_copy_peer,
    .set = fy_cpu_set,
    .copy_strided = fy_cpu_copy_strided,
    .fill_strided = fy_cpu_fill_strided,
    .convert = fy_cpu_convert,
    .reduce = fy_cpu_reduce,

    .modules = &fy_cpu_modules,
};
