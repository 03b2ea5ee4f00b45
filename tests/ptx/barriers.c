/* Threads that wait for each other: in a warp, in a block and across the grid. */
#include "tests/ptx/rig.h"

TEST(a_barrier_does_not_wait_for_threads_that_have_ended)
{
    RIG(bench);
    CK_OK(rig_run(
        &bench,
        HEADER KERNEL(
            ".shared .u32 s[100]; setp.ge.u32 %p1, %t, 45; @%p1 bra end;"
            "mov.u32 %r1, s; mad.lo.u32 %r2, %t, 4, %r1; st.shared.u32 [%r2], %t; bar.sync 0;"
            "mad.lo.u32 %r2, %t, -4, %r1; ld.shared.u32 %r3, [%r2+176]; st.u32 [%own], %r3; end:"),
        1, 100));
    CK_WORDS(bench, 100, i < 45 ? 44 - i : 0);
}

TEST(a_barrier_reduces_over_the_threads_that_remain)
{
    RIG(bench);
    CK_OK(rig_run(
        &bench,
        HEADER KERNEL(
            "setp.ge.u32 %p1, %t, 70; @%p1 ret; setp.lt.u32 %p2, %t, 41;"
            "bar.red.popc.u32 %r1, 0, %p2; bar.red.and.pred %p3, 1, !%p1; bar.red.and.pred %p4, 0, "
            "%p2;"
            "barrier.red.or.pred %p5, 0, 96, !%p2;"
            "@%p3 add.u32 %r1, %r1, 100; @%p4 add.u32 %r1, %r1, 200; @%p5 add.u32 %r1, %r1, 400;"
            "st.u32 [%own], %r1;"),
        1, 128));
    CK_WORDS(bench, 128, i < 70 ? 541 : 0);
}

TEST(lanes_meet_at_a_barrier_or_shuffle_from_different_places)
{
    RIG(bench);
    CK_OK(rig_run(
        &bench,
        HEADER ".func (.reg .b32 y) swap(.reg .b32 x) { barrier.sync 0; shfl.sync.bfly.b32 y, x, "
               "1, 31, -1; }" KERNEL("and.b32 %r1, %t, 1; setp.eq.u32 %p1, %r1, 0; @%p1 bra even;"
                                     "call (%r2), swap, (%t); bra end;"
                                     "even: barrier.sync 0; shfl.sync.bfly.b32 %r2, %t, 1, 31, -1;"
                                     "end: st.u32 [%own], %r2;"),
        1, 64));
    CK_WORDS(bench, 64, i ^ 1);
}

TEST(a_shuffle_or_vote_without_a_mask_takes_the_lanes_that_are_there)
{
    RIG(bench);
    CK_OK(rig_run(&bench,
                  ".version 6.0 .target sm_52 .address_size 64\n" KERNEL(
                      "setp.ge.u32 %p1, %t, 8; @%p1 bra end; shfl.bfly.b32 %r1, %t, 1, 31; "
                      "vote.ballot.b32 %r2, !%p1;"
                      "mad.lo.u32 %r1, %r1, 256, %r2; st.u32 [%own], %r1; end: bar.sync 0;"),
                  1, 32));
    CK_WORDS(bench, 32, i < 8 ? (i ^ 1) << 8 | 0xFF : 0);
}

TEST(a_producer_arrives_without_waiting_for_its_consumer)
{
    RIG(bench);
    CK_OK(rig_run(
        &bench,
        HEADER KERNEL(".shared .u32 s; setp.lt.u32 %p1, %t, 32; @%p1 bra consume;"
                      "st.shared.u32 [s], 9; bar.arrive 1, 64; ret;"
                      "consume: bar.sync 1, 64; ld.shared.u32 %r1, [s]; st.u32 [%own], %r1;"),
        1, 64));
    CK_WORDS(bench, 64, i < 32 ? 9 : 0);
}

