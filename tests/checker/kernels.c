/* The edges of the checks, in PTX: what is no fault though it looks like one, and the reverse. */
#include "ptx/check/clock.h"
#include "tests/ptx/rig.h"

#define RACE "a data race"
#define UNSET "an uninitialised value"
#define TILE ".shared .align 16 .b8 s[256]; "
#define OWN_CELL "mov.u32 %r1, s; mad.lo.u32 %r1, %t, 4, %r1; "
#define FIRST "setp.eq.u32 %p1, %i, 0; "
#define SPIN "again: atom.cas.b32 %r1, [%out], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra again; "
#define COUNT "ld.u32 %r2, [%out+4]; add.u32 %r2, %r2, 1; st.u32 [%out+4], %r2; "
#define SWAP_THEN_LOAD "atom.cas.b32 %r2, [%out], 0, 1; ld.u32 %r1, [%out]; "
#define CALLEES                                                            \
    ".func inner(.reg .b64 p, .reg .b32 v) { atom.cas.b32 v, [p], v, 2; }" \
    ".func outer(.reg .b64 p, .reg .b32 v) { call inner, (p, v); }"        \
    ".func idle(.reg .b32 v) { .reg .pred q; setp.eq.u32 q, v, 9; @q call idle, (0); }"
#define SET_FIELD \
    "ld.shared.u32 %r3, [s]; and.b32 %r3, %r3, -7; or.b32 %r3, %r3, 2; st.shared.u32 [s], %r3; "
#define SQUARE_PAIR "st.shared.u16 [s], 5; ld.shared.u32 %r1, [s]; mul.f16x2 %r1, %r1, %r1; "
/* The first thread writes a cell and all load it. %p1 holds in the first, and %p2 in the second. */
#define HOISTED(rest)                                                                          \
    HEADER KERNEL(TILE FIRST "setp.eq.u32 %p2, %t, 1; st.shared.v2.u32 [s+8], {0, 0};"         \
                             "@%p1 st.shared.v2.u32 [s], {5, 6}; ld.shared.u32 %r1, [s];" rest \
                             "st.u32 [%own], %r2;"),                                           \
        1, 2

