/* atom and red. */
#include "ptx/meanings/atomic.h"
#include "ptx/instructions/rows.h"

static bool is_shared(const fy_ptx_block *block, const unsigned char *bytes)
{
    return (uintptr_t)bytes - (uintptr_t)block->shared < block->grid->shared_bytes;
}

static void atomic(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                   uint32_t mask)
{
    static const fy_ptx_operand sink;
    bool returns = form->row->name[0] == 'a';
    const fy_ptx_operand *address = &operands[returns ? form->vector : 0];
    const unsigned size = fy_ptx_width(&form->type) / 8;
    fy_ptx_access access = {.space = form->space, .size = size * form->vector, .writes = true};
    if (!fy_ptx_locate(warp, address, mask, &access))
        return;
    fy_ptx_lanes scratch[2];
    fy_ptx_lanes old[8];
    bool changed = false;
    for (size_t i = 0; i < form->vector; i++) {
        const uint64_t *value = fy_ptx_read(warp, &address[1 + i], scratch[0]);
        const uint64_t *replacement =
            form->operation == FY_PTX_CAS ? fy_ptx_read(warp, &address[2], scratch[1]) : value;
        FY_PTX_EACH_LANE (lane, mask) {
            bool in_shared = is_shared(warp->block, access.bytes[lane]);
            uint64_t was = fy_ptx_update(form, in_shared, access.bytes[lane] + i * size,
                                         value[lane], replacement[lane]);
            changed = changed ||
                      fy_ptx_updated(form, in_shared, was, value[lane], replacement[lane]) != was;
            old[i][lane] = was;
        }
    }
    for (size_t i = 0; i < form->vector; i++) {
        uint64_t *result = fy_ptx_written(warp, returns ? &operands[i] : &sink);
        FY_PTX_EACH_LANE (lane, mask)
            result[lane] = old[i][lane];
    }

    fy_ptx_grid *grid = warp->block->grid;
    const void *location = access.bytes[fy_ptx_first_lane(mask)];
    if (changed && location == &grid->workspace.barrier)
        atomic_fetch_add(&grid->workspace_changes, 1);
    else if (!changed && returns)
        fy_ptx_note_poll(warp, location);
}

#define WHERE \
    "relaxed|acquire|release|acq_rel? cta|gpu|sys? global|shared|shared::cta? L2::cache_hint? "
#define BOTH(modifiers)                                                            \
    {"atom", WHERE modifiers, "DmA?h", .execute = atomic, .role = FY_PTX_UPDATES}, \
    {                                                                              \
        "red", WHERE modifiers, "mA?h", .execute = atomic, .role = FY_PTX_UPDATES  \
    }

const fy_ptx_row fy_ptx_atomic_rows[] = {
    BOTH("add u32|s32|u64|f32|f64"),
    BOTH("add v2|v4 f32"),
    BOTH("min|max u32|s32|u64|s64"),
    BOTH("inc|dec u32"),
    BOTH("and|or|xor b32|b64"),
    BOTH("add noftz " FY_PTX_HALF_TYPES),
    BOTH("add|min|max noftz v2|v4|v8 " FY_PTX_HALF_TYPES),
    {"atom", WHERE "exch b32|b64", "dma?h", .execute = atomic, .role = FY_PTX_UPDATES},
    {"atom", WHERE "cas " FY_PTX_BIT_TYPES, "dmaa", .execute = atomic, .role = FY_PTX_UPDATES},
    {0},
};
