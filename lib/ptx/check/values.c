/* Following undefined bits and homes through registers. */
#include "ptx/check/watch.h"

enum {
    MAX_SOURCES = 5
};

static uint64_t all_bits(const fy_ptx_frame *frame, uint32_t index)
{
    return UINT64_MAX >> (64 - FY_MIN(frame->function->register_bits.items[index], 64));
}

/* A register has one home for all its lanes. */
void fy_ptx_define(fy_ptx_frame *frame, uint32_t index, uint32_t lanes, uint32_t home)
{
    fy_ptx_shadow *self = &frame->watch->shadows[index];
    self->undefined &= ~lanes;
    self->homed &= ~lanes;
    if (!home || !lanes)
        return;
    self->home = self->homed && self->home != home ? FY_PTX_HOME(FY_PTX_MIXED, 0) : home;
    self->homed |= lanes;
}

fy_ptx_value fy_ptx_value_of(const fy_ptx_frame *frame, const fy_ptx_operand *operand,
                             unsigned lane)
{
    const fy_ptx_shadow shadow = fy_ptx_shadow_of(frame, operand);
    if (!(shadow.undefined >> lane & 1))
        return (fy_ptx_value){.home = shadow.homed >> lane & 1 ? shadow.home : FY_PTX_HOMELESS};
    const fy_ptx_doubts *doubts = &frame->watch->doubts[operand->index];
    return (fy_ptx_value){.undefined = doubts->bits[lane], .origin = doubts->origins[lane]};
}

void fy_ptx_set_value(fy_ptx_frame *frame, uint32_t index, unsigned lane, const fy_ptx_value *value)
{
    const uint64_t bits = value->undefined ? value->undefined & all_bits(frame, index) : 0;
    fy_ptx_define(frame, index, 1U << lane, value->home);
    if (!bits || index == FY_PTX_SINK)
        return;
    frame->watch->shadows[index].undefined |= 1U << lane;
    frame->watch->doubts[index].bits[lane] = bits;
    frame->watch->doubts[index].origins[lane] = value->origin;
}

void fy_ptx_require_defined(fy_ptx_warp *warp, uint32_t index, uint32_t mask, const char *what)
{
    fy_ptx_frame_watch *frame = warp->frame->watch;
    const uint32_t lanes = frame->shadows[index].undefined & mask;
    if (!lanes)
        return;
    const unsigned lane = fy_ptx_first_lane(lanes);
    frame->shadows[index].undefined &= ~lanes;
    fy_ptx_report_undefined(warp, lane, &frame->doubts[index].origins[lane], what);
}

/* One lane of an instruction that has an undefined source. */
typedef struct computation {
    const fy_ptx_warp *warp;
    const fy_ptx_form *form;
    const fy_ptx_site_facts *facts;
    const fy_ptx_operand *sources;
    unsigned count;
    unsigned lane;
    fy_ptx_value values[MAX_SOURCES];
} computation;

/* The result's bits that differ between the undefined bits being all zeros and all ones. */
static uint64_t move_bits(const computation *self)
{
    fy_ptx_lanes inputs[2][4];
    fy_ptx_lanes results[2];
    const unsigned lane = self->lane;
    for (unsigned i = 0; i < 4; i++) {
        const uint64_t value =
            i < self->count ? fy_ptx_read(self->warp, &self->sources[i], results[0])[lane] : 0;
        inputs[0][i][lane] = value & ~self->values[i].undefined;
        inputs[1][i][lane] = value | self->values[i].undefined;
    }
    for (unsigned way = 0; way < 2; way++) {
        const uint64_t *const rows[] = {inputs[way][0], inputs[way][1], inputs[way][2],
                                        inputs[way][3]};
        self->form->row->compute(self->form, results[way], rows, lane, lane + 1);
    }
    return results[0][lane] ^ results[1][lane];
}

/* The sources of a mov with braces, side by side. */
static uint64_t join_parts(const computation *self)
{
    const unsigned bits = self->form->type.bits / self->count;
    uint64_t whole = 0;
    for (unsigned i = 0; i < self->count; i++)
        whole |= (self->values[i].undefined & UINT64_MAX >> (64 - bits)) << i * bits;
    return whole;
}

static uint64_t fill_halves(const fy_ptx_type *type, uint64_t bits)
{
    const uint64_t high = type->mask << type->bits;
    return (bits & type->mask ? type->mask : 0) | (bits & high ? high : 0);
}

