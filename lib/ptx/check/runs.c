#include "ptx/check/runs.h"

static void check_home(fy_ptx_lanes_left *self, const fy_ptx_shadow *shadow)
{
    const fy_ptx_access *access = self->access;
    const fy_ptx_bounds bounds = fy_ptx_bounds_of(self->warp->block->grid, shadow->home);
    if (bounds.space == FY_PTX_GENERIC)
        return;
    const uint64_t window = access->space == FY_PTX_GENERIC ? fy_ptx_window(bounds.space) : 0;
    FY_PTX_EACH_LANE (lane, self->lanes & shadow->homed) {
        const uint64_t address = self->addresses[lane] - window;
        if (fy_range_fits(address - bounds.start, access->size - access->unused_tail, bounds.size))
            continue;
        fy_ptx_report_stray(self->warp, lane, access, shadow->home, address);
        self->strays |= 1U << lane;
    }
}

void fy_ptx_start_runs(fy_ptx_lanes_left *self, fy_ptx_warp *warp, const fy_ptx_operand *operand,
                       fy_ptx_access *access, uint32_t mask)
{
    static const fy_ptx_lanes zeros;
    const bool in_register = operand->kind == FY_PTX_REGISTER;
    const uint64_t *bases = in_register ? warp->frame->registers[operand->index] : zeros;
    const uint64_t offset = fy_ptx_uniform(warp, operand);
    const uint64_t width = operand->narrow ? UINT32_MAX : UINT64_MAX;
    for (unsigned lane = 0; lane < FY_PTX_LANES; lane++)
        self->addresses[lane] = (bases[lane] + offset) & width;
    self->warp = warp;
    self->operand = operand;
    self->access = access;
    self->lanes = mask;
    self->strays = 0;
    const fy_ptx_shadow shadow = fy_ptx_shadow_of(warp->frame, operand);
    self->home = shadow.home;
    self->homed = shadow.homed;
    if (shadow.undefined & mask)
        fy_ptx_require_defined(warp, operand->index, mask, "is part of an address");
    if (shadow.homed & mask)
        check_home(self, &shadow);
    self->lanes &= ~self->strays;
}

static unsigned char *find_marks(fy_ptx_worker *worker, uint64_t base)
{
    fy_ptx_worker_watch *self = worker->watch;
    const fy_ptx_memory *memory = &worker->grid->entry->program->memory;
    if (!memory->find_marks)
        return NULL;
    for (unsigned i = 0; i < FY_PTX_CACHED_REGIONS; i++)
        if (self->marks[i].base == base)
            return self->marks[i].bytes;
    const unsigned line = self->next_marks++ % FY_PTX_CACHED_REGIONS;
    self->marks[line].base = base;
    self->marks[line].bytes = memory->find_marks(memory->self, base);
    return self->marks[line].bytes;
}

/* Finds the space, the marks and the pages of the run's area. */
static bool open_run(fy_ptx_warp *warp, fy_ptx_run_of_lanes *run, uint64_t address)
{
    fy_ptx_block *block = warp->block;
    const fy_ptx_region *region = &run->area.region;
    if (region->bytes == block->shared) {
        run->space = FY_PTX_SHARED;
        run->marks = block->watch->shared;
        run->pages = block->watch->pages;
    } else if (region->bytes == block->reserved_shared) {
        run->space = FY_PTX_SHARED;
        run->start = FY_PTX_RESERVED_SHARED;
        run->pages = block->watch->pages + block->watch->page_count -
                     FY_PTX_RESERVED_SHARED_BYTES / FY_PTX_PAGE_BYTES;
    } else if (region->bytes == warp->local) {
        run->space = FY_PTX_LOCAL;
        run->marks = fy_ptx_watch_of(warp)->local;
    } else if (region->bytes == block->grid->parameters) {
        run->space = FY_PTX_PARAM;
    } else {
        run->space = FY_PTX_GLOBAL;
        run->start = region->base;
        run->marks.bytes = run->area.name ? NULL : find_marks(block->worker, region->base);
        run->pages =
            fy_ptx_lock_page(&block->grid->watch->pages, &block->worker->watch->pages, address);
        if (!run->pages)
            fy_ptx_give_up(warp);
        return run->pages;
    }
    return true;
}

/* The lanes from the first on whose accesses the area takes. */
static uint32_t find_lanes(const fy_ptx_lanes_left *self, const fy_ptx_area *area)
{
    const fy_ptx_access *access = self->access;
    const uint64_t limit = fy_ptx_offset_limit(area, access);
    const uint64_t first = self->addresses[fy_ptx_first_lane(self->lanes)];
    const bool is_paged = !area->name || area->region.base == FY_PTX_WORKSPACE;
    const uint64_t page_bits = is_paged ? -(uint64_t)FY_PTX_PAGE_BYTES : 0;
    uint32_t lanes = 0;
    FY_PTX_EACH_LANE (lane, self->lanes) {
        const uint64_t address = self->addresses[lane];
        if (address - area->region.base >= limit || address & (access->size - 1) ||
            (address ^ first) & page_bits)
            break;
        lanes |= 1U << lane;
    }
    return lanes;
}

/* A GPU survives many an access outside its memory, but no misaligned one. */
static void refuse(fy_ptx_lanes_left *self, unsigned lane)
{
    const uint64_t address = self->addresses[lane];
    if (fy_ptx_goes_on(self->warp) && address % self->access->size == 0)
        fy_ptx_report_stray(self->warp, lane, self->access, FY_PTX_HOMELESS, address);
    else
        fy_ptx_locate(self->warp, self->operand, 1U << lane, self->access);
    self->strays |= 1U << lane;
    self->lanes &= ~self->strays;
}

bool fy_ptx_next_run(fy_ptx_lanes_left *self, fy_ptx_run_of_lanes *run)
{
    if (run->space == FY_PTX_GLOBAL && run->pages)
        fy_ptx_unlock_page(run->pages);
    while (self->lanes && !self->warp->block->worker->failed) {
        const unsigned first = fy_ptx_first_lane(self->lanes);
        const uint64_t address = self->addresses[first];
        *run = (fy_ptx_run_of_lanes){
            .area = fy_ptx_open_area(self->warp, self->access->space, address)};
        run->lanes = find_lanes(self, &run->area);
        self->lanes &= ~run->lanes;
        if (run->lanes)
            return open_run(self->warp, run, address);
        refuse(self, first);
    }
    return false;
}
