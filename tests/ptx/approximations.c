/* The approximate instructions are far closer to exact than the GPU's recordings can show. */
#include <math.h>

#include "tests/ptx/rig.h"

#define APPLYING(name) \
    HEADER KERNEL("ld.f32 %f1, [%own]; " name ".approx.f32 %f1, %f1; st.f32 [%own], %f1;")

static const struct {
    const char *text;
    double (*exact)(double);
    int top; /* the inputs are below 2 to this */
} functions[] = {
    {APPLYING("sin"), sin, 48}, {APPLYING("cos"), cos, 48},   {APPLYING("tanh"), tanh, 20},
    {APPLYING("ex2"), exp2, 9}, {APPLYING("lg2"), log2, 100},
};

TEST_LOOP(an_approximation_is_within_one_step_of_the_exact_result, FY_COUNT(functions))
{
    static const float edges[] = {0.F, -0.F, INFINITY,    -INFINITY,
                                  NAN, 1,    (float)M_PI, (float)M_PI_2};
    float inputs[RIG_WORDS], results[RIG_WORDS];
    uint64_t state = test_seed();
    for (size_t i = 0; i < RIG_WORDS; i++) {
        const float fraction = (float)(test_random(&state) >> 40) * 0x1p-23F - 1;
        inputs[i] =
            i < FY_COUNT(edges) ? edges[i] : ldexpf(fraction, functions[_i].top - (int)(i % 101));
    }
    RIG(bench);
    CK_OK(rig_load(&bench, functions[_i].text));
    memcpy(bench.out, inputs, sizeof inputs);
    CK_OK(rig_launch(&bench, RIG_WORDS / 256, 256));
    memcpy(results, bench.out, sizeof results);
    for (size_t i = 0; i < RIG_WORDS; i++) {
        const float exact = (float)functions[_i].exact(inputs[i]);
        const bool is_close = isnan(exact) ? isnan(results[i])
                                           : nextafterf(results[i], exact) == exact &&
                                                 !signbit(results[i]) == !signbit(exact);
        if (!is_close)
            ck_abort_msg("%a gives %a, not %a", inputs[i], results[i], exact);
    }
}
