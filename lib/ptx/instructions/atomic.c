/* atom and red. */
#include "ptx/instructions/lanewise.h"

/* On failure, `*expected` becomes what is there. */
static bool exchange(void *bytes, unsigned size, uint64_t *expected, uint64_t desired)
{
    uint64_t seen;
    if (size == 2)
        seen =
            __sync_val_compare_and_swap((uint16_t *)bytes, (uint16_t)*expected, (uint16_t)desired);
    else if (size == 4)
        seen =
            __sync_val_compare_and_swap((uint32_t *)bytes, (uint32_t)*expected, (uint32_t)desired);
    else
        seen = __sync_val_compare_and_swap((uint64_t *)bytes, *expected, desired);
    bool swapped = seen == *expected;
    *expected = seen;
    return swapped;
}

typedef struct update {
    const fy_ptx_form *form;
    unsigned size;
    uint64_t mask;
    bool in_shared; /* for this lane */
    bool changed;   /* in any lane */
} update;

/* The GPU adds to shared memory with its ordinary instructions. Global memory has adders of its
 * own, which flush subnormal singles and pass on a double's NaN untouched. */
static uint64_t float_sum(const update *self, uint64_t old, uint64_t value)
{
    const fy_ptx_form *form = self->form;
    const fy_ptx_type *type = &form->type;
    if (self->in_shared)
        return fy_ptx_combine(form, old, value);
    if (type->bits == 32)
        return fy_ptx_flush(
            fy_ptx_combine(form, fy_ptx_flush(old, type), fy_ptx_flush(value, type)), type);
    if (fy_ptx_is_nan(value, type))
        return value;
    return fy_ptx_is_nan(old, type) ? old : fy_ptx_combine(form, old, value);
}

static uint64_t new_value(const update *self, uint64_t old, uint64_t value, uint64_t replacement)
{
    const fy_ptx_type *type = &self->form->type;
    if (self->form->operation == FY_PTX_CAS)
        return old == (value & self->mask) ? replacement : old;
    if (type->kind == FY_PTX_FLOAT && type->bits >= 32)
        return float_sum(self, old, value);
    return fy_ptx_combine(self->form, old, value);
}

static uint64_t apply(update *self, void *bytes, uint64_t value, uint64_t replacement)
{
    uint64_t old = fy_ptx_load_bytes(bytes, self->size, false);
    uint64_t desired;
    do
        desired = new_value(self, old, value, replacement) & self->mask;
    while (!exchange(bytes, self->size, &old, desired));
    self->changed |= desired != old;
    return old;
}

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
    unsigned bits = fy_ptx_width(&form->type);
    update state = {.form = form, .size = bits / 8, .mask = UINT64_MAX >> (64 - bits)};
    fy_ptx_access access = {
        .space = form->space, .size = state.size * form->vector, .writes = true};
    if (!fy_ptx_locate(warp, address, mask, &access))
        return;
    fy_ptx_lanes scratch[2];
    fy_ptx_lanes old[8];
    for (size_t i = 0; i < form->vector; i++) {
        const uint64_t *value = fy_ptx_read(warp, &address[1 + i], scratch[0]);
        const uint64_t *replacement =
            form->operation == FY_PTX_CAS ? fy_ptx_read(warp, &address[2], scratch[1]) : value;
        FY_PTX_EACH_LANE (lane, mask) {
            state.in_shared = is_shared(warp->block, access.bytes[lane]);
            old[i][lane] =
                apply(&state, access.bytes[lane] + i * state.size, value[lane], replacement[lane]);
        }
    }
    for (size_t i = 0; i < form->vector; i++) {
        uint64_t *result = fy_ptx_written(warp, returns ? &operands[i] : &sink);
        FY_PTX_EACH_LANE (lane, mask)
            result[lane] = old[i][lane];
    }

    fy_ptx_grid *grid = warp->block->grid;
    const void *location = access.bytes[fy_ptx_first_lane(mask)];
    if (state.changed && location == &grid->workspace.barrier)
        atomic_fetch_add(&grid->workspace_changes, 1);
    else if (!state.changed && returns)
        fy_ptx_note_poll(warp, location);
}

#define WHERE \
    "relaxed|acquire|release|acq_rel? cta|gpu|sys? global|shared|shared::cta? L2::cache_hint? "
#define BOTH(modifiers)                                    \
    {"atom", WHERE modifiers, "DmA?h", .execute = atomic}, \
    {                                                      \
        "red", WHERE modifiers, "mA?h", .execute = atomic  \
    }

const fy_ptx_row fy_ptx_atomic_rows[] = {
    BOTH("add u32|s32|u64|f32|f64"),
    BOTH("add v2|v4 f32"),
    BOTH("min|max u32|s32|u64|s64"),
    BOTH("inc|dec u32"),
    BOTH("and|or|xor b32|b64"),
    BOTH("add noftz " FY_PTX_HALF_TYPES),
    BOTH("add|min|max noftz v2|v4|v8 " FY_PTX_HALF_TYPES),
    {"atom", WHERE "exch b32|b64", "dma?h", .execute = atomic},
    {"atom", WHERE "cas " FY_PTX_BIT_TYPES, "dmaa", .execute = atomic},
    {0},
};
