#include <pthread.h>

#include "base/alloc.h"
#include "compat/hsa/agent.h"

typedef struct registration {
    struct registration *next;
    ferry_array *array;
    ferry_array *pinned; /* NULL if the hint could not be taken */
} registration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static registration *registrations; /* the latest first */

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

ferry_status ferry_hsa_register(const ferry_array *array)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_host_array(array));
    registration *entry = fy_malloc(sizeof *entry);
    if (!entry)
        return FERRY_MEMORY_ERROR;
    entry->array = ferry_retain(array);
    entry->pinned = try_to_pin(array);

    pthread_mutex_lock(&lock);
    entry->next = registrations;
    registrations = entry;
    pthread_mutex_unlock(&lock);
    return FERRY_OK;
}

static registration *take_latest(const ferry_array *array)
{
    pthread_mutex_lock(&lock);
    registration **link = &registrations;
    while (*link && (*link)->array != array)
        link = &(*link)->next;
    registration *entry = *link;
    if (entry)
        *link = entry->next;
    pthread_mutex_unlock(&lock);
    return entry;
}

ferry_status ferry_hsa_deregister(const ferry_array *array)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_host_array(array));
    FY_AUTO_FREE registration *entry = take_latest(array);
    if (!entry)
        return FY_FAIL(FERRY_VALUE_ERROR, "the array is not registered");
    ferry_status status = entry->pinned ? ferry_array_unpin(entry->pinned) : FERRY_OK;
    ferry_release(entry->pinned);
    ferry_release(entry->array);
    return status;
}