static const struct {
    const char *text;
    unsigned blocks, threads;
    const char *finding; /* or NULL */
} kernels[] = {
    /* The same value, stored by all and read back; and then another. */
    {HEADER KERNEL("st.u32 [%out], 7; ld.u32 %r1, [%out]; st.u32 [%own+4], %r1;"), 4, 96, NULL},
    {HEADER KERNEL(FIRST "st.u32 [%out], 7; @%p1 st.u32 [%out], 8;"), 1, 2, RACE},
    {HEADER KERNEL(FIRST "@%p1 st.u8 [%out+1], 7; @!%p1 st.u32 [%out], 0x705;"), 1, 2, NULL},
    {HEADER KERNEL(FIRST "@%p1 st.u8 [%out+1], 7; @!%p1 st.u32 [%out], 0x507;"), 1, 2, RACE},
    /* An atomic that adds 0 only reads. */
    {HEADER KERNEL("ld.u32 %r1, [%out]; atom.add.u32 %r1, [%out], 0;"), 2, 64, NULL},
    /* A plain load may start a compare-and-swap, in a callee too, or decide whether to try one. */
    {HEADER KERNEL(SWAP_THEN_LOAD "atom.cas.b32 %r1, [%out], %r1, 2;"), 1, 2, NULL},
    {HEADER CALLEES KERNEL(SWAP_THEN_LOAD "call outer, (%out, %r1);"), 1, 2, NULL},
    {HEADER KERNEL(SWAP_THEN_LOAD
                   "setp.eq.u32 %p1, %r1, 9; @%p1 ret; atom.cas.b32 %r1, [%out], 1, 2;"),
     1, 2, NULL},
    /* Any other call does not excuse it, and nor does a swap that has no use for its value. */
    {HEADER CALLEES KERNEL(SWAP_THEN_LOAD "call idle, (%r1);"), 1, 2, RACE},
    {HEADER KERNEL(SWAP_THEN_LOAD "st.global.u32 [%own+8], %r1; atom.cas.b32 %r2, [%out+4], 0, 1;"),
     1, 2, RACE},
    /* Several set a flag, and one that did not reads it too early. */
    {HEADER KERNEL(FIRST "@!%p1 st.u32 [%out], 7; @%p1 ld.u32 %r1, [%out];"), 1, 8, RACE},
    /* Locks, with the order on the atomics themselves. */
    {HEADER KERNEL(SPIN COUNT "st.release.gpu.u32 [%out], 0;"), 8, 40, NULL},
    {HEADER KERNEL(SPIN COUNT "st.relaxed.gpu.u32 [%out], 0;"), 1, 2, RACE},
    {HEADER KERNEL(SPIN COUNT "membar.cta; atom.exch.b32 %r1, [%out], 0;"), 1, 40, NULL},
    /* All write and fence, and after a barrier one thread tells the next block. */
    {HEADER KERNEL(
         "setp.eq.u32 %p1, %t, 0; mul.wide.u32 %rd1, %t, 4; add.u64 %rd1, %rd1, %out;"
         "wait: ld.volatile.u32 %r1, [%out]; setp.lt.u32 %p2, %r1, %b; @%p2 bra wait;"
         "xor.b64 %rd2, %rd1, 128; setp.eq.u32 %p3, %b, 1; selp.b64 %rd1, %rd2, %rd1, %p3;"
         "st.u32 [%rd1+4], %i; membar.gl; bar.sync 0; @%p1 red.add.u32 [%out], 1;"),
     3, 64, NULL},
    /* A producer arrives, and a consumer waits. */
    {HEADER KERNEL(TILE OWN_CELL "setp.lt.u32 %p1, %t, 32; @%p1 bra make; bar.sync 1, 64;"
                                 "ld.shared.u32 %r2, [%r1-128]; st.u32 [%own], %r2; ret;"
                                 "make: st.shared.u32 [%r1], %t; bar.arrive 1, 64;"),
     1, 64, NULL},
    {HEADER KERNEL(TILE OWN_CELL "setp.lt.u32 %p1, %t, 32; @%p1 bra make; bar.sync 1, 64;"
                                 "ld.shared.u32 %r2, [%r1-128]; ret;"
                                 "make: bar.arrive 1, 64; st.shared.u32 [%r1], %t;"),
     1, 64, RACE},
    /* A thread that has ended has come to the barrier. */
    {HEADER KERNEL("st.u32 [%own], 1; setp.ge.u32 %p1, %t, 20; @%p1 ret; bar.sync 0;"
                   "ld.u32 %r1, [%own+160];"),
     1, 64, NULL},
    /* Reads are complete by a shuffle. */
    {HEADER KERNEL(
         "ld.u32 %r1, [%out]; shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1; st.u32 [%own], %t;"),
     1, 32, NULL},
    /* A load counts only in the lanes that choose its value, whichever side of a selp it is on. */
    {HOISTED("add.u32 %r3, %r1, %r2; selp.b32 %r2, %r3, %r2, %p1;"), NULL},
    {HOISTED("add.u32 %r3, %r1, %r2; selp.b32 %r2, %r3, %r2, %p2;"), RACE},
    {HOISTED("selp.b32 %r2, 0, %r1, %p2;"), NULL},
    {HOISTED("selp.b32 %r2, 0, %r1, %p1;"), RACE},
    {HOISTED("mul.lo.u32 %r3, %r1, %r1; add.u32 %r3, %r3, %r1; selp.b32 %r2, %r3, 0, %p1;"), NULL},
    /* The predicate is computed after the load, or is itself loaded. */
    {HOISTED("add.u32 %r3, %t, 3; setp.eq.u32 %p2, %r3, 3; selp.b32 %r2, %r1, 0, %p2;"), NULL},
    {HOISTED("add.u32 %r3, %t, 3; setp.eq.u32 %p1, %r3, 4; selp.b32 %r2, %r1, 0, %p1;"), RACE},
    {HOISTED("ld.shared.u32 %r3, [s+8]; setp.eq.u32 %p2, %r3, %t; selp.b32 %r2, %r1, 0, %p2;"),
     NULL},
    /* `if (first && s[0] > 2) best = s[0]`, and the same with no `first`. */
    {HOISTED("setp.gt.u32 %p3, %r1, 2; and.pred %p4, %p3, %p1; selp.b32 %r2, %r1, 0, %p4;"), NULL},
    {HOISTED("setp.gt.u32 %p3, %r1, 2; or.pred %p4, %p2, %p3; @%p4 bra on; mov.u32 %r2, 1; on:"),
     NULL},
    {HOISTED("setp.gt.u32 %p3, %r1, 2; selp.b32 %r2, %r1, 0, %p3;"), RACE},
    /* In an unrolled loop, the choice comes after branches. */
    {HOISTED("@%p2 bra on; mov.u32 %r2, 1; on: bar.sync 0; setp.eq.u32 %p3, %t, 0; selp.b32 %r2, "
             "%r1, %r2, %p3;"),
     NULL},
    {HOISTED("@%p2 bra on; mov.u32 %r1, 1; on: bar.sync 0; setp.eq.u32 %p3, %t, 1; selp.b32 %r2, "
             "%r1, %r2, %p3;"),
     RACE},
    /* The value has another use, at once or after a branch. */
    {HOISTED("selp.b32 %r2, %r1, 0, %p1; add.u32 %r2, %r2, %r1;"), RACE},
    {HOISTED("selp.b32 %r2, %r1, 0, %p1; @%p1 bra on; mov.u32 %r2, %r1; on:"), RACE},
    /* Neighbouring bytes are not the same. */
    {HEADER KERNEL("ld.u32 %r1, [%out+256]; cvt.u64.u32 %rd1, %t; add.u64 %rd1, %rd1, %out;"
                   "st.u8 [%rd1], %t;"),
     1, 64, NULL},
    /* Undefined bits that are masked, shifted out or not chosen. */
    {HEADER KERNEL(TILE
                   "st.shared.u8 [s], 5; ld.shared.u32 %r1, [s]; and.b32 %r2, %r1, 255;"
                   "shl.b32 %r3, %r1, 24; add.u32 %r2, %r2, %r3; setp.eq.u32 %p1, %r1, 0;"
                   "setp.eq.u32 %p2, %t, 9; and.pred %p1, %p1, %p2; selp.b32 %r2, %r1, %r2, %p1;"
                   "add.u32 %r2, %r2, 1; st.u32 [%own], %r2;"),
     1, 1, NULL},
    {HEADER KERNEL(TILE "st.shared.u8 [s], 5; ld.shared.u32 %r1, [s]; shr.u32 %r1, %r1, 4;"
                        "add.u32 %r1, %r1, 1; st.u32 [%own], %r1;"),
     1, 1, UNSET},
    /* A bit field is assigned in a fresh word, then read, and its record is copied out. */
    {HEADER KERNEL(TILE SET_FIELD
                   "ld.shared.u32 %r1, [s]; and.b32 %r2, %r1, 6; add.u32 %r2, %r2, 1; st.u32 "
                   "[%own], %r2; st.u32 [%own+4], %r1; st.u32 [%own+8], %r3;"),
     1, 1, NULL},
    {HEADER KERNEL(TILE "ld.shared.u32 %r1, [s]; or.b32 %r1, %r1, 1; st.shared.u32 [s], %r1;"
                        "ld.shared.u32 %r1, [s]; st.u32 [%own], %r1;"),
     1, 1, NULL},
    /* Another field is still undefined, and so is a masked word that goes somewhere else. */
    {HEADER KERNEL(
         TILE SET_FIELD
         "ld.shared.u32 %r1, [s]; shr.u32 %r2, %r1, 12; add.u32 %r2, %r2, 1; st.u32 [%own], %r2;"),
     1, 1, UNSET},
    {HEADER KERNEL(TILE "ld.shared.u32 %r1, [s]; and.b32 %r1, %r1, 255; st.u32 [%own], %r1;"), 1, 1,
     UNSET},
    /* The halves of a pair do not mix. */
    {HEADER KERNEL(TILE SQUARE_PAIR "and.b32 %r1, %r1, 65535; st.u32 [%own], %r1;"), 1, 1, NULL},
    {HEADER KERNEL(TILE SQUARE_PAIR "shr.u32 %r1, %r1, 16; st.u32 [%own], %r1;"), 1, 1, UNSET},
    /* Padding is copied byte by byte, as a word, and in a vector. */
    {HEADER KERNEL(TILE "st.shared.u8 [s], 5; ld.shared.u8 %r1, [s+3]; st.u8 [%out], %r1;"
                        "ld.shared.u32 %r1, [s+4]; st.u32 [%out+4], %r1;"
                        "ld.shared.v4.f32 {%f1, %f2, %f3, %f4}, [s];"
                        "st.v4.f32 [%out+16], {%f1, %f2, %f3, %f4};"),
     1, 1, NULL},
    /* An array that is aligned only for its elements has no padding between them. */
    {HEADER KERNEL(".shared .align 4 .b8 s[8]; st.shared.u32 [s], 5; mov.u32 %r1, s; ld.shared.u32 "
                   "%r1, [%r1+4]; st.u32 [%out], %r1;"),
     1, 1, UNSET},
    /* Narrower pieces may be padding, and so may those of an array of bytes. */
    {HEADER KERNEL(
         ".shared .b8 s[8]; st.shared.u8 [s], 5; ld.shared.u8 %r1, [s+1]; st.u8 [%out], %r1;"),
     1, 1, NULL},
    {HEADER KERNEL(".shared .align 4 .b8 s[8]; st.shared.u8 [s], 5; ld.shared.u32 %r1, [s]; st.u32 "
                   "[%out], %r1; ld.shared.u8 %r1, [s+1]; st.u8 [%out], %r1;"),
     1, 1, NULL},
    /* The distance between two arrays, added to a pointer into one of them. */
    {HEADER KERNEL(TILE ".shared .b32 other[8]; mov.u32 %r1, s; mov.u32 %r2, other;"
                        "sub.u32 %r2, %r2, %r1; add.u32 %r1, %r1, %r2; st.shared.u32 [%r1], 1;"),
     1, 1, NULL},
    /* The same, where the pointers have come from memory. */
    {HEADER ".global .b32 g[4];" KERNEL("mov.u64 %rd1, g; st.v2.u64 [%out], {%out, %rd1};"
                                        "ld.v2.u64 {%rd2, %rd3}, [%out]; sub.u64 %rd2, %own, %rd2;"
                                        "add.u64 %rd2, %rd2, %rd3; st.u32 [%rd2], 1;"),
     1, 1, NULL},
    /* A block of the heap that another thread has had. */
    {HEADER
     ".extern .func (.reg .b64 p) malloc(.reg .b64 n); .extern .func free(.reg .b64 p);" KERNEL(
         "call (%rd1), malloc, (16); st.u32 [%rd1], %i; call free, (%rd1);"),
     8, 40, NULL},
    /* A loop that an undefined value keeps going is ended. */
    {HEADER KERNEL(TILE "ld.shared.u32 %r1, [s]; setp.eq.u32 %p1, %r1, 0; loop: @%p1 bra loop;"), 1,
     1, UNSET},
    {HEADER KERNEL(TILE "ld.shared.u64 %rd1, [s]; st.u32 [%rd1], 1;"), 1, 1, "part of an address"},
};

