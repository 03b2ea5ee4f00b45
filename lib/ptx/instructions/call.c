/* Calls, returns and the stack. */
#include <inttypes.h>

#include "ptx/check/check.h"
#include "ptx/instructions/rows.h"
#include "ptx/meanings/numbers.h"

static unsigned char *in_frame(const fy_ptx_warp *warp, const fy_ptx_frame *frame,
                               const fy_ptx_operand *variable, unsigned lane)
{
    return warp->local + lane * warp->local_stride + frame->local_base + variable->value;
}

/* The usual sizes are spelt out, to spare each lane a call of the C library. */
static inline void move_bytes(void *to, const void *from, size_t size)
{
    if (size == sizeof(uint32_t))
        memmove(to, from, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        memmove(to, from, sizeof(uint64_t));
    else
        memmove(to, from, size);
}

/* Copies an argument or a result from the running frame to `frame`. */
static void pass(fy_ptx_warp *warp, fy_ptx_frame *frame, const fy_ptx_operand *to,
                 const fy_ptx_operand *from, uint32_t mask)
{
    if (warp->block->watch)
        fy_ptx_watch_pass(warp, frame, to, from, mask);
    bool from_memory = from->kind == FY_PTX_IN_FRAME;
    bool to_memory = to->kind == FY_PTX_IN_FRAME;
    size_t size = from_memory ? from->index : sizeof(uint64_t);
    fy_ptx_lanes scratch;
    const uint64_t *values = from_memory ? scratch : fy_ptx_read(warp, from, scratch);
    FY_PTX_EACH_LANE (lane, mask) {
        const void *source = from_memory ? (void *)in_frame(warp, warp->frame, from, lane)
                                         : (const void *)&values[lane];
        if (to_memory) {
            move_bytes(in_frame(warp, frame, to, lane), source, to->index);
        } else {
            frame->registers[to->index][lane] = 0;
            move_bytes(&frame->registers[to->index][lane], source, size);
        }
    }
}

static const fy_ptx_function *find_callee(fy_ptx_warp *warp, unsigned lane, uint64_t address,
                                          const fy_ptx_operand *operands)
{
    const fy_ptx_program *program = warp->block->grid->entry->program;
    uint64_t index = address - FY_PTX_CODE_WINDOW;
    const fy_ptx_symbol *symbol =
        index < program->symbols.count ? &program->symbols.items[index] : NULL;
    if (!symbol || !symbol->function)
        fy_ptx_fault(warp, lane, "a call to address 0x%" PRIx64 ", which is not a function",
                     address);
    else if (!fy_ptx_call_fits(symbol->function, operands, warp->instruction->operand_count))
        fy_ptx_fault(warp, lane, "a call does not match the definition of '%s'", symbol->name);
    else
        return symbol->function;
    return NULL;
}

static bool enter(fy_ptx_warp *warp, const fy_ptx_function *callee, const fy_ptx_operand *operands,
                  uint32_t lanes)
{
    fy_ptx_frame *frame = fy_ptx_push_frame(warp, warp->frame, callee, lanes);
    if (!frame)
        return false;
    for (size_t i = callee->result_count; i < callee->signature.count; i++)
        pass(warp, frame, &callee->signature.items[i], &operands[1 + i], lanes);
    fy_ptx_path *path = fy_ptx_split(warp, warp->path, lanes);
    path->frame = frame;
    path->next = callee->code.items;
    fy_ptx_spend_patience(warp, path);
    return true;
}

static void call(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                 uint32_t mask)
{
    (void)form;
    if (operands->kind == FY_PTX_FUNCTION) {
        /* The linker has checked that the call fits. */
        enter(warp, warp->block->grid->entry->program->symbols.items[operands->index].function,
              operands, mask);
        return;
    }
    fy_ptx_lanes scratch;
    const uint64_t *addresses = fy_ptx_read(warp, operands, scratch);
    while (mask) {
        unsigned first = fy_ptx_first_lane(mask);
        uint32_t same = 0;
        FY_PTX_EACH_LANE (lane, mask)
            same |= (uint32_t)(addresses[lane] == addresses[first]) << lane;
        const fy_ptx_function *callee = find_callee(warp, first, addresses[first], operands);
        if (!callee || !enter(warp, callee, operands, same))
            return;
        mask &= ~same;
    }
}

static void ret(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                uint32_t mask)
{
    (void)form, (void)operands;
    fy_ptx_frame *frame = warp->frame;
    fy_ptx_frame *caller = frame->caller;
    if (!caller) {
        fy_ptx_exit_lanes(warp, mask);
        return;
    }
    const fy_ptx_operand *results = fy_ptx_operands(caller, frame->call) + 1;
    for (size_t i = 0; i < frame->function->result_count; i++)
        pass(warp, caller, &results[i], &frame->function->signature.items[i], mask);
    fy_ptx_path *path = fy_ptx_split(warp, warp->path, mask);
    path->frame = caller;
    path->next = frame->call + 1;
    fy_ptx_leave_frames(warp, frame, caller, mask);
}

/* The lanes of a frame have one top of the stack,
 * so each gets as much as the greediest asks for. */
static void allocate_on_stack(fy_ptx_warp *warp, const fy_ptx_form *form,
                              const fy_ptx_operand *operands, uint32_t mask)
{
    fy_ptx_lanes scratch;
    const uint64_t *sizes = fy_ptx_read(warp, &operands[1], scratch);
    uint64_t size = 0;
    FY_PTX_EACH_LANE (lane, mask)
        size = FY_MAX(size, sizes[lane] & form->type.mask);
    uint64_t alignment = (uint64_t)fy_ptx_clamp((int64_t)operands[2].value, 16, FY_PTX_MAX_LOCAL);
    uint64_t start = fy_round_up(warp->frame->local_end, alignment);
    if (!fy_ptx_reserve_local(warp, mask, start, start + FY_MIN(size, UINT32_MAX)))
        return;
    warp->frame->local_end = (uint32_t)(start + size);
    fy_ptx_broadcast(fy_ptx_written(warp, operands), start, mask);
}

static void save_stack(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                       uint32_t mask)
{
    (void)form;
    fy_ptx_broadcast(fy_ptx_written(warp, operands), warp->frame->local_end, mask);
}

/* While other lanes of the frame are elsewhere,
 * the space stays theirs until the function returns. */
static void restore_stack(fy_ptx_warp *warp, const fy_ptx_form *form,
                          const fy_ptx_operand *operands, uint32_t mask)
{
    fy_ptx_frame *frame = warp->frame;
    fy_ptx_lanes scratch;
    const uint64_t *tops = fy_ptx_read(warp, operands, scratch);
    uint64_t top = frame->local_base + frame->function->local_bytes;
    FY_PTX_EACH_LANE (lane, mask)
        top = FY_MAX(top, tops[lane] & form->type.mask);
    if (mask == frame->lanes && top < frame->local_end)
        frame->local_end = (uint32_t)top;
}

const fy_ptx_row fy_ptx_call_rows[] = {
    {"call", "uni?", "*", .execute = call},
    {"ret", "uni?", "", .execute = ret, .role = FY_PTX_LEAVES},
    {"alloca", "local? u32|u64", "da?u", .execute = allocate_on_stack},
    {"stacksave", "u32|u64", "d", .execute = save_stack},
    {"stackrestore", "u32|u64", "a", .execute = restore_stack},
    {0},
};
