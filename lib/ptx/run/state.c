/* Moving registers between the interpreter's rows and the state of compiled code. */
#include <string.h>

#include "ptx/run/compiled.h"

bool fy_ptx_prepare_state(fy_ptx_worker *worker, fy_ptx_frame *frame, const fy_ptx_plan *plan)
{
    fy_ptx_state *state = &frame->state;
    if (state->plan == plan)
        return true;
    const size_t size = plan->offsets[FY_PTX_STORES_END];
    if (size > state->capacity) {
        free(state->allocation);
        *state = (fy_ptx_state){.allocation = fy_calloc(1, size + 2 * FY_PTX_VECTOR_ALIGNMENT)};
        if (!state->allocation) {
            fy_ptx_fail_for_memory(worker);
            return false;
        }
        state->capacity = size;
        state->bytes = fy_ptx_align_for_vectors(state->allocation);
    }
    state->plan = plan;
    memset(fy_ptx_array_in(state, FY_PTX_WAITING), 0, plan->block_count * sizeof(uint32_t));
    return true;
}

static void *slot_of(const fy_ptx_state *state, const fy_ptx_register_plan *plan)
{
    const fy_ptx_store store = fy_ptx_store_of(plan);
    const size_t size = store == FY_PTX_SCALARS ? sizeof(uint64_t) : FY_PTX_LANES * plan->bits / 8;
    return (char *)fy_ptx_array_in(state, store) + plan->slot * size;
}

static void copy_to_row(fy_ptx_frame *frame, uint32_t number, uint32_t lanes)
{
    const fy_ptx_register_plan *plan = &frame->state.plan->registers[number];
    if (plan->slot == FY_PTX_NONE)
        return;
    const fy_ptx_shape *shape = &plan->shape;
    const void *slot = slot_of(&frame->state, plan);
    const uint64_t *longs = slot;
    uint64_t *row = frame->registers[number];
    if (fy_ptx_is_uniform(shape)) {
        fy_ptx_broadcast(row, longs[0], lanes);
    } else if (shape->kind == FY_PTX_RAMP) {
        const fy_ptx_ramp ramp = {longs[0],
                                  shape->step_is_unknown[0] ? longs[1] : (uint64_t)shape->step[0],
                                  shape->step_is_unknown[1] ? longs[2] : (uint64_t)shape->step[1]};
        FY_PTX_EACH_LANE (lane, lanes)
            row[lane] = fy_ptx_ramp_at(ramp, frame->state.plan->row_width, lane);
    } else if (plan->bits == 1) {
        FY_PTX_EACH_LANE (lane, lanes)
            row[lane] = longs[0] >> lane & 1;
    } else {
        FY_PTX_EACH_LANE (lane, lanes)
            row[lane] = plan->bits == 64 ? longs[lane] : ((const uint32_t *)slot)[lane];
    }
}

static int64_t difference(uint64_t a, uint64_t b, unsigned bits)
{
    return bits == 64 ? (int64_t)(a - b) : (int32_t)(a - b);
}

/* The ramp through the first lane, and through its nearest neighbours along the unknown steps. */
static fy_ptx_ramp fit_ramp(const fy_ptx_register_plan *plan, unsigned width, const uint64_t *row,
                            uint32_t lanes)
{
    const fy_ptx_shape *shape = &plan->shape;
    const unsigned first = fy_ptx_first_lane(lanes);
    fy_ptx_ramp ramp = {0, (uint64_t)shape->step[0], (uint64_t)shape->step[1]};
    unsigned previous = first;
    FY_PTX_EACH_LANE (lane, shape->step_is_unknown[0] ? lanes & (lanes - 1) : 0) {
        if (lane / width == previous / width) {
            ramp.across =
                (uint64_t)(difference(row[lane], row[previous], plan->bits) / (lane - previous));
            break;
        }
        previous = lane;
    }
    const unsigned last = 31 - (unsigned)__builtin_clz(lanes);
    if (shape->step_is_unknown[1] && last / width != first / width)
        ramp.down =
            (uint64_t)(difference(row[last] - fy_ptx_ramp_at(ramp, width, last),
                                  row[first] - fy_ptx_ramp_at(ramp, width, first), plan->bits) /
                       (last / width - first / width));
    ramp.base = row[first] - fy_ptx_ramp_at(ramp, width, first);
    return ramp;
}

