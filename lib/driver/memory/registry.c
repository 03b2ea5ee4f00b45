#include "driver/memory/registry.h"

#include "base/intervals.h"

static fy_intervals blocks;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool ever_used; /* until then a fork may go unnoticed, so the lock is left alone */

ferry_status fy_registry_add(fy_block *block)
{
    ever_used = true;
    pthread_mutex_lock(&lock);
    ferry_status status = fy_intervals_add(
        &blocks, (fy_interval){(uintptr_t)block->range.host, block->range.size, block});
    pthread_mutex_unlock(&lock);
    return status;
}

void fy_registry_remove(const fy_block *block)
{
    pthread_mutex_lock(&lock);
    fy_intervals_remove(&blocks, (uintptr_t)block->range.host);
    pthread_mutex_unlock(&lock);
}

bool fy_registry_overlaps(const void *pointer, size_t size)
{
    pthread_mutex_lock(&lock);
    bool overlaps = fy_intervals_find(&blocks, (uintptr_t)pointer, size) != NULL;
    pthread_mutex_unlock(&lock);
    return overlaps;
}

ferry_memory *fy_memory_find_host(const void *pointer, size_t size)
{
    if (!ever_used || fy_driver_is_forked())
        return NULL;
    uintptr_t start = (uintptr_t)pointer;
    uintptr_t end = size < UINTPTR_MAX - start ? start + size : UINTPTR_MAX;
    while (start < end) {
        pthread_mutex_lock(&lock);
        const fy_interval *found = fy_intervals_find(&blocks, start, end - start);
        fy_interval interval = found ? *found : (fy_interval){.start = end};
        ferry_memory *memory = found && fy_object_try_retain(found->value) ? found->value : NULL;
        pthread_mutex_unlock(&lock);

        /* A pooled block has slack after its end. */
        if (memory && start < interval.start + memory->size)
            return memory;
        ferry_release(memory);
        start = interval.start + interval.size;
    }
    return NULL;
}

ferry_status fy_check_host_range(const void *pointer, const char *name, size_t size)
{
    if (size == 0)
        return FERRY_OK;
    if (!pointer)
        return FY_FAIL(FERRY_TYPE_ERROR, "%s is NULL", name);
    FERRY_AUTO ferry_memory *block = fy_memory_find_host(pointer, 1);
    if (!block || block->block->range.origin == FY_ORIGIN_REGISTERED ||
        block->block->range.origin == FY_ORIGIN_FOREIGN)
        return FERRY_OK;
    size_t room = block->size - (size_t)((const char *)pointer - fy_memory_host(block));
    if (size > room)
        return FY_FAIL(FERRY_VALUE_ERROR, "size %zu is past the end of %s, which has %zu bytes",
                       size, name, room);
    return FERRY_OK;
}
