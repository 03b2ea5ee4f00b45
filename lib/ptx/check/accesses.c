/* Loads, stores, atomics and asynchronous copies. */
#include "ptx/check/accesses.h"

#include "ptx/meanings/atomic.h"

static fy_ptx_use new_use(const fy_ptx_warp *warp, fy_ptx_use_kind kind, unsigned size)
{
    const uint32_t site = fy_ptx_site_of(warp->frame, warp->instruction);
    return (fy_ptx_use){.kind = kind,
                        .size = size,
                        .stamp = {.block = (uint32_t)warp->block->index,
                                  .time = warp->block->watch->time,
                                  .site = FY_MIN(site, FY_PTX_LAST_SITE) & FY_PTX_LAST_SITE}};
}

static void record(const fy_ptx_checked *self, unsigned lane, const fy_ptx_use *use, unsigned at,
                   uint32_t changed)
{
    const uint64_t offset = fy_ptx_offset_of(self, lane) + at;
    unsigned in_page;
    fy_ptx_page *page = fy_ptx_page_of(&self->run, offset, &in_page);
    fy_ptx_record_use(self->warp, lane, use, page, in_page, self->run.start + offset, changed);
}

static void synchronize(const fy_ptx_checked *self, unsigned lane)
{
    const fy_ptx_signal *flushed = &fy_ptx_known_by(self->warp)->flushed;
    const bool writes = self->use.kind == FY_PTX_STRONG_WRITE;
    unsigned in_page;
    fy_ptx_page *page = fy_ptx_page_of(&self->run, fy_ptx_offset_of(self, lane), &in_page);
    if (!page->signals && !(writes && (flushed->wide || flushed->narrow)))
        return;
    fy_ptx_signal *signal = fy_ptx_signal_at(page, in_page);
    if (!signal) {
        fy_ptx_give_up(self->warp);
        return;
    }
    if (self->facts->acquires)
        fy_ptx_acquire(self->warp, lane, signal);
    /* An atomic passes on what was left before it, and a store does not. */
    if (self->form->row->role == FY_PTX_STORES && self->use.size >= FY_PTX_SIGNAL_BYTES)
        fy_ptx_signal_clear(signal);
    if (writes)
        fy_ptx_release(self->warp, signal);
}

/* A load that the compiler has widened reads only some of its bytes. */
static void record_used_bytes(const fy_ptx_checked *self, unsigned lane, uint32_t unused)
{
    fy_ptx_use piece = self->use;
    piece.size = 1;
    for (unsigned at = 0; at < self->use.size; at++)
        if (!(unused >> at & 1))
            record(self, lane, &piece, at, 0);
}

/* The lanes whose atomic adds 0, which is a common way to spell an atomic read. */
static uint32_t find_readers(const fy_ptx_checked *self)
{
    const fy_ptx_form *form = self->form;
    if (form->row->role != FY_PTX_UPDATES || form->vector > 1 ||
        (form->operation != FY_PTX_ADD && form->operation != FY_PTX_OR))
        return 0;
    fy_ptx_lanes scratch;
    const uint64_t *values = fy_ptx_read(self->warp, &self->address[1], scratch);
    uint32_t lanes = 0;
    FY_PTX_EACH_LANE (lane, self->run.lanes)
        lanes |= (uint32_t) !(values[lane] << (64 - 8 * self->element_size)) << lane;
    return lanes;
}

static void record_run(const fy_ptx_checked *self)
{
    const uint32_t unused = self->warp->instruction->unused_bytes;
    const uint32_t readers = find_readers(self);
    fy_ptx_use read = self->use;
    read.kind = FY_PTX_STRONG_READ;
    FY_PTX_EACH_LANE (lane, self->run.lanes & ~self->discarding) {
        if (self->use.kind >= FY_PTX_STRONG_READ)
            synchronize(self, lane);
        if (unused)
            record_used_bytes(self, lane, unused);
        else
            record(self, lane, readers >> lane & 1 ? &read : &self->use, 0, UINT32_MAX);
    }
}

/* A bit for each. */
static uint32_t nonzero_bytes(uint64_t word)
{
    const uint64_t low_bits = UINT64_C(0x7F7F7F7F7F7F7F7F);
    const uint64_t top_bits = (((word & low_bits) + low_bits) | word) & ~low_bits;
    return (uint32_t)((top_bits >> 7) * UINT64_C(0x0102040810204080) >> 56);
}

/* Each lane's value is stored here already, for the next lane's to be compared with. */
static void record_plain_stores(const fy_ptx_checked *self)
{
    const unsigned size = self->element_size;
    fy_ptx_lanes scratch[8];
    const uint64_t *values[8];
    for (unsigned i = 0; i < self->form->vector; i++)
        values[i] = fy_ptx_read(self->warp, &self->address[1 + i], scratch[i]);
    fy_ptx_known_by(self->warp)->stored[self->use.stamp.site % FY_PTX_STORE_CLASSES] |=
        self->run.lanes;
    FY_PTX_EACH_LANE (lane, self->run.lanes) {
        unsigned char *bytes = self->run.area.region.bytes + fy_ptx_offset_of(self, lane);
        uint32_t changed = 0;
        for (unsigned i = 0; i < self->form->vector; i++, bytes += size) {
            const uint64_t old = fy_ptx_load_bytes(bytes, size, false);
            changed |= nonzero_bytes((old ^ values[i][lane]) & self->form->type.mask)
                       << i * size % 32;
            fy_ptx_store_bytes(bytes, size, values[i][lane], false);
        }
        record(self, lane, &self->use, 0, changed);
    }
}

