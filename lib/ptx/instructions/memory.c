/* Loads, stores, copies and fences. Hints about caches have no effect. */
#include "ptx/instructions/rows.h"
#include "ptx/meanings/atomic.h"
#include "ptx/meanings/move.h"

static bool locate(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *address,
                   uint32_t mask, bool writes, fy_ptx_access *access)
{
    access->space = form->space;
    access->size = form->type.bits / 8U * form->vector;
    access->unused_tail = fy_ptx_unused_tail(warp->instruction, access->size);
    access->writes = writes;
    return fy_ptx_locate(warp, address, mask, access);
}

/* Whether all lanes read the same bytes, as they do for the kernel's parameters. */
static bool is_uniform(const fy_ptx_form *form, const fy_ptx_operand *address)
{
    if (address->kind != FY_PTX_IMMEDIATE && address->kind != FY_PTX_IN_GLOBAL)
        return address->kind == FY_PTX_IN_SHARED && form->space == FY_PTX_SHARED;
    return form->space == FY_PTX_GLOBAL || form->space == FY_PTX_CONST ||
           (form->space == FY_PTX_PARAM && address->value >= FY_PTX_KERNEL_PARAMETERS);
}

/* The bytes that a widened load does not need may lie past the end of the memory. Those that exist
 * are read all the same: NVVM 13.0 keeps the narrower mask when it merges two loads. */
static void copy_existing_bytes(const fy_ptx_warp *warp, const fy_ptx_operand *address,
                                fy_ptx_access *access, uint32_t lanes, uint64_t copies[][4])
{
    FY_PTX_EACH_LANE (lane, lanes) {
        uint64_t at = fy_ptx_uniform(warp, address);
        at += address->kind == FY_PTX_REGISTER ? warp->frame->registers[address->index][lane] : 0;
        at &= address->narrow ? UINT32_MAX : UINT64_MAX;
        const fy_ptx_region region = fy_ptx_open_area(warp, access->space, at).region;
        unsigned char *copy = memset(copies[lane], 0, sizeof copies[lane]);
        for (unsigned i = 0; i < access->size && at + i - region.base < region.size; i++)
            copy[i] = (unsigned char)fy_ptx_load_bytes(access->bytes[lane] + i, 1, false);
        access->bytes[lane] = copy;
    }
}

static void load(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                 uint32_t mask)
{
    const fy_ptx_operand *address = &operands[form->vector];
    const fy_ptx_form own_form = *form;
    const unsigned size = form->type.bits / 8U;
    const bool ordered = form->flags & FY_PTX_ORDERED;
    const unsigned first = fy_ptx_first_lane(mask);
    const uint32_t readers = is_uniform(form, address) ? 1U << first : mask;
    fy_ptx_access access;
    if (!locate(warp, form, address, readers, false, &access))
        return;
    uint64_t copies[FY_PTX_LANES][4];
    if (access.unused_tail)
        copy_existing_bytes(warp, address, &access, readers, copies);
    for (size_t i = 0; i < form->vector; i++) {
        uint64_t *result = fy_ptx_written(warp, &operands[i]);
        FY_PTX_EACH_LANE (lane, readers)
            result[lane] =
                loaded(&own_form, fy_ptx_load_bytes(access.bytes[lane] + i * size, size, ordered),
                       0, 0, 0);
        if (readers != mask)
            fy_ptx_broadcast(result, result[first], mask);
    }
    if (ordered)
        fy_ptx_note_poll(warp, access.bytes[first]);
}

static void store(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                  uint32_t mask)
{
    const unsigned size = form->type.bits / 8U;
    const bool ordered = form->flags & FY_PTX_ORDERED;
    fy_ptx_access access;
    if (!locate(warp, form, operands, mask, true, &access))
        return;
    for (size_t i = 0; i < form->vector; i++) {
        fy_ptx_lanes scratch;
        const uint64_t *value = fy_ptx_read(warp, &operands[1 + i], scratch);
        FY_PTX_EACH_LANE (lane, mask)
            fy_ptx_store_bytes(access.bytes[lane] + i * size, size, value[lane], ordered);
    }
}

static bool copy_lane(fy_ptx_warp *warp, const fy_ptx_operand *source, unsigned lane,
                      unsigned char *to, unsigned size, unsigned taken)
{
    /* A short read is checked byte by byte, since it may end where the allocation does. */
    fy_ptx_access from = {.space = FY_PTX_GLOBAL, .size = taken == size ? size : 1};
    fy_ptx_operand address = *source;
    memset(to, 0, size);
    for (unsigned done = 0; done < taken; done += from.size, address.value += from.size) {
        if (!fy_ptx_locate(warp, &address, 1U << lane, &from))
            return false;
        for (unsigned i = 0; i < from.size; i++)
            to[done + i] = (unsigned char)fy_ptx_load_bytes(from.bytes[lane] + i, 1, false);
    }
    return true;
}

/* cp.async, which is complete at once. Its fourth operand, if any, says how much to read, or is a
 * predicate that says to read nothing. */
