/* Moves, and conversions between address spaces. */
#include "ptx/instructions/lanewise.h"

static inline bool is_in_space(uint64_t address, fy_ptx_space space)
{
    uint64_t local = address - FY_PTX_LOCAL_WINDOW;
    bool is_shared = address - FY_PTX_SHARED_WINDOW < FY_PTX_WINDOW_SIZE;
    if (space == FY_PTX_LOCAL)
        return local < FY_PTX_KERNEL_PARAMETERS;
    if (space == FY_PTX_PARAM)
        return local >= FY_PTX_KERNEL_PARAMETERS && local < FY_PTX_WINDOW_SIZE;
    return space == FY_PTX_SHARED ? is_shared : !is_shared && local >= FY_PTX_KERNEL_PARAMETERS;
}

static inline uint64_t join(uint64_t low, uint64_t high, unsigned bits)
{
    return (low & ((UINT64_C(1) << bits) - 1)) | high << bits;
}

FY_PTX_LANEWISE(copy, a)
FY_PTX_LANEWISE(to_generic, a + fy_ptx_window(form->space))
FY_PTX_LANEWISE(from_generic, a - fy_ptx_window(form->space))
FY_PTX_LANEWISE(isspacep, is_in_space(a, form->space))

/* Constant variables are allocations like any other, so only the program knows them. */
static void is_constant(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                        uint32_t mask)
{
    (void)form;
    const fy_ptx_program *program = warp->block->grid->entry->program;
    fy_ptx_lanes scratch;
    const uint64_t *address = fy_ptx_read(warp, &operands[1], scratch);
    FY_PTX_EACH_LANE (lane, mask) {
        bool found = false;
        for (size_t i = 0; i < program->symbols.count; i++) {
            const fy_ptx_symbol *symbol = &program->symbols.items[i];
            found |=
                symbol->space == FY_PTX_CONST && address[lane] - symbol->address < symbol->size;
        }
        fy_ptx_written(warp, operands)[lane] = found;
    }
}

static void move_parts(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                       uint32_t mask)
{
    unsigned results = FY_MAX(operands[0].parts, 1U);
    unsigned sources = warp->instruction->operand_count - results;
    if (results == 1 && sources == 1) {
        fy_ptx_apply(warp, form, fy_ptx_written(warp, operands), operands + 1, 1, mask);
        return;
    }
    fy_ptx_lanes whole = {0};
    fy_ptx_lanes scratch;
    for (unsigned i = sources; i-- > 0;) {
        const uint64_t *part = fy_ptx_read(warp, &operands[results + i], scratch);
        FY_PTX_EACH_LANE (lane, mask)
            whole[lane] = sources == 1 ? part[lane]
                                       : join(part[lane], whole[lane], form->type.bits / sources);
    }
    for (unsigned i = 0; i < results; i++) {
        uint64_t *part = fy_ptx_written(warp, &operands[i]);
        unsigned shift = i * form->type.bits / results;
        FY_PTX_EACH_LANE (lane, mask)
            part[lane] = whole[lane] >> shift;
    }
}

#define SPACES "global|const|local|shared|shared::cta|param|param::entry"

const fy_ptx_row fy_ptx_move_rows[] = {
    {"mov", FY_PTX_BIT_TYPES, "VW", .compute = copy, .execute = move_parts},
    {"mov", "pred|f32|f64|" FY_PTX_INTEGER_TYPES, "da", .compute = copy},
    {"cvta", SPACES " u64", "da", .compute = to_generic},
    {"cvta", "to " SPACES " u64", "da", .compute = from_generic},
    {"isspacep", "const", "qh", .execute = is_constant},
    {"isspacep", SPACES, "qh", .compute = isspacep},
    {0},
};
