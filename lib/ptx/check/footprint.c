/* Telling a launch's owner which bytes of global memory it has touched, in the longest ranges. */
#include "ptx/check/watch.h"
#include "ptx/source.h"

typedef struct range {
    uint64_t start, end;
    fy_ptx_stamp first;
} range;

typedef struct footprint {
    fy_ptx_grid *grid;
    range ranges[FY_PTX_USE_KINDS]; /* those that may still grow */
    uint32_t described_site;
    fy_text source;
} footprint;

static void describe(const fy_ptx_touch *touch, uint64_t address, char *text, size_t size)
{
    const footprint *self = touch->detail;
    fy_text place = {.data = text, .capacity = size, .fixed = true};
    fy_ptx_add_place(&place, self->grid, FY_PTX_GLOBAL, address);
}

static void hand_in(footprint *self, fy_ptx_use_kind kind)
{
    fy_ptx_grid *grid = self->grid;
    const range *done = &self->ranges[kind];
    if (done->start == done->end || done->start > INT64_MAX)
        return;
    if (!self->source.length || self->described_site != done->first.site) {
        self->described_site = done->first.site;
        self->source.length = 0;
        fy_text_add(&self->source, "kernel '");
        fy_ptx_add_plain_name(&self->source, grid->entry->kernel.name);
        fy_text_add(&self->source, "' (");
        fy_ptx_add_site(&self->source, grid, done->first.site);
        fy_text_add(&self->source, ")");
    }
    const fy_ptx_touch touch = {
        .address = done->start,
        .size = done->end - done->start,
        .writes = kind == FY_PTX_PLAIN_WRITE || kind == FY_PTX_STRONG_WRITE,
        .is_strong = kind >= FY_PTX_STRONG_READ,
        .has_fenced = grid->watch->has_fenced,
        .source = self->source.data,
        .describe = describe,
        .detail = self,
    };
    grid->launch->note_touch(grid->launch->owner, &touch);
}

static void visit(void *visitor, uintptr_t start, const fy_ptx_page *page)
{
    footprint *self = visitor;
    for (fy_ptx_use_kind kind = 0; kind < FY_PTX_USE_KINDS; kind++) {
        const fy_ptx_stamp *stamp = page->stamps[kind][0];
        range *open = &self->ranges[kind];
        for (uint64_t at = start; stamp && at < start + FY_PTX_PAGE_BYTES;
             at += page->cell_bytes, stamp++) {
            if (!stamp->time)
                continue;
            if (open->end != at) {
                hand_in(self, kind);
                *open = (range){at, at, *stamp};
            }
            open->end += page->cell_bytes;
        }
    }
}

void fy_ptx_hand_in_footprint(fy_ptx_grid *grid)
{
    footprint self = {.grid = grid, .source = FY_FIXED_TEXT()};
    const bool is_wanted = grid->launch->note_touch && grid->status == FERRY_OK;
    fy_ptx_pages_drain(&grid->watch->pages, is_wanted ? visit : NULL, &self);
    for (fy_ptx_use_kind kind = 0; kind < FY_PTX_USE_KINDS; kind++)
        hand_in(&self, kind);
}
