/* Moves, and conversions between address spaces. */
#include "ptx/meanings/move.h"
#include "ptx/instructions/rows.h"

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
        fy_ptx_apply(warp, form, copy_lanes, fy_ptx_written(warp, operands), operands + 1, 1, mask);
        return;
    }
    fy_ptx_lanes scratch[4];
    const uint64_t *parts[4] = {fy_ptx_read(warp, &operands[results], scratch[0])};
    for (unsigned i = 1; i < 4; i++)
        parts[i] = i < sources ? fy_ptx_read(warp, &operands[results + i], scratch[i]) : parts[0];
    fy_ptx_lanes whole;
    (sources == 1   ? copy_lanes
     : sources == 2 ? join_two_lanes
                    : join_four_lanes)(form, whole, parts, 0, FY_PTX_LANES);
    for (unsigned i = 0; i < results; i++)
        FY_PTX_EACH_LANE (lane, mask)
            fy_ptx_written(warp, &operands[i])[lane] =
                part_from(form, whole[lane], i * form->type.bits / results, 0, 0);
}

#define SPACES "global|const|local|shared|shared::cta|param|param::entry"

const fy_ptx_row fy_ptx_move_rows[] = {
    {"mov", FY_PTX_BIT_TYPES, "VW", FY_PTX_MEANS(copy), .execute = move_parts,
     .role = FY_PTX_MOVES_PARTS},
    {"mov", "pred|f32|f64|" FY_PTX_INTEGER_TYPES, "da", FY_PTX_MEANS(copy)},
    {"cvta", SPACES " u64", "da", FY_PTX_MEANS(to_generic)},
    {"cvta", "to " SPACES " u64", "da", FY_PTX_MEANS(from_generic)},
    {"isspacep", "const", "qh", .execute = is_constant},
    {"isspacep", SPACES, "qh", FY_PTX_MEANS(isspacep)},
    {"$factors", "", "ddaa", FY_PTX_MEANS_TWO(factors)},
    {0},
};
