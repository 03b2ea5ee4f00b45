/* Allocations, and the table by which kernels' addresses are checked against them. */
#include <pthread.h>
#include <string.h>

#include "backend/cpu/operations.h"
#include "backend/cpu/shared.h"
#include "base/alloc.h"
#include "base/bulk.h"
#include "base/intervals.h"

enum {
    ALIGNMENT = 256, /* as CUDA promises */
    POISON = 0xff    /* NaN in every float, and -1 in every integer */
};

typedef struct allocation allocation;
struct allocation {
    fy_cpu_region region;
    ferry_memory_kind kind;
    int device;
    int file; /* if it is shareable, or else -1 */
    allocation *next_foreign;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fy_intervals allocations;
static allocation *foreign; /* apart, since these may overlap anything */
static size_t used[FY_MAX_DEVICES];

static int device_of(const fy_native_context *native)
{
    return ((const fy_cpu_context *)native)->device;
}

static size_t bytes_after(const allocation *self, fy_address address)
{
    size_t offset = address - self->region.start;
    return offset < self->region.size ? self->region.size - offset : 0;
}

/* A copy of the allocation that holds `address` and, among foreign ones, goes on furthest. */
static bool find(fy_address address, allocation *out)
{
    pthread_mutex_lock(&lock);
    const fy_interval *interval = fy_intervals_find(&allocations, address, 1);
    const allocation *best = interval ? interval->value : NULL;
    for (const allocation *each = interval ? NULL : foreign; each; each = each->next_foreign)
        if (!best || bytes_after(each, address) > bytes_after(best, address))
            best = each;
    bool found = best && bytes_after(best, address) > 0;
    if (found)
        *out = *best;
    pthread_mutex_unlock(&lock);
    return found;
}

bool fy_cpu_find_region(fy_address address, fy_cpu_region *out)
{
    allocation found;
    if (!find(address, &found))
        return false;
    *out = found.region;
    return true;
}

ferry_status fy_cpu_locate(fy_native_context *native, const void *pointer, fy_whereabouts *out)
{
    (void)native;
    allocation found;
    if (find((uintptr_t)pointer, &found))
        *out = (fy_whereabouts){found.kind, found.device, found.region.start, found.region.size,
                                found.kind == FERRY_MEMORY_DEVICE ? NULL : (char *)pointer};
    else
        *out = (fy_whereabouts){.kind = FERRY_MEMORY_PAGEABLE};
    return FERRY_OK;
}

ferry_status fy_cpu_memory_info(fy_native_context *native, size_t *free_bytes, size_t *total_bytes)
{
    pthread_mutex_lock(&lock);
    *free_bytes = fy_cpu.memory - used[device_of(native)];
    pthread_mutex_unlock(&lock);
    *total_bytes = fy_cpu.memory;
    return FERRY_OK;
}

/* Needs the lock. */
static ferry_status list(allocation *self, const fy_range *range)
{
    if (range->origin == FY_ORIGIN_FOREIGN) {
        self->next_foreign = foreign;
        foreign = self;
        return FERRY_OK;
    }
    if (fy_intervals_find(&allocations, range->address, range->size))
        return FY_FAIL(FERRY_CUDA_API_ERROR,
                       "some of the %zu bytes at %p are already pinned, or are device memory",
                       range->size, (void *)range->host);
    size_t charge = range->origin == FY_ORIGIN_DEVICE ? range->size : 0;
    size_t available = fy_cpu.memory - used[self->device];
    if (charge > available)
        return FY_FAIL(FERRY_MEMORY_ERROR, "out of memory for %zu bytes: device %d has %zu free",
                       charge, self->device, available);
    FERRY_TRY(fy_intervals_add(&allocations, (fy_interval){range->address, range->size, self}));
    used[self->device] += charge;
    return FERRY_OK;
}

static void free_storage(const fy_range *range, int file)
{
    if (file >= 0 || range->origin == FY_ORIGIN_IMPORTED)
        fy_cpu_shared_close(file, fy_cpu_pointer(range->address), range->size);
    else if (range->origin != FY_ORIGIN_REGISTERED && range->origin != FY_ORIGIN_FOREIGN)
        free(fy_cpu_pointer(range->address));
}

/* Lists a range that has its storage, or frees that. */
static ferry_status adopt(fy_native_context *native, fy_range *range, int file)
{
    static const ferry_memory_kind kinds[] = {
        [FY_ORIGIN_DEVICE] = FERRY_MEMORY_DEVICE,   [FY_ORIGIN_PINNED] = FERRY_MEMORY_MAPPED,
        [FY_ORIGIN_MANAGED] = FERRY_MEMORY_MANAGED, [FY_ORIGIN_REGISTERED] = FERRY_MEMORY_MAPPED,
        [FY_ORIGIN_FOREIGN] = FERRY_MEMORY_DEVICE,  [FY_ORIGIN_IMPORTED] = FERRY_MEMORY_DEVICE,
    };
    ferry_status status = FERRY_MEMORY_ERROR;
    allocation *self = fy_malloc(sizeof *self);
    if (self) {
        fy_cpu_region region = {range->address, range->size,
                                !(range->flags & FERRY_HOST_READ_ONLY)};
        *self = (allocation){region, kinds[range->origin], device_of(native), file, NULL};
        pthread_mutex_lock(&lock);
        status = list(self, range);
        pthread_mutex_unlock(&lock);
    }
    if (status == FERRY_OK) {
        range->detail = self;
    } else {
        free_storage(range, file);
        free(self);
    }
    return status;
}

ferry_status fy_cpu_acquire(fy_native_context *native, fy_range *range)
{
    if (range->origin == FY_ORIGIN_REGISTERED)
        range->address = (uintptr_t)range->host;
    if (range->origin == FY_ORIGIN_REGISTERED || range->origin == FY_ORIGIN_FOREIGN)
        return adopt(native, range, -1);

    int file = -1;
    void *data;
    if (range->flags & FERRY_SHAREABLE)
        FERRY_TRY(fy_cpu_shared_create(range->size, &file, &data));
    else if (!(data = fy_allocate_bulk(range->size, ALIGNMENT)))
        return FERRY_MEMORY_ERROR;
    range->address = (uintptr_t)data;
    range->host = range->origin == FY_ORIGIN_DEVICE ? NULL : data;
    FERRY_TRY(adopt(native, range, file));
    return fy_cpu_issue(native, range, range->size, NULL);
}

void fy_cpu_relinquish(fy_native_context *native, const fy_range *range)
{
    allocation *self = range->detail;
    pthread_mutex_lock(&lock);
    if (range->origin == FY_ORIGIN_FOREIGN) {
        allocation **link = &foreign;
        while (*link != self)
            link = &(*link)->next_foreign;
        *link = self->next_foreign;
    } else {
        fy_intervals_remove(&allocations, range->address);
    }
    if (range->origin == FY_ORIGIN_DEVICE)
        used[device_of(native)] -= range->size;
    pthread_mutex_unlock(&lock);
    free_storage(range, self->file);
    free(self);
}

ferry_status fy_cpu_issue(fy_native_context *native, const fy_range *range, size_t size,
                          fy_queue *queue)
{
    (void)native;
    if (queue)
        return fy_cpu.checking ? fy_cpu_set(queue, range->address, POISON, size) : FERRY_OK;
    pthread_mutex_lock(&lock);
    ((allocation *)range->detail)->region.size = size;
    pthread_mutex_unlock(&lock);
    if (fy_cpu.checking)
        memset(fy_cpu_pointer(range->address), POISON, size);
    return FERRY_OK;
}

ferry_status fy_cpu_export(fy_native_context *native, fy_address address, unsigned char *key,
                           size_t *offset)
{
    (void)native;
    allocation found;
    if (!find(address, &found) || found.file < 0)
        return FY_FAIL(
            FERRY_VALUE_ERROR,
            "the CPU back end can share only memory that was allocated with FERRY_SHAREABLE");
    fy_cpu_shared_write_key(found.file, key);
    *offset = address - found.region.start;
    return FERRY_OK;
}

ferry_status fy_cpu_import(fy_native_context *native, const unsigned char *key, fy_range *out)
{
    void *data;
    size_t size;
    FERRY_TRY(fy_cpu_shared_open(key, &data, &size));
    *out = (fy_range){.origin = FY_ORIGIN_IMPORTED, .size = size, .address = (uintptr_t)data};
    return adopt(native, out, -1);
}
