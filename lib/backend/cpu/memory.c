/* Allocations, and the table by which kernels' addresses are checked against them. */
#include <pthread.h>
#include <string.h>

#include "backend/cpu/operations.h"
#include "backend/cpu/scheduler.h"
#include "backend/cpu/shared.h"
#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/bulk.h"
#include "base/intervals.h"
#include "observer/observer.h"

enum {
    ALIGNMENT = 256 /* as CUDA promises */
};

typedef struct allocation {
    fy_range range;
    size_t size;        /* usable, as the program has been told; 0 while it lies in a pool */
    size_t kernel_size; /* the same as kernels see it, which changes in the order of a queue */
    size_t charge;      /* against the device. Pages past the usable size are never touched */
    ferry_memory_kind kind;
    int device;
    int file;               /* if it is shareable, or else -1 */
    bool in_table, in_list; /* of the foreign ones */
    fy_node in_foreign;
    unsigned char *marks; /* under FERRY_CHECK=all, of memory that only this device can write */
} allocation;

/* Changes an allocation at its point of a queue. */
typedef struct memory_task {
    fy_cpu_task task;
    allocation *target;
    size_t size;
} memory_task;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fy_intervals allocations;

/* Other code's ranges are kept apart, since they may overlap anything. One that overlaps none of
 * its kind is in the table, the rest are in the list, and one inside an allocation is in neither.
 */
static fy_intervals foreign_table;
static fy_list foreign_list;

static size_t used[FY_MAX_DEVICES];

static int device_of(const fy_native_context *native)
{
    return ((const fy_cpu_context *)native)->device;
}

static size_t bytes_after(const allocation *self, fy_address address)
{
    size_t offset = address - self->range.address;
    return offset < self->range.size ? self->range.size - offset : 0;
}

/* A copy of the allocation that holds `address` and, among foreign ones, goes on furthest. */
static bool find(fy_address address, allocation *out)
{
    pthread_mutex_lock(&lock);
    const fy_interval *interval = fy_intervals_find(&allocations, address, 1);
    const fy_interval *foreign = interval ? NULL : fy_intervals_find(&foreign_table, address, 1);
    const allocation *best = interval ? interval->value : foreign ? foreign->value : NULL;
    for (const fy_node *node = interval ? NULL : foreign_list.first; node; node = node->next) {
        const allocation *each = FY_ITEM(node, allocation, in_foreign);
        if (!best || bytes_after(each, address) > bytes_after(best, address))
            best = each;
    }
    bool found = best && bytes_after(best, address) > 0;
    if (found)
        *out = *best;
    pthread_mutex_unlock(&lock);
    return found;
}

bool fy_cpu_find_region(fy_address address, fy_cpu_region *out)
{
    allocation found;
    if (!find(address, &found) || address - found.range.address >= found.kernel_size)
        return false;
    *out = (fy_cpu_region){found.range.address, found.kernel_size,
                           !(found.range.flags & FERRY_HOST_READ_ONLY), found.marks};
    return true;
}

ferry_status fy_cpu_locate(fy_native_context *native, const void *pointer, fy_whereabouts *out)
{
    (void)native;
    allocation found;
    if (find((uintptr_t)pointer, &found) && (uintptr_t)pointer - found.range.address < found.size)
        *out = (fy_whereabouts){found.kind, found.device, found.range.address, found.size,
                                found.kind == FERRY_MEMORY_DEVICE ? NULL : (char *)pointer};
    else
        *out = (fy_whereabouts){.kind = FERRY_MEMORY_PAGEABLE};
    return FERRY_OK;
}

/* The functions from here to list() need the lock. */

static size_t available(int device)
{
    return fy_cpu.memory - FY_MIN(used[device], fy_cpu.memory);
}

static bool is_charged(const allocation *self)
{
    return self->range.origin == FY_ORIGIN_DEVICE || self->range.origin == FY_ORIGIN_POOLED;
}