TEST_LOOP(a_kernel_is_judged_by_what_orders_and_uses_its_accesses, FY_COUNT(kernels))
{
    RIG(bench);
    bench.launch.checks = FY_CHECK_ALL;
    const ferry_status status =
        rig_run(&bench, kernels[_i].text, kernels[_i].blocks, kernels[_i].threads);
    if (kernels[_i].finding)
        CK_FAILS(status, FERRY_CUDA_API_ERROR, kernels[_i].finding);
    else
        CK_OK(status);
}

#define WIDENED(mask)                                                                  \
    HEADER KERNEL(".shared .align 16 .b8 s[12]; st.shared.v2.u32 [s], {1, 2};"         \
                  "st.shared.u32 [s+8], 4; .pragma \"used_bytes_mask " mask "\";"      \
                  "ld.shared.v4.u32 {%r1, %r2, %r3, %r4}, [s]; add.u32 %r1, %r1, %r2;" \
                  "add.u32 %r1, %r1, %r3; st.u32 [%own], %r1;")

TEST_LOOP(a_widened_load_needs_only_the_bytes_that_are_used, FY_CHECK_ALL + 1)
{
    RIG(bench);
    bench.launch.checks = (fy_check_level)_i;
    CK_OK(rig_run(&bench, WIDENED("4095"), 2, 3));
    CK_WORDS(bench, 6, 7);
    CK_OK(rig_run(&bench, WIDENED("0xf"), 1, 1)); /* a mask may leave out bytes that are used */
    CK_WORDS(bench, 1, 7);
    CK_FAILS(rig_run(&bench, WIDENED("8191"), 1, 1), FERRY_CUDA_API_ERROR, "is outside");
}

