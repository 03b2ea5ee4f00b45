#include <search.h>

#include "base/alloc.h"
#include "base/lock.h"
#include "compat/hsa/agent.h"

typedef struct registration {
    struct registration *earlier; /* of the same array */
    ferry_array *array;
    ferry_array *pinned; /* NULL if the hint could not be taken */
} registration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *registrations; /* a search tree of each array's latest */

static int compare(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const registration *)left)->array;
    uintptr_t b = (uintptr_t)((const registration *)right)->array;
    return (a > b) - (a < b);
}

static ferry_status check_host_array(const ferry_array *array)
{
    if (!ferry_array_dtype(array) || ferry_hsa_is_hsa_ndarray(array))
        return FY_FAIL(FERRY_TYPE_ERROR, "array is not a host array");
    /* A forked child is refused here, before it can meet a lock that another thread held. */
    int devices = 0;
    return ferry_get_device_count(&devices);
}

static ferry_array *try_to_pin(const ferry_array *array)
{
    FY_QUIETLY();
    ferry_array *pinned = NULL;
    bool pageable = ferry_memory_get_kind(ferry_array_memory(array)) == FERRY_MEMORY_PAGEABLE;
    return pageable && ferry_pinned(array, &pinned) == FERRY_OK ? pinned : NULL;
}

static bool put_latest(registration *entry)
{
    FY_LOCKED(&lock);
    registration **latest = tsearch(entry, &registrations, compare);
    if (!latest)
        return false;
    entry->earlier = *latest == entry ? NULL : *latest;
    *latest = entry;
    return true;
}

static registration *take_latest(const ferry_array *array)
{
    FY_LOCKED(&lock);
    const registration key = {.array = (ferry_array *)array};
    registration **latest = tfind(&key, &registrations, compare);
    registration *entry = latest ? *latest : NULL;
    if (entry && entry->earlier)
        *latest = entry->earlier;
    else if (entry)
        tdelete(&key, &registrations, compare);
    return entry;
}

/* Unpins the array, and frees the entry. */
static ferry_status undo(registration *entry)
{
    ferry_status status = entry->pinned ? ferry_array_unpin(entry->pinned) : FERRY_OK;
    ferry_release(entry->pinned);
    ferry_release(entry->array);
    free(entry);
    return status;
}

ferry_status ferry_hsa_register(const ferry_array *array)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_host_array(array));
    registration *entry = fy_malloc(sizeof *entry);
    if (!entry)
        return FERRY_MEMORY_ERROR;
    entry->array = ferry_retain(array);
    entry->pinned = try_to_pin(array);
    if (put_latest(entry))
        return FERRY_OK;
    FERRY_TRY(undo(entry));
    return FY_FAIL(FERRY_MEMORY_ERROR, "out of host memory for the registration");
}

ferry_status ferry_hsa_deregister(const ferry_array *array)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_host_array(array));
    registration *entry = take_latest(array);
    return entry ? undo(entry) : FY_FAIL(FERRY_VALUE_ERROR, "the array is not registered");
}
