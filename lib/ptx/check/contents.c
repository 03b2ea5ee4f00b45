/* Undefined bytes and homes, as loads, stores and atomics move them. */
#include "ptx/check/accesses.h"
#include "ptx/meanings/atomic.h"

/* Whether an access cannot be of padding alone. Compilers do not copy padding as floats, and it is
 * shorter than the alignment of its array. That tells nothing of dynamic shared memory, which is
 * declared with any type, or of an array of bytes, which is how Numba declares one of records. */
static bool is_whole_element(const fy_ptx_checked *self, unsigned lane)
{
    if (self->form->type.kind == FY_PTX_FLOAT)
        return true;
    const uint32_t home = self->left.homed >> lane & 1 ? self->left.home : FY_PTX_HOMELESS;
    if (home / FY_PTX_HOMES != FY_PTX_OF_SYMBOL)
        return false;
    const fy_ptx_program *program = self->warp->block->grid->entry->program;
    const fy_ptx_symbol *array = &program->symbols.items[home % FY_PTX_HOMES];
    return array->defined && array->alignment > 1 && self->use.size >= array->alignment;
}

/* Global memory may have been written by other code, which leaves no marks. It cannot have been if
 * it still holds the poison. */
fy_ptx_value fy_ptx_read_value(const fy_ptx_checked *self, unsigned lane, unsigned at,
                               unsigned size)
{
    const fy_ptx_run_of_lanes *run = &self->run;
    const uint64_t offset = fy_ptx_offset_of(self, lane) + at;
    fy_ptx_origin blank = {.address = run->start + offset,
                           .site = fy_ptx_site_of(self->warp->frame, self->warp->instruction),
                           .space = (uint8_t)run->space};
    fy_ptx_value value =
        fy_ptx_read_marks(run->marks, fy_ptx_mark_of(self, lane) + at, size, &blank);
    if (!value.undefined)
        return value;
    if (run->space == FY_PTX_GLOBAL &&
        ~fy_ptx_load_bytes(run->area.region.bytes + offset, size, false) & value.undefined)
        return (fy_ptx_value){0};
    blank.may_be_padding = self->warp->instruction->unused_bytes ||
                           fy_ptx_may_be_padding(run->marks, fy_ptx_mark_of(self, lane),
                                                 self->use.size, is_whole_element(self, lane));
    return fy_ptx_read_marks(run->marks, fy_ptx_mark_of(self, lane) + at, size, &blank);
}

/* The lanes in which an element is not simply defined. */
static uint32_t find_special(const fy_ptx_checked *self, unsigned at)
{
    const unsigned size = self->element_size;
    const uint64_t written = UINT64_MAX / UINT8_MAX * FY_PTX_WRITTEN >> (64 - 8 * size);
    uint32_t lanes = 0;
    FY_PTX_EACH_LANE (lane, self->run.marks.bytes ? self->run.lanes : 0)
        if (fy_ptx_load_bytes(self->run.marks.bytes + fy_ptx_mark_of(self, lane) + at, size,
                              false) != written)
            lanes |= 1U << lane;
    return lanes;
}

static void load_parameter(const fy_ptx_checked *self, uint32_t result, unsigned at)
{
    const fy_ptx_argument *arguments = self->warp->block->grid->watch->arguments;
    const bool is_uniform = self->address->kind != FY_PTX_REGISTER;
    FY_PTX_EACH_LANE (lane, self->run.lanes) {
        const size_t word = (fy_ptx_offset_of(self, lane) + at) / sizeof(uint64_t);
        if (arguments[word].region.size)
            fy_ptx_define(self->warp->frame, result, is_uniform ? self->run.lanes : 1U << lane,
                          FY_PTX_HOME(FY_PTX_OF_WORD, word));
        if (is_uniform)
            break;
    }
}

void fy_ptx_load_values(const fy_ptx_checked *self)
{
    fy_ptx_frame *frame = self->warp->frame;
    const unsigned size = self->element_size;
    for (unsigned i = 0, at = 0; i < self->form->vector; i++, at += size) {
        const uint32_t result = self->operands[i].index;
        fy_ptx_define(frame, result, self->run.lanes, FY_PTX_HOMELESS);
        if (at + size > self->use.size - self->left.access->unused_tail)
            continue;
        if (self->run.space == FY_PTX_PARAM && size == sizeof(uint64_t))
            load_parameter(self, result, at);
        FY_PTX_EACH_LANE (lane, find_special(self, at)) {
            const fy_ptx_value value = fy_ptx_read_value(self, lane, at, size);
            fy_ptx_set_value(frame, result, lane, &value);
        }
    }
}