TEST(local_memory_is_poisoned_for_each_thread)
{
    RIG(bench);
    bench.launch.checks = FY_CHECK_POISON;
    CK_OK(rig_run(&bench,
                  HEADER KERNEL(".local .b32 a[2]; ld.local.u32 %r1, [a+4]; st.u32 [%own], %r1;"
                                "st.local.u32 [a+4], 5;"),
                  16, 64));
    CK_WORDS(bench, 16 * 64, UINT32_MAX);
}

#define GATE ".shared .align 8 .b64 gate; " TILE FIRST

TEST_LOOP(a_barrier_object_has_phases, FY_CHECK_ALL + 1)
{
    RIG(bench);
    bench.launch.checks = (fy_check_level)_i;
    /* The second warp drops out after the first phase. */
    CK_OK(
        rig_run(&bench,
                HEADER KERNEL(GATE OWN_CELL
                              "@%p1 mbarrier.init.shared.b64 [gate], 64; bar.sync 0;"
                              "st.shared.u32 [%r1], %t; setp.ge.u32 %p2, %t, 32;"
                              "@%p2 mbarrier.arrive_drop.shared.b64 _, [gate]; @%p2 ret;"
                              "mbarrier.arrive.shared.b64 %rd1, [gate];"
                              "a: mbarrier.test_wait.shared.b64 %p3, [gate], %rd1; @!%p3 bra a;"
                              "ld.shared.u32 %r2, [%r1+128]; mbarrier.arrive.shared.b64 _, [gate];"
                              "b: mbarrier.try_wait.parity.shared.b64 %p3, [gate], 1; @!%p3 bra b;"
                              "st.u32 [%own], %r2;"),
                1, 64));
    CK_WORDS(bench, 32, i + 32);
    CK_OK(rig_run(&bench,
                  HEADER KERNEL(GATE "mbarrier.init.shared.b64 [gate], 9;"
                                     "mbarrier.arrive.noComplete.shared.b64 _, [gate], 2;"
                                     "mbarrier.arrive.noComplete.shared.b64 %rd1, [gate], 1;"
                                     "mbarrier.pending_count.b64 %r1, %rd1; st.u32 [%own], %r1;"),
                  1, 1));
    CK_WORDS(bench, 1, 7);
    CK_FAILS(rig_run(&bench,
                     HEADER KERNEL(GATE "mbarrier.init.shared.b64 [gate], 2;"
                                        "mbarrier.arrive.shared.b64 _, [gate], 3;"),
                     1, 1),
             FERRY_CUDA_API_ERROR, "3 arrive at a barrier object that expects 2 more");
}

