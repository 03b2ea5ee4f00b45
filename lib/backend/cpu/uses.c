#include "backend/cpu/uses.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "layout/loops/loops.h"

static fy_cpu_operand operand_of(const void *start, const fy_plan *plan, int64_t run, bool is_src)
{
    fy_cpu_operand self = {
        (uintptr_t)start + (is_src ? plan->src_offset : plan->dst_offset), run, plan->rank, {{0}}};
    for (int i = 0; i < plan->rank; i++)
        self.axes[i] = (struct fy_cpu_axis){
            plan->axes[i].extent, is_src ? plan->axes[i].src_stride : plan->axes[i].dst_stride};
    return self;
}

fy_cpu_operand fy_cpu_destination(const void *dst, const fy_plan *plan)
{
    return operand_of(dst, plan, plan->run, false);
}

fy_cpu_operand fy_cpu_source(const void *src, const fy_plan *plan, int64_t run)
{
    return operand_of(src, plan, run, true);
}

static int compare_strides(const void *first, const void *second)
{
    const struct fy_cpu_axis *a = first, *b = second;
    return (a->stride > b->stride) - (a->stride < b->stride);
}

/* The same bytes in the longest runs: a transposed array is one. */
static void simplify(fy_cpu_operand *self)
{
    for (struct fy_cpu_axis *axis = self->axes; axis < self->axes + self->rank; axis++) {
        self->address += axis->stride < 0 ? (axis->extent - 1) * axis->stride : 0;
        axis->stride = imaxabs(axis->stride);
    }
    qsort(self->axes, (size_t)self->rank, sizeof *self->axes, compare_strides);
    int kept = 0;
    for (int i = 0; i < self->rank; i++) {
        if (self->axes[i].stride <= self->run)
            self->run += (self->axes[i].extent - 1) * self->axes[i].stride;
        else
            self->axes[kept++] = self->axes[i];
    }
    self->rank = kept;
}

/* Moves to the next run, if there is one. */
static bool advance(const fy_cpu_operand *self, int64_t *indices, fy_address *address)
{
    for (int i = 0; i < self->rank; i++) {
        *address += self->axes[i].stride;
        if (++indices[i] < self->axes[i].extent)
            return true;
        *address -= indices[i] * self->axes[i].stride;
        indices[i] = 0;
    }
    return false;
}

static void describe(const fy_ptx_touch *touch, uint64_t address, char *text, size_t size)
{
    const fy_cpu_region *region = touch->detail;
    (void)snprintf(text, size, "at offset %" PRIu64 " of the allocation of %zu bytes at 0x%" PRIx64,
                   address - region->start, region->size, region->start);
}

/* Pageable memory has no history: its copies are waited for. */
static void note(fy_witness *witness, const char *what, fy_cpu_operand operand, bool writes)
{
    fy_cpu_region region;
    simplify(&operand);
    if (!fy_cpu_find_region(operand.address, &region))
        return;
    fy_ptx_touch touch = {.address = operand.address,
                          .size = (uint64_t)operand.run,
                          .writes = writes,
                          .source = what,
                          .describe = describe,
                          .detail = &region};
    int64_t indices[2 * FY_PLAN_MAX_RANK] = {0};
    do {
        fy_history_note(witness, &touch);
        if (writes && region.marks)
            memset(region.marks + (touch.address - region.start), FY_PTX_WRITTEN, touch.size);
    } while (advance(&operand, indices, &touch.address));
}

ferry_status fy_cpu_note_uses(const fy_cpu_task *task, const char *what, const fy_cpu_operand *dst,
                              const fy_cpu_operand *src)
{
    char source[128];
    (void)snprintf(source, sizeof source, "%s%s%s", what, task->call ? " by " : "",
                   task->call ? task->call : "");
    fy_witness witness = {.moment = &task->moment};
    if (src)
        note(&witness, source, *src, false);
    note(&witness, source, *dst, true);
    return fy_witness_end(&witness);
}

/* The marks that lie as the bytes at `start` do, given that the one at `offset` is in use. */
static unsigned char *find_marks(const void *start, int64_t offset)
{
    fy_cpu_region region;
    if (!fy_cpu_find_region((uintptr_t)start + offset, &region) || !region.marks)
        return NULL;
    return region.marks + (int64_t)((uintptr_t)start - region.start);
}

void fy_cpu_copy_marks(const void *dst, const void *src, const fy_plan *plan)
{
    unsigned char *to = find_marks(dst, plan->dst_offset);
    const unsigned char *from = to ? find_marks(src, plan->src_offset) : NULL;
    if (from)
        fy_loop_copy(to, from, plan);
}