static void copy_to_shared(fy_ptx_warp *warp, const fy_ptx_form *form,
                           const fy_ptx_operand *operands, uint32_t mask)
{
    (void)form;
    uint64_t size = operands[2].value;
    if (operands[2].kind != FY_PTX_IMMEDIATE || (size != 4 && size != 8 && size != 16)) {
        fy_ptx_fault(warp, fy_ptx_first_lane(mask),
                     "an asynchronous copy must be of 4, 8 or 16 bytes");
        return;
    }
    fy_ptx_access to = {.space = FY_PTX_SHARED, .size = (unsigned)size, .writes = true};
    if (!fy_ptx_locate(warp, &operands[0], mask, &to))
        return;
    fy_ptx_lanes scratch;
    const uint64_t *taken =
        fy_ptx_read(warp, &operands[operands[3].kind == FY_PTX_ABSENT ? 2 : 3], scratch);
    const bool is_predicate =
        (operands[3].kind == FY_PTX_REGISTER || operands[3].kind == FY_PTX_NEGATED) &&
        warp->frame->function->register_bits.items[operands[3].index] == 1;
    FY_PTX_EACH_LANE (lane, mask) {
        uint32_t count = FY_MIN((uint32_t)taken[lane], to.size);
        if (is_predicate)
            count = taken[lane] & 1 ? 0 : to.size;
        if (!copy_lane(warp, &operands[1], lane, to.bytes[lane], to.size, count))
            return;
    }
}

/* An atomic on one shared word orders the threads that fence, in a way that ThreadSanitizer
 * follows. */
static void fence(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                  uint32_t mask)
{
    (void)form, (void)operands, (void)mask;
    atomic_fetch_add(&warp->block->grid->fence, 1);
    fy_ptx_note_poll(warp, NULL);
}

static void hint(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                 uint32_t mask)
{
    (void)warp, (void)form, (void)operands, (void)mask;
}

#define DATA " v2|v4|v8? b8|u8|s8|f32|f64|" FY_PTX_BIT_TYPES "|" FY_PTX_INTEGER_TYPES
#define WRITABLE "global|local|shared|shared::cta|param|param::func"
#define SCOPE "cta|gpu|sys? mmio? "
#define PRIORITIES "L2::evict_normal|L2::evict_first|L2::evict_last|L2::evict_unchanged"
#define EVICTION                                                                           \
    "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate?" \
    " " PRIORITIES "? L2::cache_hint?"
#define PREFETCH "L2::64B|L2::128B|L2::256B? "

const fy_ptx_row fy_ptx_memory_rows[] = {
    {"ld",
     WRITABLE "|const|param::entry? weak|volatile|relaxed|acquire? " SCOPE
              "ca|cg|cs|lu|cv? nc? " PREFETCH EVICTION DATA,
     "Dm?h", .execute = load, .role = FY_PTX_LOADS},
    {"ldu", "global?" DATA, "Dm", .execute = load, .role = FY_PTX_LOADS},
    {"st", WRITABLE "? weak|volatile|relaxed|release? " SCOPE "wb|cg|cs|wt? " EVICTION DATA, "mA?h",
     .execute = store, .role = FY_PTX_STORES},
    {"cp", "async ca|cg shared|shared::cta global " PREFETCH, "mMu?z", .execute = copy_to_shared},
    {"cp", "async ca|cg shared|shared::cta global L2::cache_hint " PREFETCH, "mMu?zh",
     .execute = copy_to_shared},
    {"cp", "async commit_group|wait_all", "", .execute = hint, .role = FY_PTX_HINTS},
    {"cp", "async wait_group", "u", .execute = hint, .role = FY_PTX_HINTS},
    {"membar", "cta|gl|sys", "", .execute = fence},
    {"fence", "sc|acq_rel|acquire|release? cta|gpu|sys", "", .execute = fence},
    /* There is one way to each byte here, so there are no proxies to order. */
    {"membar", "proxy alias|async global|shared::cta?", "", .execute = fence},
    {"fence", "proxy alias|async global|shared::cta?", "", .execute = fence},
    {"prefetch", "global|local? L1|L2|L2::evict_last|L2::evict_normal", "m", .execute = hint,
     .role = FY_PTX_HINTS},
    {"prefetchu", "L1", "m", .execute = hint, .role = FY_PTX_HINTS},
    {"applypriority", "global? L2::evict_normal", "mu", .execute = hint, .role = FY_PTX_HINTS},
    {"discard", "global? L2", "mu", .execute = hint, .role = FY_PTX_HINTS},
    {"createpolicy", "fractional " PRIORITIES " " PRIORITIES "? b64", "d?u",
     FY_PTX_MEANS(no_policy)},
    {"createpolicy", "range global? " PRIORITIES " " PRIORITIES "? b64", "dmuu",
     FY_PTX_MEANS(no_policy)},
    {"createpolicy", "cvt L2 b64", "dh", FY_PTX_MEANS(no_policy)},
    /* Launches never overlap here, so what they depend on is complete. */
    {"griddepcontrol", "launch_dependents|wait", "", .execute = hint, .role = FY_PTX_HINTS},
    {"pmevent", "mask?", "u", .execute = hint, .role = FY_PTX_HINTS},
    {0},
};