TEST(clocks_agree_with_plain_tables_of_times)
{
    enum {
        CLOCKS = 6,
        GROUPS = 40
    };
    uint64_t state = test_seed(), groups[GROUPS];
    uint32_t tables[CLOCKS][GROUPS] = {{0}};
    fy_ptx_clock *clocks[CLOCKS] = {0};
    for (unsigned i = 0; i < GROUPS; i++)
        groups[i] = i % 2 ? i : test_random(&state) << 8 | i;
    for (unsigned round = 0; round < 2000; round++) {
        const size_t a = test_random(&state) % CLOCKS, b = test_random(&state) % CLOCKS;
        const size_t group = test_random(&state) % GROUPS;
        const uint32_t times[FY_PTX_CLOCK_GROUP] = {[5] = test_random(&state) % 100};
        if (round % 50 == 0) {
            fy_ptx_clock_set(&clocks[a], NULL);
            memset(tables[a], 0, sizeof tables[a]);
        }
        const bool joins = round % 4 == 0;
        if (!(joins ? fy_ptx_clock_join(&clocks[a], clocks[b])
                    : fy_ptx_clock_raise(&clocks[a], groups[group], times)))
            ck_abort_msg("out of memory");
        for (size_t i = 0; i < GROUPS; i++) {
            const uint32_t other = joins ? tables[b][i] : i == group ? times[5] : 0;
            tables[a][i] = FY_MAX(tables[a][i], other);
            if (fy_ptx_clock_read(clocks[a], groups[i], 5) != tables[a][i] ||
                fy_ptx_clock_read(clocks[b], groups[i], 5) != tables[b][i])
                ck_abort_msg("round %u, group %zu", round, i);
        }
    }
    for (size_t i = 0; i < CLOCKS; i++)
        fy_ptx_clock_set(&clocks[i], NULL);
}