static fy_ptx_value compute(const computation *self)
{
    const fy_ptx_site_facts *facts = self->facts;
    fy_ptx_value result = {0};
    bool mixes = facts->spread == FY_PTX_TO_ALL_BITS || facts->spread == FY_PTX_BY_HALVES;
    bool takes_whole_value = false;
    for (unsigned i = self->count; i-- > 0;) {
        const fy_ptx_value *source = &self->values[i];
        if (!source->undefined)
            continue;
        result.undefined |= source->undefined;
        result.origin = source->origin;
        mixes |= facts->spread != FY_PTX_IN_PARTS && i >= facts->data_sources;
        takes_whole_value |=
            !source->origin.may_be_padding && !(self->form->type.mask & ~source->undefined);
    }
    if (facts->spread == FY_PTX_BY_HALVES)
        result.undefined = fill_halves(&self->form->type, result.undefined);
    else if (mixes)
        result.undefined = UINT64_MAX;
    else if (facts->spread == FY_PTX_AS_MOVED)
        result.undefined = move_bits(self);
    else if (facts->spread == FY_PTX_IN_PARTS)
        result.undefined = join_parts(self);
    /* Shifts and masks are also how the fields of a record are packed for a copy. */
    result.origin.computed |= mixes || (takes_whole_value && !facts->only_copies && !facts->masks);
    result.origin.masked |= takes_whole_value && facts->masks;
    return result;
}

static void follow_undefined(const computation *model, const fy_ptx_operand *results,
                             uint32_t lanes)
{
    fy_ptx_frame *frame = model->warp->frame;
    const unsigned result_count = (unsigned)(model->sources - results);
    FY_PTX_EACH_LANE (lane, lanes) {
        computation self = *model;
        self.lane = lane;
        for (unsigned i = 0; i < self.count; i++)
            self.values[i] = fy_ptx_value_of(frame, &self.sources[i], lane);
        const fy_ptx_value whole = compute(&self);
        for (unsigned i = 0; i < result_count; i++) {
            fy_ptx_value part = whole;
            if (self.facts->spread == FY_PTX_IN_PARTS) {
                const unsigned bits = self.form->type.bits / result_count;
                part.undefined = whole.undefined >> i * bits & UINT64_MAX >> (64 - bits);
            }
            fy_ptx_set_value(frame, results[i].index, lane, &part);
        }
    }
}

/* A pointer that has come from global memory has no home, and is known only by its size. */
static bool subtracts_a_pointer(const fy_ptx_frame *frame, const fy_ptx_operand *operand,
                                uint32_t lanes)
{
    if (operand->kind != FY_PTX_REGISTER ||
        frame->function->register_bits.items[operand->index] < 64)
        return false;
    FY_PTX_EACH_LANE (lane, lanes)
        if ((frame->registers[operand->index][lane] + (UINT64_C(1) << 31)) >> 32)
            return true;
    return false;
}

/* A pointer plus a number keeps its home. Whatever else is made from a pointer is mixed, and stays
 * so: compilers do add the distance between two arrays to a pointer into one of them. */
void fy_ptx_follow_values(fy_ptx_warp *warp, const fy_ptx_site_facts *facts,
                          const fy_ptx_operand *operands, uint32_t mask)
{
    fy_ptx_frame *frame = warp->frame;
    const fy_ptx_operand *end = operands + warp->instruction->operand_count;
    const fy_ptx_operand *sources = operands;
    while (sources < end && (sources->written || sources->kind == FY_PTX_ABSENT))
        sources++;
    uint32_t undefined = 0;
    uint32_t homed = 0;
    uint32_t home = FY_PTX_HOMELESS;
    for (const fy_ptx_operand *source = sources; source < end; source++) {
        const fy_ptx_shadow shadow = fy_ptx_shadow_of(frame, source);
        undefined |= shadow.undefined & mask;
        if (!(shadow.homed & mask))
            continue;
        const bool keeps = facts->pointer_sources >> (source - sources) & 1 &&
                           (!homed || (facts->only_copies && home == shadow.home));
        home = keeps ? shadow.home : FY_PTX_HOME(FY_PTX_MIXED, 0);
        homed |= shadow.homed & mask;
    }
    /* A choice between a pointer and a value of which nothing is known may be either. */
    if (homed && facts->only_copies && facts->data_sources == 2 &&
        (fy_ptx_shadow_of(frame, &sources[0]).homed ^ fy_ptx_shadow_of(frame, &sources[1]).homed) &
            mask)
        home = FY_PTX_HOME(FY_PTX_MIXED, 0);
    if (homed && facts->subtracts && subtracts_a_pointer(frame, &sources[1], homed))
        home = FY_PTX_HOME(FY_PTX_MIXED, 0);
    if (undefined)
        follow_undefined(&(computation){.warp = warp,
                                        .form = warp->instruction->form,
                                        .facts = facts,
                                        .sources = sources,
                                        .count = FY_MIN((unsigned)(end - sources), MAX_SOURCES)},
                         operands, undefined);
    for (const fy_ptx_operand *result = operands; result < sources; result++) {
        fy_ptx_define(frame, result->index, mask & ~undefined, FY_PTX_HOMELESS);
        if (homed && frame->function->register_bits.items[result->index] > 1)
            fy_ptx_define(frame, result->index, homed & ~undefined, home);
    }
}
