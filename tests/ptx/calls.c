/* Calls, the stack, and the functions that the interpreter supplies. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/ptx/rig.h"
#include "tests/ptx/sampler.h"

TEST(the_sampler_gives_its_result)
{
    RIG(bench);
    CK_OK(rig_run(&bench, sampler, 1, 33));
    CK_WORDS(bench, 33, 2 * i + 66);
}

/* 1 + 2 + ... + n, with n kept in local memory across the call. */
#define SUM                                                                           \
    ".func (.param .b32 total) sum(.param .b32 n) { .local .u32 kept; .reg .pred p;"  \
    ".reg .b32 r, s; ld.param.u32 r, [n]; st.u32 [kept], r; st.param.u32 [total], 0;" \
    "setp.eq.u32 p, r, 0; @p ret; sub.u32 r, r, 1; call (s), sum, (r);"               \
    "ld.u32 r, [kept]; add.u32 s, s, r; st.param.u32 [total], s; }"

TEST(lanes_recurse_to_different_depths)
{
    RIG(bench);
    CK_OK(rig_run(
        &bench,
        HEADER SUM KERNEL("mul.lo.u32 %r1, %i, 7; call (%r1), sum, (%r1); st.u32 [%own], %r1;"), 2,
        70));
    CK_WORDS(bench, 140, 7 * i * (7 * i + 1) / 2);
}

TEST(recursion_goes_to_the_limit_and_no_further)
{
    RIG(bench);
    CK_OK(rig_run(&bench, HEADER SUM KERNEL("call (%r1), sum, (4095); st.u32 [%own], %r1;"), 1, 1));
    ck_assert_uint_eq(bench.out[0], 4095 * 4096 / 2);
    CK_FAILS(rig_run(&bench, HEADER SUM KERNEL("call (%r1), sum, (4096);"), 1, 1),
             FERRY_CUDA_API_ERROR, "stack overflow: calls nest 4097 deep");
    CK_FAILS(rig_run(&bench, HEADER ".func f() { .local .b8 l[200000]; call f; }" KERNEL("call f;"),
                     1, 1),
             FERRY_CUDA_API_ERROR, "stack overflow: over 524288 bytes of local memory");
}

TEST(lanes_call_different_functions_and_may_end_in_them)
{
    RIG(bench);
    CK_OK(rig_run(&bench,
                  HEADER
                  ".func (.reg .b32 y) same(.reg .b32 x) { mov.u32 y, x; }"
                  ".func (.reg .b32 y) square(.reg .b32 x) { mul.lo.u32 y, x, x; }"
                  ".func (.reg .b32 y) leave(.reg .b32 x) { exit; }"
                  ".const .u64 table[] = {same, square, leave};" KERNEL(
                      "rem.u32 %r1, %t, 3; mov.u64 %rd1, table; mad.wide.u32 %rd1, %r1, 8, %rd1;"
                      "ld.const.u64 %rd1, [%rd1]; any: .calltargets same, square, leave;"
                      "call (%r2), %rd1, (%t), any; bar.sync 0; st.u32 [%own], %r2;"),
                  1, 50));
    CK_WORDS(bench, 50, i % 3 == 2 ? 0 : i * (i % 3 ? i : 1));
}

TEST(a_pointer_into_the_stack_survives_the_growth_of_the_stack)
{
    RIG(bench);
    CK_OK(rig_run(
        &bench,
        HEADER
        ".func put(.reg .b64 at, .reg .b32 x) { .local .b8 room[9000]; st.u32 [at], x; }" KERNEL(
            "stacksave.u64 %rd3; alloca.u64 %rd1, 8; cvta.local.u64 %rd2, %rd1; st.u32 [%rd2], 5;"
            "add.u64 %rd2, %rd2, 4; call put, (%rd2, %t); ld.local.v2.u32 {%r1, %r2}, [%rd1];"
            "add.u32 %r1, %r1, %r2; stackrestore.u64 %rd3; alloca.u64 %rd4, 8;"
            "setp.eq.u64 %p1, %rd1, %rd4; @%p1 st.u32 [%own], %r1;"),
        1, 40));
    CK_WORDS(bench, 40, i + 5);
}

#define HEAP \
    HEADER ".extern .func (.reg .b64 b) malloc(.reg .b64 s); .extern .func free(.reg .b64 b);"

TEST(threads_get_separate_blocks_from_malloc)
{
    RIG(bench);
    CK_OK(rig_run(&bench,
                  HEAP KERNEL("call (%rd1), malloc, (20000); st.u32 [%rd1+19996], %i; bar.sync 0;"
                              "ld.u32 %r1, [%rd1+19996]; st.u32 [%own], %r1; call free, (%rd1);"),
                  200, 20));
    CK_WORDS(bench, 4000, i);
}

