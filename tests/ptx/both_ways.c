/* Compiled code does what the interpreter does, and in the same order. */
#include <stdio.h>

#include "base/alloc.h"
#include "ptx/compile/builds.h"
#include "tests/ptx/generator.h"
#include "tests/ptx/rig.h"

typedef struct outcome {
    ferry_status status;
    char message[1000];
    uint32_t words[RIG_WORDS];
} outcome;

/* Small numbers, large ones, and here and there a NaN with a payload, as singles and as doubles. */
static void fill(rig *self, uint64_t seed)
{
    const unsigned nans = seed % 3 * 4;
    for (size_t i = 0; i < RIG_WORDS; i++) {
        const uint32_t bits = (uint32_t)test_random(&seed);
        const uint64_t luck = test_random(&seed) % 100;
        self->out[i] = luck < nans ? bits | 0x7FF00000
                       : luck < 20 ? bits
                                   : (bits & 0x81FFFFFF) | 0x3E000000;
    }
}

static void run(rig *self, fy_ptx_way way, const unsigned block[3], unsigned blocks, uint64_t seed,
                outcome *out)
{
    const fy_ptx_launch launch = {{blocks, 1, 1},
                                  {block[0], block[1], block[2]},
                                  .parameters = &self->regions[0].base,
                                  .way = way};
    fill(self, seed);
    out->status = fy_ptx_run(rig_kernel(self), &launch);
    (void)snprintf(out->message, sizeof out->message, "%s", out->status ? ferry_last_error() : "");
    memcpy(out->words, self->out, sizeof out->words);
}

/* Returns whether the launch ended without a fault. */
static bool check_agreement(rig *self, const unsigned block[3], unsigned blocks, uint64_t seed)
{
    static outcome interpreted, compiled;
    CK_OK(ferry_set_num_threads(1));
    run(self, FY_PTX_INTERPRET, block, blocks, seed, &interpreted);
    run(self, FY_PTX_COMPILE, block, blocks, seed, &compiled);
    CK_COMPILED(*self, true, "");
    ck_assert_msg(strcmp(compiled.message, interpreted.message) == 0, "seed %llu: '%s', not '%s'",
                  (unsigned long long)seed, compiled.message, interpreted.message);
    for (size_t i = 0; i < RIG_WORDS; i++)
        if (compiled.words[i] != interpreted.words[i])
            ck_abort_msg("seed %llu: word %zu is 0x%x, not 0x%x", (unsigned long long)seed, i,
                         compiled.words[i], interpreted.words[i]);
    return compiled.status == FERRY_OK;
}

static const unsigned shapes[][3] = {{64, 1, 1}, {16, 5, 1}, {75, 1, 1}, {8, 4, 2}, {12, 7, 1},
                                     {32, 2, 1}, {4, 11, 1}, {1, 40, 1}, {2, 20, 1}};

enum {
    RANDOM_KERNELS = 3
};

/* FERRY_TEST_SEED gives others; .ci/kernels tries more. */
TEST_LOOP(random_kernels_agree, RANDOM_KERNELS)
{
    rig_need_compiler();
    RIG(bench);
    const uint64_t seed = test_seed() * RANDOM_KERNELS + (uint64_t)_i;
    FY_AUTO_FREE char *text = random_kernel(seed);
    CK_OK(rig_load(&bench, text));
    for (uint64_t round = 0; round < 3; round++)
        check_agreement(&bench, shapes[seed % FY_COUNT(shapes)], round == 1 ? 120 : 3,
                        seed + (round << 32));
}

static unsigned builds_of(rig *self)
{
    const fy_ptx_builds *builds = ((const fy_ptx_entry_point *)rig_kernel(self))->builds;
    return builds->variants[FY_COUNT(builds->variants) - 1].build->number;
}

#define REPEATED(body)                                                                             \
    HEADER KERNEL(".reg .f64 %g<3>; mov.u32 %r8, 0; xor.b32 %r7, %t, 5; again:" body               \
                  "add.u32 %r7, %r7, %r1; add.u32 %r8, %r8, 1; setp.lt.u32 %p8, %r8, 10000; @%p8 " \
                  "bra again; st.u32 [%own], %r7;")

static const struct {
    const char *text;
    unsigned builds;
} guesses[] = {
    /* The index is taken for a ramp, and wraps within the warp in every round; or only in the
       first. */
    {REPEATED("sub.u32 %r1, %t, 7; shr.u32 %r1, %r1, 31;"), 2},
    {REPEATED("mad.lo.u32 %r1, %r8, 32, %t; sub.u32 %r1, %r1, 7; shr.u32 %r1, %r1, 31;"), 1},
    /* Each failure hides the next, so the third build makes no such guess at all. */
    {REPEATED("sub.u32 %r1, %t, 7; shr.u32 %r2, %r1, 31; shr.u32 %r3, %r1, 31; shr.u32 %r4, %r1, "
              "31; shr.u32 %r5, %r1, 31;"),
     3},
    /* Each half of the warp names only itself. */
    {REPEATED(
         "and.b32 %r2, %t, 16; shl.b32 %r2, 0xFFFF, %r2; shfl.sync.bfly.b32 %r1, %t, 1, 31, %r2;"),
     2},
    /* Two NaNs meet. */
    {REPEATED("mov.b64 %g1, {%t, 0x7FF80000}; mov.b64 %g2, {%r8, -1}; add.f64 %g1, %g1, %g2; "
              "mov.b64 {%r1, _}, %g1;"),
     2},
};

TEST_LOOP(a_guess_that_keeps_failing_is_dropped_and_one_that_seldom_fails_is_kept,
          FY_COUNT(guesses))
{
    rig_need_compiler();
    RIG(bench);
    CK_OK(rig_load(&bench, guesses[_i].text));
    ck_assert(check_agreement(&bench, shapes[0], 2, 1));
    ck_assert(check_agreement(&bench, shapes[0], 2, 1));
    ck_assert_uint_eq(builds_of(&bench), guesses[_i].builds);
}