/* A copy from one part of global memory to another is no use of a value,
 * and nor is one of padding. */
static bool may_leave_kernel(const fy_ptx_origin *origin)
{
    return !origin->computed &&
           (origin->may_be_padding || (origin->space == FY_PTX_GLOBAL && !origin->masked));
}

/* To assign a bit field, a kernel loads its word, changes some bits and stores it back. The bits
 * that are still undefined are other fields, or padding. */
static bool assigns_a_field(const fy_ptx_checked *self, unsigned lane, unsigned at,
                            const fy_ptx_value *value)
{
    const fy_ptx_origin *origin = &value->origin;
    return value->undefined && value->undefined != self->form->type.mask && !origin->computed &&
           origin->space == self->run.space &&
           origin->address == self->run.start + fy_ptx_offset_of(self, lane) + at;
}

void fy_ptx_store_values(const fy_ptx_checked *self)
{
    const fy_ptx_run_of_lanes *run = &self->run;
    const unsigned size = self->element_size;
    for (unsigned i = 0, at = 0; i < self->form->vector; i++, at += size) {
        const fy_ptx_operand *source = &self->address[1 + i];
        const fy_ptx_shadow shadow = fy_ptx_shadow_of(self->warp->frame, source);
        const uint32_t special = (shadow.undefined | shadow.homed) & run->lanes;
        FY_PTX_EACH_LANE (lane, run->marks.bytes ? run->lanes & ~special : 0)
            fy_ptx_store_bytes(run->marks.bytes + fy_ptx_mark_of(self, lane) + at, size,
                               UINT64_MAX / UINT8_MAX * FY_PTX_WRITTEN, false);
        FY_PTX_EACH_LANE (lane, special) {
            fy_ptx_value value = fy_ptx_value_of(self->warp->frame, source, lane);
            value.undefined &= self->form->type.mask;
            if (assigns_a_field(self, lane, at, &value)) {
                /* The compiler may copy the record from the register, so that is marked too. */
                value.origin.may_be_padding = true;
                self->warp->frame->watch->doubts[source->index].origins[lane] = value.origin;
            }
            if (value.undefined && run->space == FY_PTX_GLOBAL &&
                !may_leave_kernel(&value.origin)) {
                fy_ptx_report_undefined(self->warp, lane, &value.origin,
                                        "is stored to global memory");
                value.undefined = 0;
            }
            if (run->marks.bytes)
                fy_ptx_write_marks(run->marks, fy_ptx_mark_of(self, lane) + at, size, &value);
        }
    }
}

void fy_ptx_update_values(const fy_ptx_checked *self)
{
    const fy_ptx_operand *end = self->operands + self->warp->instruction->operand_count;
    const unsigned size = self->element_size;
    const bool replaces =
        self->form->operation == FY_PTX_EXCH || self->use.kind == FY_PTX_PLAIN_WRITE;
    for (const fy_ptx_operand *source = self->address + 1; source < end; source++)
        if (fy_ptx_has_shadow(source))
            fy_ptx_require_defined(self->warp, source->index, self->run.lanes,
                                   "is an operand of an atomic");
    for (const fy_ptx_operand *result = self->operands; result < self->address; result++)
        fy_ptx_define(self->warp->frame, result->index, self->run.lanes, FY_PTX_HOMELESS);
    for (unsigned at = 0; at < self->use.size; at += size) {
        FY_PTX_EACH_LANE (lane, find_special(self, at)) {
            const fy_ptx_value old = fy_ptx_read_value(self, lane, at, size);
            if (old.undefined && !replaces)
                fy_ptx_report_undefined(self->warp, lane, &old.origin, "is updated atomically");
            fy_ptx_write_marks(self->run.marks, fy_ptx_mark_of(self, lane) + at, size,
                               &(fy_ptx_value){0});
        }
    }
}