static void charge(allocation *self, size_t size)
{
    if (!is_charged(self))
        return;
    used[self->device] += size - self->charge;
    self->charge = size;
}

static ferry_status list_foreign(allocation *self)
{
    const fy_range *range = &self->range;
    const fy_interval *holder = fy_intervals_find(&allocations, range->address, 1);
    if (holder && ((allocation *)holder->value)->range.origin != FY_ORIGIN_REGISTERED &&
        fy_range_fits(range->address - holder->start, range->size, holder->size))
        return FERRY_OK;
    self->in_list = fy_intervals_find(&foreign_table, range->address, range->size) != NULL;
    self->in_table = !self->in_list;
    if (self->in_table)
        return fy_intervals_add(&foreign_table, (fy_interval){range->address, range->size, self});
    fy_list_append(&foreign_list, &self->in_foreign);
    return FERRY_OK;
}

static ferry_status list(allocation *self)
{
    const fy_range *range = &self->range;
    if (range->origin == FY_ORIGIN_FOREIGN)
        return list_foreign(self);
    if (fy_intervals_find(&allocations, range->address, range->size))
        return FY_FAIL(FERRY_CUDA_API_ERROR,
                       "some of the %zu bytes at %p are already pinned, or are device memory",
                       range->size, (void *)range->host);
    if (is_charged(self) && range->size > available(self->device))
        return FY_FAIL(FERRY_MEMORY_ERROR, "out of memory for %zu bytes: device %d has %zu free",
                       range->size, self->device, available(self->device));
    FERRY_TRY(fy_intervals_add(&allocations, (fy_interval){range->address, range->size, self}));
    charge(self, range->size);
    return FERRY_OK;
}

ferry_status fy_cpu_memory_info(fy_native_context *native, size_t *free_bytes, size_t *total_bytes)
{
    pthread_mutex_lock(&lock);
    *free_bytes = available(device_of(native));
    pthread_mutex_unlock(&lock);
    *total_bytes = fy_cpu.memory;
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
        [FY_ORIGIN_DEVICE] = FERRY_MEMORY_DEVICE,     [FY_ORIGIN_POOLED] = FERRY_MEMORY_DEVICE,
        [FY_ORIGIN_PINNED] = FERRY_MEMORY_MAPPED,     [FY_ORIGIN_MANAGED] = FERRY_MEMORY_MANAGED,
        [FY_ORIGIN_REGISTERED] = FERRY_MEMORY_MAPPED, [FY_ORIGIN_FOREIGN] = FERRY_MEMORY_DEVICE,
        [FY_ORIGIN_IMPORTED] = FERRY_MEMORY_DEVICE,
    };
    ferry_status status = FERRY_MEMORY_ERROR;
    allocation *self = fy_malloc(sizeof *self);
    if (self) {
        *self = (allocation){.range = *range,
                             .size = range->size,
                             .kernel_size = range->size,
                             .kind = kinds[range->origin],
                             .device = device_of(native),
                             .file = file};
        const bool is_marked = fy_cpu.checks >= FY_CHECK_ALL && is_charged(self) && file < 0;
        self->marks = is_marked ? fy_calloc(1, range->size) : NULL;
        pthread_mutex_lock(&lock);
        status = is_marked && !self->marks ? FERRY_MEMORY_ERROR : list(self);
        pthread_mutex_unlock(&lock);
        if (status != FERRY_OK)
            free(self->marks);
    }
    if (status == FERRY_OK) {
        range->detail = self;
    } else {
        free_storage(range, file);
        free(self);
    }
    return status;
}

static void poison(const allocation *self, size_t size)
{
    if (fy_is_observed())
        fy_observer_mark_unwritten(fy_cpu_pointer(self->range.address), self->range.address, size);
    else if (fy_cpu.checking)
        memset(fy_cpu_pointer(self->range.address), FY_PTX_POISON, size);
    if (self->marks)
        memset(self->marks, FY_PTX_BLANK, size);
    if (fy_cpu.checks >= FY_CHECK_ALL && size > 0)
        fy_history_forget(self->range.address, size);
}

