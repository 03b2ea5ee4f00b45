/* Data races: two accesses to a cell that nothing orders, one a write and one not strong. */
#include "ptx/check/watch.h"

#define INLINE static inline __attribute__((always_inline))

/* One lane's access to one cell. */
typedef struct visit {
    fy_ptx_warp *warp;
    const fy_ptx_knowledge *known;
    unsigned lane;
    const fy_ptx_use *use;
    fy_ptx_page *page;
    unsigned cell;
    uint64_t address;
} visit;

/* The stamp in a slot of the cell, or NULL. */
INLINE fy_ptx_stamp *stamp_in(const visit *self, fy_ptx_use_kind kind, unsigned slot)
{
    fy_ptx_stamp *stamps = self->page->stamps[kind][slot];
    return stamps && stamps[self->cell].time ? &stamps[self->cell] : NULL;
}

INLINE bool knows(const visit *self, const fy_ptx_stamp *stamp)
{
    return fy_ptx_knows(self->known, self->lane, stamp);
}

static bool has_met_since(const visit *self, const fy_ptx_stamp *read)
{
    const fy_ptx_knowledge *known = self->known;
    return read->block == known->block && read->thread / FY_PTX_LANES == known->warp &&
           known->met_lanes[self->lane] >> read->thread % FY_PTX_LANES & 1 &&
           read->time < known->met_time[self->lane];
}

/* Of several threads that have stored the same value, it is enough to know of one. */
static bool knows_a_twin(const visit *self)
{
    const fy_ptx_stamp *twins[] = {stamp_in(self, FY_PTX_PLAIN_WRITE, 0),
                                   stamp_in(self, FY_PTX_PLAIN_WRITE, 1)};
    for (unsigned i = 0; twins[1] && i < 2; i++)
        if (knows(self, twins[i]) ||
            self->known->stored[twins[i]->site % FY_PTX_STORE_CLASSES] >> self->lane & 1)
            return true;
    return false;
}

/* Whether an earlier access that the lane does not know of is no fault all the same. */
static bool is_harmless(const visit *self, fy_ptx_use_kind kind, const fy_ptx_stamp *other)
{
    const fy_ptx_use *use = self->use;
    const bool reads = use->kind == FY_PTX_PLAIN_READ || use->kind == FY_PTX_STRONG_READ;
    if (kind >= FY_PTX_STRONG_READ && use->kind >= FY_PTX_STRONG_READ)
        return other->block == use->stamp.block || (!other->narrow && !use->stamp.narrow);
    if (other->swaps && use->stamp.swaps)
        return true;
    if (kind == FY_PTX_PLAIN_WRITE)
        return reads && knows_a_twin(self);
    /* A strong write precedes what follows a strong read that saw it. */
    if (kind == FY_PTX_STRONG_WRITE)
        return stamp_in(self, FY_PTX_STRONG_READ, 0);
    return has_met_since(self, other);
}

static __attribute__((noinline)) void judge(const visit *self, fy_ptx_use_kind kind,
                                            const fy_ptx_stamp *other)
{
    if (!is_harmless(self, kind, other))
        fy_ptx_report_race(self->warp, self->lane, self->use, self->address, kind, other);
}

INLINE void compare_with(const visit *self, fy_ptx_use_kind kind)
{
    const fy_ptx_stamp *other;
    for (unsigned slot = 0; slot < 2 && (other = stamp_in(self, kind, slot)); slot++)
        if (!knows(self, other))
            judge(self, kind, other);
}

INLINE void compare_with_all(const visit *self)
{
    compare_with(self, FY_PTX_PLAIN_WRITE);
    compare_with(self, FY_PTX_PLAIN_READ);
    compare_with(self, FY_PTX_STRONG_WRITE);
    compare_with(self, FY_PTX_STRONG_READ);
}

INLINE void erase(const visit *self, fy_ptx_use_kind kind)
{
    fy_ptx_stamp *stamp;
    for (unsigned slot = 0; slot < 2 && (stamp = stamp_in(self, kind, slot)); slot++)
        *stamp = (fy_ptx_stamp){0};
}

INLINE unsigned distance(const fy_ptx_stamp *a, const fy_ptx_stamp *b)
{
    return a->block != b->block ? UINT32_MAX : (unsigned)(a->thread ^ b->thread);
}

INLINE void keep(const visit *self, fy_ptx_use_kind kind)
{
    fy_ptx_stamp stamp = self->use->stamp;
    stamp.thread = (self->known->warp * FY_PTX_LANES + self->lane) & (FY_PTX_MAX_BLOCK_THREADS - 1);
    const fy_ptx_stamp *first = stamp_in(self, kind, 0);
    const unsigned slot = first && !knows(self, first);
    const fy_ptx_stamp *second = slot ? stamp_in(self, kind, 1) : NULL;
    if (second && distance(first, &stamp) <= distance(first, second) && !knows(self, second))
        return;
    fy_ptx_stamp *stamps = self->page->stamps[kind][slot];
    if (stamps || (stamps = fy_ptx_add_stamps(self->page, kind, slot)))
        stamps[self->cell] = stamp;
    else
        fy_ptx_give_up(self->warp);
}

/* Whether the cell's value is also being stored by another thread. Then neither the order of the
 * two matters, nor that of the reads which have followed the first. */
static bool has_rival(const visit *self)
{
    const fy_ptx_stamp *first = stamp_in(self, FY_PTX_PLAIN_WRITE, 0);
    const fy_ptx_stamp *second = stamp_in(self, FY_PTX_PLAIN_WRITE, 1);
    return !stamp_in(self, FY_PTX_STRONG_WRITE, 0) &&
           ((first && !knows(self, first)) || (second && !knows(self, second)));
}

static void write_plainly(const visit *self, bool changes)
{
    if (changes || !has_rival(self)) {
        compare_with_all(self);
        for (fy_ptx_use_kind kind = 0; kind < FY_PTX_USE_KINDS; kind++)
            erase(self, kind);
    }
    keep(self, FY_PTX_PLAIN_WRITE);
}

static void write_strongly(const visit *self)
{
    compare_with_all(self);
    erase(self, FY_PTX_STRONG_READ);
    if (self->use->observes)
        erase(self, FY_PTX_STRONG_WRITE);
    keep(self, FY_PTX_STRONG_WRITE);
}

void fy_ptx_record_use(fy_ptx_warp *warp, unsigned lane, const fy_ptx_use *use, fy_ptx_page *page,
                       unsigned offset, uint64_t address, uint32_t changed)
{
    if ((!page->cell_bytes || page->cell_bytes > use->size) &&
        !fy_ptx_narrow_cells(page, use->size)) {
        fy_ptx_give_up(warp);
        return;
    }
    const unsigned width = page->cell_bytes;
    visit self = {warp, fy_ptx_known_by(warp),          lane,   use,
                  page, offset >> __builtin_ctz(width), address};
    for (unsigned done = 0; done < use->size; done += width, self.cell++, self.address += width) {
        if (use->kind == FY_PTX_PLAIN_WRITE) {
            write_plainly(&self, changed >> done & UINT32_MAX >> (32 - width));
        } else if (use->kind == FY_PTX_STRONG_WRITE) {
            write_strongly(&self);
        } else {
            compare_with(&self, FY_PTX_PLAIN_WRITE);
            compare_with(&self, FY_PTX_STRONG_WRITE);
            keep(&self, use->kind);
        }
    }
}
