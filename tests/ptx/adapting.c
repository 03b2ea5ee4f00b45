/* When kernels are compiled, and what happens when they cannot be. */
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "tests/ptx/rig.h"

#define NUMBERING HEADER KERNEL("st.u32 [%own], %i;")

/* Launches until the reason has the text, since compiling goes on in the background. */
static void launch_until(rig *self, const char *text)
{
    const char *reason = "";
    while (!strstr(reason, text)) {
        CK_OK(rig_launch(self, 16, 256));
        fy_ptx_was_compiled(rig_kernel(self), &reason);
    }
}

static void use_fake_compiler(const char *script)
{
    ck_assert_int_eq(setenv("FERRY_CC", rig_write_script("fake-cc", script), 1), 0);
}

TEST_ALONE(a_short_run_starts_no_compiler_and_makes_no_cache)
{
    RIG(bench);
    unsetenv("FERRY_CPU_KERNELS");
    use_fake_compiler("touch \"$0.ran\"");
    CK_OK(rig_load(&bench, NUMBERING));
    CK_COMPILED(bench, false, "it has not run yet");
    for (int i = 0; i < 300; i++)
        CK_OK(rig_launch(&bench, 16, 256));
    CK_COMPILED(bench, false, "not run long enough");
    ck_assert_int_ne(access(test_temp_path("fake-cc.ran"), F_OK), 0);
    ck_assert_int_ne(access(test_temp_path("ferry"), F_OK), 0);
}

TEST_ALONE(many_short_launches_add_up_and_the_cache_serves_the_next_module_sooner)
{
    rig_need_compiler();
    RIG(bench);
    unsetenv("FERRY_CPU_KERNELS");
    CK_OK(rig_load(&bench, NUMBERING));
    launch_until(&bench, "the C compiler has compiled it");
    CK_WORDS(bench, RIG_WORDS, i);

    /* Names are no part of the key. This many launches could not repay the compiler. */
    CK_OK(rig_load(&bench, HEADER ".global .u32 unused;" KERNEL("label: st.u32 [%own], %i;")));
    for (int i = 0; i < 300; i++)
        CK_OK(rig_launch(&bench, 16, 256));
    while (!fy_ptx_was_compiled(rig_kernel(&bench), &(const char *){NULL})) {
        usleep(10000);
        CK_OK(rig_launch(&bench, 1, 256));
    }
    CK_COMPILED(bench, true, "in the cache");

    bench.launch.way = FY_PTX_INTERPRET;
    CK_OK(rig_launch(&bench, 16, 256));
    CK_COMPILED(bench, false, "the interpreter was asked for");
}

/* Interpreting all the rounds would take a minute. */
TEST_ALONE(one_long_block_is_compiled_in_the_middle)
{
    rig_need_compiler();
    RIG(bench);
    unsetenv("FERRY_CPU_KERNELS");
    FY_AUTO_TEXT fy_text body = {0};
    for (int i = 0; i < 100; i++)
        fy_text_add(&body, "add.u32 %r1, %r1, %t;");
    FY_AUTO_TEXT fy_text text = {0};
    fy_text_add(&text, HEADER
                ".entry k(.param .u64 out) { .reg .b32 %r1, %r2, %t; .reg .b64 %own; .reg .pred %p;"
                "ld.param.u64 %own, [out]; mov.u32 %t, %tid.x; mad.wide.u32 %own, %t, 4, %own; "
                "mov.u32 %r1, %t; mov.u32 %r2, 0; again:");
    fy_text_add(&text, body.data);
    fy_text_add(&text, "bar.sync 0; add.u32 %r2, %r2, 1; setp.lt.u32 %p, %r2, 5000000; @%p bra "
                       "again; st.u32 [%own], %r1; }");
    CK_OK(rig_run(&bench, text.data, 1, 64));
    CK_COMPILED(bench, true, "");
    CK_WORDS(bench, 64, i * 500000001U);
}

static const struct {
    const char *script;
    const char *reason;
} failures[] = {
    {"echo 'In file:'; echo 'cc1: error: no good' >&2; exit 1",
     "fake-cc failed: cc1: error: no good"},
    {"kill -SEGV $$", "fake-cc failed"},
    {"echo nonsense >kernel.so", "fake-cc made does not load"},
    {"true", "fake-cc made does not load"},
};

TEST_ALONE_LOOP(a_kernel_is_interpreted_if_the_compiler_fails, FY_COUNT(failures))
{
    RIG(bench);
    use_fake_compiler(failures[_i].script);
    bench.launch.way = FY_PTX_COMPILE;
    CK_OK(rig_run(&bench, NUMBERING, 16, 256));
    CK_WORDS(bench, RIG_WORDS, i);
    CK_COMPILED(bench, false, failures[_i].reason);
}