/* Returns the lanes that have yet to execute the instruction. A strong access in global memory does
 * so here, since no other worker may come between it and its record. */
static uint32_t check_run(fy_ptx_checked *self)
{
    const fy_ptx_role role = self->form->row->role;
    const bool is_common = self->run.pages;
    self->use.space = self->run.space;
    if (role == FY_PTX_STORES)
        fy_ptx_store_values(self);
    if (is_common && role == FY_PTX_STORES && self->use.kind == FY_PTX_PLAIN_WRITE) {
        record_plain_stores(self);
        return 0;
    }
    if (is_common)
        record_run(self);
    if (role == FY_PTX_LOADS)
        fy_ptx_load_values(self);
    else if (role != FY_PTX_STORES)
        fy_ptx_update_values(self);
    if (self->run.space != FY_PTX_GLOBAL || self->use.kind < FY_PTX_STRONG_READ)
        return self->run.lanes;
    self->form->row->execute(self->warp, self->form, self->operands, self->run.lanes);
    return 0;
}

void fy_ptx_check_access(fy_ptx_warp *warp, const fy_ptx_site_facts *facts,
                         const fy_ptx_operand *operands, uint32_t mask)
{
    const fy_ptx_form *form = warp->instruction->form;
    fy_ptx_checked self;
    self.warp = warp;
    self.form = form;
    self.facts = facts;
    self.operands = self.address = operands;
    while (self.address->written)
        self.address++;
    self.element_size = fy_ptx_width(&form->type) / 8;
    self.use = new_use(warp, facts->use_kind, self.element_size * form->vector);
    self.use.observes = facts->acquires;
    self.use.stamp.narrow = facts->narrow;
    self.use.stamp.swaps = facts->swaps;
    self.discarding = facts->condition_count ? ~fy_ptx_lanes_that_keep(warp, facts) : 0;
    self.run.space = FY_PTX_GENERIC;
    if (facts->releases)
        fy_ptx_flush_lanes(warp, mask, facts->narrow);

    fy_ptx_access shape;
    shape.space = form->space;
    shape.size = self.use.size;
    shape.unused_tail = fy_ptx_unused_tail(warp->instruction, shape.size);
    shape.writes = facts->use_kind == FY_PTX_PLAIN_WRITE || facts->use_kind == FY_PTX_STRONG_WRITE;
    uint32_t waiting = 0;
    fy_ptx_start_runs(&self.left, warp, self.address, &shape, mask);
    while (fy_ptx_next_run(&self.left, &self.run))
        waiting |= check_run(&self);
    if (waiting && !warp->block->worker->failed)
        form->row->execute(warp, form, operands, waiting);
    for (const fy_ptx_operand *result = operands; self.left.strays && result->written; result++) {
        fy_ptx_broadcast(fy_ptx_written(warp, result), 0, self.left.strays);
        fy_ptx_define(warp->frame, result->index, self.left.strays, FY_PTX_HOMELESS);
    }
}

/* One side of a lane's cp.async. Returns false if it has strayed. */
static bool check_side(fy_ptx_warp *warp, const fy_ptx_operand *address, unsigned lane,
                       fy_ptx_access *shape, fy_ptx_value *words)
{
    fy_ptx_checked self = {.warp = warp, .form = warp->instruction->form};
    self.use = new_use(warp, shape->writes ? FY_PTX_PLAIN_WRITE : FY_PTX_PLAIN_READ, shape->size);
    fy_ptx_start_runs(&self.left, warp, address, shape, 1U << lane);
    while (fy_ptx_next_run(&self.left, &self.run)) {
        self.use.space = self.run.space;
        record(&self, lane, &self.use, 0, UINT32_MAX);
        for (unsigned at = 0; self.run.marks.bytes && at + 4 <= shape->size; at += 4) {
            if (shape->writes)
                fy_ptx_write_marks(self.run.marks, fy_ptx_mark_of(&self, lane) + at, 4,
                                   &words[at / 4]);
            else
                words[at / 4] = fy_ptx_read_value(&self, lane, at, 4);
        }
    }
    return !self.left.strays;
}

/* The copy counts as done when it is issued. One that may read less than it writes is taken for a
 * write of defined bytes. */
void fy_ptx_check_copy(fy_ptx_warp *warp, const fy_ptx_operand *operands, uint32_t mask)
{
    const fy_ptx_form *form = warp->instruction->form;
    const uint64_t size = operands[2].kind == FY_PTX_IMMEDIATE ? operands[2].value : 0;
    const bool reads_all = operands[3].kind == FY_PTX_ABSENT ||
                           (operands[3].kind == FY_PTX_IMMEDIATE && operands[3].value == size);
    FY_PTX_EACH_LANE (lane, size == 4 || size == 8 || size == 16 ? mask : 0) {
        fy_ptx_value words[4] = {{0}};
        fy_ptx_access from = {.space = FY_PTX_GLOBAL, .size = (unsigned)size};
        fy_ptx_access to = {.space = FY_PTX_SHARED, .size = (unsigned)size, .writes = true};
        const bool has_source = !reads_all || check_side(warp, &operands[1], lane, &from, words);
        if (!check_side(warp, &operands[0], lane, &to, words) || !has_source)
            mask &= ~(1U << lane);
    }
    if (mask && !warp->block->worker->failed)
        form->row->execute(warp, form, operands, mask);
}
