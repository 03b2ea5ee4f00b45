/* What decides the last bit, beyond the instruction itself. */
#include <fenv.h>

#include "tests/ptx/rig.h"

/* %f1 squared is 1 + 2^-11 + 2^-24, and %f2 is that rounded, so their difference shows a fusion. */
#define SQUARE(body) \
    KERNEL("mov.f32 %f1, 0f3F800800; mov.f32 %f2, 0f3F801000;" body "st.f32 [%out], %f5;")

#define ROUNDED 0U
#define FUSED 0x33800000U
#define FUSED_NEGATIVE 0xB3800000U

/* Whether each is fused is what ptxas 13.0 does for sm_90. */
static const struct {
    const char *text;
    uint32_t result;
} sums[] = {
    {HEADER SQUARE("mul.f32 %f3, %f1, %f1; sub.f32 %f5, %f3, %f2;"), FUSED},
    {HEADER SQUARE("mul.f32 %f3, %f1, %f1; sub.f32 %f5, %f2, %f3;"), FUSED_NEGATIVE},
    {HEADER SQUARE("mul.f32 %f1, %f1, %f1; sub.f32 %f1, %f1, 0f3F801000; mov.f32 %f5, %f1;"),
     FUSED},
    {HEADER SQUARE(
         "mul.f32 %f3, %f1, %f1; neg.f32 %f4, %f3; mov.f32 %f6, %f4; add.f32 %f5, %f2, %f6;"),
     FUSED_NEGATIVE},
    {HEADER SQUARE("mul.f32 %f3, %f1, %f1; add.f32 %f4, %f3, %f2; sub.f32 %f5, %f3, %f2;"), FUSED},
    {HEADER SQUARE("mul.f32 %f3, %f1, %f1; mul.f32 %f4, %f1, %f1; sub.f32 %f5, %f4, %f3;"), FUSED},
    {HEADER SQUARE("mul.f32 %f3, %f1, %f1; mul.f32 %f4, %f1, %f1; sub.f32 %f5, %f3, %f4; add.f32 "
                   "%f6, %f3, %f2;"),
     FUSED_NEGATIVE},
    {HEADER SQUARE("mul.rn.f32 %f3, %f1, %f1; sub.f32 %f5, %f3, %f2;"), ROUNDED},
    {HEADER SQUARE("mul.f32 %f3, %f1, %f1; sub.rn.f32 %f5, %f3, %f2;"), ROUNDED},
    {HEADER SQUARE("mul.ftz.f32 %f3, %f1, %f1; sub.f32 %f5, %f3, %f2;"), ROUNDED},
    {HEADER SQUARE("mul.f32 %f3, %f1, %f1; sub.f32 %f5, %f3, %f2; st.f32 [%out+4], %f3;"), ROUNDED},
    {HEADER SQUARE("mul.f32 %f3, %f1, %f1; add.f32 %f4, %f3, %f3; fma.rn.f32 %f5, %f2, -2.0, %f4;"),
     ROUNDED},
    {HEADER SQUARE("mul.f32 %f3, %f1, %f1; setp.ne.u32 %p1, %t, 0; again: sub.f32 %f5, %f3, %f2; "
                   "@%p1 bra again;"),
     ROUNDED},
    {".version 8.0 .target sm_90, debug .address_size 64"
     "\n" SQUARE("mul.f32 %f3, %f1, %f1; sub.f32 %f5, %f3, %f2;"),
     ROUNDED},
};

TEST_LOOP(a_product_is_fused_where_the_assembler_fuses_it, FY_COUNT(sums))
{
    RIG(bench);
    CK_OK(rig_run(&bench, sums[_i].text, 1, 1));
    ck_assert_uint_eq(bench.out[0], sums[_i].result);
}

TEST(the_callers_rounding_mode_is_neither_used_nor_changed)
{
    RIG(bench);
    ck_assert_int_eq(fesetround(FE_DOWNWARD), 0);
    ferry_status status =
        rig_run(&bench,
                HEADER KERNEL("div.rp.f32 %f1, 1.0, 3.0; div.rn.f32 %f1, 1.0, 3.0;"
                              "mov.f32 %f2, 0.1; st.v2.f32 [%out], {%f1, %f2};"),
                1, 1);
    int mode = fegetround();
    ck_assert_int_eq(fesetround(FE_TONEAREST), 0);
    CK_OK(status);
    ck_assert_int_eq(mode, FE_DOWNWARD);
    ck_assert_uint_eq(bench.out[0], 0x3EAAAAAB);
    ck_assert_uint_eq(bench.out[1], 0x3DCCCCCD);
}