TEST_ALONE_LOOP(a_kernel_is_interpreted_if_there_is_no_compiler, 2)
{
    RIG(bench);
    const char *reason =
        _i ? "FERRY_CC is 'no such cc', which is not a program" : "there is no cc, gcc or clang";
    const char *details = NULL;
    ck_assert_int_eq(
        setenv("PATH", test_temp_path(""), 1) | setenv("FERRY_CC", _i ? "no such cc" : "", 1), 0);
    ck_assert(!ferry_cpu_has_compiler(&details));
    ck_assert_ptr_nonnull(strstr(details, reason));
    CK_OK(rig_load(&bench, NUMBERING));
    launch_until(&bench, reason);
    CK_WORDS(bench, RIG_WORDS, i);
}

TEST_ALONE(launches_and_unloading_do_not_wait_for_a_compiler_that_hangs)
{
    RIG(bench);
    unsetenv("FERRY_CPU_KERNELS");
    use_fake_compiler("while [ ! -e \"$0.stop\" ]; do sleep 0.1; done; exit 1");
    CK_OK(rig_load(&bench, NUMBERING));
    launch_until(&bench, "the compiler had not finished");
    CK_OK(rig_run(&bench, NUMBERING, 16, 256));
    CK_WORDS(bench, RIG_WORDS, i);
    rig_write_script("fake-cc.stop", "");
}

TEST(a_huge_kernel_is_left_to_the_interpreter)
{
    rig_need_compiler();
    RIG(bench);
    FY_AUTO_TEXT fy_text text = {0};
    fy_text_add(&text, HEADER ".entry k(.param .u64 out) {");
    for (int i = 0; i < 30000; i++)
        fy_text_add(&text, "pmevent 1;");
    fy_text_add(&text, "}");
    bench.launch.way = FY_PTX_COMPILE;
    CK_OK(rig_run(&bench, text.data, 1, 1));
    CK_COMPILED(bench, false, "it has 30001 instructions, and the limit for compiling is 30000");
}

TEST_ALONE(no_text_of_the_ptx_reaches_the_compiler)
{
    RIG(bench);
    use_fake_compiler("{ echo \"$@\"; env; cat kernel.c; } >\"$0.saw\"; ! grep -q secret "
                      "\"$0.saw\" && grep -q function1 \"$0.saw\" && echo clean; exit 1");
    static const char text[] =
        HEADER ".global .u32 secret1; .func secret2() { .reg .b32 secret3; secret4: .loc 1 2 3\n "
               "ld.u32 secret3, [secret1]; }" KERNEL(
                   "call secret2; /* secret5 */ .pragma \"secret6\";") ".file 1 \"secret7\"";
    bench.launch.way = FY_PTX_COMPILE;
    CK_OK(rig_link(&bench, &(fy_ptx_source){"secret8", text, sizeof text}, 1));
    CK_OK(rig_launch(&bench, 1, 1));
    CK_COMPILED(bench, false, "failed: clean");
}

TEST_ALONE_LOOP(the_variable_forces_a_way_and_the_function_tells_which, 2)
{
    rig_need_compiler();
    FERRY_AUTO ferry_module *module = NULL;
    FERRY_AUTO ferry_function *function = NULL;
    FERRY_AUTO ferry_memory *out = NULL;
    const char *reason = NULL;
    test_use_cpu_devices(1);
    ck_assert_int_eq(setenv("FERRY_CPU_KERNELS", "fast", 1), 0);
    CK_FAILS(ferry_create_module_ptx(NULL, NUMBERING, &module), FERRY_VALUE_ERROR,
             "FERRY_CPU_KERNELS is 'fast'");
    ck_assert_int_eq(setenv("FERRY_CPU_KERNELS", _i ? "compile" : "interpret", 1), 0);
    CK_OK(ferry_create_module_ptx(NULL, NUMBERING, &module));
    CK_OK(ferry_module_get_function(module, "k", &function));
    CK_OK(ferry_memalloc(NULL, 4, &out));
    CK_OK(FERRY_LAUNCH(function, FERRY_GRID(1, 1), out));
    CK_OK(ferry_synchronize());
    ck_assert_int_eq(ferry_function_is_compiled(function, &reason), _i);
    ck_assert_str_eq(reason,
                     _i ? "the C compiler has compiled it" : "the interpreter was asked for");
    ck_assert(!ferry_function_is_compiled(NULL, NULL));
}
