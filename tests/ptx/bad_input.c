/* PTX that is malformed, unsupported, cut off or oversized. */
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "tests/ptx/rig.h"
#include "tests/ptx/sampler.h"

typedef struct refusal {
    const char *text;
    const char *message;
} refusal;

static const refusal malformed[] = {
    {"", "line 1: expected '.version', but the text ends"},
    {"\n\nhello", "line 3: expected '.version', not 'hello'"},
    {".version 8.0\n.target gpu", "line 2: 'gpu' is not a target"},
    {HEADER "\x80", "line 2: expected a declaration, not the byte 0x80"},
    {HEADER "/* a\nb */ /* c", "line 3: a comment is not closed"},
    {HEADER ".file 1 \"a.cu\n", "line 2: a string is not closed"},
    {HEADER ".entry k() {\nret;", "line 3: expected an instruction, but the text ends"},
    {HEADER KERNEL("frob.u32 %r1;"), "line 3: unknown instruction 'frob.u32'"},
    {HEADER KERNEL("$free %rd1;"), "line 3: unknown instruction '$free'"},
    {HEADER KERNEL("add.u33 %r1, %r1, 1;"), "line 3: 'add.u33' has modifiers that are invalid"},
    {HEADER KERNEL("div.f32 %f1, %f1, %f1;"), "line 3: 'div.f32' has modifiers"},
    {HEADER KERNEL("add.u32 %r1, %r1;"), "line 3: expected ',', not ';'"},
    {HEADER KERNEL("add.u32 %r1, %r1, ;"), "line 3: expected an operand"},
    {HEADER KERNEL("add.u32 %r1, 1, 2, 3;"), "line 3: expected ';', not ','"},
    {HEADER KERNEL("add.u32 1, %r1, %r1;"), "line 3: expected a register, not '1'"},
    {HEADER KERNEL("add.u32 %r9, 1, 1;"), "line 3: '%r9' is not declared"},
    {HEADER KERNEL("{ .reg .b32 x; }\nmov.b32 x, 1;"), "line 4: 'x' is not declared"},
    {HEADER KERNEL("add.u64 %r1, 1, 1;"), "line 3: the register '%r1' cannot hold 64 bits"},
    {HEADER KERNEL("@%r1 ret;"), "line 3: '%r1' is not a predicate"},
    {HEADER KERNEL("bra nowhere;"), "line 3: there is no label 'nowhere'"},
    {HEADER KERNEL("bra inner;\n{ inner: }"), "line 3: there is no label 'inner'"},
    {HEADER KERNEL("again:\nagain:"), "line 4: 'again' is declared twice"},
    {HEADER KERNEL("ld.v4.u32 {%r1, %r2}, [%out];"), "line 3: expected ',', not '}'"},
    {HEADER KERNEL("mov.b64 {%r1, %r2, %r3}, %out;"), "64 bits do not split into 3 parts"},
    {HEADER KERNEL("mov.u64 %rd1, 18446744073709551616;"), "is not a number of at most 64 bits"},
    {HEADER KERNEL("mov.f32 %f1, 0f3F80;"), "line 3: '0f3F80' is not a number"},
    {HEADER KERNEL("mov.u32 %r1, 1.5;"), "line 3: a floating-point constant does not fit"},
    {HEADER KERNEL("mov.u32 %r1, 1 / 0;"), "line 3: a constant is divided by zero"},
    {HEADER KERNEL(".shared .u32 s; ld.global.u32 %r1, [s];"), "'s' is in another state space"},
    {HEADER KERNEL(".local .b8 big[524289];"), "local memory over 524288 bytes"},
    {HEADER ".entry k(.param .b8 p[32765]) {}", "kernel's parameters over 32764 bytes"},
    {HEADER ".global .align 3 .b8 g;", "line 2: an alignment must be a power of two"},
    {HEADER ".global .b64 g[4294967296][4294967296];", "line 2: the array 'g' is too large"},
    {HEADER ".global .b8 g[];", "line 2: the array 'g' needs a size"},
    {HEADER ".global .b8 g[2] = {1, 2, 3};", "line 2: 'g' has more values than elements"},
    {HEADER ".global .u32 g;\n.global .u32 g;", "line 3: 'g' is defined twice"},
    {HEADER ".global .u32 g;\n.func g() {}", "line 3: 'g' was declared as something else"},
    {HEADER ".const .b8 c[65537];", "line 2: 'c' takes constant memory over its 65536 bytes"},
    {HEADER ".const .align 32768 .b8 a[16800], b[16800], c[16800];", "'c' takes constant memory"},
    {HEADER ".reg .b32 r;", "line 2: 'r' must be declared in a function"},
};

TEST_LOOP(malformed_text_is_refused_with_its_line, FY_COUNT(malformed))
{
    RIG(bench);
    CK_FAILS(rig_load(&bench, malformed[_i].text), FERRY_LINKER_ERROR, malformed[_i].message);
}