TEST(malloc_gives_null_when_the_heap_is_full_and_free_is_checked)
{
    RIG(bench);
    CK_OK(rig_run(&bench,
                  HEAP KERNEL("call (%rd1), malloc, (3000000); setp.eq.u64 %p1, %rd1, 0;"
                              "@%p1 red.add.u32 [%out], 1; call free, (0);"),
                  1, 5));
    ck_assert_uint_eq(bench.out[0], 3);
    CK_FAILS(
        rig_run(&bench,
                HEAP KERNEL("call (%rd1), malloc, (1); call free, (%rd1);\ncall free, (%rd1);"), 1,
                1),
        FERRY_CUDA_API_ERROR, "is not from malloc, or has been freed (test.ptx, line 4: call)");
}

/* The format is at byte 1024 of the result, and "text" at byte 2048. The values are at byte 8. */
#define TEXT_ADDRESS UINT64_C(0x100000800)

static ferry_status print(rig *bench, const char *format, const uint64_t values[4],
                          char text[static 128])
{
    memcpy(&bench->out[2], values, 4 * sizeof *values);
    memcpy(&bench->out[256], format, strlen(format) + 1);
    memcpy(&bench->out[512], "text", sizeof "text");
    int file = open(test_temp_path("stdout"), O_RDWR | O_CREAT | O_TRUNC, 0600);
    int saved = dup(STDOUT_FILENO);
    ck_assert(file >= 0 && saved >= 0 && fflush(stdout) == 0 && dup2(file, STDOUT_FILENO) >= 0);
    ferry_status status = rig_run(
        bench,
        HEADER ".extern .func (.reg .b32 n) vprintf(.reg .b64 f, .reg .b64 v);" KERNEL(
            "add.u64 %rd1, %out, 1024; add.u64 %rd2, %out, 8; call (%r1), vprintf, (%rd1, %rd2);"
            "st.u32 [%out], %r1;"),
        1, 1);
    memset(text, 0, 128);
    ck_assert(dup2(saved, STDOUT_FILENO) >= 0 && pread(file, text, 127, 0) >= 0);
    close(saved);
    close(file);
    return status;
}

static const struct {
    const char *format;
    uint64_t values[4];
    const char *text;
    unsigned count;
} prints[] = {
    {"100%% plain\n", {0}, "100% plain\n", 0},
    {"%d %u %lld", {0xFFFFFFFFFFFFFFFE, UINT64_MAX}, "-2 4294967295 -1", 3},
    {"%hhd %#06hx", {0x00012345000001FF}, "-1 0x2345", 2},
    {"%c|%+8.2f|%-6s|%.2s",
     {'A', 0x3FF8000000000000, TEXT_ADDRESS, TEXT_ADDRESS},
     "A|   +1.50|text  |te",
     4},
    {"%*d %p %s", {0x0000000700000003, 0x10, 0}, "  7 0x10 (null)", 4},
    {"%n %y %", {TEXT_ADDRESS}, "%n %y %", 0},
};

TEST_LOOP(printf_formats_its_values, FY_COUNT(prints))
{
    RIG(bench);
    char text[128];
    CK_OK(print(&bench, prints[_i].format, prints[_i].values, text));
    ck_assert_str_eq(text, prints[_i].text);
    ck_assert_uint_eq(bench.out[0], prints[_i].count);
}

TEST(printf_checks_its_strings)
{
    RIG(bench);
    char text[128];
    CK_FAILS(print(&bench, "a %s", (const uint64_t[4]){64}, text), FERRY_CUDA_API_ERROR,
             "at address 0x40 is outside every allocation (test.ptx, line 3: call)");
    ck_assert_str_eq(text, "");
}

TEST(a_failed_assertion_gives_its_text_and_place)
{
    RIG(bench);
    CK_FAILS(
        rig_run(&bench,
                HEADER
                ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param "
                ".b64 d, .param .b64 e) .noreturn;"
                ".global .b8 test[] = {105, 60, 53, 0}, file[] = {97, 46, 99, 117, 0}, function[] "
                "= {102, 0};" KERNEL(
                    "mov.u64 %rd1, test; mov.u64 %rd2, file; mov.u64 %rd3, function;"
                    "setp.ge.u32 %p1, %t, 5; @%p1 call __assertfail, (%rd1, %rd2, 12, %rd3, 1);"),
                1, 8),
        FERRY_CUDA_API_ERROR,
        "thread (5, 0, 0) of block (0, 0, 0): assertion `i<5` failed at a.cu:12, in f");
}
