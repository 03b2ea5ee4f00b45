#include "compat/cuda/regions.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/intervals.h"
#include "observer/observer.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fy_intervals table;
static _Atomic size_t in_use[MAX_DEVICES];

static void *map(uintptr_t hint, size_t size, int protection)
{
    void *pages =
        mmap((void *)hint, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

/* Addresses that the host cannot use. They are asked for side by side and far from the bytes: the
 * kernel then joins neighbours of a kind, and a process may have only 65,000 mappings. The byte
 * more keeps the end of one region from being the start of the next. */
static void *map_device_addresses(size_t size)
{
    static size_t offset;
    uintptr_t hint = ((uintptr_t)1 << 45) + offset;
    offset = (offset + fy_round_up(size + 1, (size_t)sysconf(_SC_PAGESIZE))) % (1024 * FY_GIB);
    return map(hint, size + 1, PROT_NONE);
}

static bool has_second_entry(const region *self)
{
    return is_host_visible(self) && self->address != (uintptr_t)self->bytes;
}

static bool enter(const region *self)
{
    region *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    *entry = *self;
    pthread_mutex_lock(&lock);
    bool entered =
        fy_intervals_add(&table, (fy_interval){self->address, self->size, entry}) == FERRY_OK;
    if (entered && has_second_entry(self) &&
        fy_intervals_add(&table, (fy_interval){(uintptr_t)self->bytes, self->size, entry}) !=
            FERRY_OK) {
        fy_intervals_remove(&table, self->address);
        entered = false;
    }
    pthread_mutex_unlock(&lock);
    if (!entered)
        free(entry);
    return entered;
}

CUresult region_open(region *self, bool two_addresses)
{
    REQUIRE(self->size > 0);
    if (self->size > driver.memory - (self->kind == ALLOCATED ? in_use[self->device] : 0))
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (!self->bytes) {
        self->bytes = map(0, self->size, PROT_READ | PROT_WRITE);
        REQUIRE_MEMORY(self->bytes);
        if (self->kind != GLOBAL && fy_is_observed()) /* both addresses start a page */
            fy_observer_mark_unwritten(self->bytes, (uintptr_t)self->bytes, self->size);
        else if (self->kind != GLOBAL)
            memset(self->bytes, driver.poison, FY_MIN(self->size, driver.poisoned));
    }
    /* Without room for the marks, all of it counts as written. */
    if (driver.checks >= FY_CHECK_ALL && (self->kind == ALLOCATED || self->kind == POOLED))
        self->marks = map(0, self->size, PROT_READ | PROT_WRITE);
    self->address = (uintptr_t)(two_addresses ? map_device_addresses(self->size) : self->bytes);
    if (self->kind == ALLOCATED)
        in_use[self->device] += self->size;
    driver.live_objects++;
    self->usable = !self->pool;
    if (self->address && enter(self))
        return CUDA_SUCCESS;
    region_close(self);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

bool region_withdraw(CUdeviceptr address, region *out)
{
    pthread_mutex_lock(&lock);
    const fy_interval *found = fy_intervals_find(&table, address, 1);
    bool starts_there = found && found->start == address;
    if (starts_there) {
        *out = *(region *)found->value;
        free(found->value);
        fy_intervals_remove(&table, out->address);
        if (has_second_entry(out))
            fy_intervals_remove(&table, (uintptr_t)out->bytes);
    }
    pthread_mutex_unlock(&lock);
    return starts_there;
}

void region_close(const region *self)
{
    if (driver.checks >= FY_CHECK_ALL)
        fy_history_forget(self->address, self->size);
    if (self->marks)
        munmap(self->marks, self->size);
    if (self->address && self->address != (uintptr_t)self->bytes)
        munmap((void *)(uintptr_t)self->address, self->size + 1);
    if (self->kind != REGISTERED)
        munmap(self->bytes, self->size);
    if (self->file)
        close(self->file);
    if (self->kind == ALLOCATED)
        in_use[self->device] -= self->size;
    driver.live_objects--;
}

void regions_free_all(CUcontext context)
{
    region each;
    for (CUdeviceptr at = 1; region_find(at, UINTPTR_MAX - at, &each, &at); at += each.size)
        if (each.context == context && each.kind != GLOBAL && !each.pool &&
            region_withdraw(at, &each))
            region_close(&each);
}

bool region_find(CUdeviceptr address, size_t size, region *out, CUdeviceptr *start)
{
    pthread_mutex_lock(&lock);
    const fy_interval *found = fy_intervals_find(&table, address, size);
    if (found) {
        *out = *(region *)found->value;
        *start = found->start;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

unsigned char *region_bytes(CUdeviceptr address, size_t size, region *out)
{
    CUdeviceptr start = 0;
    bool within =
        region_find(address, 1, out, &start) && fy_range_fits(address - start, size, out->size);
    return within ? out->bytes + (address - start) : NULL;
}

void region_set_file(CUdeviceptr address, int file)
{
    pthread_mutex_lock(&lock);
    ((region *)fy_intervals_find(&table, address, 1)->value)->file = file;
    pthread_mutex_unlock(&lock);
}

void region_make_usable(CUdeviceptr address)
{
    pthread_mutex_lock(&lock);
    const fy_interval *found = fy_intervals_find(&table, address, 1);
    if (found)
        ((region *)found->value)->usable = true;
    pthread_mutex_unlock(&lock);
}

void device_bytes_add(int device, size_t change)
{
    in_use[device] += change;
}

size_t device_bytes_in_use(int device)
{
    return in_use[device];
}

static bool find_for_kernel(void *self, uint64_t address, fy_ptx_region *out)
{
    CUcontext context = self;
    region found;
    CUdeviceptr start = 0;
    if (!region_find(address, 1, &found, &start) || start != found.address || !found.usable)
        return false;
    *out = (fy_ptx_region){found.address, found.size, found.bytes, !found.read_only};
    if (is_host_visible(&found) || found.device == context->device)
        return true;
    return found.pool ? found.pool->users & 1U << context->device
                      : context->peers & 1U << found.device;
}

/* Another process may write memory that has a file. */
static unsigned char *find_marks(void *self, uint64_t base)
{
    (void)self;
    region found;
    return region_bytes(base, 1, &found) && !found.file ? found.marks : NULL;
}

static ferry_status allocate_global(void *self, size_t size, fy_ptx_region *out)
{
    region global = {.kind = GLOBAL, .device = ((CUcontext)self)->device, .size = size};
    if (region_open(&global, true) != CUDA_SUCCESS)
        return FY_FAIL(FERRY_MEMORY_ERROR, "no room for a variable of %zu bytes", size);
    *out = (fy_ptx_region){global.address, size, global.bytes, true};
    return FERRY_OK;
}

static void release_global(void *self, const fy_ptx_region *variable)
{
    (void)self;
    region global;
    if (region_withdraw(variable->base, &global))
        region_close(&global);
}

fy_ptx_memory kernel_memory(CUcontext context)
{
    return (fy_ptx_memory){context, find_for_kernel, allocate_global, release_global, find_marks};
}