#define UNSUPPORTED(line) "line " #line ": the CPU back end does not support "

static const refusal unsupported[] = {
    {HEADER KERNEL("wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r1}, [%out];"),
     UNSUPPORTED(3) "tensor-core instructions ('wmma.load.a.sync.aligned.row.m16n16k16.f16')"},
    {HEADER KERNEL("\nmma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32;"),
     UNSUPPORTED(4) "tensor-core"},
    {HEADER KERNEL("tex.1d.v4.f32.s32 {%f1, %f2, %f3, %f4}, [%out, {%t}];"),
     UNSUPPORTED(3) "texture"},
    {HEADER KERNEL("sust.b.1d.b32.trap [%out, {%t}], {%t};"), UNSUPPORTED(3) "surface"},
    {HEADER KERNEL("barrier.cluster.arrive;"), UNSUPPORTED(3) "cluster instructions"},
    {HEADER KERNEL("ld.shared::cluster.u32 %r1, [%r1];"), UNSUPPORTED(3) "cluster instructions"},
    {HEADER KERNEL("mov.u32 %r1, %cluster_ctarank;"), UNSUPPORTED(3) "clusters (%cluster_ctarank)"},
    {HEADER KERNEL("mbarrier.expect_tx.b64 [%out], 1;"), UNSUPPORTED(3) "transaction barrier"},
    {HEADER KERNEL("add.f32x2 %rd1, %rd2, %rd3;"),
     UNSUPPORTED(3) "paired single-precision instructions ('add.f32x2')"},
    {HEADER KERNEL("max.f32 %f1, %f2, %f3, %f4;"),
     UNSUPPORTED(3) "three-input instructions ('max.f32')"},
    {HEADER KERNEL("min.NaN.abs.f32 %f1, %f2, %f3, %f4;"), UNSUPPORTED(3) "three-input"},
    {HEADER KERNEL("fma.rn.f32.bf16 %f1, %r1, %r2, %f2;"), UNSUPPORTED(3) "mixed-precision"},
    {HEADER KERNEL("cvt.rs.f16x2.f32 %r1, %f1, %f2, %r2;"), UNSUPPORTED(3) "stochastic rounding"},
    {HEADER KERNEL("cvt.rn.f16x2.e2m3x2 %r1, %r2;"), UNSUPPORTED(3) "microscaling"},
    {HEADER KERNEL("redux.sync.min.f32 %f1, %f2, -1;"), UNSUPPORTED(3) "floating-point reduction"},
    {HEADER KERNEL("st.async.release.gpu.global.u32 [%out], 1;"),
     UNSUPPORTED(3) "asynchronous store"},
    {HEADER KERNEL("prefetch.tensormap [%out];"), UNSUPPORTED(3) "tensor-map"},
    {HEADER KERNEL("mov.v2.u32 {%r1, %r2}, {%r3, %r4};"), UNSUPPORTED(3) "vector move"},
    {HEADER KERNEL("vadd2.s32.u32.s32 %r1, %r2, %r3, %r4;"), UNSUPPORTED(3) "mixed-sign video"},
    {HEADER KERNEL("vadd4.u32.u32.u32 %r1.b10, %r2, %r3, %r4;"),
     UNSUPPORTED(3) "selectors of a register's parts (%r1.b10)"},
    {HEADER KERNEL("mov.u32 %r1, %pm0;"), UNSUPPORTED(3) "the special register %pm0"},
    {HEADER ".entry k() .reqnctapercluster 2 {}", UNSUPPORTED(2) "clusters (.reqnctapercluster)"},
    {HEADER ".global .texref t;", UNSUPPORTED(2) "textures and surfaces (.texref)"},
    {".version 8.0 .target sm_50 .address_size 32", UNSUPPORTED(1) "addresses of 32 bits"},
    {"\177ELF\2\1\1", "test.ptx is a cubin"},
    {"\x50\xED\x55\xBA\1", "test.ptx is a fatbin"},
};

TEST_LOOP(unsupported_features_are_refused_by_name, FY_COUNT(unsupported))
{
    RIG(bench);
    CK_FAILS(rig_load(&bench, unsupported[_i].text), FERRY_NOT_IMPLEMENTED_ERROR,
             unsupported[_i].message);
}

/* `count` copies of `part`, in which a %1$zu is the copy's number. */
static char *repeat(const char *before, const char *part, size_t count, const char *after)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    ck_assert_ptr_nonnull(stream);
    fputs(before, stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, part, i);
    fputs(after, stream);
    ck_assert_int_eq(fclose(stream), 0);
    return text;
}

