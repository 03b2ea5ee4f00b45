/* Barriers that are objects in shared memory, as cuda::barrier's are. They count arrivals of
 * threads, and nobody is held at one: a thread polls for the end of a phase. */
#include "ptx/instructions/rows.h"
#include "ptx/meanings/atomic.h"

/* The manual leaves the layout open. An arrival returns the object as it found it. */
enum {
    COUNT_BITS = 20,
    MAX_COUNT = (1 << COUNT_BITS) - 1,
    PHASE_SHIFT = 63
};

typedef struct barrier {
    uint64_t pending, expected, phase;
} barrier;

static barrier unpack(uint64_t word)
{
    return (barrier){word & MAX_COUNT, word >> COUNT_BITS & MAX_COUNT, word >> PHASE_SHIFT};
}

static void put(unsigned char *bytes, barrier self)
{
    const uint64_t word = self.pending | self.expected << COUNT_BITS | self.phase << PHASE_SHIFT;
    fy_ptx_store_bytes(bytes, sizeof word, word, false);
}

static uint64_t get(const unsigned char *bytes)
{
    return fy_ptx_load_bytes(bytes, sizeof(uint64_t), false);
}

static bool locate(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *address,
                   uint32_t mask, fy_ptx_access *access)
{
    *access = (fy_ptx_access){.space = form->space, .size = sizeof(uint64_t), .writes = true};
    return fy_ptx_locate(warp, address, mask, access);
}

static void initialize(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                       uint32_t mask)
{
    fy_ptx_access access;
    if (!locate(warp, form, operands, mask, &access))
        return;
    fy_ptx_lanes scratch;
    const uint64_t *counts = fy_ptx_read(warp, &operands[1], scratch);
    FY_PTX_EACH_LANE (lane, mask) {
        const uint32_t count = (uint32_t)counts[lane];
        if (count == 0 || count > MAX_COUNT)
            fy_ptx_fault(warp, lane, "a barrier object cannot expect %u arrivals", count);
        else
            put(access.bytes[lane], (barrier){count, count, 0});
    }
}

static void invalidate(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                       uint32_t mask)
{
    fy_ptx_access access;
    if (locate(warp, form, operands, mask, &access))
        FY_PTX_EACH_LANE (lane, mask)
            put(access.bytes[lane], (barrier){0});
}

static void count_in(fy_ptx_warp *warp, unsigned lane, unsigned char *bytes, uint32_t count,
                     bool drops)
{
    barrier self = unpack(get(bytes));
    if (count > self.pending) {
        fy_ptx_fault(warp, lane, "%u arrive at a barrier object that expects %u more", count,
                     (unsigned)self.pending);
        return;
    }
    self.expected -= drops ? FY_MIN(count, self.expected) : 0;
    self.pending -= count;
    put(bytes, self.pending ? self : (barrier){self.expected, self.expected, !self.phase});
}

static void arrive(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                   uint32_t mask)
{
    fy_ptx_access access;
    if (!locate(warp, form, &operands[1], mask, &access))
        return;
    fy_ptx_lanes scratch;
    const uint64_t *counts = fy_ptx_read(warp, &operands[2], scratch);
    const bool drops = strstr(form->mnemonic, "_drop");
    FY_PTX_EACH_LANE (lane, mask) {
        const uint32_t count = operands[2].kind == FY_PTX_ABSENT ? 1 : (uint32_t)counts[lane];
        fy_ptx_written(warp, operands)[lane] = get(access.bytes[lane]);
        count_in(warp, lane, access.bytes[lane], count, drops);
    }
}

/* A thread's copies are complete as soon as they are issued. Without .noinc their arrival is one
 * more than the barrier expects, so it changes nothing. */
static void arrive_after_copies(fy_ptx_warp *warp, const fy_ptx_form *form,
                                const fy_ptx_operand *operands, uint32_t mask)
{
    fy_ptx_access access;
    if (locate(warp, form, operands, mask, &access) && strstr(form->mnemonic, ".noinc"))
        FY_PTX_EACH_LANE (lane, mask)
            count_in(warp, lane, access.bytes[lane], 1, false);
}

static void test(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                 uint32_t mask)
{
    fy_ptx_access access;
    if (!locate(warp, form, &operands[1], mask, &access))
        return;
    fy_ptx_lanes scratch;
    const uint64_t *states = fy_ptx_read(warp, &operands[2], scratch);
    const bool by_parity = strstr(form->mnemonic, ".parity");
    FY_PTX_EACH_LANE (lane, mask) {
        const uint64_t awaited = by_parity ? states[lane] & 1 : unpack(states[lane]).phase;
        fy_ptx_written(warp, operands)[lane] = unpack(get(access.bytes[lane])).phase != awaited;
    }
    if (mask & ~fy_ptx_ballot(fy_ptx_written(warp, operands)))
        fy_ptx_note_poll(warp, NULL);
}

static void count_pending(fy_ptx_warp *warp, const fy_ptx_form *form,
                          const fy_ptx_operand *operands, uint32_t mask)
{
    (void)form;
    fy_ptx_lanes scratch;
    const uint64_t *states = fy_ptx_read(warp, &operands[1], scratch);
    FY_PTX_EACH_LANE (lane, mask)
        fy_ptx_written(warp, operands)[lane] = unpack(states[lane]).pending;
}

#define OBJECT "shared|shared::cta? b64"
#define WAIT "test_wait|try_wait acquire|relaxed? cta? "

const fy_ptx_row fy_ptx_barrier_object_rows[] = {
    {"mbarrier", "init " OBJECT, "mu", .execute = initialize},
    {"mbarrier", "inval " OBJECT, "m", .execute = invalidate},
    {"mbarrier", "arrive|arrive_drop noComplete? release|relaxed? cta? " OBJECT, "dm?u",
     .execute = arrive},
    {"mbarrier", WAIT OBJECT, "qma?u", .execute = test},
    {"mbarrier", WAIT "parity " OBJECT, "qmu?u", .execute = test},
    {"mbarrier", "pending_count b64", "ra", .execute = count_pending},
    {"cp", "async mbarrier arrive noinc? " OBJECT, "m", .execute = arrive_after_copies},
    {0},
};
