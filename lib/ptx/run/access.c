/* Turns a kernel's addresses into the host's, and refuses those that are not its own. */
#include <inttypes.h>
#include <stdio.h>

#include "ptx/check/check.h"
#include "ptx/meanings/atomic.h"

/* How far back a message looks for the allocation that an address has overrun. */
enum {
    MAX_NAMED_OVERRUN = 1 << 16
};

static bool find_allocation(fy_ptx_worker *worker, uint64_t address, fy_ptx_region *out)
{
    for (unsigned i = 0; i < FY_PTX_CACHED_REGIONS; i++) {
        if (address - worker->regions[i].base < worker->regions[i].size) {
            *out = worker->regions[i];
            return true;
        }
    }
    const fy_ptx_memory *memory = &worker->grid->entry->program->memory;
    if (address > INT64_MAX || !memory->find(memory->self, address, out))
        return false;
    worker->regions[worker->next_region++ % FY_PTX_CACHED_REGIONS] = *out;
    return true;
}

fy_ptx_area fy_ptx_open_area(const fy_ptx_warp *warp, fy_ptx_space space, uint64_t address)
{
    fy_ptx_grid *grid = warp->block->grid;
    uint64_t base = 0;
    if (space == FY_PTX_GENERIC) {
        /* Rounded to the nearest window, so that an index of -1 is told apart too. */
        base = (address + FY_PTX_WINDOW_SIZE / 2) & ~(FY_PTX_WINDOW_SIZE - 1);
        if (base == FY_PTX_SHARED_WINDOW || base == FY_PTX_LOCAL_WINDOW)
            space = base == FY_PTX_SHARED_WINDOW ? FY_PTX_SHARED : FY_PTX_LOCAL;
    }
    if (space == FY_PTX_SHARED &&
        address - base - FY_PTX_RESERVED_SHARED < FY_PTX_RESERVED_SHARED_BYTES)
        return (fy_ptx_area){{base + FY_PTX_RESERVED_SHARED, FY_PTX_RESERVED_SHARED_BYTES,
                              warp->block->reserved_shared, true},
                             0,
                             "the reserved shared memory"};
    if (space == FY_PTX_SHARED)
        return (fy_ptx_area){
            {base, grid->shared_bytes, warp->block->shared, true}, 0, "the block's shared memory"};
    if (space == FY_PTX_LOCAL || space == FY_PTX_PARAM) {
        uint64_t parameters = base + FY_PTX_KERNEL_PARAMETERS;
        if (address - parameters < FY_PTX_KERNEL_PARAMETERS)
            return (fy_ptx_area){
                {parameters, grid->entry->kernel.parameter_bytes, grid->parameters, false},
                0,
                "the kernel's parameters"};
        return (fy_ptx_area){{base, warp->frame->local_end, warp->local, true},
                             warp->local_stride,
                             "the thread's local memory"};
    }
    if (grid->launch->cooperative && address - FY_PTX_WORKSPACE < FY_PTX_WINDOW_SIZE)
        return (fy_ptx_area){
            {FY_PTX_WORKSPACE, sizeof grid->workspace, (unsigned char *)&grid->workspace, true},
            0,
            "the grid's workspace"};
    fy_ptx_region region;
    return find_allocation(warp->block->worker, address, &region) ? (fy_ptx_area){.region = region}
                                                                  : (fy_ptx_area){0};
}

static void describe_stray(fy_ptx_worker *worker, uint64_t address, char *text, size_t size)
{
    fy_ptx_region region;
    (void)snprintf(text, size, "is outside every allocation");
    for (uint64_t back = 1; back <= FY_MIN(address, MAX_NAMED_OVERRUN); back += 1 + back / 64) {
        if (find_allocation(worker, address - back, &region)) {
            (void)snprintf(text, size,
                           "is outside every allocation, %" PRIu64
                           " bytes after the one of %zu bytes at 0x%" PRIx64,
                           address - region.base - region.size, region.size, region.base);
            return;
        }
    }
}

static __attribute__((cold)) bool refuse(fy_ptx_warp *warp, unsigned lane, uint64_t address,
                                         const fy_ptx_access *access)
{
    fy_ptx_area found = fy_ptx_open_area(warp, access->space, address);
    const fy_ptx_region *region = &found.region;
    char reason[160];
    if (address % access->size)
        (void)snprintf(reason, sizeof reason, "is misaligned");
    else if (!found.name && !region->size)
        describe_stray(warp->block->worker, address, reason, sizeof reason);
    else if (fy_range_fits(address - region->base, access->size, region->size))
        (void)snprintf(reason, sizeof reason, "is to read-only memory");
    else if (found.name)
        (void)snprintf(reason, sizeof reason, "is outside %s of %zu bytes, at offset %" PRId64,
                       found.name, region->size, (int64_t)(address - region->base));
    else
        (void)snprintf(reason, sizeof reason,
                       "ends outside the allocation of %zu bytes at 0x%" PRIx64, region->size,
                       region->base);
    fy_ptx_fault(warp, lane, "a %s of %u byte%s at address 0x%" PRIx64 " %s",
                 access->writes ? "write" : "read", access->size, access->size == 1 ? "" : "s",
                 address, reason);
    return false;
}

bool fy_ptx_locate(fy_ptx_warp *warp, const fy_ptx_operand *address, uint32_t mask,
                   fy_ptx_access *access)
{
    static const fy_ptx_lanes zeros;
    bool in_register = address->kind == FY_PTX_REGISTER;
    const uint64_t *bases = in_register ? warp->frame->registers[address->index] : zeros;
    const uint64_t offset = fy_ptx_uniform(warp, address);
    const uint64_t width = address->narrow ? UINT32_MAX : UINT64_MAX;
    const uint64_t misaligned = access->size - 1;
    uint64_t base = 0;
    uint64_t limit = 0;
    unsigned char *bytes = NULL;
    size_t stride = 0;
    FY_PTX_EACH_LANE (lane, mask) {
        uint64_t at = (bases[lane] + offset) & width;
        if (__builtin_expect(at - base >= limit || at & misaligned, false)) {
            fy_ptx_area found = fy_ptx_open_area(warp, access->space, at);
            base = found.region.base;
            limit = fy_ptx_offset_limit(&found, access);
            bytes = found.region.bytes;
            stride = found.lane_stride;
            if (at - base >= limit || at & misaligned)
                return refuse(warp, lane, at, access);
        }
        access->bytes[lane] = bytes + (at - base) + lane * stride;
    }
    return true;
}

bool fy_ptx_peek(fy_ptx_warp *warp, unsigned lane, uint64_t address, unsigned size, uint64_t *out)
{
    fy_ptx_operand operand = {.kind = FY_PTX_IMMEDIATE, .value = address};
    fy_ptx_access access = {.space = FY_PTX_GENERIC, .size = size};
    if (!fy_ptx_locate(warp, &operand, 1U << lane, &access))
        return false;
    if (warp->block->watch)
        fy_ptx_watch_peek(warp, lane, address, size);
    *out = fy_ptx_load_bytes(access.bytes[lane], size, false);
    return true;
}
