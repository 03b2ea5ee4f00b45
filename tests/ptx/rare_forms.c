/* Forms that compilers seldom emit, and that the conformance tests have no recordings of. */
#include "tests/ptx/rig.h"

/* Odd threads have %p1. Each copies word 0 of `g`, or part of it, to its own shared word. */
#define COPYING(copy)                                                                              \
    HEADER ".global .u32 g = 0x44332211;" KERNEL(                                                  \
        ".shared .u32 s[32]; mov.u32 %r1, s; mad.lo.u32 %r1, %t, 4, %r1; st.shared.u32 [%r1], -1;" \
        "and.b32 %r2, %t, 1; setp.eq.u32 %p1, %r2, 1; createpolicy.range.L2::evict_last.b64 "      \
        "%rd1, [%out], 16, 32;"                                                                    \
        "createpolicy.cvt.L2.b64 %rd1, %rd1;" copy                                                 \
        "cp.async.wait_all; ld.shared.u32 %r3, [%r1]; st.u32 [%own], %r3;")

/* The table is a & b & c, which is 4 in odd threads and 0 in even ones. The predicate adds 100. */
#define LOGIC(form, predicate)                                        \
    HEADER KERNEL("shl.b32 %r2, %t, 2; setp.lt.u32 %p2, %t, 99;" form \
                  " %r1|%p1, %r2, 6, 5, 0x80, " predicate ";"         \
                  "@%p1 add.u32 %r1, %r1, 100; st.u32 [%own], %r1;")

static const struct {
    const char *text;
    uint32_t even, odd;
} forms[] = {
    {COPYING("cp.async.ca.shared.global [%r1], [g], 4, %p1;"), 0x44332211, 0},
    {COPYING("cp.async.ca.shared.global [%r1], [g], 4, !%p1;"), 0, 0x44332211},
    {COPYING("cp.async.ca.shared.global.L2::cache_hint [%r1], [g], 4, %rd1;"), 0x44332211,
     0x44332211},
    {COPYING("cp.async.ca.shared.global.L2::cache_hint [%r1], [g], 4, %r2, %rd1;"), 0, 0x11},
    {COPYING("cp.async.ca.shared.global.L2::cache_hint [%r1], [g], 4, %p1, %rd1;"), 0x44332211, 0},
    {LOGIC("lop3.and.b32", "%p2"), 0, 104},
    {LOGIC("lop3.and.b32", "!%p2"), 0, 4},
    {LOGIC("lop3.or.b32", "%p2"), 100, 104},
    {LOGIC("lop3.or.b32", "!%p2"), 0, 104},
    {HEADER KERNEL("st.u32 [%own], 7; membar.proxy.alias; fence.proxy.async.global;"
                   "ld.global.u32 %r1, [%own].unified; add.u32 %r1, %r1, 1; st.u32 [%own], %r1;"),
     8, 8},
};

TEST_LOOP(a_rare_form_gives_what_the_manual_says, FY_COUNT(forms))
{
    RIG(bench);
    CK_OK(rig_run(&bench, forms[_i].text, 1, 32));
    CK_WORDS(bench, 32, i % 2 ? forms[_i].odd : forms[_i].even);
}