static bool copy_to_slot(fy_ptx_frame *frame, uint32_t number, uint32_t lanes)
{
    const fy_ptx_register_plan *plan = &frame->state.plan->registers[number];
    if (plan->slot == FY_PTX_NONE)
        return true;
    void *slot = slot_of(&frame->state, plan);
    uint64_t *longs = slot;
    const uint64_t *row = frame->registers[number];
    if (plan->shape.kind == FY_PTX_RAMP) {
        const unsigned width = frame->state.plan->row_width;
        const uint64_t meant = UINT64_MAX >> (64 - frame->function->register_bits.items[number]);
        const fy_ptx_ramp ramp = fit_ramp(plan, width, row, lanes);
        FY_PTX_EACH_LANE (lane, lanes)
            if ((row[lane] ^ fy_ptx_ramp_at(ramp, width, lane)) & meant)
                return false;
        longs[0] = ramp.base & meant;
        if (fy_ptx_has_unknown_step(&plan->shape)) {
            longs[1] = ramp.across;
            longs[2] = ramp.down;
        }
    } else if (plan->bits == 1) {
        longs[0] = (longs[0] & ~lanes) | (fy_ptx_ballot(row) & lanes);
    } else if (plan->bits == 64) {
        FY_PTX_EACH_LANE (lane, lanes)
            longs[lane] = row[lane];
    } else {
        FY_PTX_EACH_LANE (lane, lanes)
            ((uint32_t *)slot)[lane] = (uint32_t)row[lane];
    }
    return true;
}

static const fy_ptx_basic_block *block_around(const fy_ptx_plan *plan,
                                              const fy_ptx_instruction *instruction)
{
    return &plan->blocks[plan->block_of[fy_ptx_index_of(plan, instruction)]];
}

uint32_t fy_ptx_move_to_state(const fy_ptx_warp *warp, fy_ptx_frame *frame, uint32_t lanes)
{
    const fy_ptx_plan *plan = frame->state.plan;
    for (uint32_t word = 0; word < fy_ptx_set_words(plan->function->register_count); word++) {
        /* Lanes in different places share a register's ramp, but only those that need it count. */
        uint32_t needing[64] = {0};
        uint64_t needed = 0;
        for (const fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
            const uint64_t live =
                path->lanes & lanes ? block_around(plan, path->next)->live[word] : 0;
            needed |= live;
            FY_PTX_EACH_MEMBER (bit, &live, 64)
                needing[bit] |= path->lanes;
        }
        FY_PTX_EACH_MEMBER (bit, &needed, 64)
            if (!copy_to_slot(frame, word * 64 + bit, needing[bit]))
                return word * 64 + bit;
    }
    frame->state.lanes = lanes;
    return FY_PTX_NONE;
}

static void copy_results_to_rows(fy_ptx_frame *frame, const fy_ptx_instruction *instruction,
                                 uint32_t lanes)
{
    const fy_ptx_operand *operands = fy_ptx_operands(frame, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (operands[i].written && operands[i].kind == FY_PTX_REGISTER)
            copy_to_row(frame, operands[i].index, lanes);
}

/* Where the path goes on in the frame, which may be that of one of its callers; or NULL. */
static const fy_ptx_instruction *place_in(const fy_ptx_frame *frame, const fy_ptx_path *path)
{
    const fy_ptx_instruction *place = path->next;
    const fy_ptx_frame *at = path->frame;
    for (; at && at != frame; at = at->caller)
        place = at->caller ? at->call + 1 : NULL;
    return place;
}

void fy_ptx_move_to_rows(const fy_ptx_warp *warp, fy_ptx_frame *frame)
{
    const fy_ptx_plan *plan = frame->state.plan;
    const uint32_t lanes = frame->state.lanes & frame->lanes;
    fy_ptx_take_back_results(frame);
    frame->state.lanes = 0;
    for (const fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (!(path->lanes & lanes))
            continue;
        const fy_ptx_instruction *place = place_in(frame, path);
        const fy_ptx_basic_block *block = block_around(plan, place);
        FY_PTX_EACH_MEMBER (number, block->live, plan->function->register_count)
            copy_to_row(frame, number, path->lanes & lanes);
        for (const fy_ptx_instruction *done = &plan->function->code.items[block->first];
             done < place; done++)
            copy_results_to_rows(frame, done, path->lanes & lanes);
    }
}

void fy_ptx_lend_operands(fy_ptx_frame *frame, const fy_ptx_instruction *instruction,
                          uint32_t lanes)
{
    const fy_ptx_function *function = frame->function;
    const fy_ptx_operand *operands = fy_ptx_operands(frame, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (!operands[i].written && fy_ptx_is_register(&operands[i]))
            copy_to_row(frame, operands[i].index, lanes);
    if (instruction->guard) {
        /* The lanes that the guard holds back keep what they had. */
        copy_results_to_rows(frame, instruction, lanes);
        copy_to_row(frame, instruction->guard, lanes);
    }
    for (size_t i = 0; i < function->result_count && instruction->form->row->role == FY_PTX_LEAVES;
         i++)
        if (function->signature.items[i].kind == FY_PTX_REGISTER)
            copy_to_row(frame, function->signature.items[i].index, lanes);
    frame->state.lent_to = instruction;
    frame->state.lent_lanes = lanes;
}

void fy_ptx_take_back_results(fy_ptx_frame *frame)
{
    const fy_ptx_instruction *instruction = frame->state.lent_to;
    if (!instruction)
        return;
    const fy_ptx_operand *operands = fy_ptx_operands(frame, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (operands[i].written && operands[i].kind == FY_PTX_REGISTER)
            copy_to_slot(frame, operands[i].index, frame->state.lent_lanes);
    frame->state.lent_to = NULL;
}
