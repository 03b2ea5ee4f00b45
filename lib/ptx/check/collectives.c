/* Shuffles, votes and the like: who takes part, and what each lane gets from the others. */
#include <string.h>

#include "ptx/check/watch.h"

void fy_ptx_check_gathering(fy_ptx_warp *warp, const fy_ptx_operand *operands, uint32_t mask)
{
    const fy_ptx_row *row = warp->instruction->form->row;
    fy_ptx_warp_watch *self = fy_ptx_watch_of(warp);
    const fy_ptx_operand *offer = &operands[strspn(row->operands, "drq|")];
    const fy_ptx_operand *last = &operands[warp->instruction->operand_count - 1];
    const bool has_mask = strstr(row->modifiers, "sync");
    for (const fy_ptx_operand *operand = offer + 1; operand <= last; operand++)
        if (fy_ptx_has_shadow(operand))
            fy_ptx_require_defined(warp, operand->index, mask, "chooses lanes");
    if (has_mask) {
        fy_ptx_lanes scratch;
        const uint64_t *members = fy_ptx_read(warp, last, scratch);
        FY_PTX_EACH_LANE (lane, mask)
            if (!(members[lane] >> lane & 1))
                fy_ptx_report_outsider(warp, lane, (uint32_t)members[lane]);
    }
    const uint32_t undefined = fy_ptx_shadow_of(warp->frame, offer).undefined & mask;
    self->undefined_offers = (self->undefined_offers & ~mask) | undefined;
    FY_PTX_EACH_LANE (lane, undefined)
        self->offers[lane] = fy_ptx_value_of(warp->frame, offer, lane);
}

static void shuffle(fy_ptx_warp *warp, const fy_ptx_path *path, uint32_t lanes)
{
    const fy_ptx_warp_watch *self = fy_ptx_watch_of(warp);
    const fy_ptx_instruction *instruction = path->next - 1;
    const fy_ptx_operand *operands = fy_ptx_operands(path->frame, instruction);
    const fy_ptx_operand inputs[] = {fy_ptx_lane_number, operands[3], operands[4]};
    fy_ptx_frame *running = warp->frame;
    fy_ptx_lanes sources;
    warp->frame = path->frame;
    fy_ptx_apply(warp, instruction->form, instruction->form->row->compute, sources, inputs,
                 FY_COUNT(inputs), lanes);
    warp->frame = running;
    FY_PTX_EACH_LANE (lane, lanes) {
        const uint64_t source = sources[lane] < FY_PTX_LANES ? sources[lane] : lane;
        if (!((warp->partners[lane] | 1U << lane) >> source & 1))
            fy_ptx_set_value(
                path->frame, operands->index, lane,
                &(fy_ptx_value){.undefined = UINT64_MAX,
                                .origin = {.address = source,
                                           .site = fy_ptx_site_of(path->frame, instruction)}});
        else if (self->undefined_offers >> source & 1)
            fy_ptx_set_value(path->frame, operands->index, lane, &self->offers[source]);
    }
}

/* Of a ballot or a match only the bits of the undefined lanes are undefined. */
static void combine(fy_ptx_warp *warp, const fy_ptx_path *path, uint32_t lanes)
{
    const fy_ptx_warp_watch *self = fy_ptx_watch_of(warp);
    const fy_ptx_form *form = path->next[-1].form;
    const uint32_t result = fy_ptx_operands(path->frame, path->next - 1)->index;
    const bool is_set = form->type.kind == FY_PTX_BITS && !form->operation;
    FY_PTX_EACH_LANE (lane, lanes) {
        const uint32_t undefined = warp->partners[lane] & self->undefined_offers;
        if (!undefined)
            continue;
        fy_ptx_value value = self->offers[fy_ptx_first_lane(undefined)];
        value.undefined = is_set ? undefined : UINT64_MAX;
        value.origin.computed = true;
        fy_ptx_set_value(path->frame, result, lane, &value);
    }
}

static void give_results(fy_ptx_warp *warp, const fy_ptx_path *path, uint32_t lanes)
{
    const fy_ptx_operand *operands = fy_ptx_operands(path->frame, path->next - 1);
    for (const fy_ptx_operand *result = operands; result->written; result++)
        fy_ptx_define(path->frame, result->index, lanes, FY_PTX_HOMELESS);
    if (path->next[-1].form->row->role == FY_PTX_SHUFFLES)
        shuffle(warp, path, lanes);
    else if (operands->written && fy_ptx_watch_of(warp)->undefined_offers)
        combine(warp, path, lanes);
}

void fy_ptx_watch_collective(fy_ptx_warp *warp)
{
    uint32_t synchronizing = 0;
    for (const fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        const uint32_t lanes = path->state == FY_PTX_COLLECTING ? path->lanes & warp->released : 0;
        if (lanes && path->next[-1].form->row->role == FY_PTX_GATHERS_LANES)
            synchronizing |= lanes;
        else if (lanes)
            give_results(warp, path, lanes);
    }
    for (uint32_t rest = warp->released, group; rest; rest &= ~group) {
        const unsigned first = fy_ptx_first_lane(rest);
        group = warp->partners[first] | 1U << first;
        if (group & synchronizing)
            fy_ptx_order_lanes(warp, group);
        else
            fy_ptx_meet_lanes(warp, group);
    }
}