void fy_cpu_drop_marks(const fy_range *range)
{
    allocation *self = range->detail;
    pthread_mutex_lock(&lock);
    free(self->marks);
    self->marks = NULL;
    pthread_mutex_unlock(&lock);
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
    if (range->origin == FY_ORIGIN_PINNED || range->origin == FY_ORIGIN_MANAGED)
        range->host = data;
    FERRY_TRY(adopt(native, range, file));
    if (range->origin != FY_ORIGIN_POOLED) /* which is always issued next */
        poison(range->detail, range->size);
    return FERRY_OK;
}

ferry_status fy_cpu_acquire_on(fy_queue *queue, fy_range *range)
{
    return fy_cpu_acquire((fy_native_context *)((fy_cpu_queue *)queue)->native, range);
}

static void discard(allocation *self)
{
    pthread_mutex_lock(&lock);
    if (self->in_list)
        fy_list_remove(&foreign_list, &self->in_foreign);
    else if (self->in_table)
        fy_intervals_remove(&foreign_table, self->range.address);
    else if (self->range.origin != FY_ORIGIN_FOREIGN)
        fy_intervals_remove(&allocations, self->range.address);
    charge(self, 0);
    pthread_mutex_unlock(&lock);
    if (fy_cpu.checks >= FY_CHECK_ALL &&
        (self->range.origin != FY_ORIGIN_FOREIGN || self->in_table))
        fy_history_forget(self->range.address, self->range.size);
    free_storage(&self->range, self->file);
    free(self->marks);
    free(self);
}

void fy_cpu_relinquish(fy_native_context *native, const fy_range *range)
{
    (void)native;
    discard(range->detail);
}

static ferry_status submit(fy_queue *queue, ferry_status (*run)(fy_cpu_task *), allocation *target,
                           size_t size)
{
    memory_task *self = fy_malloc(sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    *self = (memory_task){{.run = run, .brief = true}, target, size};
    return fy_cpu_submit(queue, &self->task);
}

static ferry_status run_discard(fy_cpu_task *task)
{
    discard(((memory_task *)task)->target);
    return FERRY_OK;
}

/* The device has the bytes back at once: what the queue acquires next is first touched after this
 * range has gone, so the two never take pages together. */
ferry_status fy_cpu_relinquish_on(fy_queue *queue, const fy_range *range)
{
    allocation *self = range->detail;
    pthread_mutex_lock(&lock);
    size_t charged = self->charge;
    charge(self, 0);
    pthread_mutex_unlock(&lock);
    ferry_status status = submit(queue, run_discard, self, 0);
    if (status != FERRY_OK) {
        pthread_mutex_lock(&lock);
        charge(self, charged);
        pthread_mutex_unlock(&lock);
    }
    return status;
}

static ferry_status run_issue(fy_cpu_task *task)
{
    const memory_task *self = (memory_task *)task;
    pthread_mutex_lock(&lock);
    self->target->kernel_size = self->size;
    pthread_mutex_unlock(&lock);
    poison(self->target, self->size);
    return FERRY_OK;
}

ferry_status fy_cpu_issue(fy_native_context *native, const fy_range *range, size_t size,
                          fy_queue *queue)
{
    (void)native;
    allocation *self = range->detail;
    if (queue && (size != self->size || fy_cpu.checking || fy_is_observed()))
        FERRY_TRY(submit(queue, run_issue, self, size));
    pthread_mutex_lock(&lock);
    self->size = size;
    if (!queue)
        self->kernel_size = size;
    if (size > 0)
        charge(self, size);
    pthread_mutex_unlock(&lock);
    if (!queue)
        poison(self, size);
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
    *offset = address - found.range.address;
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