TEST(lanes_join_again_after_a_branch_and_a_loop)
{
    RIG(bench);
    CK_OK(rig_run(
        &bench,
        HEADER KERNEL(
            "mov.u32 %r1, %t; again: sub.u32 %r1, %r1, 1; setp.gt.s32 %p1, %r1, 0; @%p1 bra again;"
            "setp.lt.u32 %p1, %t, 8; @%p1 bra low; activemask.b32 %r2; bra end; low: "
            "activemask.b32 %r2;"
            "end: activemask.b32 %r3; xor.b32 %r2, %r2, %r3; st.u32 [%own], %r2;"),
        1, 32));
    CK_WORDS(bench, 32, i < 8 ? ~0xFFU : 0xFF);
}

TEST(lanes_join_again_wherever_the_compiler_put_the_blocks)
{
    RIG(bench);
    /* Lane n leaves the inner loop in its round n % 4, by a block that stands before the loop. */
    CK_OK(rig_run(
        &bench,
        HEADER KERNEL(
            "mov.u32 %r4, 0; mov.u32 %r5, -1; and.b32 %r1, %t, 3; bra outer;"
            "left: activemask.b32 %r3; and.b32 %r5, %r5, %r3; add.u32 %r4, %r4, 1;"
            "setp.lt.u32 %p1, %r4, 3; @%p1 bra outer; setp.eq.u32 %p1, %t, 9; @%p1 bra rare;"
            "end: activemask.b32 %r3; and.b32 %r5, %r5, %r3; st.u32 [%own], %r5; ret;"
            "outer: mov.u32 %r2, 0;"
            "inner: setp.eq.u32 %p1, %r2, %r1; @%p1 bra left; add.u32 %r2, %r2, 1; bra inner;"
            "rare: bra end;"),
        1, 32));
    CK_WORDS(bench, 32, UINT32_MAX);
}

static const struct {
    const char *text;
    const char *message;
} deadlocks[] = {
    {HEADER KERNEL("shr.u32 %r1, %t, 5; bar.sync %r1;"),
     "thread (0, 0, 0) of block (0, 0, 0): barrier 0 can never complete: 1 of the 2 warps that it "
     "needs have arrived (test.ptx, line 3: bar.sync)"},
    {HEADER KERNEL("bar.sync 3, 96;"), "barrier 3 can never complete: 2 of the 3 warps"},
    {HEADER KERNEL("setp.eq.u32 %p1, %t, 5; @%p1 barrier.sync 1; barrier.sync 2;"),
     "can never complete: other lanes of the warp wait elsewhere"},
    {HEADER KERNEL("setp.gt.u32 %p1, %t, 39; @%p1 bar.warp.sync -1; barrier.sync 0;"),
     "thread (40, 0, 0) of block (0, 0, 0): a warp barrier can never complete: some lanes of the "
     "mask 0xffffffff"},
};

TEST_LOOP(a_barrier_that_can_never_complete_is_reported, FY_COUNT(deadlocks))
{
    RIG(bench);
    CK_FAILS(rig_run(&bench, deadlocks[_i].text, 1, 64), FERRY_CUDA_API_ERROR,
             deadlocks[_i].message);
}

TEST(a_spin_lock_is_passed_between_lanes_warps_and_blocks)
{
    RIG(bench);
    CK_OK(rig_run(
        &bench,
        HEADER KERNEL(
            "lock: atom.cas.b32 %r1, [%out+4], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra lock;"
            "ld.u32 %r2, [%out]; add.u32 %r2, %r2, 1; st.u32 [%out], %r2; membar.gl;"
            "atom.exch.b32 %r1, [%out+4], 0;"),
        4, 70));
    ck_assert_uint_eq(bench.out[0], 280);
}