TEST(lanes_stay_together_through_a_loop_that_gives_way_many_times)
{
    rig_need_compiler();
    RIG(bench);
    CK_OK(rig_load(
        &bench,
        HEADER KERNEL(
            "mov.u32 %r1, 0; mov.u32 %r3, -1; outer: add.u32 %r2, %t, %r1; and.b32 %r2, %r2, 7;"
            "inner: sub.s32 %r2, %r2, 1; setp.gt.s32 %p1, %r2, 0; @%p1 bra inner;"
            "activemask.b32 %r4; and.b32 %r3, %r3, %r4; add.u32 %r1, %r1, 1;"
            "setp.lt.u32 %p1, %r1, 30000; @%p1 bra outer; st.u32 [%own], %r3;")));
    ck_assert(check_agreement(&bench, shapes[0], 1, 1));
    CK_WORDS(bench, 64, UINT32_MAX);
}

/* In block 0 the addresses are dense. In the others only those of the first and
 * last lanes say so. */
TEST(addresses_that_only_look_dense_are_not_taken_for_it)
{
    rig_need_compiler();
    RIG(bench);
    CK_OK(rig_load(
        &bench,
        HEADER KERNEL(
            "add.u32 %r1, %t, 1; and.b32 %r1, %r1, 30; setp.ne.u32 %p1, %r1, 0; setp.ne.and.u32 "
            "%p1, %b, 0, %p1;"
            "xor.b32 %r2, %i, 31; selp.b32 %r1, %r2, %i, %p1; mad.wide.u32 %rd1, %r1, 4, %out;"
            "st.u32 [%own], %i; ld.u32 %r3, [%rd1]; mad.lo.u32 %r3, %r3, 1000, %i; st.u32 [%rd1], "
            "%r3;")));
    ck_assert(check_agreement(&bench, shapes[0], 2, 1));
    CK_WORDS(bench, 128, i * 1000 + (i < 64 || i % 32 == 0 || i % 32 == 31 ? i : i ^ 31));
}

/* The threads race, so that the result shows the order of the warps' turns. */
TEST(warps_pass_barriers_in_the_same_order_as_they_end_one_by_one)
{
    rig_need_compiler();
    RIG(bench);
    CK_OK(rig_load(
        &bench,
        HEADER KERNEL(
            ".shared .u32 s; mov.u32 %r1, 0; xor.b32 %r2, %t, 77; again: ld.shared.u32 %r3, [s];"
            "mad.lo.u32 %r3, %r3, 31, %t; st.shared.u32 [s], %r3; st.u32 [%own], %r3; bar.sync 0;"
            "add.u32 %r1, %r1, 5; setp.lt.u32 %p1, %r1, %r2; @%p1 bra again;")));
    ck_assert(check_agreement(&bench, (const unsigned[]){150, 1, 1}, 2, 1));
}

TEST(one_access_may_reach_several_allocations_and_spaces)
{
    rig_need_compiler();
    RIG(bench);
    CK_OK(rig_load(&bench, HEADER ".global .u32 g = 5;" KERNEL(
                               ".shared .u32 s; .local .u32 l; st.u32 [s], 6; st.u32 [l], %t; "
                               "and.b32 %r1, %t, 3; mov.u64 %rd1, g;"
                               "setp.eq.u32 %p1, %r1, 1; @%p1 cvta.shared.u64 %rd1, s; setp.eq.u32 "
                               "%p1, %r1, 2; @%p1 cvta.local.u64 %rd1, l;"
                               "setp.eq.u32 %p1, %r1, 3; @%p1 mov.u64 %rd1, %own; st.u32 [%own], "
                               "8; ld.u32 %r2, [%rd1]; st.u32 [%own], %r2;")));
    ck_assert(check_agreement(&bench, shapes[0], 1, 1));
    CK_WORDS(bench, 64, ((const uint32_t[]){5, 6, i, 8})[i % 4]);
}

/* Warps before the last have shown compiled code the allocation, so it checks this one itself. */
static const char *const overruns[] = {
    HEADER KERNEL("st.u32 [%own+15876], 1;"),
    HEADER KERNEL(
        "mad.wide.u32 %rd1, %tid.y, 2048, %own; ld.u32 %r1, [%rd1+8068]; st.u32 [%own], %r1;"),
    HEADER KERNEL("xor.b32 %r1, %i, 9; mad.wide.u32 %rd1, %r1, -4, %out; ld.u32 %r1, [%rd1+504]; "
                  "st.u32 [%own], %r1;"),
    /* The addresses are no ramp to the translator, and are dense or nearly so. */
    HEADER KERNEL("xor.b32 %r1, %i, 9; xor.b32 %r1, %r1, 9; mad.wide.u32 %rd1, %r1, 4, %out; "
                  "st.u32 [%rd1+15876], %i;"),
    HEADER KERNEL("xor.b32 %r1, %i, 2; mad.wide.u32 %rd1, %r1, 16, %out; st.v4.u32 [%rd1+14352], "
                  "{%i, 1, 2, 3};"),
    HEADER KERNEL("mad.wide.u32 %rd1, %b, 2, %own; ld.u32 %r1, [%rd1]; st.u32 [%own], %r1;"),
};

TEST_LOOP(an_access_just_past_what_compiled_code_knows_is_the_same_fault, FY_COUNT(overruns))
{
    rig_need_compiler();
    RIG(bench);
    CK_OK(rig_load(&bench, overruns[_i]));
    ck_assert(!check_agreement(&bench, shapes[_i == 1], 2, 1));
}