TEST(deep_nesting_is_refused_before_it_takes_the_stack)
{
    RIG(bench);
    FY_AUTO_FREE char *blocks = repeat(HEADER ".entry k() ", "{", 100000, "");
    FY_AUTO_FREE char *sums = repeat(HEADER ".global .u32 g = ", "(-", 100000, "");
    FY_AUTO_FREE char *axes = repeat(HEADER ".global .u32 g", "[1]", 100000, ";");
    CK_FAILS(rig_load(&bench, blocks), FERRY_LINKER_ERROR, "line 2: blocks nest over 63 deep");
    CK_FAILS(rig_load(&bench, sums), FERRY_LINKER_ERROR, "line 2: an expression nests over 64");
    CK_FAILS(rig_load(&bench, axes), FERRY_LINKER_ERROR, "line 2: the array 'g' is too large");
}

TEST(only_the_registers_that_are_used_take_memory)
{
    RIG(bench);
    CK_OK(rig_run(&bench,
                  HEADER KERNEL(".reg .b32 %x<4000000000>; mov.u32 %x3999999999, 7;"
                                "st.u32 [%own], %x3999999999;"),
                  1, 1024));
    CK_WORDS(bench, 1024, 7);
}

TEST(many_labels_registers_and_functions_load)
{
    RIG(bench);
    FY_AUTO_FREE char *functions = repeat(
        HEADER, ".func f%1$zu() {}\n", 20000,
        ".entry k(.param .u64 out) { .reg .b32 %r<20000>, %n; .reg .b64 %out; mov.u32 %n, 0;");
    FY_AUTO_FREE char *text = repeat(
        functions,
        "call f%1$zu; bra L%1$zu; L%1$zu: mov.u32 %%r%1$zu, 1; add.u32 %%n, %%n, %%r%1$zu;\n",
        20000, "ld.param.u64 %out, [out]; st.u32 [%out], %n; }");
    CK_OK(rig_run(&bench, text, 1, 1));
    ck_assert_uint_eq(bench.out[0], 20000);
}

TEST(too_many_globals_are_refused_before_any_is_allocated)
{
    RIG(bench);
    FY_AUTO_FREE char *text = repeat(HEADER, ".global .b8 g%1$zu;\n", 65537, "");
    CK_FAILS(rig_load(&bench, text), FERRY_LINKER_ERROR,
             "line 65538: 'g65536' is over the limit of 65536 global variables");
    ck_assert_uint_eq(bench.region_count, 1);
}

TEST(text_over_the_limit_is_refused)
{
    RIG(bench);
    fy_ptx_source source = {.size = (size_t)FY_PTX_MAX_TEXT + 1};
    FY_AUTO_FREE char *text = fy_malloc(source.size);
    ck_assert_ptr_nonnull(text);
    source.text = memset(text, ' ', source.size);
    CK_FAILS(rig_link(&bench, &source, 1), FERRY_VALUE_ERROR, "over the limit of 256 MiB");
}

/* The copy has no NUL and no spare byte, so that a sanitizer sees any read past its end. */
static ferry_status load_exactly(rig *bench, const char *text, size_t size)
{
    FY_AUTO_FREE char *copy = fy_malloc(size);
    if (!copy)
        return FERRY_MEMORY_ERROR;
    return rig_link(bench, &(fy_ptx_source){"cut.ptx", memcpy(copy, text, size), size}, 1);
}

TEST(text_cut_off_anywhere_is_refused_with_a_line_or_lacks_the_kernel)
{
    RIG(bench);
    for (size_t size = 1; size < (size_t)(strrchr(sampler, '}') - sampler); size++) {
        if (load_exactly(&bench, sampler, size) == FERRY_OK)
            CK_FAILS(rig_launch(&bench, 1, 1), FERRY_KEY_ERROR, "no kernel named 'k'");
        else if (!strstr(ferry_last_error(), "cut.ptx, line "))
            ck_abort_msg("after %zu bytes: %s", size, ferry_last_error());
    }
}

TEST_ALONE(damaged_text_is_refused_or_runs_within_its_memory)
{
    /* A damaged format may print anything. */
    ck_assert_ptr_nonnull(freopen("/dev/null", "w", stdout));
    RIG(bench);
    bench.launch.max_turns = 1;
    size_t size = strlen(sampler);
    uint64_t state = test_seed();
    unsigned ran = 0;
    for (int round = 0; round < 3000; round++) {
        FY_AUTO_FREE char *text = fy_strdup(sampler);
        ck_assert(text);
        text[test_random(&state) % size] = sampler[test_random(&state) % size];
        ferry_status status = load_exactly(&bench, text, size);
        if (status == FERRY_OK)
            status = rig_launch(&bench, 1, 33);
        ran += status == FERRY_OK;
        if (status != FERRY_OK && !*ferry_last_error())
            ck_abort_msg("no message for:\n%s", text);
    }
    ck_assert_uint_gt(ran, 0);
    ck_assert_uint_lt(ran, 3000);
}