TEST(a_loop_of_plain_loads_gives_way_to_the_thread_that_it_waits_for)
{
    RIG(bench);
    CK_OK(rig_run(&bench,
                  HEADER KERNEL("setp.eq.u32 %p1, %t, 33; @%p1 bra signal;"
                                "wait: ld.u32 %r1, [%out]; setp.eq.u32 %p2, %r1, 0; @%p2 bra wait;"
                                "signal: st.u32 [%out], 1; st.u32 [%own], 1;"),
                  1, 34));
    CK_WORDS(bench, 34, 1);
}

TEST(blocks_that_fit_on_a_gpu_together_can_wait_for_each_other)
{
    RIG(bench);
    CK_OK(rig_run(&bench,
                  HEADER KERNEL("red.add.u32 [%out+4096], 1;"
                                "wait: bar.sync 0; ld.volatile.u32 %r1, [%out+4096]; setp.lt.u32 "
                                "%p1, %r1, 200; @%p1 bra wait;"
                                "st.u32 [%own], %r1;"),
                  100, 2));
    CK_WORDS(bench, 200, 200);
}

/* The protocol of cooperative_groups: the arrivals add up to the top bit of the workspace's second
 * word. */
#define GRID_SYNC                                                                               \
    ".func sync() { .reg .pred p; .reg .b32 low, high, n, old; .reg .b64 at; barrier.sync 0;"   \
    "mov.u32 n, %tid.x; setp.ne.u32 p, n, 0; @p bra end;"                                       \
    "mov.u32 high, %envreg1; mov.u32 low, %envreg2; mov.b64 at, {low, high};"                   \
    "mov.u32 n, %ctaid.x; setp.eq.u32 p, n, 0; mov.u32 n, %nctaid.x; sub.u32 n, 0x80000001, n;" \
    "selp.u32 n, n, 1, p; atom.add.release.gpu.u32 old, [at+4], n;"                             \
    "poll: ld.acquire.gpu.u32 n, [at+4]; xor.b32 n, n, old; setp.ge.s32 p, n, 0; @p bra poll;"  \
    "end: barrier.sync 0; }"

TEST(a_cooperative_grid_synchronises_again_and_again)
{
    RIG(bench);
    bench.launch.cooperative = true;
    /* Twenty rounds in which each thread takes the word of its mirror image, and adds 1. */
    CK_OK(rig_run(
        &bench,
        HEADER GRID_SYNC KERNEL(
            "setp.ge.u32 %p1, %t, 3; @%p1 ret; mad.lo.u32 %i, %b, 3, %t;"
            "mad.wide.u32 %own, %i, 4, %out; mad.wide.s32 %rd1, %i, -4, %out; st.u32 [%own], %i;"
            "mov.u32 %r1, 20;"
            "round: call sync; ld.u32 %r2, [%rd1+3596]; call sync; add.u32 %r2, %r2, 1;"
            "st.u32 [%own], %r2; sub.u32 %r1, %r1, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra round;"),
        300, 40));
    CK_WORDS(bench, 900, i + 20);
}

TEST_LOOP(a_grid_barrier_that_a_block_never_reaches_is_reported, 2)
{
    static const char *const texts[] = {
        HEADER GRID_SYNC KERNEL("setp.eq.u32 %p1, %b, 0; @%p1 ret; call sync;"),
        HEADER GRID_SYNC KERNEL("call sync; setp.eq.u32 %p1, %b, 19; @%p1 ret; call sync;"),
    };
    RIG(bench);
    bench.launch.cooperative = true;
    CK_FAILS(rig_run(&bench, texts[_i], 20, 40), FERRY_CUDA_API_ERROR,
             "a grid barrier can never complete: 1 of the 20 blocks have ended");
}

TEST(an_ordinary_launch_has_no_grid_workspace)
{
    RIG(bench);
    CK_FAILS(rig_run(&bench, HEADER GRID_SYNC KERNEL("call sync;"), 1, 1), FERRY_CUDA_API_ERROR,
             "address 0x4 is outside every allocation");
}
